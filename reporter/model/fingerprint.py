"""Hashes that tell whether two runs hold the same data, or were made on the same test set.

Archives store these values, so a change to how they are computed would part old runs from new ones.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reporter.model.samples import Answers, Samples

_BLOCK_ROWS = 65_536
_Words = NDArray[np.uint64]


def fingerprint_test_set(samples: Samples) -> str:
    """The same for the same ids and labels in any order; without ids, for the same sequence of labels."""
    names = [hashlib.sha256(name.encode()).digest()[:8] for name in samples.classes]
    class_hashes = np.frombuffer(b"".join(names), dtype="<u8")
    total = 0
    for start in range(0, len(samples), _BLOCK_ROWS):
        labels = _label_hashes(samples.labels[start : start + _BLOCK_ROWS], class_hashes)
        if samples.ids is None:
            places = np.arange(start, start + len(labels), dtype=np.uint64)
        else:
            places = text_hashes(samples.ids.slice(start, _BLOCK_ROWS))
        total += int(_mixed(_mixed(places) ^ labels).sum())
    return hashlib.sha256(f"{len(samples)}:{total % 2**64}".encode()).hexdigest()[:12]


def _label_hashes(labels: Answers, class_hashes: _Words) -> _Words:
    if labels.ndim == 1:
        return np.asarray(class_hashes[labels])
    # From 1, so that a set of one label is not the same as that label in a multi-class run.
    sums, (rows, classes) = np.ones(len(labels), np.uint64), np.nonzero(labels)
    np.add.at(sums, rows, class_hashes[classes])
    return sums


def content_hash(samples: Samples, settings: object) -> str:
    """Covers every value of every sample, and `settings`, which is anything that JSON can hold."""
    digest = hashlib.sha256(json.dumps([samples.classes, sorted(samples.columns), settings]).encode())
    numbers = (samples.labels, samples.predictions, samples.scores, samples.probabilities, samples.durations)
    of_frames = (samples.frames.lengths, samples.frames.scores) if samples.frames else ()
    for array in (*numbers, *of_frames):
        digest.update(b"-" if array is None else array.dtype.name.encode())
        for block in _blocks(array):
            digest.update(block)
    for column in (samples.ids, *(samples.columns[name] for name in sorted(samples.columns))):
        digest.update(b"|")
        for block in text_blocks(column):
            digest.update(block)
    return digest.hexdigest()


def text_blocks(column: pa.ChunkedArray | None) -> Iterator[memoryview]:
    """The column as bytes to hash. They are the same however it is stored."""
    if column is not None:
        for start in range(0, len(column), _BLOCK_ROWS):
            yield from (part.data for part in _offsets_and_bytes(column.slice(start, _BLOCK_ROWS)))


def _blocks(array: NDArray[Any] | None) -> Iterator[memoryview]:
    if array is not None:
        step = max(1, 2**20 * len(array) // max(1, array.size))
        for start in range(0, len(array), step):
            yield np.ascontiguousarray(array[start : start + step]).data


def _offsets_and_bytes(column: pa.ChunkedArray) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    text = column.cast(pa.large_string()).combine_chunks()
    _, offset_buffer, byte_buffer = text.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(text) + 1, text.offset * 8)
    return offsets - offsets[0], np.frombuffer(byte_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]


def text_hashes(column: pa.ChunkedArray) -> _Words:
    """Each text's bytes, weighted by their position in it and summed."""
    hashes = np.zeros(len(column), np.uint64)
    for start in range(0, len(column), _BLOCK_ROWS):
        offsets, data = _offsets_and_bytes(column.slice(start, _BLOCK_ROWS))
        lengths = np.diff(offsets)
        weights = _mixed(np.arange(1, lengths.max() + 1, dtype=np.uint64))
        # The texts of one length make a matrix of bytes.
        for length in np.flatnonzero(np.bincount(lengths)).tolist():
            rows = np.flatnonzero(lengths == length)
            matrix = sliding_window_view(data, length)[offsets[rows]]
            hashes[start + rows] = np.einsum("ij,j->i", matrix, weights[:length])
    return hashes


def _mixed(words: _Words) -> _Words:
    """The SplitMix64 finaliser: each input bit reaches each output bit."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
