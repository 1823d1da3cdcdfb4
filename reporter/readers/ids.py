"""One id for each sample, from one column or several."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError
from reporter.readers.arrow import is_empty, take, text_scalar, to_flags, to_numpy
from reporter.readers.cells import to_text
from reporter.readers.faults import shown
from reporter.readers.table import Table


def make_ids(table: Table, columns: Sequence[str]) -> pa.ChunkedArray:
    """Several columns are joined by "|", which is escaped within a part. With no part at all, an id is ""."""
    parts = [to_text(table.columns[name]) for name in columns]
    if len(parts) == 1:
        return parts[0]
    escaped = [pc.replace_substring(pc.replace_substring(part, "\\", "\\\\"), "|", "\\|") for part in parts]
    joined = pc.binary_join_element_wise(*escaped, text_scalar("|"))
    return pc.if_else(pc.equal(joined, text_scalar("|" * (len(parts) - 1))), text_scalar(""), joined)


def refuse_duplicates(ids: pa.ChunkedArray, where: Callable[[int], str], advice: str) -> None:
    """Empty ids are no duplicates: those rows are invalid for another reason."""
    if to_flags(pc.less(ids[:-1], ids[1:])).all() or pc.count_distinct(ids).as_py() == len(ids):
        return
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in pc.dictionary_encode(ids).chunks]))
    first_rows = np.unique(codes, return_index=True)[1][codes]
    repeats = np.flatnonzero((first_rows != np.arange(len(ids))) & ~is_empty(ids))
    if len(repeats):
        row, value = int(repeats[0]), take(ids, repeats[:1])[0].as_py()
        count = "" if len(repeats) == 1 else f" In all, {len(repeats):,} rows repeat an id."
        raise InputError(
            f"{where(row)}: duplicate id {shown(value)}, first seen at {where(int(first_rows[row]))}.{count} "
            f"{advice}"
        )
