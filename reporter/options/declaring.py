"""What an option is, and the kinds of value that one can take."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from reporter.errors import InputError
from reporter.model.checks import (
    checked_name,
    checked_params,
    checked_tags,
    checked_text,
    checked_values,
    several,
)
from reporter.model.costs import apart_from_metrics, checked_costs, checked_prevalence
from reporter.model.criteria import ThresholdRule
from reporter.model.doubts import checked_codes


@dataclass(frozen=True)
class Kind:
    """A kind of value. `convert` is given the value and the flag; `in_toml` is its type in the settings."""

    convert: Callable[[Any, str], object]
    in_toml: Any
    default: object = None
    repeats: bool = False


def _amounts(amounts: object, flag: str) -> tuple[str, ...]:
    if isinstance(amounts, Mapping):
        return tuple(f"{key}={amount}" for key, amount in amounts.items())
    return several(amounts)


def _whole(number: Any, flag: str) -> int:
    if not str(number).strip().removesuffix(".0").removeprefix("-").isdecimal():
        raise InputError(f"{flag} {number} must be a whole number.", code="count", option=flag)
    return int(float(number))


def _rule(given: Any, flag: str) -> ThresholdRule:
    rule = ThresholdRule.parse(given)
    if not rule.is_fitted and (share := str(given).strip()).endswith(("%", "％")):
        raise InputError(
            f"{flag} {share} could be a score or a budget. Write {rule.value:g} for the score, "
            f"or far={share} or frr={share} for a budget.",
            code="threshold_ambiguous",
            option=flag,
            value=share,
        )
    if rule.kind in ("far", "frr") and rule.value == 1:
        raise InputError(
            f"{flag} {given} allows an error rate of 100%, which any threshold meets. "
            f"For one in a hundred, write {rule.kind}=1%.",
            code="threshold",
            option=flag,
        )
    return rule


def _one_or_more(texts: object, flag: str) -> str | tuple[str, ...] | None:
    listed = several(texts)
    return listed if len(listed) > 1 else next(iter(listed), None)


SWITCH = Kind(lambda on, _: bool(on), bool, default=False)
TOGGLE = replace(SWITCH, default=None)  # has a --no- form too
NUMBER = Kind(lambda number, _: float(number), float)
WHOLE = Kind(_whole, int)
TEXT = Kind(lambda text, _: str(text), str)
TEXTS = Kind(lambda texts, _: several(texts), tuple[str, ...], default=(), repeats=True)
FILE = Kind(lambda file, _: Path(file) if isinstance(file, str | os.PathLike) else file, str)
CLASS = replace(TEXT, in_toml=str | int | bool)
CLASSES = replace(TEXTS, in_toml=str | int | tuple[str | int, ...])
NAME = replace(TEXT, convert=checked_name)
REMARK = replace(TEXT, convert=lambda text, flag: checked_text(text, flag) or None)
RULE = Kind(_rule, str | float)
CODES = replace(TEXTS, convert=lambda codes, _: checked_codes(codes))
# A column, or a tuple of them where each is another model's.
OUTPUTS = Kind(_one_or_more, str | tuple[str, ...], repeats=True)
TAGS = replace(TEXTS, convert=lambda tags, _: checked_tags(tags))
DATES = Kind(
    lambda dates, _: tuple(dates) if isinstance(dates, list | tuple) else (dates,), str, repeats=True
)
PARAMS = Kind(lambda params, _: checked_params(params), dict[str, Any], repeats=True)
VALUES = Kind(lambda values, _: apart_from_metrics(checked_values(values)), dict[str, float], repeats=True)
COSTS = Kind(checked_costs, dict[str, float], default=(), repeats=True)
SHARE = Kind(checked_prevalence, str | float)
AMOUNTS = replace(TEXTS, convert=_amounts, in_toml=dict[str, float | str])


@dataclass(frozen=True)
class Option:
    flag: str
    metavar: str
    kind: Kind
    help: str
    setting: bool  # reporter.toml may hold a default
    arrays: bool  # `evaluate` takes it
    per_call: bool  # commands that judge an archived run take it too, for that call
    replaces: str | None  # an option that cannot be given with it, and whose default it sets aside
    heading: str = ""  # under which --help lists it


def option(
    usage: str,
    kind: Kind,
    help: str,
    *,
    setting: bool = True,
    arrays: bool = False,
    per_call: bool = False,
    replaces: str | None = None,
) -> Any:
    """A field that is an option. `usage` is the flag, and a word for its value if it takes one."""
    flag, _, metavar = usage.partition(" ")
    declared = Option(flag, metavar, kind, help, setting, arrays, per_call, replaces)
    return field(default=kind.default, metadata={"option": declared})


def table_of(declared: type[Any], heading: str = "") -> dict[str, Option]:
    """The option of each Python keyword."""
    return {each.name: replace(each.metadata["option"], heading=heading) for each in fields(declared)}
