"""Choosing the reader for a source. A file's content decides, not its suffix."""

import io
import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reporter.errors import InputError, suggest
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers.columns.label_roles import listing_role
from reporter.readers.formats.content import Content, located, open_content
from reporter.readers.formats.count_tables import confusion_table, split_counts
from reporter.readers.formats.delimited import read_delimited
from reporter.readers.formats.folders import is_part, read_folder, with_doubled_quotes
from reporter.readers.formats.frames import frame_records, is_frame, read_frame
from reporter.readers.formats.headed_layouts import as_layout, has_header
from reporter.readers.formats.json_files import looks_like_json, read_json
from reporter.readers.formats.layouts import LAYOUTS, Shape, layout_hint, read_layout, read_score_lists
from reporter.readers.formats.npz import read_npz
from reporter.readers.formats.text import Text, decode
from reporter.readers.formats.wekws import read_wekws, wekws_hint
from reporter.readers.table import Progress, RawTable, silent

FORMATS = (
    "csv",
    "tsv",
    "jsonl",
    "json",
    "parquet",
    "xlsx",
    "npz",
    "kaldi",
    "voxceleb",
    "bob",
    "asvspoof",
    "wekws",
    "confusion",
)
_NOT_TABLES = (*LAYOUTS, "wekws", "confusion")
_ARFF = re.compile(rb"\s*+(?:%.*+\s*+)*+@relation\s", re.IGNORECASE)


def checked(options: RecordOptions) -> RecordOptions:
    """The options with the format in its one spelling, if they do not contradict each other."""
    format = options.format and options.format.strip().lower()
    if format == "impostors" and options.impostors is not None:
        format = None
    if format and format not in FORMATS:
        raise InputError(f"--format {options.format!r} is unknown. {suggest(format, FORMATS)}")
    if options.ids and options.no_id:
        raise InputError("--id and --no-id contradict each other. Give one of them.")
    if options.impostors is not None and (format or options.labels_file is not None):
        raise InputError(
            "--impostors reads two lists of scores, and takes neither --format nor --labels-file."
        )
    if options.labels_file is not None and format in ("bob", "confusion"):
        raise InputError(f"--format {format} has its labels and no ids, and takes no --labels-file.")
    is_stream = options.frames is not None or format == "wekws"
    if is_stream and options.multi_label:
        raise InputError("A stream is about one keyword. Choose it with --positive, not --multi-label.")
    if is_stream and (options.score or options.prediction or options.impostors):
        raise InputError(
            "A stream is decided by its frames, and takes no --score, --prediction or --impostors."
        )
    if options.frames is not None and format in (*LAYOUTS, "confusion"):
        raise InputError(f"--format {format} has no score for each frame, and takes no --frames.")
    return replace(options, format=format or None)


def read_outputs(source: Any, options: RecordOptions, progress: Progress) -> tuple[RawTable, str | None]:
    """The table, and the checksum of its file."""
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source, options, "DataFrame"), None
    if _is_folder(source) and options.impostors is None and options.format not in _NOT_TABLES:
        return read_folder(Path(source), partial(_part, options=options), progress)
    with open_content(source, progress) as content:
        if options.impostors is not None:
            genuine = _text(content, options)
            with open_content(options.impostors, progress) as impostors:
                table = read_score_lists(genuine, _text(impostors, options))
        elif options.format in LAYOUTS:
            table = _layout(_text(content, options), options.format, LAYOUTS[options.format].shapes, options)
        elif options.format == "wekws":
            table = read_wekws(_text(content, options), options)
        elif options.format == "confusion":
            table = _counts(content, options)
        elif is_part(content.name):
            table = _part(content, options)
        else:
            table = _table(content, options, progress)
        return table, content.sha256


def read_truth(source: Any, options: RecordOptions) -> RawTable:
    """The file of labels, which need not have the format of the outputs."""
    plain = replace(options, format=None, labels_file=None, frames=None)
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source, plain, "labels_file")
    if _is_folder(source):
        return read_folder(Path(source), partial(_part, options=plain), silent)[0]
    with open_content(source, silent) as content:
        if options.format in LAYOUTS and content.kind == "text":
            return _layout(_text(content, options), options.format, LAYOUTS[options.format].keys, plain)
        if options.format == "wekws" and content.kind == "text":
            text = _text(content, plain)
            if text.data.lstrip().startswith(b"{"):  # one record is JSON Lines too
                return read_json(text, replace(plain, format="jsonl"), silent)
            content.stream.seek(0)
        return _part(content, plain) if is_part(content.name) else _table(content, plain, silent)


def _is_folder(source: Any) -> bool:
    return os.fspath(source) not in ("-", "") and os.path.isdir(located(source))  # noqa: PTH112, never raises


def _part(content: Content, options: RecordOptions) -> RawTable:
    if content.kind == "text":
        data = content.stream.read()
        if data.startswith(b"{"):
            # A part with one record is JSON Lines too.
            options = replace(options, format="jsonl")
        else:
            data = with_doubled_quotes(data)
        content = replace(content, stream=io.BytesIO(data))
    return with_unlabelled_rows(_table(content, options, silent), options)


def _layout(text: Text, format: str, shapes: tuple[Shape, ...], options: RecordOptions) -> RawTable:
    if has_header(text, format):
        return as_layout(read_delimited(text, options, silent), format)
    return read_layout(text, format, shapes)


def _from_frame(frame: Any, options: RecordOptions, name: str) -> RawTable:
    if not is_frame(frame):
        raise InputError(f"Give the path of a file or a pandas DataFrame, not {type(frame).__name__}.")
    if options.format == "confusion":
        return confusion_table(name, frame_records(frame))
    if options.format in _NOT_TABLES or options.impostors is not None:
        raise InputError("A DataFrame has named columns, and takes neither a score layout nor impostors.")
    return read_frame(frame, name, options.frames)


def _text(content: Content, options: RecordOptions) -> Text:
    if content.kind != "text":
        option = f"--format {options.format}" if options.format else "--impostors"
        raise InputError(f"{content.name} is in the {content.kind} format, but {option} needs a text file.")
    return decode(content, options.encoding)


def _counts(content: Content, options: RecordOptions) -> RawTable:
    if content.kind == "xlsx":
        from reporter.readers.formats.workbook import read_sheet

        return confusion_table(content.name, read_sheet(content, options))
    text = _text(content, options)
    return confusion_table(text.name, split_counts(text, options), text.notices)


def with_unlabelled_rows(table: RawTable, options: RecordOptions) -> RawTable:
    """The table with those of its empty rows that are samples.

    In a table of only labels and predictions, a sample that has none and got none is an empty row.
    """
    whole, tidy = table.untidied, replace(table, untidied=None)
    if whole is None or not options.multi_label:
        return tidy
    named = {name_key(name or "") for name in (options.label, options.prediction)}
    if not all(listing_role(name) or name_key(name) in named for name in whole.columns):
        return tidy
    notice = Notice("empty_rows_kept", {"file": Path(table.name).name, "count": len(whole) - len(table)})
    return replace(tidy, columns=whole.columns, place=whole.place, notices=(*table.notices, notice))


def _table(content: Content, options: RecordOptions, progress: Progress) -> RawTable:
    if options.format in ("parquet", "xlsx", "npz") and content.kind != options.format:
        raise InputError(f"{content.name} is not in the {options.format} format. Leave --format out.")
    if content.kind == "parquet":
        from reporter.readers.formats.parquet import read_parquet

        return read_parquet(content, progress)
    if content.kind == "xlsx":
        from reporter.readers.formats.workbook import read_workbook

        return read_workbook(content, options)
    if content.kind == "npz":
        return read_npz(content, options)
    text = decode(content, options.encoding)
    if _ARFF.match(text.data):
        raise InputError(
            f"{text.name} is an ARFF file, whose @attribute lines are no header. Save it as CSV: one line "
            "with the attributes' names, then the lines below @data."
        )
    if options.format in ("json", "jsonl") or (options.format is None and looks_like_json(text)):
        return read_json(text, options, progress)
    if options.format is None and options.label is None and (hint := layout_hint(text) or wekws_hint(text)):
        raise InputError(f"{text.name} has no header that names its columns. {hint}")
    return read_delimited(text, options, progress)
