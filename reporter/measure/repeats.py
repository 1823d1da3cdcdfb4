"""Finding that the same sample stands in several rows: one text tried ten times, or repeated folds."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.measure.text_columns import encode_together
from reporter.model.labels import name_key
from reporter.model.samples import Answers, Rows

# A number of this name may also start again in each fold or shard, so the labels must bear it out.
_NUMBERING = re.compile(
    r"id|uid|key|row|idx|index|编号|样本编号|序号"
    r"|(row|sample|example|item|instance|case|obs|orig|original|source|image|question)(id|idx|index|no|num|number)"
)
_CONTENT = re.compile(
    r"(input|source|orig|original)?(text|sentence|prompt|question|query|input|review|content|comment|message"
    r"|tweet|ticket|utt|utterance|file|path|wav|audio|clip|image|img|url|smiles|文本|句子|问题|内容|文件)"
    r"(id|name|path|file|名)?"
)
_SENTENCE = re.compile(r"(\S+\s+){3}\S|[一-鿿]{8}")
_GLANCE = 10
_FEWEST_SAMPLES, _FEWEST_SOURCES = 5, 20
# Any collection of texts has a few twice. That is no design, and hardly narrows an interval.
_LEAST_ROWS_FOR_EACH = 1.15
_LARGEST_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Repeats:
    """The rows that hold the same sample.

    `codes` numbers each row's sample, from 0, by its value in `column`.
    """

    column: str
    codes: Rows
    labels_agree: bool

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def repeated_samples(columns: Mapping[str, pa.ChunkedArray], labels: Answers) -> Repeats | None:
    """The repeats in the first column that holds a sample's id, file or text, and has many twice or more."""
    for name, column in columns.items():
        is_content = bool(_CONTENT.fullmatch(name_key(name)))
        if not (is_content or numbers_samples(name) or _holds_sentences(column)):
            continue
        if not may_repeat(column):
            continue
        codes = codes_with_empty_apart(column)[1]
        sizes = np.bincount(codes)
        if len(codes) < _LEAST_ROWS_FOR_EACH * len(sizes) or len(sizes) < _FEWEST_SAMPLES:
            continue
        # One phrase that most positives share is their class, and not one sample.
        if sizes.max() > max(_LARGEST_SHARE * len(codes), 2 * sizes.mean()):
            continue
        agree = labels_agree(codes, labels)
        if (agree and (len(sizes) >= _FEWEST_SOURCES or not _holds_sentences(column))) or (
            is_content and len(sizes) >= _FEWEST_SOURCES
        ):
            return Repeats(name, codes, agree)
    return None


def numbers_samples(column: str) -> bool:
    """Whether a column of this name would give each sample its number."""
    return bool(_NUMBERING.fullmatch(name_key(column)))


def codes_with_empty_apart(column: pa.ChunkedArray) -> tuple[list[str], Rows]:
    """The values in order, and each row's place among them. Each empty cell is a value of its own."""
    cells, codes = encode_together([column])
    filled = cells.filter(pc.not_equal(cells, "")).sort()
    codes = np.array(pc.index_in(cells, filled).fill_null(-1))[codes]
    empty = np.flatnonzero(codes < 0)
    codes[empty] = len(filled) + np.arange(len(empty))
    return [*filled.to_pylist(), *([""] * len(empty))], codes


def labels_agree(codes: Rows, labels: Answers) -> bool:
    """Whether rows that share a code share their label too, far more often than by chance."""
    if labels.ndim == 2:
        labels = np.unique(np.packbits(labels, axis=1), axis=0, return_inverse=True)[1].ravel()
    one_of_each = np.empty(int(codes.max()) + 1, labels.dtype)
    one_of_each[codes] = labels
    by_chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
    differing = np.count_nonzero(one_of_each[codes] != labels)
    return bool(differing <= 0.2 * by_chance * (len(codes) - len(one_of_each)))


def _holds_sentences(column: pa.ChunkedArray) -> bool:
    top = column[:_GLANCE].to_pylist()
    return 2 * sum(bool(_SENTENCE.search(cell[:200])) for cell in top) > len(top)


def may_repeat(column: pa.ChunkedArray) -> bool:
    """Whether a draw of rows has a value twice. It would have about twenty, if many samples were repeated."""
    size = 12 * math.isqrt(len(column))
    if size < len(column):
        column = column.take(np.sort(np.random.default_rng(0).choice(len(column), size, replace=False)))
    return bool(len(pc.unique(column.cast(pa.large_string()))) < len(column))
