"""Charts of error curves, for one run or several on one plot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reporter.measure.confusion import BinaryCounts
from reporter.model.samples import Floats
from reporter.render import numbers
from reporter.render.charts.axes import Axis, deviate_axis, linear_axis, log_axis
from reporter.render.charts.chart import Chart, Line, Marker, guide
from reporter.render.colours import ACCENT, INK
from reporter.render.words import Words
from reporter.stats.costs import positive_weight
from reporter.stats.roc import Roc

# A chart's x and y from TP and FP, for a run's whole curve or for the one point where it operates.
Projection = Callable[["Trace", Floats, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Trace:
    """One curve. `counts` is where it operates, and `label` is empty when it has the plot to itself."""

    roc: Roc
    label: str = ""
    colour: str = ACCENT
    dashes: str = ""
    counts: BinaryCounts | None = None
    eer: float | None = None
    hours: float | None = None
    prevalence: float | None = None


def _marks(traces: Sequence[Trace], project: Projection, words: Words) -> tuple[list[Line], list[Marker]]:
    lines, markers = [], []
    for trace in traces:
        with np.errstate(invalid="ignore"):
            track = project(trace, trace.roc.tp.astype(float), trace.roc.fp.astype(float))
            lines.append(Line(*track, trace.label, trace.colour, trace.dashes))
            if trace.counts is not None:
                x, y = project(trace, np.array([float(trace.counts.tp)]), np.array([float(trace.counts.fp)]))
                label = words("chart.operating") if trace is traces[-1] else ""
                if np.isfinite(y[0]):
                    markers.append(Marker(x[0], y[0], label, trace.colour, track=track))
    return lines, markers


def _error_reach(
    traces: Sequence[Trace], markers: Sequence[Marker], errors: Callable[[Marker], float]
) -> float:
    """How far an axis must run to show the bend of every curve and every marker."""
    worst = max(trace.roc.eer for trace in traces)
    return min(1.0, max(5 * worst, 0.01, *(1.2 * errors(marker) for marker in markers)))


def roc_chart(traces: Sequence[Trace], words: Words, key: str = "roc") -> Chart:
    lines, markers = _marks(traces, lambda t, tp, fp: (fp / t.roc.negatives, tp / t.roc.positives), words)
    reach = _error_reach(traces, markers, lambda marker: max(marker.x, 1 - marker.y))
    x = linear_axis(words.name("far"), 0, reach, percent=True)
    y = linear_axis(words.name("recall"), 1 - x.high, 1, percent=True)
    caption = [words(f"chart.{key}.caption")]
    if x.high < 1:
        caption.append(words("chart.zoomed"))
    else:
        lines.insert(0, guide((0, 1), (0, 1), words("chart.chance")))
    return Chart(words(f"chart.{key}.title"), words.sentences(caption), x, y, lines, markers)


def trade_off_chart(traces: Sequence[Trace], words: Words, *, det_axes: bool) -> Chart:
    def project(trace: Trace, tp: Floats, fp: Floats) -> tuple[Floats, Floats]:
        frr, far = 1 - tp / trace.roc.positives, fp / trace.roc.negatives
        return (far, frr) if det_axes else (frr, far)

    lines, markers = _marks(traces, project, words)
    reach = _error_reach(traces, markers, lambda marker: max(marker.x, marker.y))
    high = next((end for end in (0.2, 0.5, 0.8, 0.9) if reach <= end), 0.99)
    axes: list[Axis] = [
        deviate_axis(words.name("frr"), max(trace.roc.rows.positives for trace in traces), high),
        deviate_axis(words.name("far"), max(trace.roc.rows.negatives for trace in traces), high),
    ]
    start = max(axis.low for axis in axes)
    lines.insert(0, guide((start, high), (start, high), "FAR = FRR"))
    for trace in traces:
        if trace.eer is not None:
            value = numbers.percent(trace.eer, trace.roc.rows.positives + trace.roc.rows.negatives)
            label = f"EER {value}" if len(traces) == 1 else "EER" if trace is traces[-1] else ""
            markers.append(
                Marker(trace.eer, trace.eer, label, INK if len(traces) == 1 else trace.colour, "ring")
            )
    ends = [words("chart.easy"), words("chart.hard")]
    if det_axes:
        axes.reverse()
        ends.reverse()
    title, caption = words("chart.trade_off.title"), words("chart.trade_off.caption")
    return Chart(title, caption, axes[0], axes[1], lines, markers, _end_remarks(lines[1:], axes, ends))


def _end_remarks(
    lines: Sequence[Line], axes: Sequence[Axis], ends: Sequence[str]
) -> list[tuple[float, float, str]]:
    """Words for the top and the right end of falling curves, set clear of the outermost one."""
    across, up = 0.0, 0.0
    for line in lines:
        x, y = np.sort(axes[0].place(line.x)), np.sort(axes[1].place(line.y))
        across = max(across, float(np.interp(0.9, y, x[::-1])))
        up = max(up, float(np.interp(0.7, x, y[::-1])))
    return [(min(across, 0.6) + 0.04, 0.91, ends[0]), (0.72, min(up, 0.75) + 0.03, ends[1])]


def _precision_by_recall(trace: Trace, tp: Floats, fp: Floats) -> tuple[Floats, Floats]:
    caught = tp * positive_weight(trace.prevalence, trace.roc.positives, trace.roc.negatives)
    return tp / trace.roc.positives, caught / (caught + fp)


def precision_recall_chart(traces: Sequence[Trace], words: Words, key: str = "precision_recall") -> Chart:
    lines, markers = _marks(traces, _precision_by_recall, words)
    # The bend is where the lower of the two is highest.
    bends = (1 - float(np.nanmax(np.minimum(line.x, line.y))) for line in lines)
    reach = max(0.01, 5 * max(bends), *(1.2 * (1 - min(marker.x, marker.y)) for marker in markers))
    x, y = (linear_axis(words.name(rate), 1 - reach, 1, percent=True) for rate in ("recall", "precision"))
    return Chart(words(f"chart.{key}.title"), words(f"chart.{key}.caption"), x, y, lines, markers)


def _misses_by_hourly_rate(trace: Trace, tp: Floats, fp: Floats) -> tuple[Floats, Floats]:
    roc = trace.roc
    if roc.firings is not None:
        # The counts are those of points of this curve, each of which accepts more than the last.
        accepted = tp + fp if len(tp) == 1 else None
        fp = roc.firings if accepted is None else roc.firings[[np.abs(roc.tp + roc.fp - accepted).argmin()]]
    return fp / (trace.hours or 1), 1 - tp / roc.positives


def _highest_rate_of_interest(line: Line, trace: Trace) -> float:
    """Where the axis ends. A stream's curve goes on to firing without pause, which nobody would choose."""
    rates = np.asarray(line.x)
    return float(
        min(rates[-1], max(100, 20 * rates[rates > 0].min())) if trace.roc.firings is not None else rates[-1]
    )


def per_hour_chart(traces: Sequence[Trace], words: Words) -> Chart | None:
    # Of the audio itself, where the curve's own hours are weighted.
    hours = [t.hours * (t.roc.rows.negatives / t.roc.negatives) for t in traces if t.hours]
    if len(hours) < len(traces):
        return None
    lines, markers = _marks(traces, _misses_by_hourly_rate, words)
    highest_rate = max(map(_highest_rate_of_interest, lines, traces))
    highest_rate = max([highest_rate, *(2 * marker.x for marker in markers)])
    most_missed = max(float(np.asarray(line.y)[np.asarray(line.x) == 0].min()) for line in lines)
    x = log_axis(words.name("fa_per_hour"), 1 / max(hours), highest_rate)
    y = linear_axis(
        words.name("frr"), 0, max(most_missed, 0.01, *(marker.y for marker in markers)), percent=True
    )
    caption = words("chart.per_hour.caption", hours=numbers.brief(hours[-1]))
    return Chart(words("chart.per_hour.title"), caption, x, y, lines, markers)
