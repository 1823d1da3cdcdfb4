"""The uncertainty of a mean over seeds, folds and test sets, and what it takes to lead a field."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from reporter.model.samples import Floats
from reporter.stats.differences import SIGNIFICANCE

_NORMAL = NormalDist()


class Noise(NamedTuple):
    """A variance, and the degrees of freedom with which it is known."""

    variance: float = 0.0
    freedom: float = math.inf

    def of_mean(self, terms: int) -> "Noise":
        """The noise of a mean, from that of a sum."""
        return Noise(self.variance / terms**2, self.freedom)


def independent(noises: Iterable[Noise]) -> Noise:
    """The noise of a sum, with Satterthwaite's degrees of freedom."""
    noises = list(noises)
    variance = sum(each.variance for each in noises)
    doubt = sum((each.variance / variance) ** 2 / each.freedom for each in noises) if variance else 0
    return Noise(variance, 1 / doubt if doubt else math.inf)


def dependent(noises: Iterable[Noise]) -> Noise:
    """The noise of a sum whose terms may move together: the most that it can be."""
    noises = [each for each in noises if each.variance]
    spread = sum(math.sqrt(each.variance) for each in noises)
    return Noise(spread**2, min((each.freedom for each in noises), default=math.inf))


def of_seeds(values: Sequence[float] | Floats) -> Noise:
    """The noise of their mean. One seed shows none."""
    count = len(values)
    return Noise(float(np.var(values, ddof=1)) / count, count - 1) if count > 1 else Noise()


def of_folds(values: Sequence[float] | Floats, tested_share: float) -> Noise:
    """The noise of their mean, with Nadeau and Bengio's allowance for training sets that overlap.

    `tested_share` is the share of all samples that one fold holds.
    """
    count = len(values)
    if count < 2:
        return Noise()
    # Folds that are nearly all the same samples are no cross-validation; the allowance stays finite for them.
    share = min(max(tested_share, 1 / count), 0.9)
    return Noise(float(np.var(values, ddof=1)) * (1 / count + share / (1 - share)), count - 1)


def level_among(candidates: int) -> float:
    """The two-sided p under which a candidate is behind the leader.

    The true best is then dropped at most one time in twenty. For two, it is a comparison's own level.
    """
    return 2 * SIGNIFICANCE / max(2, candidates - 1)


def harder_to_detect(level: float) -> float:
    """How many times as large a difference must be to be found four times in five at this level."""
    strict, usual = (_NORMAL.inv_cdf(1 - each / 2) + _NORMAL.inv_cdf(0.8) for each in (level, SIGNIFICANCE))
    return strict / usual


def flattery(variances: Sequence[float]) -> float:
    """How far luck lifts the best of equals, from the variance of its lead over each of the others."""
    count = len(variances) + 1
    if count < 2:
        return 0.0
    return _NORMAL.inv_cdf((count - 0.375) / (count + 0.25)) * math.sqrt(float(np.mean(variances)) / 2)
