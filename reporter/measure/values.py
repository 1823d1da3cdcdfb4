"""Figures that were measured elsewhere, and given with a run. Each is a metric with no interval or test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reporter.measure.metrics.base import Metric, UndefinedError
from reporter.model.estimate import REPORTED, Estimate
from reporter.model.labels import metric_key
from reporter.model.run import Run


@dataclass(frozen=True)
class OwnValue(Metric[Any]):
    """A figure that is none of our metrics, such as a latency."""

    @classmethod
    def among(cls, runs: Sequence[Run], name: str) -> "OwnValue":
        """The figure of this name, with the direction that these runs are judged by."""
        declared = (pair for run in runs[:1] for pair in run.directions.items())
        direction = next((way for known, way in declared if metric_key(known) == metric_key(name)), None)
        return cls(
            name,
            higher_is_better=direction == "higher",
            has_direction=direction is not None,
            unit="own",
            bounds=(-math.inf, math.inf),
            has_interval=False,
            has_test=False,
        )

    def value(self, evidence: Any) -> float:
        raise UndefinedError("not_measured")


def with_values(run: Run, measured: dict[str, Estimate]) -> dict[str, Estimate]:
    """All the figures of a run: those measured from its samples, then those given with it."""
    given = (name for name in run.values if name not in measured)
    return measured | {name: Estimate(run.values[name], method=REPORTED) for name in given}
