"""The questions that a search asks of each place: has it more hits than like samples elsewhere?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reporter.analysis.search.overlapping import Spans, WordPlaces
from reporter.measure.sampling import Sampling, distinct, sums
from reporter.measure.tasks.base import SearchedRate
from reporter.model.samples import Flags, Floats, Rows
from reporter.stats.differences import mcnemar_p
from reporter.stats.strata import excess_scores, gap_p, imbalance_scores, stratified_p

_LARGEST_TABLE = 2_000_000
_SUMS = 5


@dataclass(frozen=True, eq=False)
class Contrast:
    """A question about a place: how many of its rows `among` are `hits`, within each of the rate's strata.

    Where there are rows `against`, the hits must also outnumber those. The place's share of hits must be
    `least_ratio` times that of the rest. `last_word` gives the p of any further test of a place's rows.
    """

    rate: SearchedRate
    among: Flags
    hits: Flags
    last_word: Callable[[Rows], float]
    against: Flags | None = None
    least_ratio: float = 0.0

    def states(self) -> Rows:
        """A code for each row, the same for rows that this contrast cannot tell apart."""
        state = self.among.view(np.uint8) + self.hits + (0 if self.against is None else 3 * self.against)
        return np.asarray(self.rate.strata * 6 + state, np.int64)


@dataclass(frozen=True, eq=False)
class Contrasts:
    """All the contrasts of one search.

    Rows that no contrast tells apart are of one kind, so that one count of a column serves them all.
    `examples` has a row of each kind. Rows set aside are of one more kind, which counts for nothing.
    """

    each: Sequence[Contrast]
    sampling: Sampling
    kinds: Rows
    examples: Rows
    _by_unit: dict[int, "_Residuals | None"] = field(default_factory=dict)

    @classmethod
    def of(cls, each: Sequence[Contrast], sampling: Sampling) -> "Contrasts":
        examples, kinds = distinct(each[0].states())
        for contrast in each[1:]:
            states = contrast.states()
            examples, kinds = distinct(kinds * (int(states.max()) + 1) + states)
        return cls(each, sampling, kinds, examples)

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def rates(self) -> int:
        return len({contrast.rate.metric for contrast in self.each})

    def without(self, rows: Rows) -> "Contrasts":
        kinds = self.kinds.copy()
        kinds[rows] = len(self.examples)
        return replace(self, kinds=kinds, _by_unit={})

    def _count(self, kinds: Rows) -> Floats:
        return sums(kinds, None, len(self.examples) + 1)[:-1]

    @cached_property
    def _counts(self) -> Floats:
        return self._count(self.kinds)

    def _by_stratum(self, contrast: Contrast, counts: Floats) -> tuple[Floats, Floats]:
        """The rows and the hits in each stratum."""
        strata = contrast.rate.strata[self.examples]
        return sums(strata, counts * contrast.among[self.examples]), sums(
            strata, counts * contrast.hits[self.examples]
        )

    @cached_property
    def _features(self) -> Floats:
        """What a row of each kind adds to each sum: 1, then five numbers for each contrast."""
        features: list[Floats | Flags] = [np.ones(len(self.examples))]
        for contrast in self.each:
            rows, hits = self._by_stratum(contrast, self._counts)
            among = contrast.among[self.examples]
            usual = among * (hits / np.maximum(rows, 1))[contrast.rate.strata[self.examples]]
            against = 0 * usual if contrast.against is None else contrast.against[self.examples]
            features += [among, contrast.hits[self.examples], usual, usual * (1 - usual), against]
        return np.pad(np.column_stack(features), ((0, 1), (0, 0)))

    def sums(self, codes: Sequence[Rows], shape: tuple[int, ...]) -> Floats:
        """The features' sums in each cell of a grid."""
        cells, size, kinds = codes[0].astype(np.intp), math.prod(shape), len(self._features)
        for of_rows, width in zip(codes[1:], shape[1:], strict=True):
            cells *= width
            cells += of_rows
        if size * kinds > _LARGEST_TABLE:
            return np.column_stack([sums(cells, feature[self.kinds], size) for feature in self._features.T])
        cells *= kinds
        cells += self.kinds
        return sums(cells, None, size * kinds).reshape(size, kinds) @ self._features

    def sums_over(self, places: Spans | WordPlaces) -> Floats:
        """The features' sums in each of some places that overlap."""
        return places.totals(self.kinds, self._features)

    def scores(self, totals: Floats) -> tuple[Floats, Floats]:
        """How far each place stands out from the rest; and how well it would do in the hardest of its tests.

        Both are quick stand-ins for the tests, shaped (place, contrast).
        """
        whole, excess, hardest = self._counts @ self._features[:-1], [], []
        for number, contrast in enumerate(self.each):
            span = slice(1 + _SUMS * number, 1 + _SUMS * (number + 1))
            (rows, hits, expected, variance, against), (all_rows, all_hits, *_) = (
                totals[:, span].T,
                whole[span],
            )
            is_enough = hits * (all_hits - expected) >= contrast.least_ratio * expected * (all_hits - hits)
            score = is_enough * excess_scores(rows, hits, expected, variance, all_rows, all_hits)
            excess.append(score)
            hardest.append(
                score if contrast.against is None else np.minimum(score, imbalance_scores(hits, against))
            )
        return np.column_stack(excess), np.column_stack(hardest)

    def p(self, number: int, rows: Rows, level: float) -> float:
        """The largest p of the tests that a place must pass. Those after one that it fails are not made."""
        contrast, left = self.each[number], rows[self.kinds[rows] < len(self.examples)]
        drawn, hits = self._by_stratum(contrast, self._count(self.kinds[left]))
        all_rows, all_hits = self._by_stratum(contrast, self._counts)
        p = 0.0
        if contrast.against is not None:
            p = mcnemar_p(int(hits.sum()), int(contrast.against[left].sum())) / 2
        if p < level and (residuals := self._residuals(number)):
            p = max(p, residuals.p(left))
        if p < level:
            p = max(p, stratified_p(int(hits.sum()), drawn, all_hits, all_rows))
        return max(p, contrast.last_word(rows)) if p < level else p

    def _residuals(self, number: int) -> "_Residuals | None":
        if number not in self._by_unit:
            contrast = self.each[number]
            among = contrast.among & (self.kinds < len(self.examples))
            self._by_unit[number] = _Residuals.of(among, contrast.hits, contrast.rate.strata, self.sampling)
        return self._by_unit[number]


@dataclass(frozen=True, eq=False)
class _Residuals:
    """Each row's hit less its stratum's rate, for the test that allows for groups and weights."""

    weighted: Floats
    weights: Floats
    sampling: Sampling

    @classmethod
    def of(cls, among: Flags, hits: Flags, strata: Rows, sampling: Sampling) -> "_Residuals | None":
        """The residuals. None where a stratum's rows are independent and weigh the same."""
        if sampling.is_plain:
            return None
        weights = among * (1.0 if sampling.weights is None else sampling.weights)
        totals = sums(strata, weights)
        usual = totals / np.maximum(sums(strata, among * 1.0), 1)
        if sampling.groups is None and np.allclose(weights, among * usual[strata], atol=0):
            return None
        rates = sums(strata, weights * hits) / np.where(totals > 0, totals, 1)
        return cls(weights * (hits - rates[strata]), weights, sampling)

    @cached_property
    def _whole(self) -> tuple[Floats, Floats]:
        return self._totals(np.arange(len(self.weights)))

    def _totals(self, rows: Rows) -> tuple[Floats, Floats]:
        first, second = (self.sampling.totals_by_unit(rows, each) for each in (self.weighted, self.weights))
        return first, second

    def p(self, rows: Rows) -> float:
        inside = self._totals(rows)
        return gap_p(inside, (self._whole[0] - inside[0], np.maximum(self._whole[1] - inside[1], 0)))
