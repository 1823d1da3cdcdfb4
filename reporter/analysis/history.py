"""An experiment's runs over time, from their cached figures."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import Literal

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.comparison.figures import leading_key
from reporter.analysis.comparison.primary import primary_key
from reporter.analysis.judgement.blockers import CheckName
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.test_sets import may_be_one, number_versions
from reporter.analysis.listing import ListedRun, ranked
from reporter.errors import InputError
from reporter.measure.curves import Curve
from reporter.measure.tasks import METRICS, metric_among, metric_of
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.model.run import ParamValue, Run, changed_params
from reporter.options import RECORD

_RECENT_CURVES = 4
_SHOWN = 0.0005  # a smaller difference is rounded away on the page
# Of older runs, a history needs only the overall metrics.
DETAILED_RUNS = 40
# A test set is still in use if one of so many last runs was on it, or of twice as many as there are sets.
_RECENT_RUNS = 12


@dataclass(frozen=True)
class Step:
    """A run against the `previous` one on its test set, which may have grown since.

    `new_test_set` says that the run just before it had other samples or weights. There is no `delta` from a
    previous run that had.
    """

    entry: ListedRun
    test_set: int
    previous: ListedRun | None
    delta: float | None
    new_test_set: bool
    changed_params: dict[str, tuple[ParamValue, ParamValue]]


@dataclass(frozen=True)
class AgainstBest:
    """Where a run stands against the one with the best score."""

    entry: ListedRun
    outcome: Literal["behind", "tied", "unknown"]

    @classmethod
    def of(cls, entry: ListedRun, conclusion: Conclusion | None) -> "AgainstBest":
        """Reads it from the judgement of the best run against it, which allows for the best one's tries."""
        if conclusion is None:
            return cls(entry, "unknown")
        decision = conclusion.decision
        if decision.shows_a_gain:
            return cls(entry, "behind")
        is_fair = decision.holds("sound") and decision.holds("like_for_like")
        is_close = {each.code for each in decision.against("better")} <= {"inconclusive", "lucky_try"}
        return cls(entry, "tied" if is_fair and is_close else "unknown")


@dataclass(frozen=True)
class History:
    """An experiment's runs, oldest first. `baseline` may be older than any step.

    `peers` are the runs on the same samples as the latest, best first. `curves` holds those of the latest
    few, by name. `elsewhere` has a history of each other test set that is still in use. `start` is the run
    that a digest's period began with. The conclusions and rivals are filled in only where they are shown.
    """

    experiment: str
    primary: str
    context: Context
    steps: list[Step]
    peers: list[ListedRun]
    baseline: ListedRun | None
    comparable_baseline: ListedRun | None
    cautions: list[Notice]
    start: ListedRun | None = None
    elsewhere: Sequence["History"] = ()
    against_previous: Conclusion | None = None
    against_baseline: Conclusion | None = None
    against_start: Conclusion | None = None
    rivals: list[AgainstBest] = field(default_factory=list)
    failures: list[Notice] = field(default_factory=list)
    curves: dict[str, Curve] = field(default_factory=dict)

    @property
    def notices(self) -> list[Notice]:
        rejudged = (
            conclusion.baseline.name for conclusion in self.conclusions if self._has_other_figures(conclusion)
        )
        about_verdicts = (Notice("history_judged_alike", {"run": name}) for name in dict.fromkeys(rejudged))
        return [*self.failures, *about_verdicts, *self.cautions]

    def _has_other_figures(self, conclusion: Conclusion) -> bool:
        """Whether it judged a run on fewer samples, or by other weights, than the table does."""
        listed = {
            each.run.name: each.value(conclusion.primary) for each in (*self.entries, self.baseline) if each
        }
        delta = conclusion.delta
        pairs = (
            (listed.get(conclusion.baseline.name), delta.baseline),
            (listed.get(conclusion.candidate.name), delta.candidate),
        )
        return any(
            each is not None and told is not None and abs(each - told) > _SHOWN for each, told in pairs
        )

    @property
    def entries(self) -> list[ListedRun]:
        return [step.entry for step in self.steps]

    @property
    def latest(self) -> ListedRun:
        return self.steps[-1].entry

    @property
    def previous(self) -> ListedRun | None:
        return self.steps[-1].previous

    @property
    def best(self) -> ListedRun | None:
        return self._placed(0)

    @property
    def runner_up(self) -> ListedRun | None:
        return self._placed(1)

    @property
    def tied_with_best(self) -> list[ListedRun]:
        """The runs that are tied with the best, of the two that were tested: the runner-up and the latest."""
        return [rival.entry for rival in self.rivals if rival.outcome == "tied"]

    @property
    def best_role(self) -> str:
        """What can be claimed for `best`."""
        return (
            "best_reported" if self.latest.run.is_reported else "best_tied" if self.tied_with_best else "best"
        )

    @property
    def conclusions(self) -> list[Conclusion]:
        return [conclusion for conclusion in (self.against_previous, self.against_baseline) if conclusion]

    def _placed(self, place: int) -> ListedRun | None:
        if not metric_among([self.latest.run], self.primary).has_direction:
            return None
        return next(
            (entry for entry in self.peers[place : place + 1] if entry.value(self.primary) is not None), None
        )

    @property
    def status(self) -> str:
        """One word for the latest run.

        It is `better` only if it may replace the baseline, or else the earliest run that it was set against,
        and nothing speaks against it on any test set, and it is not behind the best.
        """
        every = self.all_conclusions
        if any(each.has_regressed for history in (self, *self.elsewhere) for each in history.all_conclusions):
            return "regression"
        if not every:
            return "first" if self.previous is None else "untested"
        is_baseline_unmet = self.baseline not in (None, self.latest) and not any(
            history.against_baseline for history in (self, *self.elsewhere)
        )
        is_held_back = (
            is_baseline_unmet or self.is_behind_best or any(other.is_troubled for other in self.elsewhere)
        )
        if every[0].decision.recommended and not is_held_back:
            return "better"
        return "doubtful" if every[0].verdict == "better" else every[0].standing

    @property
    def is_behind_best(self) -> bool:
        """Whether an earlier run is clearly ahead of the latest, with no baseline to say what is in use."""
        return self.baseline is None and any(
            rival.entry is self.latest and rival.outcome == "behind" for rival in self.rivals
        )

    @property
    def is_troubled(self) -> bool:
        """Whether more speaks against the latest run than that it is no better."""
        checks: tuple[CheckName, ...] = ("sound", "like_for_like", "no_harm", "targets")
        every = self.all_conclusions
        return any(each.has_regressed or any(map(each.decision.against, checks)) for each in every)

    @property
    def all_conclusions(self) -> list[Conclusion]:
        """Every conclusion about the latest run. The one that decides the status comes first."""
        return [each for each in (self.against_baseline, self.against_start, self.against_previous) if each]

    def runs_to_draw(self) -> list[Run]:
        if self.latest.run.is_reported:
            return []
        names = {entry.run.name for entry in self.peers}
        recent = [entry for entry in self.entries if entry.run.name in names]
        return [entry.run for entry in recent[-_RECENT_CURVES:] if entry.value("auc") is not None]


def build_history(
    entries: Sequence[ListedRun],
    test_sets: Mapping[str, int],
    baseline: ListedRun | None,
    context: Context,
    since: datetime | None = None,
    unlisted: Mapping[str, ListedRun] | None = None,
) -> History:
    """The history of the entries, which are oldest first.

    `test_sets` numbers the runs by their names. Test sets not used `since` then are not judged.
    `unlisted` has, by its name, the predecessor of a run that has none among the entries.
    """

    def history_of(chosen: Sequence[ListedRun], context: Context) -> History:
        history = _history(chosen, test_sets, baseline, context, since)
        *steps, last = history.steps
        previous = last.previous or (unlisted or {}).get(last.entry.run.name)
        return replace(history, steps=[*steps, replace(last, previous=previous)])

    by_test_set: dict[int, list[ListedRun]] = {}
    for entry in reversed(entries):
        by_test_set.setdefault(test_sets[entry.run.name], []).insert(0, entry)
    recent = entries[-max(_RECENT_RUNS, 2 * len(by_test_set)) :]
    if since is not None:
        recent = [entry for entry in entries if entry.run.evaluated_at >= since]
    in_use = {test_sets[entry.run.name] for entry in recent} - {test_sets[entries[-1].run.name]}
    elsewhere = []
    for others in (others for number, others in by_test_set.items() if number in in_use):
        # The metric that was asked for may be one that another kind of run does not have.
        fitting = context if _has_metric(others, context.metric) else replace(context, metric=None)
        history = history_of(others, fitting)
        if (history.previous or history.comparable_baseline) and not history.latest.run.is_reported:
            elsewhere.append(replace(history, baseline=history.comparable_baseline))
    return replace(history_of(entries, context), elsewhere=elsewhere)


def _has_metric(entries: Sequence[ListedRun], name: str | None) -> bool:
    with suppress(InputError):
        return name is None or bool(metric_of(entries[-1].run, name, [entry.run for entry in entries]))
    return False


def _history(
    entries: Sequence[ListedRun],
    test_sets: Mapping[str, int],
    baseline: ListedRun | None,
    context: Context,
    since: datetime | None,
) -> History:
    latest, runs = entries[-1], [entry.run for entry in entries]
    # Weights are part of the figures, as they say what the samples stand for.
    footings = [
        (version, name_key(run.criteria.weight or ""))
        for version, run in zip(number_versions(runs), runs, strict=True)
    ]
    peers = [entry for entry, footing in zip(entries, footings, strict=True) if footing == footings[-1]]
    on_test_set = [entry for entry in entries if test_sets[entry.run.name] == test_sets[latest.run.name]]
    asked = context.metric and metric_of(latest.run, context.metric, runs).key
    rules = (context.budget_of(entry.run) or entry.rule for entry in peers[-2:])
    primary = primary_key(latest.measured_run, asked, rules)
    if asked is None and latest.run.is_reported:
        primary = leading_key(primary, list(latest.run.values))
    steps = list(_steps(entries, test_sets, footings, primary))
    notices = [
        *_cautions(steps, peers, primary),
        *about_amended_runs(e.run for e in (*entries, baseline) if e),
    ]
    if asked not in (None, primary):
        notices.insert(0, Notice("metric_pinned", {"asked": asked or "", "used": primary}))
    is_comparable = baseline is not None and (
        test_sets[baseline.run.name] == test_sets[latest.run.name] or _may_follow(baseline, latest)
    )
    start = None
    if since is not None:
        start = next(
            (entry for entry in reversed(on_test_set) if entry.run.evaluated_at < since), on_test_set[0]
        )
    return History(
        latest.run.experiment,
        primary,
        replace(context, metric=asked),
        steps,
        ranked(peers, primary),
        baseline,
        baseline if is_comparable and baseline is not latest else None,
        notices,
        None if any(start is told for told in (latest, steps[-1].previous, baseline)) else start,
    )


def _may_follow(before: ListedRun, entry: ListedRun) -> bool:
    """Whether one of two runs has only figures, and they may be on one test set.

    Figures do not show what they were measured on, so they are set beside any run that may match.
    """
    return (before.run.is_reported or entry.run.is_reported) and may_be_one(before.run, entry.run)


def _cautions(steps: Sequence[Step], peers: Sequence[ListedRun], primary: str) -> Iterator[Notice]:
    runs = [step.entry.run for step in steps]
    changes = (step.new_test_set and step.test_set != before.test_set for before, step in pairwise(steps))
    if count := sum(changes):
        yield Notice("test_set_changed", {"count": count})
    if len({"another run" if entry.run.criteria.threshold_from else entry.rule for entry in peers}) > 1:
        yield Notice("history_rules_differ")
    if len({entry.run.criteria.refractory for entry in peers}) > 1:
        yield Notice("history_windows_differ")
    for name in METRICS[primary].parameters:
        if len({getattr(entry.measured_run.criteria, name) for entry in peers}) > 1:
            yield Notice("history_parameters_differ", {"option": RECORD[name].flag, "used": primary})
    if skipping := sum(run.source.skipped > 0 for run in runs):
        yield Notice("history_skipped_rows", {"count": skipping})
    if reported := sum(run.is_reported for run in runs):
        yield Notice("history_reported", {"count": reported})


def _steps(
    entries: Sequence[ListedRun], test_sets: Mapping[str, int], footings: Sequence[Hashable], primary: str
) -> Iterator[Step]:
    last_on: dict[int, int] = {}
    for place, entry in enumerate(entries):
        test_set, before = test_sets[entry.run.name], entries[place - 1] if place else None
        may_follow = before is not None and _may_follow(before, entry)
        previous, is_alike = (before, True) if may_follow else (None, False)
        if test_set in last_on:
            previous, is_alike = entries[last_on[test_set]], footings[last_on[test_set]] == footings[place]
        other = previous or before
        yield Step(
            entry,
            test_set,
            previous,
            entry.change_from(previous, primary) if is_alike else None,
            before is not None and footings[place - 1] != footings[place] and not may_follow,
            {} if other is None else changed_params(other.run, entry.run),
        )
        last_on[test_set] = place
