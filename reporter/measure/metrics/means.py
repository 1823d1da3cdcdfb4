"""Metrics that give each sample a number of its own, and take the mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from reporter.measure.evidence import E, Evidence, Pair
from reporter.measure.forecasts import Forecasts
from reporter.measure.metrics.base import Metric, UndefinedError
from reporter.measure.sampling import Units, rounded
from reporter.model.estimate import Estimate
from reporter.model.samples import Flags, Floats
from reporter.stats import intervals
from reporter.stats.differences import Difference, independent_rates, paired_rates
from reporter.stats.jackknife import Influence, ratio_pulls


def rate_estimate(hits: float, n: float) -> Estimate:
    return Estimate(hits / n, *intervals.proportion_interval(hits, n), "wilson")


def rate_difference(old: Flags, new: Flags, *, paired: bool) -> Difference:
    """The test of two rates, from whether each sample counts towards the rate."""
    if paired:
        return paired_rates(int((new & ~old).sum()), int((old & ~new).sum()), len(new))
    return independent_rates(int(old.sum()), len(old), int(new.sum()), len(new))


def mean_influence(values: Floats | Flags, mean: float, whole: float, units: Units, size: float) -> Influence:
    """The influence of the weighted mean of a value for each row. `whole` is the weight of all rows."""
    pulls = ratio_pulls(units.totals(values[units.rows] - mean), units.sizes, whole)
    influence = Influence(pulls, units.copies, units.draws(units.sizes), size)
    if units.owners is None or values.dtype != bool:
        return influence
    return influence.among_groups(mean, (0.0, 1.0), of_trials=units.of_trials)


def _influence(evidence: Evidence, values: Floats | Flags, units: Units) -> Influence:
    whole = evidence.total_weight
    return mean_influence(values, evidence.mean(values), whole, units, whole / evidence.heavy_weight)


def _mean(evidence: Evidence, values: Floats | Flags) -> float:
    if not evidence.total_weight:
        raise UndefinedError("no_samples")
    return evidence.mean(values)


@dataclass(frozen=True)
class ShareOfRows(Metric[E]):
    """The share of samples for which something `holds`."""

    holds: Callable[[E], Flags]

    def value(self, evidence: E) -> float:
        share = _mean(evidence, self.holds(evidence))
        return share if evidence.sampling.weights is None else rounded(share)

    def influence(self, evidence: E, units: Units) -> Influence:
        holds = self.holds(evidence)
        influence = _influence(evidence, holds, units)
        return replace(influence, unseen=evidence.unseen_shifts(evidence.mean(holds), influence.size))

    def exact_interval(self, evidence: E, value: float) -> Estimate | None:
        is_weighted = evidence.sampling.weights is not None
        return None if is_weighted else rate_estimate(round(value * len(evidence)), len(evidence))

    def exact_test(self, pair: Pair[E], delta: float) -> Difference:
        return rate_difference(*map(self.holds, pair), paired=pair.paired)


def _forecasts(evidence: Evidence) -> Forecasts:
    if evidence.forecasts is None:
        raise UndefinedError("not_probabilities")
    return evidence.forecasts


@dataclass(frozen=True)
class Loss(Metric[Evidence]):
    """The mean of `losses`. Its interval and test allow for one `large` loss that the samples missed."""

    losses: Callable[[Forecasts], Floats]
    large: Callable[[Forecasts], float]

    def value(self, evidence: Evidence) -> float:
        return _mean(evidence, self.losses(_forecasts(evidence)))

    def influence(self, evidence: Evidence, units: Units) -> Influence:
        forecasts = _forecasts(evidence)
        return replace(_influence(evidence, self.losses(forecasts), units), scale=self.large(forecasts))

    def exact_interval(self, evidence: Evidence, value: float) -> Estimate | None:
        if evidence.sampling.weights is not None:
            return None
        forecasts, n = _forecasts(evidence), len(evidence)
        losses = self.losses(forecasts)
        large = max(self.large(forecasts), float(losses.max()))
        # The lower end allows for one sample with no loss, as the upper does for a large one.
        variance = (float(losses.var()) + value**2 / n) / n
        low, high = intervals.gamma_interval(value, variance, large / n)
        return Estimate(value, min(low, value), high, "gamma")


class Brier(Loss):
    def estimate(self, evidence: Evidence) -> Estimate:
        """The estimate, with its interval cut at `large`, as no sample can lose more."""
        found = super().estimate(evidence)
        if found.value is None or found.high is None:
            return found
        return replace(found, high=max(found.value, min(found.high, self.large(_forecasts(evidence)))))


class CalibrationError(Metric[Evidence]):
    def value(self, evidence: Evidence) -> float:
        if not evidence.total_weight:
            raise UndefinedError("no_samples")
        return _forecasts(evidence).calibration_error


UNANSWERED: ShareOfRows[Evidence] = ShareOfRows(
    "unanswered", lambda evidence: evidence.lacks_answer, higher_is_better=False, only_if_any=True
)
_A_LOSS: dict[str, Any] = {"higher_is_better": False, "unit": "number", "bounds": (0.0, math.inf)}
OF_PROBABILITIES = (
    Loss("log_loss", lambda each: each.log_losses, lambda _: 4.0, **_A_LOSS),
    Brier("brier", lambda each: each.squared_errors, lambda each: each.largest_squared_error, **_A_LOSS),
    # A sum of absolute gaps is above 0 even for a perfect model, by an amount that depends on its scores.
    CalibrationError("ece", **_A_LOSS, has_interval=False, has_test=False),
)
