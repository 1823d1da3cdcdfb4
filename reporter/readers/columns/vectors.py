"""Class probabilities that stand in one column, as a list or an object in each cell."""

import ast
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError, quoted_list
from reporter.model.samples import Floats
from reporter.readers import limits
from reporter.readers.cells import cell_text, from_values, is_list, is_text, matches, to_text
from reporter.readers.columns.faults import Faults, shown
from reporter.readers.columns.labels import Coded, spell
from reporter.readers.columns.probabilities import ClassMatcher
from reporter.readers.numbers import to_numbers
from reporter.readers.reprs import NUMPY_SCALAR
from reporter.readers.table import RawTable

_WRAPPED = r"(?s)^(?:DenseVector|tensor|array)\((\[.*,.*\])[^\]]*\)$"
_OPENS_OBJECT = r"""^\[?\s*\{|^[\[(]\s*[\[(]\s*(["']|np\.|[-\d.e]+\s*,)|^\(\d+,\s*\["""
_SPARK_FIELDS = {"type", "size", "indices", "values"}
_CELLS_TRIED = 20


@dataclass(frozen=True)
class Vectors:
    """The class probabilities in one column. Lists of a single number are scores, and have no `classes`.

    Where the cells name only their best few classes there is no `matrix`, but there are `winners`.
    """

    classes: list[str]
    matrix: Floats | None
    winners: Coded | None = None


def holds_vectors(column: pa.ChunkedArray) -> bool:
    if not is_text(column.type):
        return bool(pa.types.is_nested(column.type))
    top = _unwrapped(column.slice(0, _CELLS_TRIED))
    is_bracketed = matches(top, r"(?s)^(\[\s*([-+.\d{]|np\.|\[\").*\]|\{.*:.*\})$")
    return bool((is_bracketed | matches(top, _OPENS_OBJECT) & matches(top, r"[\])]\s*[\])]$")).any())


def _unwrapped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column as text, without what Spark, PyTorch and NumPy print around a list of several numbers."""
    return pc.replace_substring_regex(to_text(column), _WRAPPED, r"\1")


def positional_classes(width: int, classes: Sequence[str]) -> list[str] | None:
    """The class of each unnamed probability, which only labels that are themselves positions tell."""
    for names in ([str(position) for position in range(width)], ["false", "true"]):
        if len(names) == width and set(classes) <= set(names):
            return names
    return None


def read_vectors(table: RawTable, column: str, matcher: ClassMatcher, faults: Faults) -> Vectors:
    values, classes, keys = table.columns[column], matcher.classes, None
    fields = [field.name for field in values.type] if pa.types.is_struct(values.type) else []
    if set(fields) == _SPARK_FIELDS and pc.all(pc.equal(pc.struct_field(values, "type"), 1)).as_py():
        matrix = number_lists(table, pc.struct_field(values, "values"))
    elif fields and set(fields) not in (_SPARK_FIELDS, {"label", "score"}):
        limits.PROBABILITIES.check(len(table) * len(fields), table.name)
        keys, matrix = fields, np.stack([to_numbers(part) for part in values.flatten()], axis=1)
    elif _is_list_of_numbers(values.type) or not matches(to_text(values[:_CELLS_TRIED]), _OPENS_OBJECT).any():
        matrix = number_lists(table, values)
    else:
        objects = [_parse_object(text) for text in to_text(values).to_pylist()]
        keys = list(dict.fromkeys(key for by_class in objects for key in by_class))
        limits.CLASSES.check(len(keys), table.name)
        listed = matcher.match(keys)
        width = len({*listed, *classes})
        is_top_few = sum(0 < len(by_class) < len(keys) for by_class in objects) > len(objects) / 2
        if is_top_few and set(listed) & set(classes) and (width > 2 or not _add_losers(objects, keys)):
            return Vectors(listed, None, _winners(objects, keys, listed, column, faults))
        matrix = _from_objects(table, objects, keys)
    width = matrix.shape[1]
    faults.add(
        np.logical_not(np.isfinite(matrix).all(axis=1)),
        column,
        lambda value: f"{shown(value)} does not hold {width} finite numbers, one for each class",
    )
    if keys is None and width == 1:
        return Vectors([], matrix)
    names = _by_position(width, matcher) if keys is None else matcher.match(keys)
    if names is None:
        raise InputError(
            f"{table.name}, column {column!r}: the lists of {width} numbers do not say which class each is "
            f"for, and the classes ({quoted_list(classes)}) are not positions from 0 to {width - 1}. Give "
            f'{width} names in order with --class-names, write objects such as {{"{classes[0]}": 0.9, ...}}, '
            f"or leave the column out with --drop {column}."
        )
    if missing := sorted(set(classes) - set(names)):
        raise InputError(
            f"{table.name}, column {column!r}, has no probability for {quoted_list(missing)}. "
            f"Add it, or leave the column out with --drop {column}."
        )
    if len(set(names)) < len(names):
        raise InputError(f"{table.name}, column {column!r}, names a class twice: {quoted_list(keys or [])}.")
    return Vectors(names, matrix)


def holds_objects(column: pa.ChunkedArray) -> bool:
    """Whether the cells give each number with the name of its class."""
    if pa.types.is_struct(column.type) or pa.types.is_map(column.type):
        return True
    top = to_text(column[:_CELLS_TRIED])
    return bool(matches(top, r"""^\[?\s*\{\s*(["'].*["']|\d+)\s*:|^\[\s*[\[(]""").any())


def numbers_by_key(table: RawTable, column: pa.ChunkedArray) -> tuple[list[str] | None, Floats]:
    """The names that the cells give, if any, and their numbers. A cell that lacks one has NaN."""
    if not holds_objects(column):
        return None, number_lists(table, column)
    if pa.types.is_struct(column.type) and {field.name for field in column.type} != _SPARK_FIELDS:
        limits.PROBABILITIES.check(len(table) * len(column.type), table.name)
        parts = [
            part.cast(pa.int8()) if pa.types.is_boolean(part.type) else part for part in column.flatten()
        ]
        return [field.name for field in column.type], np.stack([*map(to_numbers, parts)], axis=1)
    objects = [_parse_object(text) for text in to_text(column).to_pylist()]
    keys = list(dict.fromkeys(key for by_class in objects for key in by_class))
    limits.CLASSES.check(len(keys), table.name)
    return (keys, _from_objects(table, objects, keys)) if keys else (None, np.full((len(table), 1), np.nan))


def paired_with_names(table: RawTable, column: str, spare: Sequence[str], classes: Sequence[str]) -> RawTable:
    """The table with each score beside its class.

    A zero-shot pipeline ranks its classes in one column and their scores in another. They become pairs.
    """
    first_scores = to_text(table.columns[column][:1])
    if positional_classes(len(classes), classes) or matches(first_scores, _OPENS_OBJECT).any():
        return table
    for other in spare:
        first = parse_cell(cell) if (cell := table.cell(other, 0)).startswith("[") else None
        if isinstance(first, list) and set(classes) <= {spell(cell_text(name)) for name in first}:
            names = map(parse_cell, to_text(table.columns[other]).to_pylist())
            pairs = [*zip(names, number_lists(table, table.columns[column]).tolist(), strict=True)]
            return replace(table, columns=table.columns | {column: from_values(pairs)})
    return table


def _by_position(width: int, matcher: ClassMatcher) -> list[str] | None:
    aliased = [matcher.aliases.get(str(position), str(position)) for position in range(width)]
    is_covered = set(matcher.classes) <= set(aliased)
    return positional_classes(width, matcher.classes) if not matcher.aliases or not is_covered else aliased


def _is_list_of_numbers(kind: pa.DataType) -> bool:
    return is_list(kind) and not pa.types.is_nested(kind.value_type)


def _split_lists(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lists as JSON, Python or NumPy print them. A cell that lacks a bracket was cut short."""
    inner = pc.extract_regex(texts, r"(?s)^\[(?P<inner>.*)\]$").flatten()[0]
    inner = pc.replace_substring_regex(inner, NUMPY_SCALAR.pattern, r"\1")
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(pc.replace_substring(inner, ",", " ")))


def number_lists(table: RawTable, column: pa.ChunkedArray) -> Floats:
    """The lists as a matrix. Lists of another length than most become rows of NaN."""
    lists = column if _is_list_of_numbers(column.type) else _split_lists(_unwrapped(column))
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    width = int(np.bincount(lengths[lengths > 0], minlength=2)[1:].argmax()) + 1
    limits.CLASSES.check(width, table.name)
    limits.PROBABILITIES.check(len(table) * width, table.name)
    dtype = to_numbers(pc.list_flatten(lists.slice(0, 1))).dtype
    matrix = np.full((len(table), width), np.nan, dtype)
    start = 0
    for chunk in lists.chunks:
        whole = lengths[start : start + len(chunk)] == width
        numbers = to_numbers(pa.chunked_array(pc.list_flatten(chunk.filter(whole))))
        matrix[start : start + len(chunk)][whole] = numbers.reshape(-1, width)
        start += len(chunk)
    return matrix


def _from_objects(table: RawTable, objects: list[dict[str, float]], keys: list[str]) -> Floats:
    limits.PROBABILITIES.check(len(table) * len(keys), table.name)
    matrix = np.full((len(objects), len(keys)), np.nan)
    for row, by_class in enumerate(objects):
        with suppress(KeyError):
            matrix[row] = [by_class[key] for key in keys]
    return matrix


def _add_losers(objects: list[dict[str, float]], keys: list[str]) -> bool:
    """Of two classes, gives the rest to the one that a cell leaves out.

    False if these are no probabilities.
    """
    if not all(0 <= share <= 1 for by_class in objects for share in by_class.values()):
        return False
    for by_class in filter(None, objects):
        rest = round(1 - sum(by_class.values()), 15)
        by_class |= {key: rest for key in keys if key not in by_class}
    return True


def _winners(
    objects: list[dict[str, float]], keys: list[str], names: list[str], column: str, faults: Faults
) -> Coded:
    place = {key: code for code, key in enumerate(keys)}
    best = [place[max(each, key=each.__getitem__)] if each else len(keys) for each in objects]
    winners = Coded([*names, ""], np.array(best, np.int32))
    faults.add(winners.rows_of(""), column, lambda value: f"{shown(value)} names no class with a number")
    return winners


def parse_cell(text: str) -> Any:
    """A cell as JSON or Python prints it, or None."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        try:
            return json.loads(text)
        except ValueError:
            return ast.literal_eval(NUMPY_SCALAR.sub(r"\1", text))
    return None


def _parse_object(text: str) -> dict[str, float]:
    """The number for each class. Empty if the cell is damaged."""
    with suppress(ValueError, TypeError, LookupError, OverflowError):
        return {cell_text(key): float(number) for key, number in _pairs(parse_cell(text))}
    return {}


def _pairs(value: Any) -> Iterable[Sequence[Any]]:
    """Classes with their numbers, in the shapes that Spark, Hugging Face and fastText give them."""
    match value:
        case {"type": 1, "values": [*numbers]}:
            return enumerate(numbers)
        case {"type": 0, "size": int(size), "indices": [*at], "values": [*numbers]} | [
            int(size),
            [*at],
            [*numbers],
        ]:
            limits.CLASSES.check(size, "A sparse vector")
            return (dict.fromkeys(range(size), 0) | dict(zip(at, numbers, strict=True))).items()
        case {"label": name, "score": number}:
            return [(name, number)]
        case dict():
            return value.items()
        case [[str(), *_] as names, [float(), *_] as numbers]:
            return zip(names, numbers, strict=True)
        case [[float(), str() | int()], *_]:
            return [(name, number) for number, name in value]
    return [(item["label"], item["score"]) if isinstance(item, dict) else item for item in value]
