"""The column of --frames. Its peaks stand in as the recordings' scores while the other columns are read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reporter.errors import InputError
from reporter.measure.text_columns import encode_together
from reporter.model.frames import Frames
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.model.samples import Rows
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.cells import GLANCE, to_text
from reporter.readers.columns.faults import Faults
from reporter.readers.columns.ids import make_ids
from reporter.readers.columns.labels import encode_any
from reporter.readers.columns.roles import (
    Roles,
    candidates,
    columns_like,
    columns_named,
    find_ids,
    named_column,
)
from reporter.readers.columns.vectors import holds_objects
from reporter.readers.numbers import is_numeric, to_numbers
from reporter.readers.series import as_lists, to_frames
from reporter.readers.table import EXAMPLES_SHOWN, RawTable

_TIME = re.compile(
    r"(frame|window|chunk)?(t|time|timestamp|offset|start|onset|sec|secs|时间|帧)(time|s|sec|ms)?"
    r"|(frame|window|chunk)(idx|index|id|no|num|number)?"
)
_NAMED_FOR_FRAMES = re.compile(r"frames|frame(scores|probs|probabilities)|posteriors?")
_FEWEST_FRAMES = 8


def time_column(columns: Iterable[str]) -> str | None:
    """The column that says where in its recording a frame stands."""
    return next((name for name in columns if _TIME.fullmatch(name_key(name))), None)


def with_frames_gathered(table: RawTable, options: RecordOptions) -> RawTable:
    """A table with a row for each frame as one with a row for each id. Any other comes back as it is.

    Frames are put in the order of their times. A column that changes within a recording is left out.
    """
    if options.frames is None or options.no_id or not len(table):
        return table
    column = named_column(table, options.frames, "--frames")
    if not _holds_single_numbers(table.columns[column]) or not (ids := find_ids(table, options)):
        return table
    recordings = encode_together([make_ids(table, ids)])[1]
    lengths = np.bincount(recordings)
    if len(lengths) == len(table):
        return table
    if table.rejects.count:
        raise InputError(f"{table.rejects.examples[0]}. Correct it: a recording needs all its frames.")
    order = _in_order_of_time(
        table, recordings, time_column(name for name in table.columns if name not in (column, *ids))
    )
    firsts = order[np.cumsum(lengths) - lengths]
    steady = _steady_columns(table, firsts[recordings], column, options)
    scores = as_lists(Frames(to_numbers(table.columns[column], table.decimal_comma)[order], lengths))
    gathered = replace(table, columns={name: table.columns[name] for name in steady}).take(firsts)
    _check_durations(gathered, lengths, options)
    notice = Notice("frames_gathered", {"rows": len(table), "count": len(lengths)})
    return replace(gathered, columns=gathered.columns | {column: scores}, notices=(*table.notices, notice))


def _holds_single_numbers(column: pa.ChunkedArray) -> bool:
    return not pa.types.is_nested(column.type) and is_numeric(column[:GLANCE])


def _in_order_of_time(table: RawTable, recordings: Rows, time: str | None) -> Rows:
    """The rows, recording by recording. Without a column of times, frames keep the order of the file."""
    times = None if time is None else to_numbers(table.columns[time], table.decimal_comma)
    if time is None or times is None or not np.isfinite(times).all():
        return np.argsort(recordings, kind="stable")
    order = np.lexsort((times, recordings))
    if (twice := (np.diff(times[order]) == 0) & (np.diff(recordings[order]) == 0)).any():
        raise InputError(
            f"{table.where(time, int(order[twice.argmax() + 1]))}: this recording has that time twice. "
            "If the file holds several models or keywords, name their column with --split-by."
        )
    return order


def _steady_columns(table: RawTable, firsts: Rows, scores: str, options: RecordOptions) -> list[str]:
    """The columns that are the same throughout each recording. `firsts` has the first row of each row's."""
    named = (options.label, options.duration, options.weight, *options.slices, *options.groups)
    needed = columns_named(named, table.columns)
    needed.update(candidates(table, "label", options) if options.label is None else ())
    steady = []
    for name in (name for name in table.columns if name != scores):
        codes = encode_together([to_text(table.columns[name])])[1]
        if not (changes := codes != codes[firsts]).any():
            steady.append(name)
        elif name in needed:
            raise InputError(
                f"{table.where(name, int(changes.argmax()))}: the value changes within a recording. "
                "A stream is judged by recordings, so each of their frames needs that of the whole."
            )
    return steady


def _check_durations(recordings: RawTable, lengths: Rows, options: RecordOptions) -> None:
    """Refuses the duration of a frame.

    A duration that is the same for short and long recordings is that of one frame.
    """
    if options.negative_hours is None:
        for name in columns_like(options.duration or "duration", recordings.columns):
            seconds = to_numbers(recordings.columns[name], recordings.decimal_comma)
            if seconds.min() == seconds.max() and (lengths.max() > 1.5 * lengths.min() or seconds[0] < 0.5):
                raise InputError(
                    f"{recordings.name}: column {name!r} holds the length of a frame. Give each row that of "
                    "its whole recording, or give --negative-hours instead."
                )


def ask_about_frame_lists(table: RawTable, roles: Roles, options: RecordOptions) -> Iterator[Notice]:
    """Asks whether long lists of scores are a recording's frames, and not a score for each class."""
    columns = roles.scores or [name for name in roles.spare if _NAMED_FOR_FRAMES.fullmatch(name_key(name))]
    if roles.frames or roles.prediction or len(columns) != 1 or options.class_names is not None:
        return
    [column] = columns
    top = table.columns[column][:GLANCE]
    if not len(top) or _holds_single_numbers(top) or holds_objects(top):
        return
    has_two_classes = len(encode_any(table, roles.label).present()) <= 2
    if not has_two_classes and options.positive is None:
        return
    frames = to_frames(top, table.name, table.decimal_comma)
    usual = np.median(frames.lengths)
    if usual < _FEWEST_FRAMES or np.isfinite(frames.scores).mean() < 0.9:
        return
    are_shares_of_one = abs(np.nansum(frames.scores) / np.count_nonzero(frames.lengths) - 1) < 0.02
    doubt, changes = Notice("frames_as_classes", {"column": column}), {"frames": column, "score": None}
    said = Notice("frames_found", {"column": column})
    if not roles.scores or np.mean(frames.lengths == usual) < 0.95:
        yield take(options, doubt, changes, said)
    elif has_two_classes and not are_shares_of_one:
        yield ask(
            options,
            doubt,
            f"{table.name}: {column!r} has {usual:,.0f} scores in a row, for two classes or fewer.",
            Interpretation("they are the frames of a recording", changes, said),
            Interpretation("each is for a class"),
        )


def with_peaks(table: RawTable, column: str, *, lowest: bool) -> tuple[RawTable, Frames]:
    frames = to_frames(table.columns[column], f"{table.name}, column {column!r},", table.decimal_comma)
    if len(frames.lengths) and frames.lengths.max() == 1 and np.isfinite(frames.scores).any():
        raise InputError(
            f"--frames: {table.name} has one number in each cell of {column!r}. If each row is a frame, "
            "name the column of its recording with --id. For one score a recording, use --score."
        )
    peaks = pa.chunked_array([frames.peaks(lowest=lowest)])
    return replace(table, columns=table.columns | {column: peaks}), frames


def mark_bad_frames(frames: Frames, column: str, faults: Faults) -> None:
    invalid = ~(np.isfinite(frames.peaks()) & np.isfinite(frames.peaks(lowest=True)))
    for row in np.flatnonzero(invalid)[:EXAMPLES_SHOWN]:
        faults.add(np.arange(len(invalid)) == row, column, _fault(frames.take(np.array([row]))).format)
    faults.add(invalid, column, str)


def _fault(recording: Frames) -> str:
    if len(recording.scores) <= 1:
        return "a list of numbers, one for each frame, is missing"
    first = int(np.isfinite(recording.scores).argmin())
    return f"score {first + 1:,} of {len(recording.scores):,} is not a finite number"
