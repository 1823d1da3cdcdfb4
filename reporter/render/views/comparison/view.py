"""A comparison's report."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from reporter.analysis.comparison.deltas import Delta
from reporter.analysis.judgement.judge import Judgement
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate
from reporter.render import numbers
from reporter.render.colours import ACCENT, GREY
from reporter.render.figures import detection
from reporter.render.figures.bars import Bars
from reporter.render.figures.chart import Chart, HeatMap
from reporter.render.figures.costs import cost_chart
from reporter.render.limits import limits_of_rules
from reporter.render.short_names import short_names
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.text import excerpt
from reporter.render.views.base import Style, View, names_in, slice_values, title_of
from reporter.render.views.comparison import tables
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
from reporter.render.views.parts.error_sources import columns_named
from reporter.render.views.parts.grids import Grid, confusion_grid, difference_grid
from reporter.render.views.parts.page_one import Headline, PageOne, Section, for_one_decimal
from reporter.render.views.parts.provenance import brief_provenance, decision_text, methods_text
from reporter.render.views.parts.targets import TargetWording
from reporter.render.views.run.tables import mistakes_table, rule_label
from reporter.render.views.tasks import presentation_of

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
        self.sides = comparison.baseline, comparison.candidate
        self.task = presentation_of(comparison.candidate.run)
        self.old, self.new = tables.run_names(comparison)
        self.has_samples = comparison.candidate.decided is not None
        self.decision = DecisionWording(
            judgement.decision, self.words, self.old, self.new, comparison.primary
        )

    @property
    def _outcome(self) -> str:
        """A metric that could not be tested is `inconclusive` too, but it is not "too close to call"."""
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
        facts += [(words("label.based_on"), sampling.samples_text(card, words))] * self.is_grouped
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
        return [self.words.sentences(sentences), *filter(None, [priced, *self._notes(), self.counting_rule])]

    @property
    def counting_rule(self) -> str | None:
        return self.task.counting_rule(self.sides[1].card, self.words) if self.has_samples else None

    def _notes(self) -> Iterator[str]:
        for name, side in zip((self.old, self.new), self.sides, strict=True):
            if side.run.note:
                yield self.words("join.labelled", label=name, text=excerpt(side.run.note, _LONGEST_NOTE))

    def _harms(self) -> Iterator[str]:
        """Those beside the regressions."""
        if self.has_samples:
            yield from self._untested_places()
            yield from self._stood_still()
        yield from values.worsened(self._given_deltas, self.comparison.primary, self.words)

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
            values.UNKNOWN_SIZE if key in self._given_deltas else for_one_decimal(self.sides[1].card.samples)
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
        wanted = "cost", self.task.front_figure(new.run, new.card), "trade_off"
        return next((name for name in wanted if name in self.figures), None)

    @property
    def curves(self) -> list[str]:
        """The figures behind page one."""
        wanted = "roc", "trade_off", "per_hour", "cost"
        return [name for name in wanted if name in self.figures and name != self._front_chart]

    @property
    def next_step(self) -> str:
        return self.words.sentences((self.advice.step, *(self._power() if self.has_samples else ())))

    def all_targets_table(self) -> Table:
        return TargetWording(self.judgement.decision.targets, self.words, self.sides[1].card.samples).table()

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
        if (own := self._given_deltas.get(comparison.primary)) is not None:
            return words.sentences((values.movement(comparison.primary, own, words), words("values.no_test")))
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
            rule=rule_label(budget, words),
            metric=words.short(budget.kind),
            value=words.value(budget.kind, found.value, card.samples),
        )

    @property
    def advice(self) -> Advice:
        decision, key = self.judgement.decision, None
        if decision.recommended and any(delta.direction == "worse" for delta in self._given_deltas.values()):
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

    @property
    def _given_deltas(self) -> dict[str, Delta]:
        deltas = self.comparison.deltas.items()
        return {key: delta for key, delta in deltas if key not in METRICS or not self.has_samples}

    @property
    def _shown_keys(self) -> list[str]:
        deltas = (
            (key, delta) for key, delta in self.comparison.deltas.items() if key not in self._given_deltas
        )
        return [
            key for key, each in deltas if each.baseline or each.candidate or not METRICS[key].only_if_any
        ]

    @property
    def _main_keys(self) -> list[str]:
        usual = (
            "cost",
            *self.task.in_comparison,
            *(key for key in self._shown_keys if METRICS[key].only_if_any),
        )
        return [
            key
            for key in dict.fromkeys((self.comparison.primary, *usual))
            if key in self.comparison.deltas and key not in self._given_deltas
        ]

    def deltas_table(self) -> Table:
        words = self.words
        note = words("compare.deltas_note", metric=words.short(self.comparison.primary))
        note = "" if self._standing == "plain" else note
        return tables.deltas_table(self.comparison, self._main_keys, words("compare.deltas"), note, words)

    def values_table(self) -> Table:
        title = self.words("values.title" if self.has_samples else "compare.deltas")
        return values.deltas_table(self._given_deltas, (self.old, self.new), title, self.words)

    def other_deltas_table(self) -> Table:
        keys = [key for key in self._shown_keys if key not in self._main_keys]
        title, note = self.words("label.other_metrics"), self.words("compare.other_deltas_note")
        return tables.deltas_table(self.comparison, keys, title, note, self.words)

    def regressions_table(self, most: int = 10) -> Table:
        title = self.words("compare.regressions_title")
        return tables.findings_table(self.comparison, self.comparison.regressions, title, self.words, most)

    def found_table(self) -> Table:
        return search.found_table(self.comparison, self.words)

    def scope_table(self) -> Table:
        return search.scope_table(self.comparison.search, self.comparison.found, self.words)

    def improvements_table(self) -> Table:
        title = self.words("compare.improvements_title")
        return tables.findings_table(self.comparison, self.comparison.improvements, title, self.words)

    def breakdown_tables(self) -> list[Table]:
        return tables.breakdown_tables(self.comparison, self.words)

    @property
    def breakdown_note(self) -> str:
        fitted = self.comparison.shares_a_fitted_rule
        return self.words.sentences(
            map(self.words, ("compare.breakdown_note", *["compare.breakdown_fitted"] * fitted))
        )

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

    def _figures(self) -> dict[str, Chart | HeatMap | None]:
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
        differences = ((key, self.comparison.deltas[key].difference) for key in self._shown_keys)
        used = ((key, difference.test) for key, difference in differences if difference)
        tests = methods_text(used, words)
        return [*entries, (words("provenance.tests"), tests)] if tests else entries

    def terms(self) -> list[tuple[str, str]]:
        if not self.has_samples:
            return self.glossary(self.comparison.deltas, ("reported", "points"))
        cells = [key for row in self.task.cells for key in row]
        by_class = self.task.class_terms_in_comparison
        return self.glossary(
            (*by_class, *self._shown_keys),
            (
                "points",
                "interval",
                "p",
                "regression",
                *cells,
                *self.task.own_terms,
                *sampling.terms(self.sides[1].card),
            ),
        )

    def essential_names(self) -> Iterable[str]:
        places = (change.where for change in (*self.comparison.changes, *self.comparison.found))
        return (
            *map(self.words.called, self.comparison.candidate.card.per_class),
            *names_in(places),
            self.old,
            self.new,
            *self._given_deltas,
        )
