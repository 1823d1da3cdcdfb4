"""One run's report."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from reporter.analysis.evaluation import Evaluation
from reporter.analysis.rules import COMPLEMENTS
from reporter.measure.metrics.base import applicable
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate, Where
from reporter.render.colours import DASHES, SERIES
from reporter.render.figures import detection, scores
from reporter.render.figures.bars import Bars
from reporter.render.figures.chart import Chart, HeatMap
from reporter.render.figures.costs import cost_chart
from reporter.render.tables import Table
from reporter.render.targets import SamplesOf
from reporter.render.text import excerpt, shortened
from reporter.render.views.base import Style, View, day, names_in, slice_values, title_of
from reporter.render.views.parts import bars, costs, sampling, search
from reporter.render.views.parts.error_sources import columns_named, source_sentence, sources_table
from reporter.render.views.parts.grids import Grid, commonest_mistakes_table, confusion_grid
from reporter.render.views.parts.page_one import Headline, PageOne, Section, for_one_decimal
from reporter.render.views.parts.provenance import decision_text, methods_text, provenance, provenance_table
from reporter.render.views.parts.targets import TargetWording
from reporter.render.views.parts.values import first_figures, values_table
from reporter.render.views.run import tables as run_tables
from reporter.render.views.run.answer import RunAnswer
from reporter.render.views.run.false_wakes import false_wakes_table
from reporter.render.views.run.slider import slider_data, slider_readout
from reporter.render.views.tasks import presentation_of

_MOST_CLASSES_IN_A_BRIEF_GRID = 6
_MOST_TARGETS_ON_PAGE_ONE = 6
_MOST_NUMBERS = 4
_MOST_CURVES = 3


class RunView(View):
    kind = "run"

    def __init__(self, evaluation: Evaluation, style: Style) -> None:
        places = [part.where for part in evaluation.slices]
        words = style.words.about(evaluation.run).among(evaluation.card.per_class, slice_values(places))
        super().__init__(evaluation, replace(style, words=words))
        self.evaluation, self.run, self.card = evaluation, evaluation.run, evaluation.card
        self.task = presentation_of(self.run)
        self._targets = TargetWording(evaluation.targets, self.words, for_one_decimal(self.card.samples))
        self._answer = RunAnswer(evaluation, self._targets, self.words)

    @property
    def heading(self) -> str:
        return self._answer.heading

    @property
    def tone(self) -> str | None:
        return self._answer.tone

    @property
    def next_step(self) -> str:
        return self._answer.next_step

    def targets_table(self) -> Table:
        return self._targets.table()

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
            "label.run": None if title_of(run) in self.title else run.path,
            "label.test_set": shortened(run.dataset or "", 80),
            "label.file": ""
            if run.dataset or run.source.format == "frame"
            else shortened(run.source.name, 80),
            "label.based_on" if self.is_grouped else "label.samples": sampling.samples_text(self.card, words)
            if has_samples
            else None,
            "label.evaluated": day(run.evaluated_at),
            "provenance.positive": run.criteria.positive and words.called(run.criteria.positive),
            "provenance.decision": decision_text(run, self.card, words) if has_samples else None,
        }
        return [(words(key), text) for key, text in facts.items() if text] + sampling.weight_facts(
            self.card, words
        )

    @property
    def is_grouped(self) -> bool:
        return self.card.sampling.groups is not None

    @property
    def assumption(self) -> str:
        return self.words("reported.assumed") if self.run.is_reported else super().assumption

    @property
    def lead(self) -> list[str]:
        words, priced = self.words, []
        if costs.is_priced(self.card):
            priced = list(costs.ledger_sentences(self.run.criteria, self.card, words))
        paragraphs = (*self._noticed(), *self._weaknesses()), priced, [self._note], [self.counting_rule or ""]
        return list(filter(None, map(words.sentences, paragraphs)))

    @property
    def _note(self) -> str:
        return excerpt(self.run.note or "", 600)

    @property
    def counting_rule(self) -> str | None:
        return None if self.run.is_reported else self.task.counting_rule(self.card, self.words)

    def _noticed(self) -> Iterator[str]:
        if self.run.is_reported:
            yield self.words("reported.lead", figures=first_figures(self.run, self.words))
            return
        yield from self.task.lead(self.run, self.card, self.words)
        yield from self._trouble_sentences()
        if self.card.sampling.weights is not None:
            yield self.words("run.weighted")

    def _trouble_sentences(self) -> Iterator[str]:
        return (self.words(f"run.{key}", share=self._value(key)) for key in self._troubles)

    def _weaknesses(self) -> Iterator[str]:
        if not self.run.is_reported:
            yield from self.task.weaknesses(self.card, self.words)
            yield from search.spot_sentences(self.evaluation.weak_spots, self.evaluation.search, self.words)
            if self.evaluation.error_sources and not self.evaluation.weak_spots:
                yield source_sentence(self.evaluation.error_sources[0], self.words)

    @cached_property
    def page_one(self) -> PageOne:
        words, card = self.words, self.card
        noticed = Section(words("page_one.noticed"), words.sentences(self._noticed()))
        if costs.is_priced(card):
            text = words.sentences(
                (*costs.assumptions(self.run.criteria, card, words), *self._trouble_sentences())
            )
            noticed = Section(words("page_one.in_use"), text, costs.run_ledger(self.evaluation, words))
        targets = self.targets_table().cut(_MOST_TARGETS_ON_PAGE_ONE, words)
        title = words("page_one.more_numbers" if targets else "page_one.numbers")
        sections = [
            Section(words("target.title"), table=targets),
            noticed,
            Section(title, numbers=self._numbers()),
            Section(words("page_one.weak"), words.sentences(self._weaknesses())),
            Section(words("page_one.note"), self._note),
        ]
        # Likely ranges are explained where they first stand.
        first = next((at for at, each in enumerate(sections) if each.table or each.numbers), None)
        if first is not None and self._shown_keys:
            sections[first] = replace(sections[first], note=sampling.interval_note(card, words))
        return PageOne(list(filter(None, sections)), self._front_chart)

    def _numbers(self) -> list[Headline]:
        """Those that the targets leave open. Costs leave none, as their table has both kinds of error."""
        words, card = self.words, self.card
        if not self._shown_keys or (card.no_model and card.tally):
            return []
        targeted = [each.metric or "" for each in self._targets.worst if not each.where.label]
        told = {*targeted, *(COMPLEMENTS.get(key) for key in targeted), "cost", "f1" if targeted else None}
        keys = dict.fromkeys((*self.task.headline(self.run, card), self.evaluation.primary or ""))
        samples = for_one_decimal(card.samples)
        return [
            Headline(
                words.plain_name(key),
                words.value(key, card.metrics[key].value, samples),
                words.likely(key, card.metrics[key], samples),
                gist=words.gist(key),
            )
            for key in keys
            if key in self._shown_keys and key not in told
        ][:_MOST_NUMBERS]

    @cached_property
    def _front_chart(self) -> Bars | str | None:
        if "cost" in self.figures:
            return "cost"
        if self.run.is_reported:
            return None
        has_weak_class = self.task.leads_with_classes and self.card.weak_class is not None
        if not has_weak_class and (found := bars.weak_spot_bars(self.evaluation, self.words)):
            return found
        curve = self.task.front_figure(self.run, self.card)
        return curve if curve in self.figures else bars.class_bars(self.evaluation, self.words)

    @property
    def curves(self) -> list[str]:
        """The figures behind page one. Others show the same trade-off, and are left to `Report.figure`."""
        by_class = not self.run.is_reported and self.task.leads_with_classes
        wanted = ("roc", "precision_recall" if by_class else "trade_off", "per_hour", "calibration", "scores")
        return [name for name in wanted if name in self.figures and name != self._front_chart][:_MOST_CURVES]

    def key_figures(self) -> list[str]:
        if not self._shown_keys:
            return []
        keys = (
            self.evaluation.primary or "",
            *self.task.headline(self.run, self.card),
            *self.task.in_subject,
            "eer",
        )
        known = (
            key for key in dict.fromkeys(keys) if self.card.metrics.get(key, Estimate()).value is not None
        )
        return [f"{self.words.heading(key)} {self._value(key)}" for key in known]

    def all_targets_table(self) -> Table | None:
        table = self.targets_table()
        return table if len(table.rows) > _MOST_TARGETS_ON_PAGE_ONE else None

    @cached_property
    def _shown_keys(self) -> list[str]:
        metrics = applicable(self.card.metrics)
        return [key for key, estimate in metrics.items() if estimate.value or not METRICS[key].only_if_any]

    @property
    def _troubles(self) -> list[str]:
        return [key for key in self._shown_keys if METRICS[key].only_if_any]

    @cached_property
    def grid(self) -> Grid | None:
        return None if self.run.is_reported else confusion_grid(self.run, self.card, self.words)

    @property
    def _main_keys(self) -> list[str]:
        keys = (
            ("cost", *self.task.main_metrics(self.run, self.card), *self._troubles)
            if self._shown_keys
            else ()
        )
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

    @property
    def _found_places(self) -> list[Where]:
        return [spot.where for spot in self.evaluation.weak_spots] + [
            source.where for source in self.evaluation.error_sources
        ]

    def mistakes_table(self) -> Table:
        words, criteria, mistakes = self.words, self.run.criteria, self.evaluation.mistakes
        if self.run.source.format == "confusion" or not mistakes:
            return Table("", [], [])
        answers = [(words("confusion.predicted"), mistakes)]
        first = [*columns_named(self._found_places), *criteria.slices]
        columns, rows = run_tables.mistakes_table(answers, criteria.positive, first, words)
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

    def main_tables(self) -> list[Table]:
        keys = list(dict.fromkeys((*self._main_keys, *["min_dcf"] * bool(self.evaluation.details.curve))))
        tables = [run_tables.metrics_table(self.evaluation, keys, self.words("run.metrics"), self.words)]
        tables += [self.spots_table(), self.sources_table(), self.values_table()]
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
                    prevalence=self.run.criteria.prevalence,
                )
            ]
            figures |= {
                "roc": detection.roc_chart(traces, words),
                "trade_off": detection.trade_off_chart(traces, words, det_axes=self.style.settings.det_axes),
                "error_rates": scores.error_rates_chart(details.curve, details.histogram, threshold, words),
                "per_hour": detection.per_hour_chart(traces, words),
                "precision_recall": detection.precision_recall_chart(traces, words),
            }
            if card.no_model is not None:
                figures["cost"] = cost_chart([("", details.curve)], card.no_model.cost, words)
        if details.class_curves:
            curves = zip(details.class_curves.items(), SERIES, DASHES, strict=False)
            traces = [
                detection.Trace(roc, words.called(name, 24), colour, dashes, card.per_class[name].totals)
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
        places += self._found_places
        return (
            *map(self.words.called, self.card.per_class),
            *names_in(places),
            self.run.path,
            *self.run.values,
        )
