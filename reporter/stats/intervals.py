"""95% intervals for one run's metrics."""

import math

import numpy as np

from reporter.model.samples import Floats

Z = 1.959963984540054
Interval = tuple[float, float]


def wilson(rate: float, n: float) -> Interval:
    shrink = 1 + Z**2 / n
    centre = (rate + Z**2 / (2 * n)) / shrink
    half = Z * math.sqrt(max(rate * (1 - rate), 0) / n + Z**2 / (4 * n**2)) / shrink
    return (0.0 if rate <= 0 else centre - half), (1.0 if rate >= 1 else centre + half)


def proportion_interval(hits: int, n: int) -> Interval:
    """Wilson's, but exact and one-sided next to a count of 1, where Wilson's coverage falls to 84%."""
    low, high = wilson(hits / n, n)
    rarest = 1 - 0.95 ** (1 / n)
    return (rarest if hits == 1 else low), (1 - rarest if hits == n - 1 else high)


def f1_interval(tp: int, errors: int) -> Interval:
    """F1 is a rising function of the proportion TP / (TP + FP + FN), so Wilson's interval carries over."""
    low, high = proportion_interval(tp, tp + errors)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def dirichlet_draws(cells: tuple[int, ...]) -> Floats:
    """Plausible cell shares, a row a cell, under Jeffreys' prior. Seeded, so a report never changes."""
    return np.random.default_rng(0).dirichlet(np.add(cells, 0.5), 4000).T


def percentile_interval(draws: Floats, value: float) -> Interval:
    """Stretched to hold `value`, which can lie at the edge of its range where no draw does."""
    ordered = np.sort(draws)
    tail = len(ordered) // 40
    return min(float(ordered[tail]), value), max(float(ordered[-1 - tail]), value)


def auc_interval(auc: float, variance: float, positives: int, negatives: int) -> Interval:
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


def mean_loss_interval(losses: Floats, largest_possible: float) -> Interval:
    """Fay and Feuer's gamma interval, whose upper end allows for one large loss that the sample missed."""
    from scipy.special import gammaincinv

    n = len(losses)
    mean, variance, step = float(losses.mean()), float(losses @ losses) / n**2, largest_possible / n
    low = variance / mean * gammaincinv(mean**2 / variance, 0.025) if variance > 0 else 0.0
    mean, variance = mean + step, variance + step**2
    return float(low), float(variance / mean * gammaincinv(mean**2 / variance, 0.975))


def poisson_interval(events: int, exposure: float) -> Interval:
    """Garwood's exact interval for events per unit of exposure."""
    from scipy.special import gammaincinv

    low = gammaincinv(events, 0.025) if events else 0.0
    return float(low / exposure), float(gammaincinv(events + 1, 0.975) / exposure)
