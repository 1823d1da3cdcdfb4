"""From the keywords of a call to checked values."""

import inspect
import re
import shlex
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from reporter.errors import InputError, suggest
from reporter.model.checks import (
    several,
)
from reporter.model.criteria import Criteria
from reporter.model.run import Run
from reporter.options.declaring import Option
from reporter.options.record import FOR_ARRAYS, PER_CALL, RECORD

_Function = TypeVar("_Function", bound=Callable[..., Any])
# Options that repeat are plural in Python. These read better as verbs, so both spellings work.
PLURALS = {"drops": "drop", "ignore_labels": "ignore_label", "requires": "require", "tolerates": "tolerate"}
# The others are settled by the estimator, or are parameters of the functions that take one.
_NOT_FOR_ESTIMATORS = (
    *("name", "values", "slices", "multi_label", "lower_is_positive", "logits"),
    *("refractory", "group_pattern", "negative_hours"),
)
FOR_ESTIMATORS = {name: option for name, option in FOR_ARRAYS.items() if name not in _NOT_FOR_ESTIMATORS}


def converted(values: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    """The values that are not None, in the types of their fields."""
    return {
        name: known[name].kind.convert(value, known[name].flag)
        for name, value in values.items()
        if value is not None
    }


def given(keywords: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    """The keywords converted, if each is known and none contradicts another."""
    named = {PLURALS.get(name, name): value for name, value in keywords.items()}
    for name in named.keys() - known.keys():
        raise InputError(f"There is no option {name!r}. {suggest(name, known)}")
    asked = converted(named, known)
    for name, value in asked.items():
        rival = known[name].replaces
        if rival and value and asked.get(rival):
            raise InputError(
                f"Give {' or '.join(sorted((known[name].flag, known[rival].flag)))}, not both.",
                option=known[name].flag,
            )
    return asked


def overridden(run: Run, overrides: Mapping[str, Any]) -> Run:
    """The run as this call judges it. Slices and shown columns are added to the run's own."""
    asked = given(overrides, PER_CALL)
    asked["slices"] = several((*run.criteria.slices, *asked.get("slices", ())))
    asked["show"] = several((*run.criteria.show, *asked.get("show", ())))
    if asked["slices"] != run.criteria.slices and "slice_values_alike" not in run.criteria.as_is:
        asked.setdefault("fold_labels", True)
    if "refractory" in asked and run.criteria.refractory is None:
        raise InputError(
            f"--refractory counts frames, and {run.path} was not recorded with --frames.",
            option="--refractory",
        )
    if asked.get("groups") or asked.get("no_group"):
        asked.setdefault("group_pattern", None)
    for each in fields(Criteria):
        rival = RECORD[each.name].replaces if each.name in RECORD else None
        if rival and asked.get(rival):  # as --threshold ends the run's --threshold-from
            asked[each.name] = each.default
    return replace(run, criteria=run.criteria.updated(**asked))


def as_flags(values: Mapping[str, Any]) -> list[str]:
    """Options of `record` as they would be typed. Those that are off, or have no flag, are left out."""
    return [
        typed
        for name, value in values.items()
        if name in RECORD
        for typed in as_typed(RECORD[name].flag, value)
    ]


def as_typed(flag: str, value: object) -> list[str]:
    """The flag with its value, once for each that it has."""
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    values = value if isinstance(value, tuple | list) else [value]
    texts = ("=".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in values)
    return [f"{flag}{'=' if text.startswith('-') else ' '}{as_word(text)}" for text in texts]


def as_word(text: str) -> str:
    """The text, quoted for a shell where it must be. Letters of any script need no quotes."""
    return text if re.fullmatch(r"[\w@%+=:,./-]+", text) else shlex.quote(text)


def with_keywords(names: Collection[str]) -> Callable[[_Function], _Function]:
    """Spells out a function's `**options` in its signature, for `help` and for completion in notebooks."""

    def spell_out(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in names
            if name not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*named, *more])
        return function

    return spell_out
