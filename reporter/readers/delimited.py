"""CSV, TSV and the like. PyArrow reads regular text; anything else goes the careful way."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.csv

from reporter.model.notice import Notice
from reporter.readers.arrow import Rows, from_texts, matches, one_value
from reporter.readers.content import count_byte
from reporter.readers.faults import shown
from reporter.readers.header import find_dialect
from reporter.readers.options import ReadOptions
from reporter.readers.records import SPACES, records
from reporter.readers.table import Place, Progress, Rejects, Table, counted, listed, tidy_table
from reporter.readers.text import Text

_PIECE_BYTES = 2**25
_CELLS_IN_A_BATCH = 2**18


@dataclass(frozen=True)
class Body:
    """The text below a header, which ends on line `header_end`."""

    text: Text
    delimiter: str
    header: list[str]
    header_end: int


@dataclass(frozen=True)
class Parsed:
    columns: list[pa.ChunkedArray]
    place: Place
    rejects: Rejects = field(default_factory=Rejects)
    notices: tuple[Notice, ...] = ()


def read_delimited(text: Text, options: ReadOptions, progress: Progress) -> Table:
    delimiter, header = find_dialect(text, options)
    names = header.record.cells
    # numpy.savetxt writes its header as a comment.
    if delimiter == SPACES and names[0] == "#":
        names = names[1:]
    body = Body(text, delimiter, names, header.record.line + header.record.span - 1)
    parsed = parse_quickly(body, progress) or parse_carefully(body, progress)
    return replace(
        tidy_table(text.name, "csv", names, parsed.columns, parsed.place),
        rejects=parsed.rejects,
        notices=(*text.notices, *header.notices(text.name), *parsed.notices),
        decimal_comma=delimiter == ";",
    )


def parse_quickly(body: Body, progress: Progress) -> Parsed | None:
    """None unless each line is one whole row, quoted so plainly that there is only one way to read it."""
    data, start = body.text.data, 0
    for _ in range(body.header_end):
        start = data.find(b"\n", start) + 1 or len(data)
    if start == len(data) or len(body.header) < 2 or not body.delimiter.isascii():
        return None
    names = [str(position) for position in range(len(body.header))]
    reading = pyarrow.csv.ReadOptions(
        column_names=names, block_size=max(2**20, 2**15 * min(len(names), 2**9))
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=body.delimiter)
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    tables = []
    for begin, end in pieces(data, start):
        piece = memoryview(data)[begin:end]
        if (body.delimiter == SPACES or data.find(b'"', begin, end) >= 0) and not _is_regular(
            piece, body.delimiter
        ):
            return None
        try:
            tables.append(pyarrow.csv.read_csv(pa.py_buffer(piece), reading, parsing, as_text))
        except pa.ArrowInvalid:
            return None
        progress(end, len(data))
    table = pa.concat_tables(tables)
    return Parsed(table.columns, place_of_lines(body.text, body.header_end, len(table)))


def pieces(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Ranges of whole lines, so that progress can be told between them."""
    while start < len(data):
        end = data.find(b"\n", start + _PIECE_BYTES) + 1 or len(data)
        yield start, end
        start = end


def _is_regular(piece: memoryview, delimiter: str) -> bool:
    mark, quoted = f"\\x{ord(delimiter):02x}", r'"(?:[^"\n]|"")*"'
    if delimiter == SPACES:
        cell = rf'(?:{quoted}|[^" \t\n][^ \t\n]*)'
    else:
        cell = rf'(?:{quoted}| *(?:[^" {mark}\n][^{mark}\n]*)?)'
    line = f"(?:{cell}(?:{mark}{cell})*)?"
    return bool(matches(one_value(piece, pa.large_binary()), rf"\A{line}(?:\n{line})*\z")[0])


def place_of_lines(text: Text, skipped: int, row_count: int) -> Place:
    """For rows that are the lines after the first `skipped`, empty lines aside."""
    if count_byte(text.data, b"\n") + (not text.data.endswith(b"\n")) == skipped + row_count:
        return counted(text.name, "line", skipped + 1)

    @cache
    def numbers() -> Rows:
        ends = np.flatnonzero(np.frombuffer(text.data + b"\n", np.uint8) == ord("\n"))
        filled = np.flatnonzero(np.diff(ends, prepend=-1) > 1) + 1
        return filled[filled > skipped]

    return lambda row: f"{text.name}, line {numbers()[row]}"


def parse_carefully(body: Body, progress: Progress) -> Parsed:
    name, width, size = body.text.name, len(body.header), len(body.text.data)
    # Columns at the end that have no name need not be in every row.
    needed = max((position for position, title in enumerate(body.header, 1) if title.strip()), default=width)
    lines = body.text.data.decode().split("\n")
    found = records(lines, body.delimiter, width, body.header_end)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    line_numbers, stray_lines, rejects = array("q"), [], Rejects()
    while batch := list(islice(found, max(_CELLS_IN_A_BATCH // width, 256))):
        rows = []
        for line, cells, _, has_stray_quote in batch:
            if needed <= len(cells) <= width:
                rows.append(cells + [""] * (width - len(cells)) if len(cells) < width else cells)
                line_numbers.append(line)
                if has_stray_quote:
                    stray_lines.append(line)
            elif "".join(cells).strip():
                rejects.add(f"{name}, line {line}: {_wrong_width(cells, body)}: {shown(lines[line - 1])}")
        for column, texts in zip(chunks, zip(*rows, strict=True), strict=False):
            column += from_texts(texts).chunks
        progress(size * batch[-1].line // len(lines), size)
    progress(size, size)
    notices = []
    if stray_lines:
        file = PurePath(name).name
        notices.append(
            Notice("stray_quote", {"file": file, "line": stray_lines[0], "count": len(stray_lines)})
        )
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return Parsed(columns, listed(name, "line", line_numbers), rejects, tuple(notices))


def _wrong_width(cells: list[str], body: Body) -> str:
    fault = f"{len(cells)} field{'' if len(cells) == 1 else 's'} where the header has {len(body.header)}"
    if len(cells) > len(body.header) and body.delimiter == "," and re.search(r"\b0,\d\d", ",".join(cells)):
        return f"{fault} (a number with a decimal comma needs quotes)"
    return fault
