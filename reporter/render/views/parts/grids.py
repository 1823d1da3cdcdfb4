"""Confusion tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reporter.measure.confusion import Confusion
from reporter.measure.scorecard import Scorecard
from reporter.model.answers import NO_ANSWER_NAME
from reporter.model.labels import negative_name
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.colours import BLUE_RGB, GREEN_RGB, ORANGE_RGB, shade
from reporter.render.short_names import short_names
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.targets import SamplesOf
from reporter.render.text import printable, width
from reporter.render.views.parts.page_one import for_one_decimal
from reporter.render.views.tasks import presentation_of
from reporter.render.words import Words

MOST_CLASSES_IN_A_GRID = 20
_RATE_OF_CELL: dict[str | None, str] = {"tp": "recall", "fn": "frr", "fp": "far", "tn": "specificity"}


@dataclass(frozen=True)
class GridCell:
    """A cell of a confusion table. `key` is tp, fn, fp or tn in a binary table."""

    count: str
    share: str = ""
    style: str = ""
    key: str | None = None
    target: SamplesOf | None = None


@dataclass(frozen=True)
class Grid:
    """A confusion table, with true classes down and predicted ones across.

    `totals` is empty in a table of differences. A last column of unanswered samples has no row.
    """

    title: str
    names: Sequence[str]
    rows: Sequence[Sequence[GridCell]]
    totals: Sequence[str] = ()
    column_totals: Sequence[str] = ()
    caption: str = ""

    @property
    def is_numbered(self) -> bool:
        """Whether columns go by number, as their names would not fit."""
        return len(self.names) > 2 and max(map(width, self.names)) > 84 // len(self.names)

    @property
    def fits_half_a_page(self) -> bool:
        return len(self.names) <= 2 or len(self.names) * max(5, *map(width, self.names)) <= 30

    @property
    def short_names(self) -> list[str]:
        """The row names, of one line each where many rows must share a page."""
        forms = short_names(self.names, 30) if len(self.names) > 6 else {}
        return [printable(forms.get(name, name)) for name in self.names]

    def as_table(self, words: Words) -> Table:
        columns = [
            Column(words("confusion.corner"), "text"),
            *map(Column, self.names),
            Column(words("label.total")),
        ]
        rows = [
            [
                Cell(name),
                *(Cell(f"{c.key.upper()} {c.count}" if c.key else c.count) for c in row),
                Cell(total),
            ]
            for name, row, total in zip(self.names, self.rows, self.totals, strict=False)
        ]
        return Table(self.title, columns, rows)


def class_label(name: str, positive: str | None, words: Words) -> str:
    if name == NO_ANSWER_NAME:
        return words("label.no_answer")
    return (
        words("label.rest")
        if positive is not None and name == negative_name(positive)
        else words.called(name, 40)
    )


Matrix = Sequence[Sequence[float]]


def grid_cells(
    counts: Matrix, totals: Matrix, keys: Sequence[Sequence[str]], words: Words
) -> list[list[GridCell]]:
    """The cells, each with its count and its share of its true class by weight."""

    def cell(i: int, j: int) -> GridCell:
        count, key, whole = counts[i][j], keys[i][j] if keys else None, sum(totals[i])
        share, size = totals[i][j] / whole if whole else 0, int(sum(counts[i]))
        metric = _RATE_OF_CELL.get(key, "recall" if i == j else "frr")
        # A binary cell's share is one of the run's rates, and must read as that does elsewhere.
        samples = int(sum(map(sum, counts))) if key else size
        text = words.value(metric, share, for_one_decimal(samples)) if (count or key) and size else ""
        # The square root keeps rare mistakes visible beside a heavy diagonal.
        style = shade(share**0.5, BLUE_RGB if i == j else ORANGE_RGB)
        return GridCell(f"{count:,}", text, style if count else "", key)

    return [[cell(i, j) for j in range(len(counts[i]))] for i in range(len(counts))]


def confusion_grid(
    run: Run, card: Scorecard, words: Words, title: str | None = None, *, is_whole: bool = True
) -> Grid | None:
    """A run's confusion table. Its cells lead to their samples if the card `is_whole`, and covers all."""
    task = presentation_of(run)
    names = task.class_order(card)
    if not 0 < len(names) <= MOST_CLASSES_IN_A_GRID:
        return None
    counts, totals = (
        [[cells.get((true, predicted), 0) for predicted in names] for true in names if true in card.per_class]
        for cells in (card.confusion.cells(), card.confusion.totals.cells())
    )
    cells = [
        [
            replace(cell, target=SamplesOf(run, actual=true, predicted=predicted))
            if (count or cell.key) and is_whole
            else cell
            for predicted, cell, count in zip(names, row, row_counts, strict=True)
        ]
        for true, row, row_counts in zip(
            names, grid_cells(counts, totals, task.cells, words), counts, strict=False
        )
    ]
    notes = ["confusion.caption"]
    if card.sampling.weights is not None:
        notes.append("confusion.weighted")
    return Grid(
        title or words("confusion.title"),
        [class_label(name, run.criteria.positive, words) for name in names],
        cells,
        [f"{sum(row):,}" for row in counts],
        [f"{total:,}" for total in (*map(sum, zip(*counts, strict=True)), card.samples)],
        "" if title else words.sentences(map(words, notes)),
    )


def difference_grid(run: Run, before: Scorecard, after: Scorecard, words: Words) -> Grid | None:
    task = presentation_of(run)
    names = task.class_order(after)
    # Named cells match by place, as the runs may have other names for the negative class.
    old_names = task.class_order(before) if task.cells else names
    if not 0 < len(names) <= MOST_CLASSES_IN_A_GRID or not set(before.confusion.classes) <= set(old_names):
        return None
    old, new = before.confusion.cells(), after.confusion.cells()
    size = range(len(names))
    changes = [
        [new.get((names[i], names[j]), 0) - old.get((old_names[i], old_names[j]), 0) for j in size]
        for i in size
    ]
    largest = max(abs(change) for row in changes for change in row)

    def cell(i: int, j: int) -> GridCell:
        change, key = changes[i][j], task.cells[i][j] if task.cells else None
        if not change:
            return GridCell("0", key=key)
        better = (change > 0) == (i == j)
        style = shade(0.12 + 0.4 * abs(change) / largest, GREEN_RGB if better else ORANGE_RGB)
        word = words("verdict.better" if better else "verdict.worse")
        return GridCell(numbers.signed(f"{abs(change):,}", change), word, style, key)

    rows = [[cell(i, j) for j in size] for i in size if names[i] in after.per_class]
    title, caption = words("confusion.difference"), words("confusion.difference_caption")
    return Grid(
        title, [class_label(name, run.criteria.positive, words) for name in names], rows, caption=caption
    )


def commonest_mistakes_table(run: Run, confusion: Confusion, words: Words) -> Table:
    columns = [
        Column(words("confusion.actual"), "text"),
        Column(words("confusion.predicted"), "text"),
        Column(words("label.samples")),
        Column(words("confusion.share_of_class")),
    ]
    rows = [
        [
            Cell(words.called(true, 40)),
            Cell(class_label(predicted, None, words)),
            count_cell(count, SamplesOf(run, actual=true, predicted=predicted)),
            Cell(numbers.percent(share, round(count / share))),
        ]
        for true, predicted, count, share in confusion.commonest_mistakes(10)
    ]
    return Table(words("confusion.commonest"), columns, rows)
