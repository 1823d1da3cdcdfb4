"""What every metric is."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Generic, Literal

from reporter.measure.confusion import BinaryCounts
from reporter.measure.evidence import E, Pair
from reporter.measure.sampling import Units
from reporter.model.criteria import Criteria
from reporter.model.estimate import BY_GROUP, TOO_FEW, Estimate
from reporter.stats.differences import Difference, least_independent_p, least_paired_p
from reporter.stats.intervals import Interval
from reporter.stats.jackknife import Influence, jackknife_difference

ClassSide = Literal["positives", "negatives"]
BOTH_CLASSES: tuple[ClassSide, ...] = ("positives", "negatives")
# Reasons that say a metric does not apply to this run, rather than that it is undefined on its data.
NOT_APPLICABLE = frozenset(
    {"no_costs", "no_scores", "not_probabilities", "no_durations", "five_classes_or_fewer"}
)


class UndefinedError(Exception):
    """A metric has no value here. The catalogues word the reason, under `reason.CODE`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Metric(ABC, Generic[E]):
    """A figure with its interval and its test. `concerns` lists the classes without which it says nothing.

    `of_decisions` is true where it sees only labels and decisions, and false where it needs the scores.
    One that is `only_if_any` counts a rare trouble: pages leave it out at 0, and lead with it otherwise.
    `parameters` names the fields of `Criteria` that are part of its definition.
    """

    key: str
    _: KW_ONLY
    higher_is_better: bool = True
    has_direction: bool = True
    unit: Literal["rate", "number", "cost", "own"] = "rate"
    bounds: Interval = (0.0, 1.0)
    concerns: tuple[ClassSide, ...] = ()
    of_decisions: bool = False
    has_interval: bool = True
    has_test: bool = True
    only_if_any: bool = False
    parameters: tuple[str, ...] = ()

    @abstractmethod
    def value(self, evidence: E) -> float:
        """The figure. Raises UndefinedError where there is none."""

    def influence(self, evidence: E, units: Units) -> Influence | None:
        """How each unit pulls on the value. That is all that an interval and a test need."""
        return None

    def exact_interval(self, evidence: E, value: float) -> Estimate | None:
        """A method of its own for independent rows, if it can take their weights. Groups only widen it."""
        return None

    def exact_test(self, pair: Pair[E], delta: float) -> Difference | None:
        """A method of its own, for plain rows."""
        return None

    def estimate(self, evidence: E) -> Estimate:
        try:
            value = self.value(evidence)
        except UndefinedError as undefined:
            return Estimate(reason=undefined.reason)
        exact = self.exact_interval(evidence, value)
        if not self.has_interval or (exact and evidence.sampling.is_plain):
            return exact or Estimate(value)
        influence = self.influence_with_room(
            evidence, evidence.decision_units if self.of_decisions else evidence.row_units
        )
        if influence is None:
            return Estimate(value)
        return self.by_jackknife(value, influence, exact, grouped=evidence.sampling.groups is not None)

    def by_jackknife(
        self, value: float, influence: Influence, exact: Estimate | None, *, grouped: bool
    ) -> Estimate:
        if not influence.is_usable:
            return Estimate(value, method=None if influence.has_enough_draws else TOO_FEW)
        method = BY_GROUP
        if not grouped:
            method = "wilson_effective" if math.isinf(influence.draws) else "weighted_jackknife"
        counts_errors = self.of_decisions or self.unit == "rate"
        interval = partial(influence.interval, value, self.bounds, counts_errors=counts_errors)
        if exact and exact.low is not None and exact.high is not None:
            low, high = interval()
            return Estimate(value, min(low, exact.low), max(high, exact.high), method)
        # With nothing to fall back on, a sample that happens to show little spread must not look certain.
        most = math.inf if any(influence.unseen) else influence.size
        return Estimate(value, *interval(most_samples=most), method)

    def influence_with_room(self, evidence: E, units: Units) -> Influence | None:
        """The influence, with room for a group that the samples lack, if they come in groups."""
        influence = self.influence(evidence, units)
        if influence is None or evidence.sampling.groups is None:
            return influence
        return influence.among_groups(self.value(evidence), self.bounds, of_trials=units.of_trials)

    def test(self, pair: Pair[E], delta: float) -> Difference | None:
        """The test of a change, or None where there is no sound one. Both runs must have a value."""
        difference = self.difference(pair, delta) if self.has_test else None
        if difference is None:
            return None
        # On a handful of samples a z test claims more than any exact test could.
        if not pair.paired:
            least = least_independent_p(len(pair.old), len(pair.new))
        else:
            least = least_paired_p(pair.differing_decisions if self.of_decisions else len(pair.new))
        return replace(difference, p=max(difference.p, least)).reconciled()

    def difference(self, pair: Pair[E], delta: float) -> Difference | None:
        if exact := pair.is_plain and self.exact_test(pair, delta):
            return exact
        units = pair.decision_units if self.of_decisions else (pair.old.row_units, pair.new.row_units)
        old, new = map(self.influence_with_room, pair, units)
        if old is None or new is None:
            return None
        return jackknife_difference(delta, old, new, paired=pair.paired)

    def settles_trade(self, criteria: Criteria) -> bool:
        """Whether it says what each error is worth. If so it is the primary metric, and the one watched."""
        return False

    def can_be(self, value: float) -> bool:
        return self.bounds[0] <= value <= self.bounds[1]

    def lacks_class(self, counts: BinaryCounts) -> bool:
        return any(getattr(counts, side) == 0 for side in self.concerns)

    def gain(self, delta: float) -> float:
        """A change, signed so that above 0 is better. With no direction, no change is."""
        if not self.has_direction:
            return 0.0
        return delta if self.higher_is_better else -delta


def need_both_classes(counts: BinaryCounts) -> None:
    if not counts.positives:
        raise UndefinedError("no_positives")
    if not counts.negatives:
        raise UndefinedError("no_negatives")


def applicable(metrics: dict[str, Estimate]) -> dict[str, Estimate]:
    return {key: estimate for key, estimate in metrics.items() if estimate.reason not in NOT_APPLICABLE}
