"""The five checks behind "Ship it?", in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reporter.analysis.judgement.blockers import CHECKS, CheckName, Objection
from reporter.analysis.judgement.case import level_for
from reporter.analysis.judgement.decision import ShipDecision
from reporter.render.text import shortened
from reporter.render.views.parts.targets import TargetWording, target_text
from reporter.render.words import Words
from reporter.stats.intervals import Z

_STATES = {True: ("holds", "better"), False: ("fails", "worse"), None: ("open", "muted")}
_TARGETS_IN_WORDS = 3
_FEW_SAMPLES = 1000  # gives a rate one decimal
# From about here, tweaking the best so far defeats the allowance for tries.
_TRIES_THAT_WEAR_A_TEST_OUT = 20
# Each of these would only repeat what a more exact blocker says.
_IMPLIED_BY = {
    "rules_differ": {"looser_budget", "tuned_on_test_set"},
    "untested": {"worse"},
    "inconclusive": {"unproven_loss"},
}

# These say that a check could not be made, and not that it found something.
_CANNOT_BE_KNOWN = {"reported", "harm_unknown", "untested"}
# Where just these stand in the way, there is more to say than no.
_ADVICE = {
    frozenset({"regressions"}): "better_but",
    frozenset({"regressions", "targets_missed"}): "better_but_short",
    frozenset({"unconfirmed_regressions"}): "unconfirmed",
    frozenset({"inconclusive"}): "inconclusive",
    frozenset({"inconclusive", "regressions"}): "inconclusive_but",
    frozenset({"untested"}): "untested",
    frozenset({"lucky_try"}): "lucky_try",
    frozenset({"targets_missed"}): "targets_missed",
}


@dataclass(frozen=True)
class CheckLine:
    """One check, its answer, and why."""

    title: str
    answer: str
    tone: str
    text: str


@dataclass(frozen=True)
class Advice:
    """The answer to "Ship it?", and what to do about it."""

    answer: str
    step: str

    @classmethod
    def of(cls, key: str, words: Words, **fields: object) -> "Advice":
        return cls(words(f"answer.{key}", **fields), words(f"step.{key}", **fields))


@dataclass(frozen=True)
class DecisionWording:
    """Words a decision on the candidate `new` against `old`, which rests on the metric `primary`."""

    decision: ShipDecision
    words: Words
    old: str
    new: str
    primary: str

    def lines(
        self, instead: Mapping[CheckName, str] | None = None, failing: Mapping[CheckName, str] | None = None
    ) -> list[CheckLine]:
        """A line for each check. One that does not fail may have a text `instead` of its usual one.

        `failing` says why a check fails on evidence from outside this decision.
        """
        lines = []
        for check in CHECKS:
            state, tone = _STATES[self.decision.holds(check)]
            said = [self.sentence(each) for each in self.told(check)]
            if said and {each.code for each in self.decision.against(check)} <= _CANNOT_BE_KNOWN:
                state, tone = "unknown", "muted"
            if failing and check in failing:
                state, tone = _STATES[False]
                said.append(failing[check])
            said = said or [(instead or {}).get(check) or self._usual(check, state)]
            if check == "better":
                said += self._about_tries()
            if check == "targets":
                said += self._about_unproven_targets()
            title, answer = self.words(f"checks.{check}.title"), self.words(f"checks.{state}")
            lines.append(CheckLine(title, answer, tone, self.words.sentences(said)))
        return lines

    def advice(self, regressions: int, *, key: str | None = None) -> Advice:
        """The advice for what stands in the way, unless the caller knows a `key` that says more."""
        return Advice.of(key or self._advice_key(), self.words, old=self.old, new=self.new, count=regressions)

    def _advice_key(self) -> str:
        decision, blockers = self.decision, frozenset(self.decision.blockers)
        if decision.recommended:
            return "better"
        if "reported" in blockers:
            return "reported"
        if decision.against("sound"):
            return "unsound"
        if decision.against("like_for_like"):
            return "unlike"
        return "worse" if "worse" in blockers else _ADVICE.get(blockers, "blocked")

    def told(self, *checks: CheckName) -> list[Objection]:
        held = set(self.decision.blockers)
        against = (objection for check in checks for objection in self.decision.against(check))
        return [each for each in against if held.isdisjoint(_IMPLIED_BY.get(each.code, ()))]

    def sentence(self, objection: Objection) -> str:
        facts: dict[str, object] = {
            name: shortened(fact) if isinstance(fact, str) else fact for name, fact in objection.facts.items()
        }
        if isinstance(run := objection.facts.get("run"), str):
            # A hint names the run to type, which must stay whole.
            facts["run"] = run if self.words.has_hints else self.words.short_name(run)
        if objection.code == "lucky_try":
            facts["times"] = _gain_needed(self.decision.tries)
        if objection.code == "targets_missed":
            facts["targets"] = self._missed_targets()
        return self._filled(f"blocker.{objection.code}", **facts)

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
        words = self.words
        targets = TargetWording(self.decision.targets, words, _FEW_SAMPLES)
        missed = [each for each in targets.worst if not each.passed]
        clauses = []
        for each in missed:
            found = words(f"reason.{each.reason}") if each.reason else targets.value(each)
            if each.where.label:
                found = words("join.aside", text=found, aside=words.place(each.where))
            clauses.append(words("checks.target", rule=target_text(each, words), found=found))
        return words("join.clauses").join(words.first(clauses, _TARGETS_IN_WORDS))

    def _about_unproven_targets(self) -> Iterator[str]:
        count = TargetWording(self.decision.targets, self.words, _FEW_SAMPLES).count("unproven")
        if count and self.decision.holds("targets"):
            yield self.words("target.some_unproven", count=count)


def _gain_needed(tries: int) -> float:
    """How many times the gain that would do at the first try."""
    from scipy.special import ndtri

    return float(-ndtri(level_for(tries) / 2) / Z)
