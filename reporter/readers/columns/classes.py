"""The true and the predicted class of each row, spelled alike."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from reporter.errors import InputError, quoted_list
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers import arrays
from reporter.readers.ambiguity import take
from reporter.readers.cells import GLANCE, to_text
from reporter.readers.columns.class_names import load_class_names, named, plain_name, spelled_alike
from reporter.readers.columns.faults import Faults, shown
from reporter.readers.columns.labels import (
    Coded,
    encode,
    encode_any,
    fold,
    folded_spellings,
    lookalikes,
    spell,
)
from reporter.readers.columns.odd_classes import UNANSWERED_AS_ERRORS, OddClasses
from reporter.readers.columns.positive import is_positive_word, recognised_positive
from reporter.readers.columns.roles import Roles
from reporter.readers.columns.vectors import holds_vectors
from reporter.readers.numbers import is_numeric, to_numbers
from reporter.readers.table import RawTable

_INTEGER = re.compile(r"-?\d+")


@dataclass
class ClassColumns:
    """The true and the predicted classes.

    `names` are those of --class-names. `positive` is the class that --positive or their order asks for.
    """

    labels: Coded
    predictions: Coded | None
    names: list[str]
    positive: str | None
    notices: list[Notice] = field(default_factory=list)

    def rename(self, spellings: dict[str, str]) -> None:
        self.labels = self.labels.renamed(spellings)
        self.predictions = self.predictions and self.predictions.renamed(spellings)


def without_ignored(table: RawTable, roles: Roles, options: RecordOptions) -> RawTable:
    """The table without the rows of --ignore-label, which go before anything is checked."""
    if not options.ignore_label:
        return table
    labels = encode(table, roles.label, "--label")
    names = load_class_names(options.class_names)
    key = fold if options.fold_labels else spell
    ignored, name_of = set(map(key, options.ignore_label)), named(labels.present(), (), names)
    stays = np.array([not ignored & {key(name), key(name_of.get(name, name))} for name in labels.names], bool)
    rows = np.flatnonzero(stays[labels.codes])
    if len(table) and not len(rows):
        raise InputError(f"--ignore-label {quoted_list(options.ignore_label)} leaves no row of {table.name}.")
    return table.take(rows)


def read_classes(table: RawTable, roles: Roles, options: RecordOptions, faults: Faults) -> ClassColumns:
    """Reads the labels and the predictions.

    There are no predictions if their column turns out to hold scores.
    """
    labels = encode(table, roles.label, "--label")
    faults.add(labels.rows_of(""), roles.label, lambda _: "the label is empty")
    found = ClassColumns(labels, None, load_class_names(options.class_names), options.positive)
    if roles.prediction is not None and not _holds_scores(table, roles.prediction, labels, options):
        found.predictions = _read_predictions(table, roles.prediction, labels, options, faults)
    if found.names:
        _apply_names(found, roles, faults)
    else:
        found.names = list(roles.classes)
    found.notices += _odd_classes(found, table, roles, options).before_matching()
    if options.fold_labels:
        of_names = Coded(found.names, np.arange(len(found.names), dtype=np.int32))
        found.rename(folded_spellings(filter(None, (of_names, found.labels, found.predictions))))
    if not faults.valid.any():
        faults.settle(skip_invalid=False)
    if found.predictions is not None:
        _reconcile(found, found.predictions.present(faults.valid), table, roles, faults)
        found.notices += _odd_classes(found, table, roles, options).after_matching(found.positive)
    return found


def _odd_classes(found: ClassColumns, table: RawTable, roles: Roles, options: RecordOptions) -> OddClasses:
    return OddClasses(table, roles, options, found.labels, found.predictions, found.names)


def _holds_scores(table: RawTable, column: str, coded: Coded, options: RecordOptions) -> bool:
    """Whether the prediction column holds scores or probabilities, and not classes."""
    values, labels = table.columns[column], coded.present()
    # Free text may look like anything.
    if (options.unanswered_is_wrong or not is_numeric(values)) and _are_mostly_classes(values, labels):
        return False
    if holds_vectors(values):
        return not any(name.startswith(("[", "{")) for name in labels)
    if not is_numeric(values) or any(
        name.lstrip("-")[:1].isdigit() and not name.lstrip("-").isalnum() for name in labels
    ):
        return False
    numbers = to_numbers(values, table.decimal_comma)
    fractional = np.isfinite(numbers) & (numbers != np.floor(numbers))
    if fractional.any() and len(labels) > 2 and options.positive is None:
        row = int(fractional.argmax())
        raise InputError(
            f"{table.where(column, row)}: {shown(table.cell(column, row))} is not a class, "
            f"and one score cannot choose among {len(labels):,} classes ({quoted_list(labels)}). "
            "Name the class that it scores with --positive, or another column with --prediction."
        )
    return bool(fractional.any())


def _are_mostly_classes(column: pa.ChunkedArray, classes: list[str]) -> bool:
    top, known = to_text(column[:GLANCE]).to_pylist(), set(map(fold, classes))
    return bool(top) and 2 * sum(fold(cell) in known for cell in top) >= len(top)


def _read_predictions(
    table: RawTable, column: str, labels: Coded, options: RecordOptions, faults: Faults
) -> Coded:
    if options.unanswered_is_wrong:
        return encode_any(table, column)
    try:
        predictions = encode(table, column, "--prediction")
    except InputError:
        if len(labels.names) < GLANCE and _are_mostly_classes(table.columns[column], labels.present()):
            # The rest is free text, too varied to make a class of each.
            take(options, Notice("unanswered_as_negative", {"share": 0.0}), *UNANSWERED_AS_ERRORS)
        raise
    faults.add(predictions.rows_of(""), column, lambda _: "the prediction is empty")
    return predictions


def _apply_names(found: ClassColumns, roles: Roles, faults: Faults) -> None:
    true, predicted = found.labels.present(), found.predictions.present() if found.predictions else []
    of_labels = named(true, predicted, found.names)
    found.labels = found.labels.renamed(of_labels)
    found.predictions = found.predictions and found.predictions.renamed(named(predicted, true, found.names))
    known, last = set(found.names), len(found.names) - 1
    unnamed = {name for name in found.labels.present() if _INTEGER.fullmatch(plain_name(name))} - known
    faults.add(
        found.labels.rows_among(unnamed),
        roles.label,
        lambda value: f"{shown(value)} has no name: the names are for the classes 0 to {last}",
        "Give --class-names a name for every class. If that label is no class, use --ignore-label.",
    )
    if found.positive is None:
        # Naming 0 and 1 does not change which is positive.
        found.positive = found.names[1] if of_labels and last == 1 else None
    elif (given := spell(found.positive)) not in known:
        found.positive = named([given], (), found.names).get(given, given)


def _reconcile(
    found: ClassColumns, predicted: list[str], table: RawTable, roles: Roles, faults: Faults
) -> None:
    """Gives labels and predictions one spelling, or refuses them.

    Labels and predictions that share no class are spelled in two ways, or the test set is one-sided.
    """
    true = found.labels.present(faults.valid)
    if not predicted or ({*true, *found.names} & set(predicted) and {*predicted, *found.names} & set(true)):
        return
    if _are_opposites([*true, *predicted]):
        return
    if spellings := spelled_alike(true, predicted):
        found.rename(spellings)
        found.positive = found.positive and spellings.get(spell(found.positive), found.positive)
        pairs = [f"{old} = {new}" for old, new in sorted(spellings.items()) if old != new]
        found.notices.append(Notice("classes_respelled", {"pairs": ", ".join(pairs[:3])}))
    elif not _is_one_sided(true, predicted, found.positive and spell(found.positive)):
        raise InputError(
            f"{table.name}: the predictions in column {roles.prediction!r} ({quoted_list(predicted, 5)}) "
            f"share no class with the labels in column {roles.label!r} ({quoted_list(true, 5)}). "
            + _how_to_reconcile(table, true, predicted)
        )


def _are_opposites(classes: list[str]) -> bool:
    """Whether they are a usual pair, as on a test set of one class where the model is always wrong."""
    partners = {fold(recognised_positive([name]) or "") for name in classes}
    return len(classes) == 2 and len(partners) == 1 and "" not in partners and not lookalikes(classes)


def _is_one_sided(true: list[str], predicted: list[str], positive: str | None) -> bool:
    classes = [*true, *predicted]
    if lookalikes(classes):
        return False
    if len(classes) == 2 and positive in classes:
        return True
    # Negatives only, which the model calls by a word of its own.
    if positive is None or positive in true or any(map(is_positive_word, true)):
        return False
    if len(true) > 1 and any(map(_INTEGER.fullmatch, classes)):
        return False
    return len(set(predicted) - {positive}) <= 1


def _how_to_reconcile(table: RawTable, true: list[str], predicted: list[str]) -> str:
    if table.name == arrays.NAME:
        return "Pass class names in both, or name the classes 0, 1, ... with classes=."
    if any(all(_INTEGER.fullmatch(plain_name(name)) for name in names) for names in (true, predicted)):
        return "Name the classes 0, 1, ... with --class-names, or other columns with --label or --prediction."
    return "Write both in the same way, or name other columns with --label, --prediction or --score."
