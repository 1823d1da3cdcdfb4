"""The leader on each basis, and who is tied with it or behind. Each candidate meets only the leaders."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from reporter.analysis.ranking.aligned import AlignedTestSet
from reporter.analysis.ranking.bases import StandingBasis
from reporter.analysis.ranking.gaps import CandidateEvidence, Gap, judge_gap
from reporter.analysis.ranking.result import Placing, Standing
from reporter.measure.metrics.base import Metric
from reporter.model.estimate import Estimate
from reporter.stats import repeats

Placings = dict[str, Placing]


def standings(
    bases: Sequence[StandingBasis], names: Sequence[str], metric: Metric[Any], keys: Sequence[str]
) -> list[Placings]:
    """The placings on each basis, best first. Equals keep the order of `names`."""
    figures = bases[0].figures
    tables = [_by_value(basis, names, metric, keys) for basis in bases]
    levels = [level_of(table) for table in tables]
    leading = cache(lambda name, aligned: CandidateEvidence.of(name, aligned, metric, figures))
    # One rival after another, so that only its samples and the leaders' are in memory.
    for name in names:
        evidence: dict[AlignedTestSet, CandidateEvidence] = {}
        gaps: dict[tuple[str, AlignedTestSet], Gap] = {}
        for basis, table, level in zip(bases, tables, levels, strict=True):
            leader = next(iter(table))
            if table[name].standing != "tied":
                continue
            for aligned in basis.aligned_sets:
                evidence[aligned] = evidence.get(aligned) or CandidateEvidence.of(
                    name, aligned, metric, figures
                )
                gaps.setdefault(
                    (leader, aligned), Gap(leading(leader, aligned), evidence[aligned], aligned.is_paired)
                )
            found = judge_gap(basis, leader, name, [gaps[leader, aligned] for aligned in basis.aligned_sets])
            if found is None:
                table[name] = replace(table[name], obstacle="untested")
            else:
                standing: Standing = "behind" if found[0].p < level and table[name].delta else "tied"
                table[name] = replace(
                    table[name], standing=standing, difference=found[0], mostly_training=found[1]
                )
    return [_with_leader_stretched(table, metric) for table in tables]


def _by_value(
    basis: StandingBasis, names: Sequence[str], metric: Metric[Any], keys: Sequence[str]
) -> Placings:
    """The placings before any test: everyone who has a value is tied with the leader."""
    means = {name: {key: basis.mean(name, key) for key in keys} for name in names if basis.covers(name)}
    values = {
        name: value for name, estimates in means.items() if (value := estimates[metric.key].value) is not None
    }
    # Rounded, as the order in which equal values were summed must not pick the leader.
    order = sorted(values, key=lambda name: -round(metric.gain(values[name]), 12))
    table = {
        name: Placing(
            "leader" if name == order[0] else "tied",
            means[name],
            sum(len(aligned.entries[name]) for aligned in basis.aligned_sets),
            basis.repeats_of(name, metric.key),
            None if name == order[0] else round(values[name] - values[order[0]], 15) + 0.0,
        )
        for name in order
    }
    for name in names:
        obstacle = "undefined" if name in means else "not_evaluated"
        table.setdefault(name, Placing(None, means.get(name, {}), obstacle=obstacle))
    return table


def level_of(table: Placings) -> float:
    return repeats.level_among(sum(placing.standing is not None for placing in table.values()))


def flattery_of(table: Placings) -> float:
    tied = (each.difference for each in table.values() if each.standing == "tied")
    return repeats.flattery([difference.variance for difference in tied if difference])


def _with_leader_stretched(table: Placings, metric: Metric[Any]) -> Placings:
    """The table with the leader's interval reaching further back, as the first among equals had luck."""
    name, leader = next(iter(table.items()))
    estimate, lift = leader.metrics.get(metric.key, Estimate()), flattery_of(table)
    if estimate.low is None or estimate.high is None:
        return table
    low, high = (
        (estimate.low - lift, estimate.high)
        if metric.higher_is_better
        else (estimate.low, estimate.high + lift)
    )
    estimate = replace(estimate, low=max(metric.bounds[0], low), high=min(metric.bounds[1], high))
    return table | {name: replace(leader, metrics=leader.metrics | {metric.key: estimate})}
