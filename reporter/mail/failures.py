"""Why a message did not go, whether to try again, and what the user can do about it."""

import smtplib
import socket
import ssl
from dataclasses import dataclass
from typing import Literal

from reporter.mail.headers import one_line
from reporter.mail.server import MailServer

Reply = tuple[int, bytes]

_LONGEST_REASON = 400
_LOGIN_OR_ENCRYPTION_REQUIRED = 530
# OpenSSL's X509_V_ERR codes.
_OUT_OF_DATE, _OTHER_HOST, _NOT_BY_THE_STANDARD = (9, 10), (62, 64), range(78, 95)
_MATCH_THE_PORT = (
    "Check that REPORTER_SMTP_SECURITY suits the port: usually starttls for 587 and ssl for 465."
)


@dataclass(eq=False)
class Failure(Exception):
    """Why a message did not go.

    Only a temporary one is tried again; an unknown one may have been delivered.
    """

    kind: Literal["temporary", "permanent", "unknown"]
    detail: str


def refusal(reply: Reply, what: str, advice: str = "") -> Failure:
    """The server's own reason for refusing `what`. The advice is for a refusal that will not pass."""
    code, text = reply
    if not 200 <= code < 600:
        return Failure("permanent", f"The server's answer is not SMTP. {_MATCH_THE_PORT}")
    reason = one_line(f"{code} {text.decode(errors='replace')}")[:_LONGEST_REASON].rstrip(".")
    detail = f"The server refused {what}: {reason}."
    if 400 <= code < 500:
        return Failure("temporary", detail)
    if code == _LOGIN_OR_ENCRYPTION_REQUIRED:
        advice = "Set REPORTER_SMTP_USER and a password or token, with the security starttls or ssl."
    return Failure("permanent", f"{detail} {advice}".rstrip())


def unconfirmed() -> Failure:
    return Failure(
        "unknown",
        "The whole message went out, but the server did not confirm it. "
        "It may have arrived: ask before sending it again.",
    )


def connection_failure(error: OSError, server: MailServer, *, greeted: bool) -> Failure:
    """Explain an error of the network, of TLS or of smtplib, whose errors are all OSErrors too."""
    if isinstance(error, smtplib.SMTPResponseException):
        text = error.smtp_error
        return refusal((error.smtp_code, text.encode() if isinstance(text, str) else text), "the connection")
    if isinstance(error, ssl.SSLCertVerificationError):
        return Failure(
            "permanent",
            f"The certificate of {server} was not accepted: {error.verify_message.rstrip('.')}. "
            + _certificate_advice(error.verify_code),
        )
    # smtplib reports a timeout as a disconnection.
    if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
        advice = "Raise `timeout` under [email] if it is slow." if greeted else _MATCH_THE_PORT
        return Failure("temporary", f"{server} did not answer within {server.timeout:g} s. {advice}")
    if isinstance(error, smtplib.SMTPServerDisconnected | ssl.SSLEOFError | ConnectionResetError):
        advice = "" if greeted else _MATCH_THE_PORT
        return Failure("temporary", f"{server} closed the connection. {advice}".rstrip())
    if isinstance(error, ssl.SSLError):
        return Failure("permanent", f"TLS with {server} failed: {error.reason or error}. {_MATCH_THE_PORT}")
    no_such_host = isinstance(error, socket.gaierror) and error.errno != socket.EAI_AGAIN
    return Failure(
        "permanent" if no_such_host else "temporary",
        f"Cannot reach {server}: {error.strerror or error}. Check REPORTER_SMTP_HOST and REPORTER_SMTP_PORT.",
    )


def _certificate_advice(code: int) -> str:
    if code in _OUT_OF_DATE:
        return "Check this machine's clock, or have the certificate renewed."
    if code in _OTHER_HOST:
        return "Set REPORTER_SMTP_HOST to a name that the certificate has."
    if code in _NOT_BY_THE_STANDARD:
        return (
            "From version 3.13, Python refuses certificates that do not follow RFC 5280, so it must be "
            "issued again. A CA made by `openssl req -x509` needs `-addext keyUsage=critical,keyCertSign`."
        )
    return "If a private CA signed it, REPORTER_SMTP_CA_FILE must hold that CA's certificate."
