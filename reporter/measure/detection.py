"""The evidence of a detector, which accepts or rejects each sample."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from reporter.measure.confusion import BinaryCounts, Confusion, Tally
from reporter.measure.cross_fitting import held_out_decisions
from reporter.measure.evidence import Evidence
from reporter.measure.forecasts import Forecasts, log_losses
from reporter.measure.logits import sigmoid
from reporter.measure.sampling import Sampling, Units
from reporter.measure.thresholds import Threshold, errors_avoided, find_threshold
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.samples import Flags, Floats, Rows
from reporter.stats.costs import Pricing
from reporter.stats.roc import Roc


@dataclass(frozen=True, eq=False)
class ClassByUnit:
    """One class's samples, with the point of the curve at which each is accepted, by independent unit.

    `units` picks those that hold it from all units, and `entries` has its samples in them.
    """

    units: Rows | slice
    entries: Units
    points: Rows

    def totals(self, by_point: Floats) -> Floats:
        return self.entries.totals(by_point[self.points - 1])

    @cached_property
    def draws(self) -> float:
        return self.entries.draws(self.entries.sizes)


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryEvidence(Evidence):
    """Whether each sample is positive, and whether it was accepted.

    `classes` is the negative class, then the positive.
    `weighted_hours` counts each negative's length as often as its weight says.
    """

    truth: Flags
    accepted: Flags
    roc: Roc | None
    durations: Floats | None = None
    negative_hours: float | None = None
    weighted_hours: float | None = None
    p_target: float = Criteria.p_target
    pricing: Pricing = field(default_factory=Pricing)

    @cached_property
    def correct(self) -> Flags:
        return np.equal(self.truth, self.accepted)

    @cached_property
    def outcomes(self) -> Rows:
        """Each row's place among TP, FP, FN and TN."""
        return _outcomes(self.truth, self.accepted)

    @cached_property
    def counts(self) -> BinaryCounts:
        return BinaryCounts.of(self.truth, self.accepted)

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.binary(self.classes, self.tally)

    @cached_property
    def tally(self) -> Tally:
        return self._tally(self.counts, self.accepted, self.threshold)

    @cached_property
    def held_out(self) -> "BinaryEvidence":
        """The evidence as the cheapest threshold would decide samples that it was not chosen on."""
        assert self.roc is not None and self.scores is not None
        return BinaryEvidence(
            classes=self.classes,
            sampling=self.sampling,
            truth=self.truth,
            accepted=held_out_decisions(self.truth, self.scores, self.roc, self.sampling, self.pricing),
            roc=None,
            pricing=self.pricing,
        )

    def threshold_for(self, rule: ThresholdRule) -> Threshold:
        assert self.roc is not None
        return find_threshold(rule, self.roc, self.sign, self.weighted_hours, self.pricing)

    def tally_at(self, threshold: Threshold) -> Tally:
        assert self.roc is not None and self.scores is not None
        counts = BinaryCounts.at(self.roc.rows, threshold.point)
        return self._tally(counts, self.scores >= self.roc.thresholds[threshold.point], threshold)

    def _tally(self, counts: BinaryCounts, accepted: Flags, threshold: Threshold | None) -> Tally:
        tally = Tally(
            counts, counts, self.weighted_hours, errors_avoided(threshold, counts), pricing=self.pricing
        )
        if threshold and threshold.rule.kind == "cost":
            tally = replace(tally, held_out=self.held_out.tally)
        if self.sampling.is_plain:
            return tally
        outcomes = _outcomes(self.truth, accepted)
        units = self.sampling.units(len(self), outcomes)
        if self.sampling.weights is not None:
            tally = replace(
                tally, totals=BinaryCounts(*(self.sampling.total(outcomes == cell) for cell in range(4)))
            )
        return replace(
            tally,
            by_unit=units.totals_by(outcomes[units.rows], 4),
            copies=units.copies,
            is_grouped=units.owners is not None,
            of_trials=units.of_trials,
        )

    @cached_property
    def points(self) -> Rows:
        assert self.roc is not None and self.scores is not None
        return self.roc.points_of(self.scores)

    @cached_property
    def classes_by_unit(self) -> list[ClassByUnit]:
        """The positives, then the negatives."""
        units = self.row_units
        truth, points = self.truth[units.rows], self.points[units.rows]
        return [
            ClassByUnit(
                entries if units.owners is None else slice(None), units.of_entries(entries), points[entries]
            )
            for entries in map(np.flatnonzero, (truth, ~truth))
        ]

    @cached_property
    def forecasts(self) -> Forecasts | None:
        if self.scores is None or not (self.are_probabilities or self.are_logits):
            return None
        claimed = sigmoid(self.scores) if self.are_logits else self.scores
        of_truth = np.where(self.truth, claimed, 1 - claimed)
        errors = np.square(1 - of_truth, dtype=np.float64)
        return Forecasts(log_losses(of_truth), errors, 1.0, claimed, self.truth, self.sampling.weights)

    def take(self, rows: Rows) -> Self:
        truth, sampling = self.truth[rows], self.sampling.take(rows)
        scores = None if self.scores is None else self.scores[rows]
        durations = None if self.durations is None else self.durations[rows]
        return replace(
            self,
            sampling=sampling,
            truth=truth,
            accepted=self.accepted[rows],
            unanswered=None if self.unanswered is None else self.unanswered[rows],
            scores=scores,
            roc=None if scores is None else Roc.of(truth, scores, sampling.weights),
            threshold=None,
            pricing=self._pricing_of(truth, sampling),
            durations=durations,
            negative_hours=hours_of_negatives(truth, durations),
            weighted_hours=hours_of_negatives(truth, durations, sampling.weights),
        )

    def _pricing_of(self, truth: Flags, sampling: Sampling) -> Pricing:
        if self.pricing.prevalence is None:
            return self.pricing
        whole = self.tally.totals
        return self.pricing.of_part(
            (whole.positives, whole.negatives), (sampling.total(truth), sampling.total(~truth))
        )

    def answers(self, rows: Rows) -> tuple[Rows, Floats | None]:
        scores = None if self.scores is None else self.sign * self.scores[rows]
        return self.accepted[rows].astype(np.int32), scores

    def differs_from(self, other: Self) -> Flags:
        return np.not_equal(self.accepted, other.accepted)

    def of_class(self, name: str) -> tuple[Flags, Flags]:
        return (self.truth, self.accepted) if name == self.classes[1] else (~self.truth, ~self.accepted)

    def by_confidence(self, rows: Rows) -> Rows:
        """The rows, ordered by how far the score lies on its decision's side of the threshold.

        For probabilities, in odds.
        """
        from scipy.special import logit

        if self.scores is None:
            return rows
        if self.threshold and self.threshold.value is not None:
            cut = self.sign * self.threshold.value
        else:  # where a threshold would accept as many
            cut = 0.5 if self.are_probabilities else float(np.quantile(self.scores, 1 - self.accepted.mean()))
        scores = np.append(self.scores[rows].astype(np.float64), cut)
        if self.are_probabilities:
            scores = logit(scores.clip(1e-15, 1 - 1e-15))
        return rows[
            np.argsort(np.where(self.accepted[rows], -1, 1) * (scores[:-1] - scores[-1]), kind="stable")
        ]

    def most_confident(self, wrong: Rows, most: int) -> Rows:
        """The surest errors, with misses and false accepts sharing the room."""
        ranked = self.surest_first(wrong)
        accepts, misses = ranked[self.accepted[ranked]], ranked[~self.accepted[ranked]]
        misses = misses if self.scores is None else misses[::-1]
        accepts = accepts[: max(most // 2, most - len(misses))]
        return np.concatenate((misses[: most - len(accepts)], accepts))


def _outcomes(truth: Flags, accepted: Flags) -> Rows:
    return np.asarray((~accepted).astype(np.uint8) * 2 + ~truth)


def hours_of_negatives(truth: Flags, durations: Floats | None, weights: Floats | None = None) -> float | None:
    if durations is None:
        return None
    return float((durations if weights is None else durations * weights)[~truth].sum(dtype=np.float64)) / 3600
