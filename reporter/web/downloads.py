"""Reports and samples as files."""

import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from flask import Response, send_file
from pandas import DataFrame

from reporter.errors import OutputError
from reporter.files import file_stem
from reporter.render.pdf import render_pdf
from reporter.render.spreadsheets import write_table
from reporter.render.views.base import View
from reporter.web.parameters import Texts
from reporter.web.printer import Printed

_TYPES = {
    "pdf": "application/pdf",
    "json": "application/json",
    "md": "text/markdown",
    "eml": "message/rfc822",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_SECONDS_FOR_A_PDF = 180


def file_name(subject: str, options: Texts) -> str:
    """The name of a download, without its suffix. Files made under other options get other names."""
    parts = (_part_of_name(name, text) for name, texts in sorted(options.items()) for text in texts)
    return "-".join(map(file_stem, filter(None, (subject, "-".join(parts)))))


def _part_of_name(name: str, text: str) -> str:
    if name in ("brief", "errors", "fixed", "folds") and text == "1":
        return name
    return text if name in ("lang", "where", "cost") else f"{name}-{text}"


def download(content: bytes, name: str, form: str) -> Response:
    """A file to save. It is not shown, so that no text in it is ever taken for a page."""
    return send_file(BytesIO(content), _TYPES[form], as_attachment=True, download_name=f"{name}.{form}")


def pdf_of(view: View) -> bytes:
    return render_pdf(view, _convert_apart)


def _convert_apart(html: str) -> tuple[bytes, set[str]]:
    """Make the PDF in a process of its own: WeasyPrint is all Python, and would slow every other thread."""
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
