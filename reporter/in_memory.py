"""A report straight from arrays, with no archive."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from reporter.analysis.evaluation import evaluate_run
from reporter.errors import InputError
from reporter.measure.disclosure import for_reports
from reporter.options import FOR_ARRAYS, RecordOptions, given, with_keywords
from reporter.readers.formats.frames import is_frame
from reporter.readers.read import read_arrays
from reporter.readers.table import free_name
from reporter.report import Report
from reporter.settings import load_settings
from reporter.workflows.recording import Arrays, criteria_of, new_run
from reporter.workflows.rendition import Origin, Rendition


@with_keywords(FOR_ARRAYS)
def evaluate(
    y_true: Any,
    *,
    scores: Any = None,
    predictions: Any = None,
    classes: Sequence[Any] | None = None,
    ids: Any = None,
    durations: Any = None,
    frames: Any = None,
    slices: Mapping[str, Any] | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    positive: object = None,
    lower_is_positive: bool = False,
    threshold: str | float | None = None,
    p_target: float | None = None,
    negative_hours: float | None = None,
    skip_invalid: bool = False,
    fold_labels: bool = False,
    name: str = "evaluation",
    dataset: str | None = None,
    **keywords: Any,
) -> Report:
    """Evaluate lists, NumPy arrays or Series, matched by position.

    `scores` has one number for each sample, or a column for each of `classes` (as `predict_proba` gives).
    `slices` maps a name to a value for each sample, and `durations` are seconds.
    `frames` replaces `scores` in a stream: an array for each recording, with a score for each frame.
    `groups` has each sample's group, such as its speaker; for trials, it is a tuple of two such arrays.
    With `multi_label=True`, `y_true` and `predictions` are 0/1 matrices whose columns `classes` names,
    or hold each sample's labels.
    """
    if slices is not None and not (isinstance(slices, Mapping) or is_frame(slices)):
        raise InputError("slices must map a name to a value for each sample, such as {'noise': noise}.")
    columns = {} if slices is None else {str(column): values for column, values in slices.items()}
    keywords |= {
        "name": name,
        "dataset": dataset,
        "positive": positive,
        "lower_is_positive": lower_is_positive,
        "threshold": threshold,
        "slices": tuple(columns),
        "p_target": p_target,
        "negative_hours": negative_hours,
        "skip_invalid": skip_invalid,
        "fold_labels": fold_labels,
    }
    options = RecordOptions(**given(keywords, FOR_ARRAYS))
    if groups is not None:
        is_two = isinstance(groups, tuple) and len(groups) == 2 and np.ndim(groups[0]) == 1
        names = tuple(_keep(columns, "groups", side) for side in (groups if is_two else [groups]))
        options = replace(options, groups=names)
    if sample_weight is not None:
        options = replace(options, weight=_keep(columns, "sample_weight", sample_weight))
    reading = read_arrays(
        y_true,
        scores=scores,
        predictions=predictions,
        classes=classes,
        ids=ids,
        columns=columns,
        durations=durations,
        frames=frames,
        options=options,
    )
    # Numbers may be views of the caller's arrays, which could change before the report is archived.
    own = reading.samples
    reading = replace(reading, samples=replace(own, scores=copy(own.scores), durations=copy(own.durations)))
    run = new_run(reading, options, criteria_of(options), None, name)
    # A name that nobody chose may get a number in an archive.
    arrays = Arrays(reading, replace(options, name=None) if name == "evaluation" else options)
    origin = Origin(load_settings(), run.name, arrays=arrays)
    evaluation = evaluate_run(run, for_reports(run, reading.samples), search=options.search is not False)
    return Report(Rendition(evaluation, origin))


def _keep(columns: dict[str, Any], argument: str, values: Any) -> str:
    """Adds a column, named after its Series where it has a name, and returns the name."""
    own = getattr(values, "name", None)
    name = free_name(own if isinstance(own, str) and own else argument, columns)
    columns[name] = values
    return name
