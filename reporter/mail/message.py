"""A report as a finished message: plain text, HTML and the PDF."""

import re
import uuid
from dataclasses import dataclass, field
from email.headerregistry import Address
from email.message import MIMEPart
from email.policy import SMTP
from email.utils import formatdate

from reporter.mail.addresses import Recipients
from reporter.mail.headers import CRLF, LINE_LENGTH, addresses_value, subject_value

_POLICY = SMTP.clone(cte_type="7bit", max_line_length=LINE_LENGTH)


@dataclass(frozen=True)
class Letter:
    subject: str
    text: str = field(repr=False)
    html: str = field(repr=False)
    pdf: bytes = field(repr=False)
    pdf_name: str


def compose(letter: Letter, sender: Address | None, recipients: Recipients, *, draft: bool = False) -> bytes:
    """The message as it is sent or saved: ASCII, with CRLF line ends. Each call makes a new Message-ID."""
    headers = {
        "From": addresses_value([sender] if sender else [], "From"),
        "To": addresses_value(recipients.to, "To"),
        "Cc": addresses_value(recipients.cc, "Cc"),
        "Subject": subject_value(letter.subject),
        "Date": formatdate(localtime=True),
        # email.utils.make_msgid would give away the machine's name and the process id.
        "Message-ID": f"<{uuid.uuid4().hex}@{sender.domain if sender else 'reporter.invalid'}>",
        "MIME-Version": "1.0",
    }
    if draft:
        headers["X-Unsent"] = "1"
    else:
        # Asks out-of-office responders to keep quiet.
        headers["Auto-Submitted"] = "auto-generated"
    head = "".join(f"{name}: {value}{CRLF}" for name, value in headers.items() if value)
    return head.encode("ascii") + _body(letter).as_bytes()


def _body(letter: Letter) -> MIMEPart:
    body = MIMEPart(_POLICY)
    body.set_content(_encodable(letter.text), cte="quoted-printable")
    body.add_alternative(_encodable(letter.html), subtype="html", cte="quoted-printable")
    file_name = re.sub(r"[^\w.-]+", "-", letter.pdf_name, flags=re.ASCII)
    body.add_attachment(letter.pdf, maintype="application", subtype="pdf", filename=file_name)
    return body


def _encodable(text: str) -> str:
    """The text less the lone surrogates that come from a file name that is not UTF-8."""
    return text.encode(errors="replace").decode()
