"""Parquet files."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from reporter.errors import InputError
from reporter.readers import limits
from reporter.readers.formats.content import Content
from reporter.readers.table import Progress, RawTable, counted, tidy_table

_VALUES_IN_A_BATCH = 2**20
_COLUMNS_AT_ONCE = 16


def read_parquet(content: Content, progress: Progress) -> RawTable:
    name, size = content.name, content.stream.seek(0, 2)
    try:
        file = pyarrow.parquet.ParquetFile(
            content.stream, pre_buffer=False, buffer_size=2**16, page_checksum_verification=True
        )
        table = _read_columns(name, file, lambda share: progress(int(size * share), size))
        columns = _range_index(table) + list(zip(table.column_names, table.columns, strict=True))
    except (MemoryError, InputError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{name} is not a whole Parquet file ({str(error).strip()}). Write or copy it again."
        ) from error
    # pandas writes its index last; other formats have it first.
    columns.sort(key=lambda column: column[0] != "__index_level_0__")
    header, values = [title for title, _ in columns], [column for _, column in columns]
    return tidy_table(name, "parquet", header, values, counted(name, "row", 1))


def _read_columns(name: str, file: Any, tell_share: Callable[[float], None]) -> pa.Table:
    """Reads a few columns at a time: decoding a thousand side by side takes several times their size."""
    schema, batch_rows = file.schema_arrow, _batch_rows(name, file.metadata)
    if len(set(schema.names)) < len(schema.names):
        # Refused further on, as in every format.
        return schema.empty_table()
    columns, cells, unpacked = [], 0, 0
    for start in range(0, len(schema), _COLUMNS_AT_ONCE):
        names = schema.names[start : start + _COLUMNS_AT_ONCE]
        batches = []
        for batch in file.iter_batches(batch_rows, columns=names, use_threads=False):
            batch.validate(full=True)
            batches.append(batch)
            cells, unpacked = cells + len(batch) * len(names), unpacked + batch.nbytes
            limits.UNPACKED_BYTES.check(unpacked, name)
            tell_share(cells / max(file.metadata.num_rows * len(schema), cells, 1))
        columns += [
            pa.chunked_array([batch[title] for batch in batches], schema.field(title).type) for title in names
        ]
    pa.default_memory_pool().release_unused()
    return pa.Table.from_arrays(columns, schema=schema)


def _batch_rows(name: str, metadata: Any) -> int:
    """How many rows to read at once. It holds the footer to the limits before any data is read."""
    limits.ROWS.check(metadata.num_rows, name)
    limits.COLUMNS.check(metadata.num_columns, name)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups), name)
    parts = [group.column(index) for group in groups for index in range(group.num_columns)]
    fractions = sum(part.num_values for part in parts if part.physical_type in ("FLOAT", "DOUBLE"))
    # A score and a duration for each row are no class probabilities.
    limits.PROBABILITIES.check(fractions - 2 * metadata.num_rows, name)
    values_in_a_cell = sum(part.num_values for part in parts) / max(
        metadata.num_rows * metadata.num_columns, 1
    )
    return int(min(max(_VALUES_IN_A_BATCH / max(values_in_a_cell, 1), 64), 2**16))


def _range_index(table: pa.Table) -> list[tuple[str, pa.ChunkedArray]]:
    """The index that pandas left out of the columns.

    pandas keeps an index of evenly spaced integers in the metadata alone, even when it is named id.
    """
    try:
        index = table.schema.pandas_metadata["index_columns"][0]
        span = range(index["start"], index["stop"], index["step"])
        if len(span) == len(table) and index["name"] not in table.column_names:
            return [
                (str(index["name"] or ""), pa.chunked_array([np.arange(span.start, span.stop, span.step)]))
            ]
    except (TypeError, LookupError, ValueError, OverflowError):
        return []
    return []
