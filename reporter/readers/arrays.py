"""The arguments of `reporter.evaluate` as a table. Their roles are known, so no name is looked up."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.errors import InputError, quoted_list
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.cells import to_text
from reporter.readers.columns.class_names import load_class_names, numbering
from reporter.readers.columns.labels import encode, encode_any, spell
from reporter.readers.columns.one_hot import hot_classes
from reporter.readers.columns.roles import Roles, named_column
from reporter.readers.columns.vectors import positional_classes
from reporter.readers.formats.frames import column_title, is_frame, to_column
from reporter.readers.series import from_arrays
from reporter.readers.table import RawTable, check_sizes, counted, free_name

NAME = "arrays"


def arrays_table(
    given: Mapping[str, Any], classes: Any, kept: Mapping[str, Any], options: RecordOptions
) -> tuple[RawTable, Roles, RecordOptions]:
    """The arrays as a table, with their roles.

    `given` holds y_true, and any of scores, predictions, ids, durations and frames.
    The options come back with `classes` as the class names, if the labels are positions among them.
    """
    if not given.keys() & {"scores", "predictions", "frames"}:
        raise InputError("There is nothing to evaluate. Pass scores= or predictions=.")
    if "frames" in given and given.keys() & {"scores", "predictions"}:
        raise InputError("A stream is decided by its frames=, and takes neither scores= nor predictions=.")
    columns = kept_as_columns(kept)
    matrix = _as_matrix(given.get("scores"))
    names = {argument: free_name(argument, list(columns)) for argument in given}
    if matrix is not None:
        del names["scores"]
    columns = {name: _column(given[argument], argument) for argument, name in names.items()} | columns
    table = RawTable(NAME, "frame", columns, counted(NAME, "position", 0))
    if classes is None:
        classes = load_class_names(options.class_names) or None
    elif _are_positions(table, names, _class_names(classes)):
        options = replace(options, class_names=_class_names(classes))
    by_class = {} if matrix is None else _class_columns(table, names["y_true"], matrix, classes, options)
    if clash := [name for name in by_class if name in columns]:
        raise InputError(f"scores and columns both have {quoted_list(clash)}. Rename one.")
    table = replace(table, columns=columns | by_class)
    check_lengths(table, by_class)
    ids = (
        (names["ids"],) if "ids" in names else tuple(named_column(table, name, "ids") for name in options.ids)
    )
    duration = options.duration and named_column(table, options.duration, "duration")
    score = names.get("scores", names.get("frames"))
    roles = Roles(
        label=names["y_true"],
        label_is_named=True,
        prediction=names.get("predictions"),
        scores=(score,) if score else (),
        score_is_named=bool(score),
        frames=names.get("frames"),
        ids=() if options.no_id else ids,
        duration=names.get("durations", duration),
        spare=tuple(by_class),
        spare_are_probabilities=bool(by_class),
        dropped=tuple(named_column(table, name, "drop") for name in options.drop),
    )
    return table, roles, options


def kept_as_columns(kept: Mapping[str, Any]) -> dict[str, pa.ChunkedArray]:
    return {column_title(title): to_column(values, f"columns[{title!r}]") for title, values in kept.items()}


def check_lengths(table: RawTable, of_scores: Container[str] = ()) -> None:
    """Refuses arguments that differ in length, or are past the limits."""
    for name, column in table.columns.items():
        if len(column) != len(table):
            argument = "scores" if name in of_scores else name
            raise InputError(f"y_true has {len(table):,} values but {argument} has {len(column):,}.")
    check_sizes(table)


def _column(values: Any, argument: str) -> pa.ChunkedArray:
    """One argument as a column.

    One-hot rows become their positions, or the names of a DataFrame's columns.
    """
    if argument == "frames":
        if (lists := from_arrays(values.to_numpy() if is_frame(values) else values)) is None:
            raise InputError("frames needs a list or an array of numbers for each recording.")
        return lists
    is_table = argument in ("y_true", "predictions") and _is_two_dimensional(values)
    if is_table:
        flags = np.asarray(values)
        titles = values.columns if is_frame(values) else range(flags.shape[1])
        if (
            flags.dtype.kind in "biuf"
            and (hot := hot_classes(flags, [*map(column_title, titles)])) is not None
        ):
            return hot
    return to_column(values, argument)


def _is_two_dimensional(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return (
            all(isinstance(row, list | tuple | np.ndarray) for row in values)
            and len({*map(len, values)}) == 1
        )
    return getattr(values, "ndim", 1) == 2


def _class_names(classes: Any) -> list[str]:
    return [spell(name) for name in to_text(to_column(classes, "classes")).to_pylist()]


def _are_positions(table: RawTable, columns: Mapping[str, str], classes: list[str]) -> bool:
    """Whether the labels, or the predictions, number these classes rather than name them."""
    for argument in columns.keys() & {"y_true", "predictions"}:
        values = set(encode_any(table, columns[argument]).present())
        if values.isdisjoint(classes) and values & numbering(classes).keys():
            return True
    return False


def _as_matrix(scores: Any) -> Any:
    """The scores as a DataFrame or a 2-D array, if they have several columns."""
    if scores is None or is_frame(scores):
        return scores if scores is not None and scores.shape[1] > 1 else None
    try:
        array = np.asarray(scores)
        if array.ndim == 1 and array.dtype == object and len(array) and np.ndim(array[0]) == 1:
            array = np.stack(list(array))
    except ValueError as error:
        raise InputError(
            "The rows of scores differ in length. Each needs a number for every class."
        ) from error
    return array if array.ndim == 2 and array.shape[1] > 1 else None


def _class_columns(
    table: RawTable, label: str, matrix: Any, classes: Any, options: RecordOptions
) -> dict[str, pa.ChunkedArray]:
    rows, width = matrix.shape
    limits.CLASSES.check(width, "scores")
    limits.PROBABILITIES.check(rows * width, "scores")
    if classes is not None:
        names = _class_names(classes)
        if len(names) != width or len(set(names) - {""}) != width:
            raise InputError(
                f"scores has {width:,} columns, so classes= needs as many different names, "
                f"not {quoted_list(names)}."
            )
        titles = [f"prob_{name}" for name in names]
    elif is_frame(matrix) and list(matrix.columns) != list(range(width)):
        titles = [column_title(title) for title in matrix.columns]
        if len(set(titles)) < width:
            raise InputError(f"scores has columns of the same name: {quoted_list(titles)}.")
    else:
        ignored = {*map(spell, options.ignore_label), "-100"}  # padding is left out later
        labels = [name for name in encode(table, label, "y_true").present() if name not in ignored]
        positions = positional_classes(width, labels)
        if positions is None:
            raise InputError(
                f"scores has {width:,} columns with no names, and the labels ({quoted_list(labels)}) are not "
                f"positions from 0 to {width - 1}. Name the class of each column, in order, with classes= "
                "(in scikit-learn, classes=model.classes_)."
            )
        titles = [f"prob_{name}" for name in positions]
    values = (column for _, column in matrix.items()) if is_frame(matrix) else matrix.T
    return {title: to_column(column, "scores") for title, column in zip(titles, values, strict=True)}
