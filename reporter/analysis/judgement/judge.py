"""The one judge. Every report that says "Ship it?" chooses pairs for it, and sums up what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reporter.analysis.comparison.compare import Comparison, compare_runs
from reporter.analysis.comparison.figures import compare_figures
from reporter.analysis.comparison.pairing import check_comparable
from reporter.analysis.comparison.seeds import differing_seeds
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.judgement.alike import defined_like, with_shared_criteria
from reporter.analysis.judgement.blockers import CHECKS, Objection, objections_to, objections_to_gain
from reporter.analysis.judgement.case import Case, Gain, doubts_about
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.judgement.targets import TargetedRun
from reporter.analysis.rules import Outcome
from reporter.measure.slices import column_names, match_column
from reporter.model.criteria import ThresholdRule
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Samples

# A run with its samples, which one that has only figures lacks.
Judged = tuple[Run, Samples | None]


@dataclass(frozen=True)
class Judgement:
    """A comparison, and whether the candidate may ship. `budget` chose its threshold on other samples."""

    comparison: Comparison
    decision: ShipDecision
    budget: ThresholdRule | None = None

    @property
    def notices(self) -> list[Notice]:
        return self.comparison.notices

    @cached_property
    def conclusion(self) -> Conclusion:
        comparison = self.comparison
        old, new = comparison.baseline.run, comparison.candidate.run
        return Conclusion(
            old,
            new,
            comparison.primary,
            comparison.deltas,
            comparison.candidate.card.samples,
            self.decision,
            comparison.regressions,
            comparison.unconfirmed,
            differing_seeds(old, new) if comparison.pairing.is_paired else (),
            comparison.new_samples.samples if comparison.new_samples else 0,
        )


def judge(baseline: Judged, candidate: Judged, context: Context, detect: float | None = None) -> Judgement:
    """Compares two runs, and decides whether the candidate may ship.

    `detect` is a change for which the user wants to know the samples needed.
    """
    (old, before), (new, after) = baseline, candidate
    if before is None or after is None:
        comparison, recorded = compare_figures(baseline, candidate, context.metric), None
    else:
        check_comparable(old, new)
        old, new = with_shared_criteria((old, new))
        baseline, candidate = recorded = (old, before), (new, after)
        alike, notices = defined_like(*recorded)
        budgets = context.budget_of(old), context.budget_of(new)
        comparison = compare_runs(
            *alike, new, after, context.metric, detect, search=context.search, budgets=budgets
        )
        comparison = replace(comparison, notices=[*notices, *comparison.notices])
    targets, notices = _targets(baseline, candidate, comparison, context)
    case = Case(comparison, recorded, context, targets)
    decision = ShipDecision.of(objections_to(case), case.gain.tries, targets)
    comparison = replace(comparison, notices=[*notices, *comparison.notices])
    return Judgement(comparison, decision, context.budget_of(new))


def _targets(
    baseline: Judged, candidate: Judged, comparison: Comparison, context: Context
) -> tuple[list[Outcome], list[Notice]]:
    """The outcomes of the team's rules, and any caution about them.

    They are measured on all the candidate's samples, by the baseline's weights where it names none.
    """
    if not context.targets:
        return [], []
    (run, samples), column, notices = candidate, baseline[0].criteria.weight, []
    if samples is not None and column and run.criteria.weight is None:
        if match_column(column, column_names(run, samples)):
            run = replace(run, criteria=replace(run.criteria, weight=column))
        else:
            notices.append(Notice("required_without_weights", {"column": column}))
    shown = comparison.candidate
    is_as_shown = shown.run == run and shown.card.samples == run.sample_count
    is_as_shown &= shown.card.sampling.weight_column == run.criteria.weight
    targeted = TargetedRun(run, samples, shown.card if is_as_shown else None)
    return targeted.outcomes(context.targets, [baseline[0]]), notices


def judge_alone(
    evaluation: Evaluation, samples: Samples | None, context: Context, dropped: int = 0
) -> ShipDecision:
    """Judges a run with no baseline, so that nothing shows a gain or a harm.

    `dropped` counts the samples that it lacks and earlier runs had.
    """
    run = evaluation.run
    targets = TargetedRun(run, samples, evaluation.card).outcomes(context.targets)
    objections = [Objection("samples_dropped", {"count": dropped})] if dropped else []
    if doubts := doubts_about([(run, evaluation.notices)]):
        objections.append(Objection("doubts", doubts))
    if missed := sum(not outcome.passed for outcome in targets):
        objections.append(Objection("targets_missed", {"count": missed}))
    return ShipDecision.of(objections, targets=targets, unasked=("like_for_like", "better", "no_harm"))


def judge_given_figure(runs: Sequence[Run]) -> ShipDecision:
    """Judges runs that are ordered by a figure given with them. That has no test, so no check is asked."""
    objections = list(objections_to_gain(Gain(verdict=None, p=1.0, tries=1)))
    if any(run.is_reported for run in runs):
        objections += [Objection("reported"), Objection("harm_unknown")]
    return ShipDecision.of(objections, unasked=CHECKS)
