"""A result, and the ways to get it out."""

from __future__ import annotations

import html
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter.analysis.gate import Check
from reporter.analysis.history import Listing
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.labels.review import LabelReview
from reporter.errors import InputError, suggest
from reporter.files import write_whole
from reporter.forms import CHECK_FORMS, LIST_FORMS, REPORT_FORMS, TABLE_FORMS, form_of
from reporter.workflows.rendition import Rendition

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame
    from rich.console import Console, ConsoleOptions, RenderableType


class Report:
    """One run, a comparison, a history or a check. `Archive` and `evaluate` make these.

    It shows itself in a notebook, and `print(report)` gives the summary that the command line prints.
    """

    def __init__(self, rendition: Rendition) -> None:
        self._rendition, self._result, self._origin = rendition, rendition.result, rendition.origin

    def worded(
        self,
        *,
        lang: str | None = None,
        vocabulary: str | None = None,
        title: str | None = None,
        message: str | None = None,
        brief: bool | None = None,
    ) -> Report:
        """The same result in another language or vocabulary, or under another title.

        A `message` stands at the top of the report and its mail. A `brief` report is page one alone.
        """
        worded = self._worded(lang=lang, vocabulary=vocabulary, title=title, message=message, brief=brief)
        return self if worded is self._rendition else Report(worded)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        lang: str | None = None,
        vocabulary: str | None = None,
        title: str | None = None,
        message: str | None = None,
        brief: bool | None = None,
        to: Sequence[str] = (),
        cc: Sequence[str] = (),
        subject: str | None = None,
    ) -> Path:
        """Write .html, .pdf, .md, .json, .eml (with `to`, `cc` and `subject`), or a check's .xml.

        A list of runs or of disputed labels may be a table too: .csv, .xlsx or .parquet.
        """
        target = Path(path)
        if isinstance(self._result, Listing | LabelReview) and form_of(target, LIST_FORMS) in TABLE_FORMS:
            from reporter.render.frames import with_plain_cells
            from reporter.render.spreadsheets import write_table

            frame = self.to_frame()
            write_table(with_plain_cells(frame) if isinstance(self._result, Listing) else frame, target)
            return target
        form = form_of(target, CHECK_FORMS if isinstance(self._result, Check) else REPORT_FORMS)
        worded = self._worded(lang=lang, vocabulary=vocabulary, title=title, message=message, brief=brief)
        if form == ".eml":
            from reporter.workflows.sending import draft

            content = draft(worded.letter(subject), to, cc, self._origin.settings, self._origin.experiment)
        else:
            content = worded.render(form)
        write_whole(target, content)
        return target

    def save_changed(self, path: str | os.PathLike[str]) -> Path:
        """Write a comparison's fixed and broken samples as .csv, .parquet or .xlsx."""
        from reporter.render.frames import changed_frame
        from reporter.render.spreadsheets import write_table

        if not isinstance(self._result, Judgement) or self._result.comparison.candidate.decided is None:
            raise InputError("Only a comparison of two runs that have samples has fixed and broken samples.")
        form_of(Path(path), TABLE_FORMS)
        write_table(changed_frame(self._result.comparison), Path(path))
        return Path(path)

    def email(
        self,
        to: Sequence[str] = (),
        *,
        cc: Sequence[str] = (),
        subject: str | None = None,
        lang: str | None = None,
        vocabulary: str | None = None,
        title: str | None = None,
        message: str | None = None,
        brief: bool | None = None,
    ) -> list[str]:
        """Send it with the PDF, and return the addresses. `DeliveryError` names anyone who missed it."""
        from reporter.workflows.sending import Dispatch

        dispatch = Dispatch.plan(to, cc, self._origin.settings, self._origin.experiment)
        worded = self._worded(lang=lang, vocabulary=vocabulary, title=title, message=message, brief=brief)
        return dispatch.deliver(worded.letter(subject), self._origin.log)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._rendition.view.document()

    def to_frame(self) -> DataFrame:
        """The main table: a row for each metric, rule, run or disputed label."""
        from reporter.render.frames import main_frame
        from reporter.render.review_sheet import review_frame

        if isinstance(self._result, LabelReview):
            return review_frame(self._result)
        return main_frame(self.to_dict())

    def figure(self, name: str) -> Figure:
        """One of its figures for matplotlib, such as "roc", "trade_off", "confusion" or "trend"."""
        from reporter.render.figures.plotting import to_matplotlib

        figures = self._rendition.view.figures
        key = name.lower().replace("-", "_")
        key = "trade_off" if key == "det" else key
        if key not in figures:
            raise InputError(f"This report has no figure {name!r}. {suggest(key, figures)}")
        return to_matplotlib(figures[key], self._origin.settings.branding.accent)

    @property
    def warnings(self) -> list[str]:
        return list(self._rendition.view_with_hints.warnings)

    @property
    def passed(self) -> bool:
        """Whether a check passed."""
        if not isinstance(self._result, Check):
            raise AttributeError("Only the report of Archive.check has `passed`.")
        return self._result.passed

    def __bool__(self) -> bool:
        """False for a failed check, so that `assert archive.check(...)` stops a bad run."""
        return not isinstance(self._result, Check) or self._result.passed

    def _worded(self, **given: Any) -> Rendition:
        own = self._rendition
        wording = replace(own.wording, **{name: text for name, text in given.items() if text is not None})
        return own if wording == own.wording else replace(own, wording=wording)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        from reporter.render.terminal import renderables

        return renderables(self._rendition.view_with_hints, options.max_width)

    def __str__(self) -> str:
        from rich.console import Console

        text = io.StringIO()
        Console(file=text, width=110, color_system=None, force_jupyter=False).print(self)
        return "\n".join((text.getvalue().rstrip(), *(f"\n{warning}" for warning in self.warnings)))

    def __repr__(self) -> str:
        return f"<Report: {self._rendition.view.subject}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles and the notebook's leave each other alone."""
        page = html.escape(self._rendition.render(".html").decode())
        size = "width:100%;height:900px;border:0"
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="{size}"></iframe>'


def rendition_of(report: Report) -> Rendition:
    """What is behind a report, for reporter's own front ends."""
    return report._rendition  # noqa: SLF001
