"""Printing. Results go to standard output; errors, warnings and progress to standard error."""

import io
import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any, TextIO

import click

from reporter.masking import masked_message
from reporter.render.text import printable

_QUIET_SECONDS = 0.7
_WIDTH_IN_A_PIPE = 140


class _MaskedStream(io.TextIOBase):
    """A text stream that masks secrets. It has no `buffer`, so that nothing can write past it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(masked_message(text) if isinstance(text, str) else text)
        return len(text)

    def flush(self) -> None:
        if not self._stream.closed:
            self._stream.flush()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding


@contextmanager
def masking_secrets() -> Iterator[None]:
    """Masks secrets in all that goes to standard error.

    Usage errors, tracebacks, and any library's logs and warnings.
    """
    with redirect_stderr(sys.stderr and _MaskedStream(sys.stderr)):
        yield


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def complain(kind: str, message: str) -> None:
    label = f"{kind}:"
    # Elsewhere nothing is imported here, as the error may be that memory has run out.
    if sys.platform != "win32" or _understands_colour_codes():
        label = click.style(label, fg="red" if kind == "Error" else "yellow", bold=True)
    click.echo(f"{label} " + "\n".join(map(printable, message.split("\n"))), err=True)


def _understands_colour_codes() -> bool:
    """Whether the terminal does. An old Windows console shows them as text."""
    from rich.console import Console

    return not Console().legacy_windows


class LogPrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            complain("Warning", record.getMessage())
        else:
            say(record.getMessage())


def print_json(document: dict[str, Any]) -> None:
    unicode = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    _print(json.dumps(document, indent=2, ensure_ascii=not unicode, allow_nan=False) + "\n")


def print_rich(renderable: object) -> None:
    from rich.console import Console

    piped = not sys.stdout.isatty() and "COLUMNS" not in os.environ
    console = Console(
        width=_WIDTH_IN_A_PIPE if piped else None,
        highlight=False,
        color_system="auto" if _understands_colour_codes() else None,
    )
    with console.capture() as captured:
        console.print(renderable)
    _print(captured.get())


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), end="", flush=True)
    except BrokenPipeError:
        # As after `| head`: the files must still be written, and the status must still be the command's own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def reading_progress(
    doing: str = "Reading", *, in_bytes: bool = True
) -> Iterator[Callable[[int, int | None], None] | None]:
    """A bar that appears once a read has taken a while, and only in a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, MofNCompleteColumn, Progress

    bar = Progress(
        "{task.description}",
        BarColumn(),
        DownloadColumn() if in_bytes else MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task, started = bar.add_task(doing, total=None), time.monotonic()

    def advance(done: int, total: int | None) -> None:
        if time.monotonic() - started > _QUIET_SECONDS:
            bar.start()
            bar.update(task, completed=done, total=total)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
