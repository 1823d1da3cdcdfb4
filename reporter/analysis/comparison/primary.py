"""Which metric a verdict rests on."""

from collections.abc import Iterable
from typing import Any

from reporter.measure.tasks.base import Task
from reporter.model.criteria import ThresholdRule

# What a budget holds steady, whatever the model.
_PINNED = {
    "far": ("far", "specificity", "fa_per_hour"),
    "fa_per_hour": ("far", "specificity", "fa_per_hour"),
    "frr": ("frr", "recall"),
}


def pinned_by(rules: Iterable[ThresholdRule | None]) -> tuple[str, ...]:
    """The metrics that cannot tell apart runs which all decide by one kind of budget."""
    kinds = {rule and rule.kind for rule in rules}
    return _PINNED.get(kinds.pop() or "", ()) if len(kinds) == 1 else ()


def primary_key(task: Task[Any], asked: str | None, rules: Iterable[ThresholdRule | None]) -> str:
    """The key that was asked for, unless the rules pin it; else the task's usual one under those rules."""
    rules = list(rules)
    return task.primary(rules) if asked is None or asked in pinned_by(rules) else asked
