"""What a command does with its report: print it, write it, mail it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reporter.cli.console import complain, print_json, print_rich, say
from reporter.errors import InputError
from reporter.outputs import REPORT_FORMS, form_of

if TYPE_CHECKING:
    from reporter.report import Report


@dataclass(frozen=True)
class Destinations:
    outputs: Sequence[Path] | None = None
    as_json: bool = False
    lang: str | None = None
    vocabulary: str | None = None
    title: str | None = None
    email: Sequence[str] | None = None
    cc: Sequence[str] | None = None
    subject: str | None = None

    def checked(self, forms: Sequence[str] = REPORT_FORMS) -> Destinations:
        """Find what is wrong with these options before any work is done."""
        from reporter.report import Wording
        from reporter.settings import load_settings

        settings = load_settings()
        wanted = {form_of(path, forms) for path in self.outputs or ()}
        Wording(self.lang, self.vocabulary).style(settings, None)
        if self.email:
            from reporter.sending import Dispatch

            Dispatch.plan(self.email, self.cc or (), settings, None)
        elif self.cc or self.subject:
            if ".eml" not in wanted:
                raise InputError("--cc and --subject go with --email ADDRESS, or with -o draft.eml.")
            from reporter.mail.addresses import resolve_recipients

            resolve_recipients((), self.cc or (), settings, None)
        return self

    def deliver(self, report: Report, *, summary: bool = True) -> None:
        report = report.worded(lang=self.lang, vocabulary=self.vocabulary, title=self.title)
        if self.as_json:
            print_json(report.to_dict())
        elif summary:
            print_rich(report)
        for warning in report.warnings:
            complain("Warning", warning)
        to, cc = self.email or (), self.cc or ()
        # The forms that need no PDF engine go first, so that its absence costs only the PDF.
        for path in sorted(self.outputs or (), key=lambda path: path.suffix.lower() in (".pdf", ".eml")):
            say(f"Wrote {report.save(path, to=to, cc=cc, subject=self.subject)}")
        if to:
            say(f"Sent to {', '.join(report.email(to, cc=cc, subject=self.subject))}")
