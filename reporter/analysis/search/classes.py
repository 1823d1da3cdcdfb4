"""Whether any class is weaker than the others by more than chance. Some class always comes last."""

import numpy as np

from reporter.measure.evidence import Evidence
from reporter.measure.sampling import kish_size
from reporter.measure.scorecard import Scorecard
from reporter.model.samples import Flags
from reporter.stats.differences import SIGNIFICANCE, student, unseen_variance
from reporter.stats.jackknife import FEWEST_DRAWS, ratio_pulls
from reporter.stats.strata import stratified_p

_MOST_TESTED = 30


def clearly_weak_class(evidence: Evidence, card: Scorecard) -> str | None:
    """The weakest of the classes that are missed, or wrongly given, more often than the others are."""
    names = card.weakest_classes()
    if len(names) < 2:
        return None
    level = SIGNIFICANCE / (2 * len(names))
    all_right, all_added, all_missed = np.sum(
        [result.counts[:3] for result in card.per_class.values()], axis=0
    )
    for name in names[: min(_MOST_TESTED, len(names) // 2)]:
        right, added, missed, _ = card.per_class[name].counts
        for is_miss, wrong, all_wrong in ((True, missed, all_missed), (False, added, all_added)):
            drawn, whole = right + wrong, all_right + all_wrong
            if stratified_p(int(wrong), *np.array([[drawn], [all_wrong], [whole]], float)) >= level:
                continue
            truth, given = evidence.of_class(name)
            others = float((all_wrong - wrong) / (whole - drawn))
            if _drawn_p(evidence, truth if is_miss else given, truth != given, others) < level:
                return name
    return None


def _drawn_p(evidence: Evidence, among: Flags, wrong: Flags, others: float) -> float:
    """The p that the class errs more than the `others`, allowing for groups and weights."""
    sampling, rows = evidence.sampling, np.flatnonzero(among)
    if sampling.take(rows).without_equal_weights().is_plain:
        return 0.0
    weights = np.ones(len(among)) if sampling.weights is None else sampling.weights
    lost, totals = (sampling.totals_by_unit(rows, each) for each in (weights * wrong, weights))
    draws, whole = kish_size(totals), float(totals.sum())
    if round(draws, 6) < FEWEST_DRAWS or lost.sum() <= others * whole:
        return 1.0
    rate = float(lost.sum()) / whole
    pulls = ratio_pulls(lost - rate * totals, totals, whole)
    # The other classes' rate is uncertain too, and less so the more rows they have.
    with_others = 1 + min(1.0, len(rows) / max(1, len(among) - len(rows)))
    variance = with_others * (float(pulls @ pulls) + unseen_variance(draws))
    return student(rate - others, variance, draws - 1, "jackknife", 0).p / 2
