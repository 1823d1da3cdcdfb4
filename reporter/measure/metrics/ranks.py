"""Metrics of how the scores rank the positives against the negatives, whatever the threshold."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from reporter.measure.confusion import BinaryCounts
from reporter.measure.detection import BinaryEvidence
from reporter.measure.evidence import Pair
from reporter.measure.metrics.base import BOTH_CLASSES, ClassSide, Metric, UndefinedError, need_both_classes
from reporter.measure.metrics.refitting import Refitting, smallest_class
from reporter.measure.sampling import Units
from reporter.model.estimate import Estimate
from reporter.model.samples import Floats
from reporter.stats import intervals
from reporter.stats.costs import positive_weight
from reporter.stats.differences import Difference, paired_auc_variance, with_unseen_errors
from reporter.stats.jackknife import Influence, jackknife_difference, ratio_pulls, with_unseen_optimum
from reporter.stats.roc import Roc


def _roc(evidence: BinaryEvidence) -> Roc:
    if evidence.roc is None:
        raise UndefinedError("no_scores")
    need_both_classes(BinaryCounts.at(evidence.roc, 0))
    return evidence.roc


def _roc_in_use(evidence: BinaryEvidence) -> Roc:
    """The curve with the positives at their share in use."""
    roc, prevalence = _roc(evidence), evidence.pricing.prevalence
    if prevalence is None:
        return roc
    return replace(roc, tp=roc.tp * positive_weight(prevalence, roc.positives, roc.negatives))


def _influence(evidence: BinaryEvidence, of_positives: Floats, of_negatives: Floats) -> Influence:
    """The influence, from what a sample adds to its class's mean at each of the curve's points after 0."""
    roc, units = _roc(evidence), evidence.row_units
    pulls, draws = np.zeros(len(units.copies)), np.inf
    for residuals, whole, side in zip(
        (of_positives, of_negatives), (roc.positives, roc.negatives), evidence.classes_by_unit, strict=True
    ):
        pulls[side.units] += ratio_pulls(side.totals(residuals), side.entries.sizes, whole)
        draws = min(draws, side.draws)
    return Influence(pulls, units.copies, draws, min(roc.sizes))


@dataclass(frozen=True)
class RankMetric(Metric[BinaryEvidence]):
    _: KW_ONLY
    concerns: tuple[ClassSide, ...] = BOTH_CLASSES


class Auc(RankMetric):
    def value(self, evidence: BinaryEvidence) -> float:
        return _roc(evidence).auc

    def influence(self, evidence: BinaryEvidence, units: Units) -> Influence:
        roc = _roc(evidence)
        return _influence(evidence, *(placed - roc.auc for placed in roc.placements()))

    def exact_interval(self, evidence: BinaryEvidence, value: float) -> Estimate | None:
        roc = _roc(evidence)
        if min(roc.sizes) < 2:
            return Estimate(value)
        variance = roc.auc_variance() if evidence.sampling.weights is None else 0
        return Estimate(value, *intervals.auc_interval(value, variance, *roc.sizes), "delong_newcombe")

    def difference(self, pair: Pair[BinaryEvidence], delta: float) -> Difference | None:
        if smallest_class(pair) < 2:
            return None
        if not pair.is_plain:
            old, new = (self.influence_with_room(run, run.row_units) for run in pair)
            assert old is not None and new is not None
            return jackknife_difference(delta, old, new, paired=pair.paired, of_ranks=True)
        rocs = [_roc(run) for run in pair]
        if pair.paired:
            variance = paired_auc_variance(pair.new.truth, [run.points for run in pair], rocs)
        else:
            variance = sum(roc.auc_variance() for roc in rocs)
        return with_unseen_errors(delta, variance, smallest_class(pair), np.inf, "delong")


class Eer(RankMetric):
    def value(self, evidence: BinaryEvidence) -> float:
        return _roc(evidence).eer

    def influence(self, evidence: BinaryEvidence, units: Units) -> Influence:
        """The influence of FRR and FAR at the crossing, each by its part in the slope there."""
        roc = _roc(evidence)
        accepted, frr_part = roc.accepted_at_eer(), roc.frr_part_in_eer()
        return _influence(
            evidence, frr_part * (1 - accepted - roc.eer), (1 - frr_part) * (accepted - roc.eer)
        )

    def exact_interval(self, evidence: BinaryEvidence, value: float) -> Estimate:
        roc = _roc(evidence)
        return Estimate(value, *intervals.eer_interval(value, roc.frr, roc.far, *roc.sizes), "score_region")

    def exact_test(self, pair: Pair[BinaryEvidence], delta: float) -> Difference:
        return pair.once(Refitting).test_eer(delta)


class AveragePrecision(RankMetric):
    def value(self, evidence: BinaryEvidence) -> float:
        return _roc_in_use(evidence).average_precision

    def influence(self, evidence: BinaryEvidence, units: Units) -> Influence:
        """The influence of each sample.

        A sample has its own precision, if it is positive, and moves that of every positive below it.
        """
        roc, value = _roc_in_use(evidence), self.value(evidence)
        tp, fp = roc.tp[1:], roc.fp[1:]
        accepted = np.where(tp + fp > 0, tp + fp, 1)
        sensitivity = np.diff(roc.tp) / accepted / accepted
        helps, harms = (np.cumsum((sensitivity * counts)[::-1])[::-1] for counts in (fp, tp))
        influence = _influence(
            evidence, tp / accepted - value + helps, -harms * (roc.negatives / roc.positives)
        )
        size = min(influence.size, roc.positives / evidence.tally.heavier_class_weight)
        return replace(influence, size=size, unseen=evidence.unseen_shifts(value, size))

    def exact_interval(self, evidence: BinaryEvidence, value: float) -> Estimate | None:
        if evidence.pricing.prevalence is not None:
            return None
        return Estimate(value, *intervals.wilson(value, _roc(evidence).sizes[0]), "wilson_effective")


class MinDcf(RankMetric):
    def value(self, evidence: BinaryEvidence) -> float:
        return float(_roc(evidence).costs(evidence.p_target).min())

    def influence(self, evidence: BinaryEvidence, units: Units) -> Influence:
        """The influence of the cost at the best threshold, where a small move of it changes nothing."""
        roc, p = _roc(evidence), evidence.p_target
        best = int(roc.costs(p).argmin())
        accepted = np.arange(1, len(roc.tp)) <= best
        miss, accept = np.array([p, 1 - p]) / min(p, 1 - p)
        influence = _influence(
            evidence, miss * (~accepted - roc.frr[best]), accept * (accepted - roc.far[best])
        )
        return replace(influence, size=min(roc.sizes[0] / miss, roc.sizes[1] / accept))

    def difference(self, pair: Pair[BinaryEvidence], delta: float) -> Difference | None:
        found = super().difference(pair, delta)
        return (
            found if found is None or pair.is_plain else with_unseen_optimum(found, delta, found.freedom + 1)
        )


AUC = Auc("auc", unit="number")
EER = Eer("eer", higher_is_better=False)
AVERAGE_PRECISION = AveragePrecision("average_precision", unit="number")
# The least of many noisy costs is too low by more than an interval could allow for. In a delta that cancels.
MIN_DCF = MinDcf(
    "min_dcf", higher_is_better=False, unit="number", has_interval=False, parameters=("p_target",)
)
