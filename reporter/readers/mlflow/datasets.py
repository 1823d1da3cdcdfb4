"""Which of a run's data sets its result belongs to."""

from reporter.model.splits import Split, split_of
from reporter.readers.mlflow.metrics import SIZE, MetricFamily
from reporter.readers.mlflow.tracker import TrackedRun

UNNAMED = "dataset"  # what MLflow calls one that has no name


def possible_datasets(run: TrackedRun, family: MetricFamily, split: Split | None) -> list[str]:
    """The data set of these figures where MLflow tells it, and else each that it could be."""
    told = {run.measured_on[name] for name in family.names.values() if name in run.measured_on}
    names = told or (_evaluated(run, family.mark) if family.is_evaluation else _held_out(run, split))
    return [] if names == {UNNAMED} else sorted(names)


def _evaluated(run: TrackedRun, prefix: str) -> set[str]:
    """The data sets that `evaluate` may have used.

    `evaluate` gives its data the prefix as a context, or none. Data logged before keeps its context.
    """
    return {name for name, context in run.inputs if prefix and context == prefix} or {
        name
        for name, context in run.inputs
        if split_of(context) != "train" and not (context and context + SIZE in run.metrics)
    }


def _held_out(run: TrackedRun, split: Split | None) -> set[str]:
    """The data sets that were held out.

    Data with no context may as well be the training data. Autologging calls all held-out data "eval".
    """
    for wanted in ({split} if split else {"test", "eval"}, {"eval"}):
        if names := {name for name, context in run.inputs if split_of(context) in wanted} - {UNNAMED}:
            return names
    return set()
