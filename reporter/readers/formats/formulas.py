"""Formulas that were never calculated. A program that writes one leaves 0 or nothing as its result."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree

_BLOCK = 2**20
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_ADDRESS = re.compile(r"([A-Za-z]+)(\d+)")


def column_number(letters: str) -> int:
    return sum(
        (ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper()[:8]))
    )


def uncalculated_cells(stream: IO[bytes], sheet: str) -> dict[int, list[int]]:
    """The rows of such formulas in each column that has any. Both count from 1."""
    with zipfile.ZipFile(stream) as archive:
        path, asks_to_calculate = _sheet_file(archive, sheet)
        if path is None or not _has_formulas(archive, path):
            return {}
        results: dict[int, dict[int, str | None]] = defaultdict(dict)
        with archive.open(path) as xml:
            for column, row, result in _formula_results(xml):
                results[column][row] = result
    found = {}
    for column, by_row in results.items():
        # A 0 may be a true result. It is not where the writer gave no other, and left the sums to Excel.
        placeholders = asks_to_calculate and set(by_row.values()) <= {"0", None}
        if rows := [row for row, result in by_row.items() if placeholders or result is None]:
            found[column] = rows
    return found


def _sheet_file(archive: zipfile.ZipFile, sheet: str) -> tuple[str | None, bool]:
    """The sheet's member of the zip file, and whether the workbook asks to be calculated on opening."""
    members = {PurePosixPath(name.replace("\\", "/").lower()).name: name for name in archive.namelist()}
    book, links = (
        ElementTree.fromstring(archive.read(members[name])) for name in ("workbook.xml", "workbook.xml.rels")
    )
    ids = [
        value
        for entry in book.iterfind(".//{*}sheet")
        for key, value in entry.items()
        if entry.get("name") == sheet and key.endswith("}id")
    ]
    targets = [PurePosixPath(link.get("Target", "").lower()).name for link in links if link.get("Id") in ids]
    asks = any(entry.get("fullCalcOnLoad") in ("1", "true") for entry in book.iterfind("{*}calcPr"))
    return (members.get(targets[0]) if targets else None), asks


def _has_formulas(archive: zipfile.ZipFile, path: str) -> bool:
    """Whether the sheet has any. This is far quicker than parsing it, and most sheets have none."""
    with archive.open(path) as xml:
        end = b""
        while block := xml.read(_BLOCK):
            if _FORMULA.search(end + block):
                return True
            end = block[-32:]
    return False


def _formula_results(xml: IO[bytes]) -> Iterator[tuple[int, int, str | None]]:
    for _, row in ElementTree.iterparse(xml):
        if row.tag.endswith("}row"):
            for cell in row.iterfind("{*}c[{*}f]"):
                if address := _ADDRESS.fullmatch(cell.get("r", "")):
                    # Empty text is a result too.
                    result = cell.findtext("{*}v") or ("" if cell.get("t") in ("str", "inlineStr") else None)
                    yield column_number(address[1]), int(address[2]), result
            row.clear()
