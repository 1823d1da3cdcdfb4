"""What a scikit-learn classifier says about some samples, and what their features say about each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reporter.errors import InputError, suggest
from reporter.readers.cells import cell_text, to_text
from reporter.readers.formats.frames import column_title, is_frame, to_column

# Beyond so many, numbers are pixels or embeddings, in which a weak spot would mean nothing to a reader.
_MOST_NUMERIC_FEATURES = 100


@dataclass(frozen=True)
class Outputs:
    """What an estimator says about some samples.

    `scores` has a column for each of `classes`; or for each label, where `classes` is None.
    """

    predictions: NDArray[Any]
    scores: NDArray[Any] | None
    classes: NDArray[Any] | None
    are_probabilities: bool

    def scores_among(self, classes: NDArray[Any]) -> NDArray[Any] | None:
        """The scores, with a column for each of these classes.

        A class that it never saw in training has no chance. There is no such value for a margin.
        """
        if self.scores is None or self.classes is None or np.array_equal(self.classes, classes):
            return self.scores
        if not self.are_probabilities and len(self.classes) < len(classes):
            return None
        widened = np.zeros((len(self.scores), len(classes)), self.scores.dtype)
        widened[:, np.searchsorted(classes, self.classes)] = self.scores
        return widened


def check_classifier(estimator: Any, name: str) -> None:
    """Refuses what is no classifier. One that follows scikit-learn's methods without its tags may pass."""
    if isinstance(estimator, type):
        raise InputError(
            f"{name} is the class {estimator.__name__}. Pass an instance: {estimator.__name__}()."
        )
    kind = None
    if hasattr(estimator, "__sklearn_tags__"):
        kind = estimator.__sklearn_tags__().estimator_type
    if kind not in (None, "classifier"):
        raise InputError(
            f"{name} is a {kind.replace('_', ' ')}, and only classifiers can be evaluated. If its output is "
            "a score for a class, pass that to `reporter.evaluate` as scores=."
        )
    if not hasattr(estimator, "predict"):
        raise InputError(
            f"{name} has no method `predict`, so it is no classifier. Predictions and scores that you have "
            "already go to `reporter.evaluate`."
        )


def check_fitted(estimator: Any, name: str) -> None:
    """Refuses an estimator that is not fitted.

    Every fitted classifier has `classes_`, a pipeline and a search too.
    """
    if not hasattr(estimator, "classes_"):
        raise InputError(
            f"{name} is not fitted: it has no `classes_`. Call its `fit` first, or let "
            "`reporter.cross_validate` do so."
        )


def outputs_of(estimator: Any, features: Any) -> Outputs:
    """The estimator's decisions at its own threshold, with its probabilities or else its margins."""
    predictions = _dense(estimator.predict(features))
    are_probabilities = hasattr(estimator, "predict_proba")
    method = "predict_proba" if are_probabilities else "decision_function"
    scores = getattr(estimator, method)(features) if hasattr(estimator, method) else None
    if predictions.ndim == 2 and predictions.shape[1] > 1:
        if isinstance(scores, list):
            scores = np.column_stack([*map(_chance_of_label, scores, estimator.classes_)])
        return Outputs(predictions, None if scores is None else _dense(scores), None, are_probabilities)
    classes = np.asarray(estimator.classes_)
    if scores is not None:
        scores = _dense(scores)
        if scores.ndim == 1:  # it speaks for the second class
            scores = np.column_stack([1 - scores if are_probabilities else -scores, scores])
        if scores.shape[1] != len(classes) or (not are_probabilities and _is_one_against_one(estimator)):
            scores = None
    return Outputs(predictions.ravel(), scores, classes, are_probabilities)


def _is_one_against_one(estimator: Any) -> bool:
    """Whether its margins are for pairs of classes. Three classes have as many pairs."""
    chosen = getattr(estimator, "best_estimator_", estimator)
    params = chosen.get_params() if hasattr(chosen, "get_params") else {}
    shapes = (value for key, value in params.items() if key.endswith("decision_function_shape"))
    return len(estimator.classes_) > 2 and "ovo" in shapes


def _chance_of_label(probabilities: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
    """The probability that a label is present.

    A label that was always or never present in training has one column.
    """
    return np.asarray(probabilities[:, np.asarray(classes) == 1].sum(axis=1))


def _dense(values: Any) -> NDArray[Any]:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def true_labels(y: Any) -> tuple[NDArray[Any], list[str] | None]:
    """The labels as an array, and their names if each sample may have several."""
    labels = _dense(y)
    if labels.ndim == 1 or (labels.ndim == 2 and labels.shape[1] == 1):
        return labels.ravel(), None
    if labels.ndim != 2 or not np.isin(labels, (0, 1)).all():
        raise InputError(
            "y needs a class for each sample, or a column of 0 and 1 for each label. "
            "Evaluate a model of several outputs one output at a time, with `reporter.evaluate`."
        )
    return labels, [*map(column_title, y.columns if is_frame(y) else range(labels.shape[1]))]


def ids_of(features: Any) -> pa.ChunkedArray | None:
    """The index of a DataFrame or a Series, unless a value repeats in it."""
    if not hasattr(features, "iloc") or not features.index.is_unique:
        return None
    if features.index.nlevels == 1:
        return to_column(features.index, "The index")
    return to_column(["|".join(map(cell_text, levels)) for levels in features.index], "The index")


def feature_named(features: Any, name: str, keyword: str) -> Any:
    """A column or a level of the index."""
    if not is_frame(features):
        raise InputError(
            f"{keyword}={name!r} names a column, and X is no DataFrame. Pass the values instead."
        )
    known = _features_by_title(features)
    if name not in known:
        raise InputError(f"{keyword}: X has no column {name!r}. {suggest(name, known)}")
    return known[name]


def feature_texts(features: Any, dropped: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    """The columns of a DataFrame, as a run keeps them."""
    for name in dropped:
        feature_named(features, name, "drop")
    if not is_frame(features):
        return {}
    kept = {name: values for name, values in _features_by_title(features).items() if name not in dropped}
    if features.index.nlevels == 1 and features.index.is_unique:  # it gives the ids
        kept = {name: values for name, values in kept.items() if values is not features.index}
    others = {name: values for name, values in kept.items() if values.dtype.kind not in "biuf"}
    if len(kept) - len(others) > _MOST_NUMERIC_FEATURES:
        kept = others
    return {name: to_text(to_column(values, f"X[{name!r}]")) for name, values in kept.items()}


def _features_by_title(frame: Any) -> dict[str, Any]:
    index = frame.index
    levels = {column_title(name): index.get_level_values(n) for n, name in enumerate(index.names) if name}
    return levels | {column_title(title): values for title, values in frame.items()}
