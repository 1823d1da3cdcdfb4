"""The two ways in for a multi-label run: tables, and the arrays of `reporter.evaluate`."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.errors import InputError, quoted_list
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.ambiguity import Interpretation, ask
from reporter.readers.arrays import NAME, check_lengths, kept_as_columns
from reporter.readers.cells import cell_text, from_values, to_text
from reporter.readers.columns.assemble import Reading
from reporter.readers.columns.faults import Faults
from reporter.readers.columns.join import paired_rows
from reporter.readers.columns.label_cells import label_name
from reporter.readers.columns.label_matrices import MatrixReader, as_label_lists
from reporter.readers.columns.label_roles import (
    LabelFamily,
    LabelPlace,
    columns_of,
    families,
    holds_flags,
    label_key,
    single_column,
)
from reporter.readers.columns.multi_label import LabelRoles, assemble_labels, refuse_other_options
from reporter.readers.columns.probabilities import ClassMatcher
from reporter.readers.columns.roles import columns_like, find_ids
from reporter.readers.columns.vectors import holds_vectors
from reporter.readers.formats.frames import column_title, is_frame, to_column
from reporter.readers.formats.layouts import LAYOUTS
from reporter.readers.several_models import rows_of_part
from reporter.readers.table import RawTable, counted, free_name


def read_tables(
    outputs: RawTable, truth: RawTable | None, options: RecordOptions, sha256: str | None
) -> Reading:
    """Reads a multi-label run. `truth` is the file of labels, where there is one."""
    refuse_other_options(options)
    if outputs.format in (*LAYOUTS, "confusion"):
        raise InputError(
            f"--format {outputs.format} has one label for each sample, and takes no --multi-label."
        )
    for table in (outputs, truth):
        if table is not None and not len(table):
            raise InputError(
                f"{table.name} has no rows of data. {' '.join(table.rejects.examples[:1])}".rstrip()
            )
    predictions, scores = _find_outputs(outputs, options, alone=truth is not None)
    modelled = [place for place in (predictions, scores) if isinstance(place, LabelFamily)]
    if truth is None:
        ids = () if options.no_id else find_ids(outputs, options)
        table, labels = outputs, _find_truth(outputs, options, modelled)
    else:
        labels = _find_truth(truth, RecordOptions(label=options.label), modelled)
        if (
            isinstance(predictions, str)
            and columns_like(predictions, columns_of(labels))
            and not options.prediction
        ):
            notice = Notice(
                "label_as_prediction", {"column": predictions, "file": PurePath(outputs.name).name}
            )
            outputs = replace(outputs, notices=(*outputs.notices, notice))
        table, labels, ids = _joined(outputs, truth, labels, options, (predictions, scores, *options.drop))
        table = rows_of_part(table, options)
    if predictions is None and scores is None:
        raise InputError(
            f"{outputs.name} has no predictions and no scores. Its columns are "
            f"{quoted_list(outputs.columns, 12)}. Name one with --prediction or --score, or give each label "
            "a column such as pred_cat or score_cat."
        )
    if labels in (predictions, scores):
        raise InputError(f"{table.name}: column {labels!r} cannot be both the label and the model's output.")
    return assemble_labels(table, LabelRoles(labels, predictions, scores, ids), options, sha256)


def _find_outputs(
    table: RawTable, options: RecordOptions, *, alone: bool
) -> tuple[LabelPlace | None, LabelPlace | None]:
    """Where the predictions and the scores stand.

    A file that is `alone`, without the true labels, may name its columns as those would be named.
    """
    found = families(table, options)
    if options.only_named_outputs:
        found = {role: [] for role in found}
    predictions = single_column(table, "prediction", options) or next(iter(found["prediction"]), None)
    column = single_column(table, "score", options)
    if column is not None and not holds_vectors(table.columns[column]):
        if options.score is not None:
            raise InputError(
                f"--score {options.score}: with --multi-label, each cell needs a score for every label, "
                'such as {"cat": 0.9, "dog": 0.2}. Columns such as score_cat are found without the option.'
            )
        column = None
    scores = column or next(iter(found["score"]), None)
    if alone and predictions is None and scores is None:
        unnamed = [*found["label"], *found[""]]
        return single_column(table, "label", replace(options, label=None)) or next(iter(unnamed), None), None
    return predictions, scores


def _find_truth(table: RawTable, options: RecordOptions, modelled: list[LabelFamily]) -> LabelPlace:
    """Where the true labels stand.

    Of several families of flags, the one that best matches the labels that the model has columns for.
    """
    if column := single_column(table, "label", options):
        return column
    found, keys = families(table, options), {key for family in modelled for key in family.keys}
    flags = [
        LabelFamily(
            each.affix,
            {name: label for name, label in each.labels.items() if holds_flags(table.columns[name])},
        )
        for each in (*found["label"], *found[""])
    ]
    usable = [family for family in flags if len(family.labels) > 1]
    if not usable:
        raise InputError(
            f"{table.name} has no true labels. Its columns are {quoted_list(table.columns, 12)}. Name their "
            "column with --label, give each label a 0/1 column such as label_cat, or use --labels-file."
        )
    return max(usable, key=lambda family: (len(family.keys & keys), not keys and len(family.labels)))


def with_listed_labels(truth: RawTable, known: Sequence[str], options: RecordOptions) -> tuple[RawTable, str]:
    """A file of corrections to a run with the `known` labels, with its labels as one column of lists."""
    place = _find_truth(
        truth, RecordOptions(label=options.label), [LabelFamily("*", dict(zip(known, known, strict=True)))]
    )
    faults = Faults(truth)
    reader = MatrixReader(truth, faults, [place] if isinstance(place, str) else [])
    read = reader.read(place).renamed(label_name)
    if isinstance(place, LabelFamily) and place.is_bare:
        read = read.only(np.isin([*map(label_key, read.names)], [*map(label_key, known)]))
    reader.check(read, as_flags=True)
    faults.settle(options.skip_invalid)
    names = read.names if read.is_listed else ClassMatcher(known, {}).match(read.names)
    if not read.is_listed and set(names) != set(known):
        raise InputError(f"{truth.name} needs a column for each of the run's labels: {quoted_list(known)}.")
    others = {name: column for name, column in truth.columns.items() if name not in columns_of(read.place)}
    label = free_name("label", others)
    listed = replace(truth, columns=others | {label: as_label_lists(names, read.values == 1)})
    return listed.take(np.flatnonzero(faults.valid)), label


def _joined(
    outputs: RawTable,
    truth: RawTable,
    labels: LabelPlace,
    options: RecordOptions,
    used: tuple[LabelPlace | None, ...],
) -> tuple[RawTable, LabelPlace, tuple[str, ...]]:
    """One table, where the true labels stand in it, and its ids."""
    outputs, truth, ids, truth_ids = paired_rows(outputs, truth, options)
    namesakes = columns_like(labels, outputs.columns) if isinstance(labels, str) else []
    if (
        namesakes
        and namesakes[0] not in used
        and not to_text(outputs.columns[namesakes[0]]).equals(to_text(truth.columns[str(labels)]))
    ):
        notice = ask(
            options,
            Notice("own_labels_unused", {"column": namesakes[0], "file": PurePath(outputs.name).name}),
            f"{outputs.name}: column {namesakes[0]!r} differs from the labels in {truth.name}.",
            Interpretation("it holds outdated labels"),
            Interpretation("it holds the model's decisions", {"prediction": namesakes[0]}),
        )
        outputs = replace(outputs, notices=(*outputs.notices, notice))
    names: dict[str, str] = {}
    for name in truth.columns:
        if name in columns_of(labels) or not (name in truth_ids or columns_like(name, outputs.columns)):
            names[name] = name if name not in outputs.columns else free_name(f"true {name}", outputs.columns)
    table = replace(
        outputs,
        columns=outputs.columns | {new: truth.columns[name] for name, new in names.items()},
        notices=outputs.notices + truth.notices,
        other_places=dict.fromkeys(names.values(), truth.place),
    )
    if isinstance(labels, str):
        return table, names[labels], ids
    return (
        table,
        LabelFamily(labels.affix, {names[name]: label for name, label in labels.labels.items()}),
        ids,
    )


def matrices_table(
    given: Mapping[str, Any], classes: Any, kept: Mapping[str, Any], options: RecordOptions
) -> tuple[RawTable, LabelRoles, RecordOptions]:
    """The arrays as a table, with their roles.

    `given` holds y_true, and any of scores, predictions and ids. `classes` names unnamed columns.
    """
    refuse_other_options(replace(options, duration="durations") if "durations" in given else options)
    if "scores" not in given and "predictions" not in given:
        raise InputError("There is nothing to evaluate. Pass scores= or predictions=.")
    if classes is None and options.class_names is None:
        frames = (given.get(argument) for argument in ("y_true", "predictions", "scores"))
        classes = next(
            (
                list(frame.columns)
                for frame in frames
                if frame is not None and is_frame(frame) and frame.shape[1] > 1
            ),
            None,
        )
    if classes is not None:
        options = replace(options, class_names=[column_title(name) for name in classes])
    columns = kept_as_columns(kept)
    names = {argument: free_name(argument, columns) for argument in given}
    of_arguments = {
        name: (to_column if argument == "ids" else _label_column)(given[argument], argument)
        for argument, name in names.items()
    }
    table = RawTable(NAME, "frame", of_arguments | columns, counted(NAME, "position", 0))
    check_lengths(table)
    ids = (names["ids"],) if "ids" in names else ()
    return table, LabelRoles(names["y_true"], names.get("predictions"), names.get("scores"), ids), options


def _label_column(values: Any, argument: str) -> pa.ChunkedArray:
    """A matrix, a DataFrame or each sample's own labels, as one column."""
    if hasattr(values, "toarray"):
        limits.LABEL_DECISIONS.check(values.shape[0] * values.shape[1], argument)
        values = values.toarray()
    if is_frame(values) and values.shape[1] > 1:
        parts = [to_column(column, argument).combine_chunks() for _, column in values.items()]
        return pa.chunked_array([pa.StructArray.from_arrays(parts, [*map(column_title, values.columns)])])
    if isinstance(values, list) and values and all(getattr(each, "shape", ())[1:] == (2,) for each in values):
        # scikit-learn's predict_proba, label by label
        values = np.stack([each[:, 1] for each in values], axis=1)
    if getattr(values, "ndim", 1) == 2 and not is_frame(values):
        array = np.asarray(values)
        if array.dtype.kind in "biuf" and array.shape[1]:
            kind = (
                np.uint8 if array.dtype == bool else np.float32 if array.dtype == np.float16 else array.dtype
            )
            return pa.chunked_array(
                [pa.FixedSizeListArray.from_arrays(array.ravel().astype(kind, copy=False), array.shape[1])]
            )
        values = array.tolist()
    if hasattr(values, "tolist"):
        values = values.tolist()
    if not isinstance(values, list | tuple):
        return to_column(values, argument)
    return from_values([sorted(map(cell_text, each)) if isinstance(each, Set) else each for each in values])
