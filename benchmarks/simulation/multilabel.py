"""Coverage, false alarms and power for multi-label runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from benchmarks.simulation.designs import Design
from benchmarks.simulation.runs import correlated_with, estimates_of, evidence_of, slicing_of
from benchmarks.simulation.scoreboard import Cell, Scoreboard, Study
from reporter.analysis.comparison.changes import find_changes
from reporter.analysis.comparison.deltas import measure_deltas
from reporter.measure.evidence import Pair
from reporter.measure.metrics.labelwise import OF_DECISIONS
from reporter.measure.tasks.multilabel import MULTILABEL
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.samples import Flags, Floats, Rows, Samples

# Half of the samples are poor in labels and half are rich, so labels come together.
_KINDS, _RICHNESS = np.array([0.5, 0.5]), np.array([0.3, 1.7])
# Half of a score's variance is its sample's, so errors come together too.
_SHARED = 0.5**0.5
_THRESHOLD = 0.3


@dataclass(frozen=True)
class Tagger:
    """A simulated multi-label model.

    A label's scores are unit normal, and lie `separation` higher where it is true.
    """

    labels: int
    separation: float

    @cached_property
    def shares(self) -> Floats:
        """From 30% down, the rarest a tenth of that with five labels and a hundredth with 200."""
        return np.asarray(0.3 * np.arange(1, self.labels + 1) ** (-1.4 if self.labels < 10 else -0.87))

    def labels_of(self, kinds: Rows, random: np.random.Generator) -> Flags:
        return np.asarray(random.random((len(kinds), self.labels)) < _RICHNESS[kinds, None] * self.shares)

    def samples(self, truth: Flags, ease: Floats, noise: Floats) -> Samples:
        margins = self.separation / 2 + _SHARED * (ease[:, None] + noise)
        names = tuple(map(str, range(self.labels)))
        return Samples(names, truth, probabilities=np.where(truth, margins, -margins))

    def per_label(self, cuts: Floats) -> dict[str, Floats]:
        recall, far = ndtr(self.separation / 2 - cuts), ndtr(-self.separation / 2 - cuts)
        hits = self.shares * recall
        claimed = hits + (1 - self.shares) * far
        precision = np.divide(hits, claimed, out=np.zeros_like(hits), where=claimed > 0)
        f1 = 2 * hits / (self.shares + claimed)
        return {
            "recall": recall,
            "far": far,
            "frr": 1 - recall,
            "precision": precision,
            "f1": f1,
            "claimed": claimed,
        }

    @cached_property
    def average_precisions(self) -> Floats:
        curve = self.per_label(np.linspace(9, -9, 1801)[:, None])
        return np.asarray(np.trapezoid(curve["precision"], curve["recall"], axis=0))

    def truth(self, cuts: Floats, occur: Flags) -> dict[str, float]:
        """The metrics at these thresholds.

        Macro averages are over the labels that `occur` in the test set.
        """
        of_labels = self.per_label(cuts)
        hits, support, claimed = (
            self.shares @ of_labels["recall"],
            self.shares.sum(),
            of_labels["claimed"].sum(),
        )
        eases, chances = np.polynomial.hermite_e.hermegauss(40)
        caught, spared = (
            ndtr((self.separation / 2 + side * cuts) / _SHARED + eases[:, None]) for side in (-1, 1)
        )
        shares = _RICHNESS[:, None, None] * self.shares
        exact = _KINDS @ (shares * caught + (1 - shares) * spared).prod(axis=2) @ chances / chances.sum()
        return {
            **{f"macro_{key}": float(of_labels[key][occur].mean()) for key in ("precision", "recall", "f1")},
            "micro_precision": hits / claimed,
            "micro_recall": hits / support,
            "micro_f1": 2 * hits / (support + claimed),
            "exact_match": exact,
            "hamming_loss": (support + claimed - 2 * hits) / self.labels,
            "macro_auc": float(ndtr(self.separation / 2**0.5)),
            "macro_average_precision": float(self.average_precisions[occur].mean()),
        }


@dataclass(frozen=True)
class MultilabelStudy:
    name: str
    design: Design
    labels: int
    rule: str = str(_THRESHOLD)
    averages_only: bool = False  # of the decisions: curves and tests label by label cost most of the time

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        for models, gaps in (("equal", (3.0, 3.0)), ("unequal", (3.0, 3.5))):
            taggers = [Tagger(self.labels, gap) for gap in gaps]
            for _ in range(trials):
                self._trial(board, Cell(self.name, models, "paired", self.rule), taggers, random)

    def _trial(
        self, board: Scoreboard, cell: Cell, taggers: list[Tagger], random: np.random.Generator
    ) -> None:
        kinds = _KINDS / (self.design.negative_weight, 1)
        drawn, shape = self.design.draw(kinds / kinds.sum(), random), (self.design.rows, self.labels)
        truth = taggers[0].labels_of(drawn.labels, random)
        noise = random.standard_normal(shape, np.float32)
        criteria = Criteria(multi_label=True, threshold=ThresholdRule.parse(self.rule))
        old, new = (
            evidence_of(tagger.samples(truth, ease, of_labels), criteria, drawn.sampling)
            for tagger, ease, of_labels in zip(
                taggers, drawn.ease, (noise, correlated_with(noise, 0.8, random)), strict=True
            )
        )
        pair, occur = Pair(old, new, paired=True), truth.sum(axis=0) > 0
        truths = [tagger.truth(run.cuts, occur) for tagger, run in zip(taggers, pair, strict=True)]
        # Scores cost most of the time, and no threshold changes what they show.
        keys = (
            [metric.key for metric in OF_DECISIONS]
            if new.is_fitted or self.averages_only
            else MULTILABEL.metrics
        )
        before, after = (estimates_of(MULTILABEL, run, keys) for run in pair)
        deltas = measure_deltas(MULTILABEL.metrics, pair, before, after)
        board.count_estimates(cell, after, truths[1])
        board.count_deltas(cell, deltas, *truths)
        changes = []
        if cell.models == "equal" and not self.averages_only:
            changes = find_changes(MULTILABEL, pair, [[slicing_of(drawn.slices % 2, 2)] * 2])
        board.count_verdict(cell, 2, deltas["macro_f1"], changes)


PARTS: dict[str, list[Study]] = {
    "five-labels": [
        MultilabelStudy("200 rows, 5 labels", Design(200), 5),
        MultilabelStudy("2,000 rows, 5 labels", Design(2000), 5),
        MultilabelStudy("5 labels, 40 groups", Design(2000, 40), 5),
        MultilabelStudy("5 labels, poor samples weigh 20", Design(2000, negative_weight=20), 5),
    ],
    "many-labels": [MultilabelStudy("400 rows, 50 labels", Design(400), 50)],
    "thousand-labels": [MultilabelStudy("1,000 rows, 1,000 labels", Design(1000), 1000, averages_only=True)],
    "fitted-labels": [
        MultilabelStudy(f"1,000 rows, 5 labels, {rule}", Design(1000), 5, rule) for rule in ("f1", "far=0.02")
    ],
    "many-fitted-labels": [MultilabelStudy("400 rows, 30 labels, f1", Design(400), 30, "f1")],
}
