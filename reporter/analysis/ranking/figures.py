"""Candidates in the order of a figure that was given with their runs. No test parts them, so none wins."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.comparison.figures import leading_key
from reporter.analysis.judgement.judge import judge_given_figure
from reporter.analysis.listing import ListedRun
from reporter.analysis.ranking.candidates import candidate_names, shared_params
from reporter.analysis.ranking.result import Candidate, Placing, Ranking
from reporter.errors import InputError, quoted_list
from reporter.measure.tasks import metric_among, metric_named, task_of, with_direction
from reporter.model.estimate import REPORTED, Estimate
from reporter.model.labels import folded
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.splits import measured_on


def order_by_figure(
    entries: Sequence[ListedRun], by: tuple[str, ...], metric: str | None, baseline: str | None
) -> Ranking:
    """Ranks by a given figure, on the test set that the most candidates have."""
    runs = [entry.run for entry in entries]
    if metric is None:
        latest = next(run for run in reversed(runs) if run.is_reported)
        primary = metric_among(runs, leading_key(task_of(latest).primary([None]), list(latest.values)))
    else:
        primary = metric_named(metric, runs)
    key = with_direction(primary, "rank").key
    entries_of: dict[str, list[ListedRun]] = {}
    for name, entry in zip(candidate_names(runs, by), entries, strict=True):
        entries_of.setdefault(name, []).append(entry)
    dataset = _commonest_dataset(entries_of, key)
    placings = {
        name: _placing([entry for entry in its if _test_set(entry.run) == dataset], key)
        for name, its in entries_of.items()
    }
    values = {name: value for name, placing in placings.items() if (value := placing.value(key)) is not None}
    having = sum(any(entry.value(key) is not None for entry in its) for its in entries_of.values())
    if having < 2:
        raise InputError(
            f"A ranking takes two candidates, and {having or 'none'} of these has {key}.",
            code="unfit_metric",
            option="--metric",
        )
    leader, *others = sorted(values, key=lambda name: (-primary.gain(values[name]), name != baseline))
    placings[leader] = replace(placings[leader], standing="leader", obstacle=None)
    for name in others:
        delta = values[name] - values[leader]
        placings[name] = replace(placings[name], standing="tied", obstacle="untested", delta=delta)
    candidates = []
    for name in dict.fromkeys((leader, *others, *entries_of)):
        its_runs = [entry.run for entry in entries_of[name]]
        candidates.append(Candidate(name, its_runs, shared_params(its_runs), placings[name], {}))
    notices = about_amended_runs(runs)
    if elsewhere := [run for run in runs if _test_set(run) != dataset]:
        details: dict[str, str | int | float] = {"count": len(elsewhere)}
        notices.insert(
            0,
            Notice(
                "rank_figures_elsewhere", details | {"runs": quoted_list((run.name for run in elsewhere), 5)}
            ),
        )
    decision = judge_given_figure(runs)
    return Ranking(runs[-1].experiment, key, by, candidates, baseline, ["untested"], decision, notices)


def _test_set(run: Run) -> str:
    return folded(measured_on(run) or "")


def _commonest_dataset(entries_of: Mapping[str, Sequence[ListedRun]], key: str) -> str:
    """The folded name that most candidates have, or "" for none. Among equals, that of the latest run."""
    having: dict[str, set[str]] = {}
    members = (
        (name, entry) for name, its in entries_of.items() for entry in its if entry.value(key) is not None
    )
    for name, entry in sorted(members, key=lambda member: member[1].run.evaluated_at, reverse=True):
        having.setdefault(_test_set(entry.run), set()).add(name)
    return max(having, key=lambda dataset: len(having[dataset]), default="")


def _placing(entries: Sequence[ListedRun], primary: str) -> Placing:
    """A candidate's placing, in which each figure is the mean of the runs that have it."""
    known: dict[str, list[float]] = {}
    for entry in entries:
        for key, estimate in entry.metrics.items():
            if estimate.value is not None:
                known.setdefault(key, []).append(estimate.value)
    given = {key for entry in entries for key in entry.run.values}
    means = {
        key: Estimate(fmean(values), method=REPORTED if key in given else None)
        for key, values in known.items()
    }
    repeats = known.get(primary, [])
    obstacle = "undefined" if entries else "not_evaluated"
    return Placing(None, means, len(repeats), tuple(repeats) if len(repeats) > 1 else (), obstacle=obstacle)
