"""An archived run's samples as `record` would have read them with other labels or options."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from reporter.errors import InputError, as_argument, quoted_list
from reporter.measure.unknown_labels import UNKNOWN_LABELS
from reporter.model.amendment import Alteration
from reporter.model.checks import several
from reporter.model.doubts import EVERY_DOUBT
from reporter.model.fingerprint import content_hash
from reporter.model.run import Run, Source
from reporter.model.samples import Rows, Samples, answer_texts
from reporter.options import RecordOptions
from reporter.readers.archived.corrections import Corrections, read_corrections, reviewed_corrections
from reporter.readers.archived.restoring import restore
from reporter.readers.archived.review_sheet import ReviewedLabels
from reporter.readers.columns.assemble import Reading, assemble
from reporter.readers.columns.class_names import load_class_names, named
from reporter.readers.columns.label_roles import LabelFamily
from reporter.readers.columns.labels import encode, fold, lookalikes
from reporter.readers.columns.multi_label import LabelRoles, assemble_labels, refuse_other_options
from reporter.readers.columns.odd_classes import PADDING_LABEL
from reporter.readers.columns.probabilities import name_splits
from reporter.readers.columns.roles import Roles, columns_like
from reporter.readers.settling import saying_as_is, settle
from reporter.readers.table import RawTable, free_name


@dataclass(frozen=True)
class Rereading:
    """A run's samples as read again.

    `changed` is about the samples. `has_new_truth` is whether every label came from another place.
    """

    reading: Reading
    changed: list[Alteration]
    has_new_truth: bool


def reread(
    run: Run, samples: Samples, before: RecordOptions, options: RecordOptions, asked: Container[str]
) -> Rereading:
    """Reads a run's samples again.

    `before` are the options that the run keeps. `options` have those `asked` for, or unset, as well.
    """
    if before.multi_label and not options.multi_label:
        raise InputError(
            f"{run.path} keeps a set of labels for each sample, not the cells that they were read from. "
            "Record its file again without --multi-label."
        )
    _refuse_other_runs(run, samples, options)
    if before.fold_labels and lookalikes(samples.classes):  # it was for the slices alone
        before = replace(before, fold_labels=False)
        options = replace(options, fold_labels=options.fold_labels and "fold_labels" in asked)
    restored = restore(run, samples)
    as_it_was = _read(restored.table, restored.roles(before), replace(before, as_is=EVERY_DOUBT))
    if content_hash(as_it_was.samples, None) != content_hash(samples, None):
        raise InputError(
            f"The samples of {run.path} do not read back as they were recorded, so they cannot be amended "
            "in this way. Record its file again under another name."
        )
    corrections = None
    if options.labels_file is not None:
        if isinstance(options.labels_file, ReviewedLabels):
            corrections = reviewed_corrections(run, samples, options.labels_file)
        else:
            corrections = read_corrections(run, restored, options)
        restored = corrections.laid_over(restored, run)
        id_columns = tuple(name for name in options.ids if columns_like(name, restored.table.columns))
        # These said how to read the file.
        options = replace(options, label=None, no_id=False, ids=id_columns)
    if not options.multi_label:
        roles = restored.roles(options)
        _refuse_strange_labels(run, samples, restored.table, roles, options, "positive" in asked)

    def read_as(table: RawTable, options: RecordOptions) -> Reading:
        roles = restored.roles(options)
        if "duration" in asked and options.duration is None:
            roles = replace(roles, duration=None)
        if options.multi_label and not before.multi_label:
            roles = replace(roles, classes=())
        if options.positive is not None and before.positive is None:
            roles = restored.with_unused_scores(roles, options)
        return _read(table, roles, options)

    # What the run was in doubt about before is not asked again. It stays a doubt until an option ends it.
    earlier = {notice.code for notice in as_it_was.source.notices}.intersection(EVERY_DOUBT)
    reading, rows = _assembled(restored.table, read_as, replace(options, as_is=(*options.as_is, *earlier)))
    _refuse_what_was_set_aside(run, reading, asked)
    names = named(samples.classes, (), load_class_names(options.class_names))
    if options.score is None and options.lower_is_positive == before.lower_is_positive:
        _refuse_scores_of_another_class(run, reading, names)
    columns = {
        role: run.source.columns.get(role, now) if now == restored.columns.get(role) else now
        for role, now in reading.source.columns.items()
    }
    if "probabilities" in columns:
        columns["probabilities"] = run.source.columns["probabilities"]
    source = _source(run.source, as_it_was.source, replace(reading.source, columns=columns), options)
    changed = [*_changes(samples, reading.samples, rows, names, corrections)]
    has_new_truth = corrections.cover_every_sample if corrections else options.label is not None
    reading = saying_as_is(replace(reading, source=source), options.as_is)
    if reading.samples.scores is not None:
        reading = reading.without_notices("scores_set_aside", "scores_incomplete")
    if reading.samples.durations is not None or reading.taken.get("negative_hours", options.negative_hours):
        reading = reading.without_notices("hours_set_aside", "negatives_too_long")
    return Rereading(reading, changed, has_new_truth)


def _refuse_other_runs(run: Run, samples: Samples, options: RecordOptions) -> None:
    if options.split_by or any(len(several(each)) > 1 for each in (options.score, options.prediction)):
        raise InputError(
            f"{run.path} stays one run. To make a run of each model, record its file again with --split-by, "
            "or with --score or --prediction for each."
        )
    if options.class_names is not None and UNKNOWN_LABELS in samples.columns:
        raise InputError(f"{run.path} has unknown labels. Record its file again with --class-names.")


def _refuse_what_was_set_aside(run: Run, reading: Reading, asked: Container[str]) -> None:
    """Refuses scores or hours that the reading set aside.

    `record` would go on without such scores or hours. An amendment that asks for them would do nothing.
    """
    for notice in reading.source.notices:
        if notice.code == "scores_set_aside" and "score" in asked:
            fault, code = "those scores do not fit its decisions", notice.details["code"]
        elif notice.code == "negatives_too_long":
            fault, code = "its negative rows would be long, and each can fire only once", "long_negatives"
        elif notice.code == "hours_set_aside":
            fault, code = "those durations do not seem to be seconds", "duration_unit"
        else:
            continue
        raise InputError(f"{run.path} was not amended: {fault}. If that is right, add --as-is {code}.")


def _read(table: RawTable, roles: Roles, options: RecordOptions) -> Reading:
    if not options.multi_label:
        return assemble(table, roles, options)
    refuse_other_options(options)
    if roles.spare and len(roles.spare) != len(roles.classes):
        raise InputError(f"{table.name} needs a score for each label, or none. Record its file again.")
    scores = (
        LabelFamily("prob_*", dict(zip(roles.spare, roles.classes, strict=True))) if roles.spare else None
    )
    # Labels that are named anew, or joined, must not stay on under their former names.
    known = () if options.class_names or options.fold_labels else roles.classes
    places = LabelRoles(roles.label, roles.prediction, scores, roles.ids, known)
    return assemble_labels(table, places, replace(options, drop=roles.dropped))


def _assembled(
    table: RawTable, read_as: Callable[[RawTable, RecordOptions], Reading], options: RecordOptions
) -> tuple[Reading, Rows]:
    """The reading, and the table's row for each sample, which a kept column carries through the readers."""
    marker = free_name("row", table.columns)
    numbered = replace(table, columns=table.columns | {marker: pa.chunked_array([np.arange(len(table))])})
    reading = settle(partial(read_as, numbered), options)
    columns = dict(reading.samples.columns)
    rows = columns.pop(marker).cast(pa.int64()).to_numpy()
    return replace(reading, samples=replace(reading.samples, columns=columns)), rows


def _refuse_strange_labels(
    run: Run, samples: Samples, table: RawTable, roles: Roles, options: RecordOptions, is_recast: bool
) -> None:
    """Refuses a label that is no class of the run.

    A label that the run has never seen is more often another spelling than another class.
    """
    coded, listed = encode(table, roles.label, "--label"), load_class_names(options.class_names)
    known = set(map(fold, (*samples.classes, *listed, *options.ignore_label, PADDING_LABEL)))
    names = named(coded.present(), (), listed)
    for label in (name for name in coded.present() if fold(names.get(name, name)) not in known):
        if roles.spare:
            advice = "The run has no probabilities for it."
        elif run.criteria.positive is not None and len(samples.classes) <= 2 and not is_recast:
            advice = f"If it is a negative, say so with --positive {as_argument(run.criteria.positive)}."
        else:
            continue
        raise InputError(
            f"{table.where(roles.label, int(coded.rows_of(label).argmax()))}: {label[:80]!r} is not a class "
            f"of {run.path}, which has {quoted_list(samples.classes)}. {advice} Classes written as numbers "
            f"need --class-names, and --ignore-label {as_argument(label[:80])} leaves such samples out."
        )


def _refuse_scores_of_another_class(run: Run, reading: Reading, names: dict[str, str]) -> None:
    """Refuses a new positive class that the scores do not speak for.

    A column named score may have been misread. One that is tied to the former positive class was not.
    """
    former, columns = run.criteria.positive, run.source.columns.get("score")
    if run.source.format == "wekws" and reading.positive != names.get(former or "", former):
        raise InputError(
            f"--positive: {run.path} has only the scores of the keyword {former!r}. Record its file again "
            "for another keyword."
        )
    if former is None or columns is None or reading.samples.scores is None:
        return
    is_tied = (
        reading.samples.probabilities is not None
        or any(notice.code == "confidence_converted" for notice in run.source.notices)
        or any(fold(text) == fold(former) for _, text in name_splits(columns[0]))
    )
    if is_tied and reading.positive != names.get(former, former):
        other = (
            f"--drop {as_argument(columns[0])}"
            if reading.samples.probabilities is not None
            else "--score COLUMN"
        )
        raise InputError(
            f"--positive: the scores of {run.path}, from column {columns[0]!r}, speak for {former!r}. Add "
            f"--lower-is-positive if a low one speaks for {reading.positive!r}, or use others with {other}."
        )


def _source(recorded: Source, as_it_was: Source, now: Source, options: RecordOptions) -> Source:
    """The source of the amended run.

    A warning that a second reading also gives is about the samples. Any other is about the file.
    """
    outdated = {old.code for old in as_it_was.notices if old not in now.notices}
    # The reading of the restored table may raise a doubt that the file itself settled.
    spurious = {old.code for old in as_it_was.notices} - {old.code for old in recorded.notices}
    notices = [old for old in recorded.notices if old.code not in outdated]
    notices += [new for new in now.notices if new not in as_it_was.notices and new.code not in spurious]
    unseen = [name for name in now.named_classes if options.class_names or name in recorded.named_classes]
    return replace(
        recorded,
        columns=now.columns,
        skipped=recorded.skipped + now.skipped,
        ignored=recorded.ignored + now.ignored,
        notices=tuple(notices),
        named_classes=tuple(unseen),
    )


def _changes(
    old: Samples, new: Samples, rows: Rows, names: dict[str, str], corrections: Corrections | None
) -> Iterator[Alteration]:
    if renamed := {number: name for number, name in names.items() if number != name}:
        yield Alteration("class_names", quoted_list(renamed, 4), quoted_list(renamed.values(), 4))
    classes = [names.get(name, name) for name in old.classes]
    for what, file in (("labels", corrections.file if corrections else None), ("predictions", None)):
        before, after = getattr(old, what), getattr(new, what)
        if before is not None and after is not None:
            differ = answer_texts(classes, before[rows]) != answer_texts(new.classes, after)
            if count := int(np.count_nonzero(differ)):
                yield Alteration(what, after=file, samples=count)
    if len(new) < len(old):
        yield Alteration("left_out", samples=len(old) - len(new))
    if added := [name for name in new.classes if name not in classes]:
        yield Alteration("new_classes", after=quoted_list(added, 4))
    for what, one, other in (("new_columns", new, old), ("dropped_columns", old, new)):
        if columns := [name for name in one.columns if name not in other.columns]:
            yield Alteration(what, after=quoted_list(columns, 4))
