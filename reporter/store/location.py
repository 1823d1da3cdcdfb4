"""Reading where an archive is, without ever showing a password."""

import re
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from reporter.errors import InputError
from reporter.masking import masked_text
from reporter.model.connection_strings import KEYWORD, is_connection_string

# One slash is enough, since pathlib folds two into one. A single letter is a Windows drive.
_SCHEME = re.compile(r"(?P<backend>[a-z][a-z0-9]+)(\+\w+)?:(/|postgres)", re.IGNORECASE)
_HOST = r"(?:\[[^\]@/]*\]|[^:@/?,\[\]]*)(?::\d*)?"
# People forget to escape their password, so it ends only at an @ that is followed by the rest of a URL.
_POSTGRES_URLS = [
    re.compile(
        rf"\s*postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:/]*?)(?::(?P<password>.*?))?@)??"
        rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?P<path>/[^?{not_in_path}]*?)?"
        rf"(?:\?(?P<query>{KEYWORD}=.*?|[^@]*?))?\s*",
        re.IGNORECASE | re.DOTALL,
    )
    for not_in_path in ("@", "")
]
_USER_PASSWORD = re.compile(r"(?<=:/)(?P<user>[^:]*:).*(?=@)", re.DOTALL)
_OPTION_PASSWORD = re.compile(r"(password\s*=)[^&]*", re.IGNORECASE)
# To the end, since a password with a space in it may lack its quotes.
_KEYWORD_PASSWORD = re.compile(r"((?:password|pwd)\s*=).*", re.IGNORECASE | re.DOTALL)


def hide_password(location: str) -> str:
    """The address with its password as ***.

    Here the end of the address is known, so a password is found whatever it holds.
    """
    if url := _postgres_url(location):
        start, end = url.span("password")
        return _OPTION_PASSWORD.sub(
            r"\1***", location if start < 0 else f"{location[:start]}***{location[end:]}"
        )
    shown = _KEYWORD_PASSWORD.sub(r"\1***", location)
    return shown if shown.startswith("sqlite:") else masked_text(_USER_PASSWORD.sub(r"\g<user>***", shown))


def parse_location(location: str) -> Path | str:
    """The absolute path of a SQLite file, or a URL or connection string for libpq."""
    if url := _postgres_url(location):
        return _for_libpq(url)
    if is_connection_string(location):
        return location
    scheme = _SCHEME.match(location.strip())
    if scheme is None and not _OPTION_PASSWORD.search(location):
        return _file(location, location)
    try:
        address = make_url(location.strip())
    except (ArgumentError, ValueError):
        raise _unusable(location) from None
    if address.get_backend_name().lower() != "sqlite" or address.host or address.query:
        raise _unusable(location)
    return _file(address.database or "", location)


def _postgres_url(location: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(location) for pattern in _POSTGRES_URLS)), None)


def _for_libpq(url: re.Match[str]) -> str:
    """The URL with all escaped that libpq would stumble over.

    It reads the rest, such as several hosts, itself.
    """
    account = ":".join(_escaped(part) for part in url.group("user", "password") if part is not None)
    pairs = [option.partition("=")[::2] for option in (url["query"] or "").split("&") if option]
    options = {key: value.replace("+", " ") if key == "options" else value for key, value in pairs}
    # SQLAlchemy's way to name a host with its port, or several: host=a:5432&host=b:5433.
    hosts = [re.fullmatch(r"([^:,]*)(?::(\d+))?", value) for key, value in pairs if key == "host"]
    if all(hosts) and (found := [host.groups("") for host in hosts if host]):
        options["host"], ports = (",".join(parts) for parts in zip(*found, strict=True))
        options |= {"port": ports} if ports.strip(",") else {}
    query = "&".join(f"{_escaped(key)}={_escaped(value)}" for key, value in options.items())
    database = _escaped((url["path"] or "").removeprefix("/"))
    authority = f"{account}@{url['hosts']}" if account else url["hosts"]
    return f"postgresql://{authority}/{database}?{query}"


def _escaped(text: str) -> str:
    """The text, escaped for a URL. A % that starts no escape stands for itself."""
    return re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", quote(text, safe="%", errors="surrogateescape"))


def _file(name: str, location: str) -> Path:
    if name in ("", ":memory:") or "\0" in name:
        raise _unusable(location)
    try:
        return Path(name).expanduser().absolute()
    except (RuntimeError, OSError):
        raise _unusable(location) from None


def _unusable(location: str) -> InputError:
    return InputError(
        f"{hide_password(location)!r} cannot be an archive. Give --archive a file such as reporter.db, "
        "or postgresql://USER@HOST/DATABASE."
    )
