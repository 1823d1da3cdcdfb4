"""Two runs compared, and the gate."""

from collections.abc import Sequence
from dataclasses import asdict

from reporter.analysis.comparison.changes import Change
from reporter.analysis.comparison.deltas import Delta
from reporter.analysis.gate import Check
from reporter.analysis.judgement.blockers import CHECKS
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.search.regressions import FoundRegression
from reporter.render.documents.parts import (
    Document,
    about_run,
    examples_of,
    metrics_of,
    place_of,
    prices_of,
    rule_of,
    sampling_of,
)


def of_comparison(judgement: Judgement) -> Document:
    comparison, added = judgement.comparison, judgement.comparison.new_samples
    sides = {"baseline": comparison.baseline, "candidate": comparison.candidate}
    pairing = ("by", "shared", "only_baseline", "only_candidate", "relabelled")
    return {
        **{role: about_run(side.run) for role, side in sides.items()},
        "pairing": {name: getattr(comparison.pairing, name) for name in pairing},
        "thresholds": {
            role: side.card.threshold and side.card.threshold.value for role, side in sides.items()
        },
        "sampling": sampling_of(comparison.candidate.card.sampling),
        **prices_of(comparison.candidate.run),
        "winning_prices": comparison.winning_prices and asdict(comparison.winning_prices),
        "primary": comparison.primary,
        "verdict": comparison.verdict,
        "ship": ship_of(judgement.decision),
        "targets": list(map(rule_of, judgement.decision.targets)),
        "new_samples": added and {"samples": added.samples, "metrics": metrics_of(added.metrics)},
        "deltas": {key: _delta(delta, comparison.needed(key)) for key, delta in comparison.deltas.items()},
        "fixed": None if comparison.fixed is None else len(comparison.fixed),
        "broken": None if comparison.broken is None else len(comparison.broken),
        **regressions_of(comparison.regressions),
        "search": comparison.search and asdict(comparison.search),
        "unconfirmed_regressions": [change_of(change) for change in comparison.unconfirmed],
        "stood_still": [change_of(change) for change in comparison.stood_still],
        "improvements": [change_of(change) for change in comparison.improvements],
        "breakdown": [change_of(change) for change in comparison.changes],
    }


def ship_of(decision: ShipDecision) -> Document:
    checks = [
        {
            "name": name,
            "holds": decision.holds(name),
            "blockers": [each.code for each in decision.against(name)],
        }
        for name in CHECKS
    ]
    return {
        "recommended": decision.recommended,
        "blockers": decision.blockers,
        "tries": decision.tries,
        "checks": checks,
    }


def _delta(delta: Delta, needed: tuple[int, int | None] | None) -> Document:
    found = delta.difference
    test = {name: found and getattr(found, name) for name in ("low", "high", "p", "test")}
    samples, groups = needed or (None, None)
    return {
        "baseline": delta.baseline,
        "candidate": delta.candidate,
        "delta": delta.delta,
        **test,
        "verdict": delta.verdict,
        "direction": delta.direction,
        "detectable": found and found.detectable,
        "samples_needed": samples,
        "groups_needed": groups,
    }


def change_of(change: Change) -> Document:
    fields = ("samples", "baseline", "candidate", "delta", "low", "high", "p", "verdict")
    return {
        "metric": change.metric,
        **place_of(change.where),
        **{name: getattr(change, name) for name in fields},
    }


def regressions_of(regressions: Sequence[Change]) -> Document:
    """The regressions in named places, and under another key those that a search found."""
    return {
        "regressions": [change_of(each) for each in regressions if not isinstance(each, FoundRegression)],
        "found_regressions": [
            change_of(each)
            | {
                "broken": each.broken,
                "fixed": each.fixed,
                "share": each.share,
                "examples": examples_of(each.examples),
            }
            for each in regressions
            if isinstance(each, FoundRegression)
        ],
    }


def of_check(check: Check) -> Document:
    return {
        "run": about_run(check.run),
        "passed": check.passed,
        "rules": list(map(rule_of, check.outcomes)),
        "ship": ship_of(check.decision),
        "comparison": of_comparison(check.evidence) if isinstance(check.evidence, Judgement) else None,
    }
