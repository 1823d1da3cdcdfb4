"""Coverage, false alarms and power for binary runs, under each threshold rule."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from benchmarks.simulation.designs import Design, TestSet
from benchmarks.simulation.detectors import Detector
from benchmarks.simulation.runs import SLICES, estimates_of, evidence_of, slicing_of
from benchmarks.simulation.scoreboard import Cell, Scoreboard, Study
from reporter.analysis.comparison.changes import find_changes
from reporter.analysis.comparison.deltas import measure_deltas, stand_in_for
from reporter.errors import InputError
from reporter.measure.evidence import Pair
from reporter.measure.sampling import Sampling
from reporter.measure.tasks.binary import BINARY
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.samples import Samples

RULES = ("0.5", "eer", "f1", "far=0.01", "frr=0.05", "fa_per_hour=1")
# Recall, specificity and balanced accuracy mirror FRR, FAR and HTER exactly.
_DECIDED = ["accuracy", "precision", "f1", "far", "frr", "fa_per_hour", "hter", "mcc", "kappa"]
# No threshold changes these, so one rule is enough to measure each.
_ALSO = {"0.5": ["auc", "average_precision", "min_dcf", "log_loss", "brier"], "eer": ["eer"]}


@dataclass(frozen=True)
class BinaryStudy:
    """Two equal and two unequal models. `positives` is their share of the sample."""

    name: str
    design: Design
    positives: float = 0.5
    tied: bool = False
    rules: tuple[str, ...] = ("0.5", "eer", "far=0.01")
    unequal: tuple[float, float] = (3.0, 3.5)

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        shares, prevalence = (
            np.array([1 - self.positives, self.positives]),
            self.design.prevalence(self.positives),
        )
        separations = {"equal": (2.0, 2.0), "unequal": self.unequal}
        for (models, gaps), pairing in product(separations.items(), ("paired", "unpaired")):
            detectors = [Detector(gap, prevalence, self.tied) for gap in gaps]
            # Thinned where a cell would nearly repeat another, to keep the run short.
            rules = self.rules if pairing == "paired" else self.rules[: 2 if models == "equal" else 1]
            judges = [_Judge(board, Cell(self.name, models, pairing, rule), detectors) for rule in rules]
            for _ in range(trials):
                first = self.design.draw(shares, random)
                second = (
                    replace(first, ease=first.ease[::-1])
                    if pairing == "paired"
                    else self.design.draw(shares, random)
                )
                samples = list(map(Detector.on, detectors, (first, second)))
                for judge in judges:
                    judge.judge(samples, [first, second])


class _Judge:
    """Holds what the product says under one rule against the truth."""

    def __init__(self, board: Scoreboard, cell: Cell, detectors: list[Detector]) -> None:
        self.board, self.cell, self.detectors = board, cell, detectors
        rule = ThresholdRule.parse(cell.rule)
        self.criteria = Criteria(positive="1", threshold=rule)
        self.primary = BINARY.primary([rule])
        self.keys = _DECIDED + _ALSO.get(cell.rule, [])
        self.truth_of_rule = [detector.truth(detector.point_of(rule)) for detector in detectors]

    def judge(self, samples: list[Samples], sets: list[TestSet]) -> None:
        board, cell, paired = self.board, self.cell, self.cell.pairing == "paired"
        try:
            old, new = (
                evidence_of(outputs, self.criteria, drawn.sampling)
                for outputs, drawn in zip(samples, sets, strict=True)
            )
        except InputError:  # the draw lacks a class to fit the rule on
            return
        pair = Pair(old, new, paired)
        points = list(map(Detector.point_at, self.detectors, (old.threshold.value, new.threshold.value)))
        before, after = (estimates_of(BINARY, run, self.keys) for run in pair)
        if paired:
            board.count_estimates(cell, after, self.detectors[1].truth(points[1]))
        deltas = measure_deltas(BINARY.metrics, pair, before, after)
        board.count_deltas(cell, deltas, *self.truth_of_rule)
        if deltas[self.primary].difference is None:
            deltas |= measure_deltas(
                BINARY.metrics, pair, *(estimates_of(BINARY, run, ["eer"]) for run in pair)
            )
        primary = deltas[stand_in_for(self.primary, deltas) or self.primary]
        if cell[1:] == ("equal", "paired", "0.5") and not pair.is_plain:
            self._count_without_sampling(samples)

        for count in (2, SLICES) if cell[1:] in _WITH_MANY_SLICES else (2,):
            slicings = [slicing_of(drawn.slices * count // SLICES, count) for drawn in sets]
            changes = find_changes(BINARY, pair, [slicings])
            board.count_verdict(cell, count, primary, changes)
        was, now = map(Detector.slice_truth, self.detectors, points)
        true_changes = {key: (now[key] - was[key]).reshape(count, -1).mean(axis=1) for key in was}
        for change in changes:
            if change.where.slice_value is not None:
                truth = true_changes[change.metric][int(change.where.slice_value)]
                board.count_change(cell, f"slice {change.metric}", change, truth)

    def _count_without_sampling(self, samples: list[Samples]) -> None:
        """What would be said if the groups and weights were ignored."""
        old, new = (evidence_of(outputs, self.criteria, Sampling()) for outputs in samples)
        pair = Pair(old, new, paired=True)
        delta = measure_deltas(BINARY.metrics, pair, *(estimates_of(BINARY, run, ["f1"]) for run in pair))[
            "f1"
        ]
        self.board.count(self.cell, "ignored", "f1", delta.verdict in ("better", "worse"))


_WITH_MANY_SLICES = {("equal", "paired", "0.5"), ("equal", "paired", "eer"), ("equal", "unpaired", "0.5")}


def _plain(rows: int, positives: float, *, tied: bool = False) -> BinaryStudy:
    name = f"{rows:,} rows, {positives:.0%} positive" + (", tied" if tied else "")
    return BinaryStudy(name, Design(rows), positives, tied, RULES, (3.0, 4.0))


PARTS: dict[str, list[Study]] = {
    "small": [_plain(200, 0.5), _plain(200, 0.02), _plain(200, 0.5, tied=True)],
    "large": [_plain(5000, 0.5), _plain(5000, 0.02), _plain(5000, 0.02, tied=True)],
    "groups": [
        *(
            BinaryStudy(f"{count} groups", Design(rows, count))
            for count, rows in ((10, 500), (40, 2000), (200, 4000))
        ),
    ],
    "hard-groups": [
        BinaryStudy("40 groups of one label", Design(2000, 40, 0.5, "one label")),
        BinaryStudy("40 groups, a tenth very bad", Design(2000, 40, shape="some bad")),
        BinaryStudy("200 groups, a tenth very bad", Design(4000, 200, shape="some bad")),
    ],
    "few-hard-groups": [BinaryStudy("20 groups, a tenth very bad", Design(2000, 20, shape="some bad"))],
    "trials": [
        BinaryStudy(f"trials among {count} speakers", Design(rows, count, shape="trials"))
        for count, rows in ((10, 1000), (40, 3000))
    ],
    "weights": [
        BinaryStudy("negatives weigh 20", Design(1000, negative_weight=20)),
        BinaryStudy("negatives weigh 100", Design(1000, negative_weight=100)),
        BinaryStudy("hard samples drawn more often", Design(1000, weights="importance")),
    ],
    "hard-weights": [
        BinaryStudy("log-normal weights", Design(2000, weights="log-normal")),
        BinaryStudy("40 groups, negatives weigh 20", Design(2000, 40, negative_weight=20)),
    ],
}
