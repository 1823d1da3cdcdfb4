"""Class names: how they are spelled, and which spellings are one class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError
from reporter.model.answers import NO_ANSWER
from reporter.model.labels import folded, natural_key
from reporter.model.samples import Codes, Flags
from reporter.readers import limits
from reporter.readers.cells import PADDING, to_text
from reporter.readers.reprs import bare_value
from reporter.readers.table import RawTable

# 1.0, or 1.000e+00 as numpy.savetxt writes it. 01, 1.10 and 1e5 may be codes, and stay as they are.
_WHOLE_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,29})\.0+|-?[0-9]\.[0-9]{1,20}[eE]\+[01][0-9]|\+1")
_SEVERAL_LABELS = re.compile(r"""\[([01][01., ]*|["'].*["'])?\]""")


def spell(label: str, decimal_comma: bool = False) -> str:
    text = unicodedata.normalize("NFC", bare_value(label.strip(PADDING)))
    if text.lower() in ("true", "false"):
        return text.lower()
    number = text.replace(",", ".") if decimal_comma else text
    if _WHOLE_NUMBER.fullmatch(number) and (value := Decimal(number)) == int(value):
        return str(int(value))
    return text


def fold(label: str) -> str:
    """What two labels share if they differ only by case, width or the spaces between their words."""
    return spell(folded(label))


@dataclass(frozen=True)
class Coded:
    """A column of class names, as an index into `names` for each row. An empty cell is the name ""."""

    names: list[str]
    codes: Codes

    def rows_of(self, name: str) -> Flags:
        return self.rows_among({name})

    def rows_among(self, names: Container[str]) -> Flags:
        return np.array([name in names for name in self.names], np.bool_)[self.codes]

    def present(self, rows: Flags | slice = slice(None)) -> list[str]:
        """The classes that occur in these rows."""
        counts = np.bincount(self.codes[rows], minlength=len(self.names))
        return list(
            dict.fromkeys(name for name, count in zip(self.names, counts, strict=True) if name and count)
        )

    def renamed(self, spellings: dict[str, str]) -> "Coded":
        return Coded([spellings.get(name, name) for name in self.names], self.codes)

    def indices_in(self, classes: Sequence[str], rows: Flags | slice) -> Codes:
        index = {name: position for position, name in enumerate(classes)}
        return np.array([index.get(name, NO_ANSWER) for name in self.names], np.int32)[self.codes[rows]]


def encode(table: RawTable, column: str, option: str) -> Coded:
    """A column that must hold classes."""
    where = f"{table.name}, column {column!r},"
    advice = f"If it does not hold classes, name the right column with {option}."
    # The top of the column shows at little cost when it holds ids or measurements.
    top = to_text(table.columns[column].slice(0, 4 * limits.CLASSES.most))
    limits.CLASSES.check(len(pc.unique(top)) - 1, where, advice)
    coded = encode_any(table, column)
    limits.CLASSES.check(len(coded.names) - 1, where, advice)
    if len(coded.names) > 1 and all(_SEVERAL_LABELS.fullmatch(name) for name in coded.names if name):
        raise InputError(
            f"{where} holds lists such as {max(coded.names)[:60]}, but each sample must have one class. "
            "One-hot rows need exactly one 1 each. If a sample can have several labels, add --multi-label. "
            "If the entries are tokens, give each a row of its own."
        )
    return coded


def encode_any(table: RawTable, column: str) -> Coded:
    values = table.columns[column]
    if not (pa.types.is_string(values.type) or pa.types.is_integer(values.type)):
        values = to_text(values)
    encoded = pc.dictionary_encode(values, null_encoding="encode")
    if not len(encoded):
        return Coded([], np.empty(0, np.int32))
    distinct = to_text(pa.chunked_array([encoded.chunks[-1].dictionary]))
    names = [spell(name, table.decimal_comma) for name in distinct.to_pylist()]
    return Coded(names, np.concatenate([chunk.indices for chunk in encoded.chunks]))


def folded_spellings(columns: Iterable[Coded]) -> dict[str, str]:
    """One spelling for each group of lookalikes: the commonest in the first column that has any."""
    chosen: dict[str, str] = {}
    spellings = {}
    for column in columns:
        uses: dict[str, int] = defaultdict(int)
        for name, count in zip(
            column.names, np.bincount(column.codes, minlength=len(column.names)), strict=True
        ):
            uses[name] += int(count)
        for _, _, name in sorted((-count, name != fold(name), name) for name, count in uses.items()):
            spellings[name] = chosen.setdefault(fold(name), name)
    return spellings


def lookalikes(classes: Iterable[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in classes:
        groups[fold(name)].append(name)
    return [sorted(group, key=natural_key) for group in groups.values() if len(group) > 1]
