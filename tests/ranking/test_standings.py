"""Who leads, who is tied, and the tests behind that."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmarks.simulation import ranking as simulation
from reporter.stats import repeats


def gap(found, place=1):
    return found["candidates"][place]["against_leader"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "auc"},
        {"metric": "eer"},
        {"metric": None, "threshold": "far=5%"},
        {"groups": "voice"},
        {"weight": "voice"},
    ],
    ids=str,
)
def test_two_runs_get_the_test_of_a_comparison(sweep, options):
    sweep.add("a", 2.6, name="a")
    sweep.add("b", sweep.frame(2).sample(frac=1, random_state=0), name="b")
    found = sweep.rank(by=None, **options)
    compared = sweep.archive.compare("a", "b", **{"metric": "accuracy", **options}).to_dict()
    delta = compared["deltas"][found["primary"]]
    assert found["primary"] == compared["primary"]
    assert gap(found) == approx({name: delta[name] for name in gap(found)})
    assert (found["winner"] == "a") == (delta["verdict"] == "worse")


def test_more_candidates_need_a_clearer_lead_and_stretch_the_leaders_interval(sweep):
    alone = {name: sweep.add(name, 2).metrics["accuracy"] for name in "abcde"}
    sweep.add("f", 0.5)
    found = sweep.rank()
    leader = found["candidates"][0]
    assert list(found["standings"].values()) == ["leader", *["tied"] * 4, "behind"]
    assert (found["winner"], found["blockers"], found["level"]) == (None, ["inconclusive"], 0.02)
    assert found["flattery"] > 0.005
    assert leader["metrics"]["accuracy"]["low"] == approx(alone[leader["name"]].low - found["flattery"])
    assert "5 of 6 candidates are tied for first" in found["text"]


def test_lower_is_better_for_an_error_rate(sweep):
    sweep.add("weak", 1)
    sweep.add("strong", 3)
    found = sweep.rank(metric="eer")
    assert (found["winner"], found["ship"]["recommended"]) == ("strong", True)
    assert gap(found)["delta"] > 0


def test_a_lead_within_the_luck_of_seeds_is_a_tie(sweep):
    values = {"a": [], "b": []}
    for model, skills in {"a": (1, 2.5, 4), "b": (0.5, 1.5, 3)}.items():
        for seed, skill in enumerate(skills):
            values[model].append(sweep.add(model, skill, seed=seed).metrics["accuracy"].value)
    found = sweep.rank()
    assert found["standings"] == {"a": "leader", "b": "tied"}
    assert found["candidates"][0]["repeats"] == values["a"]
    assert found["candidates"][0]["metrics"]["accuracy"]["value"] == approx(np.mean(values["a"]))
    # The seeds make nearly all of the doubt here.
    assert gap(found)["p"] == approx(stats.ttest_ind(*values.values(), equal_var=False).pvalue, rel=0.03)
    assert "more seeds" in found["text"]
    assert "rank_seeds_apart" in sweep.rank(by=None)["codes"]


@pytest.mark.parametrize(
    "options", [{}, {"groups": "voice"}, {"threshold": "far=10%", "metric": "frr"}], ids=str
)
def test_seeds_that_agree_leave_the_doubt_of_the_samples(sweep, options):
    for model, skill in {"a": 2.3, "b": 2}.items():
        frame = sweep.frame(skill)
        for seed in range(3):
            sweep.add(model, frame, seed=seed, name=f"{model}{seed}")
    found = sweep.rank(**options)
    alone = sweep.archive.compare("a0", "b0", **{"metric": "accuracy", **options}).to_dict()["deltas"][
        found["primary"]
    ]
    assert gap(found)["high"] - gap(found)["low"] == approx(alone["high"] - alone["low"], rel=0.02)


@pytest.mark.parametrize(("clips", "narrowing"), [((0, 0, 0), 1), ((0, 1, 2), math.sqrt(3))])
def test_test_sets_add_evidence_only_with_new_samples(sweep, clips, narrowing):
    for model, skill in {"a": 2.3, "b": 2}.items():
        frame = sweep.frame(skill)
        for number, prefix in enumerate(clips):
            remix = frame.assign(id=f"{prefix}" + frame["id"]).sample(frac=1, random_state=number)
            sweep.add(model, remix, dataset=f"set {number}")
    second = sweep.rank()["candidates"][1]
    overall, one = second["against_leader"], second["test_sets"]["set 0"]["against_leader"]
    assert (overall["high"] - overall["low"]) * narrowing == approx(one["high"] - one["low"], rel=0.01)


def test_a_speaker_in_two_test_sets_is_one_draw(sweep):
    for model, skill in {"a": 2.3, "b": 2}.items():
        frame = sweep.frame(skill)
        for name in ("near", "far"):
            sweep.add(model, frame.assign(id=name + frame["id"]), dataset=name, groups="voice")
    second = sweep.rank()["candidates"][1]
    overall, one = second["against_leader"], second["test_sets"]["far"]["against_leader"]
    assert (overall["low"], overall["high"]) == approx((one["low"], one["high"]), abs=1e-4)


@pytest.mark.parametrize("named", [True, False])
def test_a_seeds_luck_does_not_average_out_over_test_sets(sweep, named):
    for model, skills in {"a": (1.5, 2.5, 3.5), "b": (0.5, 1.5, 2.5)}.items():
        for clips in range(3):
            for seed in np.roll(range(3), clips).tolist():
                frame = sweep.frame(skills[seed], clips=clips)
                sweep.add(model, frame, seed=seed if named else None, dataset=f"set {clips}")
    found = sweep.rank()
    assert found["standings"] == {"a": "leader", "b": "tied"} and gap(found)["p"] > 0.2
    assert len(found["candidates"][0]["repeats"]) == 3 * named


@pytest.mark.parametrize("dataset", [None, "iris", "fold {}"])
def test_folds_get_nadeau_and_bengios_test(sweep, dataset):
    values = {"a": [], "b": []}
    for fold, skill in enumerate((2, 4, 2.5, 3.5, 3)):
        for model, own in {"a": skill, "b": 2}.items():
            run = sweep.add(model, sweep.frame(own, 300, fold), dataset=dataset and dataset.format(fold))
            values[model].append(run.metrics["accuracy"].value)
    found, deltas = sweep.rank(folds=True), np.subtract(values["b"], values["a"])
    t = deltas.mean() / math.sqrt(deltas.var(ddof=1) * (1 / 5 + 1 / 4))
    assert (gap(found)["test"], gap(found)["p"]) == ("nadeau_bengio", approx(2 * stats.t.sf(abs(t), 4)))
    assert found["test_sets"] == {
        "iris" if dataset == "iris" else "folds": {"samples": 1500, "groups": None, "counted": True}
    }


@pytest.mark.parametrize("dataset", [None, "iris"])
def test_folds_that_are_not_called_so_win_nothing(sweep, dataset):
    for fold in range(2):
        for model, skill in {"a": 4, "b": 1}.items():
            sweep.add(model, sweep.frame(skill, 100, fold), dataset=dataset, fold=None if dataset else fold)
    found = sweep.rank()
    assert (found["winner"], found["blockers"]) == (None, ["maybe_folds"])


def test_numbered_folds_are_told_apart_though_their_labels_are_the_same(sweep):
    for fold in range(3):
        for model, skill in {"a": 4, "b": 1}.items():
            sweep.add(model, sweep.frame(skill, 100).drop(columns="id"), fold=fold, label="label")
    assert sweep.rank(folds=True)["test_sets"]["folds"]["samples"] == 300


@pytest.mark.parametrize(("speakers", "winner"), [("own", "a"), ("shared", None)])
def test_folds_of_one_speaker_are_tested_only_if_the_speakers_differ(sweep, speakers, winner):
    for fold in range(6):
        for model, skill in {"a": 4, "b": 1}.items():
            frame = sweep.frame(skill, 100, fold).assign(voice=fold if speakers == "own" else fold % 2)
            sweep.add(model, frame, groups="voice")
    found = sweep.rank(folds=True)
    assert found["winner"] == winner
    assert ("too_few_groups" in found["codes"]) == (winner is None)


def test_satterthwaite_and_the_flattery_of_the_best():
    first, second = [1, 2, 4, 8], [3, 3.5, 5]
    noise = repeats.independent(map(repeats.of_seeds, (first, second)))
    assert noise.freedom == approx(stats.ttest_ind(first, second, equal_var=False).df)
    best_of_ten = np.random.default_rng(0).normal(size=(20_000, 10)).max(axis=1).mean()
    assert repeats.flattery([2.0] * 9) == approx(best_of_ten, abs=0.03)


@pytest.mark.parametrize("part", simulation.PARTS)
def test_the_simulation_runs(part):
    table, _ = simulation.PARTS[part](1, 0)
    assert all(f"| {field.name} |" in table for field in simulation.FIELDS[part])
