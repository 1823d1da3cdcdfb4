import gzip
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from reporter.readers import limits


@pytest.fixture
def lower(monkeypatch):
    return lambda name, most: monkeypatch.setattr(limits, name, replace(getattr(limits, name), most=most))


@pytest.mark.parametrize(("name", "most"), [("ROWS", 299), ("CLASSES", 2), ("PROBABILITIES", 899)])
def test_each_format_is_held_to_the_limits(refusal, lower, name, most):
    frame = pd.DataFrame({"label": [0, 1, 2] * 100, "p0": 0.5, "p1": 0.25, "p2": 0.25})
    frame.to_parquet("t.parquet")
    lower(name, most)
    for source in (frame, frame.to_csv(), frame.to_json(), Path("t.parquet")):
        assert getattr(limits, name).wording in refusal(source)


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_huge_cell(refusal, quote):
    message = refusal(f"label,score,note\n1,0.9,a\n0,0.1,{quote}{'x' * (2**20 + 1)}{quote}\n")
    assert "line 3, column 'note' is past the limit of 1 MB in a cell" in message


def test_a_small_gzip_of_very_many_rows(refusal):
    assert "50 million rows" in refusal(gzip.compress(b"1,1\n" * 2**18) * 4000)


def test_a_small_gzip_of_one_endless_line(refusal):
    assert "1 MB in a cell" in refusal(gzip.compress(b"a" * 2**20) * 4000)


def test_unpacked_size(refusal, lower):
    pd.DataFrame({"label": [1] * 500, "score": 0.5}).to_excel("t.xlsx")
    lower("UNPACKED_BYTES", 20_000)
    assert "once unpacked" in refusal(gzip.compress(b"label,score\n" + b"1,0.5\n" * 5000))
    assert "once unpacked" in refusal(Path("t.xlsx"))


def test_a_stray_cell_in_the_far_corner_of_a_sheet(refusal):
    with xlsxwriter.Workbook("near.xlsx") as book:
        book.add_worksheet().write_column("A1", ["label", 1])
    # The writer would walk through every row on the way there.
    with zipfile.ZipFile("near.xlsx") as near, zipfile.ZipFile("t.xlsx", "w") as far:
        for name in near.namelist():
            far.writestr(name, near.read(name).replace(b'<c r="A2"', b'<c r="XFD1048576"'))
    assert "25 million cells" in refusal(Path("t.xlsx"))


def test_a_zip_that_is_no_workbook(refusal):
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("t.csv", "label,score\n1,0.9\n")
    assert "Unpack it" in refusal(Path("t.zip"))


@pytest.mark.parametrize("before", ["", '{"label": 1, "score": [0.5]}\n{"label": 1, "score": '])
def test_deeply_nested_json(refusal, before):
    assert "nested too deeply" in refusal(before + "[" * 200_000 + "]" * 200_000 + "}\n")
