"""Telling the positive class's score from the probability of whichever class was predicted."""

from typing import Literal

import numpy as np

from reporter.model.labels import name_key
from reporter.model.samples import Flags, Floats

_CONFIDENCE_NAMES = ("confidence", "置信度")
_ROUNDING = 0.005

Meaning = Literal["positive", "winner", "unclear"]


def winners_scale(scores: Floats, class_count: int) -> Literal["share", "percentage", "logarithm"] | None:
    """How these could be a winner's probabilities, which are never below one in the number of classes."""
    floor, ceiling = 1 / max(class_count, 2) - _ROUNDING, 1 + _ROUNDING
    low, high = scores.min(), scores.max()
    if floor <= low and high <= ceiling:
        return "share"
    if 100 * floor <= low and high <= 100 * ceiling:
        return "percentage"
    return "logarithm" if floor > 0 and np.log(floor) <= low < 0 and high <= 0 else None


def separates(scores: Floats, accepted: Flags) -> bool:
    """Whether some threshold accepts exactly these rows, ties aside, and there are rows on both sides."""
    high, low = scores[accepted], scores[~accepted]
    return bool(len(high) and len(low) and high.min() >= low.max() and high.max() > low.min())


def meaning_of(column: str, scores: Floats, accepted: Flags, class_count: int) -> Meaning:
    """What a column of scores holds.

    The positive class's score parts accepted from rejected samples. The winner's probability does not.
    """
    high, low = scores[accepted], scores[~accepted]
    if not len(low) or (low.min() >= 0 and low.max() <= 0.5 and (not len(high) or high.min() >= low.mean())):
        return "positive"
    scale = winners_scale(scores, class_count)
    parts_them = not len(high) or bool(high.min() >= low.max() or high.max() <= low.min())
    # Beside two classes, a column that is not named confidence is trusted unless it looks like one.
    is_trusted = name_key(column) not in _CONFIDENCE_NAMES and class_count <= 2
    if is_trusted and (parts_them or scale is None):
        return "positive"
    if scale == "share" and low.max() > 0.5:
        return "winner"
    nearly_parts_them = len(high) and (parts_them or np.quantile(low, 0.95) <= np.quantile(high, 0.05))
    if nearly_parts_them and scale != "percentage":
        return "positive"
    return "winner" if scale == "logarithm" else "unclear"


def for_positive(winners: Floats, accepted: Flags) -> Floats:
    """The positive class's scores. Of two classes, the loser has the rest."""
    shares = np.exp(winners) if np.nanmax(winners) <= 0 else np.minimum(winners, 1)
    # Rounded, or 1 - 0.9 would fall just short of a threshold of 0.1.
    return np.where(accepted, shares, np.round(1 - shares, np.finfo(shares.dtype).precision))
