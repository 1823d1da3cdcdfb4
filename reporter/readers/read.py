"""The two ways in: a file or DataFrame, and the arrays of `reporter.evaluate`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reporter.readers.arrays import arrays_table
from reporter.readers.assemble import Reading, assemble
from reporter.readers.content import open_content
from reporter.readers.delimited import read_delimited
from reporter.readers.frames import read_frame
from reporter.readers.json_files import looks_like_json, read_json
from reporter.readers.options import ReadOptions
from reporter.readers.parquet import read_parquet
from reporter.readers.roles import find_roles
from reporter.readers.table import Progress
from reporter.readers.text import decode

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["Reading", "read", "read_arrays"]


def read(
    source: str | os.PathLike[str] | DataFrame, options: ReadOptions, progress: Progress | None = None
) -> Reading:
    progress = progress or (lambda done, total: None)
    if not isinstance(source, str | os.PathLike):
        table = read_frame(source)
        return assemble(table, find_roles(table, options), options)
    with open_content(source, progress) as content:
        if content.kind == "parquet":
            table = read_parquet(content, progress)
        else:
            text = decode(content, options.encoding)
            table = (read_json if looks_like_json(text) else read_delimited)(text, options, progress)
    return assemble(table, find_roles(table, options), options, content.sha256)


def read_arrays(
    y_true: Any,
    *,
    scores: Any = None,
    predictions: Any = None,
    classes: Any = None,
    ids: Any = None,
    columns: Mapping[str, Any] | None = None,
    durations: Any = None,
    options: ReadOptions,
) -> Reading:
    """Arguments are matched by position. Scores of two dimensions are class probabilities."""
    optional = {"scores": scores, "predictions": predictions, "ids": ids, "durations": durations}
    given = {"y_true": y_true} | {name: values for name, values in optional.items() if values is not None}
    table, roles = arrays_table(given, classes, {} if columns is None else columns, options)
    return assemble(table, roles, options)
