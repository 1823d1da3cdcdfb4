"""A file of corrected labels, laid over a run's own. It may hold every sample, or only those that change."""

import json
import logging
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError, as_argument, quoted_list
from reporter.measure.unknown_labels import UNKNOWN_LABELS
from reporter.model.review import CORRECTED
from reporter.model.run import Run
from reporter.model.samples import LABEL_SEPARATOR, Rows, Samples
from reporter.options import RecordOptions
from reporter.readers.archived.restoring import Restored
from reporter.readers.archived.review_sheet import ReviewedLabels
from reporter.readers.cells import is_empty, to_text
from reporter.readers.columns.faults import Faults
from reporter.readers.columns.ids import make_ids, refuse_duplicates
from reporter.readers.columns.labels import encode, encode_any
from reporter.readers.columns.one_hot import with_one_label_column
from reporter.readers.columns.roles import (
    candidates,
    columns_like,
    corrected_column,
    find_ids,
    find_label,
    named_column,
)
from reporter.readers.formats.choose import checked, read_truth, with_unlabelled_rows
from reporter.readers.formats.layouts import LAYOUTS
from reporter.readers.multi_label import with_listed_labels
from reporter.readers.table import RawTable, moved

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corrections:
    """Corrected labels, matched to a run's samples.

    `partners` has the file's row for each sample, or -1. `keys` are the file's columns of ids.
    """

    truth: RawTable
    label: str
    keys: tuple[str, ...]
    partners: Rows
    is_review: bool = False

    @property
    def file(self) -> str:
        return PurePath(self.truth.name).name

    @property
    def cover_every_sample(self) -> bool:
        return bool((self.partners >= 0).all()) and not self.is_review

    def laid_over(self, restored: Restored, run: Run) -> Restored:
        """The run's table with these labels.

        A file that covers every sample also brings the columns that the run lacks.
        """
        table, truth, partners = restored.table, self.truth, self.partners
        [label_column] = restored.columns["label"]
        is_listed = run.criteria.multi_label
        coded = encode_any(truth, self.label) if is_listed else encode(truth, self.label, "--label")
        given = pa.array(coded.names, pa.string()).take(coded.codes[partners])
        labels = pc.if_else(partners >= 0, given, table.columns[label_column])
        # A run that is sliced by its labels has them as a kept column too.
        copies = [name for name in run.source.columns["label"] if name in table.columns and not is_listed]
        changed = dict.fromkeys([label_column, *copies], labels)
        if is_listed and UNKNOWN_LABELS in table.columns:
            changed[UNKNOWN_LABELS] = self._still_unknown(to_text(table.columns[UNKNOWN_LABELS]))
        if self.cover_every_sample:
            changed |= {
                name: column.take(partners)
                for name, column in truth.columns.items()
                if name not in (self.label, *self.keys) and not columns_like(name, table.columns)
            }
        in_file = moved(truth.place, partners)
        places = dict.fromkeys(changed, lambda row: in_file(row) if partners[row] >= 0 else table.place(row))
        columns = table.columns | changed
        return replace(
            restored, table=replace(table, columns=columns, other_places=places, notices=truth.notices)
        )

    def _still_unknown(self, unknown: pa.ChunkedArray) -> pa.ChunkedArray:
        """The labels that stay unknown.

        A corrected sample's labels are all known. A reviewer was asked only about the disputed ones.
        """
        if not self.is_review:
            return pc.if_else(self.partners >= 0, "[]", unknown)
        cells = unknown.to_pylist()
        for row in np.flatnonzero(self.partners >= 0).tolist():
            given = json.loads(self.truth.cell(self.label, int(self.partners[row])))
            left = [name for name in json.loads(cells[row] or "[]") if name not in given]
            cells[row] = json.dumps(left, ensure_ascii=False)
        return pa.chunked_array([cells], pa.string())


def reviewed_corrections(run: Run, samples: Samples, reviewed: ReviewedLabels) -> Corrections:
    labels = reviewed.labels
    cells = [label.split(LABEL_SEPARATOR) if label else [] for label in labels]
    column = pa.array(map(json.dumps, cells) if run.criteria.multi_label else labels, pa.string())
    truth = replace(reviewed.table, columns={CORRECTED: pa.chunked_array([column])}, notices=())
    return Corrections(truth, CORRECTED, (), reviewed.partners(run, samples), is_review=True)


def read_corrections(run: Run, restored: Restored, options: RecordOptions) -> Corrections:
    if run.source.format == "confusion":
        raise InputError(
            f"{run.path} was recorded from a table of counts, so it has no samples that labels could be "
            "matched to. Record the corrected table."
        )
    layout = LAYOUTS.get(run.source.format)
    format = options.format or (run.source.format if layout and layout.keys else None)
    options = checked(replace(options, format=format))
    truth, label = _with_label_column(
        with_unlabelled_rows(read_truth(options.labels_file, options), options), run, restored, options
    )
    run_ids = _ids_of_run(restored, options)
    keys = _keys(run, truth, replace(options, label=label))
    if run_ids is not None and keys:
        partners = _by_id(run, run_ids, truth, keys)
        if (partners >= 0).any():
            return Corrections(truth, label, keys, partners)
    if not options.no_id:
        raise _unmatched(run, run_ids, truth, keys)
    if truth.rejects.count or len(truth) != len(restored.table):
        raise InputError(
            f"--no-id joins by line, but {run.path} has {len(restored.table):,} samples and {truth.name} has "
            f"{len(truth):,} valid rows. It needs a header, and then a valid row for every sample."
        )
    if run.source.skipped or run.source.ignored:
        _log.warning("%s lacks some rows of its file. The labels must lack the same ones.", run.path)
    return Corrections(truth, label, (), np.arange(len(truth)))


def _with_label_column(
    truth: RawTable, run: Run, restored: Restored, options: RecordOptions
) -> tuple[RawTable, str]:
    Faults(truth).settle(options.skip_invalid)
    run_columns = run.source.columns["label"]
    as_before = columns_like(run_columns[0], truth.columns) if len(run_columns) == 1 else []
    if options.label is None and (corrected := corrected_column(truth)):
        truth, as_before = _with_corrections_taken(truth, corrected, as_before, run), [corrected]
    if run.criteria.multi_label:
        return with_listed_labels(
            truth, restored.classes, replace(options, label=options.label or next(iter(as_before), None))
        )
    truth = with_one_label_column(truth, options)
    return truth, find_label(truth, RecordOptions(label=options.label or next(iter(as_before), None)))


def _with_corrections_taken(truth: RawTable, corrected: str, as_before: list[str], run: Run) -> RawTable:
    """The table with one column of labels.

    A row whose corrected label is empty was found right, and keeps the one beside it.
    """
    _log.info("The labels were taken from column %r of %s.", corrected, truth.name)
    former = [name for name in as_before or candidates(truth, "label", RecordOptions()) if name != corrected]
    labels = to_text(truth.columns[corrected])
    gaps = is_empty(labels)
    if gaps.any() and run.criteria.multi_label and former:
        raise InputError(
            f"{truth.where(corrected, int(gaps.argmax()))} is empty, which may mean no label or no change. "
            f"If it means no label, add --label {as_argument(corrected)}. Otherwise remove such rows."
        )
    if former:
        labels = pc.if_else(gaps, to_text(truth.columns[former[0]]), labels)
    others = {name: column for name, column in truth.columns.items() if name not in former}
    return replace(truth, columns=others | {corrected: labels})


def _ids_of_run(restored: Restored, options: RecordOptions) -> pa.ChunkedArray | None:
    """The run's ids, if it has any. --id may name the run's columns, or only the file's."""
    found = [columns_like(name, restored.table.columns) for name in options.ids]
    columns = [names[0] for names in found] if found and all(found) else restored.columns.get("id")
    return make_ids(restored.table, columns) if columns else None


def _keys(run: Run, truth: RawTable, options: RecordOptions) -> tuple[str, ...]:
    for names in (options.ids, run.source.columns.get("id", ())):
        if names and all(columns_like(name, truth.columns) for name in names):
            return tuple(named_column(truth, name, "--id") for name in names)
    return find_ids(truth, replace(options, ids=()))


def _by_id(run: Run, run_ids: pa.ChunkedArray, truth: RawTable, keys: tuple[str, ...]) -> Rows:
    ids = make_ids(truth, keys)
    refuse_duplicates(ids, truth.place, "Labels are matched by id, so each must occur once.", truth, keys)
    partners = np.asarray(pc.index_in(run_ids, ids).fill_null(-1))
    matched = int(np.count_nonzero(partners >= 0))
    if 0 < matched < len(truth):
        unknown = ids.filter(pc.invert(pc.is_in(ids, run_ids)))
        _log.warning(
            "%s has ids that are not in %s, and those rows were passed over (%s of %s), such as %s.",
            *(truth.name, run.path, f"{len(unknown):,}", f"{len(truth):,}"),
            quoted_list(unknown[:3].to_pylist()),
        )
    if 0 < matched < len(partners):
        _log.info(
            "Samples of %s that are not in %s keep their labels: %s.",
            run.path,
            truth.name,
            f"{len(partners) - matched:,}",
        )
    return partners


def _unmatched(
    run: Run, run_ids: pa.ChunkedArray | None, truth: RawTable, keys: tuple[str, ...]
) -> InputError:
    by_line = "If it lists every sample in the run's order, --no-id joins by line."
    if run_ids is None:
        return InputError(f"{run.path} has no ids to match {truth.name} by. {by_line}")
    if not keys:
        return InputError(
            f"{truth.name} has no id column. Its columns are {quoted_list(truth.columns)}. "
            f"Name one with --id. {by_line}"
        )
    in_run, other = (quoted_list(to_text(ids[:2]).to_pylist()) for ids in (run_ids, make_ids(truth, keys)))
    return InputError(
        f"{run.path} and {truth.name} share no id. The run has {in_run} and the file {other}. "
        "Name the column to match by with --id."
    )
