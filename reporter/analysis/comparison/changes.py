"""Where a run got better or worse: a test in each class and slice, under Holm's correction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reporter.analysis.comparison.deltas import Delta, Verdict
from reporter.analysis.comparison.hourly import HourlyPair
from reporter.analysis.comparison.primary import pinned_by
from reporter.analysis.comparison.rates import RatePair
from reporter.measure.evidence import Evidence, Pair
from reporter.measure.metrics.base import Metric, UndefinedError
from reporter.measure.slices import Slicing, rows_by_code
from reporter.measure.tasks import METRICS
from reporter.measure.tasks.base import Task, WatchedEvents, WatchedMetric, WatchedRate
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import OVERALL, Where
from reporter.model.labels import natural_key
from reporter.model.samples import Rows
from reporter.stats.differences import SIGNIFICANCE, holm, normal_p
from reporter.stats.intervals import Z

# Watched over the whole test set, whatever the primary metric. The first two are told beside each other.
_ERROR_RATES = ("frr", "far")
_SUMMARIES = ("accuracy", "micro_f1", "micro_recall", "micro_precision", "exact_match")
# A rise in errors that counts even where a few groups make its test inconclusive.
_LARGE_RISE, _TIMES_AS_MANY, _MANY_TIMES_AS_OFTEN = 0.1, 2, 4
# For its rows' corrected p. Two or three speakers reach the usual level by chance, between equal models.
GRAVE_LEVEL = 0.001


@dataclass(frozen=True)
class Change:
    """One rate in one place. `samples` is the candidate's count behind it, and `p` is the corrected one.

    A place with too few groups or recordings has no interval, `p` or verdict. It is `unconfirmed` if it
    would be a regression were its samples independent; so is a large rise that its test cannot prove.
    That one `is_grave`, as is any over the whole test set: too large or wide to pass for want of a test.
    """

    metric: str
    where: Where
    samples: int
    baseline: float
    candidate: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    verdict: Verdict | None = None
    p_by_rows: float = 1.0
    unconfirmed: bool = False
    is_grave: bool = False

    @property
    def delta(self) -> float:
        return self.candidate - self.baseline

    @property
    def errors(self) -> tuple[float, float]:
        """The baseline's and the candidate's values, as rates for which lower is better."""
        if METRICS[self.metric].higher_is_better:
            return 1 - self.baseline, 1 - self.candidate
        return self.baseline, self.candidate

    @property
    def is_large_rise(self) -> bool:
        before, after = self.errors
        if METRICS[self.metric].unit != "rate":
            return after > _MANY_TIMES_AS_OFTEN * before
        return after - before >= _LARGE_RISE and after >= _TIMES_AS_MANY * before


def find_changes(
    task: Task[Any],
    pair: Pair[Any],
    slicings: Sequence[Sequence[Slicing]],
    deltas: Mapping[str, Delta] | None = None,
    worse_overall: str | None = None,
    settling: Metric[Any] | None = None,
) -> list[Change]:
    """Every test of the family, whatever its outcome. `slicings` holds both runs' slicing of each column.

    The error rates among `deltas` join the family. `worse_overall` is the primary metric, if that got worse.
    Where a metric is `settling` the trade between errors, it is watched in place of their rates.
    """
    # A trouble that neither run has is no test, and so does not weaken the others.
    rates = [
        rate
        for rate in zip(*map(task.watched_rates, pair), strict=True)
        if (any(each.counted.any() for each in rate) if METRICS[rate[0].metric].only_if_any else not settling)
    ]
    changes: list[Change] = []
    for rate in rates:
        if rate[0].overall and not _moves_by_rule(pair, rate):
            changes += _test_places(pair, rate, [OVERALL], [np.zeros(len(run), np.int8) for run in pair])
        if rate[0].classes is not None:
            changes += _test_places(pair, rate, *_by_class(pair, rate))
    if settling:
        changes += _lost_classes(task, pair)
    for events in zip(*map(task.watched_events, pair), strict=True):
        if not settling or _come_in_longer_bursts(events):
            changes += _test_whole(task, pair, events)
            rates.append(events)
    told = {change.metric for change in changes if change.where == OVERALL}
    behind = {rate[1].metric: int(rate[1].among.sum()) for rate in rates}
    overall = [
        _test_overall(task.metrics[key], pair, deltas[key], behind.get(key, len(pair.new)))
        for key in ([settling.key] if settling else _watched_overall(pair))
        if deltas and key not in told and key in deltas and deltas[key].delta is not None
    ]
    for both in slicings:
        places = [both[0].where(code) for code in range(len(both[0].values))]
        for rate in rates:
            if rate[0].in_slices:
                changes += _test_places(pair, rate, places, [each.codes for each in both])
    for watched in task.watched_metrics(pair, _slices(slicings)):
        changes += metric_changes(watched)
    if settling:
        for where, old, new in _slices(slicings):
            here = Pair(pair.old.take(old), pair.new.take(new), pair.paired)
            changes += metric_changes(WatchedMetric(settling, where, here, len(new)))
    tested = _corrected([*_without_repeats(changes), *overall])
    split = len(tested) - len(overall)
    return [*_worth_telling(tested[split:], tested[:split], worse_overall), *tested[:split]]


def _lost_classes(task: Task[Any], pair: Pair[Any]) -> Iterator[Change]:
    """Large rises in a class's errors.

    Prices excuse giving up some of a class, but not a large part of it.
    """
    for rate in zip(*map(task.watched_rates, pair), strict=True):
        if rate[0].classes is not None:
            changes = list(_test_places(pair, rate, *_by_class(pair, rate)))
            for change in (each for each in changes if each.is_large_rise):
                p = change.p and min(1.0, change.p * len(changes))  # the others were looked at too
                yield replace(change, p=p, p_by_rows=min(1.0, change.p_by_rows * len(changes)))


def _come_in_longer_bursts(rate: Sequence[WatchedEvents]) -> bool:
    """Whether a recording that fires now fires far more often. A price counts only the recordings."""
    old, new = (each.events.counts[each.among & each.counted] for each in rate)
    return len(new) > 0 and bool(new.mean() > _TIMES_AS_MANY * (old.mean() if len(old) else 1))


def _watched_overall(pair: Pair[Any]) -> list[str]:
    """The keys of the metrics that are watched over the whole test set.

    Where a threshold is fitted, the EER speaks for error rates that may be past testing.
    """
    pinned = pinned_by(run.rule for run in pair)
    keys = (*_ERROR_RATES, *_SUMMARIES, *(["eer"] if pair.shares_a_fitted_rule else []))
    return [key for key in keys if key not in pinned]


def _test_overall(metric: Metric[Any], pair: Pair[Any], delta: Delta, samples: int) -> Change:
    assert delta.baseline is not None and delta.candidate is not None
    change, found = Change(metric.key, OVERALL, samples, delta.baseline, delta.candidate), delta.difference
    if found is not None:
        change = replace(change, low=found.low, high=found.high, p=found.p)
    is_suspect = change.is_large_rise or (found is None and not pair.is_too_small_for_budget)
    if not (is_suspect and _is_worse(change)):
        return change
    by_rows = metric.test(Pair(_as_decided(pair.old), _as_decided(pair.new), pair.paired), change.delta)
    return change if by_rows is None else replace(change, p_by_rows=by_rows.p)


def _worth_telling(
    overall: Sequence[Change], others: Sequence[Change], worse_overall: str | None
) -> list[Change]:
    """The overall changes that got worse, and say something that the verdict and other findings do not."""
    if worse_overall:
        overall = [change for change in overall if change.metric not in (*_SUMMARIES, "eer", worse_overall)]
    harms = [each for each in (*others, *overall) if each.verdict == "worse" or each.unconfirmed]
    whole = [change for change in harms if change.where == OVERALL]
    return [
        change
        for change in whole
        if change in overall and (change.metric not in (*_SUMMARIES, "eer") or change is whole[0])
    ]


def _without_repeats(changes: Sequence[Change]) -> list[Change]:
    """One change for each place. Of a slice that the runs fill differently, the less favourable stays."""
    kept: dict[tuple[str, Where], Change] = {}
    for change in changes:
        other = kept.setdefault((change.metric, change.where), change)
        if _is_worse(change) and (not _is_worse(other) or change.p_by_rows < other.p_by_rows):
            kept[change.metric, change.where] = change
    return list(kept.values())


def _corrected(changes: Sequence[Change]) -> list[Change]:
    corrected = iter(holm([change.p for change in changes if change.p is not None]))
    tested = (change if change.p is None else judged(change, next(corrected)) for change in changes)
    return [_suspected(change, len(changes)) for change in tested]


def places_that_stood_still(changes: Sequence[Change], deltas: Mapping[str, Delta]) -> list[Change]:
    """The places that hardly gained, and clearly less than at the pace of the whole test set."""
    local = [change for change in changes if change.where != OVERALL and change.verdict == "inconclusive"]
    found = []
    for change in local:
        key = "accuracy" if change.metric == "recall" and "recall" not in deltas else change.metric
        whole = deltas.get(key, Delta(None, None))
        if whole.verdict != "better" or change.unconfirmed or change.low is None or change.high is None:
            continue
        assert whole.baseline is not None and whole.candidate is not None
        before, after = Change(key, OVERALL, 0, whole.baseline, whole.candidate).errors
        expected, gain = change.errors[0] * (1 - after / before), METRICS[key].gain(change.delta)
        error = (change.high - change.low) / (2 * Z)
        if gain < expected / 4 and normal_p(expected - gain, error**2) * len(local) < SIGNIFICANCE:
            found.append(change)
    return sorted(found, key=lambda change: -change.errors[1])


def _test_whole(task: Task[Any], pair: Pair[Any], rate: Sequence[WatchedEvents]) -> Iterator[Change]:
    """Tests events an hour overall, by the metric's test, which allows for a fitted threshold."""
    key, both = rate[0].metric, HourlyPair.of(pair, rate)
    if both.rates is None or not any(each.overall for each in rate):
        return
    old, new = both.rates
    change = Change(key, OVERALL, int(rate[1].among.sum()), old, new, p_by_rows=both.independent_p())
    found = task.metrics[key].test(pair, new - old)
    yield change if found is None else replace(change, low=found.low, high=found.high, p=found.p)


def _slices(slicings: Sequence[Sequence[Slicing]]) -> Iterator[tuple[Where, Rows, Rows]]:
    for old, new in slicings:
        before = dict(old.parts())
        yield from ((where, before[where], rows) for where, rows in new.parts() if where in before)


def metric_changes(watched: WatchedMetric) -> Iterator[Change]:
    """The metric's change in one place, if it has a value. Groups can only weaken what the rows show."""
    metric, pair = watched.metric, watched.pair
    try:
        old, new = map(metric.value, pair)
    except UndefinedError:
        return
    change = Change(metric.key, watched.where, watched.samples, old, new)
    found = by_rows = metric.test(pair, new - old)
    if any(run.sampling.groups for run in pair):
        before, after = (replace(run, sampling=replace(run.sampling, groups=None)) for run in pair)
        by_rows = metric.test(Pair(before, after, pair.paired), new - old)
    if by_rows is None and not pair.is_too_small_for_budget:
        by_rows = metric.test(Pair(_as_decided(pair.old), _as_decided(pair.new), pair.paired), new - old)
    p_by_rows = 1.0 if by_rows is None else by_rows.p
    if found is None:
        yield replace(change, p_by_rows=p_by_rows)
    else:
        span = metric.bounds[1] - metric.bounds[0]
        yield replace(
            change,
            low=max(found.low, -span),
            high=min(found.high, span),
            p=max(found.p, p_by_rows),
            p_by_rows=p_by_rows,
        )


def _as_decided(run: Evidence) -> Evidence:
    """The run with independent rows and a fixed threshold, for where too few recordings could fit one."""
    given = run.threshold and replace(run.threshold, rule=ThresholdRule("fixed", 0.0))
    return replace(run, sampling=replace(run.sampling, groups=None), threshold=given)


def _moves_by_rule(pair: Pair[Any], rate: Sequence[WatchedRate]) -> bool:
    """Whether the rate follows a rule that is fitted to each run, and so trades FAR against FRR."""
    return bool(rate[0].follows_threshold and pair.shares_a_fitted_rule)


def _by_class(pair: Pair[Any], rate: Sequence[WatchedRate]) -> tuple[list[Where], list[Rows]]:
    """The classes of both runs, matched by name."""
    names = sorted({name for run in pair for name in run.classes}, key=natural_key)
    place = {name: code for code, name in enumerate(names)}
    codes = [
        np.array([place[name] for name in run.classes])[watched.classes]
        for run, watched in zip(pair, rate, strict=True)
    ]
    return [Where(class_name=name) for name in names], codes


def _is_worse(change: Change) -> bool:
    return METRICS[change.metric].gain(change.delta) < 0


def judged(change: Change, corrected_p: float) -> Change:
    verdict: Verdict = (
        "inconclusive" if corrected_p >= SIGNIFICANCE else "worse" if _is_worse(change) else "better"
    )
    return replace(change, p=corrected_p, verdict=verdict)


def _suspected(change: Change, family: int) -> Change:
    if not _is_worse(change) or change.verdict == "worse":
        return change
    by_rows = change.p_by_rows * family
    is_untested = change.p is None and by_rows < SIGNIFICANCE
    is_grave = (change.is_large_rise and by_rows < GRAVE_LEVEL) or (is_untested and change.where == OVERALL)
    return replace(change, unconfirmed=is_untested or is_grave, is_grave=is_grave)


def _test_places(
    pair: Pair[Any], rate: Sequence[WatchedRate], places: Sequence[Where], codes: Sequence[Rows]
) -> Iterator[Change]:
    everywhere: Any = (HourlyPair if isinstance(rate[0], WatchedEvents) else RatePair).of(pair, rate)
    by_place = (
        rows_by_code(of_rows[each.among], len(places)) for of_rows, each in zip(codes, rate, strict=True)
    )
    for where, *rows in zip(places, *by_place, strict=True):
        here = everywhere.take(rows)
        if here.rates is None:
            continue
        by_rows, difference = here.independent_p(), here.test()
        change = Change(rate[0].metric, where, len(rows[1]), *here.rates)
        # Such a rule moves every slice at once, so a slice must also stand out from the rest.
        if _moves_by_rule(pair, rate):
            by_rows = max(by_rows, everywhere.stands_out_by_rows_p(here))
        if difference is None:
            yield replace(change, p_by_rows=by_rows)
            continue
        p = difference.p
        if _moves_by_rule(pair, rate):
            p = max(p, by_rows, everywhere.stands_out_p(rows) if max(p, by_rows) < SIGNIFICANCE else 0)
        yield replace(change, low=difference.low, high=difference.high, p=p, p_by_rows=by_rows)
