"""The team's targets in words, and how a run stands against each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reporter.analysis.rules import Outcome
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate
from reporter.render import numbers
from reporter.render.limits import limits_of_outcomes
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import capitalised, shortened
from reporter.render.words import Words

# From worst to best.
_TONES = {"missed": "worse", "unknown": "worse", "unproven": "mixed", "met": "better"}
_BOUNDS = {"<=": "at_most", "≤": "at_most", ">=": "at_least", "≥": "at_least", "<": "under", ">": "over"}


def state_of(outcome: Outcome) -> str:
    if not outcome.passed:
        return "unknown" if outcome.value is None else "missed"
    return "met" if outcome.proven else "unproven"


def target_text(outcome: Outcome, words: Words) -> str:
    """A target in words, such as "miss rate at most 2%". One that could not be read stays as written."""
    key, limit = outcome.metric, outcome.limit
    if key is None or limit is None:
        return shortened(outcome.rule, 80)
    unit = METRICS[key].unit
    text = (
        numbers.share(limit)
        if unit == "rate"
        else words.value(key, limit, 0)
        if unit == "cost"
        else f"{limit:,.10g}"
    )
    return words(f"target.{_BOUNDS.get(outcome.operator, 'exactly')}", metric=words.short(key), limit=text)


@dataclass(frozen=True)
class TargetWording:
    """How a run stands against its targets. A rule about many slices stands as its worst slice does."""

    outcomes: Sequence[Outcome]
    words: Words
    samples: int

    @cached_property
    def worst(self) -> list[Outcome]:
        """The worst outcome of each rule, with those that are not met first."""
        by_rule: dict[str, list[Outcome]] = {}
        for outcome in self.outcomes:
            if not outcome.skipped:
                by_rule.setdefault(outcome.rule, []).append(outcome)
        worst = (
            min(each, key=lambda outcome: (_rank(outcome), _margin(outcome))) for each in by_rule.values()
        )
        return sorted(worst, key=_rank)

    def count(self, *states: str) -> int:
        return sum(state_of(outcome) in states for outcome in self.worst)

    @property
    def state(self) -> str | None:
        return state_of(self.worst[0]) if self.worst else None

    @property
    def tone(self) -> str | None:
        return _TONES.get(self.state or "")

    def table(self) -> Table:
        words = self.words
        columns = [
            Column(words("label.result"), "word"),
            Column(words("target.target"), "text"),
            Column(words("check.found")),
            Column(words("page_one.likely_range"), "text" if self.count("unknown") else "word"),
        ]
        return Table(words("target.title"), columns, list(map(self._row, self.worst))).without_empty_columns()

    def _row(self, outcome: Outcome) -> list[Cell]:
        words, state, key = self.words, state_of(outcome), outcome.metric or ""
        text = target_text(outcome, words)
        text = capitalised(text) if key in METRICS else text
        if "=*" in outcome.rule and outcome.value is not None:
            text = words("target.everywhere", target=text, place=words.place(outcome.where))
        elif outcome.where.label:
            text = words("join.aside", text=text, aside=words.place(outcome.where))
        estimate = Estimate(outcome.value, outcome.low, outcome.high, reason=outcome.reason)
        return [
            Cell(words(f"target.{state}"), tone=_TONES[state]),
            Cell(text, words.gist(key)),
            Cell(self.value(outcome), tone="strong"),
            Cell(words.interval(key, estimate, self.samples), tone="muted"),
        ]

    def value(self, outcome: Outcome) -> str:
        words = self.words.with_limits(limits_of_outcomes([outcome]))
        return words.value(outcome.metric or "", outcome.value, self.samples)


def _rank(outcome: Outcome) -> int:
    return list(_TONES).index(state_of(outcome))


def _margin(outcome: Outcome) -> float:
    """How far it lies on the right side of its limit."""
    gap = abs((outcome.value or 0) - (outcome.limit or 0))
    return gap if outcome.passed else -gap
