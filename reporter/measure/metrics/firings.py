"""False wakes an hour, and the bootstrap that fits a stream's threshold again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reporter.measure.confusion import BinaryCounts, Tally
from reporter.measure.evidence import Pair
from reporter.measure.hourly import hourly_difference
from reporter.measure.metrics.base import UndefinedError
from reporter.measure.metrics.counts import PerHour
from reporter.measure.metrics.refitting import MOST_GROUPS_DRAWN, Refitting, variance_of
from reporter.measure.sampling import Units
from reporter.measure.streams import StreamEvidence, StreamTally
from reporter.model.estimate import Estimate
from reporter.model.samples import Floats, Rows, Totals
from reporter.stats.bootstrap import draw_units, points_around
from reporter.stats.differences import Difference, student
from reporter.stats.intervals import poisson_interval
from reporter.stats.operating import choose_point
from reporter.stats.roc import at_points


def has_hourly_budget(run: StreamEvidence) -> bool:
    return run.rule is not None and run.rule.kind == "fa_per_hour"


@dataclass(frozen=True)
class FiringsPerHour(PerHour):
    def estimate_of(self, tally: Tally) -> Estimate:
        """The rate, with an interval never narrower than Poisson's, which suits firings that come singly."""
        assert isinstance(tally, StreamTally)
        try:
            value = self._rounded(tally)
        except UndefinedError as undefined:
            return Estimate(reason=undefined.reason)
        firings = tally.firings
        poisson = Estimate(value, *poisson_interval(value / firings.step, 1 / firings.step))
        estimate = self.by_jackknife(value, firings.influence, poisson, grouped=tally.is_grouped)
        if estimate.high is None:
            return estimate
        method = estimate.method if tally.is_grouped else "recording_jackknife"
        return replace(estimate, high=estimate.high + tally.errors_avoided * firings.step, method=method)

    def influence(self, evidence: Any, units: Units) -> Any:
        """The influence over the evidence's `row_units`.

        Recordings with the same decision do not fire equally often.
        """
        return evidence.firings.influence

    def difference(self, pair: Pair[Any], delta: float) -> Difference | None:
        if any(run.is_fitted for run in pair):
            return pair.once(StreamRefitting).test_firings(self.key, delta)
        return hourly_difference(pair.old.firings, pair.new.firings, paired=pair.paired)


@dataclass(frozen=True)
class StreamRefitting(Refitting):
    """The bootstrap of two streams.

    Draws whole recordings, or groups, each with its hours and its firings at every threshold nearby.
    """

    runs: Pair[Any]

    def test_firings(self, key: str, delta: float) -> Difference | None:
        """The test of a change in firings an hour.

        None under a budget for both: what is left of it says nothing about a model.
        """
        if all(map(has_hourly_budget, self.runs)) or not (freedom := self._freedom(key)):
            return None
        (_, old), (_, new) = self._drawn
        step = max(run.firings.step for run in self.runs)
        return student(delta, variance_of(new - old) + 2 * step**2, freedom, "bootstrap", step)

    @cached_property
    def _draws(self) -> float:
        by_hours = (run.firings.influence.draws for run in self.runs if run.weighted_hours)
        return round(min([super()._draws, *by_hours]), 6)

    @cached_property
    def _spent_cells(self) -> list[BinaryCounts]:
        """Each run's four counts with its budget spent.

        A budget of firings is not spent in whole recordings.
        """
        spent = zip(self.runs, super()._spent_cells, strict=True)
        return [run.tally.totals if has_hourly_budget(run) else cells for run, cells in spent]

    @cached_property
    def _drawn_cells(self) -> list[tuple[Totals, ...]]:
        return [cells for cells, _ in self._drawn]

    @cached_property
    def _drawn(self) -> list[tuple[tuple[Totals, ...], Floats]]:
        """Each run's counts and firings in each draw. Swapping the runs swaps the result and no more."""
        old, new = ((len(run), run.counts, run.threshold.value or 0) for run in self.runs)
        units = list(map(_units, self.runs))
        first = draw_units(units[0].copies, int(old > new and not self.runs.paired))
        second = first if self.runs.paired else draw_units(units[1].copies, int(old <= new))
        return list(map(_drawn, self.runs, units, (first, second)))


def _units(run: StreamEvidence) -> Units:
    units = run.row_units
    owned = units if units.owners is not None else replace(units, owners=np.arange(len(run)))
    return owned.bundled(MOST_GROUPS_DRAWN)


def _near_budget(run: StreamEvidence) -> Rows:
    """Points from a quarter of a budget to four times it, even in misses. Bursts can move it so far."""
    if run.rule is None or run.roc is None or not has_hourly_budget(run):
        return np.zeros(0, np.intp)
    ends = [run.threshold_for(replace(run.rule, value=run.rule.value * times)).point for times in (0.25, 4)]
    fewest, most = run.roc.rows.tp[ends].tolist()
    return np.asarray(np.searchsorted(run.roc.rows.tp, np.linspace(fewest, most, 30).round()))


def _drawn(run: StreamEvidence, units: Units, surplus: Floats) -> tuple[tuple[Totals, ...], Floats]:
    """The four counts, and the firings an hour, in each draw."""
    assert run.roc is not None and run.scores is not None and run.threshold is not None

    def drawn(columns: Iterable[Totals]) -> Floats:
        """From columns with a value for each row, their totals, shaped (draw, column)."""
        sums = [(run.sampling.total(column), units.totals(column[units.rows])) for column in columns]
        totals, by_unit = map(np.array, zip(*sums, strict=True))
        return np.asarray(np.maximum(totals + surplus @ by_unit.T, 0))

    if run.is_fitted:
        # At the last point every recording is accepted, so it gives the size of each class.
        near = np.r_[0, points_around(run.threshold.point, run.roc), _near_budget(run), len(run.roc.tp) - 1]
        cuts = run.roc.thresholds[np.unique(near)]
    else:
        cuts = np.array([np.inf, run.cut(run.threshold.value), run.roc.thresholds[-1]], run.scores.dtype)
    tp, fp = (drawn(in_class & (run.scores >= cut) for cut in cuts) for in_class in (run.truth, ~run.truth))
    firings, hours = drawn(map(run.fired_at, cuts)), drawn([run.hours])
    with np.errstate(invalid="ignore", divide="ignore"):
        points = np.ones(len(tp), np.int64)
        if run.is_fitted:
            spent = firings if has_hourly_budget(run) else fp
            points = np.maximum(choose_point(run.threshold.rule, tp, spent, hours, run.pricing), 0)
        hits, accepts = at_points(tp, points), at_points(fp, points)
        cells = hits, accepts, tp[:, -1] - hits, fp[:, -1] - accepts
        return cells, at_points(firings, points) / hours[:, 0]
