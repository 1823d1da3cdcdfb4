"""Between Arrow and NumPy by way of buffers. PyArrow's own conversions import pandas, which takes 0.3 s."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.model.samples import Flags, Rows

_TEXTS_IN_A_CHUNK = 2**16


def chunked(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.large_string())


def from_numpy(values: NDArray[Any]) -> pa.Array:
    """Numbers or flags as an Arrow array."""
    if values.dtype == np.bool_:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    packed = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    return pa.Array.from_buffers(pa.from_numpy_dtype(packed.dtype), len(packed), [None, pa.py_buffer(packed)])


def to_numpy(values: pa.Array | pa.ChunkedArray, missing: float = 0) -> NDArray[Any]:
    """A numeric column as a new NumPy array, with `missing` in the place of nulls."""
    kind = (
        "f" if pa.types.is_floating(values.type) else "i" if pa.types.is_signed_integer(values.type) else "u"
    )
    dtype = np.dtype(f"{kind}{values.type.bit_width // 8}")
    parts = [
        np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * dtype.itemsize)
        for chunk in chunked(values).chunks
        if len(chunk)
    ]
    result = np.concatenate(parts) if parts else np.empty(0, dtype)
    if values.null_count:
        result[to_flags(pc.is_null(values))] = missing
    return result


def to_flags(values: pa.Array | pa.ChunkedArray) -> Flags:
    return to_numpy(values.cast(pa.uint8())).view(np.bool_)


def from_texts(texts: Sequence[str]) -> pa.ChunkedArray:
    chunks = []
    for start in range(0, len(texts), _TEXTS_IN_A_CHUNK):
        part = texts[start : start + _TEXTS_IN_A_CHUNK]
        if (joined := "".join(part)).isascii():
            data, sizes = joined.encode(), map(len, part)
        else:
            encoded = [text.encode(errors="backslashreplace") for text in part]
            data, sizes = b"".join(encoded), map(len, encoded)
        buffers = [None, pa.py_buffer(np.cumsum([0, *sizes], dtype=np.int64)), pa.py_buffer(data)]
        chunks.append(pa.Array.from_buffers(pa.large_string(), len(part), buffers).cast(pa.string()))
    return pa.chunked_array(chunks, pa.string())


def text_scalar(text: str) -> pa.Scalar:
    return from_texts([text])[0]


def one_value(data: bytes | memoryview, kind: pa.DataType) -> pa.Array:
    """A whole file as one large string or large binary value, without a copy."""
    ends = np.array([0, len(data)], np.int64)
    return pa.Array.from_buffers(kind, 1, [None, pa.py_buffer(ends), pa.py_buffer(data)])


def owned_copy(data: bytes) -> pa.Buffer:
    """For Arrow's readers, whose threads abort the process if they let go of Python's memory during exit."""
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return buffer


def take(column: pa.ChunkedArray, rows: Rows) -> pa.ChunkedArray:
    return column.take(from_numpy(rows))


def matches(texts: pa.Array | pa.ChunkedArray, pattern: str) -> Flags:
    return to_flags(pc.match_substring_regex(texts, pattern))


def is_empty(texts: pa.ChunkedArray) -> Flags:
    return ~to_numpy(pc.binary_length(texts)).astype(np.bool_)
