"""Choosing some of a run's samples, and the order in which a reader wants them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reporter.analysis.comparison.pairing import check_comparable, pair
from reporter.analysis.comparison.sides import Recorded, Side, measure_sides
from reporter.errors import InputError, suggest
from reporter.measure.conditions import is_withheld, no_such_value, parse_conditions, spellings
from reporter.measure.disclosure import Shown, how_ids_are_shown, how_shown, masked_cells
from reporter.measure.evidence import Evidence
from reporter.measure.mistakes import Mistake, describe_mistakes
from reporter.measure.slices import column_names, value_key
from reporter.measure.tasks import decide, task_of
from reporter.model.checks import Conditions, several
from reporter.model.estimate import Condition
from reporter.model.run import Run
from reporter.model.samples import Flags, Rows, Samples


@dataclass(frozen=True)
class Selection:
    """Which samples are wanted. A sample must meet all that is given.

    Several values of one column in `where` are alternatives. The next four are classes: one that it has, was
    given, has but was not given, or was given wrongly. Each word of `text` must be in its id or a column, as
    a report shows them. `row` counts from 1.
    """

    errors: bool = False
    where: Conditions | None = None
    actual: str | None = None
    predicted: str | None = None
    missed: str | None = None
    added: str | None = None
    text: str | None = None
    row: int | None = None

    @property
    def phrases(self) -> list[str]:
        """The words of `text`. Those within quotation marks stay together."""
        found = re.findall(r'["“]([^"“”]+)["”]|([^\s"“”，、；]+)', self.text or "")
        return [quoted or word for quoted, word in found]


@dataclass(frozen=True)
class ListedSample:
    """A sample with the run's answer, and with a baseline's where it changed since that."""

    now: Mistake
    is_right: bool
    before: Mistake | None = None
    was_right: bool = False


@dataclass(frozen=True, eq=False)
class Selected:
    """The chosen samples of a run. `rows` has the errors first and then the rest, each with the most
    confident first.

    `derived` are the task's own columns, such as when a stream fired. `earlier` is a baseline, on
    the same samples.
    """

    run: Run
    samples: Samples
    evidence: Evidence
    rows: Rows
    derived: dict[str, Any]
    earlier: Side | None = None

    def page(self, start: int, end: int) -> list[ListedSample]:
        rows, old = self.rows[start:end], self.earlier
        if not len(rows):
            return []
        now = [
            replace(
                sample,
                columns={name: str(cells[row]) for name, cells in self.derived.items()} | sample.columns,
            )
            for row, sample in zip(rows, describe_mistakes(self.evidence, self.samples, rows), strict=True)
        ]
        parts = [now, self.evidence.correct[rows].tolist()]
        if old is not None:
            parts += [describe_mistakes(old.evidence, old.samples, rows), old.evidence.correct[rows].tolist()]
        return list(map(ListedSample, *parts))


def select(run: Run, samples: Samples, selection: Selection) -> Selected:
    evidence = decide(run, samples)
    chosen = _chosen(run, samples, selection, evidence, evidence)
    return Selected(
        run, samples, evidence, _in_order(chosen, evidence), task_of(run).exported_columns(run, samples)
    )


def select_changed(baseline: Recorded, candidate: Recorded, selection: Selection, *, fixed: bool) -> Selected:
    """The broken or the fixed, as a comparison counts them: any threshold is fitted to what both runs have.

    With `missed` or `added`, only that error counts: one run makes it, and the other does not.
    """
    check_comparable(baseline[0], candidate[0])
    pairing = pair(*baseline, *candidate)
    if not pairing.is_paired:
        raise InputError(
            f"The samples of {baseline[0].path} and {candidate[0].path} cannot be matched.", code="unmatched"
        )
    old, new, _ = measure_sides(baseline, candidate, pairing)
    columns = new.samples.columns
    only_old = {name: cells for name, cells in old.samples.columns.items() if name not in columns}
    samples = replace(new.samples, columns=columns | only_old)
    refuse_withheld(new.run, samples, selection)
    wrong, right = (old.evidence, new.evidence) if fixed else (new.evidence, old.evidence)
    chosen = _chosen(new.run, samples, selection, new.evidence, wrong)
    if selection.missed is None and selection.added is None:
        chosen &= right.correct & ~wrong.correct
    else:
        chosen &= ~_erring(right, selection)
    derived = task_of(new.run).exported_columns(new.run, samples)
    return Selected(new.run, samples, new.evidence, _in_order(chosen, new.evidence), derived, old)


def refuse_withheld(run: Run, samples: Samples, selection: Selection) -> None:
    """Refuse a filter by personal values, for a reader who may see only what reports show."""
    for condition in _conditions(run, samples, selection.where):
        if is_withheld(run, samples, condition):
            raise InputError(
                f"Personal values of {condition[0]!r} are not shown, and cannot be filtered by.",
                code="personal",
                option="--where",
            )


def _chosen(run: Run, samples: Samples, selection: Selection, evidence: Evidence, wrong: Evidence) -> Flags:
    for name in (selection.actual, selection.predicted, selection.missed, selection.added):
        if name not in (None, *evidence.classes, *wrong.classes):
            raise InputError(
                f"{run.name} has no class {name!r}. {suggest(str(name), evidence.classes)}",
                code="no_class",
                value=str(name),
            )
    chosen = _meeting(run, samples, _conditions(run, samples, selection.where))
    for side, name in enumerate((selection.actual, selection.predicted)):
        if name is not None:
            chosen &= _of_class(evidence, name)[side]
    chosen &= _erring(wrong, selection)
    if selection.row is not None:
        chosen &= np.arange(1, len(samples) + 1) == selection.row
    for phrase in selection.phrases:
        chosen &= _showing(samples, phrase)
    return chosen & ~wrong.correct if selection.errors else chosen


def _showing(samples: Samples, word: str) -> Flags:
    """The rows in which a report shows this word.

    What is masked cannot be found, or guesses would reveal it.
    """
    import pyarrow.compute as pc

    columns = [(cells, how_shown(samples, name)) for name, cells in samples.columns.items()]
    if samples.ids is not None:
        columns.append((samples.ids, how_ids_are_shown(samples)))
    rows = np.zeros(len(samples), bool)
    for cells, way in columns:
        if way is not Shown.NEVER:
            texts = cells.cast("large_string")
            hits = np.flatnonzero(pc.match_substring(texts, word, ignore_case=True).to_numpy())
            shown = masked_cells(texts.take(hits), way)
            rows[hits[pc.match_substring(shown, word, ignore_case=True).to_numpy()]] = True
    return rows


def _erring(evidence: Evidence, selection: Selection) -> Flags:
    """The rows with whichever of `missed` and `added` is given."""
    rows = np.ones(len(evidence), bool)
    for side, name in enumerate((selection.missed, selection.added)):
        if name is not None:
            both = _of_class(evidence, name)
            rows &= both[side] & ~both[1 - side]
    return rows


def _of_class(evidence: Evidence, name: str) -> tuple[Flags, Flags]:
    """The rows that have this class, and those that were given it. One of two runs may not know it."""
    nowhere = np.zeros(len(evidence), bool)
    return evidence.of_class(name) if name in evidence.classes else (nowhere, nowhere)


def _in_order(chosen: Flags, evidence: Evidence) -> Rows:
    parts = (np.flatnonzero(chosen & part) for part in (~evidence.correct, evidence.correct))
    return np.concatenate([evidence.by_confidence(rows) for rows in parts])


def _conditions(run: Run, samples: Samples, where: Conditions | None) -> list[Condition]:
    if isinstance(where, Mapping):
        return [
            (str(column), value) for column, values in where.items() for value in several(values) or ("",)
        ]
    return [condition for text in several(where) for condition in _conditions_in(text, run, samples)]


def _conditions_in(text: str, run: Run, samples: Samples) -> list[Condition]:
    """The conditions in a text, or the one that it is: a column's value may itself read like several."""
    known = column_names(run, samples)
    for column in known:
        value = text.removeprefix(f"{column}=")
        if (
            value != text
            and re.search(r"[=~\]]", value)
            and spellings(run, samples, (column, value), "--where").values
        ):
            return [(column, value)]
    return parse_conditions(text, known, "--where")


def _meeting(run: Run, samples: Samples, conditions: Sequence[Condition]) -> Flags:
    by_column: dict[str, Flags] = {}
    for name, value in conditions:
        found = spellings(run, samples, (name, value), "--where")
        if not found.values:
            raise no_such_value(run, samples, (name, value), "--where")
        exact = [
            code for code, spelling in enumerate(found.values) if value_key(spelling) == value_key(value)
        ]
        rows = np.isin(found.codes, exact) if exact and not run.criteria.fold_labels else found.codes >= 0
        by_column[found.column] = by_column.get(found.column, rows) | rows
    return np.asarray(np.logical_and.reduce([np.ones(len(samples), bool), *by_column.values()]))
