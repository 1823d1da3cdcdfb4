"""The gate: which of a judgement's objections fail a run, under the team's tolerances and allowances."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reporter.analysis.comparison.compare import Comparison
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.rules import COMPLEMENTS, GateRules, Outcome, Tolerance
from reporter.measure.tasks import METRICS, metric_among, metric_of, with_direction
from reporter.model.estimate import OVERALL, Estimate
from reporter.model.notice import Notice
from reporter.model.run import Run

# A difference of two rounded floats can miss an exactly met tolerance by this much.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Check:
    """A run before the gate. The `evidence` is its judgement against the baseline, or else the run alone."""

    run: Run
    evidence: Judgement | Evaluation
    decision: ShipDecision
    outcomes: list[Outcome]

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.passed]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def notices(self) -> list[Notice]:
        unmeasured = [Notice("checked_as_reported")] if self.run.is_reported else []
        return [*unmeasured, *self.evidence.notices]


def check_run(rules: GateRules, run: Run, evidence: Judgement | Evaluation, decision: ShipDecision) -> Check:
    outcomes = list(decision.targets)
    if isinstance(evidence, Judgement):
        comparison = evidence.comparison
        outcomes += [_tolerate(tolerance, comparison) for tolerance in rules.tolerances]
        outcomes += _verdict(rules, comparison, decision)
        if not rules.allow_regressions:
            outcomes += _regressions(rules, comparison, decision)
        if not rules.allow_different_samples:
            outcomes.append(_samples(comparison, decision))
    for objection in decision.objections:
        blocker = objection.blocker
        is_allowed = blocker.allowed_by is not None and getattr(rules, blocker.allowed_by)
        if blocker.fails_gate and not is_allowed and not blocker.has_gate_rule:
            outcomes.append(Outcome("blocker", blocker.check, False, reason=blocker.code))
    return Check(run, evidence, decision, outcomes)


def _tolerate(tolerance: Tolerance, comparison: Comparison) -> Outcome:
    key, runs = tolerance.metric.key, (comparison.candidate.run, comparison.baseline.run)
    metric = metric_among(runs, key) if key == comparison.primary else metric_of(runs[0], key, runs[1:])
    rule = f"{metric.key} worse by at most {tolerance.amount:g}"
    delta = comparison.deltas[metric.key].delta if metric.key in comparison.deltas else None
    if delta is None:
        sides = comparison.candidate, comparison.baseline
        reasons = (side.metrics.get(metric.key, Estimate()).reason for side in sides)
        reason = next(filter(None, reasons), "not_in_both")
        return Outcome("tolerate", rule, False, metric.key, reason=reason, limit=tolerance.amount)
    size = max(1.0, abs(comparison.deltas[metric.key].baseline or 0))
    passed = -metric.gain(delta) <= tolerance.amount + _ROUNDING * size
    return Outcome("tolerate", rule, passed, metric.key, delta, limit=tolerance.amount)


def _is_tolerated(rules: GateRules, key: str) -> bool:
    """Whether a tolerance decides for this metric, in place of its test."""
    return any(tolerance.metric.key in (key, COMPLEMENTS.get(key)) for tolerance in rules.tolerances)


def _verdict(rules: GateRules, comparison: Comparison, decision: ShipDecision) -> Iterator[Outcome]:
    primary, runs = comparison.primary, (comparison.candidate.run, comparison.baseline.run)
    key = (comparison.stand_in if "worse" in decision.blockers else None) or primary
    if _is_tolerated(rules, primary) or _is_tolerated(rules, comparison.stand_in or primary):
        return
    if primary not in METRICS or "reported" in decision.blockers:
        # No test can tell a loss in a given figure from chance, so none passes.
        yield _tolerate(Tolerance(with_direction(metric_among(runs, primary), "--baseline"), 0), comparison)
        return
    delta, reason = comparison.deltas[key].delta, None
    nothing_broke = METRICS[key].of_decisions and comparison.broken is not None and not len(comparison.broken)
    if delta is None:
        reason = "not_measured"
    elif "unproven_loss" in decision.blockers:
        reason = "worse_but_untested"
    elif "untested" in decision.blockers and "worse" not in decision.blockers:
        is_lower = METRICS[key].gain(delta) < 0
        reason = "worse_but_untested" if is_lower else None if nothing_broke else "untested"
    passed = "worse" not in decision.blockers and reason is None
    yield Outcome("verdict", f"{key} not worse than the baseline", passed, key, delta, reason=reason)


def _regressions(rules: GateRules, comparison: Comparison, decision: ShipDecision) -> Iterator[Outcome]:
    """The outcomes of the rule against regressions.

    A small rise in a place with too few groups for a test is named, and fails nothing.
    """
    met = Outcome("regression", "no regression", True)
    if "harm_unknown" in decision.blockers:
        yield replace(met, reason="reported", skipped=True)
        return
    outcomes = []
    for change in (*comparison.regressions, *comparison.unconfirmed):
        found = replace(met, metric=change.metric, value=change.delta, where=change.where, change=change)
        if change.unconfirmed and not change.is_grave:
            outcomes.append(replace(found, reason="worse_but_untested", skipped=True))
        elif change.where != OVERALL or not _is_tolerated(rules, change.metric):
            outcomes.append(replace(found, passed=False))
    if all(outcome.passed for outcome in outcomes):
        yield met
    yield from sorted(outcomes, key=lambda outcome: outcome.passed)


def _samples(comparison: Comparison, decision: ShipDecision) -> Outcome:
    rule = "every sample of the baseline"
    if "reported" in decision.blockers:
        return Outcome("samples", rule, False, reason="reported")
    lacking = comparison.pairing.only_baseline + comparison.pairing.relabelled
    return Outcome("samples", rule, not {"unpaired", "samples_differ"} & {*decision.blockers}, value=lacking)
