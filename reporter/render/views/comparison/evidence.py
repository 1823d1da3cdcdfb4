"""The tables and charts behind a comparison's first page."""

from reporter.analysis.comparison.deltas import Delta
from reporter.analysis.judgement.judge import Judgement
from reporter.measure.tasks import METRICS
from reporter.render.charts import detection
from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.charts.costs import cost_chart
from reporter.render.colours import ACCENT, GREY
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.views.base import Style, glossary
from reporter.render.views.comparison import tables
from reporter.render.views.parts import sampling, search, values
from reporter.render.views.parts.grids import Grid, confusion_grid, difference_grid
from reporter.render.views.parts.mistakes import columns_named, mistakes_table
from reporter.render.views.parts.provenance import brief_provenance, methods_text
from reporter.render.views.parts.targets import TargetWording
from reporter.render.views.tasks import presentation_of


class ComparisonEvidence:
    def __init__(self, judgement: Judgement, style: Style) -> None:
        self.judgement, self.style, self.words = judgement, style, style.words
        self.comparison = comparison = judgement.comparison
        self.sides = comparison.baseline, comparison.candidate
        self.task = presentation_of(comparison.candidate.run)
        self.old, self.new = tables.run_names(comparison)
        self.has_samples = comparison.candidate.decided is not None

    @property
    def counting_rule(self) -> str | None:
        return self.task.counting_rule(self.sides[1].card, self.words) if self.has_samples else None

    @property
    def given_deltas(self) -> dict[str, Delta]:
        """The changes in figures that were given with the runs, and not measured from samples."""
        deltas = self.comparison.deltas.items()
        return {key: delta for key, delta in deltas if key not in METRICS or not self.has_samples}

    @property
    def _shgiven_keys(self) -> list[str]:
        deltas = (
            (key, delta) for key, delta in self.comparison.deltas.items() if key not in self.given_deltas
        )
        return [
            key for key, each in deltas if each.baseline or each.candidate or not METRICS[key].only_if_any
        ]

    @property
    def _main_keys(self) -> list[str]:
        usual = (
            "cost",
            *self.task.in_comparison,
            *(key for key in self._shgiven_keys if METRICS[key].only_if_any),
        )
        return [
            key
            for key in dict.fromkeys((self.comparison.primary, *usual))
            if key in self.comparison.deltas and key not in self.given_deltas
        ]

    def main_tables(self) -> list[Table]:
        candidates = (
            self.regressions_table(),
            self.deltas_table(),
            self.values_table(),
            self.changed_table(),
            self.improvements_table(),
            self.params_table(),
            self.found_table(),
            self.scope_table(),
        )
        return [table for table in candidates if table]

    def regressions_table(self, most: int = 10) -> Table:
        title = self.words("compare.regressions_title")
        return tables.findings_table(self.comparison, self.comparison.regressions, title, self.words, most)

    def found_table(self) -> Table:
        return tables.found_table(self.comparison, self.words)

    def deltas_table(self) -> Table:
        words = self.words
        note = words("compare.deltas_note", metric=words.short(self.comparison.primary))
        note = "" if self.judgement.conclusion.rests_on_given_figures else note
        return tables.deltas_table(self.comparison, self._main_keys, words("compare.deltas"), note, words)

    def values_table(self) -> Table:
        title = self.words("values.title" if self.has_samples else "compare.deltas")
        return values.deltas_table(self.given_deltas, (self.old, self.new), title, self.words)

    def all_targets_table(self) -> Table:
        targets = TargetWording(self.judgement.decision.targets, self.words, self.sides[1].card.samples)
        return targets.table().without_details()

    def changed_table(self) -> Table:
        words, comparison = self.words, self.comparison
        if comparison.fixed is None or comparison.broken is None:
            return Table("", [], [])
        rows = [
            [
                Cell(words(f"compare.{kind}")),
                count_cell(len(changed), tables.changed_samples(comparison, fixed=kind == "fixed")),
                Cell(words(f"compare.{kind}_detail"), tone="muted"),
            ]
            for kind, changed in (("fixed", comparison.fixed), ("broken", comparison.broken))
        ]
        columns = [Column("", "text"), Column(words("label.samples")), Column("", "text")]
        matched = words(f"compare.by_{comparison.pairing.by}", count=comparison.pairing.shared)
        return Table(words("page_one.changed"), columns, rows, footnote=matched + words("join.stop"))

    def improvements_table(self) -> Table:
        title = self.words("compare.improvements_title")
        return tables.findings_table(self.comparison, self.comparison.improvements, title, self.words)

    def params_table(self) -> Table:
        return tables.params_table(self.comparison, self.words)

    def grids(self) -> list[Grid]:
        if not self.has_samples:
            return []
        names = self.old, self.new
        grids = [
            confusion_grid(
                side.run, side.card, self.words, name, is_whole=not self.comparison.pairing.left_out
            )
            for side, name in zip(self.sides, names, strict=True)
        ]
        if self.comparison.pairing.is_paired:
            grids.append(
                difference_grid(self.sides[1].run, self.sides[0].card, self.sides[1].card, self.words)
            )
        return [grid for grid in grids if grid is not None]

    def breakdown_tables(self) -> list[Table]:
        return tables.breakdown_tables(self.comparison, self.words)

    @property
    def breakdown_note(self) -> str:
        notes = [self.words("compare.breakdown_note")]
        if self.comparison.shares_a_fitted_rule:
            notes.append(self.words("compare.breakdown_fitted"))
        return self.words.sentences(notes)

    def broken_table(self) -> Table:
        words, comparison, criteria = self.words, self.comparison, self.comparison.candidate.run.criteria
        pairs = comparison.worst_broken
        answers = [
            (name, [pair[side] for pair in pairs])
            for side, name in enumerate(tables.run_names(comparison, 20))
        ]
        first = [*columns_named(each.where for each in comparison.found), *criteria.slices]
        columns, rows = mistakes_table(answers, criteria.positive, first, words)
        note = words(
            "compare.broken_note",
            shown=len(rows),
            count=0 if comparison.broken is None else len(comparison.broken),
        )
        return Table(
            words("compare.broken_title"),
            columns,
            rows,
            note,
            sortable=True,
            whole=tables.changed_samples(comparison),
        ).without_empty_columns()

    def other_deltas_table(self) -> Table:
        keys = [key for key in self._shgiven_keys if key not in self._main_keys]
        title, note = self.words("label.other_metrics"), self.words("compare.other_deltas_note")
        return tables.deltas_table(self.comparison, keys, title, note, self.words)

    def scope_table(self) -> Table:
        return search.scope_table(self.comparison.search, self.comparison.found, self.words)

    def charts(self) -> dict[str, Chart | HeatMap | None]:
        words = self.words
        looks = (self.old, GREY, "6 3"), (self.new, ACCENT, "")
        traces = [
            detection.Trace(
                side.curve.roc,
                name,
                colour,
                dashes,
                side.card.totals,
                side.card.metrics["eer"].value,
                side.curve.hours,
                side.run.criteria.prevalence,
            )
            for side, (name, colour, dashes) in zip(self.sides, looks, strict=True)
            if side.curve is not None
        ]
        if not traces:
            return {}
        no_model = self.sides[1].card.no_model
        curves = [
            (name, side.curve)
            for side, name in zip(self.sides, (self.old, self.new), strict=True)
            if side.curve
        ]
        return {
            "cost": cost_chart(curves, no_model.cost, words) if no_model and len(curves) == 2 else None,
            "roc": detection.roc_chart(traces, words),
            "trade_off": detection.trade_off_chart(traces, words, det_axes=self.style.settings.det_axes),
            "per_hour": detection.per_hour_chart(traces, words),
            "precision_recall": detection.precision_recall_chart(traces, words),
        }

    def provenance(self) -> list[tuple[str, str]]:
        words = self.words
        entries = brief_provenance(
            ((side.run, side.card if self.has_samples else None) for side in self.sides), words
        )
        differences = ((key, self.comparison.deltas[key].difference) for key in self._shgiven_keys)
        used = ((key, difference.test) for key, difference in differences if difference)
        tests = methods_text(used, words)
        return [*entries, (words("provenance.tests"), tests)] if tests else entries

    def terms(self) -> list[tuple[str, str]]:
        if not self.has_samples:
            return glossary(self.words, self.comparison.deltas, ("reported", "points"))
        cells = [key for row in self.task.cells for key in row]
        by_class = self.task.class_terms_in_comparison
        return glossary(
            self.words,
            (*by_class, *self._shgiven_keys),
            (
                "points",
                "interval",
                "p",
                "regression",
                *cells,
                *self.task.extra_terms,
                *sampling.terms(self.sides[1].card),
            ),
        )
