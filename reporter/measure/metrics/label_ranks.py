"""How the scores rank each label's samples, and the means over the labels. One sort of each serves all."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from reporter.measure.detection import BinaryEvidence
from reporter.measure.metrics.ranks import AUC, AVERAGE_PRECISION, RankMetric
from reporter.measure.sampling import Units
from reporter.model.estimate import Estimate
from reporter.stats.jackknife import Influence
from reporter.stats.roc import Roc


@dataclass(frozen=True, eq=False)
class LabelRanks:
    """By the key of a label's own metric: each label's estimate, and the influence of their mean."""

    estimates: dict[str, list[Estimate]]
    influences: dict[str, Influence | None]


class MeanOverClasses:
    """Gathers one metric class by class, so that no two curves are in memory at once."""

    def __init__(self, metric: RankMetric, units: Units) -> None:
        self.metric, self.units = metric, units
        self.estimates: list[Estimate] = []
        self._pulls, self._parts = np.zeros((2, len(units.copies)))
        self._sizes: list[float] = []

    def add(self, detector: BinaryEvidence) -> None:
        self.estimates.append(self.metric.estimate(detector))
        if self.estimates[-1].value is not None:
            influence, positives = self.metric.influence(detector, self.units), detector.classes_by_unit[0]
            assert influence is not None
            self._pulls += influence.pulls
            self._parts[positives.units] += positives.entries.sizes / positives.entries.sizes.sum()
            self._sizes.append(influence.size)

    def influence(self) -> Influence | None:
        if not (count := len(self._sizes)):
            return None
        size = count**2 / sum(1 / size for size in self._sizes)
        return Influence(self._pulls / count, self.units.copies, self.units.draws(self._parts), size)


def rank_labels(detectors: Iterable[BinaryEvidence], units: Units) -> LabelRanks:
    auc, precision = MeanOverClasses(AUC, units), MeanOverClasses(AVERAGE_PRECISION, units)
    biases = []
    for detector in detectors:
        auc.add(detector)
        precision.add(detector)
        if detector.roc is not None and precision.estimates[-1].value is not None:
            biases.append(_self_credit(detector.roc))
    influence = precision.influence()
    if influence is not None:
        # An influence tells its bias by the mean of its pulls.
        shift = influence.pulls.mean() + math.fsum(biases) / len(biases) / max(1, len(units.copies) - 1)
        influence = replace(influence, pulls=influence.pulls - shift, is_biased=True)
    return LabelRanks(
        {mean.metric.key: mean.estimates for mean in (auc, precision)},
        {AUC.key: auc.influence(), AVERAGE_PRECISION.key: influence},
    )


def _self_credit(roc: Roc) -> float:
    """How much average precision gains because each positive counts towards the precision at its own rank.

    For one label that is lost in the noise. Over many rare labels the noise averages out, and this stays.
    """
    steps = np.flatnonzero(np.diff(roc.tp) > 0) + 1
    gained, tp, fp = roc.tp[steps] - roc.tp[steps - 1], roc.tp[steps], roc.fp[steps]
    weight = gained / (roc.rows.tp[steps] - roc.rows.tp[steps - 1])
    others = tp + fp - weight
    # Nothing ranks above the first, and the label's own average stands in.
    without = np.divide(
        tp - weight, others, out=np.full(len(tp), roc.average_precision), where=others > 1e-9 * weight
    )
    return float(gained @ (tp / (tp + fp) - without)) / roc.positives
