"""A result in one wording, and its bytes in each form."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from reporter.files import file_stem
from reporter.model.run import Delivery
from reporter.render.documents import Result
from reporter.render.views.base import View, Wording
from reporter.render.views.choose import view_of
from reporter.render.views.comparison.check import CheckView
from reporter.settings import Settings

if TYPE_CHECKING:
    from reporter.mail.message import Letter
    from reporter.workflows.arrays import Arrays


def unlogged(deliveries: Sequence[Delivery]) -> None:
    """Records nothing, as a result that is in no archive has nowhere to record its mail."""


@dataclass(frozen=True)
class Origin:
    """Where a result comes from. `name` is what its files are called, and `log` records a delivery."""

    settings: Settings
    name: str
    experiment: str | None = None
    log: Callable[[Sequence[Delivery]], None] = unlogged
    arrays: Arrays | None = None


@dataclass(frozen=True)
class Rendition:
    result: Result
    origin: Origin
    wording: Wording = field(default_factory=Wording)

    @cached_property
    def view(self) -> View:
        return view_of(self.result, self.wording.style(self.origin.settings, self.origin.experiment))

    @cached_property
    def view_with_hints(self) -> View:
        """The view for the terminal and for programs, which may be told what to type."""
        style = self.wording.style(self.origin.settings, self.origin.experiment)
        return view_of(self.result, replace(style, words=style.words.with_hints()))

    @cached_property
    def pdf(self) -> bytes:
        """The PDF, made once so that the file and the attachment are the same bytes."""
        from reporter.render.pdf import render_pdf

        return render_pdf(self.view)

    def render(self, form: str) -> bytes:
        if form == ".pdf":
            return self.pdf
        if form == ".json":
            return (
                json.dumps(self.view.document(), indent=2, ensure_ascii=False, allow_nan=False).encode()
                + b"\n"
            )
        if isinstance(self.view_with_hints, CheckView) and form == ".xml":
            from reporter.render.junit import render_junit

            return render_junit(self.view_with_hints)
        from reporter.render.pages import render, render_html

        return (render_html(self.view) if form == ".html" else render("report.md", self.view)).encode()

    def letter(self, subject: str | None, pdf: bytes | None = None) -> Letter:
        from reporter.workflows.sending import write_letter

        return write_letter(self.view, pdf or self.pdf, file_stem(self.origin.name, ascii_only=True), subject)
