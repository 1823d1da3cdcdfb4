"""Decisions at the cheapest threshold, each by a threshold that was chosen without that sample."""

import numpy as np

from reporter.measure.sampling import Sampling, distinct, sums
from reporter.model.criteria import ThresholdRule
from reporter.model.samples import Flags, Floats, Rows
from reporter.stats.costs import Pricing
from reporter.stats.operating import choose_point
from reporter.stats.roc import Roc

FOLDS = 5
# The cost is flat around its least value, so among more thresholds than this every few will do.
_MOST_CANDIDATES = 5000


def held_out_decisions(truth: Flags, scores: Floats, roc: Roc, sampling: Sampling, pricing: Pricing) -> Flags:
    """Whether each row is accepted at the cheapest threshold of the other folds.

    Only a positive's score can be the cheapest threshold, so the rows are counted between those.
    """
    order = np.argsort(scores)[::-1]
    points = np.flatnonzero(np.diff(roc.rows.tp)) + 1
    points = points[:: -(1 + len(points) // _MOST_CANDIDATES)][::-1]
    ends = roc.rows.tp[points] + roc.rows.fp[points]
    size = len(ends) + 1
    steps = np.repeat(np.arange(size), np.diff(ends, prepend=0, append=len(order)))
    is_positive = truth[order]
    folds = _folds(is_positive, order, sampling)
    weights = None if sampling.weights is None else sampling.weights[order]
    cells = (folds * 2 + is_positive).astype(np.intp) * (size + 1) + steps + 1
    by_fold = sums(cells, weights, FOLDS * 2 * (size + 1)).reshape(FOLDS, 2, size + 1).cumsum(axis=-1)
    others = by_fold.sum(axis=0) - by_fold
    chosen = choose_point(ThresholdRule("cost"), others[:, 1], others[:, 0], None, pricing)
    accepted = np.empty(len(order), bool)
    accepted[order] = steps < chosen[folds]
    return accepted


def _folds(is_positive: Flags, order: Rows, sampling: Sampling) -> Rows:
    """Each row's fold, dealt in order of score so that the file's order changes nothing.

    A group stays whole.
    """
    random = np.random.default_rng(0)
    if sampling.groups is not None:
        present, codes = distinct(sampling.groups.codes[0][order])
        if len(present) >= FOLDS:
            names = sampling.groups.names
            by_name = np.argsort(
                [names[code] for code in sampling.groups.codes[0][order[present]]] if names else present
            )
            dealt = np.empty(len(present), np.uint8)
            dealt[by_name] = random.permutation(len(present)) % FOLDS
            return np.asarray(dealt[codes])
    folds = np.empty(len(order), np.uint8)
    for rows in (is_positive, ~is_positive):
        count = int(np.count_nonzero(rows))
        folds[rows] = random.permutation(
            np.tile(np.arange(FOLDS, dtype=np.uint8), count // FOLDS + 1)[:count]
        )
    return np.asarray(folds)
