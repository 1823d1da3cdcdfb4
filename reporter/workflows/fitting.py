"""Fitting every model on the same folds. This is the only module that needs scikit-learn."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reporter.analysis.ranking.aligned import MOST_TEST_SETS
from reporter.errors import InputError
from reporter.model.checks import checked_name
from reporter.model.samples import Rows
from reporter.readers.estimators import Outputs, check_classifier, outputs_of

try:
    from sklearn.base import clone
    from sklearn.dummy import DummyClassifier
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
    from sklearn.utils import _safe_indexing, get_tags, indexable
    from sklearn.utils.parallel import Parallel, delayed
except ImportError:
    raise InputError("cross_validate needs scikit-learn 1.6 or later: pip install -U scikit-learn") from None

_GUESSING = "guessing"
_MOST_COPIED, _FEWEST_DISTINCT = 0.1, 100


class Fold(NamedTuple):
    train: Rows
    test: Rows


def named_models(models: Any) -> dict[str, Any]:
    """The models by name.

    Those without names are called after their classes. A model on its own is ranked against guessing.
    """
    if isinstance(models, Mapping):
        pairs = list(models.items())
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        pairs = [each if isinstance(each, tuple) else (_class_name(each), each) for each in listed]
    named = {checked_name(name, "The model"): model for name, model in pairs}
    if not named or len(named) < len(pairs):
        raise InputError('Give each model a name of its own, as in {"forest": forest, "boost": boost}.')
    for name, model in named.items():
        check_classifier(model, f"The model {name!r}")
    return named if len(named) > 1 else {_GUESSING: DummyClassifier(), **named}


def _class_name(model: Any) -> str:
    return type(model.steps[-1][1] if hasattr(model, "steps") else model).__name__


def folds_of(cv: Any, features: Any, labels: NDArray[Any], groups: Any) -> list[Fold]:
    """The folds. They are drawn once, so that even a splitter with no seed gives every model the same."""
    try:
        if groups is not None and (cv is None or isinstance(cv, Integral)):
            cv = (StratifiedGroupKFold if labels.ndim == 1 else GroupKFold)(5 if cv is None else cv)
        splits = check_cv(cv, labels, classifier=True).split(features, labels, groups)
        rows = np.arange(len(labels))
        folds = [Fold(rows[train], rows[test]) for train, test in splits]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"cv cannot split these samples: {error}") from error
    if not 2 <= len(folds) <= MOST_TEST_SETS:
        raise InputError(f"A ranking takes 2 to {MOST_TEST_SETS} folds, and cv gives {len(folds):,}.")
    units = rows if groups is None else np.unique(np.asarray(groups).astype(str), return_inverse=True)[1]
    for number, fold in enumerate(folds, start=1):
        if not len(fold.test):
            raise InputError(f"Fold {number} has no sample to test on. Ask for fewer folds.")
        if np.isin(units[fold.test], units[fold.train]).any():
            shared, remedy = (
                ("samples", "Give cv folds that keep them apart.")
                if groups is None
                else ("groups", "Give cv a number, or a splitter for groups such as StratifiedGroupKFold.")
            )
            raise InputError(
                f"Fold {number} tests on {shared} that it also trains on, which flatters every model. "
                f"{remedy}"
            )
    return folds


def refuse_copied_rows(features: Any, labels: NDArray[Any], folds: Sequence[Fold]) -> None:
    """Refuses folds that test on copies of their training rows, as when X was oversampled beforehand."""
    _, firsts, codes = np.unique(_row_hashes(features), return_index=True, return_inverse=True)
    copied = sum(int(np.isin(codes[fold.test], codes[fold.train]).sum()) for fold in folds)
    share = copied / sum(len(fold.test) for fold in folds)
    # Coarse features repeat by chance, but then there are few distinct rows, or their labels differ.
    if share > _MOST_COPIED and len(firsts) >= _FEWEST_DISTINCT and (labels[firsts[codes]] == labels).all():
        raise InputError(
            f"{share:.0%} of the samples would be tested on a fold that trains on a copy of them, which "
            "flatters a model that memorises. Remove the copies, and oversample within the model's pipeline. "
            "Or pass groups= to keep copies in one fold, or no_group=True if the samples are independent."
        )


def _row_hashes(features: Any) -> NDArray[Any]:
    """A number for each row, the same for rows that are equal."""
    import pandas as pd
    from scipy.sparse import issparse

    if issparse(features):
        return np.asarray(features @ np.random.default_rng(0).random(features.shape[1]))
    if not hasattr(features, "iloc"):
        cells = np.asarray(features, object if isinstance(features, list | tuple) else None)
        features = cells.reshape(len(cells), -1)
    table = pd.DataFrame(features)
    table = table.astype(dict.fromkeys(table.columns[table.dtypes.map(pd.api.types.is_object_dtype)], str))
    return np.asarray(pd.util.hash_pandas_object(table, index=False))


def outputs_by_fold(
    models: Mapping[str, Any],
    features: Any,
    y: Any,
    folds: Sequence[Fold],
    n_jobs: int | None,
    progress: Callable[[int, int], None],
) -> dict[str, list[Outputs]]:
    """Each model's outputs on each fold. Every fold fits a copy, so the given models stay as they are."""
    features, y = indexable(features, y)
    jobs = [(name, number, fold) for name in models for number, fold in enumerate(folds, start=1)]
    finished: Iterator[Outputs] = Parallel(n_jobs, return_as="generator")(
        delayed(_fit_and_predict)(models[name], features, y, fold, f"The model {name!r}", number)
        for name, number, fold in jobs
    )
    found: dict[str, list[Outputs]] = {name: [] for name in models}
    progress(0, len(jobs))
    for done, (outputs, (name, _, _)) in enumerate(zip(finished, jobs, strict=True), start=1):
        found[name].append(outputs)
        progress(done, len(jobs))
    return found


def _fit_and_predict(model: Any, features: Any, y: Any, fold: Fold, name: str, number: int) -> Outputs:
    try:
        train, test = (_safe_indexing(features, rows) for rows in fold)
        if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise:
            train, test = (_safe_indexing(kernel, fold.train, axis=1) for kernel in (train, test))
        fitted = clone(model)
        fitted.fit(train, _safe_indexing(y, fold.train))
        return outputs_of(fitted, test)
    except Exception as error:
        # A mean over the folds that happened to work would flatter the model.
        raise InputError(f"{name} failed in fold {number}. {type(error).__name__}: {error}") from error
