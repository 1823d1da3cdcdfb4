"""One-sided tests of whether a part of the samples has more hits than the rest, like with like."""

import math

import numpy as np
from numpy.typing import NDArray

from reporter.model.samples import Floats
from reporter.stats.jackknife import FEWEST_DRAWS, ratio_pulls


def stratified_p(hits: int, drawn: Floats, all_hits: Floats, all_rows: Floats) -> float:
    """Fisher's exact test within each stratum, summed over them. The part has `drawn` of each one's rows."""
    from scipy.special import gammaln

    fewest = np.maximum(0, drawn + all_hits - all_rows)
    is_free = fewest < np.minimum(drawn, all_hits)
    start, chances = int(fewest[~is_free].sum()), np.ones(1)
    for n, marked, whole, least in zip(
        *(each[is_free] for each in (drawn, all_hits, all_rows, fewest)), strict=True
    ):
        mean = n * marked / whole
        reach = 15 * math.sqrt(mean * (1 - marked / whole)) + 100
        k = np.arange(int(max(least, mean - reach)), int(min(n, marked, mean + reach)) + 1) + 1
        logs = -(gammaln(k) + gammaln(n - k + 2) + gammaln(marked - k + 2) + gammaln(whole - n - marked + k))
        masses = np.exp(logs - logs.max())
        chances = np.convolve(chances, masses / masses.sum())
        # Tails too thin to matter are cut, or many strata would make them very long.
        kept = np.flatnonzero(chances > 1e-60)
        start, chances = start + int(k[0]) - 1 + int(kept[0]), chances[kept[0] : kept[-1] + 1]
    return min(1.0, float(chances[max(0, hits - start) :].sum()))


def excess_scores(
    rows: Floats, hits: Floats, expected: Floats, variance: Floats, all_rows: float, all_hits: float
) -> Floats:
    """About the square of each part's z, where it has more hits than expected, and else 0.

    It is a likelihood ratio, which unlike p keeps its order however strong the evidence is.
    """
    from scipy.special import xlogy

    def table(first: Floats) -> NDArray[np.float64]:
        cells = first, rows - first, all_hits - first, all_rows - rows - all_hits + first
        return np.maximum(np.stack(cells, dtype=np.float64), 1e-9)

    seen, usual = table(hits), table(expected)
    deviance = 2 * xlogy(seen, seen / usual).sum(axis=0)
    within_strata = np.maximum(variance * (1 - rows / max(all_rows, 1)), 1e-9)
    return np.where(hits > expected + 1e-6, deviance / (1 / usual).sum(axis=0) / within_strata, 0)


def imbalance_scores(more: Floats, fewer: Floats) -> Floats:
    """As `excess_scores`, for McNemar's test."""
    from scipy.special import xlogy

    half = np.maximum((more + fewer) / 2, 1e-9)
    return np.where(more > fewer, 2 * (xlogy(more, more / half) + xlogy(fewer, fewer / half)), 0)


def gap_p(inside: tuple[Floats, Floats], outside: tuple[Floats, Floats]) -> float:
    """A t test that the mean inside is the higher. Each side has every independent unit's sum and weight."""
    from scipy.special import stdtr

    means, pulls, draws = [], [], []
    for totals, weights in (inside, outside):
        whole = float(weights.sum())
        if whole <= 0:
            return 1.0
        means.append(float(totals.sum()) / whole)
        pulls.append(ratio_pulls(totals - means[-1] * weights, weights, whole))
        draws.append(whole**2 / float(weights @ weights))
    if round(min(draws), 6) < FEWEST_DRAWS:
        return 1.0
    variance = float((pulls[0] - pulls[1]) @ (pulls[0] - pulls[1]))
    # A few units can agree by chance. Those wholly inside are taken to vary as much as the others.
    apart = float(inside[1][outside[1] <= 1e-9 * inside[1]].sum() / inside[1].sum())
    variance = max(variance, apart * float(pulls[1] @ pulls[1]) * (1 + draws[1] / draws[0]), 1e-300)
    return float(stdtr(min(draws) - 1, (means[1] - means[0]) / math.sqrt(variance)))
