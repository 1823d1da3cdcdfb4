"""Reports straight from scikit-learn's estimators."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from reporter.errors import InputError, suggest
from reporter.in_memory import options_of, report_of
from reporter.measure.tasks import metric_named
from reporter.model.checks import Names
from reporter.options import RECORD, RecordOptions, given, with_keywords
from reporter.options.keywords import FOR_ESTIMATORS
from reporter.options.python_errors import naming_keywords
from reporter.options.typed import EstimatorKeywords
from reporter.readers.estimators import check_classifier, check_fitted, outputs_of
from reporter.report import Report
from reporter.settings import load_settings
from reporter.workflows.arrays import Arrays
from reporter.workflows.estimating import LabelledData, fold_arrays
from reporter.workflows.recording import criteria_of
from reporter.workflows.rendition import Origin, Rendition
from reporter.workflows.unarchived import rank_folds


@naming_keywords
@with_keywords(FOR_ESTIMATORS)
def evaluate_estimator(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    slices: Names | Mapping[str, Any] | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    drop: Names | None = None,
    threshold_from: Report | None = None,
    name: str | None = None,
    values: Mapping[str, float] | None = None,
    **keywords: Unpack[EstimatorKeywords],
) -> Report:
    """Evaluate a fitted classifier by its own decisions, and its `predict_proba` or `decision_function`.

    A DataFrame's index gives the ids. Its columns are searched for weak spots, all but those in `drop`.
    `slices`, `groups` and `sample_weight` name columns of `X`, or give a value for each sample.
    """
    asked = given(keywords, FOR_ESTIMATORS)
    options, tuned = options_of(asked | given({"name": name, "values": values}, RECORD), threshold_from)
    called = f"The {type(estimator).__name__}"
    check_classifier(estimator, called)
    check_fitted(estimator, called)
    data = LabelledData.of(
        X, y, options, slices=slices, groups=groups, sample_weight=sample_weight, drop=drop
    )
    try:
        outputs = outputs_of(estimator, X)
    except Exception as error:
        raise InputError(f"{called} cannot predict for X. {type(error).__name__}: {error}") from error
    if outputs.predictions.shape != data.labels.shape:
        raise InputError(
            f"{called} predicts the shape {outputs.predictions.shape}, and y has {data.labels.shape}."
        )
    reading, _ = data.read([outputs], np.arange(len(data.labels)))
    return report_of(Arrays.of(reading, data.options, tuned))


@naming_keywords
@with_keywords(FOR_ESTIMATORS)
def cross_validate(
    models: Mapping[str, Any] | Sequence[Any] | Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    metric: str | None = None,
    baseline: str | None = None,
    n_jobs: int | None = None,
    slices: Names | Mapping[str, Any] | None = None,
    sample_weight: Any = None,
    drop: Names | None = None,
    experiment: str | None = None,
    progress: Callable[[int, int], None] | bool | None = None,
    **keywords: Unpack[EstimatorKeywords],
) -> Report:
    """Fit each of the named models on the same folds, and rank them by `metric`.

    `cv` is a number of folds, one of scikit-learn's splitters, or pairs of training and test positions.
    No fold tests on one of the `groups` that it trained on. `baseline` names the model to beat.
    `sample_weight` weights the evaluation, not the fitting. `progress` is told the fits done and their
    total; by default, they are counted in a terminal or a notebook.
    """
    from reporter.workflows.fitting import folds_of, named_models, outputs_by_fold, refuse_copied_rows

    # All that can be refused is, before the first model is fitted.
    asked = given(keywords, FOR_ESTIMATORS) | given({"experiment": experiment}, RECORD)
    options, named, settings = RecordOptions(**asked), named_models(models), load_settings()
    criteria_of(options)
    if metric is not None:
        metric_named(metric, [])
    if baseline is not None:
        if baseline not in named:
            raise InputError(f"baseline: there is no model {baseline!r}. {suggest(baseline, named)}")
        named = {baseline: named[baseline], **named}  # every model after it counts as a try to beat it
    data = LabelledData.of(
        X, y, options, slices=slices, groups=groups, sample_weight=sample_weight, drop=drop
    )
    folds = folds_of(cv, X, data.labels, data.groups)
    if not (data.options.groups or data.options.no_group):
        data.refuse_split_sources(folds)
        refuse_copied_rows(X, data.labels, folds)
    outputs = outputs_by_fold(named, X, y, folds, n_jobs, _reporting(progress))
    arrays = fold_arrays(data, outputs, [fold.test for fold in folds])
    origin = Origin(settings, "ranking" if experiment is None else f"{experiment}-ranking", experiment)
    return Report(Rendition(rank_folds(arrays, settings, metric, baseline), replace(origin, arrays=arrays)))


def _reporting(progress: Callable[[int, int], None] | bool | None) -> Callable[[int, int], None]:
    if callable(progress):
        return progress
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    is_shown = is_watched if progress is None else progress

    def count(done: int, total: int) -> None:
        if is_shown:
            print(
                f"\rFitted {done} of {total}", end="\n" if done == total else "", file=sys.stderr, flush=True
            )

    return count
