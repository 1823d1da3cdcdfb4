"""JSON Lines, and JSON documents of records or of columns."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from reporter.errors import InputError
from reporter.model.arrow import owned_copy
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.cells import cell_text, from_values
from reporter.readers.columns.faults import shown
from reporter.readers.columns.roles import count_roles
from reporter.readers.formats.lines import count_byte, filled_lines, listed_in_parts, pieces
from reporter.readers.formats.text import Text
from reporter.readers.series import from_arrays
from reporter.readers.table import Place, Progress, RawTable, Rejects, counted, listed, tidy_table

_ARROW_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
# Not JSON, but passed over in telling the format, so that the refusal can name their line.
_REMARKS = rb"\s*+(?:(?:#|//|```).*+\s*+)*+"
_SHAPES = (
    'Give a list of records such as {"label": 1, "score": 0.9}, or an object with a list for each column.'
)


class _RepeatedKeyError(ValueError):
    pass


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise _RepeatedKeyError(f"the key {shown(key)} occurs twice")
            seen.add(key)
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def looks_like_json(text: Text) -> bool:
    return bool(re.match(_REMARKS + rb"""(\{\s*["}']|\[\s*[\[{\]])""", text.data))


def read_json(text: Text, options: RecordOptions, progress: Progress) -> RawTable:
    try:
        if options.format == "jsonl" or _has_a_record_a_line(text):
            table = read_lines_quickly(text, progress) or read_lines_carefully(text, progress, options.frames)
        else:
            table = _read_document(text, options)
    except RecursionError as error:
        raise InputError(f"{text.name} is nested too deeply to be a table. {_SHAPES}") from error
    return replace(table, notices=text.notices)


def _has_a_record_a_line(text: Text) -> bool:
    """Whether an object opens a line straight after a line that is whole, or that was cut short."""
    opening = re.match(_REMARKS + rb"(?=\{)", text.data)
    if not opening:
        return False
    following = re.compile(rb"\}[ \t]*\n\s*[^\s,\]}]|[^,\[:\s]\n\{")
    return bool(following.search(text.data, opening.end(), 2**22))


def read_lines_quickly(text: Text, progress: Progress) -> RawTable | None:
    """The table as PyArrow parses it, or None unless every record fits the first.

    Left to infer types, PyArrow would retype ids and dates.
    """
    try:
        first = _DECODER.decode(text.first_lines(1)[0])
        schema = pa.schema({key: _arrow_type(value) for key, value in first.items()})
        parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        tables, lines, lines_done = [], [], 0
        for begin, end in pieces(text.data):
            piece = text.data[begin:end]
            # PyArrow accepts more than one object a line, and crashes on a block that opens with null.
            if not pc.match_substring_regex(piece, r"\A(\{.*\})?(\n(\{.*\})?)*\z").as_py():
                return None
            tables.append(pyarrow.json.read_json(pa.BufferReader(owned_copy(piece)), parse_options=parsing))
            lines.append(filled_lines(piece, lines_done, len(tables[-1])))
            if len(tables[-1]) != piece.count(b"\n{") + piece.startswith(b"{"):
                return None
            lines_done += count_byte(piece, b"\n")
            progress(end, len(text.data))
        table = pa.concat_tables(tables)
        table.validate(full=True)
    except (ValueError, KeyError, AttributeError, pa.ArrowException):
        return None
    return tidy_table(
        text.name, "jsonl", table.column_names, table.columns, listed_in_parts(text.name, lines)
    )


def _arrow_type(value: Any) -> pa.DataType:
    if isinstance(value, list) and value and all(type(item) is float for item in value):
        return pa.list_(pa.float64())
    return _ARROW_TYPES[type(value)]


def read_lines_carefully(text: Text, progress: Progress, frames: str | None = None) -> RawTable:
    """Reads line by line. Lists of `frames` become arrays at once, which take a quarter of the memory."""
    rows, line_numbers, rejects, number = [], [], Rejects(), 0
    for begin, end in pieces(text.data):
        for line in text.data[begin:end].decode().removesuffix("\n").split("\n"):
            number += 1
            if not line.strip():
                continue
            try:
                record = _DECODER.decode(line)
            except ValueError as error:
                reason = f"not JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
                rejects.add(f"{text.name}, line {number}: {reason}: {shown(line)}")
                continue
            if isinstance(record, dict):
                if isinstance(record.get(frames), list):
                    with suppress(ValueError):
                        record[frames] = np.array(record[frames])
                rows.append(record)
                line_numbers.append(number)
            else:
                rejects.add(f"{text.name}, line {number}: not a JSON object: {shown(line)}")
        progress(end, len(text.data))
    if not rows:
        raise InputError(f"{rejects.examples[0]}. Each line must be an object with a key for each column.")
    table = _from_records(text.name, "jsonl", rows, listed(text.name, "line", line_numbers), frames)
    return replace(table, rejects=rejects)


def _from_records(
    name: str, format: str, rows: Sequence[dict[str, Any]], place: Place, frames: str | None = None
) -> RawTable:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    limits.COLUMNS.check(len(keys), name)

    def column(key: str) -> pa.ChunkedArray:
        values = [row.get(key) for row in rows]
        return (from_arrays(values) if key == frames else None) or from_values(values)

    return tidy_table(name, format, keys, [*map(column, keys)], place)


def _read_document(text: Text, options: RecordOptions) -> RawTable:
    name, source = text.name, text.data.decode()
    try:
        document = _DECODER.decode(source)
    except json.JSONDecodeError as error:
        near = shown(source[error.pos : error.pos + 30].partition("\n")[0])
        advice = (
            " If the file has a record on each line, add --format jsonl." if error.msg == "Extra data" else ""
        )
        where = f"{name}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{where}: not JSON ({error.msg}) at {near}.{advice}") from error
    except ValueError as error:
        raise InputError(f"{name}: {error}.") from error
    if _is_list_of(dict, document):
        return _from_records(name, "json", document, lambda row: _place_of_record(name, source, row))
    if _is_list_of(list, document) and document:
        document = {"columns": document[0], "data": document[1:]}
    if not isinstance(document, dict) or not document:
        raise InputError(f"{name} is JSON, but not a table. {_SHAPES}")
    return _from_object(name, document, options)


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _place_of_record(name: str, source: str, row: int) -> str:
    position = 0
    for _ in range(row):
        position = _DECODER.raw_decode(source, source.index("{", position))[1]
    line = source.count("\n", 0, source.index("{", position)) + 1
    return f"{name}, line {line}, record {row + 1}"


def _from_object(name: str, document: dict[str, Any], options: RecordOptions) -> RawTable:
    """Reads every orient of pandas' to_json, and records or columns that stand beside facts about the run."""
    place = counted(name, "record", 1)
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if "columns" in lists and _is_list_of(list, lists.get("data")):
        header = [cell_text(title) for title in lists["columns"]]
        for row, cells in enumerate(lists["data"]):
            if len(cells) != len(header):
                raise InputError(f"{place(row)}: {len(cells)} values where there are {len(header)} columns.")
        columns = [from_values([cells[at] for cells in lists["data"]]) for at in range(len(header))]
        if len(lists.get("index", ())) == len(lists["data"]):
            header, columns = ["", *header], [from_values(lists.get("index", [])), *columns]
        return tidy_table(name, "json", header, columns, place)
    of_records = [rows for rows in lists.values() if rows and _is_list_of(dict, rows)]
    if of_records and count_roles(lists, options) < 2:
        if len(of_records) > 1:
            raise InputError(f"{name} holds several lists of records. Save the one to evaluate by itself.")
        return _from_records(name, "json", of_records[0], place)
    if all(isinstance(value, dict) for value in document.values()):
        inner = list(dict.fromkeys(key for value in document.values() for key in value))
        if count_roles(inner[:1000], options) > count_roles(list(document)[:1000], options):
            return _from_records(name, "json", [{"": key, **row} for key, row in document.items()], place)
        limits.COLUMNS.check(len(document), name)
        columns = [from_values([column.get(key) for key in inner]) for column in document.values()]
        return tidy_table(name, "json", ["", *document], [from_values(inner), *columns], place)
    if not lists or count_roles(lists, options) < min(count_roles(document, options), 2):
        return _from_records(name, "json", [document], place)
    if len({len(values) for values in lists.values()}) > 1:
        lengths = ", ".join(f"{key!r} has {len(values):,}" for key, values in list(lists.items())[:8])
        raise InputError(
            f"{name}: the columns differ in length: {lengths}. Each needs a value for every sample."
        )
    return tidy_table(name, "json", list(lists), [from_values(values) for values in lists.values()], place)
