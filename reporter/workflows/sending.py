"""A report as a mail: its draft, its sending, and what is done when someone does not get it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from reporter.errors import DeliveryError, InputError, ReporterError
from reporter.files import write_whole
from reporter.mail.addresses import Recipients, resolve_recipients
from reporter.mail.message import Letter, compose
from reporter.mail.server import MailServer, mail_server, sender_address
from reporter.mail.smtp import send
from reporter.model.run import Delivery
from reporter.render.pages import render
from reporter.render.views.base import View
from reporter.settings import Settings

_MOST_TABLES = 3
_MOST_ROWS = 20


@dataclass(frozen=True)
class Dispatch:
    """Who gets a report, and by which server. Making one finds bad addresses and missing settings."""

    recipients: Recipients
    server: MailServer

    @classmethod
    def plan(
        cls, to: Sequence[str], cc: Sequence[str], settings: Settings, experiment: str | None
    ) -> "Dispatch":
        recipients = resolve_recipients(to, cc, settings, experiment)
        if not recipients.to:
            raise InputError(
                "The mail has no recipient. Give --email ADDRESS, "
                "or set the experiment's recipients in reporter.toml."
            )
        return cls(recipients, mail_server(settings.email))

    def deliver(self, letter: Letter, log: Callable[[Sequence[Delivery]], None]) -> list[str]:
        """Sends the letter, and returns the addresses once everyone has it."""
        deliveries = send(letter, self.recipients, self.server)
        problems = [
            f"  {d.recipient}: {'it may have arrived; ' if d.outcome == 'unknown' else ''}{d.detail}"
            for d in deliveries
            if d.outcome != "sent"
        ]
        sent = [delivery.recipient for delivery in deliveries if delivery.outcome == "sent"]
        if problems:
            reached = [f"It did reach {', '.join(sent)}."] if sent else []
            problems = ["The mail did not reach everyone:", *problems, *reached, self._keep(letter)]
        try:
            log(deliveries)
        except ReporterError as error:
            note = f"The delivery could not be logged: {error}"
            if not problems:
                # Raising would invite a second sending of a mail that everyone has.
                logging.getLogger(__name__).warning(note)
            else:
                problems.append(note)
        if problems:
            raise DeliveryError("\n".join(problems))
        return sent

    def _keep(self, letter: Letter) -> str:
        moment = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]
        path = Path("reports", f"{Path(letter.pdf_name).stem}-{moment}.eml")
        try:
            write_whole(path, compose(letter, self.server.sender, self.recipients, draft=True))
        except ReporterError as error:
            return f"The message could not be saved either. {error}"
        return f"The message is saved as {path}; open it in a mail program to send it by hand."


def write_letter(view: View, pdf: bytes, stem: str, subject: str | None) -> Letter:
    attachment = f"{stem}.pdf"
    tables = [
        table.as_text(minor=False).cut(_MOST_ROWS, view.words) for table in view.text_tables()[:_MOST_TABLES]
    ]
    text, html = (
        render(name, view, tables=tables, attachment=attachment) for name in ("mail.txt", "mail.html")
    )
    if subject is None:
        title = view.style.title
        subject = view.subject if title is None else view.words("join.aside", text=title, aside=view.subject)
    return Letter(subject, text, html, pdf, attachment)


def draft(
    letter: Letter, to: Sequence[str], cc: Sequence[str], settings: Settings, experiment: str | None
) -> bytes:
    recipients = resolve_recipients(to, cc, settings, experiment)
    return compose(letter, sender_address(settings.email), recipients, draft=True)
