"""95% intervals for one run's metrics."""

import math
from functools import lru_cache

import numpy as np

from reporter.model.samples import Floats

Z = 1.959963984540054
Interval = tuple[float, float]


def critical_value(freedom: float) -> float:
    """Student's t for 95%."""
    if math.isinf(freedom):
        return Z
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def wilson(rate: float, n: float, z: float = Z) -> Interval:
    shrink = 1 + z**2 / n
    centre = (rate + z**2 / (2 * n)) / shrink
    half = z * math.sqrt(max(rate * (1 - rate), 0) / n + z**2 / (4 * n**2)) / shrink
    return (0.0 if rate <= 0 else centre - half), (1.0 if rate >= 1 else centre + half)


def proportion_interval(hits: float, n: float) -> Interval:
    """Wilson's interval, but exact and one-sided next to a count of 1, where it covers only 84%."""
    low, high = wilson(hits / n, n)
    rarest = 1 - 0.95 ** (1 / n)
    return (rarest if hits == 1 else low), (1 - rarest if hits == n - 1 else high)


def f1_interval(tp: float, errors: float) -> Interval:
    """F1's interval.

    F1 is a rising function of the proportion TP / (TP + FP + FN), so Wilson's interval carries over.
    """
    low, high = proportion_interval(tp, tp + errors)
    return 2 * low / (1 + low), 2 * high / (1 + high)


@lru_cache(maxsize=32)  # each metric, and often several thresholds, ask with the same cells
def dirichlet_draws(cells: tuple[float, ...]) -> Floats:
    """Plausible cell shares, a row a cell, under Jeffreys' prior. Seeded, so a report never changes."""
    return np.random.default_rng(0).dirichlet(np.add(cells, 0.5), 4000).T


def percentile_interval(draws: Floats, value: float) -> Interval:
    """The middle 95% of the draws, stretched to hold a `value` at the edge of its range."""
    ordered = np.sort(draws)
    tail = len(ordered) // 40
    return min(float(ordered[tail]), value), max(float(ordered[-1 - tail]), value)


def auc_interval(auc: float, variance: float, positives: float, negatives: float) -> Interval:
    """The hull of Newcombe's score interval and DeLong's on the logit scale; each covers the other's gap."""
    size = (positives + negatives) / 2

    def is_plausible(truth: float) -> bool:
        shape = 1 + (size - 1) * ((1 - truth) / (2 - truth) + truth / (1 + truth))
        return (auc - truth) ** 2 <= Z**2 * truth * (1 - truth) * shape / (positives * negatives)

    ends = []
    for outside in (0.0, 1.0):
        inside = auc
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        ends.append(inside)
    if 0 < auc < 1:
        logit, half = math.log(auc / (1 - auc)), Z * math.sqrt(variance) / (auc * (1 - auc))
        ends += [(1 + math.tanh(end / 2)) / 2 for end in (logit - half, logit + half)]
    return min(ends), max(ends)


def eer_interval(eer: float, frr: Floats, far: Floats, positives: float, negatives: float) -> Interval:
    """Every rate e that some point of the curve could show as both FRR and FAR, by the score test.

    A point allows e where positives (FRR - e)² + negatives (FAR - e)² ≤ Z² e (1 - e).
    """
    gap, reach = far - frr, Z / 2 * math.sqrt(1 / positives + 1 / negatives)
    first, last = np.searchsorted(gap, (-reach, reach))
    # The curve's corners near the crossing, and points between them, for ties.
    gaps = np.concatenate((gap[first:last], np.linspace(-reach, reach, 201).clip(-1, 1)))
    near = slice(max(first - 1, 0), last + 1)
    frr, far = (np.interp(gaps, gap[near], rates[near]) for rates in (frr, far))
    weight, middle = positives + negatives + Z**2, positives * frr + negatives * far + Z**2 / 2
    room = middle**2 - weight * (positives * frr**2 + negatives * far**2)
    middle, half = middle[room >= 0] / weight, np.sqrt(room[room >= 0]) / weight
    low, high = (middle - half).min(initial=eer), (middle + half).max(initial=eer)
    return max(0.0, float(low)), min(1.0, float(high))


def gamma_interval(mean: float, variance: float, step: float) -> Interval:
    """Fay and Feuer's interval, for a mean that is not negative. Its upper end allows for one more `step`."""
    from scipy.special import gammaincinv

    spread = variance > 1e-20 * mean**2 and mean > 0
    low = variance / mean * gammaincinv(mean**2 / variance, 0.025) if spread else mean
    mean, variance = mean + step, variance + step**2
    return float(low), float(variance / mean * gammaincinv(mean**2 / variance, 0.975))


def poisson_interval(events: float, exposure: float) -> Interval:
    """Garwood's exact interval for events per unit of exposure."""
    from scipy.special import gammaincinv

    low = gammaincinv(events, 0.025) if events else 0.0
    return float(low / exposure), float(gammaincinv(events + 1, 0.975) / exposure)
