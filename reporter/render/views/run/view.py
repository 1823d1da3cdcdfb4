"""One run's report: its answer in words, and its first page."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from reporter.analysis.evaluation import Evaluation
from reporter.analysis.rules import COMPLEMENTS
from reporter.model.estimate import Estimate
from reporter.render.charts.chart import Bars, Chart, HeatMap
from reporter.render.tables import Table
from reporter.render.text import excerpt, shortened
from reporter.render.views.base import Style, View, day, names_in, slice_values, title_of
from reporter.render.views.parts import bars, costs, sampling, search
from reporter.render.views.parts.page_one import Headline, PageOne, Section, for_one_decimal
from reporter.render.views.parts.provenance import decision_text
from reporter.render.views.parts.targets import TargetWording
from reporter.render.views.parts.values import first_figures
from reporter.render.views.run.answer import RunAnswer
from reporter.render.views.run.error_sources import source_sentence
from reporter.render.views.run.evidence import RunEvidence
from reporter.render.views.run.slider import slider_data, slider_readout
from reporter.render.views.tasks import presentation_of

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
        self.task, self.evidence = presentation_of(self.run), RunEvidence(evaluation, self.style)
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
        paragraphs = (
            (*self._noticed(), *self._weaknesses()),
            priced,
            [self._note],
            [self.evidence.counting_rule or ""],
        )
        return list(filter(None, map(words.sentences, paragraphs)))

    @property
    def _note(self) -> str:
        return excerpt(self.run.note or "", 600)

    def _noticed(self) -> Iterator[str]:
        if self.run.is_reported:
            yield self.words("reported.lead", figures=first_figures(self.run, self.words))
            return
        yield from self.task.lead(self.run, self.card, self.words)
        yield from self._trouble_sentences()
        if self.card.sampling.weights is not None:
            yield self.words("run.weighted")

    def _trouble_sentences(self) -> Iterator[str]:
        return (self.words(f"run.{key}", share=self._value(key)) for key in self.evidence.trouble_keys)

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
        if first is not None and self.evidence.shgiven_keys:
            sections[first] = replace(sections[first], note=sampling.interval_note(card, words))
        return PageOne(list(filter(None, sections)), self._front_chart)

    def _numbers(self) -> list[Headline]:
        """The large numbers: those that neither the targets nor a table of costs has given already."""
        words, card = self.words, self.card
        if not self.evidence.shgiven_keys or (card.no_model and card.tally):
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
            if key in self.evidence.shgiven_keys and key not in told
        ][:_MOST_NUMBERS]

    @cached_property
    def _front_chart(self) -> Bars | str | None:
        if "cost" in self.charts:
            return "cost"
        if self.run.is_reported:
            return None
        has_weak_class = self.task.leads_with_classes and self.card.weak_class is not None
        if not has_weak_class and (found := bars.weak_spot_bars(self.evaluation, self.words)):
            return found
        curve = self.task.front_chart(self.run, self.card)
        return curve if curve in self.charts else bars.class_bars(self.evaluation, self.words)

    @property
    def curves(self) -> list[str]:
        """The names of the charts that follow page one. The others are left to `Report.figure`."""
        by_class = not self.run.is_reported and self.task.leads_with_classes
        wanted = ("roc", "precision_recall" if by_class else "trade_off", "per_hour", "calibration", "scores")
        return [name for name in wanted if name in self.charts and name != self._front_chart][:_MOST_CURVES]

    def key_figures(self) -> list[str]:
        if not self.evidence.shgiven_keys:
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

    def main_tables(self) -> list[Table]:
        return self.evidence.main_tables()

    def detail_tables(self) -> list[Table]:
        return self.evidence.detail_tables()

    def _charts(self) -> dict[str, Chart | HeatMap | None]:
        return self.evidence.charts()

    def slider(self) -> dict[str, Any] | None:
        return slider_data(self.evaluation, self.charts, self.words)

    def slider_readout(self) -> list[tuple[str, str, str]]:
        return slider_readout(self.evaluation, self.words)

    def essential_names(self) -> Iterable[str]:
        places = [part.where for part in self.evaluation.slices]
        places += self.evidence.found_places
        return (
            *map(self.words.called, self.card.per_class),
            *names_in(places),
            self.run.path,
            *self.run.values,
        )
