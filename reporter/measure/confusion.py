"""Counts of what was predicted for what."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reporter.measure.sampling import distinct
from reporter.model.samples import Flags, Floats, Rows, Totals
from reporter.stats.costs import Pricing
from reporter.stats.roc import Roc


class BinaryCounts(NamedTuple):
    """TP, FP, FN and TN: whole numbers where they count rows, or else sums of weights."""

    tp: float
    fp: float
    fn: float
    tn: float

    @classmethod
    def of(cls, truth: Flags, accepted: Flags) -> "BinaryCounts":
        tp = int(np.count_nonzero(truth & accepted))
        fp, fn = int(np.count_nonzero(accepted)) - tp, int(np.count_nonzero(truth)) - tp
        return cls(tp, fp, fn, len(truth) - tp - fp - fn)

    @classmethod
    def at(cls, roc: Roc, point: int) -> "BinaryCounts":
        tp, fp = roc.tp[point].item(), roc.fp[point].item()
        return cls(tp, fp, roc.positives - tp, roc.negatives - fp)

    @property
    def positives(self) -> float:
        return self.tp + self.fn

    @property
    def negatives(self) -> float:
        return self.fp + self.tn

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    def with_more_errors(self, misses: float, accepts: float) -> "BinaryCounts":
        misses, accepts = min(misses, self.tp), min(accepts, self.tn)
        return BinaryCounts(self.tp - misses, self.fp + accepts, self.fn + misses, self.tn - accepts)


@dataclass(frozen=True, eq=False)
class Tally:
    """All that a metric of the four counts needs: for a run, one class against the rest, or a threshold.

    `counts` are rows and `totals` their weights. Under groups or weights, `by_unit` has the four totals of
    each independent unit, and `copies` says how many units are like it.
    `false_accepts` is their total where one negative can bring many, so that it is not `totals.fp`.
    At the cheapest threshold, `held_out` has each sample decided by a threshold that was chosen without it.
    """

    counts: BinaryCounts
    totals: BinaryCounts
    negative_hours: float | None = None
    errors_avoided: int = 0
    by_unit: Floats | None = None
    copies: Floats | None = None
    is_grouped: bool = False
    of_trials: bool = False
    false_accepts: float | None = None
    pricing: Pricing = field(default_factory=Pricing)
    held_out: "Tally | None" = None

    @property
    def has_usable_prevalence(self) -> bool:
        return self.pricing.prevalence is not None and bool(self.totals.positives and self.totals.negatives)

    @property
    def in_use(self) -> "Tally":
        """The tally with its totals at the prevalence."""
        totals = BinaryCounts(*map(float, self.pricing.in_use(self.totals)))
        return replace(self, totals=totals, pricing=replace(self.pricing, prevalence=None))

    @property
    def expected_shares(self) -> BinaryCounts:
        """Each count's share of all decisions on new cases, at the prevalence."""
        totals = (self.held_out or self).in_use.totals
        return BinaryCounts(*(cell / (totals.total or 1) for cell in totals))

    @property
    def is_weighted(self) -> bool:
        return self.totals != self.counts

    @property
    def class_weights(self) -> tuple[float, float]:
        """The weight of an average positive, and an average negative."""
        counts, totals = self.counts, self.totals
        return totals.positives / (counts.positives or 1), totals.negatives / (counts.negatives or 1)

    @property
    def heavier_class_weight(self) -> float:
        return max(self.class_weights)

    @cached_property
    def unlucky(self) -> "Tally":
        """The tally with the errors that a fitted threshold may have dodged."""
        avoided = self.errors_avoided
        counts = self.counts.with_more_errors(avoided, avoided)
        totals = self.totals.with_more_errors(*(avoided * weight for weight in self._weights_in_the_way))
        return Tally(counts, totals, self.negative_hours, pricing=self.pricing)

    @property
    def _weights_in_the_way(self) -> tuple[float, ...]:
        """The likely weight of the positive and the negative at which a threshold stops.

        A heavy one is likelier to stop it.
        """
        if self.by_unit is None or self.copies is None or self.is_grouped:
            return self.class_weights
        tp, fp, fn, tn = self.by_unit
        return tuple(
            float(self.copies @ weights**2 / (self.copies @ weights or 1)) for weights in (tp + fn, fp + tn)
        )

    @property
    def of_negative_class(self) -> "Tally":
        counts, totals = BinaryCounts(*self.counts[::-1]), BinaryCounts(*self.totals[::-1])
        by_unit = None if self.by_unit is None else self.by_unit[::-1]
        share = self.pricing.prevalence
        tally = Tally(
            counts, totals, None, self.errors_avoided, by_unit, self.copies, self.is_grouped, self.of_trials
        )
        return replace(tally, pricing=Pricing(prevalence=share and 1 - share))


class ClassTotals(NamedTuple):
    """For each class: its correct samples, all its samples, and how often it was predicted."""

    hits: Floats
    support: Floats
    claimed: Floats

    @property
    def present(self) -> Flags:
        return self.support > 0

    @property
    def precision(self) -> Floats:
        return _share(self.hits, self.claimed)

    @property
    def recall(self) -> Floats:
        return _share(self.hits, self.support)

    @property
    def f1(self) -> Floats:
        return _share(2 * self.hits, self.support + self.claimed)


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0))


@dataclass(frozen=True, eq=False)
class Confusion:
    """The cells that are not zero, so that 25,000 classes need no table of 625 million.

    `counts` are rows. Under weights, `weighted` is the same table in sums of weights.
    """

    classes: tuple[str, ...]
    true: Rows
    predicted: Rows
    counts: Totals
    weighted: "Confusion | None" = None

    @classmethod
    def of(cls, classes: tuple[str, ...], outcomes: Rows, weights: Floats | None) -> "Confusion":
        """The table of these outcomes.

        An outcome is the label times the number of classes, plus the prediction.
        """
        rows, codes = distinct(outcomes)
        true, predicted = np.divmod(outcomes[rows], len(classes))
        weighted = None if weights is None else cls(classes, true, predicted, np.bincount(codes, weights))
        return cls(classes, true, predicted, np.bincount(codes), weighted)

    @classmethod
    def binary(cls, classes: tuple[str, ...], tally: Tally) -> "Confusion":
        """The table of a binary run. `classes` is the negative class, then the positive one."""
        counts, totals = (
            np.array([cells.tn, cells.fp, cells.fn, cells.tp]) for cells in (tally.counts, tally.totals)
        )
        filled = np.flatnonzero(counts)
        weighted = cls(classes, filled // 2, filled % 2, totals[filled]) if tally.is_weighted else None
        return cls(classes, filled // 2, filled % 2, counts[filled], weighted)

    @property
    def totals(self) -> "Confusion":
        """The table that the metrics come from."""
        return self.weighted or self

    @cached_property
    def heaviest_class_weight(self) -> float:
        """The weight of an average sample of the class whose samples weigh most."""
        return float((self.totals.support / np.maximum(self.support, 1)).max())

    def _sum_by(self, codes: Rows, counts: Totals) -> Totals:
        return np.bincount(codes, counts, len(self.classes)).astype(counts.dtype)

    @cached_property
    def support(self) -> Totals:
        return self._sum_by(self.true, self.counts)

    @cached_property
    def claimed(self) -> Totals:
        """How often each class was predicted."""
        return self._sum_by(self.predicted, self.counts)

    @cached_property
    def hits(self) -> Totals:
        return self._sum_by(self.true, self.counts * (self.true == self.predicted))

    @cached_property
    def total(self) -> float:
        total: float = self.counts.sum().item()
        return total

    @property
    def correct(self) -> float:
        correct: float = self.hits.sum().item()
        return correct

    @property
    def chance(self) -> float:
        """How often labels and predictions would agree if they were unrelated."""
        return float((self.support / self.total) @ (self.claimed / self.total))

    def against_rest(self, code: int) -> BinaryCounts:
        tp, support, claimed = (totals[code].item() for totals in (self.hits, self.support, self.claimed))
        tn = self.total - support - claimed + tp
        # Sums of weights can leave a rounding error where there is nothing.
        return BinaryCounts(tp, claimed - tp, support - tp, tn if tn > 1e-11 * self.total else 0)

    def cells(self) -> dict[tuple[str, str], float]:
        names = self.classes
        columns = (self.true.tolist(), self.predicted.tolist(), self.counts.tolist())
        return {
            (names[true], names[predicted]): count for true, predicted, count in zip(*columns, strict=True)
        }

    def commonest_mistakes(self, most: int) -> list[tuple[str, str, int, float]]:
        """True class, predicted class, rows, and their weight as a share of the true class."""
        totals = self.totals
        wrong = np.flatnonzero((self.true != self.predicted) & (totals.counts > 0))
        return [
            (
                self.classes[self.true[cell]],
                self.classes[self.predicted[cell]],
                int(self.counts[cell]),
                float(totals.counts[cell] / totals.support[self.true[cell]]),
            )
            for cell in wrong[np.argsort(-totals.counts[wrong], kind="stable")[:most]]
        ]
