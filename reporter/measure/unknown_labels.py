"""The cells of a multi-label run whose truth is not known. They count as neither right nor wrong."""

import json
from contextlib import suppress

import numpy as np

from reporter.model.samples import Flags, Samples

# A kept column with a JSON list for each sample, so that it is stored, sliced and exported as any other.
UNKNOWN_LABELS = "unknown_labels"


def unknown_cells(samples: Samples) -> Flags | None:
    """Shaped (sample, label). None where every cell is known."""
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
