"""Counting how often each thing happened."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from reporter.analysis.comparison.changes import Change
from reporter.analysis.comparison.deltas import Delta
from reporter.model.estimate import Estimate


class Cell(NamedTuple):
    """One setting of the grid."""

    data: str
    models: str
    pairing: str
    rule: str


class Finding(NamedTuple):
    """One thing that is counted in a cell.

    `question` is run, delta or change for an interval's coverage; the others are in `tables.py`.
    """

    cell: Cell
    question: str
    subject: str


@dataclass
class Scoreboard:
    hits: Counter[Finding] = field(default_factory=Counter)
    chances: Counter[Finding] = field(default_factory=Counter)

    def count(self, cell: Cell, question: str, subject: str, happened: bool) -> None:
        finding = Finding(cell, question, subject)
        self.hits[finding] += bool(happened)
        self.chances[finding] += 1

    def share(self, finding: Finding) -> float:
        return self.hits[finding] / self.chances[finding]

    def count_estimates(
        self, cell: Cell, estimates: Mapping[str, Estimate], truth: Mapping[str, float], prefix: str = ""
    ) -> None:
        for key, estimate in estimates.items():
            if estimate.value is not None and key in ("accuracy", "eer") and not prefix:
                self.count(cell, "withheld", key, estimate.low is None)
            if estimate.low is not None and estimate.high is not None:
                self.count(cell, "run", prefix + key, estimate.low <= truth[key] <= estimate.high)

    def count_deltas(
        self, cell: Cell, deltas: Mapping[str, Delta], before: Mapping[str, float], after: Mapping[str, float]
    ) -> None:
        for key, delta in deltas.items():
            if found := delta.difference:
                self.count(cell, "delta", key, found.low <= after[key] - before[key] <= found.high)
                if cell.models == "equal":
                    self.count(cell, "different", key, delta.verdict != "inconclusive")

    def count_change(self, cell: Cell, subject: str, change: Change, truth: float) -> None:
        if change.low is not None and change.high is not None:
            self.count(cell, "change", subject, change.low <= truth <= change.high)

    def count_verdict(self, cell: Cell, slices: int, primary: Delta, changes: Sequence[Change]) -> None:
        """Counts a verdict. Between equal models, an alarm is a verdict of worse, or a regression."""
        if cell.models == "equal":
            verdicts = primary.verdict, *(change.verdict for change in changes)
            self.count(cell, "gate", f"{slices} slices", "worse" in verdicts)
        elif slices == 2:
            self.count(cell, "verdict", "better", primary.verdict == "better")


class Study(Protocol):
    @property
    def name(self) -> str: ...

    def run(self, board: Scoreboard, trials: int, random: np.random.Generator) -> None: ...
