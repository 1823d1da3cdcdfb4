"""Splitting samples by the values of a kept column."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reporter.errors import InputError, quoted_list, suggest
from reporter.measure.disclosure import how_shown, shown_values
from reporter.model.estimate import Where
from reporter.model.labels import folded, natural_key
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Floats, Rows, Samples

MOST_VALUES = 1000
_MOST_NUMBERS_KEPT_APART = 20
_RANGES = 5


@dataclass(frozen=True, eq=False)
class Slicing:
    """The rows, split by the values of a column. `codes` gives each row's place in `values`.

    `lookalikes` are spellings that differ only by case, width or spacing. They are one value if `is_folded`.
    """

    column: str
    values: tuple[str, ...]
    codes: Rows
    lookalikes: Sequence[list[str]] = ()
    is_folded: bool = False

    def where(self, code: int) -> Where:
        return Where(slice_column=self.column, slice_value=self.values[code])

    def parts(self) -> Iterator[tuple[Where, Rows]]:
        for code, rows in enumerate(rows_by_code(self.codes, len(self.values))):
            if len(rows):
                yield self.where(code), rows

    def cautions(self) -> Iterator[Notice]:
        details: dict[str, str | int | float] = {
            "column": self.column,
            "values": listed_groups(self.lookalikes),
        }
        if self.lookalikes:
            yield (
                Notice("slice_values_joined", details)
                if self.is_folded
                else Notice("slice_values_alike", details)
            )


def listed_groups(groups: Sequence[list[str]]) -> str:
    """The first few groups of spellings, for a message."""
    return "; ".join(map(quoted_list, groups[:5])) + ("; ..." if len(groups) > 5 else "")


def _lookalikes(values: Iterable[str], classes: Collection[str]) -> list[list[str]]:
    """The groups of values that differ only by case, width or spacing.

    None at all where some are different `classes`, as the letters a and A can be: case matters there.
    """
    alike: dict[str, dict[str, str]] = {}
    for value in values:
        alike.setdefault(folded_key(value), {})[value_key(value)] = value
    groups = [
        sorted(spellings.values(), key=natural_key) for spellings in alike.values() if len(spellings) > 1
    ]
    return [] if any(all(name in classes for name in group) for group in groups) else sorted(groups)


def has_lookalikes(samples: Samples, column: str) -> bool:
    """Whether a kept column has spellings to join."""
    if column not in samples.columns or len(values := samples.columns[column].unique()) > MOST_VALUES:
        return False
    return bool(_lookalikes(values.to_pylist(), samples.classes))


def rows_by_code(codes: Rows, size: int) -> list[Rows]:
    ends = np.cumsum(np.bincount(codes, minlength=size))
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


def column_names(run: Run, samples: Samples) -> list[str]:
    """What a run can be sliced by. The label column splits a binary run's negatives by their own class."""
    labels = run.source.columns.get("label", ())
    return list(dict.fromkeys((*samples.columns, *(labels if len(labels) == 1 else ()), "label")))


def match_column(name: str, known: Sequence[str]) -> str | None:
    """The column of that name; else the only one that differs from it by case, spacing or punctuation."""

    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    near = [column for column in known if bare(column) == bare(name)]
    return name if name in known else near[0] if len(near) == 1 else None


def resolve_columns(
    names: Sequence[str], known: Sequence[str], owner: str, option: str = "--slice"
) -> tuple[str, ...]:
    columns = []
    for name in names:
        column = match_column(name, known)
        if column is None:
            raise InputError(
                f"{option}: {owner} has no column {name!r}. {suggest(name, known)}",
                code="no_column",
                option=option,
            )
        columns.append(column)
    return tuple(dict.fromkeys(columns))


def slice_together(
    column: str, sources: Sequence[tuple[Samples, str]], *, fold: bool = False
) -> list[Slicing]:
    """A slicing for each source (samples, and their name for the column), with the same values or ranges.

    They are named as a report may show them.
    """
    from reporter.measure.text_columns import as_numbers, column_of, encode_together

    distinct, rows = encode_together([column_of(samples, name) for samples, name in sources])
    numbers = as_numbers(distinct) if len(distinct) > _MOST_NUMBERS_KEPT_APART else None
    alike: list[list[str]] = []
    if numbers is not None and len(np.unique(numbers)) > _MOST_NUMBERS_KEPT_APART:
        values, places = _ranges(numbers, rows)
    elif len(distinct) > MOST_VALUES:
        raise InputError(
            f"--slice {column}: the column has {len(distinct):,} different values, and the limit is "
            f"{MOST_VALUES:,}. Slice by a column that groups the samples.",
            code="many_values",
            option="--slice",
        )
    else:
        alike = _lookalikes(distinct.to_pylist(), sources[0][0].classes)
        values, places = _named_values(distinct.to_pylist(), np.bincount(rows), fold and bool(alike))
    way = max(how_shown(*source) for source in sources)
    if (shown := shown_values(way, values, distinct, places)) != values:
        values, alike = shown, []
    ends = np.cumsum([len(samples) for samples, _ in sources])
    return [
        Slicing(column, values, codes, alike, fold)
        for codes in np.split(places.astype(np.int16)[rows], ends[:-1])
    ]


def slice_numbers(column: str, numbers: Rows) -> Slicing:
    """A slicing of whole numbers, such as lengths, always in ranges."""
    distinct, rows = np.unique(numbers, return_inverse=True)
    values, places = _ranges(distinct.astype(float), rows)
    return Slicing(column, values, places.astype(np.int16)[rows])


def value_key(text: str) -> str:
    """The same for 47.0 and 47, and for TRUE and true, which one table becomes in different formats."""
    text = unicodedata.normalize("NFC", text)
    return text.lower() if text.lower() in ("true", "false") else re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text)


def folded_key(text: str) -> str:
    return value_key(folded(text))


def _named_values(texts: Sequence[str], counts: Rows, fold: bool) -> tuple[tuple[str, ...], Rows]:
    """The values in order, and each text's place among them. Folded values take their commonest spelling."""
    key = folded_key if fold else value_key
    preferred = sorted(zip(-counts if fold else np.zeros_like(counts), texts, strict=True), reverse=True)
    spelling = {key(text): unicodedata.normalize("NFC", text) for _, text in preferred}
    values = tuple(sorted(spelling.values(), key=natural_key))
    place_of = {key(value): place for place, value in enumerate(values)}
    return values, np.array([place_of[key(text)] for text in texts])


def _ranges(numbers: Floats, rows: Rows) -> tuple[tuple[str, ...], Rows]:
    """About equally full ranges with round edges, and the range of each distinct number."""
    seen = numbers[rows]
    seen = seen[np.isfinite(seen)]
    lowest = seen.min()
    cuts = np.unique(np.quantile(seen, np.arange(1, _RANGES) / _RANGES, method="higher"))
    cuts = (
        cuts[cuts > lowest]
        if cuts[-1] > lowest
        else np.array([np.min(seen[seen > lowest], initial=seen.max())])
    )
    edges = [float(cut) for cut in cuts]
    leeway = np.diff(cuts / 4, prepend=lowest / 4).min()
    for digits in range(2, 16):
        rounded = [float(f"{cut:.{digits}g}") for cut in cuts]
        if np.all(np.abs(rounded - cuts) <= leeway):
            edges = rounded
            break
    texts = [repr(edge + 0.0).removesuffix(".0") for edge in edges]
    names = (f"<{texts[0]}", *(f"[{low}, {high})" for low, high in pairwise(texts)), f"≥{texts[-1]}", "")
    return names, np.where(np.isnan(numbers), len(names) - 1, np.searchsorted(edges, numbers, side="right"))
