"""Kept columns which show that the samples are not the test that they seem to be."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow.compute as pc

from reporter.errors import quoted_list
from reporter.measure.sampling_columns import group_kind, is_named_as_weights
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Interpretation, ask
from reporter.readers.columns.assemble import Reading
from reporter.readers.columns.cross_check import class_coder
from reporter.readers.columns.roles import columns_like, corrected_columns, role_of

_SUBSET = re.compile(r"(data|dataset)?(split|subset|set|partition|phase)|数据集|划分")
_TRAINING, _HELD_OUT = (
    re.compile(r"train(ing)?|训练集?"),
    re.compile(r"test(ing)?|eval|val(id|idation)?|dev|holdout|测试集?|验证集?"),
)


def with_unused_columns_checked(reading: Reading, file: str, options: RecordOptions) -> Reading:
    notices = [
        _about_formulas(notice, reading, file, options) if notice.code == "formulas_uncalculated" else notice
        for notice in reading.source.notices
    ]
    notices += _about_subsets(reading, file, options)
    notices += _about_corrected_labels(reading, file, options)
    return replace(reading, source=replace(reading.source, notices=tuple(notices)))


def _about_formulas(doubt: Notice, reading: Reading, file: str, options: RecordOptions) -> Notice:
    """Asks about formulas that were never calculated, if a figure would rest on their column."""
    column, source = str(doubt.details["column"]), reading.source
    used = [*options.slices, *options.groups, options.weight or ""]
    used += [name for names in source.columns.values() for name in names]
    matters = columns_like(column, used) or is_named_as_weights(column) or group_kind(column)
    # In the label or the score, only a row of totals gets this far.
    if not matters or (role_of(column) and source.skipped):
        return Notice("formulas_unused", {"column": column})
    return ask(
        options,
        doubt,
        f"{file}: column {column!r} holds formulas that were never calculated, which read as 0 or empty.",
        Interpretation("their results are needed", remedy="open the workbook in Excel, and save it"),
    )


def _about_subsets(reading: Reading, file: str, options: RecordOptions) -> Iterator[Notice]:
    """Asks about training rows among the test's.

    Or ASVspoof's three test sets, of which published figures cover one.
    """
    for name, column in reading.samples.columns.items():
        if not _SUBSET.fullmatch(name_key(name)) or columns_like(name, options.slices):
            continue
        values = sorted(pc.unique(column).to_pylist())
        held_out = [value for value in values if _HELD_OUT.fullmatch(value.lower())]
        has_training = any(_TRAINING.fullmatch(value.lower()) for value in values)
        if len(values) > 1 and held_out and (has_training or reading.source.format == "asvspoof"):
            apart = {"split_by": (*options.split_by, name), "part": (*options.part, held_out[0])}
            yield ask(
                options,
                Notice("subsets_mixed", {"subsets": quoted_list(values)}),
                f"{file}: column {name!r} mixes the subsets {quoted_list(values)}.",
                Interpretation("they are one test set"),
                Interpretation(f"each is to be judged alone, such as {held_out[0]!r}", apart),
            )


def _about_corrected_labels(reading: Reading, file: str, options: RecordOptions) -> Iterator[Notice]:
    samples, label = reading.samples, reading.source.columns["label"][0]
    if options.label is not None or samples.labels.ndim == 2:
        return
    for name in corrected_columns(samples.columns):
        codes = class_coder(samples.classes, {})(samples.columns[name].cast("string"))
        if codes.min() >= 0 and 0.5 < (codes == samples.labels).mean() < 1:
            yield ask(
                options,
                Notice("corrections_unused", {"column": name, "label": label}),
                f"{file}: column {name!r} looks like a correction of {label!r}.",
                Interpretation(f"{label!r} is the truth", {"label": label}),
                Interpretation(f"{name!r} is the truth", {"label": name}),
            )
