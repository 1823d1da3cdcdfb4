"""A history's classes and slices, run by run. Darker is worse, so that a place that broke stands out."""

from reporter.analysis.history import DETAILED_RUNS, History
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate, Where
from reporter.render.colours import ORANGE_RGB, shade
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import shortened, told_apart
from reporter.render.words import UNDEFINED, Words

_MOST_COLUMNS = 12
_MOST_PLACES = 24


def heat_table(history: History, key: str, words: Words, *, classes: bool) -> Table:
    """A column for each run; or a row, where the runs are too many for that and the places are not."""
    with_samples = [step for step in history.steps if not step.entry.run.is_reported]
    if not with_samples:
        return Table("", [], [])
    steps = with_samples[-DETAILED_RUNS:]
    values: dict[Where, list[float | None]] = {}
    for position, step in reversed(list(enumerate(steps))):
        for where, measured in step.entry.summary.items():
            value = measured.metrics.get(key, Estimate()).value
            if value is not None and (where.class_name if classes else where.slice_column) is not None:
                values.setdefault(where, [None] * len(steps))[position] = value
    runs_as_rows = len(values) <= _MOST_COLUMNS < len(steps)
    if not runs_as_rows:
        steps = steps[-_MOST_COLUMNS:]
        values = {where: own[-_MOST_COLUMNS:] for where, own in values.items()}

    def error(value: float | None) -> float:
        return 0.0 if value is None else 1 - value if METRICS[key].higher_is_better else value

    places, cuts = [where for where, own in values.items() if own != [None] * len(own)], []
    if len(places) > _MOST_PLACES:
        cuts.append(words("history.heat_cut", shown=_MOST_PLACES, count=len(places)))
        places = sorted(places, key=lambda where: -error(values[where][-1]))[:_MOST_PLACES]
    if len(steps) < len(with_samples):
        cuts.append(words("history.runs_cut", shown=len(steps), count=len(with_samples)))
    worst = max((error(value) for where in places for value in values[where]), default=0) or 1

    def cell(value: float | None) -> Cell:
        if value is None:
            return Cell(UNDEFINED)
        colour = shade(0.6 * error(value) / worst, ORANGE_RGB)
        return Cell(words.value(key, value, 1000), order=value, style=colour)

    elsewhere = [step.test_set != steps[-1].test_set for step in steps]
    cuts += [words("history.heat_elsewhere")] * any(elsewhere)
    names = told_apart([step.entry.run.name for step in steps])
    across = [shortened(name, 20) + " †" * other for name, other in zip(names, elsewhere, strict=True)]
    down = [
        words.called(where.class_name, 40) if where.class_name else shortened(words.place(where), 40)
        for where in places
    ]
    cells = [[cell(value) for value in values[where]] for where in places]
    if runs_as_rows and places:
        across, down, cells = down, across[::-1], [list(row) for row in zip(*cells, strict=True)][::-1]
    return Table(
        words("compare.by_class" if classes else "history.by_slice", metric=words.name(key)),
        [Column("", "text"), *(Column(title, "heat") for title in across)],
        [[Cell(label), *row] for label, row in zip(down, cells, strict=True)],
        words("history.heat_note"),
        sortable=True,
        footnote=words.sentences(cuts),
    )
