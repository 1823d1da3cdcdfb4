"""Data at the edges gives finite numbers or a refusal that is due, and never a NumPy warning."""

import math
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reporter.analysis.comparison.compare import compare_runs
from reporter.analysis.evaluation import evaluate_run
from reporter.errors import InputError
from tests.analysis.builders import evaluate, make_run, make_samples, numbers_in

RULES = [None, "0.5", "-1e308", "1e308", "eer", "f1", "far=0", "far=0.5", "frr=0", "frr=1", "fa_per_hour=1"]


def extremes(width):
    limits = np.finfo(width)
    return np.array([0, 0.5, 1, limits.smallest_subnormal, limits.max, limits.min, limits.max * 0.9], width)


def assert_within(value, low, high, key):
    assert low is None or (low <= value <= high and low < high), key


def assert_sound(evaluation):
    assert all(map(math.isfinite, numbers_in(evaluation)))
    for measured in evaluation.summary().values():
        for key, estimate in measured.metrics.items():
            assert (estimate.value is None) == (estimate.reason is not None), key
            assert_within(estimate.value, estimate.low, estimate.high, key)
    if evaluation.details.histogram is not None:
        assert (np.diff(evaluation.details.histogram.edges) >= 0).all()
        assert (
            min(evaluation.details.histogram.positives.min(), evaluation.details.histogram.negatives.min())
            >= 0
        )


def assert_sound_comparison(comparison):
    assert all(map(math.isfinite, numbers_in([comparison.deltas, comparison.changes])))
    assert comparison.verdict == "inconclusive"
    assert comparison.regressions == []
    for key, delta in comparison.deltas.items():
        if delta.difference is not None:
            assert 0 <= delta.difference.p <= 1
            assert_within(delta.delta, delta.difference.low, delta.difference.high, key)
    assert len(comparison.worst_broken) <= 10


@st.composite
def tiny_runs(draw, binary, labels=None):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    classes = ("0", "1") if binary else "abcdef"[: draw(st.sampled_from([1, 2, 6]))]
    if labels is None:
        labels = random.integers(len(classes), size=draw(st.integers(1, 3)))
    classes = classes if binary else "abcdef"[: max(len(classes), labels.max() + 1)]
    pool = extremes(draw(st.sampled_from([np.float32, np.float64])))
    pool = random.choice(pool[: draw(st.sampled_from([4, 7]))], draw(st.integers(1, 4)))
    shapes = {"scores": len(labels)} if binary else {}
    shapes["probabilities"] = len(labels), len(classes)
    outputs = {name: random.choice(pool, shape) for name, shape in shapes.items()}
    outputs["predictions"] = random.integers(len(classes), size=len(labels))
    kind = draw(st.sampled_from(["scores"] * 3 * binary + ["probabilities", "predictions"]))
    samples = make_samples(
        labels,
        classes=classes,
        durations=random.choice([0, 1.5], len(labels)),
        noise=random.choice(["car", ""], len(labels)),
        speaker=random.choice(["a", "b"], len(labels)),
        w=random.choice([1e-9, 1, 3], len(labels)),
        **{kind: outputs[kind]},
    )
    return samples, {
        "positive": "1" if binary else None,
        "threshold": draw(st.sampled_from(RULES)) if binary else None,
        "lower_is_positive": draw(st.booleans()),
        "slices": ("noise",),
        "groups": draw(st.sampled_from([(), (), ("speaker",)])),
        "weight": draw(st.sampled_from([None, None, "w"])),
    }


def refusal_due(samples, criteria):
    """What the message must say where this run cannot be judged by its rule."""
    rule = (criteria["threshold"] or "").partition("=")[0]
    if criteria["positive"] and not rule and samples.scores is not None:
        rule = "0.5" if samples.scores.min() >= 0 and samples.scores.max() <= 1 else "eer"
    if rule and samples.predictions is not None:
        return "no scores"
    if rule in ("eer", "f1", "frr") and not samples.labels.any():
        return "needs positive samples"
    if rule in ("eer", "far", "fa_per_hour") and samples.labels.all():
        return "needs negative samples"
    if rule == "fa_per_hour" and not samples.durations[samples.labels == 0].any():
        return "length of the negative audio"
    return None


def refused_if(message):
    return pytest.raises(InputError, match=message) if message else nullcontext()


@pytest.mark.parametrize("binary", [True, False])
@settings(max_examples=120)
@given(st.data())
def test_any_tiny_run(binary, data):
    samples, criteria = data.draw(tiny_runs(binary))
    with refused_if(refusal_due(samples, criteria)):
        assert_sound(evaluate_run(make_run(**criteria), samples, search=True))


@pytest.mark.parametrize("binary", [True, False])
@settings(max_examples=150)
@given(st.data(), st.booleans())
def test_any_two_tiny_runs(binary, data, paired):
    before, old = data.draw(tiny_runs(binary))
    after, new = data.draw(tiny_runs(binary, before.labels if paired else None))
    with refused_if(refusal_due(before, old) or refusal_due(after, new)):
        assert_sound_comparison(
            compare_runs(make_run(**old), before, make_run("v2", **new), after, search=True)
        )


@pytest.mark.parametrize("score", [*extremes(np.float32), *extremes(np.float64)], ids=repr)
def test_all_scores_tied(score):
    evaluation = evaluate(make_samples([0, 1] * 5, np.full(10, score)))
    assert_sound(evaluation)
    assert (evaluation.card.metrics["auc"].value, evaluation.card.metrics["eer"].value) == (0.5, 0.5)


@pytest.mark.parametrize("width", [np.float32, np.float64])
@pytest.mark.parametrize("lowest", [-1, 0.5])
def test_many_huge_scores(width, lowest):
    scores = np.linspace(lowest, 1, 600).astype(width) * np.finfo(width).max
    evaluation = evaluate(make_samples(np.arange(600) >= 300, scores))
    assert_sound(evaluation)
    assert evaluation.card.metrics["accuracy"].value == 1
