"""The tables and charts behind a run's first page."""

from functools import cached_property

from reporter.analysis.evaluation import Evaluation
from reporter.measure.metrics.base import applicable
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Where
from reporter.render.charts import detection, scores
from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.charts.costs import cost_chart
from reporter.render.colours import DASHES, SERIES
from reporter.render.tables import Table
from reporter.render.targets import SamplesOf
from reporter.render.views.base import Style, glossary
from reporter.render.views.parts import sampling, search
from reporter.render.views.parts.grids import Grid, commonest_mistakes_table, confusion_grid
from reporter.render.views.parts.mistakes import columns_named, mistakes_table
from reporter.render.views.parts.provenance import methods_text, provenance, provenance_table
from reporter.render.views.parts.values import values_table
from reporter.render.views.run import tables as run_tables
from reporter.render.views.run.error_sources import sources_table
from reporter.render.views.run.false_wakes import false_wakes_table
from reporter.render.views.tasks import presentation_of

_MOST_CLASSES_IN_A_BRIEF_GRID = 6


class RunEvidence:
    def __init__(self, evaluation: Evaluation, style: Style) -> None:
        self.evaluation, self.run, self.card = evaluation, evaluation.run, evaluation.card
        self.style, self.words, self.task = style, style.words, presentation_of(evaluation.run)

    @property
    def counting_rule(self) -> str | None:
        return None if self.run.is_reported else self.task.counting_rule(self.card, self.words)

    @cached_property
    def shgiven_keys(self) -> list[str]:
        metrics = applicable(self.card.metrics)
        return [key for key, estimate in metrics.items() if estimate.value or not METRICS[key].only_if_any]

    @property
    def trouble_keys(self) -> list[str]:
        """The metrics that are shown only when they are not zero, such as the share left unanswered."""
        return [key for key in self.shgiven_keys if METRICS[key].only_if_any]

    @property
    def _main_keys(self) -> list[str]:
        keys = (
            ("cost", *self.task.main_metrics(self.run, self.card), *self.trouble_keys)
            if self.shgiven_keys
            else ()
        )
        return [key for key in keys if key in self.shgiven_keys]

    @property
    def found_places(self) -> list[Where]:
        return [spot.where for spot in self.evaluation.weak_spots] + [
            source.where for source in self.evaluation.error_sources
        ]

    def main_tables(self) -> list[Table]:
        keys = self._main_keys
        if self.evaluation.details.curve and "min_dcf" not in keys:
            keys.append("min_dcf")
        tables = [run_tables.metrics_table(self.evaluation, keys, self.words("run.metrics"), self.words)]
        tables += [self.spots_table(), self.sources_table(), self.values_table()]
        if self.grid is not None and len(self.grid.names) <= _MOST_CLASSES_IN_A_BRIEF_GRID:
            tables.append(self.grid.as_table(self.words))
        if self.task.leads_with_classes:
            tables.append(self.classes_table())
        tables += [*self.slice_tables(), self.operating_table(), self.false_wakes_table(), self.scope_table()]
        return [table for table in tables if table]

    def detail_tables(self) -> list[Table]:
        origin = provenance_table(self.run, None if self.run.is_reported else self.card, self.words)
        return [
            table
            for table in (origin, run_tables.deliveries_table(self.evaluation.deliveries, self.words))
            if table
        ]

    @cached_property
    def grid(self) -> Grid | None:
        return None if self.run.is_reported else confusion_grid(self.run, self.card, self.words)

    def metrics_table(self) -> Table:
        return run_tables.metrics_table(
            self.evaluation, self._main_keys, self.words("run.metrics"), self.words
        )

    def other_metrics_table(self) -> Table:
        keys = [key for key in self.shgiven_keys if key not in self._main_keys]
        return run_tables.metrics_table(self.evaluation, keys, self.words("label.other_metrics"), self.words)

    def values_table(self) -> Table:
        return values_table(self.run, self.words)

    def classes_table(self) -> Table:
        return run_tables.classes_table(self.evaluation, self.words)

    def all_classes_table(self) -> Table:
        return run_tables.all_classes_table(self.evaluation, self.words)

    def more_class_tables(self) -> list[Table]:
        return self.task.more_class_tables(self.card, self.words)

    def commonest_mistakes_table(self) -> Table:
        return commonest_mistakes_table(self.run, self.card.confusion, self.words)

    def slice_tables(self) -> list[Table]:
        return run_tables.slice_tables(self.evaluation, self.words)

    def spots_table(self) -> Table:
        return search.spots_table(self.run, self.evaluation.weak_spots, self.words)

    def sources_table(self) -> Table:
        return sources_table(self.run, self.evaluation.error_sources, self.words)

    def scope_table(self) -> Table:
        return search.scope_table(self.evaluation.search, self.evaluation.weak_spots, self.words)

    def groups_table(self) -> Table:
        return sampling.groups_table(self.evaluation, self.words)

    def operating_table(self) -> Table:
        return run_tables.operating_table(self.evaluation, self.words)

    def false_wakes_table(self) -> Table:
        return false_wakes_table(self.evaluation, self.words)

    def mistakes_table(self) -> Table:
        words, criteria, mistakes = self.words, self.run.criteria, self.evaluation.mistakes
        if self.run.source.format == "confusion" or not mistakes:
            return Table("", [], [])
        answers = [(words("confusion.predicted"), mistakes)]
        first = [*columns_named(self.found_places), *criteria.slices]
        columns, rows = mistakes_table(answers, criteria.positive, first, words)
        kind = "some_errors" if mistakes[0].score is None else "confident_errors"
        note = words(f"run.{kind}_note", shown=len(rows), count=self.card.wrong)
        whole = SamplesOf(self.run, errors=True)
        return Table(
            words(f"run.{kind}"), columns, rows, note, sortable=True, whole=whole
        ).without_empty_columns()

    def charts(self) -> dict[str, Chart | HeatMap | None]:
        words, card, details = self.words, self.card, self.evaluation.details
        threshold = card.threshold.value if card.threshold else None
        charts: dict[str, Chart | HeatMap | None] = {
            "confusion": scores.confusion_heat_map(card.confusion, words) if card.confusion.classes else None
        }
        if details.curve is not None and details.histogram is not None:
            traces = [
                detection.Trace(
                    details.curve.roc,
                    counts=card.totals,
                    eer=card.metrics["eer"].value,
                    hours=details.curve.hours,
                    prevalence=self.run.criteria.prevalence,
                )
            ]
            charts |= {
                "roc": detection.roc_chart(traces, words),
                "trade_off": detection.trade_off_chart(traces, words, det_axes=self.style.settings.det_axes),
                "error_rates": scores.error_rates_chart(details.curve, details.histogram, threshold, words),
                "per_hour": detection.per_hour_chart(traces, words),
                "precision_recall": detection.precision_recall_chart(traces, words),
            }
            if card.no_model is not None:
                charts["cost"] = cost_chart([("", details.curve)], card.no_model.cost, words)
        if details.class_curves:
            curves = zip(details.class_curves.items(), SERIES, DASHES, strict=False)
            traces = [
                detection.Trace(roc, words.called(name, 24), colour, dashes, card.per_class[name].totals)
                for (name, roc), colour, dashes in curves
            ]
            every = len(traces) == len(card.weakest_classes())
            charts["roc"] = detection.roc_chart(traces, words, "class_roc" if every else "weakest_roc")
            if "average_precision" in self.task.in_class_table:
                key = "class_precision" if every else "weakest_precision"
                charts["precision_recall"] = detection.precision_recall_chart(traces, words, key)
        if details.histogram is not None:
            charts["scores"] = scores.distribution_chart(details.histogram, threshold, words)
        if self.evaluation.calibration and self.evaluation.task:
            charts["calibration"] = scores.calibration_chart(
                self.evaluation.calibration, self.evaluation.task, words
            )
        return charts

    def provenance(self) -> list[tuple[str, str]]:
        if self.run.is_reported:
            return provenance(self.run, None, self.words)
        used = ((key, self.card.metrics[key].method) for key in self.shgiven_keys)
        methods = self.words("provenance.intervals"), methods_text(used, self.words)
        return [*provenance(self.run, self.card, self.words), methods]

    def terms(self) -> list[tuple[str, str]]:
        if self.run.is_reported:
            return glossary(self.words, self.run.values, ["reported"])
        terms, details = ["tp", "fn", "fp", "tn"], self.evaluation.details
        if self.card.threshold or self.card.has_own_thresholds:
            terms.append("threshold")
        if details.curve or details.class_curves:
            terms.append("roc")
        terms += ["interval", *sampling.terms(self.card), *self.task.extra_terms]
        return glossary(self.words, dict.fromkeys((*self.task.class_terms_in_run, *self.shgiven_keys)), terms)
