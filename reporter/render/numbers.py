"""How numbers are written."""

import math

MINUS = "−"


def decimals_for(samples: float) -> int:
    """The decimals of a percentage that this many samples support."""
    return 0 if samples < 100 else 1 if samples < 10_000 else 2


def percent(rate: float, samples: float) -> str:
    """Only a true 0 or 100 prints as such, and a rare rate keeps two digits."""
    if rate in (0, 1):
        return f"{rate:.0%}"
    if not samples:  # as it was reported
        return percent(rate, 10_000).removesuffix("%").rstrip("0").rstrip(".") + "%"
    decimals = decimals_for(samples)
    nearest_end = 100 * min(rate, 1 - rate)
    least = 10 if samples * min(rate, 1 - rate) >= 10 and nearest_end < 0.1 else 1
    while round(nearest_end * 10**decimals) < least and decimals < 10:
        decimals += 1
    return f"{rate * 100:.{decimals}f}%"


def decimal(value: float, samples: float) -> str:
    """A number that is not a percentage. Only a true 0 or 1 prints as such."""
    if value == 0:
        return "0"
    size = abs(value)
    decimals = (
        0 if size >= 1000 else 1 if size >= 10 else 2 if size > 1 else max(3, decimals_for(samples) + 2)
    )
    while size not in (0, 1) and round(size, decimals) in (0, 1) and decimals < 10:
        decimals += 1
    return f"{value:,.{decimals}f}".replace("-", MINUS)


def own(value: float) -> str:
    """A figure in units that only its owner knows: four digits, and all of a whole number's."""
    return (f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}").replace("-", MINUS)


def unflattering(text: str, value: float, higher_is_better: bool) -> str:
    """`text`, with more digits if it rounds `value` onto a round number that it does not meet.

    Budgets are round numbers, and a FAR of 1.049% must not read as 1.0%.
    """
    unit = "%" if text.endswith("%") else ""
    exact, shown = value * (100 if unit else 1), float(text.removesuffix(unit).replace(",", ""))
    for decimals in range(len(text.removesuffix(unit).partition(".")[2]) + 1, 12):
        flatters = (shown - exact if higher_is_better else exact - shown) > 1e-12 * exact
        nearest_end = min(shown, 100 - shown) if unit else shown
        if not (flatters and math.isclose(nearest_end, float(f"{nearest_end:.2g}"))):
            break
        shown, text = round(exact, decimals), f"{exact:,.{decimals}f}{unit}"
    return text


def apart_from(value: float, limit: float, *, is_rate: bool) -> str:
    """To four digits, or as many as it takes to tell it from the limit."""
    scale, unit = (100, "%") if is_rate else (1, "")
    digits = max(4, len(f"{abs(value):.0f}") if abs(value) < 1e15 else 0)
    while value != limit and digits < 15 and f"{value * scale:.{digits}g}" == f"{limit * scale:.{digits}g}":
        digits += 1
    return f"{value * scale:.{digits}g}{unit}"


def clock(seconds: float) -> str:
    """A time within a recording, as an audio editor shows it."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    start = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else f"{minutes}"
    return f"{start}:{hundredths / 100:05.2f}"


def points(delta: float, samples: float) -> str:
    """The size of a change in percentage points."""
    decimals = max(1, decimals_for(samples))
    while delta and round(abs(delta) * 100, decimals) == 0 and decimals < 4:
        decimals += 1
    return f"{abs(delta) * 100:.{decimals}f}"


def signed(size: str, delta: float) -> str:
    return size if delta == 0 else f"{'+' if delta > 0 else MINUS}{size}"


def exact(value: float) -> str:
    """Every digit, with a plain minus sign, so that it can be pasted into a program."""
    return repr(float(value)).removesuffix(".0")


def brief(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def amount(value: float) -> str:
    """Money or cases that are only expected: whole from ten up, and to two digits below that."""
    if value >= 10 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.{1 - math.floor(math.log10(value))}f}"


def share(rate: float) -> str:
    """A share that someone chose, with the digits that they gave it."""
    return f"{rate * 100:.6g}%"


def total(value: float) -> str:
    """A count of rows, or a sum of their weights."""
    return f"{value:,.0f}" if value >= 1000 or value == int(value) else f"{value:.4g}"


def about(count: float) -> int:
    """Rounded up to two digits, for a size that is only an estimate."""
    step = 10 ** max(0, len(str(math.ceil(count))) - 2)
    return int(math.ceil(count / step) * step)


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    # Rounding must not carry a value across the line that decides.
    return f"{min(p, 0.049):.3f}" if p < 0.05 else f"{p:.2f}"
