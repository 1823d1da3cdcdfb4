"""Charts of one run's scores and confusions."""

import numpy as np

from reporter.measure.confusion import Confusion
from reporter.measure.curves import Curve, Histogram
from reporter.render.charts.axes import linear_axis
from reporter.render.charts.chart import Chart, HeatMap, Line, Marker, guide
from reporter.render.colours import ACCENT, INK, ORANGE
from reporter.render.words import Words

_MOST_NAMED = 40
_MOST_PIXELS = 400


def _threshold_guide(threshold: float | None, top: float, words: Words) -> list[Line]:
    if threshold is None:
        return []
    return [Line((threshold, threshold), (0, top), words("label.threshold"), INK, "3 3", "guide")]


def error_rates_chart(curve: Curve, histogram: Histogram, threshold: float | None, words: Words) -> Chart:
    thresholds = np.array(curve.thresholds, dtype=float)
    x = linear_axis(words("label.threshold"), histogram.edges[0], histogram.edges[-1])
    y = linear_axis(words("chart.error_rate"), 0, 1, percent=True)
    lines = [
        Line(thresholds, curve.roc.frr, words.name("frr")),
        Line(thresholds, curve.roc.far, words.name("far"), ORANGE, "6 3"),
        *_threshold_guide(threshold, 1, words),
    ]
    return Chart(words("chart.error_rates.title"), words("chart.error_rates.caption"), x, y, lines)


def distribution_chart(histogram: Histogram, threshold: float | None, words: Words) -> Chart:
    x = linear_axis(words("label.score"), histogram.edges[0], histogram.edges[-1])
    tallest = max(histogram.positives.max(), histogram.negatives.max())
    y = linear_axis(words("chart.share_of_class"), 0, tallest, percent=True)
    lines = [
        Line(histogram.edges.repeat(2), np.pad(shares.repeat(2), 1), words(label), colour, dashes, "area")
        for shares, label, colour, dashes in (
            (histogram.positives, "label.positives", ACCENT, ""),
            (histogram.negatives, "label.negatives", ORANGE, "3 2"),
        )
        if shares.any()
    ]
    lines += _threshold_guide(threshold, y.high, words)
    return Chart(words("chart.scores.title"), words("chart.scores.caption"), x, y, lines)


def calibration_chart(bins: list[tuple[float, float, int]], task: str, words: Words) -> Chart:
    claimed, observed, _ = zip(*bins, strict=True)
    return Chart(
        words("chart.calibration.title"),
        words("chart.calibration.caption"),
        linear_axis(words(f"chart.calibration.claimed_{task}"), 0, 1, percent=True),
        linear_axis(words(f"chart.calibration.observed_{task}"), 0, 1, percent=True),
        [guide((0, 1), (0, 1), words("chart.calibration.perfect")), Line(claimed, observed)],
        [Marker(x, y, shape="dot" if size >= 30 else "small") for x, y, size in bins],
    )


def confusion_heat_map(confusion: Confusion, words: Words) -> HeatMap:
    """A confusion table as a picture. Past a few hundred classes, a pixel shows its strongest cell."""
    count, totals = len(confusion.classes), confusion.totals
    per_pixel = -(-count // _MOST_PIXELS)
    shares = np.zeros((-(-count // per_pixel),) * 2)
    cells = confusion.true // per_pixel, confusion.predicted // per_pixel
    np.maximum.at(
        shares, cells, totals.counts / np.where(totals.support > 0, totals.support, 1)[confusion.true]
    )
    first, last = (words.short_name(confusion.classes[end], 24) for end in (0, -1))
    return HeatMap(
        words("confusion.title"),
        words("chart.heat_map", count=count, first=first, last=last),
        words("confusion.predicted"),
        words("confusion.actual"),
        shares,
        [words.short_name(name, 24) for name in confusion.classes] if count <= _MOST_NAMED else [],
    )
