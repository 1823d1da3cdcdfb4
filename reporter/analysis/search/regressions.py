"""Places that got worse between two runs, and by more than the rest did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reporter.analysis.comparison.changes import GRAVE_LEVEL, Change
from reporter.analysis.comparison.sides import Side
from reporter.analysis.search.columns import Scope, choose_columns
from reporter.analysis.search.contrasts import Contrast, Contrasts
from reporter.analysis.search.model_texts import is_text_of_the_model
from reporter.analysis.search.other_models import OtherOutputs
from reporter.analysis.search.restating import Outcomes, is_named_as_outcome
from reporter.analysis.search.scan import Finding, scan
from reporter.analysis.search.spots import EXAMPLES, as_metric
from reporter.measure.mistakes import Mistake, describe_mistakes
from reporter.measure.sampling import Sampling, kish_size
from reporter.measure.slices import folded_key
from reporter.measure.tasks import METRICS, task_of
from reporter.measure.tasks.base import SearchedRate
from reporter.model.samples import Rows
from reporter.stats.differences import Difference, paired_rates, student, unseen_variance
from reporter.stats.jackknife import FEWEST_DRAWS, ratio_pulls

# Where hardly anything else changed, there is no balance of broken and fixed to set a place against. It then
# stands out if its samples break this many times as often as the others.
_CONCENTRATED = 5.0
_ROWS_TO_MATCH = 5000
_LARGE_RISE_IF_FOUND = 0.25


@dataclass(frozen=True, kw_only=True)
class FoundRegression(Change):
    """A regression in a place that the search found.

    `broken` and `fixed` count the place's samples that got worse and better in this metric.
    `share` is their part in all the samples that got worse in any.
    """

    broken: int
    fixed: int
    share: float
    examples: list[Mistake]


def find_regressions(old: Side, new: Side, known: Sequence[Change]) -> tuple[list[FoundRegression], Scope]:
    """Searches two paired runs. A place that is among the `known` regressions is not told twice."""
    blanked = {name: column for name, column in old.samples.columns.items() if _was_blanked(name, old, new)}
    columns_of_both = new.samples.columns | old.samples.columns | new.samples.columns | blanked
    samples = replace(new.samples, columns=columns_of_both)
    if not samples.columns:
        return [], Scope()
    task, sampling = task_of(new.run), new.evidence.sampling
    before = {rate.metric: rate for rate in task.searched_rates(old.evidence)}
    rates = [
        rate if rate.strata_in_pairs is None else replace(rate, strata=rate.strata_in_pairs)
        for rate in task.searched_rates(new.evidence)
        if rate.metric in before
    ]
    outcomes = [Outcomes.of(side.evidence, rates[0].strata) for side in (old, new)]
    other_outputs = [OtherOutputs(samples, side.evidence, rates[0].strata) for side in (old, new)]

    def objection(name: str) -> str | None:
        is_shared = name in old.samples.columns and name in new.samples.columns and name not in blanked
        if is_named_as_outcome(name):
            return "outcome"
        if is_shared and _differs(name, old, new):
            return "differs"
        # What both files hold cannot come from the candidate, however well it tells where that fails.
        suspects = outcomes[:1] if is_shared or name in blanked else outcomes
        if any(each.are_restated_by(samples.columns[name]) for each in suspects):
            return "outcome"
        return "other_model" if any(name in names for names in other_outputs) else None

    fold = old.run.criteria.joins_spellings or new.run.criteria.joins_spellings

    def objection_to_text(name: str) -> str | None:
        """A text that only one run has may be its own answer. One that both have cannot be."""
        owners = [side for side in (old, new) if name in side.samples.columns]
        is_answer = len(owners) == 1 and is_text_of_the_model(name, samples.columns[name], owners[0].evidence)
        return "outcome" if is_answer else None

    columns = choose_columns(samples, sampling, objection, fold=fold, objection_to_text=objection_to_text)
    contrasts = [each for rate in rates for each in _contrasts(before[rate.metric], rate, sampling)]
    findings, scope = scan(columns, Contrasts.of(contrasts, sampling), pairs=True)
    all_broken = int(np.logical_or.reduce([contrast.hits for contrast in contrasts]).sum())

    def described(findings: Sequence[Finding], by: Sampling) -> list[FoundRegression]:
        told = {change.where for change in known}
        fresh = (found for found in findings if found.where not in told)
        return [_described(found, before[found.contrast.rate.metric], new, by, all_broken) for found in fresh]

    proven = described(findings, sampling)
    if sampling.groups is None or proven:
        return proven, scope
    # A value that only a few groups have can never pass their test, however badly it broke.
    by_rows = replace(sampling, groups=None)
    contrasts = [each for rate in rates for each in _contrasts(before[rate.metric], rate, by_rows)]
    findings, _ = scan(columns.without_derived_places(), Contrasts.of(contrasts, by_rows), pairs=False)
    unproven = (change for change in described(findings, by_rows) if _is_grave(change))
    return [
        replace(each, low=None, high=None, p=None, verdict=None, unconfirmed=True, is_grave=True)
        for each in unproven
    ], scope


def _is_grave(change: Change) -> bool:
    """Whether a rise is too large to pass for want of a test.

    Nobody named this place, and among many a few speakers will have moved, so the bar is higher.
    """
    is_far = METRICS[change.metric].unit != "rate" or abs(change.delta) >= _LARGE_RISE_IF_FOUND
    return change.is_large_rise and is_far and (change.p or 0) < GRAVE_LEVEL


def _was_blanked(name: str, old: Side, new: Side) -> bool:
    """Whether the candidate has one value throughout a column, or more empty cells than anything else."""
    import pyarrow.compute as pc

    if name not in new.samples.columns:
        return False
    rows = np.arange(0, len(new.samples), 1 + len(new.samples) // _ROWS_TO_MATCH)
    before, after = (side.samples.columns[name].take(rows) for side in (old, new))
    if before.equals(after):
        return False
    counts = [
        {each["values"]: each["counts"] for each in pc.value_counts(cells).to_pylist()}
        for cells in (before, after)
    ]
    filler = max(counts[1], key=counts[1].__getitem__)
    return len(counts[1]) == 1 or (filler == "" and counts[1][filler] > counts[0].get(filler, 0))


def _differs(name: str, old: Side, new: Side) -> bool:
    """Whether a column tells of the run, as a latency does, and not of the sample."""
    from reporter.measure.text_columns import as_numbers, encode_together

    rows = np.arange(0, len(new.samples), 1 + len(new.samples) // _ROWS_TO_MATCH)
    texts, codes = encode_together([side.samples.columns[name].take(rows) for side in (old, new)])
    before, after = np.split(codes, 2)
    if np.array_equal(before, after):
        return False
    if (numbers := as_numbers(texts)) is not None:
        agree = np.isclose(numbers[before], numbers[after], rtol=1e-3, equal_nan=True)
    else:
        keys = np.array([folded_key(text) for text in texts.to_pylist()], object)
        agree = keys[before] == keys[after]
    return bool(agree.mean() < 0.95)


def _contrasts(old: SearchedRate, new: SearchedRate, sampling: Sampling) -> Iterator[Contrast]:
    broken, fixed = new.among & (new.losses > old.losses), new.among & (new.losses < old.losses)
    last_word = partial(_worsened_p, old, new, sampling)
    yield Contrast(new, broken | fixed, broken, last_word, fixed)
    yield Contrast(new, new.among, broken, last_word, fixed, _CONCENTRATED)
    # Those count rows, among which many light fixes can hide a few heavy breaks.
    weights = new.weighed(sampling)[1]
    if sampling.weights is not None and new.sizes is None and weights.any():
        heavy = weights >= weights @ weights / weights.sum() / 2
        if 2 * heavy.sum() < new.among.sum():
            yield Contrast(new, (broken | fixed) & heavy, broken & heavy, last_word, fixed & heavy)


def _losses(old: SearchedRate, new: SearchedRate, sampling: Sampling, rows: Rows) -> tuple[float, float]:
    before, after = (rate.weighed(sampling) for rate in (old, new))
    size = float(after[1][rows].sum()) or 1.0
    return float(before[0][rows].sum()) / size, float(after[0][rows].sum()) / size


def _rise(old: SearchedRate, new: SearchedRate, sampling: Sampling, rows: Rows) -> Difference | None:
    """The test of the rise in loss in these rows. None with too few independent draws."""
    rows = rows[new.among[rows]]
    if sampling.is_plain and new.sizes is None:
        before, after = old.losses[rows], new.losses[rows]
        return paired_rates(int((after > before).sum()), int((after < before).sum()), len(rows))
    (was, _), (lost, sizes) = old.weighed(sampling), new.weighed(sampling)
    rises, totals = (sampling.totals_by_unit(rows, each) for each in (lost - was, sizes))
    draws, whole = kish_size(totals), float(sizes[rows].sum())
    if round(draws, 6) < FEWEST_DRAWS:
        return None
    rise = float((lost - was)[rows].sum()) / whole
    pulls = ratio_pulls(rises - rise * totals, totals, whole)
    variance = float(pulls @ pulls) + (unseen_variance(len(rows)) if new.sizes is None else 1e-300)
    return student(rise, variance, draws - 1, "jackknife", 1 / len(rows))


def _worsened_p(old: SearchedRate, new: SearchedRate, sampling: Sampling, rows: Rows) -> float:
    """The p that the rate rose by more than its groups explain. The other tests only count rows."""
    (before, after), rise = _losses(old, new, sampling, rows), _rise(old, new, sampling, rows)
    return 1.0 if rise is None or after <= before else 0.0 if sampling.is_plain else rise.p / 2


def _described(
    found: Finding, old: SearchedRate, side: Side, sampling: Sampling, all_broken: int
) -> FoundRegression:
    contrast, rows = found.contrast, found.rows
    new, rise = contrast.rate, _rise(old, contrast.rate, sampling, rows)
    assert rise is not None and contrast.against is not None
    before, after = (as_metric(new.metric, loss) for loss in _losses(old, new, sampling, rows))
    low, high = sorted(-METRICS[new.metric].gain(end) for end in (max(rise.low, 0), rise.high))
    broken = rows[contrast.hits[rows]]
    return FoundRegression(
        new.metric,
        found.where,
        int(new.among[rows].sum()),
        before,
        after,
        low,
        high,
        found.p,
        "worse",
        broken=len(broken),
        fixed=int(contrast.against[rows].sum()),
        share=len(broken) / all_broken,
        examples=describe_mistakes(
            side.evidence, side.samples, side.evidence.by_confidence(broken)[:EXAMPLES]
        ),
    )
