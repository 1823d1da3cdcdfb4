"""Tests that allow for the noise in a threshold that was fitted on the compared rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reporter.measure.confusion import BinaryCounts
from reporter.measure.detection import BinaryEvidence
from reporter.measure.evidence import Pair
from reporter.measure.sampling import sums
from reporter.model.criteria import ThresholdRule
from reporter.model.samples import Flags, Floats, Totals
from reporter.stats.bootstrap import Binned, Curves, draw_units, drawn_curves
from reporter.stats.differences import Difference, student, unseen_variance
from reporter.stats.jackknife import FEWEST_DRAWS, with_unseen_tail
from reporter.stats.operating import choose_point
from reporter.stats.roc import at_points, equal_error_rate

_EER = ThresholdRule("eer")
_ERRORS_ON_A_FLAT_TOP = 6
_FEWEST_GROUPS_IN_A_BUDGET = 3
MOST_GROUPS_DRAWN = 2000


@dataclass(frozen=True)
class Refitting:
    """A bootstrap of two runs, with each fitted threshold fitted again in each draw."""

    runs: Pair[BinaryEvidence]

    def test_eer(self, delta: float) -> Difference:
        old, new = (equal_error_rate(*curves) for curves in self._curves_near_eer)
        size = smallest_class(self.runs)
        return student(delta, variance_of(new - old) + unseen_variance(size), math.inf, "bootstrap", 1 / size)

    def test(
        self, key: str, formula: Callable[[Any], Any], delta: float, samples_behind: float
    ) -> Difference | None:
        """The test of a change in a formula of the four counts.

        None where a test set is too small for its budget: no draw reaches beyond the samples it has.
        """
        if not (freedom := self._freedom(key)):
            return None
        with np.errstate(invalid="ignore", divide="ignore"):
            old, new = (formula(cells) for cells in self._drawn_cells)
            old_spent, new_spent = (formula(np.array(counts, float)) for counts in self._spent_cells)
        # A budget that is left partly unspent, for want of a sample to spend it on, is no merit of a model.
        slack = float(np.nan_to_num(new_spent - old_spent - delta))
        if _EER in self._rules:
            # This rule makes the larger class's error rate follow the smaller one's, step for step.
            samples_behind = min(samples_behind, smallest_class(self.runs))
        variance = variance_of(new - old) + slack**2 + unseen_variance(samples_behind)
        found = student(delta, variance, freedom, "bootstrap", 1 / samples_behind)
        return with_unseen_tail(found, delta, self._draws) if any(map(_share_allowed, self.runs)) else found

    def _freedom(self, key: str) -> float:
        """The test's degrees of freedom, or 0 where there can be none."""
        if smallest_class(self.runs) == 0 or self.runs.is_too_small_for_budget or self._draws < FEWEST_DRAWS:
            return 0
        # The bootstrap variance of a quantile settles slowly: as the fourth root of the samples beyond it.
        errors = min(_errors_behind_threshold(run, key) for run in self.runs)
        return min(self._draws - 1, 4 * math.sqrt(errors), *map(_groups_behind_threshold, self.runs))

    @cached_property
    def _draws(self) -> float:
        """The effective number of independent units in the class that has fewest."""
        return round(min(_draws(run, rows) for run in self.runs for rows in (run.truth, ~run.truth)), 6)

    @cached_property
    def _rules(self) -> list[ThresholdRule | None]:
        return [run.threshold.rule if run.threshold and run.is_fitted else None for run in self.runs]

    @cached_property
    def _spent_cells(self) -> list[BinaryCounts]:
        return [_with_budget_spent(run) for run in self.runs]

    @cached_property
    def _curves_near_eer(self) -> list[Curves]:
        return draw_curves(self.runs, [_binned(run, _EER) for run in self.runs])

    @cached_property
    def _drawn_cells(self) -> list[tuple[Totals, ...]]:
        """Each run's four counts in each draw."""
        if self._rules == [_EER, _EER]:
            drawn = self._curves_near_eer
        else:
            drawn = draw_curves(self.runs, list(map(_binned, self.runs, self._rules)))
        cells: list[tuple[Totals, ...]] = []
        for run, rule, (tp, fp) in zip(self.runs, self._rules, drawn, strict=True):
            points = (
                choose_point(rule, tp, fp, run.weighted_hours, run.pricing)
                if rule
                else np.ones(len(tp), np.int64)
            )
            hits, false_accepts = at_points(tp, points), at_points(fp, points)
            cells.append((hits, false_accepts, tp[:, -1] - hits, fp[:, -1] - false_accepts))
        return cells


def draw_curves(runs: Pair[BinaryEvidence], binned: Sequence[Binned]) -> list[Curves]:
    """Each run's curve in each draw. Swapping the runs swaps the result and no more."""
    order = sorted((0, 1), key=lambda side: binned[side].signature)
    first, second = (binned[side] for side in order)
    curves = {}
    for stream, side in enumerate(order):
        run, run_bins = (runs.old, runs.new)[side], binned[side]
        kinds = first.cells * second.size + second.bins if runs.paired else run_bins.cells
        units = run.sampling.units(len(run), kinds).bundled(MOST_GROUPS_DRAWN)
        totals = sums(run_bins.cells, run.sampling.weights, 2 * run_bins.size)
        if stream == 0 or not runs.paired:  # paired runs have the same units, and share each draw
            surplus = draw_units(units.copies, stream)
        curves[side] = drawn_curves(
            totals, units.totals_by(run_bins.cells[units.rows], 2 * run_bins.size), surplus
        )
    return [curves[0], curves[1]]


def _draws(run: BinaryEvidence, rows: Flags) -> float:
    units = run.decision_units
    return units.draws(units.totals(rows[units.rows]))


def smallest_class(runs: Iterable[BinaryEvidence]) -> float:
    return min(
        min(run.roc.sizes if run.roc else (run.counts.positives, run.counts.negatives)) for run in runs
    )


def _share_allowed(run: BinaryEvidence) -> tuple[int, float] | None:
    """Where the run's rule has a budget: the class that it is about, 0 for positives, and the share of it."""
    rule = run.rule
    if rule is None or rule.kind not in ("far", "frr", "fa_per_hour"):
        return None
    share = rule.value
    if rule.kind == "fa_per_hour":
        share *= (run.weighted_hours or 0) / run.tally.totals.negatives
    return int(rule.kind != "frr"), min(share, 1)


def _errors_behind_threshold(run: BinaryEvidence, key: str) -> float:
    if run.threshold is None or not run.is_fitted:
        return math.inf
    if allowed := _share_allowed(run):
        assert run.roc is not None
        return allowed[1] * run.roc.sizes[allowed[0]]
    errors = max(1, min(run.counts.fp, run.counts.fn))
    # The best F1 wanders over a flat top however large the set is, and that moves every metric but F1.
    wanders = run.threshold.rule.is_optimum and key != run.threshold.rule.kind
    return min(errors, _ERRORS_ON_A_FLAT_TOP) if wanders else errors


def _groups_behind_threshold(run: BinaryEvidence) -> float:
    """The effective number of groups that place the threshold.

    A few hard groups can use up a whole budget. They alone then place the threshold, and allow no test.
    """
    allowed = _share_allowed(run)
    if allowed is None or run.sampling.groups is None:
        return math.inf
    errors = ~run.correct & (~run.truth if allowed[0] else run.truth)
    if not errors.any():
        return math.inf
    groups = _draws(run, errors)
    return 0 if groups < min(_FEWEST_GROUPS_IN_A_BUDGET, errors.sum() / 2) else max(1, groups)


def _with_budget_spent(run: BinaryEvidence) -> BinaryCounts:
    totals, allowed = run.tally.totals, _share_allowed(run)
    if allowed is None:
        return totals
    side, share = allowed
    # In whole samples. Rounded first, as 1/49 of 49 falls just short of 1.
    rows = math.floor(round(share * (run.counts.positives, run.counts.negatives)[side], 9))
    errors = rows * run.tally.class_weights[side]
    if side == 0:
        return totals._replace(fn=errors, tp=totals.positives - errors)
    return totals._replace(fp=errors, tn=totals.negatives - errors)


def _binned(run: BinaryEvidence, rule: ThresholdRule | None) -> Binned:
    if rule is None:
        return Binned.by_decision(run.truth, run.accepted)
    assert run.roc is not None and run.scores is not None
    point = int(choose_point(rule, run.roc.tp, run.roc.fp, run.weighted_hours, run.pricing))
    return Binned.around(point, run.roc, run.truth, run.scores)


def variance_of(draws: Floats) -> float:
    """The variance over the draws in which the metric is defined."""
    defined = draws[np.isfinite(draws)]
    return float(defined.var(ddof=1)) if len(defined) > 1 else 1.0
