"""Axes: their range, their ticks, and where a value falls along them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reporter.measure.tasks import METRICS
from reporter.model.samples import Floats
from reporter.render.numbers import MINUS
from reporter.render.words import Words

_DEVIATE_TICKS = (0.1, 0.01, 0.001, 1e-4, 1e-5, 1e-6, 0.5, 0.9, 0.99, 0.05, 0.2, 0.02, 0.8, 0.005, 0.002)


@dataclass(frozen=True)
class Axis:
    """A chart's axis. A log or normal-deviate one has no zero, so anything under `low` is drawn there."""

    title: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    scale: Literal["linear", "log", "deviate"] = "linear"

    def drawable(self, values: ArrayLike) -> Floats:
        numbers = np.asarray(values, dtype=float)
        if self.scale == "linear":
            return numbers
        return np.asarray(np.clip(numbers, self.low, 1 - 1e-9 if self.scale == "deviate" else None))

    def straightened(self, values: ArrayLike) -> Floats:
        numbers = np.asarray(values, dtype=float)
        if self.scale == "deviate":
            from scipy.special import ndtri

            return np.asarray(ndtri(numbers))
        return np.asarray(np.log(numbers)) if self.scale == "log" else numbers

    def place(self, values: ArrayLike) -> Floats:
        """Where values fall, from 0 at `low` to 1 at `high`."""
        low, high = self.straightened((self.low, self.high))
        return np.asarray((self.straightened(self.drawable(values)) - low) / (high - low))


def _round_step(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / 5))
    return next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 5.001)


def linear_axis(title: str, low: float, high: float, *, percent: bool = False) -> Axis:
    """A linear axis, widened to round ends."""
    if high - low <= 1e-12 * max(abs(low), abs(high), 1e-200):
        margin = 0.01 if percent else abs(low) / 100 or 0.5
        low, high = low - margin, high + margin
    if percent:
        low, high = max(0.0, low), min(1.0, high)
    step = _round_step(high - low)
    values = [
        index * step for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]
    labels = (f"{value * 100:.10g}%" if percent else f"{value:.13g}".replace("-", MINUS) for value in values)
    return Axis(title, values[0], values[-1], tuple(zip(values, labels, strict=True)))


def metric_axis(key: str, title: str, low: float, high: float, words: Words) -> Axis:
    """A linear axis, with its ticks in the metric's unit."""
    unit = METRICS[key].unit
    if unit != "cost":
        return linear_axis(title, low, high, percent=unit == "rate")
    axis = linear_axis(title, max(low, 0), high if high > 0 else 1)
    return replace(axis, ticks=tuple((value, words.value(key, value, 0)) for value, _ in axis.ticks))


def deviate_axis(title: str, samples: float, high: float) -> Axis:
    """A normal-deviate axis. Its low end stands for no errors, a little under one in this many samples."""
    bare = Axis(title, min(0.4 / samples, high / 4), high, (), "deviate")
    ticks = {bare.low: "0"}
    for value in _DEVIATE_TICKS:
        if bare.low < value <= high and np.abs(bare.place(list(ticks)) - bare.place(value)).min() > 0.13:
            ticks[value] = f"{value * 100:g}%"
    return Axis(title, bare.low, high, tuple(sorted(ticks.items())), "deviate")


def log_axis(title: str, smallest: float, high: float) -> Axis:
    """A logarithmic axis, whose low end stands for zero."""
    low = smallest / 2.5
    high = max(high, 10 * low)
    powers = range(math.ceil(math.log10(low * 2)), math.floor(math.log10(high)) + 1)
    ticks = [(10.0**power, f"{10.0**power:,.10g}") for power in powers[:: 1 + len(powers) // 6]]
    return Axis(title, low, high, ((low, "0"), *ticks), "log")
