"""Putting new runs in the archive, and saying what became of each."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from reporter.analysis.amendments import about_amendments
from reporter.analysis.evaluation import Evaluation, evaluate_run
from reporter.errors import InputError, quoted_list
from reporter.measure.disclosure import for_reports
from reporter.model.run import Run
from reporter.render.views.parts.provenance import columns_text
from reporter.render.words import Words
from reporter.store.database import one_by_one
from reporter.store.store import Store
from reporter.workflows.arrays import Arrays
from reporter.workflows.recording import Prepared, Progress, options_for, prepare_all
from reporter.workflows.replacing import replacement, run_in_the_way
from reporter.workflows.results import with_targets
from reporter.workflows.tuning import TunedThreshold
from reporter.workflows.workspace import Workspace

_LOG = logging.getLogger(__name__)


def archive_all(
    workspace: Workspace,
    sources: Sequence[Any],
    keywords: Mapping[str, Any],
    progress: Progress | None,
    *,
    threshold_from: str | TunedThreshold | None = None,
    replacing: bool = False,
) -> list[Evaluation]:
    """Reads, measures and stores each source.

    A threshold that was chosen in memory brings its run along, as the judge will ask what it had seen.
    """
    path = threshold_from.run.path if isinstance(threshold_from, TunedThreshold) else threshold_from
    options = options_for(sources, {**keywords, "threshold_from": path}, workspace.settings)
    arrays = next((source for source in sources if isinstance(source, Arrays)), None)
    tuned = threshold_from if isinstance(threshold_from, TunedThreshold) else None
    if threshold_from is None and arrays is not None:
        tuned = arrays.tuned
    origins = []
    if tuned is not None:
        tuned = replace(tuned, run=replace(tuned.run, experiment=f"{options.experiment}-thresholds"))
        origins.append(Prepared(tuned.samples, evaluate_run(tuned.run, tuned.samples), named=True))
    elif options.threshold_from is not None:
        origin = workspace.find_near(options.threshold_from, options.experiment)
        tuned = TunedThreshold.of(origin, workspace.store().samples(origin))
    prepared = prepare_all(sources, options if tuned is None else tuned.completed(options), tuned, progress)
    if arrays is not None and arrays.out_of_fold:
        _refuse_other_folds(
            workspace.store(create=True), [each.evaluation.run for each in prepared], replacing
        )
    stored: list[str] = []
    for each in origins:
        _archive(workspace, each, stored, replacing=False)
    return [_archive(workspace, each, stored, replacing=replacing) for each in prepared]


def _refuse_other_folds(store: Store, runs: Sequence[Run], replacing: bool) -> None:
    """Refuses folds that would mix with a model's earlier ones: a ranking of both would be of neither."""
    experiment, names = runs[0].experiment, {run.name for run in runs}
    models = {run.params["model"] for run in runs}
    held = store.runs(experiment) if experiment in store.experiments() else []
    folds = (run for run in held if run.params.get("model") in models and "fold" in run.params)
    if others := [run.path for run in folds if run.name not in names]:
        raise InputError(
            f"{experiment} has other folds of these models: {quoted_list(others, 4)}. "
            "Give another --experiment, or delete those runs."
        )
    if not replacing and (taken := [run.path for run in runs if run_in_the_way(store, run)]):
        raise InputError(
            f"Runs of these names already exist, with other data or settings: {quoted_list(taken, 4)}. "
            "Give --replace to put the new ones in their place, or another --experiment."
        )


def _archive(workspace: Workspace, prepared: Prepared, stored: list[str], *, replacing: bool) -> Evaluation:
    """Stores one run. `stored` gathers the new runs, so that a failure can say which are safe."""
    evaluation, store = prepared.evaluation, workspace.store(create=True)
    offered = evaluation.run
    with one_by_one(stored):
        if replacing and (held := run_in_the_way(store, offered)):
            new = replacement(store, held, offered, prepared.samples)
            (run,) = store.amend([(held, new, prepared.samples)])
            stored.append(run.path)
            store.cache(run, evaluation.summary())
            _LOG.info("Replaced %s in %s. `reporter amend --undo` takes it back.", run.path, store.display)
            return replace(evaluation, run=run, notices=[*about_amendments(run), *evaluation.notices])
        run, is_new = store.add(offered, prepared.samples, evaluation.summary(), rename=not prepared.named)
        if is_new:
            stored.append(run.path)
        elif offered.tags or offered.note:
            run = store.edit(run, note=offered.note, tags=offered.tags)
    done = "Recorded %s in %s" if is_new else "%s is already in %s, with the same data and settings"
    if run.amendments:
        done = "%s is already in %s, and is shown as amended"
        evaluation = workspace.results().evaluation(run)
    read = "It has only figures" if run.is_reported else f"Columns: {columns_text(evaluation.run, Words())}"
    _LOG.info(f"{done}. %s.", run.path, store.display, read)
    if offered.provenance.model not in (None, run.provenance.model):
        _LOG.warning("--model was not kept, as %s was recorded before. `reporter amend` sets it.", run.path)
    if run.amendments:
        return evaluation
    shown = None if prepared.samples is None else for_reports(evaluation.run, prepared.samples)
    return with_targets(
        replace(evaluation, run=workspace.results().with_budget(run)), shown, workspace.settings
    )
