"""The columns and cells of any table that has a row for each run."""

from collections import Counter
from collections.abc import Sequence

from reporter.analysis.listing import ListedRun
from reporter.model.run import Run
from reporter.render.tables import Cell, count_cell, value_cells
from reporter.render.views.base import day
from reporter.render.words import UNDEFINED, Words

USUAL_KEYS = ("cost", "accuracy", "f1", "macro_f1", "far", "frr", "eer")


_MOST_GIVEN_VALUES = 3


def headline_keys(entries: Sequence[ListedRun], first: str | None) -> list[str]:
    keys = dict.fromkeys((first, *USUAL_KEYS) if first else USUAL_KEYS)
    return [key for key in keys if any(entry.value(key) is not None for entry in entries)]


def given_keys(runs: Sequence[Run], beside: Sequence[str]) -> list[str]:
    """The few given figures that a table has room for: those with a direction, then the commonest."""
    held = Counter(name for run in runs for name in run.values if name not in beside)
    directed = runs[-1].directions if runs else {}
    return sorted(held, key=lambda name: (name not in directed, -held[name]))[:_MOST_GIVEN_VALUES]


def marks_of(run: Run, words: Words) -> list[str]:
    marks = {"history.baseline_mark": run.is_baseline, "reported.mark": run.is_reported}
    return [words(key) for key, applies in marks.items() if applies]


def samples_cell(run: Run) -> Cell:
    return Cell(UNDEFINED) if run.is_reported else count_cell(run.sample_count)


def metric_cells(entries: Sequence[ListedRun], key: str, words: Words, tone: str | None = None) -> list[Cell]:
    """One metric's column, with the digits that the smallest of the test sets supports."""
    runs = [entry.run for entry in entries]
    samples = min((run.sample_count for run in runs if run.sample_count), default=0)
    return value_cells(
        key, [entry.value(key) for entry in entries], samples, words.with_limits_of(runs), tone
    )


def date_cell(entry: ListedRun) -> Cell:
    return Cell(day(entry.run.evaluated_at), order=entry.run.evaluated_at.timestamp())
