"""True labels from a second file, joined by id, or by line where the user asks for that."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError, quoted_list
from reporter.model.notice import Notice
from reporter.model.samples import Rows
from reporter.options import RecordOptions
from reporter.readers.cells import is_empty
from reporter.readers.columns.faults import shown
from reporter.readers.columns.ids import make_ids, refuse_duplicates
from reporter.readers.columns.labels import encode
from reporter.readers.columns.roles import candidates, columns_like, find_ids, find_label, named_column
from reporter.readers.table import RawTable, Rejects, free_name

_Keys = tuple[str, ...]
_DUPLICATE_ADVICE = "The files are joined by id, so each must occur once. --id can be given twice."


def join_labels(outputs: RawTable, truth: RawTable, options: RecordOptions) -> tuple[RawTable, RecordOptions]:
    """The rows of `outputs` that have a partner, with its columns, and options that name them."""
    label = find_label(truth, RecordOptions(label=options.label))
    outputs, truth, output_keys, truth_keys = paired_rows(outputs, truth, options)
    outputs, options = _settle_label_in_outputs(outputs, truth, label, options)
    joined_label = free_name(label, list(outputs.columns))
    added = {joined_label: truth.columns[label]} | {
        name: column
        for name, column in truth.columns.items()
        if name not in (label, *truth_keys) and not columns_like(name, outputs.columns)
    }
    joined = replace(
        outputs,
        columns=outputs.columns | added,
        notices=outputs.notices + truth.notices,
        other_places=dict.fromkeys(added, truth.place),
    )
    return joined, replace(options, label=joined_label, ids=output_keys)


def paired_rows(
    outputs: RawTable, truth: RawTable, options: RecordOptions
) -> tuple[RawTable, RawTable, _Keys, _Keys]:
    """Both tables with their rows in step, and the id columns of each. The first holds all rejects."""
    output_keys, truth_keys = _keys(outputs, truth, options)
    if options.no_id and _lines_may_pair(outputs, output_keys, truth, truth_keys):
        _check_lines_pair(outputs, truth)
        # Ids that the outputs lack are kept as any other column.
        return outputs, truth, output_keys, truth_keys if output_keys else ()
    outputs, truth, rejects = _paired_by_id(outputs, output_keys, truth, truth_keys)
    return replace(outputs, rejects=rejects), truth, output_keys, truth_keys


def _keys(outputs: RawTable, truth: RawTable, options: RecordOptions) -> tuple[_Keys, _Keys]:
    """The id columns of each file.

    A column that both files have is better than each file's own first choice.
    """
    if options.ids:
        output_keys = find_ids(outputs, options)
        if len(output_keys) == 1 and not columns_like(output_keys[0], truth.columns):
            return output_keys, find_ids(truth, replace(options, ids=())) or (
                named_column(truth, output_keys[0], "--id"),
            )
        return output_keys, tuple(named_column(truth, name, "--id") for name in output_keys)
    output_keys, other = find_ids(outputs, options), find_ids(truth, options)
    for name in (*output_keys, *candidates(outputs, "id", options)):
        if shared := columns_like(name, truth.columns):
            return (name,), (shared[0],)
    return output_keys, other


def _lines_may_pair(outputs: RawTable, output_keys: _Keys, truth: RawTable, truth_keys: _Keys) -> bool:
    """Whether the files can be joined by line: not where shared ids stand on different lines."""
    if not (output_keys and truth_keys):
        return True
    output_ids, truth_ids = make_ids(outputs, output_keys), make_ids(truth, truth_keys)
    if output_ids.equals(truth_ids):
        return not (outputs.rejects.count or truth.rejects.count)
    return not pc.any(pc.is_in(output_ids, truth_ids)).as_py()


def _check_lines_pair(outputs: RawTable, truth: RawTable) -> None:
    if faults := outputs.rejects.examples + truth.rejects.examples:
        raise InputError(f"{faults[0]}. Correct it: where files are joined by line, none can be left out.")
    if len(outputs) != len(truth):
        raise InputError(
            f"--no-id joins by line, but {outputs.name} has {len(outputs):,} rows and {truth.name} has "
            f"{len(truth):,}. Each needs a header, and then a row for every sample."
        )


def _paired_by_id(
    outputs: RawTable, output_keys: _Keys, truth: RawTable, truth_keys: _Keys
) -> tuple[RawTable, RawTable, Rejects]:
    for table, keys in ((outputs, output_keys), (truth, truth_keys)):
        if not keys:
            raise InputError(
                f"{table.name} has no id column to join by. Its columns are {quoted_list(table.columns)}. "
                "Name one with --id. If both files list the samples in the same order, --no-id joins by line."
            )
    output_ids, truth_ids = _ids(outputs, output_keys), _ids(truth, truth_keys)
    partners = np.where(is_empty(output_ids), -1, pc.index_in(output_ids, truth_ids).fill_null(-1))
    paired = np.flatnonzero(partners >= 0)
    if not len(paired):
        raise InputError(
            f"{outputs.name} and {truth.name} share no id. "
            f"The first has {quoted_list(output_ids[:2].to_pylist())} "
            f"and the second {quoted_list(truth_ids[:2].to_pylist())}. Name the column to join by with --id."
        )
    unlabelled = _unpaired(outputs, output_ids, np.flatnonzero(partners < 0), f"has no label in {truth.name}")
    unscored_rows = np.delete(np.arange(len(truth)), partners[paired])
    unscored = _unpaired(truth, truth_ids, unscored_rows, f"has no row in {outputs.name}")
    rejects = outputs.rejects + truth.rejects + unlabelled + unscored
    # A malformed line and the partner that it leaves alone are one sample.
    rejects.count = max(outputs.rejects.count, unscored.count) + max(truth.rejects.count, unlabelled.count)
    # Taking every row would copy a stream's frames for nothing.
    return (
        outputs if len(paired) == len(outputs) else outputs.take(paired),
        truth.take(partners[paired]),
        rejects,
    )


def _ids(table: RawTable, keys: _Keys) -> pa.ChunkedArray:
    if not len(table):
        raise InputError(f"{table.name} has no valid rows. {' '.join(table.rejects.examples[:1])}".rstrip())
    ids = make_ids(table, keys)
    refuse_duplicates(ids, table.place, _DUPLICATE_ADVICE, table, keys)
    return ids


def _unpaired(table: RawTable, ids: pa.ChunkedArray, rows: Rows, fault: str) -> Rejects:
    rejects = Rejects()
    rejects.add_rows(rows, lambda row: f"{table.place(row)}: id {shown(ids[row].as_py())} {fault}")
    return rejects


def _settle_label_in_outputs(
    outputs: RawTable, truth: RawTable, label: str, options: RecordOptions
) -> tuple[RawTable, RecordOptions]:
    """Drops a label column among the outputs, or takes it as the prediction.

    A label column among the outputs is a copy of the truth or, as in contests, a prediction.
    """
    unclaimed = replace(options, label=None)
    claimed = [options.prediction, options.score, *options.drop]
    found = columns_like(label, outputs.columns) or candidates(outputs, "label", unclaimed)
    if not found or any(columns_like(name, found) for name in claimed if name):
        return outputs, options
    column = found[0]
    has_prediction = options.prediction or candidates(outputs, "prediction", options)
    has_score = options.score or options.frames or candidates(outputs, "score", options)
    if not has_prediction and not has_score:
        notice = Notice("label_as_prediction", {"column": column, "file": PurePath(outputs.name).name})
        return replace(outputs, notices=(*outputs.notices, notice)), replace(options, prediction=column)
    ours, theirs = encode(outputs, column, "--label"), encode(truth, label, "--label")
    classes = sorted({*ours.names, *theirs.names})
    differing = np.flatnonzero(
        ours.indices_in(classes, slice(None)) != theirs.indices_in(classes, slice(None))
    )
    if len(differing):
        row = int(differing[0])
        raise InputError(
            f"{outputs.where(column, row)}: {shown(outputs.cell(column, row))} differs from "
            f"{shown(truth.cell(label, row))} at {truth.place(row)}. If the column holds predictions, add "
            f"--prediction {column}. If it holds outdated labels, add --drop {column}."
        )
    others = {name: values for name, values in outputs.columns.items() if name != column}
    return replace(outputs, columns=others), options
