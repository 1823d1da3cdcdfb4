"""Reports straight from arrays, with no archive."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from reporter.errors import InputError
from reporter.options import FOR_ARRAYS, PER_CALL, RecordOptions, given, with_keywords
from reporter.options.python_errors import naming_keywords
from reporter.options.typed import ArrayKeywords, JudgingKeywords
from reporter.report import Report, arrays_of, rendition_of, threshold_of
from reporter.settings import load_settings
from reporter.workflows.arrays import Arrays, read_copies, with_columns
from reporter.workflows.rendition import Origin, Rendition
from reporter.workflows.tuning import TunedThreshold
from reporter.workflows.unarchived import compare_arrays, evaluate_arrays


@naming_keywords
@with_keywords(FOR_ARRAYS)
def evaluate(
    y_true: Any,
    predictions: Any = None,
    *,
    scores: Any = None,
    classes: Any = None,
    ids: Any = None,
    durations: Any = None,
    frames: Any = None,
    slices: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    threshold_from: Report | None = None,
    **keywords: Unpack[ArrayKeywords],
) -> Report:
    """Evaluate lists, NumPy arrays or Series, matched by position.

    `scores` has one number for each sample, or a column for each of `classes` (as `predict_proba` gives).
    `slices` maps a name to a value for each sample, and `durations` are seconds.
    `frames` replaces `scores` in a stream: an array for each recording, with a score for each frame.
    `groups` has each sample's group, such as its speaker; for trials, it is a tuple of two such arrays.
    With `multi_label=True`, `y_true` and `predictions` are 0/1 matrices whose columns `classes` names,
    or hold each sample's labels. `threshold_from` is the report whose threshold decides these samples.
    """
    options, tuned = options_of(given(keywords, FOR_ARRAYS), threshold_from)
    options, columns = with_columns(options, slices, groups, sample_weight)
    reading = read_copies(
        y_true,
        options,
        scores=scores,
        predictions=predictions,
        classes=classes,
        ids=ids,
        columns=columns,
        durations=durations,
        frames=frames,
    )
    return report_of(Arrays.of(reading, options, tuned))


@naming_keywords
@with_keywords(PER_CALL)
def compare(
    baseline: Report,
    candidate: Report,
    *,
    metric: str | None = None,
    detect: float | str | None = None,
    search: bool | None = None,
    **overrides: Unpack[JudgingKeywords],
) -> Report:
    """As `Archive.compare`, for two reports of `evaluate` or `evaluate_estimator`.

    It cannot know how many other candidates were tried on these samples, and so takes this for the first.
    """
    old, new = (arrays_of(each, "archive.compare(baseline, candidate)") for each in (baseline, candidate))
    settings = rendition_of(candidate).origin.settings
    judgement = compare_arrays(old, new, settings, overrides, metric=metric, detect=detect, search=search)
    name = f"{judgement.comparison.candidate.run.name}-vs-{judgement.comparison.baseline.run.name}"
    return Report(Rendition(judgement, Origin(settings, name)))


def options_of(
    asked: Mapping[str, Any], threshold_from: Report | None
) -> tuple[RecordOptions, TunedThreshold | None]:
    options = RecordOptions(**asked)
    if threshold_from is None:
        return options, None
    if options.threshold is not None:
        raise InputError("Give --threshold or --threshold-from, not both.")
    tuned = threshold_of(threshold_from)
    return tuned.completed(replace(options, threshold_from=tuned.run.path)), tuned


def report_of(arrays: Arrays) -> Report:
    evaluation = evaluate_arrays(arrays)
    return Report(Rendition(evaluation, Origin(load_settings(), evaluation.run.name, arrays=arrays)))
