"""Who may ask, and what a browser may do with the answer."""

import hmac
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from flask import Request

from reporter.web.problems import RefusedError

PASSWORD_VARIABLE = "REPORTER_SERVE_PASSWORD"
HEADERS = {
    # Figures are placed by style attributes. A style can fetch nothing, as no other source is allowed.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; "
    "img-src 'self' data:; media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach it. A name is not looked up, as its meaning may change."""
    address = _address(host)
    return host.lower() == "localhost" if address is None else address.is_loopback


def _name_in(header: str) -> str:
    with suppress(ValueError):
        return (urlsplit(f"//{header}").hostname or "") if "@" not in header else ""
    return ""


class AccessGuard:
    """The checks of a request's host name and password.

    Another site can point a name of its own at this machine, so only names that are ours are answered.
    """

    def __init__(self, host: str, allowed: Sequence[str] = (), password: str | None = None) -> None:
        self._is_shared = not is_loopback(host)
        machine_names = [host, socket.gethostname()] if self._is_shared else []
        self._names = {_name_in(name) for name in (*machine_names, *allowed)} - {""}
        self._password = None if password is None else password.encode(errors="surrogateescape")

    def check(self, request: Request) -> None:
        name = _name_in(request.headers.get("Host", ""))
        if not (is_loopback(name) or name in self._names or (self._is_shared and _address(name))):
            raise RefusedError("host")
        if self._password is not None:
            given = request.authorization and request.authorization.password
            if not hmac.compare_digest((given or "").encode(), self._password):
                raise RefusedError("password")
