"""Finding the samples that two runs share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reporter.analysis.search.restating import is_named_as_outcome
from reporter.errors import InputError
from reporter.measure.tasks import task_of
from reporter.model.labels import name_key
from reporter.model.run import Run
from reporter.model.samples import Answers, Rows, Samples

_MOST_RELABELLED = 0.1
_FEWEST_CHANGES_OF_LABEL = 20


@dataclass(frozen=True, eq=False)
class Pairing:
    """How two runs' samples are matched.

    `rows` holds each run's shared rows in matching order; None when every row is compared as it stands.
    `obstacle` is the code of the reason why the runs are not paired. `reordered` names a column which shows
    that rows with no ids are in another order. `new_rows` are those that only the candidate has.
    """

    by: Literal["id", "row", "none"]
    shared: int
    only_baseline: int = 0
    only_candidate: int = 0
    relabelled: int = 0
    rows: tuple[Rows, Rows] | None = None
    obstacle: str | None = None
    reordered: str | None = None
    new_rows: Rows | None = None

    @property
    def is_paired(self) -> bool:
        return self.by != "none"

    @property
    def left_out(self) -> int:
        return self.only_baseline + self.only_candidate + self.relabelled


def check_comparable(baseline: Run, candidate: Run) -> None:
    old, new = task_of(baseline), task_of(candidate)
    if old is not new:
        raise InputError(
            f"{baseline.path} is {old.wording} and {candidate.path} is {new.wording}, so they cannot be "
            "compared. Record them again in the same way: --positive CLASS makes a run binary, --frames "
            "COLUMN a stream, and --multi-label multi-label.",
            code="kinds",
            value=candidate.path,
        )
    if baseline.criteria.positive != candidate.criteria.positive:
        raise InputError(
            f"The positive class is {baseline.criteria.positive!r} in {baseline.path} and "
            f"{candidate.criteria.positive!r} in {candidate.path}, so they cannot be compared. "
            "Record both with the same --positive.",
            code="positive",
            value=candidate.path,
        )


def pair(baseline: Run, before: Samples, candidate: Run, after: Samples) -> Pairing:
    def unpaired(obstacle: str) -> Pairing:
        return Pairing("none", 0, len(before), len(after), obstacle=obstacle)

    if "confusion" in (baseline.source.format, candidate.source.format):
        return unpaired("counts_only")
    labels_before, labels_after = task_of(baseline).common_labels(baseline, (before, after))
    if before.ids is None or after.ids is None:
        return _by_row(labels_before, labels_after) or unpaired("no_ids")

    from reporter.measure.text_columns import places_in

    partners = places_in(after.ids, before.ids)
    rows_after = np.flatnonzero(partners >= 0)
    rows_before = partners[rows_after]
    labels_before, labels_after = labels_before[rows_before], labels_after[rows_after]
    agree = labels_before == labels_after
    if agree.ndim == 2:
        # Most sets of labels are rare, so samples are told apart only by whether they have any label.
        agree = agree.all(axis=1)
        labels_before, labels_after = (flags.sum(axis=1) > 0 for flags in (labels_before, labels_after))
    matched, shared = len(agree), int(agree.sum())
    if 2 * matched < min(len(before), len(after)):
        return unpaired("other_ids")
    if 2 * shared < min(len(before), len(after)) or any(
        np.any(np.bincount(labels, ~agree) > _MOST_RELABELLED * np.bincount(labels))
        for labels in (labels_before, labels_after)
    ):
        return unpaired("other_labels")
    rows = rows_before[agree], rows_after[agree]
    only_before, new_rows = len(before) - matched, np.flatnonzero(partners < 0)
    return Pairing("id", shared, only_before, len(new_rows), matched - shared, rows, new_rows=new_rows)


def _by_row(before: Answers, after: Answers) -> Pairing | None:
    """Pairs by position, even with rows added at the end if the labels are too varied to agree by chance."""
    if np.array_equal(before, after):
        return Pairing("row", len(before))
    changes = np.count_nonzero(
        (before[1:] != before[:-1]).reshape(len(before) - 1, before[0].size).any(axis=1)
    )
    if changes < _FEWEST_CHANGES_OF_LABEL or not np.array_equal(before, after[: len(before)]):
        return None
    rows, new_rows = np.arange(len(before)), np.arange(len(before), len(after))
    return Pairing("row", len(before), 0, len(new_rows), rows=(rows, rows), new_rows=new_rows)


def with_order_checked(pairing: Pairing, runs: Sequence[Run], before: Samples, after: Samples) -> Pairing:
    """The pairing by row, or none if a column in use shows another order.

    Runs paired by row share one run's slices, groups and weights, which must not go to other samples.
    """
    used = {
        name_key(name)
        for criteria in (run.criteria for run in runs)
        for name in (*criteria.slices, *criteria.groups, criteria.weight or "")
    }
    columns = list(reordered_columns(before, after.take(pairing.rows[1]) if pairing.rows else after))
    if column := next((name for name in columns if name_key(name) in used), None):
        return Pairing("none", 0, len(before), len(after), obstacle="reordered", reordered=column)
    return replace(pairing, reordered=next(iter(columns), None))


def about_order(samples: Samples, column: str) -> dict[str, str | int | float]:
    """The details of a warning: the column that shows another order, and the one to give as --id."""
    return {
        "column": column,
        "id": column if len(samples.columns[column].unique()) == len(samples) else "COLUMN",
    }


def reordered_columns(before: Samples, after: Samples) -> Iterator[str]:
    """Kept columns in which each class has the same cells in both runs, but in another order."""
    from reporter.measure.text_columns import encode_together

    classes = after.labels if after.labels.ndim == 1 else after.labels.sum(axis=1)
    for name, column in after.columns.items():
        if name in before.columns and not (column.equals(before.columns[name]) or is_named_as_outcome(name)):
            texts, codes = encode_together([before.columns[name], column])
            old, new = np.split(codes, 2)
            # Cells that repeat may match in number by chance, but hardly in each class.
            if len(texts) < len(new):
                old, new = (classes.astype(np.int64) * len(texts) + cells for cells in (old, new))
            if (old != new).any() and np.array_equal(np.sort(old), np.sort(new)):
                yield name
