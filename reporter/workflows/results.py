"""Results from an archive's runs: reads the store, calls the analysis, and keeps the cache fresh."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from reporter.analysis.comparison.compare import Comparison, compare_runs
from reporter.analysis.evaluation import Evaluation, evaluate_run
from reporter.analysis.gate import Check, check_run
from reporter.analysis.history import DETAILED_RUNS, History, ListedRun, build_history
from reporter.analysis.places import places_of_rules
from reporter.analysis.reported import PlainComparison, ReportedRun, compare_plainly
from reporter.analysis.rules import GateRules
from reporter.errors import ArchiveError, GoneError, InputError, quoted_list
from reporter.measure.slices import column_names, match_column, resolve_columns
from reporter.measure.tasks import decide, task_of
from reporter.model.checks import several
from reporter.model.estimate import MetricsByPart
from reporter.model.notice import Notice
from reporter.model.run import Direction, Run
from reporter.model.samples import Samples
from reporter.options import PER_CALL, given, overridden
from reporter.store.database import DamageError
from reporter.store.store import Store


@dataclass(frozen=True)
class Results:
    """`overrides` are the options that hold for one call. `directions` are those of own values."""

    store: Store
    overrides: Mapping[str, Any]
    directions: dict[str, Direction]
    searches: Callable[[str], bool]  # whether an experiment's runs are searched for weak spots

    def judged(self, run: Run) -> Run:
        """The run as this call judges it. Figures with no samples cannot be judged anew."""
        run = replace(run, directions=self.directions)
        return run if run.is_reported else overridden(run, self.overrides)

    def refuse_overrides(self, *runs: Run) -> None:
        """Where there is no run that they could apply to."""
        if runs and all(run.is_reported for run in runs):
            for name, value in given(self.overrides, PER_CALL).items():
                if value:
                    raise InputError(
                        f"{PER_CALL[name].flag} needs samples, and {runs[-1].path} has only figures."
                    )

    def evaluation(self, run: Run) -> Evaluation:
        self.refuse_overrides(run)
        evaluation = evaluate_run(
            self.judged(run),
            None if run.is_reported else self.store.samples(run),
            search=self.searches(run.experiment),
        )
        return replace(evaluation, deliveries=self.store.deliveries(run))

    def comparison(
        self, baseline: Run, candidate: Run, metric: str | None, detect: float | None = None
    ) -> Comparison | PlainComparison:
        if baseline.is_reported or candidate.is_reported:
            if detect is not None:
                lacking = candidate if candidate.is_reported else baseline
                raise InputError(f"--detect needs samples, and {lacking.path} has only figures.")
            self.refuse_overrides(baseline, candidate)
            old, new = self.entries([baseline, candidate], overall_only=True)
            return compare_plainly(old, new, metric)
        before, after = self.store.samples(baseline), self.store.samples(candidate)
        return compare_runs(
            self.judged(baseline),
            before,
            self.judged(candidate),
            after,
            metric,
            detect,
            search=self.searches(candidate.experiment),
        )

    def check(self, run: Run, baseline: Run | None, rules: GateRules, metric: str | None) -> Check:
        if run.is_reported:
            self.refuse_overrides(run, baseline or run)
            plain = None if baseline is None else self.comparison(baseline, run, metric)
            return check_run(rules, ReportedRun(run), plain)
        samples, judged = self.store.samples(run), self.judged(run)
        # The requirements are judged under the same weights as the comparison beside them.
        weighted = _with_weights_of(self.judged(baseline or run), judged, samples)
        search, places = self.searches(run.experiment), places_of_rules(weighted, samples, rules.requirements)
        # A column that a rule names is measured, but joins the tests for regressions only with --slice.
        named = [rule.column for rule in rules.requirements if rule.is_sliced and rule.text not in places]
        ruled = resolve_columns(several(named), column_names(run, samples), run.name, "--require")
        evaluation = evaluate_run(
            overridden(weighted, {"slices": ruled}), samples, search=search and not baseline
        )
        if baseline is None:
            return check_run(rules, evaluation, None, places)
        if baseline.is_reported:
            return check_run(rules, evaluation, self.comparison(baseline, run, metric), places)
        before = self.store.samples(baseline)
        comparison = compare_runs(self.judged(baseline), before, judged, samples, metric, search=search)
        return check_run(rules, evaluation, comparison, places)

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
            summary = ReportedRun(run).summary()
        elif judged != run:
            samples = self.store.samples(run)
            if not is_latest:  # a column may be younger than the first runs
                known = column_names(run, samples)
                slices = several(name for name in judged.criteria.slices if match_column(name, known))
                judged = replace(judged, criteria=replace(judged.criteria, slices=slices))
            summary = evaluate_run(judged, samples).summary()
        elif summary is None:
            summary = evaluate_run(run, self.store.samples(run)).summary()
            self.store.cache(run, summary)
        return ListedRun(judged, summary)

    def history(self, runs: Sequence[Run], metric: str | None, damaged: list[str] | None = None) -> History:
        """`damaged` names the runs that were left out of `runs`. More may join it, and the history tells."""
        self.refuse_overrides(*runs)
        baseline = None
        with _passing_over(damaged):
            baseline = self.store.baseline(runs[-1].experiment) if runs else None
        chosen = {run.key for run in runs}
        outside = [baseline] if baseline is not None and baseline.key not in chosen else []
        entries = self.entries([*outside, *runs], damaged=damaged)
        if not (steps := [entry for entry in entries if entry.run.key in chosen]):
            if damaged:
                raise only_damaged(damaged)
            raise GoneError("The runs were deleted while their history was being read.")
        history = build_history(
            steps, next((entry for entry in entries if entry.run.is_baseline), None), metric
        )
        return replace(history, cautions=[*about_damage(damaged or ()), *history.cautions])

    def with_curves(self, history: History) -> History:
        """A step of its own, as it reads samples, which a site's unchanged pages can do without."""
        curves = {}
        for run in history.runs_to_draw():
            try:
                curves[run.name] = task_of(run).curve(decide(run, self.store.samples(run)))
            except (ArchiveError, GoneError) as error:
                logging.getLogger(__name__).warning("A curve is left out. %s", error)
        return replace(history, curves={name: curve for name, curve in curves.items() if curve})


def _with_weights_of(baseline: Run, run: Run, samples: Samples) -> Run:
    column = baseline.criteria.weight
    if run.criteria.weight or not column or not match_column(column, column_names(run, samples)):
        return run
    return overridden(run, {"weight": column})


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
