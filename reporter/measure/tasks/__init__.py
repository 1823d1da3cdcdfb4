"""The kinds of run. This is the one place that asks which kind a run is."""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from reporter.errors import InputError, suggest
from reporter.measure.evidence import Evidence
from reporter.measure.metrics.base import Metric
from reporter.measure.sampling import Sampling
from reporter.measure.tasks.base import Task
from reporter.measure.tasks.binary import BINARY
from reporter.measure.tasks.multiclass import MULTICLASS
from reporter.measure.tasks.multilabel import MULTILABEL
from reporter.measure.tasks.streams import STREAMS
from reporter.measure.values import OwnValue
from reporter.model.costs import REPORTED_COST
from reporter.model.labels import metric_key
from reporter.model.run import Run
from reporter.model.samples import Samples


class _Metrics(ChainMap[str, Metric[Any]]):
    def __missing__(self, key: str) -> Metric[Any]:
        """Any other key is an own value. Which way that is better takes `metric_among`."""
        return OwnValue.among((), key)


TASKS: tuple[Task[Any], ...] = (BINARY, STREAMS, MULTICLASS, MULTILABEL)
# For a metric's direction and unit, which are the same in every task that has it.
METRICS = _Metrics(*(task.metrics for task in reversed(TASKS)))


def task_of(run: Run) -> Task[Any]:
    if run.criteria.multi_label:
        return MULTILABEL
    if run.is_reported:  # only the names of its figures tell
        return max(TASKS, key=lambda task: len(task.metrics.keys() & run.values))
    if run.criteria.refractory is not None:
        return STREAMS
    return MULTICLASS if run.criteria.positive is None else BINARY


def decide(run: Run, samples: Samples, sampling: Sampling | None = None) -> Evidence:
    """The run's evidence, under its groups and weights unless another `sampling` is given."""
    from reporter.measure.sampling_columns import sampling_of

    evidence: Evidence = task_of(run).decide(run, samples, sampling or sampling_of(run, samples))
    return evidence


def metric_named(name: str, runs: Sequence[Run] = ()) -> Metric[Any]:
    """One of our metrics, or an own value of these runs."""
    key = metric_key(name)
    if key == "cost" and not any(run.criteria.costs for run in runs):
        name = key = REPORTED_COST if any(REPORTED_COST in run.values for run in runs) else key
    if key in METRICS:
        return METRICS[key]
    value_names = dict.fromkeys(name for run in runs for name in (*run.values, *run.directions))
    for known in (name.strip(), *value_names):
        if known in value_names and metric_key(known) == key:
            return OwnValue.among(runs, known)
    raise InputError(
        f"There is no metric {name!r}. {suggest(name, dict.fromkeys((*value_names, *METRICS)))}",
        code="no_metric",
        value=name,
    )


def metric_among(runs: Sequence[Run], key: str) -> Metric[Any]:
    """The metric for a key that is known to be right. An own value comes with its direction."""
    return METRICS[key] if key in METRICS else OwnValue.among(runs, key)


def metric_of(run: Run, name: str, others: Sequence[Run] = ()) -> Metric[Any]:
    """The metric of that name, provided that this kind of run can have it.

    An own value may be one that only the `others` have.
    """
    metric = metric_named(name, (run, *others))
    task, key = task_of(run), metric.key
    if run.is_reported or key not in METRICS:
        return metric
    if key not in task.metrics:
        raise InputError(
            f"A {task.wording} run has no overall {key}. {suggest(key, task.metrics)}",
            code="unfit_metric",
            option="--metric",
        )
    return task.metrics[key]


def with_direction(metric: Metric[Any], usage: str) -> Metric[Any]:
    """The metric, for a question that has no answer unless one way is better."""
    if not metric.has_direction:
        raise InputError(
            f"{usage}: nothing says whether a higher or a lower {metric.key} is better. "
            f'Under [values] in reporter.toml, write "{metric.key}" = "lower" or "higher".',
            code="direction",
            value=metric.key,
        )
    return metric
