"""A language's sentences, read from `templates/locales/`, with any vocabulary laid over them."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Self

from reporter.errors import InputError, suggest
from reporter.render.text import capitalised, contained


class Catalogue:
    """The entries of one language. Calling it fills one in, and `KEY_one` stands in when `count` is 1.

    No entry tells its reader what to type. That is in `hint.KEY`, which follows `KEY` only `with_hints`.
    """

    def __init__(self, language: str = "en", vocabulary: str | None = None) -> None:
        self.language = language.strip().lower().replace("_", "-").removesuffix("-cn").removesuffix("-hans")
        self.vocabulary = vocabulary
        self.entries, self.terms = _entries(self.language, vocabulary), _terms(self.language, vocabulary)
        self.has_hints = False

    def __call__(self, key: str, /, **fields: object) -> str:
        hint = f"hint.{key}"
        if fields.get("count") == 1 and f"{key}_one" in self.entries:
            key = f"{key}_one"
        fields = {name: contained(text) if isinstance(text, str) else text for name, text in fields.items()}
        keys = (key, hint) if self.has_hints and hint in self.entries else (key,)
        entry = self.sentences(filter(None, (self.entries[each] for each in keys)))
        if self.language == "zh":
            entry = _spaced_around_metric(_unspaced(entry, fields), str(fields.get("metric", "")))
        return entry.format(term=self.terms, **fields)

    def with_hints(self) -> Self:
        """A copy for the terminal and JSON, whose readers can type a command."""
        hinting = copy(self)
        hinting.has_hints = True
        return hinting

    def sentences(self, sentences: Iterable[str]) -> str:
        return self.entries["join.sentences"].join(sentences)

    def first(self, texts: Sequence[str], most: int) -> list[str]:
        """The first few texts of a list, and then how many more there are."""
        if len(texts) <= most:
            return list(texts)
        return [*texts[:most], self("label.more", count=len(texts) - most)]


def terms_among(entries: Mapping[str, str], prefix: str) -> dict[str, str]:
    """The entries under a prefix, each also with a capital, for other entries to use as `{term[NAME]}`."""
    terms = {key.removeprefix(prefix): text for key, text in entries.items() if key.startswith(prefix)}
    return terms | {capitalised(key): capitalised(text) for key, text in terms.items()}


def _unspaced(entry: str, fields: Mapping[str, object]) -> str:
    """The entry without the spaces that set off a place or a column, where its name is Chinese."""
    for name in fields.keys() & {"place", "column", "searched", "columns"}:
        if re.match("[一-鿿]", str(fields[name])):
            entry = re.sub(rf"(?<=[一-鿿]) (?=\{{{name}\}})", "", entry)
        if re.search("[一-鿿”）]$", str(fields[name])):
            entry = re.sub(rf"(?<=\{{{name}\}}) (?=[一-鿿])", "", entry)
    return entry


def _spaced_around_metric(entry: str, metric: str) -> str:
    """The entry with a space on each side where the metric's name has a Latin letter or a digit."""
    if metric[:1].isascii() and metric[:1].isalnum():
        entry = re.sub(r"(?<=[一-鿿])(?=\{metric\})", " ", entry)
    if metric[-1:].isascii() and metric[-1:].isalnum():
        entry = re.sub(r"(?<=\{metric\})(?=[一-鿿])", " ", entry)
    return entry


@cache
def languages() -> dict[str, Traversable]:
    """The folder of each language, by its code."""
    folders = (files("reporter.templates") / "locales").iterdir()
    return {folder.name: folder for folder in sorted(folders, key=lambda folder: folder.name)}


@cache
def _entries(language: str, vocabulary: str | None) -> dict[str, str]:
    if language not in languages():
        raise InputError(f"There is no language {language!r}. {suggest(language, languages())}")
    folder = languages()[language]
    if vocabulary is None:
        return _read(part for part in folder.iterdir() if part.name.endswith(".toml"))
    known = {part.name.removesuffix(".toml"): part for part in (folder / "vocabularies").iterdir()}
    if vocabulary not in known:
        raise InputError(f"There is no vocabulary {vocabulary!r}. {suggest(vocabulary, known)}")
    return _entries(language, None) | _read([known[vocabulary]])


@cache
def _terms(language: str, vocabulary: str | None) -> dict[str, str]:
    return terms_among(_entries(language, vocabulary), "term.")


@cache
def entries_of_task(language: str, vocabulary: str | None, task: str) -> dict[str, str]:
    """The entries, with those under `task.TASK` in place of the general ones."""
    entries, prefix = _entries(language, vocabulary), f"task.{task}."
    return entries | {
        key.removeprefix(prefix): text for key, text in entries.items() if key.startswith(prefix)
    }


def _read(parts: Iterable[Traversable]) -> dict[str, str]:
    tables = (tomllib.loads(part.read_text(encoding="utf-8")) for part in parts)
    return {key: text for table in tables for key, text in _flattened(table, "")}


def _flattened(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, entry in table.items():
        if isinstance(entry, dict):
            yield from _flattened(entry, f"{prefix}{key}.")
        else:
            yield prefix + key, entry
