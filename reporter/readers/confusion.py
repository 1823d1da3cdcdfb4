"""A table of counts, true classes down and predicted ones across, as the samples that it stands for."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from reporter.errors import InputError
from reporter.model.notice import Notice
from reporter.model.samples import Counts
from reporter.readers import limits
from reporter.readers.arrow import from_texts, take
from reporter.readers.cells import PADDING
from reporter.readers.faults import shown
from reporter.readers.header import possible_delimiters
from reporter.readers.labels import spell
from reporter.readers.options import ReadOptions
from reporter.readers.records import SPACES, Record, records
from reporter.readers.roles import name_key, role_of
from reporter.readers.table import Table, counted
from reporter.readers.text import Text

_COUNT = re.compile(r"([0-9]{1,15})(?:[.,]0{1,2})?|([1-9][0-9]{0,2}(?:[,.' \u00a0\u202f][0-9]{3}){1,4})")
_TOTALS = {"all", "total", "totals", "sum", "grandtotal", "support", "合计", "总计", "总数"}


def split_counts(text: Text, options: ReadOptions) -> list[Record]:
    """By the delimiter that gives the most counts."""
    lines = text.data.decode().split("\n")
    delimiters = possible_delimiters(lines, options)

    def counts_found(delimiter: str) -> int:
        return sum(
            _count(cell) is not None for row in records(lines[:200], delimiter) for cell in row.cells[1:]
        )

    delimiter = max([mark for mark in delimiters if mark != SPACES] or delimiters, key=counts_found)
    return list(records(lines, delimiter if counts_found(delimiter) else SPACES))


def _count(cell: str) -> int | None:
    match = _COUNT.fullmatch(cell.strip(PADDING))
    return int(re.sub(r"\D", "", match[1] or match[2])) if match else None


def confusion_table(name: str, rows: Sequence[Record], notices: tuple[Notice, ...] = ()) -> Table:
    header, body = _header_and_body(name, rows)
    corner, *predicted = header.cells
    true = [row.cells[0] for row in body]
    for names, kind in ((predicted, "column"), (true, "row")):
        limits.CLASSES.check(len(names), name)
        if "" in names:
            raise InputError(f"{name}: a {kind} of counts has no class name.")
        if twice := [title for title, count in Counter(map(spell, names)).items() if count > 1]:
            raise InputError(f"{name}: more than one {kind} is named {twice[0]!r}.")
    if role_of(re.split(r"[/\\]", corner)[0]) == "prediction":
        raise InputError(
            f"{name}, line {header.line}: {corner!r} suggests that the rows are predictions. The true classes "
            "must run down and the predicted ones across: transpose the table, or empty that cell if they do."
        )
    counts = np.array([_row_of_counts(name, row, predicted) for row in body], np.int64)
    counts = _without_total(_without_total(counts, true).T, predicted).T
    limits.ROWS.check(int(counts.sum(dtype=np.float64)), name)
    down, across = np.nonzero(counts)
    columns = {
        "label": take(from_texts(true), np.repeat(down.astype(np.int16), counts[down, across])),
        "prediction": take(from_texts(predicted), np.repeat(across.astype(np.int16), counts[down, across])),
    }
    return Table(name, "confusion", columns, counted(name, "sample", 1), notices=notices)


def _header_and_body(name: str, rows: Sequence[Record]) -> tuple[Record, list[Record]]:
    """Without title rows, and without empty rows and columns."""
    rows = [row._replace(cells=[cell.strip(PADDING) for cell in row.cells]) for row in rows]
    rows = [row for row in rows if any(row.cells)]
    # Titles have no counts, so the header is above the first row that has some, unless its classes are numbers.
    start = next(
        (at for at, row in enumerate(rows) if any(_count(cell) is not None for cell in row.cells[1:])), 0
    )
    names_below = {spell(next(filter(None, row.cells))) for row in rows[start + 1 :]}
    titles = {spell(cell) for cell in rows[start].cells[1:] if cell} if rows else set()
    own_name = spell(next(filter(None, rows[start].cells))) if rows else ""
    if start and (not titles & names_below or own_name in map(spell, rows[start - 1].cells[1:])):
        start -= 1
    if len(rows) < start + 2:
        raise InputError(
            f"{name} is no table of counts. It needs a header of classes and a row for each class."
        )
    header, *body = rows[start:]
    # R and pandas print nothing above the names of the rows.
    if all(len(row.cells) == len(header.cells) + 1 and row.cells[-1] for row in body):
        header = header._replace(cells=["", *header.cells])
    for row in body:
        if len(row.cells) != len(header.cells):
            raise InputError(
                f"{name}, line {row.line}: {len(row.cells)} fields where the header has {len(header.cells)}."
            )
    used = [at for at in range(len(header.cells)) if any(row.cells[at] for row in (header, *body))]
    header, *body = (row._replace(cells=[row.cells[at] for at in used]) for row in (header, *body))
    if not {spell(row.cells[0]) for row in body} & {spell(cell) for cell in header.cells[1:]}:
        raise InputError(
            f"{name}, line {header.line}: no class in the header is also in the first column. A table of "
            "counts names the predicted classes across the top, and the same classes down the left."
        )
    return header, body


def _row_of_counts(name: str, row: Record, predicted: Sequence[str]) -> list[int]:
    counts = []
    for title, cell in zip(predicted, row.cells[1:], strict=True):
        # A pivot table leaves its zeros empty.
        count = _count(cell or "0")
        if count is None:
            raise InputError(
                f"{name}, line {row.line}, column {title!r}: {shown(cell)} is not a count. "
                "--format confusion needs whole numbers of samples, not rates."
            )
        counts.append(count)
    return counts


def _without_total(counts: Counts, names: Sequence[str]) -> Counts:
    is_total = (
        len(counts) > 1 and name_key(names[-1]) in _TOTALS and (counts[:-1].sum(axis=0) == counts[-1]).all()
    )
    return counts[:-1] if is_total else counts
