"""Where features meet, no report may ship, pass or praise a run that is worse. All data is simulated."""

import numpy as np
import pandas as pd
import pytest

import reporter


class Runs:
    def __init__(self):
        self.archive, self.random = reporter.Archive("reporter.db"), np.random.default_rng(0)

    def add(self, name, columns, experiment="e", **options):
        return self.archive.record(pd.DataFrame(columns), experiment=experiment, name=name, **options)

    def erring(self, labels, rates, luck=None):
        luck = self.random.random(len(labels)) if luck is None else luck
        return {"label": labels, "prediction": np.where(luck < rates, 1 - labels, labels)}

    def compare(self, **options):
        return worded(self.archive.compare("old", "new", **options))

    def check(self, **options):
        return worded(self.archive.check("new", baseline="old", **options))

    def rank(self, **options):
        return worded(self.archive.rank("e", by="model", **options))

    def digest(self):
        return worded(self.archive.digest())


def worded(report):
    """The JSON and the English text, once the page has been made in Chinese too."""
    report.save("page.html", lang="zh")
    found = report.to_dict()
    return found | {
        "text": " ".join(str(report).split()),
        "codes": [warning["code"] for warning in found["warnings"]],
    }


def places(changes):
    return [(change["metric"], change["where"]) for change in changes]


@pytest.fixture
def runs():
    return Runs()


@pytest.mark.parametrize("metric", ["eer", "auc"])
def test_another_primary_metric_does_not_hide_a_collapse_at_the_operating_point(runs, metric):
    labels, noise = np.repeat([1, 0], 2000), runs.random.normal(size=4000)
    outliers = 5.2 * (np.arange(4000) >= 3950)
    runs.add("old", {"label": labels, "score": noise + 2.4 * labels}, threshold="far=1%")
    runs.add("new", {"label": labels, "score": noise + 4.2 * labels + outliers}, threshold="far=1%")
    found = runs.compare(metric=metric)
    assert (found["verdict"], found["ship"]["blockers"]) == ("better", ["regressions"])
    assert places(found["regressions"]) == [("frr", None)] and found["regressions"][0]["samples"] == 2000
    assert not runs.check(metric=metric)["passed"]
    assert runs.compare()["regressions"] == []  # here the verdict says it


def test_the_gate_fails_a_collapse_although_one_speaker_places_the_threshold(runs):
    labels, speakers, noise = np.arange(4000) % 2, np.arange(4000) // 100, runs.random.normal(size=4000)
    scores = noise + 5.5 * labels
    for name, lift in (("old", 3), ("same", 3.01), ("new", 6)):
        columns = {
            "label": labels,
            "score": scores + lift * ((speakers == 0) & (labels == 0)),
            "who": speakers,
        }
        runs.add(name, columns, threshold="far=1%", groups=["who"])
    assert places(runs.compare()["unconfirmed_regressions"]) == [("frr", None)]
    assert not runs.check()["passed"] and not runs.check(allow_regressions=True)["passed"]
    assert runs.check(tolerate={"frr": "100%"})["passed"]
    assert runs.archive.check("same", baseline="old", tolerate={"frr": 0.05}).passed


def test_the_gate_fails_a_stream_that_misses_far_more_although_it_has_few_negative_recordings(runs):
    negatives, noise = runs.random.uniform(0, 0.3, (3, 3000)), runs.random.normal(size=300)
    negatives[:, ::100] += 0.3
    for name, peak in (("old", 0.8), ("new", 0.6)):
        frames = [[0, peak + 0.1 * offset, 0] for offset in noise] + negatives.tolist()
        columns = {"label": [1] * 300 + [0] * 3, "frames": frames, "duration": [2] * 300 + [36000] * 3}
        runs.add(name, columns, frames="frames", threshold="fa_per_hour=0.5")
    found = runs.check()
    assert not found["passed"] and "too few independent samples" in found["text"]
    assert runs.archive.check("old", baseline="new").passed


def test_a_slice_with_too_few_groups_is_named_wherever_a_verdict_is_given(runs):
    labels, speakers, luck = np.arange(2000) % 2, np.arange(2000) // 50, runs.random.random(2000)
    kept = {"speaker": speakers, "age": np.where(speakers < 4, "child", "adult")}
    for name, rates in (("old", 0.05), ("new", np.where((speakers < 4) & (labels == 1), 1, 0.02))):
        runs.add(name, runs.erring(labels, rates, luck) | kept, groups=["speaker"], slices=["age"])
    check = runs.check()
    assert not check["passed"] and "may have regressed badly: with age = child" in check["text"]
    assert "with age = child, misses rose" in worded(runs.archive.history("e"))["text"]


@pytest.mark.parametrize("option", [{"weight": "kind"}, {"slices": ["kind"]}, {}])
def test_rows_in_another_order_within_their_class_are_noticed(runs, option):
    labels, kind, luck = (
        np.repeat([1, 0], 500),
        runs.random.choice([1, 1, 1, 20], 1000),
        runs.random.random(1000),
    )
    order = np.r_[runs.random.permutation(500), 500 + runs.random.permutation(500)]
    old = runs.add("old", runs.erring(labels, np.where(kind > 1, 0.03, 0.3), luck) | {"kind": kind}, **option)
    runs.add("new", pd.DataFrame(runs.erring(labels, 0.14, luck) | {"kind": kind}).iloc[order], **option)
    found = runs.compare()
    assert found["deltas"]["f1"]["baseline"] == old.to_dict()["metrics"]["f1"]["value"]
    assert found["ship"]["blockers"][0] == ("unpaired" if option else "rows_reordered")


def tagged(random, truth, skills):
    scores = 1 / (1 + np.exp(-(random.normal(size=truth.shape) + np.array(skills) * (truth - 0.5))))
    columns = {"id": range(len(truth))}
    for code in range(truth.shape[1]):
        columns |= {f"label_t{code}": truth[:, code] * 1, f"score_t{code}": scores[:, code]}
    return columns


def test_a_label_too_rare_for_the_budget_is_still_watched(runs):
    truth = runs.random.random((1000, 3)) < 0.3
    truth[:, 2] = np.arange(1000) < 50
    for name, skills in (("old", [1.5, 1.5, 4]), ("new", [4.5, 4.5, 0])):
        runs.add(name, tagged(runs.random, truth, skills), multi_label=True, threshold="frr=5%")
    found = runs.compare()
    assert ("auc", "class=t2") in places(found["regressions"]) and "AUC fell from" in found["text"]


@pytest.mark.parametrize("tuning", [{"threshold_from": "dev/itself"}, {"threshold": "f1"}])
def test_a_model_is_not_shipped_in_its_own_place_for_thresholds_tuned_on_the_test_set(runs, tuning):
    columns = tagged(runs.random, runs.random.random((1500, 3)) < 0.05, [2.5] * 3)
    runs.add("itself", columns, "dev", multi_label=True, threshold="f1")
    runs.add("old", columns, multi_label=True)
    runs.add("new", columns, multi_label=True, **tuning)
    found = runs.compare()
    assert found["verdict"] == "better" and "tuned_on_test_set" in found["ship"]["blockers"]


def test_a_threshold_kept_from_the_baseline_does_not_block(runs):
    labels, noise = np.arange(1000) % 2, runs.random.normal(size=1000)
    runs.add("old", {"id": range(1000), "label": labels, "score": noise + labels}, threshold="far=10%")
    runs.add("new", {"id": range(1000), "label": labels, "score": noise + 3 * labels}, threshold_from="old")
    assert runs.compare()["ship"]["recommended"]


def test_a_threshold_for_logits_is_not_applied_to_probabilities(runs):
    labels, logits = np.arange(200) % 2, runs.random.normal(size=200)
    runs.add("dev", {"label": labels, "score": logits + labels}, logits=True, threshold="far=5%")
    with pytest.raises(reporter.InputError, match="only dev has logits=True"):
        runs.add("test", {"label": labels, "score": 1 / (1 + np.exp(-logits))}, threshold_from="dev")


@pytest.mark.parametrize("data", [None, pd.DataFrame({"label": [0, 1, 2] * 9, "prediction": [0] * 27})])
def test_a_latency_does_not_stand_in_for_the_quality_that_a_candidate_lacks(runs, data, tmp_path):
    (tmp_path / "reporter.toml").write_text('[values]\nlatency_ms = "lower"\n')
    runs.archive = reporter.Archive("reporter.db")
    runs.archive.record(experiment="e", name="old", values={"f1": 0.95, "latency_ms": 40})
    runs.archive.record(data, experiment="e", name="new", values={"latency_ms": 30})
    assert not runs.check(allow_different_samples=True)["passed"]
    assert runs.check(allow_different_samples=True, metric="latency_ms")["passed"]


@pytest.mark.parametrize("has_column", [True, False])
def test_requirements_use_the_weights_of_the_comparison_or_say_that_they_cannot(runs, has_column):
    labels = np.arange(1000) % 2
    columns, weights = runs.erring(labels, 0.05), {"k": np.where(labels, 1, 20)}
    runs.add("old", columns | weights, weight="k")
    runs.add("new", columns | (weights if has_column else {}))
    found = runs.check(require=["precision >= 0.9"])
    assert found["passed"] == ("required_without_weights" in found["codes"]) == (not has_column)


@pytest.mark.parametrize("change", ["skipped row", "weights"])
def test_a_nearly_equal_test_set_does_not_hide_a_regression_from_the_digest(runs, change):
    labels, noise = np.arange(600) % 2, runs.random.normal(size=600)

    def add(name, skill, **options):
        scores = 1 / (1 + np.exp(-noise - skill * (labels - 0.5)))
        if name != "v1":
            scores[0] = np.nan if change == "skipped row" else scores[0]
            options |= {"skip_invalid": True} if change == "skipped row" else {"weight": "k"}
        runs.add(name, {"id": range(600), "label": labels, "score": scores, "k": 5 - 4 * labels}, **options)

    add("v1", 4, date="2020-01-01")
    for name, skill in (("v2", 1), ("v3", 2)):
        add(name, skill)
        assert runs.digest()["experiments"][0]["status"] == "regression"
    runs.archive.edit("v1", baseline=True)
    history = worded(runs.archive.history("e"))
    assert history["against_baseline"]["verdict"] == "worse" and "another test set" not in history["text"]
    assert ("history_judged_alike" in history["codes"]) == (change == "weights")


def test_other_samples_of_the_same_number_are_still_another_test_set(runs):
    labels = np.arange(600) % 2
    for name, rate in (("v1", 0.02), ("v2", 0.3)):
        runs.add(name, runs.erring(labels, rate) | {"id": [f"{name}-{row}" for row in range(600)]})
    assert runs.digest()["experiments"][0]["status"] == "first"


@pytest.mark.parametrize("choice", [{"tags": ["sweep"]}, {}])
def test_the_run_in_use_is_the_one_to_beat_and_not_newer_runs_of_its_recipe(runs, choice):
    labels = np.arange(1000) % 2
    runs.add("prod", runs.erring(labels, 0.04), params={"model": "crnn", "seed": 0})
    runs.archive.edit("prod", baseline=True)
    for model, rate, seeds in (("crnn", 0.3, 6), ("tcn", 0.12, 2)):
        for seed in range(1, seeds + 1):
            params = {"model": model, "seed": seed}
            runs.add(f"{model}{seed}", runs.erring(labels, rate), params=params, tags=["sweep"])
    found = runs.rank(baseline="@baseline", **choice)
    assert found["baseline"] == "crnn (prod)" and {"baseline_leads", "worse"} & set(found["ship"]["blockers"])


@pytest.mark.parametrize("speakers", [(8, 8, 1), (2, 2, 2)])
def test_folds_with_few_groups_in_a_slice_do_not_void_its_regression(runs, speakers):
    labels, who = np.arange(800) % 2, np.arange(800) // 20
    for fold, count in enumerate(speakers):
        music, luck = who < count, runs.random.random(800)
        kept = {
            "id": np.arange(800) + 800 * fold,
            "who": who + 40 * fold,
            "noise": np.where(music, "music", "no"),
        }
        for model, rates in (("old", np.where(music, 0.03, 0.3)), ("new", np.where(music, 0.6, 0.02))):
            options = {"params": {"model": model, "fold": fold}, "groups": ["who"], "slices": ["noise"]}
            runs.add(f"{model}{fold}", runs.erring(labels, rates, luck) | kept, **options)
    found = runs.rank(folds=True, baseline="old", search=False)
    changes = found["regressions"] if speakers[0] > 4 else found["unconfirmed_regressions"]
    assert "noise=music" in [where for _, where in places(changes)] and not found["ship"]["recommended"]


@pytest.mark.parametrize("kind", ["binary", "multi-class", "multi-label"])
def test_folds_are_searched_together(runs, kind):
    names = {"binary": [0, 1, 0, 1], "multi-class": [*"abcd"], "multi-label": ["a", "a|b", "b", "c"]}[kind]
    codes = np.arange(200) % 4
    for fold in range(6):
        device = runs.random.choice(["phone", "tv", "car", "watch"], 200, p=[0.3, 0.3, 0.25, 0.15])
        for model, rates in (("old", (0.02, 0.3)), ("new", (0.3, 0.05))):
            wrong = runs.random.random(200) < np.where(device == "watch", *rates)
            labels, predictions = (np.take(names, each % 4) for each in (codes, codes + wrong))
            columns = {"id": np.arange(200) + 200 * fold, "label": labels, "prediction": predictions}
            options = {"params": {"model": model, "fold": fold}, "multi_label": kind == "multi-label"}
            runs.add(f"{model}{fold}", columns | {"device": device}, **options)
    found = runs.rank(folds=True, baseline="old")
    assert [where for _, where in places(found["regressions"])] == ["device=watch"]
