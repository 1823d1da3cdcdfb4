"""The metrics of a multi-label run. A sample is left out with all its labels, so they count as one draw."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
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
from reporter.model.samples import Floats
from reporter.stats.differences import Difference, student
from reporter.stats.jackknife import FEWEST_DRAWS, Influence


class AtThresholds(Metric[MultilabelEvidence]):
    """A metric of the decisions, which allows for thresholds that were fitted on these same samples.

    They flatter a run, and with many rare labels by far more than its noise. Decisions by thresholds fitted
    on other folds err the other way, so the truth lies between the two.
    """

    def estimate(self, evidence: MultilabelEvidence) -> Estimate:
        own = super().estimate(evidence)
        if evidence.refits is None or own.low is None or own.high is None:
            return own
        fair = super().estimate(evidence.held_out)
        if fair.low is None or fair.high is None:
            return Estimate(own.value)
        return Estimate(own.value, min(own.low, fair.low), max(own.high, fair.high), "cross_fitted")

    def luck_of_fit(self, evidence: MultilabelEvidence) -> float:
        luck = _reading(self, evidence) - _reading(self, evidence.held_out)
        return 0.0 if math.isnan(luck) else luck

    def difference(self, pair: Pair[MultilabelEvidence], delta: float) -> Difference | None:
        """With fitted thresholds, three tests must agree: as fitted, held out, and fitted again and again."""
        own = super().difference(pair, delta)
        if own is None or all(run.refits is None for run in pair):
            return own
        held_out, variance = pair.once(_held_out), pair.once(_refitting_variances).get(self.key)
        with suppress(UndefinedError):
            fair = super().difference(held_out, self.value(held_out.new) - self.value(held_out.old))
            if fair is not None and variance is not None:
                return _all_agreeing([own, fair, student(delta, *variance, own.test, own.step)])
        return None


def _held_out(pair: Pair[MultilabelEvidence]) -> Pair[MultilabelEvidence]:
    return Pair(pair.old.held_out, pair.new.held_out, pair.paired)


def _refitting_variances(pair: Pair[MultilabelEvidence]) -> dict[str, tuple[float, float]]:
    """For each metric, the variance of its change and the degrees of freedom, by a jackknife over the folds.

    Unlike one over the rows, it sees the thresholds move. Paired runs have the same folds.
    """
    fitted = [run for run in pair if run.refits is not None]
    folds = [(run.refits or fitted[0].refits) if pair.paired else run.refits for run in pair]
    values = []
    for run, refits in zip(pair, folds, strict=True):
        own = np.arange(len(run)) % 10 if refits is None else refits.folds
        if len(np.unique(own)) < FEWEST_DRAWS:
            return {}
        values.append(np.array([[_reading(m, rest) for m in OF_DECISIONS] for rest in run.without_each(own)]))
    parts = [values[1] - values[0]] if pair.paired else values
    variances, freedom = sum((len(part) - 1) * part.var(axis=0) for part in parts), min(map(len, parts)) - 1
    return {
        metric.key: (max(float(variance), 1e-30), freedom)
        for metric, variance in zip(OF_DECISIONS, np.asarray(variances), strict=True)
        if math.isfinite(variance)
    }


def _reading(metric: Metric[Any], evidence: MultilabelEvidence) -> float:
    try:
        return metric.value(evidence)
    except UndefinedError:
        return math.nan


def _all_agreeing(tests: Sequence[Difference]) -> Difference:
    low, high = min(test.low for test in tests), max(test.high for test in tests)
    is_one_sided = len({test.low + test.high > 0 for test in tests}) == 1
    p = max(test.p for test in tests) if is_one_sided else 1.0
    return replace(max(tests, key=lambda test: test.error), low=low, high=high, p=p, test="cross_fitted")


@dataclass(frozen=True)
class OverLabels(AtThresholds, OverClasses):
    # Said again, as a dataclass takes its defaults from the first base.
    of_decisions: bool = field(default=True, kw_only=True)

    def value(self, evidence: ClassEvidence) -> float:
        if self.is_macro and not evidence.class_totals.present.any():
            raise UndefinedError("no_positives")
        return OverClasses.value(self, evidence)

    def influence(self, evidence: ClassEvidence, units: Units) -> Influence:
        influence, own = OverClasses.influence(self, evidence, units), evidence.by_class(units)
        # A unit that has no label and is given none says nothing here.
        parts = sums(own.units, own.totals.support + own.totals.claimed, len(units.copies))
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
    pass


class HammingLoss(AtThresholds):
    def value(self, evidence: MultilabelEvidence) -> float:
        if not evidence.total_weight:
            raise UndefinedError("no_samples")
        return evidence.mean(evidence.errors / evidence.labels_known)

    def influence(self, evidence: MultilabelEvidence, units: Units) -> Influence:
        """Errors come in bursts within a sample, so there are that many times fewer independent decisions."""
        errors, labels, whole = evidence.errors, evidence.labels_known, evidence.total_weight
        burst = (errors @ errors) / errors.sum() if errors.any() else max(1, evidence.truth.sum(axis=1).max())
        value, size = self.value(evidence), float(whole / evidence.heavy_weight * labels / burst)
        influence = mean_influence(errors / labels, value, whole, units, size)
        return replace(influence, unseen=evidence.unseen_shifts(value, size))

    def difference(self, pair: Pair[MultilabelEvidence], delta: float) -> Difference | None:
        """None between runs that know different labels: one more label lowers the loss of any model."""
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
