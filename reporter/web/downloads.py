"""Reports and samples as files."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from pandas import DataFrame

from reporter.errors import OutputError
from reporter.render.pdf import render_pdf
from reporter.render.spreadsheets import write_table
from reporter.render.views.base import View
from reporter.web.printer import Printed

TYPES = {
    "pdf": "application/pdf",
    "json": "application/json",
    "md": "text/markdown",
    "eml": "message/rfc822",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_SECONDS_FOR_A_PDF = 180


def pdf_of(view: View) -> bytes:
    return render_pdf(view, _convert_apart)


def _convert_apart(html: str) -> tuple[bytes, set[str]]:
    """In a process of its own: WeasyPrint is all Python, and would slow every other thread of this one."""
    command = [sys.executable, "-P", "-m", Printed.__module__]
    try:
        done = subprocess.run(
            command, input=html.encode(), stdout=subprocess.PIPE, timeout=_SECONDS_FOR_A_PDF, check=True
        )
    except subprocess.SubprocessError:
        raise OutputError(
            f"The PDF engine stopped, or took over {_SECONDS_FOR_A_PDF} seconds. See the server's log."
        ) from None
    printed = msgspec.msgpack.decode(done.stdout, type=Printed)
    if printed.problem is not None:
        raise OutputError(printed.problem)
    return printed.pdf, printed.missing


def table_file(frame: DataFrame, form: str) -> bytes:
    with TemporaryDirectory() as folder:
        write_table(frame, path := Path(folder, f"samples.{form}"))
        return path.read_bytes()
