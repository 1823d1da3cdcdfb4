"""The mail server's settings, from the environment and the file, checked without using the network."""

import ipaddress
import os
import re
import ssl
from dataclasses import dataclass, field
from email.headerregistry import Address
from pathlib import Path

from reporter.errors import InputError, quoted_list
from reporter.mail.addresses import parse_address
from reporter.mail.credentials import Login, Password, Token, TokenCommand, is_token
from reporter.settings import FILE_NAME, EmailSettings

_USUAL_PORTS = {"starttls": 587, "ssl": 465, "none": 25}
_HOST_NAME = re.compile(r"(?:[A-Za-z0-9_-]{1,63}\.)*[A-Za-z0-9_-]{1,63}\.?")


@dataclass(frozen=True)
class MailServer:
    """Where and how mail is sent.

    `tls` verifies the certificate and the host name. It is None where `security` is "none".
    """

    host: str
    port: int
    security: str
    tls: ssl.SSLContext | None = field(repr=False, compare=False)
    login: Login | None
    sender: Address
    timeout: float
    attempts: int
    retry_wait: float

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def mail_server(settings: EmailSettings) -> MailServer:
    host = _host(settings)
    port = _port(settings)
    security = _security(settings, port)
    sender = sender_address(settings)
    if sender is None:
        raise InputError(f"Mail needs a sender's address. {_how_to_set('from')}")
    return MailServer(
        host=host,
        port=port or _USUAL_PORTS[security],
        security=security,
        tls=None if security == "none" else _tls(settings),
        login=_login(settings, security),
        sender=sender,
        timeout=settings.timeout,
        attempts=settings.attempts,
        retry_wait=settings.retry_wait,
    )


def sender_address(settings: EmailSettings) -> Address | None:
    """The `from` setting; else the user name, where that is an address."""
    if from_environment := _environment("from"):
        return parse_address(from_environment, _variable("from"))
    if settings.sender:
        return parse_address(settings.sender, "[email] from")
    try:
        return parse_address(_user(settings) or "")
    except InputError:
        return None


def _host(settings: EmailSettings) -> str:
    host = _environment("host") or settings.host
    if not host:
        raise InputError(f"No mail server is set. {_how_to_set('host')}")
    if not (_HOST_NAME.fullmatch(host) or _is_ip_address(host)):
        # The value is not repeated: a URL given here may hold a password.
        raise InputError(
            "The mail server's host must be a name such as smtp.example.com or an IP address, "
            f"with no scheme, user or port. {_how_to_set('host')}"
        )
    return host


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _port(settings: EmailSettings) -> int | None:
    given = _environment("port")
    if not given:
        return settings.port
    if not (re.fullmatch(r"[0-9]{1,5}", given) and 1 <= int(given) <= 65535):
        raise InputError(f"{_variable('port')} is {given!r}. Give a number from 1 to 65535.")
    return int(given)


def _security(settings: EmailSettings, port: int | None) -> str:
    usual = "ssl" if port == _USUAL_PORTS["ssl"] else "starttls"
    security = _environment("security").lower() or settings.security or usual
    if security not in _USUAL_PORTS:
        raise InputError(f"{_variable('security')} is {security!r}. Choose from {quoted_list(_USUAL_PORTS)}.")
    return security


def _tls(settings: EmailSettings) -> ssl.SSLContext:
    given = _environment("ca_file")
    ca_file = Path(given).expanduser() if given else settings.ca_file or None
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        problem = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"Cannot use the CA file {ca_file}: {problem}. {_how_to_set('ca_file')}") from None


def _user(settings: EmailSettings) -> str | None:
    return _environment("user") or settings.user


def _login(settings: EmailSettings, security: str) -> Login | None:
    user = _user(settings) or ""
    login = _credentials(user)
    if not user and not login:
        return None
    if security == "none":
        raise InputError(
            "A password or token is never sent unencrypted, and the mail security is 'none'. "
            f"Set {_variable('security')} to starttls or ssl, or unset the user and the password or token."
        )
    if not login:
        raise InputError(
            f"The mail user {user!r} has no password or token. "
            f"Set {_variable('password')}, {_variable('token')} or {_variable('token_command')}."
        )
    if not user:
        raise InputError(f"A mail password or token is set, but no user. {_how_to_set('user')}")
    return login


def _credentials(user: str) -> Login | None:
    """The login in the environment.

    A token comes first, as the password that it replaces is often set too.
    """
    if token := _environment("token"):
        if not is_token(token):
            raise InputError(f"{_variable('token')} must hold the access token and nothing else.")
        return Token(user, token)
    if command := _environment("token_command"):
        return TokenCommand(user, command)
    # Spaces may belong to a password; the line end that a file of secrets adds does not.
    password = os.environ.get(_variable("password"), "").rstrip("\r\n")
    return Password(user, password) if password else None


def _variable(key: str) -> str:
    return f"REPORTER_SMTP_{key.upper()}"


def _environment(key: str) -> str:
    """A setting's variable. Empty counts as unset, as CI systems pass a missing secret that way."""
    return os.environ.get(_variable(key), "").strip()


def _how_to_set(key: str) -> str:
    return f"Set {_variable(key)}, or `{key}` under [email] in {FILE_NAME}."
