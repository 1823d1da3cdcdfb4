"""How a run's samples are judged."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal, InvalidOperation
from enum import Enum, auto
from typing import Any, Literal

from reporter.errors import InputError

RuleKind = Literal["fixed", "eer", "f1", "cost", "precision", "far", "frr", "fa_per_hour"]
_BUDGETS: tuple[RuleKind, ...] = ("far", "frr", "fa_per_hour")
USUAL_REFRACTORY = 50
# Each error with its amount, in order: miss and false_accept, or TRUE:PREDICTED.
Costs = tuple[tuple[str, float], ...]


def parse_number(text: str) -> float | None:
    """A finite number, where `97%` is exactly the same as `0.97`; None for anything else."""
    text = text.strip()
    try:
        exact = Decimal(text[:-1]).scaleb(-2) if text.endswith("%") else Decimal(text)
        number = float(exact)
    except (InvalidOperation, ArithmeticError, ValueError):
        return None
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class ThresholdRule:
    """A threshold (`fixed`, in `value`), or a way to find one (`value` is then the budget, if any)."""

    kind: RuleKind
    value: float = 0.0

    @classmethod
    def parse(cls, rule: str | float) -> "ThresholdRule":
        text = unicodedata.normalize("NFKC", str(rule)).strip().lower()
        if (number := parse_number(text)) is not None:
            return cls("fixed", number)
        if text == "eer":
            return cls("eer")
        if text == "f1":
            return cls("f1")
        if text == "cost":
            return cls("cost")
        # Reports write a budget as "FAR ≤ 2%", and a precision as "precision ≥ 80%".
        bound = "≥|>=" if text.startswith("precision") else "≤|<="
        name, _, amount = re.sub(bound, "=", text).partition("=")
        budget = parse_number(amount)
        if name.strip() == "precision" and budget is not None:
            if not 0 < budget <= 1:
                raise InputError(
                    f"--threshold {rule}: the precision is out of range. Try precision=80%.",
                    code="threshold",
                    option="--threshold",
                )
            return cls("precision", budget)
        for kind in _BUDGETS:
            if kind == name.strip().replace("-", "_") and budget is not None:
                if budget < 0 or (kind != "fa_per_hour" and budget > 1):
                    example = "0.5" if kind == "fa_per_hour" else f"0.01 or {kind}=1%"
                    raise InputError(
                        f"--threshold {rule}: the budget is out of range. Try {kind}={example}.",
                        code="threshold",
                        option="--threshold",
                    )
                return cls(kind, budget)
        raise InputError(
            f"--threshold {rule!r} is not a rule. Give a number, eer, f1, cost, far=0.01, frr=0.05, "
            "precision=0.8 or fa_per_hour=0.5.",
            code="threshold",
            option="--threshold",
        )

    @property
    def is_fitted(self) -> bool:
        return self.kind != "fixed"

    @property
    def is_budget(self) -> bool:
        return self.kind in _BUDGETS

    @property
    def is_optimum(self) -> bool:
        """Whether it seeks the best value of a metric, which lies anywhere on a flat stretch of the curve."""
        return self.kind in ("f1", "cost")

    def __str__(self) -> str:
        number = repr(self.value).removesuffix(".0")
        if self.kind == "fixed":
            return number
        return f"{self.kind}={number}" if self.is_budget or self.kind == "precision" else self.kind


class Reconciled(Enum):
    """What is done when two runs that are compared differ in a field of their `Criteria`."""

    NEVER = auto()  # they did not sit the same test
    OWN = auto()  # it belongs to the model, so each run keeps its own
    EITHER = auto()  # what either run asks for holds for both
    EACH = auto()  # both runs are judged under one's value and then under the other's
    BY_EFFECT = auto()  # each keeps its own, and the thresholds or hours that result are compared


def _criterion(default: Any, reconciled: Reconciled) -> Any:
    return field(default=default, metadata={"reconciled": reconciled})


@dataclass(frozen=True)
class Criteria:
    """How a run's samples are judged. A run is binary exactly when `positive` is set.

    `threshold_from` names the run that gave the number. `groups` and `weight` name kept columns.
    `fold_labels` is for slices: labels are joined when read.
    A field that does not say how it is reconciled keeps two runs that differ in it from being compared.
    """

    positive: str | None = None
    lower_is_positive: bool = _criterion(False, Reconciled.OWN)
    threshold: ThresholdRule | None = _criterion(None, Reconciled.BY_EFFECT)
    threshold_from: str | None = _criterion(None, Reconciled.BY_EFFECT)
    slices: tuple[str, ...] = _criterion((), Reconciled.EITHER)
    p_target: float = _criterion(0.01, Reconciled.EACH)
    negative_hours: float | None = _criterion(None, Reconciled.BY_EFFECT)
    logits: bool = _criterion(False, Reconciled.OWN)
    unanswered_is_wrong: bool = _criterion(False, Reconciled.EITHER)
    groups: tuple[str, ...] = _criterion((), Reconciled.EACH)
    group_pattern: str | None = _criterion(None, Reconciled.EACH)
    no_group: bool = _criterion(False, Reconciled.EACH)
    weight: str | None = _criterion(None, Reconciled.EACH)
    fold_labels: bool = _criterion(False, Reconciled.EITHER)
    # In frames; set exactly when the run is a stream.
    refractory: int | None = _criterion(None, Reconciled.EACH)
    multi_label: bool = False
    # What `threshold_from` gave each label of a multi-label run. None accepts nothing.
    label_thresholds: tuple[tuple[str, float | None], ...] = _criterion((), Reconciled.BY_EFFECT)
    # The codes of the notices despite which the run is taken as it stands.
    as_is: tuple[str, ...] = _criterion((), Reconciled.OWN)
    # The personal columns that reports may show. That changes no figure, so it makes no other run.
    show: tuple[str, ...] = field(default=(), compare=False, metadata={"reconciled": Reconciled.OWN})
    costs: Costs = _criterion((), Reconciled.EACH)
    # The share of positives in use, where that is not the test set's.
    prevalence: float | None = _criterion(None, Reconciled.EACH)

    def __post_init__(self) -> None:
        if not 0 < self.p_target < 1:
            raise InputError(
                f"--p-target {self.p_target} must lie between 0 and 1, such as 0.01.",
                code="share",
                option="--p-target",
            )
        if self.negative_hours is not None and not 0 < self.negative_hours < math.inf:
            raise InputError(f"--negative-hours {self.negative_hours} must be a number above 0.")
        if self.refractory is not None and not 1 <= self.refractory <= 10**9:
            raise InputError(
                f"--refractory {self.refractory} must be a number of frames from 1 up, such as 50.",
                code="count",
                option="--refractory",
            )
        if len(self.groups) > 2:
            raise InputError(
                "--group is given once, or twice for trials, which have two sides.", option="--group"
            )
        if self.group_pattern is not None:
            first_match(self.group_pattern, ())

    @property
    def joins_spellings(self) -> bool:
        """Whether a column's values that differ only in case or spacing count as one, where it has any."""
        return self.fold_labels or "slice_values_alike" not in self.as_is

    def updated(self, **asked: Any) -> "Criteria":
        """A copy with these fields. minDCF's prior follows the prevalence, unless it has another value."""
        if "prevalence" in asked and self.p_target in (Criteria.p_target, self.prevalence):
            asked.setdefault("p_target", asked["prevalence"])
        return replace(self, **asked)


def criteria_reconciled(way: Reconciled) -> list[str]:
    """The names of the fields of `Criteria` that are reconciled in this way."""
    return [
        each.name for each in fields(Criteria) if each.metadata.get("reconciled", Reconciled.NEVER) is way
    ]


def first_match(pattern: str, cells: Iterable[str]) -> list[str]:
    """The group that --group-pattern finds in each cell, or "" where it finds none."""
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"--group-pattern {pattern!r} is not a regular expression: {error}.") from None
    return [found[0] if (found := search(cell)) else "" for cell in cells]
