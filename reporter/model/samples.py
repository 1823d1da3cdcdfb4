"""A run's evidence: one entry for each sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from reporter.model.frames import Frames

if TYPE_CHECKING:
    import pyarrow as pa

Codes = NDArray[np.int32]
Floats = NDArray[np.floating[Any]]
Counts = NDArray[np.int64]
Totals = NDArray[Any]  # counts of rows, or sums of their weights
Flags = NDArray[np.bool_]
Rows = NDArray[np.integer[Any]]
Answers = NDArray[Any]  # a code for each sample; or flags, shaped (sample, class), where it may have several
LABEL_SEPARATOR = "|"


@dataclass(frozen=True, eq=False)
class Samples:
    """Validated samples: nothing is missing, every number is finite and ids are unique.

    `classes` holds every label, prediction and probability column, and the positive class, in natural order
    (2 before 10). `labels` and `predictions` index it, and column k of `probabilities` belongs to class k.
    A prediction may also be `NO_ANSWER`. In a multi-label run, both have a column of flags for each class.
    `scores` speak for the positive class. Numbers keep their width: float32 stays float32.
    `ids` and the kept `columns` are Arrow text (string, or a dictionary of strings) with "" for empty cells.
    `durations` are seconds; the column they came from stays among `columns` too.
    A stream has `frames`, and its `scores` are their peaks.
    `let_in` and `id_columns` come from the run, for `measure/disclosure.py`, and are not stored.
    """

    classes: tuple[str, ...]
    labels: Answers
    predictions: Answers | None = None
    scores: Floats | None = None
    probabilities: Floats | None = None
    ids: pa.ChunkedArray | None = None
    durations: Floats | None = None
    columns: dict[str, pa.ChunkedArray] = field(default_factory=dict)
    frames: Frames | None = None
    let_in: tuple[str, ...] = ()
    id_columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Rows) -> Samples:
        """These rows, in this order."""
        return replace(
            self,
            labels=self.labels[rows],
            predictions=None if self.predictions is None else self.predictions[rows],
            scores=None if self.scores is None else self.scores[rows],
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            ids=None if self.ids is None else self.ids.take(rows),
            durations=None if self.durations is None else self.durations[rows],
            columns={name: column.take(rows) for name, column in self.columns.items()},
            frames=self.frames and self.frames.take(rows),
        )


def answer_texts(classes: Sequence[str], answers: Answers) -> NDArray[np.object_]:
    """Each sample's class, or its classes as in a|b. No class, and `NO_ANSWER`, are empty."""
    names = np.array([*classes, ""], object)
    if answers.ndim == 1:
        return np.asarray(names[answers])
    given, ends = names[np.nonzero(answers)[1]].tolist(), np.cumsum(answers.sum(axis=1)).tolist()
    return np.array([LABEL_SEPARATOR.join(given[start:end]) for start, end in pairwise([0, *ends])], object)
