"""The wording of one report: how it writes metrics, values, names, places and notices."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache

from reporter.analysis.amendments import AmendmentNotice
from reporter.measure.tasks import METRICS, task_of
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import REPORTED, TOO_FEW, Estimate, Where, measured_column, word_of
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.amendments import amendment_fields
from reporter.render.catalogue import Catalogue, entries_of_task, terms_among
from reporter.render.catalogue import languages as languages
from reporter.render.limits import Limit, limits_of_runs
from reporter.render.names import Names
from reporter.render.short_names import NAME_WIDTH, short_names
from reporter.render.text import capitalised, contained, shortened, width, without_commands
from reporter.settings import ExperimentSettings

UNDEFINED = "–"
# A cost is the mean for one decision, and reports give it for this many.
CASES = 10_000
_ALIKE_IN_FULL = 3
_short_names = lru_cache(maxsize=64)(short_names)


class Words(Catalogue):
    """A catalogue, with the team's names and with what a report must know to shorten names and round values.

    `experiments` has the settings of each, for its targets and its unit of cost.
    """

    def __init__(
        self,
        language: str = "en",
        vocabulary: str | None = None,
        names: Mapping[str, str | Mapping[str, str]] | None = None,
        cost_unit: str | None = None,
        experiments: Mapping[str, ExperimentSettings] | None = None,
    ) -> None:
        super().__init__(language, vocabulary)
        self.names = Names.of(names or {}, self.language)
        self.limits: frozenset[Limit] = frozenset()
        self.shown_with: dict[str, frozenset[str]] = {}
        self.cost_unit, self._experiments = cost_unit, experiments or {}

    def about(self, run: Run) -> "Words":
        """A copy with a run's limits, its unit of cost, and its task's entries in place of general ones."""
        words = self.with_limits_of([run])
        words.cost_unit = self._settings_of(run.experiment).cost_unit or self.cost_unit
        words.entries = entries_of_task(self.language, self.vocabulary, task_of(run).name)
        if self.vocabulary is None and (name := self.names.get(run.criteria.positive or "")):
            named = {key: self(key, name=name) for key in self.entries if key.startswith("named_term.")}
            words.terms = self.terms | terms_among(named, "named_term.")
        return words

    def with_limits(self, limits: Iterable[Limit]) -> "Words":
        """A copy that rounds no value across these limits either."""
        words = copy(self)
        words.limits = self.limits.union(limits)
        return words

    def with_limits_of(self, runs: Iterable[Run]) -> "Words":
        """A copy that rounds no value across these runs' budgets, or their experiments' targets."""
        by_experiment: dict[str, list[Run]] = {}
        for run in runs:
            by_experiment.setdefault(run.experiment, []).append(run)
        return self.with_limits(
            limit
            for experiment, its_runs in by_experiment.items()
            for limit in limits_of_runs(its_runs, self._settings_of(experiment).targets)
        )

    def _settings_of(self, experiment: str) -> ExperimentSettings:
        return self._experiments.get(experiment) or ExperimentSettings()

    def among(self, *groups: Iterable[str]) -> "Words":
        """A copy that keeps the names of each group apart, however short it must make them."""
        words = copy(self)
        words.shown_with = self.shown_with | {
            name: group for group in map(frozenset, groups) for name in group
        }
        return words

    def short_name(self, name: str, most: int = NAME_WIDTH) -> str:
        """A name within a display width, and unlike any other of its group."""
        if name in self.shown_with and width(name) > most:
            return _short_names(self.shown_with[name], most)[name]
        return shortened(name, most)

    def name(self, metric: str) -> str:
        """A metric's full name. An own value is called what its owner called it."""
        if named := self.names.get(metric):
            return capitalised(shortened(named))
        return self(f"metric.{metric}.name") if metric in METRICS else shortened(metric)

    def short(self, metric: str) -> str:
        """A metric's name for the middle of a sentence."""
        if named := self.names.get(metric):
            return shortened(named)
        return self(f"metric.{metric}.short") if metric in METRICS else shortened(metric, 40)

    def heading(self, metric: str) -> str:
        is_worded = metric in METRICS or self.names.get(metric)
        return capitalised(self.short(metric)) if is_worded else shortened(metric, 24)

    def plain_name(self, metric: str) -> str:
        """A metric's name without the abbreviation that specialists know it by."""
        return (
            re.sub(r" \(\w+\)$|（\w+）$", "", self.name(metric)) if metric in METRICS else self.name(metric)
        )

    def gist(self, metric: str) -> str:
        """What a metric means, in a line that needs no other term. Only its owner knows an own value's."""
        key = next((key for key in (f"gist.{metric}", f"metric.{metric}.about") if key in self.entries), None)
        return self(key) if key else ""

    def called(self, raw: str, most: int = 60) -> str:
        """What a column or a class is called."""
        if not self.names.get(raw) and (column := measured_column(raw)):
            return self("texts.length", column=self.called(column, most))
        return self.short_name(self.names.get(raw) or raw, most)

    def slice_value(self, where: Where, most: int = 40) -> str:
        """A slice's value alone, for a table or chart whose title names the column."""
        value = where.slice_value or ""
        return self.short_name(
            self.names.of_value(where.slice_column or "", value) or value or self("place.empty"), most
        )

    def money(self, amount: float) -> str:
        return self.with_unit(numbers.amount(amount))

    def with_unit(self, amount: str) -> str:
        """An amount of money. A sign such as € goes before the number, and a word after it."""
        unit = self.cost_unit
        if not unit:
            return amount
        return (
            f"{unit}{amount}"
            if unicodedata.category(unit[-1]) == "Sc"
            else f"{amount}\N{NO-BREAK SPACE}{unit}"
        )

    def value(self, metric: str, value: float | None, samples: int) -> str:
        return self.values(metric, [value], samples)[0]

    def values(self, metric: str, values: Sequence[float | None], samples: int) -> list[str]:
        """A metric's values, for one column or one range, with the same decimals."""
        known = [value for value in values if value is not None]
        texts = iter(self._written(metric, known, samples, self._limits(metric)))
        return [UNDEFINED if value is None else next(texts) for value in values]

    def _written(self, metric: str, values: list[float], samples: int, limits: list[Limit]) -> list[str]:
        match METRICS[metric].unit:
            case "rate":
                return numbers.percentages(values, samples, limits)
            case "cost":
                amounts = (
                    numbers.within(limits, numbers.amount(each * CASES), each, CASES) for each in values
                )
                return list(map(self.with_unit, amounts))
            case "own":
                return [numbers.within(limits, numbers.in_unknown_units(each), each) for each in values]
        return numbers.decimal_numbers(values, samples, limits)

    def _limits(self, metric: str, *, of_change: bool = False) -> list[Limit]:
        return [limit for limit in self.limits if limit.metric == metric and limit.of_change == of_change]

    def interval(self, metric: str, estimate: Estimate, samples: int) -> str:
        """The interval; or why there is no value."""
        if estimate.reason is not None:
            return self(f"reason.{estimate.reason}")
        if estimate.method == REPORTED:
            return self("reported.mark")
        if estimate.low is None:
            return self("label.too_few_draws") if estimate.method == TOO_FEW else ""
        low, high = self.values(metric, (estimate.low, estimate.high), samples)
        return self("join.range", low=low, high=high)

    def likely(self, metric: str, estimate: Estimate, samples: int) -> str:
        """The interval as a "likely" range, for where no column's title says what it is."""
        text = self.interval(metric, estimate, samples)
        return text if estimate.low is None else self("page_one.likely", range=text)

    def change(self, metric: str, delta: float | None, samples: int, *, unit: str | None = "pt") -> str:
        """A change with its sign, in points for a rate."""
        if delta is None:
            return UNDEFINED
        return numbers.signed(self.size(metric, delta, samples, unit=unit), delta)

    def size(self, metric: str, delta: float, samples: int, *, unit: str | None = "points") -> str:
        limits = self._limits(metric, of_change=True)
        if METRICS[metric].unit != "rate":
            return self._written(metric, [abs(delta)], samples, limits)[0]
        size = numbers.points(delta, samples, limits)
        return size if unit is None else self(f"unit.{unit}", size=size)

    def change_range(self, metric: str, low: float, high: float, samples: int) -> str:
        start, end = (self.change(metric, each, samples, unit=None) for each in (low, high))
        return self("join.range", low=start, high=end)

    def rule(self, rule: ThresholdRule) -> str:
        """A rule that chooses a threshold, such as "miss rate ≤ 5%"."""
        budget = f"{rule.value:g}" if rule.kind == "fa_per_hour" else numbers.share(rule.value)
        return self(f"rule.{rule.kind}", budget=budget)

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
        value = self.short_name(text or self("place.empty"), 60)
        if value[0] in "<≥":
            return f"{column} {value[0]} {value[1:].lstrip()}"
        return self("names.condition", column=column, value=value) if is_named else f"{column} = {value}"

    def notice(self, notice: Notice) -> str:
        told = amendment_fields(notice.amendment, self) if isinstance(notice, AmendmentNotice) else {}
        details = dict(notice.details)
        if "problem" in details and not self.has_hints:
            details["problem"] = without_commands(str(details["problem"]))
        if "rule" in details and not self.has_hints:
            details["rule"] = f"“{self.rule(ThresholdRule.parse(str(details['rule'])))}”"
        text = self(f"notice.{notice.code}", **details, **told).rstrip()
        return text if notice.run is None else self("join.labelled", label=notice.run, text=text)

    def notices(self, notices: Iterable[Notice]) -> list[str]:
        """The warnings' sentences. What runs share is said once, and one kind at most a few times."""
        kinds: dict[str, dict[str, list[str]]] = {}
        for notice in notices:
            runs = kinds.setdefault(notice.code, {}).setdefault(self.notice(replace(notice, run=None)), [])
            if notice.run and notice.run not in runs:
                runs.append(notice.run)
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
