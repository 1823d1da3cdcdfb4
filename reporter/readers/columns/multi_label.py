"""The path from raw tables to the validated samples of a multi-label run."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from reporter.errors import InputError, quoted_list
from reporter.measure.unknown_labels import UNKNOWN_LABELS
from reporter.model.labels import natural_key
from reporter.model.notice import Notice
from reporter.model.run import Source
from reporter.model.samples import Flags, Samples
from reporter.options import RECORD, RecordOptions
from reporter.readers import limits
from reporter.readers.columns.assemble import Reading, checked_ids, kept_columns, unique_ids
from reporter.readers.columns.class_names import load_class_names, named, numbering
from reporter.readers.columns.faults import Faults
from reporter.readers.columns.label_cells import label_name
from reporter.readers.columns.label_gaps import with_gaps_settled, without_placeholders, without_unlabelled
from reporter.readers.columns.label_matrices import ByLabel, MatrixReader, as_label_lists
from reporter.readers.columns.label_roles import LabelFamily, LabelPlace, columns_of, label_key
from reporter.readers.columns.labels import Coded, folded_spellings
from reporter.readers.columns.odd_classes import ask_about_spellings
from reporter.readers.columns.probabilities import ClassMatcher
from reporter.readers.columns.roles import columns_named, named_column
from reporter.readers.columns.sampling import with_sampling_checked
from reporter.readers.columns.suspicions import ask_about_logits, ask_about_samples
from reporter.readers.columns.totals import mark_total_row
from reporter.readers.table import RawTable

_FOR_ONE_LABEL = (
    "frames",
    "refractory",
    "positive",
    "duration",
    "negative_hours",
    "unanswered_is_wrong",
    "impostors",
)
_ENOUGH_ROWS = 10


@dataclass(frozen=True)
class LabelRoles:
    """Where each part stands in the table. What stands as `predictions` may turn out to be scores.

    `known` are labels of the run even if no cell names them.
    """

    truth: LabelPlace
    predictions: LabelPlace | None = None
    scores: LabelPlace | None = None
    ids: tuple[str, ...] = ()
    known: tuple[str, ...] = ()


def refuse_other_options(options: RecordOptions) -> None:
    for name in _FOR_ONE_LABEL:
        if getattr(options, name) not in (None, False):
            raise InputError(
                f"{RECORD[name].flag} is for runs with one label for each sample, not --multi-label."
            )


def assemble_labels(
    table: RawTable, roles: LabelRoles, options: RecordOptions, sha256: str | None = None
) -> Reading:
    whole, table = len(table), without_unlabelled(table, roles.truth, options)
    faults = Faults(table)
    if not len(table):
        faults.settle(options.skip_invalid)
    mark_total_row(table, faults)
    ids = checked_ids(table, roles.ids, faults)
    table = with_sampling_checked(table, options, faults)
    listing = [place for place in (roles.truth, roles.predictions) if isinstance(place, str)]
    reader = MatrixReader(table, faults, listing)
    places = {"label": roles.truth, "prediction": roles.predictions, "probabilities": roles.scores}
    parts = {role: reader.read(place) for role, place in places.items() if place is not None}
    parts, about_words = without_placeholders(parts, options)
    about_words += _about_spellings(table, parts, options)
    parts, left_out = _without_unmatched(_named_alike(table, parts, options))
    if "prediction" in parts and "probabilities" not in parts and parts["prediction"].holds_scores:
        parts["probabilities"] = parts.pop("prediction")
    parts, unknown, about_cells = with_gaps_settled(table, parts, options)
    for role, part in parts.items():
        reader.check(part, as_flags=role != "probabilities")
    faults.settle(options.skip_invalid)

    rows: Flags | slice = slice(None) if faults.valid.all() else faults.valid
    labels = _labels(table, parts, rows, roles.known)
    scores = parts.get("probabilities")
    used = {column for part in parts.values() for column in columns_of(part.place)}
    used.update(roles.ids if len(roles.ids) == 1 else ())
    used -= columns_named(options.slices, table.columns)
    used.update([roles.truth] if isinstance(roles.truth, str) else ())  # a run can always be sliced by it
    used.update(named_column(table, name, "--drop") for name in options.drop)
    samples = Samples(
        classes=labels,
        labels=parts["label"].flags_for(labels, rows),
        predictions=parts["prediction"].flags_for(labels, rows) if "prediction" in parts else None,
        probabilities=None if scores is None else _in_order(scores, labels)[rows],
        ids=unique_ids(table, ids, roles.ids, faults),
        columns=kept_columns(table, [name for name in table.columns if name not in used], rows),
    )
    if unknown is not None:
        lists = as_label_lists(labels, replace(parts["label"], values=unknown).flags_for(labels, rows))
        samples = replace(samples, columns=samples.columns | {UNKNOWN_LABELS: lists})
    notices = [*table.notices, *reader.notices, *about_words, *about_cells, *_remarks(samples)]
    if left_out:
        notices.append(Notice("label_columns_left_out", {"columns": quoted_list(left_out)}))
    if ignored := whole - len(table):
        notices.insert(
            0, Notice("ignored_rows", {"count": ignored, "labels": quoted_list(options.ignore_label)})
        )
    columns = {role: columns_of(part.place) for role, part in parts.items()}
    source = Source(
        name=PurePath(table.name).name,
        format=table.format,
        sha256=sha256,
        columns=columns | ({"id": roles.ids} if roles.ids else {}),
        skipped=faults.count,
        ignored=ignored,
        notices=tuple(notices),
    )
    doubts = [*ask_about_logits(table.name, samples, columns, options)]
    doubts += ask_about_samples(table.name, samples, None, columns, options)
    return Reading(samples, source, None).with_notices(*doubts)


def _about_spellings(
    table: RawTable, parts: Mapping[str, ByLabel], options: RecordOptions
) -> Iterator[Notice]:
    """Asks about labels that are spelled in two ways.

    The names of the model's columns are matched whatever their case, so only listed ones can differ.
    """
    true = parts["label"].names
    outputs = [part for role, part in parts.items() if role != "label"]
    given = {name for part in outputs for name in part.names if part.is_listed or name in true}
    return ask_about_spellings(table.name, true, given, options)


def _named_alike(table: RawTable, parts: Mapping[str, ByLabel], options: RecordOptions) -> dict[str, ByLabel]:
    """The parts with numbers replaced by their names, and each label spelled in one way."""
    names, alike = load_class_names(options.class_names), {}
    listed = [label_name(name) for part in parts.values() if part.is_listed for name in part.names]
    for role, part in parts.items():
        if part.by_position and names and len(names) != len(part.names):
            raise InputError(
                f"{table.name}: {part.title} has {len(part.names):,} numbers for each sample, "
                f"but {len(names):,} labels are named. Give a name for each, in order."
            )
        bare = part.renamed(label_name)
        spellings = numbering(names) if part.by_position else named(bare.names, listed, names)
        if not (part.by_position or part.is_listed) and set(bare.names) <= set(names):
            spellings = {}  # names that are numbers themselves
        alike[role] = replace(bare, names=[spellings.get(name, name) for name in bare.names])
    if options.fold_labels:
        spellings = folded_spellings(
            Coded(part.names, np.nonzero(part.values)[1].astype(np.int32)) for part in alike.values()
        )
        alike = {role: part.renamed(spellings.__getitem__) for role, part in alike.items()}
    # Of a column's name, the case and punctuation are no evidence of another label.
    known = next((part.names for part in alike.values() if part.is_listed), alike["label"].names)
    matcher = ClassMatcher(list(dict.fromkeys(known)), {})
    return {
        role: part if part.is_listed else replace(part, names=matcher.match(part.names))
        for role, part in alike.items()
    }


def _without_unmatched(parts: dict[str, ByLabel]) -> tuple[dict[str, ByLabel], list[str]]:
    """The parts without the columns that are no labels, and those columns.

    A column with no affix is a label only if the other side has it too: else it may be a sex or an age.
    """
    kept, left_out = dict(parts), []
    for role, part in parts.items():
        others = [other for name, other in parts.items() if (name == "label") != (role == "label")]
        if not (isinstance(part.place, LabelFamily) and part.place.is_bare):
            continue
        keys = {label_key(name) for other in others for name in other.names}
        fitting = ((part.values >= 0) & (part.values <= 1)).sum(axis=0)
        is_like_a_label = fitting > 0.9 * np.isfinite(part.values).sum(axis=0)
        is_kept = np.array([label_key(name) in keys for name in part.names])
        if all(other.is_listed for other in others):
            is_kept |= is_like_a_label
        left_out += [
            column for column, out in zip(part.place.labels, is_like_a_label & ~is_kept, strict=True) if out
        ]
        if not is_kept.any():
            raise InputError(
                f"None of {part.title} is named as a label of {others[0].title} is. Name them alike, or give "
                "the names for numbered labels with --class-names."
            )
        kept[role] = part.only(is_kept)
    return kept, left_out


def _labels(
    table: RawTable, parts: Mapping[str, ByLabel], rows: Flags | slice, known: tuple[str, ...]
) -> tuple[str, ...]:
    """Every label that any part has. A part with a number for each label must have them all."""
    occurring = {
        role: [part.names[at] for at in np.flatnonzero(part.values[rows].any(axis=0))]
        if part.is_listed
        else part.names
        for role, part in parts.items()
    }
    labels = sorted(set(known).union(*occurring.values()), key=natural_key)
    limits.CLASSES.check(len(labels), table.name)
    limits.LABEL_DECISIONS.check(len(table) * len(labels), table.name)
    if not occurring["label"]:
        raise InputError(f"{table.name}: no sample has a true label in {parts['label'].title}.")
    for role, part in parts.items():
        where = f"{table.name}: {part.title}"
        if not part.is_listed and (
            twice := [name for name, count in Counter(part.names).items() if count > 1]
        ):
            raise InputError(f"{where}: {quoted_list(twice)} occurs more than once. Rename or remove one.")
        lacking = [] if part.is_listed else sorted(set(labels) - set(part.names), key=natural_key)
        if lacking and any(each.by_position for each in parts.values()):
            raise InputError(
                f"{where}: the labels {quoted_list(lacking, 3)} are not among "
                f"{quoted_list(part.names, 3)}. "
                "Lists of numbers need the same labels throughout: name them in order with --class-names "
                "(in Python, classes=)."
            )
        if lacking:
            raise InputError(
                f"{where}: there is nothing for {quoted_list(lacking)}. Every label needs a value there."
            )
        if role == "prediction" and occurring[role] and set(occurring[role]).isdisjoint(occurring["label"]):
            raise InputError(
                f"{where} shares no label with the true ones: {quoted_list(occurring[role], 3)} against "
                f"{quoted_list(occurring['label'], 3)}. Spell them alike, or name numbers with --class-names."
            )
    return tuple(labels)


def _in_order(scores: ByLabel, labels: tuple[str, ...]) -> np.ndarray:
    places = {name: place for place, name in enumerate(scores.names)}
    return (
        scores.values if list(labels) == scores.names else scores.values[:, [places[name] for name in labels]]
    )


def _remarks(samples: Samples) -> Iterator[Notice]:
    flags = [each for each in (samples.labels, samples.predictions) if each is not None]
    if len(samples) >= _ENOUGH_ROWS and all(each.sum(axis=1).max() <= 1 for each in flags):
        yield Notice("one_label_at_most")
    scores = samples.probabilities
    if scores is not None and scores.size >= _ENOUGH_ROWS and scores.min() >= 0:
        sum_to_one = np.abs(scores.sum(axis=1) - 1).max() < 0.01
        if sum_to_one and samples.labels.sum(axis=1).max() > 1:
            yield Notice("label_scores_compete")
