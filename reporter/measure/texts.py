"""The words of a column of free text, and which rows hold each. It loads PyArrow.

A word is a run of letters and digits, whatever their case. In scripts that are written without spaces, such
as Chinese, every run of two or three characters counts as one.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.measure.disclosure import Shown, masked_cells, some_values
from reporter.model.samples import Flags, Floats, Rows

# Thai and Lao, kana, and Han.
_UNSPACED = "\u0e01-\u0edf\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_SEVERAL_WORDS = re.compile(rf"[^\W\d_]{{2}}\S*\s+\S*[^\W\d_]|[{_UNSPACED}]{{4}}")
_FILE = re.compile(r"[^\n]*[/\\][^\n]*\.\w{2,4}|\S*\.[a-z]\w{2,3}")
_BREAK, _LETTER, _CHARACTER = 0, 1, 2
_MOST_WORDS = 20_000
_CHARACTERS_SAMPLED = 1_500_000
# A row's place in its block fits in 16 bits, and a block's arrays in the processor's cache.
_ROWS_IN_A_BLOCK, _CHARACTERS_IN_A_BLOCK = 2**16, 500_000


def is_free_text(cells: pa.ChunkedArray) -> bool:
    values = [text for text in some_values(cells) if text]
    texts = sum(bool(_SEVERAL_WORDS.search(text)) and not _FILE.fullmatch(text) for text in values)
    return len(values) > 1 and 2 * texts >= len(values)


def lengths_of(cells: pa.ChunkedArray) -> Rows:
    """Each text's length in characters."""
    return np.asarray(pc.utf8_length(cells.cast(pa.large_string())).to_numpy())


def holding(cells: pa.ChunkedArray, phrase: str) -> Flags:
    """The rows whose text has this word, or these words in a row."""
    edge = rf"[^\pL\pN\pM]|[{_UNSPACED}]"
    quoted = r"\s+".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word) for word in phrase.split())
    start = f"(?:^|{edge})" if _kind(phrase[0]) == _LETTER else ""
    end = f"(?:$|{edge})" if _kind(phrase[-1]) == _LETTER else ""
    found = pc.match_substring_regex(cells.cast(pa.large_string()), start + quoted + end, ignore_case=True)
    return np.asarray(found.to_numpy(), bool)


@dataclass(frozen=True, eq=False)
class _Block:
    """The index of some rows.

    Of the rows from `first` to `end`, those that hold word k are `rows[starts[k] : starts[k + 1]]`.
    """

    first: int
    end: int
    starts: Rows
    rows: NDArray[np.uint16]


@dataclass(frozen=True, eq=False)
class WordIndex:
    """The common `words` of a column. It takes two bytes for each word of each row."""

    words: list[str]
    blocks: list[_Block]

    @classmethod
    def of(cls, cells: pa.ChunkedArray, fewest_rows: int) -> "WordIndex":
        cells = cells.cast(pa.large_string())
        lengths = lengths_of(cells)
        vocabulary = _Vocabulary.of(cells, lengths, fewest_rows)
        blocks, every = [], np.arange(1, len(vocabulary.words) + 2, dtype=np.int32) << 16
        for first, end in _block_bounds(lengths) if vocabulary.words else ():
            entries = _distinct(vocabulary.entries(_Characters.of(cells[first:end], lengths[first:end])))
            starts = np.searchsorted(entries, every).astype(np.int32)
            blocks.append(_Block(first, end, starts - starts[0], entries[starts[0] :].astype(np.uint16)))
        return cls(vocabulary.words, blocks)

    def rows_with(self, word: int) -> Rows:
        parts = (
            each.first + each.rows[slice(*each.starts[word : word + 2])].astype(int) for each in self.blocks
        )
        return np.concatenate(list(parts))

    def sums(self, values: Floats) -> Floats:
        """For each word, the sum over its rows of `values`, which has a row for each."""
        from scipy.sparse import csr_array

        totals = np.zeros((len(self.words), values.shape[1]))
        ones = np.ones(max((len(block.rows) for block in self.blocks), default=0), values.dtype)
        for block in self.blocks:
            part = values[block.first : block.end]
            entries = ones[: len(block.rows)], block.rows.astype(np.int32), block.starts
            totals += csr_array(entries, (len(self.words), len(part))) @ part
        return totals


def _block_bounds(lengths: Rows) -> Iterator[tuple[int, int]]:
    fill = np.cumsum(np.maximum(lengths + 1, _CHARACTERS_IN_A_BLOCK // _ROWS_IN_A_BLOCK + 1))
    firsts = np.flatnonzero(np.diff(fill // _CHARACTERS_IN_A_BLOCK, prepend=-1))
    return pairwise([*firsts.tolist(), len(lengths)])


def _distinct(numbers: Rows) -> Rows:
    numbers = np.sort(numbers)
    return numbers.compress(np.r_[True, numbers[1:] != numbers[:-1]]) if len(numbers) else numbers


def _kind(character: str) -> int:
    if unicodedata.category(character)[0] not in "LNM":
        return _BREAK
    return _CHARACTER if _IS_UNSPACED.match(character) else _LETTER


@cache
def _ascii_letters() -> bytes:
    return bytes(ord(chr(code).lower()) if chr(code).isalnum() and code < 128 else 0 for code in range(256))


@cache
def _tables() -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """The kind and the lower case of each code point of the basic plane. The last stands for all beyond."""
    characters = list(map(chr, range(2**16)))
    lowered = np.array([ord(each.lower()[0]) for each in characters], np.uint32)
    return np.array(list(map(_kind, characters)), np.uint8), lowered


@dataclass(frozen=True, eq=False)
class _Characters:
    """Texts as one array of code points, with a break after each. `rows` has each character's text."""

    points: NDArray[np.uint8] | NDArray[np.uint32]
    kinds: NDArray[np.uint8]
    rows: NDArray[np.int32]

    @classmethod
    def of(cls, texts: pa.ChunkedArray, lengths: Rows) -> "_Characters":
        joined = " ".join([*texts.to_pylist(), ""])
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths + 1)
        if joined.isascii():
            letters = np.frombuffer(joined.encode().translate(_ascii_letters()), np.uint8)
            return cls(letters, (letters > 0).view(np.uint8), rows)
        points = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
        return cls(points, _tables()[0].take(points, mode="clip"), rows)

    def words(self) -> tuple[pa.Array, Rows]:
        """Each word that stands between breaks, as UTF-32, and its row."""
        is_letter = self.kinds == _LETTER
        starts, ends = np.flatnonzero(np.diff(is_letter, prepend=False)).reshape(-1, 2).T
        letters = self.points[is_letter]
        letters = letters.astype(np.uint32) if letters.itemsize == 1 else _tables()[1][letters]
        offsets = np.r_[0, np.cumsum(ends - starts) * 4]
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(letters)]
        return pa.Array.from_buffers(pa.large_binary(), len(starts), buffers), self.rows[starts]

    def runs(self, length: int) -> tuple[Rows, Rows]:
        """Each run of so many characters of an unspaced script, as one number, and how many rows have it."""
        count = max(0, len(self.points) - length + 1)
        is_unspaced = [self.kinds[step : step + count] == _CHARACTER for step in range(length)]
        starts = np.flatnonzero(np.logical_and.reduce(is_unspaced))
        numbers = np.zeros(len(starts), np.int64)
        for step in range(length):
            numbers = numbers << 16 | self.points[step:][starts]
        return _rows_of_each(numbers, self.rows[starts])


@dataclass(frozen=True, eq=False)
class _PairTable:
    """Gives a number for each of some pairs of small numbers, and 0 for any other. It beats hashing."""

    of_first: Rows
    of_second: Rows
    numbers: NDArray[np.int16]

    @classmethod
    def of(cls, firsts: Rows, seconds: Rows, numbers: Rows) -> "_PairTable":
        of_first, of_second = np.zeros((2, 2**16), np.intp)
        rows, columns = np.unique(firsts), np.unique(seconds)
        of_second[columns] = 1 + np.arange(len(columns))
        of_first[rows] = (1 + np.arange(len(rows))) * (1 + len(columns))
        table = np.zeros((1 + len(rows)) * (1 + len(columns)), np.int16)
        table[of_first[firsts] + of_second[seconds]] = numbers
        return cls(of_first, of_second, table)

    def __call__(self, firsts: Rows, seconds: Rows) -> NDArray[np.int16]:
        cells = self.of_first.take(firsts, mode="clip")
        cells += self.of_second.take(seconds, mode="clip")
        return self.numbers.take(cells, mode="clip")


@dataclass(frozen=True, eq=False)
class _Vocabulary:
    """The common words of a column.

    `words` has the `spaced` ones, then triples, then pairs: the longer first, so that it wins a tie.
    `pairs` takes two characters, and `triples` a pair and a character. Both count the words from 1.
    """

    words: list[str]
    spaced: pa.Array
    pairs: _PairTable
    triples: _PairTable

    @classmethod
    def of(cls, cells: pa.ChunkedArray, lengths: Rows, fewest_rows: int) -> "_Vocabulary":
        """The vocabulary, taken from a sample of a large column.

        No part of an address or a phone number is a word.
        """
        share = min(1.0, _CHARACTERS_SAMPLED / max(1, int(lengths.sum())))
        if share < 1:
            count = max(1, round(share * len(cells)))
            cells = cells.take(np.sort(np.random.default_rng(0).choice(len(cells), count, replace=False)))
            fewest_rows = max(2, int(0.7 * share * fewest_rows))
        texts = masked_cells(cells, Shown.MASKED)
        characters = _Characters.of(texts, lengths_of(texts))
        words, rows = characters.words()
        encoded = words.dictionary_encode()
        counted = [_rows_of_each(encoded.indices.to_numpy(), rows), *map(characters.runs, (3, 2))]
        counts = np.sort(np.concatenate([counts for _, counts in counted]))
        least = max(fewest_rows, counts[-_MOST_WORDS - 1] + 1 if len(counts) > _MOST_WORDS else 0)
        places, threes, twos = (keys[counts >= least] for keys, counts in counted)
        spaced, threes, twos = encoded.dictionary.take(places), _points(threes, 3), _points(twos, 2)
        spaced = spaced.take(pc.array_sort_indices(pc.binary_length(spaced), order="descending"))
        names = [word.decode("utf-32-le") for word in spaced.to_pylist()]
        names += ("".join(map(chr, run)) for runs in (threes, twos) for run in runs.T.tolist())
        numbers = np.split(np.arange(1, len(names) + 1), [len(spaced), len(spaced) + threes.shape[1]])
        pairs = _PairTable.of(twos[0], twos[1], numbers[2])
        # The start of a common triple is a common pair.
        return cls(names, spaced, pairs, _PairTable.of(pairs(threes[0], threes[1]), threes[2], numbers[1]))

    def entries(self, characters: _Characters) -> Rows:
        """For each word in these texts: its number, or 0 if it is rare, with the row in the low 16 bits."""
        words, rows = characters.words()
        entries = [(pc.index_in(words, self.spaced).fill_null(-1).to_numpy() + 1) << 16 | rows]
        if len(self.words) > len(self.spaced):
            points = characters.points.astype(np.intp)
            pairs = self.pairs(points[:-1], points[1:])
            for numbers in (pairs, self.triples(pairs[:-1], points[2:])):
                entries.append(numbers.astype(np.int32) << 16 | characters.rows[: len(numbers)])
        return np.concatenate(entries)


def _rows_of_each(keys: Rows, rows: Rows) -> tuple[Rows, Rows]:
    """The distinct keys, of 48 bits at most, and how many rows have each."""
    # Rows that are 65,536 apart count as one. That takes so many texts that a word stays common.
    entries = _distinct(keys.astype(np.uint64) << np.uint64(16) | rows.astype(np.uint16)) >> np.uint64(16)
    found, counts = np.unique(entries, return_counts=True)
    return found.astype(np.int64), counts


def _points(runs: Rows, length: int) -> Rows:
    """The code points of runs, shaped (place in the run, run)."""
    return np.array([runs >> 16 * place & 0xFFFF for place in reversed(range(length))])
