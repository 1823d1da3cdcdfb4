"""The gate's rules, read from their text, and what becomes of each."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from reporter.analysis.comparison.changes import Change
from reporter.errors import InputError
from reporter.measure.metrics.base import Metric
from reporter.measure.scorecard import CLASS_METRICS
from reporter.measure.tasks import metric_named, with_direction
from reporter.model.checks import VALUE_NAME
from reporter.model.criteria import ThresholdRule, parse_number
from reporter.model.estimate import OVERALL, Estimate, Where
from reporter.model.run import Run

COMPLEMENTS = {"recall": "frr", "specificity": "far", "frr": "recall", "far": "specificity"}
_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    "≤": operator.le,
    ">=": operator.ge,
    "≥": operator.ge,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_REQUIREMENT = re.compile(
    rf"(?P<metric>{VALUE_NAME})(\[(?P<column>[^=\]]+(?==)|[^=~]+)(=|(?=~))(?P<value>.*)\])?"
    rf"\s*(?P<op>{'|'.join(_OPERATORS)})(?P<limit>[^<>=]+)"
)


@dataclass(frozen=True)
class Requirement:
    """A rule of --require.

    `column` is a slice column, "class", or None for the whole run. A `value` of "*" stands for each.
    Any further conditions are still part of `value`, as it takes the run's columns to tell where they start.
    """

    text: str
    metric: Metric[Any]
    column: str | None
    value: str
    limit: float
    operator: str

    def holds(self, value: float) -> bool:
        return _OPERATORS[self.operator](value, self.limit)

    def is_proven_by(self, estimate: Estimate) -> bool:
        """Whether the whole interval meets it. An own value has none, and is taken at its word."""
        if estimate.value is None or not self.holds(estimate.value):
            return False
        if estimate.low is None or estimate.high is None:
            return self.metric.unit == "own"
        return self.holds(estimate.low) and self.holds(estimate.high)

    def is_met_by(self, rule: ThresholdRule) -> bool:
        """Whether any model meets it at a threshold that is fitted by this rule."""
        if self.column is not None or not rule.is_budget:
            return False
        if self.metric.key == rule.kind:
            return self.holds(0) and self.limit >= rule.value
        is_complement = COMPLEMENTS.get(self.metric.key) == rule.kind
        return is_complement and self.holds(1) and self.limit <= round(1 - rule.value, 12)

    @classmethod
    def parse(cls, text: str, runs: Sequence[Run] = ()) -> "Requirement":
        """Reads a rule, which may name a figure that was given with the `runs`."""
        text = text.strip()
        parts = _REQUIREMENT.fullmatch(text)
        limit = parse_number(parts["limit"]) if parts else None
        if parts is None or limit is None:
            raise InputError(
                f'--require {text!r} is not a rule. Write it in quotes, like "far <= 1%", '
                '"recall[noise=*] >= 0.9", "accuracy[device=watch][snr=<5] > 0.8" or "f1[class=pear] > 0.8".'
            )
        metric = metric_named(parts["metric"].strip(), runs)
        _check_range(f"--require {text!r}", metric, limit)
        column = parts["column"] and parts["column"].strip()
        if column and metric.unit == "own":
            raise InputError(f"--require {text!r}: {metric.key} is one figure for the whole run.")
        if column == "class" and metric.key not in CLASS_METRICS:
            raise InputError(f"--require {text!r}: a class has only {', '.join(CLASS_METRICS)}.")
        compare = _OPERATORS[parts["op"]]
        if metric.unit == "rate" and limit == 1 and compare(0, limit) and compare(1, limit):
            raise _never_fails(f"--require {text!r}")
        return cls(text, metric, column, (parts["value"] or "").strip(), limit, parts["op"])


@dataclass(frozen=True)
class Tolerance:
    metric: Metric[Any]
    amount: float

    @classmethod
    def parse(cls, text: str, runs: Sequence[Run] = ()) -> "Tolerance":
        key, _, amount_text = text.partition("=")
        amount = parse_number(amount_text)
        if amount is None or amount < 0:
            raise InputError(f"--tolerate {text!r} needs a metric and an amount of 0 or more, like f1=0.01.")
        metric = with_direction(metric_named(key, runs), f"--tolerate {text!r}")
        if metric.unit == "own" and "%" in amount_text:
            raise InputError(
                f"--tolerate {text!r}: give the amount in the units of {metric.key}, not as a share of it."
            )
        _check_range(f"--tolerate {text!r}", metric, amount)
        if metric.unit == "rate" and amount == 1 and "%" not in amount_text:
            raise _never_fails(f"--tolerate {text!r}")
        return cls(metric, amount)


@dataclass(frozen=True)
class GateRules:
    requirements: tuple[Requirement, ...] = ()
    tolerances: tuple[Tolerance, ...] = ()
    allow_regressions: bool = False
    allow_different_samples: bool = False


@dataclass(frozen=True)
class Outcome:
    """What became of one rule in one place.

    `value` is the metric for a requirement, its change for a rule against the baseline, or a count.
    `skipped` marks a slice or class that could not be judged. `reason` is the code of why there is no value,
    or of the `blocker` that failed it. `problem` says why a rule does not fit the run.
    A requirement is `proven` if its whole interval, from `low` to `high`, meets it.
    """

    kind: Literal["require", "tolerate", "verdict", "regression", "samples", "blocker"]
    rule: str
    passed: bool
    metric: str | None = None
    value: float | None = None
    where: Where = OVERALL
    reason: str | None = None
    skipped: bool = False
    change: Change | None = None
    limit: float | None = None
    problem: str | None = None
    operator: str = ""
    low: float | None = None
    high: float | None = None
    proven: bool | None = None


def _never_fails(rule: str) -> InputError:
    return InputError(f"{rule}: no run can fail this, because 1 means 100%. For one in a hundred, write 1%.")


def _check_range(rule: str, metric: Metric[Any], number: float) -> None:
    """Refuses a rate above 1: `far <= 5` would pass whatever the model does."""
    if metric.unit == "rate" and number > 1:
        raise InputError(f"{rule}: {metric.key} lies between 0 and 1. For a percentage, write {number:g}%.")
