"""Where a streaming detector fires: at each frame that reaches the threshold, unless it has just fired."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.model.frames import Frames
from reporter.model.samples import Counts, Flags, Floats, Rows

# Useful thresholds are above all but this share of the frames, so only that share is searched for them.
_HIGH_SHARE = 1 / 32
_SAMPLED = 100_000


@dataclass(frozen=True, eq=False)
class Firings:
    """Each one's recording, its frame there, and the highest score until the detector may fire again."""

    recordings: Rows
    frames: Rows
    peaks: Floats


@dataclass(frozen=True, eq=False)
class FiringCounter:
    """Counts firings exactly at any threshold, over the recordings that are `counted`.

    After a firing at frame i, the next may be at frame i + `window`. Each recording starts afresh.
    """

    frames: Frames
    counted: Flags
    window: int

    def counts(self, threshold: float) -> Counts:
        """The number of firings for each recording."""
        reached = self._reached(threshold)
        fired = reached[self._fired(reached)]
        return np.diff(np.searchsorted(fired, self.frames.starts), append=len(fired))

    def firings(self, threshold: float) -> Firings:
        reached = self._reached(threshold)
        fired = self._fired(reached)
        recordings = np.searchsorted(self.frames.starts, reached[fired], side="right") - 1
        peaks = np.maximum.reduceat(self.frames.scores[reached], fired)
        return Firings(recordings, reached[fired] - self.frames.starts[recordings], peaks)

    def distinct_scores(self) -> Floats:
        """The counted frames' scores, highest first."""
        return np.unique(self.frames.scores[self._is_counted])[::-1]

    def work(self, thresholds: Floats) -> Floats:
        """About how many frames reach each threshold, which is what a count costs."""
        sample, stride = self._sample
        return (len(sample) - np.searchsorted(sample, thresholds)) * float(stride)

    @cached_property
    def _is_counted(self) -> Flags:
        return np.repeat(self.counted, self.frames.lengths)

    @cached_property
    def _sample(self) -> tuple[Floats, int]:
        stride = 1 + len(self.frames.scores) // _SAMPLED
        return np.sort(self.frames.scores[::stride][self._is_counted[::stride]]), stride

    @cached_property
    def _high_frames(self) -> tuple[float, Rows, Floats]:
        """A floor, and the places and scores of the frames above it."""
        sample, _ = self._sample
        floor = sample[int(len(sample) * (1 - _HIGH_SHARE))] if len(sample) else -np.inf
        places = np.flatnonzero((self.frames.scores > floor) & self._is_counted)
        return floor, places, self.frames.scores[places]

    def _reached(self, threshold: float) -> Rows:
        """The frames that reach the threshold.

        Compared at the width of the scores, so that a float32 0.7 reaches 0.7.
        """
        with np.errstate(over="ignore"):
            narrowed = self.frames.scores.dtype.type(threshold)
        floor, places, scores = self._high_frames
        if narrowed > floor:
            return places[scores >= narrowed]
        return np.flatnonzero((self.frames.scores >= narrowed) & self._is_counted)

    def _fired(self, reached: Rows) -> Rows:
        """Which of these frames fire. A long gap resets the detector, so all bursts are walked in step."""
        fires = np.ones(len(reached) + 1, bool)
        fires[1:-1] = np.diff(reached) >= self.window
        fires[np.searchsorted(reached, self.frames.starts)] = True
        edges = np.flatnonzero(fires)
        here, ends = edges[:-1], edges[1:]
        while len(here):
            here = reached.searchsorted(reached[here] + self.window)
            goes_on = here < ends
            here, ends = here[goes_on], ends[goes_on]
            fires[here] = True
        return np.flatnonzero(fires[:-1])
