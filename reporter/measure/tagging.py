"""The evidence of a tagger, which gives each sample any number of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reporter.measure.confusion import ClassTotals, Confusion
from reporter.measure.detection import BinaryEvidence
from reporter.measure.forecasts import Forecasts
from reporter.measure.label_thresholds import Refits
from reporter.measure.metrics.classwise import ClassEvidence, UnitsByClass
from reporter.measure.metrics.label_ranks import LabelRanks, rank_labels
from reporter.measure.sampling import Sampling, Units, distinct, sums
from reporter.measure.thresholds import Threshold
from reporter.measure.unknown_labels import weighing_known
from reporter.model.samples import LABEL_SEPARATOR, Answers, Flags, Floats, Rows
from reporter.stats.roc import Roc

_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class MultilabelEvidence(ClassEvidence):
    """Which labels each sample has, and which it was given.

    `truth`, `given` and `scores` are shaped (sample, label).
    `thresholds` has each label's, where the scores decide. `cuts` are the scores from which a label is
    given. Where those were fitted on these samples they would flatter them, so the `refits` decide instead.
    A cell that is `unknown` is neither true nor given, and weighs nothing in its label's figures.
    """

    truth: Flags
    given: Flags
    thresholds: Sequence[Threshold] = ()
    cuts: Floats | None = None
    refits: Refits | None = None
    unknown: Flags | None = None

    def __post_init__(self) -> None:
        if self.unknown is not None:
            object.__setattr__(self, "given", self.given & ~self.unknown)

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def errors(self) -> Rows:
        """How many labels each sample lacks or has wrongly."""
        return np.asarray(np.count_nonzero(self.truth != self.given, axis=1))

    @cached_property
    def labels_known(self) -> float:
        """How many of its labels are known, for an average sample."""
        return len(self.classes) - (0 if self.unknown is None else self.mean(self.unknown.sum(axis=1)))

    def sampling_of(self, code: int | None) -> Sampling:
        """The sampling for one label."""
        return weighing_known(self.sampling, self.unknown, code)

    @cached_property
    def correct(self) -> Flags:
        return np.equal(self.errors, 0)

    @cached_property
    def outcomes(self) -> Rows:
        """A code of its own for each row: with several labels, too few are alike to be worth finding."""
        return np.arange(len(self))

    @cached_property
    def confusion(self) -> Confusion:
        """Empty: no label is given in place of another."""
        return Confusion((), *np.empty((3, 0), np.int64))

    @cached_property
    def forecasts(self) -> Forecasts | None:
        return None

    @cached_property
    def heavy_weight(self) -> float:
        """The mean weight of the heaviest label's samples. Samples with no label count as one more class."""
        if self.sampling.weights is None:
            return 1.0
        bare = np.logical_not(self.truth.any(axis=1))
        rows, totals = (
            np.r_[self.truth.sum(axis=0), bare.sum()],
            np.r_[self.class_totals.support, self.sampling.total(bare)],
        )
        return float((totals / np.maximum(rows, 1)).max())

    def _cells(self, rows: Rows | slice, weights: Floats | None) -> tuple[Rows, Rows, ClassTotals]:
        """Each label that one of these rows has or is given: the row's place, the label, and what it adds."""
        truth, given = self.truth[rows], self.given[rows]
        places, labels = np.divmod(np.flatnonzero(truth | given), len(self.classes))
        has, got = truth[places, labels], given[places, labels]
        weight = 1.0 if weights is None else weights[places]
        return places, labels, ClassTotals(weight * (has & got), weight * has, weight * got)

    @cached_property
    def class_totals(self) -> ClassTotals:
        _, labels, parts = self._cells(slice(None), self.sampling.weights)
        return ClassTotals(*(sums(labels, part, len(self.classes)) for part in parts))

    def split_by_class(self, units: Units) -> UnitsByClass:
        places, labels, parts = self._cells(units.rows, units.weights)
        if units.owners is None or not len(places):
            order = np.argsort(labels, kind="stable")
            return UnitsByClass(places[order], labels[order], ClassTotals(*(part[order] for part in parts)))
        owners = units.owners[places]
        entries, codes = distinct(labels * len(units.copies) + owners)
        return UnitsByClass(
            owners[entries], labels[entries], ClassTotals(*(sums(codes, part) for part in parts))
        )

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.classes)}

    def detector(self, label: str, *, ranked: bool = True) -> BinaryEvidence:
        """One label alone, with its curve if `ranked`. An unknown one is never true or given."""
        code, never = self._codes.get(label), np.zeros(len(self), bool)
        truth, given = (
            never if code is None else flags[:, code].copy() for flags in (self.truth, self.given)
        )
        scores = (
            self.scores[:, code].copy() if ranked and self.scores is not None and code is not None else None
        )
        sampling = self.sampling_of(code)
        return BinaryEvidence(
            classes=("", label),
            sampling=sampling,
            truth=truth,
            accepted=given,
            scores=scores,
            sign=self.sign,
            roc=None if scores is None else Roc.of(truth, scores, sampling.weights),
            threshold=self.thresholds[code] if self.thresholds and code is not None else None,
        )

    def decisions_on(self, code: int) -> BinaryEvidence:
        """One label's decisions, on the samples for which it is known."""
        detector = self.detector(self.classes[code], ranked=False)
        if self.unknown is None or self.unknown[:, code].all():
            return detector
        known = replace(detector, sampling=self.sampling).take(np.flatnonzero(~self.unknown[:, code]))
        return replace(known, threshold=detector.threshold)

    @cached_property
    def ranks(self) -> LabelRanks:
        return rank_labels(map(self.detector, self.classes), self.row_units)

    def at_cuts(self, cuts: Floats) -> Self:
        """The evidence with every sample decided by these same cuts."""
        assert self.scores is not None
        return replace(self, given=self.scores >= cuts, refits=None)

    @cached_property
    def as_fitted(self) -> Self:
        """The evidence at the thresholds that were fitted on all the samples, which flatter them."""
        return self if self.refits is None or self.cuts is None else self.at_cuts(self.cuts)

    def take(self, rows: Rows) -> Self:
        """A slice.

        It keeps the scores only to allow for fitted thresholds: a slice has too few of each label.
        """
        return replace(
            self,
            sampling=self.sampling.take(rows),
            truth=self.truth[rows],
            given=self.given[rows],
            unknown=None if self.unknown is None else self.unknown[rows],
            scores=None if self.refits is None or self.scores is None else self.scores[rows],
            refits=self.refits and self.refits.take(rows),
        )

    def _sureness(self, rows: Rows) -> Floats:
        """How far each wrong label's score lies on the wrong side. Right labels come below all of them."""
        wrong = self.truth[rows] != self.given[rows]
        if self.scores is None or self.cuts is None:
            return np.where(wrong, 0, -np.inf)
        with np.errstate(over="ignore"):
            beyond = np.where(np.isfinite(self.cuts), self.scores[rows] - self.cuts, 0)
        return np.where(wrong, np.nan_to_num(np.where(self.given[rows], beyond, -beyond)), -np.inf)

    def _blocks(self, rows: Rows) -> list[Rows]:
        return np.array_split(rows, 1 + len(rows) * len(self.classes) // _BLOCK_CELLS)

    def answers(self, rows: Rows) -> tuple[Answers, Floats | None]:
        """The labels given, and a score.

        The score is that of the surest wrong label, and NaN where there is none.
        """
        if self.scores is None:
            return self.given[rows], None
        surest = np.concatenate([self._sureness(block).argmax(axis=1) for block in self._blocks(rows)])
        return self.given[rows], np.where(self.correct[rows], np.nan, self.sign * self.scores[rows, surest])

    def describe_answers(self, rows: Rows) -> list[str]:
        """Only what is wrong, the surest first: a minus for a missed label, and a plus for an added one."""
        return [
            LABEL_SEPARATOR.join(
                ("+" if self.given[row, code] else "−") + self.classes[code]
                for code in np.argsort(-sureness, kind="stable")[: self.errors[row]]
            )
            for row, sureness in zip(rows, self._sureness(rows), strict=True)
        ]

    def surest_first(self, rows: Rows) -> Rows:
        """The rows by their surest wrong label; without scores, by their number of wrong labels."""
        if self.scores is None:
            return rows[np.argsort(-self.errors[rows], kind="stable")]
        sureness = np.concatenate([self._sureness(block).max(axis=1) for block in self._blocks(rows)])
        return rows[np.argsort(-sureness, kind="stable")]

    def of_class(self, name: str) -> tuple[Flags, Flags]:
        return self.truth[:, self._codes[name]], self.given[:, self._codes[name]]

    @cached_property
    def expected_errors(self) -> Floats:
        """Each sample's expected wrong labels, from the run's rates of missing and of adding each."""
        rows, totals = np.arange(len(self)), self.class_totals
        missing = 1 - totals.hits / np.maximum(totals.support, 1e-300)
        adding = (totals.claimed - totals.hits) / np.maximum(self.total_weight - totals.support, 1e-300)
        by_block = [self.truth[block] @ (missing - adding) for block in self._blocks(rows)]
        return np.asarray(np.concatenate(by_block) + adding.sum())

    def differs_from(self, other: Self) -> Flags:
        ours, theirs = on_common_labels([(self.classes, self.given), (other.classes, other.given)])
        return np.asarray((ours != theirs).any(axis=1))


def on_common_labels(runs: Sequence[tuple[tuple[str, ...], Flags]]) -> list[Flags]:
    """Each run's flags, with a column for every label that any of them has."""
    if len({labels for labels, _ in runs}) == 1:
        return [flags for _, flags in runs]
    names = dict.fromkeys(name for labels, _ in runs for name in labels)
    codes, widened = {name: code for code, name in enumerate(names)}, []
    for labels, flags in runs:
        widened.append(np.zeros((len(flags), len(codes)), bool))
        widened[-1][:, [codes[name] for name in labels]] = flags
    return widened
