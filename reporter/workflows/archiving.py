"""Putting new runs in the archive, and saying what became of each."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from reporter.analysis.evaluation import Evaluation
from reporter.measure.disclosure import for_reports
from reporter.render.views.provenance import columns_text
from reporter.render.words import Words
from reporter.store.database import one_by_one
from reporter.workflows.recording import Prepared, Progress, options_for, prepare_all
from reporter.workflows.results import with_targets
from reporter.workflows.tuning import TunedThreshold
from reporter.workflows.workspace import Workspace

_LOG = logging.getLogger(__name__)


def archive_all(
    workspace: Workspace, sources: Sequence[Any], keywords: Mapping[str, Any], progress: Progress | None
) -> list[Evaluation]:
    options, tuned = options_for(sources, keywords, workspace.settings), None
    if options.threshold_from is not None:
        origin = workspace.find_near(options.threshold_from, options.experiment)
        tuned = TunedThreshold.of(origin, workspace.store().samples(origin))
        options = tuned.completed(options)
    stored: list[str] = []
    return [_archive(workspace, each, stored) for each in prepare_all(sources, options, tuned, progress)]


def _archive(workspace: Workspace, prepared: Prepared, stored: list[str]) -> Evaluation:
    """`stored` gathers the new runs, so that a failure can say which are safe."""
    evaluation, store = prepared.evaluation, workspace.store(create=True)
    offered = evaluation.run
    with one_by_one(stored):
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
    return with_targets(replace(evaluation, run=run), shown, workspace.settings)
