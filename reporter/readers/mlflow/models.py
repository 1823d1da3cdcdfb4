"""The figures of each model that MLflow 3 logged. A run's own list keeps only the last under each name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Measurement(NamedTuple):
    """One logged value. They sort as MLflow picks the latest."""

    step: int
    timestamp: int
    value: float
    dataset: str


@dataclass(frozen=True)
class LoggedModel:
    """A model with its figures. `metrics` has the latest of each that one run logged for it."""

    id: str
    name: str
    created: int
    params: dict[str, str]
    metrics: dict[str, Measurement]


def models_by_run(found: Iterable[Any]) -> dict[str, list[LoggedModel]]:
    """The models of each run that measured several apart. Oldest first."""
    by_run = defaultdict(list)
    for model in sorted(found, key=lambda model: (model.creation_timestamp, model.model_id)):
        latest: dict[str, dict[str, Measurement]] = defaultdict(dict)
        for each in model.metrics or ():
            measured = Measurement(each.step, each.timestamp, each.value, each.dataset_name or "")
            latest[each.run_id][each.key] = max(measured, latest[each.run_id].get(each.key, measured))
        for run_id, metrics in latest.items():
            by_run[run_id].append(
                LoggedModel(model.model_id, model.name, model.creation_timestamp, dict(model.params), metrics)
            )
    return {run_id: apart for run_id, models in by_run.items() if len(apart := _told_apart(models)) > 1}


def _told_apart(models: Sequence[LoggedModel]) -> list[LoggedModel]:
    """The models that have figures of their own.

    Logging a model gives it the figures that the run has by then, even those of an earlier model.
    """
    apart: list[LoggedModel] = []
    for model in models:
        metrics = {
            key: measured
            for key, measured in model.metrics.items()
            if measured.timestamp > model.created or all(each.metrics.get(key) != measured for each in apart)
        }
        # A figure that is logged for no model in particular goes to them all.
        if any(all(each.metrics.get(key) != measured for each in apart) for key, measured in metrics.items()):
            apart.append(LoggedModel(model.id, model.name, model.created, model.params, metrics))
    return apart
