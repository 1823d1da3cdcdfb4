"""The score file of wekws: a line for each recording and keyword, with a score for each frame."""

import re
from dataclasses import replace

import pyarrow as pa

from reporter.errors import InputError, quoted_list, suggest
from reporter.options import RecordOptions
from reporter.readers.columns.faults import shown
from reporter.readers.columns.labels import fold, spell
from reporter.readers.columns.roles import candidates, columns_like
from reporter.readers.formats.text import Text
from reporter.readers.series import parse_series
from reporter.readers.table import RawTable, Rejects, check_sizes, listed

WRITTEN = "key KEYWORD s1 s2 ..."
_LINE = re.compile(rb"^[ \t]*+(?P<key>[^\s#]\S*+)[ \t]*+(?P<keyword>\S*+)(?P<scores>.*+)", re.MULTILINE)
_FRAMES = re.compile(rb"\s*\S+[ \t]+\S+(?:[ \t]+[-+]?\d\.?\d*(?:e[-+]?\d+)?){10,}?\s")


def wekws_hint(text: Text) -> str | None:
    if not _FRAMES.match(text.data):
        return None
    return (
        f"If it is a score file of wekws ({WRITTEN}), add --format wekws and the labels with --labels-file."
    )


def read_wekws(text: Text, options: RecordOptions) -> RawTable:
    """The lines of one keyword. The table's `keyword` column says which."""
    if options.labels_file is None:
        raise InputError(
            f"{text.name} holds scores but no labels. Give the data.list that was scored with --labels-file."
        )
    by_keyword: dict[str, list[tuple[int, str, memoryview]]] = {}
    data, rejects, number, counted_to = memoryview(text.data), Rejects(), 1, 0
    for line in _LINE.finditer(text.data):
        number, counted_to = number + text.data.count(b"\n", counted_to, line.start()), line.end()
        scores = data[slice(*line.span("scores"))]
        if line["keyword"] in (b"detected", b"rejected"):
            raise InputError(
                f"{text.name}, line {number}, is a decision of a CTC model, with no score for each frame. "
                "Save the decisions as a table with a label and a score for each recording."
            )
        if len(scores):
            by_keyword.setdefault(line["keyword"].decode(), []).append((number, line["key"].decode(), scores))
        else:
            rejects.add(f"{text.name}, line {number}: not {WRITTEN}: {shown(line[0].decode())}")
    keyword = _chosen(list(by_keyword), options.positive, text.name)
    numbers, keys, cells = zip(*by_keyword[keyword], strict=True)
    columns = {
        "key": pa.chunked_array([keys], pa.string()),
        "keyword": pa.chunked_array([[keyword] * len(keys)], pa.string()),
        "frames": parse_series(list(cells), text.name),
    }
    table = RawTable(text.name, "wekws", columns, listed(text.name, "line", numbers), rejects, text.notices)
    check_sizes(table)
    return table


def _chosen(keywords: list[str], positive: str | None, file: str) -> str:
    if not keywords:
        raise InputError(f"{file} has no line of the form {WRITTEN}")
    if positive is None:
        if len(keywords) > 1:
            raise InputError(
                f"{file} has scores for {len(keywords):,} keywords: {quoted_list(keywords, 20)}. Choose one "
                "with --positive; the recordings of the others are then negatives."
            )
        return keywords[0]
    for same in (spell, fold, _bare):
        if alike := [keyword for keyword in keywords if same(keyword) == same(positive)]:
            return alike[0]
    raise InputError(f"--positive {positive!r} is no keyword of {file}. {suggest(positive, keywords)}")


def _bare(keyword: str) -> str:
    """The keyword without brackets. Newer recipes write <HI_XIAOWEN> where older ones wrote HI_XIAOWEN."""
    return fold(keyword.removeprefix("<").removesuffix(">"))


def as_frames(table: RawTable, truth: RawTable, options: RecordOptions) -> tuple[RawTable, RecordOptions]:
    """The options that say what wekws takes for granted. It ignores the case of a label."""
    has_txt = columns_like("txt", truth.columns) or not candidates(truth, "label", options)
    columns = {name: column for name, column in table.columns.items() if name != "keyword"}
    return replace(table, columns=columns), replace(
        options,
        frames="frames",
        label=options.label or ("txt" if has_txt else None),
        positive=table.cell("keyword", 0),
        fold_labels=True,
    )
