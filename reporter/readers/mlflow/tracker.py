"""What is asked of MLflow's client: experiments, runs and tables. Never a model."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reporter.errors import ArchiveError, ReporterError
from reporter.masking import masked_message
from reporter.model.provenance import Provenance
from reporter.readers.mlflow import artifacts
from reporter.readers.mlflow.location import harmless_location
from reporter.readers.mlflow.models import LoggedModel, models_by_run

PAGE_SIZE = 1000
_MODELS_IN_A_PAGE = 50
# Why a run is not imported, by its status.
_OBSTACLES = {"FINISHED": None, "FAILED": "failed", "KILLED": "failed"}


@dataclass(frozen=True)
class Experiment:
    id: str
    name: str
    is_deleted: bool


@dataclass(frozen=True)
class TrackedRun:
    """One of MLflow's runs.

    `metrics` holds the last value of each. `obstacle` is deleted, failed or unfinished.
    `inputs` are its data sets, each a name and a context. `measured_on` names the data set of a metric.
    `curves` are the metrics that were logged step by step.
    `parents` are the runs that it is nested in, outermost first.
    `model` is set where this stands for one of several models that the run measured.
    """

    id: str
    name: str
    started_at: datetime | None
    obstacle: str | None
    metrics: dict[str, float]
    params: dict[str, str]
    tags: dict[str, str]
    inputs: list[tuple[str, str]]
    measured_on: dict[str, str]
    curves: frozenset[str]
    artifact_uri: str
    experiment_id: str
    parents: tuple["TrackedRun", ...] = ()
    model: LoggedModel | None = None

    @property
    def provenance(self) -> Provenance:
        commit = self.tags.get("mlflow.source.git.commit") or self.tags.get("mlflow.databricks.gitRepoCommit")
        clean = {"true": False, "false": True}.get(self.tags.get("mlflow.source.git.dirty", "").lower())
        return Provenance(commit or None, clean if commit else None, mlflow_run_id=self.id)

    @property
    def logged_tables(self) -> list[str]:
        """The paths of the tables of `log_table`."""
        try:
            logged = json.loads(self.tags.get("mlflow.loggedArtifacts", "[]"))
            return [str(each["path"]) for each in logged if each["type"] == "table"]
        except (ValueError, TypeError, KeyError):
            return []


class Tracker:
    def __init__(self, uri: str, shown: str, scratch: Path) -> None:
        try:
            from mlflow import MlflowClient
            from mlflow.entities import ViewType
        except ImportError:
            raise ArchiveError("Importing from MLflow needs its client: pip install mlflow-skinny") from None
        self._shown, self._all = shown, ViewType.ALL
        with self._asking("open its store"):
            self._store = harmless_location(uri, shown, scratch)
            self._client = MlflowClient(self._store.uri)

    def experiments(self) -> list[Experiment]:
        """The experiments, oldest first, with the deleted ones."""
        with self._asking("list its experiments"):
            found = list(_pages(partial(self._client.search_experiments, view_type=self._all)))
        found.sort(key=lambda each: (each.creation_time or 0, each.experiment_id))
        return [Experiment(each.experiment_id, each.name, each.lifecycle_stage != "active") for each in found]

    def runs(self, experiment: Experiment) -> list[TrackedRun]:
        """The runs, oldest first, so that one that starts meanwhile moves none to a page already read."""
        order = ["attributes.start_time ASC"]
        search = partial(self._client.search_runs, [experiment.id], run_view_type=self._all, order_by=order)
        with self._asking(f"list the runs of {experiment.name}"):
            runs = {run.info.run_id: _tracked(run, experiment) for run in _pages(search)}
            models = self._models(experiment)
        nested = (replace(run, parents=_parents(run, runs)) for run in runs.values())
        return [each for run in nested for each in _for_each_model(run, models.get(run.id, []))]

    def with_curves(self, run: TrackedRun, names: Iterable[str]) -> TrackedRun:
        """The run with all its curves known.

        A loop that gives no step logs each value at step 0, so only a name's history shows the curve.
        """
        if run.model is not None:
            return run
        with self._asking("read the history of a metric"):
            repeated = {
                name
                for name in set(names) - run.curves
                if len({each.value for each in self._client.get_metric_history(run.id, name)}) > 1
            }
        return replace(run, curves=run.curves | repeated)

    def tables(self, run: TrackedRun) -> list[str] | None:
        """What may hold its predictions, or None if its artifacts are not found."""
        with self._asking("list the run's artifacts"):
            repository = self._repository(run)
            return None if repository is None else artifacts.table_paths(repository, run.logged_tables)

    @contextmanager
    def downloaded(self, run: TrackedRun, path: str) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            with self._asking(f"fetch {path}"):
                file = Path(self._repository(run).download_artifacts(path, folder))
            yield file

    def _repository(self, run: TrackedRun) -> Any:
        """The run's artifact repository.

        The client's own methods also look among logged models, which a 2.x server refuses.
        """
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
        from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri

        within_store = Path(run.experiment_id, run.id, "artifacts")
        if (uri := artifacts.present_uri(run.artifact_uri, within_store, self._store)) is None:
            return None
        tracking = self._store.uri
        return get_artifact_repository(add_databricks_profile_info_to_artifact_uri(uri, tracking), tracking)

    def _models(self, experiment: Experiment) -> dict[str, list[LoggedModel]]:
        from mlflow.exceptions import MlflowException

        if experiment.is_deleted:
            return {}
        try:
            search = partial(self._client.search_logged_models, [experiment.id])
            return models_by_run(_pages(search, _MODELS_IN_A_PAGE))
        except MlflowException as error:
            if error.get_http_status_code() == 404:  # MLflow 2 has no logged models
                return {}
            raise

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        """Turns any error into ours.

        The client passes on the errors of all that it is built on: HTTP, SQL, YAML and cloud storage.
        """
        logging.root.addFilter(_without_traceback)
        try:
            yield
        except ReporterError:
            raise
        except Exception as error:
            problem = masked_message(str(error) or type(error).__name__)
            raise ArchiveError(f"MLflow at {self._shown} could not {what}: {problem[:600]}") from None
        finally:
            logging.root.removeFilter(_without_traceback)


def _without_traceback(record: logging.LogRecord) -> bool:
    """Takes the traceback off a log record.

    The client logs one for each folder in mlruns that is no experiment, such as a database's artifacts.
    """
    record.exc_info = None
    return True


def _pages(search: Callable[..., Any], size: int | None = None) -> Iterator[Any]:
    token = None
    while True:
        page = search(max_results=size or PAGE_SIZE, page_token=token)
        yield from page
        if not (token := page.token):
            return


def _tracked(run: Any, experiment: Experiment) -> TrackedRun:
    info, data = run.info, run.data
    is_deleted = experiment.is_deleted or info.lifecycle_stage != "active"
    milliseconds = info.start_time or info.end_time
    inputs = [
        (each.dataset.name, next((tag.value for tag in each.tags if tag.key == "mlflow.data.context"), ""))
        for each in (run.inputs.dataset_inputs if run.inputs else ())
    ]
    metrics = data.to_proto().metrics
    return TrackedRun(
        id=info.run_id,
        name=info.run_name or data.tags.get("mlflow.runName") or info.run_id[:8],
        started_at=datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)
        if milliseconds
        else None,
        obstacle="deleted" if is_deleted else _OBSTACLES.get(info.status, "unfinished"),
        metrics=dict(sorted(data.metrics.items())),
        params=dict(sorted(data.params.items())),
        tags=dict(data.tags),
        inputs=inputs,
        # An mlruns folder keeps the data set of each metric. A database does not.
        measured_on={
            each.key: each.dataset_name for each in metrics if each.dataset_name and len(inputs) > 1
        },
        curves=frozenset(each.key for each in metrics if each.step > 0),
        artifact_uri=info.artifact_uri or "",
        experiment_id=experiment.id,
    )


def _for_each_model(run: TrackedRun, models: list[LoggedModel]) -> list[TrackedRun]:
    """A run for each model.

    Each has only its own figures: nothing says which model the run's others are of.
    """
    return [
        replace(
            run,
            model=model,
            metrics={key: each.value for key, each in sorted(model.metrics.items())},
            params=run.params | model.params,
            measured_on={key: each.dataset for key, each in model.metrics.items() if each.dataset},
            curves=frozenset(key for key, each in model.metrics.items() if each.step > 0),
        )
        for model in models
    ] or [run]


def _parents(run: TrackedRun, runs: Mapping[str, TrackedRun]) -> tuple[TrackedRun, ...]:
    line = [run]
    while (parent := runs.get(line[0].tags.get("mlflow.parentRunId", ""))) and parent not in line:
        line.insert(0, parent)
    return tuple(line[:-1])
