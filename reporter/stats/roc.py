"""Counts at every threshold, from one sort, and all that follows from them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.model.samples import Counts, Flags, Floats, Rows


@dataclass(frozen=True, eq=False)
class Roc:
    """Point i accepts each score >= thresholds[i]. Point 0 accepts nothing, and the last one everything."""

    thresholds: Floats
    tp: Counts
    fp: Counts

    @classmethod
    def of(cls, truth: Flags, scores: Floats) -> "Roc":
        ascending = np.sort(scores)
        starts = np.flatnonzero(np.concatenate(([True], ascending[1:] != ascending[:-1])))
        distinct = ascending[starts]
        places = np.searchsorted(distinct, np.sort(scores[truth]))
        tp = np.cumsum(np.bincount(places, minlength=len(distinct) + 1)[::-1])
        accepted = np.concatenate(([0], len(scores) - starts[::-1]))
        return cls(np.concatenate((np.array([np.inf], scores.dtype), distinct[::-1])), tp, accepted - tp)

    def take(self, points: Rows) -> "Roc":
        return Roc(self.thresholds[points], self.tp[points], self.fp[points])

    def point_at(self, threshold: float) -> int:
        """The point that this threshold gives, compared at the width of the scores."""
        with np.errstate(over="ignore"):
            narrowed = self.thresholds.dtype.type(threshold)
        return len(self.thresholds) - 1 - int(np.searchsorted(self.thresholds[::-1], narrowed))

    @property
    def positives(self) -> int:
        return int(self.tp[-1])

    @property
    def negatives(self) -> int:
        return int(self.fp[-1])

    @property
    def far(self) -> Floats:
        return self.fp / self.negatives

    @property
    def frr(self) -> Floats:
        return (self.positives - self.tp) / self.positives

    @cached_property
    def auc(self) -> float:
        doubled = int(np.diff(self.fp) @ (self.tp[1:] + self.tp[:-1]))
        return doubled / (2 * self.positives * self.negatives)

    def placements(self) -> tuple[Floats, Floats]:
        """For each score: the share of negatives below it, and of positives above it. Ties count half."""
        return (
            1 - (self.fp[1:] + self.fp[:-1]) / (2 * self.negatives),
            (self.tp[1:] + self.tp[:-1]) / (2 * self.positives),
        )

    def auc_variance(self) -> float:
        """DeLong's estimate; it needs two samples of each class."""
        return sum(
            float(np.diff(counts) @ (placed - self.auc) ** 2) / (int(counts[-1]) * (int(counts[-1]) - 1))
            for counts, placed in zip((self.tp, self.fp), self.placements(), strict=True)
        )

    def average_precision(self) -> float:
        gained = np.diff(self.tp)
        steps = np.flatnonzero(gained)
        tp, fp = self.tp[steps + 1], self.fp[steps + 1]
        return min(1.0, float(gained[steps] @ (tp / (tp + fp))) / self.positives)

    @cached_property
    def eer(self) -> float:
        return float(equal_error_rate(self.tp, self.fp))

    def eer_sample_size(self) -> float:
        """How many trials of one proportion would be as precise as this EER.

        The noise of FRR and of FAR enters by the slope at the crossing. With too few errors to measure the
        slope, all the noise is taken to come from the smaller class.
        """
        smaller = min(self.positives, self.negatives)
        rarer = min(self.eer, 1 - self.eer)
        if rarer * smaller < 25:
            return smaller
        reach = 4 * math.sqrt(rarer * (1 - rarer) / smaller)
        far = self.far
        before, after = np.interp((-reach, reach), far - self.frr, far)
        frr_weight = (after - before) / (2 * reach)
        variance = frr_weight**2 / self.positives + (1 - frr_weight) ** 2 / self.negatives
        return max(smaller, float(1 / (1.15 * variance)))  # 15% more, for the error in the slope

    def min_dcf(self, p_target: float) -> float:
        return float((p_target * self.frr + (1 - p_target) * self.far).min()) / min(p_target, 1 - p_target)


def at_points(values: NDArray[Any], points: NDArray[Any]) -> NDArray[Any]:
    """One value from each curve, for curves that run along the last axis."""
    return np.take_along_axis(values, np.asarray(points)[..., None], axis=-1)[..., 0]


def error_gap(tp: Counts, fp: Counts) -> Counts:
    """FAR - FRR, scaled to whole numbers so that ties are exact."""
    positives, negatives = tp[..., -1:], fp[..., -1:]
    return np.asarray(fp * positives - (positives - tp) * negatives)


def equal_error_rate(tp: Counts, fp: Counts) -> Floats:
    """Where each curve, its points joined by straight lines, crosses FAR = FRR."""
    gap = error_gap(tp, fp)
    after = (gap >= 0).argmax(axis=-1)
    share = at_points(gap, after) / (at_points(gap, after) - at_points(gap, after - 1))
    crossing = at_points(fp, after) - share * (at_points(fp, after) - at_points(fp, after - 1))
    return np.asarray(crossing / fp[..., -1])
