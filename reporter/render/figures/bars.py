"""Horizontal bars: one metric in a few classes or slices, for one run or two."""

from collections.abc import Sequence
from dataclasses import dataclass

from reporter.render.figures.axes import Axis

MOST_BARS = 6


@dataclass(frozen=True)
class BarRow:
    """One bar. `before` is the baseline's value, and a `mark` says why the row is singled out."""

    label: str
    value: float
    before: float | None = None
    mark: str = ""


@dataclass(frozen=True)
class Bars:
    """A bar chart. `legend` names the baseline and the candidate, where there are two."""

    title: str
    caption: str
    axis: Axis
    rows: Sequence[BarRow]
    legend: Sequence[str] = ()
