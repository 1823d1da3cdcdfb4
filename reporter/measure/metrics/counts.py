"""Metrics of the four counts: TP, FP, FN and TN. They serve a run, a class or another threshold alike."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from reporter.measure.confusion import Tally
from reporter.measure.detection import BinaryEvidence
from reporter.measure.evidence import Pair
from reporter.measure.metrics.base import BOTH_CLASSES, ClassSide, Metric, UndefinedError, need_both_classes
from reporter.measure.metrics.means import rate_difference, rate_estimate
from reporter.measure.metrics.refitting import Refitting
from reporter.measure.sampling import Units, kish_size, rounded
from reporter.model.estimate import Estimate
from reporter.model.samples import Floats
from reporter.stats import intervals
from reporter.stats.differences import Difference
from reporter.stats.jackknife import Influence, with_unseen_group

# Places among the four counts.
TP, FP, FN, TN = range(4)
Cells = tuple[int, ...]
POSITIVES, NEGATIVES, EVERY = (TP, FN), (FP, TN), (TP, FP, FN, TN)


@dataclass(frozen=True)
class CountMetric(Metric[BinaryEvidence]):
    """A metric of the four counts. `refitting` is the bootstrap that tests it at a fitted threshold."""

    _: KW_ONLY
    of_decisions: bool = True
    refitting: type[Refitting] = Refitting

    @abstractmethod
    def formula(self, cells: Any) -> Any:
        """The value from TP, FP, FN and TN, as numbers or as arrays."""

    @abstractmethod
    def value_of(self, tally: Tally) -> float: ...

    @abstractmethod
    def interval_of(self, tally: Tally, value: float) -> Estimate:
        """The interval for plain rows."""

    @property
    def rests_on(self) -> tuple[Cells, ...]:
        """The sets of samples that it needs enough of."""
        return tuple(POSITIVES if side == "positives" else NEGATIVES for side in self.concerns)

    @property
    def is_within_a_class(self) -> bool:
        """Whether it is about one class alone, so that the mix of the classes cannot move it."""
        return False

    def follows_prevalence(self, tally: Tally) -> bool:
        return tally.pricing.prevalence is not None and not self.is_within_a_class

    def formula_for(self, tally: Tally) -> Callable[[Any], Any]:
        """The formula, at that tally's prevalence."""
        if not self.follows_prevalence(tally):
            return self.formula
        return lambda cells: self.formula(tally.pricing.in_use(cells))

    def value(self, evidence: BinaryEvidence) -> float:
        return self._rounded(evidence.tally)

    def _rounded(self, tally: Tally) -> float:
        if self.follows_prevalence(tally):
            need_both_classes(tally.totals)
            tally = tally.in_use
        value = self.value_of(tally)
        return rounded(value) if tally.is_weighted else value

    def reading(self, tally: Tally) -> float | None:
        try:
            return self._rounded(tally)
        except UndefinedError:
            return None

    def estimate(self, evidence: BinaryEvidence) -> Estimate:
        return self.estimate_of(evidence.tally)

    def estimate_of(self, tally: Tally) -> Estimate:
        try:
            value = self._rounded(tally)
        except UndefinedError as undefined:
            return Estimate(reason=undefined.reason)
        exact = None if tally.is_weighted else self._for_plain_rows(tally, value)
        return exact if exact and tally.by_unit is None else self.for_units(tally, value, exact)

    def _for_plain_rows(self, tally: Tally, value: float) -> Estimate:
        """The exact estimate.

        At a fitted threshold, the interval also holds the one that a few more errors would give.
        """
        observed = self._interval_at_prevalence(tally, value)
        unlucky = self.reading(tally.unlucky) if tally.errors_avoided else None
        if unlucky is None:
            return observed
        other = self._interval_at_prevalence(tally.unlucky, unlucky)
        ends = [end for each in (observed, other) for end in (each.low, each.high) if end is not None]
        return Estimate(value, min(ends), max(ends), "widened_for_fit")

    def _interval_at_prevalence(self, tally: Tally, value: float) -> Estimate:
        return (
            self._by_draws(tally, value) if self.follows_prevalence(tally) else self.interval_of(tally, value)
        )

    def _by_draws(self, tally: Tally, value: float) -> Estimate:
        draws = self.formula_for(tally)(intervals.dirichlet_draws(tally.counts))
        return Estimate(value, *intervals.percentile_interval(draws, value), "dirichlet")

    def for_units(self, tally: Tally, value: float, exact: Estimate | None) -> Estimate:
        assert tally.by_unit is not None and tally.copies is not None
        influence = self._influence(tally, tally.by_unit, tally.copies, plain=False)
        if tally.is_grouped:
            influence = influence.among_groups(value, self.bounds, of_trials=tally.of_trials)
        estimate = self.by_jackknife(value, influence, exact, grouped=tally.is_grouped)
        unlucky = self.reading(tally.unlucky) if tally.errors_avoided else None
        if unlucky is None or estimate.low is None or estimate.high is None:
            return estimate
        low, high = estimate.low + min(unlucky - value, 0), estimate.high + max(unlucky - value, 0)
        return replace(estimate, low=max(low, self.bounds[0]), high=min(high, self.bounds[1]))

    def influence(self, evidence: BinaryEvidence, units: Units) -> Influence:
        by_unit = units.totals_by(evidence.outcomes[units.rows], 4)
        return self._influence(evidence.tally, by_unit, units.copies, plain=evidence.sampling.is_plain)

    def _influence(self, tally: Tally, by_unit: Floats, copies: Floats, *, plain: bool) -> Influence:
        totals = np.array(tally.totals, float)[:, None]
        positive, negative = tally.class_weights
        formula, is_uneven = self.formula_for(tally), tally.is_weighted or self.follows_prevalence(tally)
        one_more = np.diag((positive, negative, positive, negative)) if is_uneven else np.zeros((4, 4))
        with np.errstate(invalid="ignore", divide="ignore"):
            value = formula(totals)
            pulls = value - formula(np.maximum(totals - by_unit, 0))
            # A heavy class may have shown no error yet, and its first would move the value a long way.
            moves = formula(totals + one_more) - value
        size = min(_sum(tally.counts, cells) for cells in self.rests_on)
        if largest := float(np.abs(moves).max()):
            size = min(size, 1 / largest)
        draws = math.inf if plain else min(kish_size(_sum(by_unit, cells), copies) for cells in self.rests_on)
        return Influence(pulls, copies, draws, size, unseen=(min(moves.min(), 0), max(moves.max(), 0)))

    def difference(self, pair: Pair[BinaryEvidence], delta: float) -> Difference | None:
        if not any(run.is_fitted for run in pair):
            return super().difference(pair, delta)
        old, new = (self.influence_with_room(run, run.decision_units) for run in pair)
        assert old is not None and new is not None
        formula, scale = self.formula_for(pair.new.tally), max(old.scale, new.scale)
        found = pair.once(self.refitting).test(
            self.key, lambda cells: formula(cells) / scale, delta / scale, min(old.size, new.size)
        )
        return found and with_unseen_group(found.scaled(scale), delta, old, new)


def _sum(counts: Any, cells: Cells) -> Any:
    return sum(counts[cell] for cell in cells)


@dataclass(frozen=True)
class Share(CountMetric):
    """The cells `above` as a share of those `below`. `reason` says why it has no value without them."""

    above: Cells
    below: Cells
    reason: str

    def formula(self, cells: Any) -> Any:
        return _sum(cells, self.above) / _sum(cells, self.below)

    @property
    def rests_on(self) -> tuple[Cells, ...]:
        return (self.below,)

    @property
    def is_within_a_class(self) -> bool:
        return tuple(sorted(self.below)) in (POSITIVES, NEGATIVES)

    def value_of(self, tally: Tally) -> float:
        if not _sum(tally.totals, self.below):
            raise UndefinedError(self.reason)
        return float(self.formula(tally.totals))

    def interval_of(self, tally: Tally, value: float) -> Estimate:
        return rate_estimate(_sum(tally.counts, self.above), _sum(tally.counts, self.below))

    def exact_test(self, pair: Pair[BinaryEvidence], delta: float) -> Difference | None:
        """An exact test of the two rates.

        Only where the labels alone say which samples it is about, as those are the same in both runs.
        """
        if tuple(sorted(self.below)) not in (POSITIVES, NEGATIVES, EVERY) or self.follows_prevalence(
            pair.new.tally
        ):
            return None
        above, below = (np.isin(EVERY, cells) for cells in (self.above, self.below))
        return rate_difference(
            *(above[run.outcomes[below[run.outcomes]]] for run in pair), paired=pair.paired
        )


@dataclass(frozen=True)
class F1(CountMetric):
    def formula(self, cells: Any) -> Any:
        return 2 * cells[TP] / (2 * cells[TP] + cells[FP] + cells[FN])

    def value_of(self, tally: Tally) -> float:
        if not _sum(tally.totals, (TP, FP, FN)):
            raise UndefinedError("no_positives")
        return float(self.formula(tally.totals))

    def interval_of(self, tally: Tally, value: float) -> Estimate:
        tp, fp, fn, _ = tally.counts
        return Estimate(value, *intervals.f1_interval(tp, fp + fn), "wilson_f1")


@dataclass(frozen=True)
class Formula(CountMetric):
    """Any other function of TP, FP, FN and TN."""

    function: Callable[[Any, Any, Any, Any], Any]
    _: KW_ONLY
    concerns: tuple[ClassSide, ...] = BOTH_CLASSES

    def formula(self, cells: Any) -> Any:
        return self.function(*cells)

    def value_of(self, tally: Tally) -> float:
        need_both_classes(tally.totals)
        with np.errstate(invalid="ignore", divide="ignore"):
            value = float(self.formula(np.array(tally.totals, float)))
        if not math.isfinite(value):
            raise UndefinedError("one_class_predicted")
        return value

    def interval_of(self, tally: Tally, value: float) -> Estimate:
        return self._by_draws(tally, value)


@dataclass(frozen=True)
class PerHour(CountMetric):
    """False accepts in an hour. Its formula is FAR's, which `value_of` and the test put in other units."""

    def formula(self, cells: Any) -> Any:
        return FAR.formula(cells)

    @property
    def is_within_a_class(self) -> bool:
        return True

    def value_of(self, tally: Tally) -> float:
        if tally.negative_hours is None:
            raise UndefinedError("no_durations")
        if tally.negative_hours == 0 or not tally.totals.negatives:
            raise UndefinedError("no_negatives")
        return (
            tally.totals.fp if tally.false_accepts is None else tally.false_accepts
        ) / tally.negative_hours

    def interval_of(self, tally: Tally, value: float) -> Estimate:
        assert tally.negative_hours
        return Estimate(value, *intervals.poisson_interval(tally.counts.fp, tally.negative_hours), "poisson")

    def for_units(self, tally: Tally, value: float, exact: Estimate | None) -> Estimate:
        far, scale = FAR.estimate_of(tally), _negatives_an_hour(tally)
        if far.low is None or far.high is None:
            return replace(far, value=value)
        ends = [
            value,
            far.low * scale,
            far.high * scale,
            *((exact.low or 0, exact.high or 0) if exact else ()),
        ]
        return Estimate(value, min(ends), max(ends), far.method)

    def influence(self, evidence: BinaryEvidence, units: Units) -> Influence:
        far, scale = FAR.influence(evidence, units), _negatives_an_hour(evidence.tally)
        return replace(far, pulls=far.pulls * scale, scale=scale)

    def difference(self, pair: Pair[BinaryEvidence], delta: float) -> Difference | None:
        """FAR's test in other units, where both runs have the same negatives and the same hours."""
        old, new = (_negatives_an_hour(run.tally) for run in pair)
        far = FAR.difference(pair, delta / old) if pair.paired and math.isclose(old, new) else None
        return far and far.scaled(old)


def _negatives_an_hour(tally: Tally) -> float:
    assert tally.negative_hours
    return tally.totals.negatives / tally.negative_hours


PRECISION = Share("precision", (TP,), (TP, FP), "nothing_accepted", concerns=("positives",))
RECALL = Share("recall", (TP,), POSITIVES, "no_positives", concerns=("positives",))
F1_SCORE = F1("f1", concerns=("positives",))
FAR = Share("far", (FP,), NEGATIVES, "no_negatives", concerns=("negatives",), higher_is_better=False)
FRR = Share("frr", (FN,), POSITIVES, "no_positives", concerns=("positives",), higher_is_better=False)
OF_A_CLASS = (PRECISION, RECALL, F1_SCORE, FAR, FRR)


def estimates_of(tally: Tally, metrics: Iterable[CountMetric]) -> dict[str, Estimate]:
    return {metric.key: metric.estimate_of(tally) for metric in metrics}
