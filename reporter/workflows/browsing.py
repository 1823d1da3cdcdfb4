"""What a browser is shown of an archive: a page at a time, at a cost that does not grow with the archive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from reporter.analysis.history import History
from reporter.analysis.judgement.context import Context
from reporter.analysis.listing import Listing, best_first
from reporter.model.checks import several
from reporter.model.dates import parse_since
from reporter.model.labels import folded, natural_key
from reporter.model.run import Run
from reporter.store.database import DamageError
from reporter.store.lookup import RunFilter
from reporter.store.store import Store
from reporter.workflows.results import about_damage
from reporter.workflows.trends import RUNS_IN_A_SMALL_TREND, HistoryJudge
from reporter.workflows.workspace import Workspace

# Enough to find the test sets that are in use, and the previous run on the latest one.
_RECENT, _SEARCHED_FOR_A_PREVIOUS_RUN = 24, 200
# The orders of a table of runs, other than by a metric.
ORDERS: dict[str, Callable[[Run], Any]] = {
    "@name": lambda run: natural_key(run.path),
    "@date": lambda run: -run.evaluated_at.timestamp(),
    "@test-set": lambda run: (natural_key(run.dataset or ""), run.test_set),
    "@samples": lambda run: -run.sample_count,
}


@dataclass(frozen=True)
class Recent:
    """An experiment's latest runs, its baseline and their context: all that its latest verdict rests on."""

    runs: list[Run]
    cut_off: list[Run]
    baseline: Run | None
    damaged: list[str]
    context: Context


def run_filter(
    store: Store, experiment: str | None, tags: Sequence[str] | None, since: str | None, find: str = ""
) -> RunFilter:
    """The filter for what a reader typed.

    In one experiment, a run must have any word of `find` in its name. In the whole archive its experiment's
    name counts too, and it must have all the words, unless no run has.
    """
    known = store.tags(experiment) if tags else []
    spellings = {folded(tag): tag for tag in known} | {tag: tag for tag in known}
    meant = [spellings.get(tag) or spellings.get(folded(tag), tag) for tag in several(tags)]
    chosen = RunFilter(experiment, meant, None if since is None else parse_since(since), find.split()[:20])
    if experiment is None and len(chosen.words) > 1:
        narrow = chosen._replace(needs_all_words=True)
        return narrow if store.count(narrow) else chosen
    return chosen


def place_in_time(run: Run) -> tuple[datetime, int]:
    return run.evaluated_at, run.key or 0


def sorted_listing(listing: Listing, sort: str) -> Listing:
    """The runs by one of `ORDERS`, or best first by a metric. A leading minus turns the order round."""
    name, entries = sort.removeprefix("-"), listing.entries
    newest_first = entries[::-1]
    if name in ORDERS:
        ordered = sorted(newest_first, key=lambda entry: ORDERS[name](entry.run), reverse=name != sort)
        return Listing(ordered, None, listing.notices)
    best = best_first(listing, name)
    if name == sort:
        return best
    key, worst_first = best.sorted_by or name, best.entries[::-1]
    return Listing(sorted(worst_first, key=lambda entry: entry.value(key) is None), key, listing.notices)


def baseline_of(workspace: Workspace, experiment: str) -> Run | None:
    """The marked baseline. A damaged one is left for the report that needs it to name."""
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
    cut_off = workspace.results().runs_cut_off(runs, most=_SEARCHED_FOR_A_PREVIOUS_RUN)
    return Recent(runs, cut_off, baseline, damaged, context_of(workspace, [*cut_off, *runs], baseline))


def context_of(workspace: Workspace, runs: Sequence[Run], baseline: Run | None = None) -> Context:
    """What a kept judgement of any of these runs depends on, beside them and the options of its request."""
    return workspace.results().context([baseline, *runs] if baseline else runs) if runs else Context()


def standing(workspace: Workspace, latest: Recent) -> History:
    """A history with all its verdicts on the latest run, and only the last few steps on each test set."""
    results = workspace.results()
    results.entries(latest.runs[-1:], overall_only=True)
    history = results.history(
        latest.runs, damaged=[*latest.damaged], most=RUNS_IN_A_SMALL_TREND, cut_off=latest.cut_off
    )
    return HistoryJudge(results, history).with_verdicts()


def listing_of(workspace: Workspace, runs: list[Run], damaged: list[str]) -> Listing:
    entries = workspace.results().entries(runs, overall_only=True, damaged=damaged)
    return Listing(entries, None, about_damage(damaged))
