"""What a chart shows, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from reporter.model.samples import Floats
from reporter.render.charts.axes import Axis
from reporter.render.colours import ACCENT, GREY


@dataclass(frozen=True)
class Line:
    """A line, which NaN breaks. A `guide` is thin, an `area` filled, and a `band` has no outline."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: str = ACCENT
    dashes: str = ""
    kind: Literal["curve", "guide", "area", "band"] = "curve"


def guide(x: ArrayLike, y: ArrayLike, label: str = "") -> Line:
    return Line(x, y, label, GREY, "3 3", "guide")


@dataclass(frozen=True)
class Marker:
    """A marked point. `track` has its x and y along the run's curve, for the threshold slider."""

    x: float
    y: float
    label: str = ""
    colour: str = ACCENT
    shape: Literal["dot", "ring", "square", "small"] = "dot"
    track: tuple[Floats, Floats] | None = None


@dataclass(frozen=True)
class Chart:
    """Lines and markers on two axes. Each of the `remarks` is a place from 0 to 1, and a few words."""

    title: str
    caption: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    markers: Sequence[Marker] = ()
    remarks: Sequence[tuple[float, float, str]] = ()
    size: Literal["half", "wide", "third"] = "half"
    slanted: bool = False  # the labels of the x axis, where they are too long to stand side by side


@dataclass(frozen=True)
class HeatMap:
    """A grid of `shares` from 0 to 1. `names` label both axes, unless there are too many to show."""

    title: str
    caption: str
    x_title: str
    y_title: str
    shares: Floats
    names: Sequence[str]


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
