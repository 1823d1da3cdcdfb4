"""Measuring two runs against each other: overall, and in every place."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis.comparison.changes import Change, find_changes, places_that_stood_still
from reporter.analysis.comparison.deltas import Delta, Verdict, measure_deltas, plain_deltas, stand_in_for
from reporter.analysis.comparison.pairing import (
    Pairing,
    about_order,
    pair,
    with_order_checked,
)
from reporter.analysis.comparison.priced import WinningPrices, settled, winning_prices
from reporter.analysis.comparison.primary import primary_key
from reporter.analysis.comparison.seeds import differing_seeds
from reporter.analysis.comparison.sides import Side, measure_sides, sampling_where_possible
from reporter.analysis.search.columns import Scope
from reporter.analysis.search.regressions import FoundRegression, find_regressions
from reporter.errors import InputError
from reporter.measure.evidence import Pair
from reporter.measure.mistakes import MISTAKES_LISTED, Mistake, describe_mistakes
from reporter.measure.slices import (
    Slicing,
    column_names,
    match_column,
    resolve_columns,
    slice_together,
)
from reporter.measure.tasks import METRICS, decide, metric_of, task_of
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import OVERALL, PartMetrics
from reporter.model.labels import folded
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Rows, Samples
from reporter.model.splits import measured_on
from reporter.stats.jackknife import FEWEST_DRAWS


@dataclass(frozen=True)
class Comparison:
    """Two runs' figures and tests, before anything is decided from them.

    `fixed` and `broken` are rows of both sides' samples, and None when the runs are not paired.
    `worst_broken` has both runs' answers for the broken samples that the candidate is surest of.
    `detect` is a change for which the user wants to know the samples needed.
    `new_samples` has the candidate's figures on those that the baseline lacks.
    """

    baseline: Side
    candidate: Side
    pairing: Pairing
    primary: str
    deltas: dict[str, Delta]
    changes: list[Change]
    notices: list[Notice]
    detect: float | None = None
    fixed: Rows | None = None
    broken: Rows | None = None
    worst_broken: Sequence[tuple[Mistake, Mistake]] = ()
    found: Sequence[FoundRegression] = ()
    search: Scope | None = None
    new_samples: PartMetrics | None = None

    @property
    def verdict(self) -> Verdict:
        return self.deltas[self.primary].verdict or "inconclusive"

    @property
    def changed_count(self) -> int:
        return sum(len(rows) for rows in (self.fixed, self.broken) if rows is not None)

    @property
    def stand_in(self) -> str | None:
        return stand_in_for(self.primary, self.deltas)

    @property
    def regressions(self) -> list[Change]:
        """What got worse in the classes and named slices, and in the places that a search `found`."""
        return self._largest_first("worse")

    @property
    def improvements(self) -> list[Change]:
        return self._largest_first("better")

    @property
    def unconfirmed(self) -> list[Change]:
        return sorted((c for c in (*self.changes, *self.found) if c.unconfirmed), key=lambda c: -abs(c.delta))

    @property
    def shares_a_fitted_rule(self) -> bool:
        old, new = self.baseline.card.threshold, self.candidate.card.threshold
        return bool(old and new and old.rule.is_fitted and old.rule == new.rule)

    @property
    def stood_still(self) -> list[Change]:
        return places_that_stood_still(self.changes, self.deltas)

    @property
    def winning_prices(self) -> WinningPrices | None:
        return winning_prices(self.baseline.card, self.candidate.card) if self.candidate.decided else None

    def needed(self, key: str) -> tuple[int, int | None] | None:
        """The samples, and the groups, that would show a change of `detect` in this metric."""
        difference, card = self.deltas[key].difference, self.candidate.card
        if self.detect is None or difference is None:
            return None
        growth, groups = difference.growth_needed(self.detect), card.sampling.groups
        if groups is None:
            return math.ceil(growth * card.samples), None
        growth = max(growth, FEWEST_DRAWS / groups.count)
        return math.ceil(growth * card.samples), math.ceil(growth * groups.count)

    def _largest_first(self, verdict: Verdict) -> list[Change]:
        return sorted(
            (c for c in (*self.changes, *self.found) if c.verdict == verdict), key=lambda c: -abs(c.delta)
        )


def compare_runs(
    baseline: Run,
    before: Samples,
    candidate: Run,
    after: Samples,
    metric: str | None = None,
    detect: float | None = None,
    *,
    search: bool = False,
    budgets: Sequence[ThresholdRule | None] = (None, None),
) -> Comparison:
    """The figures and tests of two comparable runs. `budgets` chose their thresholds on other samples."""
    pairing = pair(baseline, before, candidate, after)
    if pairing.by == "row":
        pairing = with_order_checked(pairing, (baseline, candidate), before, after)
    task, paired = task_of(candidate), pairing.is_paired
    old, new, sampling_notices = measure_sides((baseline, before), (candidate, after), pairing)
    runs = Pair(old.evidence, new.evidence, paired)
    deltas = measure_deltas(task.metrics, runs, old.card.metrics, new.card.metrics)
    asked = None if metric is None else metric_of(candidate, metric, [baseline]).key
    given = [
        name for name in (*candidate.values, *baseline.values, asked) if name and name not in task.metrics
    ]
    deltas |= plain_deltas(given, (baseline, candidate), old.metrics, new.metrics)
    primary = primary_key(
        candidate, asked, (budget or run.rule for budget, run in zip(budgets, runs, strict=True))
    )
    _check_primary(primary, primary == asked, deltas)
    if detect is not None and detect >= 1 and METRICS[primary].unit == "rate":
        raise InputError(
            f"--detect {detect:g}: {primary} lies between 0 and 1. For points, write {detect:g}%.",
            option="--detect",
        )
    slicings, slice_notices = _slicings(old, new, paired)
    notices = [
        *about_names(baseline, candidate),
        *([Notice("only_the_threshold")] if paired and _differ_only_in_threshold(old, new) else []),
        *_about_pairing(pairing, new),
        *task.cautions_about_pair(old.card, new.card),
        *_about_settings(old, new),
        *sampling_notices,
        *slice_notices,
        *about_each(old, new),
    ]
    if asked not in (None, primary):
        notices.append(Notice("metric_pinned", {"asked": asked or "", "used": primary}))
    if paired and (seeds := differing_seeds(baseline, candidate)):
        notices.append(Notice("only_the_seed", {"names": ", ".join(seeds)}))
    if deltas[primary].difference is None and primary not in given:
        notices.append(Notice("primary_untested", {"metric": primary}))
    settling = task.settling_metric(candidate.criteria)
    changes = find_changes(
        task, runs, slicings, deltas, primary if deltas[primary].verdict == "worse" else None, settling
    )
    comparison = Comparison(old, new, pairing, primary, deltas, changes, notices, detect)
    if not paired:
        return comparison
    if search:
        found, scope = find_regressions(old, new, [*comparison.regressions, *comparison.unconfirmed])
        found = list(settled(found, settling, old, new)) if settling else found
        comparison = replace(comparison, found=found, search=scope)
    was_right, is_right = old.evidence.correct, new.evidence.correct
    fixed, broken = np.flatnonzero(is_right & ~was_right), np.flatnonzero(was_right & ~is_right)
    surest = new.evidence.most_confident(broken, MISTAKES_LISTED)
    was, now = (describe_mistakes(side.evidence, side.samples, surest) for side in (old, new))
    return replace(
        comparison,
        fixed=fixed,
        broken=broken,
        worst_broken=list(zip(was, now, strict=True)),
        new_samples=_on_new_samples(candidate, after, pairing),
    )


def _check_primary(key: str, is_asked: bool, deltas: dict[str, Delta]) -> None:
    testable = ", ".join(name for name, delta in deltas.items() if delta.difference is not None)
    if key not in deltas and not is_asked:
        raise InputError(
            f"Under this threshold rule the verdict rests on {key}, and neither run has it. "
            f"Give --metric one of {', '.join(deltas)}.",
            code="unfit_metric",
            option="--metric",
        )
    if key not in deltas:
        raise InputError(
            f"--metric {key}: neither run has it. Choose from {testable}.",
            code="unfit_metric",
            option="--metric",
        )
    if key in METRICS and not METRICS[key].has_test:
        raise InputError(
            f"--metric {key} has no sound test to base a verdict on. Choose from {testable}.",
            code="unfit_metric",
            option="--metric",
        )


def _on_new_samples(candidate: Run, samples: Samples, pairing: Pairing) -> PartMetrics | None:
    """The candidate's figures on the samples that the baseline lacks."""
    if pairing.new_rows is None or not len(pairing.new_rows):
        return None
    evidence = decide(candidate, samples, sampling_where_possible(candidate, samples))
    part = task_of(candidate).measure_slice(evidence, OVERALL, pairing.new_rows)
    return PartMetrics(part.samples, part.metrics)


def _slicings(old: Side, new: Side, paired: bool) -> tuple[list[list[Slicing]], list[Notice]]:
    known_old, known_new = column_names(old.run, old.samples), column_names(new.run, new.samples)
    known = [*known_new, *(name for name in known_old if match_column(name, known_new) is None)]
    slicings, notices = [], []
    for name in resolve_columns((*new.run.criteria.slices, *old.run.criteria.slices), known, new.run.name):
        columns = [
            (side.samples, column)
            for side, column in ((old, match_column(name, known_old)), (new, match_column(name, known_new)))
            if column is not None
        ]
        if len(columns) < 2 and not paired:
            notices.append(Notice("slice_in_one_run", {"column": name}))
            continue
        both = slice_together(
            name, columns, fold=old.run.criteria.joins_spellings or new.run.criteria.joins_spellings
        )
        notices += both[-1].cautions()
        moved = int(np.count_nonzero(both[0].codes != both[-1].codes)) if paired else 0
        if moved:
            notices.append(Notice("slices_under_each", {"column": name, "count": moved}))
        slicings.append([both[-1], both[-1]] if paired else both)
        if moved:
            slicings.append([both[0], both[0]])
    return slicings, notices


def about_names(old: Run, new: Run) -> Iterator[Notice]:
    before, after = measured_on(old), measured_on(new)
    if before and after and folded(before) != folded(after):
        yield Notice("datasets_differ", {"baseline": before, "candidate": after})
    if old.key is not None and old.key == new.key:
        yield Notice("same_run")


def _about_pairing(pairing: Pairing, new: Side) -> Iterator[Notice]:
    if pairing.obstacle:
        yield Notice(
            f"unpaired_{pairing.obstacle}", {"column": pairing.reordered} if pairing.reordered else {}
        )
    elif pairing.by == "row":
        yield Notice("paired_by_row")
        if pairing.reordered:
            yield Notice("rows_reordered", about_order(new.samples, pairing.reordered))
    elif pairing.only_baseline or pairing.relabelled:
        counts = ("shared", "only_baseline", "only_candidate", "relabelled")
        yield Notice("samples_left_out", {name: getattr(pairing, name) for name in counts})


def _differ_only_in_threshold(old: Side, new: Side) -> bool:
    before, after = old.evidence, new.evidence
    if before.scores is None or after.scores is None or not (before.threshold and after.threshold):
        return False
    return np.array_equal(before.scores, after.scores) and bool(before.differs_from(after).any())


def _about_settings(old: Side, new: Side) -> Iterator[Notice]:
    before, after = (
        str(side.evidence.rule or side.run.criteria.threshold_from or "prediction") for side in (old, new)
    )
    both_tuned_elsewhere = old.run.criteria.threshold_from and new.run.criteria.threshold_from
    if before != after and not both_tuned_elsewhere:
        yield Notice("threshold_rules_differ", {"baseline": before, "candidate": after})


def about_each(old: Side, new: Side) -> Iterator[Notice]:
    """The cautions about each run. One that holds for both is given once."""
    before, after = old.notices, new.notices
    for notice in after:
        if notice.code == "threshold_fitted" and notice in before:
            yield Notice("thresholds_refitted", notice.details)
        else:
            yield notice if notice in before else replace(notice, run=new.run.path)
    yield from (replace(notice, run=old.run.path) for notice in before if notice not in after)
