"""A page of the samples behind a count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reporter.analysis.selection import Selection, Shown
from reporter.measure.mistakes import Mistake
from reporter.model.checks import several
from reporter.model.run import Run
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import shortened
from reporter.render.views.parts.grids import class_label
from reporter.render.views.run.tables import score_cell
from reporter.render.words import Words

_COLUMNS_ALONE = 3
_MOST_COLUMNS = 20
_LONGEST_TEXT = 2000
_PROSE = 40


@dataclass(frozen=True)
class SamplesView:
    """Of `count` samples, these are `shown`. With a `baseline`, they changed since that run."""

    run: Run
    baseline: Run | None
    fixed: bool
    selection: Selection
    count: int
    shown: Sequence[Shown]
    words: Words

    @property
    def title(self) -> str:
        kind = "errors" if self.selection.errors else "all"
        if self.baseline is not None:
            kind = "fixed" if self.fixed else "broken"
        names = {
            "new": shortened(self.run.name),
            "old": shortened(self.baseline.name if self.baseline else ""),
        }
        for error, name in (("missed", self.selection.missed), ("added", self.selection.added)):
            if self.baseline is not None and name is not None:
                wrong, right = (names["old"], names["new"]) if self.fixed else (names["new"], names["old"])
                return self.words(
                    f"samples.title_{error}",
                    count=self.count,
                    wrong=wrong,
                    right=right,
                    name=shortened(name, 40),
                )
        return self.words(f"samples.title_{kind}", count=self.count, **names)

    @property
    def facts(self) -> Iterator[tuple[str, str]]:
        words, selection, criteria = self.words, self.selection, self.run.criteria
        classes = {
            "confusion.actual": selection.actual,
            "confusion.predicted": selection.predicted,
            "samples.missed": selection.missed,
            "samples.added": selection.added,
        }
        for key, name in classes.items():
            if name is not None:
                yield words(key), class_label(name, criteria.positive, words)
        for condition in several(selection.where):
            yield words("label.where"), shortened(condition, 80)

    @property
    def note(self) -> str:
        words = self.words
        notes = [words("samples.legend" if self.shown else "samples.none")]
        if self.shown and self.baseline is None and not self.selection.errors:
            notes += [words("samples.errors_first")] * (len({each.is_right for each in self.shown}) > 1)
        if any(each.now.score is not None for each in self.shown):
            notes.append(words("samples.by_confidence"))
        if (more := len(self._kept) - _MOST_COLUMNS) > 0:
            notes.append(words("samples.more_columns", count=more))
        return words.sentences(filter(None, notes))

    def table(self) -> Table:
        """A few kept columns stand alone. The others share one, so that the table fits the page."""
        words, first = self.words, self.shown[0].now
        kept = self._kept[:_MOST_COLUMNS]
        alone = kept if len(kept) <= _COLUMNS_ALONE + 1 else kept[:_COLUMNS_ALONE]
        runs = [self.baseline, self.run] if self.baseline else []
        titles = [words("samples.said_by", run=shortened(run.name, 20)) for run in runs]
        columns = [
            Column(words("label.row"), "word") if first.id is None else Column(words("label.id"), "text"),
            Column(words("confusion.actual"), "text"),
            *(Column(title, "text") for title in titles or [words("confusion.predicted")]),
            *(Column(shortened(name, 30), "prose" if self._is_prose(name) else "text") for name in alone),
            Column(words("samples.other_columns"), "prose"),
        ]

        def others(own: Mistake) -> str:
            filled = (name for name in kept[len(alone) :] if own.columns[name])
            return words("join.list").join(
                f"{shortened(name, 30)}={shortened(own.columns[name], 200)}" for name in filled
            )

        rows = [
            [
                Cell(shortened(each.now.id or words("search.row", row=each.now.row), 200)),
                Cell(shortened(each.now.label, 200) or words("samples.no_class")),
                *([self._answer(each.before, each.was_right)] if each.before else []),
                self._answer(each.now, each.is_right),
                *(Cell(shortened(each.now.columns[name], _LONGEST_TEXT)) for name in alone),
                Cell(others(each.now), tone="muted"),
            ]
            for each in self.shown
        ]
        return Table("", columns, rows).without_empty_columns()

    @property
    def _kept(self) -> list[str]:
        """Slices first, then long texts, which may be the sample itself."""
        names = self.shown[0].now.columns if self.shown else {}
        return sorted(
            names, key=lambda name: (name not in self.run.criteria.slices, not self._is_prose(name))
        )

    def _is_prose(self, name: str) -> bool:
        return any(len(each.now.columns[name]) > _PROSE for each in self.shown)

    def _answer(self, answer: Mistake, is_right: bool) -> Cell:
        words, name = self.words, answer.predicted
        text = (
            class_label(name, self.run.criteria.positive, words)
            if len(name) <= _PROSE
            else shortened(name, 200)
        )
        sign, tone = ("✓", None) if is_right else ("✗", "worse")
        return Cell(f"{sign} {text}", score_cell(answer).text, tone=tone)
