"""Single samples that a reader may want to look up."""

import math
from dataclasses import dataclass

from reporter.measure.disclosure import shown_cells, shown_ids
from reporter.measure.evidence import Evidence
from reporter.model.samples import Rows, Samples, answer_texts

MISTAKES_LISTED = 10


@dataclass(frozen=True)
class Mistake:
    """A sample that the model got wrong.

    `row` counts from 1. `score` is the positive class's, or in a multi-class run the predicted class's.
    """

    row: int
    id: str | None
    label: str
    predicted: str
    score: float | None
    columns: dict[str, str]


def describe_mistakes(evidence: Evidence, samples: Samples, rows: Rows) -> list[Mistake]:
    """These rows as mistakes, with only what a report may show of their ids and columns."""
    ids, cells = shown_ids(samples, rows), shown_cells(samples, rows)
    labels, predicted = answer_texts(samples.classes, samples.labels[rows]), evidence.describe_answers(rows)
    _, scores = evidence.answers(rows)
    return [
        Mistake(
            row + 1,
            ids[place],
            labels[place],
            predicted[place],
            None if scores is None or math.isnan(scores[place]) else float(str(scores[place])),
            cells[place],
        )
        for place, row in enumerate(rows.tolist())
    ]
