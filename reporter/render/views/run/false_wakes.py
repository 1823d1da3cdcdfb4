"""Where to listen for a stream's false wakes."""

from reporter.analysis.evaluation import Evaluation
from reporter.render import numbers
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.targets import SamplesOf
from reporter.render.text import shortened
from reporter.render.words import Words

_LISTED = 12


def false_wakes_table(evaluation: Evaluation, words: Words) -> Table:
    wakes, stream = evaluation.false_wakes[:_LISTED], evaluation.card.stream
    if not wakes or stream is None:
        return Table("", [], [])
    columns = [
        Column(words("label.row" if wakes[0].id is None else "stream.recording"), "text"),
        Column(words("stream.time")),
        Column(words("stream.frame"), minor=wakes[0].seconds is not None),
        Column(words("stream.peak")),
        Column(words("confusion.actual"), "text"),
    ]
    targets = [SamplesOf(evaluation.run, row=wake.row, seconds=wake.seconds) for wake in wakes]
    rows = [
        [
            Cell(shortened(wake.id or f"{wake.row:,}", 60), target=target),
            Cell(
                "" if wake.seconds is None else numbers.clock(wake.seconds), order=wake.seconds, target=target
            ),
            count_cell(wake.frame),
            Cell(f"{wake.score:#.4g}".removesuffix("."), order=wake.score),
            Cell(shortened(wake.label, 30)),
        ]
        for wake, target in zip(wakes, targets, strict=True)
    ]
    cut = (
        words("stream.wakes_cut", shown=len(rows), count=stream.firings) if stream.firings > len(rows) else ""
    )
    title, note = words("stream.wakes"), words("stream.wakes_note")
    return Table(title, columns, rows, note, sortable=True, footnote=cut).without_empty_columns()
