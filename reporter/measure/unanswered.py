"""Samples for which the model gave no class: an empty answer, a refusal, or free text."""

import numpy as np

from reporter.model.answers import NO_ANSWER_NAME, are_wordy, stray_answers
from reporter.model.run import Run
from reporter.model.samples import Codes, Flags, Samples

_MOST_STRAYS_APART = 5


def unanswered_rows(run: Run, samples: Samples) -> Flags | None:
    """Whether each row lacks an answer, or None where none does."""
    if samples.predictions is None:
        return None
    true, predicted = (_present(samples, codes) for codes in (samples.labels, samples.predictions))
    named = run.source.named_classes if samples.probabilities is None else samples.classes
    strays = stray_answers(predicted, true, named, run.criteria.positive)
    # The last place is that of NO_ANSWER.
    rows = np.array([*(name in strays for name in samples.classes), True])[samples.predictions]
    return rows if rows.any() else None


def with_one_column(samples: Samples, unanswered: Flags) -> tuple[tuple[str, ...], Codes, Codes]:
    """The classes, labels and predictions, with free text as one last class.

    A few strays that look like classes keep their own names: the test set may just lack them.
    """
    assert samples.predictions is not None
    strays = _present(samples, samples.predictions[unanswered])
    classes = [name for name in samples.classes if name not in strays]
    if samples.predictions.min() >= 0 and not _are_free_text(strays, classes):
        return samples.classes, samples.labels, samples.predictions
    place = {name: code for code, name in enumerate(classes)}
    codes = np.array([*(place.get(name, len(classes)) for name in samples.classes), len(classes)], np.int32)
    column = NO_ANSWER_NAME
    while column in place:
        column += "_"
    return (*classes, column), codes[samples.labels], codes[samples.predictions]


def _present(samples: Samples, codes: Codes) -> set[str]:
    counts = np.bincount(codes + 1, minlength=1)[1:]
    return {samples.classes[code] for code in np.flatnonzero(counts)}


def _are_free_text(strays: set[str], classes: list[str]) -> bool:
    if len(strays) < 2 or all(name.isdigit() for name in (*strays, *classes)):
        return False
    return are_wordy(strays, classes) or len(strays) > max(len(classes), _MOST_STRAYS_APART)
