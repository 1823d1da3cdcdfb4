"""CSV, TSV and the like. PyArrow reads regular text; anything else goes the careful way."""

import codecs
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reporter.model.arrow import owned_copy
from reporter.model.notice import Notice
from reporter.model.samples import Rows
from reporter.options import RecordOptions
from reporter.readers.columns.faults import shown
from reporter.readers.formats.header import find_dialect
from reporter.readers.formats.lines import count_byte, filled_lines, listed_in_parts, pieces
from reporter.readers.formats.quoting import Quoting
from reporter.readers.formats.splitting import SPACES, records
from reporter.readers.formats.text import Text
from reporter.readers.table import Progress, RawTable, Rejects, tidy_table

_CELLS_IN_A_BATCH = 2**16


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: list[str]
    trusts_quotes: bool = False


@dataclass(frozen=True)
class Parsed:
    """Some rows of a file. `lines` has the line number of each."""

    columns: list[pa.ChunkedArray]
    lines: Sequence[int] | Rows
    rejects: Rejects = field(default_factory=Rejects)
    stray_lines: Sequence[int] = ()


def read_delimited(text: Text, options: RecordOptions, progress: Progress) -> RawTable:
    delimiter, header = find_dialect(text, options)
    header.refuse_if_data(text.name, options)
    names = header.record.cells
    # numpy.savetxt writes its header as a comment.
    if delimiter == SPACES and names[0] == "#":
        names = names[1:]
    if options.multi_label and len(names) == 1:
        # A sample with no label is a blank line here.
        text = replace(text, data=re.sub(rb"(?m)^[ \t]*\n", b'""\n', text.data))
    dialect = Dialect(delimiter, names, trusts_quotes="rows_in_quotes" in options.as_is)
    parts = list(_parse(text, dialect, header.record.line + header.record.span - 1, progress))
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.columns[position].chunks], pa.string())
        for position in range(len(names))
    ]
    notices = [*text.notices, *header.notices(text.name)]
    if strays := [line for part in parts for line in part.stray_lines]:
        file = PurePath(text.name).name
        notices.append(Notice("stray_quote", {"file": file, "line": strays[0], "count": len(strays)}))
    place = listed_in_parts(text.name, [part.lines for part in parts])
    return replace(
        tidy_table(text.name, "csv", names, columns, place),
        rejects=sum((part.rejects for part in parts), Rejects()),
        notices=tuple(notices),
        decimal_comma=delimiter == ";",
    )


def _parse(text: Text, dialect: Dialect, lines_done: int, progress: Progress) -> Iterator[Parsed]:
    """Parses piece by piece, so that one ragged row in millions slows only its own piece."""
    data, start = text.data, 0
    for _ in range(lines_done):
        start = data.find(b"\n", start) + 1 or len(data)
    for begin, end in pieces(data, start, widened=min(len(dialect.header) // 32 + 1, 16)):
        piece = data[begin:end]
        if (dialect.delimiter == SPACES or b'"' in piece) and not _is_regular(piece, dialect.delimiter):
            # From here on a cell may span lines, and so pieces.
            lines = data[begin:].decode().split("\n")
            for part, line in parse_carefully(text.name, lines, lines_done, dialect):
                yield part
                progress(begin + (len(data) - begin) * line // len(lines), len(data))
            break
        if quick := parse_quickly(piece, lines_done, dialect):
            yield quick
        else:
            yield from (
                part
                for part, _ in parse_carefully(text.name, piece.decode().split("\n"), lines_done, dialect)
            )
        lines_done += count_byte(piece, b"\n")
        pa.default_memory_pool().release_unused()  # the parser leaves several times the piece behind
        progress(end, len(data))
    progress(len(data), len(data))


def parse_quickly(piece: bytes, lines_done: int, dialect: Dialect) -> Parsed | None:
    """The rows as PyArrow parses them, or None unless each line is empty or one whole row."""
    if len(dialect.header) < 2 or not dialect.delimiter.isascii() or piece.startswith(codecs.BOM_UTF8):
        return None
    names = [str(position) for position in range(len(dialect.header))]
    # Text needs no words for null, and Arrow would build a lookup table of them for every column.
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), check_utf8=False, null_values=[]
    )
    try:
        table = pyarrow.csv.read_csv(
            owned_copy(piece),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=max(2**20, 2**10 * len(names), len(piece) // 4)
            ),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter),
            as_text,
        )
    except pa.ArrowInvalid:
        return None
    return Parsed(table.columns, filled_lines(piece, lines_done, len(table)))


def _is_regular(piece: bytes, delimiter: str) -> bool:
    """Whether no cell spans lines, and all are quoted so plainly that there is one way to read them."""
    if not delimiter.isascii():
        return False
    mark, quoted = f"\\x{ord(delimiter):02x}", r'"(?:[^"\n]|"")*"'
    if delimiter == SPACES:
        cell = rf'(?:{quoted}|[^" \t\n][^ \t\n]*)'
    else:
        cell = rf'(?:{quoted}| *(?:[^" {mark}\n][^{mark}\n]*)?)'
    line = f"(?:{cell}(?:{mark}{cell})*)?"
    return bool(pc.match_substring_regex(piece, rf"\A{line}(?:\n{line})*\z").as_py())


def parse_carefully(
    name: str, lines: list[str], lines_done: int, dialect: Dialect
) -> Iterator[tuple[Parsed, int]]:
    """Batches of rows, each with the number of `lines` used up."""
    width = len(dialect.header)
    # Columns at the end that have no name need not be in every row.
    needed = max(
        (position for position, title in enumerate(dialect.header, 1) if title.strip()), default=width
    )
    quoting = Quoting(name, lines, lines_done, dialect.delimiter, width, dialect.trusts_quotes)
    found = records(lines, dialect.delimiter, quoting.swallows_rows)
    while batch := list(islice(found, max(_CELLS_IN_A_BATCH // width, 256))):
        rows, line_numbers, stray_lines, rejects = [], array("q"), [], Rejects()
        for line, cells, _, has_stray_quote in batch:
            if needed <= len(cells) <= width:
                rows.append(cells + [""] * (width - len(cells)) if len(cells) < width else cells)
                line_numbers.append(lines_done + line)
                if has_stray_quote:
                    stray_lines.append(lines_done + line)
            elif "".join(cells).strip():
                fault = f"{_wrong_width(cells, dialect)}: {shown(lines[line - 1])}"
                rejects.add(f"{name}, line {lines_done + line}: {fault}")
        columns = [
            pa.chunked_array([[row[position] for row in rows]], pa.string()) for position in range(width)
        ]
        yield Parsed(columns, line_numbers, rejects, stray_lines), batch[-1].line


def _wrong_width(cells: list[str], dialect: Dialect) -> str:
    width = len(dialect.header)
    fault = f"{len(cells)} field{'' if len(cells) == 1 else 's'} where the header has {width}"
    if len(cells) > width and dialect.delimiter == "," and re.search(r"\b0,\d\d", ",".join(cells)):
        return f"{fault} (a number with a decimal comma needs quotes)"
    return fault
