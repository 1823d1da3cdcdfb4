"""HTML to PDF, with nothing fetched and no missing letter passed over."""

import ctypes.util
import logging
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from typing import Any

from reporter.errors import OutputError
from reporter.render.pages import render_html
from reporter.render.views.base import View

_PANGO = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
}.get(
    sys.platform, "apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (or: dnf install pango)"
)
_CHINESE_FONT = "fonts-noto-cjk (Debian, Ubuntu) or google-noto-sans-cjk-fonts (Fedora)"
_OTHER_FONTS = "fonts-noto-core and fonts-noto-color-emoji (Debian, Ubuntu)"


def render_pdf(view: View) -> bytes:
    html = render_html(view, for_pdf=True)
    pdf, missing = _convert(html)
    if not missing:
        return pdf
    essential = missing & {*"".join((*view.words.entries.values(), *view.class_names(), view.title))}
    if essential:
        sample = "".join(sorted(essential))[:8]
        package = _CHINESE_FONT if any("CJK" in unicodedata.name(c, "") for c in essential) else _OTHER_FONTS
        raise OutputError(
            f"No installed font has {sample!r}, so the PDF would show boxes. Install {package}, "
            "or write HTML instead with -o FILE.html."
        )
    # A stray symbol in a note or an id is spelled out rather than costing the whole report.
    return _convert(html.translate({ord(character): f"[U+{ord(character):04X}]" for character in missing}))[0]


def load_engine() -> Any:
    try:
        # It prints its own advice, which would spoil --json.
        with redirect_stdout(StringIO()), _without_library_search():
            import weasyprint
    except (ImportError, OSError) as error:
        raise OutputError(
            f"A PDF needs the Pango library, which could not be loaded. Install it with: {_PANGO}. "
            "HTML, Markdown and JSON work without it."
        ) from error
    return weasyprint


@contextmanager
def _without_library_search() -> Iterator[None]:
    """On Linux, cffi would run ldconfig, gcc and ld for each Windows name that WeasyPrint tries first."""
    search = ctypes.util.find_library
    if sys.platform == "linux" and "weasyprint" not in sys.modules:
        ctypes.util.find_library = lambda name: None
    try:
        yield
    finally:
        ctypes.util.find_library = search


def _convert(html: str) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that no font could draw."""
    weasyprint = load_engine()
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    with _logged() as messages:
        pdf: bytes = weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf()
    if any(
        message.startswith(("Failed to load image at 'data:", "Failed to render SVG")) for message in messages
    ):
        raise OutputError("A picture in the report could not be drawn. Check the logo in reporter.toml.")
    codes = (
        code
        for message in messages
        if ".notdef" in message
        for code in re.findall(r"U\+([0-9A-F]+)", message)
    )
    return pdf, {chr(int(code, 16)) for code in codes}


@contextmanager
def _logged() -> Iterator[list[str]]:
    """WeasyPrint only logs its troubles."""
    messages: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    logger = logging.getLogger("weasyprint")
    level, disabled = logger.level, logger.disabled
    logger.setLevel(logging.WARNING)
    logger.disabled = False
    logger.addFilter(collect)
    try:
        yield messages
    finally:
        logger.removeFilter(collect)
        logger.setLevel(level)
        logger.disabled = disabled
