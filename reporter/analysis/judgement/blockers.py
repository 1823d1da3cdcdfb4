"""Everything that can stand in the way of shipping, each under one of the five checks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

from reporter.analysis.judgement.case import Case, Facts, Gain

CheckName = Literal["sound", "like_for_like", "better", "no_harm", "targets"]
CHECKS: tuple[CheckName, ...] = get_args(CheckName)
Allowance = Literal["allow_regressions", "allow_different_samples"]
_SAMPLES: Allowance = "allow_different_samples"


@dataclass(frozen=True)
class Blocker:
    """A reason not to ship. The catalogues word it under `blocker.CODE`, with the facts that `holds` gives.

    One with no `holds` is found by `objections_to_gain`, or is about more runs than a pair.
    `allowed_by` is the option of the gate that lets a run pass in spite of it. One that `has_gate_rule` is
    told by a rule that the gate lists even when it is met; any other is listed only when it holds.
    """

    code: str
    check: CheckName
    holds: Callable[[Case], Facts | bool | None] | None = None
    fails_gate: bool = True
    allowed_by: Allowance | None = None
    has_gate_rule: bool = False


_DECLARED = (
    Blocker("doubts", "sound", Case.doubted_runs),
    Blocker("reported", "like_for_like", Case.has_only_figures, allowed_by=_SAMPLES, has_gate_rule=True),
    Blocker("unpaired", "like_for_like", Case.is_unpaired, allowed_by=_SAMPLES, has_gate_rule=True),
    Blocker("rows_reordered", "like_for_like", Case.rows_are_reordered, allowed_by=_SAMPLES),
    Blocker("datasets_differ", "like_for_like", Case.names_differ, allowed_by=_SAMPLES),
    Blocker("samples_differ", "like_for_like", Case.lacking_samples, allowed_by=_SAMPLES, has_gate_rule=True),
    Blocker("samples_dropped", "like_for_like", allowed_by=_SAMPLES),
    Blocker("content_differs", "like_for_like", Case.differing_content, allowed_by=_SAMPLES),
    Blocker("folds_differ", "like_for_like", Case.folds_differ, allowed_by=_SAMPLES),
    Blocker("frame_rates_differ", "like_for_like", Case.frame_rates_differ, allowed_by=_SAMPLES),
    Blocker("hours_differ", "like_for_like", Case.differing_hours, allowed_by=_SAMPLES),
    Blocker("criteria_differ", "like_for_like", Case.unreconciled_criteria),
    Blocker("looser_budget", "like_for_like", Case.has_looser_budget),
    Blocker("tuned_on_test_set", "like_for_like", Case.is_tuned_on_test_set),
    Blocker("rules_differ", "like_for_like", Case.rules_differ),
    Blocker("settings_decide", "like_for_like", Case.losing_footing),
    Blocker("labels_decide", "like_for_like", Case.needs_corrected_labels, allowed_by=_SAMPLES),
    Blocker("left_out_decides", "like_for_like", Case.may_need_samples_left_out, allowed_by=_SAMPLES),
    Blocker("baseline_elsewhere", "like_for_like"),
    Blocker("missing_test_sets", "like_for_like"),
    Blocker("maybe_folds", "like_for_like"),
    Blocker("worse", "better", Case.is_worse, has_gate_rule=True),
    Blocker("unproven_loss", "better", Case.unproven_loss, has_gate_rule=True),
    Blocker("untested", "better", has_gate_rule=True),
    Blocker("inconclusive", "better", fails_gate=False),
    Blocker("lucky_try", "better", fails_gate=False),
    Blocker("spelling_only", "better", Case.gains_by_spelling, fails_gate=False),
    Blocker("nothing_fixed", "better", Case.fixes_nothing, fails_gate=False),
    Blocker("traded_errors", "better", Case.trades_errors, fails_gate=False),
    Blocker("empty_class", "better", Case.gains_by_empty_class, fails_gate=False),
    Blocker("undefined", "better"),
    Blocker("single_seed", "better"),
    Blocker("baseline_leads", "better"),
    Blocker(
        "regressions",
        "no_harm",
        lambda case: _counted(case.comparison.regressions),
        allowed_by="allow_regressions",
        has_gate_rule=True,
    ),
    Blocker(
        "unconfirmed_regressions",
        "no_harm",
        lambda case: _counted(case.comparison.unconfirmed),
        allowed_by="allow_regressions",
        has_gate_rule=True,
    ),
    # The gate has asked for --allow-different-samples by then, and names this as skipped.
    Blocker("harm_unknown", "no_harm", Case.has_only_figures, fails_gate=False),
    Blocker("behind_on_test_set", "no_harm"),
    Blocker(
        "targets_missed",
        "targets",
        lambda case: _counted(each for each in case.targets if not each.passed),
        has_gate_rule=True,
    ),
)
BLOCKERS = {blocker.code: blocker for blocker in _DECLARED}


def _counted(found: Iterable[object]) -> Facts | None:
    count = sum(1 for _ in found)
    return {"count": count} if count else None


@dataclass(frozen=True)
class Objection:
    """A blocker that holds, with the facts for its sentence."""

    code: str
    facts: Facts = field(default_factory=dict)

    @property
    def blocker(self) -> Blocker:
        return BLOCKERS[self.code]


def objections_to(case: Case) -> Iterator[Objection]:
    for blocker in BLOCKERS.values():
        if blocker.holds and (found := blocker.holds(case)):
            yield Objection(blocker.code, found if isinstance(found, dict) else {})
    yield from objections_to_gain(case.gain)


def objections_to_gain(gain: Gain) -> Iterator[Objection]:
    """The objection to a gain. There is none only if it was tested and holds after all the tries."""
    if gain.verdict != "better":
        yield Objection(gain.verdict or "untested")
    elif gain.is_lucky:
        yield Objection("lucky_try", {"tries": gain.tries})
