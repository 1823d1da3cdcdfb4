"""The evidence of a classifier, which gives each sample one of several classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from reporter.measure.confusion import ClassTotals, Confusion
from reporter.measure.detection import BinaryEvidence
from reporter.measure.forecasts import Forecasts, log_losses
from reporter.measure.logits import sigmoid
from reporter.measure.metrics.base import UndefinedError
from reporter.measure.metrics.classwise import ClassEvidence, UnitsByClass
from reporter.measure.metrics.label_ranks import MeanOverClasses
from reporter.measure.metrics.ranks import AUC
from reporter.measure.sampling import Units, distinct, sums
from reporter.model.estimate import Estimate
from reporter.model.samples import Codes, Flags, Floats, Rows
from reporter.stats.jackknife import Influence
from reporter.stats.roc import Roc

_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class ClassAucs:
    """Each class's AUC and the influence of their mean, from one sort of each class's scores."""

    estimates: list[Estimate]
    influence: Influence | None


@dataclass(frozen=True, eq=False, kw_only=True)
class MulticlassEvidence(ClassEvidence):
    """Each sample's true and predicted class.

    `scores` has a column for each class. A last class of unanswered samples has none.
    """

    labels: Codes
    predicted: Codes
    prices: Mapping[tuple[int, int], float] = field(default_factory=dict)

    @cached_property
    def costs(self) -> Floats:
        """The cost of each row.

        `prices` go by the true and the predicted class, and any other error costs 1.
        """
        rows, codes = distinct(self.outcomes)
        cells = zip(self.labels[rows].tolist(), self.predicted[rows].tolist(), strict=True)
        return np.array([self.prices.get(cell, cell[0] != cell[1]) for cell in cells], float)[codes]

    @cached_property
    def correct(self) -> Flags:
        return np.equal(self.labels, self.predicted)

    @cached_property
    def outcomes(self) -> Rows:
        return self.labels.astype(np.int64) * len(self.classes) + self.predicted

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.of(self.classes, self.outcomes, self.sampling.weights)

    @cached_property
    def class_totals(self) -> ClassTotals:
        table = self.confusion.totals
        return ClassTotals(*(counts.astype(float) for counts in (table.hits, table.support, table.claimed)))

    def split_by_class(self, units: Units) -> UnitsByClass:
        true, predicted = self.labels[units.rows], self.predicted[units.rows]
        count, weights, none = len(units.copies), units.weighed(np.ones(len(true))), np.zeros(len(true))
        owners = np.tile(np.arange(count) if units.owners is None else units.owners, 2)
        classes = np.r_[true, predicted].astype(np.int64)
        entries, codes = distinct(classes * count + owners)
        parts = np.r_[weights * (true == predicted), none], np.r_[weights, none], np.r_[none, weights]
        totals = ClassTotals(*(sums(codes, part) for part in parts))
        return UnitsByClass(owners[entries], classes[entries], totals)

    def of_class(self, name: str) -> tuple[Flags, Flags]:
        code = self.classes.index(name)
        return self.labels == code, self.predicted == code

    def against_rest(self, code: int) -> BinaryEvidence:
        """The evidence with one class as the positive one."""
        truth = self.labels == code
        scores = None
        if self.scores is not None and code < self.scores.shape[1]:
            scores = np.ascontiguousarray(self.scores[:, code])
        return BinaryEvidence(
            classes=("", self.classes[code]),
            sampling=self.sampling,
            truth=truth,
            accepted=self.predicted == code,
            scores=scores,
            roc=None if scores is None else Roc.of(truth, scores, self.sampling.weights),
        )

    @cached_property
    def class_aucs(self) -> ClassAucs:
        if self.scores is None:
            return ClassAucs([Estimate(reason="no_scores")] * len(self.classes), None)
        mean = MeanOverClasses(AUC, self.row_units)
        for code in range(len(self.classes)):
            mean.add(self.against_rest(code))
        return ClassAucs(mean.estimates, mean.influence())

    def _blocks(self) -> Iterator[tuple[Floats, Floats]]:
        """Scores a few rows at a time, with each row's score for its true class."""
        if self.scores is None:
            raise UndefinedError("no_scores")
        step = max(1, _BLOCK_CELLS // len(self.classes))
        for start in range(0, len(self), step):
            block = self.scores[start : start + step]
            yield block, block[np.arange(len(block)), self.labels[start : start + step]]

    def within_top(self, k: int) -> Flags:
        """Whether each true class is among the k highest scores.

        A tie counts against the model, so that the order of the classes changes nothing.
        """
        return np.concatenate(
            [(block >= of_truth[:, None]).sum(axis=1) <= k for block, of_truth in self._blocks()]
        )

    @cached_property
    def forecasts(self) -> Forecasts | None:
        if self.scores is None or not (self.are_probabilities or self.are_logits):
            return None
        parts = [
            (self._as_shares(true_scores), np.square(self._as_shares(block), dtype=np.float64).sum(axis=1))
            for block, true_scores in self._blocks()
        ]
        of_truth, squares = (np.concatenate(part) for part in zip(*parts, strict=True))
        scale = 0.5 if self.scores.shape[1] == 2 else 1.0  # as scikit-learn, to agree with the binary score
        errors = scale * np.maximum(squares - 2 * of_truth.astype(np.float64) + 1, 0)
        claimed = np.nan_to_num(self._of_predicted(self.scores, np.arange(len(self))))
        return Forecasts(
            log_losses(of_truth), errors, 2 * scale, claimed, self.correct, self.sampling.weights
        )

    def _as_shares(self, scores: Floats) -> Floats:
        return sigmoid(scores) if self.are_logits else scores

    def _of_predicted(self, scores: Floats, rows: Rows) -> Floats:
        """Each row's score for its predicted class, or NaN where there was no answer."""
        predicted, last = self.predicted[rows], scores.shape[1] - 1
        return np.where(predicted > last, np.nan, self._as_shares(scores[rows, np.minimum(predicted, last)]))

    def take(self, rows: Rows) -> Self:
        """A slice, without the scores: it rarely holds enough of each class for them."""
        return type(self)(
            classes=self.classes,
            sampling=self.sampling.take(rows),
            labels=self.labels[rows],
            predicted=self.predicted[rows],
            prices=self.prices,
            unanswered=None if self.unanswered is None else self.unanswered[rows],
        )

    def answers(self, rows: Rows) -> tuple[Rows, Floats | None]:
        scores = None if self.scores is None else self.sign * self._of_predicted(self.scores, rows)
        return self.predicted[rows], scores

    def differs_from(self, other: Self) -> Flags:
        code_of = {name: code for code, name in enumerate(self.classes)}
        our_codes = np.array([code_of.get(name, -1) for name in other.classes], np.int32)
        return np.not_equal(self.predicted, our_codes[other.predicted])
