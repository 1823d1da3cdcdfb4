"""The table of samples that a run got wrong, or that a newer run broke."""

from collections.abc import Iterable, Sequence

from reporter.measure.mistakes import Mistake
from reporter.model.estimate import Where, measured_column
from reporter.model.samples import LABEL_SEPARATOR
from reporter.render.tables import Cell, Column
from reporter.render.text import excerpt, is_prose, shortened
from reporter.render.views.parts.grids import class_label
from reporter.render.words import UNDEFINED, Words

_LABELS_IN_A_CELL = 3


def _several(answer: str) -> str:
    """The first few of several labels, so that no cut runs two of them together. Empty for a single one."""
    labels = answer.split(LABEL_SEPARATOR)
    shown = [shortened(label, 30) for label in labels[:_LABELS_IN_A_CELL]]
    if len(labels) > len(shown):
        shown.append("…")
    return " | ".join(shown) if len(labels) > 1 else ""


def score_cell(mistake: Mistake) -> Cell:
    return Cell(
        "" if mistake.score is None else f"{mistake.score:#.4g}".removesuffix("."), order=mistake.score
    )


def mistakes_table(
    answers: Sequence[tuple[str, Sequence[Mistake]]],
    positive: str | None,
    first_columns: Sequence[str],
    words: Words,
) -> tuple[list[Column], list[list[Cell]]]:
    """Samples, with each titled run's answer for them and a few of their kept columns."""
    samples = answers[-1][1]
    if not samples:
        return [], []
    known = dict.fromkeys(
        name for name in (*first_columns, *samples[0].columns) if name in samples[0].columns
    )
    in_id = _columns_of_id(samples)
    kept = [name for name in known if name not in in_id][:3]
    titles = [shortened(name, 20) for name in in_id] or [
        words("label.row" if samples[0].id is None else "label.id")
    ]
    columns = [Column(title, "text") for title in (*titles, words("confusion.actual"))]
    rows = [
        [
            *(
                Cell(shortened(text, 44))
                for text in [m.columns[name] for name in in_id] or [m.id or f"{m.row:,}"]
            ),
            Cell(_several(m.label) or words.called(m.label, 30) or UNDEFINED),
        ]
        for m in samples
    ]
    for title, mistakes in answers:
        columns += [Column(title, "text"), Column(words("label.score"))]
        for row, mistake in zip(rows, mistakes, strict=True):
            row += [
                Cell(_several(mistake.predicted) or class_label(mistake.predicted, positive, words)),
                score_cell(mistake),
            ]
    prose = [name for name in kept if any(is_prose(m.columns[name]) for m in samples)]
    for name in kept:
        columns.append(Column(words.called(name, 20), "prose" if name in prose[:1] else "text"))
        for row, mistake in zip(rows, samples, strict=True):
            text = mistake.columns[name]
            row.append(
                Cell(excerpt(text, 200 // len(prose)) if name in prose else shortened(text, 100 // len(kept)))
            )
    return columns, rows


def _columns_of_id(samples: Sequence[Mistake]) -> list[str]:
    """The kept columns that together make up the id, as a trial's two recordings do. They stand in for it."""
    parts = [(mistake.id or "").split("|") for mistake in samples]
    by_values = {tuple(m.columns[name] for m in samples): name for name in samples[0].columns}
    found = [by_values.get(values) for values in zip(*parts, strict=False)]
    is_whole = all(found) and all(
        m.id and len(pieces) == len(found) for m, pieces in zip(samples, parts, strict=True)
    )
    return [name for name in found if name] if is_whole else []


def columns_named(places: Iterable[Where]) -> list[str]:
    """The kept columns that these places rest on, for a table of errors to show."""
    names = (name for where in places for name, _ in where.conditions)
    return list(dict.fromkeys(measured_column(name) or name for name in names))
