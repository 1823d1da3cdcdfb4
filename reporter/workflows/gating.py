"""The gate, under the rules that were given and those in the settings file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from reporter.analysis.evaluation import Evaluation, evaluate_run
from reporter.analysis.gate import Check, check_run
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.judgement.judge import Judgement, judge_alone
from reporter.analysis.judgement.test_sets import dropped_samples
from reporter.analysis.rules import GateRules, Requirement, Tolerance
from reporter.errors import InputError
from reporter.model.checks import several
from reporter.model.run import Run
from reporter.options import GATE, PER_CALL, GateOptions, given
from reporter.workflows.results import Results
from reporter.workflows.workspace import Workspace


def check_against_rules(
    workspace: Workspace, run: Run, metric: str | None, keywords: Mapping[str, Any]
) -> Check:
    asked, settings = given(keywords, GATE | PER_CALL), workspace.settings.experiment(run.experiment)
    gate = _with_defaults({name: asked[name] for name in asked.keys() & GATE}, settings.gate_defaults())
    baseline = None if gate.baseline is None else workspace.find_near(gate.baseline, run.experiment)
    results = workspace.results({name: keywords.get(name) for name in PER_CALL}, gate.search)
    runs = [each for each in (baseline, run) if each]
    rules = _rules(gate, [results.judged(each) for each in reversed(runs)])
    context = replace(
        results.context(runs, metric), targets=several(rule.text for rule in rules.requirements)
    )
    evidence: Judgement | Evaluation
    if baseline is None:
        _refuse_idle_rules(rules, results.judged(run))
        evidence, decision = _judged_alone(results, run, context)
    else:
        evidence = results.judgement(baseline, run, context)
        decision = evidence.decision
    for outcome in decision.targets:
        if outcome.problem:
            raise InputError(outcome.problem)
    return check_run(rules, results.judged(run), evidence, decision)


def _refuse_idle_rules(rules: GateRules, run: Run) -> None:
    """Refuses rules that no run could fail. With no baseline, only the requirements count."""
    if rules.tolerances:
        raise InputError("--tolerate needs a --baseline to measure from.")
    if not rules.requirements:
        raise InputError(
            'There is no rule to check. Give --require "far <= 1%" or --baseline RUN, '
            "or keep rules in reporter.toml."
        )
    fitted = run.criteria.threshold
    if fitted and all(rule.is_met_by(fitted) for rule in rules.requirements):
        other = "far <= 5%" if fitted.kind == "frr" else "frr <= 10%"
        raise InputError(
            f"The threshold of {run.path} is chosen to meet {fitted} on these very samples, so any model "
            f'would pass. Add a rule on the other error, such as --require "{other}", or a --baseline.'
        )


def _judged_alone(results: Results, run: Run, context: Context) -> tuple[Evaluation, ShipDecision]:
    results.refuse_overrides(run)
    judged, samples = results.read(run)
    dropped = 0
    if samples is not None:
        every = results.store.runs(run.experiment, damaged=[])
        earlier = list(takewhile(lambda each: each.key != run.key, every))
        dropped = dropped_samples(run, samples, earlier, results.store.samples)
    evaluation = evaluate_run(judged, samples, search=context.search)
    decision = judge_alone(evaluation, samples, context, dropped)
    return replace(evaluation, targets=list(decision.targets)), decision


def _with_defaults(asked: Mapping[str, Any], defaults: Mapping[str, Any]) -> GateOptions:
    """The options of the gate. Rules that were asked for add to the defaults."""
    both = {name: (*defaults.get(name, ()), *asked.get(name, ())) for name in ("require", "tolerate")}
    return GateOptions(**{**defaults, **asked, **both})


def _rules(gate: GateOptions, runs: Sequence[Run]) -> GateRules:
    """The rules, parsed. A later tolerance replaces an earlier one for its metric."""
    parsed = (Tolerance.parse(text, runs) for text in gate.tolerate)
    tolerances = {tolerance.metric.key: tolerance for tolerance in parsed}
    requirements = tuple(Requirement.parse(text, runs) for text in several(gate.require))
    return GateRules(
        requirements, tuple(tolerances.values()), gate.allow_regressions, gate.allow_different_samples
    )
