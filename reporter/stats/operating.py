"""Which point of a curve a threshold rule picks. Curves run along the last axis, so draws go in at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.model.criteria import ThresholdRule
from reporter.model.samples import Totals
from reporter.stats.costs import Pricing, positive_weight
from reporter.stats.roc import at_points, error_gap

# Sums of weights are rounded, and must still meet a budget that they equal.
ROUNDING = 1 + 2e-13


def choose_point(
    rule: ThresholdRule, tp: Totals, fp: Totals, hours: float | Totals | None, pricing: Pricing | None = None
) -> NDArray[Any]:
    """The index that a fitted rule picks; 0, which accepts nothing, when no score meets its budget."""
    positives, negatives = tp[..., -1:], fp[..., -1:]
    if rule.kind == "eer":
        return np.asarray(np.abs(error_gap(tp, fp))[..., 1:].argmin(axis=-1) + 1)
    weight = positive_weight(pricing.prevalence if pricing else None, positives, negatives)
    if rule.kind == "f1":
        return np.asarray((tp / (tp + fp / weight + positives))[..., 1:].argmax(axis=-1) + 1)
    if rule.kind == "cost":
        assert pricing is not None and pricing.prices is not None
        costs = pricing.prices[0] * weight * (positives - tp) + pricing.prices[1] * fp
        return np.asarray((costs <= costs.min(axis=-1, keepdims=True) * ROUNDING).argmax(axis=-1))
    if rule.kind == "precision":
        is_precise = (tp > 0) & (tp * weight * ROUNDING >= rule.value * (tp * weight + fp))
        return np.asarray(np.where(is_precise, tp, 0).argmax(axis=-1))
    if rule.kind == "frr":
        strictest = np.maximum(((positives - tp) / positives <= rule.value * ROUNDING).argmax(axis=-1), 1)
        equally_safe = (fp <= at_points(fp, strictest)[..., None]).sum(axis=-1) - 1
        return np.asarray(np.where(negatives[..., 0] > 0, equally_safe, strictest))
    exposure = hours if rule.kind == "fa_per_hour" else negatives
    assert exposure is not None
    loosest = (fp / exposure <= rule.value * ROUNDING).sum(axis=-1) - 1
    # Where nothing is caught, the first sample is still accepted. One of no weight is no sample.
    needed = np.maximum(loosest_needed(tp, loosest), np.minimum((tp + fp <= 0).sum(axis=-1), loosest))
    return np.asarray(np.where(positives[..., 0] > 0, needed, loosest))


def loosest_needed(tp: Totals, loosest: NDArray[Any]) -> NDArray[Any]:
    """The first point that catches as much as the loosest one allowed."""
    equally_sensitive = np.maximum((tp < at_points(tp, loosest)[..., None]).sum(axis=-1), 1)
    return np.asarray(np.minimum(equally_sensitive, loosest))
