"""What a judgement concluded, without its samples: small enough to keep one for each of many experiments."""

from collections.abc import Sequence
from dataclasses import dataclass

from reporter.analysis.comparison.changes import Change
from reporter.analysis.comparison.deltas import Delta, Verdict, stand_in_for
from reporter.analysis.judgement.decision import ShipDecision
from reporter.measure.tasks import METRICS
from reporter.model.run import Run


@dataclass(frozen=True)
class Conclusion:
    """The outcome of one judgement.

    `seeds` names the parameters in which the runs differ, if all of those are seeds. `new_samples` counts
    those that only the candidate has.
    """

    baseline: Run
    candidate: Run
    primary: str
    deltas: dict[str, Delta]
    samples: int
    decision: ShipDecision
    regressions: list[Change]
    unconfirmed: Sequence[Change] = ()
    seeds: tuple[str, ...] = ()
    new_samples: int = 0

    @property
    def delta(self) -> Delta:
        return self.deltas[self.primary]

    @property
    def verdict(self) -> Verdict:
        return self.delta.verdict or "inconclusive"

    @property
    def stand_in(self) -> str | None:
        return stand_in_for(self.primary, self.deltas)

    @property
    def standing(self) -> str:
        """The verdict; or `untested`, which is not too close to call; or `doubtful`, for a gain unproven."""
        if self.delta.verdict == "better" and not self.decision.shows_a_gain:
            return "doubtful"
        return self.delta.verdict or "untested"

    @property
    def rests_on_given_figures(self) -> bool:
        """Whether the primary metric was given with a run. No number of samples would make that testable."""
        return self.baseline.is_reported or self.candidate.is_reported or self.primary not in METRICS

    @property
    def has_regressed(self) -> bool:
        is_harmed = bool(self.regressions) or any(change.is_grave for change in self.unconfirmed)
        return is_harmed or "worse" in self.decision.blockers
