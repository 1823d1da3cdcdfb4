"""A file that holds several models: side by side in columns, or stacked and told apart by --split-by."""

from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError, quoted_list
from reporter.options import RecordOptions
from reporter.readers.cells import is_empty, to_text
from reporter.readers.columns.roles import columns_like, named_column
from reporter.readers.table import RawTable

_MOST_PARTS = 1000


@dataclass(frozen=True)
class Model:
    """One of a file's models: the options that read it, what its run is named after, and its parameters."""

    options: RecordOptions
    names: tuple[str, ...] = ()
    params: dict[str, str] = field(default_factory=dict)


def side_by_side(options: RecordOptions) -> list[Model]:
    """A model for each column that --score or --prediction names.

    Where both repeat, they pair up in order.
    """
    scores, predictions = options.score_columns, options.prediction_columns
    if not (scores or predictions):
        return [Model(options)]
    if options.score or options.prediction or (scores and predictions and len(scores) != len(predictions)):
        raise InputError(
            "Each --score or --prediction is another model. Give only one of the two options, "
            "or both equally often, in the same order."
        )
    one = replace(options, score_columns=(), prediction_columns=(), only_named_outputs=True)
    return [
        Model(replace(one, score=score, prediction=prediction), (prediction or score,))
        for score, prediction in zip_longest(scores, predictions)
    ]


def stacked(model: Model, outputs: RawTable, truth: RawTable | None) -> list[Model]:
    """A model for each combination of the values of --split-by, in the order in which they first occur."""
    asked = model.options.split_by
    if not asked:
        return [model]
    in_outputs = truth is None or any(columns_like(name, outputs.columns) for name in asked)
    table = outputs if in_outputs or truth is None else truth
    columns = {
        name: to_text(table.columns[name]) for name in (named_column(table, n, "--split-by") for n in asked)
    }
    for name, column in columns.items():
        if (empty := is_empty(column)).any():
            raise InputError(
                f"{table.where(name, int(empty.argmax()))}: --split-by needs a value in every row."
            )
    parts = pa.table(columns).group_by(list(columns), use_threads=False).aggregate([])
    if not 0 < len(parts) <= _MOST_PARTS:
        raise InputError(
            f"--split-by {quoted_list(columns)} would make {len(parts):,} runs of {table.name}. "
            f"It takes 1 to {_MOST_PARTS:,}. Name the column that says which model a row is from."
        )
    return [
        Model(
            replace(model.options, split_by=tuple(columns), part=tuple(values.values())),
            (*model.names, *values.values()),
            values,
        )
        for values in parts.to_pylist()
    ]


def tables_of_part(
    outputs: RawTable, truth: RawTable | None, options: RecordOptions
) -> tuple[RawTable, RawTable | None]:
    """The outputs and the file of labels, before they are joined.

    Stacked models each need all the labels. Folds or subsets share them out, so those wait for the join.
    """
    if truth is None or not options.part:
        return rows_of_part(outputs, options), truth
    if all(name in truth.columns and name in outputs.columns for name in options.split_by):
        return rows_of_part(outputs, options), rows_of_part(truth, options)
    return (rows_of_part(outputs, options) if len(outputs) > len(truth) else outputs), truth


def rows_of_part(table: RawTable, options: RecordOptions) -> RawTable:
    """Only the rows of `options.part`, if the table has the columns of --split-by."""
    wanted = {
        name: value
        for name, value in zip(options.split_by, options.part, strict=True)
        if name in table.columns
    }
    if not wanted:
        return table
    rows = np.logical_and.reduce(
        [np.asarray(pc.equal(to_text(table.columns[name]), value)) for name, value in wanted.items()]
    )
    # Kept, the column would make the runs seem to have different samples.
    others = {name: column for name, column in table.columns.items() if name not in wanted}
    return replace(table, columns=others).take(np.flatnonzero(rows))
