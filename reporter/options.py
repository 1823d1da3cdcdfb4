"""Keyword options from Python and the command line: their names, defaults and checks."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from numbers import Integral, Real
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, TypedDict

from reporter.errors import InputError, suggest
from reporter.model.criteria import ThresholdRule
from reporter.model.run import ParamValue, Run

if TYPE_CHECKING:
    from pandas import DataFrame

Names = str | Sequence[str]
Moment = str | date | datetime
_LONGEST_NAME = 200
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# Options that repeat are plural in Python. These three read better as verbs, so both spellings work.
_PLURALS = {"drops": "drop", "requires": "require", "tolerates": "tolerate"}


class Overrides(TypedDict, total=False):
    """On `record` these are kept as the run's own; elsewhere they hold for that call."""

    threshold: str | float | None
    slices: Names | None
    p_target: float | None


class RecordOptions(Overrides, total=False):
    experiment: str | None
    name: str | None
    label: str | None
    prediction: str | None
    score: str | None
    ids: Names | None
    no_id: bool | None
    duration: str | None
    positive: object
    lower_is_positive: bool | None
    threshold_from: str | None
    negative_hours: float | None
    params: Mapping[str, object] | None
    tags: Names | None
    note: str | None
    dataset: str | None
    date: Moment | Sequence[Moment] | None
    labels_file: str | os.PathLike[str] | DataFrame | None
    impostors: str | os.PathLike[str] | None
    format: str | None
    encoding: str | None
    sheet: str | None
    skip_invalid: bool | None
    fold_labels: bool | None
    drop: Names | None


class CheckOptions(Overrides, total=False):
    baseline: str | None
    require: Names | None
    tolerate: Names | Mapping[str, float | str] | None
    allow_regressions: bool | None
    allow_different_samples: bool | None
    metric: str | None


def given(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """The options that are not None, once every name is found in the TypedDict `known`."""
    named = {_PLURALS.get(name, name): value for name, value in options.items()}
    for name in named.keys() - known.__annotations__.keys():
        raise InputError(f"There is no option {name!r}. {suggest(name, known.__annotations__)}")
    return {name: value for name, value in named.items() if value is not None}


def several(names: object) -> tuple[str, ...]:
    """One text counts as a list of one, not as its letters."""
    if names is None:
        return ()
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(dict.fromkeys(map(str, listed)))


def overridden(run: Run, overrides: Mapping[str, Any]) -> Run:
    """The run as this call judges it. Slices are added to the run's own."""
    asked, criteria = given(overrides, Overrides), run.criteria
    if "threshold" in asked:
        criteria = replace(criteria, threshold=ThresholdRule.parse(asked["threshold"]), threshold_from=None)
    slices = several((*criteria.slices, *several(asked.get("slices"))))
    return replace(
        run, criteria=replace(criteria, slices=slices, p_target=asked.get("p_target", criteria.p_target))
    )


def checked_count(count: object, option: str) -> int | None:
    if count is None:
        return None
    if not isinstance(count, Integral) or int(count) < 1:
        raise InputError(f"{option} must be a whole number, 1 or more.")
    return int(count)


def checked_text(text: object, option: str) -> str:
    if _NOT_TEXT.search(str(text)):
        raise InputError(f"{option} {text!r} holds a byte that is not text.")
    return str(text)


def checked_name(name: object, option: str) -> str:
    text = checked_text(name, option).strip()
    if not text or "/" in text or text.startswith("@") or _CONTROL.search(text) or len(text) > _LONGEST_NAME:
        raise InputError(
            f"{option} {text[:80]!r} cannot be used. A name is one line of 1 to {_LONGEST_NAME} characters, "
            "has no '/', and does not start with '@'."
        )
    return text


def name_from_file(file_name: str) -> str:
    stem = PurePath(re.sub(r"\.gz$", "", file_name, flags=re.IGNORECASE)).stem
    return _CONTROL.sub(" ", _NOT_TEXT.sub("_", stem)).lstrip("@ ")[: _LONGEST_NAME - 10].strip() or "run"


def checked_tags(tags: object) -> tuple[str, ...]:
    texts = tuple(checked_text(tag, "--tag").strip() for tag in several(tags))
    if not all(0 < len(text) <= _LONGEST_NAME for text in texts):
        raise InputError(f"--tag: a tag has 1 to {_LONGEST_NAME} characters.")
    return several(texts)


def checked_params(params: object) -> dict[str, ParamValue]:
    if not isinstance(params, Mapping):
        raise InputError("params must be a mapping, such as {'lr': 0.01}.")
    return {checked_text(key, "--param"): _param_value(value) for key, value in params.items()}


def _param_value(value: object) -> ParamValue:
    """Numbers stay numbers where JSON can hold them; anything else becomes text."""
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
