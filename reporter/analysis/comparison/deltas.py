"""The change in each metric between two runs, and its verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from reporter.measure.evidence import Pair
from reporter.measure.metrics.base import NOT_APPLICABLE, Metric
from reporter.measure.tasks import METRICS, metric_among
from reporter.model.estimate import Estimate
from reporter.model.run import Run
from reporter.stats.differences import SIGNIFICANCE, Difference

Verdict = Literal["better", "worse", "inconclusive"]
_STAND_INS = ("eer", "macro_average_precision")


@dataclass(frozen=True)
class Delta:
    """Candidate minus baseline. `difference` and `verdict` are None where there is no sound test.

    A figure that was given with a run has only a `direction`: the way that it moved, for whatever reason.
    """

    baseline: float | None
    candidate: float | None
    delta: float | None = None
    difference: Difference | None = None
    verdict: Verdict | None = None
    direction: Literal["better", "worse"] | None = None


def measure_deltas(
    metrics: Mapping[str, Metric[Any]],
    pair: Pair[Any],
    before: dict[str, Estimate],
    after: dict[str, Estimate],
) -> dict[str, Delta]:
    """The change in each metric of `before` that applies to either run."""
    return {
        key: measure_delta(metrics[key], pair, old, after[key])
        for key, old in before.items()
        if not {old.reason, after[key].reason} <= NOT_APPLICABLE
    }


def measure_delta(metric: Metric[Any], pair: Pair[Any], old: Estimate, new: Estimate) -> Delta:
    if old.value is None or new.value is None:
        return Delta(old.value, new.value)
    delta = new.value - old.value
    difference = metric.test(pair, delta)
    # A run's own interval holds at its threshold. One fitted on other samples could give any value.
    reach = (
        (Estimate(), Estimate()) if metric.of_decisions and any(run.is_fitted for run in pair) else (old, new)
    )
    difference = difference and _within_reach(difference, metric, *reach)
    return Delta(old.value, new.value, delta, difference, _verdict(metric, delta, difference))


def plain_deltas(
    keys: Iterable[str], runs: Sequence[Run], before: Mapping[str, Estimate], after: Mapping[str, Estimate]
) -> dict[str, Delta]:
    """The changes, with no test, in figures that were given with either run."""
    return {
        key: _plain_delta(
            metric_among(runs, key), *(side.get(key, Estimate()).value for side in (before, after))
        )
        for key in keys
    }


def _plain_delta(metric: Metric[Any], old: float | None, new: float | None) -> Delta:
    if old is None or new is None:
        return Delta(old, new)
    gain = metric.gain(new - old)
    return Delta(old, new, new - old, direction="better" if gain > 0 else "worse" if gain < 0 else None)


def _within_reach(difference: Difference, metric: Metric[Any], old: Estimate, new: Estimate) -> Difference:
    """The difference with its interval cut to what is possible.

    A metric cannot pass its bounds, so neither run can be further from the other than from those.
    """
    bottom, top = metric.bounds
    (old_low, old_high), (new_low, new_high) = (
        (bottom if estimate.low is None else estimate.low, top if estimate.high is None else estimate.high)
        for estimate in (old, new)
    )
    low = max(difference.low, bottom - old_high, new_low - top)
    return replace(difference, low=low, high=min(difference.high, top - old_low, new_high - bottom))


def stand_in_for(primary: str, deltas: Mapping[str, Delta]) -> str | None:
    """The key of a tested metric that speaks for an untested primary one, if there is any.

    It needs no threshold, so a far worse run is still noticed.
    """
    untested = primary in METRICS and deltas[primary].delta is not None and deltas[primary].difference is None
    tested = (key for key in _STAND_INS if key in deltas and deltas[key].difference is not None)
    return next(tested, None) if untested else None


def _verdict(metric: Metric[Any], delta: float, difference: Difference | None) -> Verdict | None:
    if difference is None:
        return None
    if difference.p >= SIGNIFICANCE:
        return "inconclusive"
    return "better" if metric.gain(delta) > 0 else "worse"
