"""A run's samples as a raw table again, so that the readers of `record` serve `amend` too."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reporter.errors import InputError
from reporter.model.answers import NO_ANSWER
from reporter.model.run import Run
from reporter.model.samples import Answers, Samples, answer_texts
from reporter.options import RecordOptions
from reporter.readers.cells import to_text
from reporter.readers.columns.label_matrices import as_label_lists
from reporter.readers.columns.roles import Roles, candidates, columns_like, named_column
from reporter.readers.series import as_lists
from reporter.readers.table import RawTable, counted, free_name


@dataclass(frozen=True)
class Restored:
    """A run's samples as a raw table.

    `columns` says which of the table's fill each role. `helpers` were in no file, and are never kept.
    """

    table: RawTable
    columns: dict[str, tuple[str, ...]]
    helpers: tuple[str, ...]
    classes: tuple[str, ...]

    def roles(self, options: RecordOptions) -> Roles:
        """The roles of the columns.

        Each column keeps its role, unless an option gives the role to another. Nothing is guessed.
        """
        table = self.table
        dropped = tuple(named_column(table, name, "--drop") for name in options.drop)

        def filling(role: str, *named: str | None) -> tuple[str, ...]:
            chosen = tuple(named_column(table, name, f"--{role}") for name in named if name is not None)
            return chosen or tuple(name for name in self.columns.get(role, ()) if name not in dropped)

        if not (labels := filling("label", options.label)):
            raise InputError("--drop cannot take out the true labels.")
        predictions, scores = filling("prediction", options.prediction), filling("score", options.score)
        frames, probabilities = filling("frames", options.frames), filling("probabilities")
        if frames and (options.score or options.prediction):
            raise InputError("A stream is decided by its frames, and takes no --score or --prediction.")
        if frames:
            predictions, scores, probabilities = (), frames, ()
        if not (predictions or scores or probabilities):
            raise InputError("--drop cannot take out all that the model said.")
        if labels[0] in (*predictions, *scores):
            raise InputError(f"{table.name}: column {labels[0]!r} cannot be both the label and the output.")
        durations = () if options.negative_hours else filling("duration", options.duration)
        return Roles(
            label=labels[0],
            label_is_named=True,
            prediction=next(iter(predictions), None),
            scores=scores,
            score_is_named=bool(scores),
            ids=() if options.no_id else filling("id", *options.ids),
            duration=next(iter(durations), None),
            spare=probabilities,
            spare_are_probabilities=bool(probabilities),
            sliced=tuple(column for name in options.slices for column in columns_like(name, table.columns)),
            dropped=(*dropped, *self.helpers),
            classes=self.classes,
            frames=next(iter(frames), None),
        )

    def with_unused_scores(self, roles: Roles, options: RecordOptions) -> Roles:
        """The roles, with any kept score as a candidate.

        A score that could not speak for several classes was only kept. It may speak for a positive one.
        """
        if roles.scores or roles.spare:
            return roles
        unused = (name for name in candidates(self.table, "score", options) if name not in roles.dropped)
        return replace(roles, scores=tuple(unused))


def restore(run: Run, samples: Samples) -> Restored:
    """The samples as a table.

    Each column has the name that it had in the file, unless a kept column has that.
    """
    columns = dict(samples.columns)
    roles: dict[str, tuple[str, ...]] = {}
    helpers = []

    def add(role: str, values: pa.ChunkedArray) -> None:
        names = run.source.columns.get(role, ())
        name = free_name(names[0] if len(names) == 1 else role, columns)
        columns[name], roles[role] = values, (name,)
        if (name,) != names or role == "duration":
            helpers.append(name)

    if samples.ids is not None:
        add("id", samples.ids)
    add("label", _as_column(samples.classes, samples.labels))
    if samples.predictions is not None:
        add("prediction", _predictions(run, samples, samples.predictions))
    if samples.frames is not None:
        add("frames", as_lists(samples.frames))
    for role, numbers in (
        ("score", None if samples.frames else samples.scores),
        ("duration", samples.durations),
    ):
        if numbers is not None:
            add(role, pa.chunked_array([numbers]))
    if samples.probabilities is not None:
        prefix = "prob_"
        while any(prefix + name in columns for name in samples.classes):
            prefix += "_"
        roles["probabilities"] = tuple(prefix + name for name in samples.classes)
        by_class = np.ascontiguousarray(samples.probabilities.T)
        columns |= {
            name: pa.chunked_array([of_class])
            for name, of_class in zip(roles["probabilities"], by_class, strict=True)
        }
    table = RawTable(run.path, run.source.format, columns, counted(run.path, "sample", 1))
    has_all = samples.probabilities is not None or run.criteria.multi_label
    classes = samples.classes if has_all else run.source.named_classes
    return Restored(table, roles, tuple(helpers), classes)


def _as_column(classes: tuple[str, ...], answers: Answers) -> pa.ChunkedArray:
    if answers.ndim == 2:
        return as_label_lists(classes, answers)
    return pa.chunked_array([answer_texts(classes, answers)], pa.string())


def _predictions(run: Run, samples: Samples, predictions: Answers) -> pa.ChunkedArray:
    """The predictions, with what the model said in place of an answer: new labels may make it a class."""
    if predictions.ndim == 2:
        return as_label_lists(samples.classes, predictions)
    texts = answer_texts(samples.classes, predictions)
    for name in run.source.columns.get("prediction", ()):
        if name in samples.columns and (rows := np.flatnonzero(predictions == NO_ANSWER)).size:
            texts[rows] = to_text(samples.columns[name].take(rows)).to_numpy()
    return pa.chunked_array([texts], pa.string())
