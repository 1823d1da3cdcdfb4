"""From estimators' outputs to samples: of one test set, or of each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reporter.errors import InputError
from reporter.measure.repeats import codes_with_empty_apart
from reporter.measure.sampling_columns import group_kind, unused_weights
from reporter.model.checks import several
from reporter.model.samples import Rows, Samples
from reporter.options import RecordOptions
from reporter.readers.estimators import Outputs, feature_named, feature_texts, ids_of, true_labels
from reporter.readers.formats.frames import is_frame, to_column
from reporter.readers.read import Reading
from reporter.readers.several_models import Model
from reporter.readers.table import free_name
from reporter.stats.jackknife import FEWEST_DRAWS
from reporter.workflows.arrays import Arrays, is_reordered, read_copies, with_columns


@dataclass(frozen=True)
class LabelledData:
    """All that is known of the samples, whichever model answers.

    `columns` are the slices, groups and weights. `features` are kept for the search, and have no role.
    """

    labels: NDArray[Any]
    label_names: list[str] | None
    ids: pa.ChunkedArray | None
    columns: dict[str, pa.ChunkedArray]
    features: dict[str, pa.ChunkedArray]
    options: RecordOptions

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        options: RecordOptions,
        *,
        slices: Any,
        groups: Any,
        sample_weight: Any,
        drop: Any,
    ) -> "LabelledData":
        labels, label_names = true_labels(y)
        if slices is not None and not (isinstance(slices, Mapping) or is_frame(slices)):
            slices = {name: feature_named(X, name, "slices") for name in several(slices)}
        groups, sample_weight = (
            feature_named(X, values, keyword) if isinstance(values, str) else values
            for keyword, values in (("groups", groups), ("sample_weight", sample_weight))
        )
        options, given = with_columns(options, slices, groups, sample_weight)
        columns = {name: to_column(values, name) for name, values in given.items()}
        sizes = {"X": X.shape[0] if hasattr(X, "shape") else len(X)} | {n: len(c) for n, c in columns.items()}
        for name, size in sizes.items():
            if size != len(labels):
                raise InputError(f"y has {len(labels):,} values but {name} has {size:,}.")
        if is_reordered(X, y):
            raise InputError(
                "X and y have the same index in different orders, and are matched by position. "
                "Pass y.loc[X.index], or y.to_numpy() if the positions are right."
            )
        options, features = (
            replace(options, multi_label=label_names is not None),
            feature_texts(X, several(drop)),
        )
        certain, possible = unused_weights(Samples((), labels, columns=features), columns)
        if possible and not certain and options.weight is None:  # a feature called "weight" is a measurement
            options = replace(options, as_is=tuple(sorted({*options.as_is, "weights_unused"})))
        return cls(labels, label_names, ids_of(X), columns, features, options)

    def refuse_split_sources(self, folds: Sequence[tuple[Rows, Rows]]) -> None:
        """Refuses folds that were drawn as if no column named speakers or patients, where one does."""
        for name in (name for name in self.features if group_kind(name) not in (None, "group")):
            sources, codes = codes_with_empty_apart(self.features[name])
            is_split = any(np.isin(codes[test], codes[train]).any() for train, test in folds)
            if is_split and len(sources) >= FEWEST_DRAWS:
                raise InputError(
                    f"The folds would test on a {group_kind(name)} that they also train on, by the column "
                    f"{name!r}, which flatters every model. Pass groups={name!r} to keep each in one fold, "
                    "or no_group=True if the samples are independent."
                )

    @property
    def groups(self) -> NDArray[Any] | None:
        return np.asarray(self.columns[self.options.groups[0]]) if self.options.groups else None

    def read(self, parts: Sequence[Outputs], rows: Rows) -> tuple[Reading, Rows]:
        """The outputs for these rows, one part after another; and the rows that stayed."""
        classes, scores = self.label_names, [part.scores for part in parts]
        if self.label_names is None:
            known = np.unique(np.concatenate([part.classes for part in parts if part.classes is not None]))
            if all(part.are_probabilities for part in parts):
                known = _with_unseen(known, self.labels)
            classes, scores = known.tolist(), [part.scores_among(known) for part in parts]
        whole = [each for each in scores if each is not None]
        has_scores = len(whole) == len(parts) and whole[0].shape[1] > 1
        row_column = free_name("_row", self.columns)
        reading = read_copies(
            self.labels[rows],
            self.options,
            predictions=np.concatenate([part.predictions for part in parts]),
            scores=np.concatenate(whole) if has_scores else None,
            classes=classes if has_scores or self.label_names else None,
            ids=None if self.ids is None else self.ids.take(rows),
            columns={name: column.take(rows) for name, column in self.columns.items()} | {row_column: rows},
        )
        columns = dict(reading.samples.columns)
        stayed = np.asarray(columns.pop(row_column).cast(pa.int64()))
        columns |= {name: texts.take(stayed) for name, texts in self.features.items() if name not in columns}
        return replace(reading, samples=replace(reading.samples, columns=columns)), stayed


def _with_unseen(classes: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """The classes, and the true ones that training lacked. The reader refuses labels of another kind."""
    known, true = set(classes.tolist()), {label for label in labels.tolist() if label == label} - {None}
    if not true & known or true <= known or len({isinstance(each, str) for each in true | known}) > 1:
        return classes
    return np.array(sorted(true | known))


def fold_arrays(
    data: LabelledData, outputs: Mapping[str, Sequence[Outputs]], tests: Sequence[Rows]
) -> Arrays:
    """A run for each model and fold. Folds that share no sample are read as one, and so read alike."""
    if data.ids is None:  # they tell a sample that comes back in another fold
        data = replace(data, ids=pa.chunked_array([np.arange(len(data.labels))]))
    models, out_of_fold = [], dict[str, Reading]()
    for name, parts in outputs.items():
        for folds in _rounds(tests):
            rows = np.concatenate([tests[fold] for fold in folds])
            try:
                reading, stayed = data.read([parts[fold] for fold in folds], rows)
            except InputError as error:
                error.add_note(f"These are the outputs of the model {name!r}.")
                raise
            out_of_fold.setdefault(name, _of_rows(reading, np.argsort(stayed)))
            for fold in folds:
                number = str(fold + 1)
                model = Model(data.options, (name, f"fold{number}"), {"model": name, "fold": number})
                models.append((model, _of_rows(reading, np.flatnonzero(np.isin(stayed, tests[fold])))))
    return Arrays(models, data.options, out_of_fold=out_of_fold)


def _of_rows(reading: Reading, rows: Rows) -> Reading:
    return replace(reading, samples=reading.samples.take(rows))


def _rounds(tests: Sequence[Rows]) -> Iterator[range]:
    """Stretches of folds in which no sample is tested twice: one for each repeat of a cross-validation."""
    start = 0
    for fold in range(1, len(tests)):
        if np.isin(tests[fold], np.concatenate(tests[start:fold])).any():
            yield range(start, fold)
            start = fold
    yield range(start, len(tests))
