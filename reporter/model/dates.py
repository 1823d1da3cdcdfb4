"""Dates as people type them. One that can be read in two ways is refused."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from reporter.errors import InputError

_MONTHS = "january february march april may june july august september october november december"
_CLOCK = re.compile(
    r"(?:[t\s,]+|(?<=日))(\d{1,2})(:\d\d(?::\d\d(?:\.\d+)?)?)\s*([ap]m)?\s*(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2}) ?[日号]?")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})")
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})"
_NAMED_MONTH = [
    re.compile(rf"{first}[-. ]+{second}[-., ]+(?P<year>\d{{4}})")
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]
_AGO = re.compile(r"([0-9]+) ?(h|hours?|d|days?|w|weeks?)")
_SPANS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def parse_since(value: str | date | datetime) -> datetime:
    """A date, or a span back from now, such as 12h, 7d or 2w."""
    ago = _AGO.fullmatch(unicodedata.normalize("NFKC", str(value)).strip().lower())
    if ago is None:
        return parse_date(value, "--since")
    try:
        return datetime.now(UTC) - int(ago[1]) * _SPANS[ago[2][0]]
    except (ValueError, OverflowError):
        raise InputError(
            f"--since {value} reaches back too far. Give a date, or leave it out.",
            code="date",
            option="--since",
        ) from None


def parse_date(value: str | date | datetime, option: str = "--date") -> datetime:
    """The moment in UTC. A bare date is midnight UTC, and a time without a zone is local."""
    try:
        moment = value if isinstance(value, date) else _parse(str(value), option)
        if isinstance(moment, datetime):
            return moment.astimezone(UTC)
        return datetime.combine(moment, time(), UTC)
    except InputError:
        raise
    except (ValueError, OverflowError, OSError) as error:
        spans = " Or count back from now: 12h, 7d or 2w." if option == "--since" else ""
        raise InputError(
            f"{option} {str(value)!r} is not a date. Write it like 2026-03-04, 2026-03-04T15:30, "
            f"2026年3月4日 or 4 Mar 2026.{spans}",
            code="date",
            option=option,
        ) from error


def _parse(typed: str, option: str) -> date:
    text = " ".join(unicodedata.normalize("NFKC", typed).lower().split())
    for iso in (date, datetime):
        with suppress(ValueError):
            return iso.fromisoformat(text.upper())
    clock = _CLOCK.search(text)
    if not clock:
        return _day(text, typed, option)
    hour, rest, half, zone = clock.groups("")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(typed)
    hours = int(hour) % 12 + (12 if half == "pm" else 0) if half else int(hour)
    time_of_day = time.fromisoformat(f"{hours:02}{rest}{'Z' if zone.isalpha() else zone}")
    return datetime.combine(_day(text[: clock.start()], typed, option), time_of_day)


def _day(text: str, typed: str, option: str) -> date:
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, match.groups()))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        low, high = sorted((first, second))
        if low != high and high <= 12:
            raise InputError(
                f"{option} {typed} is ambiguous: the day or the month may come first. "
                f"Write {date(year, second, first)} or {date(year, first, second)}.",
                code="date_ambiguous",
                option=option,
            )
        return date(year, low, high)
    for pattern in _NAMED_MONTH:
        if match := pattern.fullmatch(text):
            for month, name in enumerate(_MONTHS.split(), 1):
                if name.startswith(match["month"]):
                    return date(int(match["year"]), month, int(match["day"]))
    raise ValueError(typed)
