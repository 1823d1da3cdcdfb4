"""The scores of a streaming detector: one for each frame of each recording."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Frames:
    """The frames of all recordings.

    `scores` has the recordings end to end, and `lengths` says how many frames each has.
    """

    scores: NDArray[np.floating[Any]]
    lengths: NDArray[np.int64]

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths

    def peaks(self, *, lowest: bool = False) -> NDArray[np.floating[Any]]:
        """Each recording's highest score. It is NaN where a frame is, or where there is no frame."""
        peaks, filled = np.full(len(self.lengths), np.nan, self.scores.dtype), self.lengths > 0
        peaks[filled] = (np.minimum if lowest else np.maximum).reduceat(self.scores, self.starts[filled])
        return peaks

    def take(self, rows: NDArray[Any]) -> "Frames":
        starts, lengths = self.starts[rows], self.lengths[rows]
        pieces = (self.scores[start:end] for start, end in zip(starts, starts + lengths, strict=True))
        return Frames(np.concatenate([self.scores[:0], *pieces]), lengths)
