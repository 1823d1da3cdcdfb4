"""Horizontal bars: one metric in a few classes or slices, for one run or two."""

from collections.abc import Sequence
from dataclasses import dataclass

from reporter.render.figures.axes import Axis

MOST_BARS = 6


@dataclass(frozen=True)
class BarRow:
    """`before` is the baseline's value. A row that is singled out has a `mark`, which says why."""

    label: str
    value: float
    before: float | None = None
    mark: str = ""


@dataclass(frozen=True)
class Bars:
    """`legend` names the baseline and the candidate, where there are two."""

    title: str
    caption: str
    axis: Axis
    rows: Sequence[BarRow]
    legend: Sequence[str] = ()
