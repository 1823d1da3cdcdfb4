"""Runs and samples made directly, and Hypothesis strategies for them."""

from dataclasses import fields, is_dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from reporter.analysis.comparison.compare import compare_runs
from reporter.analysis.evaluation import evaluate_run
from reporter.analysis.gate import check_run
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.judge import judge
from reporter.analysis.rules import GateRules
from reporter.measure.tasks import decide, task_of
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.run import Run, Source
from reporter.model.samples import Samples

WHEN = datetime(2025, 3, 1, tzinfo=UTC)


def text(values):
    return pa.chunked_array([pa.array([str(value) for value in values], pa.string())])


def make_run(
    name="v1", *, positive="1", threshold=None, layout="csv", test_set="set", params=None, **criteria
):
    rule = None if threshold is None else ThresholdRule.parse(threshold)
    settings = Criteria(positive=positive, threshold=rule, **criteria)
    return Run(
        "wake", name, WHEN, WHEN, settings, Source("f", layout), 0, test_set, name, params=params or {}
    )


def make_samples(
    labels, scores=None, *, classes=("0", "1"), predictions=None, probabilities=None, ids=None, **columns
):
    durations = columns.pop("durations", None)
    return Samples(
        tuple(classes),
        np.asarray(labels, np.int32),
        None if predictions is None else np.asarray(predictions, np.int32),
        None if scores is None else np.asarray(scores, getattr(scores, "dtype", float)),
        None if probabilities is None else np.asarray(probabilities),
        None if ids is None else text(ids),
        None if durations is None else np.asarray(durations, float),
        {name: text(values) for name, values in columns.items()},
    )


def from_counts(tp, fp, fn, tn, **columns):
    counts = (tp, fp, fn, tn)
    labels, predictions = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
    return make_samples(labels, predictions=predictions, **columns)


def evaluate(samples, **settings):
    return evaluate_run(make_run(**settings), samples)


def card_of(samples, **settings):
    """The scorecard alone, which takes half as long as a whole evaluation."""
    run = make_run(**settings)
    return task_of(run).scorecard(decide(run, samples))


def compare(before, after, metric=None, **settings):
    return compare_runs(make_run("v1", **settings), before, make_run("v2", **settings), after, metric)


def judged(before, after, require=(), **settings):
    runs = make_run("v1", **settings), make_run("v2", **settings)
    return judge((runs[0], before), (runs[1], after), Context(targets=require))


def gated(judgement, **rules):
    return check_run(GateRules(**rules), judgement.comparison.candidate.run, judgement, judgement.decision)


def two_detectors(rows, seed=0, separations=(2.0, 2.0)):
    """Labels, and the correlated scores of two simulated detectors."""
    random = np.random.default_rng(seed)
    labels, shared = random.integers(2, size=rows), random.normal(size=rows)
    return labels, *(labels * gap + 0.8 * shared + 0.6 * random.normal(size=rows) for gap in separations)


def numbers_in(result):
    """Every float in a result but two infinite ones: a curve's first threshold, a z test's freedom."""
    if isinstance(result, float | np.floating):
        yield float(result)
    elif isinstance(result, np.ndarray) and result.dtype.kind == "f":
        yield from result.ravel().tolist()
    elif is_dataclass(result):
        for field in (each for each in fields(result) if each.name != "freedom"):
            value = getattr(result, "readings" if field.name == "metrics_along_curve" else field.name)
            yield from numbers_in(value[1:] if field.name == "thresholds" else value)
    elif isinstance(result, dict | list | tuple):
        for item in result.values() if isinstance(result, dict) else result:
            yield from numbers_in(item)


@st.composite
def scored(draw, runs=1, each_class=1):
    """Labels with both classes, and scores within [0, 1] that are often tied."""
    positives, negatives = (draw(st.integers(each_class, 25)) for _ in range(2))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    levels, lift = draw(st.sampled_from([2, 5, 20, 10**6])), draw(st.sampled_from([-0.2, 0, 0.3, 0.7]))
    labels = random.permutation(np.repeat([1, 0], (positives, negatives)))
    scores = (random.random((runs, len(labels))) + lift * (labels - 0.5)).clip(0, 1)
    return labels, *(np.round(scores * levels) / levels)


@st.composite
def classified(draw, runs=1):
    """Samples with a probability for each class. Some classes may have no sample."""
    size, rows = draw(st.integers(2, 8)), draw(st.integers(4, 50))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    labels = np.concatenate(([0, 1], random.integers(size, size=rows - 2)))
    weights = np.exp(random.normal(size=(runs, rows, size)) + draw(st.integers(0, 3)) * np.eye(size)[labels])
    return [
        make_samples(labels, classes="abcdefgh"[:size], probabilities=own / own.sum(axis=1, keepdims=True))
        for own in weights
    ]
