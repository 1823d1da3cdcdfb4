"""The pieces that several kinds of document have."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from reporter.analysis.rules import Outcome
from reporter.measure.mistakes import Mistake
from reporter.measure.sampling import Sampling
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate, Where
from reporter.model.run import Run

Document = dict[str, Any]


def time_of(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def about_run(run: Run) -> Document:
    return {
        "experiment": run.experiment,
        "name": run.name,
        "evaluated_at": time_of(run.evaluated_at),
        "recorded_at": time_of(run.recorded_at),
        "dataset": run.dataset,
        "params": dict(run.params),
        "tags": list(run.tags),
        "note": run.note,
        "is_baseline": run.is_baseline,
        "reported": run.is_reported,
        "provenance": asdict(run.provenance),
    }


def amendments_of(run: Run) -> list[Document]:
    return [
        {
            "at": time_of(each.at),
            "reason": each.reason,
            "changed": [asdict(change) for change in each.changed],
        }
        for each in run.amendments
    ]


def metrics_of(metrics: Mapping[str, Estimate]) -> Document:
    return {key: dict(vars(estimate)) for key, estimate in metrics.items() if key in METRICS}


def values_of(run: Run) -> Document:
    """The figures given with a run, but for reported metrics, which are among the metrics."""
    return {name: value for name, value in run.values.items() if not (run.is_reported and name in METRICS)}


def place_of(where: Where) -> Document:
    return {
        "where": where.label,
        "class": where.class_name,
        "slice_column": None if where.further else where.slice_column,
        "slice_value": None if where.further else where.slice_value,
        "conditions": [{"column": column, "value": value} for column, value in where.conditions],
    }


def examples_of(examples: Sequence[Mistake]) -> list[Document]:
    return [{"row": each.row, "id": each.id} for each in examples]


def prices_of(run: Run) -> Document:
    return {"costs": dict(run.criteria.costs) or None, "prevalence": run.criteria.prevalence}


def rule_of(outcome: Outcome) -> Document:
    return {
        "rule": outcome.rule,
        "type": outcome.kind,
        "metric": outcome.metric,
        **place_of(outcome.where),
        "value": outcome.value,
        "low": outcome.low,
        "high": outcome.high,
        "reason": outcome.reason,
        "passed": outcome.passed,
        "proven": outcome.proven,
        "skipped": outcome.skipped,
    }


def sampling_of(sampling: Sampling) -> Document:
    groups = sampling.groups
    return {
        "groups": groups and groups.count,
        "group_columns": list(groups.columns) if groups else [],
        "weight_column": sampling.weight_column,
    }
