"""Setting two runs on one footing, so that only the models differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reporter.analysis.comparison.compare import Comparison
from reporter.analysis.comparison.sides import Recorded
from reporter.measure.tasks import task_of
from reporter.model.criteria import Criteria, Reconciled, criteria_reconciled
from reporter.model.notice import Notice
from reporter.model.run import Run

# These name columns, which the other run may lack. A comparison shares what they give instead.
_OF_SAMPLING = ("groups", "group_pattern", "no_group", "weight")


def definitions_of(run: Run) -> dict[str, object]:
    """The criteria that define its metrics, such as minDCF's prior."""
    names = (name for name in criteria_reconciled(Reconciled.EACH) if name not in _OF_SAMPLING)
    return {name: getattr(run.criteria, name) for name in names}


def with_shared_criteria(runs: Sequence[Run]) -> list[Run]:
    """The runs, each with what any of them asks for, and any definition that it leaves unset.

    A comparison joins their slices itself.
    """
    switches = (name for name in criteria_reconciled(Reconciled.EITHER) if getattr(Criteria, name) is False)
    asked = {name: True for name in switches if any(getattr(run.criteria, name) for run in runs)}
    # Runs of different kinds are refused later, and must keep their kind until then.
    stated = stated_definitions(runs) if len(set(map(task_of, runs))) == 1 else {}
    unset = ({name: stated[name] for name in stated if not getattr(run.criteria, name)} for run in runs)
    return [_with_criteria(run, asked | lent) for run, lent in zip(runs, unset, strict=True)]


def stated_definitions(runs: Sequence[Run]) -> dict[str, object]:
    """For each definition that may be left unset, the last value that any of these runs gives."""
    optional = [name for name in definitions_of(runs[-1]) if not getattr(Criteria, name)]
    return {name: value for run in runs for name in optional if (value := getattr(run.criteria, name))}


def defined_like(recorded: Recorded, model: Recorded) -> tuple[Recorded, list[Notice]]:
    """The run under the other's definitions of the metrics."""
    run, samples = recorded
    converted, notices = task_of(run).converted_criteria(recorded, model)
    return (_with_criteria(run, definitions_of(model[0]) | converted), samples), notices


def unreconciled(baseline: Run, candidate: Run) -> list[str]:
    """The criteria in which two runs differ, and for which nothing says how to judge both alike."""
    names = criteria_reconciled(Reconciled.NEVER)
    return [name for name in names if getattr(baseline.criteria, name) != getattr(candidate.criteria, name)]


def other_footings(
    baseline: Recorded, candidate: Recorded, shown: Comparison
) -> Iterator[tuple[Run, Recorded, Recorded]]:
    """Each run whose weights, groups or definitions were not those `shown`, and both runs under them."""
    old, new = baseline[0], candidate[0]
    said = {notice.code for notice in shown.notices}
    # Groups only make a test more cautious, so a run that has none asks for nothing more.
    regrouped = "groups_differ" in said and shown.baseline.brought_groups and shown.candidate.brought_groups
    reweighted = "weights_differ" in said
    has_weights = new.criteria.weight is not None
    if regrouped or (reweighted and has_weights) or definitions_of(old) != definitions_of(new):
        (run, samples), _ = defined_like(candidate, baseline)
        ungrouped = {"groups": (), "group_pattern": None, "no_group": True} if regrouped else {}
        unweighted = {"weight": None} if reweighted else {}
        yield old, baseline, (_with_criteria(run, ungrouped | unweighted), samples)
    if reweighted and not has_weights:
        (run, samples), _ = defined_like(baseline, candidate)
        yield new, (_with_criteria(run, {"weight": None}), samples), candidate


def _with_criteria(run: Run, values: Mapping[str, Any]) -> Run:
    return replace(run, criteria=replace(run.criteria, **values))
