"""The test of one candidate against another, over seeds, folds and test sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reporter.analysis.comparison.deltas import measure_delta
from reporter.analysis.ranking.aligned import AlignedTestSet
from reporter.analysis.ranking.bases import MetricsByEntry, StandingBasis
from reporter.measure.evidence import Evidence, Pair
from reporter.measure.metrics.base import Metric
from reporter.model.estimate import Estimate
from reporter.model.samples import Floats
from reporter.stats import repeats
from reporter.stats.differences import Difference, biased_student, student, unseen_variance
from reporter.stats.jackknife import FEWEST_DRAWS, Influence
from reporter.stats.repeats import Noise


@dataclass(frozen=True)
class CandidateEvidence:
    """One candidate's runs on one test set or fold."""

    metric: Metric[Any]
    evidence: list[Evidence]
    estimates: list[Estimate]

    @classmethod
    def of(
        cls, name: str, aligned: AlignedTestSet, metric: Metric[Any], figures: MetricsByEntry
    ) -> "CandidateEvidence":
        entries = aligned.entries[name]
        evidence = [aligned.evidence(aligned.read(entry)) for entry in entries]
        return cls(metric, evidence, [figures[entry].metrics[metric.key] for entry in entries])

    @cached_property
    def influences(self) -> list[Influence]:
        """The influence of each run; none unless all have one."""
        found = [self.metric.influence(run, run.row_units) for run in self.evidence]
        return [] if None in found else list(filter(None, found))

    @cached_property
    def bias(self) -> float:
        return float(np.mean([each.bias for each in self.influences] or 0))


def matched(first: int, second: int) -> list[tuple[int, int]]:
    """Pairs that take in every one of so many runs on each side, and are no more than that needs."""
    return [(turn % first, turn % second) for turn in range(max(first, second))]


@dataclass(frozen=True)
class Gap:
    """A rival less the leader on one test set or fold, as far as the samples decide it.

    Each unit's `pulls` on the mean over seeds add up across test sets. The metric's own tests allow for more
    than those, such as a threshold that was fitted, and that is the `rest`.
    """

    leader: CandidateEvidence
    rival: CandidateEvidence
    paired: bool

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        return matched(len(self.leader.evidence), len(self.rival.evidence))

    @cached_property
    def tests(self) -> list[Difference]:
        """The test of each pair of runs, as a comparison makes it; none unless every pair has one."""
        old, new = self.leader, self.rival
        found = [
            measure_delta(
                old.metric,
                Pair(old.evidence[i], new.evidence[j], self.paired),
                old.estimates[i],
                new.estimates[j],
            ).difference
            for i, j in self._pairs
        ]
        return [] if None in found else list(filter(None, found))

    @cached_property
    def pulls(self) -> Floats | None:
        """Each unit's pull on the gap, scaled so that their squares sum to the variance."""
        old, new = self.leader.influences, self.rival.influences
        if not (self.paired and old and new and all(each.is_usable for each in (*old, *new))):
            return None
        pulls = np.mean([each.pulls for each in new], 0) - np.mean([each.pulls for each in old], 0)
        return np.asarray((pulls - pulls.mean()) * (1 - 1 / len(pulls)) ** 0.5)

    @cached_property
    def rest(self) -> Noise:
        variance = np.mean([test.variance for test in self.tests])
        if self.pulls is not None:
            old, new = self.leader.influences, self.rival.influences
            variance -= np.mean([new[j].less(old[i]).variance for i, j in self._pairs])
        return Noise(max(float(variance), self.step**2), min(test.freedom for test in self.tests))

    @property
    def step(self) -> float:
        return max(test.step for test in self.tests)

    @property
    def bias(self) -> float:
        return self.rival.bias - self.leader.bias


def judge_gap(
    basis: StandingBasis, leader: str, rival: str, gaps: Sequence[Gap]
) -> tuple[Difference, bool] | None:
    """The test, and whether the luck of training makes most of its doubt. None if there is no sound one."""
    metric = gaps[0].leader.metric
    is_testable = all(gap.tests for gap in gaps)
    if basis.folds:
        # Leaving one speaker out gives folds with no test of their own, and still a sound one between them.
        are_apart = metric.has_test and not basis.overlaps and (basis.unit_count or 0) >= FEWEST_DRAWS
        if min(map(len, basis.sets)) < 2 or not (is_testable or are_apart):
            return None
    elif not is_testable:
        return None
    elif len(gaps) == len(gaps[0].tests) == 1:
        return gaps[0].tests[0], False

    old, new = (basis.values(name, metric.key) for name in (leader, rival))
    deltas = np.array([after.mean() - before.mean() for before, after in zip(old, new, strict=True)])
    size = sum(aligned.size for aligned in basis.aligned_sets)
    sample, step, bias = Noise(unseen_variance(size)), 1 / size, 0.0
    if is_testable:
        sample = _sample_noise(basis, gaps)
        steps = basis.weights * [gap.step for gap in gaps]
        step = float(steps.sum() if basis.overlaps else steps.max())
        bias = float(basis.weights @ [gap.bias for gap in gaps])
    if basis.folds:
        folds = basis.fold_noise(deltas)
        noise, test = max(folds, sample), "nadeau_bengio"
        noise = noise._replace(freedom=min(noise.freedom, folds.freedom))
    else:
        noise = repeats.independent((sample, *_seed_noises(basis, {leader: old, rival: new})))
        test = "seeds" if any(len(gap.tests) > 1 for gap in gaps) else "test_sets"
    delta = float(basis.weights @ deltas)
    found = biased_student(delta, bias, *noise, test, step)
    if not basis.folds:  # a correction for continuity, to be as careful as the exact tests of single runs
        found = replace(found, p=max(found.p, student(max(abs(delta) - step, 0), *noise, test, step).p))
    if is_testable and not basis.folds:
        allowances = [np.mean([test.allowance for test in gap.tests]) for gap in gaps]
        found = found.allowing(delta, float(basis.weights @ allowances))
    span = metric.bounds[1] - metric.bounds[0]
    found = replace(found, low=max(found.low, -span), high=min(found.high, span))
    return found.reconciled(), noise.variance > 2 * sample.variance


def _sample_noise(basis: StandingBasis, gaps: Sequence[Gap]) -> Noise:
    """The sampling noise of the mean gap.

    A sample or group that several test sets hold is one draw, with the sum of its pulls.
    """
    pulls = [gap.pulls for gap in gaps if gap.pulls is not None]
    if not basis.overlaps or basis.unit_codes is None or len(pulls) < len(gaps):
        each = (0 if gap.pulls is None else float(gap.pulls @ gap.pulls) for gap in gaps)
        return basis.sample_noise(
            [
                Noise(variance + gap.rest.variance, gap.rest.freedom)
                for variance, gap in zip(each, gaps, strict=True)
            ]
        )
    weighted = [weight * each for weight, each in zip(basis.weights, pulls, strict=True)]
    joint = np.bincount(np.concatenate(basis.unit_codes), np.concatenate(weighted))
    rest = basis.sample_noise([gap.rest for gap in gaps])
    return Noise(float(joint @ joint) + rest.variance, min(gap.rest.freedom for gap in gaps))


def _seed_noises(basis: StandingBasis, values: dict[str, list[Floats]]) -> list[Noise]:
    """The noise that seeds add to the gap.

    A single run is taken to be as subject to luck as each of the other's seeds.
    """
    noises = {name: basis.seed_noise(name, by_set) for name, by_set in values.items()}
    counts = {name: max(map(len, by_set)) for name, by_set in values.items()}
    fewer, more = sorted(counts, key=counts.__getitem__)
    if counts[fewer] > 1:
        return list(noises.values())
    return [Noise(noises[more].variance * (1 + counts[more]), noises[more].freedom)]
