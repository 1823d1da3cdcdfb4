"""A ranking, as a plain value."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Literal

from reporter.analysis.comparison.changes import Change
from reporter.analysis.judgement.decision import ShipDecision
from reporter.measure.confusion import Confusion
from reporter.measure.curves import Curve
from reporter.measure.sampling import Groups
from reporter.measure.tasks import METRICS
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import Estimate, Where
from reporter.model.notice import Notice
from reporter.model.run import ParamValue, Run
from reporter.stats.differences import Difference

Standing = Literal["leader", "tied", "behind"]
Repeats = Literal["none", "seeds", "folds"]


@dataclass(frozen=True)
class Placing:
    """Where a candidate stands, on one test set or overall. `delta` is its value less the leader's.

    `obstacle` is why it has no standing (not_evaluated, undefined), or is tied for want of a test (untested).
    `repeats` has the primary metric of each seed or fold. `mostly_training` says that more of the doubt about
    `delta` comes from those than from the samples.
    """

    standing: Standing | None
    metrics: dict[str, Estimate] = field(default_factory=dict)
    runs: int = 0
    repeats: tuple[float, ...] = ()
    delta: float | None = None
    difference: Difference | None = None
    mostly_training: bool = False
    obstacle: str | None = None

    def value(self, key: str) -> float | None:
        return self.metrics.get(key, Estimate()).value


@dataclass(frozen=True)
class Candidate:
    """A run, or the runs of one recipe.

    `params` are those that all its runs share. `test_sets` has those that it was evaluated on.
    """

    name: str
    runs: list[Run]
    params: dict[str, ParamValue]
    overall: Placing
    test_sets: dict[str, Placing]

    @property
    def only_run(self) -> Run | None:
        return self.runs[0] if len(self.runs) == 1 else None

    @cached_property
    def values(self) -> dict[str, float]:
        """The mean of each given figure, over the runs that have it."""
        names = dict.fromkeys(name for run in self.runs for name in run.values if name not in METRICS)
        return {name: fmean(run.values[name] for run in self.runs if name in run.values) for name in names}


@dataclass(frozen=True)
class RankedOn:
    """A test set, or all folds of a cross-validation. The overall standing rests on those `counted`."""

    name: str
    is_named: bool
    counted: bool
    samples: int
    folds: int
    groups: Groups | None
    group_count: int | None
    weight_column: str | None


@dataclass(frozen=True)
class LeaderComparison:
    """The leader against the baseline, or else the runner-up, summed up over so many `pairs` of runs.

    Each change comes after its test set's name.
    """

    rival: str
    regressions: list[tuple[str, Change]]
    unconfirmed: list[tuple[str, Change]]
    places: int
    decision: ShipDecision
    pairs: int


@dataclass(frozen=True)
class Closeup:
    """The first few candidates on one test set: each one's middle curve, and its mean in each place.

    Over folds, each has the sum of their `confusions`, and a curve of all their scores if it `is_pooled`.
    """

    test_set: str
    curves: dict[str, Curve]
    places: dict[tuple[Where, str], dict[str, float]]
    confusions: dict[str, Confusion] = field(default_factory=dict)
    is_pooled: bool = False


@dataclass(frozen=True)
class Ranking:
    """Candidates, best first; those with no standing come last.

    A candidate is behind where its p is under `level`. `flattery` is how far the luck of being first may have
    lifted the leader, and `detectable` the smallest lead that would part it from its nearest rival.
    `obstacles` are the codes of what keeps a winner from being named. The `decision` is about the leader.
    Candidates that are in the order of a given figure have no test sets, and nothing that rests on a test.
    """

    experiment: str
    primary: str
    by: tuple[str, ...]
    candidates: list[Candidate]
    baseline: str | None
    obstacles: list[str]
    decision: ShipDecision
    notices: list[Notice]
    repeats: Repeats = "none"
    rule: ThresholdRule | None = None
    test_sets: list[RankedOn] = field(default_factory=list)
    level: float | None = None
    flattery: float | None = None
    detectable: float | None = None
    winner: str | None = None
    against_rival: LeaderComparison | None = None
    finalists: list[str] = field(default_factory=list)
    closeups: list[Closeup] = field(default_factory=list)

    @property
    def leader(self) -> Candidate:
        return self.candidates[0]

    def standing(self, standing: Standing | None) -> list[Candidate]:
        return [each for each in self.candidates if each.overall.standing == standing]

    def leader_on(self, test_set: str) -> Candidate:
        on_it = (each for each in self.candidates if test_set in each.test_sets)
        return next(each for each in on_it if each.test_sets[test_set].standing == "leader")

    @property
    def lost_test_sets(self) -> list[str]:
        """The test sets on which the leader is behind."""
        return [name for name, placing in self.leader.test_sets.items() if placing.standing == "behind"]

    @property
    def differing_params(self) -> list[str]:
        """The parameters in which candidates differ, apart from those that name them."""
        names = dict.fromkeys(name for each in self.candidates for name in each.params if name not in self.by)
        return [name for name in names if len({str(each.params.get(name)) for each in self.candidates}) > 1]
