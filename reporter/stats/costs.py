"""Sums of error rates at their prices: the value, its interval, and the test of a paired change."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reporter.stats.differences import Difference, student
from reporter.stats.intervals import Interval, proportion_interval


@dataclass(frozen=True)
class Pricing:
    """What errors cost, and how common positives are.

    `prices` are those of a miss and of a false accept. `prevalence` is the share of positives in use.
    """

    prices: tuple[float, float] | None = None
    prevalence: float | None = None

    def in_use(self, cells: Any) -> Any:
        """TP, FP, FN and TN, as numbers or arrays, with the positives brought to their share in use."""
        tp, fp, fn, tn = cells
        weight = positive_weight(self.prevalence, tp + fn, fp + tn)
        return tp * weight, fp, fn * weight, tn

    def mean_cost(self, cells: Any) -> Any:
        assert self.prices is not None
        tp, fp, fn, tn = self.in_use(cells)
        return (self.prices[0] * fn + self.prices[1] * fp) / (tp + fp + fn + tn)

    def of_part(self, whole: Sequence[float], part: Sequence[float]) -> "Pricing":
        """The pricing for a slice, from the positives and negatives of each.

        Its odds move as those of the whole do.
        """
        if self.prevalence is None or not all(whole):
            return self
        positives = part[0] * positive_weight(self.prevalence, *whole)
        return replace(self, prevalence=float(positives / (positives + part[1])) if all(part) else None)


def positive_weight(prevalence: float | None, positives: Any, negatives: Any) -> Any:
    """What a positive must weigh, beside a negative, to make up that share. It is 1 if a class is empty."""
    if prevalence is None:
        return 1
    has_both = (positives > 0) & (negatives > 0)
    return np.where(
        has_both, prevalence / (1 - prevalence) * negatives / np.where(has_both, positives, 1), 1
    )[()]


def sum_interval(rates: Iterable[tuple[float, float, float]]) -> Interval:
    """The interval of a sum of rates, each given as its weight, errors and samples.

    Their distances add in quadrature.
    """
    total, down, up = 0.0, 0.0, 0.0
    for weight, errors, samples in rates:
        rate, (low, high) = errors / samples, proportion_interval(errors, samples)
        total += weight * rate
        down, up = math.hypot(down, weight * (rate - low)), math.hypot(up, weight * (high - rate))
    return max(0.0, total - down), total + up


def paired_sum(delta: float, rates: Iterable[tuple[float, int, int, int]]) -> Difference | None:
    """The test of a change in a sum of rates.

    Each rate is its weight, and the samples broken, fixed and in all. None if none has any weight.
    One more of each change is counted, as a dear error that is rare may not have shown itself.
    """
    centre, variance, step = 0.0, 0.0, 0.0
    for weight, broken, fixed, samples in rates:
        up, down = (broken + 1) / (samples + 2), (fixed + 1) / (samples + 2)
        centre += weight * (up - down)
        variance += weight**2 * (up + down - (up - down) ** 2) / (samples + 2)
        step = max(step, weight / samples)
    if not variance:
        return None
    found = student(centre, variance, math.inf, "paired_sum", step)
    return replace(
        found,
        low=min(found.low, delta),
        high=max(found.high, delta),
        p=found.p if centre * delta > 0 else 1.0,
    )
