"""The part of each cell that --group-pattern takes as its group."""

import hashlib
import re
from contextlib import suppress
from threading import Lock

import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cached

from reporter.measure.repeats import may_repeat
from reporter.measure.text_columns import encode_together
from reporter.model.criteria import first_match
from reporter.model.fingerprint import text_blocks

_BLOCK_ROWS = 2**14
# Letters, sets, \d, \w, anchors and repeats. On ASCII, Arrow's quicker engine reads them as Python does.
_COMMON_SYNTAX = re.compile(r"(?:[\w\-/@ .^$|*+?\[\]]|\\[dw./-]|\{[1-9]\d*(?:,(?:[1-9]\d*)?)?\})+", re.ASCII)


def _content_key(cells: pa.ChunkedArray, pattern: str) -> tuple[bytes, str]:
    digest = hashlib.sha256()
    for block in text_blocks(cells):
        digest.update(block)
    return digest.digest(), pattern


# The reader checks a column that is then measured, and a million matches take longer than all its metrics.
@cached(LRUCache(maxsize=1), key=_content_key, lock=Lock())
def matched(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    """The first match in each cell, or "" where there is none."""
    if _COMMON_SYNTAX.fullmatch(pattern) and _is_plain_ascii(texts := cells.cast(pa.large_string())):
        with suppress(pa.ArrowInvalid):
            return pc.extract_regex(texts, f"(?P<group>{pattern})").flatten()[0].fill_null("")
    if not may_repeat(cells):
        return _match_each(cells, pattern)
    distinct, codes = encode_together([cells])
    return _match_each(distinct, pattern).take(codes)


def _is_plain_ascii(texts: pa.ChunkedArray) -> bool:
    return bool(pc.all(pc.ascii_is_printable(texts)).as_py())


def _match_each(cells: pa.Array | pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    blocks = (cells.slice(start, _BLOCK_ROWS).to_pylist() for start in range(0, len(cells), _BLOCK_ROWS))
    return pa.chunked_array((first_match(pattern, block) for block in blocks), pa.large_string())
