"""Between NumPy and Arrow by their buffers. PyArrow's own converters import pandas, which is slow to load."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def to_arrow(numbers: NDArray[Any]) -> pa.Array:
    numbers = np.ascontiguousarray(numbers)
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)]
    )


def to_numpy(numbers: pa.Array | pa.ChunkedArray, *, missing: int = -1) -> NDArray[Any]:
    """Integers or floats, with `missing` in place of each null."""
    if isinstance(numbers, pa.ChunkedArray):
        numbers = numbers.combine_chunks()
    if numbers.null_count:
        numbers = numbers.fill_null(to_arrow(np.array([missing])).cast(numbers.type)[0])
    return np.from_dlpack(numbers)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.large_string())
