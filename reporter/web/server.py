"""Listening on an address, once it is safe to."""

import logging
import os
import socket
from collections.abc import Sequence
from pathlib import Path

from flask import request
from waitress.server import create_server

from reporter.errors import ArchiveError, InputError, NoArchiveError
from reporter.web.app import create_app
from reporter.web.guards import PASSWORD_VARIABLE, AccessGuard, is_loopback
from reporter.web.media import MediaFolder
from reporter.web.served_archive import ServedArchive
from reporter.web.work_queue import MOST_WAITING, WorkQueue
from reporter.workflows.workspace import Workspace

_LOG = logging.getLogger(__name__)
# With every pool full, these are still free for pages that are ready.
_SPARE_THREADS = 8
_LONGEST_REQUEST = 65_536


class Server:
    """The web server. It listens as soon as it is created, and port 0 takes any that is free."""

    def __init__(
        self,
        workspace: Workspace,
        host: str,
        port: int,
        media: Path | None = None,
        allowed_hosts: Sequence[str] = (),
    ) -> None:
        password = _password(host, allowed_hosts)
        self.asks_for_password = password is not None
        folder = None if media is None else MediaFolder(media)
        try:
            workspace.store()
        except (NoArchiveError, ArchiveError) as error:
            _LOG.warning("%s Each page will look for it again.", error)
        self._archive = ServedArchive(workspace, WorkQueue(has_left=_has_left))
        app = create_app(self._archive, AccessGuard(host, allowed_hosts, password), folder)
        listener = _listen(host, port)
        self.address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        self._waitress = create_server(
            app,
            sockets=[listener],
            threads=MOST_WAITING + _SPARE_THREADS,
            connection_limit=400,
            channel_request_lookahead=1,  # so that a closed connection is noticed while its request waits
            ident="reporter",
            max_request_header_size=_LONGEST_REQUEST,
            max_request_body_size=_LONGEST_REQUEST,
        )

    def run(self) -> None:
        """Answer requests until Ctrl-C."""
        try:
            self._waitress.run()
        finally:
            self._archive.queue.close()


def _has_left() -> bool:
    return bool(request.environ["waitress.client_disconnected"]())


def _password(host: str, allowed_hosts: Sequence[str]) -> str | None:
    """The password.

    There may be none only where nothing suggests that other machines can reach the server.
    """
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is not None and not password.strip():
        raise InputError(
            f"{PASSWORD_VARIABLE} is set but empty, as when the file that it is read from is missing. "
            "Give it a password, or unset it to serve only this machine."
        )
    if password is None and (allowed_hosts or not is_loopback(host)):
        option, value = ("--allow-host", allowed_hosts[0]) if is_loopback(host) else ("--host", host)
        raise InputError(
            f"{option} {value} would show the archive to other machines, which needs a password. "
            f"Set {PASSWORD_VARIABLE}, or leave {option} out."
        )
    return password


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on port {port} of {host}: {reason}. Give another --port or --host."
        ) from None
