"""A result's findings as plain values, for a program to read."""

from dataclasses import dataclass, field

from reporter.model.estimate import Estimate


@dataclass(frozen=True)
class Ship:
    """The answer to "Ship it?", which is also its truth value.

    `blockers` are the codes of what stands in the way, and `reasons` say so in words.
    """

    recommended: bool
    blockers: list[str]
    tries: int
    reasons: list[str]

    def __bool__(self) -> bool:
        return self.recommended


@dataclass(frozen=True)
class Candidate:
    """A candidate of a ranking.

    `standing` is leader, tied or behind; `metrics` are means over folds or seeds.

    `repeats` has the primary metric of each of those.
    """

    name: str
    standing: str | None
    metrics: dict[str, Estimate] = field(repr=False)
    repeats: tuple[float, ...] = field(repr=False)
