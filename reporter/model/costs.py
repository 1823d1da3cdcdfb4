"""What each error costs, and how common positives are in use, as a user gives them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from reporter.errors import InputError, suggest
from reporter.model.criteria import Costs, parse_number
from reporter.model.labels import metric_key

T = TypeVar("T")
MISS, FALSE_ACCEPT = "miss", "false_accept"
REPORTED_COST = "reported_cost"
_BINARY_ERRORS = {MISS: MISS, FALSE_ACCEPT: FALSE_ACCEPT, "false_alarm": FALSE_ACCEPT}
# Squares of amounts must neither overflow nor vanish.
_SMALLEST, _LARGEST = 1e-12, 1e15


def checked_costs(given: Any, flag: str) -> Costs:
    """Costs from a mapping, or texts such as "miss=50".

    Of a binary run's two errors, one left out costs 1.
    """
    costs: dict[str, float] = {}
    for error, text in _pairs(given, flag):
        amount = None if "%" in text else parse_number(text)
        if amount is None or amount < 0:
            raise _refusal(
                f"{flag} {error}={text}: a cost is a number of 0 or more, such as {error}=50.", flag
            )
        if amount and not _SMALLEST <= amount <= _LARGEST:
            raise _refusal(f"{flag} {error}={text} is out of range. Give the costs in another unit.", flag)
        if costs.setdefault(_error_named(error, flag), amount) != amount:
            raise _refusal(f"{flag} {error} is given twice, with different amounts.", flag)
    if costs.keys() & _BINARY_ERRORS.keys():
        if costs.keys() - _BINARY_ERRORS.keys():
            raise _refusal(
                f"{flag} takes miss and false_accept, or TRUE:PREDICTED, but not both kinds.", flag
            )
        costs = {MISS: 1.0, FALSE_ACCEPT: 1.0} | costs
        if not any(costs.values()):
            raise _refusal(f"{flag}: if no error costs anything, every model is as good as any other.", flag)
    return tuple(sorted(costs.items()))


def binary_prices(texts: Sequence[str]) -> dict[str, str]:
    """Each of a binary run's two errors with its amount as typed, or nothing if the texts name neither."""
    typed = {metric_key(error): amount for error, _, amount in (text.partition("=") for text in texts)}
    prices = {_BINARY_ERRORS[error]: amount for error, amount in typed.items() if error in _BINARY_ERRORS}
    return {MISS: "1", FALSE_ACCEPT: "1"} | prices if prices else {}


def _refusal(message: str, flag: str = "--cost") -> InputError:
    return InputError(message, code="cost", option=flag)


def _pairs(given: Any, flag: str) -> list[tuple[str, str]]:
    entries = (
        given.items() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else [given]
    )
    pairs = []
    for entry in entries:
        error, amount = (
            entry if isinstance(entry, list | tuple) and len(entry) == 2 else str(entry).rpartition("=")[::2]
        )
        error = ":".join(map(str, error)) if isinstance(error, tuple) else str(error).strip()
        if not error:
            raise _refusal(f"{flag} {entry!r} must be ERROR=AMOUNT, such as miss=50 or cat:dog=5.", flag)
        pairs.append((error, str(amount).strip()))
    return pairs


def _error_named(error: str, flag: str) -> str:
    if ":" in error:
        return error
    if metric_key(error) not in _BINARY_ERRORS:
        raise _refusal(
            f"{flag} {error}: the errors are miss and false_accept, or TRUE:PREDICTED among several classes.",
            flag,
        )
    return _BINARY_ERRORS[metric_key(error)]


def classes_of(error: str, classes: Sequence[str]) -> tuple[str, str]:
    """The two classes of TRUE:PREDICTED, whose names may have colons themselves."""
    splits = [(error[:at].strip(), error[at + 1 :].strip()) for at, sign in enumerate(error) if sign == ":"]
    if not splits:
        raise _refusal(
            f"--cost {error} is for a binary run. Give --positive CLASS, or --cost TRUE:PREDICTED=AMOUNT."
        )
    true, predicted = max(splits, key=lambda split: sum(name in classes for name in split))
    for name in (true, predicted):
        if name not in classes:
            raise _refusal(f"--cost {error}: there is no class {name!r}. {suggest(name, classes)}")
    if true == predicted:
        raise _refusal(f"--cost {error}: that is a right answer, and only errors have a cost.")
    return true, predicted


def apart_from_metrics(by_name: Mapping[str, T]) -> dict[str, T]:
    """Renames a given figure called `cost`, which is in other units and must not pass for the metric."""
    return {REPORTED_COST if metric_key(name) == "cost" else name: each for name, each in by_name.items()}


def checked_prevalence(given: Any, flag: str) -> float:
    share = parse_number(str(given))
    if share is None or not _SMALLEST <= share < 1:
        raise InputError(
            f"{flag} {given} must be a share above 0 and under 100%, such as 0.5% or 0.005.",
            code="share",
            option=flag,
        )
    return share
