"""The front page of a served archive, and its table of runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reporter.analysis.history import History
from reporter.analysis.listing import Listing
from reporter.model.criteria import ThresholdRule
from reporter.model.run import Run
from reporter.render.charts.chart import Chart
from reporter.render.charts.trend import spark_chart
from reporter.render.short_names import short_names
from reporter.render.tables import Cell, Column, Table
from reporter.render.targets import RunPair, Target
from reporter.render.text import shortened
from reporter.render.views.base import Style, day, param_text
from reporter.render.views.history.digest import TONES
from reporter.render.views.history.standing import in_short, latest_text, words_for
from reporter.render.views.history.view import HistoryView
from reporter.render.views.parts.checks import CheckLine
from reporter.render.views.parts.listed_runs import date_cell, marks_of, metric_cells, samples_cell
from reporter.render.words import Words

_MOST_PARAMS, _MOST_TAGS = 4, 4
_NAME_ON_A_BUTTON = 28
_TROUBLES = ("pair_untested", "runs_damaged")


@dataclass(frozen=True)
class Card:
    """Where an experiment's latest run stands, and the reports that show why. `ship` answers "Ship it?"."""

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
    ship: str = ""
    checks: Sequence[CheckLine] = ()


@dataclass(frozen=True)
class RunsTable:
    """A table of runs. `orders` has the value of `sort` that goes with each column, where there is one."""

    table: Table
    orders: Sequence[str | None]


def card_of(history: History, runs: int, style: Style) -> Card:
    view, status, run = HistoryView(history, style), history.status, history.latest.run
    words = words_for(history, style.words)
    told = (history, *(other for other in history.elsewhere if other.is_troubled))
    pairs = [
        *{
            (each.baseline.key, each.candidate.key): RunPair(each.baseline, each.candidate)
            for one in told
            for each in one.all_conclusions
        }.values()
    ]
    named = [run, *(each for pair in pairs for each in pair)]
    names = {each.name: words.short_name(each.name, _NAME_ON_A_BUTTON) for each in named}
    reports: list[tuple[str, Target]] = [
        (words("served.against", new=names[pair.candidate.name], old=names[pair.baseline.name]), pair)
        for pair in pairs
    ]
    troubles = [words.notice(notice) for notice in history.notices if notice.code in _TROUBLES]
    return Card(
        history.experiment,
        runs,
        words(f"digest.status_{status}"),
        TONES.get(status, "muted"),
        in_short(history, words),
        latest_text(history, words),
        " · ".join(filter(None, (day(run.evaluated_at), shortened(run.dataset or "", 40)))),
        spark_chart(history),
        [*reports, (words("served.report_of", run=names[run.name]), run)],
        [*troubles, *_cautions(history, named, names, words)],
        view.advice.answer if view.advice else "",
        view.checks,
    )


def _cautions(
    history: History, named: Sequence[Run], names: Mapping[str, str], words: Words
) -> Iterator[str]:
    """What a card must add about the runs that it names: amendments, and thresholds that differ."""
    for run in {run.name: run for run in named if run.amendments}.values():
        yield words("served.was_amended", run=names[run.name], date=day(run.amendments[-1].at))
    latest = history.latest
    others = {
        each.run.name: each
        for each in (history.previous, history.baseline)
        if each and each.run.name in names
    }
    for other in others.values():
        if latest.rule and other.rule and latest.rule != other.rule:
            yield words(
                "served.thresholds_differ",
                new=names[latest.run.name],
                new_rule=threshold_text(latest.rule, words),
                old=names[other.run.name],
                old_rule=threshold_text(other.rule, words),
            )


def threshold_text(rule: ThresholdRule, words: Words) -> str:
    return words.rule(rule) if rule.is_fitted else str(rule)


def card_of_trouble(experiment: str, runs: int, problem: str, words: Words) -> Card:
    return Card(experiment, runs, words("served.no_verdict"), "mixed", problem)


def runs_table(listing: Listing, keys: Sequence[str], words: Words, *, with_experiment: bool) -> RunsTable:
    """The runs of one page. It shows the test set, the threshold and the parameters where they differ."""
    entries = listing.entries
    runs = [entry.run for entry in entries]
    columns: list[tuple[Column, str | None, Sequence[Cell]]] = [
        (
            Column(words("label.run"), "text"),
            "@name",
            _name_cells(runs, words, with_experiment=with_experiment),
        ),
        (Column(words("label.evaluated"), "word"), "@date", list(map(date_cell, entries))),
    ]
    footnotes = []
    if len({(run.test_set, run.dataset) for run in runs}) > 1:
        columns.append((Column(words("label.test_set"), "word"), "@test-set", _test_set_cells(runs, words)))
        footnotes.append(words("served.test_sets_differ"))
    columns.append((Column(words("label.samples")), "@samples", list(map(samples_cell, runs))))
    if len({entry.rule for entry in entries} - {None}) > 1:
        rules = [Cell(threshold_text(entry.rule, words) if entry.rule else "") for entry in entries]
        columns.append((Column(words("label.threshold"), "word"), None, rules))
        footnotes.append(words("served.rules_differ"))
    for key in keys:
        tone = "strong" if key == listing.sorted_by else None
        columns.append((Column(words.heading(key)), key, metric_cells(entries, key, words, tone)))
    columns.append((Column(words("provenance.params"), "prose"), None, _param_cells(runs, words)))
    if any(run.amendments for run in runs):
        footnotes.append(words("served.amended_note"))
    filled = [each for each in columns if any(cell.text for cell in each[2])]
    rows = [list(row) for row in zip(*(cells for _, _, cells in filled), strict=True)]
    table = Table("", [column for column, _, _ in filled], rows, footnote=words.sentences(footnotes))
    return RunsTable(table, [order for _, order, _ in filled])


def _name_cells(runs: Sequence[Run], words: Words, *, with_experiment: bool) -> list[Cell]:
    names = [run.path if with_experiment else run.name for run in runs]
    forms, tags = short_names(names, 44), short_names([tag for run in runs for tag in run.tags], 24)
    cells = []
    for run, name in zip(runs, names, strict=True):
        marks = [*marks_of(run, words), *(tags[tag] for tag in run.tags[:_MOST_TAGS])]
        if run.amendments:
            marks.insert(0, words("served.amended_mark"))
        cells.append(Cell(forms[name], words("join.list").join(marks), target=run, full_text=name))
    return cells


def _test_set_cells(runs: Sequence[Run], words: Words) -> list[Cell]:
    """A test set that has no name goes by the start of its fingerprint."""
    forms = short_names([run.dataset for run in runs if run.dataset], 20)
    unnamed = {
        run.test_set: words("served.unnamed_set", name=run.test_set[:6])
        for run in runs
        if not run.is_reported
    }
    return [
        Cell(forms[run.dataset], full_text=run.dataset)
        if run.dataset
        else Cell(unnamed.get(run.test_set, ""), tone="muted")
        for run in runs
    ]


def _param_cells(runs: Sequence[Run], words: Words) -> list[Cell]:
    """The parameters in which these runs differ."""
    names = dict.fromkeys(name for run in runs for name in run.params)
    varied = short_names([name for name in names if len({str(run.params.get(name)) for run in runs}) > 1], 24)
    values = {name: short_names([param_text(run.params.get(name)) for run in runs], 16) for name in varied}
    cells = []
    for run in runs:
        params = [
            f"{form}={values[name][param_text(run.params[name])]}"
            for name, form in varied.items()
            if name in run.params
        ]
        if len(params) > _MOST_PARAMS:
            params[_MOST_PARAMS - 1 :] = [words("label.more", count=len(params) - _MOST_PARAMS + 1)]
        cells.append(Cell(words("join.list").join(params), tone="muted"))
    return cells
