"""Runs with their cached figures, listed and sorted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from reporter.measure.tasks import metric_among, metric_named
from reporter.measure.values import with_values
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import BY_GROUP, OVERALL, Estimate, MetricsByPart
from reporter.model.notice import Notice
from reporter.model.run import Run


@dataclass(frozen=True)
class ListedRun:
    """A run with its cached figures.

    Where the summary is at another run's prices, `priced_run` is the run under those.
    """

    run: Run
    summary: MetricsByPart
    priced_run: Run | None = None

    @property
    def measured_run(self) -> Run:
        return self.priced_run or self.run

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        return with_values(self.run, self.summary[OVERALL].metrics)

    def value(self, key: str) -> float | None:
        return self.metrics.get(key, Estimate()).value

    def change_from(self, other: "ListedRun | None", key: str) -> float | None:
        old, new = None if other is None else other.value(key), self.value(key)
        return None if old is None or new is None else new - old

    @property
    def rule(self) -> ThresholdRule | None:
        """The threshold rule that decided it, whether that was given or not."""
        text = self.summary[OVERALL].rule
        return None if text is None else ThresholdRule.parse(text)

    @property
    def is_grouped(self) -> bool:
        return bool(self.run.criteria.groups) or any(
            estimate.method == BY_GROUP for estimate in self.metrics.values()
        )


@dataclass(frozen=True)
class Listing:
    entries: list[ListedRun]
    sorted_by: str | None = None
    notices: list[Notice] = field(default_factory=list)


def best_first(listing: Listing, name: str) -> Listing:
    """The listing sorted by the metric of this name, with a notice if neither way is known to be better."""
    metric = metric_named(name, [entry.run for entry in listing.entries])
    notices = [] if metric.has_direction else [Notice("sorted_without_direction", {"name": metric.key})]
    return Listing(ranked(listing.entries, metric.key), metric.key, [*notices, *listing.notices])


def ranked(entries: Sequence[ListedRun], key: str) -> list[ListedRun]:
    """The entries, best first. Among equals the newer is first, and runs that lack the metric are last.

    Where neither way is better, the smallest is first.
    """
    metric = metric_among([entry.run for entry in entries], key)

    def badness(entry: ListedRun) -> float:
        value = entry.value(key)
        return float("inf") if value is None else -value if metric.higher_is_better else value

    newest_first = entries[::-1]
    return sorted(newest_first, key=badness)
