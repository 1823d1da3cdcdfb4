"""The path that every raw table takes to become validated samples."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.errors import quoted_list
from reporter.model.labels import natural_key
from reporter.model.notice import Notice
from reporter.model.run import Source
from reporter.model.samples import Flags, Samples
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.cells import is_empty, to_text
from reporter.readers.columns import suspicions
from reporter.readers.columns.answers import OutputReader, Outputs, UndecidedError
from reporter.readers.columns.class_names import load_class_names, numbering
from reporter.readers.columns.classes import read_classes, without_ignored
from reporter.readers.columns.cross_check import CrossCheck, decisions_for_undecided
from reporter.readers.columns.faults import Faults, shown
from reporter.readers.columns.ids import make_ids, refuse_duplicates
from reporter.readers.columns.positive import recognised_positive
from reporter.readers.columns.roles import Roles
from reporter.readers.columns.sampling import with_sampling_checked
from reporter.readers.columns.streams import mark_bad_frames, with_peaks
from reporter.readers.columns.totals import mark_total_row
from reporter.readers.numbers import with_decimal_points
from reporter.readers.table import RawTable, check_sizes

_DUPLICATE_ADVICE = "Each sample needs an id of its own. --id can be given twice."


@dataclass(frozen=True)
class Reading:
    """The samples that were read, and where they came from.

    `positive` is None for a multi-class run, and otherwise one of the samples' classes.
    `taken` are the options that nobody gave, and that the data called for.
    """

    samples: Samples
    source: Source
    positive: str | None
    taken: Mapping[str, Any] = field(default_factory=dict)

    def with_notices(self, *notices: Notice) -> "Reading":
        return replace(self, source=replace(self.source, notices=(*self.source.notices, *notices)))

    def without_notices(self, *codes: str) -> "Reading":
        kept = tuple(notice for notice in self.source.notices if notice.code not in codes)
        return replace(self, source=replace(self.source, notices=kept))


def assemble(table: RawTable, roles: Roles, options: RecordOptions, sha256: str | None = None) -> Reading:
    """Reads the table, and asks whether its columns fit their roles."""
    kept = without_ignored(table, roles, options)
    reading = _cross_checked(kept, replace(roles, duration=None) if options.without_hours else roles, options)
    source = replace(reading.source, sha256=sha256, ignored=len(table) - len(kept))
    if source.ignored:
        notice = Notice(
            "ignored_rows", {"count": source.ignored, "labels": quoted_list(options.ignore_label)}
        )
        source = replace(source, notices=(notice, *source.notices))
    doubts = suspicions.ask_about_samples(
        table.name, reading.samples, reading.positive, source.columns, options
    )
    return replace(reading, source=source).with_notices(*doubts)


def _cross_checked(table: RawTable, roles: Roles, options: RecordOptions) -> Reading:
    aliases = numbering(load_class_names(options.class_names))
    decisions: str | None
    try:
        reading = _read_in_roles(table, roles, options)
    except UndecidedError as error:
        decisions = decisions_for_undecided(table, roles, aliases, error)
    else:
        if reading.source.is_score_list or roles.frames:
            return reading
        check = CrossCheck(
            table.name, reading.samples, reading.positive, reading.source.columns, roles, options, aliases
        )
        decisions = None if roles.prediction else check.passed_over_decisions()
        if decisions is None:
            return reading.with_notices(*check.doubts())
    spare_now = tuple(name for name in roles.spare if name != decisions)
    reading = _cross_checked(table, replace(roles, prediction=decisions, spare=spare_now), options)
    return reading.with_notices(Notice("decisions_found", {"column": decisions}))


def _read_in_roles(table: RawTable, roles: Roles, options: RecordOptions) -> Reading:
    """The samples, with each column in the role that it was given."""
    frames = None
    if roles.frames:
        table, frames = with_peaks(table, roles.frames, lowest=options.lower_is_positive)
    check_sizes(table, series_too=True)
    doubts = list(suspicions.ask_about_counts(table, roles, options))
    faults = Faults(table)
    mark_total_row(table, faults)
    if roles.frames and frames:
        mark_bad_frames(frames, roles.frames, faults)
    ids, durations = checked_ids(table, roles.ids, faults), None
    if roles.duration is not None:
        durations = faults.numbers(roles.duration)
        faults.add(durations < 0, roles.duration, lambda value: f"the duration {shown(value)} is negative")
    table = with_sampling_checked(table, options, faults)
    given = read_classes(table, roles, options, faults)
    outputs = OutputReader(table, roles, options, faults, given).read()
    doubts += _about_unscored_answers(table, outputs, options)
    faults.settle(options.skip_invalid)

    # A slice, so that nothing is copied when every row stays.
    rows: Flags | slice = slice(None) if faults.valid.all() else faults.valid
    ids = unique_ids(table, ids, roles.ids, faults)
    classes, notices = _classes(outputs, rows, given.names, options)
    limits.CLASSES.check(len(classes), table.name)
    predicted = outputs.predictions.present(rows) if outputs.predictions else []
    has_strays = not set(classes).issuperset(predicted)
    samples = Samples(
        classes=classes,
        labels=outputs.labels.indices_in(classes, rows),
        predictions=None if outputs.predictions is None else outputs.predictions.indices_in(classes, rows),
        scores=None if outputs.scores is None else outputs.scores[rows],
        probabilities=None if outputs.probabilities is None else outputs.probabilities[rows],
        ids=ids,
        frames=frames if frames is None or isinstance(rows, slice) else frames.take(rows),
        durations=None if durations is None else durations[rows],
        columns=kept_columns(table, _kept_names(table, roles, outputs, has_strays), rows),
    )
    used = outputs.columns | {"id": roles.ids, "duration": (roles.duration,) if roles.duration else ()}
    if roles.frames:
        used["frames"] = used.pop("score")
    doubts += suspicions.ask_about_logits(table.name, samples, used, options)
    source = Source(
        name=PurePath(table.name).name,
        format=table.format,
        named_classes=tuple(sorted(set(given.names).difference(outputs.labels.present(rows)))),
        columns={role: names for role, names in used.items() if names},
        skipped=faults.count,
        notices=(*table.notices, *outputs.notices, *notices, *doubts),
    )
    return Reading(samples, source, outputs.positive)


def _about_unscored_answers(table: RawTable, outputs: Outputs, options: RecordOptions) -> Iterator[Notice]:
    """Asks about rows with neither an answer nor a score.

    A row with no answer often has no score either. It must count, so the curves have to go.
    """
    scores = outputs.probabilities if outputs.scores is None else outputs.scores
    if outputs.predictions is None or scores is None or not options.unanswered_is_wrong:
        return
    unanswered = ~outputs.predictions.rows_among(outputs.classes) & ~outputs.labels.rows_of("")
    is_scored = np.isfinite(scores).reshape(len(scores), -1).all(axis=1)
    count = int(np.count_nonzero(unanswered & ~is_scored))
    doubt = Notice("unanswered_skipped", {"count": count})
    if count and not (options.threshold or options.threshold_from):
        yield take(options, doubt, {"without_scores": True}, Notice("scores_incomplete", {"count": count}))
    elif count:
        yield ask(
            options,
            doubt,
            f"{table.name}: {count:,} rows have neither an answer nor a score, so no threshold decides them.",
            Interpretation("they should count as errors", remedy="leave the threshold out"),
        )


def checked_ids(table: RawTable, columns: tuple[str, ...], faults: Faults) -> pa.ChunkedArray | None:
    if not columns:
        return None
    ids = make_ids(table, columns)
    faults.add(is_empty(ids), columns[0], lambda _: "the id is empty (--no-id reads the file without ids)")
    return ids


def unique_ids(
    table: RawTable, ids: pa.ChunkedArray | None, columns: tuple[str, ...], faults: Faults
) -> pa.ChunkedArray | None:
    """The ids of the valid rows, provided that none occurs twice."""
    if ids is not None:
        ids = ids if faults.valid.all() else ids.filter(faults.valid)
        refuse_duplicates(
            ids,
            lambda row: table.where(columns[0], int(np.flatnonzero(faults.valid)[row])),
            _DUPLICATE_ADVICE,
            table,
            columns,
        )
    return ids


def kept_columns(table: RawTable, names: Iterable[str], rows: Flags | slice) -> dict[str, pa.ChunkedArray]:
    return {name: _kept_rows(_kept_text(table, name), rows) for name in names}


def _classes(
    outputs: Outputs, rows: Flags | slice, names: list[str], options: RecordOptions
) -> tuple[tuple[str, ...], list[Notice]]:
    """The classes of the rows that stay, with the positive one, and what is odd about them."""
    classes = outputs.classes
    if outputs.probabilities is None:
        predicted = outputs.predictions.present(rows) if outputs.predictions else []
        # A prediction that is left out here becomes no answer.
        answers = set(predicted).intersection(classes) if options.unanswered_is_wrong else predicted
        classes = sorted({*outputs.labels.present(rows), *answers, *names}, key=natural_key)
    notices = []
    if outputs.positive is not None and outputs.positive not in classes:
        if outputs.positive != recognised_positive(classes):
            notices.append(Notice("positive_absent", {"positive": outputs.positive}))
        classes = sorted([*classes, outputs.positive], key=natural_key)
    return tuple(classes), notices


def _kept_names(table: RawTable, roles: Roles, outputs: Outputs, has_strays: bool) -> list[str]:
    used = {name for names in outputs.columns.values() for name in names}
    if has_strays:
        # What the model said in place of an answer is worth keeping.
        used.difference_update(outputs.columns["prediction"])
    if len(roles.ids) == 1:
        used.update(roles.ids)
    left_out = (used - {*roles.sliced, roles.duration}) | set(roles.dropped)
    return [name for name in table.columns if name not in left_out]


def _kept_text(table: RawTable, name: str) -> pa.ChunkedArray:
    texts = to_text(table.columns[name])
    return with_decimal_points(texts) if table.decimal_comma else texts


def _kept_rows(column: pa.ChunkedArray, rows: Flags | slice) -> pa.ChunkedArray:
    return column if isinstance(rows, slice) else column.filter(rows)
