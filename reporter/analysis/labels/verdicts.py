"""What an amendment of a whole test set did to the verdicts on its runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.listing import Listing
from reporter.model.run import Run

MOST_PAIRS = 40


@dataclass(frozen=True)
class Rejudged:
    """One pair of runs, as the judgement concluded before the amendment and after it."""

    before: Conclusion
    after: Conclusion

    @property
    def has_changed(self) -> bool:
        return _verdict(self.before) != _verdict(self.after)


def _verdict(conclusion: Conclusion) -> tuple[object, ...]:
    return conclusion.standing, conclusion.decision.recommended, conclusion.has_regressed


@dataclass(frozen=True)
class AmendedRuns(Listing):
    """The runs of a test set as they now are. Of its `pairs`, the `verdicts` are of the latest."""

    verdicts: list[Rejudged] = field(default_factory=list)
    pairs: int = 0
    amended: int = 0

    @property
    def changed(self) -> list[Rejudged]:
        return [each for each in self.verdicts if each.has_changed]


def pairs_to_judge(runs: Sequence[Run]) -> list[tuple[int, int]]:
    """The places of each pair, newest first: a run against the one before it, and the marked baseline."""
    marked = [place for place, run in enumerate(runs) if run.is_baseline]
    return [
        (baseline, candidate)
        for candidate in reversed(range(len(runs)))
        for baseline in dict.fromkeys((*marked, candidate - 1))
        if baseline not in (candidate, -1)
    ]
