"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import IO
from xml.etree.ElementTree import ParseError

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reporter.errors import InputError, quoted_list, suggest
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.cells import cell_text, from_values
from reporter.readers.columns.roles import columns_like, columns_named, count_roles
from reporter.readers.formats.content import Content
from reporter.readers.formats.formulas import column_number, uncalculated_cells
from reporter.readers.formats.header import LINES_SEARCHED, find_header
from reporter.readers.formats.splitting import Record
from reporter.readers.table import RawTable, counted, tidy_table

_BLOCK = 2**20
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_STRING_USE = re.compile(
    rb"""\st=["']s["'][^<>]*>(?:<(?!/?(?:\w+:)?[cv]\b)[^<]*|\s)*+<(?:\w+:)?v\b[^<>]*>\s*(\d{1,12})<"""
)
_LONGEST_USE = 4096
# The file has a repeated text once. The workbook library makes a copy for each cell.
_TEXT_BYTES = limits.Limit(250 * 10**6, "250 MB of text in a sheet's cells")
_CELL_WITH_CONTENT = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]+)(\d{1,12})["'][^<>/]*>""")


def read_workbook(content: Content, options: RecordOptions) -> RawTable:
    with _opened(content) as workbook:
        sheet = _choose_sheet(content.name, workbook, options)
        rows, uncalculated = _rows(workbook, sheet), uncalculated_cells(content.stream, sheet)
    header = find_header(_top(iter(rows)), options)
    if header is None:
        raise InputError(f"{content.name}: sheet {sheet!r} has no header in its first {LINES_SEARCHED} rows.")
    header.refuse_if_data(content.name, options)
    titles, body = header.record.cells, rows[header.record.line :]
    columns = [from_values([None if row[at] == "" else row[at] for row in body]) for at in range(len(titles))]
    place = counted(f"{content.name}, sheet {sheet!r}", "row", header.record.line + 1)
    notices = header.notices(content.name)
    for column, numbers in uncalculated.items():
        title = titles[column - 1].strip() if column <= len(titles) else ""
        # A lone formula in the last row is a total, and no sample.
        is_total = numbers == [len(rows)]
        is_dropped = bool(columns_named(options.drop, [title]))
        if title and max(numbers) > header.record.line and not is_dropped:
            if count_roles([title], options) and not is_total:
                raise _never_calculated(content.name, sheet, f"column {title!r}")
            notices += (Notice("formulas_uncalculated", {"column": title}),)
    return replace(tidy_table(content.name, "xlsx", titles, columns, place), notices=notices)


def read_sheet(content: Content, options: RecordOptions) -> list[Record]:
    """Every row as text, for a layout that is no table of samples."""
    with _opened(content) as workbook:
        sheet = _choose_sheet(content.name, workbook, options)
        rows, uncalculated = _rows(workbook, sheet), uncalculated_cells(content.stream, sheet)
    for column, numbers in uncalculated.items():
        # The last row and column may be totals.
        if min(numbers) < len(rows) and column < len(rows[0]):
            raise _never_calculated(content.name, sheet, f"row {min(numbers)}")
    return [Record(number, [cell_text(cell) for cell in row]) for number, row in enumerate(rows, 1)]


def _never_calculated(name: str, sheet: str, where: str) -> InputError:
    return InputError(
        f"{name}, sheet {sheet!r}, {where}, holds formulas that were never calculated, so the file has 0 or "
        "nothing for their results. Open it in Excel and save it, or write values in place of formulas."
    )


def _rows(workbook: CalamineWorkbook, sheet: str, count: int | None = None) -> list[list[object]]:
    """The sheet's cells from the first row and column, so that positions are those that Excel shows."""
    return workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False, nrows=count)  # type: ignore[return-value]


def _top(rows: Iterator[list[object]]) -> list[Record]:
    top = enumerate(islice(rows, LINES_SEARCHED), 1)
    return [Record(number, [cell_text(cell) for cell in row]) for number, row in top]


def _choose_sheet(name: str, workbook: CalamineWorkbook, options: RecordOptions) -> str:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if options.sheet is not None:
        names, wanted = [sheet.name for sheet in sheets], str(options.sheet)
        if len(found := columns_like(wanted, names)) == 1:
            return found[0]
        if wanted in map(str, range(1, len(names) + 1)):
            return names[int(wanted) - 1]
        raise InputError(f"--sheet: {name} has no sheet {wanted!r}. {suggest(wanted, names)}")
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(visible) == 1:
        return visible[0]
    headers = {
        sheet: find_header(_top(iter(_rows(workbook, sheet, LINES_SEARCHED))), options) for sheet in visible
    }
    filled = [sheet for sheet, header in headers.items() if header]
    likely = [sheet for sheet, header in headers.items() if header and header.has_roles] or filled
    if not likely:
        raise InputError(f"{name} is empty.")
    if len(likely) > 1:
        raise InputError(
            f"{name} has a table in each of the sheets {quoted_list(likely)}. Choose one with --sheet."
        )
    return likely[0]


@contextmanager
def _opened(content: Content) -> Iterator[CalamineWorkbook]:
    damaged = f"{content.name} is not a whole xlsx workbook ({{}}). Save or copy it again."
    try:
        _check_sizes(content)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise InputError(damaged.format(error)) from error
    content.stream.seek(0)
    try:
        yield CalamineWorkbook.from_filelike(content.stream)
    except BaseException as error:
        # A panic in the library's Rust code arrives as a BaseException that cannot be imported.
        if (
            isinstance(error, CalamineError | ParseError | ValueError | OverflowError)
            or type(error).__name__ == "PanicException"
        ):
            raise InputError(damaged.format(error)) from error
        raise


def _check_sizes(content: Content) -> None:
    name = content.name
    with zipfile.ZipFile(content.stream) as archive:
        if not any(part.lower().endswith("workbook.xml") for part in archive.namelist()):
            raise InputError(
                f"{name} is a zip file, but no xlsx workbook. Unpack it, or save it as xlsx or CSV."
            )
        parts = [part for part in archive.infolist() if part.filename.lower().endswith((".xml", ".rels"))]
        size = sum(part.file_size for part in parts)
        limits.UNPACKED_BYTES.check(size, name)
        limits.WORKBOOK_BYTES.check(size, name, "Save it as CSV.")
        for part in parts:
            with archive.open(part) as xml:
                _check_part(name, xml)
        for strings in (part for part in parts if part.filename.lower().endswith("sharedstrings.xml")):
            sizes = _string_sizes(archive.read(strings))
            for part in (part for part in parts if part is not strings):
                with archive.open(part) as xml:
                    _TEXT_BYTES.check(_shared_text_bytes(xml, sizes), name, "Save it as CSV.")


def _string_sizes(xml: bytes) -> NDArray[np.int64]:
    """The bytes of each shared string with its markup, then a 0 for an index that is past the end."""
    starts = np.fromiter((found.start() for found in _SHARED_STRING.finditer(xml)), np.int64)
    return np.diff(starts, append=[len(xml), len(xml)])


def _shared_text_bytes(xml: IO[bytes], sizes: NDArray[np.int64]) -> int:
    total, rest = 0, b""
    while block := xml.read(_BLOCK):
        *pieces, rest = _SHARED_STRING_USE.split(rest + block)
        total += int(sizes.take(list(map(int, pieces[1::2])), mode="clip").sum())
        rest = rest[-_LONGEST_USE:]
    return total


def _check_part(name: str, xml: IO[bytes]) -> None:
    """Holds a sheet to the limits.

    The size that a sheet declares may be wrong, so its cells are looked at.
    """
    rows = columns = 0
    rest = b""
    while block := xml.read(_BLOCK):
        block = rest + block
        rest = block[max(block.rfind(b"<"), 0) :]
        limits.CELL_BYTES.check(len(rest) // 6, name)
        if cells := _CELL_WITH_CONTENT.findall(block):
            letters, numbers = (set(part) for part in zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *(column_number(each.decode()) for each in letters))
            limits.SHEET_CELLS.check(
                rows * columns, name, "Delete stray cells far from the table, or save it as CSV."
            )
