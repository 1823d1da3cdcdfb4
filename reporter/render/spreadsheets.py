"""Writing a table as CSV, Parquet or xlsx, so that a spreadsheet program runs none of its text."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_numeric_dtype

from reporter.errors import InputError
from reporter.files import replacing
from reporter.render.text import width

# A frame's attribute of this name has the columns to fill in, each with any values to offer.
CHOICES = "choices"
_EXCEL_LIST = 255  # characters
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_FORMULA_START = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%?|-"


def write_table(frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as partial:
        writers = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_xlsx}
        writers[path.suffix.lower()](frame, partial)


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    frame.to_parquet(path, index=False, compression="zstd")


def _defused(texts: "pd.Series[str]") -> "pd.Series[str]":
    """The texts, with an apostrophe before any that a spreadsheet would take for a formula."""
    return texts.mask(texts.str.match(_FORMULA_START) & ~texts.str.fullmatch(_NUMBER), "'" + texts)


def _array_columns(frame: pd.DataFrame) -> list[str]:
    """The columns whose cells are arrays, as a stream's frames are."""
    return [name for name in frame.columns if len(frame) and isinstance(frame[name].iloc[0], np.ndarray)]


def _spaced(numbers: Any) -> str:
    texts = pa.array(numbers).cast(pa.string())
    return str(pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), " ")[0].as_py())


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    arrays = {name: frame[name].map(_spaced) for name in _array_columns(frame)}
    frame = frame.assign(**arrays)
    texts = {name: _defused(column) for name, column in frame.items() if not is_numeric_dtype(column)}
    header = _defused(pd.Series(frame.columns, dtype=str))
    # Excel needs the byte order mark to read anything beyond ASCII.
    marked = any(column.str.contains(r"[^\x00-\x7f]").any() for column in (header, *texts.values()))
    safe = pd.DataFrame({name: texts.get(name, column) for name, column in frame.items()})
    safe.to_csv(
        path,
        index=False,
        header=list(header),
        encoding="utf-8-sig" if marked else "utf-8",
        lineterminator="\r\n",
    )


def _prepare_form(
    workbook: Any, sheet: Any, frame: pd.DataFrame, to_fill: Mapping[str, Sequence[str]]
) -> dict[int, Any]:
    """Makes room for long texts and marks the cells to fill in. Gives each column's format."""
    formats = {}
    for column, (name, cells) in enumerate(frame.items()):
        look: dict[str, object] = {"valign": "top"}
        if name in to_fill:
            look |= {"num_format": "@", "bg_color": "#FFF8DC", "border": 4}
            listed = ",".join(offered := list(to_fill[str(name)]))
            is_plain = listed.count(",") == len(offered) - 1 and '"' not in listed
            if is_plain and len(listed) <= _EXCEL_LIST and len(frame):
                rule = {"validate": "list", "source": offered, "error_type": "warning"}
                sheet.data_validation(1, column, len(frame), column, rule)
        elif any(width(str(cell)) > 30 for cell in cells):
            look["text_wrap"] = True
            sheet.set_column(column, column, 70)
        formats[column] = workbook.add_format(look)
    return formats


def _write_xlsx(frame: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    # A cell would hold only the first half minute of a recording's frames.
    to_fill = frame.attrs.get(CHOICES, {})
    frame = frame.drop(columns=_array_columns(frame))
    numeric = [is_numeric_dtype(column) for _, column in frame.items()]
    too_long = any(
        (column.str.len() > _EXCEL_CHARACTERS).any()
        for _, column in frame.items()
        if not is_numeric_dtype(column)
    )
    if len(frame) >= _EXCEL_ROWS or len(frame.columns) > _EXCEL_COLUMNS or too_long:
        raise InputError(
            f"An Excel sheet holds {_EXCEL_ROWS - 1:,} rows, {_EXCEL_COLUMNS:,} columns and "
            f"{_EXCEL_CHARACTERS:,} characters in a cell, and this table is larger. Write .csv or .parquet."
        )
    # Only whole bytes go to the disk: XlsxWriter cannot close a half-written file, and leaves its own behind.
    packed = BytesIO()
    with TemporaryDirectory() as scratch:
        workbook = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch})
        sheet = workbook.add_worksheet("samples")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(frame.columns) - 1, 16)
        formats = _prepare_form(workbook, sheet, frame, to_fill) if to_fill else {}
        bold = workbook.add_format({"bold": True})
        for column, name in enumerate(frame.columns):
            sheet.write_string(0, column, name, bold)
        for row, values in enumerate(frame.itertuples(index=False, name=None), start=1):
            for column, value in enumerate(values):
                if value == value:  # a missing number leaves its cell empty
                    write = sheet.write_number if numeric[column] else sheet.write_string
                    write(row, column, value, formats.get(column))
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error
    path.write_bytes(packed.getbuffer())
