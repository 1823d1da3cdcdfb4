"""The search itself: score every place at once, test the best exactly, set its rows aside, and repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reporter.analysis.search.columns import FEWEST_ROWS, Column, Columns, Scope
from reporter.analysis.search.contrasts import Contrast, Contrasts
from reporter.model.estimate import Where
from reporter.model.samples import Floats, Rows
from reporter.stats.differences import SIGNIFICANCE

MOST_FINDINGS = 5
_MOST_EXACT_TESTS = 600
# Pairs of columns are bounded by their number, and by the rows that they take together.
_MOST_PAIRED_COLUMNS, _MOST_ROWS_IN_PAIRS = 50, 100_000_000
# A pair must fit this much better than one value, or chance would dress a plain finding as a narrow one.
_PRICE_OF_A_PAIR = 6.0


@dataclass(frozen=True, eq=False)
class Finding:
    """`rows` are all those of the place. `p` is corrected for the number of places."""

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
class _Scored:
    """For each cell and contrast: `excess` puts them in order, and `scores` tell which are worth a test."""

    grid: _Grid
    cells: Rows
    excess: Floats
    scores: Floats

    @classmethod
    def of(cls, grid: _Grid, contrasts: Contrasts) -> "_Scored":
        cells, sums = grid.totals(contrasts)
        return cls(grid, cells, *contrasts.scores(sums))


def scan(columns: Columns, contrasts: Contrasts, *, pairs: bool) -> tuple[list[Finding], Scope]:
    singles = [_Scored.of(_Grid((column,)), contrasts) for column in columns.searched]
    paired, unseen = _columns_to_pair(singles, len(contrasts)) if pairs else ([], 0)
    scored = singles + [_Scored.of(_Grid(both), contrasts) for both in combinations(paired, 2)]
    named, others = (
        sum(len(own.cells) for own in scored if own.grid.is_named == kind) for kind in (True, False)
    )
    # The slices that the user named get half of the chance of error, however many other places there are.
    # Strata make samples only roughly alike, so a lone rate keeps as much in reserve as several would.
    shares = max(2, contrasts.rates) * (bool(named) + bool(others))
    families = {True: shares * named, False: shares * (others + unseen)}
    search = _Search(contrasts, families)
    findings = list(search.findings(scored))
    names = [column.name for column in columns.searched]
    return findings, Scope(
        names,
        [own.name for own in paired],
        named + others,
        columns.left_out,
        search.is_whole,
        columns.personal,
    )


def _columns_to_pair(singles: Sequence[_Scored], rows: int) -> tuple[list[Column], int]:
    """Those that look worst alone, and how many places the other pairs may hold.

    As the choice depends on the errors, the correction must count those places too.
    """
    most = min(_MOST_PAIRED_COLUMNS, max(5, int((2 * _MOST_ROWS_IN_PAIRS / rows) ** 0.5)))
    chosen = set(sorted(singles, key=lambda own: -own.scores.max(initial=0))[:most])
    unseen = sum(
        min(len(first.cells) * len(second.cells), rows // FEWEST_ROWS)
        for first, second in combinations(singles, 2)
        if first not in chosen or second not in chosen
    )
    paired = [own.grid.columns[0] for own in singles if own in chosen]
    return paired if len(paired) > 1 else [], unseen


class _Search:
    """`families` has the number of tests among named slices (True) and among other places."""

    def __init__(self, contrasts: Contrasts, families: dict[bool, int]) -> None:
        self._contrasts, self._families = contrasts, families
        self._tested: set[tuple[_Grid, int, int]] = set()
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
            left = set(suspects) - self._tested
            again = [
                _Scored.of(grid, self._contrasts)
                for grid in dict.fromkeys(s[0] for s in suspects if s in left)
            ]
            suspects = [suspect for suspect in self._suspects(again) if suspect in left]

    def _suspects(self, scored: Sequence[_Scored]) -> list[tuple[_Grid, int, int]]:
        """Each grid, cell and contrast that may pass its exact test, the likeliest first."""
        from scipy.special import ndtri

        ranked = []
        for own in scored:
            level = SIGNIFICANCE / max(1, self._families[own.grid.is_named])
            price = _PRICE_OF_A_PAIR * (len(own.grid.columns) - 1)
            for place, contrast in np.argwhere(own.scores > (ndtri(level) + 0.7) ** 2).tolist():
                ranked.append(
                    (price - own.excess[place, contrast], (own.grid, int(own.cells[place]), contrast))
                )
        return [suspect for _, suspect in sorted(ranked, key=lambda pair: pair[0])]

    def _first_confirmed(self, suspects: Sequence[tuple[_Grid, int, int]]) -> Finding | None:
        for suspect in suspects:
            if len(self._tested) >= _MOST_EXACT_TESTS:
                self.is_whole = False
                return None
            self._tested.add(suspect)
            grid, cell, contrast = suspect
            where, rows = grid.place(cell)
            family = self._families[grid.is_named]
            p = family * self._contrasts.p(contrast, rows, SIGNIFICANCE / family)
            if p < SIGNIFICANCE:
                return Finding(where, rows, self._contrasts.each[contrast], p)
        return None
