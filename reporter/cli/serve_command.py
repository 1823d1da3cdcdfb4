"""`reporter serve`."""

import gc
import os
import signal
from pathlib import Path

import click

from reporter.cli import parameters as shared
from reporter.cli.console import say
from reporter.cli.parameters import repeated, text


@click.command()
@text(
    "--host",
    "ADDRESS",
    "Where to listen (127.0.0.1). Beyond this machine, set REPORTER_SERVE_PASSWORD.",
    default="127.0.0.1",
)
@text(
    "--port", "N", "The port (8000). 0 takes any that is free.", type=click.IntRange(0, 65535), default=8000
)
@text("--media", "DIR", "A folder with the recordings or pictures that samples name.", type=shared.FILE)
@repeated(
    "--allow-host allowed", "NAME", "Also answer to this name, such as a proxy's. It needs the password."
)
@shared.archive
def serve(
    host: str, port: int, media: Path | None, allowed: tuple[str, ...] | None, archive: str | None
) -> None:
    """Show the archive in a browser, read-only.

    \b
    Examples:
      reporter serve
      reporter serve --archive reports/demo/demo.db
      reporter serve --media clips --port 8080
    """
    # With one allocator for Arrow and NumPy, what any thread has freed can be given back to the system.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from reporter.web.server import Server
    from reporter.workflows.workspace import Workspace

    server = Server(Workspace(archive), host.strip("[]"), port, media, allowed or ())
    # Unlike a command that soon ends, a server must collect its garbage. What it has loaded stays.
    gc.freeze()
    gc.set_threshold(10_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo(server.address)
    access = "It asks for the password." if server.asks_for_password else "It asks for no password."
    say(f"Open this address in a browser. {access} Ctrl-C stops the server.")
    server.run()
