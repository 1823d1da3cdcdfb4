"""What a kind of run must say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from reporter.measure.curves import Curve
from reporter.measure.evidence import E, Evidence, Pair
from reporter.measure.hourly import HourlyEvents
from reporter.measure.metrics.base import Metric, applicable
from reporter.measure.sampling import Sampling
from reporter.measure.scorecard import Details, FalseWake, Scorecard, SliceResult
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.estimate import Estimate, Where
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Codes, Flags, Floats, Rows, Samples


@dataclass(frozen=True, eq=False)
class WatchedRate:
    """A rate in which regressions are looked for: the rows that it is about, and those that count towards it.

    It is watched in each class where `classes` gives the rows' places in the run's classes.
    """

    metric: str
    among: Flags
    counted: Flags
    overall: bool = False
    in_slices: bool = False
    classes: Codes | None = None
    follows_threshold: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class WatchedEvents(WatchedRate):
    """A rate of events an hour, of which one row can have many."""

    events: HourlyEvents


@dataclass(frozen=True, eq=False)
class WatchedMetric:
    """A metric that is watched for regressions by its own test, with both runs' evidence in that place."""

    metric: Metric[Any]
    where: Where
    pair: Pair[Any]
    samples: int


@dataclass(frozen=True, eq=False)
class SearchedRate:
    """A rate that a search looks at: the sum of `losses` over that of `sizes`, among some rows.

    A loss is a count of errors, and with no `sizes` it is 0 or 1. A metric for which higher is better is 1
    less that rate. Only rows of one of the `strata`, such as a class, are set against each other.
    """

    metric: str
    among: Flags
    losses: Flags | Rows
    strata: Rows
    sizes: Floats | None = None
    strata_in_pairs: Rows | None = None  # coarser ones, enough where a sample is set against itself
    _weighed: dict[Sampling, tuple[Floats, Floats]] = field(default_factory=dict, init=False)

    def weighed(self, sampling: Sampling) -> tuple[Floats, Floats]:
        """Each row's loss and size, by its weight."""
        if sampling not in self._weighed:
            weights = self.among * (1.0 if sampling.weights is None else sampling.weights)
            self._weighed[sampling] = (
                weights * self.losses,
                weights if self.sizes is None else weights * self.sizes,
            )
        return self._weighed[sampling]


class Task(ABC, Generic[E]):
    """A kind of run.

    `name` is for JSON and `wording` for messages. `slice_rates` set runs side by side in a slice.
    """

    name: str
    wording: str
    slice_rates: tuple[str, ...]

    def __init__(self, *metrics: Metric[Any]) -> None:
        self.metrics: dict[str, Metric[Any]] = {metric.key: metric for metric in metrics}

    @abstractmethod
    def decide(self, run: Run, samples: Samples, sampling: Sampling) -> E: ...

    @abstractmethod
    def primary(self, rules: Iterable[ThresholdRule | None]) -> str:
        """The metric that a verdict or a trend rests on, for runs that decide by these rules."""

    @abstractmethod
    def scorecard(self, evidence: E) -> Scorecard: ...

    @abstractmethod
    def details(self, evidence: E) -> Details: ...

    @abstractmethod
    def cautions(self, run: Run, card: Scorecard) -> Iterator[Notice]:
        """What a reader should know before trusting the figures."""

    @abstractmethod
    def watched_rates(self, evidence: E) -> list[WatchedRate]: ...

    @abstractmethod
    def common_labels(self, run: Run, runs_samples: Sequence[Samples]) -> list[NDArray[Any]]:
        """The labels of runs like this one, in codes that mean the same in all."""

    def searched_rates(self, evidence: E) -> list[SearchedRate]:
        """The rates that a search looks at: by default those watched in slices, class by class."""
        watched = self.watched_rates(evidence)
        classes = next((rate.classes for rate in watched if rate.classes is not None), None)
        return [
            SearchedRate(
                rate.metric,
                rate.among,
                rate.counted ^ self.metrics[rate.metric].higher_is_better,
                np.zeros(len(evidence), np.int32) if classes is None else classes,
            )
            for rate in watched
            if rate.in_slices
        ]

    def settling_metric(self, criteria: Criteria) -> Metric[Any] | None:
        """The one that weighs every kind of error, where the team has said how."""
        return next((metric for metric in self.metrics.values() if metric.settles_trade(criteria)), None)

    def measure(self, evidence: E) -> dict[str, Estimate]:
        return {key: metric.estimate(evidence) for key, metric in self.metrics.items()}

    def measure_slice(self, evidence: E, where: Where, rows: Rows) -> SliceResult:
        return SliceResult(where, len(rows), applicable(self.measure(evidence.take(rows))))

    def curve(self, evidence: E) -> Curve | None:
        """The one curve by which runs are set side by side, where there is one."""
        return None

    def watched_events(self, evidence: E) -> list[WatchedEvents]:
        return []

    def false_wakes(self, evidence: E, samples: Samples, most: int | None) -> list[FalseWake]:
        """Errors that have a time within their sample, the strongest first."""
        return []

    def exported_columns(self, run: Run, samples: Samples) -> dict[str, Any]:
        """What an export says of each sample, beyond what was recorded."""
        return {}

    def converted_criteria(
        self, recorded: tuple[Run, Samples], model: tuple[Run, Samples]
    ) -> tuple[dict[str, Any], list[Notice]]:
        """Those of the model's criteria that take another value to mean the same for this run."""
        return {}, []

    def watched_metrics(
        self, pair: Pair[E], slices: Iterable[tuple[Where, Rows, Rows]]
    ) -> Iterator[WatchedMetric]:
        """The metrics watched for regressions that are no rate of rows.

        A slice comes with its rows in each run.
        """
        return iter(())

    def thresholds_to_pass_on(self, evidence: E) -> dict[str, Any]:
        """The fields of `Criteria` with which another run decides as this one did, if there are any."""
        value = evidence.threshold.value if evidence.threshold else None
        return {} if value is None else {"threshold": ThresholdRule.parse(value)}

    def cautions_about_pair(self, old: Scorecard, new: Scorecard) -> Iterator[Notice]:
        return iter(())


def highest_class(samples: Samples, sign: int) -> Codes:
    """The prediction column; else the class with the highest probability."""
    if samples.predictions is not None:
        return samples.predictions
    assert samples.probabilities is not None
    return best_columns(samples.probabilities, sign)


def best_columns(matrix: Floats, sign: int) -> Codes:
    """The column of each row's highest score, or of its lowest where `sign` is -1."""
    # In blocks, as argmax copies a matrix that is stored by column.
    blocks = np.array_split(matrix, 1 + matrix.size // 2_000_000)
    best = np.argmax if sign > 0 else np.argmin
    return np.concatenate([best(block, axis=1) for block in blocks]).astype(np.int32)


def watched_unanswered(evidence: Evidence) -> WatchedRate:
    return WatchedRate("unanswered", np.ones(len(evidence), bool), evidence.lacks_answer, overall=True)


def cautions_about_results(card: Scorecard, auc: Estimate) -> Iterator[Notice]:
    table = card.confusion.totals
    if auc.value is not None and (auc.value < 0.4 or (auc.high is not None and auc.high < 0.5)):
        yield Notice("low_auc", {"auc": auc.value})
    commonest = int(table.support.argmax())
    if np.count_nonzero(table.support) == 1:
        yield Notice("one_class_only", {"name": table.classes[commonest]})
    elif table.correct <= table.support[commonest] and table.support[commonest] >= 0.8 * table.total:
        share = float(table.support[commonest] / table.total)
        yield Notice("accuracy_misleads", {"name": table.classes[commonest], "share": share})
