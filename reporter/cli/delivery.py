"""What a command does with its report: print it, write it, mail it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, fields
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter.cli import parameters as shared
from reporter.cli.console import complain, print_json, print_rich, say
from reporter.errors import InputError
from reporter.forms import REPORT_FORMS, form_of

if TYPE_CHECKING:
    from reporter.render.terminal import Extent
    from reporter.report import Report


def destination_options(forms: Sequence[str] = REPORT_FORMS) -> shared.Decorator:
    listed = ", ".join(forms).replace(".eml", ".eml (an unsent mail)").replace(".xml", ".xml (JUnit)")
    return shared.together(
        shared.repeated("-o --output outputs", "FILE", f"Write {listed}.", type=shared.FILE),
        shared.as_json,
        shared.lang,
        shared.vocabulary,
        shared.title,
        shared.text("--message", "TEXT", "Your own paragraph, at the top of the report and its mail."),
        shared.flag("--brief", "Only page one: the answer, why, and what to do next."),
        shared.repeated(
            "--email", "ADDRESS", "Send it with the PDF, to an address or a list in reporter.toml."
        ),
        shared.repeated("--to", "ADDRESS", "Address the draft of -o FILE.eml, and send nothing."),
        shared.repeated("--cc", "ADDRESS", "Send a copy."),
        shared.text("--subject", "TEXT", "The mail's subject, in place of the result."),
    )


@dataclass(frozen=True)
class Destinations:
    outputs: Sequence[Path] | None
    as_json: bool | None
    lang: str | None
    vocabulary: str | None
    title: str | None
    message: str | None
    brief: bool | None
    email: Sequence[str] | None
    to: Sequence[str] | None
    cc: Sequence[str] | None
    subject: str | None

    @classmethod
    def taken_from(cls, options: dict[str, Any], forms: Sequence[str] = REPORT_FORMS) -> Destinations:
        """The destinations, removed from a command's options and checked before any work is done."""
        destinations = cls(*(options.pop(field.name, None) for field in fields(cls)))
        destinations._check(forms)
        return destinations

    def _check(self, forms: Sequence[str]) -> None:
        from reporter.render.views.base import Wording
        from reporter.settings import load_settings

        settings = load_settings()
        wanted = {form_of(path, forms) for path in self.outputs or ()}
        Wording(self.lang, self.vocabulary).style(settings, None)
        if self.to and (self.email or ".eml" not in wanted):
            raise InputError("--to addresses the draft of -o draft.eml. To send, give only --email ADDRESS.")
        if self.email:
            from reporter.workflows.sending import Dispatch

            Dispatch.plan(self.email, self.cc or (), settings, None)
        elif self.to or self.cc or self.subject:
            if ".eml" not in wanted:
                raise InputError("--cc and --subject go with --email ADDRESS, or with -o draft.eml.")
            from reporter.mail.addresses import resolve_recipients

            resolve_recipients(self.to or (), self.cc or (), settings, None)

    def refuse_to_overwrite(self, *inputs: str | Path | None) -> None:
        for output in self.outputs or ():
            if any(file and output.resolve() == Path(file).resolve() for file in inputs):
                raise InputError(f"-o {output} would overwrite a file that is being read. Give another name.")

    def deliver(self, report: Report, *, summary: Extent | None = "main") -> Report:
        """Prints, writes and mails the report, and returns it as it was worded.

        Its warnings come last, where they stay in sight.
        """
        report = report.worded(
            lang=self.lang,
            vocabulary=self.vocabulary,
            title=self.title,
            message=self.message,
            brief=self.brief,
        )
        if self.as_json:
            print_json(report.to_dict())
        elif summary:
            from reporter.render.terminal import Summary
            from reporter.report import rendition_of

            print_rich(Summary(rendition_of(report).view_with_hints, summary))
        try:
            self._write_and_send(report)
        finally:
            for warning in report.warnings:
                complain("Warning", warning)
        return report

    def _write_and_send(self, report: Report) -> None:
        to, cc = self.email or self.to or (), self.cc or ()
        # Without Pango, WeasyPrint prints advice of its own, which would spoil --json.
        with redirect_stdout(StringIO()):
            # The forms that need no PDF engine go first, so that its absence costs only the PDF.
            for path in sorted(self.outputs or (), key=lambda path: path.suffix.lower() in (".pdf", ".eml")):
                say(f"Wrote {report.save(path, to=to, cc=cc, subject=self.subject)}")
            if self.email:
                say(f"Sent to {', '.join(report.email(to, cc=cc, subject=self.subject))}")
