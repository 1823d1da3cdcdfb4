"""Which kept columns a search looks in, and why it leaves the others out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from reporter.errors import InputError
from reporter.measure.disclosure import Shown, how_shown
from reporter.measure.sampling import Sampling
from reporter.measure.slices import MOST_VALUES, Slicing, slice_together
from reporter.measure.unknown_labels import UNKNOWN_LABELS
from reporter.model.samples import Rows, Samples

FEWEST_ROWS = 30
# Columns are bounded by their number, and by the cells that they hold together.
_MOST_COLUMNS, _MOST_CELLS, _COLUMNS_AT_ANY_SIZE = 500, 40_000_000, 12
_GLIMPSE = 5000


@dataclass(frozen=True)
class Scope:
    """What was searched. `left_out` has the code of a reason for each column, and `paired` those in pairs.

    The values of the `personal` columns are not shown. It `is_whole` unless so many places came near the line
    that the search stopped testing them.
    """

    columns: list[str] = field(default_factory=list)
    paired: list[str] = field(default_factory=list)
    places: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    is_whole: bool = True
    personal: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Column:
    """`codes` gives each row's place in `values`, or the place after them for a value that is too rare."""

    name: str
    values: tuple[str, ...]
    codes: Rows
    is_named: bool = False

    @classmethod
    def of(cls, slicing: Slicing) -> "Column":
        common = np.flatnonzero(np.bincount(slicing.codes) >= FEWEST_ROWS)
        places = np.full(len(slicing.values), len(common), np.int16)
        places[common] = np.arange(len(common))
        return cls(slicing.column, tuple(slicing.values[code] for code in common), places[slicing.codes])


@dataclass(frozen=True)
class Columns:
    searched: list[Column]
    left_out: dict[str, str]
    personal: list[str] = field(default_factory=list)


def named_columns(slicings: Sequence[Slicing]) -> list[Column]:
    return [Column(own.column, own.values, own.codes, is_named=True) for own in slicings]


def choose_columns(
    samples: Samples,
    sampling: Sampling,
    objection: Callable[[str], str | None],
    *,
    named: Sequence[Column] = (),
    fold: bool = False,
) -> Columns:
    """`objection` gives any reason to leave a column out. A `named` column is always searched."""
    chosen = {column.name: column for column in named}
    most = len(named) + min(_MOST_COLUMNS, max(_COLUMNS_AT_ANY_SIZE, _MOST_CELLS // len(samples)))
    left_out = dict.fromkeys(sampling.groups.columns if sampling.groups else (), "group")
    left_out |= dict.fromkeys(filter(None, [sampling.weight_column]), "weight")
    left_out = {name: why for name, why in left_out.items() if name in samples.columns and name not in chosen}
    for name in samples.columns:
        if name not in chosen and name not in left_out and name != UNKNOWN_LABELS:
            reason = "too_many" if len(chosen) >= most else _names_samples(samples, name) or objection(name)
            found = reason or _column(samples, name, fold)
            if isinstance(found, str):
                left_out[name] = found
            else:
                chosen[name] = found
    personal = [name for name in samples.columns if how_shown(samples, name) is Shown.NEVER]
    return Columns(list(chosen.values()), left_out, personal)


def _names_samples(samples: Samples, name: str) -> str | None:
    """Ids and free text show in the first rows, which spares reading a million of them."""
    from reporter.measure.text_columns import as_numbers, encode_together

    texts, codes = encode_together([samples.columns[name][:_GLIMPSE]])
    numbers = as_numbers(texts)
    if numbers is None:
        is_unique = len(texts) > MOST_VALUES or (len(codes) == len(samples) and 2 * len(texts) > len(codes))
    else:
        is_unique = len(texts) == len(codes) and bool((numbers == np.round(numbers)).all())
    return "unique" if is_unique else None


def _column(samples: Samples, name: str, fold: bool) -> Column | str:
    try:
        (slicing,) = slice_together(name, [(samples, name)], fold=fold)
    except InputError:
        return "unique"
    column = Column.of(slicing)
    return "constant" if len(slicing.values) == 1 else column if column.values else "rare"
