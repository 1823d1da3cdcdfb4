"""Simulated binary detectors: unit normal noise, with the positives shifted up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtr

from benchmarks.simulation.designs import TestSet
from benchmarks.simulation.runs import SLICES
from reporter.measure.metrics.counts import CountMetric
from reporter.measure.tasks.binary import BINARY
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.samples import Counts, Floats, Rows, Samples
from reporter.stats.operating import choose_point
from reporter.stats.roc import Roc

CLIPS_AN_HOUR = 25
# The truth is the metric on the expected counts of this many rows.
_POPULATION = 10**9
# Slices differ in how hard they are, so that a moved threshold does not touch them all alike.
_EASE = np.linspace(-0.25, 0.25, SLICES)


@dataclass(frozen=True)
class Detector:
    """A simulated binary model.

    `separation` is the distance between the classes. Tied scores come in steps of half the noise.
    """

    separation: float
    prevalence: float
    tied: bool

    def samples(self, labels: Rows, slices: Rows, noise: Floats) -> Samples:
        latent = (2 * labels - 1) * (self.separation / 2 + _EASE[slices]) + noise.astype(np.float64)
        if self.tied:
            latent = (np.floor(latent * 2) + 0.5) / 2
        return Samples(
            ("0", "1"),
            labels.astype(np.int32),
            scores=expit(self.separation * latent),
            durations=np.full(len(labels), 3600 / CLIPS_AN_HOUR),
        )

    def on(self, test_set: TestSet) -> Samples:
        """Its outputs, as the first of the test set's two models."""
        return self.samples(test_set.labels, test_set.slices, (2 * test_set.labels - 1) * test_set.ease[0])

    @cached_property
    def _edges(self) -> Floats:
        """The latent thresholds of the true curve, falling."""
        return np.linspace(9, -9, 37 if self.tied else 18_001)

    @cached_property
    def _accepted(self) -> Floats:
        """The share accepted, shaped (negatives or positives, slice, point)."""
        means = np.multiply.outer((-1, 1), self.separation / 2 + _EASE)
        return np.asarray(ndtr(means[..., None] - self._edges))

    @cached_property
    def _roc(self) -> Roc:
        sizes = _POPULATION * np.array([[1 - self.prevalence], [self.prevalence]])
        fp, tp = np.round(sizes * self._accepted.mean(axis=1)).astype(np.int64)
        return Roc(self._edges, tp, fp)

    def point_at(self, threshold: float | None) -> int:
        """Where a threshold on the scores lies on the true curve."""
        return 0 if threshold is None else int(np.count_nonzero(self._scores >= threshold - 1e-15))

    def point_of(self, rule: ThresholdRule) -> int:
        """Where a rule would put the threshold, given endless data."""
        if not rule.is_fitted:
            return self.point_at(rule.value)
        return int(choose_point(rule, self._roc.tp, self._roc.fp, self._roc.negatives / CLIPS_AN_HOUR))

    @cached_property
    def _scores(self) -> Floats:
        return np.asarray(expit(self.separation * (self._edges[1:] + self._edges[:-1]) / 2))

    @cached_property
    def _whatever_the_threshold(self) -> dict[str, float]:
        roc = self._roc
        weights: Counts = np.concatenate((np.diff(roc.tp), np.diff(roc.fp)))
        of_truth = np.concatenate((self._scores, self._scores[::-1]))
        return {
            "auc": roc.auc,
            "eer": roc.eer,
            "min_dcf": float(roc.costs(Criteria.p_target).min()),
            "average_precision": roc.average_precision,
            "log_loss": float(np.average(-np.log(of_truth), weights=weights)),
            "brier": float(np.average((1 - of_truth) ** 2, weights=weights)),
        }

    def truth(self, point: int) -> dict[str, float]:
        roc = self._roc
        tp, fp = roc.tp[point], roc.fp[point]
        cells = np.array([tp, fp, roc.positives - tp, roc.negatives - fp], float)
        with np.errstate(invalid="ignore"):
            rates = {
                key: float(metric.formula(cells))
                for key, metric in BINARY.metrics.items()
                if isinstance(metric, CountMetric)
            }
        return rates | {"fa_per_hour": rates["far"] * CLIPS_AN_HOUR} | self._whatever_the_threshold

    def slice_truth(self, point: int) -> dict[str, Floats]:
        far, recall = self._accepted[..., point]
        return {"far": far, "frr": 1 - recall}
