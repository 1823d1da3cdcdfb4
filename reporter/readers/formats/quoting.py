"""Telling a text of several lines from rows that lie between two stray quotation marks."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from reporter.errors import InputError
from reporter.readers.formats.splitting import SPACES, Record, records, split_line

_LONGEST_REPEATED_CELL = 100
_LONG_STRETCH = 20


@dataclass
class _Survey:
    """What the lines show when every quote is trusted.

    `shapes` has those of each column's cells. It `is_escaped` if a writer has evidently quoted what needs it.
    """

    shapes: list[set[str]]
    spanning: list[Record] = field(default_factory=list)
    is_valid: bool = True
    is_escaped: bool = False


@dataclass(frozen=True)
class Quoting:
    """The `lines` of a file that follow `lines_done` others, with `width` fields in a row."""

    name: str
    lines: Sequence[str]
    lines_done: int
    delimiter: str
    width: int
    is_trusted: bool

    def swallows_rows(self, record: Record) -> bool:
        """Whether a record of several lines is really that many rows. Refuses where nothing can tell."""
        if len(record.cells) != self.width:
            return len(self._rows_in(record)[0]) == self.width
        if self.is_trusted or not self._looks_like_rows(record) or self._is_written_as_csv:
            return False
        # Tab-separated text is often written with no quoting at all, and prose has no tabs.
        if self.delimiter == "\t" or not self._survey.is_valid:
            return True
        first = self.lines_done + record.line
        raise InputError(
            f"{self.name}, lines {first} to {first + record.span - 1}: quotation marks make these lines one "
            "cell, but they look like rows of their own. If they are rows, remove the mark that opens on "
            f"line {first}. If they are one text, add --as-is rows_in_quotes."
        )

    def _lines_of(self, record: Record) -> Sequence[str]:
        return self.lines[record.line - 1 : record.line - 1 + record.span]

    def _rows_in(self, record: Record) -> list[list[str]]:
        return [split_line(line, self.delimiter)[0] for line in self._lines_of(record) if line.strip()]

    def _looks_like_rows(self, record: Record) -> bool:
        """Whether a record's lines look like rows.

        Commas in prose can give a line the right width, but not cells such as the other rows have.
        """
        rows = self._rows_in(record)
        if len(rows[0]) != self.width or not _is_most([len(row) == self.width for row in rows]):
            return False
        quoted = next((column for column, cell in enumerate(record.cells) if "\n" in cell), None)
        shaped = [
            [(column, _shape(cell)) for column, cell in enumerate(row) if column != quoted and cell.strip()]
            if len(row) == self.width
            else []
            for row in rows
        ]
        # A long stretch may hold all the rows of a class, so its lines can vouch for each other.
        is_long = record.span > min(_LONG_STRETCH, len(self.lines) / 2)
        different = {"".join(row).strip('"'): cells for row, cells in zip(rows, shaped, strict=True)}
        repeats = Counter(cell for cells in different.values() for cell in cells if is_long)

        def is_familiar(column: int, shape: str) -> bool:
            return (
                self.delimiter == "\t" or repeats[column, shape] > 1 or shape in self._survey.shapes[column]
            )

        return _is_most([any(is_familiar(*cell) for cell in row) for row in shaped])

    @cached_property
    def _is_written_as_csv(self) -> bool:
        """Whether the file is valid, and its other quotes show a writer that leaves none astray."""
        survey = self._survey
        return survey.is_valid and (survey.is_escaped or not all(map(self._looks_like_rows, survey.spanning)))

    @cached_property
    def _survey(self) -> _Survey:
        mark = r" \t" if self.delimiter == SPACES else re.escape(self.delimiter)
        cell = rf'(?:"(?:[^"]|"")*+"|[^"{mark}]*+)'
        well_quoted = re.compile(rf"{cell}(?:[{mark}]{cell})*+")
        survey, has_quotes = _Survey([set() for _ in range(self.width)]), Counter[bool]()
        for record in records(self.lines, self.delimiter):
            written = "\n".join(self._lines_of(record))
            has_quotes['"' in written] += 1
            if len(record.cells) != self.width or ('"' in written and not well_quoted.fullmatch(written)):
                survey.is_valid = False
            elif record.span > 1:
                survey.spanning.append(record)
            elif '"' in written:
                survey.is_escaped |= any('"' in text or self.delimiter in text for text in record.cells)
            for shapes, text in zip(survey.shapes, record.cells, strict=False):
                if len(text) <= _LONGEST_REPEATED_CELL:
                    shapes.add(_shape(text))
        survey.is_escaped |= has_quotes[True] > max(2, 4 * has_quotes[False])
        return survey


def _shape(cell: str) -> str:
    """What numbers, and ids that count up, have in common."""
    return re.sub(r"\d+", "0", cell)


def _is_most(are_rows: Sequence[bool]) -> bool:
    """Whether most lines are rows. One damaged row among many must not hide the others."""
    share = sum(are_rows) / len(are_rows)
    return share > 0.7 or (len(are_rows) > 2 and are_rows[-1] and share > 0.5)
