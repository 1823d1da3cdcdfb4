"""From a model's answers in memory to checked samples, with all that it takes to archive them later."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reporter.errors import InputError, suggest
from reporter.model.checks import usable_name
from reporter.options import RecordOptions
from reporter.readers.formats.frames import is_frame
from reporter.readers.read import Reading, read_arrays
from reporter.readers.several_models import Model
from reporter.readers.table import free_name
from reporter.workflows.tuning import TunedThreshold


@dataclass(frozen=True)
class Arrays:
    """What was read, and the options that it was read with: of one model, or of each model and fold.

    `tuned` is where the threshold came from. `out_of_fold` has each cross-validated model's folds as one.
    """

    models: Sequence[tuple[Model, Reading]]
    options: RecordOptions
    tuned: TunedThreshold | None = None
    out_of_fold: Mapping[str, Reading] = field(default_factory=dict)

    @classmethod
    def of(cls, reading: Reading, options: RecordOptions, tuned: TunedThreshold | None = None) -> "Arrays":
        return cls([(Model(options), reading)], options, tuned)

    def of_model(self, model: str, asked: Mapping[str, Any]) -> "Arrays":
        """One model's folds as one run, under these further options."""
        if model not in self.out_of_fold:
            raise InputError(f"There is no model {model!r}. {suggest(model, self.out_of_fold)}")
        name = usable_name(f"{model}-out-of-fold")
        return Arrays.of(self.out_of_fold[model], replace(self.options, name=name, **asked))

    def with_options(self, asked: Mapping[str, Any]) -> RecordOptions:
        options = replace(self.options, **asked)
        return replace(options, values=(self.options.values or {}) | (options.values or {}))


def with_columns(
    options: RecordOptions, slices: Any, groups: Any, sample_weight: Any
) -> tuple[RecordOptions, dict[str, Any]]:
    """The options with the names of the columns that these arrays become, and those columns."""
    if slices is not None and not (isinstance(slices, Mapping) or is_frame(slices)):
        raise InputError("slices must map a name to a value for each sample, such as {'noise': noise}.")
    columns = {} if slices is None else {str(column): values for column, values in slices.items()}
    options = replace(options, slices=tuple(columns))
    if groups is not None:
        is_two = isinstance(groups, tuple) and len(groups) == 2 and np.ndim(groups[0]) == 1
        names = tuple(_keep(columns, "groups", side) for side in (groups if is_two else [groups]))
        options = replace(options, groups=names)
    if sample_weight is not None:
        options = replace(options, weight=_keep(columns, "sample_weight", sample_weight))
    return options, columns


def _keep(columns: dict[str, Any], argument: str, values: Any) -> str:
    """Adds a column, named after its Series where it has a name, and returns the name."""
    title = getattr(values, "name", None)
    name = free_name(title if isinstance(title, str) and title else argument, columns)
    columns[name] = values
    return name


def is_reordered(one: Any, other: Any) -> bool:
    """Whether two pandas objects have the same index in different orders."""
    if not (hasattr(one, "iloc") and hasattr(other, "iloc") and len(one) == len(other)):
        return False
    first, second = one.index, other.index
    return bool(
        not first.equals(second) and first.is_unique and second.is_unique and first.isin(second).all()
    )


def read_copies(y_true: Any, options: RecordOptions, **arrays: Any) -> Reading:
    """As `read_arrays`, with no view of the caller's arrays, which could change before they are archived."""
    for name, values in (*arrays.items(), *arrays.get("columns", {}).items()):
        # A plain index was made with the values, and says nothing of their order.
        if is_reordered(values, y_true) and not np.array_equal(values.index, range(len(values))):
            raise InputError(
                f"y_true and {name} have the same index in different orders, and are matched by position. "
                "Order them with .loc[y_true.index], or use .to_numpy() if the positions are right."
            )
    reading = read_arrays(y_true, options=options, **arrays)
    samples = reading.samples
    return replace(
        reading, samples=replace(samples, scores=copy(samples.scores), durations=copy(samples.durations))
    )
