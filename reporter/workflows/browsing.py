"""What a browser is shown of an archive: a page at a time, at a cost that does not grow with the archive."""

from collections.abc import Sequence
from dataclasses import dataclass

from reporter.analysis.history import History, Listing
from reporter.analysis.judgement.context import Context
from reporter.model.checks import several
from reporter.model.dates import parse_since
from reporter.model.run import Run
from reporter.store.database import DamageError
from reporter.store.lookup import RunFilter
from reporter.workflows.results import about_damage
from reporter.workflows.trends import RUNS_IN_A_SMALL_TREND, HistoryJudge
from reporter.workflows.workspace import Workspace

# Enough to find the test sets that are in use, and the previous run on the latest one.
_RECENT, _SEARCHED_FOR_A_PREVIOUS_RUN = 24, 200


@dataclass(frozen=True)
class Recent:
    """An experiment's latest runs, its baseline and their context: all that its latest verdict rests on."""

    runs: list[Run]
    baseline: Run | None
    damaged: list[str]
    context: Context


def run_filter(
    experiment: str | None, tags: list[str] | None, since: str | None, find: str = ""
) -> RunFilter:
    return RunFilter(
        experiment, several(tags), None if since is None else parse_since(since), find.split()[:20]
    )


def baseline_of(workspace: Workspace, experiment: str) -> Run | None:
    """A damaged one is left for the report that needs it to name."""
    try:
        return workspace.store().baseline(experiment)
    except DamageError:
        return None


def recent(workspace: Workspace, experiment: str) -> Recent:
    store = workspace.store()
    damaged: list[str] = []
    runs = store.chosen(RunFilter(experiment), last=_RECENT, damaged=damaged)
    # A damaged latest run is an error: the verdict on an older one must not pass for its own.
    latest = runs[-1] if runs and not damaged else store.find(f"{experiment}/@latest")
    if sum((run.test_set, run.dataset) == (latest.test_set, latest.dataset) for run in runs) < 2:
        alike = RunFilter(experiment, test_set=latest.test_set)
        earlier, known = store.chosen(alike, last=_SEARCHED_FOR_A_PREVIOUS_RUN, damaged=damaged), runs
        runs = [*(run for run in earlier if run not in known), *known]
    baseline = baseline_of(workspace, experiment)
    return Recent(runs, baseline, damaged, context_of(workspace, runs, baseline))


def context_of(workspace: Workspace, runs: Sequence[Run], baseline: Run | None = None) -> Context:
    """What a kept judgement of any of these runs depends on, beside them and the options of its request."""
    return workspace.results().context([baseline, *runs] if baseline else runs) if runs else Context()


def standing(workspace: Workspace, latest: Recent) -> History:
    """With the verdicts of `history`, and only the last few steps on each test set."""
    results = workspace.results()
    results.entries(latest.runs[-1:], overall_only=True)
    history = results.history(latest.runs, damaged=[*latest.damaged], most=RUNS_IN_A_SMALL_TREND)
    return HistoryJudge(results, history).with_verdicts()


def listing_of(workspace: Workspace, runs: list[Run], damaged: list[str]) -> Listing:
    entries = workspace.results().entries(runs, overall_only=True, damaged=damaged)
    return Listing(entries, None, about_damage(damaged))
