"""Events an hour in two runs, and the tests of their change in a part of the test set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reporter.measure.evidence import Pair
from reporter.measure.hourly import HourlyEvents, hourly_difference
from reporter.model.samples import Rows
from reporter.stats import differences as tests
from reporter.stats.differences import Difference
from reporter.stats.jackknife import Influence, jackknife_difference


@dataclass(frozen=True, eq=False)
class HourlyPair:
    """Two runs' events an hour, the baseline's first, with the tests that a `RatePair` has.

    `burst` is how many of the baseline's events come together in one row, as a typical event sees it.
    """

    events: Sequence[HourlyEvents]
    paired: bool
    burst: float

    @classmethod
    def of(cls, pair: Pair[Any], rate: Sequence[Any]) -> "HourlyPair":
        events = [each.events.take(np.flatnonzero(each.among)) for each in rate]
        counts = events[0].counts
        return cls(events, pair.paired, max(1.0, float(counts @ counts) / max(1, counts.sum())))

    def take(self, rows: Sequence[Rows]) -> "HourlyPair":
        return replace(
            self, events=[events.take(part) for events, part in zip(self.events, rows, strict=True)]
        )

    @cached_property
    def rates(self) -> tuple[float, float] | None:
        old, new = self.events
        return (old.rate, new.rate) if old.total_hours and new.total_hours else None

    @cached_property
    def moves(self) -> tuple[int, int]:
        """How many events the paired rows gained, and how many they lost."""
        change = self.events[1].counts - self.events[0].counts
        return int(change[change > 0].sum()), int(-change[change < 0].sum())

    def independent_p(self) -> float:
        """The p if the events came in independent bursts, no longer than the baseline's."""
        return self._exact_p(self.burst)

    def _exact_p(self, burst: float) -> float:
        if self.paired:
            return tests.mcnemar_p(*(round(count / burst) for count in self.moves))
        old, new = ((round(each.counts.sum() / burst), float(each.hours.sum())) for each in self.events)
        return tests.poisson_rates_p(*old, *new)

    def test(self) -> Difference | None:
        """The test of the change. None with too few independent draws."""
        old, new = self.events
        found = hourly_difference(old, new, paired=self.paired)
        least = tests.least_paired_p(int(np.count_nonzero(old.counts != new.counts))) if self.paired else 0
        if old.sampling.weights is None and new.sampling.weights is None:
            least = max(least, self._exact_p(1))
        return found and replace(found, p=max(found.p, least))

    def stands_out_by_rows_p(self, part: "HourlyPair") -> float:
        """The p that a part changed otherwise than the rest, if the events were independent."""
        whole, inside = (
            each.moves if self.paired else [int(events.counts.sum()) for events in each.events]
            for each in (self, part)
        )
        return tests.fisher_p(inside[0], sum(inside), whole[0] - inside[0], sum(whole) - sum(inside))

    def stands_out_p(self, rows: Sequence[Rows]) -> float:
        """The p that these rows changed otherwise than the rest, over recordings or groups."""
        old, new = map(_gap, self.events, rows)
        if old is None or new is None:
            return 1.0
        found = jackknife_difference(new[0] - old[0], old[1], new[1], paired=self.paired)
        return 1.0 if found is None else found.p


def _gap(events: HourlyEvents, rows: Rows) -> tuple[float, Influence] | None:
    """The rate inside a part less the rate outside it."""
    is_inside = np.isin(np.arange(len(events.counts)), rows)
    inside, outside = (
        replace(events, counts=events.counts * flags, hours=events.hours * flags)
        for flags in (is_inside, ~is_inside)
    )
    if not (inside.total_hours and outside.total_hours):
        return None
    return inside.rate - outside.rate, inside.influence.less(outside.influence)
