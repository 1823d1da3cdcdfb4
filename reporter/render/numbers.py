"""How numbers are written.

A metric has the digits that its number of samples supports, and a column has the same all the way
down. There are more only where a value would otherwise read as 0 or 100, or as on the other side of a limit.
"""

import math
from collections.abc import Collection, Sequence

from reporter.render.limits import Limit

MINUS = "−"
_MOST_DIGITS = 12


def decimals_for(samples: float) -> int:
    """The decimals of a percentage that this many samples support."""
    return 0 if samples < 100 else 1 if samples < 10_000 else 2


def percentages(rates: Sequence[float], samples: float, limits: Collection[Limit] = ()) -> list[str]:
    """Rates with the same decimals. With no `samples` they were reported, and lose their last zeros."""
    decimals = max((_decimals_of_rate(rate, samples or 10_000) for rate in rates), default=0)
    decimals = _decimals_within(limits, rates, decimals)
    texts = (f"{rate * 100:.{0 if rate in (0, 1) else decimals}f}" for rate in rates)
    return [f"{text if samples or '.' not in text else text.rstrip('0').rstrip('.')}%" for text in texts]


def percent(rate: float, samples: float, limits: Collection[Limit] = ()) -> str:
    return percentages([rate], samples, limits)[0]


def points(delta: float, samples: float, limits: Collection[Limit] = ()) -> str:
    """The size of a change in percentage points."""
    decimals = max(1, decimals_for(samples))
    while delta and round(abs(delta) * 100, decimals) == 0 and decimals < 4:
        decimals += 1
    return f"{abs(delta) * 100:.{_decimals_within(limits, [abs(delta)], decimals)}f}"


def _decimals_of_rate(rate: float, samples: float) -> int:
    """Enough that only a true 0 or 100 reads so, and that a rare rate of many events keeps two digits."""
    decimals, nearest_end = decimals_for(samples), min(rate, 1 - rate)
    least = 10 if samples * nearest_end >= 10 and nearest_end < 0.001 else 1
    while nearest_end and round(100 * nearest_end * 10**decimals) < least and decimals < 10:
        decimals += 1
    return decimals


def _decimals_within(limits: Collection[Limit], values: Sequence[float], least: int, scale: int = 100) -> int:
    """The fewest decimals, from `least` up, at which no value times `scale` crosses a limit."""
    if not limits:
        return least
    for decimals in range(least, _MOST_DIGITS):
        if not any(_crosses(limits, value, round(value * scale, decimals) / scale) for value in values):
            return decimals
    return _MOST_DIGITS


def _crosses(limits: Collection[Limit], value: float, shown: float) -> bool:
    return any(limit.is_met_by(shown) != limit.is_met_by(value) for limit in limits)


def within(limits: Collection[Limit], text: str, value: float, scale: float = 1) -> str:
    """`text`, which gives `value` times `scale`, or that number with enough digits to cross no limit."""
    digits = len(text.lstrip(f"{MINUS}0.,").partition("e")[0].replace(",", "").replace(".", ""))
    while digits < _MOST_DIGITS and _crosses(
        limits, value, float(text.replace(",", "").replace(MINUS, "-")) / scale
    ):
        digits += 1
        text = f"{value * scale:,.{digits}g}".replace("-", MINUS)
    return text


def decimal_numbers(values: Sequence[float], samples: float, limits: Collection[Limit] = ()) -> list[str]:
    """Numbers that are not percentages, with the same decimals."""
    decimals = max((_decimals_of_number(value, samples) for value in values if value), default=0)
    decimals = _decimals_within(limits, values, decimals, scale=1)
    return [f"{value:,.{decimals}f}".replace("-", MINUS) if value else "0" for value in values]


def _decimals_of_number(value: float, samples: float) -> int:
    """About three digits, and enough that only a true 0 or 1 reads so."""
    size = abs(value)
    decimals = (
        0 if size >= 1000 else 1 if size >= 10 else 2 if size > 1 else max(3, decimals_for(samples) + 2)
    )
    while size != 1 and round(size, decimals) in (0, 1) and decimals < 10:
        decimals += 1
    return decimals


def in_unknown_units(value: float) -> str:
    """A value that was given with a run: four digits, and all of a whole number's."""
    return (f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}").replace("-", MINUS)


def clock(seconds: float) -> str:
    """A time within a recording, as an audio editor shows it."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    start = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else f"{minutes}"
    return f"{start}:{hundredths / 100:05.2f}"


def signed(size: str, delta: float) -> str:
    return size if delta == 0 else f"{'+' if delta > 0 else MINUS}{size}"


def exact(value: float) -> str:
    """A number with every digit and a plain minus sign, so that it can be pasted into a program."""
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
    """A count rounded up to two digits, for a size that is only an estimate."""
    step = 10 ** max(0, len(str(math.ceil(count))) - 2)
    return int(math.ceil(count / step) * step)


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    # Rounding must not carry a value across the line that decides.
    return f"{min(p, 0.049):.3f}" if p < 0.05 else f"{p:.2f}"
