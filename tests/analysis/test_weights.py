"""Weighted values against scikit-learn, and against repeated rows."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics as sk

from reporter.errors import InputError
from tests.analysis.builders import (
    card_of,
    classified,
    compare,
    evaluate,
    make_samples,
    numbers_in,
    scored,
    text,
    two_detectors,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
seeds = st.integers(0, 2**32)


def with_weights(samples, weights, **columns):
    kept = {name: text(values) for name, values in (columns | {"w": weights}).items()}
    return type(samples)(**vars(samples) | {"columns": samples.columns | kept})


def values(metrics):
    return {key: estimate.value for key, estimate in metrics.items()}


@given(scored(), seeds)
def test_binary_values_equal_scikit_learns(data, seed):
    labels, scores = data
    weights, accepted = np.random.default_rng(seed).lognormal(size=len(labels)), scores >= 0.5
    of_decisions = {"accuracy": sk.accuracy_score, "recall": sk.recall_score, "f1": sk.f1_score}
    of_decisions |= {"balanced_accuracy": sk.balanced_accuracy_score, "kappa": sk.cohen_kappa_score}
    if np.ptp(accepted.astype(int)):
        of_decisions |= {"precision": sk.precision_score, "mcc": sk.matthews_corrcoef}
    of_scores = {"auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}
    of_scores |= {"log_loss": sk.log_loss, "brier": sk.brier_score_loss}
    expected = {key: score(labels, accepted, sample_weight=weights) for key, score in of_decisions.items()}
    expected |= {key: score(labels, scores, sample_weight=weights) for key, score in of_scores.items()}
    found = values(card_of(make_samples(labels, scores, w=weights), weight="w").metrics)
    assert {key: found[key] for key in expected} == approx(expected, abs=1e-9)


@settings(max_examples=15)
@given(classified(), seeds)
def test_multiclass_values_equal_scikit_learns(runs, seed):
    (samples,) = runs
    labels, scores, weights = (
        samples.labels,
        samples.probabilities,
        np.random.default_rng(seed).lognormal(size=len(samples)),
    )
    predicted, present, by_weight = scores.argmax(axis=1), np.unique(labels), {"sample_weight": weights}
    expected = {
        f"{average}_{ratio}": value
        for average in ("macro", "weighted")
        for ratio, value in zip(
            ("precision", "recall", "f1"),
            sk.precision_recall_fscore_support(
                labels, predicted, labels=present, average=average, zero_division=0, **by_weight
            ),
            strict=False,
        )
    } | {
        "accuracy": sk.accuracy_score(labels, predicted, **by_weight),
        "kappa": sk.cohen_kappa_score(labels, predicted, **by_weight),
        "mcc": sk.matthews_corrcoef(labels, predicted, **by_weight) if np.ptp(predicted) else None,
        "log_loss": sk.log_loss(labels, scores, labels=range(scores.shape[1]), **by_weight),
        "macro_auc": np.mean(
            [sk.roc_auc_score(labels == code, scores[:, code], **by_weight) for code in present]
        ),
    }
    found = values(card_of(with_weights(samples, weights), positive=None, weight="w").metrics)
    assert {key: found[key] for key in expected} == approx(expected, abs=1e-9)


def assert_same_values(weighted, repeated):
    assert all(map(math.isfinite, numbers_in(weighted.summary())))
    for where, part in repeated.summary().items():
        assert values(weighted.summary()[where].metrics) == approx(values(part.metrics), abs=1e-9), where


@given(scored(), seeds, st.sampled_from(["0.5", "eer", "f1", "far=0.2", "frr=0.25", "fa_per_hour=9"]))
@example(
    (np.eye(11, dtype=int)[4], np.array([50, 65, 15, 85, 45, 45, 90, 40, 55, 25, 50]) / 100), 0, "far=0.2"
)
def test_whole_weights_give_the_values_of_repeated_rows(data, seed, rule):
    labels, scores = data
    random = np.random.default_rng(seed)
    times, seconds, noise = (
        random.integers(0, 5, len(labels)),
        *random.integers(1, (200, 3), (len(labels), 2)).T,
    )
    times[[labels.argmin(), labels.argmax()]] += 1
    samples = make_samples(labels, scores, durations=seconds, noise=noise, w=times)
    options = {"threshold": rule, "slices": ("noise",)}
    weighted = evaluate(samples, weight="w", **options)
    repeated = evaluate(samples.take(np.arange(len(labels)).repeat(times)), **options)
    assert_same_values(weighted, repeated)
    assert weighted.card.counts.total == len(labels)
    points = {point.threshold.rule: values(point.metrics) for point in repeated.details.operating_points}
    for point in weighted.details.operating_points:
        assert values(point.metrics) == approx(points.get(point.threshold.rule, values(point.metrics)))


@settings(max_examples=20)
@given(classified(), seeds)
def test_whole_weights_give_the_multiclass_values_of_repeated_rows(runs, seed):
    (samples,) = runs
    times = np.random.default_rng(seed).integers(0, 4, len(samples)) + (np.arange(len(samples)) < 2)
    weighted = evaluate(with_weights(samples, times), positive=None, weight="w")
    assert_same_values(weighted, evaluate(samples.take(np.arange(len(samples)).repeat(times)), positive=None))


@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1e200])
def test_the_unit_of_the_weights_changes_nothing(scale):
    labels, scores, _ = two_detectors(300)
    weights = np.random.default_rng(0).lognormal(size=300)
    usual, scaled = (
        evaluate(
            make_samples(labels, scores, w=weights * factor),
            weight="w",
            threshold="far=0.1",
            negative_hours=3,
        )
        for factor in (1, scale)
    )
    assert list(numbers_in(scaled.card.metrics)) == approx(list(numbers_in(usual.card.metrics)))


def test_equal_weights_are_no_weights():
    samples = make_samples(*two_detectors(100)[:2], w=[0.3] * 100)
    assert card_of(samples, weight="w").metrics == card_of(samples).metrics


def test_a_budget_that_fractional_weights_meet_exactly_is_spent_and_met():
    labels = np.arange(2000) % 2
    samples = make_samples(labels, np.arange(2000.0), w=np.where(labels, 1, 0.1))
    card = card_of(samples, weight="w", threshold="far=0.01")
    assert (card.counts.fp, card.metrics["far"].value) == (10, 0.01)


def test_a_heavy_class_that_shows_no_error_leaves_precision_open():
    labels = np.arange(400) % 2
    samples = make_samples(labels, predictions=labels, w=np.where(labels, 1, 100))
    assert card_of(samples).metrics["precision"].low > 0.98
    assert card_of(samples, weight="w").metrics["precision"].low < 0.5


def test_heavy_samples_that_break_are_a_regression_though_as_many_light_ones_are_fixed():
    row, labels = np.arange(1000), np.ones(1000)
    before, after = (
        make_samples(labels, predictions=row % 20 != wrong, w=np.where(row % 2, 20, 1)) for wrong in (0, 1)
    )
    assert compare(before, after).regressions == []
    assert [(c.metric, c.candidate) for c in compare(before, after, weight="w").regressions] == [
        ("frr", approx(2 / 21))
    ]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "first in row 2"),
        ([1, ""], "missing"),
        (["inf", 1], "row 1"),
        ([0, 0], "every weight is 0"),
        ("ab", "not a number"),
    ],
)
def test_bad_weights_in_an_archived_run_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        evaluate(make_samples([0, 1], [0.2, 0.7], w=weights), weight="w")
