"""What prices add to a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reporter.analysis.comparison.changes import metric_changes
from reporter.analysis.comparison.sides import Side
from reporter.analysis.search.regressions import FoundRegression
from reporter.measure.conditions import spellings
from reporter.measure.evidence import Pair
from reporter.measure.metrics.base import Metric
from reporter.measure.scorecard import Scorecard
from reporter.measure.tasks.base import WatchedMetric
from reporter.model.estimate import Where
from reporter.model.samples import Rows
from reporter.stats.differences import SIGNIFICANCE


@dataclass(frozen=True)
class WinningPrices:
    """What a miss may cost for the cheaper run to stay the cheaper, with a false accept's price as it is."""

    least_miss: float | None = None
    most_miss: float | None = None


def winning_prices(old: Scorecard, new: Scorecard) -> WinningPrices | None:
    if old.tally is None or new.tally is None or new.tally.pricing.prices is None:
        return None
    (miss, false_accept), before, after = (
        new.tally.pricing.prices,
        old.tally.expected_shares,
        new.tally.expected_shares,
    )
    more_misses, more_accepts = after.fn - before.fn, after.fp - before.fp
    if more_misses * more_accepts >= 0:
        return WinningPrices()
    break_even = -false_accept * more_accepts / more_misses
    return WinningPrices(least_miss=break_even) if miss > break_even else WinningPrices(most_miss=break_even)


def settled(
    found: Sequence[FoundRegression], metric: Metric[Any], old: Side, new: Side
) -> Iterator[FoundRegression]:
    """The places where one kind of error rose, if the metric that weighs both kinds got clearly worse too."""
    for regression in {each.where: each for each in found}.values():
        rows = _rows_in(regression.where, old, new)
        pair = Pair(old.evidence.take(rows), new.evidence.take(rows), True)
        for change in metric_changes(WatchedMetric(metric, regression.where, pair, len(rows))):
            p = change.p_by_rows if regression.unconfirmed or change.p is None else change.p
            if metric.gain(change.delta) < 0 and p < SIGNIFICANCE:
                figures = {
                    name: getattr(change, name) for name in ("metric", "samples", "baseline", "candidate")
                }
                ends: dict[str, Any] = (
                    {} if regression.unconfirmed else {"low": change.low, "high": change.high}
                )
                yield replace(regression, **figures, **ends)


def _rows_in(where: Where, old: Side, new: Side) -> Rows:
    """The rows of a place, by the candidate's columns; or the baseline's, where only those have it."""
    inside = np.ones(len(new.samples), bool)
    for condition in where.conditions:
        sides = (side for side in (new, old) if condition[0] in side.samples.columns)
        matches = (spellings(side.run, side.samples, condition, "--search").codes >= 0 for side in sides)
        inside &= next((rows for rows in matches if rows.any()), False)
    return np.flatnonzero(inside)
