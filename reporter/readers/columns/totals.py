"""The row of totals that a spreadsheet has below its samples."""

import math

import numpy as np

from reporter.model.labels import name_key
from reporter.readers.columns.faults import Faults, shown
from reporter.readers.numbers import is_numeric, to_numbers
from reporter.readers.table import RawTable

TOTAL_WORDS = {"all", "total", "totals", "sum", "grandtotal", "support", "合计", "总计", "总数"}
_SUMMARY_WORDS = {*TOTAL_WORDS, "mean", "average", "avg", "平均", "平均值"}


def mark_total_row(table: RawTable, faults: Faults) -> None:
    """Marks a last row of totals as invalid.

    A class or an id may be named Total too, so a number in the row must bear the word out.
    """
    last = len(table) - 1
    if last < 3:
        return
    named = [name for name in list(table.columns)[:2] if name_key(table.cell(name, last)) in _SUMMARY_WORDS]
    if named and any(_ends_in_summary(table, name) for name in table.columns):
        rows = np.arange(len(table)) == last
        faults.add(rows, named[0], lambda word: f"{shown(word)} marks a row of totals, not a sample")


def _ends_in_summary(table: RawTable, name: str) -> bool:
    if not is_numeric(table.columns[name]):
        return False
    numbers = to_numbers(table.columns[name], table.decimal_comma)
    above = numbers[:-1][np.isfinite(numbers[:-1])]
    if not len(above) or above.min() == above.max():
        return False
    # Among zeros and ones, a sum of one is chance.
    return numbers[-1] not in above and any(
        math.isclose(numbers[-1], summary, rel_tol=1e-3) for summary in (above.sum(), above.mean())
    )
