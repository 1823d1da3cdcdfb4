"""Simulated multi-class models: a softmax over normal noise, with the true class shifted up."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.simulation.runs import evidence_of
from reporter.measure.sampling import Sampling
from reporter.measure.scorecard import Scorecard
from reporter.measure.tasks.multiclass import MULTICLASS
from reporter.model.criteria import Criteria
from reporter.model.samples import Floats, Rows, Samples

# The truth is the metric on one sample of this many rows.
_POPULATION = 500_000


def class_shares(classes: int) -> Floats:
    """Each class's share of the samples. The commonest is three times as likely as the rarest."""
    shares = np.linspace(1, 3, classes)
    return np.asarray(shares / shares.sum())


@dataclass(frozen=True)
class Classifier:
    """A simulated multi-class model.

    Class 0 stands for `first_weight` times as many samples as a test set has of it.
    """

    classes: int
    separation: float
    first_weight: float = 1

    def samples(self, labels: Rows, ease: Floats, noise: Floats) -> Samples:
        """Its outputs, where `ease` is the true class's noise, and `noise` that of the others."""
        logits = noise.copy()
        logits[np.arange(len(labels)), labels] = ease + self.separation + 0.25 * (labels % 3 - 1)
        logits *= self.separation
        np.exp(logits, out=logits)
        logits /= logits.sum(axis=1, keepdims=True)
        return Samples(tuple(map(str, range(self.classes))), labels.astype(np.int32), probabilities=logits)


@cache
def truth_of(model: Classifier) -> Scorecard:
    random = np.random.default_rng(model.classes)
    labels = random.choice(model.classes, _POPULATION, p=class_shares(model.classes))
    noise = random.standard_normal((_POPULATION, model.classes), np.float32)
    sampling = Sampling(np.where(labels == 0, model.first_weight, 1.0)).without_equal_weights()
    samples = model.samples(labels, random.standard_normal(_POPULATION), noise)
    return MULTICLASS.scorecard(evidence_of(samples, Criteria(), sampling))
