"""A folder of part files, as Spark writes a table."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import msgspec
import pyarrow as pa

from reporter.errors import InputError, quoted_list
from reporter.model.labels import natural_key
from reporter.readers import limits
from reporter.readers.cells import to_text
from reporter.readers.formats.content import Content, located, open_content, shown_name
from reporter.readers.table import Progress, RawTable, Rejects, end_to_end, silent

_PART = re.compile(r"part[-._]\w")
_TRANSACTION = re.compile(r"-tid-(\d+)-")
_QUOTED_CELL = re.compile(rb'(?<![^\n,;|\t])"(?:[^"\\]|\\["\\])*+"(?![^\r\n,;|\t])')
_MISSING = "__HIVE_DEFAULT_PARTITION__"
_NOT_JUST_PARTS = {
    "_temporary": "is still being written, or its job failed (it has a _temporary folder). Write it again",
    "_delta_log": "is a Delta table, whose parts include rows that were replaced. Write it as plain Parquet",
}


@dataclass(frozen=True)
class _Part:
    """One part file. `partition` has the columns that folders such as region=north give to all its rows."""

    path: Path
    partition: dict[str, str]


class _Commit(msgspec.Struct):
    """What Databricks lists in _committed_ID once a write has succeeded."""

    added: list[str] = []
    removed: list[str] = []


def is_part(name: str) -> bool:
    return bool(_PART.match(Path(name).name))


def read_folder(
    folder: Path, read_part: Callable[[Content], RawTable], progress: Progress
) -> tuple[RawTable, str]:
    """The parts end to end, and a checksum of them all."""
    name = shown_name(folder)
    try:
        parts = list(_parts(located(folder), {}))
        sizes = [part.path.stat().st_size for part in parts]
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    if not parts:
        raise InputError(
            f"{name} is a folder with no part files of a finished write, such as part-00000.parquet. "
            "Give the name of a file."
        )
    total = sum(sizes)
    limits.UNPACKED_BYTES.check(total, name)
    tables, digest = [], hashlib.sha256()
    rows = unpacked = 0
    for part, done in zip(parts, accumulate(sizes), strict=True):
        with open_content(part.path, silent) as content:
            digest.update(ascii((content.sha256, part.partition)).encode())
            # A task with no rows leaves an empty file.
            if content.stream.read(1):
                content.stream.seek(0)
                table = _with_partition(read_part(content), part.partition)
                tables.append(table)
                rows += len(table)
                unpacked += sum(column.nbytes for column in table.columns.values())
        limits.ROWS.check(rows, name)
        limits.UNPACKED_BYTES.check(unpacked, name)
        progress(done, total)
    if not tables:
        raise InputError(f"{name} has no rows of data.")
    return _concatenated(name, tables), digest.hexdigest()


def with_doubled_quotes(csv: bytes) -> bytes:
    """The text with Spark's escapes as those of CSV.

    Spark puts a backslash before a quote or backslash in a quoted cell. Other CSV stays as it is.
    """
    if b'\\"' not in csv or b'"' in _QUOTED_CELL.sub(b"", csv):
        return csv
    return _QUOTED_CELL.sub(lambda cell: re.sub(rb'\\(\\)|\\(")', rb"\1\2\2", cell[0]), csv)


def _parts(folder: Path, partition: dict[str, str]) -> Iterator[_Part]:
    name = shown_name(folder)
    entries = sorted(folder.iterdir(), key=lambda entry: natural_key(entry.name))
    suffixes = {entry.suffix for entry in entries if _PART.match(entry.name)}
    if suffixes & {".orc", ".avro"}:
        raise InputError(f"{name} holds ORC or Avro files. Write it as Parquet, CSV or JSON.")
    void = _uncommitted(entries)
    for entry in (entry for entry in entries if entry.name not in void):
        column, equals, value = shown_name(entry.name).partition("=")
        if entry.name in _NOT_JUST_PARTS:
            raise InputError(f"{name} {_NOT_JUST_PARTS[entry.name]}.")
        if entry.is_dir():
            if equals:
                yield from _parts(
                    entry, partition | {unquote(column): "" if value == _MISSING else unquote(value)}
                )
        elif _PART.match(entry.name):
            yield _Part(entry, partition)
        elif entry.suffix in suffixes and not entry.name.startswith(("_", ".")):
            raise InputError(
                f"{name} holds {shown_name(entry.name)} beside its part files. "
                "If it is one of them, start its name with part-. If not, move it away."
            )


def _uncommitted(entries: list[Path]) -> set[str]:
    """The parts that Databricks leaves lying: of a failed write or task, and those that were overwritten.

    Its VACUUM removes the markers of old writes, whose parts then count.
    """
    names = {entry.name for entry in entries}
    commits = {entry.name: _commit(entry) for entry in entries if entry.name.startswith("_committed_")}
    void = {name for commit in commits.values() for name in commit.removed}
    for name in names:
        if found := _TRANSACTION.search(name):
            commit = commits.get(f"_committed_{found[1]}")
            if name not in commit.added if commit else f"_started_{found[1]}" in names:
                void.add(name)
    return void


def _commit(marker: Path) -> _Commit:
    try:
        return msgspec.json.decode(marker.read_bytes(), type=_Commit)
    except msgspec.DecodeError:
        raise InputError(
            f"{shown_name(marker)} lists the parts that count, and cannot be read. Copy the folder again."
        ) from None


def _with_partition(table: RawTable, partition: dict[str, str]) -> RawTable:
    added = {
        column: pa.chunked_array([pa.repeat(value, len(table))])
        for column, value in partition.items()
        if column not in table.columns
    }
    return replace(table, columns=table.columns | added)


def _concatenated(name: str, tables: list[RawTable]) -> RawTable:
    filled = [table for table in tables if len(table)] or tables[:1]
    return replace(
        filled[0],
        name=name,
        columns={title: _whole_column(title, filled) for title in _titles(filled)},
        place=end_to_end([table.place for table in filled], map(len, filled)),
        rejects=sum((table.rejects for table in tables), Rejects()),
        notices=tuple(notice for table in tables for notice in table.notices),
    )


def _titles(tables: list[RawTable]) -> list[str]:
    titles = list(dict.fromkeys(title for table in tables for title in table.columns))
    # Row numbers are recognised only in a part where they start at 0 or 1.
    if not all("index" in table.columns for table in tables):
        titles = [title for title in titles if title != "index"]
    for table in tables:
        lacking = [title for title in titles if title not in table.columns]
        # JSON leaves out the key of a missing value.
        if lacking and table.format != "jsonl":
            raise InputError(
                f"{table.name} lacks {quoted_list(lacking)}, which other parts have. "
                "Every part needs the same columns."
            )
    return titles


def _whole_column(title: str, tables: list[RawTable]) -> pa.ChunkedArray:
    pieces = [
        table.columns.get(title, pa.chunked_array([pa.nulls(len(table), pa.string())])) for table in tables
    ]
    if len({piece.type for piece in pieces}) > 1:
        pieces = [to_text(piece) for piece in pieces]
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pieces[0].type)
