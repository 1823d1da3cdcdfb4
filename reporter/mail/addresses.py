"""Who gets a message: addresses, named lists and the recipients of an experiment."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from email.headerregistry import Address
from email.utils import unquote

from reporter.errors import InputError, suggest
from reporter.mail.headers import CONTROL_CHARACTERS
from reporter.settings import Settings

# The standard parsers repair what they are given, and a repaired address may be someone else's.
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_ITEM = re.compile(rf"(?:{_QUOTED}|[^,;，；])+")
_NAME_AND_ADDRESS = re.compile(rf'(?P<name>{_QUOTED}|[^"<>@]*?)\s*<(?P<address>[^<>]*)>')
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_USERNAME = re.compile(rf"{_ATOM}(?:\.{_ATOM})*")
_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_DOMAIN = re.compile(rf"localhost|{_LABEL}(?:\.{_LABEL})+")
_LONGEST_ADDRESS = 254


@dataclass(frozen=True)
class Recipients:
    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()

    @property
    def everyone(self) -> tuple[Address, ...]:
        return (*self.to, *self.cc)


def resolve_recipients(
    to: Sequence[str], cc: Sequence[str], settings: Settings, experiment: str | None
) -> Recipients:
    """Expand names to addresses, each once. With no `to`, the experiment's own recipients stand in."""
    groups = _groups(settings)
    if not to and experiment is not None:
        team = _Group(f"[experiments.{experiment}] recipients", settings.experiment(experiment).recipients)
        direct = _unique(_expand(team.entries, groups, within=(team,)))
    else:
        direct = _unique(_expand(to, groups))
    everyone = _unique((*direct, *_expand(cc, groups)))
    return Recipients(to=direct, cc=everyone[len(direct) :])


def parse_address(text: str, source: str | None = None) -> Address:
    """One `team@example.com` or `Team <team@example.com>`. An error names `source` as its place."""
    try:
        return _address(text)
    except ValueError as problem:
        raise InputError(f"{_located(text, source)} is not an email address: {problem}.") from None


@dataclass(frozen=True)
class _Group:
    source: str
    entries: tuple[str, ...]


def _groups(settings: Settings) -> dict[str, _Group]:
    """What a name can stand for. A list hides an experiment of the same name."""
    experiments = {
        name: _Group(f"[experiments.{name}] recipients", experiment.recipients)
        for name, experiment in settings.experiments.items()
        if experiment.recipients
    }
    lists = {name: _Group(f"[email.lists] {name}", entries) for name, entries in settings.email.lists.items()}
    return experiments | lists


def _expand(
    entries: Sequence[str], groups: dict[str, _Group], within: tuple[_Group, ...] = ()
) -> Iterator[Address]:
    source = within[-1].source if within else None
    # A lone string is a sequence of strings too.
    for entry in [entries] if isinstance(entries, str) else entries:
        for item in [entry] if entry in groups else _items(entry, source):
            if item in groups:
                if groups[item] in within:
                    raise InputError(f"{item!r} includes itself, through {source}. Remove it there.")
                yield from _expand(groups[item].entries, groups, (*within, groups[item]))
            elif "@" in item:
                yield parse_address(item, source)
            else:
                advice = suggest(item, groups) if groups else "Write an address as team@example.com."
                raise InputError(
                    f"{_located(item, source)} is not an email address, a list in [email.lists] "
                    f"or an experiment with recipients. {advice}"
                )


def _items(entry: str, source: str | None) -> list[str]:
    items = [item.strip() for item in _ITEM.findall(entry) if item.strip()]
    if not items:
        raise InputError(f"The recipient {_located(entry, source)} is empty. Give an address or a list.")
    return items


def _unique(addresses: Iterable[Address]) -> tuple[Address, ...]:
    first: dict[str, Address] = {}
    for address in addresses:
        first.setdefault(address.addr_spec.lower(), address)
    return tuple(first.values())


def _located(text: str, source: str | None) -> str:
    return f"{text[:120]!r} in {source}" if source else repr(text[:120])


def _address(text: str) -> Address:
    name, address = "", text.strip()
    if CONTROL_CHARACTERS.search(address):
        raise ValueError("it holds a line break or another control character")
    if named := _NAME_AND_ADDRESS.fullmatch(address):
        name, address = unquote(named["name"]).strip(), named["address"].strip()
    if address.count("@") != 1:
        raise ValueError("write team@example.com or Team <team@example.com>")
    username, domain = address.split("@")
    # Mail programs decode =?...?= even here, and would show another address than the one sent to.
    if not _USERNAME.fullmatch(username) or "=?" in username:
        raise ValueError("the part before the @ takes ASCII letters, digits and signs such as . _ + -")
    parsed = Address(name, username, _ascii_domain(domain))
    if len(parsed.addr_spec) > _LONGEST_ADDRESS:
        raise ValueError(f"it is longer than {_LONGEST_ADDRESS} characters")
    return parsed


def _ascii_domain(domain: str) -> str:
    try:
        encoded = domain.lower().encode("idna")
        # The codec rewrites some letters (ß as ss), which names another domain.
        faithful = domain.isascii() or encoded.decode("idna") == domain.lower()
    except UnicodeError:
        encoded, faithful = b"", False
    if not (faithful and _DOMAIN.fullmatch(encoded.decode())):
        raise ValueError("the part after the @ must be a domain such as example.com")
    return encoded.decode()
