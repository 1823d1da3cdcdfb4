"""The tables of a comparison."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from reporter.analysis.comparison.changes import Change
from reporter.analysis.comparison.compare import Comparison
from reporter.measure.tasks import METRICS
from reporter.model.run import changed_params
from reporter.render import numbers
from reporter.render.short_names import NAME_WIDTH, short_names
from reporter.render.tables import Bar, BarAxis, Cell, Column, Table, count_cell
from reporter.render.targets import SamplesOf
from reporter.render.text import shortened
from reporter.render.views.base import day, param_text
from reporter.render.views.parts.search import examples_cell
from reporter.render.views.parts.values import metric_label, run_columns
from reporter.render.words import Words

_MOST_FINDINGS = 10
_MOST_ROWS = 30


def whole_run_names(comparison: Comparison) -> tuple[str, str]:
    """The baseline's and the candidate's names, with the experiment where that tells them apart."""
    old, new = comparison.baseline.run, comparison.candidate.run
    return (old.name, new.name) if old.experiment == new.experiment else (old.path, new.path)


def run_names(comparison: Comparison, most: int = NAME_WIDTH) -> tuple[str, str]:
    old, new = whole_run_names(comparison)
    forms = short_names((old, new), most)
    return forms[old], forms[new]


def run_facts(comparison: Comparison, words: Words) -> list[tuple[str, str]]:
    runs = {"label.baseline": comparison.baseline.run, "label.candidate": comparison.candidate.run}
    paths = short_names((run.path for run in runs.values()), 120)
    return [
        (words(label), words("join.aside", text=paths[run.path], aside=day(run.evaluated_at)))
        for label, run in runs.items()
    ]


def params_table(comparison: Comparison, words: Words) -> Table:
    columns = [Column(title, "text") for title in (words("label.parameter"), *run_names(comparison))]
    rows = [
        [Cell(shortened(text, 200)) for text in (key, param_text(old), param_text(new))]
        for key, (old, new) in changed_params(comparison.baseline.run, comparison.candidate.run).items()
    ]
    return Table(words("compare.params"), columns, rows).cut(40, words)


def _gain_bar(axis: BarAxis, key: str, delta: float, low: float, high: float) -> Bar | None:
    """A change and its interval, drawn so that better is always to the right."""
    gain = METRICS[key].gain
    return axis.bar(gain(delta), min(gain(low), gain(high)), max(gain(low), gain(high)), 0)


def _gain_column(words: Words) -> Column:
    return Column("", "bar", (words("verdict.worse"), words("verdict.better")))


def _verdict_cell(verdict: str | None, words: Words) -> Cell:
    if verdict is None:
        return Cell()
    return Cell(words(f"verdict.{verdict}"), tone="muted" if verdict == "inconclusive" else verdict)


def _is_bounded(key: str) -> bool:
    """Whether a metric has an upper bound. Only such metrics can share an axis."""
    return math.isfinite(METRICS[key].bounds[1])


def deltas_table(comparison: Comparison, keys: Sequence[str], title: str, note: str, words: Words) -> Table:
    samples = comparison.candidate.card.samples
    deltas = {key: comparison.deltas[key] for key in keys}
    ends = {key: (d.difference.low, d.difference.high) for key, d in deltas.items() if d.difference}
    common = BarAxis.around_zero(end for key, both in ends.items() if _is_bounded(key) for end in both)
    columns = [
        Column(words("label.metric"), "text"),
        *run_columns(run_names(comparison), words),
        Column(words("label.change")),
        Column(words("label.result"), "word"),
        _gain_column(words),
        Column(words("label.interval")),
        Column("p", minor=True),
    ]
    rows = []
    for key, delta in deltas.items():
        old, new = words.values(key, (delta.baseline, delta.candidate), samples)
        label = metric_label(key, comparison.candidate.run.criteria, words)
        verdict = _verdict_cell(delta.verdict, words)
        row = [
            Cell(label, tone="strong" if key == comparison.primary else None),
            Cell(old, tone="muted"),
            Cell(new),
            Cell(words.change(key, delta.delta, samples), tone="strong"),
            verdict,
        ]
        if delta.difference is None or delta.delta is None:
            row += [Cell()] * 3
        else:
            axis = common if _is_bounded(key) else BarAxis.around_zero(ends[key])
            row += [
                Cell(bar=_gain_bar(axis, key, delta.delta, *ends[key]), tone=verdict.tone),
                Cell(words.change_range(key, *ends[key], samples), tone="muted"),
                Cell(numbers.p_value(delta.difference.p), tone="muted"),
            ]
        rows.append(row)
    return Table(title, columns, rows, note).without_empty_columns()


def findings_table(
    comparison: Comparison, changes: Sequence[Change], title: str, words: Words, most: int = _MOST_FINDINGS
) -> Table:
    """Regressions or improvements, largest first."""
    labels = [
        Cell(words("join.labelled", label=words.place(c.where), text=words.short(c.metric)))
        for c in changes[:most]
    ]
    note = words("compare.findings_cut", shown=most, count=len(changes)) if len(changes) > most else ""
    return _changes_table(comparison, changes[:most], title, words("label.where"), labels, note, words)


def breakdown_tables(comparison: Comparison, words: Words) -> list[Table]:
    """Every class and slice that was tested: a table for each column and rate."""
    tables = []
    local = [change for change in comparison.changes if change.where.label]
    for (column, key), group in groupby(local, lambda change: (change.where.slice_column, change.metric)):
        changes, note = list(group), ""
        if len(changes) == 1:
            continue  # a slice that holds the whole of a class repeats the overall figure
        if len(changes) > _MOST_ROWS:
            note = words("compare.breakdown_cut", shown=_MOST_ROWS, count=len(changes))
            changes = sorted(changes, key=lambda c: (c.verdict != "worse", c.p is None, c.p, -abs(c.delta)))[
                :_MOST_ROWS
            ]
        names = (
            words.called(c.where.class_name, 40) if c.where.class_name else words.slice_value(c.where)
            for c in changes
        )
        by = words("label.class") if column is None else words.called(column, 30)
        title = words(
            "compare.by_class" if column is None else "compare.by_slice", metric=words.name(key), column=by
        )
        tables.append(_changes_table(comparison, changes, title, by, list(map(Cell, names)), note, words))
    return tables


def changed_samples(comparison: Comparison, *, fixed: bool = False) -> SamplesOf:
    """The broken or the fixed samples; or the candidate's errors, where the samples could not be matched."""
    if not comparison.pairing.is_paired:
        return SamplesOf(comparison.candidate.run, errors=True)
    return SamplesOf(comparison.candidate.run, baseline=comparison.baseline.run, fixed=fixed)


def samples_behind(comparison: Comparison, change: Change) -> SamplesOf:
    has_improved = METRICS[change.metric].gain(change.delta) > 0
    return changed_samples(comparison, fixed=has_improved).counted_by(change.metric, change.where)


def _before_and_after(changes: Sequence[Change], samples: int, words: Words) -> dict[tuple[str, float], str]:
    """The text of each metric and value, with the same digits for all values of a metric."""
    texts = {}
    for key in {change.metric for change in changes}:
        values = [value for c in changes if c.metric == key for value in (c.baseline, c.candidate)]
        for value, text in zip(values, words.values(key, values, samples), strict=True):
            texts[key, value] = text
    return texts


def _changes_table(
    comparison: Comparison,
    changes: Sequence[Change],
    title: str,
    first: str,
    labels: list[Cell],
    note: str,
    words: Words,
) -> Table:
    axes = {
        bounded: BarAxis.around_zero(
            end for c in changes if _is_bounded(c.metric) == bounded for end in (c.low, c.high)
        )
        for bounded in (True, False)
    }
    columns = [
        Column(first, "text"),
        *run_columns(run_names(comparison), words),
        Column(words("label.change")),
        Column(words("label.result"), "word"),
        _gain_column(words),
        Column(words("label.samples"), minor=True),
        Column("p", minor=True),
    ]
    samples = min(9999, max((change.samples for change in changes), default=0))
    texts = _before_and_after(changes, samples, words)
    rows = []
    for label, c in zip(labels, changes, strict=True):
        verdict, bar = Cell(words("verdict.too_few_draws"), tone="muted"), None
        if c.low is not None and c.high is not None:
            axis = axes[_is_bounded(c.metric)]
            verdict, bar = _verdict_cell(c.verdict, words), _gain_bar(axis, c.metric, c.delta, c.low, c.high)
        if not c.delta:
            verdict = Cell(words("verdict.unchanged"), tone="muted")
        rows.append(
            [
                replace(label, target=samples_behind(comparison, c)),
                Cell(texts[c.metric, c.baseline], order=c.baseline, tone="muted"),
                Cell(texts[c.metric, c.candidate], order=c.candidate),
                Cell(words.change(c.metric, c.delta, samples), order=c.delta, tone="strong"),
                verdict,
                Cell(bar=bar, tone=verdict.tone),
                count_cell(c.samples),
                Cell("" if c.p is None else numbers.p_value(c.p), order=c.p, tone="muted"),
            ]
        )
    return Table(title, columns, rows, sortable=len(rows) > 2, footnote=note).without_empty_columns()


def found_table(comparison: Comparison, words: Words) -> Table:
    found = comparison.found
    columns = [
        Column(words("label.where"), "text"),
        *(
            Column(words(key))
            for key in ("label.samples", "compare.broken", "compare.fixed", "search.share_broken")
        ),
        Column(words("search.examples"), "text", minor=True),
    ]
    rows = [
        [
            Cell(
                words(
                    "join.labelled", label=words.place(regression.where), text=words.short(regression.metric)
                ),
                target=samples_behind(comparison, regression),
            ),
            *map(count_cell, (regression.samples, regression.broken, regression.fixed)),
            Cell(numbers.percent(regression.share, 1), order=regression.share),
            examples_cell(regression.examples, words),
        ]
        for regression in found
    ]
    return Table(words("search.found"), columns, rows, words("search.found_note"))
