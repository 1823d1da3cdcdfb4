"""Which metric a verdict rests on."""

from collections.abc import Iterable

from reporter.measure.tasks import task_of
from reporter.model.criteria import ThresholdRule
from reporter.model.run import Run

# What a budget holds steady, whatever the model.
_PINNED = {
    "far": ("far", "specificity", "fa_per_hour"),
    "fa_per_hour": ("far", "specificity", "fa_per_hour"),
    "frr": ("frr", "recall"),
    "precision": ("precision",),
}


def pinned_by(rules: Iterable[ThresholdRule | None]) -> tuple[str, ...]:
    """The metrics that cannot tell apart runs which all decide by one kind of budget."""
    kinds = {rule and rule.kind for rule in rules}
    return _PINNED.get(kinds.pop() or "", ()) if len(kinds) == 1 else ()


def primary_key(run: Run, asked: str | None, rules: Iterable[ThresholdRule | None]) -> str:
    """The key that was asked for, unless the rules pin it; else the usual one for such a run and rules."""
    task, rules = task_of(run), list(rules)
    if asked is not None and asked not in pinned_by(rules):
        return asked
    settling = task.settling_metric(run.criteria)
    return settling.key if settling else task.primary(rules)
