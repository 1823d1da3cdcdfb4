"""Columns that only restate a run's outcome, such as `correct`, a loss or a copy of the score.

Searched, they would find that the model is weak where it is wrong.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reporter.measure.evidence import Evidence
from reporter.measure.sampling import distinct
from reporter.model.labels import name_key
from reporter.model.samples import Flags, Floats, Rows

if TYPE_CHECKING:
    import pyarrow as pa

_OUTCOME = re.compile(
    r"(is|was|sample|model|max|top[0-9]*|pred|raw|n|num)?"
    r"(correct|incorrect|wrong|errors?|err|misclassified|(log|ce|bce)?loss|nll|(cross)?entropy|conf|confidence"
    r"|margin|uncertainty|scores?|probs?|proba|probability|logits?|logprob|pred|prediction|predicted"
    r"|predicted(label|class)|decision)[0-9]*|是否正确|正确|损失|置信度"
)
_ROWS_OF_EACH_OUTCOME = 2000
_FEWEST_NUMBERS = 20
_CORRELATION_OF_A_COPY = 0.9


def is_named_as_outcome(name: str) -> bool:
    return bool(_OUTCOME.fullmatch(name_key(name)))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A shuffled sample of a run's right and wrong rows. `cells` part them by decision, if those are few."""

    rows: Rows
    wrong: Flags
    strata: Rows
    cells: Rows
    scores: Floats | None

    @classmethod
    def of(cls, evidence: Evidence, strata: Rows) -> Outcomes:
        random = np.random.default_rng(0)
        sides = map(np.flatnonzero, (evidence.correct, ~evidence.correct))
        drawn = [random.choice(side, min(len(side), _ROWS_OF_EACH_OUTCOME), replace=False) for side in sides]
        rows = random.permutation(np.concatenate(drawn))
        kinds, cells = distinct(evidence.outcomes[rows].astype(np.int64))
        wrong = ~evidence.correct[rows]
        return cls(
            rows,
            wrong,
            strata[rows],
            cells if len(kinds) <= 4 else wrong.astype(int),
            evidence.answers(rows)[1],
        )

    def are_restated_by(self, column: pa.ChunkedArray) -> bool:
        from reporter.measure.text_columns import as_numbers, encode_together

        texts, codes = encode_together([column.take(self.rows)])
        numbers = as_numbers(texts) if len(texts) > _FEWEST_NUMBERS else None
        values = codes if numbers is None else np.nan_to_num(numbers[codes])
        is_ordered = numbers is not None
        return (is_ordered and self._follows_scores(values)) or any(
            self._sorts_out_errors(values, strata, is_ordered)
            for strata in (np.zeros_like(self.strata), self.strata)
        )

    def _sorts_out_errors(self, values: Floats | Rows, strata: Rows, is_ordered: bool) -> bool:
        """Whether right and wrong rows are no longer mixed once they are sorted by these values."""
        order = np.lexsort((values, strata))
        are_neighbours = np.diff(strata[order]) == 0
        if not is_ordered:
            are_neighbours &= np.diff(values[order]) == 0
        switches = np.count_nonzero(np.diff(self.wrong[order]) & are_neighbours)
        rates = np.bincount(strata, self.wrong) / np.maximum(np.bincount(strata), 1)
        by_chance = float((2 * rates * (1 - rates))[strata[order][1:]] @ are_neighbours)
        # Along a number, each stratum may switch once.
        allowed = 0.01 * by_chance + (np.count_nonzero(rates * (1 - rates)) if is_ordered else 0)
        return bool(switches <= allowed <= (by_chance - 6) / 4)

    def _follows_scores(self, values: Floats | Rows) -> bool:
        """Whether the values keep the order of the score among right answers of one kind, as a loss does."""
        if self.scores is None:
            return False
        usable, fits, sizes = ~self.wrong & np.isfinite(self.scores), [], []
        for cell in np.unique(self.cells[usable]):
            rows = usable & (self.cells == cell)
            ranks = [np.unique(each[rows], return_inverse=True)[1] for each in (values, self.scores)]
            if min(each.max() for each in ranks) >= _FEWEST_NUMBERS // 2:
                fits.append(abs(np.corrcoef(ranks[0], ranks[1])[0, 1]))
                sizes.append(int(rows.sum()))
        return bool(fits and np.average(fits, weights=sizes) >= _CORRELATION_OF_A_COPY)
