"""A comparison's report: its answer in words, and its first page."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from reporter.analysis.judgement.judge import Judgement
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate
from reporter.render import numbers
from reporter.render.charts.chart import Bars, Chart, HeatMap
from reporter.render.limits import limits_of_rules
from reporter.render.short_names import short_names
from reporter.render.tables import Table
from reporter.render.text import excerpt
from reporter.render.views.base import Style, View, names_in, slice_values, title_of
from reporter.render.views.comparison import tables
from reporter.render.views.comparison.evidence import ComparisonEvidence
from reporter.render.views.parts import bars, costs, sampling, search, values
from reporter.render.views.parts.checks import Advice, CheckLine, DecisionWording
from reporter.render.views.parts.conclusion import (
    movement,
    regression_sentences,
    regressions_sentence,
    title_of_conclusion,
    tone_of,
    unconfirmed_sentence,
)
from reporter.render.views.parts.page_one import Headline, PageOne, Section, for_one_decimal
from reporter.render.views.parts.provenance import decision_text

_STILL_PLACES_IN_WORDS = 2
_MOST_NUMBERS = 3
_LONGEST_NOTE = 240


class ComparisonView(View):
    kind = "comparison"

    def __init__(self, judgement: Judgement, style: Style) -> None:
        comparison = judgement.comparison
        words = style.words.about(comparison.candidate.run).with_limits_of([comparison.baseline.run])
        words = words.with_limits(limits_of_rules([judgement.budget])).among(
            comparison.candidate.card.per_class,
            slice_values(change.where for change in comparison.changes),
            (comparison.baseline.run.name, comparison.candidate.run.name),
        )
        super().__init__(judgement, replace(style, words=words))
        self.judgement, self.comparison, self.conclusion = judgement, comparison, judgement.conclusion
        self.evidence = evidence = ComparisonEvidence(judgement, self.style)
        self.sides, self.task, self.has_samples = evidence.sides, evidence.task, evidence.has_samples
        self.old, self.new = evidence.old, evidence.new
        self.decision = DecisionWording(
            judgement.decision, self.words, self.old, self.new, comparison.primary
        )

    @property
    def _outcome(self) -> str:
        """The primary metric's verdict, with `untested` told apart from "too close to call"."""
        return self.conclusion.delta.verdict or "untested"

    @property
    def _standing(self) -> str:
        return "plain" if self.conclusion.rests_on_given_figures else self.conclusion.standing

    @property
    def heading(self) -> str:
        return title_of_conclusion(self.conclusion, self.old, self.new, self.words)

    @property
    def subject(self) -> str:
        words, run, count = self.words, self.comparison.candidate.run, len(self.comparison.regressions)
        parts = [words(f"compare.subject_{self._standing}", old=self.old)]
        if count:
            parts.append(words("compare.subject_regressions", count=count))
        elif self._standing == "better" and not self.judgement.decision.recommended:
            parts.append(words("standing.not_ready"))
        if self._sets_differ:
            parts.append(words("compare.subject_other_samples"))
        return words("join.labelled", label=title_of(run), text=words("join.comma").join(parts))

    @property
    def _sets_differ(self) -> bool:
        differing = {"unpaired", "samples_differ", "datasets_differ", "content_differs"}
        return not differing.isdisjoint(self.judgement.decision.blockers)

    @property
    def assumption(self) -> str:
        return super().assumption if self.has_samples else self.words("reported.assumed")

    @property
    def is_grouped(self) -> bool:
        return self.sides[1].card.sampling.groups is not None

    @property
    def tone(self) -> str | None:
        return tone_of(self.judgement.decision)

    @property
    def facts(self) -> list[tuple[str, str]]:
        words = self.words
        facts = tables.run_facts(self.comparison, words)
        decided = self.sides if self.has_samples else ()
        for label, texts in (
            ("label.test_set", [side.run.dataset or "" for side in self.sides]),
            ("provenance.decision", [decision_text(side.run, side.card, words) for side in decided]),
        ):
            if texts and all(texts):
                facts.append((words(label), " → ".join(short_names(texts, 80).values())))
        card = self.sides[1].card
        if self.is_grouped:
            facts.append((words("label.based_on"), sampling.samples_text(card, words)))
        return facts + sampling.weight_facts(card, words)

    @property
    def lead(self) -> list[str]:
        if not self.has_samples:
            return [self._verdict_sentence(), *self._notes()]
        regressions = self.comparison.regressions
        sentences = (
            self._verdict_sentence(),
            *self._budget(),
            *([regressions_sentence(regressions, self.words)] if regressions else []),
            *self._harms(),
        )
        priced = self.words.sentences(
            costs.saving_sentences(self.comparison, (self.old, self.new), self.words)
        )
        return [
            self.words.sentences(sentences),
            *filter(None, [priced, *self._notes(), self.evidence.counting_rule]),
        ]

    def _notes(self) -> Iterator[str]:
        for name, side in zip((self.old, self.new), self.sides, strict=True):
            if side.run.note:
                yield self.words("join.labelled", label=name, text=excerpt(side.run.note, _LONGEST_NOTE))

    def _harms(self) -> Iterator[str]:
        """The sentences on what else got worse or could not be tested, beside the regressions."""
        if self.has_samples:
            yield from self._untested_places()
            yield from self._stood_still()
        yield from values.worsened(self.evidence.given_deltas, self.comparison.primary, self.words)

    @cached_property
    def page_one(self) -> PageOne:
        words, numbers = self.words, self._numbers()
        note = words("page_one.change_note") if self.has_samples else ""
        sections = (
            self._noticed(),
            Section(words("page_one.numbers"), numbers=numbers, note=note),
            Section(
                words("page_one.worse"),
                words.sentences((*regression_sentences(self.comparison.regressions, words), *self._harms())),
            ),
            Section(words("page_one.notes"), "\n".join(self._notes())),
        )
        return PageOne(list(filter(None, sections)), self._front_chart)

    def _noticed(self) -> Section:
        words, comparison, names = self.words, self.comparison, (self.old, self.new)
        old, new = self.sides
        if not self.has_samples:
            return Section("")
        sentences = [self._verdict_sentence()] if self._outcome == "untested" else []
        sentences += self._budget()
        if costs.is_priced(new.card) and costs.is_priced(old.card):
            sentences += costs.saving_sentences(comparison, names, words)
            note = words.sentences(costs.assumptions(new.run.criteria, new.card, words))
            ledger = costs.comparison_ledger(comparison, names, words)
            return Section(words("page_one.in_use"), words.sentences(sentences), ledger, note=note)
        if comparison.fixed is not None and comparison.broken is not None:
            moved = list(self.task.noticed_changes(old.card, new.card, words, old=self.old, new=self.new))
            counts = {"fixed": len(comparison.fixed), "broken": len(comparison.broken)}
            sentences[:0] = moved or [
                words("page_one.fixed_and_broken", old=self.old, new=self.new, **counts)
            ]
            if new.card.sampling.weights is not None:
                sentences.append(words("run.weighted"))
        return Section(words("page_one.noticed"), words.sentences(sentences))

    def _numbers(self) -> list[Headline]:
        comparison, new = self.comparison, self.sides[1]
        usual = self.task.compared(new.run, new.card) if self.has_samples else tuple(comparison.deltas)
        # The table of costs has both kinds of error already.
        told = ("cost", *(usual if new.card.tally else ())) if comparison.primary == "cost" else ()
        keys = [
            key
            for key in dict.fromkeys((comparison.primary, *usual))
            if key in comparison.deltas and key not in told
        ]
        in_both = [
            key for key in keys if key == comparison.primary or comparison.deltas[key].delta is not None
        ]
        return [self._number(key) for key in in_both[:_MOST_NUMBERS]]

    def _number(self, key: str) -> Headline:
        words, delta = self.words, self.comparison.deltas[key]
        samples = (
            values.UNKNOWN_SIZE
            if key in self.evidence.given_deltas
            else for_one_decimal(self.sides[1].card.samples)
        )
        detail = words("page_one.not_tested")
        if delta.difference is not None:
            span = words.change_range(key, delta.difference.low, delta.difference.high, samples)
            span = words("unit.points", size=span) if METRICS[key].unit == "rate" else span
            detail = words(f"page_one.change_{delta.verdict}", range=span)
        return Headline(
            words.plain_name(key),
            words.value(key, delta.candidate, samples),
            detail,
            delta.verdict if delta.verdict != "inconclusive" else None,
            before=words.value(key, delta.baseline, samples),
            gist=words.gist(key),
        )

    @cached_property
    def _front_chart(self) -> Bars | str | None:
        if not self.has_samples:
            return None
        if found := bars.change_bars(self.comparison, (self.old, self.new), self.words):
            return found
        new = self.sides[1]
        wanted = "cost", self.task.front_chart(new.run, new.card), "trade_off"
        return next((name for name in wanted if name in self.charts), None)

    @property
    def curves(self) -> list[str]:
        """The names of the charts that follow page one."""
        wanted = "roc", "trade_off", "per_hour", "cost"
        return [name for name in wanted if name in self.charts and name != self._front_chart]

    @property
    def next_step(self) -> str:
        return self.words.sentences((self.advice.step, *(self._power() if self.has_samples else ())))

    def _power(self) -> Iterator[str]:
        """How small a change this test set could show, and what the change that the user named would take."""
        words, comparison, card = self.words, self.comparison, self.sides[1].card
        key = comparison.primary
        difference, needed = comparison.deltas[key].difference, comparison.needed(key)
        if difference is not None and self._outcome == "inconclusive":
            bottom, top = METRICS[key].bounds
            size = words.size(key, difference.detectable, card.samples)
            yield words(
                "compare.detectable" if difference.detectable < top - bottom else "compare.detects_nothing",
                size=size,
            )
        if needed is not None and comparison.detect is not None:
            samples, groups = needed
            amount = words("compare.needed_samples", count=numbers.about(samples))
            if groups is not None and card.sampling.groups is not None:
                counted = sampling.groups_text(card.sampling.groups, numbers.about(groups), words)
                amount = words("groups.samples_from", samples=numbers.about(samples), groups=counted)
            yield words(
                "compare.needed" if samples > card.samples else "compare.enough",
                metric=words.short(key),
                size=words.size(key, comparison.detect, card.samples),
                amount=amount,
            )

    def _untested_places(self) -> Iterator[str]:
        words, comparison = self.words, self.comparison
        if untested := {
            change.where for change in comparison.changes if change.p is None and change.where.label
        }:
            yield words("compare.places_untested", count=len(untested))
        if comparison.unconfirmed:
            yield unconfirmed_sentence(comparison.unconfirmed, words)

    def _verdict_sentence(self) -> str:
        words, comparison, names = self.words, self.comparison, {"old": self.old, "new": self.new}
        if not self.has_samples:
            return values.movement(comparison.primary, self.conclusion.delta, words)
        if self._outcome != "untested":
            return words(
                f"compare.lead_{self._standing}",
                **names,
                moved=movement(self.conclusion, comparison.primary, words),
            )
        if (given := self.evidence.given_deltas.get(comparison.primary)) is not None:
            return words.sentences(
                (values.movement(comparison.primary, given, words), words("values.no_test"))
            )
        sentences = [words("compare.untested", metric=words.short(comparison.primary))]
        if key := comparison.stand_in:
            verdict = comparison.deltas[key].verdict
            sentences.append(
                words(f"compare.stand_in_{verdict}", **names, moved=movement(self.conclusion, key, words))
            )
        return words.sentences(sentences)

    def _where_no_harm_was_found(self) -> Iterator[str]:
        words, regressions = self.words, self.comparison.regressions
        if not (regressions or self.comparison.unconfirmed):
            local = [change for change in self.comparison.changes if change.where.label]
            if tested := {change.where for change in local if change.p is not None}:
                yield words("compare.no_regression", count=len(tested))
            if (scope := self.comparison.search) and scope.places:
                yield words("search.no_regression", searched=search.searched_text(scope, words))
            elif not local:
                yield words("compare.no_slices")

    def _stood_still(self) -> Iterator[str]:
        words, places = self.words, self.comparison.stood_still[:_STILL_PLACES_IN_WORDS]
        clauses = [
            words(
                "compare.still_clause",
                place=words.place(change.where),
                metric=words.short(change.metric),
                old=words.value(change.metric, change.baseline, change.samples),
                new=words.value(change.metric, change.candidate, change.samples),
            )
            for change in places
        ]
        if clauses:
            yield words("compare.stood_still", clauses=words("join.clauses").join(clauses))

    def _budget(self) -> Iterator[str]:
        """Whether a threshold that was chosen on other samples keeps to its budget on these."""
        budget, card, words = self.judgement.budget, self.sides[1].card, self.words
        found = card.metrics.get(budget.kind) if budget else None
        if budget is None or found is None or found.value is None:
            return
        is_over = found.low is not None and found.low > budget.value
        outcome = "held" if found.value <= budget.value else "broken" if is_over else "near"
        yield words(
            f"compare.budget_{outcome}",
            new=self.new,
            rule=words.rule(budget),
            metric=words.short(budget.kind),
            value=words.value(budget.kind, found.value, card.samples),
        )

    @property
    def advice(self) -> Advice:
        decision, key = self.judgement.decision, None
        if decision.recommended and any(
            delta.direction == "worse" for delta in self.evidence.given_deltas.values()
        ):
            key = "better_at_a_cost"
        elif decision.blockers == ["untested"] and self._standing == "plain":
            key = "own_value"
        return self.decision.advice(len(self.comparison.regressions), key=key)

    @property
    def checks(self) -> list[CheckLine]:
        words, shared, added = self.words, self.comparison.pairing.shared, self.comparison.new_samples
        same = words("checks.same_samples", count=shared)
        if added is not None:
            key = self.comparison.primary
            value = added.metrics.get(key, Estimate()).value
            sentences = [words("checks.grown", shared=shared, count=added.samples)]
            if value is not None:
                found = words.value(key, value, added.samples)
                sentences.append(
                    words("checks.on_new_samples", new=self.new, metric=words.short(key), value=found)
                )
            same = words.sentences(sentences)
        searched = words.sentences(self._where_no_harm_was_found()) if self.has_samples else ""
        return self.decision.lines({"like_for_like": same, "no_harm": searched})

    def main_tables(self) -> list[Table]:
        return self.evidence.main_tables()

    def _charts(self) -> dict[str, Chart | HeatMap | None]:
        return self.evidence.charts()

    def essential_names(self) -> Iterable[str]:
        places = (change.where for change in (*self.comparison.changes, *self.comparison.found))
        return (
            *map(self.words.called, self.comparison.candidate.card.per_class),
            *names_in(places),
            self.old,
            self.new,
            *self.evidence.given_deltas,
        )
