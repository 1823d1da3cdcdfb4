"""Which kept columns a search looks in, and why it leaves the others out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reporter.analysis.search.overlapping import Spans, WordPlaces
from reporter.errors import InputError
from reporter.measure.disclosure import Shown, how_shown, is_personal_column
from reporter.measure.sampling import Sampling
from reporter.measure.slices import MOST_VALUES, Slicing, slice_numbers, slice_together
from reporter.measure.unknown_labels import UNKNOWN_LABELS
from reporter.model.estimate import length_column
from reporter.model.samples import Rows, Samples

FEWEST_ROWS = 30
# Columns are bounded by their number, and by the cells that they hold together.
_MOST_COLUMNS, _MOST_CELLS, _COLUMNS_AT_ANY_SIZE = 500, 40_000_000, 12
_GLIMPSE = 5000
_MOST_TEXTS = 4


@dataclass(frozen=True)
class Scope:
    """What was searched. `left_out` has the code of a reason for each column, and `paired` those in pairs.

    `texts` are the columns that were searched by length and by word.
    The values of the `personal` columns are not shown. It `is_whole` unless so many places came near the line
    that the search stopped testing them.
    """

    columns: list[str] = field(default_factory=list)
    paired: list[str] = field(default_factory=list)
    places: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    is_whole: bool = True
    personal: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Column:
    """A column that is searched.

    `codes` gives each row's place in `values`, or the place after them for a value that is too rare.
    """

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
    """The places that a search looks in.

    `slicings` has every value of the columns that nothing speaks against, however rare.
    """

    searched: list[Column]
    left_out: dict[str, str]
    personal: list[str] = field(default_factory=list)
    spans: list[Spans] = field(default_factory=list)
    texts: list[WordPlaces] = field(default_factory=list)
    slicings: list[Slicing] = field(default_factory=list)

    def without_derived_places(self) -> "Columns":
        """These columns less spans, words and lengths: only the values that they have themselves."""
        lengths = {length_column(each.column) for each in self.texts}
        return Columns([each for each in self.searched if each.name not in lengths], self.left_out)


def named_columns(slicings: Sequence[Slicing]) -> list[Column]:
    return [Column(slicing.column, slicing.values, slicing.codes, is_named=True) for slicing in slicings]


def choose_columns(
    samples: Samples,
    sampling: Sampling,
    objection: Callable[[str], str | None],
    *,
    named: Sequence[Slicing] = (),
    fold: bool = False,
    objection_to_text: Callable[[str], str | None] = lambda name: None,
) -> Columns:
    """The columns to search.

    An `objection` gives any reason to leave a column out. A `named` column is always searched.
    """
    chosen = {column.name: column for column in named_columns(named)}
    slicings = list(named)
    most = len(named) + min(_MOST_COLUMNS, max(_COLUMNS_AT_ANY_SIZE, _MOST_CELLS // len(samples)))
    left_out = dict.fromkeys(sampling.groups.columns if sampling.groups else (), "group")
    left_out |= dict.fromkeys(filter(None, [sampling.weight_column]), "weight")
    left_out = {name: why for name, why in left_out.items() if name in samples.columns and name not in chosen}
    for name in samples.columns:
        if name not in chosen and name not in left_out and name != UNKNOWN_LABELS:
            reason = "too_many" if len(chosen) >= most else _names_samples(samples, name) or objection(name)
            found = reason or _slicing(samples, name, fold)
            if isinstance(found, str):
                left_out[name] = found
                continue
            slicings.append(found)
            if (column := Column.of(found)).values:
                chosen[name] = column
            else:
                left_out[name] = "rare"

    texts: list[WordPlaces] = []
    for name in _free_texts(samples, chosen, left_out):
        if reason := "too_many" if len(texts) == _MOST_TEXTS else objection(name) or objection_to_text(name):
            left_out |= {} if name in chosen else {name: reason}
            continue
        left_out.pop(name, None)
        words, lengths = _places_of_text(samples, name)
        texts.append(words)
        if len((column := Column.of(lengths)).values) > 1 and lengths.column not in samples.columns:
            chosen[lengths.column] = column
            slicings.append(lengths)
    personal = [name for name in samples.columns if how_shown(samples, name) is Shown.NEVER]
    spans = _spans(samples, [each for each in slicings if each.column in chosen])
    return Columns(list(chosen.values()), left_out, personal, spans, texts, slicings)


def _spans(samples: Samples, slicings: Sequence[Slicing]) -> list[Spans]:
    """The spans of each column of amounts. Account numbers and the like have none, shown or not."""
    spans = filter(None, map(Spans.of, slicings))
    return [each for each in spans if not is_personal_column(samples, each.column)]


def _free_texts(samples: Samples, chosen: dict[str, Column], left_out: dict[str, str]) -> Iterator[str]:
    """The columns of sentences in which most rows have no value that is common enough to be a place."""
    from reporter.measure.texts import is_free_text

    for name, cells in samples.columns.items() if len(samples) >= 2 * FEWEST_ROWS else ():
        if column := chosen.get(name):
            is_varied = 2 * int(np.count_nonzero(column.codes == len(column.values))) > len(samples)
        else:
            is_varied = left_out.get(name) in ("unique", "rare", "group")
        if is_varied and is_free_text(cells) and not is_personal_column(samples, name):
            yield name


def _places_of_text(samples: Samples, name: str) -> tuple[WordPlaces, Slicing]:
    from reporter.measure.texts import WordIndex, lengths_of

    cells = samples.columns[name]
    return WordPlaces(name, WordIndex.of(cells, FEWEST_ROWS)), slice_numbers(
        length_column(name), lengths_of(cells)
    )


def _names_samples(samples: Samples, name: str) -> str | None:
    """The reason "unique" for a column of ids or free text.

    That shows in the first rows, which spares reading a million of them.
    """
    from reporter.measure.text_columns import as_numbers, encode_together

    texts, codes = encode_together([samples.columns[name][:_GLIMPSE]])
    numbers = as_numbers(texts)
    if numbers is None:
        is_unique = len(texts) > MOST_VALUES or (len(codes) == len(samples) and 2 * len(texts) > len(codes))
    else:
        is_unique = len(texts) == len(codes) and bool((numbers == np.round(numbers)).all())
    return "unique" if is_unique else None


def _slicing(samples: Samples, name: str, fold: bool) -> Slicing | str:
    try:
        (slicing,) = slice_together(name, [(samples, name)], fold=fold)
    except InputError:
        return "unique"
    return "constant" if len(slicing.values) == 1 else slicing
