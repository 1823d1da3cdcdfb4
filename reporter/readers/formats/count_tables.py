"""A table of counts, true classes down and predicted ones across, as the samples that it stands for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from reporter.errors import InputError
from reporter.model.criteria import parse_number
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.model.samples import Counts
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.cells import PADDING, from_values
from reporter.readers.columns.faults import shown
from reporter.readers.columns.labels import spell
from reporter.readers.columns.roles import role_of
from reporter.readers.columns.totals import TOTAL_WORDS
from reporter.readers.formats.header import LINES_SEARCHED, possible_delimiters
from reporter.readers.formats.splitting import Record, records
from reporter.readers.formats.text import Text
from reporter.readers.table import RawTable, counted

_GROUPED = re.compile(r"[1-9][0-9]{0,2}([,.' ][0-9]{3})+")


def split_counts(text: Text, options: RecordOptions) -> list[Record]:
    """The rows, split by the delimiter under which the header fits the rows best."""
    lines = text.data.decode().split("\n")
    delimiters = possible_delimiters(lines, options)

    # Spaces come last, so that they win only where nothing else does as well.
    delimiter = max(delimiters, key=lambda mark: _find_header(_filled(records(lines, mark)))[1])
    return list(records(lines, delimiter))


def _filled(rows: Iterable[Record]) -> list[Record]:
    trimmed = (row._replace(cells=[cell.strip(PADDING) for cell in row.cells]) for row in rows)
    return [row for row in trimmed if any(row.cells)]


def _find_header(rows: Sequence[Record]) -> tuple[int, int]:
    """The position of the first row that names the most of the rows below it, and how many it names."""
    names = [spell(next(filter(None, row.cells))) for row in rows]
    named = [
        len({*map(spell, row.cells)} & {*names[at + 1 :]}) for at, row in enumerate(rows[:LINES_SEARCHED])
    ]
    return (named.index(max(named)), max(named)) if rows else (0, 0)


def _count(cell: str) -> int | None:
    text = unicodedata.normalize("NFKC", cell)
    number = parse_number(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text.replace(",", "."))
    if number is None or "%" in text or not number.is_integer() or not 0 <= number < 2**53:
        return None
    return int(number)


def confusion_table(name: str, rows: Sequence[Record], notices: tuple[Notice, ...] = ()) -> RawTable:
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
            f"{name}, line {header.line}: {corner!r} suggests that the rows are predictions. True classes "
            "must run down and the predicted ones across: transpose the table, or empty that cell if they do."
        )
    counts = np.array([_row_of_counts(name, row, predicted) for row in body], np.int64)
    counts = _without_total(_without_total(counts, true).T, predicted).T
    limits.ROWS.check(int(counts.sum(dtype=np.float64)), name)
    if empty := sum(row.cells.count("") for row in body):
        notices = (*notices, Notice("empty_counts", {"count": empty}))
    down, across = np.nonzero(counts)
    columns = {
        "label": from_values(true).take(np.repeat(down.astype(np.int16), counts[down, across])),
        "prediction": from_values(predicted).take(np.repeat(across.astype(np.int16), counts[down, across])),
    }
    return RawTable(name, "confusion", columns, counted(name, "sample", 1), notices=notices)


def _header_and_body(name: str, rows: Sequence[Record]) -> tuple[Record, list[Record]]:
    """The header and the rows below it, without title rows, and without empty rows and columns."""
    rows = _filled(rows)
    start, _ = _find_header(rows)
    if len(rows) < start + 2:
        raise InputError(
            f"{name} is no table of counts. It needs a header of classes and a row for each class."
        )
    header, *body = rows[start:]
    # pandas prints the name of the rows on a line of its own.
    if len(body) > 1 and not any(body[0].cells[1:]) and body[0].cells[0] not in header.cells:
        header = header._replace(cells=[body.pop(0).cells[0], *header.cells[1:]])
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
        len(counts) > 1
        and name_key(names[-1]) in TOTAL_WORDS
        and (counts[:-1].sum(axis=0) == counts[-1]).all()
    )
    return counts[:-1] if is_total else counts
