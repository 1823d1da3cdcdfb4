"""What a name or a count in a report stands for. A served page links to it; every other form ignores it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from reporter.model.estimate import Condition, Where
from reporter.model.run import Run


class RunPair(NamedTuple):
    baseline: Run
    candidate: Run


@dataclass(frozen=True)
class SamplesOf:
    """Some of a run's samples, as in a `Selection`. With a `baseline`, those that broke or were `fixed`.

    With a `row`, it is that one sample, and `seconds` is a moment in its recording.
    """

    run: Run
    where: tuple[Condition, ...] = ()
    actual: str | None = None
    predicted: str | None = None
    missed: str | None = None
    added: str | None = None
    errors: bool = False
    baseline: Run | None = None
    fixed: bool = False
    row: int | None = None
    seconds: float | None = None

    @property
    def exist(self) -> bool:
        """Whether there are samples to look at. A table of counts only tells of them."""
        return not self.run.is_reported and self.run.source.format != "confusion"

    def at(self, place: Where) -> "SamplesOf":
        return replace(self, where=place.conditions, actual=place.class_name)

    def counted_by(self, metric: str, place: Where) -> "SamplesOf":
        """Only the errors that a metric counts in a place, such as the misses for FRR."""
        errors = replace(self, where=place.conditions, errors=self.baseline is None)
        if metric in ("far", "fa_per_hour", "specificity", "precision"):
            return replace(errors, added=place.class_name or self.run.criteria.positive)
        if metric in ("frr", "recall"):
            return replace(errors, missed=place.class_name or self.run.criteria.positive)
        return replace(errors, missed=place.class_name)


Target = Run | RunPair | SamplesOf
