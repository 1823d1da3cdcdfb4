"""Measured values, and the part of a test set that each describes."""

from collections.abc import Sequence
from dataclasses import dataclass

# Raise this when any cached value would come out differently; older entries are then computed again.
ANALYSIS_VERSION = 5
# Methods of an estimate: an interval that allows for groups, and no interval for want of independent draws.
BY_GROUP, TOO_FEW = "group_jackknife", "too_few_draws"
# The method of a figure that was given with the run, and not measured from its samples.
REPORTED = "reported"


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, or the code of the reason why it has none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    reason: str | None = None


Condition = tuple[str, str]  # a column, and a value or range of it

HOLDS = "~"  # before a value that is a word, which the column's text holds


@dataclass(frozen=True)
class Where:
    """The whole test set (all fields None), one class, or a slice, which `further` conditions narrow."""

    class_name: str | None = None
    slice_column: str | None = None
    slice_value: str | None = None
    further: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, conditions: Sequence[Condition], class_name: str | None = None) -> "Where":
        column, value = conditions[0] if conditions else (None, None)
        return cls(class_name, column, value, tuple(conditions[1:]))

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (
            () if self.slice_column is None else ((self.slice_column, self.slice_value or ""), *self.further)
        )

    @property
    def label(self) -> str | None:
        """Its name, as --where and --require take it."""
        named = () if self.class_name is None else (("class", self.class_name),)
        parts = (
            column + value if word_of(value) else f"{column}={value}"
            for column, value in (*named, *self.conditions)
        )
        return ", ".join(parts) or None


def word_of(value: str) -> str | None:
    """The word of a condition such as text~refund."""
    return value.removeprefix(HOLDS).strip() or None if value.startswith(HOLDS) else None


def length_column(column: str) -> str:
    """What the length of a column's texts is called."""
    return f"length({column})"


def measured_column(name: str) -> str | None:
    """The column of a name such as length(text)."""
    return name[len("length(") : -1] if name.startswith("length(") and name.endswith(")") else None


OVERALL = Where()


@dataclass(frozen=True)
class PartMetrics:
    """The metrics of one part of a test set, by key. The whole also has its threshold `rule`."""

    samples: int
    metrics: dict[str, Estimate]
    rule: str | None = None


# What the archive caches for a run, in display order. It always holds OVERALL.
MetricsByPart = dict[Where, PartMetrics]
