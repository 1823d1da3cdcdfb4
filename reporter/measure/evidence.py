"""Samples with a decision for each: what the metrics are computed from."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np

from reporter.measure.confusion import Confusion
from reporter.measure.forecasts import Forecasts
from reporter.measure.sampling import Sampling, Units
from reporter.measure.thresholds import Threshold
from reporter.model.criteria import ThresholdRule
from reporter.model.samples import Answers, Flags, Floats, Rows, answer_texts
from reporter.stats.intervals import Interval


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(ABC):
    """Samples with their decisions. Each task has its own kind.

    `scores` are the file's times `sign`, so that higher always means more.
    With `are_logits` they are log-odds, which give probabilities. `unanswered` is None where no row is.
    """

    classes: tuple[str, ...]
    sampling: Sampling
    scores: Floats | None = None
    sign: int = 1
    are_probabilities: bool = False
    are_logits: bool = False
    unanswered: Flags | None = None
    threshold: Threshold | None = None

    def __len__(self) -> int:
        return len(self.correct)

    @property
    def rule(self) -> ThresholdRule | None:
        return self.threshold.rule if self.threshold else None

    @property
    def is_fitted(self) -> bool:
        """Whether the threshold was chosen on these same samples."""
        return self.rule is not None and self.rule.is_fitted

    @property
    def lacks_answer(self) -> Flags:
        return np.zeros(len(self), bool) if self.unanswered is None else self.unanswered

    @cached_property
    def row_units(self) -> Units:
        return self.sampling.units(len(self))

    @cached_property
    def decision_units(self) -> Units:
        """The units for a metric that sees only labels and decisions: far fewer than `row_units`."""
        return self.sampling.units(len(self), self.outcomes)

    @cached_property
    @abstractmethod
    def correct(self) -> Flags: ...

    @cached_property
    @abstractmethod
    def outcomes(self) -> Rows:
        """A code for each row. Rows that share one have the same label and decision."""

    @cached_property
    @abstractmethod
    def confusion(self) -> Confusion: ...

    @cached_property
    @abstractmethod
    def forecasts(self) -> Forecasts | None: ...

    @abstractmethod
    def take(self, rows: Rows) -> Self:
        """A slice, under the decisions of the whole run."""

    @abstractmethod
    def answers(self, rows: Rows) -> tuple[Answers, Floats | None]:
        """Each decision in terms of `classes`, and the score behind it in the file's own units."""

    @abstractmethod
    def differs_from(self, other: Self) -> Flags:
        """Whether another run on the same samples decides each row otherwise."""

    @abstractmethod
    def of_class(self, name: str) -> tuple[Flags, Flags]:
        """The rows that have this one of `classes`, and those that were given it."""

    def mean(self, values: Floats | Flags) -> float:
        """The mean of a value for each row, by weight."""
        if self.sampling.weights is None:
            return float(values.mean(dtype=np.float64))
        return self.sampling.total(values) / self.total_weight

    @cached_property
    def total_weight(self) -> float:
        return len(self) if self.sampling.weights is None else float(self.sampling.weights.sum())

    @property
    def heavy_weight(self) -> float:
        """The weight of an average sample of the class whose samples weigh most."""
        return self.confusion.heaviest_class_weight

    def unseen_shifts(self, share: float, size: float) -> Interval:
        """How far one more heavy sample would move a share of `size` such samples: down, and up."""
        if self.sampling.weights is None:
            return 0.0, 0.0
        return -share / (size + 1), (1 - share) / (size + 1)

    def describe_answers(self, rows: Rows) -> list[str]:
        """Each row's answer in words, for a list of errors."""
        return list(answer_texts(self.classes, self.answers(rows)[0]))

    def surest_first(self, rows: Rows) -> Rows:
        _, scores = self.answers(rows)
        return rows if scores is None else rows[np.argsort(-self.sign * scores, kind="stable")]

    def by_confidence(self, rows: Rows) -> Rows:
        """The rows, with those that the model was surest about first, whatever it decided."""
        return self.surest_first(rows)

    def most_confident(self, wrong: Rows, most: int) -> Rows:
        """The few of these wrong rows that the model was surest about."""
        return self.surest_first(wrong)[:most]


E = TypeVar("E", bound=Evidence)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Pair(Generic[E]):
    """A baseline and a candidate. If `paired`, they share one sampling, and row i is the same sample."""

    old: E
    new: E
    paired: bool
    _made: dict[object, Any] = field(default_factory=dict)

    def __iter__(self) -> Iterator[E]:
        return iter((self.old, self.new))

    @property
    def shares_a_fitted_rule(self) -> bool:
        return self.old.is_fitted and self.old.rule == self.new.rule

    @property
    def is_too_small_for_budget(self) -> bool:
        return any(run.threshold and run.threshold.needed for run in self)

    @property
    def is_plain(self) -> bool:
        return all(run.sampling.is_plain for run in self)

    @cached_property
    def decision_units(self) -> tuple[Units, Units]:
        if not self.paired:
            return self.old.decision_units, self.new.decision_units
        old, new = self.old.outcomes, self.new.outcomes
        shared = self.new.sampling.units(len(self.new), old.astype(np.int64) * (int(new.max()) + 1) + new)
        return shared, shared

    @cached_property
    def differing_decisions(self) -> int:
        return int(np.count_nonzero(self.old.differs_from(self.new)))

    def once(self, make: Callable[["Pair[E]"], T]) -> T:
        """The result of `make`, kept for work that several metrics share, such as a bootstrap."""
        if make not in self._made:
            # What is made refers back to the pair. A cycle would keep both runs in memory after their report.
            self._made[make] = make(weakref.proxy(self))
        made: T = self._made[make]
        return made
