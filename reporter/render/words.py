"""The wording of one report: a language's catalogue, with a vocabulary laid over it."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from reporter.analysis.amendments import AmendmentNotice
from reporter.errors import InputError, suggest
from reporter.measure.tasks import METRICS, task_of
from reporter.model.estimate import REPORTED, TOO_FEW, Estimate, Where, measured_column, word_of
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.amendments import amendment_fields
from reporter.render.names import Names
from reporter.render.text import capitalised, contained, shortened, without_commands

UNDEFINED = "–"
# A cost is the mean for one decision, and reports give it for this many.
CASES = 10_000
_ALIKE_IN_FULL = 3


class Words:
    """Calling it fills in one entry. `KEY_one` stands in for `KEY` when `count` is 1.

    No entry tells its reader what to type. That is in `hint.KEY`, which follows `KEY` only `with_hints`.
    """

    def __init__(
        self,
        language: str = "en",
        vocabulary: str | None = None,
        names: Mapping[str, str | Mapping[str, str]] | None = None,
        cost_unit: str | None = None,
    ) -> None:
        self.language = language.strip().lower().replace("_", "-").removesuffix("-cn").removesuffix("-hans")
        self.entries = _catalogue(self.language, vocabulary)
        self.names, self._cost_unit = Names.of(names or {}, self.language), cost_unit
        self._is_general, self._has_hints = vocabulary is None, False
        self._terms = _terms(self.entries, "term.")

    def __call__(self, key: str, /, **fields: object) -> str:
        hint = f"hint.{key}"
        if fields.get("count") == 1 and f"{key}_one" in self.entries:
            key = f"{key}_one"
        fields = {name: contained(own) if isinstance(own, str) else own for name, own in fields.items()}
        keys = (key, hint) if self._has_hints and hint in self.entries else (key,)
        entry = self.entries["join.sentences"].join(filter(None, (self.entries[each] for each in keys)))
        entry = _unspaced(entry, fields) if self.language == "zh" else entry
        return _spaced(entry, str(fields.get("metric", ""))).format(term=self._terms, **fields)

    def with_hints(self) -> "Words":
        """For the terminal and JSON, whose readers can type a command."""
        hinting = copy(self)
        hinting._has_hints = True  # noqa: SLF001
        return hinting

    def about(self, run: Run) -> "Words":
        """With its task's own entries in place of the general ones, as where a class is called a label."""
        own, prefix = copy(self), f"task.{task_of(run).name}."
        own.entries = self.entries | {
            key.removeprefix(prefix): text for key, text in self.entries.items() if key.startswith(prefix)
        }
        if self._is_general and (name := self.names.get(run.criteria.positive or "")):
            named = {key: self(key, name=name) for key in self.entries if key.startswith("named_term.")}
            own._terms = self._terms | _terms(named, "named_term.")  # noqa: SLF001
        return own

    def sentences(self, sentences: Iterable[str]) -> str:
        return self("join.sentences").join(sentences)

    def name(self, metric: str) -> str:
        """An own value is called what its owner called it."""
        if named := self.names.get(metric):
            return capitalised(shortened(named))
        return self(f"metric.{metric}.name") if metric in METRICS else shortened(metric)

    def short(self, metric: str) -> str:
        """As it stands in the middle of a sentence."""
        if named := self.names.get(metric):
            return shortened(named)
        return self(f"metric.{metric}.short") if metric in METRICS else shortened(metric, 40)

    def heading(self, metric: str) -> str:
        is_worded = metric in METRICS or self.names.get(metric)
        return capitalised(self.short(metric)) if is_worded else shortened(metric, 24)

    def plain_name(self, metric: str) -> str:
        """Without the abbreviation that specialists know it by."""
        return (
            re.sub(r" \(\w+\)$|（\w+）$", "", self.name(metric)) if metric in METRICS else self.name(metric)
        )

    def gist(self, metric: str) -> str:
        """What a metric means, in a line that needs no other term. Only its owner knows an own value's."""
        key = next((key for key in (f"gist.{metric}", f"metric.{metric}.about") if key in self.entries), None)
        return self(key) if key else ""

    def called(self, raw: str, most: int = 60) -> str:
        """A column or a class."""
        if not self.names.get(raw) and (column := measured_column(raw)):
            return self("texts.length", column=self.called(column, most))
        return shortened(self.names.get(raw) or raw, most)

    def slice_value(self, where: Where, most: int = 40) -> str:
        """For a table or chart whose title names the column."""
        value = where.slice_value or ""
        return shortened(
            self.names.of_value(where.slice_column or "", value) or value or self("place.empty"), most
        )

    def money(self, amount: float) -> str:
        return self.with_unit(numbers.amount(amount))

    def with_unit(self, amount: str) -> str:
        """A sign such as € goes before the number, and a word after it."""
        unit = self._cost_unit
        if not unit:
            return amount
        return (
            f"{unit}{amount}"
            if unicodedata.category(unit[-1]) == "Sc"
            else f"{amount}\N{NO-BREAK SPACE}{unit}"
        )

    def value(self, metric: str, value: float | None, samples: int) -> str:
        if value is None:
            return UNDEFINED
        if METRICS[metric].unit == "own":
            return numbers.own(value)
        if METRICS[metric].unit == "cost":
            return self.money(value * CASES)
        return (numbers.percent if METRICS[metric].unit == "rate" else numbers.decimal)(value, samples)

    def value_for_budgets(self, metric: str, value: float | None, samples: int) -> str:
        """For a figure by which someone picks a threshold."""
        text = self.value(metric, value, samples)
        if not value or METRICS[metric].unit == "cost":
            return text
        return numbers.unflattering(text, value, METRICS[metric].higher_is_better)

    def interval(self, metric: str, estimate: Estimate, samples: int) -> str:
        """The interval; or why there is no value."""
        if estimate.reason is not None:
            return self(f"reason.{estimate.reason}")
        if estimate.method == REPORTED:
            return self("reported.mark")
        if estimate.low is None:
            return self("label.too_few_draws") if estimate.method == TOO_FEW else ""
        low, high = (self.value(metric, end, samples) for end in (estimate.low, estimate.high))
        return self("join.range", low=low, high=high)

    def likely(self, metric: str, estimate: Estimate, samples: int) -> str:
        """The same, for where no column's title says what it is."""
        text = self.interval(metric, estimate, samples)
        return text if estimate.low is None else self("page_one.likely", range=text)

    def change(self, metric: str, delta: float | None, samples: int, *, unit: str | None = "pt") -> str:
        """Signed, in points for a rate."""
        if delta is None:
            return UNDEFINED
        return numbers.signed(self.size(metric, delta, samples, unit=unit), delta)

    def size(self, metric: str, delta: float, samples: int, *, unit: str | None = "points") -> str:
        if METRICS[metric].unit != "rate":
            return self.value(metric, abs(delta), samples)
        size = numbers.points(delta, samples)
        return size if unit is None else self(f"unit.{unit}", size=size)

    def change_range(self, metric: str, low: float, high: float, samples: int) -> str:
        ends = (self.change(metric, end, samples, unit=None) for end in (low, high))
        return self("join.range", **dict(zip(("low", "high"), ends, strict=True)))

    def place(self, where: Where) -> str:
        parts = [] if where.class_name is None else [self("place.class", name=self.called(where.class_name))]
        parts += (self._condition(*condition) for condition in where.conditions)
        return self("search.and").join(parts) or self("place.overall")

    def _condition(self, name: str, text: str) -> str:
        column, is_named = self.called(name, 30), self.names.get(name) is not None
        if named := self.names.of_value(name, text):
            stands_alone = self.names.of_condition(name, text) or not is_named
            return (
                shortened(named) if stands_alone else self("join.aside", text=shortened(named), aside=column)
            )
        if word := word_of(text):
            return self("texts.holds", word=shortened(word), column=column)
        value = shortened(text or self("place.empty"))
        if value[0] in "<≥":
            return f"{column} {value[0]} {value[1:].lstrip()}"
        return self("names.condition", column=column, value=value) if is_named else f"{column} = {value}"

    def notice(self, notice: Notice) -> str:
        told = amendment_fields(notice.amendment, self) if isinstance(notice, AmendmentNotice) else {}
        details = dict(notice.details)
        if "problem" in details and not self._has_hints:
            details["problem"] = without_commands(str(details["problem"]))
        text = self(f"notice.{notice.code}", **details, **told).rstrip()
        return text if notice.run is None else self("join.labelled", label=notice.run, text=text)

    def notices(self, notices: Iterable[Notice]) -> list[str]:
        """What several runs share is said once, and a kind that differs from run to run only a few times."""
        kinds: dict[str, dict[str, list[str]]] = {}
        for notice in notices:
            runs = kinds.setdefault(notice.code, {}).setdefault(self.notice(replace(notice, run=None)), [])
            runs += [notice.run] if notice.run and notice.run not in runs else []
        return [sentence for kind in kinds.values() for sentence in self._of_one_kind(kind)]

    def _of_one_kind(self, runs_by_text: dict[str, list[str]]) -> Iterator[str]:
        shown = list(runs_by_text.items())
        rest = [run for _, runs in shown[_ALIKE_IN_FULL:] for run in runs]
        if len(set(rest)) > 1 and all(runs_by_text.values()):
            shown[_ALIKE_IN_FULL:] = [(self("label.like_notices"), list(dict.fromkeys(rest)))]
        for text, runs in shown:
            names = self("join.list").join(map(contained, runs[:_ALIKE_IN_FULL]))
            if len(runs) > _ALIKE_IN_FULL:
                names = self("label.and_more_runs", names=names, count=len(runs) - _ALIKE_IN_FULL)
            yield self("join.labelled", label=names, text=text) if runs else text


def _terms(entries: Mapping[str, str], prefix: str) -> dict[str, str]:
    terms = {key.removeprefix(prefix): text for key, text in entries.items() if key.startswith(prefix)}
    return terms | {capitalised(key): capitalised(text) for key, text in terms.items()}


def _unspaced(entry: str, fields: Mapping[str, object]) -> str:
    """A place or a column is set off by spaces, which a Chinese name for it must not have."""
    for name in fields.keys() & {"place", "column", "searched", "columns"}:
        if re.match("[一-鿿]", str(fields[name])):
            entry = re.sub(rf"(?<=[一-鿿]) (?=\{{{name}\}})", "", entry)
        if re.search("[一-鿿”）]$", str(fields[name])):
            entry = re.sub(rf"(?<=\{{{name}\}}) (?=[一-鿿])", "", entry)
    return entry


def _spaced(entry: str, metric: str) -> str:
    """In Chinese, a metric's name takes a space only on a side where it has a Latin letter or a digit."""
    if metric[:1].isascii() and metric[:1].isalnum():
        entry = re.sub(r"(?<=[一-鿿])(?=\{metric\})", " ", entry)
    if metric[-1:].isascii() and metric[-1:].isalnum():
        entry = re.sub(r"(?<=\{metric\})(?=[一-鿿])", " ", entry)
    return entry


@cache
def languages() -> dict[str, Traversable]:
    """The folder of each, by its code."""
    folders = (files("reporter.templates") / "locales").iterdir()
    return {folder.name: folder for folder in sorted(folders, key=lambda folder: folder.name)}


@cache
def _catalogue(language: str, vocabulary: str | None) -> dict[str, str]:
    if language not in languages():
        raise InputError(f"There is no language {language!r}. {suggest(language, languages())}")
    parts = [part for part in languages()[language].iterdir() if part.name.endswith(".toml")]
    if vocabulary is not None:
        known = {
            part.name.removesuffix(".toml"): part
            for part in (languages()[language] / "vocabularies").iterdir()
        }
        if vocabulary not in known:
            raise InputError(f"There is no vocabulary {vocabulary!r}. {suggest(vocabulary, known)}")
        parts.append(known[vocabulary])
    return {key: text for part in parts for key, text in _entries(part)}


def _entries(part: Traversable) -> Iterator[tuple[str, str]]:
    def flattened(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
        for key, entry in table.items():
            if isinstance(entry, dict):
                yield from flattened(entry, f"{prefix}{key}.")
            else:
                yield prefix + key, entry

    return flattened(tomllib.loads(part.read_text(encoding="utf-8")), "")
