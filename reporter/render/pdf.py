"""HTML to PDF, with nothing fetched and no missing letter passed over."""

import sys
import threading
import unicodedata
from collections.abc import Callable
from typing import Any

from reporter.errors import OutputError
from reporter.render.pages import render_html
from reporter.render.views.base import View

_PANGO = {
    "darwin": "brew install pango (on Apple Silicon, also set DYLD_FALLBACK_LIBRARY_PATH=/opt/homebrew/lib)",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
}.get(
    sys.platform, "apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (or: dnf install pango)"
)
_CHINESE_FONT = "fonts-noto-cjk (Debian, Ubuntu) or google-noto-sans-cjk-fonts (Fedora)"
_OTHER_FONTS = "fonts-noto-core and fonts-noto-color-emoji (Debian, Ubuntu)"
_END_OF_PAGE_ONE = "end-of-page-one"
# Long names, notes or messages can push page one over its sheet. These are tried in turn until it fits.
_TIGHTENINGS = (
    "",
    ".page-one { font-size: 9pt !important }",
    ".page-one { font-size: 8pt !important }",
    ".page-one { font-size: 8pt !important } .page-one .drawn { display: none !important }",
    ".page-one { font-size: 7pt !important } .page-one .drawn { display: none !important }",
)
# WeasyPrint does not promise to be safe in threads, so they take turns.
_ENGINE = threading.Lock()


def render_pdf(view: View, converter: Callable[[str], tuple[bytes, set[str]]] | None = None) -> bytes:
    """A report as a PDF. A `converter` stands in for `convert`, to run it elsewhere."""
    converter = converter or convert
    html = render_html(view, for_pdf=True)
    pdf, missing = converter(html)
    if not missing:
        return pdf
    essential = missing & {*"".join((*view.words.entries.values(), *view.essential_names(), view.title))}
    if essential:
        sample = "".join(sorted(essential))[:8]
        package = _CHINESE_FONT if any("CJK" in unicodedata.name(c, "") for c in essential) else _OTHER_FONTS
        raise OutputError(
            f"No installed font has {sample!r}, so the PDF would show boxes. Install {package}, "
            "or write HTML instead with -o FILE.html."
        )
    # A stray symbol in a note or an id is spelled out rather than costing the whole report.
    spelled_out = {ord(character): f"[U+{ord(character):04X}]" for character in missing}
    pdf, _ = converter(html.translate(spelled_out))
    return pdf


def load_engine() -> Any:
    try:
        import weasyprint
    except (ImportError, OSError) as error:
        raise OutputError(
            f"A PDF needs the Pango library, which could not be loaded. Install it with: {_PANGO}. "
            "HTML, Markdown and JSON work without it."
        ) from error
    return weasyprint


def convert(html: str) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that no font could draw.

    WeasyPrint only logs its troubles, and logging is the host program's to silence. So the document is asked.
    """
    pictures: dict[str, Any] = {}
    with _ENGINE:
        weasyprint = load_engine()
        fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
        source = weasyprint.HTML(string=html, url_fetcher=fetcher)
        for tightening in _TIGHTENINGS:
            document = source.render(cache=pictures, stylesheets=[weasyprint.CSS(string=tightening)])
            if all(_END_OF_PAGE_ONE not in page.anchors for page in document.pages[1:]):
                break
        embedded = [picture for url, picture in pictures.items() if url.startswith("data:")]
        drawings = [_WatchedSvg(each) for each in embedded if isinstance(each, weasyprint.images.SVGImage)]
        pdf: bytes = document.write_pdf()
    if None in embedded or any(drawing.failed for drawing in drawings):
        raise OutputError("A picture in the report could not be drawn. Check the logo in reporter.toml.")
    return pdf, {chr(code) for font in document.fonts.values() for code in font.missing}


class _WatchedSvg:
    """Notes when one picture of one document fails halfway, which WeasyPrint passes over."""

    def __init__(self, picture: Any) -> None:
        self.failed = False
        self._draw = picture._svg.draw  # noqa: SLF001
        picture._svg.draw = self.draw  # noqa: SLF001

    def draw(self, *arguments: Any) -> None:
        try:
            self._draw(*arguments)
        except Exception:
            self.failed = True
            raise
