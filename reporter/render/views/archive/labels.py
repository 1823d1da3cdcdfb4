"""The labels that an experiment's runs dispute."""

from collections.abc import Iterable

from reporter.analysis.labels.review import LabelReview, Suspect
from reporter.render.short_names import short_names
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.text import excerpt, is_prose, shortened
from reporter.render.views.base import Style, View
from reporter.render.words import Words

_LISTED_IN_TEXT = 15
_COLUMNS_SHOWN = 2
_RUNS_NAMED = 6
# With fewer, a list says more of the models than of the labels.
_ENOUGH_RUNS = 3


def class_text(name: str, words: Words) -> str:
    return words.called(name, 60) if name else words("disputes.no_labels")


def sample_name(suspect: Suspect, words: Words) -> str:
    return shortened(suspect.id, 60) if suspect.id else words("search.row", row=suspect.row)


class LabelsView(View):
    kind = "labels"

    def __init__(self, review: LabelReview, style: Style) -> None:
        super().__init__(review, style)
        self.review = review

    @property
    def heading(self) -> str:
        review = self.review
        key = "disputes.title" if review.disputed else "disputes.title_none"
        return self.words(key, count=review.disputed, samples=review.latest.sample_count)

    @property
    def subject(self) -> str:
        return self.words("join.labelled", label=self.review.latest.experiment, text=self.heading)

    @property
    def facts(self) -> list[tuple[str, str]]:
        words, review = self.words, self.review
        names = list(short_names(run.name for run in review.runs).values())
        runs = words("join.list").join(names) if len(names) <= _RUNS_NAMED else f"{len(names):,}"
        facts = {
            "disputes.experiment": shortened(review.latest.experiment),
            "disputes.test_set": shortened(review.dataset or ""),
            "disputes.runs": runs,
        }
        return [(words(key), text) for key, text in facts.items() if text]

    @property
    def lead(self) -> list[str]:
        return [self.finding, self.words.sentences(self.reservations)]

    @property
    def finding(self) -> str:
        words, review, runs = self.words, self.review, len(self.review.runs)
        if not review.disputed:
            return words("disputes.none", count=runs)
        sentences = [words("disputes.found", count=runs)]
        if runs > 1 and review.unanimous:
            sentences.append(words("disputes.unanimous", count=review.unanimous))
        if len(review.suspects) < review.disputed:
            sentences.append(words("disputes.cut", count=len(review.suspects)))
        return words.sentences(sentences)

    @property
    def reservations(self) -> list[str]:
        keys = ["disputes.only_a_doubt" if self.review.disputed else "disputes.may_be_unseen"]
        if len(self.review.runs) < _ENOUGH_RUNS:
            keys.append("disputes.few_runs")
        return list(map(self.words, keys))

    @property
    def next_step(self) -> str:
        return self.words("disputes.next") if self.review.disputed else ""

    @property
    def assumption(self) -> str:
        return self.words("disputes.assumed")

    def essential_names(self) -> Iterable[str]:
        return (name for each in self.review.suspects for name in (each.label, each.suggested))

    def main_tables(self) -> list[Table]:
        return list(filter(None, [self.suspects_table(_LISTED_IN_TEXT)]))

    def suspects_table(self, most: int | None = None) -> Table:
        words, review = self.words, self.review
        suspects = review.suspects[:most]
        if not suspects:
            return Table("", [], [])
        kept = list(suspects[0].columns)[:_COLUMNS_SHOWN]
        prose = [name for name in kept if any(is_prose(each.columns[name]) for each in suspects)]
        columns = [
            Column(words("label.id" if suspects[0].id else "label.row"), "text"),
            *(Column(words.called(name, 20), "prose" if name in prose else "text") for name in kept),
            Column(words("disputes.label"), "text"),
            Column(words("disputes.suggested"), "text"),
            Column(words("disputes.against")),
            Column(words("disputes.margin")),
        ]
        rows = [
            [
                Cell(shortened(each.id or f"{each.row:,}", 44)),
                *(
                    Cell(excerpt(text, 240 // len(prose)) if name in prose else shortened(text, 44))
                    for name, text in each.columns.items()
                    if name in kept
                ),
                Cell(class_text(each.label, words)),
                Cell(class_text(each.suggested, words), tone="strong"),
                Cell(
                    words("disputes.of_runs", some=each.runs_against, runs=each.runs), order=each.runs_against
                ),
                Cell(f"{each.margin:.2f}".replace("-", "−"), order=each.margin),
            ]
            for each in suspects
        ]
        basis = "probabilities" if review.with_probabilities == len(review.runs) else "both"
        note = words(f"disputes.by_{basis if review.with_probabilities else 'votes'}")
        cut = (
            words("disputes.listed", shown=len(rows), count=review.disputed)
            if len(rows) < review.disputed
            else ""
        )
        return Table(words("disputes.suspects"), columns, rows, note, sortable=True, footnote=cut)

    def commonest_table(self) -> Table:
        """The kinds of dispute that recur, which may point to an unclear rule for labelling."""
        words, commonest = self.words, self.review.commonest
        if len(commonest) < 2 or commonest[0][2] < 3:
            return Table("", [], [])
        columns = [
            Column(words("disputes.label"), "text"),
            Column(words("disputes.suggested"), "text"),
            Column(words("label.samples")),
        ]

        def side(name: str, other: str) -> Cell:
            return Cell(words.called(name) if name else words("disputes.without", name=words.called(other)))

        rows = [
            [side(label, other), side(other, label), count_cell(count)] for label, other, count in commonest
        ]
        return Table(words("disputes.commonest"), columns, rows, words("disputes.commonest_note"))
