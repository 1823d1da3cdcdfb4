"""Places of one column that overlap: the spans of a column of numbers, and the words of a column of texts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reporter.measure.conditions import range_of
from reporter.measure.slices import Slicing
from reporter.model.criteria import parse_number
from reporter.model.estimate import HOLDS, Where
from reporter.model.samples import Floats, Rows

if TYPE_CHECKING:
    from reporter.measure.texts import WordIndex

# Fewer numbers are more often codes than amounts.
_FEWEST_NUMBERS = 5


@dataclass(frozen=True, eq=False)
class Spans:
    """The spans of a column of numbers: all below an edge, and all from it on, if that is several values.

    `steps` has each row's place among the values or ranges, from the lowest, or after them if it has none.
    `edges` has where each of those starts.
    """

    column: str
    edges: tuple[str, ...]
    steps: Rows

    @classmethod
    def of(cls, slicing: Slicing) -> Spans | None:
        """A slicing's spans. None for a column that is not of numbers."""
        starts = {code: _start_of(value) for code, value in enumerate(slicing.values) if value}
        edges = {code: start for code, start in starts.items() if start is not None}
        are_ranges = any(map(range_of, slicing.values))
        if len(edges) < len(starts) or len(edges) < (3 if are_ranges else _FEWEST_NUMBERS):
            return None
        ordered = sorted(edges, key=edges.__getitem__)
        steps = np.full(len(slicing.values), len(ordered), np.int16)
        steps[ordered] = np.arange(len(ordered))
        texts = tuple(repr(edges[code] + 0.0).removesuffix(".0") for code in ordered)
        return cls(slicing.column, texts, steps[slicing.codes])

    @property
    def _bounds(self) -> list[tuple[int, int]]:
        count = len(self.edges)
        return [(0, end) for end in range(2, count)] + [(first, count) for first in range(1, count - 1)]

    def totals(self, codes: Rows, values: Floats) -> Floats:
        """For each span, the sum of `values[code]` over its rows, where each row has one of the `codes`."""
        size = len(self.edges) + 1
        counts = np.bincount(self.steps.astype(np.intp) * len(values) + codes, minlength=size * len(values))
        by_step = counts.reshape(size, len(values)) @ values
        return np.array([by_step[first:end].sum(axis=0) for first, end in self._bounds])

    def place(self, span: int) -> tuple[Where, Rows]:
        first, end = self._bounds[span]
        value = f"≥{self.edges[first]}" if first else f"<{self.edges[end]}"
        return Where.of([(self.column, value)]), np.flatnonzero((self.steps >= first) & (self.steps < end))


def _start_of(value: str) -> float | None:
    if ends := range_of(value):
        return ends[0]
    return None if value.endswith("%") else parse_number(value)


@dataclass(frozen=True, eq=False)
class WordPlaces:
    """The rows whose text holds a word, for each common word."""

    column: str
    index: WordIndex

    def totals(self, codes: Rows, values: Floats) -> Floats:
        if len(values) > values.shape[1]:
            return self.index.sums(values[codes])
        return self.index.sums(np.eye(len(values), dtype=np.float32)[codes]) @ values

    def sums(self, *amounts: Floats) -> Floats:
        """Each word's sum of each amount, which has a value for each sample."""
        return self.index.sums(np.stack(amounts, axis=1, dtype=np.float32))

    def place(self, word: int) -> tuple[Where, Rows]:
        return Where.of([(self.column, HOLDS + self.index.words[word])]), self.index.rows_with(word)
