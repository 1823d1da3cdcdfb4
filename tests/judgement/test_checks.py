"""Each of the five checks, on simulated runs whose truth is known."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import reporter
from reporter.workflows import browsing
from reporter.workflows.workspace import Workspace


def test_a_clear_gain_passes_every_check(team):
    team.pair(*team.detectors(2, 3))
    assert team.blockers() == [] and team.gate()
    checks = team.compare()["ship"]["checks"]
    assert [(check["name"], check["holds"]) for check in checks] == [
        ("sound", True),
        ("like_for_like", True),
        ("better", True),
        ("no_harm", True),
        ("targets", None),
    ]


def test_a_run_in_doubt_blocks_until_its_owner_overrules_the_doubt(team):
    a, b = team.detectors(3, 2)
    team.pair(a.assign(score=1 - a["score"]), b)
    assert team.blockers() == ["doubts"] and not team.gate()
    assert not team.archive.check("e/a", require="recall >= 0").passed
    assert "--as-is low_auc" in " ".join(str(team.archive.compare("a", "b")).split())
    team.archive.amend("e/a", as_is="low_auc")
    assert team.blockers() == []


@pytest.mark.parametrize(("rule", "blockers"), [("far <= 20%", []), ("far <= 1%", ["targets_missed"])])
def test_the_teams_targets_hold_in_every_command(team, rule, blockers):
    Path("reporter.toml").write_text(f'[experiments.e.check]\nrequire = ["{rule}"]\n')
    team.archive = reporter.Archive()
    team.pair(*team.detectors(2, 3))
    assert team.blockers() == blockers and team.gate() == (not blockers)


def test_a_target_that_does_not_fit_the_run_is_not_met(team):
    Path("reporter.toml").write_text('[experiments.e.check]\nrequire = ["recall[room=*] >= 50%"]\n')
    team.archive = reporter.Archive()
    team.pair(*team.detectors(2, 3))
    assert team.compare()["ship"]["blockers"] == ["targets_missed"]
    with pytest.raises(reporter.InputError, match="room"):
        team.gate()


def tried(team, fixed, broken):
    labels = np.tile([0, 1], 500)
    wrong = np.r_[team.random.permutation(150)[fixed:], 150 + team.random.permutation(850)[:broken]]
    return team.table(labels, prediction=np.where(np.isin(np.arange(1000), wrong), 1 - labels, labels))


def test_a_gain_must_allow_for_the_different_models_tried(team):
    team.pair(tried(team, 0, 0), tried(team, 63, 37))
    team.archive.edit("e/a", baseline=True)
    repeat = tried(team, 50, 50)
    for each in range(4):
        team.record(f"again{each}", repeat, params={"note": each})
    team.record("elsewhere", tried(team, 50, 50).assign(id=lambda table: "x" + table["id"]))
    assert [team.compare()["ship"][key] for key in ("tries", "recommended")] == [2, True]
    for each in range(6):
        team.record(f"t{each}", tried(team, 50, 50))
    found = team.compare()
    assert (found["verdict"], found["ship"]["tries"], found["ship"]["blockers"]) == (
        "better",
        8,
        ["lucky_try"],
    )
    assert team.gate() and not team.archive.rank("e", tags=[]).to_dict()["ship"]["recommended"]


def test_the_best_of_many_is_not_called_ahead_of_the_latest_by_luck(team):
    team.record("best", tried(team, 63, 37))
    for each in range(7):
        team.record(f"t{each}", tried(team, 30, 60))
    team.record("latest", tried(team, 0, 0))
    assert team.archive.compare("latest", "best").to_dict()["verdict"] == "better"
    history = team.archive.history("e").to_dict()
    assert (history["best"], history["tied_with_best"]) == ("best", ["latest"])


@pytest.mark.parametrize("columns", [["id", "label", "score"], ["label", "score"]], ids=["ids", "no ids"])
def test_a_grown_test_set_is_judged_on_the_shared_samples(team, columns):
    a, b = (each[columns] for each in team.detectors(2, 3, rows=2400))
    team.pair(a[:800], b)
    assert team.blockers() == [] and team.gate()
    added = team.compare()["new_samples"]
    assert added["samples"] == 1600
    assert added["metrics"]["accuracy"]["value"] == ((b["score"] >= 0.5) == b["label"])[800:].mean()


def test_a_candidate_that_lacks_samples_does_not_ship(team):
    a, b = team.detectors(2, 3)
    team.pair(a, b[:700])
    assert team.blockers() == ["samples_differ"] and not team.gate()
    assert not team.archive.check("e/b", require="recall > 50%").passed
    assert team.archive.check("e/b", require="recall > 50%", allow_different_samples=True).passed
    team.record("c", b[1:])
    assert team.archive.check("e/c", require="recall > 50%").passed


def test_a_collapse_on_any_test_set_is_a_regression(team):
    (car_worse, car_better), (home_worse, home_better) = team.detectors(1, 3), team.detectors(2, 3)
    team.record("a-car", car_better[:800], dataset="car")
    team.record("b-car", car_worse, dataset="car")
    team.record("a-home", home_worse, dataset="home")
    team.record("b-home", home_better, dataset="home")
    history = team.archive.history("e")
    assert (
        history.to_dict()["status"]
        == team.archive.digest().to_dict()["experiments"][0]["status"]
        == "regression"
    )
    assert "On the test set car, b-car is worse" in " ".join(str(history).split())
    assert "trouble on another test set" in team.archive.site("site").read_text()


@pytest.mark.parametrize(("column", "blockers"), [("sentence", ["content_differs"]), ("explanation", [])])
def test_the_same_ids_with_other_texts_are_other_samples(team, column, blockers):
    a, b = team.detectors(2, 3)
    team.pair(a.assign(**{column: "a hard one " + a["id"]}), b.assign(**{column: "an easy one " + b["id"]}))
    assert team.blockers() == blockers and team.gate() == (not blockers)


def test_a_gain_must_hold_under_each_runs_weights(team):
    labels = np.repeat([1, 0], 500)
    a, b = labels.copy(), labels.copy()
    a[:90], a[500:502], b[:40], b[502:507] = 0, 1, 0, 1
    team.record("a", team.table(labels, prediction=a, w=np.where(labels, 1, 100)), weight="w")
    team.record("b", team.table(labels, prediction=b, w=1), weight="w")
    assert team.blockers() == ["settings_decide"] and not team.gate()


def test_trading_light_errors_for_heavy_ones_fails_the_gate_even_unproven(team):
    labels = np.repeat([1, 0], 500)
    a, b = labels.copy(), labels.copy()
    a[:90], a[500:502], b[:40], b[502:508] = 0, 1, 0, 1
    team.pair(
        *(team.table(labels, prediction=each, w=np.where(labels, 1, 100)) for each in (a, b)), weight="w"
    )
    assert team.compare()["ship"]["blockers"] == ["unproven_loss", "inconclusive"]
    assert not team.gate() and team.gate(tolerate={"f1": 0.5})


@pytest.mark.parametrize("digits", [1, 6])
def test_a_threshold_tuned_on_most_of_the_test_set_is_no_gain(team, digits):
    (dev, fresh), (a, b) = ([each.round(digits) for each in team.detectors(2, 3)] for _ in range(2))
    seen = {"kept": b, "renamed": b.assign(id="dev" + b["id"]), "unnamed": b.drop(columns="id")}
    origins = {"a": dev.assign(id="d" + dev["id"]), "fresh": fresh.drop(columns="id")}
    for name, frame in (origins | {name: frame[100:] for name, frame in seen.items()}).items():
        team.record(name, frame, experiment="dev", threshold="f1")
        team.record(name, a if name == "a" else b, threshold_from=f"dev/{name}")
    found = {
        name: team.archive.compare("e/a", f"e/{name}").to_dict()["ship"]["blockers"]
        for name in (*seen, "fresh")
    }
    assert found == {name: ["tuned_on_test_set"] for name in seen} | {"fresh": []}


def test_a_budget_from_another_run_is_carried_along(team):
    for name, dev, test in zip("ab", team.detectors(2, 3), team.detectors(2, 3), strict=True):
        team.record(name, dev.assign(id="d" + dev["id"]), experiment="dev", threshold="far=10%")
        team.record(name, test, threshold_from=f"dev/{name}")
    assert team.blockers() == []
    assert team.compare()["primary"] == team.archive.history("e").to_dict()["primary"] == "frr"
    assert "that budget" in " ".join(str(team.archive.compare("e/a", "e/b")).split())


def test_a_metric_that_the_rule_pins_gives_way(team):
    team.pair(*team.detectors(3, 2), threshold="far=5%")
    found = team.compare(metric="far")
    assert (found["primary"], found["verdict"]) == ("frr", "worse")
    assert "metric_pinned" in [warning["code"] for warning in found["warnings"]]
    assert team.archive.rank("e", metric="far").to_dict()["primary"] == "frr"


@pytest.mark.parametrize("rule", ["far <= 5%", "specificity >= 90%", "far <= 1"])
def test_a_gate_that_no_model_can_fail_is_refused(team, rule):
    team.record("a", *team.detectors(2), threshold="far=5%")
    with pytest.raises(reporter.InputError, match=r"any model would pass|no run can fail"):
        team.archive.check("a", require=rule)


def test_errors_sent_to_a_class_with_no_samples_are_no_gain(team):
    labels, names = team.random.integers(3, size=1500), np.array(["cat", "dog", "fox", "other"])
    is_wrong = team.random.permutation(1500) < 300
    frames = []
    for said in (np.where(is_wrong, (labels + 1) % 3, labels), np.where(np.roll(is_wrong, 1), 3, labels)):
        scores = {f"p_{name}": np.where(said == code, 0.7, 0.1) for code, name in enumerate(names)}
        frames.append(team.table(names[labels], **scores))
    team.pair(*frames)
    assert team.blockers() == ["empty_class"]


@pytest.mark.parametrize("slices", [["language"], []], ids=["named", "found"])
def test_a_few_speakers_who_are_never_heard_fail_the_gate(team, slices):
    speaker = np.arange(2400) // 40
    a, b = team.detectors(2, 3.5, rows=2400, speaker=speaker, language=np.where(speaker < 3, "zh", "en"))
    team.pair(a, b.assign(score=np.where(speaker < 3, 0.01, b["score"])), groups="speaker", slices=slices)
    assert team.blockers() == ["unconfirmed_regressions"] and not team.gate()
    assert team.gate(allow_regressions=True)


@pytest.mark.parametrize("slices", [["noise"], []], ids=["named", "found"])
def test_blanking_a_column_hides_no_regression(team, slices):
    noise = np.where(np.arange(2400) % 8, "quiet", "music")
    a, b = team.detectors(2.4, np.where(noise == "music", 0.5, 4), rows=2400, noise=noise)
    team.pair(a, b.assign(noise="unknown"), slices=slices)
    assert team.blockers() == ["regressions"] and not team.gate()


def test_an_error_rate_is_watched_whatever_the_primary_metric(team):
    a, b = team.detectors(2, 3)
    team.pair(a, b.assign(score=expit(np.log(b["score"] / (1 - b["score"])) - 4)))
    found = team.compare(metric="auc")
    assert (found["verdict"], [each["metric"] for each in found["regressions"]]) == ("better", ["frr"])
    assert not team.gate(metric="auc") and team.gate(metric="auc", tolerate={"recall": 0.9})


def test_a_place_that_stood_still_is_named(team):
    noise = np.where(np.arange(4000) % 4, "quiet", "car")
    team.pair(*team.detectors(1.5, np.where(noise == "car", 1.5, 4), rows=4000, noise=noise), slices="noise")
    found = team.compare()
    assert found["ship"]["recommended"] and {each["where"] for each in found["stood_still"]} == {"noise=car"}
    assert "did not reach everywhere: with noise = car" in " ".join(
        str(team.archive.compare("a", "b")).split()
    )


def test_seeds_that_each_break_another_place_are_a_regression(team):
    room = np.arange(3000) % 10
    skills = [np.where(room == seed, 0, 4.5) for seed in range(3)]
    for place, frame in enumerate(team.detectors(2, 2, 2, *skills, rows=3000, room=room)):
        params = {"model": "new" if place > 2 else "old", "seed": place % 3}
        team.record(f"r{place}", frame, params=params, slices="room")
    assert team.archive.rank("e", by="model", baseline="old").to_dict()["ship"]["blockers"] == ["regressions"]


def test_a_parameter_that_takes_turns_over_other_samples_makes_folds(team):
    for model, frame in zip("ab", team.detectors(2, 3), strict=True):
        for split in range(4):
            team.record(f"{model}{split}", frame[split::4], params={"model": model, "split": split})
    assert team.archive.rank("e", by="model").to_dict()["folds"]


def test_a_marked_baseline_on_another_test_set_keeps_the_winner_from_shipping(team):
    (old,) = team.detectors(2)
    team.record("old", old.assign(id="x" + old["id"]))
    team.archive.edit("old", baseline=True)
    team.pair(*team.detectors(2, 3), tags="sweep")
    found = team.archive.rank("e", tags="sweep").to_dict()
    assert (found["winner"], found["ship"]["blockers"]) == ("b", ["baseline_elsewhere"])


def test_a_site_keeps_no_answer_that_a_later_try_or_target_has_changed(team):
    def answer():
        reporter.Archive().site("site")
        return "Yes, on this evidence" in Path("site/experiments/e/changes/b.html").read_text()

    team.pair(tried(team, 0, 0), tried(team, 61, 39))
    assert answer()
    Path("reporter.toml").write_text('[experiments.e.check]\nrequire = ["far <= 1%"]\n')
    assert not answer()
    Path("reporter.toml").unlink()
    team.record("c", tried(team, 50, 50))
    assert not answer()


def test_the_search_finds_harm_that_lies_in_heavy_samples(team):
    labels, (place, weight, luck, fresh) = np.arange(2000) % 2, team.random.random((4, 2000))
    columns = {"noise": np.where(place < 0.2, "music", "quiet"), "w": np.where(weight < 0.3, 10, 1)}
    wrong = luck < 0.3, np.where((place < 0.2) & (weight < 0.3), fresh < 0.9, luck < 0.03)
    team.pair(*(team.table(labels, prediction=labels ^ each, **columns) for each in wrong), weight="w")
    assert [each["where"] for each in team.compare()["found_regressions"]] == ["noise=music"]


def test_correcting_its_disputes_gets_no_worse_model_through_the_gate(team):
    labels = np.arange(2000) % 2
    a, b = (labels ^ (team.random.random(2000) < rate) for rate in (0.1, 0.16))
    team.pair(team.table(labels, prediction=a), team.table(labels, prediction=b))
    team.archive.amend(["e/a", "e/b"], labels_file=team.table(b)[b != labels][:70])
    assert "labels_decide" in team.compare()["ship"]["blockers"] and not team.gate()


def test_equal_parameters_do_not_part_a_grown_test_set(team):
    worse, better = team.detectors(1, 3)
    team.pair(better[:600], worse, params={"model": "bert"})
    assert team.archive.digest().to_dict()["experiments"][0]["status"] == "regression"


def test_a_digest_says_better_only_of_a_run_that_met_the_marked_baseline(team):
    (old,) = team.detectors(4)
    team.record("old", old.assign(id="x" + old["id"]))
    team.archive.edit("old", baseline=True)
    team.pair(*team.detectors(2, 3))
    assert team.archive.digest().to_dict()["experiments"][0]["status"] == "doubtful"


@pytest.mark.parametrize("cut", [{"last": 3}, {"since": "2026-07-02"}], ids=str)
def test_a_filter_hides_no_fall_of_a_listed_run(team, cut, monkeypatch):
    fallen, earlier = (each.assign(id="car" + each["id"]) for each in team.detectors(1, 3))
    frames = earlier[:900], fallen, *team.detectors(2, 3)
    for day, (name, frame) in enumerate(zip(("car1", "car2", "a", "b"), frames, strict=True), start=1):
        team.record(name, frame, date=f"2026-07-0{day}")
    history = team.archive.history("e", **cut)
    assert history.to_dict()["status"] == "regression" and len(history.to_dict()["runs"]) == 3
    assert "car2 is worse" in " ".join(str(history).split())
    monkeypatch.setattr(browsing, "_RECENT", 3)
    workspace = Workspace(None)
    assert browsing.standing(workspace, browsing.recent(workspace, "e")).status == "regression"


def test_a_run_that_only_recovers_from_a_dip_is_held_back(team):
    for name, frame in zip(("good", "a", "b"), team.detectors(4, 1, 2.5), strict=True):
        team.record(name, frame, date="2026-07-01" if name != "b" else None)
    history, digest = team.archive.history("e"), team.archive.digest()
    assert history.to_dict()["status"] == digest.to_dict()["experiments"][0]["status"] == "doubtful"
    assert all("good is clearly ahead of" in " ".join(str(each).split()) for each in (history, digest))
    team.archive.edit("a", baseline=True)
    assert team.archive.history("e").to_dict()["status"] == "better"


def test_the_same_scores_at_another_threshold_are_called_so(team):
    (frame,) = team.detectors(3)
    team.record("a", frame, threshold=0.95)
    team.record("b", frame, threshold=0.5)
    page = team.archive.compare("a", "b").worded(brief=True).save("page.md").read_text()
    assert "only its threshold differs" in page
