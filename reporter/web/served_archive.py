"""The results that pages show. Each is asked of the use cases once, and only within the limits here."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec.structs import replace

from reporter.analysis.facets import facets_of
from reporter.analysis.history import History
from reporter.analysis.listing import ListedRun, Listing
from reporter.analysis.ranking.candidates import candidate_names, resolve_params
from reporter.analysis.selection import Selected, Selection, refuse_withheld, select, select_changed
from reporter.archive import Archive
from reporter.errors import GoneError, InputError
from reporter.measure.disclosure import some_values
from reporter.model.labels import folded
from reporter.model.run import Run
from reporter.report import rendition_of
from reporter.store.database import DamageError
from reporter.store.lookup import RunFilter
from reporter.web.media import kind_of
from reporter.web.problems import RefusedError
from reporter.web.work_queue import WorkQueue
from reporter.workflows import browsing
from reporter.workflows.ranking import rank_runs
from reporter.workflows.rendition import Origin, Rendition
from reporter.workflows.results import only_damaged
from reporter.workflows.trends import full_history
from reporter.workflows.workspace import Workspace

T = TypeVar("T")
Options = Mapping[str, Any]

MOST_RUNS = 200  # in one history or ranking
MOST_RUNS_SORTED = 2000
MOST_ROWS = 20_000_000  # that one request may have read
_MOST_SUSPECTS = 10_000
_LARGE = 250_000
_RUNS_READ_FOR_A_HISTORY = 2


@dataclass(frozen=True)
class ServedReport:
    """A report, the runs that it rests on, and all else that it depends on."""

    rendition: Rendition
    runs: Sequence[Run]
    basis: object


@dataclass(frozen=True)
class RunColumns:
    """The values by which a run can be filtered, and the kinds of file that its columns name."""

    facets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    file_kinds: Collection[str] = ()


class ServedArchive:
    """An archive whose results are cached. Runs are looked up anew, so a change shows on the next load."""

    def __init__(self, workspace: Workspace, queue: WorkQueue | None = None) -> None:
        self.workspace, self.settings, self.store = workspace, workspace.settings, workspace.store
        self.queue, self._archive = queue or WorkQueue(), Archive(workspace)

    def run(self, run: Run, options: Options) -> ServedReport:
        basis = "run", run, options, self.store().deliveries(run)
        return self._report(
            basis, [run], [run], lambda: rendition_of(self._archive.report(run.path, **options))
        )

    def comparison(self, baseline: Run, candidate: Run, options: Options) -> ServedReport:
        def compare() -> Rendition:
            return rendition_of(self._archive.compare(baseline.path, candidate.path, **options))

        both = [baseline, candidate]
        context = browsing.context_of(self.workspace, both).of_pair(baseline, candidate)
        return self._report(("comparison", both, context, options), both, both, compare)

    def history(
        self,
        runs: list[Run],
        damaged: list[str],
        overrides: Options,
        metric: str | None,
        search: bool | None,
        tags: Sequence[str] = (),
    ) -> ServedReport:
        if not runs:
            raise only_damaged(damaged)
        experiment, cut_off = runs[-1].experiment, self.workspace.results().runs_cut_off(runs, tags)

        def history() -> Rendition:
            result = full_history(
                self.workspace.results(overrides, search), runs, cut_off, metric, [*damaged]
            )
            return Rendition(result, Origin(self.settings, f"{experiment}-history", experiment))

        baseline = browsing.baseline_of(self.workspace, experiment)
        context = browsing.context_of(self.workspace, [*cut_off, *runs], baseline)
        basis = "history", runs, cut_off, damaged, baseline, context, overrides, metric, search
        return self._report(basis, runs, runs if overrides else runs[-_RUNS_READ_FOR_A_HISTORY:], history)

    def ranking(
        self,
        runs: Sequence[Run],
        overrides: Options,
        *,
        by: Sequence[str],
        folds: bool,
        metric: str | None,
        better: str | None,
        baseline: str | None,
    ) -> ServedReport:
        experiment = runs[-1].experiment
        # A baseline from outside brings its own runs, which may be any of the experiment's.
        marked = browsing.baseline_of(self.workspace, experiment)
        if baseline is None:
            is_inside = marked is None or not by
        else:
            is_inside = baseline in candidate_names(runs, resolve_params(by, runs))
        reach = runs if is_inside else self.all_runs(RunFilter(experiment), MOST_RUNS_SORTED)
        context = browsing.context_of(self.workspace, reach, marked)
        metric = metric or self.settings.experiment(experiment).metric
        workspace = self.workspace
        if metric and better:  # the settings come first, and so hold where they name it
            workspace, known = copy(workspace), self.settings.values
            workspace.settings = replace(self.settings, values=known | {metric: known.get(metric, better)})

        def rank() -> Rendition:
            ranking = rank_runs(
                workspace, runs, overrides, by=by, folds=folds, metric=metric, baseline=baseline
            )
            return Rendition(ranking, Origin(self.settings, f"{experiment}-ranking", experiment))

        return self._report(
            ("ranking", runs, reach, marked, context, overrides, by, folds, metric, better, baseline),
            runs,
            runs,
            rank,
        )

    def labels(self, experiment: str, dataset: str | None, limit: int | None) -> ServedReport:
        if limit and limit > _MOST_SUSPECTS:
            raise InputError(
                f"limit={limit}: a page lists at most {_MOST_SUSPECTS:,} labels.", option="limit"
            )
        runs = self.all_runs(RunFilter(experiment), MOST_RUNS, damaged=[])

        def review() -> Rendition:
            return rendition_of(self._archive.labels(experiment, dataset=dataset, limit=limit))

        return self._report(("labels", experiment, runs, dataset, limit), runs, runs, review)

    def standing(self, experiment: str) -> History:
        recent = browsing.recent(self.workspace, experiment)
        return self._cached(
            ("standing", recent),
            recent.runs[-_RUNS_READ_FOR_A_HISTORY:],
            lambda: browsing.standing(self.workspace, recent),
            keep=lambda history: not history.failures,
        )

    def all_runs(self, chosen: RunFilter, most: int, damaged: list[str] | None = None) -> list[Run]:
        if (count := self.store().count(chosen)) > most:
            raise RefusedError("too_many_runs", count=count, most=most)
        return self.store().chosen(chosen, last=most, damaged=damaged)

    def listing(self, chosen: RunFilter, sort: str | None, skip: int, most: int) -> Listing:
        """A page of runs, newest first unless `sort` names another order."""
        damaged: list[str] = []
        if sort is None:
            runs = self.store().chosen(chosen, last=most, skip=skip, damaged=damaged)
            return self._listing(runs[::-1], damaged)
        whole = self._listing(self.all_runs(chosen, MOST_RUNS_SORTED, damaged), damaged)
        ordered = browsing.sorted_listing(whole, sort)
        return Listing(ordered.entries[skip : skip + most], ordered.sorted_by, ordered.notices)

    def search(self, chosen: RunFilter, most: int) -> Listing:
        """The latest runs that a search finds. Those whose whole name was typed come first."""
        damaged: list[str] = []
        typed = {folded(word).rpartition("/")[2] for word in chosen.words}
        runs = self.store().chosen(chosen, last=MOST_RUNS, damaged=damaged)[::-1]
        return self._listing(sorted(runs, key=lambda run: folded(run.name) not in typed)[:most], damaged)

    def entry(self, run: Run) -> ListedRun:
        return self._cached_figures(
            [run], lambda: self.workspace.results().entries([run], overall_only=True)[0], "entry"
        )

    def _listing(self, runs: list[Run], damaged: list[str]) -> Listing:
        return self._cached_figures(
            runs, lambda: browsing.listing_of(self.workspace, runs, [*damaged]), damaged
        )

    def _cached_figures(self, runs: Sequence[Run], read: Callable[[], T], basis: object) -> T:
        """Read the runs' stored figures. That joins the queue only if some must be measured again."""
        summaries = self.store().summaries(runs, overall_only=True)
        stale = [
            run
            for run, summary in zip(runs, summaries, strict=True)
            if summary is None and not run.is_reported
        ]
        return self._cached(("figures", runs, basis), stale, read) if stale else read()

    def selected(
        self, run: Run, baseline: Run | None, selection: Selection, overrides: Options, *, fixed: bool
    ) -> Selected:
        def choose() -> Selected:
            results = self.workspace.results(overrides)
            recorded = results.judged(run), results.samples(run)
            if baseline is None:
                refuse_withheld(*recorded, selection)
                return select(*recorded, selection)
            before = results.judged(baseline), results.samples(baseline)
            return select_changed(before, recorded, selection, fixed=fixed)

        runs = [run] if baseline is None else [baseline, run]
        return self._cached(("samples", runs, selection, overrides, fixed), runs, choose)

    def columns(self, run: Run) -> RunColumns:
        def read() -> RunColumns:
            samples = self.workspace.results().samples(run)
            kinds = {kind_of(text) for cells in samples.columns.values() for text in some_values(cells)}
            return RunColumns(facets_of(samples), kinds)

        if run.is_reported:
            return RunColumns()
        try:
            return self._cached(("columns", run.key, run.identity, run.amendments), [run], read)
        except (DamageError, GoneError):  # they only fill a form, which is no reason to fail a page
            return RunColumns()

    def _report(
        self, basis: object, runs: Sequence[Run], read: Sequence[Run], make: Callable[[], Rendition]
    ) -> ServedReport:
        return ServedReport(self._cached(basis, read, make, keep=is_whole), runs, basis)

    def _cached(
        self,
        basis: object,
        read: Sequence[Run],
        make: Callable[[], T],
        keep: Callable[[T], bool] = lambda _: True,
    ) -> T:
        if (rows := sum(run.sample_count for run in read)) > MOST_ROWS:
            raise RefusedError("too_many_rows", count=rows, most=MOST_ROWS)
        return self.queue.result(basis, "large" if rows > _LARGE else "small", make, keep)


def is_whole(rendition: Rendition) -> bool:
    """Whether a report is fit to cache.

    A pair that was not tested may only have met a database that was away.
    """
    return all(notice.code != "pair_untested" for notice in rendition.result.notices)
