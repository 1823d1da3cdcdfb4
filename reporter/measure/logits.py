"""Logits as log-odds, which rank samples as their probabilities do and never round to 0 or 1."""

import numpy as np

from reporter.model.run import Run
from reporter.model.samples import Floats, Samples

_BLOCK_CELLS = 2_000_000
_ROUNDING = 0.03


@np.errstate(over="ignore")
def class_log_odds(run: Run, samples: Samples, sign: int) -> Floats | None:
    """The log-odds for each sample and class.

    None unless the columns are logits, as said or, of two, as they show.
    """
    matrix = samples.probabilities
    if matrix is None or not (run.criteria.logits or _are_two_logits(run, matrix)):
        return None
    blocks = np.array_split(matrix, 1 + matrix.size // _BLOCK_CELLS)
    log_odds = np.concatenate([_against_the_rest(sign * block) for block in blocks if len(block)])
    # A difference of two finite numbers may be too large for their type.
    return np.nan_to_num(log_odds, copy=False)


def sigmoid(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds, dtype=np.float64))


def _are_two_logits(run: Run, matrix: Floats) -> bool:
    """Whether the two columns are logits.

    One of two logits says nothing alone. One of two shares, percentages or log-probabilities says all.
    """
    if matrix.shape[1] != 2:
        return False
    if "logit" in "".join(run.source.columns.get("probabilities", ())).lower():
        return True
    if matrix.min() >= 0:
        sums = matrix.sum(axis=1)
        return bool(matrix.max() > 1 + _ROUNDING and sums.min() < (1 - _ROUNDING) * sums.max())
    return bool(matrix.max() > 0 or np.abs(np.exp(matrix).sum(axis=1) - 1).max() > _ROUNDING)


def _against_the_rest(logits: Floats) -> Floats:
    """Each logit less the log of the sum of the others' exponentials."""
    if logits.shape[1] == 2:
        return logits - logits[:, ::-1]
    lowest = np.full((len(logits), 1), -np.inf, logits.dtype)
    before = np.logaddexp.accumulate(np.hstack((lowest, logits[:, :-1])), axis=1)
    after = np.logaddexp.accumulate(np.hstack((lowest, logits[:, :0:-1])), axis=1)[:, ::-1]
    return np.asarray(logits - np.logaddexp(before, after))
