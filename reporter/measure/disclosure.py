"""The one place that decides what a report may show of a run's columns and ids.

A personal column is left out of lists of samples. Where one of its values must be told from the others, as a
group's or a slice's, it goes by its number in the column's sorted order, such as #3. Other text is shown with
its contact details masked. Only names change here, so no figure or verdict depends on what is shown.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum, auto
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from reporter.errors import InputError, suggest
from reporter.masking import MASK
from reporter.measure.personal import MAY_HOLD_A_CONTACT, holds_only_codes, is_personal, masked_contacts
from reporter.model.labels import name_key
from reporter.model.run import Run
from reporter.model.samples import Rows, Samples

if TYPE_CHECKING:
    import pyarrow as pa

    from reporter.measure.sampling import Groups

_ROWS_LOOKED_AT, _VALUES_LOOKED_AT, _CHARACTERS_LOOKED_AT = 5000, 120, 250
_RANGE = re.compile(r"[<≥\[]-?[0-9]")
_STAND_IN = re.compile(rf"(?:.*{re.escape(MASK)}.* )?#([0-9]{{1,12}})(?:–#([0-9]{{1,12}}))?", re.DOTALL)


class Shown(IntEnum):
    """How much of a column a report shows. Of two ways, the greater shows less."""

    WHOLE = auto()
    MASKED = auto()
    NEVER = auto()

    def text(self, cell: str) -> str:
        return cell if self is Shown.WHOLE else masked_contacts(cell) if self is Shown.MASKED else MASK

    def naming(self, value: str, number: int) -> str:
        """The name for a value that must be told from the others of its column."""
        if not value or (text := self.text(value)) == value:
            return value
        return f"#{number}" if text == MASK else f"{text} #{number}"


def for_reports(run: Run, samples: Samples) -> Samples:
    """The samples, told which columns the run lets in, and which its ids came from."""
    return replace(samples, let_in=run.criteria.show, id_columns=run.source.columns.get("id", ()))


def refuse_unknown_columns(names: Sequence[str], run: Run, samples: Samples) -> None:
    """Refuses a name given to --show that is no column.

    A slip would otherwise only leave the column hidden.
    """
    known = [*samples.columns, *run.source.columns.get("id", ()), "id"]
    for name in names:
        if name_key(name) not in map(name_key, known):
            raise InputError(f"--show: {run.name} has no column {name!r}. {suggest(name, known)}")


def how_shown(samples: Samples, column: str) -> Shown:
    """How much of a kept column is shown.

    Any other name stands for the ids if they came from it, or else for the labels.
    """
    if column not in samples.columns:
        return how_ids_are_shown(samples) if column in ("id", *samples.id_columns) else Shown.WHOLE
    if _is_let_in(samples, column):
        return Shown.WHOLE
    values = some_values(samples.columns[column])
    # What another model answered gives away no more than the labels do.
    return Shown.WHOLE if set(values) <= {*samples.classes, ""} else judged(column, values)


def how_ids_are_shown(samples: Samples) -> Shown:
    if samples.ids is None or _is_let_in(samples, "id"):
        return Shown.WHOLE
    names, values = samples.id_columns or ("id",), some_values(samples.ids)
    parts = zip(*(value.split("|", len(names) - 1) for value in values), strict=False)
    # Ids are called "id" whatever they hold, so that name says nothing.
    ways = {
        Shown.WHOLE if _is_let_in(samples, name) else judged("" if name == "id" else name, part)
        for name, part in zip(names, parts, strict=False)
    }
    return max(ways, default=Shown.MASKED)


def is_personal_column(samples: Samples, column: str) -> bool:
    """Whether or not it is let in."""
    return how_shown(replace(samples, let_in=()), column) is Shown.NEVER


def judged(name: str, values: Sequence[str]) -> Shown:
    return _judged(name, tuple(values))


@lru_cache(256)  # both runs of a comparison ask about the same columns, and so does its search
def _judged(name: str, values: tuple[str, ...]) -> Shown:
    if is_personal(name, values):
        return Shown.NEVER
    return Shown.WHOLE if holds_only_codes(values) else Shown.MASKED


def _is_let_in(samples: Samples, column: str) -> bool:
    return name_key(column) in map(name_key, samples.let_in)


def some_values(cells: pa.ChunkedArray) -> list[str]:
    """Distinct values from all over the column, which may be sorted, or empty in most rows."""
    import pyarrow.compute as pc

    def spread(texts: pa.ChunkedArray, most: int) -> pa.ChunkedArray:
        return texts.take(np.linspace(0, len(texts) - 1, most).astype(int)) if len(texts) > most else texts

    distinct = spread(cells, _ROWS_LOOKED_AT).cast("large_string").unique()
    if len(distinct) < 3 and len(cells) > _ROWS_LOOKED_AT:
        distinct = cells.unique().cast("large_string")
    some = spread(distinct, _VALUES_LOOKED_AT)
    return list(pc.utf8_slice_codeunits(some, 0, _CHARACTERS_LOOKED_AT).to_pylist())


def shown_ids(samples: Samples, rows: Rows) -> list[str | None]:
    """The ids of these rows, as a report may show them.

    None where the run has no ids, or only personal ones. The row then stands for the sample.
    """
    if samples.ids is None or not len(rows) or (way := how_ids_are_shown(samples)) is Shown.NEVER:
        return [None] * len(rows)
    return [way.text(text) for text in samples.ids.take(rows).to_pylist()]


def id_names(samples: Samples, rows: Rows) -> list[str | None]:
    """Names by which `rows_of_ids` finds these samples again, whatever is masked. None for no ids."""
    if samples.ids is None:
        return [None] * len(rows)
    ids, way = samples.ids.take(rows).to_pylist(), how_ids_are_shown(samples)
    if all(way.text(text) == text for text in ids):
        return list(ids)
    numbers = value_numbers(samples.ids.cast("large_string").combine_chunks())
    return list(map(way.naming, ids, numbers[rows].tolist()))


def rows_of_ids(samples: Samples, names: Sequence[str]) -> Rows:
    """The row of each id, or of what `id_names` put in its place; else -1."""
    import pyarrow as pa

    from reporter.measure.text_columns import places_in

    ids = samples.ids
    assert ids is not None
    rows = places_in(pa.chunked_array([names], pa.string()), ids).copy()
    numbered = {
        place: meant[0]
        for place in np.flatnonzero(rows < 0).tolist()
        if (meant := numbers_meant(names[place], Shown.NEVER))
    }
    if numbered:
        way = how_ids_are_shown(replace(samples, let_in=()))
        order = np.argsort(value_numbers(ids.cast("large_string").combine_chunks()))
        for place, number in numbered.items():
            row = int(order[min(max(number, 1), len(order)) - 1])
            if number <= len(order) and way.naming(ids[row].as_py(), number) == names[place]:
                rows[place] = row
    return rows


def shown_cells(samples: Samples, rows: Rows) -> list[dict[str, str]]:
    """For each of these rows, its cells in the columns that may be shown."""
    columns = {
        name: [way.text(text) for text in cells.take(rows).to_pylist()]
        for name, cells in samples.columns.items()
        if len(rows) and (way := how_shown(samples, name)) is not Shown.NEVER
    }
    return [{name: texts[place] for name, texts in columns.items()} for place in range(len(rows))]


def as_shown(samples: Samples) -> Samples:
    """The samples without what is personal, for a file that goes with a report."""
    ways = {name: how_shown(samples, name) for name in samples.columns}
    columns = {
        name: masked_cells(samples.columns[name], way) for name, way in ways.items() if way is not Shown.NEVER
    }
    of_ids = how_ids_are_shown(samples)
    ids = None if samples.ids is None or of_ids is Shown.NEVER else masked_cells(samples.ids, of_ids)
    return replace(samples, ids=ids, columns=columns)


def masked_cells(cells: pa.ChunkedArray, way: Shown) -> pa.ChunkedArray:
    import pyarrow as pa
    import pyarrow.compute as pc

    if way is Shown.WHOLE:
        return cells
    texts = cells.cast(pa.large_string()).combine_chunks()
    suspect = pc.match_substring_regex(texts, MAY_HOLD_A_CONTACT)
    masked = pa.array(map(way.text, texts.filter(suspect).to_pylist()), pa.large_string())
    return pa.chunked_array([pc.replace_with_mask(texts, suspect, masked)])


def value_numbers(distinct: pa.Array) -> Rows:
    """The number, from 1, by which each distinct value of a column goes where it is not shown."""
    import pyarrow.compute as pc

    from reporter.measure.text_columns import as_numbers

    order = pc.sort_indices(distinct).to_numpy()
    if (numbers := as_numbers(distinct)) is not None:
        order = order[np.argsort(numbers[order], kind="stable")]
    return np.argsort(order) + 1


def shown_values(way: Shown, values: Sequence[str], distinct: pa.Array, places: Rows) -> tuple[str, ...]:
    """The names of a column's values or ranges, where `places` says which of them each distinct cell is."""
    if way is Shown.WHOLE or all(way.text(value) == value for value in values):
        return tuple(values)
    numbers = value_numbers(distinct)
    first, last = np.full(len(values), len(numbers)), np.zeros(len(values), int)
    np.minimum.at(first, places, numbers)
    np.maximum.at(last, places, numbers)
    return tuple(
        f"#{low}–#{high}" if low < high and _RANGE.match(value) else way.naming(value, low)
        for value, low, high in zip(values, first.tolist(), last.tolist(), strict=True)
    )


def shown_groups(groups: Groups, codes: Sequence[int]) -> list[str]:
    """The names of these groups."""
    import pyarrow as pa

    names = [groups.names[code] for code in codes]
    way = groups.shown
    if all(way.text(name) == name for name in names):
        return names
    # The groups of empty cells come last, and are one value of the column.
    distinct = pa.array(groups.names, pa.large_string()).unique()
    numbers = value_numbers(distinct)
    return [
        way.naming(name, int(numbers[code])) if name else "" for name, code in zip(names, codes, strict=True)
    ]


def numbers_meant(name: str, way: Shown) -> tuple[int, int] | None:
    """The first and last number of the values that a name such as #3 stands for. None for any other name."""
    found = _STAND_IN.fullmatch(name)
    is_stand_in = found and (way is Shown.NEVER or (way is Shown.MASKED and MASK in name))
    return (int(found[1]), int(found[2] or found[1])) if found and is_stand_in else None
