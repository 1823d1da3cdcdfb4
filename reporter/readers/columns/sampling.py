"""The columns of --group and --weight. A row with no group, or with a bad weight, is invalid."""

from dataclasses import replace

import pyarrow as pa

from reporter.errors import InputError
from reporter.measure.group_patterns import matched
from reporter.options import RecordOptions
from reporter.readers.cells import is_empty, to_text
from reporter.readers.columns.faults import Faults, shown
from reporter.readers.columns.roles import columns_like, named_column
from reporter.readers.table import RawTable


def with_sampling_checked(table: RawTable, options: RecordOptions, faults: Faults) -> RawTable:
    """The table with its weights as plain numbers, however they were written."""
    for flag, names in (("--group", options.groups), ("--weight", filter(None, [options.weight]))):
        for name in names:
            if columns_like(name, options.drop):
                raise InputError(
                    f"{flag} {name} needs the column in the archive, so --drop cannot take it out."
                )
    for name in options.groups:
        _check_groups(table, named_column(table, name, "--group"), options.group_pattern, faults)
    if options.weight is None:
        return table
    column = named_column(table, options.weight, "--weight")
    weights = faults.numbers(column)
    faults.add(weights < 0, column, lambda value: f"the weight {shown(value)} is negative")
    return replace(table, columns=table.columns | {column: pa.chunked_array([weights])})


def _check_groups(table: RawTable, column: str, pattern: str | None, faults: Faults) -> None:
    cells = to_text(table.columns[column])
    faults.add(is_empty(cells), column, lambda _: "the group is empty")
    if pattern is not None:
        faults.add(
            is_empty(matched(cells, pattern)),
            column,
            lambda value: f"{shown(value)} has no match for --group-pattern {pattern}",
        )
