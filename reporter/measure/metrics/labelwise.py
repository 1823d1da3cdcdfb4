"""The metrics of a multi-label run. A sample is left out with all its labels, so they count as one draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reporter.measure.evidence import Pair
from reporter.measure.metrics.base import Metric, UndefinedError
from reporter.measure.metrics.classwise import ClassEvidence, OverClasses, Sum, macro
from reporter.measure.metrics.means import ShareOfRows, mean_influence
from reporter.measure.sampling import Units, sums
from reporter.measure.tagging import MultilabelEvidence
from reporter.model.estimate import Estimate
from reporter.model.samples import Flags, Floats
from reporter.stats.differences import Difference, student
from reporter.stats.jackknife import FEWEST_DRAWS, Influence
from reporter.stats.repeats import Noise, independent


class AtThresholds(Metric[MultilabelEvidence]):
    """A metric of the decisions, which allows for the noise in thresholds that were fitted on these samples.

    The decisions are then cross-fitted, so the value owes nothing to luck in fitting.
    """

    def estimate(self, evidence: MultilabelEvidence) -> Estimate:
        """The value with its interval.

        The run's own thresholds saw more samples than any fold's, so the interval also holds theirs.
        """
        found = super().estimate(evidence)
        if evidence.refits is None or found.low is None or found.high is None:
            return found
        fitted = super().estimate(evidence.as_fitted)
        if fitted.low is None or fitted.high is None:
            return Estimate(found.value)
        return Estimate(found.value, min(found.low, fitted.low), max(found.high, fitted.high), "cross_fitted")

    def difference(self, pair: Pair[MultilabelEvidence], delta: float) -> Difference | None:
        """The test of a change.

        The folds bring luck of their own, so a change must also show at the runs' own thresholds.
        """
        found = super().difference(pair, delta)
        if found is None or all(run.refits is None for run in pair):
            return found
        of_thresholds, fitted = pair.once(_threshold_noises).get(self.key), pair.once(_as_fitted)
        fitted_delta = _reading(self, fitted.new) - _reading(self, fitted.old)
        as_fitted = None if math.isnan(fitted_delta) else super().difference(fitted, fitted_delta)
        if of_thresholds is None or as_fitted is None:
            return None
        noise = independent((Noise(found.variance, found.freedom), of_thresholds))
        return _all_agreeing([found, student(delta, *noise, found.test, found.step), as_fitted])


def _as_fitted(pair: Pair[MultilabelEvidence]) -> Pair[MultilabelEvidence]:
    return Pair(pair.old.as_fitted, pair.new.as_fitted, pair.paired)


def _all_agreeing(tests: Sequence[Difference]) -> Difference:
    low, high = min(test.low for test in tests), max(test.high for test in tests)
    is_one_sided = len({test.low + test.high > 0 for test in tests}) == 1
    p = max(test.p for test in tests) if is_one_sided else 1.0
    return replace(max(tests, key=lambda test: test.error), low=low, high=high, p=p, test="cross_fitted")


def _threshold_noises(pair: Pair[MultilabelEvidence]) -> dict[str, Noise]:
    """For each metric, how far its change depends on where the thresholds fell: a jackknife over folds.

    One over the rows takes the decisions as given, and cannot see that.
    """
    folds, values = [], []
    for run in pair:
        if run.refits is not None:
            folds.append(run.refits.folds)
            at_each = map(run.at_cuts, run.refits.cuts[np.unique(run.refits.folds)])
            values.append(np.array([[_reading(metric, each) for metric in OF_DECISIONS] for each in at_each]))
    if min(map(len, values)) < FEWEST_DRAWS:
        return {}
    if pair.paired and len(folds) == 2 and np.array_equal(folds[0], folds[1]):
        values = [values[1] - values[0]]
    variances = np.sum([(len(part) - 1) * part.var(axis=0) for part in values], axis=0)
    return {
        metric.key: Noise(float(variance), min(map(len, values)) - 1)
        for metric, variance in zip(OF_DECISIONS, variances, strict=True)
        if math.isfinite(variance)
    }


def _reading(metric: Metric[Any], evidence: MultilabelEvidence) -> float:
    try:
        return metric.value(evidence)
    except UndefinedError:
        return math.nan


@dataclass(frozen=True)
class OverLabels(AtThresholds, OverClasses):
    # Said again, as a dataclass takes its defaults from the first base.
    of_decisions: bool = field(default=True, kw_only=True)

    def value(self, evidence: ClassEvidence) -> float:
        if self.is_macro and not evidence.class_totals.present.any():
            raise UndefinedError("no_positives")
        return OverClasses.value(self, evidence)

    def influence(self, evidence: ClassEvidence, units: Units) -> Influence:
        influence, by_class = OverClasses.influence(self, evidence, units), evidence.by_class(units)
        # A unit that has no label and is given none says nothing here.
        parts = sums(by_class.units, by_class.totals.support + by_class.totals.claimed, len(units.copies))
        influence = replace(influence, draws=min(influence.draws, units.draws(parts)))
        if 0 < self.value(evidence) < 1:
            return influence
        # With no error, or nothing else, the samples cannot show how far a sample's labels go wrong together.
        return replace(influence, size=min(influence.size, int(np.count_nonzero(parts))))

    def size(self, evidence: ClassEvidence) -> float:
        if self.is_macro:
            return super().size(evidence)
        return max(1.0, float(evidence.class_totals.support.sum()) / evidence.heavy_weight)


def _micro(below: Callable[[Any], Floats], reason: str) -> Callable[[Sum], Any]:
    """The hits of all labels together, as a share of `below`."""

    def formula(total: Sum) -> Any:
        whole = total(below)
        if np.ndim(whole) == 0 and not whole:
            raise UndefinedError(reason)
        return total(lambda each: each.hits) / whole

    return formula


@dataclass(frozen=True)
class ExactMatch(AtThresholds, ShareOfRows[MultilabelEvidence]):
    """The share of samples whose labels are all right.

    A sample none of whose labels is known is no match, and no miss.
    """

    def value(self, evidence: MultilabelEvidence) -> float:
        return super().value(_judged(evidence))

    def estimate(self, evidence: MultilabelEvidence) -> Estimate:
        return super().estimate(_judged(evidence))

    def test(self, pair: Pair[MultilabelEvidence], delta: float) -> Difference | None:
        if any(run.unknown is not None for run in pair):
            old, new = map(_judged, pair)
            pair = Pair(old, new, pair.paired and np.array_equal(_is_judged(pair.old), _is_judged(pair.new)))
        return super().test(pair, delta)


def _is_judged(evidence: MultilabelEvidence) -> Flags:
    unknown = evidence.unknown
    return np.ones(len(evidence), bool) if unknown is None else np.logical_not(unknown.all(axis=1))


def _judged(evidence: MultilabelEvidence) -> MultilabelEvidence:
    if evidence.unknown is None:
        return evidence
    rows = np.flatnonzero(_is_judged(evidence))
    return evidence.take(rows) if 0 < len(rows) < len(evidence) else evidence


class HammingLoss(AtThresholds):
    def value(self, evidence: MultilabelEvidence) -> float:
        if not evidence.total_weight:
            raise UndefinedError("no_samples")
        return evidence.mean(evidence.errors / evidence.labels_known)

    def influence(self, evidence: MultilabelEvidence, units: Units) -> Influence:
        """The influence of a mean.

        Errors come in bursts within a sample, so there are that many times fewer independent decisions.
        """
        errors, labels, whole = evidence.errors, evidence.labels_known, evidence.total_weight
        burst = (errors @ errors) / errors.sum() if errors.any() else max(1, evidence.truth.sum(axis=1).max())
        value, size = self.value(evidence), float(whole / evidence.heavy_weight * labels / burst)
        influence = mean_influence(errors / labels, value, whole, units, size)
        return replace(influence, unseen=evidence.unseen_shifts(value, size))

    def difference(self, pair: Pair[MultilabelEvidence], delta: float) -> Difference | None:
        """The test of a change.

        None between runs that know different labels: one more label lowers the loss of any model.
        """
        return super().difference(pair, delta) if len(pair.old.classes) == len(pair.new.classes) else None


@dataclass(frozen=True)
class MeanRank(Metric[MultilabelEvidence]):
    """The mean `of` a metric of each label's curve, over the labels that have a curve."""

    of: str

    def value(self, evidence: MultilabelEvidence) -> float:
        if evidence.scores is None:
            raise UndefinedError("no_scores")
        values = [each.value for each in evidence.ranks.estimates[self.of] if each.value is not None]
        if not values:
            raise UndefinedError("no_negatives" if evidence.class_totals.present.any() else "no_positives")
        return math.fsum(values) / len(values)

    def influence(self, evidence: MultilabelEvidence, units: Units) -> Influence | None:
        return evidence.ranks.influences[self.of]


MICRO_F1 = OverLabels("micro_f1", _micro(lambda each: (each.support + each.claimed) / 2, "no_positives"))
OF_DECISIONS: tuple[Metric[Any], ...] = (
    OverLabels("macro_precision", macro("precision"), is_macro=True, uses_precision=True),
    OverLabels("macro_recall", macro("recall"), is_macro=True),
    OverLabels("macro_f1", macro("f1"), is_macro=True, uses_precision=True),
    OverLabels("micro_precision", _micro(lambda each: each.claimed, "nothing_accepted")),
    OverLabels("micro_recall", _micro(lambda each: each.support, "no_positives")),
    MICRO_F1,
    ExactMatch("exact_match", lambda evidence: evidence.correct, of_decisions=True),
    HammingLoss("hamming_loss", higher_is_better=False, of_decisions=True),
)
OF_SCORES = (
    MeanRank("macro_auc", "auc", unit="number"),
    MeanRank("macro_average_precision", "average_precision", unit="number"),
)
