"""Finding the header among title rows, and the delimiter with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from reporter.errors import InputError
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.columns.faults import shown
from reporter.readers.columns.roles import count_roles
from reporter.readers.formats.splitting import SPACES, Record, records
from reporter.readers.formats.text import Text

LINES_SEARCHED = 100
DELIMITERS = ("\t", ";", ",", "|", "，", SPACES)
_NUMBER = re.compile(r"[-+]?\d+([.,]0*)?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Header:
    """A row that may be the header.

    `above` and `below` hold the rows around it. `rank` is higher for a likelier header.
    """

    record: Record
    above: Sequence[Record]
    below: Sequence[Record]
    rank: tuple[bool, int, bool]

    @property
    def has_roles(self) -> bool:
        return self.rank[1] > 0

    def notices(self, file: str) -> tuple[Notice, ...]:
        """Tells of rows above the header.

        A title needs no mention, but rows as full as the header may have been samples.
        """
        width = _filled(self.record.cells)
        count = sum(
            _filled(row.cells) >= width and len(row.cells) == len(self.record.cells) for row in self.above
        )
        if not count:
            return ()
        return (
            Notice(
                "rows_above_header", {"file": PurePath(file).name, "count": count, "line": self.record.line}
            ),
        )

    def refuse_if_data(self, file: str, options: RecordOptions) -> None:
        """Refuses a header that looks like a sample.

        Where no row names a role, the first was taken for the header, though it may be a sample.
        """
        titles = [cell.strip() for cell in self.record.cells]
        rows = [[cell.strip() for cell in row.cells] for row in self.below if len(row.cells) == len(titles)]
        recurring = [
            title for at, title in enumerate(titles) if title and any(row[at] == title for row in rows)
        ]
        has_fraction = any(map(_FRACTION.fullmatch, titles))
        # The word target names a column, but is also a value in trials.
        is_trial = has_fraction and recurring == ["target"] and options.label is None
        if (count_roles(titles, options) and not is_trial) or _is_table_of_counts(titles, rows):
            return
        has_word = any(not _NUMBER.fullmatch(title) for title in recurring)
        # Beside a file of labels, whole numbers may name the columns of class probabilities.
        has_number = options.labels_file is None and any(map(_NUMBER.fullmatch, titles))
        if has_fraction or has_word or has_number:
            raise InputError(
                f"{file} seems to have no header: row {self.record.line}, {shown(', '.join(titles))}, "
                "looks like a sample. Add a first line that names the columns, such as label,prediction or "
                "label,score. If that row is the header, name the column of true labels with --label."
            )


def _is_table_of_counts(titles: list[str], rows: list[list[str]]) -> bool:
    classes = [row[0] for row in rows]
    return len(titles) > 2 and len(set(classes)) == len(classes) and set(titles[1:]) <= set(classes)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(rows: Sequence[Record], options: RecordOptions) -> Header | None:
    """The first of the rows that name the most roles and are as wide as a row below."""
    best = None
    for index, row in enumerate(rows):
        if filled := _filled(row.cells):
            below = rows[index + 1 :]
            fits = filled > 1 and (not below or any(len(other.cells) == len(row.cells) for other in below))
            # A lone cell is a title, unless it heads a table of one column.
            is_only_column = bool(below) and all(len(other.cells) <= 1 for other in (row, *below))
            may_name = filled > 1 or is_only_column
            roles = count_roles(row.cells[:200] + row.cells[200:][-200:], options) if may_name else 0
            rank = (roles > 1 or ((fits or is_only_column) and roles > 0), roles, fits)
            if best is None or rank > best.rank:
                best = Header(row, rows[:index], below, rank)
    return best


def possible_delimiters(lines: list[str], options: RecordOptions) -> Sequence[str]:
    """The delimiters to try. Excel's sep= line settles the matter, and is blanked in `lines`."""
    if declared := re.fullmatch(r'"?sep=([^"\w])"?[,;\t ]*', lines[0], re.IGNORECASE):
        lines[0] = ""
        return [declared[1]]
    if options.format == "tsv":
        return ["\t"]
    marks = [mark for mark in DELIMITERS if any(mark in line for line in lines)]
    # In a file of one column, the marks part labels and not fields.
    if options.multi_label and "\t" not in marks:
        marks.append("\t")
    return marks or [","]


def find_dialect(text: Text, options: RecordOptions) -> tuple[str, Header]:
    """The delimiter and the header."""
    lines = text.first_lines(LINES_SEARCHED)
    found: list[tuple[str, Header]] = []
    for delimiter in possible_delimiters(lines, options):
        # Titles and names have spaces too, so those part fields only where nothing else does.
        if delimiter == SPACES and any(
            header.has_roles and len(header.record.cells) > 1 for _, header in found
        ):
            break
        if delimiter != SPACES:
            widest = max(line.count(delimiter) for line in lines)
            limits.COLUMNS.check(widest if '"' not in "".join(lines) else 0, text.name)
        if header := find_header(list(records(lines, delimiter)), options):
            found.append((delimiter, header))
    if not found:
        raise InputError(f"{text.name} has no header in its first {LINES_SEARCHED} lines.")
    return max(found, key=lambda dialect: (dialect[1].rank, -dialect[1].record.line))
