"""Candidates ranked."""

from reporter.analysis.ranking.result import Candidate, Placing, Ranking
from reporter.render.documents.comparison import change_of, ship_of
from reporter.render.documents.parts import Document, metrics_of


def of_ranking(ranking: Ranking) -> Document:
    compared = ranking.against_rival
    findings = (
        {"regressions": [], "unconfirmed_regressions": []}
        if compared is None
        else {"regressions": compared.regressions, "unconfirmed_regressions": compared.unconfirmed}
    )
    return {
        "experiment": ranking.experiment,
        "primary": ranking.primary,
        "by": list(ranking.by),
        "folds": ranking.repeats == "folds",
        "baseline": ranking.baseline,
        "winner": ranking.winner,
        "ship": ship_of(ranking.decision),
        "level": ranking.level,
        "flattery": ranking.flattery,
        "detectable": ranking.detectable,
        "test_sets": {
            each.name: {"samples": each.samples, "groups": each.group_count, "counted": each.counted}
            for each in ranking.test_sets
        },
        "candidates": list(map(_candidate, ranking.candidates)),
        "compared_with": compared and compared.rival,
        **{
            key: [{"test_set": name, **change_of(change)} for name, change in changes]
            for key, changes in findings.items()
        },
    }


def _placing(placing: Placing) -> Document:
    found = placing.difference
    return {
        "standing": placing.standing,
        "reason": placing.obstacle,
        "metrics": metrics_of(placing.metrics),
        "repeats": list(placing.repeats),
        "against_leader": None
        if placing.delta is None
        else {"delta": placing.delta}
        | {name: found and getattr(found, name) for name in ("low", "high", "p", "test")},
    }


def _candidate(candidate: Candidate) -> Document:
    return {
        "name": candidate.name,
        "runs": [run.path for run in candidate.runs],
        "params": dict(candidate.params),
        **_placing(candidate.overall),
        "values": dict(candidate.values),
        "test_sets": {name: _placing(placing) for name, placing in candidate.test_sets.items()},
    }
