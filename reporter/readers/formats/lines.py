"""Counting and numbering the lines of large texts without visiting each in Python."""

from collections.abc import Iterator, Sequence

import numpy as np

from reporter.model.samples import Rows
from reporter.readers.table import Place, end_to_end, listed

_PIECE_BYTES = 2**22


def count_byte(data: bytes, byte: bytes) -> int:
    """How often a byte occurs. This is several times faster than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def pieces(data: bytes, start: int = 0, widened: int = 1) -> Iterator[tuple[int, int]]:
    """Ranges of whole lines. Wide rows need `widened` pieces, or each column would have many tiny chunks."""
    while start < len(data):
        end = data.find(b"\n", start + widened * _PIECE_BYTES) + 1 or len(data)
        yield start, end
        start = end


def filled_lines(piece: bytes, lines_done: int, row_count: int) -> Sequence[int] | Rows:
    """The numbers of the lines that are not empty, which gave `row_count` rows."""
    if count_byte(piece, b"\n") + (not piece.endswith(b"\n")) == row_count:
        return range(lines_done + 1, lines_done + 1 + row_count)
    ends = np.flatnonzero(np.frombuffer(piece + b"\n", np.uint8) == ord("\n"))
    return np.flatnonzero(np.diff(ends, prepend=-1) > 1) + lines_done + 1


def listed_in_parts(name: str, parts: Sequence[Sequence[int] | Rows]) -> Place:
    """The place for rows whose line numbers are given part by part."""
    return end_to_end([listed(name, "line", numbers) for numbers in parts], map(len, parts))
