"""The mean cost of a decision, at the team's price for each error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reporter.errors import InputError
from reporter.measure.classification import MulticlassEvidence
from reporter.measure.confusion import Tally
from reporter.measure.detection import BinaryEvidence
from reporter.measure.evidence import Pair
from reporter.measure.metrics.base import Metric, UndefinedError
from reporter.measure.metrics.counts import FN, FP, NEGATIVES, POSITIVES, Cells, CountMetric
from reporter.measure.metrics.means import mean_influence
from reporter.measure.sampling import Units, kish_size
from reporter.measure.scorecard import NoModel
from reporter.model.costs import FALSE_ACCEPT, MISS, classes_of
from reporter.model.criteria import Criteria
from reporter.model.estimate import Estimate
from reporter.model.samples import Floats
from reporter.stats.costs import Pricing, paired_sum, sum_interval
from reporter.stats.differences import Difference
from reporter.stats.jackknife import FEWEST_DRAWS, Influence


def pricing_of(criteria: Criteria) -> Pricing:
    """The prices and the prevalence for a binary run."""
    costs = dict(criteria.costs)
    if costs and MISS not in costs:
        raise InputError(
            f"--cost {criteria.costs[0][0]} is for several classes, and this run is binary. "
            "Give --cost miss=AMOUNT and --cost false_accept=AMOUNT.",
            code="cost",
            option="--cost",
        )
    return Pricing((costs[MISS], costs[FALSE_ACCEPT]) if costs else None, criteria.prevalence)


def class_prices(criteria: Criteria, classes: Sequence[str]) -> dict[tuple[int, int], float]:
    """The prices for a multi-class run, by the places of the true and the predicted class."""
    if criteria.prevalence is not None:
        raise InputError(
            "--prevalence is the share of one positive class. Name that with --positive CLASS.",
            code="binary_only",
            option="--prevalence",
        )
    named = ((classes_of(error, classes), amount) for error, amount in criteria.costs)
    prices = {(classes.index(true), classes.index(predicted)): amount for (true, predicted), amount in named}
    if prices and len(prices) == len(classes) * (len(classes) - 1) and not any(prices.values()):
        raise InputError(
            "--cost: if no error costs anything, every model is as good as any other.",
            code="cost",
            option="--cost",
        )
    return prices


@dataclass(frozen=True)
class _PricedClass:
    """The positives or the negatives. `weight` is the mean cost if every one of them were decided wrongly."""

    cells: Cells
    error: int
    samples: int
    weight: float


def _priced_classes(tally: Tally) -> list[_PricedClass]:
    assert tally.pricing.prices is not None
    totals = tally.in_use.totals
    both = zip((POSITIVES, NEGATIVES), (FN, FP), tally.pricing.prices, strict=True)
    return [
        _PricedClass(cells, error, samples, price * sum(totals[cell] for cell in cells) / totals.total)
        for cells, error, price in both
        if (samples := int(sum(tally.counts[cell] for cell in cells)))
    ]


@dataclass(frozen=True)
class Cost(CountMetric):
    """The mean cost of a binary decision.

    At the cheapest threshold it is cross-fitted, as the least of many noisy costs is too low.
    """

    def settles_trade(self, criteria: Criteria) -> bool:
        return bool(criteria.costs)

    def formula(self, cells: Any) -> Any:
        """The mean cost with every error at 1."""
        return Pricing((1, 1)).mean_cost(cells)

    def formula_for(self, tally: Tally) -> Callable[[Any], Any]:
        return tally.pricing.mean_cost

    def _rounded(self, tally: Tally) -> float:
        if tally.pricing.prices is None:
            raise UndefinedError("no_costs")
        return super()._rounded(tally.held_out or tally)

    def value_of(self, tally: Tally) -> float:
        if not tally.totals.total:
            raise UndefinedError("no_samples")
        return float(tally.pricing.mean_cost(tally.totals))

    def interval_of(self, tally: Tally, value: float) -> Estimate:
        rates = ((each.weight, tally.counts[each.error], each.samples) for each in _priced_classes(tally))
        low, high = sum_interval(rates)
        return Estimate(value, min(low, value), max(high, value), "wilson_sum")

    def _interval_at_prevalence(self, tally: Tally, value: float) -> Estimate:
        return self.interval_of(tally, value)

    def estimate_of(self, tally: Tally) -> Estimate:
        if tally.held_out is None:
            return super().estimate_of(tally)
        fitted = super().estimate_of(replace(tally, held_out=None, errors_avoided=0))
        held_out = super().estimate_of(tally.held_out)
        if fitted.low is None or fitted.high is None or held_out.low is None or held_out.high is None:
            return replace(held_out, low=None, high=None)
        low, high = min(fitted.low, held_out.low), max(fitted.high, held_out.high)
        return Estimate(held_out.value, low, high, "cross_fitted")

    def influence(self, evidence: BinaryEvidence, units: Units) -> Influence:
        return super().influence(_as_new_samples(evidence), units)

    def _influence(self, tally: Tally, by_unit: Floats, copies: Floats, *, plain: bool) -> Influence:
        totals, classes = np.array(tally.totals, float)[:, None], _priced_classes(tally)
        with np.errstate(invalid="ignore", divide="ignore"):
            pulls = tally.pricing.mean_cost(totals) - tally.pricing.mean_cost(np.maximum(totals - by_unit, 0))
        scale = sum(each.weight for each in classes) or 1.0
        step = max(each.weight / each.samples for each in classes) or 1.0
        # A class of a few samples is allowed for by `step`, and must not leave the other untested.
        sizes = [by_unit[list(each.cells)].sum(axis=0) for each in classes if each.samples >= FEWEST_DRAWS]
        draws = math.inf if plain else min(kish_size(each, copies) for each in (*sizes, by_unit.sum(axis=0)))
        return Influence(pulls, copies, draws, scale / step, scale)

    def exact_test(self, pair: Pair[BinaryEvidence], delta: float) -> Difference | None:
        if not pair.paired:
            return None
        rates = []
        for each in _priced_classes(pair.new.tally):
            before, after = (run.outcomes == each.error for run in pair)
            rates.append(
                (each.weight, int((after & ~before).sum()), int((before & ~after).sum()), each.samples)
            )
        return paired_sum(delta, rates)

    def difference(self, pair: Pair[BinaryEvidence], delta: float) -> Difference | None:
        """The test of a change in cost.

        At the cheapest threshold, the decisions as they were made and the held-out ones must agree.
        """
        if not any(run.tally.held_out for run in pair):
            return super().difference(pair, delta)
        old, new = (replace(run, threshold=None) for run in pair)
        fitted_delta = self.value(new) - self.value(old)
        fitted = super().difference(Pair(old, new, pair.paired), fitted_delta)
        old, new = (replace(_as_new_samples(run), threshold=None) for run in pair)
        held_out = super().difference(Pair(old, new, pair.paired), delta)
        if fitted is None or held_out is None:
            return None
        low, high = min(fitted.low, held_out.low), max(fitted.high, held_out.high)
        p = max(fitted.p, held_out.p) if fitted_delta * delta > 0 else 1.0
        return replace(held_out, low=low, high=high, p=p, test="cross_fitted")


def _as_new_samples(evidence: BinaryEvidence) -> BinaryEvidence:
    return evidence.held_out if evidence.tally.held_out else evidence


def no_binary_model(evidence: BinaryEvidence) -> NoModel | None:
    """The cheaper of always no and always yes."""
    tally = evidence.tally
    if COST.reading(tally) is None:
        return None
    positives, negatives = tally.totals.positives, tally.totals.negatives
    cells = (0, 0, positives, negatives), (positives, negatives, 0, 0)
    answers = (
        NoModel(name, float(tally.pricing.mean_cost(each)))
        for name, each in zip(evidence.classes, cells, strict=True)
    )
    return min(answers, key=lambda answer: answer.cost)


@dataclass(frozen=True)
class ClassCost(Metric[MulticlassEvidence]):
    """The mean cost of a decision among several classes.

    Errors of one price make one rate, as misses and false accepts do in a binary run.
    """

    def settles_trade(self, criteria: Criteria) -> bool:
        return bool(criteria.costs)

    def value(self, evidence: MulticlassEvidence) -> float:
        if not evidence.prices:
            raise UndefinedError("no_costs")
        if not evidence.total_weight:
            raise UndefinedError("no_samples")
        return evidence.mean(evidence.costs)

    def influence(self, evidence: MulticlassEvidence, units: Units) -> Influence:
        whole = evidence.total_weight
        found = mean_influence(
            evidence.costs, self.value(evidence), whole, units, whole / evidence.heavy_weight
        )
        return replace(found, scale=max(_amounts(evidence)))

    def exact_interval(self, evidence: MulticlassEvidence, value: float) -> Estimate | None:
        if evidence.sampling.weights is not None:
            return None
        rates = ((each, int((evidence.costs == each).sum()), len(evidence)) for each in _amounts(evidence))
        low, high = sum_interval(rates)
        return Estimate(value, min(low, value), max(high, value), "wilson_sum")

    def exact_test(self, pair: Pair[MulticlassEvidence], delta: float) -> Difference | None:
        if not pair.paired:
            return None
        rates = []
        for amount in _amounts(pair.new):
            before, after = (run.costs == amount for run in pair)
            rates.append((amount, int((after & ~before).sum()), int((before & ~after).sum()), len(after)))
        return paired_sum(delta, rates)


def _amounts(evidence: MulticlassEvidence) -> list[float]:
    return sorted({1.0, *evidence.prices.values()} - {0.0})


def no_multiclass_model(evidence: MulticlassEvidence) -> NoModel | None:
    """The cheapest class to give every sample."""
    table = evidence.confusion.totals
    if not (evidence.prices and table.total):
        return None
    costs = np.where(table.support > 0, table.total - table.support, np.inf)
    for (true, predicted), amount in evidence.prices.items():
        costs[predicted] += (amount - 1) * table.support[true]
    return NoModel(evidence.classes[int(costs.argmin())], max(0.0, float(costs.min() / table.total)))


_A_COST: dict[str, Any] = {
    "higher_is_better": False,
    "unit": "cost",
    "bounds": (0.0, math.inf),
    "of_decisions": True,
}
COST = Cost("cost", **_A_COST, parameters=("costs", "prevalence"))
CLASS_COST = ClassCost("cost", **_A_COST, parameters=("costs", "prevalence"))
