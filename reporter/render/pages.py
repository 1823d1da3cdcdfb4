"""Filling the Jinja2 templates: HTML, Markdown and the bodies of a mail."""

import base64
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
    TemplateError,
    Undefined,
)
from jinja2.bccache import Bucket
from markupsafe import Markup

from reporter.errors import InputError
from reporter.render.charts import drawing
from reporter.render.text import is_unbreakable, markdown_escaped, printable, width
from reporter.render.views.base import Style, View
from reporter.version import __version__

_IMAGE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_LARGEST_LOGO = 200_000


@dataclass(frozen=True)
class SiteLinks:
    """The text and address of each link: back up a site, on to other pages, and to the changed samples."""

    trail: Sequence[tuple[str, str]] = ()
    onward: Sequence[tuple[str, str]] = ()
    changed: tuple[str, str] | None = None


def render_html(view: View, *, for_pdf: bool = False, site: SiteLinks | None = None, **served: object) -> str:
    """A report as a page. A served one has `navigation`, `tools`, and a `link_to` for the targets."""
    logo = logo_url(view.style.settings.branding.logo)
    return render(f"{view.kind}.html", view, for_pdf=for_pdf, site=site or SiteLinks(), logo=logo, **served)


def render(template: str, view: View, **context: object) -> str:
    # Jinja's macros and their context refer to each other, and would keep the result in memory for long.
    weak = weakref.proxy(view)
    return fill(template, view.style, view=weak, report=lambda: weak.document(), **context)


def fill(template: str, style: Style, **context: object) -> str:
    settings = style.settings
    environment = _environment(settings.templates, Path(template).suffix)
    with _template_errors(settings.templates):
        return environment.get_template(template).render(
            t=style.words, settings=settings, version=__version__, **context
        )


def template_folders(custom: str | None) -> list[Path]:
    if custom is not None and not Path(custom).is_dir():
        raise InputError(f"reporter.toml: the templates folder {custom} does not exist.")
    return [*([Path(custom)] if custom else []), Path(str(files("reporter.templates")))]


def logo_url(path: str | None) -> str | None:
    if path is None:
        return None
    media_type = _IMAGE_TYPES.get(Path(path).suffix.lower())
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"reporter.toml: cannot read the logo {path}: {error.strerror}.") from error
    if media_type is None or len(content) > _LARGEST_LOGO:
        raise InputError(f"reporter.toml: the logo {path} must be a PNG, JPEG or SVG file under 200 kB.")
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@contextmanager
def _template_errors(custom_folder: str | None) -> Iterator[None]:
    try:
        yield
    except TemplateError as error:
        if custom_folder is None:
            raise
        place = f"{getattr(error, 'filename', None) or custom_folder}, line {getattr(error, 'lineno', '?')}"
        raise InputError(f"A template in {place.removesuffix(', line ?')} failed: {error.message}") from error


def _escaping(escape: Callable[[str], str]) -> Callable[[Any], Any]:
    return lambda value: (
        escape(value) if isinstance(value, str) and not isinstance(value, Markup | Undefined) else value
    )


class _CompiledTemplates(FileSystemBytecodeCache):
    """Jinja's cache of compiled templates, in a temporary folder that it keeps private to this user."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a full or read-only disk costs only the time to compile again
            super().dump_bytecode(bucket)


def _compiled_templates(suffix: str) -> _CompiledTemplates | None:
    """The cache, or None where there is no private folder to be had."""
    # Jinja checks a template's source, but not the settings that it was compiled under.
    pattern = f"reporter-{__version__}-jinja-{jinja2.__version__}{suffix}-%s.cache"
    try:
        return _CompiledTemplates(pattern=pattern)
    except (OSError, RuntimeError):
        return None


@cache
def _environment(custom_folder: str | None, suffix: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(template_folders(custom_folder)),
        bytecode_cache=_compiled_templates(suffix),
        autoescape=suffix == ".html",
        finalize=_escaping(markdown_escaped if suffix == ".md" else printable),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(drawing=drawing, navigation=None, link_to=lambda target: None)
    environment.filters["display_width"] = width
    environment.tests["unbreakable"] = is_unbreakable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
