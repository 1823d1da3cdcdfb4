"""Streams: false wakes that cluster in recordings, at a fixed threshold and under a budget.

A negative recording is a row of sounds, each two frames long, and the window is two frames. A score is unit
normal over the population, so the true rate is the sounds in an hour times the normal tail.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.simulation.runs import correlated_with, estimates_of, evidence_of, slicing_of
from benchmarks.simulation.scoreboard import Cell, Scoreboard, Study
from reporter.analysis.comparison.changes import find_changes
from reporter.analysis.comparison.deltas import measure_deltas
from reporter.measure.evidence import Pair
from reporter.measure.tasks.streams import STREAMS
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.frames import Frames
from reporter.model.samples import Counts, Floats, Samples

_HOURS, _SOUNDS_AN_HOUR, _BUDGET, _POSITIVES, _SLICES = 20, 300, 2.0, 400, 4
_THRESHOLD = float(ndtri(1 - _BUDGET / _SOUNDS_AN_HOUR))
_RULES = ThresholdRule("fixed", _THRESHOLD), ThresholdRule("fa_per_hour", _BUDGET)
_KEYS = "frr", "fa_per_hour"
# How far wake words stand out, and how far other sounds stand back.
_MODELS = {"equal": (3.6, 0.0), "better": (3.6, 0.4)}


def truth_of(model: str, rule: ThresholdRule) -> dict[str, float]:
    out, back = _MODELS[model]
    threshold = _THRESHOLD - back * rule.is_fitted
    return {
        "frr": float(ndtr(threshold - out)),
        "fa_per_hour": _SOUNDS_AN_HOUR * float(ndtr(-threshold - back)),
    }


def samples_of(model: str, noise: Floats, sounds: Counts) -> Samples:
    """One model's frames. `noise` has an entry for each sound, those of the positives first."""
    out, back = _MODELS[model]
    scores = noise + np.where(np.arange(len(noise)) < _POSITIVES, out, -back)
    frames = Frames(np.column_stack((scores, scores - 0.1)).ravel(), 2 * sounds)
    labels = (np.arange(len(sounds)) < _POSITIVES).astype(np.int32)
    return Samples(
        ("0", "1"), labels, scores=frames.peaks(), durations=sounds * 3600 / _SOUNDS_AN_HOUR, frames=frames
    )


@dataclass(frozen=True)
class StreamStudy:
    """Simulated streams.

    Recordings have log-normal lengths. `shared` is the part of the variance that one's sounds share.
    """

    recordings: int
    shared: float

    @property
    def name(self) -> str:
        return f"{_HOURS} hours in {self.recordings} recordings, {self.shared:.0%} shared"

    def draw(self, random: np.random.Generator) -> tuple[Counts, list[Floats]]:
        """The number of sounds in each recording, and their noise under each of two models."""
        shares = random.lognormal(0, 0.5, self.recordings)
        of_negatives = np.ceil(shares / shares.sum() * _HOURS * _SOUNDS_AN_HOUR).astype(np.int64)
        sounds = np.r_[np.ones(_POSITIVES, np.int64), of_negatives]
        first = random.standard_normal(len(sounds)), random.standard_normal(sounds.sum())
        second = tuple(correlated_with(noise, 0.8, random) for noise in first)
        return sounds, [
            math.sqrt(self.shared) * np.repeat(common, sounds) + math.sqrt(1 - self.shared) * of_sounds
            for common, of_sounds in (first, second)
        ]

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        for _ in range(trials):
            sounds, (old_noise, new_noise) = self.draw(random)
            slicing = slicing_of(random.integers(_SLICES, size=len(sounds)), _SLICES)
            for rule in _RULES:
                criteria = Criteria(positive="1", threshold=rule, refractory=2)
                old = evidence_of(samples_of("equal", old_noise, sounds), criteria)
                before, true_before = estimates_of(STREAMS, old, _KEYS), truth_of("equal", rule)
                if not rule.is_fitted:
                    board.count_estimates(Cell(self.name, "one", "", "fixed"), before, true_before)
                for model in _MODELS:
                    cell = Cell(self.name, model, "paired", rule.kind)
                    new = evidence_of(samples_of(model, new_noise, sounds), criteria)
                    pair = Pair(old, new, paired=True)
                    deltas = measure_deltas(STREAMS.metrics, pair, before, estimates_of(STREAMS, new, _KEYS))
                    board.count_deltas(cell, deltas, true_before, truth_of(model, rule))
                    primary = deltas["frr" if rule.is_fitted else "fa_per_hour"]
                    if model == "equal":
                        board.count_verdict(
                            cell, _SLICES, primary, find_changes(STREAMS, pair, [[slicing] * 2])
                        )
                    else:
                        board.count(cell, "verdict", "better", primary.verdict == "better")


PARTS: dict[str, list[Study]] = {
    "streams": [StreamStudy(200, 0.5), StreamStudy(40, 0.2), StreamStudy(10, 0.2)],
    "hard-streams": [StreamStudy(40, 0.5), StreamStudy(10, 0.5)],
}
