"""Every threshold rule against a search over all scores."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reporter.errors import InputError
from reporter.measure.tasks import decide
from tests.analysis.builders import (
    card_of,
    evaluate,
    from_counts,
    make_run,
    make_samples,
    scored,
    two_detectors,
)

HOURS = 10


def search(kind, budget, labels, scores):
    """The score that the rule should pick, in exact arithmetic; None where no score meets its budget."""
    ranked = []
    positives, negatives = int(labels.sum()), int((1 - labels).sum())
    for score in np.unique(scores):
        tp, fp = (int((scores[labels == label] >= score).sum()) for label in (1, 0))
        far, frr = Fraction(fp, negatives), 1 - Fraction(tp, positives)
        spent, rank = {
            "eer": (0, (abs(far - frr), -score)),
            "f1": (0, (-Fraction(tp, tp + fp + positives), -score)),
            "far": (far, (frr, -score)),
            "fa_per_hour": (Fraction(fp, HOURS), (frr, -score)),
            "frr": (frr, (far, score)),
        }[kind]
        if spent <= Fraction(budget):
            ranked.append((rank, score))
    return min(ranked)[1] if ranked else None


@pytest.mark.parametrize("kind", ["eer", "f1", "far", "frr", "fa_per_hour"])
@given(
    scored(),
    st.sampled_from(["0", "0.05", "0.1", "0.3", "0.7", "1"]),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([1, -1]),
)
def test_a_rule_picks_what_a_search_picks(kind, data, budget, width, sign):
    labels, scores = data[0], data[1].astype(width)
    samples = make_samples(labels, sign * scores)

    def decided(rule):
        return decide(make_run(threshold=rule, lower_is_positive=sign < 0, negative_hours=HOURS), samples)

    evidence = decided(kind if kind in ("eer", "f1") else f"{kind}={budget}")
    expected, threshold = search(kind, budget, labels, scores), evidence.threshold
    if expected is None:
        assert (threshold.value, evidence.accepted.any()) == (None, False)
        return
    assert width(threshold.value) == sign * expected
    for again in (evidence, decided(threshold.value), decided(threshold.short)):
        assert again.accepted.tolist() == (scores >= expected).tolist()


@pytest.mark.parametrize("width", [np.float32, np.float64])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1, 1e30])
def test_each_short_threshold_of_a_curve_gives_its_counts(width, sign, scale):
    labels, scores, _ = two_detectors(1000)
    scores = (sign * (scores * scale + (scale < 1e-3) * scale * 1e4)).astype(width)
    curve = evaluate(make_samples(labels, scores), lower_is_positive=sign < 0).details.curve
    for threshold, tp, fp in zip(curve.thresholds[1:], curve.roc.tp[1:], curve.roc.fp[1:], strict=True):
        accepted = sign * scores >= width(sign * threshold)
        assert (accepted[labels == 1].sum(), accepted[labels == 0].sum()) == (tp, fp)


def test_a_float32_score_meets_the_threshold_that_it_prints_as():
    samples = make_samples([1, 0], np.array([0.7, 0.2], np.float32))
    assert card_of(samples, threshold=0.7).counts.tp == 1
    assert card_of(samples, threshold="eer").threshold.value == 0.7


def test_a_fitted_threshold_widens_the_intervals_that_depend_on_it():
    samples = make_samples(*two_detectors(200)[:2])
    evaluation = evaluate(samples, threshold="f1")
    fitted, given = evaluation.card, card_of(samples, threshold=evaluation.card.threshold.value)
    assert fitted.metrics["auc"] == given.metrics["auc"]
    wide, plain = fitted.metrics["recall"], given.metrics["recall"]
    assert (wide.value, wide.high, wide.method) == (plain.value, plain.high, "widened_for_fit")
    assert wide.low < plain.low
    assert (
        fitted.per_class["1"].metrics["recall"]
        == evaluation.details.operating_points[1].metrics["recall"]
        == wide
    )


def test_operating_points_keep_their_budgets():
    labels, scores, _ = two_detectors(2500)
    points = evaluate(make_samples(labels, scores.round(1)), negative_hours=30).details.operating_points
    budgeted = [point for point in points if point.threshold.rule.value]
    assert len(budgeted) == 5
    for point in budgeted:
        assert point.metrics[point.threshold.rule.kind].value <= point.threshold.rule.value


@pytest.mark.parametrize(
    ("columns", "settings", "accepted"),
    [
        ({"scores": [0.9, 0.4, 0.1], "predictions": [0, 0, 1]}, {"threshold": 0.4}, [1, 1, 0]),
        ({"scores": [0.9, 0.4, 0.1], "predictions": [0, 0, 1]}, {}, [0, 0, 1]),
        ({"probabilities": [[0.1, 0.9], [0.6, 0.4], [0.3, 0.7]]}, {}, [1, 0, 1]),
        ({"scores": [0.9, 0.4, 0.1]}, {}, [1, 0, 0]),
        ({"scores": [0.9, 0.4, 0.1]}, {"layout": "kaldi"}, [1, 1, 0]),
        ({"scores": [9, 4, 1]}, {}, [1, 1, 0]),
    ],
)
def test_where_decisions_come_from(columns, settings, accepted):
    assert decide(make_run(**settings), make_samples([1, 1, 0], **columns)).accepted.tolist() == accepted


@pytest.mark.parametrize(
    ("rule", "codes"),
    [
        ("0.5", []),
        ("eer", ["threshold_fitted"]),
        ("far=0.01", ["budget_unmet", "too_few_negatives"]),
        ("frr=0.01", ["threshold_fitted", "too_few_positives"]),
        ("fa_per_hour=0.5", ["threshold_fitted", "too_few_hours"]),
    ],
)
def test_a_fitted_threshold_is_said_to_be(rule, codes):
    samples = make_samples([0, 1, 1, 1, 0, 0], [0.9, 0.8, 0.7, 0.6, 0.2, 0.1])
    notices = evaluate(samples, threshold=rule, negative_hours=2).notices
    assert [notice.code for notice in notices] == ["long_negatives", *codes]


@pytest.mark.parametrize(
    ("samples", "settings", "message"),
    [
        (make_samples([0, 0], [1, 2]), {"threshold": "eer"}, "needs positive samples"),
        (make_samples([1, 1], [1, 2]), {"threshold": "far=0.1"}, "needs negative samples"),
        (make_samples([0, 1], [1, 2]), {"threshold": "fa_per_hour=1"}, "--negative-hours"),
        (from_counts(1, 1, 1, 1), {"threshold": 0.5}, "no scores"),
        (from_counts(1, 1, 1, 1), {"threshold": 0.5, "positive": None}, "multi-class"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(samples, settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(samples, **settings)
