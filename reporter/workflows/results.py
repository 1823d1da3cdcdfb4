"""Results from an archive's runs: reads the store, calls the analysis, and keeps the cache fresh."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from reporter.analysis.evaluation import Evaluation, evaluate_run
from reporter.analysis.history import DETAILED_RUNS, History, build_history
from reporter.analysis.judgement.alike import stated_definitions
from reporter.analysis.judgement.context import Context, moment_of
from reporter.analysis.judgement.judge import Judged, Judgement, judge
from reporter.analysis.judgement.targets import TargetedRun
from reporter.analysis.judgement.test_sets import number_test_sets, number_versions
from reporter.analysis.listing import ListedRun
from reporter.errors import ArchiveError, GoneError, InputError, quoted_list
from reporter.measure.disclosure import for_reports, refuse_unknown_columns
from reporter.measure.slices import column_names, match_column
from reporter.measure.tasks import METRICS, decide, task_of
from reporter.model.checks import several
from reporter.model.costs import apart_from_metrics
from reporter.model.criteria import Criteria
from reporter.model.estimate import OVERALL, Estimate, MetricsByPart
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Samples
from reporter.options import PER_CALL, given, overridden
from reporter.settings import Settings
from reporter.store.database import DamageError
from reporter.store.lookup import RunFilter
from reporter.store.store import Store


@dataclass(frozen=True)
class Results:
    """An archive's results under the options of one call: its `overrides`, and whether to `search`."""

    store: Store
    settings: Settings
    overrides: Mapping[str, Any]
    search: bool | None = None

    def searches(self, experiment: str) -> bool:
        defaults = self.settings.experiment(experiment).record_defaults()
        return bool(defaults.get("search", True) if self.search is None else self.search)

    def judged(self, run: Run) -> Run:
        """The run as this call judges it. Figures with no samples cannot be judged anew."""
        run = replace(
            run, values=apart_from_metrics(run.values), directions=apart_from_metrics(self.settings.values)
        )
        if run.is_reported:
            return run
        shown = self.settings.experiment(run.experiment).record_defaults().get("show")
        run = replace(run, recorded_rule=run.recorded_rule or run.criteria.threshold)
        return overridden(overridden(run, {"show": shown}), self.overrides)

    def samples(self, run: Run) -> Samples:
        """A run's samples for a report, which shows the personal columns that this call lets in."""
        return for_reports(self.judged(run), self.store.samples(run))

    def read(self, run: Run) -> Judged:
        return self.judged(self.with_budget(run)), None if run.is_reported else self.samples(run)

    def with_budget(self, run: Run) -> Run:
        """The run with the budget that its threshold was chosen to meet on another run's samples, if any."""
        if not run.criteria.threshold_from:
            return run
        return replace(run, recorded_rule=self.context([run]).budget_of(run))

    def context(self, runs: Sequence[Run], metric: str | None = None) -> Context:
        """The context for judging any two of these runs, by the settings of the last one's experiment."""
        experiment = runs[-1].experiment
        settings, origins = self.settings.experiment(experiment), {}
        for path in filter(None, dict.fromkeys(run.criteria.threshold_from for run in runs)):
            with suppress(InputError, DamageError):  # it may have been deleted or renamed since
                origins[path] = self.store.find(path)
        # Earlier runs count as tries only for a candidate that is older than its baseline.
        is_reversed = len(runs) == 2 and moment_of(runs[1]) < moment_of(runs[0])
        since = None if is_reversed else min(run.evaluated_at for run in runs)
        return Context(
            metric or settings.metric,
            self.searches(experiment),
            settings.targets,
            tuple(self.store.outlines(experiment, since)),
            origins=origins,
            reader=self.store,
        )

    def refuse_overrides(self, *runs: Run) -> None:
        """Refuses this call's options where there is no run that they could apply to."""
        if runs and all(run.is_reported for run in runs):
            for name, value in given(self.overrides, PER_CALL).items():
                if value:
                    raise InputError(
                        f"{PER_CALL[name].flag} needs samples, and {runs[-1].path} has only figures.",
                        code="only_figures",
                        option=PER_CALL[name].flag,
                    )

    def evaluation(self, run: Run) -> Evaluation:
        self.refuse_overrides(run)
        judged, samples = self.read(run)
        if samples is not None:
            refuse_unknown_columns(several(self.overrides.get("show")), run, samples)
        evaluation = evaluate_run(judged, samples, search=self.searches(run.experiment))
        return replace(
            with_targets(evaluation, samples, self.settings), deliveries=self.store.deliveries(run)
        )

    def judgement(
        self, baseline: Run, candidate: Run, context: Context, detect: float | None = None
    ) -> Judgement:
        for run in (candidate, baseline):
            if run.is_reported and detect is not None:
                raise InputError(
                    f"--detect needs samples, and {run.path} has only figures.",
                    code="only_figures",
                    option="--detect",
                )
        self.refuse_overrides(baseline, candidate)
        return judge(self.read(baseline), self.read(candidate), context, detect)

    def entries(
        self, runs: Sequence[Run], *, overall_only: bool = False, damaged: list[str] | None = None
    ) -> list[ListedRun]:
        """From the cache. Only a run that is missing there, or judged anew, has its samples read.

        Classes and slices come only with the latest few runs. Given a list to name `damaged` runs in, it
        leaves those out, and any that was deleted meanwhile.
        """
        entries = []
        brief = len(runs) if overall_only else max(0, len(runs) - DETAILED_RUNS)
        cached = self.store.summaries(runs[:brief], overall_only=True) + self.store.summaries(runs[brief:])
        for run, summary in zip(runs, cached, strict=True):
            with _passing_over(damaged):
                entries.append(self._entry(run, summary, is_latest=run is runs[-1]))
        return entries

    def _entry(self, run: Run, summary: MetricsByPart | None, *, is_latest: bool) -> ListedRun:
        judged = self.judged(run)
        if run.is_reported:
            summary = evaluate_run(run, None).summary()
        elif judged.criteria != run.criteria or (
            run.criteria.slices and judged.criteria.show != run.criteria.show
        ):
            samples = self.samples(run)
            if not is_latest:  # a column may be younger than the first runs
                known = column_names(run, samples)
                slices = several(name for name in judged.criteria.slices if match_column(name, known))
                judged = replace(judged, criteria=replace(judged.criteria, slices=slices))
            summary = evaluate_run(judged, samples).summary()
        elif summary is None:
            summary = evaluate_run(run, for_reports(run, self.store.samples(run))).summary()
            self.store.cache(run, summary)
        return ListedRun(judged, summary)

    def test_sets(self, runs: Sequence[Run]) -> dict[str, int]:
        """By name, the number of each run's test set, and of the marked baseline's."""
        every = [*self._baseline_outside(runs, []), *runs]
        return dict(
            zip((run.name for run in every), number_test_sets(every, self.store.samples), strict=True)
        )

    def _baseline_outside(self, runs: Sequence[Run], damaged: list[str] | None) -> list[Run]:
        with _passing_over(damaged):
            baseline = self.store.baseline(runs[-1].experiment) if runs else None
            if baseline is not None and all(run.key != baseline.key for run in runs):
                return [baseline]
        return []

    def runs_cut_off(
        self, listed: Sequence[Run], tags: Sequence[str] = (), most: int | None = None
    ) -> list[Run]:
        """The other runs with these tags, if a listed run may have its predecessor among them.

        With `most`, only so many of the latest are read beside the listed ones.
        """
        if 1 not in Counter(number_versions(listed)).values():
            return []
        every = RunFilter(listed[-1].experiment, tags)
        if self.store.count(every) <= len(listed):
            return []
        keys, last = {run.key for run in listed}, most and most + len(listed)
        return [run for run in self.store.chosen(every, last=last, damaged=[]) if run.key not in keys]

    def _predecessors(
        self, runs: Sequence[Run], test_sets: Mapping[str, int], cut_off: Sequence[Run]
    ) -> dict[str, Run]:
        """By the name of each run that is alone on its test set, the last run before it that was cut off."""
        if not cut_off:
            return {}
        every, sizes = sorted((*cut_off, *runs), key=moment_of), Counter(test_sets[run.name] for run in runs)
        alone = {run.name for run in runs if sizes[test_sets[run.name]] == 1}
        last_on: dict[int, Run] = {}
        found = {}
        for run, number in zip(every, number_test_sets(every, self.store.samples), strict=True):
            if run.name in alone and number in last_on:
                found[run.name] = last_on[number]
            last_on[number] = run
        return found

    def history(
        self,
        runs: Sequence[Run],
        metric: str | None = None,
        damaged: list[str] | None = None,
        *,
        since: datetime | None = None,
        test_sets: Mapping[str, int] | None = None,
        most: int | None = None,
        cut_off: Sequence[Run] = (),
    ) -> History:
        """The history of these runs.

        `damaged` names the runs that were left out of `runs`. More may join it, and the history tells.
        It keeps at `most` so many runs of each test set, beside the one that a period `since` began with.
        A run whose predecessor is among those `cut_off` is still set against it.
        """
        self.refuse_overrides(*runs)
        test_sets = test_sets or self.test_sets(runs)
        runs = runs if most is None else _last_few(runs, test_sets, most, since)
        chosen = {run.key for run in runs}
        outside = [run for run in self._baseline_outside(runs, damaged) if run.name in test_sets]
        predecessors = self._predecessors(runs, test_sets, cut_off)
        unlisted = {run.key: run for run in (*predecessors.values(), *outside) if run.key not in chosen}
        entries = self._priced_alike(self.entries([*unlisted.values(), *runs], damaged=damaged))
        if not (steps := [entry for entry in entries if entry.run.key in chosen]):
            if damaged:
                raise only_damaged(damaged)
            raise GoneError("The runs were deleted while their history was being read.")
        by_key = {entry.run.key: entry for entry in entries}
        previous = {name: by_key[run.key] for name, run in predecessors.items() if run.key in by_key}
        baseline = next((entry for entry in entries if entry.run.is_baseline), None)
        context = self.context([entry.run for entry in entries], metric)
        history = build_history(steps, test_sets, baseline, context, since, previous)
        return replace(history, cautions=[*about_damage(damaged or ()), *history.cautions])

    def _priced_alike(self, entries: Sequence[ListedRun]) -> list[ListedRun]:
        """The entries with their figures at the latest prices. Each run stays as recorded, for the judge."""
        prices = _at_latest_prices([entry.run for entry in entries])
        return [self._priced(entry, prices.get(entry.run.key)) for entry in entries]

    def _priced(self, entry: ListedRun, criteria: Criteria | None) -> ListedRun:
        if criteria is None or criteria == entry.run.criteria:
            return entry
        try:
            evaluation = evaluate_run(replace(entry.run, criteria=criteria), self.samples(entry.run))
        except (InputError, DamageError, GoneError):  # as when it lacks a class that the prices name
            overall = entry.summary[OVERALL]
            metrics = overall.metrics | {"cost": Estimate(reason="no_costs")}
            return replace(entry, summary={OVERALL: replace(overall, metrics=metrics)})
        return replace(entry, summary=evaluation.summary(), priced_run=evaluation.run)

    def with_curves(self, history: History) -> History:
        """Adds the curves. That reads samples, which a site's unchanged pages can do without."""
        curves = {}
        for run in history.runs_to_draw():
            try:
                curves[run.name] = task_of(run).curve(decide(run, self.store.samples(run)))
            except (ArchiveError, GoneError) as error:
                logging.getLogger(__name__).warning("A curve is left out. %s", error)
        return replace(history, curves={name: curve for name, curve in curves.items() if curve})


def with_targets(evaluation: Evaluation, samples: Samples | None, settings: Settings) -> Evaluation:
    targeted = TargetedRun(evaluation.run, samples, evaluation.card)
    return replace(
        evaluation, targets=targeted.outcomes(settings.experiment(evaluation.run.experiment).targets)
    )


def _at_latest_prices(runs: Sequence[Run]) -> dict[int | None, Criteria]:
    """By key, the criteria of each run that is of the latest one's kind."""
    kinds = [(run, (task_of(run), run.criteria.positive)) for run in runs if not run.is_reported]
    alike = [run for run, kind in kinds if kind == kinds[-1][1]]
    stated = stated_definitions(alike) if alike else {}
    prices: dict[str, Any] = {name: stated[name] for name in METRICS["cost"].parameters if name in stated}
    return {run.key: replace(run.criteria, **prices) for run in alike}


def _last_few(
    runs: Sequence[Run], test_sets: Mapping[str, int], most: int, since: datetime | None
) -> list[Run]:
    by_test_set: dict[int, list[Run]] = {}
    for run in runs:
        by_test_set.setdefault(test_sets[run.name], []).append(run)
    kept = {run.key for run in runs[-2:]}
    for on_it in by_test_set.values():
        before = [run for run in on_it if since and run.evaluated_at < since]
        if len(before) < len(on_it):
            start = (before[-1:] or on_it[:1]) if since else []
            kept |= {run.key for run in (*start, *on_it[-most:])}
    return [run for run in runs if run.key in kept]


def about_damage(paths: Iterable[str]) -> list[Notice]:
    damaged = several(paths)
    return [Notice("runs_damaged", {"count": len(damaged), "runs": quoted_list(damaged)})] if damaged else []


def only_damaged(paths: Iterable[str]) -> DamageError:
    return DamageError(f"Only damaged runs match: {quoted_list(several(paths))}. See `reporter verify`.")


@contextmanager
def _passing_over(damaged: list[str] | None) -> Iterator[None]:
    try:
        yield
    except (DamageError, GoneError) as error:
        if damaged is None:
            raise
        if isinstance(error, DamageError):
            damaged.append(error.run or error.problem)
