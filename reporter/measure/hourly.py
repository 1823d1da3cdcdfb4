"""Events an hour, where one row can have many. Those of a row, or of a group, come together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.measure.sampling import Sampling, kish_size
from reporter.model.samples import Counts, Floats, Rows
from reporter.stats.differences import Difference
from reporter.stats.intervals import gamma_interval
from reporter.stats.jackknife import Influence, jackknife_difference, ratio_pulls

# Rates by recording have a long tail. Among K recordings, intervals allow for one more whose excess of events
# is 1 + _LONG_TAIL / K times the worst one's.
_LONG_TAIL = 60
# So many of a recording's expected events count as excess too: with few, quiet ones say little of the tail.
_FEW_EVENTS = 3


@dataclass(frozen=True, eq=False)
class HourlyEvents:
    """Each row's events, and its hours."""

    counts: Counts
    hours: Floats
    sampling: Sampling

    def take(self, rows: Rows) -> "HourlyEvents":
        return HourlyEvents(self.counts[rows], self.hours[rows], self.sampling.take(rows))

    @property
    def total(self) -> float:
        return self.sampling.total(self.counts.astype(float))

    @cached_property
    def total_hours(self) -> float:
        return self.sampling.total(self.hours)

    @property
    def rate(self) -> float:
        return self.total / self.total_hours

    @property
    def step(self) -> float:
        """How far one more event, at any moment alike, moves the rate."""
        weights = np.ones(len(self.hours)) if self.sampling.weights is None else self.sampling.weights
        return self.sampling.total(self.hours * weights) / self.total_hours**2

    @cached_property
    def influence(self) -> Influence:
        """A few long recordings among many short ones are few draws, as they hold most of the hours."""
        units = self.sampling.units(len(self.counts))
        hours = units.totals(self.hours[units.rows])
        counts, expected = units.totals(self.counts[units.rows].astype(float)), self.rate * hours
        size = int(np.count_nonzero(self.hours))
        pulls, draws = ratio_pulls(counts - expected, hours, self.total_hours), kish_size(hours)
        excess = (counts - expected) / self.total_hours + np.minimum(
            expected / self.total_hours, _FEW_EVENTS * self.step
        )
        unseen = 0.0, _worse_than_worst(draws) * max(float(excess.max()), self.step)
        return Influence(pulls, units.copies, draws, size, size * self.step, unseen)


def _worse_than_worst(draws: float) -> float:
    return 1 + _LONG_TAIL / max(draws, 1)


def hourly_difference(old: HourlyEvents, new: HourlyEvents, *, paired: bool) -> Difference | None:
    """A sample often lacks the worst recordings, so an end that points away from 0 reaches further."""
    delta, before, after = new.rate - old.rate, old.influence, new.influence
    found = jackknife_difference(delta, before, after, paired=paired)
    if found is None:
        return None
    pulls = after.less(before).pulls if paired else np.r_[after.pulls, before.pulls]
    worst = max(float(np.abs(pulls).max()), old.step, new.step)
    step = _worse_than_worst(min(before.draws, after.draws)) * worst
    # An end on the other side of 0 than the change starts from 0.
    down, up = (gamma_interval(max(side * delta, 0), found.error**2, step)[1] for side in (-1, 1))
    return found.reaching(-down, up)
