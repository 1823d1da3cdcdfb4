"""What holds for every registered metric, and for one that a developer adds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import precision_score, top_k_accuracy_score

import reporter
from reporter.measure.metrics.counts import FN, TN, Share
from reporter.measure.metrics.means import ShareOfRows
from reporter.measure.tasks import BINARY, METRICS, MULTICLASS, TASKS
from reporter.render.catalogue import entries_of_task
from reporter.render.words import Words
from tests.analysis.builders import classified, compare, make_samples, scored, two_detectors


@pytest.fixture
def add_metric(monkeypatch):
    def add(task, metric, name):
        monkeypatch.setitem(task.metrics, metric.key, metric)
        for part, text in {"name": name, "short": name, "about": f"What {name} means."}.items():
            monkeypatch.setitem(Words().entries, f"metric.{metric.key}.{part}", text)
        entries_of_task.cache_clear()

    yield add
    entries_of_task.cache_clear()


def assert_works_everywhere(key, name, frames, values):
    """Returns its delta. The second run is the better one."""
    archive = reporter.Archive()
    for run, frame, value in zip("ab", frames, values, strict=True):
        report = archive.record(frame, name=run)
        estimate = report.to_dict()["metrics"][key]
        assert (
            estimate["low"] < estimate["value"] == approx(value) and value < estimate["high"] < value + 0.06
        )
    assert f"What {name} means." in report.save("run.html").read_text()

    comparison = archive.compare("a", "b", metric=key)
    delta = comparison.to_dict()["deltas"][key]
    assert (
        0 < delta["low"] < delta["delta"] == approx(values[1] - values[0]) and delta["delta"] < delta["high"]
    )
    assert f"b is better than a: {name} rose" in comparison.save("comparison.md").read_text()

    rule = f"{key} >= {sum(values) / 2}"
    assert [archive.check(run, require=rule).passed for run in "ab"] == [False, True]
    assert not archive.check("a", baseline="b", metric=key, allow_regressions=True).passed
    assert name in archive.history("default", metric=key).save("history.html").read_text()
    return delta


def test_a_new_share_of_the_counts_needs_one_entry(add_metric):
    add_metric(BINARY, Share("npv", (TN,), (TN, FN), "no_negatives"), "NPV")
    labels, *scores = two_detectors(1000, separations=(1.5, 2.5))
    frames = [pd.DataFrame({"label": labels, "prediction": (own > 1).astype(int)}) for own in scores]
    values = [precision_score(labels, frame["prediction"], pos_label=0) for frame in frames]
    # The rejected samples are not the same in both runs, so McNemar's test would be wrong.
    assert assert_works_everywhere("npv", "NPV", frames, values)["test"] == "jackknife"


def test_a_new_share_of_the_rows_needs_one_entry(add_metric):
    add_metric(MULTICLASS, ShareOfRows("top_2", lambda evidence: evidence.within_top(2)), "Top-2 accuracy")
    random = np.random.default_rng(0)
    labels, noise = random.integers(4, size=800), random.normal(size=(2, 800, 4))
    scores = [own + lift * np.eye(4)[labels] for own, lift in zip(noise, (1, 1.5), strict=True)]
    frames = [pd.DataFrame(own).add_prefix("score_").assign(label=labels) for own in scores]
    values = [top_k_accuracy_score(labels, own, k=2) for own in scores]
    delta = assert_works_everywhere("top_2", "Top-2 accuracy", frames, values)
    was, now = ((np.argsort(-own)[:, :2] == labels[:, None]).any(axis=1) for own in scores)
    assert delta["p"] == approx(binomtest((now & ~was).sum(), (now != was).sum()).pvalue)


def test_a_key_has_one_direction_and_unit():
    for task in TASKS:
        for key, metric in task.metrics.items():
            assert (metric.higher_is_better, metric.unit) == (
                METRICS[key].higher_is_better,
                METRICS[key].unit,
            )


def assert_inside_their_intervals(comparison):
    tested = {key: delta for key, delta in comparison.deltas.items() if delta.difference}
    assert tested
    for key, delta in tested.items():
        low, high, (bottom, top) = delta.difference.low, delta.difference.high, METRICS[key].bounds
        assert bottom - top <= low <= delta.delta <= high <= top - bottom, key
        # One answer: p, the interval and the verdict agree.
        assert (delta.difference.p < 0.05) == (not low <= 0 <= high) == (delta.verdict != "inconclusive"), key


@given(scored(runs=2), st.sampled_from([None, "eer", "f1", "far=0.5", "frr=0.5"]), st.booleans())
def test_every_binary_delta_lies_inside_its_own_interval(data, rule, paired):
    labels, *scores = data
    before, after = (make_samples(labels, own) for own in scores)
    after = after if paired else after.take(np.r_[0, np.arange(len(labels))])
    assert_inside_their_intervals(compare(before, after, threshold=rule, negative_hours=2))


@settings(max_examples=25)
@given(classified(runs=2), st.booleans())
def test_every_multiclass_delta_lies_inside_its_own_interval(runs, paired):
    before, after = runs
    after = after if paired else after.take(np.r_[0, np.arange(len(after))])
    assert_inside_their_intervals(compare(before, after, positive=None))


def test_the_tasks_that_share_a_metric_agree_on_what_it_is():
    def traits(metric):
        return metric.of_decisions, metric.higher_is_better, metric.unit

    for task in TASKS:
        for key, metric in task.metrics.items():
            assert traits(metric) == traits(METRICS[key]), (task.name, key)
