"""Coverage, false alarms and power for multi-class runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.simulation.classifiers import Classifier, class_shares, truth_of
from benchmarks.simulation.designs import Design
from benchmarks.simulation.runs import SLICES, correlated_with, estimates_of, evidence_of, slicing_of
from benchmarks.simulation.scoreboard import Cell, Scoreboard, Study
from reporter.analysis.comparison.changes import find_changes
from reporter.analysis.comparison.deltas import measure_deltas
from reporter.measure.confusion import ClassTotals
from reporter.measure.evidence import Pair
from reporter.measure.metrics.classwise import OverClasses
from reporter.measure.tasks.multiclass import MULTICLASS
from reporter.model.criteria import Criteria
from reporter.model.estimate import Estimate
from reporter.model.samples import Samples

_SEPARATIONS = {
    5: {"equal": (2.0, 2.0), "unequal": (3.0, 3.7)},
    50: {"equal": (3.0, 3.0), "unequal": (3.7, 4.4)},
}
_OF_DECISIONS = [key for key, metric in MULTICLASS.metrics.items() if metric.of_decisions]


@dataclass(frozen=True)
class MulticlassStudy:
    name: str
    design: Design
    classes: int

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        for models, gaps in _SEPARATIONS[self.classes].items():
            classifiers = [Classifier(self.classes, gap, self.design.negative_weight) for gap in gaps]
            for pairing, _ in product(("paired", "unpaired"), range(trials)):
                self._trial(board, Cell(self.name, models, pairing, "argmax"), classifiers, random)

    def _trial(
        self, board: Scoreboard, cell: Cell, models: list[Classifier], random: np.random.Generator
    ) -> None:
        paired, shares = cell.pairing == "paired", class_shares(self.classes)
        first = self.design.draw(shares, random)
        sets = first, replace(first, ease=first.ease[::-1]) if paired else self.design.draw(shares, random)
        noise = random.standard_normal((self.design.rows, self.classes), np.float32)
        noises = noise, correlated_with(noise, 0.8 if paired else 0, random)
        old, new = (
            evidence_of(model.samples(each.labels, each.ease[0], others), Criteria(), each.sampling)
            for model, each, others in zip(models, sets, noises, strict=True)
        )
        pair, truths = Pair(old, new, paired), list(map(truth_of, models))
        # Scores cost most of the time, so they are judged in paired runs only.
        before, after = (
            estimates_of(MULTICLASS, run, MULTICLASS.metrics if paired else _OF_DECISIONS) for run in pair
        )
        if paired:
            board.count_estimates(cell, after, _values(truths[1].metrics))
            for name, result in MULTICLASS.scorecard(new).per_class.items():
                board.count_estimates(
                    cell, result.metrics, _values(truths[1].per_class[name].metrics), "class "
                )
        deltas = measure_deltas(MULTICLASS.metrics, pair, before, after)
        board.count_deltas(cell, deltas, *(_values(truth.metrics) for truth in truths))

        for count in (2, SLICES) if cell.models == "equal" else (2,):
            changes = find_changes(
                MULTICLASS, pair, [[slicing_of(each.slices % count, count) for each in sets]]
            )
            board.count_verdict(cell, count, deltas["macro_f1"], changes)
        for change in changes:
            label = change.where.class_name
            was, now = (
                _values((each if label is None else each.per_class[label]).metrics) for each in truths
            )
            subject = "slice accuracy" if label is None else "class recall"
            board.count_change(cell, subject, change, now[change.metric] - was[change.metric])


def _values(metrics: Mapping[str, Estimate]) -> dict[str, float]:
    return {key: estimate.value for key, estimate in metrics.items() if estimate.value is not None}


@dataclass(frozen=True)
class ManyClassesStudy:
    """A thousand classes, each with a recall of its own. A wrong answer is any other class."""

    rows: int
    classes: int = 1000

    @property
    def name(self) -> str:
        return f"{self.rows:,} rows, {self.classes:,} classes"

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        shares, names = class_shares(self.classes), tuple(map(str, range(self.classes)))
        usual = random.uniform(0.6, 0.95, self.classes)
        for models, lift in (("equal", 0.0), ("unequal", 0.1)):
            cell, recalls = Cell(self.name, models, "paired", "argmax"), (usual, ndtr(ndtri(usual) + lift))
            truths = [self._truth(shares, recall) for recall in recalls]
            for _ in range(trials):
                drawn = Design(self.rows).draw(shares, random)
                labels, runs = drawn.labels.astype(np.int32), []
                for ease, recall in zip(drawn.ease, recalls, strict=True):
                    wrong = (labels + random.integers(1, self.classes, self.rows, np.int32)) % self.classes
                    predictions = np.where(ndtr(-ease) < recall[labels], labels, wrong)
                    runs.append(evidence_of(Samples(names, labels, predictions), Criteria()))
                before, after = (estimates_of(MULTICLASS, run, truths[0]) for run in runs)
                deltas = measure_deltas(
                    MULTICLASS.metrics, Pair(runs[0], runs[1], paired=True), before, after
                )
                board.count_estimates(cell, after, truths[1])
                board.count_deltas(cell, deltas, *truths)
                if lift:
                    board.count_verdict(cell, 2, deltas["macro_f1"], [])

    def _truth(self, shares: np.ndarray, recalls: np.ndarray) -> dict[str, float]:
        hits, lost = shares * recalls, shares * (1 - recalls)
        totals = ClassTotals(hits, shares, hits + (lost.sum() - lost) / (self.classes - 1))
        return {
            key: float(metric.formula(lambda term: np.sum(term(totals))))
            for key, metric in MULTICLASS.metrics.items()
            if isinstance(metric, OverClasses) and key != "balanced_accuracy"
        }


def _plain(rows: int, classes: int) -> MulticlassStudy:
    return MulticlassStudy(f"{rows:,} rows, {classes} classes", Design(rows), classes)


PARTS: dict[str, list[Study]] = {
    "five-classes": [
        _plain(200, 5),
        _plain(5000, 5),
        MulticlassStudy("5 classes, 40 groups", Design(2000, 40), 5),
        MulticlassStudy("5 classes, one weighs 20", Design(1000, negative_weight=20), 5),
    ],
    "fifty-classes": [_plain(200, 50), _plain(2000, 50)],
    "thousand-classes": [ManyClassesStudy(rows) for rows in (5000, 10_000, 50_000)],
}
