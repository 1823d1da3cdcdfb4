"""Intervals and tests where samples come in groups."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.special import expit, softmax

from reporter.analysis.comparison.compare import compare_runs
from reporter.analysis.comparison.deltas import measure_delta
from reporter.measure.evidence import Pair
from reporter.measure.tasks import BINARY, MULTICLASS, decide
from reporter.stats.differences import unseen_variance
from tests.analysis.builders import (
    card_of,
    classified,
    compare,
    evaluate,
    gated,
    judged,
    make_run,
    make_samples,
    numbers_in,
    scored,
    text,
    two_detectors,
)

GROUPED = {"groups": ("speaker",)}


@cache
def speakers(count=30, each=40, seed=0, lifts=(1, 1)):
    """Two detectors, each of which is better on some speakers than on others."""
    random = np.random.default_rng(seed)
    speaker, labels = np.arange(count).repeat(each), random.integers(2, size=count * each)
    shared, weights = random.normal(size=len(labels)), random.lognormal(0, 0.5, len(labels))
    scores = ((2 * labels - 1) * (lift + 0.6 * random.normal(size=count)[speaker]) + shared for lift in lifts)
    return [make_samples(labels, expit(own), speaker=speaker, room=speaker % 3, w=weights) for own in scores]


@cache
def _left_out_in_turn(samples, **criteria):
    groups, run = np.array(samples.columns["speaker"].to_pylist()), make_run(**criteria)
    return [decide(run, samples.take(np.flatnonzero(groups != group))) for group in np.unique(groups)]


def without_each_group(samples, task, key, **criteria):
    return np.array([task.metrics[key].value(rest) for rest in _left_out_in_turn(samples, **criteria)])


def jackknife(values):
    return np.var(values) * (len(values) - 1)


def variance_of(samples, task, key, **criteria):
    evidence, metric = decide(make_run(**GROUPED, **criteria), samples), task.metrics[key]
    return metric.influence(
        evidence, evidence.decision_units if metric.of_decisions else evidence.row_units
    ).variance


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    ("key", "tolerance"),
    [
        *(
            (key, 1e-6)
            for key in ("accuracy", "precision", "far", "f1", "hter", "mcc", "kappa", "log_loss", "brier")
        ),
        ("auc", 0.05),
        ("average_precision", 0.1),
        ("eer", 0.4),
    ],
)
def test_the_binary_variance_is_that_of_leaving_out_each_group(key, tolerance, weight):
    samples, _ = speakers()
    expected = jackknife(without_each_group(samples, BINARY, key, weight=weight))
    assert variance_of(samples, BINARY, key, weight=weight) == approx(expected, rel=tolerance)


@cache
def seven_classes():
    random = np.random.default_rng(0)
    speaker, labels = random.integers(15, size=600), random.integers(7, size=600)
    logits = random.normal(size=(600, 7)) + (np.eye(7)[labels].T * random.uniform(0, 3, 15)[speaker]).T
    outputs = {"probabilities": softmax(logits, axis=1), "speaker": speaker, "w": random.lognormal(size=600)}
    return make_samples(labels, classes="abcdefg", **outputs)


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("key", [key for key, metric in MULTICLASS.metrics.items() if metric.has_test])
def test_the_multiclass_variance_is_that_of_leaving_out_each_group(key, weight):
    criteria = {"positive": None, "weight": weight, "costs": (("a:b", 20.0), ("c:a", 3.0))}
    expected = jackknife(without_each_group(seven_classes(), MULTICLASS, key, **criteria))
    found = variance_of(seven_classes(), MULTICLASS, key, **criteria)
    assert found == approx(expected, rel=0.1 if key == "macro_auc" else 1e-6)


def test_a_delta_gets_a_t_test_on_the_groups():
    before, after = speakers()
    delta = compare(before, after, **GROUPED).deltas["accuracy"]
    old, new = (without_each_group(samples, BINARY, "accuracy") for samples in (before, after))
    error = np.sqrt(jackknife(new - old) + unseen_variance(len(before)))
    assert delta.difference.p == approx(2 * stats.t.sf(abs(delta.delta) / error, 29))


@pytest.mark.parametrize("rule", ["0.5", "eer", "far=0.1"])
def test_equal_models_are_seldom_called_different(rule):
    def is_alarm(run, both):
        metric, pair = (
            BINARY.metrics[BINARY.primary([run.criteria.threshold])],
            Pair(*map(partial(decide, run), both), True),
        )
        return measure_delta(metric, pair, *map(metric.estimate, pair)).verdict in ("better", "worse")

    def alarms(**criteria):
        return sum(is_alarm(make_run(threshold=rule, **criteria), speakers(seed=seed)) for seed in range(12))

    assert alarms(**GROUPED) <= 1 and alarms(no_group=True) >= 4


def test_a_real_gain_is_still_found():
    assert judged(*speakers(lifts=(1, 2)), as_is=("weights_unused",), **GROUPED).decision.recommended


def with_groups(samples, seed, sides):
    random = np.random.default_rng(seed)
    columns = {name: text(random.integers(12, size=len(samples))) for name in ("a", "b")[:sides]}
    return replace(samples, columns=columns | {"w": text(random.integers(1, 9, len(samples)))}), tuple(
        columns
    )


@given(scored(), st.integers(0, 999), st.sampled_from([1, 2]), st.sampled_from([None, "eer", "far=0.2"]))
def test_groups_change_no_value_and_narrow_no_interval(data, seed, sides, rule):
    samples, columns = with_groups(make_samples(*data), seed, sides)
    plain, grouped = (
        card_of(samples, threshold=rule, negative_hours=2, groups=each) for each in ((), columns)
    )
    for before, after in zip(
        (plain, *plain.per_class.values()), (grouped, *grouped.per_class.values()), strict=True
    ):
        for key, estimate in after.metrics.items():
            alone = before.metrics[key]
            assert estimate.value == alone.value
            assert estimate.low is None or (estimate.low <= alone.low and estimate.high >= alone.high)


@settings(max_examples=20)
@given(classified(), st.integers(0, 999), st.sampled_from([0, 1, 2]), st.sampled_from([None, "w"]))
def test_no_estimate_depends_on_the_order_of_the_rows(runs, seed, sides, weight):
    samples, columns = with_groups(runs[0], seed, sides)
    shuffled = samples.take(np.random.default_rng(seed).permutation(len(samples)))
    own, other = (
        evaluate(each, positive=None, groups=columns, weight=weight).summary() for each in (samples, shuffled)
    )
    assert list(numbers_in(own)) == approx(list(numbers_in(other)), abs=1e-7)


def test_a_class_has_about_the_interval_that_it_would_have_as_the_positive_one():
    random = np.random.default_rng(0)
    speaker = np.arange(60).repeat(20)
    labels = speaker % 3
    wrong = random.random(1200) < random.uniform(0, 0.4, 60)[speaker]
    samples = make_samples(labels, classes="abc", predictions=(labels + wrong) % 3, speaker=speaker)
    among_all, alone = evaluate(samples, positive=None, **GROUPED), evaluate(samples, positive="a", **GROUPED)
    for key in ("precision", "recall", "f1", "far"):
        own, expected = among_all.card.per_class["a"].metrics[key], alone.card.metrics[key]
        assert (own.low, own.high) == approx((expected.low, expected.high))


def test_a_trial_counts_for_both_its_speakers():
    random = np.random.default_rng(0)
    first, second = random.integers(20, size=(2, 3000))
    wrong = random.random(3000) < np.where(second < 3, 0.6, 0.02)
    samples = make_samples(np.zeros(3000), predictions=wrong, first=first, second=second)
    one, both, swapped = (
        card_of(samples, groups=columns).metrics["far"]
        for columns in (("first",), ("first", "second"), ("second", "first"))
    )
    assert both.high - both.low > 2 * (one.high - one.low)
    assert (both.low, both.high) == approx((swapped.low, swapped.high))


def test_with_too_few_groups_there_is_no_interval_and_no_verdict():
    before, after = speakers(lifts=(2, 0.5))
    options = {"groups": ("room",), "as_is": ("weights_unused",)}
    judgement = judged(before, after, **options)
    comparison = judgement.comparison
    assert {estimate.low for estimate in comparison.candidate.card.metrics.values()} == {None}
    assert {delta.difference for delta in comparison.deltas.values()} == {None}
    assert judgement.decision.blockers == ["untested", "unconfirmed_regressions"]
    assert "too_few_groups" in [notice.code for notice in comparison.notices]
    assert not gated(judgement).passed
    assert [each.reason for each in gated(judged(after, before, **options)).failures] == ["untested"]


def test_a_slice_of_few_speakers_that_broke_is_not_passed_over():
    before, after = speakers(lifts=(1, 2.5))
    is_watch = np.arange(len(after)) < 3 * 40
    device = {"device": text(np.where(is_watch, "watch", "phone"))}
    after = replace(
        after, scores=np.where(is_watch, after.scores / 3, after.scores), columns=after.columns | device
    )
    comparison = compare_runs(make_run(), before, make_run("v2", slices=("device",), **GROUPED), after)
    assert (comparison.verdict, comparison.regressions) == ("better", [])
    assert [(change.metric, change.where.label) for change in comparison.unconfirmed] == [
        ("frr", "device=watch")
    ]
    assert comparison.unconfirmed[0].is_grave


def test_two_runs_are_judged_under_one_sampling_and_it_is_said():
    before, after = speakers()
    mixed = compare_runs(
        make_run(**GROUPED),
        before,
        make_run("v2", weight="w"),
        replace(after, columns={"w": after.columns["w"]}),
    )
    assert mixed.deltas == compare(before, after, weight="w", **GROUPED).deltas
    assert {"groups_differ", "weights_differ"} <= {notice.code for notice in mixed.notices}


def test_unpaired_runs_each_take_the_groups_from_their_own_column():
    before, after = speakers()[0], speakers(seed=1)[0]
    borrowed = compare_runs(make_run(), before, make_run("v2", **GROUPED), after)
    assert borrowed.deltas == compare(before, after, **GROUPED).deltas
    lacking = compare_runs(make_run(), replace(before, columns={}), make_run("v2", **GROUPED), after)
    assert "sampling_in_one_run" in [notice.code for notice in lacking.notices]


def test_a_budget_that_few_speakers_use_up_says_little():
    """Without those few, each model's threshold would lie somewhere else."""
    labels, old, new = two_detectors(4000, separations=(2.0, 2.5))
    spread = np.arange(4000) % 40
    four, two = (
        np.where((labels == 0) & (np.maximum(old, new) > 2.2), spread % few, spread) for few in (4, 2)
    )

    def width(speakers):
        runs = (make_samples(labels, scores, speaker=speakers) for scores in (old, new))
        found = compare(*runs, threshold="far=0.01", groups=("speaker",)).deltas["frr"].difference
        return found and found.high - found.low

    assert width(four) > 1.1 * width(spread) and width(two) is None
