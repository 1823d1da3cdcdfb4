"""What a request asks for. Parameters are named as the options are, and checked before any work is done."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from reporter import options
from reporter.errors import InputError, suggest
from reporter.model.criteria import parse_number

_LONGEST = 500


@dataclass(frozen=True)
class Parameter:
    """`keyword` is its name in Python. It may be given `most` times; if that is 1, the last holds."""

    keyword: str
    parse: Callable[[str, str], object] = lambda text, name: text
    most: int = 1


def _switch(text: str, name: str) -> bool:
    if text.lower() not in ("1", "true", "on", "yes", "0", "false", "off", "no"):
        raise InputError(f"{name}={text}: give 1 or 0.")
    return text.lower() in ("1", "true", "on", "yes")


def _number(text: str, name: str) -> float:
    if (number := parse_number(text)) is None:
        raise InputError(f"{name}={text}: give a number.")
    return number


def _count(text: str, name: str) -> int:
    if not (text.isdecimal() and len(text) <= 9 and int(text) > 0):
        raise InputError(f"{name}={text}: give a whole number, from 1 up.")
    return int(text)


def _one_of(*choices: str) -> Callable[[str, str], str]:
    def parse(text: str, name: str) -> str:
        if text.lower() not in choices:
            raise InputError(f"{name}={text} is not possible on this page. {suggest(text, choices)}")
        return text.lower()

    return parse


def _plain(*names: str) -> dict[str, Parameter]:
    return {name: Parameter(name) for name in names}


def _of_option(keyword: str, option: options.Option) -> Parameter:
    parse = {options.SWITCH: _switch, options.NUMBER: _number, options.WHOLE: _count}.get(option.kind)
    return Parameter(keyword, parse or Parameter.parse, 8 if option.kind.repeats else 1)


# A request must not name a file of the server, nor give a pattern, which could take for ever to match.
# Nor may it let in a personal column.
JUDGING = {
    option.flag.removeprefix("--"): _of_option(keyword, option)
    for keyword, option in options.PER_CALL.items()
    if option.kind is not options.FILE and option.metavar != "REGEX" and keyword != "show"
}
WORDING = _plain("lang", "vocabulary")
MOST_TICKED = 100
_TICKED = {"run": Parameter("runs", most=MOST_TICKED)}
_PAGE = {"page": Parameter("page", _count)}
_FILTERS = {"tag": Parameter("tags", most=8), **_plain("since")}
_SEARCH = {"search": Parameter("search", _switch), "no-search": Parameter("no_search", _switch)}
_REPORT = {
    **JUDGING,
    **WORDING,
    **_plain("title"),
    "format": Parameter("format", _one_of("html", "pdf", "json", "md", "eml")),
}
ROUTES: dict[str, dict[str, Parameter]] = {
    "": WORDING | _PAGE,
    "runs": WORDING | _PAGE | _FILTERS | _plain("experiment", "find", "sort"),
    "run": _REPORT | _SEARCH | _plain("name"),
    "compare": _REPORT
    | _SEARCH
    | _TICKED
    | _plain("baseline", "candidate", "metric", "detect", "experiment"),
    "history": {**_REPORT, **_SEARCH, **_FILTERS, **_plain("experiment", "metric")}
    | {"last": Parameter("last", _count)},
    "rank": {**_REPORT, **_FILTERS, **_TICKED, **_plain("experiment", "metric", "baseline")}
    | {"by": Parameter("by", most=8), "folds": Parameter("folds", _switch)}
    | {"better": Parameter("better", _one_of("higher", "lower"))},
    "labels": {**WORDING, **_PAGE, **_plain("experiment", "dataset", "title")}
    | {"limit": Parameter("limit", _count)}
    | {"format": Parameter("format", _one_of("html", "pdf", "json", "md", "eml", "csv", "xlsx"))},
    "samples": {
        **JUDGING,
        **WORDING,
        **_PAGE,
        **_plain("run", "baseline", "actual", "predicted", "missed", "added"),
    }
    | {
        "errors": Parameter("errors", _switch),
        "fixed": Parameter("fixed", _switch),
        "where": Parameter("where", most=16),
        "format": Parameter("format", _one_of("html", "csv")),
    },
}


class Query:
    """`texts` are the parameters as they were given, less those left empty, as a form sends them.

    A `lenient` one refuses nothing. It keeps the text of a bad value, for a form to show again.
    """

    def __init__(self, route: str, given: Iterable[tuple[str, list[str]]], *, lenient: bool = False) -> None:
        self.route, self._known = route, ROUTES[route]
        self.texts: dict[str, list[str]] = {}
        self._values: dict[str, object] = {}
        for spelling, texts in given:
            with suppress(*[InputError] * lenient):
                self._take(spelling, [text for text in texts if text.strip()])

    def get(self, name: str) -> Any:
        return self._values.get(name)

    def needed(self, name: str) -> Any:
        if name not in self._values:
            raise InputError(f"This page needs the parameter {name!r}.")
        return self._values[name]

    def keywords(self, *names: str) -> dict[str, Any]:
        """Those of these that were given, for a use case."""
        return {self._known[name].keyword: self._values[name] for name in names if name in self._values}

    def only(self, *names: str) -> Mapping[str, list[str]]:
        return {name: self.texts[name] for name in names if name in self.texts}

    @property
    def search(self) -> dict[str, bool]:
        return {"search": False} if self.get("no-search") else self.keywords("search")

    @property
    def page(self) -> int:
        return int(self.get("page") or 1)

    def _take(self, spelling: str, texts: list[str]) -> None:
        name = spelling.replace("_", "-")
        if name not in self._known:
            raise InputError(f"This page takes no parameter {spelling[:80]!r}. {suggest(name, self._known)}")
        if texts:
            self.texts[name] = _within_limits(name, texts, self._known[name].most)
            self._values[name] = self._parsed(name, self.texts[name])

    def _parsed(self, name: str, texts: list[str]) -> object:
        parameter = self._known[name]
        values = [parameter.parse(text, name) for text in texts]
        return values if parameter.most > 1 else values[0]


def _within_limits(name: str, texts: list[str], most: int) -> list[str]:
    if any(len(text) > _LONGEST for text in texts):
        raise InputError(f"The parameter {name!r} may have at most {_LONGEST} characters.")
    if 1 < most < len(texts):
        raise InputError(f"The parameter {name!r} may be given at most {most} times.")
    return texts[-most:]
