"""How a simulated test set is drawn: row by row, in groups, as trials, or with weights.

Whatever the design, a sample's noise is unit normal over the population, so a model's truth stays the same.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.simulation.runs import SLICES, correlated_with
from reporter.measure.sampling import Groups, Sampling
from reporter.model.samples import Floats, Rows

_CORRELATION = 0.8
_BAD_SHARE, _BAD_SHIFT = 0.1, 2.0
_HARDER = 0.8


@dataclass(frozen=True, eq=False)
class TestSet:
    """One draw of a design.

    `ease` is each sample's luck under each of two models. Above 0, it helps the model to be right.
    """

    labels: Rows
    slices: Rows
    ease: tuple[Floats, Floats]
    sampling: Sampling


@dataclass(frozen=True)
class Design:
    """How a test set is drawn.

    `group_share` is the part of the noise's variance that a group's samples have in common.
    Groups have log-normal sizes, and each lies in one slice. `negative_weight` is how many negatives each one
    stands for. `weights` are otherwise log-normal, or make up for drawing more hard samples.
    """

    rows: int
    groups: int = 0
    group_share: float = 0.2
    shape: Literal["mixed", "one label", "some bad", "trials"] = "mixed"
    negative_weight: float = 1
    weights: Literal["equal", "log-normal", "importance"] = "equal"

    def prevalence(self, in_sample: float) -> float:
        """The share of positives in the population."""
        return in_sample / (in_sample + (1 - in_sample) * self.negative_weight)

    def draw(self, shares: Floats, random: np.random.Generator) -> TestSet:
        """A test set, in which each class has its share of `shares`."""
        labels, slices = (
            random.choice(len(shares), self.rows, p=shares),
            random.integers(SLICES, size=self.rows),
        )
        ease, groups = _twice(random.standard_normal(self.rows), random), None
        if self.groups:
            sizes = random.lognormal(0, 0.5, self.groups)
            group, other = random.choice(self.groups, (2, self.rows), p=sizes / sizes.sum())
            if self.shape == "one label":
                labels = random.choice(len(shares), self.groups, p=shares)[group]
            if self.shape == "trials":
                other = np.where(
                    labels == 1, group, np.where(other == group, (group + 1) % self.groups, other)
                )
            else:
                slices = random.integers(SLICES, size=self.groups)[group]
            groups = Groups((group, other) if self.shape == "trials" else (group,))
            ease = self._with_groups(ease, groups, random)
        weights = np.where(labels == 0, self.negative_weight, 1.0)
        if self.weights == "log-normal":
            weights *= random.lognormal(0, 1.5, self.rows)
        elif self.weights == "importance":
            weights *= np.exp(_HARDER * (ease[0] - _HARDER))
            ease = ease[0] - _HARDER, ease[1] - _CORRELATION * _HARDER
        return TestSet(labels, slices, ease, Sampling(weights, groups).without_equal_weights())

    def _with_groups(
        self, ease: tuple[Floats, Floats], groups: Groups, random: np.random.Generator
    ) -> tuple[Floats, Floats]:
        first, second = groups.codes[0], groups.codes[-1]
        mixed = []
        for of_rows, effects in zip(ease, _twice(random.standard_normal(self.groups), random), strict=True):
            if self.shape == "some bad":
                shifted = of_rows - _BAD_SHIFT * (ndtr(effects) < _BAD_SHARE)[first]
                mixed.append(
                    ndtri((1 - _BAD_SHARE) * ndtr(shifted) + _BAD_SHARE * ndtr(shifted + _BAD_SHIFT))
                )
            else:
                shared = (effects[first] + effects[second]) / np.where(first == second, 2, math.sqrt(2))
                mixed.append(math.sqrt(self.group_share) * shared + math.sqrt(1 - self.group_share) * of_rows)
        return mixed[0], mixed[1]


def _twice(noise: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    return noise, correlated_with(noise, _CORRELATION, random)
