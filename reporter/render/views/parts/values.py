"""Metrics and the figures that were given with a run, in tables and in words."""

from collections.abc import Iterator, Mapping

from reporter.analysis.comparison.deltas import Delta
from reporter.measure.tasks import METRICS
from reporter.model.criteria import Criteria
from reporter.model.run import Run
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import width
from reporter.render.words import Words

_MOST_ROWS = 60
_MOST_IN_WORDS = 3
# The size of a test set that nobody stated. With it, a figure keeps the digits that it was given.
UNKNOWN_SIZE = 0


def first_figures(run: Run, words: Words) -> str:
    keys = sorted(run.values, key=lambda key: key not in METRICS)[:_MOST_IN_WORDS]
    return words("join.comma").join(
        f"{words.short(key)} {words.value(key, run.values[key], UNKNOWN_SIZE)}" for key in keys
    )


def values_table(run: Run, words: Words) -> Table:
    rows = [
        [Cell(words.name(name)), Cell(words.value(name, value, UNKNOWN_SIZE), tone="strong")]
        for name, value in run.values.items()
    ]
    columns = [Column(words("label.metric"), "text"), Column(words("label.value"))]
    title = words("reported.title" if run.is_reported else "values.title")
    note = "" if run.is_reported else words("values.note")
    return Table(title, columns, rows, note).cut(_MOST_ROWS, words)


def deltas_table(deltas: Mapping[str, Delta], names: tuple[str, str], title: str, words: Words) -> Table:
    """The changes in given figures, without the colour that marks a change as more than chance."""
    columns = [
        Column(words("label.metric"), "text"),
        *run_columns(names, words),
        Column(words("label.change")),
        Column(words("values.direction"), "word"),
    ]
    rows = [
        [
            Cell(words.name(key)),
            Cell(words.value(key, delta.baseline, UNKNOWN_SIZE), tone="muted"),
            Cell(words.value(key, delta.candidate, UNKNOWN_SIZE)),
            Cell(words.change(key, delta.delta, UNKNOWN_SIZE), tone="strong"),
            Cell(words(f"values.{delta.direction}") if delta.direction else ""),
        ]
        for key, delta in sorted(deltas.items(), key=lambda item: item[1].delta is None)
    ]
    return (
        Table(title, columns, rows, words("values.deltas_note"))
        .without_empty_columns()
        .cut(_MOST_ROWS, words)
    )


def movement(key: str, delta: Delta, words: Words) -> str:
    old, new = (words.value(key, value, UNKNOWN_SIZE) for value in (delta.baseline, delta.candidate))
    name = words.heading(key) if key in METRICS else words.short(key)
    if delta.delta is None:
        is_lacking = delta.baseline is None or delta.candidate is None
        return words("values.not_in_both" if is_lacking else "values.not_comparable", metric=name)
    size = words.size(key, delta.delta, UNKNOWN_SIZE)
    way = "rose" if delta.delta > 0 else "fell" if delta.delta < 0 else "level"
    return words(f"values.{way}", metric=name, old=old, new=new, size=size)


def worsened(deltas: Mapping[str, Delta], primary: str, words: Words) -> Iterator[str]:
    """A sentence on the given figures that got worse, of which the verdict takes no account."""
    clauses = [
        words(
            "values.from_to",
            metric=words.short(key),
            old=words.value(key, delta.baseline, UNKNOWN_SIZE),
            new=words.value(key, delta.candidate, UNKNOWN_SIZE),
        )
        for key, delta in deltas.items()
        if delta.direction == "worse" and key != primary
    ]
    if clauses:
        yield words(
            "values.worsened", clauses=words("join.clauses").join(words.first(clauses, _MOST_IN_WORDS))
        )


def metric_label(key: str, criteria: Criteria, words: Words) -> str:
    """A metric's name with the values of its parameters, without which it says nothing."""
    if f"parameters.{key}" not in words.entries:
        return words.name(key)
    return words(
        f"parameters.{key}",
        name=words.name(key),
        **{name: getattr(criteria, name) for name in METRICS[key].parameters},
    )


def run_columns(names: tuple[str, str], words: Words) -> list[Column]:
    if max(map(width, names)) > 14:
        names = words("label.baseline"), words("label.candidate")
    return [Column(name) for name in names]
