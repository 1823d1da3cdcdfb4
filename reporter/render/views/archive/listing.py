"""Runs in a table, and the experiments of an archive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from reporter.analysis.history import History
from reporter.analysis.listing import Listing
from reporter.measure.tasks import METRICS
from reporter.model.notice import Notice
from reporter.render.tables import Cell, Column, Table, count_cell, name_cell
from reporter.render.text import capitalised, contained
from reporter.render.views.base import Style, View
from reporter.render.views.history.standing import primary_text, words_for
from reporter.render.views.parts.conclusion import verdict_cell
from reporter.render.views.parts.listed_runs import (
    date_cell,
    given_keys,
    headline_keys,
    marks_of,
    metric_cells,
    samples_cell,
)


class ListingView(View):
    kind = "list"

    def __init__(self, listing: Listing, style: Style) -> None:
        super().__init__(listing, style)
        self.listing = listing

    @property
    def heading(self) -> str:
        return self.words("list.title", count=len(self.listing.entries))

    @property
    def is_grouped(self) -> bool:
        return any(entry.is_grouped for entry in self.listing.entries)

    def essential_names(self) -> Iterable[str]:
        return (entry.run.path for entry in self.listing.entries)

    def main_tables(self) -> list[Table]:
        words, entries = self.words, self.listing.entries
        keys = headline_keys(entries, self.listing.sorted_by)
        keys += given_keys([entry.run for entry in entries], keys)
        columns = [
            Column(words("label.run"), "text"),
            Column(words("label.evaluated"), "word"),
            Column(words("label.samples")),
            *(Column(words.heading(key)) for key in keys),
            Column(words("provenance.tags"), "text"),
        ]
        rows = [
            [
                Cell(contained(entry.run.path), words("join.list").join(marks_of(entry.run, words))),
                date_cell(entry),
                samples_cell(entry.run),
                *cells,
                Cell(", ".join(entry.run.tags)),
            ]
            for entry, *cells in zip(
                entries, *(metric_cells(entries, key, words) for key in keys), strict=True
            )
        ]
        return [Table("", columns, rows, sortable=True).without_empty_columns()] if rows else []


@dataclass(frozen=True)
class ExperimentLinks:
    """The addresses of an experiment's history, and of the comparisons of its latest run."""

    history: str
    against_previous: str
    against_baseline: str


class IndexView(View):
    """A site's front page."""

    kind = "index"

    def __init__(
        self,
        experiments: Sequence[tuple[History, ExperimentLinks]],
        style: Style,
        notices: Sequence[Notice] = (),
    ) -> None:
        failures = [notice for history, _ in experiments for notice in history.failures]
        listing = Listing([history.latest for history, _ in experiments], None, [*failures, *notices])
        words = style.words.among(history.experiment for history, _ in experiments)
        super().__init__(listing, replace(style, words=words))
        self.experiments = experiments

    @property
    def heading(self) -> str:
        return self.words("site.title")

    @property
    def is_grouped(self) -> bool:
        return any(history.latest.is_grouped for history, _ in self.experiments)

    def main_tables(self) -> list[Table]:
        words = self.words
        columns = [
            Column(words("site.experiment"), "text"),
            Column(words("standing.against_previous"), "verdict"),
            Column(words("standing.against_baseline"), "verdict"),
            Column(words("history.latest"), "text"),
            Column(words("label.metric"), "text"),
            Column(words("label.value")),
            Column(words("history.change")),
            Column(words("label.evaluated"), "word"),
            Column(words("history.runs")),
        ]
        rows = [self._row(*experiment) for experiment in self.experiments]
        return [Table("", columns, rows, sortable=True).without_empty_columns()]

    def _row(self, history: History, links: ExperimentLinks) -> list[Cell]:
        words = words_for(history, self.words)
        latest, key, delta = history.latest, history.primary, history.steps[-1].delta
        previous = verdict_cell(history.against_previous, words, links.against_previous)
        baseline = verdict_cell(history.against_baseline, words, links.against_baseline)
        return [
            name_cell(
                history.experiment,
                self.words,
                detail=words("standing.trouble_elsewhere")
                if any(each.is_troubled for each in history.elsewhere)
                else "",
                link=links.history,
            ),
            previous
            if history.previous or history.against_previous
            else Cell(words("standing.first"), tone="muted"),
            Cell(words("standing.is_baseline"), tone="muted") if latest.run.is_baseline else baseline,
            name_cell(
                latest.run.name, words, detail=words("reported.mark") if latest.run.is_reported else ""
            ),
            Cell(words.heading(key) if key not in METRICS else capitalised(primary_text(history, words))),
            *metric_cells([latest], key, words, "strong"),
            Cell(words.change(key, delta, latest.run.sample_count), order=delta),
            date_cell(latest),
            count_cell(len(history.steps)),
        ]
