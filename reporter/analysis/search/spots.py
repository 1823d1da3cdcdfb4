"""A run's weak spots: places where it errs more than on like samples elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from reporter.analysis.search.columns import Columns, Scope, choose_columns, named_columns
from reporter.analysis.search.contrasts import Contrast, Contrasts
from reporter.analysis.search.error_sources import ErrorSource, find_error_sources
from reporter.analysis.search.model_texts import is_text_of_the_model
from reporter.analysis.search.other_models import OtherOutputs
from reporter.analysis.search.restating import Outcomes, is_named_as_outcome
from reporter.analysis.search.scan import Finding, scan
from reporter.measure.disclosure import Shown, how_shown
from reporter.measure.evidence import Evidence
from reporter.measure.mistakes import Mistake, describe_mistakes
from reporter.measure.sampling import Sampling, sums
from reporter.measure.slices import MOST_VALUES, Slicing, column_names
from reporter.measure.tasks import METRICS, task_of
from reporter.measure.tasks.base import SearchedRate
from reporter.model.estimate import Where
from reporter.model.run import Run
from reporter.model.samples import Flags, Rows, Samples

EXAMPLES = 3


@dataclass(frozen=True)
class WeakSpot:
    """A place where a run errs more than on like samples elsewhere.

    `samples` and `errors` count all the place's rows, and `share` is its part in all errors, by weight.
    `rest` is the metric outside it. `comparable` is that too, but with the place's own mix of classes.
    """

    where: Where
    metric: str
    samples: int
    errors: int
    share: float
    value: float
    rest: float
    comparable: float
    p: float
    examples: list[Mistake]


class ErrorPlaces(NamedTuple):
    """Where a run errs. The `spots` are tested, the clearest first. The `sources` are only counted."""

    spots: list[WeakSpot]
    sources: list[ErrorSource]
    scope: Scope | None


def find_error_places(
    run: Run, samples: Samples, evidence: Evidence, named: Sequence[Slicing], *, search: bool
) -> ErrorPlaces:
    """Finds where a run errs. Without `search`, only the weak spots among the `named` slices."""
    kinds_of_negative = _kinds_of_negative(run, samples, named) if search else []
    if not (named or kinds_of_negative or (search and samples.columns)):
        return ErrorPlaces([], [], Scope() if search else None)
    rates, sampling = task_of(run).searched_rates(evidence), evidence.sampling
    columns = Columns(named_columns(named), {})
    if search:
        columns = _columns_to_search(run, samples, evidence, named, rates[0].strata)
    contrasts = [
        Contrast(rate, rate.among, _faulty(rate), partial(_looks_worse, rate, sampling)) for rate in rates
    ]
    findings, scope = scan(columns, Contrasts.of(contrasts, sampling), pairs=search)
    return ErrorPlaces(
        [_described(found, samples, evidence) for found in findings],
        find_error_sources(rates, [*columns.slicings, *kinds_of_negative], columns.texts),
        scope if search else None,
    )


def _columns_to_search(
    run: Run, samples: Samples, evidence: Evidence, named: Sequence[Slicing], strata: Rows
) -> Columns:
    outcomes, other_outputs = Outcomes.of(evidence, strata), OtherOutputs(samples, evidence, strata)

    def objection(name: str) -> str | None:
        if how_shown(samples, name) is Shown.NEVER:
            return "personal"
        restates = is_named_as_outcome(name) or outcomes.are_restated_by(samples.columns[name])
        return "outcome" if restates else "other_model" if name in other_outputs else None

    def objection_to_text(name: str) -> str | None:
        return "outcome" if is_text_of_the_model(name, samples.columns[name], evidence) else None

    fold = run.criteria.joins_spellings
    return choose_columns(
        samples, evidence.sampling, objection, named=named, fold=fold, objection_to_text=objection_to_text
    )


def _kinds_of_negative(run: Run, samples: Samples, named: Sequence[Slicing]) -> list[Slicing]:
    """A detector's labels, where they say what each negative is."""
    column = next(
        name for name in column_names(run, samples) if name not in samples.columns or name == "label"
    )
    is_named = any(each.column == column for each in named) or column in samples.columns
    if run.criteria.positive is None or is_named or not 2 < len(samples.classes) <= MOST_VALUES:
        return []
    return [Slicing(column, samples.classes, samples.labels)]


def _faulty(rate: SearchedRate) -> Flags:
    """The rows that err; where a sample can have many errors, those with more than the usual number."""
    losses = rate.losses[rate.among]
    usual = min(np.median(losses), losses.max() - 1) if losses.max(initial=0) > 1 else 0
    return rate.among & (rate.losses > usual)


def _losses(rate: SearchedRate, sampling: Sampling, rows: Rows) -> tuple[float, float, float] | None:
    """The mean loss in these rows, in the others, and in the others at these rows' mix of strata."""
    lost, sizes = rate.weighed(sampling)
    all_lost, all_sizes = sums(rate.strata, lost), sums(rate.strata, sizes)
    inside_lost, inside_sizes = (sums(rate.strata[rows], each[rows], len(all_lost)) for each in (lost, sizes))
    rest_lost, rest_sizes = np.maximum(all_lost - inside_lost, 0), all_sizes - inside_sizes
    elsewhere = rest_sizes > 1e-9 * all_sizes
    if not (inside_sizes.any() and elsewhere.any()):
        return None
    # A stratum that is found nowhere else has only itself to go by.
    expected = np.where(elsewhere, inside_sizes * rest_lost / np.where(elsewhere, rest_sizes, 1), inside_lost)
    size = float(inside_sizes.sum())
    return (
        float(inside_lost.sum()) / size,
        float(rest_lost.sum() / rest_sizes.sum()),
        float(expected.sum()) / size,
    )


def _looks_worse(rate: SearchedRate, sampling: Sampling, rows: Rows) -> float:
    """A p of 0 if the weighted figures on the page agree with the tests, which count rows; else 1."""
    losses = _losses(rate, sampling, rows)
    return 0.0 if losses and losses[0] > losses[2] else 1.0


def as_metric(key: str, loss: float) -> float:
    return max(0.0, 1 - loss) if METRICS[key].higher_is_better else loss


def _described(found: Finding, samples: Samples, evidence: Evidence) -> WeakSpot:
    rate, rows, sampling = found.contrast.rate, found.rows, evidence.sampling
    losses, wrong = _losses(rate, sampling, rows), ~evidence.correct
    assert losses is not None
    value, rest, comparable = (as_metric(rate.metric, loss) for loss in losses)
    share = min(1.0, sampling.take(rows).total(wrong[rows]) / sampling.total(wrong))
    surest = evidence.by_confidence(rows[found.contrast.hits[rows]])[:EXAMPLES]
    examples = describe_mistakes(evidence, samples, surest)
    errors = int(wrong[rows].sum())
    return WeakSpot(
        found.where, rate.metric, len(rows), errors, share, value, rest, comparable, found.p, examples
    )
