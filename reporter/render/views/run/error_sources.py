"""Where a run's errors are."""

from collections.abc import Sequence

from reporter.analysis.search.error_sources import ErrorSource
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.targets import SamplesOf
from reporter.render.words import Words


def source_sentence(source: ErrorSource, words: Words) -> str:
    return words(
        "sources.sentence",
        place=words.place(source.where),
        errors=source.errors,
        count=source.all_errors,
        kind=words(f"sources.kind_{source.metric}"),
        share=numbers.percent(source.sample_share, 1),
        among=words(f"sources.among_{source.metric}"),
    )


def sources_table(run: Run, sources: Sequence[ErrorSource], words: Words) -> Table:
    columns = [
        Column(words("label.where"), "text"),
        Column(words("groups.errors"), "text"),
        Column(words("sources.share")),
        Column(words("label.samples")),
        Column(words("sources.sample_share")),
    ]
    rows = [
        [
            Cell(
                words.place(each.where),
                tone="strong",
                target=SamplesOf(run).counted_by(each.metric, each.where),
            ),
            Cell(
                words(
                    "sources.errors",
                    errors=each.errors,
                    count=each.all_errors,
                    kind=words(f"sources.kind_{each.metric}"),
                )
            ),
            Cell(numbers.percent(each.share, 1), order=each.share),
            count_cell(each.samples),
            Cell(numbers.percent(each.sample_share, 1), order=each.sample_share),
        ]
        for each in sources
    ]
    return Table(words("sources.title"), columns, rows, words("sources.note"))
