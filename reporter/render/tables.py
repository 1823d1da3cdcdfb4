"""Tables as data, so that a page, Markdown, a mail and the terminal all show the same cells."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reporter.render.targets import Target
from reporter.render.text import width
from reporter.render.words import Words

_LETTERS_ACROSS_A_PHONE = 42
# Few enough that even capitals fit, beside page one's margin titles.
_LETTERS_ACROSS_A_SHEET = 72
_ROOM = {"bar": 12, "prose": 20, "formula": 20, "verdict": 20}


@dataclass(frozen=True)
class Bar:
    """An interval drawn in a cell. Each field is a place from 0 to 1 along the column's axis."""

    value: float
    low: float | None = None
    high: float | None = None
    reference: float | None = None
    dots: tuple[float, ...] = ()


@dataclass(frozen=True)
class Cell:
    """One cell of a table.

    `tone` is better, worse or muted. `order` is what the column sorts by, where that is not the text.
    `full_text` is what a shortened text stands for, which a page shows under the pointer.
    """

    text: str = ""
    detail: str = ""
    order: float | None = None
    tone: str | None = None
    bar: Bar | None = None
    style: str | None = None
    link: str | None = None
    target: Target | None = None
    full_text: str = ""


@dataclass(frozen=True)
class Column:
    """A column's heading, and how its cells are set.

    `kind` is text, word, prose, verdict, formula, number, heat or bar. A bar has `ends`, for pages.
    `full_title` is what a shortened title stands for.
    """

    title: str
    kind: str = "number"
    ends: tuple[str, str] = ("", "")
    minor: bool = False
    full_title: str = ""

    def least_width(self, cells: Iterable[Cell]) -> int:
        """The letters that it needs. Running text needs room, and a number or a word never wraps."""
        if self.kind in _ROOM:
            return _ROOM[self.kind]
        texts = [cell.text for cell in cells]
        if self.kind == "text":
            longest_word = max(map(width, " ".join((self.title, *texts)).split()), default=0)
            return min(_ROOM["prose"], max(longest_word, max(map(width, texts), default=0) // 3, 8))
        return max(map(width, (*texts, *self.title.split())), default=0)


@dataclass(frozen=True)
class Table:
    """A titled table. `note` helps to read it on a page; `footnote` says what was cut, in every form."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    sortable: bool = False
    footnote: str = ""
    whole: Target | None = None  # the samples of which it lists a few

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def is_short(self) -> bool:
        """Whether it can move to the next page whole without leaving much of this one empty."""
        return len(self.rows) <= 12 and sum(len(cell.text) for row in self.rows for cell in row) < 1000

    @property
    def fits_a_phone(self) -> bool:
        """Whether its columns can stand side by side there, each as narrow as its longest word."""
        by_column = zip(self.columns, zip(*self.rows, strict=True), strict=False)
        widths = (column.least_width(cells) for column, cells in by_column)
        return sum(each + 1 for each in widths) <= _LETTERS_ACROSS_A_PHONE

    @property
    def needs_no_wrapping(self) -> bool:
        """Whether every row fits a sheet of paper in one line."""
        widths = (
            max(_ROOM["bar"] if column.kind == "bar" else 0, width(column.title), *map(_width_of, cells))
            for column, cells in zip(self.columns, zip(*self.rows, strict=True), strict=False)
        )
        return sum(each + 2 for each in widths) <= _LETTERS_ACROSS_A_SHEET

    def spans_when_stacked(self) -> list[int]:
        """How many quarters of a phone's width each column takes, where a row is set over several lines."""
        spans: list[int] = []
        for column, cells in zip(self.columns, zip(*self.rows, strict=True), strict=False):
            if not spans or column.kind in ("prose", "verdict", "formula"):
                spans.append(4)
                continue
            room = max(width(cell.text) for cell in cells)
            spans.append(1 if room <= 11 or column.kind == "heat" else 2 if room <= 36 else 4)
            if (
                column.kind == "bar"
                and sum(spans) % 4 == 1
                and spans[-3:] == [1, 1, 1]
                and self.columns[len(spans) - 2].kind == "number"
            ):
                spans[-3] = 2  # so that a figure and its bar share a line
        return spans

    def as_text(self, *, minor: bool = True) -> "Table":
        """The table without its bars; and without the minor columns, where room is short."""
        kept = [
            i for i, column in enumerate(self.columns) if column.kind != "bar" and (minor or not column.minor)
        ]
        return self._with_columns(kept)

    def without_details(self) -> "Table":
        return replace(self, rows=[[replace(cell, detail="") for cell in row] for row in self.rows])

    def cut(self, most: int, words: Words) -> "Table":
        if len(self.rows) <= most:
            return self
        return replace(self, rows=self.rows[:most], footnote=words("label.more", count=len(self.rows) - most))

    def filled(self, row: Sequence[Cell]) -> list[tuple[Column, Cell]]:
        """A row's cells after the first, where they have text."""
        return [(column, cell) for column, cell in zip(self.columns[1:], row[1:], strict=True) if cell.text]

    def without_empty_columns(self) -> "Table":
        return self._with_columns(
            [i for i in range(len(self.columns)) if any(r[i].text or r[i].bar for r in self.rows)]
        )

    def _with_columns(self, kept: Sequence[int]) -> "Table":
        return replace(
            self, columns=[self.columns[i] for i in kept], rows=[[row[i] for i in kept] for row in self.rows]
        )


def _width_of(cell: Cell) -> int:
    return width(cell.text + cell.detail)


def name_cell(name: str, words: Words, most: int = 40, **more: Any) -> Cell:
    """A name, shortened among those shown with it."""
    return Cell(words.short_name(name, most), full_text=name, **more)


def value_cells(
    metric: str, values: Sequence[float | None], samples: int, words: Words, tone: str | None = None
) -> list[Cell]:
    """A column of one metric's values, with the same digits all the way down."""
    texts = words.values(metric, values, samples)
    return [Cell(text, order=value, tone=tone) for text, value in zip(texts, values, strict=True)]


def count_cell(count: float, target: Target | None = None) -> Cell:
    return Cell(f"{count:,}", order=count, target=target if count else None)


@dataclass(frozen=True)
class BarAxis:
    """The range that the bars of one column share."""

    low: float
    high: float
    is_percent: bool = True

    @classmethod
    def for_numbers(cls, values: Iterable[float | None]) -> "BarAxis":
        """An axis from 0 to a round number above them all."""
        top = max((value for value in values if value), default=1.0)
        step = 10.0 ** math.floor(math.log10(top))
        return cls(0, math.ceil(top / step) * step, is_percent=False)

    @classmethod
    def for_rates(cls, values: Iterable[float | None]) -> "BarAxis":
        """The narrowest round range that holds them all."""
        known = [value for value in values if value is not None] or [0.0, 1.0]
        spread = max(known) - min(known)
        steps = next((steps for steps in (1000, 200, 100, 20) if spread * steps < 4), 10)
        low, high = int(min(known) * steps), min(steps, int(max(known) * steps) + 1)
        return cls(min(low, high - 1) / steps, high / steps)

    @classmethod
    def around_zero(cls, values: Iterable[float | None]) -> "BarAxis":
        reach = max((abs(value) for value in values if value is not None), default=0) or 1.0
        return cls(-reach, reach)

    @property
    def ends(self) -> tuple[str, str]:
        if not self.is_percent:
            return f"{self.low:,.10g}", f"{self.high:,.10g}"
        return f"{self.low * 100:.4g}%", f"{self.high * 100:.4g}%"

    def bar(
        self, value: float | None, low: float | None, high: float | None, reference: float | None
    ) -> Bar | None:
        def place(number: float | None) -> float | None:
            return (
                None if number is None else min(1.0, max(0.0, (number - self.low) / (self.high - self.low)))
            )

        centre = place(value)
        return None if centre is None else Bar(centre, place(low), place(high), place(reference))
