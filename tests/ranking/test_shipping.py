"""No winner is named, and nothing recommended, where that cannot be known."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from reporter import InputError


def test_a_leader_that_is_behind_on_one_test_set_is_not_recommended(sweep):
    for model, skills in {"a": (5, 1.5), "b": (1, 2.5)}.items():
        for clips, (name, skill) in enumerate(zip(("quiet", "car"), skills, strict=True)):
            sweep.add(model, sweep.frame(skill, clips=clips), dataset=name.upper() if model == "b" else name)
    found = sweep.rank()
    assert (found["winner"], found["blockers"]) == ("a", ["worse", "regressions", "behind_on_test_set"])
    assert found["text"].startswith("a leads overall, but is behind on car")
    assert [own["standing"] for own in found["candidates"][1]["test_sets"].values()] == ["behind", "leader"]


@pytest.mark.parametrize("repeats", ["one", "seeds", "folds"])
def test_a_regression_against_the_baseline_blocks_the_winner(sweep, repeats):
    for turn in range(1 if repeats == "one" else 4):
        for model, skill in {"old": (0, 3), "new": (6, 1.8)}.items():
            frame = sweep.frame(skill, 300, turn) if repeats == "folds" else sweep.frame(skill, 1200)
            sweep.add(model, frame, slices="noise")
    found = sweep.rank(baseline="old", folds=repeats == "folds")
    assert (found["winner"], found["blockers"]) == ("new", ["regressions"])
    assert {change["where"] for change in found["regressions"]} == {"noise=music"}
    unopposed = sweep.rank(folds=repeats == "folds")
    assert unopposed["blockers"] == ["regressions"]
    assert "new is worse than the runner-up, old, in" in unopposed["text"]


def test_one_unlucky_seed_is_no_regression(sweep):
    for seed, skill in enumerate([(5, 0.5), (4, 4), (4, 4), (4, 4), (4, 4)]):
        sweep.add("new", skill, seed=seed, slices="noise")
    sweep.add("old", (1, 2.6), slices="noise")
    assert sweep.archive.compare("old-6", "new-1").to_dict()["regressions"]
    found = sweep.rank(baseline="old")
    assert found["compared_with"] == "old" and not {"regressions", "single_seed"} & {*found["blockers"]}


def test_the_baseline_is_found_by_a_run_and_despite_a_filter(sweep):
    sweep.add("old", 1, name="shipped", date="2020-01-01")
    sweep.archive.edit("shipped", baseline=True)
    for model in "ab":
        sweep.add(model, 3)
    for reference in ("old", "shipped", "s/shipped", "@baseline"):
        found = sweep.rank(baseline=reference, since="2021-01-01")
        assert (found["baseline"], found["winner"], found["blockers"]) == ("old", None, [])
    leader, second, _ = found["standings"]
    assert sweep.rank(baseline=leader)["blockers"][0] == "baseline_leads"
    assert sweep.rank(baseline=second)["blockers"] == ["inconclusive"]
    with pytest.raises(InputError, match=r"no candidate or run 'odl'\. Did you mean 'old'"):
        sweep.rank(baseline="odl")


def test_a_candidate_that_lacks_a_test_set_is_listed_and_withholds_the_winner(sweep):
    for model, skill, sets in (("a", 3, 3), ("b", 1, 3), ("c", 5, 1)):
        for clips in range(sets):
            sweep.add(model, sweep.frame(skill, clips=clips), dataset=f"set {clips}")
    found = sweep.rank()
    assert found["standings"] == {"a": "leader", "b": "behind", "c": None}
    assert (found["winner"], found["blockers"][0]) == (None, "missing_test_sets")
    assert "c cannot be ranked" in found["text"] and "'set 1', 'set 2'" in found["text"]


def test_a_test_set_that_one_candidate_has_is_not_counted(sweep):
    for model, skill in {"a": 1, "b": 3, "c": 1}.items():
        sweep.add(model, skill, dataset="main")
    sweep.add("a", sweep.frame(6, clips=1), dataset="extra")
    found = sweep.rank()
    assert next(iter(found["standings"])) == "b" and found["winner"] is None
    assert {name: own["counted"] for name, own in found["test_sets"].items()} == {
        "main": True,
        "extra": False,
    }


@pytest.mark.parametrize(("dataset", "code"), [(None, "rank_sets_differ"), ("eval", "rank_name_shared")])
def test_runs_that_cannot_be_paired_are_not_ranked(sweep, dataset, code):
    for clips, (model, skill) in enumerate({"a": 4, "b": 1}.items()):
        sweep.add(model, sweep.frame(skill, clips=clips), dataset=dataset)
    found = sweep.rank(by=None, baseline="a-1")
    assert found["winner"] is None and code in found["codes"]
    assert found["text"].startswith("No winner can be named") and "nothing to set it against" in found["text"]


def test_a_few_missing_samples_are_left_out_for_all(sweep):
    frame = sweep.frame(1)
    sweep.add("a", frame)
    sweep.add("b", 1)
    sweep.add("c", sweep.frame(4)[20:])
    found = sweep.rank()
    assert (found["winner"], found["blockers"]) == ("c", ["samples_differ"])
    value = next(each for each in found["candidates"] if each["name"] == "a")["metrics"]["accuracy"]["value"]
    assert value == approx(((frame["score"] >= 0.5) == frame["label"])[20:].mean())


def test_the_weights_of_one_run_hold_for_all(sweep):
    frame = sweep.frame(1)
    sweep.add("a", 3, weight="voice")
    sweep.add("b", frame)
    found = sweep.rank()
    assert "rank_weights_differ" in found["codes"]
    weighted = np.average((frame["score"] >= 0.5) == frame["label"], weights=frame["voice"])
    assert found["candidates"][1]["metrics"]["accuracy"]["value"] == approx(weighted)


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize(
    "options", [{"metric": "ece"}, {"groups": "noise"}, {"threshold": "far=0.01%", "metric": None}], ids=str
)
def test_with_no_sound_test_there_is_no_winner(sweep, options, seeds):
    for seed in range(seeds):
        sweep.add("a", 5, seed=seed)
        sweep.add("b", 0.5, seed=seed)
    found = sweep.rank(**options)
    assert (found["winner"], found["blockers"], found["candidates"][1]["reason"]) == (
        None,
        ["untested"],
        "untested",
    )
    assert "cannot be tested" in found["text"]


def test_one_run_does_not_win_against_seeds(sweep):
    sweep.add("lucky", 5)
    for seed in range(3):
        sweep.add("steady", 1, seed=seed)
    found = sweep.rank()
    assert (found["winner"], found["blockers"]) == (None, ["single_seed"])


def test_a_looser_threshold_rule_wins_nothing(sweep):
    sweep.add("strict", 2, threshold="far=5%")
    sweep.add("loose", 2, threshold="far=40%")
    found = sweep.rank(metric=None)
    assert (found["primary"], found["winner"], found["blockers"][1]) == ("frr", None, "rules_differ")
    assert sweep.rank(metric=None, threshold="far=5%")["blockers"] == ["inconclusive"]


def test_rows_in_another_order_win_nothing(sweep):
    for model, skill in {"a": 4, "b": 1}.items():
        frame = sweep.frame(skill).rename(columns={"id": "origin"})
        sweep.add(model, frame.sample(frac=1, random_state=skill).sort_values("label"), no_id=True)
    assert sweep.rank()["blockers"] == ["rows_reordered"]


def test_tables_of_counts_win_nothing(sweep, tmp_path):
    for name, right in {"a": 95, "b": 60}.items():
        (tmp_path / f"{name}.csv").write_text(
            f",cat,dog\ncat,{right},{100 - right}\ndog,{100 - right},{right}\n"
        )
        sweep.archive.record(f"{name}.csv", experiment="s", format="confusion")
    found = sweep.rank(by=None)
    assert (found["standings"]["b"], found["winner"], found["blockers"]) == ("behind", None, ["unpaired"])


def test_a_candidate_without_the_metric_is_listed_last(sweep):
    frame = sweep.frame(5)
    sweep.add(
        "a",
        frame.assign(prediction=(frame.pop("score") > 0.5).astype(int)).drop(
            columns="score", errors="ignore"
        ),
    )
    sweep.add("b", 3)
    sweep.add("c", 1)
    found = sweep.rank(metric="auc")
    assert found["standings"] == {"b": "leader", "c": "behind", "a": None} and found["blockers"] == [
        "undefined"
    ]


def test_what_cannot_be_ranked_is_refused_with_its_cause(sweep):
    def refused(message, **options):
        with pytest.raises(InputError, match=message):
            sweep.report(**options)

    sweep.add("a", sweep.frame(2).drop(columns="id"))
    refused("only one run")
    sweep.add("a", sweep.frame(2).drop(columns="id"))
    refused("the same model")
    sweep.add("b", sweep.frame(2).drop(columns="id"))
    refused("Did you mean 'model'", by="modle")
    refused("folds=True needs by=PARAM", by=None, folds=True)
    refused("params={'fold': NUMBER}", folds=True)
    refused("No candidate has fa_per_hour", metric="fa_per_hour")
    refused("Did you mean 'noise'", slices="nois")
    refused("No run of s matches", tags="none")
    sweep.add("c", pd.DataFrame({"label": [*"xyz"], "prediction": [*"xyz"]}))
    refused("is binary and s/c-4 is multi-class")
