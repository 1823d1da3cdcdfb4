"""The disputed labels as a sheet to fill in."""

from typing import Any

import pandas as pd

from reporter.analysis.labels.review import LabelReview
from reporter.model.review import CORRECTED, NO_LABELS, TEST_SET
from reporter.readers.table import free_name
from reporter.render.spreadsheets import CHOICES

# A cell of a spreadsheet holds little more.
_LONGEST_TEXT = 30_000


def review_frame(review: LabelReview) -> pd.DataFrame:
    """A row for each disputed label: what to read, the label, the suggestion, and a cell for the answer."""
    suspects = review.suspects

    def texts(cells: list[str | None]) -> "pd.Series[str]":
        return pd.Series(cells, dtype=str)

    has_ids = "id" in review.latest.source.columns or any(each.id for each in suspects)
    name: dict[str, Any] = {"id": texts([each.id for each in suspects])}
    if not has_ids:
        name = {"row": [each.row for each in suspects]}
    answers: dict[str, Any] = {
        "label": texts([each.label or NO_LABELS for each in suspects]),
        "suggested": texts([each.suggested or NO_LABELS for each in suspects]),
        CORRECTED: texts([""] * len(suspects)),
        "runs_against": [each.runs_against for each in suspects],
        "runs": [each.runs for each in suspects],
        "margin": [round(each.margin, 4) for each in suspects],
    }
    if review.dataset:
        answers[TEST_SET] = texts([review.dataset] * len(suspects))
    kept: dict[str, Any] = {}
    for column in suspects[0].columns if suspects else ():
        title = free_name(column, {"id", "row", TEST_SET, *answers, *kept})
        kept[title] = texts([each.columns[column][:_LONGEST_TEXT] for each in suspects])
    first = dict(list(kept.items())[:1])
    frame = pd.DataFrame(name | first | answers | kept)
    frame.attrs[CHOICES] = {CORRECTED: () if review.latest.criteria.multi_label else review.classes}
    return frame
