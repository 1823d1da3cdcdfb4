"""The kept columns by which a reader could slice or filter a run."""

from contextlib import suppress

import numpy as np

from reporter.errors import InputError
from reporter.measure.disclosure import Shown, how_shown, numbers_meant
from reporter.measure.slices import slice_together
from reporter.model.samples import Samples

_ROWS_LOOKED_AT = 5000
_MOST_COLUMNS = 40
_MOST_VALUES = 200


def facets_of(samples: Samples) -> dict[str, tuple[str, ...]]:
    """Those columns, each with its values or ranges.

    They are offers: a large run's rarest values may be missing.
    """
    some = samples
    if len(samples) > _ROWS_LOOKED_AT:
        some = samples.take(np.random.default_rng(0).integers(len(samples), size=_ROWS_LOOKED_AT))
    facets = {}
    for name in list(samples.columns)[:_MOST_COLUMNS]:
        if how_shown(samples, name) is Shown.NEVER:
            continue
        with suppress(InputError):  # too many values
            slicing = slice_together(name, [(some, name)])[0]
            values = tuple(slicing.values[code] for code in np.unique(slicing.codes))
            # A masked value goes by its number in the whole column, which a part cannot tell.
            values = tuple(value for value in values if not numbers_meant(value, Shown.NEVER))
            if 1 < len(values) <= min(_MOST_VALUES, len(some) // 2):
                facets[name] = values
    return facets
