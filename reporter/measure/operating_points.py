"""What a detector would do at the thresholds that teams usually weigh."""

from collections.abc import Sequence
from dataclasses import dataclass

from reporter.measure.confusion import BinaryCounts, Tally
from reporter.measure.curves import Curve
from reporter.measure.detection import BinaryEvidence
from reporter.measure.metrics.base import applicable
from reporter.measure.metrics.counts import CountMetric, estimates_of
from reporter.measure.thresholds import Threshold
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import Estimate


@dataclass(frozen=True)
class OperatingPoint:
    threshold: Threshold
    counts: BinaryCounts
    metrics: dict[str, Estimate]
    expected_shares: BinaryCounts


def operating_points(
    evidence: BinaryEvidence, rules: Sequence[ThresholdRule], metrics: Sequence[CountMetric]
) -> list[OperatingPoint]:
    roc = evidence.roc
    if roc is None or not roc.positives or not roc.negatives:
        return []
    points = []
    for rule in rules:
        threshold = evidence.threshold_for(rule)
        tally = evidence.tally_at(threshold)
        points.append(
            OperatingPoint(
                threshold, tally.counts, applicable(estimates_of(tally, metrics)), tally.expected_shares
            )
        )
    return points


def readings_along(curve: Curve, metrics: Sequence[CountMetric]) -> dict[str, list[float | None]]:
    """Each metric's value at each point of the curve."""
    tallies = [
        Tally(
            BinaryCounts.at(curve.roc.rows, point),
            BinaryCounts.at(curve.roc, point),
            curve.hours,
            false_accepts=false_accepts,
            pricing=curve.pricing,
        )
        for point, false_accepts in enumerate(curve.roc.false_accepts.tolist())
    ]
    return {metric.key: [metric.reading(tally) for tally in tallies] for metric in metrics}
