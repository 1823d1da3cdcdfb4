"""The evidence of a streaming detector. A sample is a recording, and a negative one may fire many times."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reporter.measure.confusion import BinaryCounts, Tally
from reporter.measure.curves import Curve
from reporter.measure.detection import BinaryEvidence
from reporter.measure.hourly import HourlyEvents
from reporter.measure.thresholds import Threshold, rounded_down
from reporter.model.criteria import ThresholdRule
from reporter.model.samples import Counts, Flags, Floats, Rows
from reporter.stats.firings import FiringCounter
from reporter.stats.operating import ROUNDING, loosest_needed

# Where more frames than this reach the threshold, a curve has a point only as their number grows by a fifth.
_MANY_FRAMES, _GROWTH = 100_000, 1.2


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamTally(Tally):
    firings: HourlyEvents


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamEvidence(BinaryEvidence):
    """The decisions on recordings, and their firings.

    `scores` are the recordings' peaks, and `fired` says how often each negative one fires.
    `recordings` gives each row's place in `counter`, whose scores are the file's times `sign` too.
    """

    counter: FiringCounter
    recordings: Rows
    fired: Counts

    def decided_by(self, threshold: Threshold) -> Self:
        assert self.roc is not None and self.scores is not None
        accepted = self.scores >= self.roc.thresholds[threshold.point]
        fired = self.fired_at(self.cut(threshold.value))
        return replace(self, threshold=self._shortened(threshold), accepted=accepted, fired=fired)

    def cut(self, threshold: float | None) -> float:
        """A threshold in the file's units, as one on `scores`."""
        return math.inf if threshold is None else self.sign * threshold

    def fired_at(self, cut: float) -> Counts:
        return self.counter.counts(cut)[self.recordings]

    def _total_at(self, cut: float) -> float:
        return self.sampling.total(self.fired_at(cut).astype(float))

    def threshold_for(self, rule: ThresholdRule) -> Threshold:
        threshold = super().threshold_for(rule)
        if rule.kind != "fa_per_hour":
            return self._shortened(threshold)
        assert self.roc is not None and self.weighted_hours
        # Misses change only at a recording's peak, so with any positive no other threshold is worth trying.
        cuts = self.roc.thresholds[1:] if self.roc.positives else self.counter.distinct_scores()
        allowed = rule.value * self.weighted_hours * ROUNDING
        point = bisect_left(cuts, True, key=lambda cut: self._total_at(cut) > allowed)
        point = int(loosest_needed(self.roc.tp, np.asarray(point))) if self.roc.positives else point
        if point == 0:
            return replace(threshold, value=None, short=None, point=0)
        cut = float(str(cuts[point - 1]))
        found = replace(threshold, value=self.sign * cut + 0.0, short=None, point=self.roc.point_at(cut))
        return self._shortened(found)

    def _shortened(self, threshold: Threshold) -> Threshold:
        """The threshold with the fewest digits that give the same firings and decisions."""
        if threshold.value is None or threshold.value == threshold.short:
            return threshold
        assert self.roc is not None
        exact = self.cut(threshold.value)
        firings = self._total_at(exact)
        for cut in rounded_down(repr(exact)):
            if self.roc.point_at(cut) == threshold.point and self._total_at(cut) == firings:
                return replace(threshold, short=self.sign * cut + 0.0)
        return replace(threshold, short=threshold.value)

    @cached_property
    def hours(self) -> Floats:
        """The hours of negative audio in each row."""
        return np.zeros(len(self)) if self.durations is None else ~self.truth * (self.durations / 3600)

    @cached_property
    def firings(self) -> HourlyEvents:
        return HourlyEvents(self.fired, self.hours, self.sampling)

    def _tally(self, counts: BinaryCounts, accepted: Flags, threshold: Threshold | None) -> StreamTally:
        firings = self.firings
        if threshold is not None and threshold is not self.threshold:
            firings = replace(firings, counts=self.fired_at(self.cut(threshold.value)))
        tally = replace(super()._tally(counts, accepted, threshold), false_accepts=firings.total)
        return StreamTally(**vars(tally), firings=firings)

    def with_firings(self, curve: Curve) -> Curve:
        """The curve with the firings at each threshold that it shows."""
        keep = {curve.chosen, *curve.marks.values(), len(curve.thresholds) - 1}
        cuts = np.array([self.cut(threshold) for threshold in curve.thresholds])
        points, costliest = [], 0.0
        for point, work in enumerate(self.counter.work(cuts).tolist()):
            if work < _MANY_FRAMES or work > _GROWTH * costliest or point in keep:
                points.append(point)
                costliest = work
        fired = (self.fired_at(cut).astype(float) for cut in cuts[points])
        counts, totals = np.array([(at_cut.sum(), self.sampling.total(at_cut)) for at_cut in fired]).T
        return Curve(
            curve.roc.take(np.array(points)).with_firings(counts, totals),
            tuple(curve.thresholds[point] for point in points),
            None if curve.chosen is None else points.index(curve.chosen),
            curve.hours,
            {rule: points.index(point) for rule, point in curve.marks.items()},
            curve.pricing,
        )

    @cached_property
    def forecasts(self) -> None:
        """None: the highest of many frames is no probability."""
        return None

    def take(self, rows: Rows) -> Self:
        return replace(super().take(rows), recordings=self.recordings[rows], fired=self.fired[rows])

    def differs_from(self, other: Self) -> Flags:
        return super().differs_from(other) | np.not_equal(self.fired, other.fired)
