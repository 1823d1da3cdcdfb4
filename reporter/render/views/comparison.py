"""A comparison's report."""

from collections.abc import Iterable, Iterator

from reporter.analysis.comparison.deltas import Delta
from reporter.analysis.judgement.judge import Judgement
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Estimate
from reporter.render import numbers
from reporter.render.colours import ACCENT, GREY
from reporter.render.figures import detection
from reporter.render.figures.chart import Chart, HeatMap
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import shortened
from reporter.render.views import comparison_tables as tables
from reporter.render.views import sampling, search, values
from reporter.render.views.base import Headline, Style, View, names_in, title_of
from reporter.render.views.checks import CheckLine, DecisionWording
from reporter.render.views.conclusion import (
    movement,
    regressions_sentence,
    tone_of,
    unconfirmed_sentence,
)
from reporter.render.views.grids import Grid, confusion_grid, difference_grid
from reporter.render.views.provenance import brief_provenance, decision_text, methods_text
from reporter.render.views.run_tables import mistakes_table, rule_label
from reporter.render.views.tasks import presentation_of

_STILL_PLACES_IN_WORDS = 2
# Where just these stand in the way, there is more to say than no.
_ADVICE = {
    frozenset({"regressions"}): "better_but",
    frozenset({"inconclusive"}): "inconclusive",
    frozenset({"inconclusive", "regressions"}): "inconclusive_but",
    frozenset({"untested"}): "untested",
    frozenset({"lucky_try"}): "lucky_try",
    frozenset({"targets_missed"}): "targets_missed",
}


class ComparisonView(View):
    kind = "comparison"

    def __init__(self, judgement: Judgement, style: Style) -> None:
        comparison = judgement.comparison
        super().__init__(judgement, style.about(comparison.candidate.run))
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
        regressions, decision = len(self.comparison.regressions), self.judgement.decision
        key = f"compare.title_{self._standing}"
        if regressions and self._standing not in ("worse", "doubtful"):
            key += "_but"
        elif self._standing == "better" and not decision.recommended:
            key += "_yet_short" if decision.holds("no_harm") else "_yet_risky"
        return self.words(key, old=self.old, new=self.new, count=regressions)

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
                facts.append((words(label), " → ".join(shortened(text, 80) for text in dict.fromkeys(texts))))
        card = self.sides[1].card
        facts += [(words("label.based_on"), sampling.samples_text(card, words))] * self.is_grouped
        return facts + sampling.weight_facts(card, words)

    @property
    def lead(self) -> list[str]:
        if not self.has_samples:
            return [values.movement(self.comparison.primary, self.conclusion.delta, self.words)]
        sentences = (
            self._verdict_sentence(),
            *self._budget(),
            *self._power(),
            *self._regression_sentence(),
            *self._untested_places(),
            *self._stood_still(),
            *values.worsened(self._given_deltas, self.comparison.primary, self.words),
        )
        counting = self.task.counting_rule(self.sides[1].card, self.words)
        return [self.words.sentences(sentences), *filter(None, [counting])]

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

    def _regression_sentence(self) -> Iterator[str]:
        words, regressions = self.words, self.comparison.regressions
        if not (regressions or self.comparison.unconfirmed):
            local = [change for change in self.comparison.changes if change.where.label]
            if tested := {change.where for change in local if change.p is not None}:
                yield words("compare.no_regression", count=len(tested))
            if (scope := self.comparison.search) and scope.places:
                yield words("search.no_regression", searched=search.searched_text(scope, words))
            elif not local:
                yield words("compare.no_slices")
        elif regressions:
            yield regressions_sentence(regressions, words)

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
            value=words.value_for_budgets(budget.kind, found.value, card.samples),
        )

    @property
    def advice(self) -> str:
        """The answer, and what to do. The checks say why."""
        blockers = set(self.judgement.decision.blockers)
        if self.judgement.decision.recommended:
            is_costly = any(delta.direction == "worse" for delta in self._given_deltas.values())
            key = "better_at_a_cost" if is_costly else "better"
        elif "reported" in blockers:
            key = "reported"
        elif "worse" in blockers and self.judgement.decision.holds("like_for_like"):
            key = "worse"
        else:
            key = _ADVICE.get(frozenset(blockers), "blocked")
            key = "own_value" if key == "untested" and self._standing == "plain" else key
        return self.words(f"advice.{key}", old=self.old, new=self.new, count=len(self.comparison.regressions))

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
        return self.decision.lines({"like_for_like": same})

    @property
    def headline(self) -> list[Headline]:
        words, comparison, pairing = self.words, self.comparison, self.comparison.pairing
        if not self.has_samples:
            return []
        if comparison.fixed is None or comparison.broken is None:
            sizes = (f"{side.card.samples:,}" for side in self.sides)
            return [
                Headline(words("compare.test_sets"), words("compare.not_matched"), " → ".join(sizes), "worse")
            ]
        match = (
            "compare.partly"
            if self._sets_differ
            else "compare.grown"
            if comparison.new_samples
            else "compare.same"
        )
        return [
            Headline(
                words("compare.fixed"),
                f"{len(comparison.fixed):,}",
                words("compare.fixed_detail"),
                "better",
                tables.changed_samples(comparison, fixed=True),
            ),
            Headline(
                words("compare.broken"),
                f"{len(comparison.broken):,}",
                words("compare.broken_detail"),
                "worse",
                tables.changed_samples(comparison),
            ),
            Headline(
                words("compare.test_sets"),
                words(match),
                words(f"compare.by_{pairing.by}", count=pairing.shared),
            ),
        ]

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
        usual = *self.task.in_comparison, *(key for key in self._shown_keys if METRICS[key].only_if_any)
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
            (shortened(name, 20), [pair[side] for pair in pairs])
            for side, name in enumerate((self.old, self.new))
        ]
        columns, rows = mistakes_table(answers, criteria.positive, criteria.slices, words)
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

    def brief_tables(self) -> list[Table]:
        counts = Table(
            self.words("label.samples"),
            [Column("", "text"), Column(""), Column("", "text")],
            [[Cell(figure.label), Cell(figure.value), Cell(figure.detail)] for figure in self.headline],
        )
        candidates = (
            self.regressions_table(),
            self.deltas_table(),
            self.values_table(),
            counts,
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
                shortened(name, 30),
                colour,
                dashes,
                side.card.totals,
                side.card.metrics["eer"].value,
                side.curve.hours,
            )
            for side, (name, colour, dashes) in zip(self.sides, looks, strict=True)
            if side.curve is not None
        ]
        if not traces:
            return {}
        return {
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
            *self.comparison.candidate.card.per_class,
            *names_in(places),
            self.old,
            self.new,
            *self._given_deltas,
        )
