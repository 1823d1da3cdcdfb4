"""The parts of page one, which answers the reader's question without the rest of the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reporter.render.charts.chart import Bars
from reporter.render.tables import Cell, Column, Table
from reporter.render.targets import Target

_MOST_SAMPLES_FOR_ONE_DECIMAL = 9999


def for_one_decimal(samples: int) -> int:
    """A size for wording rates, which on page one need no second decimal however large the test set."""
    return min(samples, _MOST_SAMPLES_FOR_ONE_DECIMAL)


@dataclass(frozen=True)
class Headline:
    """A number in large type. `before` is the baseline's, and `gist` says what the metric means."""

    label: str
    value: str
    detail: str = ""
    tone: str | None = None
    target: Target | None = None
    before: str = ""
    gist: str = ""


@dataclass(frozen=True)
class Section:
    """A titled part: its text, then any table and numbers, then a `note` on how to read them."""

    title: str
    text: str = ""
    table: Table | None = None
    numbers: Sequence[Headline] = ()
    note: str = ""

    def __bool__(self) -> bool:
        return bool(self.text or self.table or self.numbers)

    def as_tables(self) -> list[Table]:
        """Its table and its numbers, for a form that has no large type."""
        rows = [
            [
                Cell(each.label),
                Cell(f"{each.before} → {each.value}" if each.before else each.value, tone="strong"),
                Cell(each.detail, tone=each.tone or "muted"),
            ]
            for each in self.numbers
        ]
        numbers = Table("", [Column("", "text"), Column(""), Column("", "text")], rows)
        return [replace(table, title=self.title) for table in (self.table, numbers) if table]


@dataclass(frozen=True)
class PageOne:
    """What stands between the checks and the next step. `chart` is drawn, or names one of the view's."""

    sections: Sequence[Section] = ()
    chart: Bars | str | None = None
