"""DataFrames, and the lists and arrays that are passed to `reporter.evaluate`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from reporter.errors import InputError
from reporter.readers import limits
from reporter.readers.cells import cell_text, from_values
from reporter.readers.formats.splitting import Record
from reporter.readers.series import from_arrays
from reporter.readers.table import RawTable, counted, tidy_table

if TYPE_CHECKING:
    from pandas import DataFrame


def is_frame(value: object) -> bool:
    return hasattr(value, "iloc") and hasattr(value, "columns")


def column_title(title: Any) -> str:
    parts = title if isinstance(title, tuple) else (title,)
    return "_".join(filter(None, map(cell_text, parts)))


def read_frame(frame: DataFrame, name: str = "DataFrame", frames: str | None = None) -> RawTable:
    limits.ROWS.check(len(frame), name)
    limits.COLUMNS.check(frame.shape[1], name)
    header = [column_title(title) for title in frame.columns]
    levels = [
        (column_title(title), to_column(frame.index.get_level_values(level), name))
        for level, title in enumerate(frame.index.names)
        if column_title(title) not in header
    ]
    columns = [
        (from_arrays(values) if column_title(title) == frames else None) or to_column(values, name)
        for title, values in frame.items()
    ]
    return tidy_table(
        name,
        "frame",
        [*(title for title, _ in levels), *header],
        [*(column for _, column in levels), *columns],
        counted(name, "position", 0),
    )


def frame_records(frame: DataFrame) -> list[Record]:
    """The header and each row as text, with the index first, as in a table of counts."""
    rows = [(frame.index.name, *frame.columns), *frame.itertuples(name=None)]
    return [Record(number, [cell_text(_plain(cell)) for cell in row]) for number, row in enumerate(rows, 1)]


def to_column(values: Any, argument: str) -> pa.ChunkedArray:
    """One value for each sample, from a list, an array, a tensor or a Series."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return pa.chunked_array(values)
    if is_frame(values) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if hasattr(values, "isna") and not is_frame(values):
        return _from_pandas(values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise InputError(
                f"{argument} has the shape {array.shape}, and needs one value for each sample. "
                "One-hot rows need exactly one 1 each; of probabilities, pass the argmax(axis=1). "
                "If a sample can have several labels, pass multi_label=True."
            )
        if array.dtype.kind in "biuf" and array.dtype.itemsize <= 8:
            return pa.chunked_array([array.astype(array.dtype.newbyteorder("="), copy=False)])
        values = array
    if isinstance(values, list) and all(isinstance(value, list) and len(value) == 1 for value in values):
        values = [value[0] for value in values]
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise InputError(f"{argument} must be a list, an array or a Series, not {type(values).__name__}.")
    return from_values([_plain(value) for value in values])


def _plain(value: Any) -> Any:
    """pandas' own missing values as None, and a tensor of one number as that number."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.item() if getattr(value, "ndim", None) == 0 and not isinstance(value, np.generic) else value


def _from_pandas(values: Any) -> pa.ChunkedArray:
    """A Series or an Index as a column.

    Objects go one by one, since a column of them may mix types or hold integers beyond 64 bits.
    """
    stored = getattr(values.dtype, "categories", values).dtype
    if stored.kind in "biuf" or "str" in str(stored):
        with suppress(pa.ArrowException, TypeError, ValueError):
            return pa.chunked_array(pa.array(values, from_pandas=True))
    return from_values([_plain(value) for value in values])
