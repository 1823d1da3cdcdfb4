"""Samples to chunks and back: a JSON layout, then Parquet files of rows, then of each matrix."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from reporter.model.arrow import owned_copy
from reporter.model.frames import Frames
from reporter.model.samples import Samples
from reporter.store.chunks import Chunk

_CHUNK_BYTES = 8 * 2**20  # before compression
_PROBE_VALUES = 4096


@dataclass(frozen=True)
class _TextType:
    """Arrow's names for the type of the values and, in a dictionary, of the indices."""

    values: str
    indices: str | None

    @classmethod
    def of(cls, arrow_type: pa.DataType) -> "_TextType":
        if pa.types.is_dictionary(arrow_type):
            return cls(str(arrow_type.value_type), str(arrow_type.index_type))
        return cls(str(arrow_type), None)

    def to_arrow(self) -> pa.DataType:
        values = pa.type_for_alias(self.values)
        return pa.dictionary(pa.type_for_alias(self.indices), values) if self.indices else values


class _Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    """The shape of a run's samples.

    `columns` names the kept columns. Parquet knows them as column_0, column_1..., so any name will do.
    """

    rows: int
    classes: tuple[str, ...]
    columns: tuple[str, ...]
    numbers: dict[str, str]
    texts: dict[str, _TextType]
    probabilities: str | None
    flags: tuple[str, ...] = ()  # which of label and prediction have a flag for each class
    frames: tuple[int, str] | None = None  # their number and type


def encode(samples: Samples) -> Iterator[Chunk]:
    every_number: dict[str, NDArray[Any] | None] = {
        "label": samples.labels,
        "prediction": samples.predictions,
        "score": samples.scores,
        "duration": samples.durations,
        "frame_count": samples.frames.lengths if samples.frames else None,
    }
    numbers = {name: values for name, values in every_number.items() if values is not None}
    flags = {name: numbers.pop(name) for name in [*numbers] if numbers[name].ndim == 2}
    texts = {} if samples.ids is None else {"id": samples.ids}
    texts |= {f"column_{index}": column for index, column in enumerate(samples.columns.values())}
    matrix, frames = samples.probabilities, samples.frames.scores if samples.frames else None
    layout = _Layout(
        rows=len(samples),
        classes=samples.classes,
        columns=tuple(samples.columns),
        numbers={name: values.dtype.name for name, values in numbers.items()},
        texts={name: _TextType.of(column.type) for name, column in texts.items()},
        probabilities=None if matrix is None else matrix.dtype.name,
        flags=tuple(flags),
        frames=None if frames is None else (len(frames), frames.dtype.name),
    )
    yield Chunk.of("layout", json.dumps(msgspec.to_builtins(layout)).encode())
    sizes = [each.nbytes for each in (*numbers.values(), *texts.values())]
    for rows in _spans(len(samples), sum(sizes)) if sizes else ():
        yield _to_parquet(
            "rows",
            {name: values[rows] for name, values in numbers.items()},
            {name: column[rows] for name, column in texts.items()},
        )
    if matrix is not None:
        # One long column, row after row: a column for each of 1,000 classes would be mostly headers.
        for rows in _spans(len(samples), matrix.nbytes):
            yield _to_parquet("probabilities", {"probability": matrix[rows].ravel()}, {})
    for name, values in flags.items():
        for rows in _spans(len(samples), values.nbytes):
            yield _to_parquet("flags", {name: values[rows].ravel()}, {})
    if frames is not None:
        for span in _spans(len(frames), frames.nbytes):
            yield _to_parquet("frames", {"frame": frames[span]}, {})


def decode(chunks: Iterable[Chunk]) -> Samples:
    remaining = iter(chunks)
    layout = msgspec.convert(json.loads(next(remaining).data), _Layout)
    numbers: dict[str, NDArray[Any]] = {
        name: np.empty(layout.rows, dtype) for name, dtype in layout.numbers.items()
    }
    if layout.probabilities:
        numbers["probability"] = np.empty(layout.rows * len(layout.classes), layout.probabilities)
    numbers |= {name: np.empty(layout.rows * len(layout.classes), bool) for name in layout.flags}
    if layout.frames:
        numbers["frame"] = np.empty(*layout.frames)
    filled = dict.fromkeys(numbers, 0)
    pieces: dict[str, list[pa.Array]] = {name: [] for name in layout.texts}
    dictionaries = [name for name, text in layout.texts.items() if text.indices]
    for chunk in remaining:
        wanted = dictionaries if chunk.kind == "rows" else None
        table = pq.ParquetFile(pa.BufferReader(owned_copy(chunk.data)), read_dictionary=wanted).read()
        for name, column in zip(table.column_names, table.columns, strict=True):
            if name in pieces:
                pieces[name] += column.chunks
                continue
            numbers[name][filled[name] : filled[name] + len(column)] = column.to_numpy()
            filled[name] += len(column)
    texts = {name: _join(pieces[name], text.to_arrow()) for name, text in layout.texts.items()}
    numbers |= {name: numbers[name].reshape(layout.rows, len(layout.classes)) for name in layout.flags}
    matrix = numbers.get("probability")
    return Samples(
        classes=layout.classes,
        labels=numbers["label"],
        predictions=numbers.get("prediction"),
        scores=numbers.get("score"),
        probabilities=None if matrix is None else matrix.reshape(layout.rows, len(layout.classes)),
        ids=texts.get("id"),
        durations=numbers.get("duration"),
        frames=Frames(numbers["frame"], numbers["frame_count"]) if layout.frames else None,
        columns={name: texts[f"column_{index}"] for index, name in enumerate(layout.columns)},
    )


def _spans(rows: int, total_bytes: int) -> Iterator[slice]:
    step = max(1, _CHUNK_BYTES * rows // max(1, total_bytes))
    return (slice(start, start + step) for start in range(0, rows, step))


def _to_parquet(kind: str, numbers: dict[str, NDArray[Any]], texts: dict[str, pa.ChunkedArray]) -> Chunk:
    arrays, encodings = {}, {}
    for name, values in numbers.items():
        arrays[name] = pa.array(values)
        if values.dtype.kind == "f" and not _repeats(values[:_PROBE_VALUES].tolist()):
            encodings[name] = "BYTE_STREAM_SPLIT"
    for name, column in texts.items():
        arrays[name] = _writable_text(column)
        # Arrow cannot read the delta encoding back as a dictionary.
        if not pa.types.is_dictionary(column.type) and not _repeats(column[:_PROBE_VALUES].to_pylist()):
            encodings[name] = "DELTA_BYTE_ARRAY"
    schema = pa.schema([pa.field(name, array.type, nullable=False) for name, array in arrays.items()])
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.Table.from_arrays(list(arrays.values()), schema=schema),
        sink,
        compression="zstd",
        use_dictionary=[name for name in arrays if name not in encodings],
        column_encoding=encodings or None,
        write_statistics=False,
        store_schema=False,
    )
    return Chunk.of(kind, sink.getvalue().to_pybytes())


def _repeats(values: list[object]) -> bool:
    """Whether a dictionary would pay, as it does for slice values and rounded scores."""
    return len(set(values)) < 0.9 * len(values)


def _writable_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column in a type that Parquet writes compactly.

    Parquet copies a whole dictionary into every file, however little of it the file uses.
    """
    if pa.types.is_dictionary(column.type):
        entries = max(len(piece.dictionary) for piece in column.chunks)
        if entries > len(column) // 8:
            return column.cast(column.type.value_type)
        return column.unify_dictionaries()
    return column


def _join(pieces: list[pa.Array], arrow_type: pa.DataType) -> pa.ChunkedArray:
    if not pieces:
        return pa.chunked_array([], arrow_type)
    column = pa.chunked_array(pieces)
    if pa.types.is_dictionary(column.type):
        column = column.unify_dictionaries()
    return column if column.type == arrow_type else column.cast(arrow_type)
