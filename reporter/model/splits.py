"""Which part of the data a name speaks of: a metric's, a file's, a data set's context or a cell."""

import re
from typing import Literal

from reporter.model.run import Run

Split = Literal["train", "test", "validation", "eval"]

# Where a name has several, the first counts: train_eval_results.json is of the training data.
_WORDS: dict[Split, str] = {
    "train": "train|training|trainval",
    "test": "test|testing",
    "validation": "val|valid|validation|dev",
    "eval": "eval|evaluation",
}
WORD = f"(?:{'|'.join(_WORDS.values())})"


def split_of(name: str) -> Split | None:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    for split, words in _WORDS.items():
        if re.search(rf"(?<![a-z])({words})(set|data|dataset|split|preds?|predictions)?(?![a-z])", text):
            return split
    return None


def split_of_path(path: str) -> Split | None:
    """The split that the innermost part names: training_output/test_predictions.csv is of the test set."""
    splits = [split for part in reversed(path.split("/")) if (split := split_of(part))]
    # "eval" says only that something was measured, so train/eval_results.json is of the training data.
    return next((split for split in splits if split != "eval"), "eval" if splits else None)


def dataset_with_split(name: str | None, split: Split | None) -> str | None:
    """A name that keeps the splits of a data set apart. Its plain name stands for its test set."""
    if not name or not split:
        return name or split
    is_told = split == "test" or split_of(name) == split or name.endswith(f"({split})")
    return name if is_told else f"{name} ({split})"


def measured_on(run: Run) -> str | None:
    """The name of the data that a run's figures are of.

    An earlier release left the split out of a data set's name, but noted the prefix of the figures.
    """
    if any(amendment.alters("dataset") for amendment in run.amendments):
        return run.dataset
    prefixes = (str(each.details["names"]) for each in run.source.notices if each.code == "mlflow_family")
    return dataset_with_split(run.dataset, split_of(next(prefixes, "")))
