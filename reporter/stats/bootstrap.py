"""A bootstrap of whole error curves whose cost does not grow with the number of rows.

Rows are put in score bins laid closely around the point of interest, and the bins' counts are drawn.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reporter.model.samples import Counts, Flags, Floats, Rows
from reporter.stats.roc import Roc

DRAWS = 500
# Bin edges, in standard deviations of a class's count at the point of interest.
_STEPS = np.concatenate((np.arange(0, 3, 0.3), (3, 4, 6, 12, 24)))
_OFFSETS = np.concatenate((-_STEPS, _STEPS))

Curves = tuple[Counts, Counts]


@dataclass(frozen=True, eq=False)
class Binned:
    """Each row's bin, from 0 for the highest scores. Point k of a drawn curve accepts the first k bins."""

    truth: Flags
    bins: Rows
    size: int

    @classmethod
    def around(cls, point: int, roc: Roc, truth: Flags, scores: Floats) -> "Binned":
        def targets(counts: Counts) -> Floats:
            here, total = int(counts[point]), int(counts[-1])
            return np.asarray(here + _OFFSETS * math.sqrt(here * (total - here) / total + 4)).round()

        points = np.concatenate(
            (
                np.searchsorted(roc.tp, targets(roc.tp), side="left"),
                np.searchsorted(roc.fp, targets(roc.fp), side="right") - 1,
                (point,),
            )
        )
        edges = roc.thresholds[np.unique(points[(points > 0) & (points < len(roc.tp) - 1)])][::-1]
        return cls(truth, len(edges) - np.searchsorted(edges, scores, side="right"), len(edges) + 1)

    @classmethod
    def by_decision(cls, truth: Flags, accepted: Flags) -> "Binned":
        """For a threshold that stays put: point 1 is the run's own decision."""
        return cls(truth, (~accepted).astype(np.int64), 2)


def draw_curves(first: Binned, second: Binned, *, paired: bool) -> tuple[Curves, Curves]:
    """TP and FP of both runs, shaped (draw, point). Swapping the runs swaps the result and no more."""
    if _signature(first) > _signature(second):
        second_curves, first_curves = draw_curves(second, first, paired=paired)
        return first_curves, second_curves
    generator = np.random.default_rng(0)
    if paired:
        first_curves, second_curves = _draw_together((first, second), generator)
        return first_curves, second_curves
    return _draw_together((first,), generator)[0], _draw_together((second,), generator)[0]


def _signature(run: Binned) -> list[int]:
    return [int(count) for count in np.bincount(run.bins * 2 + run.truth)]


def _draw_together(runs: Sequence[Binned], generator: np.random.Generator) -> list[Curves]:
    shape = tuple(run.size for run in runs)
    by_class = []
    for rows in (runs[0].truth, ~runs[0].truth):
        sizes = np.bincount(np.ravel_multi_index([run.bins[rows] for run in runs], shape))
        cells = np.flatnonzero(sizes)
        drawn = generator.poisson(sizes[cells], (DRAWS, len(cells)))
        drawn[drawn.sum(axis=1) == 0] = sizes[cells]  # a curve needs both classes
        by_class.append(
            [
                _accepted(drawn, bins, size)
                for bins, size in zip(np.unravel_index(cells, shape), shape, strict=True)
            ]
        )
    return list(zip(*by_class, strict=True))


def _accepted(drawn: Counts, bins: Rows, size: int) -> Counts:
    order = np.argsort(bins, kind="stable")
    running = np.zeros((len(drawn), len(bins) + 1), np.int64)
    np.cumsum(drawn[:, order], axis=1, out=running[:, 1:])
    return running[:, np.searchsorted(bins[order], np.arange(size + 1))]
