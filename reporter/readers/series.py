"""Cells that hold a score for each frame: lists, or text such as `0.1 0.2` or `[0.1, 0.2]`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.model.frames import Frames
from reporter.readers import limits
from reporter.readers.cells import is_list, is_text, to_text
from reporter.readers.numbers import to_numbers

_BATCH_BYTES = 2**22
_SPACED = bytes.maketrans(b",[]();|'\t\n\r", b" " * 11)
_POINTED = bytes.maketrans(b",[]();|'\t\n\r", b"." + b" " * 10)
_ADVICE = "Record the test set in parts, or leave out some of its negative audio."


def check_frames(count: int, where: str) -> None:
    limits.FRAMES.check(count, where, _ADVICE)


def to_frames(column: pa.ChunkedArray, where: str, decimal_comma: bool = False) -> Frames:
    """A column of series as frames. A frame that is no number is NaN. Float32 stays float32."""
    if not is_list(column.type):
        texts = (column.fill_null("") if is_text(column.type) else to_text(column)).cast(pa.binary())
        cells = [memoryview(cell.as_buffer()) for cell in texts]
        column = parse_series(cells, where, decimal_comma and not _any_match(texts, r"[\[.]"))
    lengths = np.array(pc.list_value_length(column).fill_null(0), np.int64)
    check_frames(int(lengths.sum()), where)
    values = pc.list_flatten(column)
    # A model's output often has the shape (frames, 1).
    if is_list(values.type) and pc.all(pc.equal(pc.list_value_length(values), 1)).as_py():
        values = pc.list_flatten(values)
    is_float = pa.types.is_float32(values.type) or pa.types.is_float64(values.type)
    return Frames(values.to_numpy() if is_float else to_numbers(values), lengths)


def parse_series(cells: list[memoryview], where: str, decimal_comma: bool = False) -> pa.ChunkedArray:
    """A column of lists. A cell's commas are decimal marks where something else parts its numbers."""
    if sum(map(len, cells)) > 2 * limits.FRAMES.most:
        check_frames(sum(_count(bytes(cell)) for cell in cells), where)
    lists = []
    for batch in _batches(cells):
        spaced = [
            cell.translate(_POINTED if _has_decimal_commas(cell, decimal_comma) else _SPACED)
            for cell in batch
        ]
        words = pc.ascii_split_whitespace(pa.array([cell.strip() for cell in spaced], pa.string()))
        numbers = to_numbers(pa.chunked_array([words.values]))
        lists.append(pa.LargeListArray.from_arrays(words.offsets.cast(pa.int64()), numbers))
    return pa.chunked_array(lists, pa.large_list(pa.float64()))


def from_arrays(recordings: Iterable[Any]) -> pa.ChunkedArray | None:
    """A column of lists, if each recording is a row of numbers."""
    try:
        arrays = [np.asarray(scores) for scores in recordings]
    except (ValueError, TypeError):
        return None
    if not arrays or any(a.dtype.kind not in "biuf" or not a.ndim or a.size != len(a) for a in arrays):
        return None
    values = np.concatenate([array.ravel() for array in arrays])
    return as_lists(Frames(values, np.array([*map(len, arrays)])))


def as_lists(frames: Frames) -> pa.ChunkedArray:
    ends = np.r_[0, np.cumsum(frames.lengths)]
    return pa.chunked_array([pa.LargeListArray.from_arrays(ends, frames.scores)])


def _any_match(texts: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def _has_decimal_commas(cell: bytes, usual: bool) -> bool:
    if b"," not in cell:
        return False
    text = pa.chunked_array([[cell]], pa.binary())
    return _any_match(text, r"\d,\d") and (usual or _any_match(text, r"\d(,?[;|]|\s)\s*[-\d]|,\d+,\s"))


def _count(cell: bytes) -> int:
    filled = np.frombuffer(b" " + cell.translate(_SPACED), np.uint8) != ord(" ")
    return int(np.count_nonzero(filled[1:] > filled[:-1]))


def _batches(cells: list[memoryview]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for cell in cells:
        batch.append(bytes(cell))
        size += len(cell)
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
