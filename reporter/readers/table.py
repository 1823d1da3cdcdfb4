"""The raw table that every format gives: named columns, and where each row stands in its file."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError
from reporter.model.notice import Notice
from reporter.model.samples import Rows
from reporter.readers import limits
from reporter.readers.cells import PADDING, from_values, is_empty, is_text, matches, to_text
from reporter.readers.numbers import to_numbers

# Gives a row's position for a message, such as "scores.csv, line 5".
Place = Callable[[int], str]
Progress = Callable[[int, int | None], None]

EXAMPLES_SHOWN = 5
_SERIES = r"^[\s\[(']*([-+.\deE]+[\s,;|]+){20}"
_UNNAMED = re.compile(r"(Unnamed: \d+|__index_level_\d+__)?")


@dataclass
class Rejects:
    """Rows that could not be made part of a table: how many, and what is wrong with the first few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, fault: str) -> None:
        self.count += 1
        if len(self.examples) < EXAMPLES_SHOWN:
            self.examples.append(fault)

    def add_rows(self, rows: Rows, describe: Callable[[int], str]) -> None:
        self.count += len(rows)
        self.examples += [describe(int(row)) for row in rows[: EXAMPLES_SHOWN - len(self.examples)]]

    def __add__(self, other: "Rejects") -> "Rejects":
        return Rejects(self.count + other.count, [*self.examples, *other.examples][:EXAMPLES_SHOWN])


@dataclass(frozen=True)
class RawTable:
    """Named columns, and the place of each row.

    `other_places` is for the columns that were joined from a second file.
    `untidied` is a narrow table with its empty rows, which in a multi-label run can be samples.
    """

    name: str
    format: str
    columns: dict[str, pa.ChunkedArray]
    place: Place
    rejects: Rejects = field(default_factory=Rejects)
    notices: tuple[Notice, ...] = ()
    decimal_comma: bool = False
    other_places: dict[str, Place] = field(default_factory=dict)
    untidied: "RawTable | None" = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def cell(self, column: str, row: int) -> str:
        return str(to_text(self.columns[column].slice(row, 1))[0].as_py())

    def where(self, column: str, row: int) -> str:
        return f"{self.other_places.get(column, self.place)(row)}, column {column!r}"

    def take(self, rows: Rows) -> "RawTable":
        return replace(
            self,
            columns={name: column.take(rows) for name, column in self.columns.items()},
            place=moved(self.place, rows),
            other_places={name: moved(place, rows) for name, place in self.other_places.items()},
        )


def silent(done: int, total: int | None) -> None:
    """Ignores progress, for a read that no bar follows."""


def moved(place: Place, rows: Rows) -> Place:
    return lambda row: place(int(rows[row]))


def counted(name: str, unit: str, first: int) -> Place:
    return lambda row: f"{name}, {unit} {row + first}"


def listed(name: str, unit: str, numbers: Sequence[int] | Rows) -> Place:
    return lambda row: f"{name}, {unit} {numbers[row]}"


def end_to_end(places: Sequence[Place], sizes: Iterable[int]) -> Place:
    """The place of a row among several parts of these sizes, which follow one another."""
    starts = [0, *accumulate(sizes)]

    def place(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return places[part](row - starts[part])

    return place


def free_name(wanted: str, taken: Container[str]) -> str:
    while wanted in taken:
        wanted += "_"
    return wanted


def tidy_table(
    name: str, format: str, header: Sequence[str], columns: Sequence[pa.ChunkedArray], place: Place
) -> RawTable:
    """A table without what carries nothing: empty rows and columns, repeated headers and row numbers."""
    limits.COLUMNS.check(len(header), name)
    header = ["" if _UNNAMED.fullmatch(title.strip(PADDING)) else title.strip(PADDING) for title in header]
    for title, count in Counter(header).items():
        if title and count > 1:
            positions = " and ".join([str(at) for at, other in enumerate(header, 1) if other == title][:5])
            raise InputError(f"{name}: columns {positions} are each named {title!r}. Rename or remove one.")
    titles: dict[str, str] = {}
    kept: dict[str, pa.ChunkedArray] = {}
    for position, (title, column) in enumerate(zip(header, columns, strict=True), 1):
        if title or not is_empty(to_text(column)).all():
            key = title or free_name(f"column {position}" if kept else "index", [*header, *kept])
            titles[key], kept[key] = title, column
    table = RawTable(name, format, kept, place)
    check_sizes(table)
    _drop_row_numbers(table, titles)
    if len(table):
        whole, rows = table, np.arange(len(table))
        empty, headers = _empty_rows(table), _repeated_headers(table, titles)
        if len(empty) or len(headers):
            table = table.take(np.delete(rows, np.concatenate([empty, headers])))
            _drop_row_numbers(table, titles)
        if len(empty) and len(table.columns) <= 2:
            table = replace(table, untidied=whole.take(np.delete(rows, headers)))
    return table


def check_sizes(table: RawTable, *, series_too: bool = False) -> None:
    """Holds the table to the limits.

    A long series of numbers may be a recording's frames, so it passes until the roles are known.
    """
    limits.ROWS.check(len(table), table.name)
    for name, column in table.columns.items():
        if is_text(column.type) and any(chunk.nbytes > limits.CELL_BYTES.most for chunk in column.chunks):
            sizes = pc.binary_length(column.cast(pa.string())).fill_null(0).to_numpy()
            if not series_too:
                sizes = sizes * ~matches(column.cast(pa.string()).fill_null(""), _SERIES)
            if sizes.max() > limits.CELL_BYTES.most:
                limits.CELL_BYTES.check(int(sizes.max()), table.where(name, int(sizes.argmax())))


def _rows_where_all(table: RawTable, holds: Callable[[pa.ChunkedArray], Rows]) -> Rows:
    """The rows where something holds in every column.

    The smallest column is asked about every row, and each other only about the rows still left.
    """
    first, *others = sorted(table.columns.values(), key=lambda column: column.nbytes)
    rows = holds(first)
    for column in others:
        if len(rows):
            rows = rows[holds(column.take(rows))]
    return rows


def _empty_rows(table: RawTable) -> Rows:
    def empty(column: pa.ChunkedArray) -> Rows:
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return np.flatnonzero(np.isnan(to_numbers(column)))
        return np.flatnonzero(is_empty(to_text(column)))

    return _rows_where_all(table, empty)


def _repeated_headers(table: RawTable, titles: dict[str, str]) -> Rows:
    if not all(is_text(column.type) for column in table.columns.values()):
        return np.empty(0, np.int64)
    known = to_text(from_values(list(titles.values())))
    rows = _rows_where_all(table, lambda column: np.flatnonzero(pc.is_in(to_text(column), known)))
    if not len(rows):
        return rows
    header, in_order = list(titles.values()), sorted(titles.values())
    cells = zip(*(to_text(column.take(rows)).to_pylist() for column in table.columns.values()), strict=True)
    repeats = []
    for row, row_cells in zip(rows, cells, strict=True):
        if list(row_cells) == header:
            repeats.append(row)
        elif sorted(row_cells) == in_order:
            raise InputError(
                f"{table.place(int(row))}: the header comes again with its columns in another order. "
                "Give every part of the file the same order."
            )
    return np.array(repeats, np.int64)


def _drop_row_numbers(table: RawTable, titles: dict[str, str]) -> None:
    """Drops an unnamed first column that only counts the rows, as pandas and R write it."""
    if len(table) and not titles[first := next(iter(titles))]:
        numbers = to_numbers(table.columns[first])
        if numbers[0] in (0, 1) and (numbers[1:] == numbers[:-1] + 1).all():
            del table.columns[first], titles[first]
