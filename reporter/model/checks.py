"""Checks on the names, counts and parameters that a user gives."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import PurePath

from reporter.errors import InputError
from reporter.model.criteria import parse_number
from reporter.model.labels import metric_key
from reporter.model.run import ParamValue

Names = str | Sequence[str]
Conditions = Names | Mapping[str, object]
LONGEST_NAME = 200
_LONGEST_VALUE_NAME = 250
# So that the difference of two values is finite too.
LARGEST_VALUE = 1e300
# These would end a name in a rule of the gate.
VALUE_NAME = r"[^\[\]<>=≤≥]+"
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def several(names: object) -> tuple[str, ...]:
    """The distinct texts of a list. One text counts as a list of one, not as its letters."""
    if names is None:
        return ()
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(dict.fromkeys(map(str, listed)))


def checked_count(count: object, option: str) -> int | None:
    if count is None:
        return None
    if not isinstance(count, Integral) or int(count) < 1:
        raise InputError(f"{option} must be a whole number, 1 or more.", code="count", option=option)
    return int(count)


def checked_amount(amount: object, option: str) -> float | None:
    if amount is None:
        return None
    number = parse_number(str(amount))
    if number is None or number < 1e-9:
        raise InputError(f"{option} {amount} must be a number above 0, such as 0.01 or 1%.", option=option)
    return number


def checked_text(text: object, option: str) -> str:
    if _NOT_TEXT.search(str(text)):
        raise InputError(f"{option} {text!r} holds a byte that is not text.")
    return str(text)


def checked_name(name: object, option: str) -> str:
    text = checked_text(name, option).strip()
    if not text or "/" in text or text.startswith("@") or _CONTROL.search(text) or len(text) > LONGEST_NAME:
        raise InputError(
            f"{option} {text[:80]!r} cannot be used. A name is one line of 1 to {LONGEST_NAME} characters, "
            "has no '/', and does not start with '@'."
        )
    return text


def name_from_file(file_name: str) -> str:
    stem = PurePath(re.sub(r"\.gz$", "", file_name, flags=re.IGNORECASE)).stem
    return usable_name(stem) or "run"


def usable_name(text: str) -> str:
    """The nearest thing to the text that can be a name, with room for a number after it. It may be empty."""
    one_line = _CONTROL.sub(" ", _NOT_TEXT.sub("_", text.strip("/").replace("/", "-")))
    return one_line.lstrip("@ ")[: LONGEST_NAME - 10].strip()


def checked_tags(tags: object) -> tuple[str, ...]:
    texts = tuple(checked_text(tag, "--tag").strip() for tag in several(tags))
    if not all(0 < len(text) <= LONGEST_NAME for text in texts):
        raise InputError(f"--tag: a tag has 1 to {LONGEST_NAME} characters.")
    return several(texts)


def checked_params(params: object) -> dict[str, ParamValue]:
    if not isinstance(params, Mapping):
        raise InputError("params must be a mapping, such as {'lr': 0.01}.")
    return {checked_text(key, "--param"): _param_value(value) for key, value in params.items()}


def _param_value(value: object) -> ParamValue:
    """A parameter as it is stored. Numbers stay numbers where JSON can hold them; all else becomes text."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value) if abs(int(value)) < 2**63 else str(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, list | tuple | dict):
        try:
            value = json.dumps(value, ensure_ascii=False, default=str)
        except (TypeError, ValueError):
            value = str(value)
    return checked_text(value, "--param")


def checked_values(values: object) -> dict[str, float]:
    """Figures by name, from a mapping or from texts such as latency_ms=12.5."""
    pairs = (
        values.items() if isinstance(values, Mapping) else (t.partition("=")[::2] for t in several(values))
    )
    found: dict[str, tuple[str, float]] = {}
    for given, amount in pairs:
        name = checked_text(given, "--value").strip()
        if not re.fullmatch(VALUE_NAME, name) or _CONTROL.search(name) or len(name) > _LONGEST_VALUE_NAME:
            raise InputError(
                f"--value: {name[:80]!r} cannot be a name. A name is one line of 1 to {_LONGEST_VALUE_NAME} "
                "characters, with none of [ ] < > =."
            )
        number = _value_number(amount)
        if number is None:
            raise InputError(
                f"--value {name}={str(amount)[:80]} must be NAME=NUMBER, with a finite number and no unit, "
                "such as latency_ms=12.5."
            )
        if found.setdefault(metric_key(name), (name, number))[1] != number:
            raise InputError(f"--value {name} is given twice, with different numbers.")
    return dict(found.values())


def _value_number(amount: object) -> float | None:
    # item() makes a number of a tensor. Adding 0 turns -0 into 0, which is all that SQLite would keep of it.
    is_tensor = getattr(amount, "ndim", None) == 0 and not isinstance(amount, Real)
    number = parse_number(str(amount.item() if is_tensor else amount))  # type: ignore[attr-defined]
    return None if number is None or abs(number) > LARGEST_VALUE else number + 0.0
