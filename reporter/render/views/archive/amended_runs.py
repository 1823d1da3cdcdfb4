"""A test set's runs after they were amended together, and the verdicts that this changed."""

from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.labels.verdicts import AmendedRuns
from reporter.render.tables import Cell, Column, Table, name_cell
from reporter.render.views.archive.listing import ListingView
from reporter.render.views.base import Style
from reporter.render.views.parts.conclusion import verdict_cell


class AmendedRunsView(ListingView):
    kind = "amended"

    def __init__(self, amended: AmendedRuns, style: Style) -> None:
        super().__init__(amended, style)
        self.amended = amended

    @property
    def heading(self) -> str:
        words, amended = self.words, self.amended
        if not amended.amended:
            return words("rejudged.title_untouched")
        runs = words("rejudged.runs", count=amended.amended)
        if not amended.verdicts:
            return runs
        key = "rejudged.title" if amended.changed else "rejudged.title_unchanged"
        return words(key, runs=runs, count=len(amended.changed))

    @property
    def lead(self) -> list[str]:
        words, amended = self.words, self.amended
        if not (amended.amended and amended.verdicts):
            return []
        sentences = [words("rejudged.pairs", count=len(amended.verdicts))]
        if len(amended.verdicts) < amended.pairs:
            sentences.append(words("rejudged.cut", count=amended.pairs - len(amended.verdicts)))
        return [words.sentences(sentences)]

    def main_tables(self) -> list[Table]:
        return list(filter(None, [self._changed_table(), *super().main_tables()]))

    def _changed_table(self) -> Table:
        words = self.words.among(entry.run.name for entry in self.amended.entries)
        columns = [
            Column(words("label.run"), "text"),
            Column(words("rejudged.before"), "verdict"),
            Column(words("rejudged.after"), "verdict"),
        ]

        def cell(conclusion: Conclusion) -> Cell:
            return verdict_cell(conclusion, words.about(conclusion.candidate))

        rows = [
            [name_cell(each.after.candidate.name, words), cell(each.before), cell(each.after)]
            for each in self.amended.changed
        ]
        return Table(words("rejudged.changed"), columns, rows)
