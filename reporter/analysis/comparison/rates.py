"""One rate in two runs, and the tests of its change in a part of the test set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reporter.measure.evidence import Pair
from reporter.measure.metrics.means import mean_influence, rate_difference
from reporter.measure.sampling import Sampling, Units, kish_size
from reporter.measure.tasks.base import WatchedRate
from reporter.model.samples import Flags, Rows
from reporter.stats import differences as tests
from reporter.stats.differences import Difference
from reporter.stats.jackknife import Influence, jackknife_difference, ratio_pulls


@dataclass(frozen=True, eq=False)
class RatePair:
    """One rate in two runs, the baseline first: which samples count towards it, and how they were drawn."""

    counted: Sequence[Flags]
    samplings: Sequence[Sampling]
    paired: bool

    @classmethod
    def of(cls, pair: Pair[Any], rate: Sequence[WatchedRate]) -> "RatePair":
        whole = cls([each.counted for each in rate], [run.sampling for run in pair], pair.paired)
        return whole.take([np.flatnonzero(each.among) for each in rate])

    def take(self, rows: Sequence[Rows]) -> "RatePair":
        return RatePair(
            [counted[part] for counted, part in zip(self.counted, rows, strict=True)],
            [
                sampling.take(part).without_equal_weights()
                for sampling, part in zip(self.samplings, rows, strict=True)
            ],
            self.paired,
        )

    def _weight(self, side: int) -> float:
        return self.samplings[side].total(np.ones(len(self.counted[side]), bool))

    @cached_property
    def rates(self) -> tuple[float, float] | None:
        if not (self._weight(0) and self._weight(1)):
            return None
        old, new = (self.samplings[side].total(self.counted[side]) / self._weight(side) for side in (0, 1))
        return min(old, 1), min(new, 1)

    def test_by_rows(self) -> Difference:
        """The exact test, as if the rows were independent and of equal weight."""
        return rate_difference(*self.counted, paired=self.paired)

    def independent_p(self) -> float:
        return self.test_by_rows().p

    def test(self) -> Difference | None:
        """The test of the change. None with too few independent draws."""
        exact = self.test_by_rows()
        if all(sampling.is_plain for sampling in self.samplings):
            return exact
        assert self.rates is not None
        old, new = map(self._influence, (0, 1), self._units(self.counted))
        found = jackknife_difference(self.rates[1] - self.rates[0], old, new, paired=self.paired)
        if found is None:
            return None
        # As many heavy rows may break as light ones are fixed, so under weights only their number bounds p.
        least = exact.p
        if any(sampling.weights is not None for sampling in self.samplings):
            least = tests.least_paired_p(sum(self.moves)) if self.paired else 0
        return replace(found, low=max(found.low, -1), high=min(found.high, 1), p=max(found.p, least))

    def _units(self, kinds: Sequence[Rows | Flags]) -> list[Units]:
        old, new = (np.asarray(codes, np.int64) for codes in kinds)
        if self.paired:
            return [self.samplings[1].units(len(new), old * 4 + new)] * 2
        return [
            sampling.units(len(codes), codes)
            for sampling, codes in zip(self.samplings, (old, new), strict=True)
        ]

    def _influence(self, side: int, units: Units) -> Influence:
        assert self.rates is not None
        counted, weights = self.counted[side], self.samplings[side].weights
        size = len(counted) if weights is None else kish_size(weights)
        return mean_influence(counted, self.rates[side], self._weight(side), units, size)

    @cached_property
    def moves(self) -> tuple[int, int]:
        """How many paired samples count only in the candidate, and only in the baseline."""
        old, new = self.counted
        return int((new & ~old).sum()), int((old & ~new).sum())

    @cached_property
    def table(self) -> tuple[int, int, int, int]:
        old, new = self.counted
        return int(old.sum()), len(old), int(new.sum()), len(new)

    def stands_out_by_rows_p(self, part: "RatePair") -> float:
        """The p that a part changed otherwise than the rest, if the rows were independent."""
        if self.paired:
            (up, down), (all_up, all_down) = part.moves, self.moves
            return tests.fisher_p(up, up + down, all_up - up, all_up + all_down - up - down)
        old, n_old, new, n_new = (all_ - inside for all_, inside in zip(self.table, part.table, strict=True))
        return tests.odds_ratios_differ_p(part.table, (old, n_old, new, n_new))

    def stands_out_p(self, rows: Sequence[Rows]) -> float:
        """The p that these rows changed otherwise than the rest, over the groups. 0 without any."""
        if all(sampling.groups is None for sampling in self.samplings):
            return 0.0
        inside = [
            np.isin(np.arange(len(counted)), part) for counted, part in zip(self.counted, rows, strict=True)
        ]
        units = self._units([2 * part + counted for part, counted in zip(inside, self.counted, strict=True)])
        (old_gap, old), (new_gap, new) = map(self._gap, (0, 1), inside, units)
        found = jackknife_difference(new_gap - old_gap, old, new, paired=self.paired)
        return 1.0 if found is None else found.p

    def _gap(self, side: int, inside: Flags, units: Units) -> tuple[float, Influence]:
        """The rate inside a part less the rate outside it."""
        counted, sampling = self.counted[side], self.samplings[side]
        gap, pulls, draws = 0.0, np.zeros(len(units.copies)), np.inf
        for sign, rows in ((1, inside), (-1, ~inside)):
            whole, sizes = sampling.total(rows), units.totals(rows[units.rows])
            rate = sampling.total(rows & counted) / (whole or 1)
            gap, draws = gap + sign * rate, min(draws, units.draws(sizes))
            pulls += sign * ratio_pulls(units.totals((rows * (counted - rate))[units.rows]), sizes, whole)
        return gap, Influence(pulls, units.copies, draws, max(1, min(inside.sum(), (~inside).sum())))
