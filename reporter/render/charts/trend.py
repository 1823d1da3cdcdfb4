"""A metric over an experiment's runs."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from reporter.analysis.history import History
from reporter.measure.slices import rows_by_code
from reporter.model.estimate import Estimate
from reporter.model.samples import Floats, Rows
from reporter.render.charts.axes import Axis, linear_axis, metric_axis
from reporter.render.charts.chart import Chart, Line, Marker, guide
from reporter.render.colours import ACCENT, DASHES, GREY, INK, SERIES
from reporter.render.text import width
from reporter.render.words import Words

_MOST_DOTS = 60
_MOST_NAMES = 24
_LETTERS_ACROSS_A_PHONE = 42
_GAP = (math.nan, math.nan)


def trend_chart(
    history: History, key: str, words: Words, size: Literal["wide", "third"], title: str
) -> Chart | None:
    values, lows, highs = estimates = _estimates(history, key)
    if np.isnan(estimates).all():
        return None
    wide, few = size == "wide", len(values) <= _MOST_DOTS
    y = _value_axis(estimates, key, words)
    test_sets = np.array([step.test_set for step in history.steps])
    series = [rows for rows in rows_by_code(test_sets, test_sets.max() + 1) if len(rows)]
    breaks = [index for index, step in enumerate(history.steps) if step.new_test_set]

    has_intervals = np.isfinite(lows).any()
    interval = words("label.interval") if wide and has_intervals else ""
    if few:
        whiskers = np.array([end for x in range(len(values)) for end in ((x, lows[x]), (x, highs[x]), _GAP)])
        lines = [Line(whiskers[:, 0], whiskers[:, 1], interval, GREY, kind="guide")]
    else:
        lines = [_band(series, lows, highs, interval)]
    takes_turns = len(series) <= len(breaks)
    looks = _looks_of_turns(history, series, words) if takes_turns else [(series, "", ACCENT, "")]
    markers = []
    for stretches, label, colour, dashes in looks:
        joined = np.concatenate([np.r_[np.c_[rows, values[rows]], [_GAP]] for rows in stretches])
        lines.append(Line(joined[:, 0], joined[:, 1], label if wide else "", colour, dashes))
        dotted = (
            int(x) for rows in stretches if few or len(rows) == 1 for x in rows if np.isfinite(values[x])
        )
        markers += [Marker(x, values[x], "", colour, "dot" if wide and few else "small") for x in dotted]
    if breaks and not takes_turns:
        posts = np.array([point for x in breaks for point in ((x - 0.5, y.low), (x - 0.5, y.high), _GAP)])
        lines.append(guide(posts[:, 0], posts[:, 1], words("history.new_test_set") if wide else ""))
    if not wide:
        return Chart(title, "", _ends_axis(history, words), y, lines, markers, size=size)
    x = _run_axis(history, words)
    caption = [words("history.trend_caption" if has_intervals else "history.trend_caption_plain")]
    if breaks:
        caption.append(words("history.trend_test_sets"))
    if len(x.ticks) < len(values):
        caption.append(words("history.trend_thinned"))
    markers += _landmarks(history, key, words)
    slanted = len(x.ticks) * (1 + max(width(name) for _, name in x.ticks)) > _LETTERS_ACROSS_A_PHONE
    return Chart(title, words.sentences(caption), x, y, lines, markers, size=size, slanted=slanted)


def spark_chart(history: History) -> Chart | None:
    """The primary metric with no axes, for the runs on the latest test set."""
    is_shown = [
        step.test_set == history.steps[-1].test_set or step.entry is history.previous
        for step in history.steps
    ]
    values, lows, highs = estimates = _estimates(history, history.primary)[:, is_shown]
    if np.isfinite(values).sum() < 2:
        return None
    rows = np.arange(len(values))
    y = linear_axis("", float(np.nanmin(estimates)), float(np.nanmax(estimates)))
    lines = [_band([rows], lows, highs, ""), Line(rows, values)]
    markers = [Marker(len(rows) - 1, values[-1], shape="small")] if np.isfinite(values[-1]) else []
    return Chart("", "", Axis("", 0, len(rows) - 1, ()), y, lines, markers, size="third")


def _estimates(history: History, key: str) -> Floats:
    """Values, lower ends and upper ends, with NaN for none."""
    estimates = (entry.metrics.get(key, Estimate()) for entry in history.entries)
    return np.array([(each.value, each.low, each.high) for each in estimates], dtype=float).T


def _value_axis(estimates: Floats, key: str, words: Words) -> Axis:
    low, high = float(np.nanmin(estimates)), float(np.nanmax(estimates))
    return metric_axis(key, "", low, high, words)


def _band(series: Sequence[Rows], lows: Floats, highs: Floats, label: str) -> Line:
    bounded = [rows[np.isfinite(lows[rows])] for rows in series]
    band = np.concatenate([np.r_[np.c_[r, lows[r]], np.c_[r, highs[r]][::-1], [_GAP]] for r in bounded])
    return Line(band[:, 0], band[:, 1], label, kind="band")


def _looks_of_turns(
    history: History, series: list[Rows], words: Words
) -> list[tuple[list[Rows], str, str, str]]:
    """The rows, label, colour and dashes of test sets that take turns. Only the latest few are named."""
    latest_first = sorted(series, key=lambda rows: -rows[-1])
    looks = []
    for rows, colour, dashes in zip(latest_first, SERIES, DASHES, strict=False):
        run = history.steps[rows[-1]].entry.run
        unnamed = words("history.test_set_of", run=words.short_name(run.name, 16))
        looks.append(([rows], words.short_name(run.dataset, 30) if run.dataset else unnamed, colour, dashes))
    if older := latest_first[len(looks) :]:
        looks.append((older, "", GREY, ""))
    return looks


def _landmarks(history: History, key: str, words: Words) -> list[Marker]:
    markers = []
    for x, entry in enumerate(history.entries):
        if (value := entry.value(key)) is None:
            continue
        if entry is history.best and len(history.peers) > 1:
            markers.append(Marker(x, value, words(f"history.{history.best_role}"), INK, "ring"))
        if entry.run.is_reported and len(history.entries) <= _MOST_DOTS:
            is_first = all(each.label != words("reported.mark") for each in markers)
            markers.append(Marker(x, value, words("reported.mark") if is_first else "", GREY, "dot"))
        if entry.run.is_baseline:
            markers.append(Marker(x, value, words("label.baseline"), GREY, "square"))
    return markers


def _run_axis(history: History, words: Words) -> Axis:
    names = [words.short_name(entry.run.name, 14) for entry in history.entries]
    shown = range(len(names) - 1, -1, -math.ceil(len(names) / _MOST_NAMES))
    return Axis("", -0.5, len(names) - 0.5, tuple((x, names[x]) for x in reversed(shown)))


def _ends_axis(history: History, words: Words) -> Axis:
    """A small chart's axis: every name if they are few and short, and else the first and the last."""
    names = [words.short_name(entry.run.name, 10) for entry in history.entries]
    shown = range(len(names)) if len(names) * (1 + max(map(width, names))) <= 24 else {0, len(names) - 1}
    return Axis("", -0.5, len(names) - 0.5, tuple((x, names[x]) for x in sorted(shown)))
