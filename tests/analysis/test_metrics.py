"""Every registered metric against scikit-learn, or against its definition where that has none."""

from dataclasses import astuple, replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx
from scipy.optimize import brentq
from sklearn import metrics as sk

from reporter.errors import InputError
from reporter.measure.tasks import METRICS, MULTILABEL, metric_of
from tests.analysis.builders import card_of, classified, evaluate, from_counts, make_run, make_samples, scored

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def calibration_error(claimed, came_true):
    bins = np.minimum(np.floor(claimed * 10), 9)
    return sum(abs((claimed - came_true)[bins == place].sum()) for place in range(10)) / len(claimed)


def binary_reference(labels, scores):
    accepted = (scores >= 0.5).astype(int)
    precision, recall, f1, _ = sk.precision_recall_fscore_support(labels, accepted, zero_division=np.nan)
    far, hits, _ = sk.roc_curve(labels, scores, drop_intermediate=False)
    places = np.arange(len(far))
    crossing = brentq(lambda place: np.interp(place, places, far + hits - 1), 0, places[-1])
    balanced = sk.balanced_accuracy_score(labels, accepted)
    return {
        "accuracy": sk.accuracy_score(labels, accepted),
        "unanswered": 0,
        "cost": None,
        "precision": precision[1] if accepted.any() else None,
        "recall": recall[1],
        "f1": f1[1],
        "far": 1 - recall[0],
        "frr": 1 - recall[1],
        "specificity": recall[0],
        "balanced_accuracy": balanced,
        "hter": 1 - balanced,
        "mcc": sk.matthews_corrcoef(labels, accepted) if np.ptp(accepted) else None,
        "kappa": sk.cohen_kappa_score(labels, accepted),
        "auc": sk.roc_auc_score(labels, scores),
        "average_precision": sk.average_precision_score(labels, scores),
        "eer": np.interp(crossing, places, far),
        "min_dcf": (0.01 * (1 - hits) + 0.99 * far).min() / 0.01,
        "fa_per_hour": accepted[labels == 0].sum() / ((labels == 0).sum() * 90 / 3600),
        "log_loss": sk.log_loss(labels, scores),
        "brier": sk.brier_score_loss(labels, scores),
        "ece": calibration_error(scores, labels),
    }


def multiclass_reference(labels, probabilities):
    predicted, present, every = probabilities.argmax(axis=1), np.unique(labels), range(probabilities.shape[1])
    averaged = partial(sk.precision_recall_fscore_support, labels, predicted, labels=present, zero_division=0)
    top_5 = sk.top_k_accuracy_score(labels, probabilities, k=5, labels=every) if len(every) > 5 else None
    return {
        f"{average}_{ratio}": value
        for average in ("macro", "weighted")
        for ratio, value in zip(("precision", "recall", "f1"), averaged(average=average), strict=False)
    } | {
        "accuracy": sk.accuracy_score(labels, predicted),
        "unanswered": 0,
        "cost": None,
        "balanced_accuracy": sk.balanced_accuracy_score(labels, predicted),
        "mcc": sk.matthews_corrcoef(labels, predicted) if np.ptp(predicted) else None,
        "kappa": sk.cohen_kappa_score(labels, predicted),
        "macro_auc": np.mean([sk.roc_auc_score(labels == code, probabilities[:, code]) for code in present]),
        "top_5_accuracy": top_5,
        "log_loss": sk.log_loss(labels, probabilities, labels=every),
        "brier": sk.brier_score_loss(labels, probabilities, labels=every),
        "ece": calibration_error(probabilities.max(axis=1), predicted == labels),
    }


def values(metrics):
    return {key: estimate.value for key, estimate in metrics.items()}


def assert_same_estimates(found, expected):
    assert found.keys() == expected.keys()
    for key, estimate in expected.items():
        assert astuple(found[key]) == approx(astuple(estimate), abs=1e-9), key


@given(scored())
def test_binary_metrics(data):
    labels, scores = data
    card = evaluate(make_samples(labels, scores, durations=np.full(len(labels), 90))).card
    assert values(card.metrics) == approx(binary_reference(labels, scores), abs=1e-9)


@settings(max_examples=25)
@given(classified())
def test_multiclass_metrics(runs):
    (samples,) = runs
    card = card_of(samples, positive=None)
    assert values(card.metrics) == approx(multiclass_reference(samples.labels, samples.probabilities))


def test_the_references_leave_no_registered_metric_out():
    labels, scores = np.array([0, 1]), np.array([0.2, 0.7])
    checked = binary_reference(labels, scores) | multiclass_reference(labels, np.c_[1 - scores, scores])
    # Those of multi-label runs are all held to scikit-learn in test_multi_label.py.
    assert checked.keys() | MULTILABEL.metrics.keys() == METRICS.keys()


@settings(max_examples=15)
@given(classified())
def test_each_class_stands_against_the_rest(runs):
    (samples,) = runs
    for name, result in card_of(samples, positive=None).per_class.items():
        alone = card_of(samples, positive=name)
        assert result.counts == alone.counts
        assert_same_estimates(result.metrics, {key: alone.metrics[key] for key in result.metrics})


@given(scored())
def test_binary_estimates_ignore_row_order_and_class_names(data):
    labels, scores = data
    rows = np.random.default_rng(0).permutation(len(labels))
    renamed = make_samples(1 - labels[rows], scores[rows], classes=("awake", "other"))
    expected = card_of(make_samples(labels, scores), threshold="eer").metrics
    assert_same_estimates(card_of(renamed, positive="awake", threshold="eer").metrics, expected)


@given(classified())
def test_multiclass_estimates_ignore_row_order_and_class_names(runs):
    (samples,) = runs
    random = np.random.default_rng(0)
    shuffled, order = samples.take(random.permutation(len(samples))), random.permutation(len(samples.classes))
    labels = np.argsort(order)[shuffled.labels].astype(np.int32)
    renamed = replace(shuffled, labels=labels, probabilities=shuffled.probabilities[:, order])
    found, expected = (card_of(each, positive=None) for each in (renamed, samples))
    assert_same_estimates(found.metrics, expected.metrics)
    for name, code in zip(samples.classes, order, strict=True):
        assert_same_estimates(
            found.per_class[name].metrics, expected.per_class[samples.classes[code]].metrics
        )


def test_the_worked_example():
    metrics = card_of(from_counts(98, 1, 2, 99)).metrics
    found = [metrics[key].value for key in ("accuracy", "precision", "recall", "far", "frr")]
    assert found == [0.985, 98 / 99, 0.98, 0.01, 0.02]
    assert (metrics["recall"].low, metrics["recall"].high) == approx((0.929988209271456, 0.9944980324498376))


@pytest.mark.parametrize(
    ("counts", "key", "reason"),
    [
        ((0, 1, 0, 4), "recall", "no_positives"),
        ((0, 0, 0, 4), "f1", "no_positives"),
        ((3, 0, 1, 0), "far", "no_negatives"),
        ((0, 0, 2, 2), "precision", "nothing_accepted"),
        ((2, 2, 0, 0), "mcc", "one_class_predicted"),
        ((2, 1, 1, 2), "auc", "no_scores"),
        ((2, 1, 1, 2), "log_loss", "not_probabilities"),
        ((2, 1, 1, 2), "fa_per_hour", "no_durations"),
    ],
)
def test_an_undefined_value_has_its_reason(counts, key, reason):
    estimate = card_of(from_counts(*counts)).metrics[key]
    assert (estimate.value, estimate.low, estimate.reason) == (None, None, reason)


def test_a_class_that_is_only_predicted_stays_out_of_the_averages():
    samples = make_samples([0, 0, 0, 1, 1, 1], classes="abc", predictions=[0, 0, 2, 1, 1, 1])
    evaluation = evaluate(samples, positive=None)
    assert evaluation.card.metrics["macro_f1"].value == approx(0.9)
    assert [notice.code for notice in evaluation.notices] == ["class_only_predicted"]


def test_a_tie_for_fifth_place_counts_against_the_model():
    samples = make_samples([0, 5], classes="abcdef", probabilities=np.full((2, 6), 1 / 6))
    assert card_of(samples, positive=None).metrics["top_5_accuracy"].value == 0


def test_reversed_scores_are_reported_and_not_flipped():
    evaluation = evaluate(make_samples([1, 1, 0, 0], [0.1, 0.2, 0.8, 0.9]))
    assert evaluation.card.metrics["auc"].value == 0
    assert "low_auc" in [notice.code for notice in evaluation.notices]


@pytest.mark.parametrize(("key", "message"), [("recal", "'recall'"), ("macro_f1", "binary run has no")])
def test_a_metric_that_cannot_be_had_is_refused(key, message):
    with pytest.raises(InputError, match=message):
        metric_of(make_run(), key)


def test_the_interval_of_macro_f1_allows_for_its_bias_among_many_small_classes():
    random = np.random.default_rng(0)
    labels = random.integers(1000, size=5000)
    predictions = np.where(random.random(5000) < 0.8, labels, random.integers(1000, size=5000))
    samples = make_samples(labels, classes=map(str, range(1000)), predictions=predictions)
    estimate = card_of(samples, positive=None).metrics["macro_f1"]
    assert estimate.value < 0.79 and estimate.high > 0.8002


def test_the_log_loss_of_a_weak_model_has_about_the_usual_interval():
    random = np.random.default_rng(0)
    labels, scores = random.integers(2, size=5000), random.uniform(0.3, 0.7, 5000)
    estimate = card_of(make_samples(labels, scores)).metrics["log_loss"]
    usual = 2 * 1.96 * np.log(np.where(labels, scores, 1 - scores)).std() / 5000**0.5
    assert usual < estimate.high - estimate.low < 1.15 * usual


def test_macro_f1_of_a_thousand_tiny_classes_covers_the_truth():
    """Every class has a recall of 80% and as many false claims as misses, so its true F1 is 80%."""
    random, classes = np.random.default_rng(0), tuple(map(str, range(1000)))
    for _ in range(5):
        labels = random.integers(1000, size=3000)
        answers = np.where(
            random.random(3000) < 0.8, labels, (labels + random.integers(1, 1000, 3000)) % 1000
        )
        f1 = card_of(make_samples(labels, classes=classes, predictions=answers), positive=None).metrics[
            "macro_f1"
        ]
        assert 0.7 < f1.low < 0.8 < f1.high < 0.86
