"""The groups that cause most errors."""

from dataclasses import dataclass

import numpy as np

from reporter.measure.disclosure import shown_groups
from reporter.measure.evidence import Evidence

_LISTED = 10


@dataclass(frozen=True)
class GroupErrors:
    """The errors of one group.

    `samples` and `errors` count rows. `rate` and `share`, its part in all errors, are by weight.
    """

    name: str
    samples: int
    errors: int
    rate: float
    share: float


def worst_groups(evidence: Evidence) -> list[GroupErrors]:
    groups, weights = evidence.sampling.groups, evidence.sampling.weights
    if groups is None:
        return []
    rows, codes = groups.members
    wrong, row_weights = ~evidence.correct[rows], None if weights is None else weights[rows]
    samples, errors = np.bincount(codes), np.bincount(codes, wrong)
    totals, lost = (
        (samples, errors)
        if row_weights is None
        else (np.bincount(codes, row_weights), np.bincount(codes, row_weights * wrong))
    )
    all_lost = evidence.sampling.total(~evidence.correct)
    worst = [code for code in np.argsort(-lost, kind="stable")[:_LISTED].tolist() if lost[code]]
    return [
        GroupErrors(
            name,
            int(samples[code]),
            int(errors[code]),
            float(lost[code] / totals[code]),
            min(1.0, float(lost[code] / all_lost)),
        )
        for code, name in zip(worst, shown_groups(groups, worst), strict=True)
    ]
