"""Turning a threshold rule into a number."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context

import numpy as np

from reporter.errors import InputError
from reporter.measure.confusion import BinaryCounts
from reporter.model.criteria import ThresholdRule
from reporter.stats.costs import Pricing
from reporter.stats.intervals import Z
from reporter.stats.operating import choose_point
from reporter.stats.roc import Roc

# Exposure, in units of 1 / budget, at which a test with no error has its 95% interval within the budget.
_ERRORS_EXPECTED = {"far": Z**2, "frr": Z**2, "fa_per_hour": -math.log(0.025)}


@dataclass(frozen=True)
class Threshold:
    """The number that a rule arrived at.

    `value` is in the file's own units, and None where a rule could accept nothing.
    `short` has fewer digits and gives the same decisions. `point` is its place on the run's full ROC.
    `needed` is the number of samples or hours that the rule's budget calls for, where the test set has fewer.
    """

    rule: ThresholdRule
    value: float | None
    short: float | None
    point: int
    needed: int | None = None


def find_threshold(
    rule: ThresholdRule, roc: Roc, sign: int, hours: float | None, pricing: Pricing | None = None
) -> Threshold:
    """The threshold that a rule gives.

    `roc` is that of the file's scores times `sign`, which is -1 where lower scores are positive.
    `hours` are weighted as the curve's counts are.
    """
    if not rule.is_fitted:
        return Threshold(rule, rule.value, rule.value, roc.point_at(sign * rule.value))
    if rule.kind == "cost" and not (pricing and pricing.prices):
        raise InputError(
            "--threshold cost needs a binary run and the cost of each error, "
            "such as --cost miss=50 --cost false_accept=1.",
            code="needs_costs",
            option="--threshold",
        )
    _check_fittable(rule, roc, hours)
    point = int(choose_point(rule, roc.tp, roc.fp, hours, pricing))
    needed = _exposure_needed(rule, roc, hours)
    if point == 0:
        return Threshold(rule, None, None, 0, needed)
    # By way of text, so that a float32 0.7 is reported as 0.7.
    value = sign * float(str(roc.thresholds[point])) + 0.0
    return Threshold(rule, value, short_threshold(roc, point, sign), point, needed)


def errors_avoided(threshold: Threshold | None, counts: BinaryCounts) -> int:
    """How many errors of each kind a threshold may have dodged by being chosen on the samples it judges.

    Any rule settles just on the right side of a sample. An optimum also seeks out a lucky stretch of the
    curve, and that gain grows as the cube root of the errors.
    """
    if threshold is None or not threshold.rule.is_fitted or threshold.value is None:
        return 0
    return max(1, round(0.5 * (counts.fp + counts.fn) ** (1 / 3))) if threshold.rule.is_optimum else 1


def with_fewer_digits(threshold: Threshold, roc: Roc, sign: int) -> Threshold:
    """The threshold with a short form, for a number that no one typed, such as another run's."""
    assert threshold.value is not None
    for cut in rounded_down(repr(sign * threshold.value)):
        if roc.point_at(cut) == threshold.point:
            return replace(threshold, short=sign * cut + 0.0)
    return threshold


def short_threshold(roc: Roc, point: int, sign: int) -> float:
    """A real point's threshold, cut to the fewest digits (3 or more) that keep its decisions."""
    exact = roc.thresholds[point]
    below = roc.thresholds[point + 1] if point + 1 < len(roc.thresholds) else -math.inf
    lowest = float(np.finfo(exact.dtype).min)
    for cut in rounded_down(str(exact)):
        if cut >= lowest and below < exact.dtype.type(cut) <= exact:
            return sign * cut + 0.0
    return sign * float(exact) + 0.0


def rounded_down(number: str) -> Iterator[float]:
    """The number rounded down to three digits, then four, and so on."""
    return (float(Context(digits, ROUND_FLOOR).create_decimal(number)) for digits in range(3, 17))


def _check_fittable(rule: ThresholdRule, roc: Roc, hours: float | None) -> None:
    lacking = None
    if not roc.positives and rule.kind in ("eer", "f1", "frr", "cost", "precision"):
        lacking = "positive"
    elif not roc.negatives and rule.kind in ("eer", "far", "fa_per_hour", "cost"):
        lacking = "negative"
    if lacking:
        raise InputError(
            f"The threshold rule {rule} needs {lacking} samples, and this run has none. "
            "Give a number with --threshold, or take another run's with --threshold-from.",
            code="unfit_threshold",
            option="--threshold",
        )
    if rule.kind == "fa_per_hour" and not hours:
        raise InputError(
            f"The threshold rule {rule} needs the length of the negative audio. "
            "Record the run with --duration COLUMN or --negative-hours H.",
            code="unfit_threshold",
            option="--threshold",
        )


def _exposure_needed(rule: ThresholdRule, roc: Roc, hours: float | None) -> int | None:
    if rule.kind not in _ERRORS_EXPECTED or rule.value == 0:
        return None
    if rule.kind == "frr":
        rows, total, size = roc.rows.positives, roc.positives, roc.sizes[0]
    else:
        rows, total, size = roc.rows.negatives, roc.negatives, roc.sizes[1]
    exposure = (hours or 0.0) * rows / total if rule.kind == "fa_per_hour" else rows
    # Rows of unequal weight say less than as many equal ones.
    needed = min(_ERRORS_EXPECTED[rule.kind] / rule.value * round(rows / size, 9), 1e18)
    return math.ceil(needed) if exposure < needed else None
