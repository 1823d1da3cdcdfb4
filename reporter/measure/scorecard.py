"""What a task measures: the whole run, its classes and slices, and the data behind its figures."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reporter.measure.confusion import BinaryCounts, Confusion, Tally
from reporter.measure.curves import Curve, Histogram
from reporter.measure.metrics.counts import CountMetric
from reporter.measure.operating_points import OperatingPoint, readings_along
from reporter.measure.sampling import Sampling
from reporter.measure.thresholds import Threshold
from reporter.model.estimate import Estimate, Where
from reporter.model.labels import natural_key
from reporter.stats.roc import Roc

CLASS_METRICS = ("precision", "recall", "f1", "far", "frr", "auc")


@dataclass(frozen=True)
class ClassResult:
    """One class, with every other as negative. A label has its own `threshold` and weighted `totals`."""

    counts: BinaryCounts
    metrics: dict[str, Estimate]
    threshold: Threshold | None = None
    totals: BinaryCounts | None = None


@dataclass(frozen=True)
class SliceResult:
    """The figures of one slice.

    If it `borrows_class`, it holds one class, and its EER and AUC take the other from the whole run.
    """

    where: Where
    samples: int
    metrics: dict[str, Estimate]
    counts: BinaryCounts | None = None
    borrows_class: bool = False


@dataclass(frozen=True)
class StreamCounts:
    """How a stream was counted. `frame_seconds` is the time from one frame to the next, if it is known."""

    frames: int
    refractory: int
    frame_seconds: float | None
    firings: int


@dataclass(frozen=True)
class FalseWake:
    """One firing in a negative recording.

    `row` counts from 1 and `frame` from 0. `score` is the peak before the detector may fire again.
    """

    row: int
    id: str | None
    label: str
    frame: int
    seconds: float | None
    score: float


class NoModel(NamedTuple):
    """The one answer that is cheapest to give every sample, and its mean cost."""

    answer: str
    cost: float


@dataclass(frozen=True)
class Scorecard:
    """The part that run reports and comparisons share. A task leaves empty what it does not have.

    `negative_seconds` is the usual length of the row that a moment of negative audio is in.
    """

    sampling: Sampling
    confusion: Confusion
    metrics: dict[str, Estimate]
    per_class: dict[str, ClassResult]
    counts: BinaryCounts | None = None
    threshold: Threshold | None = None
    negative_hours: float | None = None
    tally: Tally | None = None
    negative_seconds: float | None = None
    stream: StreamCounts | None = None
    no_model: NoModel | None = None  # where errors have costs
    weak_class: str | None = None  # the weakest that passes a test; only a run's own report looks for it

    @property
    def samples(self) -> int:
        return int(self.confusion.total)

    @property
    def wrong(self) -> int:
        return self.samples - int(self.confusion.correct)

    @property
    def totals(self) -> BinaryCounts | None:
        """`counts` in sums of weights."""
        return self.tally.totals if self.tally else None

    @property
    def has_own_thresholds(self) -> bool:
        """Whether each class has a threshold of its own, and not merely the run's."""
        return any(result.threshold not in (None, self.threshold) for result in self.per_class.values())

    def weakest_classes(self) -> list[str]:
        """The classes that have samples, lowest F1 first."""
        present = (
            name for name, result in self.per_class.items() if result.metrics["recall"].value is not None
        )
        return sorted(present, key=lambda name: self.per_class[name].metrics["f1"].value or 0.0)


@dataclass(frozen=True)
class Details:
    """What only a run's own report shows.

    `class_curves` has the ROC of the weakest classes.
    """

    operating_points: list[OperatingPoint] = field(default_factory=list)
    curve: Curve | None = None
    metrics_along_curve: tuple[CountMetric, ...] = ()
    histogram: Histogram | None = None
    class_curves: dict[str, Roc] = field(default_factory=dict)

    @cached_property
    def readings(self) -> dict[str, list[float | None]]:
        """Those metrics at each point of `curve`. Only the threshold slider asks for them."""
        return {} if self.curve is None else readings_along(self.curve, self.metrics_along_curve)


def in_natural_order(per_class: dict[str, ClassResult]) -> dict[str, ClassResult]:
    return {name: per_class[name] for name in sorted(per_class, key=natural_key)}
