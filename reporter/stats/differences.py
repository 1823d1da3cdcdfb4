"""Two-sided tests and 95% intervals for a difference, always candidate minus baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reporter.model.samples import Flags, Rows
from reporter.stats.intervals import Z, critical_value, proportion_interval
from reporter.stats.roc import Roc

SIGNIFICANCE = 0.05
# A change of this many standard errors is found four times in five.
_ERRORS_TO_DETECT = 2.8
_ENOUGH_FOR_DELONG = 30


@dataclass(frozen=True)
class Difference:
    """The interval and the test of a change.

    `error` is the standard error, and `step` how far one sample moves the value.
    With few degrees of `freedom`, `error` is that of a z test with an interval as wide.
    The `allowance` is what the interval leaves, beyond that, for groups that the sample lacks.
    """

    low: float
    high: float
    p: float
    test: str
    error: float
    step: float
    freedom: float = math.inf
    allowance: float = 0.0

    @property
    def variance(self) -> float:
        return (self.error * Z / critical_value(self.freedom)) ** 2

    def scaled(self, factor: float) -> "Difference":
        low, high, error, step = (factor * each for each in (self.low, self.high, self.error, self.step))
        return Difference(low, high, self.p, self.test, error, step, self.freedom, factor * self.allowance)

    def reaching(self, low: float, high: float) -> "Difference":
        """The same, with a wider interval and the same verdict: only an end that points away from 0 moves."""
        return replace(
            self,
            low=min(self.low, low) if self.low < 0 else self.low,
            high=max(self.high, high) if self.high > 0 else self.high,
        )

    def allowing(self, delta: float, allowance: float) -> "Difference":
        """The same, with an allowance added in quadrature to each end's distance from `delta`."""
        if not allowance:
            return self
        down, up = (math.hypot(end - delta, allowance) for end in (self.low, self.high))
        return replace(
            self.reaching(delta - down, delta + up), allowance=math.hypot(self.allowance, allowance)
        )

    def reconciled(self) -> "Difference":
        """The same, with one answer.

        Where p and the interval disagree about 0, the more cautious of them holds.
        """
        if self.p >= SIGNIFICANCE:
            return replace(self, low=min(self.low, 0.0), high=max(self.high, 0.0))
        return replace(self, p=SIGNIFICANCE) if self.low <= 0 <= self.high else self

    @property
    def detectable(self) -> float:
        """The smallest true change that this test set would show four times in five.

        A change brings disagreements of its own, so it takes about eight samples even where the runs agree.
        """
        return max(_ERRORS_TO_DETECT * self.error + self.step, _ERRORS_TO_DETECT**2 * self.step)

    def growth_needed(self, change: float) -> float:
        """How many times as large a test set would show this change four times in five."""
        return max((_ERRORS_TO_DETECT * self.error / change) ** 2, _ERRORS_TO_DETECT**2 * self.step / change)


def mcnemar_p(gained: int, lost: int) -> float:
    from scipy.special import betainc

    fewer, more = sorted((gained, lost))
    return 1.0 if fewer == more else min(1.0, 2 * float(betainc(more, fewer + 1, 0.5)))


def fisher_p(hits_a: int, n_a: int, hits_b: int, n_b: int) -> float:
    from scipy.special import gammaln

    hits, n = hits_a + hits_b, n_a + n_b
    if 0 in (n_a, n_b, hits, n - hits):
        return 1.0
    # Tables further than 40 standard deviations out weigh less than the smallest float.
    mean = hits * n_a / n
    reach = 40 * math.sqrt(mean * (1 - hits / n)) + 200
    first, last = max(0, hits - n_b, int(mean - reach)), min(hits, n_a, int(mean + reach))
    if not first <= hits_a <= last:
        return 0.0
    k = np.arange(first, last + 1) + 1
    logs = -(gammaln(k) + gammaln(n_a - k + 2) + gammaln(hits - k + 2) + gammaln(n_b - hits + k))
    weights = np.exp(logs - logs.max())
    return min(1.0, float(weights[logs <= logs[hits_a - first] + 1e-7].sum() / weights.sum()))


def least_paired_p(differing: int) -> float:
    """The p of an exact test when every sample on which two runs differ speaks for the same run."""
    return mcnemar_p(differing, 0)


def least_independent_p(n_a: int, n_b: int) -> float:
    """The p of an exact test when one run gets every sample right and the other none."""
    return fisher_p(0, n_a, n_b, n_b)


def paired_rates(gained: int, lost: int, n: int) -> Difference:
    """Exact McNemar, with Bonett and Price's interval."""
    up, down = (gained + 1) / (n + 2), (lost + 1) / (n + 2)
    half = Z * math.sqrt((up + down - (up - down) ** 2) / (n + 2))
    delta = (gained - lost) / n
    low, high = min(delta, max(-1.0, up - down - half)), max(delta, min(1.0, up - down + half))
    return Difference(low, high, mcnemar_p(gained, lost), "mcnemar", half / Z, 1 / n)


def independent_rates(hits_a: int, n_a: int, hits_b: int, n_b: int) -> Difference:
    """Fisher's exact test, with Newcombe's interval."""
    a, b = hits_a / n_a, hits_b / n_b
    (low_a, high_a), (low_b, high_b) = proportion_interval(hits_a, n_a), proportion_interval(hits_b, n_b)
    down, up = math.hypot(b - low_b, high_a - a), math.hypot(high_b - b, a - low_a)
    p = fisher_p(hits_a, n_a, hits_b, n_b)
    return Difference(b - a - down, b - a + up, p, "fisher", (down + up) / (2 * Z), 1 / min(n_a, n_b))


def normal_p(delta: float, variance: float) -> float:
    if delta == 0:
        return 1.0
    return math.erfc(abs(delta) / math.sqrt(2 * variance)) if variance > 0 else 0.0


def student(delta: float, variance: float, freedom: float, test: str, step: float) -> Difference:
    """A t test with `freedom` degrees of freedom, which is a z test if they are infinite."""
    from scipy.special import stdtr

    spread = math.sqrt(variance)
    half = critical_value(freedom) * spread
    p = normal_p(delta, variance) if math.isinf(freedom) else 2 * float(stdtr(freedom, -abs(delta) / spread))
    return Difference(delta - half, delta + half, p, test, half / Z, step, freedom)


def biased_student(
    delta: float, bias: float, variance: float, freedom: float, test: str, step: float
) -> Difference:
    """The same, where the truth may lie anywhere from `delta` to `delta` less its bias."""
    observed, corrected = (student(centre, variance, freedom, test, step) for centre in (delta, delta - bias))
    apart = (observed.low + observed.high) * (corrected.low + corrected.high) <= 0
    return replace(
        observed,
        low=min(observed.low, corrected.low),
        high=max(observed.high, corrected.high),
        p=1.0 if apart else max(observed.p, corrected.p),
    )


def unseen_variance(n: float) -> float:
    """What one more disagreement each way among n samples would add; it keeps small samples honest."""
    return 2 / (n + 2) ** 2


def paired_auc_variance(truth: Flags, points: Sequence[Rows], rocs: Sequence[Roc]) -> float:
    """DeLong's variance of the difference between two AUCs, from each sample's point on each curve."""
    variance = 0.0
    placements = [roc.placements() for roc in rocs]
    for side, rows in enumerate((truth, ~truth)):
        old, new = (
            placed[side][run_points[rows] - 1] for placed, run_points in zip(placements, points, strict=True)
        )
        variance += float(np.var(new - old, ddof=1)) / len(new)
    return variance


def with_unseen_errors(
    delta: float, variance: float, smaller_class: float, freedom: float, test: str
) -> Difference:
    """A test of two AUCs, with an interval that allows for disagreements that the sample did not show.

    Near 1 that allowance would swamp every real gain. With enough samples it therefore leaves p alone, and
    the end of a clear change that is nearer to 0.
    """
    wide = student(delta, variance + unseen_variance(smaller_class), freedom, test, 1 / smaller_class)
    # No spread at all says that the sample is too small to measure it, not that the result is certain.
    if smaller_class < _ENOUGH_FOR_DELONG or variance < 1e-30:
        return wide
    # One sample moves an AUC by its share of the pairs that are out of order, which the variance holds.
    narrow = student(delta, variance, freedom, test, 0.0)
    return replace(
        narrow,
        low=narrow.low if narrow.low > 0 else wide.low,
        high=narrow.high if narrow.high < 0 else wide.high,
    )


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    stepped = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(1, np.maximum.accumulate(stepped))
    return [float(p) for p in corrected]


def odds_ratios_differ_p(first: tuple[int, int, int, int], second: tuple[int, int, int, int]) -> float:
    """Woolf's test of whether two groups changed alike. Each is (hits, n) before, then (hits, n) after."""
    cells = np.array([(a, n_a - a, b, n_b - b) for a, n_a, b, n_b in (first, second)]) + 0.5
    if 0 in (*first[1::2], *second[1::2]):
        return 1.0
    log_ratios = np.log(cells) @ (-1, 1, 1, -1)
    return normal_p(float(log_ratios[0] - log_ratios[1]), float((1 / cells).sum()))


def poisson_rates_p(events_a: int, exposure_a: float, events_b: int, exposure_b: float) -> float:
    """The exact test of two rates of independent events: given their number, each falls on one side."""
    from scipy.special import bdtr

    events, share = events_a + events_b, exposure_a / (exposure_a + exposure_b)
    return min(1.0, 2 * float(min(bdtr(events_a, events, share), bdtr(events_b, events, 1 - share))))
