"""Telling the positive class's score from the probability of whichever class was predicted."""

from typing import Literal

import numpy as np

from reporter.model.samples import Flags, Floats
from reporter.readers.roles import name_key

_CONFIDENCE_NAMES = ("confidence", "置信度")
_ROUNDING = 0.005

Meaning = Literal["positive", "winner", "unclear"]


def meaning_of(column: str, scores: Floats, accepted: Flags, class_count: int) -> Meaning:
    """Whose score this is, by how it stands to the predictions.

    A positive class's score parts accepted from rejected samples. The winner's probability does not, and is
    never below one in the number of classes. A column named confidence has to prove itself; others are trusted.
    """
    high, low = scores[accepted], scores[~accepted]
    if not len(low):
        return "positive"
    could_be_winner = bool(scores.min() >= 1 / max(class_count, 2) - _ROUNDING and scores.max() <= 1)
    parts_them = not len(high) or bool(high.min() >= low.max() or high.max() <= low.min())
    if name_key(column) not in _CONFIDENCE_NAMES:
        return "winner" if could_be_winner and not parts_them and low.max() > 0.5 else "positive"
    if could_be_winner and low.max() > 0.5:
        return "winner"
    if len(high) and (parts_them or np.quantile(low, 0.95) <= np.quantile(high, 0.05)):
        return "positive"
    return "positive" if not len(high) and low.max() <= 0.5 else "unclear"
