"""The cost of a decision: how often its interval holds the truth, and equal models are called different."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from benchmarks.simulation.runs import correlated_with, evidence_of
from benchmarks.simulation.scoreboard import Cell, Scoreboard, Study
from reporter.analysis.comparison.deltas import measure_delta
from reporter.measure.evidence import Pair
from reporter.measure.metrics.base import Metric
from reporter.measure.metrics.cost import CLASS_COST, COST
from reporter.measure.sampling import Groups, Sampling
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.samples import Floats, Samples

_CORRELATION = 0.8
_SPEAKER_SHARE = 0.3  # of the variance of a score
_GAIN = 0.4


@dataclass(frozen=True)
class CostStudy:
    """Simulated binary models under costs.

    Negatives score around 0 and positives around `skill`, each with a standard deviation of 1.
    """

    name: str
    positives: int
    negatives: int
    miss: float
    prevalence: float | None = None
    skill: float = 2.5
    speakers: int = 0
    is_weighted: bool = False

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        labels = np.repeat(np.array([1, 0], np.int32), (self.positives, self.negatives))
        for _ in range(trials):
            sampling = self._sampling(labels, random)
            first, second = self._noises(sampling, len(labels), random)
            share = self.prevalence or sampling.total(labels == 1) / sampling.total(labels >= 0)
            for rule in (str(self.skill / 2), "cost"):
                criteria = Criteria(
                    positive="1",
                    threshold=ThresholdRule.parse(rule),
                    costs=(("false_accept", 1.0), ("miss", self.miss)),
                    prevalence=self.prevalence,
                )
                runs = [
                    (
                        evidence_of(
                            Samples(("0", "1"), labels, scores=skill * labels + noise), criteria, sampling
                        ),
                        skill,
                    )
                    for skill, noise in (
                        (self.skill, first),
                        (self.skill, second),
                        (self.skill + _GAIN, second),
                    )
                ]
                measured = [(run, self._true_cost(run.threshold.value, skill, share)) for run, skill in runs]
                _count(board, self.name, "cheapest" if rule == "cost" else "fixed", COST, measured)

    def _sampling(self, labels: Any, random: np.random.Generator) -> Sampling:
        """Weights are uneven, and a negative stands for about ten."""
        weights = random.lognormal(0, 0.5, len(labels)) * (10 - 9 * labels) if self.is_weighted else None
        groups = Groups((random.integers(self.speakers, size=len(labels)),)) if self.speakers else None
        return Sampling(weights, groups)

    def _noises(self, sampling: Sampling, size: int, random: np.random.Generator) -> Iterator[Floats]:
        of_rows: Floats = random.standard_normal(size)
        of_speakers: Floats = random.standard_normal(2 * self.speakers)
        for _ in range(2):
            if sampling.groups is None:
                yield of_rows
            else:
                voices = of_speakers[2 * sampling.groups.codes[0] + (np.arange(size) < self.positives)]
                yield (1 - _SPEAKER_SHARE) ** 0.5 * of_rows + _SPEAKER_SHARE**0.5 * voices
            of_rows, of_speakers = (
                correlated_with(each, _CORRELATION, random) for each in (of_rows, of_speakers)
            )

    def _true_cost(self, threshold: float | None, skill: float, share: float) -> float:
        """The cost on new samples of the threshold that this test set arrived at."""
        cut = np.inf if threshold is None else threshold
        return float(share * self.miss * ndtr(cut - skill) + (1 - share) * ndtr(-cut))


@dataclass(frozen=True)
class ClassCostStudy:
    """Three classes, of which the rarest is dear to miss. A wrong answer is always the next class."""

    name: str = "3 classes, 1,000 rows, one error at 30"

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None:
        criteria, shares, prices = Criteria(costs=(("c:a", 30.0),)), (0.6, 0.35, 0.05), (1, 1, 30)
        for _ in range(trials):
            labels, first = random.choice(3, 1000, p=shares).astype(np.int32), random.standard_normal(1000)
            second, measured = correlated_with(first, _CORRELATION, random), []
            for skill, noise in ((1.3, first), (1.3, second), (1.3 + _GAIN, second)):
                answers = ((labels + (noise > skill)) % 3).astype(np.int32)
                run = evidence_of(Samples(("a", "b", "c"), labels, predictions=answers), criteria)
                measured.append((run, float(np.dot(shares, prices) * ndtr(-skill))))
            _count(board, self.name, "predictions", CLASS_COST, measured)


def _count(
    board: Scoreboard, data: str, rule: str, metric: Metric[Any], runs: list[tuple[Any, float]]
) -> None:
    """Counts a baseline, an equal model and a better one, each of which comes with its true cost."""
    (old, before), estimate = runs[0], metric.estimate(runs[0][0])
    board.count_estimates(Cell(data, "equal", "paired", rule), {"cost": estimate}, {"cost": before})
    for models, (new, after) in zip(("equal", "better"), runs[1:], strict=True):
        delta = measure_delta(metric, Pair(old, new, True), estimate, metric.estimate(new))
        board.count_deltas(
            Cell(data, models, "paired", rule), {"cost": delta}, {"cost": before}, {"cost": after}
        )


PARTS: dict[str, list[Study]] = {
    "costs": [
        CostStudy("30 + 970 rows, a miss at 50", 30, 970, 50),
        CostStudy("300 + 2,700 rows, a miss at 5", 300, 2700, 5),
        CostStudy("500 + 500 rows, a miss at 50, 0.5% in use", 500, 500, 50, 0.005),
        CostStudy("100 + 100 rows, a miss at 1, few errors", 100, 100, 1, skill=4),
        CostStudy("40 speakers, 400 + 1,600 rows, a miss at 10", 400, 1600, 10, speakers=40),
        CostStudy("weights, 150 + 850 rows, a miss at 50", 150, 850, 50, is_weighted=True),
        ClassCostStudy(),
    ]
}
