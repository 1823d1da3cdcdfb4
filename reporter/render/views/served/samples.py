"""A page of the samples behind a count."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.selection import ListedSample, Selected, Selection
from reporter.measure.mistakes import Mistake
from reporter.model.amendment import Amendment
from reporter.model.checks import several
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import HOLDS
from reporter.model.run import Run
from reporter.options import DESCRIBING
from reporter.render import numbers
from reporter.render.tables import Cell
from reporter.render.text import width
from reporter.render.views.parts.grids import class_label
from reporter.render.views.parts.mistakes import score_cell
from reporter.render.views.served.texts import SampleText
from reporter.render.words import Words

_COLUMNS_ALONE = 4
_DETAILS_UNFOLDED = 8
_WIDEST_IN_A_COLUMN = 30
_FALSE_WAKES = "false_wake_seconds"

NamedTexts = list[tuple[str, SampleText]]


@dataclass(frozen=True)
class SampleRow:
    """One sample.

    Its `answers` and a few short `cells` stand in the table's columns, and the rest under them.
    `false_wakes` are the seconds at which a stream fired, each with its time as text.
    """

    name: SampleText
    label: str
    answers: list[Cell]
    cells: list[SampleText]
    texts: NamedTexts
    details: NamedTexts
    folded_details: NamedTexts
    false_wakes: list[tuple[float, str]]


@dataclass(frozen=True)
class SamplesView:
    """Some of the `selected` samples of the run `new`. They may have broken since `old`, or been `fixed`.

    The `file_names` stand under their players, and so need no column.
    """

    selected: Selected
    selection: Selection
    listed: Sequence[ListedSample]
    words: Words
    old: str
    new: str
    fixed: bool
    file_names: Collection[str] = ()

    @property
    def count(self) -> int:
        return len(self.selected.rows)

    @property
    def title(self) -> str:
        words, selection = self.words, self.selection
        wrong, right = (self.old, self.new) if self.fixed else (self.new, self.old)
        for error, name in (("missed", selection.missed), ("added", selection.added)):
            if name is not None and name == self.selected.run.criteria.positive:
                key = f"samples.title_{error}_positives{'_since' if self.old else ''}"
                return words(key, count=self.count, wrong=wrong, right=right)
            if name is not None and self.old:
                named = words.called(name, 40)
                return words(f"samples.title_{error}", count=self.count, wrong=wrong, right=right, name=named)
        if not self.old:
            key = "samples.title_errors" if selection.errors else "samples.title_all"
            return words(key, count=self.count, new=self.new)
        key = "samples.title_fixed" if self.fixed else "samples.title_broken"
        return words(key, count=self.count, old=self.old, new=self.new)

    def reasons_for_other_counts(self, recorded: Sequence[Run], threshold: str | None) -> list[str]:
        """Why these samples may not be those that a report on the `recorded` runs counted."""
        words, reasons = self.words, []
        if threshold and any(run.criteria.threshold != ThresholdRule.parse(threshold) for run in recorded):
            reasons.append(words("samples.other_threshold"))
        changed = [
            replace(run, amendments=tuple(filter(_may_change_counts, run.amendments))) for run in recorded
        ]
        if notices := words.notices(about_amended_runs(changed)):
            reasons.append(words.sentences((*notices, words("samples.amended"))))
        return reasons

    @property
    def note(self) -> str:
        words, listed = self.words, self.listed
        if not listed:
            return words("samples.none")
        notes = [words("samples.legend")]
        if not self.old and len({each.is_right for each in listed}) > 1:
            notes.append(words("samples.errors_first"))
        if len(listed) > 1 and any(each.now.score is not None for each in listed):
            notes.append(words("samples.by_confidence"))
        return words.sentences(filter(None, notes))

    @property
    def name_title(self) -> str:
        return self.words("label.row" if self.listed[0].now.id is None else "label.id")

    @property
    def answer_titles(self) -> list[str]:
        if not self.old:
            return [self.words("confusion.predicted")]
        return [self.words("samples.said_by", run=name) for name in (self.old, self.new)]

    @property
    def cell_titles(self) -> list[str]:
        return [self.words.called(name, _WIDEST_IN_A_COLUMN) for name in self._alone]

    def row(self, sample: ListedSample) -> SampleRow:
        words, now, sought = self.words, sample.now, self._sought
        texts: NamedTexts = []
        details: NamedTexts = []
        for name, cell in now.columns.items():
            if cell and name not in (*self._alone, _FALSE_WAKES) and cell not in self.file_names:
                named = words.called(name, _WIDEST_IN_A_COLUMN), SampleText.of(cell, sought)
                (texts if name in self._long else details).append(named)
        details.sort(key=lambda named: not named[1].has_match)
        answers = [self._answer(sample.before, sample.was_right)] if sample.before else []
        seconds = map(float, now.columns.get(_FALSE_WAKES, "").split())
        return SampleRow(
            SampleText.of(now.id or words("search.row", row=now.row), sought),
            self._class_text(now.label) if now.label else words("samples.no_class"),
            [*answers, self._answer(now, sample.is_right)],
            [SampleText.of(now.columns[name], sought) for name in self._alone],
            texts,
            details[:_DETAILS_UNFOLDED],
            details[_DETAILS_UNFOLDED:],
            [(second, numbers.clock(second)) for second in seconds],
        )

    @cached_property
    def _sought(self) -> list[str]:
        conditions = several(self.selection.where)
        held = (phrase for text in conditions for phrase in re.findall(rf"{HOLDS}([^,\]]+)", text))
        return [*self.selection.phrases, *(word for phrase in held for word in phrase.split())]

    def _cells(self, name: str) -> Iterator[str]:
        return (each.now.columns[name] for each in self.listed)

    @cached_property
    def _long(self) -> set[str]:
        """The columns that hold running text."""
        return {name for name in self.listed[0].now.columns if not all(map(_is_short, self._cells(name)))}

    @cached_property
    def _alone(self) -> list[str]:
        """The short columns that have one of their own in the table, slices first."""
        columns, slices = self.listed[0].now.columns, self.selected.run.criteria.slices
        short = [
            name
            for name in columns
            if name not in (*self._long, _FALSE_WAKES)
            and any(cell and cell not in self.file_names for cell in self._cells(name))
        ]
        return sorted(short, key=lambda name: name not in slices)[:_COLUMNS_ALONE]

    def _class_text(self, name: str) -> str:
        return class_label(name, self.selected.run.criteria.positive, self.words) if _is_short(name) else name

    def _answer(self, answer: Mistake, is_right: bool) -> Cell:
        sign, tone = ("✓", None) if is_right else ("✗", "worse")
        return Cell(f"{sign} {self._class_text(answer.predicted)}", score_cell(answer).text, tone=tone)


def _may_change_counts(amendment: Amendment) -> bool:
    return any(
        each.what.partition(".")[0] not in (*DESCRIBING, "param", "value") for each in amendment.changed
    )


def _is_short(text: str) -> bool:
    return width(text[: _WIDEST_IN_A_COLUMN + 1]) <= _WIDEST_IN_A_COLUMN and "\n" not in text
