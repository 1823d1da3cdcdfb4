"""Delivery over SMTP, with an outcome for each recipient and never a second copy.

`SMTP.sendmail` cannot serve: it raises the same error for a connection lost before the end of the message,
when trying again is safe, and after it, when it is not.
"""

import hashlib
import re
import smtplib
from datetime import UTC, datetime
from time import sleep

from reporter.mail.addresses import Recipients
from reporter.mail.connection import connected
from reporter.mail.failures import Failure, Reply, refusal, unconfirmed
from reporter.mail.headers import one_line
from reporter.mail.message import Letter, compose
from reporter.mail.server import MailServer
from reporter.model.run import Delivery

_START_MESSAGE = 354
_TOO_LARGE = 552
_CLOSING = 421
_TOO_MANY_RECIPIENTS = (452, 552)
# A server may scan the message before it confirms. RFC 5321 allows it 10 minutes: 20 default timeouts.
_TIMEOUTS_TO_CONFIRM = 20
_BLOCK_SIZE = 64 * 1024


def send(letter: Letter, recipients: Recipients, server: MailServer) -> list[Delivery]:
    """One Delivery for each recipient, in order. Failures of the network or the server are not raised."""
    message = compose(letter, server.sender, recipients)
    addresses = [address.addr_spec for address in recipients.everyone]
    deliveries: dict[str, Delivery] = {}
    waiting = addresses
    for attempt in range(1, server.attempts + 1):
        if not waiting:
            break
        if attempt > 1:
            sleep(server.retry_wait * 2 ** (attempt - 2))
        failures = _try_once(message, waiting, server)
        deliveries |= {
            address: _delivery(letter, address, failures.get(address), attempt) for address in waiting
        }
        waiting = [address for address, failure in failures.items() if failure.kind == "temporary"]
    return [deliveries[address] for address in addresses]


def _try_once(message: bytes, addresses: list[str], server: MailServer) -> dict[str, Failure]:
    """The failure for each address that the server did not take the message for."""
    failures: dict[str, Failure] = {}
    while addresses:
        of_batch, addresses = _send_batch(message, addresses, server)
        failures |= of_batch
    return failures


def _send_batch(
    message: bytes, addresses: list[str], server: MailServer
) -> tuple[dict[str, Failure], list[str]]:
    """The failures, and the addresses that did not fit in the server's limit for one message."""
    refused: dict[str, Failure] = {}
    batch, rest = addresses, []
    try:
        with connected(server) as smtp:
            _announce(smtp, server.sender.addr_spec, message)
            for place, address in enumerate(addresses):
                reply = smtp.rcpt(address)
                if reply[0] == _CLOSING:
                    raise refusal(reply, "the connection")
                if reply[0] in _TOO_MANY_RECIPIENTS and len(refused) < place:
                    batch, rest = addresses[:place], addresses[place:]
                    break
                if not _is_success(reply):
                    refused[address] = refusal(reply, "this address")
            if len(refused) < len(batch):
                _transmit(smtp, message)
    except Failure as failure:
        return {address: refused.get(address, failure) for address in batch}, rest
    return refused, rest


def _announce(smtp: smtplib.SMTP, sender: str, message: bytes) -> None:
    reply = smtp.mail(sender, [f"SIZE={len(message)}"] if smtp.has_extn("size") else [])
    if reply[0] == _TOO_LARGE:
        raise _message_refused(reply, message)
    if not _is_success(reply):
        raise refusal(reply, f"the sender {sender}", "Check REPORTER_SMTP_FROM.")


def _transmit(smtp: smtplib.SMTP, message: bytes) -> None:
    reply = smtp.docmd("DATA")
    if reply[0] != _START_MESSAGE:
        raise _message_refused(reply, message)
    # A dot alone on a line ends the message, so a leading dot is doubled.
    content = re.sub(rb"(?m)^\.", b"..", message) + b".\r\n"
    # In blocks, so that the timeout limits a stall and not the whole upload.
    for start in range(0, len(content), _BLOCK_SIZE):
        smtp.send(content[start : start + _BLOCK_SIZE])
    assert smtp.sock
    smtp.sock.settimeout(_TIMEOUTS_TO_CONFIRM * smtp.timeout)
    try:
        reply = smtp.getreply()
    except OSError:
        raise unconfirmed() from None
    smtp.sock.settimeout(smtp.timeout)
    if 400 <= reply[0] < 600:
        raise _message_refused(reply, message)
    if not _is_success(reply):
        raise unconfirmed()


def _is_success(reply: Reply) -> bool:
    return 200 <= reply[0] < 300


def _message_refused(reply: Reply, message: bytes) -> Failure:
    too_large = f"The message has {len(message):,} bytes; if that is too many, share the PDF another way."
    return refusal(reply, "the message", too_large if reply[0] == _TOO_LARGE else "")


def _delivery(letter: Letter, address: str, failure: Failure | None, attempts: int) -> Delivery:
    detail = failure.detail if failure else None
    if failure and failure.kind == "temporary" and attempts > 1:
        detail = f"{detail} Tried {attempts} times."
    return Delivery(
        sent_at=datetime.now(UTC),
        recipient=address,
        outcome="sent" if failure is None else "unknown" if failure.kind == "unknown" else "failed",
        subject=one_line(letter.subject),
        pdf_sha256=hashlib.sha256(letter.pdf).hexdigest(),
        detail=detail,
    )
