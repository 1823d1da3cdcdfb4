"""Arrays saved with numpy.savez. Each is a column, and none is ever unpickled."""

import math
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import PurePath
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from reporter.errors import InputError, quoted_list
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.cells import to_text
from reporter.readers.columns.roles import columns_named, count_roles, role_of
from reporter.readers.formats.content import Content
from reporter.readers.formats.frames import to_column
from reporter.readers.table import RawTable, counted, tidy_table

_CLASS_NAMES = ("classes", "classnames", "targetnames", "labelnames")
# Wider rows that play no part are features or embeddings, and would fill the archive as text.
_WIDEST_KEPT = 100
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, SyntaxError, TokenError)


@dataclass(frozen=True)
class _Saved:
    """An array as its header describes it, before any of its values is read."""

    name: str
    member: zipfile.ZipInfo
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def width(self) -> int:
        return math.prod(self.shape[1:])

    @property
    def is_column(self) -> bool:
        return len(self.shape) in (1, 2) and self.width > 0 and self.dtype.names is None


def read_npz(content: Content, options: RecordOptions) -> RawTable:
    name = content.name
    try:
        with zipfile.ZipFile(content.stream) as archive:
            limits.COLUMNS.check(len(archive.infolist()), name)
            limits.UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()), name)
            described = [_described(archive, member) for member in archive.infolist()]
            # A single value is a fact about the run.
            arrays = [saved for saved in described if saved.shape]
            class_names = _class_names(arrays, options)
            others = [saved for saved in arrays if saved is not class_names]
            chosen = _columns(name, others, options)
            classes = None if class_names is None else _load(name, archive, class_names)
            columns = [
                _as_column(
                    _load(name, archive, saved, saved.name == options.frames), saved.name, classes, options
                )
                for saved in chosen
            ]
    except _DAMAGE as error:
        raise InputError(f"{name} is not a whole npz file ({error}). Save or copy it again.") from error
    table = tidy_table(name, "npz", [saved.name for saved in chosen], columns, counted(name, "position", 0))
    if left_out := [saved.name for saved in others if saved not in chosen]:
        notice = Notice("arrays_left_out", {"file": PurePath(name).name, "arrays": quoted_list(left_out)})
        return replace(table, notices=(notice,))
    return table


def _described(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> _Saved:
    with archive.open(member) as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    return _Saved(member.filename.removesuffix(".npy"), member, shape, dtype)


def _has_role(saved: _Saved, options: RecordOptions) -> bool:
    return count_roles([saved.name], options) > 0 and not columns_named(options.drop, [saved.name])


def _class_names(arrays: list[_Saved], options: RecordOptions) -> _Saved | None:
    """The array that names the columns of the probabilities, unless the labels are their positions."""
    widths = {saved.shape[1:] for saved in arrays if _has_role(saved, options)}
    named = [saved for saved in arrays if name_key(saved.name) in _CLASS_NAMES and saved.shape in widths]
    labels = [saved for saved in arrays if saved.name == options.label or role_of(saved.name) == "label"]
    if not named or _has_role(named[0], options):
        return None
    are_positions = named[0].dtype.kind in "US" and any(saved.dtype.kind in "biuf" for saved in labels)
    return None if are_positions and not options.multi_label else named[0]


def _columns(name: str, arrays: list[_Saved], options: RecordOptions) -> list[_Saved]:
    """The arrays that have a value, or a row of values, for each sample."""
    needed = [saved for saved in arrays if _has_role(saved, options)]
    if not needed:
        raise InputError(
            f"{name} has no array that is named as labels or outputs are. It has "
            f"{quoted_list((saved.name for saved in arrays), 12) or 'none'}. Name them with --label and "
            "--prediction or --score, or save them as in np.savez(file, label=..., score=...)."
        )
    if not all(saved.is_column and saved.shape[0] == needed[0].shape[0] for saved in needed):
        shapes = ", ".join(f"{saved.name!r} is {saved.shape}" for saved in needed)
        raise InputError(f"{name}: {shapes}. Each needs one value, or one row of numbers, for every sample.")
    return [
        saved
        for saved in arrays
        if saved in needed
        or (
            saved.is_column
            and saved.shape[0] == needed[0].shape[0]
            and saved.width <= _WIDEST_KEPT
            and not saved.dtype.hasobject
        )
    ]


def _load(name: str, archive: zipfile.ZipFile, saved: _Saved, is_frames: bool = False) -> NDArray[Any]:
    where = f"{name}, array {saved.name!r},"
    if saved.dtype.hasobject:
        raise InputError(
            f"{where} holds Python objects as a pickle, which is never loaded. "
            "Save text with .astype(str), and numbers with .astype(float)."
        )
    limits.ROWS.check(saved.shape[0], where)
    if not is_frames:
        limits.CLASSES.check(saved.width, where)
    limits.PROBABILITIES.check(math.prod(saved.shape), where)
    if math.prod(saved.shape) * saved.dtype.itemsize > saved.member.file_size:
        raise ValueError(f"array {saved.name!r} is cut short")
    with archive.open(saved.member) as stream:
        return npy.read_array(stream, allow_pickle=False)


def _as_column(
    array: NDArray[Any], name: str, classes: NDArray[Any] | None, options: RecordOptions
) -> pa.ChunkedArray:
    if array.dtype == np.float16:
        array = array.astype(np.float32)
    if array.ndim == 1 or array.shape[1] == 1:
        return to_column(array, name)
    is_by_class = array.dtype.kind in ("biuf" if options.multi_label else "f")
    if classes is not None and array.shape[1] == len(classes) and is_by_class:
        by_class = [to_column(column, name).combine_chunks() for column in array.T]
        titles = to_text(to_column(classes, "classes")).to_pylist()
        return pa.chunked_array([pa.StructArray.from_arrays(by_class, titles)])
    values = to_column(array.ravel(), name).combine_chunks()
    return pa.chunked_array([pa.FixedSizeListArray.from_arrays(values, array.shape[1])])
