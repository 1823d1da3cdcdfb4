"""Where a run's errors are: a plain count of this test set, which claims nothing about new data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reporter.analysis.search.overlapping import WordPlaces
from reporter.measure.sampling import sums
from reporter.measure.slices import Slicing
from reporter.measure.tasks.base import SearchedRate
from reporter.model.estimate import Where
from reporter.model.samples import Flags, Floats, Rows

_MOST_OF_A_KIND = 3
_FEWEST_ERRORS = 5
# Its share of the errors must be this many times its share of the samples, and higher by this much.
_LEAST_RATIO, _LEAST_GAP = 2.0, 0.15
# Among thousands of words, some hold most of a few errors by coincidence. This is how often one may be named.
_COINCIDENCE = 0.01


@dataclass(frozen=True)
class ErrorSource:
    """A place whose `samples` hold `errors` of `all_errors`, of the kind that `metric` counts.

    Those are the ones that could make that error, and `sample_share` is their part in all that could.
    """

    where: Where
    metric: str
    errors: int
    all_errors: int
    samples: int
    sample_share: float

    @property
    def share(self) -> float:
        return self.errors / self.all_errors


@dataclass(frozen=True, eq=False)
class _Values:
    """Every value of a column, however few samples have it."""

    slicing: Slicing

    def sums(self, *amounts: Floats) -> Floats:
        codes, size = self.slicing.codes.astype(np.intp), len(self.slicing.values)
        return np.column_stack([sums(codes, each, size) for each in amounts])

    def place(self, code: int) -> tuple[Where, Rows]:
        return self.slicing.where(code), np.flatnonzero(self.slicing.codes == code)


def find_error_sources(
    rates: Sequence[SearchedRate], slicings: Sequence[Slicing], texts: Sequence[WordPlaces]
) -> list[ErrorSource]:
    """The sources, largest first. Where a task tells kinds of error apart, their sum is no kind."""
    kinds = [rate for rate in rates if not rate.among.all()] or rates[:1]
    places: list[_Values | WordPlaces] = [*map(_Values, slicings), *texts]
    found = [source for rate in kinds for source in _sources(rate, places, len(kinds))] if places else []
    return sorted(found, key=lambda source: -source.share)


def _sources(rate: SearchedRate, places: Sequence[_Values | WordPlaces], kinds: int) -> Iterator[ErrorSource]:
    """The sources of one kind of error. Each one's rows are set aside, so that no two tell of the same."""
    errors = rate.among * rate.losses.astype(float)
    sizes = rate.among * (1.0 if rate.sizes is None else rate.sizes)
    left, all_errors, all_sizes = rate.among.copy(), errors.sum(), sizes.sum()
    for _ in range(_MOST_OF_A_KIND):
        if errors[left].sum() < max(_FEWEST_ERRORS, _LEAST_GAP * all_errors) or not all_sizes:
            return
        totals = _totals(places, errors * left, sizes * left)
        every = np.concatenate(totals)
        gaps = _gaps(every, float(all_errors), float(all_sizes), int(np.count_nonzero(errors)), kinds)
        if not gaps.any():
            return
        best, ends = int(gaps.argmax()), np.cumsum([len(each) for each in totals])
        column = int(np.searchsorted(ends, best, side="right"))
        where, rows = places[column].place(best - int(ends[column]) + len(totals[column]))
        count, size = int(errors[rows].sum()), float(sizes[rows].sum() / all_sizes)
        yield ErrorSource(where, rate.metric, count, int(all_errors), int(rate.among[rows].sum()), size)
        left[rows] = False


def _totals(places: Sequence[_Values | WordPlaces], errors: Floats, sizes: Floats) -> list[Floats]:
    """Each place's errors, its size, and its rows that err."""
    erring = (errors > 0).astype(np.float64)
    return [each.sums(errors, sizes, erring) for each in places]


def _gaps(totals: Floats, all_errors: float, all_sizes: float, erring_rows: int, kinds: int) -> Floats:
    """By how much each place's share of the errors exceeds that of the samples; 0 where it is no source."""
    from scipy.special import bdtrc

    errors, sizes, erring = totals.T
    share, expected = errors / all_errors, np.minimum(sizes / all_sizes, 1)
    is_far: Flags = (errors >= _FEWEST_ERRORS) & (share >= _LEAST_RATIO * expected)
    is_far &= share - expected >= _LEAST_GAP
    chances = bdtrc(np.round(erring[is_far]).astype(int) - 1, erring_rows, expected[is_far])
    is_far[is_far] = chances * kinds * np.count_nonzero(sizes) < _COINCIDENCE
    return np.where(is_far, share - expected, 0)
