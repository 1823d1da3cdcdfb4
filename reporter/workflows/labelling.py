"""From the labels that an experiment's runs dispute, to all of those runs corrected."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.judgement.test_sets import folds_differ, names_differ
from reporter.analysis.labels.review import USUAL_LIMIT, LabelReview, review_labels
from reporter.analysis.labels.verdicts import MOST_PAIRS, AmendedRuns, Rejudged, pairs_to_judge
from reporter.errors import InputError, ReporterError, suggest
from reporter.model.checks import checked_count, several
from reporter.model.labels import folded
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.options import RECORD, given
from reporter.workflows.results import Results, about_damage, only_damaged
from reporter.workflows.workspace import Workspace


def runs_on_test_set(results: Results, runs: Sequence[Run], dataset: str | None) -> list[Run]:
    """Of an experiment's runs, those with samples on the latest test set, or on the one of that name."""
    experiment = runs[-1].experiment
    runs = [run for run in runs if not run.is_reported and run.source.format != "confusion"]
    if not runs:
        raise InputError(
            f"No run of {experiment} has samples, so there are no labels to look at.", code="no_samples"
        )
    named = [run for run in runs if dataset is None or folded(run.dataset or "") == folded(dataset)]
    if not named:
        advice = suggest(str(dataset), several(run.dataset for run in runs if run.dataset))
        raise InputError(
            f"--dataset: no run of {experiment} is on {dataset!r}. {advice}".strip(), option="--dataset"
        )
    numbers = results.test_sets(runs)
    return [run for run in runs if numbers[run.name] == numbers[named[-1].name]]


def review_of(
    workspace: Workspace, experiment: str, dataset: str | None, limit: int | None, show: object = None
) -> LabelReview:
    results, damaged = workspace.results({"show": show}), list[str]()
    limit = checked_count(limit, "--limit") or USUAL_LIMIT
    runs = results.store.runs(experiment, damaged=damaged)
    if not runs:
        raise only_damaged(damaged)
    review = review_labels(runs_on_test_set(results, runs, dataset), results.samples, limit)
    return replace(review, notices=[*about_damage(damaged), *review.notices])


def amend_test_set(
    workspace: Workspace,
    named: Sequence[str],
    options: Mapping[str, Any],
    unset: object,
    reason: object,
    *,
    undo: bool,
) -> AmendedRuns:
    """Amends every run on one test set of the `named` experiment, or none.

    `dataset`, among the `options`, says which, as a sheet may too.
    """
    from reporter.workflows.amending import Request, amend_all, undo_all, with_sheet_matched

    if len(named) != 1 or "/" in str(named[0]):
        raise InputError("--all takes the name of one experiment, and no run.")
    results, options = workspace.results(), dict(options)
    dataset = given({"dataset": options.pop("dataset", None)}, RECORD).get("dataset")
    if undo and (reason is not None or unset or given(options, RECORD)):
        raise InputError("--undo restores the version before as it was, and takes no other option.")
    every = results.store.runs(named[0])
    request = None if undo else Request.of(options, unset, reason, len(every))
    if dataset is None and request and request.sheet:
        dataset = request.sheet.dataset
    alike = runs_on_test_set(results, every, dataset)
    runs = [run for run in every if run in alike or _has_the_same_labels(run, alike[-1])]
    if request and len(request.asked.get("date", ())) > 1:
        raise InputError("With --all, give --date once.")
    request = request and with_sheet_matched(workspace, runs, request)

    pairs, problems = pairs_to_judge(alike), list[Notice]()
    before = list(_conclusions(results, alike, pairs[:MOST_PAIRS], problems))
    changed = amend_all(workspace, runs, request) if request else undo_all(workspace, _amended_last(runs))
    by_key = {run.key: run for run in (*runs, *changed)}
    now = [by_key[run.key] for run in runs]
    amended = sum(old.amendments != new.amendments for old, new in zip(runs, now, strict=True))
    after = before
    if amended:
        after = list(_conclusions(results, [by_key[run.key] for run in alike], pairs[:MOST_PAIRS], problems))
    verdicts = [Rejudged(old, new) for old, new in zip(before, after, strict=True) if old and new]
    entries = results.entries(now, overall_only=True)
    return AmendedRuns(entries, None, [*problems, *about_amended_runs(now)], verdicts, len(pairs), amended)


def _has_the_same_labels(run: Run, latest: Run) -> bool:
    """Whether a run is on the same samples, even if judged as another task, such as one class against all."""
    return run.test_set == latest.test_set and not (names_differ(run, latest) or folds_differ(run, latest))


def _amended_last(runs: Sequence[Run]) -> list[Run]:
    """The runs that the latest amendment of any of them changed."""
    amended = [run for run in runs if run.amendments]
    if not amended:
        raise InputError(f"No run on the test set of {runs[-1].path} has an amendment to take back.")
    moment = max(run.amendments[-1].at for run in amended)
    return [run for run in amended if run.amendments[-1].at == moment]


def _conclusions(
    results: Results, runs: Sequence[Run], pairs: Sequence[tuple[int, int]], problems: list[Notice]
) -> Iterator[Conclusion | None]:
    """The conclusion about each pair.

    A pair that cannot be judged holds up no correction, and is named among the `problems`.
    """
    context = results.context(runs)
    for baseline, candidate in ((runs[old], runs[new]) for old, new in pairs):
        try:
            yield results.judgement(baseline, candidate, context).conclusion
        except ReporterError as error:
            details = {"baseline": baseline.path, "candidate": candidate.path, "problem": str(error)}
            problems.append(Notice("pair_untested", {**details}))
            yield None
