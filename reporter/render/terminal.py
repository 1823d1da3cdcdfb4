"""Reports as terminal text. Everything goes in as `Text`, so that nothing is read as markup."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from reporter.render.tables import Cell, Column, Table
from reporter.render.text import printable
from reporter.render.views.base import View

_STYLES = {
    "better": "bold green",
    "worse": "bold red",
    "mixed": "bold yellow",
    "muted": "dim",
    "strong": "bold",
}
_WIDEST_PROSE = 100


# A few lines with no tables; those with the main tables; or also where the run came from and went.
Extent = Literal["short", "main", "all"]


@dataclass(frozen=True)
class Summary:
    view: View
    extent: Extent

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        return renderables(self.view, options.max_width, self.extent)


def renderables(view: View, width: int, extent: Extent = "main") -> Iterator[RenderableType]:
    if view.kind == "list":
        yield from _tables(view.main_tables(), width) if view.main_tables() else [Text(view.title)]
        return
    words = view.words
    yield Text(printable(view.title), _STYLES.get(view.tone or "strong", ""))
    yield Text(printable(" · ".join(words("join.labelled", label=k, text=v) for k, v in view.facts)), "dim")
    answer = (
        words.sentences((words("advice.label"), view.advice.answer, view.next_step)) if view.advice else ""
    )
    for paragraph in filter(None, (*view.message, *view.lead, answer)):
        yield Text()
        yield Text(printable(paragraph))
    if checks := view.checks:
        rows = [[Cell(line.title), Cell(line.answer, tone=line.tone), Cell(line.text)] for line in checks]
        yield Text()
        yield rich_table(Table("", [Column("", "word"), Column("", "word"), Column("", "prose")], rows))
    if extent != "short":
        yield from _tables([*view.text_tables(), *(view.detail_tables() if extent == "all" else ())], width)
        return
    if figures := view.key_figures():
        yield Text()
        yield Text(printable(" · ".join(figures)), "bold")
    if targets := view.targets_table():
        yield from _tables([targets.without_details()], width)


def _tables(tables: list[Table], width: int) -> Iterator[RenderableType]:
    for table in tables:
        if table.title:
            yield Text()
            yield Text(printable(table.title), "bold")
        full = table.as_text()
        yield rich_table(full if _natural_width(full) <= width else table.as_text(minor=False))
        if table.footnote:
            yield Text(printable(table.footnote), "dim")


def rich_table(table: Table) -> RichTable:
    headed = any(column.title for column in table.columns)
    drawn = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=headed, collapse_padding=True
    )
    for column in table.columns:
        numeric = column.kind in ("number", "heat")
        drawn.add_column(
            Text(printable(column.title)),
            justify="right" if numeric else "left",
            overflow="fold",
            max_width=_WIDEST_PROSE,
            no_wrap=column.kind == "word" or (numeric and len(column.title) <= 12),
        )
    for row in table.rows:
        drawn.add_row(*(Text(_text(cell), _STYLES.get(cell.tone or "", "")) for cell in row))
    return drawn


def _text(cell: Cell) -> str:
    return printable(f"{cell.text} ({cell.detail})" if cell.detail else cell.text)


def _natural_width(table: Table) -> int:
    return sum(
        2 + max(cell_len(column.title), *(cell_len(_text(row[index])) for row in table.rows))
        for index, column in enumerate(table.columns)
    )
