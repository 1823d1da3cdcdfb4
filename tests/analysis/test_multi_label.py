"""Multi-label metrics against scikit-learn, and the intervals, thresholds and tests around them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics as reference

import reporter
from reporter.analysis.comparison.compare import compare_runs
from reporter.measure.tasks import decide
from reporter.measure.tasks.multilabel import MULTILABEL
from reporter.model.criteria import ThresholdRule
from reporter.options import RecordOptions
from reporter.readers.read import read_arrays
from reporter.workflows.recording import criteria_of, new_run

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")


def tagged(rows, labels, gap=2.5, seed=0, share=0.25):
    """The labels are the same for every seed."""
    truth = np.random.default_rng(99).random((rows, labels)) < share
    noise = np.random.default_rng(seed).normal(size=truth.shape)
    return truth, 1 / (1 + np.exp(gap / 2 - truth * gap - noise))


def frame_of(truth, scores, **columns):
    parts = (pd.DataFrame(truth * 1).add_prefix("label_t"), pd.DataFrame(scores).add_prefix("score_t"))
    return pd.concat(parts, axis=1).assign(id=range(len(truth)), **columns)


def evaluated(truth, **arguments):
    return reporter.evaluate(truth, multi_label=True, **arguments).to_dict()


def compared(before, after, **options):
    archive = reporter.Archive()
    for name, frame in (("a", before), ("b", after)):
        archive.record(frame, name=name, multi_label=True, **options)
    return archive.compare("a", "b").to_dict()


@st.composite
def small_runs(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(2, 25)), draw(st.integers(2, 5))
    truth = random.random(shape) < draw(st.sampled_from([0.1, 0.5, 0.9]))
    truth[:2, 0] = True, False
    weights = random.choice([0.5, 1, 7], shape[0]) if draw(st.booleans()) else None
    return truth, random.random(shape).round(draw(st.sampled_from([1, 6]))), weights


@given(small_runs())
def test_metrics_equal_scikit_learns(run):
    truth, scores, weights = run
    found, given, weighed = (
        evaluated(truth, scores=scores, sample_weight=weights),
        scores >= 0.5,
        {"sample_weight": weights},
    )
    occurring = np.flatnonzero(truth.any(axis=0))
    ranked = [code for code in occurring if not truth[:, code].all()]
    expected = {
        "exact_match": reference.accuracy_score(truth, given, **weighed),
        "hamming_loss": reference.hamming_loss(truth, given, **weighed),
    }
    for average, labels in (("micro", None), ("macro", occurring)):
        values = reference.precision_recall_fscore_support(
            truth, given, average=average, labels=labels, **weighed
        )
        expected |= {
            f"{average}_{key}": value
            for key, value in zip(("precision", "recall", "f1"), values, strict=False)
        }
    for key, score in (
        ("auc", reference.roc_auc_score),
        ("average_precision", reference.average_precision_score),
    ):
        expected[f"macro_{key}"] = np.mean(
            [score(truth[:, code], scores[:, code], **weighed) for code in ranked]
        )
    assert {key: own["value"] or 0 for key, own in found["metrics"].items()} == approx(expected)
    assert all(
        own["low"] is None or own["low"] <= own["value"] <= own["high"] for own in found["metrics"].values()
    )
    counts = [
        [own["counts"][cell] for cell in ("tn", "fp", "fn", "tp")] for own in found["per_class"].values()
    ]
    assert counts == reference.multilabel_confusion_matrix(truth, given).reshape(-1, 4).tolist()


@pytest.mark.parametrize("grouped", [False, True])
def test_the_jackknife_leaves_out_whole_samples_or_groups(grouped):
    truth, scores = tagged(40, 4)
    units = np.arange(40) % 8 if grouped else np.arange(40)
    options = RecordOptions(multi_label=True, groups=("unit",) if grouped else ())
    reading = read_arrays(truth, scores=scores, columns={"unit": units}, options=options)
    evidence = decide(new_run(reading, options, criteria_of(options), None, "run"), reading.samples)
    for key in ("macro_f1", "macro_precision", "micro_f1", "micro_recall", "exact_match", "hamming_loss"):
        metric = MULTILABEL.metrics[key]
        without = [metric.value(evidence.take(np.flatnonzero(units != unit))) for unit in np.unique(units)]
        assert metric.value(evidence) - metric.influence(evidence, evidence.decision_units).pulls == approx(
            without
        )


def test_copies_of_a_label_add_no_certainty():
    truth, scores = tagged(300, 2, gap=1)
    once, often = (
        evaluated(np.tile(truth, copies), scores=np.tile(scores, copies))["metrics"] for copies in (10, 40)
    )
    for key, own in once.items():
        assert often[key]["high"] - often[key]["low"] > 0.95 * (own["high"] - own["low"]), key


@pytest.mark.parametrize("rule", ["f1", "eer", "far=0.05", "frr=0.1"])
def test_each_label_gets_the_threshold_of_a_binary_run(rule):
    truth, scores = tagged(200, 3)
    for sign in (1, -1):
        options = {"threshold": rule, "lower_is_positive": sign < 0}
        found = evaluated(truth, scores=sign * scores, **options)["per_class"]
        for code, own in enumerate(found.values()):
            alone = reporter.evaluate(truth[:, code] * 1, scores=sign * scores[:, code], **options).to_dict()
            assert own["threshold"] == alone["threshold"]


def test_figures_at_fitted_thresholds_are_those_of_new_data():
    found, fresh = [], []
    for seed in range(4):
        truth, scores = (np.split(part, [300]) for part in tagged(5300, 30, gap=1.5, share=0.04, seed=seed))
        document = evaluated(truth[0], scores=scores[0], threshold="f1")
        cuts = [label["threshold"] for label in document["per_class"].values()]
        fresh.append(reference.f1_score(truth[1], scores[1] >= cuts, average="macro"))
        found.append(document["metrics"]["macro_f1"])
        assert found[-1]["low"] < fresh[-1] < found[-1]["high"] and found[-1]["method"] == "cross_fitted"
        assert reference.f1_score(truth[0], scores[0] >= cuts, average="macro") > fresh[-1] + 0.06
    assert np.mean([each["value"] for each in found]) == approx(np.mean(fresh), abs=0.025)


@pytest.mark.parametrize("options", [{}, {"ids": "key"}, {"groups": "user"}, {"weight": "w"}])
def test_cross_fitted_figures_do_not_depend_on_the_order_of_the_rows(options):
    truth, scores = tagged(300, 3, gap=1.5)
    rows = np.arange(300)
    frame = frame_of(truth, scores.round(1), key=rows, user=rows % 37, w=1 + rows % 3, site=rows % 2)
    frame = frame.drop(columns="id")
    first, second = (
        reporter.Archive(f"{seed}.db").record(
            frame.sample(frac=1, random_state=seed),
            multi_label=True,
            threshold="f1",
            slices="site",
            **options,
        )
        for seed in range(2)
    )
    assert "cross-fitted" in str(first)
    first, second = first.to_dict(), second.to_dict()
    for one, other in ((first, second), *zip(first["slices"], second["slices"], strict=True)):
        for key in ("macro_f1", "exact_match"):
            assert one["metrics"][key] == approx(other["metrics"][key])


def test_luck_in_fitting_is_no_gain():
    """Neither model knows anything, but only one has scores that a threshold can pick among."""
    truth, scores = tagged(300, 60, gap=0, share=0.01)
    found = compared(frame_of(truth, scores.round()), frame_of(truth, scores), threshold="f1")
    assert abs(found["deltas"]["macro_f1"]["delta"]) < 0.02 and found["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ({}, "recall"),
        ({"groups": "user"}, "recall"),
        ({"threshold": "f1"}, "f1"),
        ({"threshold": "far=0.05"}, "recall"),
    ],
)
def test_a_comparison_names_the_label_that_regressed(options, metric):
    truth, before = tagged(1200, 6)
    _, after = tagged(1200, 6, gap=4.5, seed=1)
    after[:, 2] = np.where(truth[:, 2], after[:, 2] ** 12, after[:, 2])
    found = compared(*(frame_of(truth, own, user=np.arange(1200) % 60) for own in (before, after)), **options)
    assert (found["primary"], found["verdict"], found["ship"]["blockers"]) == (
        "macro_f1",
        "better",
        ["regressions"],
    )
    of_labels = [change for change in found["regressions"] if change["class"]]
    assert [(change["class"], change["metric"]) for change in of_labels] == [("t2", metric)]


def test_a_labels_test_is_mcnemars_under_holm():
    truth, before = tagged(400, 2)
    after = before.copy()
    after[:100, 0] = 0
    regressions = compared(frame_of(truth, before), frame_of(truth, after))["regressions"]
    (change,) = (change for change in regressions if change["class"])
    lost = int((truth[:100, 0] & (before[:100, 0] >= 0.5)).sum())
    # The family has two rates of each label, and four figures of the whole run.
    assert change["p"] == approx(8 * binomtest(0, lost).pvalue)


def test_a_slice_regresses_though_no_sample_was_ever_entirely_right():
    truth, before = tagged(400, 60, gap=1.5)
    site = np.arange(400) % 4
    after = np.where(site[:, None] == 3, tagged(400, 60, gap=0.8, seed=1)[1], before)
    found = compared(*(frame_of(truth, own, site=site) for own in (before, after)), slices=["site"])
    assert found["broken"] == 0
    assert [each["where"] for each in found["regressions"] if each["slice_column"]] == ["site=3"]


def test_a_label_that_only_the_candidate_invents_is_a_regression():
    labels = ["a|b", "a", "b", ""] * 20
    before = pd.DataFrame({"id": range(80), "label": labels, "prediction": labels})
    found = compared(before, before.assign(prediction=[f"{own}|junk" for own in labels[:30]] + labels[30:]))
    assert [(each["class"], each["metric"]) for each in found["regressions"] if each["class"]] == [
        ("junk", "far")
    ]
    assert found["deltas"]["hamming_loss"]["verdict"] is None


def test_a_relabelled_sample_is_left_out_of_the_pairing():
    truth, scores = tagged(100, 8)
    corrected = truth.copy()
    corrected[5] = ~corrected[5]
    pairing = compared(frame_of(truth, scores), frame_of(corrected, scores)[::-1])["pairing"]
    assert (pairing["by"], pairing["shared"], pairing["relabelled"]) == ("id", 99, 1)


@settings(max_examples=25)
@given(small_runs(), st.sampled_from([None, "f1", "eer", "far=0.3", "frr=0.3"]), st.booleans(), st.booleans())
def test_any_comparison_gives_one_answer(run, rule, paired, grouped):
    truth, scores, weights = run
    columns = {"unit": np.arange(len(truth)) // 2, "part": np.arange(len(truth)) % 3}
    columns |= {} if weights is None else {"w": weights * (np.arange(len(truth)) != 3)}
    options = RecordOptions(
        multi_label=True,
        threshold=rule and ThresholdRule.parse(rule),
        slices=("part",),
        groups=("unit",) * grouped,
        weight=None if weights is None else "w",
    )
    sides = []
    for own, order in ((scores, slice(None)), (scores[::-1], slice(None, None, 1 if paired else -1))):
        reading = read_arrays(truth[order], scores=own, columns=columns, options=options)
        sides += new_run(reading, options, criteria_of(options), None, "run"), reading.samples
    for key, delta in compare_runs(*sides).deltas.items():
        if found := delta.difference:
            assert -1 <= found.low <= delta.delta <= found.high <= 1, key
            assert (found.p < 0.05) == (not found.low <= 0 <= found.high), key


def test_a_ranking_over_seeds_is_not_won_by_luck_in_fitting():
    archive = reporter.Archive()
    for seed in range(4):
        truth, scores = tagged(300, 30, gap=0, share=0.01, seed=seed)
        kind = {"model": "fine" if seed % 2 else "coarse", "seed": seed}
        frame = frame_of(truth, scores if seed % 2 else scores.round())
        archive.record(frame, name=f"s{seed}", params=kind, multi_label=True, threshold="f1")
    ranking = archive.rank("default", by=["model"]).to_dict()
    assert len(ranking["candidates"]) == 2 and ranking["winner"] is None
