"""Errors as a Python programmer needs them: they name keywords, where the use cases speak of flags."""

import inspect
import re
import sys
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

from reporter.errors import InputError, ReporterError, suggest
from reporter.options.declaring import SWITCH, TOGGLE
from reporter.options.gate import GATE
from reporter.options.keywords import PLURALS
from reporter.options.record import RECORD

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Class = TypeVar("_Class", bound=type)

_DECLARED = {option.flag: (keyword, option) for keyword, option in (RECORD | GATE).items()}
_SWITCHES = {flag for flag, (_, option) in _DECLARED.items() if option.kind in (SWITCH, TOGGLE)}
_SWITCHES |= {"--folds", "--undo", "--replace", "--errors", "--brief", "--no-tables"}
# What scikit-learn, or another of our functions, calls the same thing.
_SYNONYMS = {
    "scores": ("y_score", "y_scores", "y_prob", "y_proba", "y_pred_proba", "probas_pred", "proba", "score"),
    "predictions": ("y_pred", "y_hat", "preds", "prediction"),
    "positive": ("pos_label",),
    "classes": ("labels", "target_names", "display_labels"),
    "sample_weight": ("weight", "weights"),
    "durations": ("duration",),
    "metric": ("scoring",),
    "progress": ("verbose",),
    "untags": ("untag",),
    "score": ("y_score",),
    "prediction": ("y_pred",),
    "weight": ("sample_weight",),
}
_PROSE = (
    "a an and as by can cannot contradict counts describe does ends filename finds for from gives has if in "
    "instead is it joins left lists may must names needs nor of on once one or out overrules reads restores "
    "says so speaks take takes that the to too was which will with would adds makes sets"
)
# A command to type and a text that the user gave are matched too, so that they stay as they are.
_FLAG = re.compile(
    r"`[^`]*`|(?<!\w)'[^'\n]*'|(?<![\w-])(?P<flag>--[a-z]+(?:-[a-z]+)*)(?![\w-])"
    rf"(?P<rest>:| (?!(?:{_PROSE.replace(' ', '|')})\b|--)"
    r"""(?P<value>'[^'\n]*'|"[^"\n]*"|[^\s,;:()`]*[^\s,;:()`.?]))?"""
)


def in_keywords(message: str, parameters: Collection[str]) -> str:
    """The message with each flag as the keyword that a function with these parameters has for it."""

    def reworded(found: re.Match[str]) -> str:
        flag, rest, value = found["flag"], found["rest"] or "", found["value"]
        if flag is None or (keyword := _keyword_for(flag, parameters)) is None:
            return found[0]
        if rest == ":":
            return f"{keyword}:"
        if flag in _SWITCHES:
            return f"{keyword}=True{rest}"
        if value is None:
            return f"{keyword}="
        is_literal = value[0] in "'\"" or re.fullmatch(r"[A-Z_]+|-?[0-9.]+", value)
        if keyword in ("params", "values", "costs", "tolerate") and "=" in value and not is_literal:
            name, _, amount = value.partition("=")
            return f"{keyword}={{{name!r}: {amount}}}"
        return f"{keyword}={value if is_literal else repr(value)}"

    return _FLAG.sub(reworded, message)


def _keyword_for(flag: str, parameters: Collection[str]) -> str | None:
    if flag == "--archive":
        return "location"
    plain = _DECLARED[flag][0] if flag in _DECLARED else flag[2:].replace("-", "_")
    meant = _meant(plain, parameters) or next((name for name in parameters if name == f"{plain}s"), None)
    return meant or (plain if flag in _DECLARED or flag in _SWITCHES else None)


def _meant(name: str, parameters: Collection[str]) -> str | None:
    spellings = (name, *(keyword for keyword, others in _SYNONYMS.items() if name in others))
    return next((each for each in spellings if each in parameters), None)


def _refuse_unknown(names: Iterable[str], parameters: Collection[str]) -> None:
    for name in names:
        if PLURALS.get(name, name) not in parameters:
            meant = _meant(name, parameters)
            hint = f"Did you mean {meant!r}?" if meant else suggest(name, parameters)
            raise InputError(f"There is no option {name!r}. {hint}")


def naming_keywords(function: _Function) -> _Function:
    """Makes a public function's errors name its keywords.

    Reporter's own front ends call it too, and they keep the flags.
    """
    parameters = [name for name in inspect.signature(function).parameters if name != "self"]
    takes_options = "__signature__" in vars(function)

    @wraps(function)
    def called(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        if sys._getframe(1).f_globals.get("__name__", "").startswith("reporter."):  # noqa: SLF001
            return function(*arguments, **keywords)
        try:
            if takes_options:
                _refuse_unknown(keywords, parameters)
            return function(*arguments, **keywords)
        except ReporterError as error:
            error.args = (in_keywords(str(error), parameters),)
            raise

    return cast(_Function, called)


def methods_naming_keywords(public: _Class) -> _Class:
    for name, member in list(vars(public).items()):
        if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
            setattr(public, name, naming_keywords(member))
    return public
