"""The judgements that a history, a digest, a site and a front page rest on. They are those of `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from reporter.analysis.digest import Digest, ExperimentUpdate, build_digest
from reporter.analysis.history import AgainstBest, History
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.judgement.context import Context
from reporter.analysis.listing import ListedRun
from reporter.errors import ArchiveError, ReporterError
from reporter.measure.metrics.base import applicable
from reporter.measure.tasks import METRICS
from reporter.model.checks import Names, several
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.workflows.results import Results, about_damage

RUNS_IN_A_SMALL_TREND = 12


@dataclass(frozen=True)
class HistoryJudge:
    """Has pairs of one history's runs judged, each pair once. A pair that cannot be leaves a notice."""

    results: Results
    history: History
    _concluded: dict[tuple[str, str], Conclusion | None] = field(default_factory=dict)
    _failures: list[Notice] = field(default_factory=list)

    def with_verdicts(self) -> History:
        """Judges each test set's latest run against the previous one, the baseline and the start."""
        elsewhere = [self._judged(other) for other in self.history.elsewhere]
        history = replace(self._judged(self.history), elsewhere=elsewhere, failures=self._failures)
        # To beat a weak predecessor is no reason to ship, if an earlier run is better still.
        if history.baseline is None and history.status == "better":
            return self._against_rivals(history, [history.latest])
        return history

    def with_rivals(self) -> History:
        """As `with_verdicts`, and judges the best run against the runner-up and the latest."""
        history = self.with_verdicts()
        return self._against_rivals(history, [history.runner_up, history.latest])

    def _against_rivals(self, history: History, entries: Sequence[ListedRun | None]) -> History:
        best = history.best
        if best is None or best.run.is_reported or not METRICS[history.primary].has_test:
            return history
        rivals = {each.run.name: each for each in entries if each and each is not best}
        return replace(history, rivals=[self._against_best(best, rival) for rival in rivals.values()])

    def _judged(self, history: History) -> History:
        others = history.previous, history.comparable_baseline, history.start
        previous, baseline, start = (self._latest_against(history, other) for other in others)
        return replace(history, against_previous=previous, against_baseline=baseline, against_start=start)

    def _latest_against(self, history: History, other: ListedRun | None) -> Conclusion | None:
        if other is None:
            return None
        latest, key, context = history.latest, history.primary, history.context
        if other.run.is_reported or latest.run.is_reported:
            context = replace(context, metric=None if latest.change_from(other, key) is None else key)
        elif not (METRICS[key].has_test and key in applicable(latest.metrics)):
            # A trend may follow a metric that has no test. The verdict then rests on the usual one.
            context = replace(context, metric=None)
        pair = other.run.name, latest.run.name
        if pair not in self._concluded:
            self._concluded[pair] = self._conclude(other.run, latest.run, context)
        return self._concluded[pair]

    def _against_best(self, best: ListedRun, rival: ListedRun) -> AgainstBest:
        key, pair = self.history.primary, (rival.run.name, best.run.name)
        told = self._concluded.get(pair)
        if told is None or told.primary != key:
            # Only the overall gain counts here.
            context = replace(self.history.context, metric=key, search=False, targets=())
            told = self._conclude(rival.run, best.run, context)
            self._concluded.setdefault(pair, told)
        return AgainstBest.of(rival, told)

    def _conclude(self, baseline: Run, candidate: Run, context: Context) -> Conclusion | None:
        try:
            return self.results.judgement(baseline, candidate, context).conclusion
        except ReporterError as error:
            details = {"baseline": baseline.path, "candidate": candidate.path, "problem": str(error)}
            self._failures.append(Notice("pair_untested", {**details}))
            return None


def full_history(
    results: Results, runs: Sequence[Run], cut_off: Sequence[Run], metric: str | None, damaged: list[str]
) -> History:
    """A history with all that its report shows: the verdicts, the best run's rivals and the curves."""
    history = results.history(runs, metric, damaged, cut_off=cut_off)
    return results.with_curves(HistoryJudge(results, history).with_rivals())


def digest_of(results: Results, since: datetime, tags: Names | None) -> Digest:
    """The digest of every experiment. One's trouble does not hold back the news of the others."""
    store, updates, quiet, problems = results.store, [], [], {}
    left_out: list[str] = []
    for experiment in store.experiments():
        damaged: list[str] = []
        try:
            is_new = store.runs(experiment, tags=several(tags), since=since, last=1, damaged=damaged)
            if damaged:
                raise ArchiveError(f"Its latest run, {damaged[0]}, is damaged. See `reporter verify`.")
            if is_new:
                runs = store.runs(experiment, tags=several(tags), damaged=damaged)
                updates.append(_update(results, runs, since))
                left_out += damaged
            elif store.runs(experiment, tags=several(tags), last=1):
                quiet.append(experiment)
        except ReporterError as error:
            problems[experiment] = str(error)
    digest = build_digest(since, updates, quiet, problems)
    return replace(digest, notices=[*about_damage(left_out), *digest.notices])


def _update(results: Results, runs: list[Run], since: datetime) -> ExperimentUpdate:
    test_sets = results.test_sets(runs)
    history = results.history(runs, since=since, test_sets=test_sets, most=RUNS_IN_A_SMALL_TREND)
    new = [test_sets[run.name] for run in runs if run.evaluated_at >= since]
    counts = {each.latest.run.name: new.count(test_sets[each.latest.run.name]) for each in history.elsewhere}
    return ExperimentUpdate(
        HistoryJudge(results, history).with_verdicts(), counts | {runs[-1].name: len(new)}
    )
