"""How often a real change is found: a slice that broke, and an AUC that rose near 1."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from benchmarks.simulation.designs import Design
from benchmarks.simulation.runs import correlated_with, estimates_of, evidence_of, slicing_of
from benchmarks.simulation.scoreboard import Cell, Scoreboard, Study
from reporter.analysis.comparison.changes import find_changes
from reporter.analysis.comparison.deltas import measure_deltas
from reporter.measure.evidence import Pair
from reporter.measure.tasks.binary import BINARY
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.samples import Samples

_EACH_CLASS = 150
_BEFORE, _AFTER = float(ndtri(0.84)), float(ndtri(0.64))
_CORRELATIONS = {"correlation 0.8": 0.8, "correlation 0.5": 0.5, "correlation 0": 0.0, "unpaired": 0.0}


@dataclass(frozen=True)
class PowerStudy:
    """How often a broken slice is named.

    Each slice has 150 samples of each class. The recall of slice 0 falls from 84% to 64%.
    """

    slices: int

    @property
    def name(self) -> str:
        return f"{self.slices} slices"

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        labels = np.tile(np.repeat(np.array([1, 0], np.int32), _EACH_CLASS), self.slices)
        slicing = slicing_of(np.repeat(np.arange(self.slices), 2 * _EACH_CLASS), self.slices)
        means = (2 * labels - 1) * _BEFORE
        for rule, (pairing, correlation) in product(("0", "eer"), _CORRELATIONS.items()):
            criteria = Criteria(positive="1", threshold=ThresholdRule.parse(rule))
            broken = means.copy()
            broken[:_EACH_CLASS] = _AFTER + (self._candidates_eer_threshold() if rule == "eer" else 0)
            for _ in range(trials):
                noise = random.standard_normal(len(labels))
                old, new = (
                    evidence_of(Samples(("0", "1"), labels, scores=scores), criteria)
                    for scores in (means + noise, broken + correlated_with(noise, correlation, random))
                )
                changes = find_changes(BINARY, Pair(old, new, pairing != "unpaired"), [[slicing, slicing]])
                named = any(
                    (c.metric, c.where.slice_value, c.verdict) == ("frr", "0", "worse") for c in changes
                )
                board.count(Cell(self.name, "one slice broken", pairing, rule), "power", "named", named)

    def _candidates_eer_threshold(self) -> float:
        """Where the broken slice pulls the EER threshold, at which its recall is to be 64%."""

        def frr_less_far(threshold: float) -> float:
            frr = (ndtr(-_AFTER) + (self.slices - 1) * ndtr(threshold - _BEFORE)) / self.slices
            return float(frr - ndtr(-_BEFORE - threshold))

        return float(brentq(frr_less_far, -3, 3))


@dataclass(frozen=True)
class NearOneStudy:
    """An AUC of 0.990 against itself and against 0.997, with 20 negatives to each positive."""

    positives: int
    groups: int = 0

    @property
    def name(self) -> str:
        name = f"AUC near 1, {self.positives} positives"
        return f"{name}, {self.groups} groups" if self.groups else name

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        design, criteria = Design(21 * self.positives, self.groups), Criteria(positive="1")
        for models, aucs in (("equal", (0.99, 0.99)), ("unequal", (0.99, 0.997))):
            cell = Cell(self.name, models, "paired", "auc")
            for _ in range(trials):
                drawn = design.draw(np.array([20, 1]) / 21, random)
                labels, sign = drawn.labels.astype(np.int32), 2 * drawn.labels - 1
                old, new = (
                    evidence_of(
                        Samples(("0", "1"), labels, scores=sign * (ndtri(auc) / 2**0.5 + ease)),
                        criteria,
                        drawn.sampling,
                    )
                    for auc, ease in zip(aucs, drawn.ease, strict=True)
                )
                before, after = (estimates_of(BINARY, run, ["auc"]) for run in (old, new))
                deltas = measure_deltas(BINARY.metrics, Pair(old, new, paired=True), before, after)
                board.count_estimates(cell, after, {"auc": aucs[1]})
                board.count_deltas(cell, deltas, *({"auc": auc} for auc in aucs))
                if models == "unequal":
                    board.count_verdict(cell, 2, deltas["auc"], [])


PARTS: dict[str, list[Study]] = {
    "broken-slice": [PowerStudy(2), PowerStudy(20)],
    "auc-near-one": [*map(NearOneStudy, (20, 40, 100, 300)), NearOneStudy(100, 40)],
}
