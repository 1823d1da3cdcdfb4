"""Dealing a multi-label run's samples into folds, in a way that the order of its rows does not change."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from reporter.measure.sampling import Sampling
from reporter.model.samples import Flags, Floats, Rows, Samples

if TYPE_CHECKING:
    import pyarrow as pa

FOLDS = 10


def deal_folds(samples: Samples, scores: Floats, sampling: Sampling, unknown: Flags | None) -> Rows:
    """Each row's fold. A group stays whole, and otherwise a rare label's samples are spread over the folds.

    The shuffle is seeded, so a report never changes.
    """
    random = np.random.default_rng(0)
    if sampling.groups is not None:
        present, codes = np.unique(sampling.groups.codes[0], return_inverse=True)
        if len(present) > 1:
            return np.asarray(random.permutation(len(present))[codes] % FOLDS)
    counts = samples.labels.sum(axis=0)
    by_rarity = sorted(range(len(counts)), key=lambda code: (counts[code], samples.classes[code]))
    rarest = np.full(len(samples), len(counts))
    for place, code in reversed(list(enumerate(by_rarity))):
        rarest[samples.labels[:, code]] = place
    shuffled = random.permutation(_in_order(_keys(samples, by_rarity, scores, sampling, unknown)))
    folds = np.empty(len(samples), np.int64)
    folds[shuffled[np.argsort(rarest[shuffled], kind="stable")]] = np.arange(len(samples)) % FOLDS
    return folds


def _keys(
    samples: Samples, labels: list[int], scores: Floats, sampling: Sampling, unknown: Flags | None
) -> Iterator[NDArray[Any]]:
    """All that can tell rows apart. Ids come first, so that runs on the same samples get the same folds."""
    if samples.ids is not None:
        yield _ranks(samples.ids)
    for code in labels:
        yield scores[:, code] if unknown is None else np.where(unknown[:, code], -np.inf, scores[:, code])
        yield samples.labels[:, code]
    if sampling.weights is not None:
        yield sampling.weights
    for name in sorted(samples.columns):
        yield _ranks(samples.columns[name])


def _ranks(texts: "pa.ChunkedArray") -> Rows:
    import pyarrow.compute as pc

    return np.asarray(pc.rank(texts.cast("large_string"), tiebreaker="dense"))


def _in_order(keys: Iterator[NDArray[Any]]) -> Rows:
    """The rows, sorted by as many of the keys as it takes."""
    first = next(keys)
    order = np.argsort(first)
    starts = np.r_[True, first[order][1:] != first[order][:-1]]
    while not starts.all() and (key := next(keys, None)) is not None:
        tied = np.flatnonzero(~(starts & np.r_[starts[1:], True]))
        order[tied] = order[tied][np.lexsort((key[order[tied]], starts.cumsum()[tied]))]
        starts[tied[1:]] |= key[order[tied[1:]]] != key[order[tied[:-1]]]
    return order
