"""A ranking of archived runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.comparison.seeds import is_seed
from reporter.analysis.judgement.alike import with_shared_criteria
from reporter.analysis.judgement.test_sets import number_versions
from reporter.analysis.ranking.candidates import Entry, are_folds, candidate_names, resolve_params
from reporter.analysis.ranking.cautions import once_each
from reporter.analysis.ranking.figures import order_by_figure
from reporter.analysis.ranking.rank import RankingBuilder
from reporter.analysis.ranking.result import Ranking
from reporter.errors import InputError, suggest
from reporter.measure.tasks import METRICS, metric_named
from reporter.model.estimate import OVERALL
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.workflows.results import Results
from reporter.workflows.workspace import Workspace


def rank_runs(
    workspace: Workspace,
    runs: Sequence[Run],
    overrides: Mapping[str, Any],
    *,
    by: Sequence[str],
    folds: bool,
    metric: str | None,
    baseline: str | None,
    search: bool | None = None,
) -> Ranking:
    """Ranks the runs. With no `baseline`, the marked one is the one to beat."""
    results, by = workspace.results(overrides, search), resolve_params(by, runs)
    metric = metric or workspace.settings.experiment(runs[-1].experiment).metric
    measured = [run for run in runs if not run.is_reported]
    is_given = metric is not None and metric_named(metric, [*map(results.judged, runs)]).key not in METRICS
    is_given |= len(measured) < min(2, len(runs))
    marked = None if baseline is not None else results.store.baseline(runs[-1].experiment)
    elsewhere = (
        marked.name if marked and not is_given and not _can_take_part(results, marked, measured) else None
    )
    chosen = len(runs)
    if baseline is not None:
        runs, baseline = _with_baseline(workspace, runs, by, baseline)
    elif marked and not elsewhere:
        runs, baseline = _with_baseline(workspace, runs, by, "@baseline")
    added = [Notice("rank_baseline_added", {"name": baseline})] if baseline and len(runs) > chosen else []
    if is_given:
        results.refuse_overrides(*runs)
        ranking = order_by_figure(results.entries(runs, overall_only=True), by, metric, baseline)
        return replace(ranking, notices=[*added, *ranking.notices])
    figures_only, runs = (
        [run for run in runs if run.is_reported],
        [run for run in runs if not run.is_reported],
    )
    names = candidate_names(runs, by)
    if baseline not in (None, *names) and figures_only:
        needed = [run for run in figures_only if candidate_names([run], by) == [baseline]] or figures_only
        raise InputError(
            f"--baseline needs samples to be tested against, and {needed[0].path} has only figures.",
            code="only_figures",
            option="--baseline",
        )
    context = results.context(runs, metric)
    if by:
        context = replace(
            context, recipes={run.key or 0: name for run, name in zip(runs, names, strict=True)}
        )
    folds = folds or are_folds(runs, by)
    ranking = RankingBuilder(_entries(results, runs), context, by, folds, baseline, elsewhere).ranking()
    left_out = once_each(Notice("rank_figures_only", run=run.name) for run in figures_only)
    return replace(ranking, notices=[*added, *left_out, *ranking.notices, *about_amended_runs(runs)])


def _entries(results: Results, runs: Sequence[Run]) -> list[Entry]:
    store, entries = results.store, []
    judged = with_shared_criteria([results.judged(run) for run in runs])
    for run, alike, summary in zip(runs, judged, store.summaries(runs, overall_only=True), strict=True):
        # Slices change no overall figure.
        stands = replace(alike.criteria, slices=run.criteria.slices) == run.criteria
        entries.append(
            Entry(alike, partial(results.samples, run), summary[OVERALL] if summary and stands else None)
        )
    return entries


def _can_take_part(results: Results, marked: Run, runs: Sequence[Run]) -> bool:
    """Whether the marked baseline has samples, and is among the runs or on one of their test sets."""
    if marked.is_reported or any(run.key == marked.key for run in runs):
        return not marked.is_reported
    test_sets = results.test_sets(runs)
    return any(test_sets[run.name] == test_sets.get(marked.name) for run in runs)


def _with_baseline(
    workspace: Workspace, runs: Sequence[Run], by: Sequence[str], reference: str
) -> tuple[Sequence[Run], str]:
    """The runs with the baseline's, which join even if --tag or --since left them out; and its name.

    A reference names a candidate, or else one run. That run then stands apart from other seeds of its recipe.
    """
    if reference in candidate_names(runs, by):
        return runs, reference
    every = workspace.store().runs(runs[-1].experiment)
    names = dict(zip((run.key for run in every), candidate_names(every, by), strict=True))
    in_use = None if reference in names.values() else _run_named(workspace, reference, every, names)
    joining = [run for run in every if names[run.key] == (names[in_use.key] if in_use else reference)]
    if in_use and len(same := _of_one_model(in_use, joining)) < len(joining):
        apart = {by[0]: f"{in_use.params.get(by[0], by[0])} ({in_use.name})"}
        joining = [replace(run, params=run.params | apart) for run in same]
    chosen = {run.key: run for run in (*runs, *joining)}
    runs = [chosen[run.key] for run in every if run.key in chosen]
    return runs, candidate_names(runs, by)[runs.index(joining[0])]


def _of_one_model(in_use: Run, recipe: Sequence[Run]) -> list[Run]:
    """That run, and on each other test set or fold the run of its recipe that is most like it."""

    def training(run: Run) -> dict[str, str]:
        return {name: str(value) for name, value in run.params.items() if is_seed(name)}

    by_version: dict[int, list[Run]] = {}
    for run, version in zip(recipe, number_versions(recipe), strict=True):
        by_version.setdefault(version, []).append(run)
    same = []
    for runs in by_version.values():
        alike = [run for run in runs if run.key == in_use.key] or [
            run for run in runs if run.params == in_use.params
        ]
        same += (alike or [run for run in runs if training(run) == training(in_use)] or runs)[:1]
    return same


def _run_named(
    workspace: Workspace, reference: str, every: Sequence[Run], candidates: Mapping[Any, str]
) -> Run:
    experiment = every[-1].experiment
    try:
        if (run := workspace.find_near(reference, experiment)).key in candidates:
            return run
    except InputError:
        if "@" in reference:
            raise
    raise InputError(
        f"--baseline: {experiment} has no candidate or run {reference!r}. "
        f"{suggest(reference, dict.fromkeys(candidates.values()))}",
        code="no_run",
        option="--baseline",
    )
