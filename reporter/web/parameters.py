"""What a request asks for. Parameters are named as the options are, and checked before any work is done."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from reporter import options
from reporter.errors import InputError, suggest
from reporter.model.criteria import parse_number
from reporter.model.labels import folded
from reporter.render.catalogue import languages
from reporter.render.words import Words

Texts = Mapping[str, list[str]]
_ON, _OFF = ("1", "true", "on", "yes"), ("0", "false", "off", "no")
_LONGEST_CELL = 10_000


@dataclass(frozen=True)
class Parameter:
    """A parameter of an address. `keyword` is its name in Python.

    It may be given `most` times. If that is 1, the last one holds.
    """

    keyword: str
    parse: Callable[[str, str], object] = lambda text, name: text
    most: int = 1
    longest: int = 500


def _switch(text: str, name: str) -> bool:
    if text.lower() not in (*_ON, *_OFF):
        raise InputError(f"{name}={text}: give 1 or 0.", option=name)
    return text.lower() in _ON


def _number(text: str, name: str) -> float:
    if (number := parse_number(text)) is None:
        raise InputError(f"{name}={text}: give a number.", option=name)
    return number


def _count(text: str, name: str) -> int:
    if not (text.isdecimal() and len(text) <= 9 and int(text) > 0):
        raise InputError(f"{name}={text}: give a whole number, from 1 up.", code="count", option=name)
    return int(text)


def _one_of(*choices: str) -> Callable[[str, str], str]:
    def parse(text: str, name: str) -> str:
        if text.lower() not in choices:
            advice = suggest(text, choices)
            raise InputError(f"{name}={text} is not possible on this page. {advice}", option=name)
        return text.lower()

    return parse


def _rule(text: str, name: str) -> str:
    """A threshold rule, which may be typed as a page words it: "miss rate ≤ 5%" gives frr=5%."""

    def plain(wording: str) -> str:
        return folded(wording).replace(" ", "").replace("<=", "≤").replace(">=", "≥")

    budget = "".join(re.findall(r"(?<![a-z])[0-9.]+%?", plain(text))[-1:])
    wordings = [Words(language, vocabulary) for language in languages() for vocabulary in (None, "wake-word")]
    for kind in ("eer", "f1", "cost", "precision", "far", "frr", "fa_per_hour"):
        if any(plain(words(f"rule.{kind}", budget=budget)) == plain(text) for words in wordings):
            return f"{kind}={budget}" if budget else kind
    return text


def _plain(*names: str, longest: int = Parameter.longest) -> dict[str, Parameter]:
    return {name: Parameter(name, longest=longest) for name in names}


def _of_option(keyword: str, option: options.Option) -> Parameter:
    parsers = {options.SWITCH: _switch, options.NUMBER: _number, options.WHOLE: _count}
    parse = _rule if keyword == "threshold" else parsers.get(option.kind, Parameter.parse)
    return Parameter(keyword, parse, 8 if option.kind.repeats else 1)


def _formats(*forms: str) -> dict[str, Parameter]:
    return {"format": Parameter("format", _one_of("html", *forms))}


# A request must not name a file of the server, nor give a pattern, which could take for ever to match.
# Nor may it let in a personal column.
JUDGING = {
    option.flag.removeprefix("--"): _of_option(keyword, option)
    for keyword, option in options.PER_CALL.items()
    if option.kind is not options.FILE and option.metavar != "REGEX" and keyword != "show"
}
WORDING = _plain("lang", "vocabulary")
FILTERS = {**_plain("find"), "tag": Parameter("tags", most=8), **_plain("since")}
SEARCH = {"search": Parameter("search", _switch), "no-search": Parameter("no_search", _switch)}
# What the reader has chosen, apart from the ticked runs. Every link carries it, so every page takes it.
CHOICE = {
    **FILTERS,
    **_plain("sort", "metric"),
    "better": Parameter("better", _one_of("higher", "lower")),
    **JUDGING,
    **SEARCH,
    **WORDING,
}
MOST_TICKED = 100
_TICKS = Parameter("runs", most=MOST_TICKED)
_PAGE = {"page": Parameter("page", _count)}
_FORMS = "pdf", "json", "md", "eml"
_REPORT = {**_plain("title"), **_formats(*_FORMS), "brief": Parameter("brief", _switch)}
_OF_EACH_PAGE: dict[str, dict[str, Parameter]] = {
    "runs": _PAGE | _plain("experiment"),
    "run": _REPORT | _plain("name"),
    "compare": _REPORT | _plain("baseline", "candidate", "detect", "experiment"),
    "history": _REPORT | _plain("experiment") | {"last": Parameter("last", _count)},
    "rank": {
        **_REPORT,
        **_plain("experiment", "baseline"),
        "by": Parameter("by", most=8),
        "folds": Parameter("folds", _switch),
    },
    "labels": {
        **_PAGE,
        **_plain("experiment", "dataset", "title"),
        **_formats(*_FORMS, "csv", "xlsx"),
        "limit": Parameter("limit", _count),
    },
    "samples": {
        **_PAGE,
        **_plain("run", "baseline", "text"),
        **_plain("actual", "predicted", "missed", "added", longest=_LONGEST_CELL),
        **_formats("csv"),
        "errors": Parameter("errors", _switch),
        "fixed": Parameter("fixed", _switch),
        "where": Parameter("where", most=16, longest=_LONGEST_CELL),
        "row": Parameter("row", _count),
        "at": Parameter("at", _number),
    },
}


def ticks_on(route: str) -> str:
    """The parameter that holds the ticked runs. On a page of samples, `run` is the run that they are of."""
    return "ticked" if route == "samples" else "run"


ROUTES = {"": WORDING | _PAGE | _plain("find")} | {
    route: {**parameters, **CHOICE, ticks_on(route): _TICKS, **_plain("was")}
    for route, parameters in _OF_EACH_PAGE.items()
}
_EVERY_NAME = {
    *(name for parameters in ROUTES.values() for name in parameters),
    *(option.flag.removeprefix("--") for option in options.RECORD.values()),
}


class Query:
    """The checked parameters of a request. `texts` has them as given, less those that a form left empty.

    A `lenient` one refuses nothing. It keeps the text of a bad value, for a form to show again.
    """

    def __init__(self, route: str, given: Iterable[tuple[str, list[str]]], *, lenient: bool = False) -> None:
        self.route, self._known = route, ROUTES[route]
        self.texts: dict[str, list[str]] = {}
        self._values: dict[str, object] = {}
        for name, texts in _by_name(given).items():
            try:
                self._take(name, texts)
            except InputError:
                if not lenient:
                    raise

    def get(self, name: str) -> Any:
        return self._values.get(name)

    def needed(self, name: str) -> Any:
        if name not in self._values:
            raise InputError(f"This page needs the parameter {name!r}.", code="needed", option=name)
        return self._values[name]

    def keywords(self, *names: str) -> dict[str, Any]:
        """Those of these parameters that were given, as keywords for a use case."""
        return {self._known[name].keyword: self._values[name] for name in names if name in self._values}

    def only(self, *names: str) -> Texts:
        return {name: self.texts[name] for name in names if name in self.texts}

    @property
    def search(self) -> dict[str, bool]:
        return {"search": False} if self.get("no-search") else self.keywords("search")

    @property
    def page(self) -> int:
        return int(self.get("page") or 1)

    def _take(self, name: str, texts: list[str]) -> None:
        if name in self._known:
            parameter = self._known[name]
            self.texts[name] = _within_limits(name, texts, parameter)
            values = [parameter.parse(text, name) for text in self.texts[name]]
            self._values[name] = values if parameter.most > 1 else values[0]
        # Mail and chat programs add parameters of their own to a link. Only what was meant for us is refused.
        elif name in _EVERY_NAME or get_close_matches(name.lower(), self._known, cutoff=0.8):
            raise InputError(
                f"This page takes no parameter {name[:80]!r}. {suggest(name, self._known)}",
                code="no_parameter_here",
                value=name,
            )


def _by_name(given: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    """The texts that were filled in. A form has a field for each cost, and sends miss=50 as cost.miss=50.

    Such fields stand or fall together: one that was left empty beside another must not be guessed at.
    """
    by_name: dict[str, list[str]] = {}
    filled = set()
    for spelling, texts in given:
        name, _, key = spelling.partition(".")
        name = name.replace("_", "-")
        by_name.setdefault(name, []).extend(
            [f"{key}={text}" for text in texts] if key else filter(str.strip, texts)
        )
        if any(map(str.strip, texts)):
            filled.add(name)
    return {name: texts for name, texts in by_name.items() if name in filled}


def _within_limits(name: str, texts: list[str], parameter: Parameter) -> list[str]:
    if any(len(text) > parameter.longest for text in texts):
        limit = f"have at most {parameter.longest:,} characters"
    elif 1 < parameter.most < len(texts):
        limit = f"be given at most {parameter.most} times"
    else:
        return texts[-parameter.most :]
    raise InputError(f"The parameter {name!r} may {limit}.", option=name)
