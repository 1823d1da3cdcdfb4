"""Cells of any type as text, spelled the same whichever format they came from."""

import json
import math
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.model.samples import Flags

# White space, with the invisible characters that pasted text brings along.
PADDING = " \t\r\n\v\f\u00a0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"
# So many rows at the top of a column show what it holds.
GLANCE = 200
_EXACT_INTEGERS = 2**53


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def matches(texts: pa.ChunkedArray, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def is_empty(texts: pa.ChunkedArray) -> Flags:
    return np.asarray(pc.equal(texts, ""))


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return str.__str__(value)
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, list | tuple | dict | np.ndarray):
        named = {cell_text(key): item for key, item in value.items()} if isinstance(value, dict) else value
        return json.dumps(named, ensure_ascii=False, default=_plain, skipkeys=True)
    return str(value)


def _plain(value: Any) -> Any:
    return (
        value.tolist()
        if isinstance(value, np.ndarray | np.generic) and not isinstance(value, date)
        else str(value)
    )


def from_values(values: Sequence[Any]) -> pa.ChunkedArray:
    """Python objects as a column: numbers where that loses nothing, and text otherwise."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {np.float32}:
        return pa.chunked_array([np.array(values, np.float32)])
    if (
        kinds & {float, np.float64}
        and kinds <= {float, np.float64, int}
        and all(abs(value) <= _EXACT_INTEGERS for value in values if type(value) is int)
    ):
        return pa.chunked_array([np.array(values, np.float64)])
    return _as_texts(values)


def _as_texts(values: Sequence[Any]) -> pa.ChunkedArray:
    # JSON and Python can hold half of a surrogate pair, and UTF-8 cannot.
    encoded = [cell_text(value).encode(errors="backslashreplace") for value in values]
    return pa.chunked_array(pa.array(encoded, pa.string()))


def to_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column as strings without outer spaces, and "" where a value is missing."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        parts = [to_text(pa.chunked_array([part.dictionary])).take(part.indices) for part in column.chunks]
        texts = pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
    elif pa.types.is_floating(kind):
        texts = _float_text(column)
    elif is_text(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        texts = column.cast(pa.string())
    else:
        texts = _as_texts([_in_python(cell) for cell in column])
    return pc.utf8_trim(texts.fill_null(""), PADDING)


def _in_python(cell: pa.Scalar) -> Any:
    try:
        return cell.as_py()
    except OverflowError:  # a time beyond Python's years 1 to 9999, as databases write for "never"
        return pa.repeat(cell, 1).to_string(skip_new_lines=True)[1:-1]


def _float_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    values = column.to_numpy()
    values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    # Arrow would write a whole number of eleven digits, such as an id, with an exponent.
    with np.errstate(invalid="ignore"):
        whole = (np.abs(values) <= _EXACT_INTEGERS) & (values == np.floor(values))
    integers = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
    texts = pc.if_else(whole, integers, pa.array(values).cast(pa.string()))
    return pa.chunked_array([pc.if_else(np.isnan(values), "", texts)])
