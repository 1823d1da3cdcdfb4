"""The data behind the figures, at a size that does not grow with the number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from reporter.measure.detection import BinaryEvidence
from reporter.measure.thresholds import Threshold, short_threshold
from reporter.model.criteria import ThresholdRule
from reporter.model.samples import Counts, Floats, Rows
from reporter.stats.costs import Pricing
from reporter.stats.roc import Roc

_MOST_POINTS = 400
_HISTOGRAM_BINS = 40


@dataclass(frozen=True, eq=False)
class Curve:
    """Exact counts at a few hundred real thresholds. `thresholds` are in the file's units, and short.

    `hours` of negative audio are weighted as the counts are. `marks` has the point of each usual rule.
    """

    roc: Roc
    thresholds: tuple[float | None, ...]
    chosen: int | None
    hours: float | None
    marks: dict[ThresholdRule, int] = field(default_factory=dict)
    pricing: Pricing = field(default_factory=Pricing)

    @property
    def costs(self) -> Floats:
        """The mean cost at each point, where errors have prices."""
        tp, fp = self.roc.tp, self.roc.fp
        return np.asarray(self.pricing.mean_cost((tp, fp, tp[-1] - tp, fp[-1] - fp)))


@dataclass(frozen=True, eq=False)
class Histogram:
    """The share of each class in each bin of scores; the outer bins take in any far outliers."""

    edges: Floats
    positives: Floats
    negatives: Floats


def curve_of(evidence: BinaryEvidence, marked: Sequence[Threshold] = ()) -> Curve | None:
    roc = evidence.roc
    if roc is None or not roc.positives or not roc.negatives:
        return None
    chosen = evidence.threshold
    named = {each.point: each.short for each in (*marked, chosen) if each is not None}
    points = np.union1d(thinned_points(roc), np.array([*named], dtype=np.int64))
    shown = {
        point: short_threshold(roc, point, evidence.sign) if point else None for point in points.tolist()
    }
    return Curve(
        roc.take(points),
        tuple((shown | named).values()),
        None if chosen is None else int(np.searchsorted(points, chosen.point)),
        evidence.weighted_hours,
        {each.rule: int(np.searchsorted(points, each.point)) for each in marked},
        evidence.pricing,
    )


def thinned_points(roc: Roc) -> Rows:
    """Points spread evenly and geometrically over each class, so that both rare ends keep their shape."""
    last = len(roc.tp) - 1
    if last < _MOST_POINTS:
        return np.arange(last + 1)

    def targets(counts: Counts) -> Floats:
        total = int(counts[-1])
        rare = np.round(np.geomspace(1, max(1, total / 4), 40))
        return np.concatenate(((0,), rare, total - rare, np.linspace(0, total, 60).round()))

    by_score = np.linspace(*_usual_range(roc), 60).astype(roc.thresholds.dtype)
    points = (
        (0, 1, last),
        np.searchsorted(roc.rows.tp, targets(roc.rows.tp)),
        np.searchsorted(roc.rows.fp, targets(roc.rows.fp), side="right") - 1,
        last - np.searchsorted(roc.thresholds[::-1], by_score),
    )
    return np.unique(np.concatenate(points))


def histogram_of(evidence: BinaryEvidence) -> Histogram | None:
    roc = evidence.roc
    if roc is None:
        return None
    low, high = (0.0, 1.0) if evidence.are_probabilities else _usual_range(roc)
    if low == high:
        low, high = low - max(0.5, abs(low) / 2), high + max(0.5, abs(high) / 2)
    bins = _HISTOGRAM_BINS if len(evidence) >= 1000 else _HISTOGRAM_BINS // 2
    edges = np.linspace(low, high, bins + 1)
    points = [len(roc.tp) - 1, *(roc.point_at(edge) for edge in edges[1:-1]), 0]
    positives, negatives = (-np.diff(counts[points]) / (counts[-1] or 1) for counts in (roc.tp, roc.fp))
    order = slice(None, None, evidence.sign)
    return Histogram(evidence.sign * edges[order], positives[order], negatives[order])


def _usual_range(roc: Roc) -> tuple[float, float]:
    """The range of the scores without each class's outer thousandth."""
    ends = [
        float(roc.thresholds[max(1, np.searchsorted(counts, share * counts[-1]))])
        for counts in (roc.tp, roc.fp)
        for share in (0.001, 0.999)
        if counts[-1]
    ]
    low, high = np.clip((min(ends), max(ends)), -1e300, 1e300)
    return float(low), float(high)
