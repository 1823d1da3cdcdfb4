"""The five checks behind "Ship it?", in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reporter.analysis.judgement.blockers import CHECKS, CheckName, Objection
from reporter.analysis.judgement.case import level_for
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.rules import Outcome
from reporter.measure.tasks import METRICS
from reporter.render.text import shortened
from reporter.render.words import Words
from reporter.stats.intervals import Z

_STATES = {True: ("holds", "better"), False: ("fails", "worse"), None: ("open", "muted")}
_TARGETS_IN_WORDS = 3
# From about here, tweaking the best so far defeats the allowance for tries.
_TRIES_THAT_WEAR_A_TEST_OUT = 20
# Each of these would only repeat what a more exact blocker says.
_IMPLIED_BY = {"rules_differ": {"looser_budget", "tuned_on_test_set"}, "untested": {"worse"}}


@dataclass(frozen=True)
class CheckLine:
    """One check. The `hint` says what to type, and so is only for the terminal."""

    title: str
    answer: str
    tone: str
    text: str
    hint: str


@dataclass(frozen=True)
class DecisionWording:
    """Words a decision on the candidate `new` against `old`, which rests on the metric `primary`."""

    decision: ShipDecision
    words: Words
    old: str
    new: str
    primary: str

    def lines(self, instead: Mapping[CheckName, str] | None = None) -> list[CheckLine]:
        """A check that does not fail may have a text `instead` of its usual one."""
        lines = []
        for check in CHECKS:
            state, tone = _STATES[self.decision.holds(check)]
            said = [self.sentence(each) for each in self.told(check)]
            said = said or [(instead or {}).get(check) or self._usual(check, state)]
            if check == "better":
                said += self._about_tries()
            title, answer = self.words(f"checks.{check}.title"), self.words(f"checks.{state}")
            lines.append(CheckLine(title, answer, tone, self.words.sentences(said), self._hint(check)))
        return lines

    def told(self, *checks: CheckName) -> list[Objection]:
        held = set(self.decision.blockers)
        against = (objection for check in checks for objection in self.decision.against(check))
        return [each for each in against if held.isdisjoint(_IMPLIED_BY.get(each.code, ()))]

    def sentence(self, objection: Objection) -> str:
        facts: dict[str, object] = {
            name: shortened(fact) if isinstance(fact, str) else fact for name, fact in objection.facts.items()
        }
        if objection.code == "lucky_try":
            facts["times"] = _gain_needed(self.decision.tries)
        if objection.code == "targets_missed":
            facts["targets"] = self._missed_targets()
        return self._filled(f"blocker.{objection.code}", **facts)

    def _hint(self, check: CheckName) -> str:
        hinted = (each for each in self.decision.against(check) if f"hint.{each.code}" in self.words.entries)
        return self.words.sentences(self.words(f"hint.{each.code}", **each.facts) for each in hinted)

    def _filled(self, key: str, **facts: object) -> str:
        metric = self.words.short(self.primary) if self.primary else ""
        return self.words(key, old=self.old, new=self.new, metric=metric, **facts)

    def _usual(self, check: CheckName, state: str) -> str:
        if state == "open":
            is_unset = check == "targets" and check not in self.decision.unasked
            return self.words("checks.no_targets" if is_unset else "checks.not_judged")
        return self._filled(f"checks.{check}.holds", count=len({each.rule for each in self.decision.targets}))

    def _about_tries(self) -> Iterator[str]:
        tries = self.decision.tries
        if tries > 1 and self.decision.holds("better"):
            yield self.words("checks.despite_tries", tries=tries)
        if tries >= _TRIES_THAT_WEAR_A_TEST_OUT:
            yield self.words("checks.fresh_data")

    def _missed_targets(self) -> str:
        words, missed = self.words, [each for each in self.decision.targets if not each.passed]
        clauses = [
            words("checks.target", rule=shortened(each.rule, 80), found=found_text(each, words))
            for each in missed[:_TARGETS_IN_WORDS]
        ]
        if len(missed) > _TARGETS_IN_WORDS:
            clauses.append(words("label.more", count=len(missed) - _TARGETS_IN_WORDS))
        return words("join.clauses").join(clauses)


def _gain_needed(tries: int) -> float:
    """How many times the gain that would do at the first try."""
    from scipy.special import ndtri

    return float(-ndtri(level_for(tries) / 2) / Z)


def found_text(outcome: Outcome, words: Words) -> str:
    """What a rule found, and where."""
    found = outcome_value(outcome, words)
    return words("join.aside", text=found, aside=words.place(outcome.where)) if outcome.where.label else found


def outcome_value(outcome: Outcome, words: Words) -> str:
    """With more digits than elsewhere, so that a narrow miss does not look like a pass."""
    if outcome.reason is not None:
        return words(f"reason.{outcome.reason}")
    if outcome.value is None:
        return ""
    if outcome.metric is None:
        return words("check.lacking", count=int(outcome.value))
    if outcome.kind != "require":
        return words.change(outcome.metric, outcome.value, 10_000)
    scale, unit = (100, "%") if METRICS[outcome.metric].unit == "rate" else (1, "")
    digits = max(4, len(f"{abs(outcome.value):.0f}") if abs(outcome.value) < 1e15 else 0)
    while outcome.value != outcome.limit and digits < 15:
        if f"{outcome.value * scale:.{digits}g}" != f"{(outcome.limit or 0) * scale:.{digits}g}":
            break
        digits += 1
    return f"{outcome.value * scale:.{digits}g}{unit}"
