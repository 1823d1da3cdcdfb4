"""The tables of a ranking."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from reporter.analysis.ranking.result import Candidate, Closeup, Placing, Ranking
from reporter.measure.tasks import METRICS
from reporter.model.answers import NO_ANSWER_NAME
from reporter.model.criteria import parse_number
from reporter.model.estimate import Estimate, Where
from reporter.model.run import ParamValue
from reporter.render.charts.axes import Axis, metric_axis
from reporter.render.charts.chart import Chart
from reporter.render.tables import Bar, Cell, Column, Table, count_cell, name_cell, value_cells
from reporter.render.text import shortened
from reporter.render.views.base import param_text
from reporter.render.views.parts.grids import MOST_CLASSES_IN_A_GRID, Grid, class_label, grid_cells
from reporter.render.views.parts.listed_runs import given_keys
from reporter.render.views.parts.values import UNKNOWN_SIZE
from reporter.render.views.tasks import presentation_of
from reporter.render.words import UNDEFINED, Words

_MOST_CANDIDATES = 500
_ON_FIRST_PAGES = 40
_MOST_IN_DETAIL = 20
_MOST_PLACES = 12
_SETS_IN_A_TABLE = 6
_PARAMS_AS_COLUMNS = 3
_GIVEN_VALUES_AS_COLUMNS = 2
_MOST_LISTED = 12
_TONES = {"leader": "strong", "behind": "muted", None: "muted"}


class RankingTables:
    def __init__(self, ranking: Ranking, words: Words) -> None:
        self.ranking, self.words, self.key = ranking, words, ranking.primary
        self.task = presentation_of(ranking.leader.runs[0])
        self.samples = min((each.samples for each in ranking.test_sets if each.counted), default=UNKNOWN_SIZE)

    def set_label(self, name: str) -> str:
        """A test set's name, or its number among those that have none."""
        unnamed = [each.name for each in self.ranking.test_sets if not each.is_named]
        if name not in unnamed:
            return self.words.short_name(name, 40)
        if name == "folds":
            return self.words("rank.folds")
        return self.words("rank.unnamed_set", name=unnamed.index(name) + 1)

    def titled(self, chart: Chart, test_set: str) -> Chart:
        return replace(chart, title=self.set_label(test_set), caption="")

    def _name(self, candidate: Candidate) -> Cell:
        is_baseline = candidate.name == self.ranking.baseline
        return name_cell(
            candidate.name,
            self.words,
            detail=self.words("history.baseline_mark") if is_baseline else "",
            tone="strong" if candidate is self.ranking.leader else None,
            target=candidate.only_run,
        )

    def _column(self, name: str) -> Column:
        return Column(self.words.short_name(name, 24), full_title=name)

    def _standing(self, placing: Placing) -> str:
        return self.words(f"rank.standing.{placing.obstacle or placing.standing}")

    def _values(self, placings: Sequence[Placing], key: str, tone: str | None = None) -> list[Cell]:
        return value_cells(key, [placing.value(key) for placing in placings], self.samples, self.words, tone)

    def _given_value(self, candidate: Candidate, name: str) -> Cell:
        value = candidate.values.get(name)
        return Cell(self.words.value(name, value, self.samples), order=value)

    def _table(
        self, title: str, columns: Sequence[Column], rows: Sequence[Sequence[Cell]], note: str = ""
    ) -> Table:
        """A table with a row for each of the first candidates."""
        count = len(self.ranking.candidates)
        cut = self.words("rank.cut", shown=len(rows), count=count) if len(rows) < count else ""
        first = Column(self.words("label.candidate"), "text")
        return Table(title, [first, *columns], rows, note, sortable=len(rows) > 3, footnote=cut)

    def standings(self, most: int = _MOST_CANDIDATES, *, on_page_one: bool = False) -> Table:
        """The candidates in order. Page one leaves intervals to the bars, and has no gaps or parameters."""
        words, ranking, key = self.words, self.ranking, self.key
        shown, params = ranking.candidates[:most], [] if on_page_one else self._params_as_columns
        given = given_keys([run for each in shown for run in each.runs], (key,))[:_GIVEN_VALUES_AS_COLUMNS]
        estimates = [each.overall.metrics.get(key, Estimate()) for each in shown]
        known = [end for each in estimates for end in (each.value, each.low, each.high) if end is not None]
        known += [value for each in shown for value in each.overall.repeats]
        axis = metric_axis(key, "", min(known), max(known), words)
        columns = [
            Column(words("rank.standing.title"), "word"),
            Column(words.heading(key)),
            Column("", "bar", (axis.ticks[0][1], axis.ticks[-1][1])),
            Column(words("label.interval"), minor=True),
            Column(words("rank.gap")),
            *(Column(words.heading(name)) for name in given),
            *(Column(shortened(name, 24), "text", minor=True) for name in params),
        ]
        values = self._values([each.overall for each in shown], key, "strong")
        rows = []
        for place, (candidate, estimate) in enumerate(zip(shown, estimates, strict=True)):
            placing = candidate.overall
            tone = _TONES.get(placing.standing)
            gap = (
                "" if placing.delta is None or on_page_one else words.change(key, placing.delta, self.samples)
            )
            rows.append(
                [
                    self._name(candidate),
                    Cell(self._standing(placing), order=place, tone=tone),
                    values[place],
                    Cell(bar=_bar(axis, estimate, placing.repeats, estimates[0].value), tone=tone),
                    Cell(
                        ""
                        if estimate.low is None or on_page_one
                        else words.interval(key, estimate, self.samples),
                        tone="muted",
                    ),
                    Cell(gap, order=placing.delta),
                    *(self._given_value(candidate, name) for name in given),
                    *(Cell(_param(candidate.params.get(name))) for name in params),
                ]
            )
        about_bars = "page_one.standings_note" if on_page_one else "rank.standings_note"
        notes = [words(about_bars if ranking.test_sets else "rank.figures_note")]
        notes += (
            [words(f"rank.dots_{ranking.repeats}")]
            if ranking.test_sets and any(each.overall.repeats for each in shown)
            else []
        )
        if key in METRICS and not METRICS[key].higher_is_better:
            notes.append(words("rank.lower_is_better"))
        table = self._table(words("rank.standings"), columns, rows, words.sentences(notes))
        cut = (
            words("label.more", count=len(ranking.candidates) - most)
            if table.footnote and on_page_one
            else table.footnote
        )
        return replace(table.without_empty_columns(), footnote=cut)

    def standings_in_parts(self) -> tuple[Table, Table]:
        """The leaders, and the tail of a long field, which goes last so as not to bury the evidence."""
        words, whole, count = self.words, self.standings(), len(self.ranking.candidates)
        first = count if count <= _ON_FIRST_PAGES else _MOST_IN_DETAIL
        rest = replace(whole, title=words("rank.rest"), rows=whole.rows[first:], note="")
        more = words("rank.continued", shown=first, count=count) if rest else ""
        title = words("page_one.full_standings")
        return replace(whole, title=title, rows=whole.rows[:first], footnote=more), rest

    @cached_property
    def _params_as_columns(self) -> list[str]:
        differing = self.ranking.differing_params
        return differing if len(differing) <= _PARAMS_AS_COLUMNS else []

    def by_test_set(self, most: int = _MOST_CANDIDATES, start: int = 0) -> Table:
        words, every = self.words, self.ranking.test_sets
        sets = every[start : start + _SETS_IN_A_TABLE]
        if len(every) < 2:
            return Table("", [], [])

        shown = self.ranking.candidates[:most]

        def cells(name: str) -> Iterator[Cell]:
            placings = [each.test_sets[name] for each in shown if name in each.test_sets]
            values = iter(self._values(placings, self.key))
            for candidate in shown:
                if (placing := candidate.test_sets.get(name)) is None:
                    yield Cell(UNDEFINED, tone="muted")
                    continue
                is_upset = placing.standing == "behind" and candidate is self.ranking.leader
                tone = "worse" if is_upset else _TONES.get(placing.standing)
                yield replace(next(values), detail=self._standing(placing), tone=tone)

        columns = [
            Column(self.set_label(each.name) + ("" if each.counted else " †"), "word") for each in sets
        ]
        rows = list(zip(map(self._name, shown), *(cells(each.name) for each in sets), strict=True))
        table = self._table(
            words("rank.by_test_set", metric=words.heading(self.key)),
            columns,
            rows,
            words("rank.by_test_set_note"),
        )
        notes = [table.footnote, "" if all(each.counted for each in sets) else words("rank.not_counted")]
        if len(sets) < len(every):
            notes.append(words("rank.sets_cut", first=start + 1, last=start + len(sets), count=len(every)))
        return replace(table, footnote=words.sentences(filter(None, notes)))

    def by_test_sets(self) -> list[Table]:
        """The standings on the first two dozen test sets, in as many tables as it takes."""
        starts = range(0, min(len(self.ranking.test_sets), 4 * _SETS_IN_A_TABLE), _SETS_IN_A_TABLE)
        return [self.by_test_set(2 * _MOST_IN_DETAIL, start) for start in starts]

    def regressions(self) -> Table:
        words, ranking, compared = self.words, self.ranking, self.ranking.against_rival
        if compared is None:
            return Table("", [], [])
        rival, leader = map(self._column, (compared.rival, ranking.leader.name))
        columns = [
            Column(words("label.where"), "text"),
            Column(words("label.test_set"), "text"),
            rival,
            leader,
            Column(words("label.change")),
            Column(words("label.samples"), minor=True),
        ]
        rows = [
            [
                Cell(words("join.labelled", label=words.place(c.where), text=words.short(c.metric))),
                Cell(self.set_label(name) if len(ranking.test_sets) > 1 else ""),
                Cell(words.value(c.metric, c.baseline, c.samples), tone="muted"),
                Cell(words.value(c.metric, c.candidate, c.samples)),
                Cell(words.change(c.metric, c.delta, c.samples), tone="worse"),
                count_cell(c.samples),
            ]
            for name, c in compared.regressions
        ]
        title = words("rank.regressions_title", rival=rival.title, leader=leader.title)
        return Table(title, columns, rows).cut(_MOST_PLACES, words).without_empty_columns()

    @cached_property
    def _other_keys(self) -> list[str]:
        leader = self.ranking.leader.overall
        return [key for key in self.task.in_trends if key != self.key and leader.value(key) is not None][:7]

    def other_metrics(self) -> Table:
        words, keys, shown = self.words, self._other_keys, self.ranking.candidates[:_MOST_LISTED]
        by_metric = (self._values([each.overall for each in shown], key) for key in keys)
        rows = list(zip(map(self._name, shown), *by_metric, strict=True))
        columns = [Column(words.heading(key)) for key in keys]
        return self._table(words("label.other_metrics"), columns, rows, words("rank.other_metrics_note"))

    @property
    def metric_keys(self) -> list[str]:
        """All the metrics that the tables show."""
        in_places = (key for closeup in self.ranking.closeups for _, key in self._places(closeup))
        return list(dict.fromkeys((self.key, *self._other_keys, *in_places)))

    def _places(self, closeup: Closeup) -> list[tuple[Where, str]]:
        return [
            (where, key)
            for by, key in self.task.in_heat_maps
            for where, metric in closeup.places
            if metric == key and (where.class_name is not None) == (by == "classes")
        ]

    def confusion_grids(self) -> Iterator[Grid]:
        """The confusion tables of the first few candidates, over all folds."""
        words, positive = self.words, self.ranking.leader.runs[0].criteria.positive
        for closeup in self.ranking.closeups:
            for candidate, confusion in closeup.confusions.items():
                names, cells = confusion.classes[:: 1 if positive is None else -1], confusion.cells()
                if len(names) > MOST_CLASSES_IN_A_GRID:
                    continue
                actual = (name for name in names if name != NO_ANSWER_NAME)
                counts = [[cells.get((true, predicted), 0) for predicted in names] for true in actual]
                title = words.short_name(candidate, 30)
                if len(self.ranking.test_sets) > 1:
                    title = words("join.labelled", label=self.set_label(closeup.test_set), text=title)
                labels = [class_label(name, positive, words) for name in names]
                yield Grid(title, labels, grid_cells(counts, counts, self.task.cells, words))

    def by_place(self) -> Iterator[Table]:
        """For each test set, the classes and slices in which the first few differ most."""
        words = self.words
        for closeup in self.ranking.closeups:
            every, values = self._places(closeup), closeup.places
            widest = sorted(
                every, key=lambda place: min(values[place].values()) - max(values[place].values())
            )
            shown = set(widest[:_MOST_PLACES])
            names = [name for name in self.ranking.finalists if any(name in values[place] for place in every)]
            rows = [
                self._place_row(*place, [values[place].get(name) for name in names])
                for place in every
                if place in shown
            ]
            if not rows:
                continue
            columns = [Column(words("label.where"), "text"), *map(self._column, names)]
            title = self.set_label(closeup.test_set) if len(self.ranking.test_sets) > 1 else ""
            cut = words("rank.places_cut", shown=len(rows), count=len(every))
            yield Table(title, columns, rows, footnote=cut if len(rows) < len(every) else "")

    def _place_row(self, where: Where, key: str, values: Sequence[float | None]) -> list[Cell]:
        words = self.words
        best = max((value for value in values if value is not None), key=METRICS[key].gain)
        return [
            Cell(words("join.labelled", label=words.place(where), text=words.short(key))),
            *(
                Cell(text, tone="strong" if value == best else None)
                for value, text in zip(values, words.values(key, values, 1000), strict=True)
            ),
        ]

    def runs(self) -> Table:
        """What each candidate is made of, where the standings do not show it."""
        words, ranking = self.words, self.ranking
        params = [name for name in ranking.differing_params if name not in self._params_as_columns]
        if not (params or ranking.by):
            return Table("", [], [])

        def listed(texts: list[str]) -> Cell:
            return Cell(words("join.list").join(words.first(texts, _MOST_LISTED)))

        rows = [
            [
                self._name(each),
                listed(
                    [
                        f"{shortened(name, 30)} = {_param(each.params[name])}"
                        for name in params
                        if name in each.params
                    ]
                ),
                listed([words.short_name(run.name, 40) for run in each.runs if ranking.by]),
            ]
            for each in ranking.candidates[:_MOST_IN_DETAIL]
        ]
        columns = [Column(words("rank.params"), "prose"), Column(words("history.runs"), "prose")]
        return self._table(words("rank.made_of"), columns, rows).without_empty_columns()


def _param(value: ParamValue) -> str:
    """A parameter's value, with only four digits of a number that a sweep drew at random."""
    text = param_text(value)
    number = parse_number(text) if "." in text and len(text) > 10 else None
    return shortened(text, 24) if number is None else f"{number:.4g}"


def _bar(axis: Axis, estimate: Estimate, repeats: Sequence[float], leader: float | None) -> Bar | None:
    def place(value: float | None) -> float | None:
        return None if value is None else float(axis.place(value))

    if estimate.value is None:
        return None
    dots = tuple(axis.place(repeats).tolist())
    return Bar(
        float(axis.place(estimate.value)), place(estimate.low), place(estimate.high), place(leader), dots
    )
