"""The leader against one rival: the judgements of their runs, summed up over seeds, folds and test sets."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from reporter.analysis.comparison.changes import Change
from reporter.analysis.comparison.sides import Recorded
from reporter.analysis.judgement.blockers import Objection
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.judgement.judge import Judgement, judge
from reporter.analysis.ranking.aligned import AlignedTestSet
from reporter.analysis.ranking.gaps import matched
from reporter.analysis.ranking.pooling import as_decided, pooled_changes, search_folds
from reporter.analysis.ranking.result import LeaderComparison
from reporter.model.estimate import Condition, Where

# With several pairs, the ranking's own test answers the first three, and their pooled places the others.
_OF_ALL_PAIRS = {"inconclusive", "untested", "lucky_try", "regressions", "unconfirmed_regressions"}


@dataclass(frozen=True)
class _JudgedPair:
    """What is kept of one judgement. `decided` has both runs, where folds are to be searched together."""

    changes: list[Change]
    found: Sequence[Change]
    decision: ShipDecision
    decided: tuple[Recorded, Recorded] | None

    @classmethod
    def of(cls, judgement: Judgement, pools: bool) -> "_JudgedPair":
        comparison, decided = judgement.comparison, None
        if pools and comparison.pairing.is_paired:
            decided = as_decided(comparison.baseline), as_decided(comparison.candidate)
        return cls(comparison.changes, comparison.found, judgement.decision, decided)


def compare_leader(
    leader: str, rival: str, test_sets: Mapping[str, Sequence[AlignedTestSet]], context: Context
) -> LeaderComparison | None:
    """Judges the leader's runs against the rival's. None where the two share no test set.

    Folds are too small to show a weak place, and are pooled.
    """
    changes: list[tuple[str, Change]] = []
    by_test_set: list[list[ShipDecision]] = []
    for name, folds in test_sets.items():
        pools = context.search and len(folds) > 1
        # The search of all folds together finds what most of them would. Only a stream's firings escape it.
        is_searched_whole = pools and all(
            aligned.is_paired and aligned.latest.run.criteria.refractory is None for aligned in folds
        )
        of_pair = replace(context, search=False) if is_searched_whole else context
        pairs = [
            [_JudgedPair.of(each, pools) for each in _judgements(aligned, leader, rival, of_pair)]
            for aligned in folds
            if {leader, rival} <= aligned.entries.keys()
        ]
        if pairs:
            changes += [(name, each) for each in _changes(pairs)]
            by_test_set.append([each.decision for seeds in pairs for each in seeds])
    decisions = [decision for each in by_test_set for decision in each]
    if not decisions:
        return None
    changes.sort(key=lambda each: -abs(each[1].delta))
    regressions = [each for each in changes if each[1].verdict == "worse"]
    unconfirmed = [each for each in changes if each[1].unconfirmed]
    decision = decisions[0]
    if len(decisions) > 1:
        objections = [objection for each in by_test_set for objection in _standing_objections(each)]
        for code, found in (("regressions", regressions), ("unconfirmed_regressions", unconfirmed)):
            if found:
                objections.append(Objection(code, {"count": len(found)}))
        is_missed = any(objection.code == "targets_missed" for objection in objections)
        targets = next(
            (each for each in decisions if (each.holds("targets") is False) == is_missed), decision
        )
        decision = ShipDecision.of(objections, max(each.tries for each in decisions), targets.targets)
    places = {(name, change.where) for name, change in changes if change.where.label and change.p is not None}
    return LeaderComparison(rival, regressions, unconfirmed, len(places), decision, len(decisions))


def _judgements(aligned: AlignedTestSet, leader: str, rival: str, context: Context) -> Iterator[Judgement]:
    old, new = aligned.entries[rival], aligned.entries[leader]
    for i, j in matched(len(old), len(new)):
        yield judge(old[i].read(), new[j].read(), context)


def _standing_objections(decisions: Sequence[ShipDecision]) -> Iterator[Objection]:
    """The objections that hold for the mean of several pairs.

    One unsound or unfair pair spoils a mean. What varies by chance must hold in half of the pairs.
    """
    held = Counter(code for decision in decisions for code in decision.blockers)
    for objection in (each for decision in decisions for each in decision.objections):
        spoils = objection.blocker.check in ("sound", "like_for_like")
        if objection.code not in _OF_ALL_PAIRS and (spoils or 2 * held[objection.code] >= len(decisions)):
            yield objection


def _changes(folds: Sequence[Sequence[_JudgedPair]]) -> Iterator[Change]:
    """The changes in each place, from the seeds of each fold. A test set that is not split is one fold."""
    by_fold = [list(map(_of_seeds, _by_place([pair.changes for pair in seeds]))) for seeds in folds]
    changes = by_fold[0] if len(folds) == 1 else list(pooled_changes(_by_place(by_fold)))
    changes += _found_in_most([pair.found for seeds in folds for pair in seeds])
    if len(folds) == 1 and not any(each.verdict == "worse" for each in changes):
        changes += _scattered(folds[0])
    yield from changes
    told = {condition for each in changes if each.verdict == "worse" for condition in each.where.conditions}
    by_seed = zip(*([pair.decided for pair in seeds if pair.decided] for seeds in folds), strict=False)
    in_all_folds = _found_in_most(list(map(search_folds, by_seed)))
    yield from (each for each in in_all_folds if told.isdisjoint(each.where.conditions))


def _scattered(seeds: Sequence[_JudgedPair]) -> list[Change]:
    """The worst regression of each seed, where most seeds break some place but each another."""
    regressions = (
        [each for each in (*pair.changes, *pair.found) if each.verdict == "worse"] for pair in seeds
    )
    worst = [max(found, key=lambda change: abs(change.delta)) for found in regressions if found]
    return (
        list({(each.metric, each.where): each for each in worst}.values())
        if 2 * len(worst) >= len(seeds)
        else []
    )


def _found_in_most(comparisons: Sequence[Sequence[Change]]) -> Iterator[Change]:
    """The regressions that half of the comparisons found, or more.

    One fault may be found as a value or as a pair, so places that share a condition count as one.
    """
    told: set[Condition] = set()
    for same in sorted(_by_place(comparisons), key=len, reverse=True):
        conditions = set(same[0].where.conditions)
        having = sum(any(conditions & set(each.where.conditions) for each in found) for found in comparisons)
        if 2 * having >= len(comparisons) and (len(comparisons) == 1 or not conditions & told):
            told |= conditions
            yield _of_seeds(same)


def _by_place(comparisons: Sequence[Sequence[Change]]) -> list[list[Change]]:
    places: dict[tuple[str, Where], list[Change]] = {}
    for changes in comparisons:
        for change in changes:
            places.setdefault((change.metric, change.where), []).append(change)
    return list(places.values())


def _of_seeds(changes: Sequence[Change]) -> Change:
    """The middle seed's finding, with the means of all."""
    worst_first = sorted(changes, key=lambda c: (c.verdict != "worse", not c.unconfirmed, c.p is None, c.p))
    middle = worst_first[(len(changes) - 1) // 2]
    old, new = fmean(c.baseline for c in changes), fmean(c.candidate for c in changes)
    if middle.low is None or middle.high is None:
        return replace(middle, baseline=old, candidate=new)
    shift = new - old - middle.delta
    # Half of the seeds may be worse while the mean is not.
    verdict = middle.verdict if (new - old) * middle.delta > 0 else "inconclusive"
    return replace(
        middle, baseline=old, candidate=new, low=middle.low + shift, high=middle.high + shift, verdict=verdict
    )
