"""Files of Excel and wekws that are not quite what they seem."""

import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from reporter.readers.formats import workbook


def sheet_that_repeats(text, rows):
    with xlsxwriter.Workbook("small.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["label", "score", "text"])
        for row in range(1, rows + 1):
            sheet.write_row(row, 0, [row % 2, row / rows, "@@" if row < rows else "short"])
    with zipfile.ZipFile("small.xlsx") as small, zipfile.ZipFile("a.xlsx", "w") as large:
        for name in small.namelist():
            large.writestr(name, small.read(name).replace(b"@@", text.encode()))


def test_a_shared_string_counts_once_for_each_cell_that_holds_it(cli, monkeypatch):
    monkeypatch.setattr(workbook, "_BLOCK", 50)  # so that most cells are parted
    sheet_that_repeats("x" * 500_000, 499)
    with zipfile.ZipFile("a.xlsx") as book, book.open("xl/worksheets/sheet1.xml") as sheet:
        sizes = workbook._string_sizes(book.read("xl/sharedStrings.xml"))
        assert workbook._shared_text_bytes(sheet, sizes) == pytest.approx(498 * 500_000, rel=1e-4)
    monkeypatch.setattr(workbook, "_BLOCK", 2**20)
    sheet_that_repeats("x" * 32_000, 8000)
    assert "250 MB of text in a sheet's cells. Save it as CSV." in cli("record a.xlsx", status=2).err


@pytest.mark.parametrize("positive", ["HI_XIAOWEN", "<hi_xiaowen>"])
def test_a_wekws_keyword_may_stand_in_angle_brackets(cli, inputs, positive):
    for name in ("wekws-score.txt", "wekws-data.list"):
        text = (inputs / name).read_text()
        for keyword in ("HI_XIAOWEN", "hi_xiaowen"):
            text = text.replace(keyword, f"<{keyword}>")
        Path(name).write_text(text)
    command = "record {0}wekws-score.txt --format wekws --labels-file {0}wekws-data.list --json --positive"
    old, new = (cli(command.format(folder), positive).json for folder in ("inputs/", ""))
    assert new["counts"] == old["counts"] and new["positive"] == "<HI_XIAOWEN>"
