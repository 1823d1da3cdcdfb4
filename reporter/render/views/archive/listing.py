"""Runs in a table, and the experiments of an archive."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from reporter.analysis.history import History, ListedRun, Listing
from reporter.measure.tasks import METRICS
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.render.tables import Cell, Column, Table, count_cell, name_cell, value_cells
from reporter.render.text import capitalised, contained
from reporter.render.views.base import Style, View, day
from reporter.render.views.history.standing import primary_text, words_for
from reporter.render.views.parts.conclusion import verdict_cell
from reporter.render.words import UNDEFINED, Words

USUAL_KEYS = ("cost", "accuracy", "f1", "macro_f1", "far", "frr", "eer")
_MOST_GIVEN_VALUES = 3


def headline_keys(entries: Sequence[ListedRun], first: str | None) -> list[str]:
    keys = dict.fromkeys((first, *USUAL_KEYS) if first else USUAL_KEYS)
    return [key for key in keys if any(entry.value(key) is not None for entry in entries)]


def own_keys(runs: Sequence[Run], beside: Sequence[str]) -> list[str]:
    """The few given figures that a table has room for: those with a direction, then the commonest."""
    held = Counter(name for run in runs for name in run.values if name not in beside)
    directed = runs[-1].directions if runs else {}
    return sorted(held, key=lambda name: (name not in directed, -held[name]))[:_MOST_GIVEN_VALUES]


def marks_of(run: Run, words: Words) -> list[str]:
    marks = {"history.baseline_mark": run.is_baseline, "reported.mark": run.is_reported}
    return [words(key) for key, applies in marks.items() if applies]


def samples_cell(run: Run) -> Cell:
    return Cell(UNDEFINED) if run.is_reported else count_cell(run.sample_count)


def metric_cells(entries: Sequence[ListedRun], key: str, words: Words, tone: str | None = None) -> list[Cell]:
    """One metric's column, with the digits that the smallest of the test sets supports."""
    runs = [entry.run for entry in entries]
    samples = min((run.sample_count for run in runs if run.sample_count), default=0)
    return value_cells(
        key, [entry.value(key) for entry in entries], samples, words.with_limits_of(runs), tone
    )


def metric_cell(entry: ListedRun, key: str, words: Words, tone: str | None = None) -> Cell:
    return metric_cells([entry], key, words, tone)[0]


def date_cell(entry: ListedRun) -> Cell:
    return Cell(day(entry.run.evaluated_at), order=entry.run.evaluated_at.timestamp())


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
        keys += own_keys([entry.run for entry in entries], keys)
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
            metric_cell(latest, key, words, "strong"),
            Cell(words.change(key, delta, latest.run.sample_count), order=delta),
            date_cell(latest),
            count_cell(len(history.steps)),
        ]
