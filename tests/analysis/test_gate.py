"""The gate's rules."""

import numpy as np
import pytest

from reporter.analysis.gate import check_run
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.judge import judge_alone
from reporter.analysis.rules import GateRules, Tolerance
from tests.analysis.builders import evaluate, from_counts, gated, judged, make_samples

WORKED = from_counts(98, 1, 2, 99, noise=["quiet"] * 97 + ["car"] * 4 + ["tv"] * 99)


def require(rule, samples=WORKED, **settings):
    evaluation = evaluate(samples, **settings)
    decision = judge_alone(evaluation, samples, Context(targets=(rule,)))
    return check_run(GateRules(), evaluation.run, evaluation, decision)


def missing(misses, rows=400):
    """A detector that misses this many of its 200 positives."""
    labels = np.arange(rows) < 200
    return make_samples(labels, predictions=labels & (np.arange(rows) >= misses), ids=range(rows))


def failures(before, after, *tolerances, **allowances):
    check = gated(judged(before, after), tolerances=tuple(map(Tolerance.parse, tolerances)), **allowances)
    return [outcome.kind for outcome in check.failures]


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("recall >= 0.98", True),
        ("recall > 98%", False),
        ("FAR ≤ 1%", True),
        ("precision >= 0.99", False),
        ("auc >= 0", False),
        ("recall[noise=quiet] == 1", True),
        ("recall[noise=tv] >= 0", False),
        ("recall[noise=rain] >= 0", False),
        ("recall[class=0] >= 0.99", True),
        ("recall[class=*] >= 0.99", False),
    ],
)
def test_requirements_judge_unrounded_values_and_fail_on_undefined_ones(rule, passed):
    assert require(rule).passed is passed


def test_a_star_passes_over_slices_that_lack_the_class():
    outcomes = require("recall[Noise=*] >= 0.9").outcomes
    found = [(outcome.where.slice_value, outcome.passed, outcome.skipped) for outcome in outcomes]
    assert found == [("car", False, False), ("quiet", True, False), ("tv", True, True)]


def test_a_star_fails_when_no_slice_remains():
    assert not require("recall[noise=*] >= 0", from_counts(0, 1, 0, 1, noise="ab")).passed


@pytest.mark.parametrize(
    "rule", ["recall", "recall >= high", "recal >= 0.9", "far <= 5", "eer[class=a] < 0.1", "macro_f1 > 0.5"]
)
def test_a_rule_that_cannot_be_judged_is_not_met(rule):
    (outcome,) = require(rule).outcomes
    assert not outcome.passed and outcome.problem


def test_a_worse_run_fails_on_its_verdict_and_its_regression():
    assert failures(missing(10), missing(40)) == ["verdict", "regression"]
    assert failures(missing(40), missing(10)) == []


@pytest.mark.parametrize(
    ("tolerance", "failed"),
    [
        ("f1=0.1", []),
        ("f1=0.01", ["tolerate"]),
        ("frr=15%", ["verdict"]),
        ("frr=14.9%", ["tolerate", "verdict"]),
        ("recall=15%", ["verdict"]),
        ("auc=0.5", ["tolerate", "verdict"]),
    ],
)
def test_a_tolerance_knows_which_way_is_worse(tolerance, failed):
    assert failures(missing(10), missing(40), tolerance, allow_regressions=True) == failed


def test_dropped_samples_fail_unless_allowed():
    assert failures(missing(10), missing(10, rows=390)) == ["samples"]
    assert failures(missing(10), missing(10, rows=390), allow_different_samples=True) == []
    assert failures(missing(10, rows=390), missing(10)) == []
