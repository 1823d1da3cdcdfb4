"""A bootstrap of whole error curves whose cost does not grow with the number of rows.

Rows are put in score bins laid closely around the point of interest. Each independent unit, a row or a group,
is then drawn a Poisson number of times.
"""

import math
from dataclasses import dataclass

import numpy as np

from reporter.model.samples import Counts, Flags, Floats, Rows, Totals
from reporter.stats.roc import Roc

DRAWS = 500
# Bin edges, in standard deviations of a class's count at the point of interest.
_STEPS = np.concatenate((np.arange(0, 3, 0.3), (3, 4, 6, 12, 24)))
_OFFSETS = np.concatenate((-_STEPS, _STEPS))

Curves = tuple[Totals, Totals]


@dataclass(frozen=True, eq=False)
class Binned:
    """Each row's bin, from 0 for the highest scores. Point k of a drawn curve accepts the first k bins."""

    truth: Flags
    bins: Rows
    size: int

    @classmethod
    def around(cls, point: int, roc: Roc, truth: Flags, scores: Floats) -> "Binned":
        edges = roc.thresholds[points_around(point, roc)][::-1]
        return cls(truth, len(edges) - np.searchsorted(edges, scores, side="right"), len(edges) + 1)

    @classmethod
    def by_decision(cls, truth: Flags, accepted: Flags) -> "Binned":
        """Two bins, for a threshold that stays put: point 1 is the run's own decision."""
        return cls(truth, (~accepted).astype(np.int64), 2)

    @property
    def cells(self) -> Rows:
        """A code for each row: the positives' bins, then the negatives'."""
        return np.asarray(self.bins + self.size * ~self.truth)

    @property
    def signature(self) -> list[int]:
        return [int(count) for count in np.bincount(self.cells)]


def points_around(point: int, roc: Roc) -> Rows:
    """Inner points of the curve, ever further apart, to which a draw may move this one."""

    def targets(counts: Counts) -> Floats:
        here, total = int(counts[point]), int(counts[-1])
        return np.asarray(here + _OFFSETS * math.sqrt(here * (total - here) / total + 4)).round()

    points = np.concatenate(
        (
            np.searchsorted(roc.rows.tp, targets(roc.rows.tp), side="left"),
            np.searchsorted(roc.rows.fp, targets(roc.rows.fp), side="right") - 1,
            (point,),
        )
    )
    return np.unique(points[(points > 0) & (points < len(roc.tp) - 1)])


def draw_units(copies: Floats, stream: int) -> Floats:
    """How many more or fewer of each unit there are, shaped (draw, unit). The draws are seeded."""
    return np.asarray(np.random.default_rng(stream).poisson(copies, (DRAWS, len(copies))) - copies)


def drawn_curves(totals: Floats, by_unit: Floats, surplus: Floats) -> Curves:
    """TP and FP, shaped (draw, point), from the weight in each cell: of the run, and of each unit."""
    # A trial counts for both its groups, so leaving both out would take it away twice.
    drawn = np.maximum(totals + surplus @ by_unit.T, 0)
    curves = []
    for of_class, whole in zip(np.hsplit(drawn, 2), np.split(totals, 2), strict=True):
        of_class[of_class.sum(axis=1) <= 1e-9 * whole.sum()] = whole  # a curve needs both classes
        curves.append(np.pad(np.cumsum(of_class, axis=1), ((0, 0), (1, 0))))
    return curves[0], curves[1]
