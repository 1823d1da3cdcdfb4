"""The front page of a served archive, and its table of runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reporter.analysis.history import History, ListedRun, Listing
from reporter.render.figures.chart import Chart
from reporter.render.figures.trend import spark_chart
from reporter.render.tables import Cell, Column, Table
from reporter.render.targets import RunPair, Target
from reporter.render.text import shortened
from reporter.render.views.archive.listing import date_cell, marks_of, metric_cell, samples_cell
from reporter.render.views.base import day, param_text
from reporter.render.views.history.digest import TONES
from reporter.render.views.history.standing import against_others, latest_text, on_other_test_sets
from reporter.render.words import Words

_MOST_PARAMS = 4
_TROUBLES = ("pair_untested", "runs_damaged")


@dataclass(frozen=True)
class Card:
    """Where an experiment's latest run stands, and the reports that show why."""

    experiment: str
    runs: int
    status: str
    tone: str
    text: str
    latest: str = ""
    when: str = ""
    trend: Chart | None = None
    reports: Sequence[tuple[str, Target]] = ()
    warnings: Sequence[str] = ()


def card_of(history: History, runs: int, words: Words) -> Card:
    status, run = history.status, history.latest.run
    name = shortened(run.name, 24)
    told = (history, *(other for other in history.elsewhere if other.is_troubled))
    pairs = {(each.baseline.key, each.candidate.key): each for one in told for each in one.conclusions}
    reports: list[tuple[str, Target]] = [
        (
            words(
                "served.against",
                new=shortened(each.candidate.name, 24),
                old=shortened(each.baseline.name, 24),
            ),
            RunPair(each.baseline, each.candidate),
        )
        for each in pairs.values()
    ]
    return Card(
        history.experiment,
        runs,
        words(f"digest.status_{status}"),
        TONES.get(status, "muted"),
        words.sentences((*against_others(history, words), *on_other_test_sets(history, words))),
        latest_text(history, words),
        " · ".join(filter(None, (day(run.evaluated_at), shortened(run.dataset or "", 40)))),
        spark_chart(history),
        [*reports, (words("served.report_of", run=name), run)],
        [words.notice(notice) for notice in history.notices if notice.code in _TROUBLES],
    )


def card_of_trouble(experiment: str, runs: int, problem: str, words: Words) -> Card:
    return Card(experiment, runs, words("served.no_verdict"), "mixed", problem)


def runs_table(listing: Listing, keys: Sequence[str], words: Words, *, with_experiment: bool) -> Table:
    """It shows the test set and the parameters where they tell these runs apart."""
    entries = listing.entries
    runs = [entry.run for entry in entries]
    names = dict.fromkeys(name for run in runs for name in run.params)
    varied = [name for name in names if len({str(run.params.get(name)) for run in runs}) > 1]
    has_several_test_sets = len({(run.test_set, run.dataset) for run in runs}) > 1

    def row(entry: ListedRun) -> list[Cell]:
        run = entry.run
        own = [name for name in varied if name in run.params]
        params = [f"{shortened(name, 24)}={shortened(param_text(run.params[name]), 24)}" for name in own]
        if len(params) > _MOST_PARAMS:
            params[_MOST_PARAMS - 1 :] = [words("label.more", count=len(params) - _MOST_PARAMS + 1)]
        marks = words("join.list").join(
            (*marks_of(run, words), *(shortened(tag, 24) for tag in run.tags[:4]))
        )
        unnamed = "" if run.is_reported else words("rank.unnamed_set", name=run.test_set[:6])
        return [
            Cell(shortened(run.path if with_experiment else run.name, 48), marks, target=run),
            date_cell(entry),
            Cell(shortened(run.dataset or unnamed, 30) if has_several_test_sets else ""),
            samples_cell(run),
            *(metric_cell(entry, key, words, "strong" if key == listing.sorted_by else None) for key in keys),
            Cell(words("join.list").join(params), tone="muted"),
        ]

    columns = [
        Column(words("label.run"), "text"),
        Column(words("label.evaluated"), "word"),
        Column(words("label.test_set"), "text"),
        Column(words("label.samples")),
        *(Column(words.heading(key)) for key in keys),
        Column(words("provenance.params"), "prose"),
    ]
    table = Table("", columns, list(map(row, entries))).without_empty_columns()
    return replace(table, footnote=words("served.test_sets_differ") if has_several_test_sets else "")
