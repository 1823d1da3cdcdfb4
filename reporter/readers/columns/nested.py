"""Values inside a column of JSON objects, which an option reaches as `column.key`."""

import re
from dataclasses import replace
from typing import Any

from reporter.errors import InputError, suggest
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers.ambiguity import take
from reporter.readers.cells import cell_text, from_values, is_text, to_text
from reporter.readers.columns.labels import encode_any, fold
from reporter.readers.columns.roles import Roles, columns_like
from reporter.readers.columns.vectors import parse_cell
from reporter.readers.table import RawTable

_CELLS_TRIED = 50
# A language model often wraps its JSON as Markdown code.
_FENCE = re.compile(r"\A```\w*\s*|\s*```\Z")


def with_nested_columns(table: RawTable, options: RecordOptions) -> RawTable:
    """The table with a column for each such path that the options name. A row that lacks the key is empty."""
    named = [
        options.label,
        options.prediction,
        options.score,
        options.frames,
        options.duration,
        options.weight,
    ]
    added = {}
    for path in filter(None, (*named, *options.ids, *options.groups, *options.slices, *options.split_by)):
        outer = [name for name in table.columns if path.startswith(f"{name}.")]
        if outer and not columns_like(path, table.columns):
            column = max(outer, key=len)
            added[path] = from_values(_values_at(table, column, path[len(column) + 1 :].split(".")))
    return replace(table, columns=table.columns | added) if added else table


def _values_at(table: RawTable, column: str, keys: list[str]) -> list[Any]:
    values = _objects(table, column)
    for key in keys:
        parts = [
            dict(zip(map(str, range(len(v))), v, strict=True)) if isinstance(v, list) else v for v in values
        ]
        objects = [part if isinstance(part, dict) else {} for part in parts]
        if not any(key in each for each in objects):
            known = dict.fromkeys(str(name) for each in objects[:_CELLS_TRIED] for name in each)
            raise InputError(f"{table.name}: column {column!r} has no key {key!r}. {suggest(key, known)}")
        values = [each.get(key) for each in objects]
    return values


def _objects(table: RawTable, column: str, rows: int | None = None) -> list[Any]:
    return [parse_cell(_FENCE.sub("", cell)) for cell in to_text(table.columns[column][:rows]).to_pylist()]


def ask_about_nested_answer(table: RawTable, roles: Roles, options: RecordOptions) -> None:
    """Where the predictions are objects and just one of their keys holds classes, that is the answer."""
    column = roles.prediction
    if column is None or not (is_text(kind := table.columns[column].type) or kind.num_fields):
        return
    top = to_text(table.columns[column][:_CELLS_TRIED]).to_pylist()
    if 2 * sum(cell.startswith(("{", "```")) for cell in top) <= len(top):
        return
    objects = [each for each in _objects(table, column, _CELLS_TRIED) if isinstance(each, dict)]
    # A pipeline's label with its score is read whole, as it also gives the probabilities.
    if all(each.keys() == {"label", "score"} for each in objects):
        return
    classes = {fold(name) for name in encode_any(table, roles.label).present()}
    keys = [
        key
        for key in dict.fromkeys(key for each in objects for key in each)
        if fold(str(key)) not in classes
        and 2 * sum(fold(cell_text(each.get(key))) in classes for each in objects) > len(objects)
    ]
    if len(keys) == 1:
        path = f"{column}.{keys[0]}"
        said = Notice("answer_found", {"path": path})
        take(
            replace(options, as_is=()),
            Notice("decisions_unused", {"column": path}),
            {"prediction": path},
            said,
        )
