"""Intervals and tests from how hard each independent draw pulls on a value.

A draw is a group of samples, or one row. This one mechanism serves every metric under groups and weights.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reporter.model.samples import Floats
from reporter.stats.differences import (
    SIGNIFICANCE,
    Difference,
    biased_student,
    student,
    unseen_variance,
    with_unseen_errors,
)
from reporter.stats.intervals import Interval, Z, critical_value, gamma_interval, wilson

FEWEST_DRAWS = 5
# Where a share p of samples goes wrong, a hard group errs at about p + _HARDNESS * (√p - p).
_HARDNESS = 2.0
# A trial counts for both its groups. That overstates the variance, which leaves less to allow for.
_HARDNESS_IN_TRIALS = 0.75
# However few errors were seen, one group may hold this many at once.
_BUNCH = 5
_FEW_FOR_A_TAIL = 12
# Set by simulation, with 20 to 40 groups of which a tenth are very bad.
_INTERVAL_STRETCH, _TEST_STRETCH = 20, 5


@dataclass(frozen=True, eq=False)
class Influence:
    """How much each independent unit moves a value.

    `pulls` is the value less the value without each unit, and `copies` says how many units are like it.
    `draws` is the effective number of independent draws, and infinite for plain rows, which need no allowance
    for it. The value rests on `size` samples, and one of them moves it by about `scale / size`.
    `unseen` is how far one more heavy sample could move it down and up, where the samples have weights.
    `hidden_bias` is how much bias, either way, the pulls may fail to show.
    `unseen_group` is how far one more extreme group could move it down and up, where the draws are groups.
    """

    pulls: Floats
    copies: Floats
    draws: float
    size: float
    scale: float = 1.0
    unseen: Interval = (0.0, 0.0)
    is_biased: bool = False
    hidden_bias: float = 0.0
    unseen_group: Interval | None = None

    @cached_property
    def _count(self) -> float:
        return float(self.copies.sum())

    @cached_property
    def _mean_pull(self) -> float:
        return float(self.copies @ self.pulls) / self._count

    @cached_property
    def variance(self) -> float:
        return float(self.copies @ (self.pulls - self._mean_pull) ** 2) * (self._count - 1) / self._count

    @property
    def bias(self) -> float:
        return -(self._count - 1) * self._mean_pull if self.is_biased else 0.0

    @property
    def has_enough_draws(self) -> bool:
        # Rounded, as five equal groups must count as five.
        return round(self.draws, 6) >= FEWEST_DRAWS

    @property
    def is_usable(self) -> bool:
        return self.has_enough_draws and self.size > 0 and math.isfinite(self.variance)

    def less(self, other: "Influence") -> "Influence":
        """The influence of the difference between two values, over the same units."""
        return replace(
            self,
            pulls=self.pulls - other.pulls,
            draws=min(self.draws, other.draws),
            size=min(self.size, other.size),
            scale=max(self.scale, other.scale),
        )

    def among_groups(self, value: float, bounds: Interval, *, of_trials: bool) -> "Influence":
        """The influence with room for a group unlike any seen: a few hard ones often make most errors.

        The room depends on the value alone, as the spread of a sample is no guide to what it lacks.
        """
        if not self.is_usable:
            return self
        span = self.scale if math.isinf(bounds[1]) else bounds[1] - bounds[0]
        hardness = _HARDNESS_IN_TRIALS if of_trials else _HARDNESS
        share = (value - bounds[0]) / span
        # No error at all counts as a quarter of one, so that the room does not vanish with it.
        down, up = (min(1.0, max(part, 0.25 / self.size)) for part in (1 - share, share))
        down, up = (span * hardness * (math.sqrt(part) - part) / self.draws for part in (down, up))
        return replace(self, unseen_group=(-down, up))

    def interval(
        self, value: float, bounds: Interval, *, most_samples: float = math.inf, counts_errors: bool = False
    ) -> Interval:
        """Wilson's interval at the number of samples that matches the variance.

        With no top, the gamma one.
        """
        bottom, top = bounds
        if math.isinf(top):
            down, up = self._shifts
            variance = self.variance * (critical_value(self.draws - 1) / Z) ** 2
            low, _ = gamma_interval(max(0.0, value + down), variance, self.scale / self.size)
            step = max(up, self.scale / self.size, self.unseen_group[1] if self.unseen_group else 0)
            _, high = gamma_interval(value, variance, step)
        elif self.unseen_group:
            low, high = self._among_groups_interval(value, bounds, most_samples, counts_errors)
        else:
            low, high = (self._wilson_end(side, value, bounds, most_samples) for side in (0, 1))
        low, high = low - max(self.bias, 0) - self.hidden_bias, high - min(self.bias, 0) + self.hidden_bias
        return max(bottom, min(low, value)), min(top, max(high, value))

    @cached_property
    def _shifts(self) -> Interval:
        """What one more draw like the most extreme would do. Without it, few draws cover too seldom."""
        if math.isinf(self.draws):
            return 0.0, 0.0
        return min(float(self.pulls.min()), self.unseen[0]), max(float(self.pulls.max()), self.unseen[1])

    def _among_groups_interval(
        self, value: float, bounds: Interval, most_samples: float, counts_errors: bool
    ) -> Interval:
        """Each end is Wilson's for the sample with one more extreme group.

        For a metric that `counts_errors`, it also leaves room for the bunches that a clean sample could hide.
        """
        assert self.unseen_group is not None
        bottom, span, critical = bounds[0], bounds[1] - bounds[0], critical_value(self.draws - 1)
        share = (value - bottom) / span
        _, in_bunches = wilson(0, min(self.size, max(self.draws, self.size / _BUNCH)), critical)
        ends = []
        for side, (group, sample) in enumerate(zip(self.unseen_group, self.unseen, strict=True)):
            end = min(1.0, max(0.0, share + max(group, sample, key=abs) / span))
            if 1e-12 < end < 1 - 1e-12:
                n = end * (1 - end) * span**2 / max(self.variance + group**2 + sample**2, 1e-24)
                end = wilson(end, min(n, most_samples), critical)[side]
            ends.append(end)
        if counts_errors:
            ends += [share * (1 - in_bunches), share + (1 - share) * in_bunches]
        return float(bottom + span * min(ends)), float(bottom + span * max(ends))

    def _wilson_end(self, side: int, value: float, bounds: Interval, most_samples: float) -> float:
        bottom, span = bounds[0], bounds[1] - bounds[0]
        share = (value - bottom) / span
        centre = min(1.0, max(0.0, share + self._shifts[side] / span))
        variance = (self.variance + self.unseen[side] ** 2) / span**2
        at = centre if self.unseen[side] else share
        if not 1e-12 < at < 1 - 1e-12:
            n = min(self.draws, self.size)
        else:
            n = at * (1 - at) / variance if variance > 1e-24 else self.size
        return bottom + span * wilson(centre, min(n, most_samples), critical_value(self.draws - 1))[side]


def jackknife_difference(
    delta: float, old: Influence, new: Influence, *, paired: bool, of_ranks: bool = False
) -> Difference | None:
    """A t test; None with too few draws. Paired influences must be over the same units."""
    if not (old.is_usable and new.is_usable):
        return None
    variance = new.less(old).variance if paired else old.variance + new.variance
    size, scale = min(old.size, new.size), max(old.scale, new.scale)
    freedom = min(old.draws, new.draws) - 1
    if of_ranks:
        found = with_unseen_errors(delta, variance, size, freedom, "jackknife")
    else:
        variance += scale**2 * unseen_variance(size)
        found = biased_student(delta, new.bias - old.bias, variance, freedom, "jackknife", scale / size)
    return with_unseen_group(found, delta, old, new)


def with_unseen_group(found: Difference, delta: float, old: Influence, new: Influence) -> Difference:
    """The same test, with an interval that allows for a hard group on which the runs differ.

    Runs that agree closely on the groups seen will hardly differ on another, which limits the allowance.
    """
    step = max(abs(move) for run in (old, new) for move in run.unseen_group or (0.0,))
    if not step:
        return found
    reach = critical_value(min(old.draws, new.draws) - 1) * step
    return found.allowing(delta, min(reach, 2 * (found.high - found.low)))


def with_unseen_tail(found: Difference, delta: float, draws: float) -> Difference:
    """The same test, with a wider interval for a metric at a threshold far out in the tail of the scores.

    The hardest groups place such a threshold, and no resampling shows where those that are missing would.
    """
    stretch = 1 + _FEW_FOR_A_TAIL / draws + _INTERVAL_STRETCH * _risk_of_no_hard_group(draws)
    return found.allowing(delta, math.sqrt(stretch**2 - 1) * (found.high - found.low) / 2)


def with_unseen_optimum(found: Difference, delta: float, draws: float) -> Difference:
    """As `with_unseen_tail`, and a more cautious test, for a metric at the best threshold in that tail.

    Its influence holds the threshold still, though one hard group more or less would move it far.
    """
    wide, stretch = with_unseen_tail(found, delta, draws), 1 + _TEST_STRETCH * _risk_of_no_hard_group(draws)
    if stretch == 1:
        return wide
    cautious = student(delta, found.variance * stretch**2, found.freedom, found.test, found.step)
    return replace(
        cautious.reaching(wide.low, wide.high), p=max(cautious.p, found.p), allowance=wide.allowance
    )


def _risk_of_no_hard_group(draws: float) -> float:
    """The chance that so many groups hold none of the hardest tenth, beyond the risk that any test takes."""
    return max(0.0, math.pow(0.9, draws) - SIGNIFICANCE)


def ratio_pulls(residuals: Floats, parts: Floats, whole: float) -> Floats:
    """The pulls on a ratio of sums, from each unit's residual above the line and its part of the `whole`."""
    rest = whole - parts
    return np.asarray(np.divide(residuals, rest, out=np.zeros(len(rest)), where=rest > 1e-12 * whole))
