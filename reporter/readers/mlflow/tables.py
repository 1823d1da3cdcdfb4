"""Reading a run's table, and what it shows of whether it is the run's result."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError
from reporter.measure.scorecard import Scorecard
from reporter.model.labels import name_key
from reporter.model.samples import Samples
from reporter.model.splits import Split, split_of
from reporter.options import RecordOptions
from reporter.readers.cells import to_text
from reporter.readers.columns.roles import columns_named, find_roles
from reporter.readers.columns.winners import separates
from reporter.readers.formats.choose import checked, read_outputs
from reporter.readers.mlflow.metrics import COUNTS, SIZE
from reporter.readers.read import Reading, read
from reporter.readers.table import silent

# A logged figure that was rounded to whole percent still agrees with the samples.
_ROUNDING = 0.0051
_AVERAGE = re.compile(r"^(macro|micro|weighted)_")
_OF_DECISIONS = (*COUNTS, "accuracy", "precision", "recall", "f1", "balanced_accuracy", "mcc", "kappa")
# Other figures of scores, such as average precision, are worked out in too many ways to rule a table out.
_OF_SCORES = ("auc", "eer")
_SPLIT_COLUMN = re.compile(r"(data|dataset)?(split|set|subset|partition|phase|stage|mode)(name)?|dataset")
_ROUND_COLUMN = re.compile(r"epoch|(global)?step|iter(ation)?|checkpoint")


@dataclass(frozen=True)
class Agreement:
    """How the logged figures, by key, agree with a table.

    Those that fit another average or positive class are in none of these.
    `contradicted` are the `differing` ones which show that the figures are of other samples.
    """

    same: list[str]
    differing: list[str]
    contradicted: list[str]


def read_table(file: Path, options: RecordOptions) -> Reading:
    """Reads a logged table. `mlflow.models.evaluate` calls the predictions "outputs"."""
    if options.prediction is None and file.name.endswith("eval_results_table.json"):
        with suppress(InputError):
            return read(file, replace(options, prediction="outputs"))
    return read(file, options)


def two_labels(file: Path, options: RecordOptions) -> list[str]:
    """Its true labels, if it has two, last first as in MLflow's default. It may not be readable without."""
    with suppress(InputError):
        table = read_outputs(file, checked(options), silent)[0]
        if options.prediction is None and "outputs" in table.columns:
            options = replace(options, prediction="outputs")
        labels = pc.unique(to_text(table.columns[find_roles(table, options).label]))
        if len(labels) == 2:
            return sorted(labels.to_pylist(), reverse=True)
    return []


def scores_oppose_predictions(reading: Reading) -> bool:
    """Whether low scores are accepted, as where they are of class 1 and 0 is the positive one."""
    samples = reading.samples
    if samples.scores is None or samples.predictions is None or reading.positive is None:
        return False
    accepted = samples.predictions == samples.classes.index(reading.positive)
    return separates(samples.scores, ~accepted)


def splits_in(samples: Samples) -> tuple[str, set[Split]]:
    """The column that says which split each row is of, and the splits that it names."""
    for column, values in _values_in(samples.columns, _SPLIT_COLUMN):
        if splits := {split for split in map(split_of, values) if split}:
            return column, splits
    return "", set()


def round_column(samples: Samples) -> str | None:
    """The column that tells epochs apart.

    `log_table` appends, so a table that is logged each epoch holds them all.
    """
    return _round_column(samples.columns)


def round_column_of_unread(file: Path, options: RecordOptions) -> str | None:
    """The same, for a table that could not be read.

    The readers refuse a table whose epochs repeat its samples, as one that holds several models.
    """
    with suppress(InputError):
        columns = read_outputs(file, checked(options), silent)[0].columns
        kept = {name: column for name, column in columns.items() if not columns_named(options.drop, [name])}
        return _round_column(kept)
    return None


def _round_column(columns: Mapping[str, pa.ChunkedArray]) -> str | None:
    return next((column for column, values in _values_in(columns, _ROUND_COLUMN) if len(values) > 1), None)


def agreement(claims: Mapping[str, tuple[float, ...]], reading: Reading, card: Scorecard) -> Agreement:
    samples, source = reading.samples, reading.source
    measured = {key: estimate.value for key, estimate in card.metrics.items() if estimate.value is not None}
    measured |= {SIZE: len(samples)} | dict(zip(COUNTS, card.counts or (), strict=False))
    possible: defaultdict[str, list[float]] = defaultdict(list)
    whole = (SIZE, len(samples) + source.skipped + source.ignored)
    for key, value in (*measured.items(), whole, *_by_any_convention(samples, card)):
        possible[_stem(key)].append(value)

    def fits(key: str, values: list[float]) -> bool:
        return any(math.isclose(claim, value, abs_tol=_ROUNDING) for claim in claims[key] for value in values)

    known = [key for key in claims if _stem(key) in possible]
    differing = [key for key in known if not fits(key, possible[_stem(key)])]
    decisions, scores = ([key for key in known if _stem(key) in kind] for kind in (_OF_DECISIONS, _OF_SCORES))
    # Without predictions, the table may have been judged at another threshold, which only scores get past.
    scores_fit = any(key not in differing for key in scores)
    deciding = (
        [] if samples.predictions is None and scores_fit else decisions or ([] if scores_fit else scores)
    )
    return Agreement(
        same=[key for key in known if key in measured and fits(key, [measured[key]])],
        differing=differing,
        contradicted=[key for key in differing if key == SIZE or key in deciding],
    )


def _stem(key: str) -> str:
    return "accuracy" if key == "exact_match" else _AVERAGE.sub("", key)


def _values_in(
    columns: Mapping[str, pa.ChunkedArray], like: re.Pattern[str]
) -> Iterator[tuple[str, list[str]]]:
    for name, column in columns.items():
        if like.fullmatch(name_key(name)):
            yield name, pc.unique(to_text(column)).to_pylist()


def _by_any_convention(samples: Samples, card: Scorecard) -> Iterator[tuple[str, float]]:
    """What scikit-learn gives for the table's own decisions, with each average and positive class."""
    if samples.predictions is not None and samples.labels.ndim == 1:
        labels, predictions = samples.labels, samples.predictions
        right, true, said = (
            np.bincount(codes, minlength=len(samples.classes))
            for codes in (labels[labels == predictions], labels, predictions[predictions >= 0])
        )
    elif card.counts is not None:
        tp, fp, fn, tn = card.counts
        right, true, said = np.array([[tp, tn], [tp + fn, tn + fp], [tp + fp, tn + fn]])
    else:
        return
    right, true, said = (each[true + said > 0] for each in (right, true, said))
    accuracy, is_binary = float(right.sum() / true.sum()), len(right) == 2
    yield "accuracy", accuracy
    for key, whole in (("precision", said), ("recall", true), ("f1", (said + true) / 2)):
        shares = right / np.where(whole, whole, 1)
        averages = (accuracy, shares.mean(), np.average(shares, weights=true))
        yield from ((key, float(value)) for value in (*averages, *(shares if is_binary else ())))
    if is_binary:
        for side in (0, 1):
            counts = right[side], said[side] - right[side], true[side] - right[side], right[1 - side]
            yield from zip(COUNTS, map(float, counts), strict=True)
