"""A connection to the mail server that is encrypted, verified and logged in, as the settings ask."""

import smtplib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from reporter.errors import DeliveryError
from reporter.mail.credentials import TokenCommand
from reporter.mail.failures import Failure, connection_failure, refusal
from reporter.mail.login import log_in
from reporter.mail.server import MailServer


@contextmanager
def connected(server: MailServer) -> Iterator[smtplib.SMTP]:
    """A logged-in connection. Whatever goes wrong with it, here or in the block, is raised as a Failure."""
    try:
        login = server.login.run() if isinstance(server.login, TokenCommand) else server.login
        smtp = _open(server)
    except DeliveryError as error:
        raise Failure("permanent", str(error)) from None
    except OSError as error:
        raise connection_failure(error, server, greeted=False) from None
    with closing(smtp):
        try:
            _prepare(smtp, server)
            if login:
                log_in(smtp, login)
            yield smtp
        except OSError as error:
            raise connection_failure(error, server, greeted=True) from None
        except Failure:
            _take_leave(smtp)
            raise
        _take_leave(smtp)


def _open(server: MailServer) -> smtplib.SMTP:
    # Left to itself, smtplib looks up the machine's name, which the server then puts in the message.
    unnamed = "[127.0.0.1]"
    if server.security == "ssl":
        return smtplib.SMTP_SSL(server.host, server.port, unnamed, timeout=server.timeout, context=server.tls)
    return smtplib.SMTP(server.host, server.port, unnamed, timeout=server.timeout)


def _prepare(smtp: smtplib.SMTP, server: MailServer) -> None:
    if smtp.sock:
        local_address = smtp.sock.getsockname()[0].partition("%")[0]
        smtp.local_hostname = f"[IPv6:{local_address}]" if ":" in local_address else f"[{local_address}]"
    _greet(smtp)
    if server.security == "starttls":
        if not smtp.has_extn("starttls"):
            raise Failure(
                "permanent",
                f"{server} does not offer STARTTLS. Check the port; for a relay that takes mail "
                "unencrypted and without a login, set REPORTER_SMTP_SECURITY to none.",
            )
        smtp.starttls(context=server.tls)
        _greet(smtp)


def _greet(smtp: smtplib.SMTP) -> None:
    """Says EHLO, and HELO only if that is refused for good.

    smtplib falls back to HELO on any refusal, so a busy server would seem to lack STARTTLS for good.
    """
    reply = smtp.ehlo()
    if reply[0] >= 500:
        reply = smtp.helo()
    if reply[0] != 250:
        raise refusal(reply, "the connection")


def _take_leave(smtp: smtplib.SMTP) -> None:
    """Says QUIT. The outcome is settled by now, and an error here does not change it."""
    with suppress(OSError):
        smtp.quit()
