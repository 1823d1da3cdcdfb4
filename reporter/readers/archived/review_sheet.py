"""A sheet of disputed labels, as it comes back from its reviewer and from a spreadsheet program.

Such programs rewrite what looks like a number or a date, and one column is easily sorted without the others.
So every row must name a sample and its label as they were written, or nothing is corrected.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from reporter.errors import InputError, quoted_list, suggest
from reporter.measure.disclosure import rows_of_ids
from reporter.measure.slices import folded_key
from reporter.measure.text_columns import places_in
from reporter.model.criteria import parse_number
from reporter.model.labels import name_key, negative_name
from reporter.model.review import CORRECTED, NO_LABELS, TEST_SET
from reporter.model.run import Run
from reporter.model.samples import LABEL_SEPARATOR, Rows, Samples, answer_texts
from reporter.options import RecordOptions
from reporter.readers.cells import to_text
from reporter.readers.columns.faults import Faults
from reporter.readers.formats.choose import checked, read_truth
from reporter.readers.table import RawTable

_NOTHING_CHANGED = "Nothing was amended."
_WRITTEN_BESIDE = ("suggested", "runs_against")
_NO_LABELS = (NO_LABELS, "[]", "-", "none", "无")


@dataclass(frozen=True, eq=False)
class ReviewedLabels:
    """The filled rows of a sheet: each sample's row, any id, and its label before and after."""

    table: RawTable
    rows: Rows
    ids: pa.ChunkedArray | None
    former: list[str]
    labels: list[str]

    def partners(self, run: Run, samples: Samples) -> Rows:
        """The filled row for each sample of a run, or -1. It may lack some, as an older version does."""
        by_id = self.ids is not None and samples.ids is not None
        rows = (
            places_in(self.ids, samples.ids) if by_id else np.where(self.rows < len(samples), self.rows, -1)
        )
        filled = np.flatnonzero(rows >= 0)
        now = answer_texts(samples.classes, samples.labels[rows[filled]])
        fits = sum(
            label in (self.former[each], self.labels[each]) for each, label in zip(filled, now, strict=True)
        )
        if 2 * fits < len(filled):
            raise InputError(
                f"{run.path} has other labels than {self.table.name}, so it is on another test set."
            )
        partners = np.full(len(samples), -1)
        partners[rows[filled]] = filled
        return partners


@dataclass(frozen=True, eq=False)
class ReviewSheet:
    table: RawTable

    @classmethod
    def read(cls, options: RecordOptions) -> "ReviewSheet | None":
        """The sheet that --labels-file names.

        None for any other file of labels, and where options name its columns.
        """
        source = options.labels_file
        # A pipe can be read only once.
        is_readable = Path(source).is_file() if isinstance(source, str | PathLike) else source is not None
        if not is_readable or options.label not in (None, CORRECTED) or options.ids or options.no_id:
            return None
        try:
            sheet = cls(read_truth(source, checked(options)))
        except InputError:
            return None  # it may be in the layout of the run's own file, which is tried next
        if not (sheet._name(CORRECTED) and any(map(sheet._name, _WRITTEN_BESIDE))):
            return None
        Faults(sheet.table).settle(False)
        return sheet

    def _name(self, wanted: str) -> str | None:
        return next((name for name in self.table.columns if name_key(name) == name_key(wanted)), None)

    def _cells(self, wanted: str) -> list[str]:
        name = self._name(wanted)
        return [] if name is None else to_text(self.table.columns[name]).to_pylist()

    def _fault(self, column: str, row: int, problem: str) -> InputError:
        return InputError(
            f"{self.table.where(self._name(column) or column, row)}: {problem} {_NOTHING_CHANGED}"
        )

    @property
    def dataset(self) -> str | None:
        return next(map(_as_written, filter(None, self._cells(TEST_SET))), None)

    def matched(
        self, run: Run, samples: Samples, earlier: Callable[[], Iterable[Samples]], ignored: Sequence[str]
    ) -> ReviewedLabels:
        """The sheet's corrections, matched to a run's samples.

        `earlier` gives the run's samples before its amendments, from which the sheet may date.
        """
        rows, classes = self._rows(run, samples), _Classes(run, samples.classes, ignored)
        now = answer_texts(samples.classes, samples.labels[rows]).tolist()
        self._check_labels(run, classes, now, lambda: (_labels_in(each, samples, rows) for each in earlier()))
        cells = [cell.strip() for cell in self._cells(CORRECTED)]
        filled = np.flatnonzero(list(map(bool, cells)))
        labels = []
        for row in filled.tolist():
            if (label := classes.meant(cells[row])) is None:
                advice = suggest(cells[row], samples.classes)
                raise self._fault(
                    CORRECTED, row, f"{cells[row][:80]!r} is not a class of {run.path}. {advice}"
                )
            labels.append(label)
        ids = None if samples.ids is None else samples.ids.take(rows[filled])
        return ReviewedLabels(
            self.table.take(filled), rows[filled], ids, [now[row] for row in filled], labels
        )

    def _rows(self, run: Run, samples: Samples) -> Rows:
        column = "row" if samples.ids is None or self._name("id") is None else "id"
        if self._name(column) is None:
            raise InputError(
                f"{self.table.name} has no column 'id' or 'row' that names the samples of {run.path}."
            )
        cells = self._cells(column)
        if column == "id":
            rows = rows_of_ids(samples, cells)
            rows = np.where(rows < 0, rows_of_ids(samples, list(map(_as_written, cells))), rows)
        else:
            numbers = (
                int(cell) if cell.isdecimal() and len(cell) < 10 else 0 for cell in map(folded_key, cells)
            )
            rows = np.array([number - 1 if number <= len(samples) else -1 for number in numbers], np.int64)
        if (unknown := np.flatnonzero(rows < 0)).size:
            raise self._fault(
                column,
                int(unknown[0]),
                f"{run.path} has no sample {quoted_list([cells[row] for row in unknown], 3)}. "
                "A spreadsheet program rewrites ids that look like numbers or dates when it opens a CSV "
                "file. It leaves those of the .xlsx sheet alone.",
            )
        if (repeats := np.setdiff1d(np.arange(len(rows)), np.unique(rows, return_index=True)[1])).size:
            raise self._fault(column, int(repeats[0]), f"{cells[repeats[0]]!r} is in the sheet twice.")
        return rows

    def _check_labels(
        self, run: Run, classes: "_Classes", now: list[str], earlier: Callable[[], Iterable[list[str]]]
    ) -> None:
        cells = self._cells("label")
        written = [classes.meant(cell) for cell in cells]
        differing = [row for row, label in enumerate(written) if label != now[row]]
        for labels in earlier() if differing else ():
            differing = [row for row in differing if written[row] != labels[row]]
        if differing:
            row = differing[0]
            raise self._fault(
                "label",
                row,
                f"this says {cells[row][:80]!r}, and in {run.path} that sample has {now[row]!r}. "
                "Either the ids were changed or sorted by themselves, or a correction stands here and "
                f"belongs in column {CORRECTED!r}.",
            )


def _labels_in(earlier: Samples, samples: Samples, rows: Rows) -> list[str]:
    if earlier.ids is not None and samples.ids is not None:
        rows = places_in(samples.ids.take(rows), earlier.ids)
    return list(answer_texts(earlier.classes, earlier.labels.take(rows, axis=0, mode="clip")))


def _as_written(cell: str) -> str:
    """The cell without the apostrophe that keeps a CSV cell from being a formula."""
    return cell.removeprefix("'")


@dataclass(frozen=True)
class _Classes:
    """The labels that a reviewer may give. `ignored` ones take the sample out."""

    run: Run
    names: tuple[str, ...]
    ignored: Sequence[str]

    def meant(self, cell: str) -> str | None:
        """The label in a cell, as the run spells it; None if it is no class."""
        if (single := self._one(cell)) or not self.run.criteria.multi_label:
            return single
        if cell.strip().lower() in ("", *_NO_LABELS):
            return ""
        parts = [part for part in cell.split(LABEL_SEPARATOR) if part.strip()]
        found = {
            self._one(each)
            for part in parts
            for each in ([part] if self._one(part) else re.split("[,;，；、]", part))
        }
        return None if None in found else LABEL_SEPARATOR.join(name for name in self.names if name in found)

    def _one(self, cell: str) -> str | None:
        texts = cell, _as_written(cell)
        keys = (*texts, *((folded_key(text),) for text in texts), parse_number(cell))
        return next((self._by_key[key] for key in keys if key in self._by_key), None)

    @cached_property
    def _by_key(self) -> dict[object, str | None]:
        """Each class by its spelling, by that without its case, and by its number.

        None where two share a key.
        """
        positive, known = self.run.criteria.positive, dict[object, str | None]()
        rest = [negative_name(positive)] if positive is not None and len(self.names) > 2 else []
        for name in dict.fromkeys((*self.names, *rest, *self.ignored)):
            for key in {name, (folded_key(name),), parse_number(name)} - {None}:
                known[key] = None if key in known else name
        return known
