"""Colours that stay apart for colour-blind readers. No meaning rests on colour alone."""

ACCENT = "accent"  # stands for the colour in the settings
INK = "#1d2330"
GREY = "#7b8391"
ORANGE = "#c8500a"
SERIES = (ACCENT, ORANGE, "#009e73", "#a2459a", "#56b4e9", "#8a6d00")
DASHES = ("", "6 3", "2 2", "8 2 2 2", "4 4", "1 3")

# In a shaded cell: blue for right answers, green for a gain, and orange for errors or a loss.
BLUE_RGB = (28, 92, 171)
GREEN_RGB = (10, 130, 110)
ORANGE_RGB = (200, 80, 10)


def tint(rgb: tuple[int, int, int], strength: float) -> str:
    """A colour from white at 0 to the full colour at 1."""
    return "#" + "".join(f"{round(255 + (channel - 255) * strength):02x}" for channel in rgb)


def shade(strength: float, rgb: tuple[int, int, int]) -> str:
    """A cell's CSS. It skips the middle tones, on which neither dark nor white text reads well."""
    if strength > 0.62:
        return f"background:{tint(rgb, 0.86 + (strength - 0.62) * 0.14 / 0.38)};color:#fff"
    return f"background:{tint(rgb, strength * 0.85)}"
