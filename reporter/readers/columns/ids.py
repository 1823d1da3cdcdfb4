"""One id for each sample, from one column or several."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError
from reporter.model.fingerprint import text_hashes
from reporter.readers.cells import is_empty, to_text
from reporter.readers.columns.faults import shown
from reporter.readers.table import RawTable


class RepeatedIdsError(InputError):
    """The `columns` of the `table` give two rows one id. `fault` says where."""

    def __init__(self, fault: str, advice: str, table: RawTable, columns: Sequence[str]) -> None:
        super().__init__(f"{fault} {advice}".rstrip())
        self.fault, self.table, self.columns = fault, table, tuple(columns)

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        """Another process gets only the message."""
        return InputError, (str(self),)


def make_ids(table: RawTable, columns: Sequence[str]) -> pa.ChunkedArray:
    """Each row's id.

    Several columns are joined by "|", which is escaped within a part. With no part at all, an id is "".
    """
    parts = [to_text(table.columns[name]) for name in columns]
    if len(parts) == 1:
        return parts[0]
    escaped = [pc.replace_substring(pc.replace_substring(part, "\\", "\\\\"), "|", "\\|") for part in parts]
    joined = pc.binary_join_element_wise(*escaped, "|")
    return pc.if_else(pc.equal(joined, "|" * (len(parts) - 1)), "", joined)


def refuse_duplicates(
    ids: pa.ChunkedArray, where: Callable[[int], str], advice: str, table: RawTable, columns: Sequence[str]
) -> None:
    """Refuses ids that occur twice. Empty ones pass, as their rows are invalid for another reason."""
    if _all_differ(ids):
        return
    codes = np.concatenate([chunk.indices for chunk in pc.dictionary_encode(ids).chunks])
    first_rows = np.unique(codes, return_index=True)[1][codes]
    repeats = np.flatnonzero((first_rows != np.arange(len(ids))) & ~is_empty(ids))
    if len(repeats):
        row = int(repeats[0])
        value = ids[row].as_py()
        count = "" if len(repeats) == 1 else f" In all, {len(repeats):,} rows repeat an id."
        first = where(int(first_rows[row]))
        fault = f"{where(row)}: duplicate id {shown(value)}, first seen at {first}.{count}"
        raise RepeatedIdsError(fault, advice, table, columns)


def _all_differ(ids: pa.ChunkedArray) -> bool:
    """Whether their hashes do. Sorting those takes a fifth of the memory that a table of the ids would."""
    hashes = text_hashes(ids)
    hashes.sort()
    return bool((hashes[1:] != hashes[:-1]).all())
