"""One run's report."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from reporter.analysis.evaluation import Evaluation
from reporter.measure.metrics.base import applicable
from reporter.measure.tasks import METRICS
from reporter.render.colours import DASHES, SERIES
from reporter.render.figures import detection, scores
from reporter.render.figures.chart import Chart, HeatMap
from reporter.render.tables import Table
from reporter.render.targets import SamplesOf
from reporter.render.text import excerpt, shortened
from reporter.render.views import run_tables, sampling, search
from reporter.render.views.base import Headline, Style, View, day, names_in, title_of
from reporter.render.views.false_wakes import false_wakes_table
from reporter.render.views.grids import Grid, commonest_mistakes_table, confusion_grid
from reporter.render.views.provenance import decision_text, methods_text, provenance, provenance_table
from reporter.render.views.slider import slider_data, slider_readout
from reporter.render.views.tasks import presentation_of
from reporter.render.views.values import first_figures, values_table

_MOST_CLASSES_IN_A_BRIEF_GRID = 6


class RunView(View):
    kind = "run"

    def __init__(self, evaluation: Evaluation, style: Style) -> None:
        super().__init__(evaluation, style.about(evaluation.run))
        self.evaluation, self.run, self.card = evaluation, evaluation.run, evaluation.card
        self.task = presentation_of(self.run)

    @property
    def heading(self) -> str:
        return title_of(self.run)

    @property
    def subject(self) -> str:
        if self.evaluation.primary is None:
            text = self.words(
                "join.aside", text=first_figures(self.run, self.words), aside=self.words("reported.mark")
            )
            return self.words("join.labelled", label=self.heading, text=text)
        keys = self.evaluation.primary, *self.task.in_subject
        known = [key for key in dict.fromkeys(keys) if self.card.metrics[key].value is not None]
        results = self.words("join.comma").join(
            f"{self.words.short(key)} {self._value(key)}" for key in known
        )
        return self.words("join.labelled", label=self.heading, text=results)

    def _value(self, key: str) -> str:
        return self.words.value(key, self.card.metrics[key].value, self.card.samples)

    @property
    def facts(self) -> list[tuple[str, str]]:
        words, run, has_samples = self.words, self.run, not self.run.is_reported
        facts = {
            "label.run": run.path if self.style.title else None,
            "label.test_set": shortened(run.dataset or "", 80),
            "label.file": ""
            if run.dataset or run.source.format == "frame"
            else shortened(run.source.name, 80),
            "label.based_on" if self.is_grouped else "label.samples": sampling.samples_text(self.card, words)
            if has_samples
            else None,
            "label.evaluated": day(run.evaluated_at),
            "provenance.positive": run.criteria.positive and shortened(run.criteria.positive),
            "provenance.decision": decision_text(run, self.card, words) if has_samples else None,
        }
        return [(words(key), text) for key, text in facts.items() if text] + sampling.weight_facts(
            self.card, words
        )

    @property
    def is_grouped(self) -> bool:
        return self.card.sampling.groups is not None

    @property
    def interval_note(self) -> str:
        return sampling.interval_note(self.card, self.words)

    @property
    def assumption(self) -> str:
        return self.words("reported.assumed") if self.run.is_reported else super().assumption

    @property
    def lead(self) -> list[str]:
        note = [excerpt(self.run.note, 600)] if self.run.note else []
        if self.run.is_reported:
            return [self.words("reported.lead", figures=first_figures(self.run, self.words)), *note]
        sentences = [*self.task.lead(self.run, self.card, self.words)]
        sentences += (self.words(f"run.{key}", share=self._value(key)) for key in self._troubles)
        sentences += [self.words("run.weighted")] * (self.card.sampling.weights is not None)
        sentences += search.spot_sentences(self.evaluation.weak_spots, self.evaluation.search, self.words)
        counting = self.task.counting_rule(self.card, self.words)
        return [self.words.sentences(sentences), *note, *filter(None, [counting])]

    @cached_property
    def _shown_keys(self) -> list[str]:
        metrics = applicable(self.card.metrics)
        return [key for key, estimate in metrics.items() if estimate.value or not METRICS[key].only_if_any]

    @property
    def _troubles(self) -> list[str]:
        return [key for key in self._shown_keys if METRICS[key].only_if_any]

    @property
    def headline_keys(self) -> list[str]:
        if not self._shown_keys:
            return []
        usual = [key for key in self.task.headline(self.run, self.card) if key in self._shown_keys]
        return [*usual[: 6 - len(self._troubles)], *self._troubles]

    @property
    def headline(self) -> list[Headline]:
        words, card = self.words, self.card
        return [
            Headline(words.name(key), self._value(key), words.interval(key, card.metrics[key], card.samples))
            for key in self.headline_keys
        ]

    @property
    def front_figure(self) -> str | None:
        """The curve beside the confusion table, if there is room for one."""
        has_room = self.grid.fits_half_a_page if self.grid else "confusion" in self.figures
        wanted = self.task.front_figure(self.run, self.card), "roc"
        return next((name for name in wanted if has_room and name in self.figures), None)

    @cached_property
    def grid(self) -> Grid | None:
        return None if self.run.is_reported else confusion_grid(self.run, self.card, self.words)

    @property
    def _main_keys(self) -> list[str]:
        keys = (*self.task.main_metrics(self.run, self.card), *self._troubles) if self._shown_keys else ()
        return [key for key in keys if key in self._shown_keys]

    def metrics_table(self) -> Table:
        return run_tables.metrics_table(
            self.evaluation, self._main_keys, self.words("run.metrics"), self.words
        )

    def other_metrics_table(self) -> Table:
        keys = [key for key in self._shown_keys if key not in self._main_keys]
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
        columns, rows = run_tables.mistakes_table(answers, criteria.positive, criteria.slices, words)
        kind = "some_errors" if mistakes[0].score is None else "confident_errors"
        note = words(f"run.{kind}_note", shown=len(rows), count=self.card.wrong)
        whole = SamplesOf(self.run, errors=True)
        return Table(
            words(f"run.{kind}"), columns, rows, note, sortable=True, whole=whole
        ).without_empty_columns()

    def detail_tables(self) -> list[Table]:
        origin = provenance_table(self.run, None if self.run.is_reported else self.card, self.words)
        return [
            table
            for table in (origin, run_tables.deliveries_table(self.evaluation.deliveries, self.words))
            if table
        ]

    def brief_tables(self) -> list[Table]:
        keys = list(dict.fromkeys((*self._main_keys, *["min_dcf"] * bool(self.evaluation.details.curve))))
        tables = [run_tables.metrics_table(self.evaluation, keys, self.words("run.metrics"), self.words)]
        tables += [self.spots_table(), self.values_table()]
        if self.grid is not None and len(self.grid.names) <= _MOST_CLASSES_IN_A_BRIEF_GRID:
            tables.append(self.grid.as_table(self.words))
        if self.task.leads_with_classes:
            tables.append(self.classes_table())
        tables += [*self.slice_tables(), self.operating_table(), self.false_wakes_table(), self.scope_table()]
        return [table for table in tables if table]

    def _figures(self) -> dict[str, Chart | HeatMap | None]:
        words, card, details = self.words, self.card, self.evaluation.details
        threshold = card.threshold.value if card.threshold else None
        figures: dict[str, Chart | HeatMap | None] = {
            "confusion": scores.confusion_heat_map(card.confusion, words) if card.confusion.classes else None
        }
        if details.curve is not None and details.histogram is not None:
            traces = [
                detection.Trace(
                    details.curve.roc,
                    counts=card.totals,
                    eer=card.metrics["eer"].value,
                    hours=details.curve.hours,
                )
            ]
            figures |= {
                "roc": detection.roc_chart(traces, words),
                "trade_off": detection.trade_off_chart(traces, words, det_axes=self.style.settings.det_axes),
                "error_rates": scores.error_rates_chart(details.curve, details.histogram, threshold, words),
                "per_hour": detection.per_hour_chart(traces, words),
                "precision_recall": detection.precision_recall_chart(traces, words),
            }
        if details.class_curves:
            curves = zip(details.class_curves.items(), SERIES, DASHES, strict=False)
            traces = [
                detection.Trace(roc, shortened(name, 24), colour, dashes, card.per_class[name].totals)
                for (name, roc), colour, dashes in curves
            ]
            every = len(traces) == len(card.weakest_classes())
            figures["roc"] = detection.roc_chart(traces, words, "class_roc" if every else "weakest_roc")
            if "average_precision" in self.task.in_class_table:
                key = "class_precision" if every else "weakest_precision"
                figures["precision_recall"] = detection.precision_recall_chart(traces, words, key)
        if details.histogram is not None:
            figures["scores"] = scores.distribution_chart(details.histogram, threshold, words)
        if self.evaluation.calibration and self.evaluation.task:
            figures["calibration"] = scores.calibration_chart(
                self.evaluation.calibration, self.evaluation.task, words
            )
        return figures

    def slider(self) -> dict[str, Any] | None:
        return slider_data(self.evaluation, self.figures, self.words)

    def slider_readout(self) -> list[tuple[str, str, str]]:
        return slider_readout(self.evaluation, self.words)

    def provenance(self) -> list[tuple[str, str]]:
        if self.run.is_reported:
            return provenance(self.run, None, self.words)
        used = ((key, self.card.metrics[key].method) for key in self._shown_keys)
        methods = self.words("provenance.intervals"), methods_text(used, self.words)
        return [*provenance(self.run, self.card, self.words), methods]

    def terms(self) -> list[tuple[str, str]]:
        if self.run.is_reported:
            return self.glossary(self.run.values, ["reported"])
        terms = [
            "tp",
            "fn",
            "fp",
            "tn",
            *(["threshold"] if self.card.threshold or self.card.has_own_thresholds else []),
        ]
        terms += [*(["roc"] if "roc" in self.figures else []), "interval", *sampling.terms(self.card)]
        terms += self.task.own_terms
        return self.glossary(dict.fromkeys((*self.task.class_terms_in_run, *self._shown_keys)), terms)

    def essential_names(self) -> Iterable[str]:
        places = [part.where for part in self.evaluation.slices]
        places += (spot.where for spot in self.evaluation.weak_spots)
        return *self.card.per_class, *names_in(places), self.run.path, *self.run.values
