"""Charts as matplotlib figures, for notebooks and slides."""

from functools import cache, partial
from io import BytesIO

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.special import ndtr, ndtri

from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.colours import ACCENT, GREY

_CHINESE_FACES = (
    "Noto Sans CJK SC",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
    "Noto Sans CJK JP",
)
_MARKERS = {"dot": ("o", 7), "ring": ("o", 10), "square": ("s", 7), "small": ("o", 3)}


def to_matplotlib(chart: Chart | HeatMap, accent: str) -> Figure:
    wide = isinstance(chart, Chart) and chart.size == "wide"
    figure = Figure(figsize=(8, 3.8) if wide else (5.4, 4.4), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(chart.title, loc="left")
    if isinstance(chart, Chart):
        _draw_axes(axes, chart)
        _draw_marks(axes, chart, accent)
    else:
        image = axes.imshow(chart.shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1))
        figure.colorbar(image, ax=axes)
        axes.set_xticks(range(len(chart.names)), chart.names, rotation=45, ha="right")
        axes.set_yticks(range(len(chart.names)), chart.names)
        axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # a class may be called $5
        text.set_fontfamily(_families())
    # A notebook shows a figure by itself only once pyplot has been used.
    vars(figure)["_repr_png_"] = partial(_as_png, figure)
    return figure


def _as_png(figure: Figure) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _draw_axes(axes: Axes, chart: Chart) -> None:
    for axis, drawn, set_scale in (
        (chart.x, axes.xaxis, axes.set_xscale),
        (chart.y, axes.yaxis, axes.set_yscale),
    ):
        if axis.scale == "deviate":
            set_scale("function", functions=(ndtri, ndtr))
        else:
            set_scale(axis.scale)
        drawn.set_ticks([value for value, _ in axis.ticks], [label for _, label in axis.ticks])
        drawn.set_label_text(axis.title)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    axes.minorticks_off()
    axes.tick_params("x", labelrotation=90 if chart.slanted else 0)
    axes.grid(color="#e6e8ec")
    axes.spines[["top", "right"]].set_visible(False)


def _draw_marks(axes: Axes, chart: Chart, accent: str) -> None:
    legend = []
    for line in chart.lines:
        colour = accent if line.colour == ACCENT else line.colour
        x, y = chart.x.drawable(line.x), chart.y.drawable(line.y)
        (drawn,) = axes.plot(x, y, color=colour, linewidth={"curve": 1.8, "band": 0}.get(line.kind, 0.9))
        if line.dashes:
            drawn.set_dashes([float(length) for length in line.dashes.split()])
        if line.kind in ("area", "band"):
            axes.fill(x, y, color=colour, alpha=0.2)
        legend.append((drawn, line.label))
    for marker in chart.markers:
        shape, size = _MARKERS[marker.shape]
        (drawn,) = axes.plot(
            chart.x.drawable(marker.x),
            chart.y.drawable(marker.y),
            shape,
            color=accent if marker.colour == ACCENT else marker.colour,
            markersize=size,
            fillstyle="none" if marker.shape == "ring" else "full",
        )
        legend.append((drawn, marker.label))
    for across, up, words in chart.remarks:
        axes.text(across, up, words, transform=axes.transAxes, va="bottom", color=GREY)
    if named := [(drawn, label) for drawn, label in legend if label]:
        # Labels are set afterwards, as a legend may drop one that starts with an underscore.
        box = axes.legend([drawn for drawn, _ in named], ["x"] * len(named), frameon=False)
        for text, (_, label) in zip(box.get_texts(), named, strict=True):
            text.set_text(label)


@cache
def _families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(face for face in _CHINESE_FACES if face in installed)]
