"""The team's requirements, measured on one run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reporter.analysis.rules import Outcome, Requirement
from reporter.errors import InputError
from reporter.measure.conditions import parse_conditions, range_of, spellings
from reporter.measure.evidence import Evidence
from reporter.measure.scorecard import Scorecard, SliceResult
from reporter.measure.slices import (
    MOST_VALUES,
    Slicing,
    column_names,
    folded_key,
    resolve_columns,
    rows_by_code,
    slice_together,
)
from reporter.measure.tasks import METRICS, decide, metric_of, task_of
from reporter.measure.values import with_values
from reporter.model.estimate import OVERALL, Condition, Estimate, Where, word_of
from reporter.model.run import Run
from reporter.model.samples import Samples


@dataclass(frozen=True)
class TargetedRun:
    """A run on all its samples, measured only as far as the rules ask. `known` is its scorecard, if made."""

    run: Run
    samples: Samples | None
    known: Scorecard | None = None

    def outcomes(self, rules: Iterable[str], others: Sequence[Run] = ()) -> list[Outcome]:
        """What becomes of each rule.

        A rule that does not fit the run is not met. It may name an own value that only `others` have.
        """
        outcomes: list[Outcome] = []
        for text in rules:
            try:
                outcomes += self._outcomes(Requirement.parse(text, (self.run, *others)))
            except InputError as error:
                outcomes.append(Outcome("require", text, False, reason="unusable_rule", problem=str(error)))
        return outcomes

    def _outcomes(self, rule: Requirement) -> list[Outcome]:
        key, outcomes = rule.metric.key, []
        unmet = Outcome("require", rule.text, False, key, limit=rule.limit, operator=rule.operator)
        is_for_each = "=*" in f"={rule.value}"
        for part in self._parts(rule):
            estimate = part.metrics.get(key, Estimate(reason="not_measured"))
            borrowed = not rule.metric.of_decisions and estimate.value is not None
            if is_for_each and part.counts and rule.metric.lacks_class(part.counts) and not borrowed:
                reason = "no_negatives" if part.counts.positives else "no_positives"
                outcomes.append(replace(unmet, passed=True, where=part.where, reason=reason, skipped=True))
                continue
            outcomes.append(
                replace(
                    unmet,
                    passed=estimate.value is not None and rule.holds(estimate.value),
                    value=estimate.value,
                    where=part.where,
                    reason=estimate.reason,
                    low=estimate.low,
                    high=estimate.high,
                    proven=rule.is_proven_by(estimate),
                )
            )
        if all(outcome.skipped for outcome in outcomes):
            where = Where(rule.value) if rule.column == "class" else Where(None, rule.column, rule.value)
            where = OVERALL if "][" in rule.value else where
            outcomes.append(replace(unmet, where=where, reason="no_samples"))
        return outcomes

    @cached_property
    def _evidence(self) -> Evidence:
        assert self.samples is not None
        return decide(self.run, self.samples)

    @cached_property
    def _card(self) -> Scorecard:
        return self.known or task_of(self.run).scorecard(self._evidence)

    def _parts(self, rule: Requirement) -> Iterator[SliceResult]:
        run, samples = self.run, self.samples
        if samples is None or rule.metric.key not in METRICS:
            if rule.column is None:
                yield SliceResult(OVERALL, run.sample_count, with_values(run, {}))
            return
        conditions: Sequence[Condition] = ()
        if rule.column is not None:
            known = [*column_names(run, samples), "class"]
            conditions = parse_conditions(f"{rule.column}={rule.value}", known, "--require")
        of_class = dict(conditions).get("class")
        if of_class is None:
            metric_of(run, rule.metric.key)
        slicings = [_slicing(run, samples, each) for each in conditions if each[0] != "class"]
        if slicings:
            yield from self._slices(slicings, of_class)
        elif of_class is None:
            yield SliceResult(OVERALL, len(samples), self._card.metrics, self._card.counts)
        else:
            yield from _classes(self._card, of_class, ())

    def _slices(self, slicings: Sequence[Slicing], of_class: str | None) -> Iterator[SliceResult]:
        """A result for each combination of values that has samples, or for each class within it."""
        task, codes = task_of(self.run), np.column_stack([slicing.codes for slicing in slicings])
        inside = np.flatnonzero((codes >= 0).all(axis=1))
        shape = [max(1, len(slicing.values)) for slicing in slicings]
        cells, places = np.unique(np.ravel_multi_index(tuple(codes[inside].T), shape), return_inverse=True)
        if len(cells) > MOST_VALUES:
            raise InputError(
                f"--require: the rule names {len(cells):,} slices, and the limit is {MOST_VALUES:,}."
            )
        for cell, rows in zip(cells, rows_by_code(places, len(cells)), strict=False):
            values = zip(slicings, np.unravel_index(cell, shape), strict=True)
            named = [(slicing.column, slicing.values[code]) for slicing, code in values]
            if of_class is None:
                yield task.measure_slice(self._evidence, Where.of(named), inside[rows])
            else:
                yield from _classes(task.scorecard(self._evidence.take(inside[rows])), of_class, named)


def _classes(card: Scorecard, wanted: str, within: Sequence[Condition]) -> Iterator[SliceResult]:
    for name, result in card.per_class.items():
        if wanted in ("*", name):
            yield SliceResult(Where.of(within, name), card.samples, result.metrics, result.counts)


def _slicing(run: Run, samples: Samples, condition: Condition) -> Slicing:
    """The rows of a condition in every spelling, so that a rule on music does not pass over Music."""
    name, value = condition
    is_joined = run.criteria.fold_labels and not (range_of(value) or word_of(value))
    if value != "*" and not is_joined:
        return spellings(run, samples, condition, "--require")
    (column,) = resolve_columns([name], column_names(run, samples), run.name, "--require")
    slicing = slice_together(column, [(samples, column)], fold=run.criteria.fold_labels)[0]
    is_named = np.array([value == "*" or folded_key(value) == folded_key(each) for each in slicing.values])
    return Slicing(column, slicing.values, np.where(is_named[slicing.codes], slicing.codes, -1))
