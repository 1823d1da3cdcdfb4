"""The cells of a multi-label run as a matrix, with a column for each label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.errors import InputError, quoted_list
from reporter.model.notice import Notice
from reporter.model.samples import Flags
from reporter.readers import limits
from reporter.readers.cells import GLANCE, from_values, is_text, to_text
from reporter.readers.columns import label_cells
from reporter.readers.columns.faults import Faults, shown
from reporter.readers.columns.label_roles import LabelFamily, LabelPlace
from reporter.readers.columns.labels import spell
from reporter.readers.columns.one_hot import flags_in
from reporter.readers.columns.vectors import holds_objects, numbers_by_key
from reporter.readers.table import RawTable

_UNKNOWN_FLAGS = "Correct such cells. If one marks a true label as unknown, give it to --ignore-label."


@dataclass(frozen=True)
class ByLabel:
    """A value for each sample and label.

    `values` is shaped (sample, name). They are flags where the cells list labels, and else numbers.
    """

    place: LabelPlace
    names: list[str]
    values: NDArray[Any]
    by_position: bool = False

    @property
    def is_listed(self) -> bool:
        """Whether it names only the labels that occur."""
        return bool(self.values.dtype == bool)

    @property
    def title(self) -> str:
        place = self.place
        return (
            f"column {place!r}" if isinstance(place, str) else f"the columns {quoted_list(place.labels, 3)}"
        )

    @property
    def holds_scores(self) -> bool:
        """A few cells that are neither 0 nor 1 are faults."""
        top = self.values[:GLANCE]
        return not self.is_listed and bool((np.isfinite(top) & (top != 0) & (top != 1)).mean() > 0.05)

    def renamed(self, rename: Callable[[str], str]) -> "ByLabel":
        return replace(self, names=[rename(name) for name in self.names])

    def only(self, kept: Flags) -> "ByLabel":
        """Some of a family's columns."""
        assert isinstance(self.place, LabelFamily)
        family = LabelFamily(self.place.affix, dict(compress(self.place.labels.items(), kept)))
        return ByLabel(family, list(compress(self.names, kept)), self.values[:, kept])

    def flags_for(self, labels: Sequence[str], rows: Flags | slice) -> Flags:
        """A flag for each row and each of `labels`. Names that have become one label are joined."""
        codes, is_set = {name: code for code, name in enumerate(labels)}, self.values[rows] == 1
        flags = np.zeros((len(is_set), len(labels)), bool)
        places, columns = np.nonzero(is_set)
        flags[places, np.array([codes.get(name, -1) for name in self.names], np.intp)[columns]] = True
        return flags


@dataclass
class MatrixReader:
    """Reads columns as a value for each label.

    `listing` are the columns whose cells may name labels, which must all part them in one way.
    """

    table: RawTable
    faults: Faults
    listing: Sequence[str]
    notices: list[Notice] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._encoded: dict[str, tuple[list[str], NDArray[Any]]] = {}
        plain = [name for name in self.listing if self._is_plain_text(name)]
        self._separator = label_cells.separator_of({cell for name in plain for cell in self._cells(name)[0]})
        if self._separator not in (None, "|"):
            self.notices.append(Notice("labels_parted", {"mark": str(self._separator)}))

    def read(self, place: LabelPlace) -> ByLabel:
        if isinstance(place, LabelFamily):
            limits.CLASSES.check(len(place.labels), self.table.name)
            limits.PROBABILITIES.check(len(self.table) * len(place.labels), self.table.name)
            values = [flags_in(self.table.columns[name], self.table.decimal_comma) for name in place.labels]
            return ByLabel(place, [spell(name) for name in place.labels.values()], np.stack(values, axis=1))
        column = self.table.columns[place]
        if not (holds_objects(column) or place not in self.listing or self._has_numbers(place)):
            return self._listed(place)
        keys, matrix = numbers_by_key(self.table, _as_number_lists(column))
        names = [spell(key) for key in keys] if keys else [str(at) for at in range(matrix.shape[1])]
        return ByLabel(place, names, matrix, by_position=not keys)

    def check(self, read: ByLabel, *, as_flags: bool) -> None:
        """Marks the rows that lack a 0 or 1, or a finite score, for some label."""
        if read.is_listed:
            return
        bad = (read.values != 0) & (read.values != 1) if as_flags else ~np.isfinite(read.values)
        wanted = "0 or 1" if as_flags else "a finite number"
        if isinstance(read.place, str):
            each = f"{wanted} for each of the {len(read.names):,} labels"
            self.faults.add(bad.any(axis=1), read.place, lambda value: f"{shown(value)} does not hold {each}")
        else:
            advice = _UNKNOWN_FLAGS if as_flags else None
            for column, rows in zip(read.place.labels, bad.T, strict=True):
                self.faults.add(rows, column, lambda value: f"{shown(value)} is not {wanted}", advice)

    def _top(self, column: str) -> list[str]:
        top: list[str] = to_text(self.table.columns[column].slice(0, GLANCE)).to_pylist()
        return top

    def _is_plain_text(self, column: str) -> bool:
        values = self.table.columns[column]
        return not (
            pa.types.is_nested(values.type)
            or label_cells.are_lists(self._top(column))
            or self._has_numbers(column)
        )

    def _has_numbers(self, column: str) -> bool:
        top = self._top(column)
        if label_cells.are_lists(top):
            return label_cells.are_numbers_by_position(
                [label_cells.listed_labels(cell) or [] for cell in top]
            )
        separator = label_cells.separator_of(top) or label_cells.SPACE
        return label_cells.are_numbers_by_position([label_cells.labels_in(cell, separator) for cell in top])

    def _cells(self, column: str) -> tuple[list[str], NDArray[Any]]:
        """The distinct cells, and each row's place among them."""
        if column not in self._encoded:
            texts = to_text(self.table.columns[column]).cast(pa.large_string())
            encoded = pc.dictionary_encode(texts).combine_chunks()
            self._encoded[column] = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        return self._encoded[column]

    def _listed(self, column: str) -> ByLabel:
        cells, codes = self._cells(column)
        if self._is_plain_text(column):
            sets: list[list[str] | None] = [label_cells.labels_in(cell, self._separator) for cell in cells]
        else:
            sets = [label_cells.listed_labels(cell) for cell in cells]
        self.faults.add(
            np.array([names is None for names in sets], bool)[codes],
            column,
            lambda value: f"{shown(value)} is not a whole list of labels; write [] for none",
        )
        places: dict[str, int] = {}
        given = [[places.setdefault(name, len(places)) for name in names or ()] for names in sets]
        where = f"{self.table.name}, column {column!r},"
        limits.CLASSES.check(len(places), where, "If it does not hold labels, name the right column.")
        limits.LABEL_DECISIONS.check(len(codes) * len(places), where)
        if fractions := [name for name in places if name.startswith("0.") and name[2:].isdigit()]:
            raise InputError(
                f"{where} holds numbers such as {fractions[0]}, not labels. A multi-label run needs a score "
                'for each label: a column for each, or an object such as {"a": 0.9, "b": 0.2}.'
            )
        flags = np.zeros((len(cells), len(places)), bool)
        flags[
            np.repeat(np.arange(len(cells)), [*map(len, given)]), [at for in_cell in given for at in in_cell]
        ] = True
        return ByLabel(column, list(places), flags[codes])


def as_label_lists(names: Sequence[str], flags: Flags) -> pa.ChunkedArray:
    """Each row's labels as JSON, in which no label's own name can be taken for two."""
    return from_values([[names[at] for at in np.flatnonzero(row).tolist()] for row in flags])


def _as_number_lists(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Rows such as 0|1|0 and (True, False) in the one form that the reader of lists knows."""
    kind = column.type
    has_flags = hasattr(kind, "value_type") and pa.types.is_boolean(kind.value_type)
    if holds_objects(column) or not (is_text(kind) or has_flags):
        return column
    texts = to_text(column)
    for pattern, written in (
        ("(?i)true", "1"),
        ("(?i)false", "0"),
        ("[|;]", ","),
        (r"(?s)^[({]?([-\d.][^\[\](){}]*)[)}]?$", r"[\1]"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, written)
    return texts
