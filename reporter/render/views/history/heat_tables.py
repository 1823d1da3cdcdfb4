"""A history's classes and slices, run by run. Darker is worse, so that a place that broke stands out."""

from dataclasses import replace

from reporter.analysis.history import DETAILED_RUNS, History
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate, Where
from reporter.render.colours import ORANGE_RGB, shade
from reporter.render.short_names import short_names
from reporter.render.tables import Cell, Column, Table, name_cell
from reporter.render.words import Words

_MOST_COLUMNS = 12
_MOST_PLACES = 24
_SAMPLES_FOR_ONE_DECIMAL = 1000


def heat_table(history: History, key: str, words: Words, *, classes: bool) -> Table:
    """One metric by place and run. Runs are columns, unless they are too many and the places are not."""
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
        values = {where: row[-_MOST_COLUMNS:] for where, row in values.items()}

    def error(value: float | None) -> float:
        return 0.0 if value is None else 1 - value if METRICS[key].higher_is_better else value

    places, cuts = [where for where, row in values.items() if set(row) != {None}], []
    if len(places) > _MOST_PLACES:
        cuts.append(words("history.heat_cut", shown=_MOST_PLACES, count=len(places)))
        places = sorted(places, key=lambda where: -error(values[where][-1]))[:_MOST_PLACES]
    if len(steps) < len(with_samples):
        cuts.append(words("history.runs_cut", shown=len(steps), count=len(with_samples)))
    worst = max((error(value) for where in places for value in values[where]), default=0) or 1

    every = list({value for where in places for value in values[where]})
    texts = dict(zip(every, words.values(key, every, _SAMPLES_FOR_ONE_DECIMAL), strict=True))

    def cell(value: float | None) -> Cell:
        colour = None if value is None else shade(0.6 * error(value) / worst, ORANGE_RGB)
        return Cell(texts[value], order=value, style=colour)

    across = [name_cell(step.entry.run.name, words, 16) for step in steps]
    elsewhere = [at for at, step in enumerate(steps) if step.test_set != steps[-1].test_set]
    for at in elsewhere:
        across[at] = replace(across[at], text=f"{across[at].text} †")
    if elsewhere:
        cuts.append(words("history.heat_elsewhere"))
    names = [words.called(where.class_name) if where.class_name else words.place(where) for where in places]
    forms = short_names(names, 40)
    down = [Cell(forms[name], full_text=name) for name in names]
    cells = [[cell(value) for value in values[where]] for where in places]
    if runs_as_rows and places:
        across, down, cells = down, across[::-1], [list(row) for row in zip(*cells, strict=True)][::-1]
    return Table(
        words("compare.by_class" if classes else "history.by_slice", metric=words.name(key)),
        [Column("", "text"), *(Column(each.text, "heat", full_title=each.full_text) for each in across)],
        [[label, *row] for label, row in zip(down, cells, strict=True)],
        words("history.heat_note"),
        sortable=True,
        footnote=words.sentences(cuts),
    )
