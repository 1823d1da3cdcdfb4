"""Cost against threshold."""

from collections.abc import Sequence

import numpy as np

from reporter.measure.curves import Curve
from reporter.model.samples import Floats
from reporter.render.charts.axes import Axis, linear_axis, log_axis, metric_axis
from reporter.render.charts.chart import Chart, Line, Marker
from reporter.render.colours import ACCENT, GREY, INK
from reporter.render.words import Words

_SQUEEZED = 0.1  # a cheapest probability under this is lost at the edge of a linear axis


def cost_chart(curves: Sequence[tuple[str, Curve]], no_model: float, words: Words) -> Chart | None:
    """Cost at each threshold, for one run with no name, or for a baseline and a candidate."""
    lines: list[Line] = []
    markers, cheapest = [], []
    for (label, curve), (colour, dashes) in zip(curves[::-1], ((ACCENT, ""), (GREY, "6 3")), strict=False):
        thresholds, costs = np.array(curve.thresholds, dtype=float), curve.costs
        lines.insert(0, Line(thresholds, costs, label, colour, dashes))
        cheapest.append(best := int(costs[1:].argmin()) + 1)
        if curve.chosen:
            named = words("chart.operating") if colour == ACCENT else ""
            markers.append(
                Marker(
                    thresholds[curve.chosen], costs[curve.chosen], named, colour, track=(thresholds, costs)
                )
            )
        if len(curves) == 1 and costs[best] < no_model:
            markers.append(Marker(thresholds[best], costs[best], words("rule.cost"), INK, "ring"))
    every = np.concatenate([np.asarray(line.x)[1:] for line in lines])
    best_thresholds = [np.asarray(line.x)[best] for line, best in zip(lines[::-1], cheapest, strict=True)]
    x = _threshold_axis(every, min(best_thresholds), words)
    top = max(no_model, *(marker.y for marker in markers), 0)
    if not top:
        return None
    lines.append(Line((x.low, x.high), (no_model, no_model), words("cost.no_model"), INK, "2 2", "guide"))
    y = metric_axis("cost", words.name("cost"), 0, 1.05 * top, words)
    return Chart(words("cost.chart_title"), words("cost.chart_caption"), x, y, lines, markers)


def _threshold_axis(thresholds: Floats, cheapest: float, words: Words) -> Axis:
    title, low, high = words("label.threshold"), float(thresholds.min()), float(thresholds.max())
    if low >= 0 and high <= 1 and 0 < cheapest < _SQUEEZED:
        axis = log_axis(title, cheapest / 10, 1)
        return Axis(title, axis.low, axis.high, axis.ticks[1:], "log")
    return linear_axis(title, max(low, -1e300), min(high, 1e300))
