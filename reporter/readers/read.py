"""The two ways in: a file or DataFrame, and the arrays of `reporter.evaluate`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from reporter.errors import InputError
from reporter.model.doubts import EVERY_DOUBT
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.ambiguity import AmbiguityError
from reporter.readers.arrays import arrays_table
from reporter.readers.columns.assemble import Reading, assemble
from reporter.readers.columns.copies import with_counts_spelled_out, without_copies, without_padding
from reporter.readers.columns.ids import RepeatedIdsError
from reporter.readers.columns.join import join_labels
from reporter.readers.columns.multi_label import assemble_labels
from reporter.readers.columns.nested import ask_about_nested_answer, with_nested_columns
from reporter.readers.columns.one_hot import with_one_label_column
from reporter.readers.columns.repeated import ask_about_repeated_ids, ask_about_rows
from reporter.readers.columns.roles import find_roles
from reporter.readers.columns.streams import ask_about_frame_lists, with_frames_gathered
from reporter.readers.columns.unused import with_unused_columns_checked
from reporter.readers.formats.choose import checked, read_outputs, read_truth, with_unlabelled_rows
from reporter.readers.formats.headed_layouts import ask_for_format
from reporter.readers.formats.layouts import LAYOUTS
from reporter.readers.formats.wekws import as_frames
from reporter.readers.multi_label import matrices_table, read_tables
from reporter.readers.settling import settle
from reporter.readers.several_models import Model, rows_of_part, side_by_side, stacked, tables_of_part
from reporter.readers.table import Progress, RawTable, silent

if TYPE_CHECKING:
    from pandas import DataFrame

    Data = str | os.PathLike[str] | DataFrame

__all__ = ["Reading", "read", "read_arrays", "read_models"]

_ROWS_TRIED = 2000


def read_models(
    source: Data, options: RecordOptions, progress: Progress | None = None
) -> list[tuple[Model, Reading]]:
    """Read each model in a file, a folder of parts, standard input ("-") or a DataFrame. Most have one.

    `progress` is told the bytes done and their total.
    """
    try:
        return _read_models(source, options, progress or silent)
    except MemoryError as error:
        name = source if isinstance(source, str | os.PathLike) else "The DataFrame"
        raise InputError(
            f"{name} is past the limit of this machine's memory (on any machine, the limits are "
            f"{limits.ROWS.wording} and {limits.UNPACKED_BYTES.wording}). Save it with fewer columns or rows."
        ) from error
    finally:
        # Arrow would keep the raw table's memory for itself, and the analysis needs it.
        pa.default_memory_pool().release_unused()


def read(source: Data, options: RecordOptions, progress: Progress | None = None) -> Reading:
    """As `read_models`, where there must be just one."""
    (_, reading), *others = read_models(source, options, progress)
    if others:
        raise InputError(f"{reading.source.name} holds several models. Record it with `reporter record`.")
    return reading


def _read_models(source: Data, options: RecordOptions, progress: Progress) -> list[tuple[Model, Reading]]:
    models = [replace(model, options=checked(model.options)) for model in side_by_side(options)]
    outputs, sha256 = read_outputs(source, models[0].options, progress)
    truth = _labels_file(outputs, models[0].options)
    outputs = with_nested_columns(outputs, options)
    read_as = partial(_interpreted, outputs, truth, sha256)
    return [
        (part, settle(read_as, part.options)) for model in models for part in stacked(model, outputs, truth)
    ]


def _labels_file(outputs: RawTable, options: RecordOptions) -> RawTable | None:
    # Of two workbooks, --sheet speaks of the first.
    sheet = None if outputs.format == "xlsx" else options.sheet
    return (
        None
        if options.labels_file is None
        else read_truth(options.labels_file, replace(options, sheet=sheet))
    )


def _interpreted(
    outputs: RawTable, truth: RawTable | None, sha256: str | None, options: RecordOptions
) -> Reading:
    """The tables as these options read them. It may be called again with others."""

    def prepared(table: RawTable) -> RawTable:
        return with_nested_columns(with_unlabelled_rows(table, options), options)

    outputs, truth = tables_of_part(prepared(outputs), None if truth is None else prepared(truth), options)
    outputs = with_counts_spelled_out(
        without_padding(with_frames_gathered(outputs, options), options), options
    )
    assembled = partial(
        read_tables if options.multi_label else _with_one_label, options=options, sha256=sha256
    )
    try:
        reading = _counted_once(assembled, outputs, truth)
    except RepeatedIdsError as error:
        ask_about_repeated_ids(error, options)
        raise
    except AmbiguityError:
        raise
    except InputError as error:
        if "--multi-label" in str(error) or not _may_have_several_labels(outputs, truth, options):
            raise
        raise InputError(
            f"{error}\nIf a sample can have several labels, or none, add --multi-label."
        ) from None
    reading = reading.with_notices(*ask_about_rows(reading, outputs.name, options))
    return with_unused_columns_checked(reading, outputs.name, options)


def _counted_once(
    assembled: Callable[[RawTable, RawTable | None], Reading], outputs: RawTable, truth: RawTable | None
) -> Reading:
    """The reading, with each sample counted once.

    A sampler pads its last batch with copies of rows. Where nothing else repeats an id, they go.
    """
    try:
        return assembled(outputs, truth)
    except RepeatedIdsError:
        fewer = without_copies(outputs), None if truth is None else without_copies(truth)
        if fewer[0] is not outputs or fewer[1] is not truth:
            with suppress(RepeatedIdsError):
                return assembled(*fewer)
        raise


def _may_have_several_labels(outputs: RawTable, truth: RawTable | None, options: RecordOptions) -> bool:
    """Whether a table that was refused reads as a multi-label run in which some sample has several."""
    if options.multi_label:
        return False
    top = outputs if truth is not None else outputs.take(np.arange(min(len(outputs), _ROWS_TRIED)))
    lenient = replace(options, multi_label=True, skip_invalid=True, positive=None, as_is=EVERY_DOUBT)
    for each in (lenient, replace(lenient, no_id=True)):
        try:
            reading = read_tables(top, truth, each, None)
        except InputError as error:
            if truth is None and not isinstance(error, RepeatedIdsError):
                break  # the ids are not at fault
        else:
            # Any name with a comma in it would split.
            was_split = any(notice.code == "labels_parted" for notice in reading.source.notices)
            return not was_split and bool(reading.samples.labels.sum(axis=1).max() > 1)
    return False


def _with_one_label(
    table: RawTable, truth: RawTable | None, options: RecordOptions, sha256: str | None
) -> Reading:
    if layout := LAYOUTS.get(table.format):
        ids = options.ids or tuple(name for name in layout.ids if name in table.columns)
        options = replace(options, ids=ids, no_id=options.no_id or not (ids or layout.ids))
        if truth is None and "label" not in table.columns:
            raise InputError(
                f"{table.name} holds scores but no labels. Give the file of lines like "
                f"{layout.keys[0].written!r} with --labels-file."
            )
    else:
        ask_for_format(table, options)
    if truth is not None:
        if table.format == "wekws":
            table, options = as_frames(table, truth, options)
        table, options = join_labels(table, with_one_label_column(truth, options), options)
        table = rows_of_part(table, options)
    else:
        table = with_one_label_column(table, options)
    roles = find_roles(table, options)
    ask_about_nested_answer(table, roles, options)
    doubts = list(ask_about_frame_lists(table, roles, options))
    return assemble(table, roles, options, sha256).with_notices(*doubts)


def read_arrays(
    y_true: Any,
    *,
    scores: Any = None,
    predictions: Any = None,
    classes: Any = None,
    ids: Any = None,
    columns: Mapping[str, Any] | None = None,
    durations: Any = None,
    frames: Any = None,
    options: RecordOptions,
) -> Reading:
    """Reads the arguments of `reporter.evaluate`.

    Arguments are matched by position. Scores of two dimensions are class probabilities.
    """
    optional = {
        "scores": scores,
        "predictions": predictions,
        "ids": ids,
        "durations": durations,
        "frames": frames,
    }
    given = {"y_true": y_true} | {name: values for name, values in optional.items() if values is not None}
    # An iterator could not be read a second time.
    given, kept = (
        {name: list(values) if isinstance(values, Iterator) else values for name, values in each.items()}
        for each in (given, {} if columns is None else columns)
    )
    if options.multi_label and frames is not None:
        raise InputError("frames= is for runs with one label for each sample, not multi_label=True.")

    def read_as(options: RecordOptions) -> Reading:
        if options.multi_label:
            table, places, options = matrices_table(given, classes, kept, options)
            return _counted_once(lambda rows, _: assemble_labels(rows, places, options), table, None)
        table, roles, options = arrays_table(given, classes, kept, options)
        return _counted_once(lambda rows, _: assemble(rows, roles, options), table, None)

    return settle(read_as, options)
