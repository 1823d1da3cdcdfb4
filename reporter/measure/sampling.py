"""How the samples were drawn: in groups or one by one, with weights or without."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reporter.measure.disclosure import Shown
from reporter.model.samples import Flags, Floats, Rows


@dataclass(frozen=True, eq=False)
class Units:
    """The independent draws of a test set, which the jackknife leaves out one at a time.

    A unit is made of entries: a row each, which stands for rows of its kind that weigh `weights` together.
    `owners` gives each entry's unit, and is None where each entry is a unit. Units that are alike are kept
    once, and `copies` says how many there are. Groups `of_trials` share their rows.
    """

    rows: Rows | slice
    copies: Floats
    weights: Floats | None = None
    owners: Rows | None = None
    of_trials: bool = False

    def weighed(self, values: Floats | Flags) -> Floats:
        return np.asarray(values if self.weights is None else values * self.weights, np.float64)

    def totals(self, values: Floats | Flags) -> Floats:
        """Each unit's weighted sum, from a value for each of `rows`."""
        weighed = self.weighed(values)
        return weighed if self.owners is None else sums(self.owners, weighed, len(self.copies))

    def totals_by(self, codes: Rows, size: int) -> Floats:
        """Each unit's weight under each code, shaped (code, unit)."""
        count = len(self.copies)
        cells = codes.astype(np.intp) * count + (np.arange(count) if self.owners is None else self.owners)
        return sums(cells, self.weights, size * count).reshape(size, count)

    def of_entries(self, entries: Rows) -> "Units":
        """The units with only these entries. Groups all stay; units that are single entries go with them."""
        weights = None if self.weights is None else self.weights[entries]
        if self.owners is None:
            return Units(entries, self.copies[entries], weights)
        return Units(entries, self.copies, weights, self.owners[entries])

    def bundled(self, most: int) -> "Units":
        """At most so many units.

        Past `most`, groups are put in bundles, which are as independent as their members.
        """
        if self.owners is None or len(self.copies) <= most:
            return self
        return replace(self, copies=np.ones(most), owners=self.owners % most)

    @cached_property
    def sizes(self) -> Floats:
        return self.totals(np.ones(len(self.copies if self.owners is None else self.owners)))

    @cached_property
    def moments(self) -> Floats:
        """The sum of all units' sizes, and of their squares."""
        return np.array([self.copies @ self.sizes, self.copies @ self.sizes**2])

    def draws(self, totals: Floats) -> float:
        """How many equal units would be as informative as units of these sizes. Infinite for plain rows."""
        return math.inf if self.weights is None and self.owners is None else kish_size(totals, self.copies)


@dataclass(frozen=True, eq=False)
class Groups:
    """The group of each row.

    `codes` gives each row's place in `names`: once, or twice for trials, which have two sides.
    `kind` says what a group is, such as a speaker, where its column's name shows that.
    """

    codes: tuple[Rows, ...]
    names: list[str] = field(default_factory=list)
    columns: tuple[str, ...] = ()
    kind: str = "group"
    shown: Shown = Shown.MASKED

    @cached_property
    def members(self) -> tuple[Rows | slice, Rows]:
        """Rows, and the group of each. A trial belongs to both its groups, and once if they are the same."""
        if len(self.codes) == 1:
            return slice(None), self.codes[0]
        first, second = self.codes
        mixed = np.flatnonzero(first != second)
        return np.concatenate((np.arange(len(first)), mixed)), np.concatenate((first, second[mixed]))

    def matches(self, other: "Groups | None") -> bool:
        """Whether the same samples are grouped alike."""
        return other is not None and np.array_equal(self.codes, other.codes)

    @cached_property
    def size(self) -> int:
        """One more than the highest code."""
        return 1 + max(int(side.max()) for side in self.codes)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.members[1])))


@dataclass(frozen=True, eq=False)
class Sampling:
    """A test set's weights and groups. Empty for plain rows: independent, and of equal weight."""

    weights: Floats | None = None
    groups: Groups | None = None
    weight_column: str | None = None

    @property
    def is_plain(self) -> bool:
        return self.weights is None and self.groups is None

    @property
    def has_trials(self) -> bool:
        return self.groups is not None and len(self.groups.codes) > 1

    def take(self, rows: Rows) -> "Sampling":
        groups = self.groups and replace(self.groups, codes=tuple(side[rows] for side in self.groups.codes))
        return replace(self, weights=None if self.weights is None else self.weights[rows], groups=groups)

    def without_equal_weights(self) -> "Sampling":
        """The sampling without weights that are all the same, so that the exact methods apply."""
        weights = self.weights
        return (
            replace(self, weights=None)
            if weights is not None and len(weights) and 0 < weights.min() == weights.max()
            else self
        )

    def weighs_as(self, other: "Sampling") -> bool:
        if self.weights is None or other.weights is None:
            return self.weights is other.weights
        return np.allclose(self.weights / self.weights.sum(), other.weights / other.weights.sum(), 1e-4, 0)

    def total(self, values: Floats | Flags) -> float:
        return float(values.sum(dtype=np.float64) if self.weights is None else self.weights @ values)

    def totals_by_unit(self, rows: Rows, values: Floats) -> Floats:
        """The sum over these rows in each group; with no groups, in each row. `values` has all rows."""
        if self.groups is None:
            return sums(rows, values[rows], len(values))
        members, owners = replace(self.groups, codes=tuple(side[rows] for side in self.groups.codes)).members
        return sums(owners, values[rows][members], self.groups.size)

    def units(self, size: int, kinds: Rows | None = None) -> Units:
        """The independent draws.

        Rows of one kind must be the same to the metric. With no `kinds`, no two rows are.
        """
        if self.groups is not None:
            return self._of_groups(self.groups, kinds)
        if kinds is None:
            return Units(slice(None), np.ones(size), self.weights)
        rows, kinds = distinct(kinds)
        copies = sums(kinds, None)
        return (
            Units(rows, copies)
            if self.weights is None
            else _of_weighted_rows(rows, kinds, copies, self.weights)
        )

    def _of_groups(self, groups: Groups, kinds: Rows | None) -> Units:
        rows, owners = groups.members
        weights = None if self.weights is None else self.weights[rows]
        if kinds is not None:
            present, kinds = distinct(kinds)
            entries, codes = distinct(owners.astype(np.int64) * len(present) + kinds[rows])
            weights = sums(codes, weights)
            rows, owners = entries if isinstance(rows, slice) else rows[entries], owners[entries]
        present, owners = distinct(owners)
        return Units(rows, np.ones(len(present)), weights, owners, self.has_trials)


def _of_weighted_rows(rows: Rows, kinds: Rows, counts: Floats, weights: Floats) -> Units:
    """For each kind, its heaviest row, and equal rows with the same sum and sum of squares as the rest."""
    heaviest = np.zeros(len(rows))
    np.maximum.at(heaviest, kinds, weights)
    rest, squares = np.bincount(kinds, weights) - heaviest, np.bincount(kinds, weights**2) - heaviest**2
    has_rest = rest > 1e-9 * heaviest
    rest, squares = rest[has_rest], np.maximum(squares[has_rest], 1e-300)
    copies = np.clip(rest**2, squares, squares * (counts[has_rest] - 1)) / squares
    return Units(
        np.r_[rows, rows[has_rest]], np.r_[np.ones(len(rows)), copies], np.r_[heaviest, rest / copies]
    )


def sums(codes: Rows, values: Floats | None, size: int = 0) -> Floats:
    """The sum of the values under each code; with no values, the number of rows."""
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def distinct(keys: Rows) -> tuple[Rows, Rows]:
    """A row for each different key, in order of the keys, and each row's place among them."""
    size = int(keys.max()) + 1
    if size > 4 * len(keys):
        _, rows, codes = np.unique(keys, return_index=True, return_inverse=True)
        return rows, codes
    last_row = np.full(size, -1)
    last_row[keys] = np.arange(len(keys))
    is_present = last_row >= 0
    return last_row[is_present], keys if is_present.all() else (np.cumsum(is_present) - 1)[keys]


def kish_size(sizes: Floats, copies: Floats | None = None) -> float:
    """(Σ size)² / Σ size²: the number of equal parts that would be as informative."""
    counted = sizes if copies is None else copies * sizes
    squares = float(counted @ sizes)
    return float(counted.sum()) ** 2 / squares if squares else 0.0


def rounded(rate: float) -> float:
    """The rate to twelve digits.

    Sums of weights are not exact, and a weighted rate of 90% must still meet a rule of 90%.
    """
    return float(f"{rate:.12g}")
