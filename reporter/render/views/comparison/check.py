"""The gate's report."""

from collections.abc import Iterable
from dataclasses import replace

from reporter.analysis.gate import Check
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.rules import Outcome
from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.limits import limits_of_outcomes
from reporter.render.tables import Cell, Column, Table
from reporter.render.views.base import Style, View, short_title_of, title_of
from reporter.render.views.comparison.view import ComparisonView
from reporter.render.views.parts.checks import Advice, CheckLine, DecisionWording
from reporter.render.views.parts.conclusion import change_clause, unconfirmed_sentence
from reporter.render.views.run.view import RunView

_TONES = {"skip": "muted", "pass": "better", "fail": "worse"}
_MOST_RULES = 60
_FAILURES_IN_WORDS = 3


class CheckView(View):
    """The gate's outcome. `findings` is the comparison with the baseline, or else the run's report."""

    kind = "check"

    def __init__(self, check: Check, style: Style) -> None:
        style = replace(style, words=style.words.with_limits(limits_of_outcomes(check.outcomes)))
        super().__init__(check, style.about(check.run))
        self.check = check
        self.findings: ComparisonView | RunView
        if isinstance(check.evidence, Judgement):
            self.findings = ComparisonView(check.evidence, style)
            self._decision = self.findings.decision
        else:
            self.findings = RunView(check.evidence, style)
            self._decision = DecisionWording(
                check.decision, self.words, "", self.words.short_name(check.run.name), ""
            )

    @property
    def advice(self) -> Advice | None:
        return self.findings.advice

    @property
    def advice_tone(self) -> str | None:
        """The comparison's tone, as a run may pass for being no worse and still be no reason to switch."""
        return self.findings.tone

    @property
    def checks(self) -> list[CheckLine]:
        lacking = self.words("checks.no_baseline")
        return self.findings.checks or self._decision.lines(
            dict.fromkeys(self.check.decision.unasked, lacking)
        )

    @property
    def heading(self) -> str:
        name = short_title_of(self.check.run, self.findings.words)
        return self.words("check.passed" if self.check.passed else "check.failed", run=name)

    @property
    def subject(self) -> str:
        key = "check.passed" if self.check.passed else "check.subject_failed"
        return self.words(key, run=title_of(self.check.run), count=len(self.check.failures))

    @property
    def tone(self) -> str:
        return "better" if self.check.passed else "worse"

    @property
    def facts(self) -> list[tuple[str, str]]:
        return self.findings.facts

    @property
    def is_grouped(self) -> bool:
        return self.findings.is_grouped

    @property
    def assumption(self) -> str:
        return self.findings.assumption

    @property
    def lead(self) -> list[str]:
        words, failures = self.words, self.check.failures
        judged = sum(not outcome.skipped for outcome in self.check.outcomes)
        if not failures:
            doubts = [outcome.change for outcome in self.check.outcomes if outcome.change]
            said = [unconfirmed_sentence(doubts, words)] if doubts else []
            return [words.sentences((words("check.all_met", count=judged), *said))]
        summary = words("check.some_failed", failed=len(failures), count=judged)
        return [words.sentences((summary, *map(self.explanation, failures[:_FAILURES_IN_WORDS])))]

    def rule_text(self, outcome: Outcome) -> str:
        if outcome.kind == "require":
            return outcome.rule
        if outcome.kind == "blocker":
            return self.words(f"checks.{outcome.rule}.rule")
        metric = self.words.short(outcome.metric) if outcome.metric else ""
        if outcome.kind == "tolerate" and outcome.limit == 0:
            return self.words("check.rule_no_worse", metric=metric)
        amount = (
            self.words.size(outcome.metric, outcome.limit, 10_000)
            if outcome.metric and outcome.limit is not None
            else ""
        )
        return self.words(f"check.rule_{outcome.kind}", metric=metric, amount=amount)

    def value_text(self, outcome: Outcome) -> str:
        """What a rule found, or why it found nothing."""
        words, samples = self.words, self.check.run.sample_count
        if outcome.kind == "blocker":
            return ""
        if outcome.reason is not None:
            return words(f"reason.{outcome.reason}")
        if outcome.value is None:
            return ""
        if outcome.metric is None:
            return words("check.lacking", count=int(outcome.value))
        if outcome.kind == "require":
            return words.value(outcome.metric, outcome.value, samples)
        return words.change(outcome.metric, outcome.value, samples)

    def explanation(self, outcome: Outcome) -> str:
        words, change = self.words, outcome.change
        if change is not None:
            key = "check.why_unconfirmed" if change.unconfirmed else "check.why_regression"
            return words(key, clause=change_clause(change, words))
        codes = {"blocker": [outcome.reason or ""], "samples": ["reported", "unpaired", "samples_differ"]}
        for objection in self.check.decision.objections:
            if objection.code in codes.get(outcome.kind, ()):
                return self._decision.sentence(objection)
        found = self.value_text(outcome)
        if outcome.where.label:
            found = words("join.aside", text=found, aside=words.place(outcome.where))
        return words("check.why", rule=self.rule_text(outcome), found=found)

    def rules_table(self) -> Table:
        words = self.words
        outcomes = sorted(self.check.outcomes, key=lambda outcome: outcome.passed)
        columns = [
            Column(words("label.result"), "word"),
            Column(words("run.rule"), "text"),
            Column(words("label.where"), "text"),
            Column(words("check.found")),
        ]
        rows = []
        for outcome in outcomes[:_MOST_RULES]:
            state = "skip" if outcome.skipped else "pass" if outcome.passed else "fail"
            place = words.place(outcome.where) if outcome.where.label else ""
            if outcome.change is not None:
                place = words(
                    "join.labelled", label=words.place(outcome.where), text=words.short(outcome.change.metric)
                )
            rows.append(
                [
                    Cell(words(f"check.{state}"), tone=_TONES[state]),
                    Cell(self.rule_text(outcome)),
                    Cell(place),
                    Cell(self.value_text(outcome)),
                ]
            )
        note = words("label.more", count=len(outcomes) - _MOST_RULES) if len(outcomes) > _MOST_RULES else ""
        return Table(words("check.rules"), columns, rows, footnote=note).without_empty_columns()

    def main_tables(self) -> list[Table]:
        if isinstance(self.findings, RunView):
            return [self.rules_table()]
        evidence = self.findings.evidence
        return [self.rules_table(), evidence.deltas_table() or evidence.values_table()]

    def _charts(self) -> dict[str, Chart | HeatMap | None]:
        return {**self.findings.charts}

    def essential_names(self) -> Iterable[str]:
        rules = (cell.text for row in self.rules_table().rows for cell in row)
        return *self.findings.essential_names(), *rules
