"""What stands in a multi-label table where there is no label, or where nobody knows: None, -1, or nothing."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError, quoted_list
from reporter.model.notice import Notice
from reporter.model.samples import Flags
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.cells import to_text
from reporter.readers.columns.faults import Faults
from reporter.readers.columns.label_cells import PADDING
from reporter.readers.columns.label_matrices import ByLabel, MatrixReader
from reporter.readers.columns.label_roles import LabelFamily, LabelPlace
from reporter.readers.columns.labels import spell
from reporter.readers.columns.odd_classes import PADDING_LABEL
from reporter.readers.table import RawTable

_Parts = dict[str, ByLabel]
_WORDS_FOR_NONE = {"none", "nan", "null", "na", "n/a", "<na>", "#n/a", "-", "无"}


def without_unlabelled(table: RawTable, truth: LabelPlace, options: RecordOptions) -> RawTable:
    """The table without the rows of --ignore-label.

    Under --ignore-label, a row goes if it lists such a label, or if the file marks only whole rows.
    """
    if not options.ignore_label or not len(table):
        return table
    ignored = set(map(spell, options.ignore_label))
    read = MatrixReader(table, Faults(table), [truth] if isinstance(truth, str) else []).read(truth)
    if read.is_listed:
        goes = read.values[:, [name in ignored - PADDING for name in read.names]].any(axis=1)
        goes |= np.isin(to_text(table.columns[str(truth)]).to_numpy(), list(ignored))
    else:
        cells = _cells_among(table, read, ignored)
        goes = (
            cells.any(axis=1)
            if (cells.any(axis=1) == cells.all(axis=1)).all()
            else np.zeros(len(table), bool)
        )
    if goes.all():
        raise InputError(f"--ignore-label {quoted_list(options.ignore_label)} leaves no row of {table.name}.")
    return table.take(np.flatnonzero(np.logical_not(goes)))


def without_placeholders(parts: Mapping[str, ByLabel], options: RecordOptions) -> tuple[_Parts, list[Notice]]:
    """Lists without their padding, and without words such as None. A name that has a column is a label."""
    listed = {name for part in parts.values() if part.is_listed for name in part.names}
    listed -= {name for part in parts.values() if not part.is_listed for name in part.names}
    words = sorted(name for name in listed if name.lower() in _WORDS_FOR_NONE)
    padding = sorted(listed & PADDING)
    gone, notices = [], []
    for names, doubt in (
        (words, Notice("none_as_label", {"labels": quoted_list(words)})),
        (padding, Notice("filler_label", {"label": ", ".join(padding)})),
    ):
        if names and doubt.code in options.as_is:
            notices.append(doubt)
        else:
            gone += names
    if gone:
        notices.append(Notice("no_label_words", {"labels": quoted_list(gone)}))

    def without_them(part: ByLabel) -> ByLabel:
        stays = [name not in gone for name in part.names]
        return (
            part
            if all(stays)
            else replace(part, names=[*compress(part.names, stays)], values=part.values[:, stays])
        )

    return {role: without_them(part) for role, part in parts.items()}, notices


def with_gaps_settled(
    table: RawTable, parts: Mapping[str, ByLabel], options: RecordOptions
) -> tuple[_Parts, Flags | None, list[Notice]]:
    """The parts with 0 for each flag that stands for absent or unknown, and the truth's unknown cells."""
    settled, unknown = dict(parts), None
    notices: list[Notice] = []
    for role in ("label", "prediction"):
        part = parts.get(role)
        if part is None or part.is_listed or ((part.values == 0) | (part.values == 1)).all():
            continue
        ignored = set(map(spell, options.ignore_label)) if role == "label" else set()
        gaps = _cells_among(table, part, ignored)
        if gaps.any():
            unknown = gaps
            notices.append(
                Notice("ignored_cells", {"count": int(gaps.sum()), "labels": quoted_list(sorted(ignored))})
            )
        if role == "label" and ((part.values == int(PADDING_LABEL)) & ~gaps).any():
            doubt = Notice("filler_label", {"label": PADDING_LABEL})
            take(options, doubt, {"ignore_label": (*options.ignore_label, PADDING_LABEL)})
        for mark in ("", "-1"):
            if (cells := _cells_among(table, part, {mark}) & ~gaps).any():
                notices.append(_about_mark(table, part, role, mark, int(cells.sum()), options))
                gaps = gaps | cells
        settled[role] = replace(part, values=np.where(gaps, 0, part.values))
    return settled, unknown, notices


def _about_mark(
    table: RawTable, part: ByLabel, role: str, mark: str, count: int, options: RecordOptions
) -> Notice:
    """Says or asks what a blank or a -1 means.

    Among nothing but 1s, a blank or a -1 is the other answer. Beside 0s it may be no answer.
    """
    shown = mark or "''"
    if not (part.values == 0).any():
        return Notice("blanks_absent", {"count": count, "mark": shown})
    unknown = Interpretation(
        "nobody knows whether those labels apply", {"ignore_label": (*options.ignore_label, mark)}
    )
    if role != "label":
        unknown = Interpretation(
            "the model gave no answer there", remedy="write the wrong answer, so that it counts"
        )
    return ask(
        options,
        Notice("blank_cells", {"count": count, "mark": shown}),
        f"{table.name}: beside 0s and 1s, {count:,} cells of {part.title} are {mark or 'empty'}.",
        unknown,
        Interpretation("they mean 0"),
    )


def _cells_among(table: RawTable, part: ByLabel, texts: set[str]) -> Flags:
    """Where a part that has a number for each label holds one of these instead."""
    cells = np.isin(part.values, [float(text) for text in texts if text.lstrip("-").isdecimal()])
    if isinstance(part.place, LabelFamily) and texts:
        for at, column in enumerate(part.place.labels):
            written = to_text(table.columns[column])
            cells[:, at] |= np.asarray(pc.is_in(written, pa.array(sorted(texts), pa.string())))
    elif "nan" in map(str.lower, texts):
        cells |= np.isnan(part.values)
    return cells
