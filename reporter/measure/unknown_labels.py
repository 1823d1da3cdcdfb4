"""The cells of a multi-label run whose truth is not known. They count as neither right nor wrong."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reporter.measure.sampling import Sampling
from reporter.model.samples import Flags, Samples

# A kept column with a JSON list for each sample, so that it is stored, sliced and exported as any other.
UNKNOWN_LABELS = "unknown_labels"


def unknown_cells(samples: Samples) -> Flags | None:
    """Whether each cell is unknown, shaped (sample, label). None where every cell is known."""
    if UNKNOWN_LABELS not in samples.columns:
        return None
    from reporter.measure.text_columns import encode_together

    cells, rows = encode_together([samples.columns[UNKNOWN_LABELS]])
    codes = {name: code for code, name in enumerate(samples.classes)}
    flags = np.zeros((len(cells), len(codes)), bool)
    for place, cell in enumerate(cells.to_pylist()):
        with suppress(ValueError, TypeError):
            flags[place, [codes[name] for name in json.loads(cell) if name in codes]] = True
    unknown: Flags = flags[rows] & ~samples.labels
    return unknown if unknown.any() else None


def weighing_known(sampling: Sampling, unknown: Flags | None, code: int | None) -> Sampling:
    """The sampling for the label of this code, in which a sample that is unknown for it weighs nothing."""
    if unknown is None or code is None or not unknown[:, code].any():
        return sampling
    weights = 1.0 if sampling.weights is None else sampling.weights
    return replace(sampling, weights=np.where(unknown[:, code], 0.0, weights))
