"""Counts at every threshold, from one sort, and all that follows from them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.model.samples import Flags, Floats, Rows, Totals


@dataclass(frozen=True, eq=False)
class Roc:
    """The counts at every threshold.

    Point i accepts each score >= thresholds[i]. Point 0 accepts nothing, and the last one everything.
    Under weights, `tp` and `fp` are sums of weights, and `weighting` holds what they leave out.
    Where a negative can be accepted many times, as a recording can, `firings` counts them all.
    """

    thresholds: Floats
    tp: Totals
    fp: Totals
    weighting: "Weighting | None" = None
    firings: Totals | None = None

    @classmethod
    def of(cls, truth: Flags, scores: Floats, weights: Floats | None = None) -> "Roc":
        ascending = np.sort(scores)
        starts = np.flatnonzero(np.concatenate(([True], ascending[1:] != ascending[:-1])))
        distinct = ascending[starts]
        places = np.searchsorted(distinct, np.sort(scores[truth]))
        tp = np.cumsum(np.bincount(places, minlength=len(distinct) + 1)[::-1])
        accepted = np.concatenate(([0], len(scores) - starts[::-1]))
        rows = cls(np.concatenate((np.array([np.inf], scores.dtype), distinct[::-1])), tp, accepted - tp)
        return rows if weights is None else rows._weighted(truth, scores, weights)

    def _weighted(self, truth: Flags, scores: Floats, weights: Floats) -> "Roc":
        order, ends = np.argsort(scores)[::-1], self.tp + self.fp
        in_order = weights[order]
        of_positives = in_order * truth[order]
        sums, sizes = [], []
        for of_class in (of_positives, in_order - of_positives):
            # In long doubles, so that a rate that meets a budget exactly is seen to.
            running = np.concatenate(([0], np.cumsum(of_class, dtype=np.longdouble).astype(np.float64)))
            sums.append(running[ends])
            sizes.append(float(running[-1] ** 2 / (of_class @ of_class)) if running[-1] else 0.0)
        return Roc(self.thresholds, sums[0], sums[1], Weighting(self, (sizes[0], sizes[1]), order))

    @property
    def rows(self) -> "Roc":
        """The same points in counts of rows."""
        return self.weighting.rows if self.weighting else self

    @property
    def sizes(self) -> tuple[float, float]:
        """How many positives and negatives of equal weight would be as informative."""
        return self.weighting.sizes if self.weighting else (self.positives, self.negatives)

    def take(self, points: Rows) -> "Roc":
        weighting = self.weighting and Weighting(self.rows.take(points), self.sizes, None)
        return Roc(self.thresholds[points], self.tp[points], self.fp[points], weighting)

    def with_firings(self, counts: Totals, totals: Totals) -> "Roc":
        """The curve with the number of firings at each point, and the sum of their weights."""
        weighting = self.weighting and replace(self.weighting, rows=replace(self.rows, firings=counts))
        return replace(self, firings=totals, weighting=weighting)

    def points_of(self, scores: Floats) -> Rows:
        """The first point that accepts each of the curve's own samples."""
        known = self.weighting.order if self.weighting else None
        points = np.empty(len(scores), np.intp)
        points[np.argsort(scores)[::-1] if known is None else known] = np.repeat(
            np.arange(1, len(self.tp)), np.diff(self.rows.tp + self.rows.fp)
        )
        return points

    def point_at(self, threshold: float) -> int:
        """The point that this threshold gives, compared at the width of the scores."""
        with np.errstate(over="ignore"):
            narrowed = self.thresholds.dtype.type(threshold)
        return len(self.thresholds) - 1 - int(np.searchsorted(self.thresholds[::-1], narrowed))

    @property
    def positives(self) -> float:
        total: float = self.tp[-1].item()
        return total

    @property
    def negatives(self) -> float:
        total: float = self.fp[-1].item()
        return total

    @property
    def false_accepts(self) -> Totals:
        return self.fp if self.firings is None else self.firings

    @property
    def far(self) -> Floats:
        return self.fp / self.negatives

    @property
    def frr(self) -> Floats:
        return (self.positives - self.tp) / self.positives

    @cached_property
    def auc(self) -> float:
        doubled: float = (np.diff(self.fp) @ (self.tp[1:] + self.tp[:-1])).item()
        return min(1.0, doubled / (2 * self.positives * self.negatives))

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

    @cached_property
    def average_precision(self) -> float:
        gained = np.diff(self.tp)
        steps = np.flatnonzero(gained)
        tp, fp = self.tp[steps + 1], self.fp[steps + 1]
        return min(1.0, float(gained[steps] @ (tp / (tp + fp))) / self.positives)

    @cached_property
    def eer(self) -> float:
        return float(equal_error_rate(self.tp, self.fp))

    def accepted_at_eer(self) -> Floats:
        """The share of each point's samples, from point 1, that is accepted where FAR crosses FRR."""
        gap = error_gap(self.tp, self.fp)
        after = int((gap >= 0).argmax())
        accepted = np.zeros(len(gap) - 1)
        accepted[: after - 1], accepted[after - 1] = 1, gap[after - 1] / (gap[after - 1] - gap[after])
        return accepted

    def frr_part_in_eer(self) -> float:
        """How much of the EER's noise is FRR's, by the slope at the crossing. The rest is FAR's."""
        rarer = min(self.eer, 1 - self.eer)
        reach = min(rarer, 4 * math.sqrt(rarer * (1 - rarer) / min(self.sizes)))
        if reach <= 0:
            return 0.5
        far = self.far
        before, after = np.interp((-reach, reach), far - self.frr, far)
        return float(after - before) / (2 * reach)

    def costs(self, p_target: float) -> Floats:
        """The normalised detection cost at each point."""
        return (p_target * self.frr + (1 - p_target) * self.far) / min(p_target, 1 - p_target)


@dataclass(frozen=True, eq=False)
class Weighting:
    """What a weighted curve leaves out. `order` has the rows from the highest score down."""

    rows: Roc
    sizes: tuple[float, float]
    order: Rows | None


def at_points(values: NDArray[Any], points: NDArray[Any]) -> NDArray[Any]:
    """One value from each curve, for curves that run along the last axis."""
    return np.take_along_axis(values, np.asarray(points)[..., None], axis=-1)[..., 0]


def error_gap(tp: Totals, fp: Totals) -> Totals:
    """FAR - FRR, scaled to whole numbers so that ties are exact."""
    positives, negatives = tp[..., -1:], fp[..., -1:]
    return np.asarray(fp * positives - (positives - tp) * negatives)


def equal_error_rate(tp: Totals, fp: Totals) -> Floats:
    """Where each curve, its points joined by straight lines, crosses FAR = FRR."""
    gap = error_gap(tp, fp)
    after = (gap >= 0).argmax(axis=-1)
    share = at_points(gap, after) / (at_points(gap, after) - at_points(gap, after - 1))
    crossing = at_points(fp, after) - share * (at_points(fp, after) - at_points(fp, after - 1))
    return np.asarray(crossing / fp[..., -1])
