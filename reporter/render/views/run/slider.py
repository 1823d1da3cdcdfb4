"""What the threshold slider shows at each stop. The page's script only swaps these texts in."""

import math
from collections.abc import Mapping
from typing import Any

from reporter.analysis.evaluation import Evaluation
from reporter.measure.confusion import BinaryCounts
from reporter.measure.curves import Curve
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.charts.drawing import offset
from reporter.render.views.parts.grids import grid_cells
from reporter.render.views.tasks import presentation_of
from reporter.render.words import Words


def slider_data(
    evaluation: Evaluation, figures: Mapping[str, Chart | HeatMap], words: Words
) -> dict[str, Any] | None:
    """The slider's stops, or None for a run that has no curve.

    `texts`, `styles` and `markers` each hold a list of stops by name, lowest threshold first.
    `marks` has the name and stop of each operating point, and `nothing` a threshold that accepts no sample.
    """
    card, curve = evaluation.card, evaluation.details.curve
    if curve is None or card.counts is None:
        return None
    roc, cells = curve.roc.rows, presentation_of(evaluation.run).cells
    texts: dict[str, list[str]] = {}
    styles: dict[str, list[str]] = {}
    for point, threshold in enumerate(curve.thresholds):
        counts, totals = BinaryCounts.at(roc, point), BinaryCounts.at(curve.roc, point)
        stop = {"threshold": words("decision.nothing") if threshold is None else numbers.exact(threshold)}
        stop |= {"total-1": f"{counts.tp + counts.fp:,}", "total-2": f"{counts.fn + counts.tn:,}"}
        stop |= _error_counts(curve, point)
        for key, values in evaluation.details.readings.items():
            stop[key] = words.value(key, values[point], card.samples)
        rows, weights = (((each.tp, each.fn), (each.fp, each.tn)) for each in (counts, totals))
        for cell in (cell for row in grid_cells(rows, weights, cells, words) for cell in row):
            stop |= {f"{cell.key}": cell.count, f"{cell.key}-share": cell.share}
            styles.setdefault(f"{cell.key}", []).append(cell.style)
        for name, text in stop.items():
            texts.setdefault(name, []).append(text)
    markers = {
        name: list(map(_place, chart.x.place(marker.track[0]), chart.y.place(marker.track[1])))
        for name, chart in figures.items()
        if isinstance(chart, Chart)
        for marker in chart.markers
        if marker.track is not None
    }
    nearest = int((abs(roc.tp - card.counts.tp) + abs(roc.fp - card.counts.fp)).argmin())
    real = [threshold for threshold in curve.thresholds if threshold is not None]
    step = -1 if real[0] >= real[-1] else 1
    places = range(len(roc.tp))[::step]
    stops = {"texts": texts, "styles": styles, "markers": markers}
    return {
        "start": places[nearest if curve.chosen is None else curve.chosen],
        "last": len(roc.tp) - 1,
        "nothing": _beyond_every_score(curve, evaluation.run),
        "marks": [(words.rule(rule), places[point]) for rule, point in curve.marks.items()],
        **{kind: {name: values[::step] for name, values in named.items()} for kind, named in stops.items()},
    }


def slider_readout(evaluation: Evaluation, words: Words) -> list[tuple[str, str, str]]:
    """The name, label and recorded text of each figure beside the slider."""
    card = evaluation.card
    assert card.counts is not None
    accepts = "accepts", words("slider.accepts"), f"{card.counts.fp:,}"
    if card.stream is not None:
        accepts = "accepts", words("stream.firings"), f"{card.stream.firings:,}"
    return [
        ("misses", words("slider.misses"), f"{card.counts.fn:,}"),
        accepts,
        *(
            (key, words.heading(key), words.value(key, card.metrics[key].value, card.samples))
            for key in evaluation.details.readings
        ),
    ]


def _beyond_every_score(curve: Curve, run: Run) -> str:
    highest = float(curve.roc.thresholds[1])
    beyond = math.floor(highest + abs(highest) * 1e-6) + 1
    return numbers.exact(-beyond if run.criteria.lower_is_positive else beyond)


def _error_counts(curve: Curve, point: int) -> dict[str, str]:
    rows = curve.roc.rows
    return {"misses": f"{BinaryCounts.at(rows, point).fn:,}", "accepts": f"{rows.false_accepts[point]:,.0f}"}


def _place(x: float, y: float) -> str:
    """A dot beyond a zoomed plot is hidden: at its edge, it would show a value that is not the run's."""
    is_inside = all(-0.005 <= place <= 1.005 for place in (x, y))
    return f"left:{offset(x)};bottom:{offset(y)}" if is_inside else "visibility:hidden"
