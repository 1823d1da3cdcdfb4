"""Bringing a team's runs over from MLflow, each with as much evidence as it has."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from reporter.errors import ArchiveError, InputError, quoted_list, suggest
from reporter.measure.tasks import METRICS
from reporter.model.checks import usable_name
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.readers.mlflow import metrics
from reporter.readers.mlflow.tracker import Experiment, TrackedRun, Tracker
from reporter.render.words import Words
from reporter.store.database import one_by_one
from reporter.store.location import hide_password
from reporter.workflows.converting import MODEL_ID, Conversion
from reporter.workflows.recording import Prepared, Progress
from reporter.workflows.workspace import Workspace

# What can become of a run. The first three are imported.
OUTCOMES = (
    "full",
    "confusion",
    "figures",
    "present",
    "deleted",
    "failed",
    "unfinished",
    "empty",
    "unreadable",
)


def import_mlflow(
    workspace: Workspace, uri: str, only: str | None, *, no_tables: bool, progress: Progress | None
) -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """The names of the runs by outcome, and each warning's code and message.

    Each run is stored by itself, so an import that was interrupted goes on where it stopped.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        tracker = Tracker(uri, hide_password(uri), Path(scratch))
        chosen = _chosen(_named(tracker.experiments()), only)
        by_name = {name: tracker.runs(experiment) for experiment, name in chosen.items()}
        importer = _Importer(workspace, tracker, no_tables)
        percentages = {name: importer.percentages(runs) for name, runs in by_name.items()}
        found = [(name, run) for name, runs in by_name.items() for run in runs]
        for done, (experiment, run) in enumerate(found, 1):
            importer.take(experiment, run, percentages[experiment])
            if progress is not None:
                progress(done, len(found))
    return importer.outcomes, list(dict.fromkeys(importer.warnings))


def _named(experiments: Sequence[Experiment]) -> dict[Experiment, str]:
    """Each experiment's name here. Where two come to the same, the older has it, and so keeps it later."""
    names: dict[Experiment, str] = {}
    for experiment in experiments:
        name = usable_name(experiment.name) or experiment.id
        names[experiment] = f"{name}-{experiment.id[:9]}" if name in names.values() else name
    return names


def _chosen(names: dict[Experiment, str], only: str | None) -> dict[Experiment, str]:
    """The experiment that `only` names, in MLflow or else here; or all."""
    if only is None:
        return names
    chosen = [each for each in names if each.name == only] or [each for each in names if names[each] == only]
    if not chosen:
        raise InputError(f"MLflow has no experiment {only!r}. {suggest(only, (each.name for each in names))}")
    return {each: names[each] for each in chosen}


def _key(run: TrackedRun) -> tuple[str, str | None]:
    return run.id, run.model.id if run.model else None


def _code_of(notice: Notice) -> str:
    """A notice's code among an import's warnings, where all reasons for passing over a table share one."""
    return "table_unused" if notice.code.startswith("mlflow_table") else notice.code.removeprefix("mlflow_")


@dataclass
class _Importer:
    workspace: Workspace
    tracker: Tracker
    no_tables: bool
    outcomes: dict[str, list[str]] = field(default_factory=lambda: {outcome: [] for outcome in OUTCOMES})
    warnings: list[tuple[str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        held = self.workspace.store(create=True).runs()
        self._imported = {(run.provenance.mlflow_run_id, run.params.get(MODEL_ID)): run for run in held}
        self._stored: list[str] = []
        self._taken = {run.path for run in held}
        self._repeats: Counter[str] = Counter()
        self._words = Words()

    def percentages(self, runs: Sequence[TrackedRun]) -> dict[str, float]:
        """The figures that these runs give in percent.

        Runs that are here already count too, so that a later import reads a name as the first did.
        """
        return metrics.least_percentages(
            run.metrics for run in runs if run.obstacle != "deleted" or _key(run) in self._imported
        )

    def take(self, experiment: str, run: TrackedRun, percentages: Mapping[str, float]) -> None:
        names = [each.name for each in (*run.parents, run)] + ([run.model.name] if run.model else [])
        name = usable_name("-".join(names))
        path = f"{experiment}/{name or run.id[:8]}"
        if held := self._imported.get(_key(run)):
            self.outcomes["present"].append(held.path)
            self._warn_if_misread(experiment, held, run, percentages)
            return
        if run.obstacle is not None:
            self.outcomes[run.obstacle].append(path)
            return
        if whole := self._imported.get((run.id, None)):
            advice = "Each of its models is now a run of its own, so delete this one."
            self.warnings.append(
                ("outdated", f"{whole.path}: It mixes the figures of several models. {advice}")
            )
        try:
            conversion = self._conversion(experiment, run, percentages)
            outcome, prepared = conversion.prepare(None if self.no_tables else self.tracker)
            remarks = conversion.remarks + [
                (_code_of(notice), self._words.notice(notice)) for notice in conversion.notices
            ]
        except (ArchiveError, InputError) as error:
            outcome, prepared = "unreadable", None
            remarks = [("unreadable", f"It was passed over. {error}")]
        if prepared is not None:
            with one_by_one(self._stored):
                path = self._store(prepared, run, self._free(path))
            self._stored.append(path)
        self.outcomes[outcome].append(path)
        self.warnings += [(code, f"{path}: {text}") for code, text in remarks]

    def _conversion(self, experiment: str, run: TrackedRun, percentages: Mapping[str, float]) -> Conversion:
        run = self.tracker.with_curves(run, metrics.unprefixed_results(run.metrics))
        return Conversion(experiment, run, percentages, self.workspace.settings)

    def _warn_if_misread(
        self, experiment: str, held: Run, run: TrackedRun, percentages: Mapping[str, float]
    ) -> None:
        """Warns where newer runs, other settings or a later release would read a figure differently."""

        def differing(conversion: Conversion) -> list[str]:
            now = conversion.figures().values
            return [key for key in METRICS if now.get(key) != held.values.get(key)]

        if not held.is_reported or held.amendments:
            return
        # Each history takes a request, so they are asked for only where something differs without them.
        if differing(Conversion(experiment, run, percentages, self.workspace.settings)) and (
            names := differing(self._conversion(experiment, run, percentages))
        ):
            advice = "Delete the run here and import again."
            text = f"{held.path}: An import would now give another {quoted_list(names)}. {advice}"
            self.warnings.append(("outdated", text))

    def _free(self, path: str) -> str:
        """A path that is not taken. The store could find one too, but would try each of thousands in turn."""
        free = path
        while free in self._taken:
            self._repeats[path] += 1
            free = f"{path}-{self._repeats[path] + 1}"
        self._taken.add(free)
        return free

    def _store(self, prepared: Prepared, tracked: TrackedRun, path: str) -> str:
        converted = prepared.evaluation.run
        # Two of MLflow's runs are two runs here, however alike.
        identity = hashlib.sha256(f"{converted.identity} {tracked.id}".encode()).hexdigest()
        run = replace(
            converted, name=path.partition("/")[2], identity=identity, provenance=tracked.provenance
        )
        return (
            self.workspace.store()
            .add(run, prepared.samples, prepared.evaluation.summary(), rename=True)[0]
            .path
        )
