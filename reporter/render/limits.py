"""The budgets, targets and tolerances that no rounding may carry a value across."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from reporter.analysis.rules import COMPLEMENTS, Outcome, Requirement
from reporter.errors import InputError
from reporter.model.criteria import ThresholdRule
from reporter.model.run import Run

# Each sign's comparison, and the sign that says the same of one minus the rate.
_SIGNS = {
    "<=": (operator.le, ">="),
    "≤": (operator.le, ">="),
    ">=": (operator.ge, "<="),
    "≥": (operator.ge, "<="),
    "<": (operator.lt, ">"),
    ">": (operator.gt, "<"),
    "==": (operator.eq, "=="),
}
# A detector's report names these among its operating points, whatever its own threshold.
_USUAL_BUDGETS = (
    *(ThresholdRule("far", budget) for budget in (0.1, 0.01, 0.001)),
    *(ThresholdRule("fa_per_hour", budget) for budget in (5, 2, 1, 0.5, 0.1)),
)


@dataclass(frozen=True)
class Limit:
    """A bound on a metric's value, or with `of_change` on the size of its change between two runs."""

    metric: str
    sign: str
    value: float
    of_change: bool = False

    def is_met_by(self, value: float) -> bool:
        is_at_limit = math.isclose(value, self.value, rel_tol=1e-12)  # 1 − 0.99 is not quite 0.01
        return bool(_SIGNS[self.sign][0](self.value if is_at_limit else value, self.value))


def limits_of_runs(runs: Sequence[Run], targets: Iterable[str]) -> Iterator[Limit]:
    """The budgets of some runs of one experiment, and that experiment's targets."""
    rules = {rule for run in runs for rule in (run.criteria.threshold, run.recorded_rule)}
    if any(run.criteria.positive is not None for run in runs):
        rules.update(_USUAL_BUDGETS)
    yield from limits_of_rules(rules)
    for text in targets:
        with suppress(InputError):  # the table of targets says why it does not fit
            target = Requirement.parse(text, runs)
            yield from _with_complement(target.metric.key, target.operator, target.limit)


def limits_of_rules(rules: Iterable[ThresholdRule | None]) -> Iterator[Limit]:
    for rule in rules:
        if rule and rule.is_budget:
            yield from _with_complement(rule.kind, "<=", rule.value)
        elif rule and rule.kind == "precision":
            yield Limit("precision", ">=", rule.value)


def limits_of_outcomes(outcomes: Iterable[Outcome]) -> Iterator[Limit]:
    for outcome in outcomes:
        if outcome.metric is None or outcome.limit is None:
            continue
        if outcome.kind == "require":
            yield from _with_complement(outcome.metric, outcome.operator, outcome.limit)
        else:
            yield Limit(outcome.metric, "<=", outcome.limit, of_change=True)


def _with_complement(metric: str, sign: str, value: float) -> Iterator[Limit]:
    """A miss rate of at most 5% is a recall of at least 95%."""
    yield Limit(metric, sign, value)
    if metric in COMPLEMENTS:
        yield Limit(COMPLEMENTS[metric], _SIGNS[sign][1], 1 - value)
