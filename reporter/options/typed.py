"""The API's keywords, for type checkers. Written by scripts/write_typed_keywords.py."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict

from reporter.options.record import Moment

if TYPE_CHECKING:
    from pandas import DataFrame


class RecordKeywords(TypedDict, total=False):
    experiment: str | None
    name: str | None
    dataset: str | None
    date: Moment | Sequence[Moment | None] | None
    params: Mapping[str, Any] | None
    values: Mapping[str, float] | str | Sequence[str] | None
    model: str | PathLike[str] | None
    tags: str | Iterable[str] | None
    note: str | None
    format: str | None
    labels_file: "str | PathLike[str] | DataFrame | None"
    impostors: str | PathLike[str] | None
    encoding: str | None
    sheet: str | None
    skip_invalid: bool | None
    drop: str | Iterable[str] | None
    drops: str | Iterable[str] | None
    as_is: str | Iterable[str] | None
    label: str | None
    prediction: str | Iterable[str] | None
    score: str | Iterable[str] | None
    split_by: str | Iterable[str] | None
    frames: str | None
    ids: str | Iterable[str] | None
    no_id: bool | None
    duration: str | None
    negative_hours: float | None
    positive: object
    multi_label: bool | None
    class_names: str | PathLike[str] | Iterable[Any] | None
    ignore_label: str | int | Iterable[str | int] | None
    ignore_labels: str | int | Iterable[str | int] | None
    unanswered_is_wrong: bool | None
    fold_labels: bool | None
    lower_is_positive: bool | None
    logits: bool | None
    threshold: str | float | None
    costs: Mapping[str, float] | str | Sequence[str] | None
    prevalence: str | float | None
    refractory: int | None
    p_target: float | None
    slices: str | Iterable[str] | None
    show: str | Iterable[str] | None
    search: bool | None
    groups: str | Iterable[str] | None
    group_pattern: str | None
    no_group: bool | None
    weight: str | None


class JudgingKeywords(TypedDict, total=False):
    fold_labels: bool | None
    threshold: str | float | None
    costs: Mapping[str, float] | str | Sequence[str] | None
    prevalence: str | float | None
    refractory: int | None
    p_target: float | None
    slices: str | Iterable[str] | None
    show: str | Iterable[str] | None
    groups: str | Iterable[str] | None
    group_pattern: str | None
    no_group: bool | None
    weight: str | None


class GateKeywords(TypedDict, total=False):
    require: str | Iterable[str] | None
    requires: str | Iterable[str] | None
    tolerate: Mapping[str, float | str] | str | Sequence[str] | None
    tolerates: Mapping[str, float | str] | str | Sequence[str] | None
    search: bool | None
    allow_regressions: bool | None
    allow_different_samples: bool | None
    fold_labels: bool | None
    threshold: str | float | None
    costs: Mapping[str, float] | str | Sequence[str] | None
    prevalence: str | float | None
    refractory: int | None
    p_target: float | None
    slices: str | Iterable[str] | None
    show: str | Iterable[str] | None
    groups: str | Iterable[str] | None
    group_pattern: str | None
    no_group: bool | None
    weight: str | None


class ArrayKeywords(TypedDict, total=False):
    name: str | None
    dataset: str | None
    values: Mapping[str, float] | str | Sequence[str] | None
    skip_invalid: bool | None
    as_is: str | Iterable[str] | None
    negative_hours: float | None
    positive: object
    multi_label: bool | None
    class_names: str | PathLike[str] | Iterable[Any] | None
    ignore_label: str | int | Iterable[str | int] | None
    ignore_labels: str | int | Iterable[str | int] | None
    unanswered_is_wrong: bool | None
    fold_labels: bool | None
    lower_is_positive: bool | None
    logits: bool | None
    threshold: str | float | None
    costs: Mapping[str, float] | str | Sequence[str] | None
    prevalence: str | float | None
    refractory: int | None
    p_target: float | None
    show: str | Iterable[str] | None
    search: bool | None
    group_pattern: str | None
    no_group: bool | None


class EstimatorKeywords(TypedDict, total=False):
    dataset: str | None
    skip_invalid: bool | None
    as_is: str | Iterable[str] | None
    positive: object
    class_names: str | PathLike[str] | Iterable[Any] | None
    ignore_label: str | int | Iterable[str | int] | None
    ignore_labels: str | int | Iterable[str | int] | None
    unanswered_is_wrong: bool | None
    fold_labels: bool | None
    threshold: str | float | None
    costs: Mapping[str, float] | str | Sequence[str] | None
    prevalence: str | float | None
    p_target: float | None
    show: str | Iterable[str] | None
    search: bool | None
    no_group: bool | None
