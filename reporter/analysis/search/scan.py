"""The search itself: score every place at once, test the best exactly, set its rows aside, and repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations

import numpy as np

from reporter.analysis.search.columns import FEWEST_ROWS, Column, Columns, Scope
from reporter.analysis.search.contrasts import Contrast, Contrasts
from reporter.analysis.search.overlapping import Spans, WordPlaces
from reporter.model.estimate import Where
from reporter.model.samples import Floats, Rows
from reporter.stats.differences import SIGNIFICANCE

MOST_FINDINGS = 5
_MOST_EXACT_TESTS = 600
# Pairs of columns are bounded by their number, and by the rows that they take together.
_MOST_PAIRED_COLUMNS, _MOST_ROWS_IN_PAIRS = 50, 100_000_000
# A pair must fit this much better than one value, or chance would dress a plain finding as a narrow one.
_PRICE_OF_A_PAIR = 6.0
# Likewise a span of numbers, against one of its ranges.
_PRICE_OF_A_SPAN = 2.0


class _PlaceKind(Enum):
    """The places of one kind share one correction."""

    NAMED = auto()
    VALUES = auto()
    WORDS = auto()


@dataclass(frozen=True, eq=False)
class Finding:
    """A place that passed its tests.

    `rows` are all those of the place. `p` is corrected for the number of places.
    """

    where: Where
    rows: Rows
    contrast: Contrast
    p: float


@dataclass(frozen=True, eq=False)
class _Grid:
    """The places of one column or of two. Each column has one more code, for its rare values."""

    columns: tuple[Column, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(column.values) + 1 for column in self.columns)

    @property
    def is_named(self) -> bool:
        return len(self.columns) == 1 and self.columns[0].is_named

    @property
    def kind(self) -> _PlaceKind:
        return _PlaceKind.NAMED if self.is_named else _PlaceKind.VALUES

    @property
    def price(self) -> float:
        return _PRICE_OF_A_PAIR * (len(self.columns) - 1)

    def totals(self, contrasts: Contrasts) -> tuple[Rows, Floats]:
        """The cells that are places, and the contrasts' sums in each."""
        sums = contrasts.sums([column.codes for column in self.columns], self.shape)
        sizes = sums[:, 0].reshape(self.shape)[(slice(-1),) * len(self.shape)]
        cells = np.ravel_multi_index(np.nonzero(sizes >= (1 if self.is_named else FEWEST_ROWS)), self.shape)
        return np.asarray(cells), sums[cells]

    def place(self, cell: int) -> tuple[Where, Rows]:
        codes = list(zip(self.columns, map(int, np.unravel_index(cell, self.shape)), strict=True))
        rows = np.flatnonzero(np.logical_and.reduce([column.codes == code for column, code in codes]))
        return Where.of([(column.name, column.values[code]) for column, code in codes]), rows


@dataclass(frozen=True, eq=False)
class _Overlapping:
    """The spans or the words of one column. A place that has nearly every row leaves no rest to compare."""

    places: Spans | WordPlaces

    @property
    def kind(self) -> _PlaceKind:
        return _PlaceKind.VALUES if isinstance(self.places, Spans) else _PlaceKind.WORDS

    @property
    def price(self) -> float:
        return _PRICE_OF_A_SPAN if isinstance(self.places, Spans) else 0.0

    def totals(self, contrasts: Contrasts) -> tuple[Rows, Floats]:
        sums = contrasts.sums_over(self.places)
        cells = np.flatnonzero((sums[:, 0] >= FEWEST_ROWS) & (sums[:, 0] <= len(contrasts) - FEWEST_ROWS))
        return cells, sums[cells]

    def place(self, cell: int) -> tuple[Where, Rows]:
        return self.places.place(cell)

    def repeats(self, found: Finding) -> bool:
        """Whether these are spans of a column of which a part was found. They would only say it again."""
        return isinstance(self.places, Spans) and self.places.column in dict(found.where.conditions)


_Places = _Grid | _Overlapping


@dataclass(frozen=True, eq=False)
class _Scored:
    """The quick scores of some places.

    For each cell and contrast: `excess` puts them in order, and `scores` tell which are worth a test.
    """

    grid: _Places
    cells: Rows
    excess: Floats
    scores: Floats

    @classmethod
    def of(cls, grid: _Places, contrasts: Contrasts) -> "_Scored":
        cells, sums = grid.totals(contrasts)
        return cls(grid, cells, *contrasts.scores(sums))


def scan(columns: Columns, contrasts: Contrasts, *, pairs: bool) -> tuple[list[Finding], Scope]:
    singles = [_Scored.of(_Grid((column,)), contrasts) for column in columns.searched]
    paired, unseen = _columns_to_pair(columns.searched, singles, len(contrasts)) if pairs else ([], 0)
    scored = singles + [_Scored.of(_Grid(both), contrasts) for both in combinations(paired, 2)]
    overlapping: list[Spans | WordPlaces] = [*columns.spans, *columns.texts]
    scored += [_Scored.of(_Overlapping(each), contrasts) for each in overlapping]
    places = {kind: sum(len(each.cells) for each in scored if each.grid.kind == kind) for kind in _PlaceKind}
    search = _Search(contrasts, _corrections(places, unseen, contrasts.rates))
    findings = list(search.findings(scored))
    return findings, Scope(
        [column.name for column in columns.searched],
        [column.name for column in paired],
        sum(places.values()),
        columns.left_out,
        search.is_whole,
        columns.personal,
        [each.column for each in columns.texts],
    )


def _corrections(places: dict[_PlaceKind, int], unseen: int, rates: int) -> dict[_PlaceKind, int]:
    """What each kind's p is multiplied by. Together they keep to one chance of error.

    The slices that the user named get half of it, however many other places there are. Words get half of
    the rest, so that thousands of them do not drown the other columns.
    """
    named, values, words = (places[kind] for kind in _PlaceKind)
    # Strata make samples only roughly alike, so a lone rate keeps as much in reserve as several would.
    shares = max(2, rates) * (bool(named) + bool(values or words))
    halves = shares * (bool(values) + bool(words))
    return {
        _PlaceKind.NAMED: shares * named,
        _PlaceKind.VALUES: halves * (values + unseen),
        _PlaceKind.WORDS: halves * words,
    }


def _columns_to_pair(
    columns: Sequence[Column], singles: Sequence[_Scored], rows: int
) -> tuple[list[Column], int]:
    """The columns that look worst alone, and how many places the other pairs may hold.

    As the choice depends on the errors, the correction must count those places too.
    """
    most = min(_MOST_PAIRED_COLUMNS, max(5, int((2 * _MOST_ROWS_IN_PAIRS / rows) ** 0.5)))
    chosen = set(sorted(singles, key=lambda single: -single.scores.max(initial=0))[:most])
    unseen = sum(
        min(len(first.cells) * len(second.cells), rows // FEWEST_ROWS)
        for first, second in combinations(singles, 2)
        if first not in chosen or second not in chosen
    )
    paired = [column for column, scored in zip(columns, singles, strict=True) if scored in chosen]
    return paired if len(paired) > 1 else [], unseen


class _Search:
    """The exact tests of one search. `corrections` has what the p of each kind of place is multiplied by."""

    def __init__(self, contrasts: Contrasts, corrections: dict[_PlaceKind, int]) -> None:
        self._contrasts, self._corrections = contrasts, corrections
        self._tested: set[tuple[_Places, int, int]] = set()
        self.is_whole = True

    def findings(self, scored: Sequence[_Scored]) -> Iterator[Finding]:
        suspects = self._suspects(scored)
        for _ in range(MOST_FINDINGS):
            found = self._first_confirmed(suspects)
            if found is None:
                return
            yield found
            # Places that overlap it were suspects only through its rows.
            self._contrasts = self._contrasts.without(found.rows)
            left = {
                suspect
                for suspect in set(suspects) - self._tested
                if not (isinstance(suspect[0], _Overlapping) and suspect[0].repeats(found))
            }
            again = [
                _Scored.of(grid, self._contrasts)
                for grid in dict.fromkeys(s[0] for s in suspects if s in left)
            ]
            suspects = [suspect for suspect in self._suspects(again) if suspect in left]

    def _suspects(self, scored: Sequence[_Scored]) -> list[tuple[_Places, int, int]]:
        """Each grid, cell and contrast that may pass its exact test, the likeliest first."""
        from scipy.special import ndtri

        ranked = []
        for each in scored:
            level = SIGNIFICANCE / max(1, self._corrections[each.grid.kind])
            price = each.grid.price
            for place, contrast in np.argwhere(each.scores > (ndtri(level) + 0.7) ** 2).tolist():
                ranked.append(
                    (price - each.excess[place, contrast], (each.grid, int(each.cells[place]), contrast))
                )
        return [suspect for _, suspect in sorted(ranked, key=lambda pair: pair[0])]

    def _first_confirmed(self, suspects: Sequence[tuple[_Places, int, int]]) -> Finding | None:
        for suspect in suspects:
            if len(self._tested) >= _MOST_EXACT_TESTS:
                self.is_whole = False
                return None
            self._tested.add(suspect)
            grid, cell, contrast = suspect
            where, rows = grid.place(cell)
            correction = self._corrections[grid.kind]
            p = correction * self._contrasts.p(contrast, rows, SIGNIFICANCE / correction)
            if p < SIGNIFICANCE:
                return Finding(where, rows, self._contrasts.each[contrast], p)
        return None
