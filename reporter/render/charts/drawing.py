"""Charts for pages. The SVG holds only lines: labels are page text, which keeps its font and size."""

import base64
import io
from dataclasses import replace

import numpy as np

from reporter.render.charts.chart import Chart, HeatMap, Line
from reporter.render.colours import BLUE_RGB, ORANGE_RGB

_CANVAS = {"half": (290, 205), "wide": (640, 200), "third": (175, 105)}


def canvas(chart: Chart) -> tuple[int, int]:
    return _CANVAS[chart.size]


def widened(chart: Chart) -> Chart:
    return replace(chart, size="wide")


def path_of(chart: Chart, line: Line) -> str:
    width, height = canvas(chart)
    xs = np.round(np.clip(chart.x.place(line.x), -50, 50) * width, 1).tolist()
    ys = np.round((1 - np.clip(chart.y.place(line.y), -50, 50)) * height, 1).tolist()
    steps: list[str] = []
    last = None
    for x, y in zip(xs, ys, strict=True):
        if x != x or y != y:
            last = None
        elif (x, y) != last:
            steps.append(f"{'L' if last else 'M'}{x:g} {y:g}")
            last = x, y
    return "".join(steps)


def grid_of(chart: Chart) -> str:
    width, height = canvas(chart)
    upright = (f"M{chart.x.place(value) * width:.1f} 0V{height}" for value, _ in chart.x.ticks)
    level = (f"M0 {(1 - chart.y.place(value)) * height:.1f}H{width}" for value, _ in chart.y.ticks)
    return "".join((*upright, *level))


def offset(place: float) -> str:
    """A place along an axis as a CSS length, kept inside the plot."""
    return f"{100 * min(1.0, max(0.0, float(place))):.2f}%"


def image_of(heat_map: HeatMap) -> str:
    """A heat map as a PNG data URL. The square root keeps rare mistakes visible beside a heavy diagonal."""
    from PIL import Image

    levels = np.ceil(np.sqrt(heat_map.shares) * 31).astype(np.uint8)
    levels[np.diag_indices(min(levels.shape))] += 32  # the second half of the palette
    zoom = max(1, 800 // len(levels))
    image = Image.fromarray(levels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    strengths = (0, *np.linspace(0.1, 1, 31))
    image.putpalette(
        [
            round(255 + (channel - 255) * strength)
            for rgb in (ORANGE_RGB, BLUE_RGB)
            for strength in strengths
            for channel in rgb
        ]
    )
    png = io.BytesIO()
    image.save(png, "PNG")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
