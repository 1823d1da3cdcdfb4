"""True classes written as a 1 among 0s: a list in each cell, or a column for each class."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reporter.errors import quoted_list
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.model.samples import Floats
from reporter.options import RecordOptions
from reporter.readers.cells import GLANCE, from_values, is_text, matches, to_text
from reporter.readers.columns.probabilities import name_splits
from reporter.readers.columns.roles import columns_for, role_of
from reporter.readers.columns.vectors import number_lists
from reporter.readers.numbers import to_numbers
from reporter.readers.table import RawTable, free_name

_TRUTH_AFFIX = re.compile(r"|y|y?true|is|gt|class|(label|target)?onehot")
_LIST_OF_FLAGS = r"^\[\s*[01](\.0*)?([,\s]+[01](\.0*)?)+\s*\]$"


def with_one_label_column(table: RawTable, options: RecordOptions) -> RawTable:
    """The table with one-hot labels as a column of classes. Any other table comes back as it is."""
    if not len(table):
        return table
    labels = columns_for(table, "label", options)
    if not labels and options.label is None:
        return _from_columns(table, options)
    if len(labels) != 1 or (positions := _from_lists(table, labels[0])) is None:
        return table
    changed = {labels[0]: positions}
    for name in columns_for(table, "prediction", options):
        if (positions := _from_lists(table, name)) is not None:
            changed[name] = positions
    return replace(table, columns=table.columns | changed)


def hot_classes(flags: Floats, names: Sequence[str]) -> pa.ChunkedArray | None:
    """The class of each row's one 1, or empty where there is none. None if the rows are not one-hot."""
    ones = flags == 1
    is_one_hot = (ones.sum(axis=1) == 1) & (ones | (flags == 0)).all(axis=1)
    is_damaged = np.isnan(flags).any(axis=1)
    # Rows with several labels are another kind of data, not a few faults.
    if len(names) < 2 or not is_one_hot.any() or not (is_one_hot | is_damaged).all():
        return None
    return from_values([*names, ""]).take(np.where(is_one_hot, ones.argmax(axis=1), len(names)))


def _from_lists(table: RawTable, column: str) -> pa.ChunkedArray | None:
    values = table.columns[column]
    if not (is_text(values.type) or pa.types.is_nested(values.type)):
        return None
    if not matches(to_text(values.slice(0, GLANCE)), _LIST_OF_FLAGS).any():
        return None
    flags = number_lists(table, values)
    return hot_classes(flags, [str(position) for position in range(flags.shape[1])])


def _from_columns(table: RawTable, options: RecordOptions) -> RawTable:
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for column, values in table.columns.items():
        is_claimed = column in (*options.drop, options.prediction, options.score) or role_of(column)
        if not is_claimed and np.isin(flags_in(values.slice(0, GLANCE)), (0, 1)).mean() > 0.9:
            for affix, name in name_splits(column):
                families[affix][column] = name
    if options.labels_file is None and not _outputs_name(table, families["*"], options):
        del families["*"]
    of_truth = [
        each for each in families if role_of(each) == "label" or _TRUTH_AFFIX.fullmatch(name_key(each))
    ]
    labelled = _as_one_column(table, "label", of_truth, families)
    if labelled is table or columns_for(table, "prediction", options):
        return labelled
    of_model = [affix for affix in families if role_of(affix) == "prediction"]
    return _as_one_column(labelled, "prediction", of_model, families)


def _as_one_column(
    table: RawTable, role: str, affixes: list[str], families: dict[str, dict[str, str]]
) -> RawTable:
    # The longest first: y_true_cat is about cat, not true_cat.
    for affix in sorted(affixes, key=len, reverse=True):
        family = families[affix]
        if len(family) > 1 and family.keys() <= table.columns.keys():
            flags = np.stack([flags_in(table.columns[column]) for column in family], axis=1)
            if (classes := hot_classes(flags, list(family.values()))) is not None:
                others = {name: values for name, values in table.columns.items() if name not in family}
                notice = Notice("one_hot_columns", {"columns": quoted_list(family, 3), "role": role})
                columns = {free_name(role, others): classes} | others
                return replace(table, columns=columns, notices=(*table.notices, notice))
    return table


def _outputs_name(table: RawTable, classes: Collection[str], options: RecordOptions) -> bool:
    """Whether the model speaks of these classes. If not, they may be a feature, such as male and female."""
    others = [name for name in table.columns if name not in classes]
    predicted = {
        value
        for name in columns_for(table, "prediction", options)
        for value in to_text(table.columns[name][:GLANCE]).to_pylist()
    }
    return any(name in predicted or any(name in other for other in others) for name in classes)


def flags_in(values: pa.ChunkedArray, decimal_comma: bool = False) -> Floats:
    """The cells as numbers, also where they are written True and False, or yes and no."""
    numbers = to_numbers(values, decimal_comma)
    if not np.isnan(numbers).any():
        return numbers
    words = to_text(values)
    return np.select(
        [matches(words, f"(?i)^({each})$") for each in ("true|yes|是", "false|no|否")], [1, 0], numbers
    )
