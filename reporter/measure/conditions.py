"""Places as users write them, such as `device=watch, snr=<5`, and the rows that they stand for."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from reporter.errors import InputError, suggest
from reporter.measure.disclosure import Shown, how_shown, numbers_meant, value_numbers
from reporter.measure.slices import MOST_VALUES, Slicing, column_names, folded_key, resolve_columns
from reporter.model.checks import several
from reporter.model.criteria import parse_number
from reporter.model.estimate import HOLDS, Condition, length_column, measured_column, word_of
from reporter.model.run import Run
from reporter.model.samples import Flags, Samples

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_FOR_ADVICE = 2000
_SIGN = re.compile(f"=|(?={HOLDS})")
_RANGE = re.compile(r"<(?P<below>.+)|(≥|>=)(?P<from>.+)|\[(?P<low>[^,]+),(?P<high>[^,]+)\)")


def parse_conditions(text: str, known: Sequence[str], option: str) -> list[Condition]:
    """The conditions in `a=1, b~word` or `[a=1][b=2]`. A comma parts them only before a `known` column."""
    text = text.strip()
    text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    names = "|".join(map(re.escape, known))
    columns = rf"{names}|length\((?:{names})\)"
    conditions = []
    for part in re.split(rf"\]\s*\[(?=[^=\]]+[=~])|,\s*(?=(?:{columns})\s*[=~])", text):
        # The name of a column may itself hold either sign.
        start = max((len(name) for name in known if part.startswith((f"{name}=", name + HOLDS))), default=0)
        sign = _SIGN.search(part, start)
        if not (sign and part[: sign.start()].strip()):
            raise InputError(
                f"{option} {part!r} must be COLUMN=VALUE or COLUMN~WORD, such as device=watch, snr=<5 or "
                "text~refund.",
                code="condition",
                option=option,
            )
        conditions.append((part[: sign.start()].strip(), part[sign.end() :].strip()))
    return conditions


def range_of(value: str) -> tuple[float, float] | None:
    """The ends of `<5`, `≥5`, `>=5` or `[5, 10)`, as ranges of numbers are named."""
    found = _RANGE.fullmatch(value)
    if found is None:
        return None
    first, last = found["from"] or found["low"], found["below"] or found["high"]
    low, high = parse_number(first) if first else -math.inf, parse_number(last) if last else math.inf
    return None if low is None or high is None else (low, high)


def spellings(run: Run, samples: Samples, condition: Condition, option: str) -> Slicing:
    """Each spelling of the value in that column, or its range of numbers. Other rows have the code -1."""
    from reporter.measure.text_columns import as_numbers, encode_together
    from reporter.measure.texts import holding

    name, value = condition
    column, cells = _column(run, samples, name, option)
    if (word := word_of(value)) and cells.cast("large_string").index(value).as_py() < 0:
        rows = holding(cells, word)
        return Slicing(column, (value,) if rows.any() else (), np.where(rows, 0, -1))
    texts, codes = encode_together([cells])
    if "#" in value and (meant := numbers_meant(value, how_shown(samples, column))):
        return Slicing(column, (value,), np.where(_numbered(texts, *meant), 0, -1)[codes])
    ends, numbers = range_of(value), as_numbers(texts)
    if numbers is not None and (ends or not value):
        inside = np.isnan(numbers) if ends is None else (numbers >= ends[0]) & (numbers < ends[1])
        return Slicing(column, (value,), np.where(inside, 0, -1)[codes])
    distinct, wanted = texts.to_pylist(), folded_key(value)
    matches = [place for place, text in enumerate(distinct) if folded_key(text) == wanted]
    places = np.full(len(distinct), -1)
    places[matches] = np.arange(len(matches))
    return Slicing(column, tuple(distinct[place] for place in matches), places[codes])


def _numbered(texts: "pa.Array", first: int, last: int) -> Flags:
    """The values with these numbers, and the other spellings of a single one."""
    numbers = value_numbers(texts)
    chosen = (numbers >= first) & (numbers <= last)
    if np.count_nonzero(chosen) != 1:
        return chosen
    keys = list(map(folded_key, texts.to_pylist()))
    return np.array([key == keys[chosen.argmax()] for key in keys]) if len(keys) <= MOST_VALUES else chosen


def no_such_value(run: Run, samples: Samples, condition: Condition, option: str) -> InputError:
    column, cells = _column(run, samples, condition[0], option)
    if word := word_of(condition[1]):
        return InputError(
            f"{option}: no sample of {run.name} has the word {word!r} in {column}.",
            code="no_value",
            option=option,
        )
    way, values = how_shown(samples, column), cells[:_ROWS_FOR_ADVICE].unique().to_pylist()
    advice = "" if way is Shown.NEVER else suggest(condition[1], list(map(way.text, values)))
    return InputError(
        f"{option}: no sample of {run.name} has {column} = {condition[1]!r}. {advice}".strip(),
        code="no_value",
        option=option,
    )


def is_withheld(run: Run, samples: Samples, condition: Condition) -> bool:
    """Whether it asks after what reports do not show. The answer would confirm a guess."""
    name, value = condition
    way = how_shown(samples, _column(run, samples, name, "--where")[0])
    if way is Shown.MASKED and (word := word_of(value)):
        return "@" in word or sum(map(str.isdigit, word)) > 4
    return bool(value) and way.text(value) != value and not numbers_meant(value, way)


def _column(run: Run, samples: Samples, name: str, option: str) -> tuple[str, "pa.ChunkedArray"]:
    """A kept column or its lengths, the labels, or the ids, which go by `id` and by their column's name."""
    import pyarrow as pa

    from reporter.measure.text_columns import column_of
    from reporter.measure.texts import lengths_of

    if name not in samples.columns and (measured := measured_column(name)):
        column, cells = _column(run, samples, measured, option)
        return length_column(column), pa.chunked_array([lengths_of(cells)]).cast(pa.string())
    known, id_columns = column_names(run, samples), run.source.columns.get("id", ())
    of_ids = [] if samples.ids is None else ["id", *(id_columns if len(id_columns) == 1 else ())]
    (column,) = resolve_columns([name], several([*known, *of_ids]), run.name, option)
    return column, column_of(samples, column) if column in known else samples.ids
