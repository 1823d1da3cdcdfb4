"""Probabilities, set against what came true."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.model.samples import Flags, Floats


@dataclass(frozen=True, eq=False)
class Forecasts:
    """For each sample: its two losses, and a claimed probability to check."""

    log_losses: Floats
    squared_errors: Floats
    largest_squared_error: float
    claimed: Floats
    came_true: Flags
    weights: Floats | None

    @cached_property
    def _bins(self) -> Floats:
        """Mean claim, observed rate, rows and weight of each filled bin, among ten of equal width."""
        bins = np.minimum((self.claimed * 10).astype(np.intp), 9)
        weights = 1 if self.weights is None else self.weights
        claimed, observed = (np.bincount(bins, values * weights) for values in (self.claimed, self.came_true))
        rows, totals = np.bincount(bins), np.bincount(bins, self.weights)
        filled = totals > 0
        return np.column_stack(
            [
                claimed[filled] / totals[filled],
                observed[filled] / totals[filled],
                rows[filled],
                totals[filled],
            ]
        )

    @property
    def calibration(self) -> list[tuple[float, float, int]]:
        return [(claimed, observed, int(rows)) for claimed, observed, rows, _ in self._bins.tolist()]

    @property
    def calibration_error(self) -> float:
        claimed, observed, _, totals = self._bins.T
        return float(np.average(np.abs(claimed - observed), weights=totals))


def log_losses(of_truth: Floats) -> Floats:
    """Each sample's log loss, from the probability given to the truth, clipped as in scikit-learn."""
    tiny = float(np.finfo(of_truth.dtype).eps)
    return np.asarray(-np.log(np.clip(of_truth, tiny, 1 - tiny), dtype=np.float64))


def within_unit(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)
