"""Rows that stand for fewer samples than they are, or for more: copies, and counts."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.measure.repeats import numbers_samples
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.model.samples import Rows
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.cells import to_text
from reporter.readers.columns.roles import columns_for, find_ids
from reporter.readers.numbers import to_numbers
from reporter.readers.table import RawTable

# These say where a row was computed, and differ between its copies.
_PLACE = re.compile(r"(local|global|world)?(rank|worker|gpu|process|proc|batch|shard)(id|idx|index)?")
_COUNT = re.compile(r"counts?|n|freq|frequency|num|number|samples|total|数量|个数|样本数")
_FIRST_ROWS = 64


def without_copies(table: RawTable) -> RawTable:
    """The table with each row that is there several times, equal in every column, kept once."""
    compared = [name for name in table.columns if not _PLACE.fullmatch(name_key(name))]
    rows = _distinct_rows(table, compared)
    if len(rows) == len(table):
        return table
    notice = Notice("copies_dropped", {"count": len(table) - len(rows)})
    return replace(table.take(rows), notices=(*table.notices, notice))


def without_padding(table: RawTable, options: RecordOptions) -> RawTable:
    """A table with no id, without a sampler's copies of its first rows that a column such as idx shows."""
    numbers = next(filter(numbers_samples, table.columns), None)
    if numbers is None or options.no_id or "copies_counted" in options.as_is or find_ids(table, options):
        return table
    column = table.columns[numbers]
    if pa.types.is_nested(column.type) or pa.types.is_dictionary(column.type):
        return table
    first = column[:_FIRST_ROWS].unique()
    if pc.is_in(column, first).combine_chunks().true_count <= len(first):
        return table
    fewer = without_copies(table)
    is_padding = len(table) < 2 * len(fewer) and len(fewer.columns[numbers].unique()) == len(fewer)
    return fewer if is_padding else table


def with_counts_spelled_out(table: RawTable, options: RecordOptions) -> RawTable:
    """A table of labels, predictions and each pair's count, as one with a row for each sample."""
    if (
        len(table.columns) != 3
        or options.weight
        or options.labels_file is not None
        or "counts_unused" in options.as_is
    ):
        return table
    pair = [*columns_for(table, "label", options), *columns_for(table, "prediction", options)]
    others = [name for name in table.columns if name not in pair]
    if len(others) != 1 or not _COUNT.fullmatch(name_key(others[0])):
        return table
    counts = to_numbers(table.columns[others[0]], table.decimal_comma)
    are_counts = len(counts) > 1 and ((counts >= 0) & (counts == np.floor(counts))).all()
    if not are_counts or len(_distinct_rows(table, pair)) < len(table):
        return table
    limits.ROWS.check(int(min(counts.sum(), 1e18)), table.name)
    notices = (*table.notices, Notice("counts_found", {"column": others[0]}))
    # As for any table of counts, the order of the rows means nothing.
    pairs = replace(
        table, format="confusion", columns={name: table.columns[name] for name in pair}, notices=notices
    )
    return pairs.take(np.repeat(np.arange(len(table)), counts.astype(np.int64)))


def _distinct_rows(table: RawTable, columns: list[str]) -> Rows:
    """The first row with each combination of these columns' values."""
    cells = {str(at): to_text(table.columns[name]) for at, name in enumerate(columns)}
    firsts = (
        pa.table(cells | {"row": np.arange(len(table))}).group_by(list(cells)).aggregate([("row", "min")])
    )
    return np.sort(firsts["row_min"].to_numpy())
