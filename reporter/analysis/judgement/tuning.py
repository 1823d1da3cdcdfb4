"""Whether a threshold that was chosen on other samples had in fact seen these."""

import math

import numpy as np
from numpy.typing import NDArray

from reporter.analysis.comparison.pairing import pair
from reporter.analysis.comparison.sides import Recorded
from reporter.model.samples import Samples

_MOST_SEEN = 0.1
_STANDARD_ERRORS = 4


def was_tuned_on(origin: Recorded, tested: Recorded) -> bool:
    """Whether more than a tenth of the tested samples are among the origin's: by their ids or scores."""
    before, after = origin[1], tested[1]
    if before.ids is not None and after.ids is not None:
        pairing = pair(*origin, *tested)
        if pairing.shared > _MOST_SEEN * len(after):
            return True
    return _shares_scores(score_hashes(before), score_hashes(after))


def score_hashes(samples: Samples) -> NDArray[np.uint64]:
    """One number for each row's scores. A model gives the same sample the same scores, whatever its id."""
    scores = samples.scores if samples.probabilities is None else samples.probabilities
    if scores is None:
        return np.zeros(0, np.uint64)
    bits = np.ascontiguousarray(scores, np.float32).view(np.uint32).reshape(len(samples), -1)
    factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) | np.uint64(1)
    return np.asarray(bits @ factors)


def _shares_scores(origin: NDArray[np.uint64], tested: NDArray[np.uint64]) -> bool:
    """Whether more of the tested scores are among the origin's than chance explains.

    Rounded scores also meet by chance. How often shows in how often the origin's meet each other.
    """
    if not (len(origin) and len(tested)):
        return False
    _, counts = np.unique(origin, return_counts=True)
    chance = 1 - int(np.count_nonzero(counts == 1)) / len(origin)
    excess = float(np.isin(tested, origin).mean()) - chance
    noise = math.sqrt(chance * (1 - chance) * (1 / len(tested) + 2 / len(origin)))
    if excess > max(_MOST_SEEN * (1 - chance), _STANDARD_ERRORS * noise):
        return True
    return chance > 0.5 and _shares_sequences(origin, tested)


def _shares_sequences(origin: NDArray[np.uint64], tested: NDArray[np.uint64]) -> bool:
    """Whether long sequences of the tested scores are among the origin's.

    Coarse scores tell nothing one by one, but such a sequence does, unless they were sorted.
    """

    def sequences(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
        windows = np.lib.stride_tricks.sliding_window_view(hashes, min(16, len(hashes)))
        varied = windows[np.count_nonzero(windows[:, 1:] != windows[:, :-1], axis=1) >= 12]
        factors = np.random.default_rng(1).integers(2**63, size=windows.shape[1], dtype=np.uint64)
        return np.asarray(varied @ factors)

    return bool(np.isin(sequences(tested), sequences(origin)).sum() > _MOST_SEEN * len(tested))
