"""What the analysis does with columns of text. It loads PyArrow, so its users import it when they need it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.model.samples import Floats, Rows, Samples, answer_texts


def column_of(samples: Samples, name: str) -> pa.ChunkedArray:
    """A kept column; any other name stands for the labels."""
    if name in samples.columns:
        return samples.columns[name]
    return pa.chunked_array([answer_texts(samples.classes, samples.labels)], pa.string())


def places_in(texts: pa.ChunkedArray, known: pa.ChunkedArray) -> Rows:
    """Each text's row in `known`, or -1."""
    places = pc.index_in(texts.cast(pa.large_string()), value_set=known.cast(pa.large_string()))
    return np.array(places.fill_null(-1))


def encode_together(columns: Sequence[pa.ChunkedArray]) -> tuple[pa.Array, Rows]:
    """The distinct texts of all the columns, and the place among them of each cell, column after column."""
    chunks = [chunk for column in columns for chunk in column.cast(pa.large_string()).chunks]
    encoded = pc.dictionary_encode(pa.chunked_array(chunks, pa.large_string())).combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def as_numbers(texts: pa.Array) -> Floats | None:
    """The texts as numbers, with NaN for an empty cell. None when any other cell is not a number."""
    try:
        numbers = np.array(
            pc.replace_substring_regex(texts, "^(NA|N/A|null|None)?$", "nan").cast(pa.float64())
        )
    except pa.ArrowInvalid:
        return None
    return numbers if np.isfinite(numbers).any() else None
