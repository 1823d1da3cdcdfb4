"""The answer to "Ship it?", and what a test set can show."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reporter


def ship(cli, line):
    found = cli(f"compare {line} --json -o c.md").json["ship"]
    assert (
        ("Yes, on this evidence" in Path("c.md").read_text())
        == found["recommended"]
        == (not found["blockers"])
    )
    return found["blockers"]


def test_a_clear_gain_in_an_auc_near_one_ships(cli):
    cli("record inputs/near-perfect-a.csv inputs/near-perfect-b.csv")
    assert ship(cli, "near-perfect-a near-perfect-b --metric auc") == []
    assert ship(cli, "near-perfect-b near-perfect-a --metric auc")[0] == "worse"


def test_other_data_set_names_block_and_fail_the_gate_unless_allowed(cli):
    cli("record inputs/near-perfect-a.csv --name a --dataset noisy")
    cli("record inputs/near-perfect-b.csv --name b --dataset clean")
    assert ship(cli, "a b --metric auc") == ["datasets_differ"]
    assert "gain is in doubt" in Path("c.md").read_text() and "| Same |" not in Path("c.md").read_text()
    assert "baseline: noisy; candidate: clean" in cli("check b --baseline a --metric auc", status=1).err
    cli("check b --baseline a --metric auc --allow-different-samples")


def test_a_looser_budget_is_no_gain(cli):
    for name, budget in (("a", "2%"), ("b", "8%")):
        cli(f"record inputs/wake-v1.csv --name {name} --threshold far={budget}")
    assert ship(cli, "a b") == ["looser_budget", "rules_differ", "regressions"]
    assert [
        rule["metric"]
        for rule in cli("check b --baseline a --json", status=1).json["rules"]
        if not rule["passed"]
    ] == ["far", None, None]


def test_a_looser_budget_blocks_even_where_its_cost_is_too_small_to_prove():
    archive = reporter.Archive()
    frame = pd.DataFrame({"label": [0] * 996 + [1] * 150 + [0] * 2 + [1] * 50 + [0] * 2 + [1] * 200}).assign(
        score=range(1400)
    )
    frame = pd.concat([frame, pd.DataFrame({"label": 0, "score": range(2000, 2020)})])
    archive.record(frame, name="a", threshold="far=0.02")
    archive.record(frame, name="b", threshold="far=0.024")
    found = archive.compare("a", "b").to_dict()
    assert (found["regressions"], found["ship"]["recommended"]) == ([], False)


def test_a_gain_with_no_fixed_sample_does_not_ship(cli):
    labels = np.tile(list("abc"), 200)
    wrong = np.arange(600) % 4 == 0
    for name, answer in (("a", np.roll(labels, 1)), ("b", "d")):
        frame = pd.DataFrame(
            {"label": [*labels, *"dd"], "prediction": [*np.where(wrong, answer, labels), *"aa"]}
        )
        frame.to_csv(f"{name}.csv", index=False)
    cli("record a.csv b.csv")
    assert ship(cli, "a b --metric weighted_precision") == ["nothing_fixed"]


def test_each_blocker_is_named(cli, wake):
    cli("record inputs/wake-v2-trimmed.csv --experiment wake --name v3")
    cli("record inputs/unrelated-a.csv inputs/unrelated-b.csv")
    assert ship(cli, "v1 v2") == ["regressions"]
    assert ship(cli, "v1 v1") == ["inconclusive"]
    assert ship(cli, "v1 v3") == ["samples_differ"]
    assert ship(cli, "unrelated-a unrelated-b")[0] == "unpaired"


def test_an_inconclusive_verdict_says_what_the_test_set_could_show(cli, wake):
    delta = cli("compare v1 v2 --metric accuracy --detect 0.5% --json").json["deltas"]["accuracy"]
    error = (delta["high"] - delta["low"]) / 2 / 1.959964
    assert delta["detectable"] == approx(2.8 * error + 1 / 3000)
    assert delta["samples_needed"] == approx(3000 * (2.8 * error / 0.005) ** 2, abs=1)
    assert (
        "Showing a change of 0.5 points in accuracy would take about"
        in cli("compare v1 v2 --metric accuracy --detect 0.5%").out
    )
    assert "for this test set to show it reliably" in " ".join(cli("compare v1 v1").out.split())


def test_runs_that_agree_do_not_make_a_small_change_look_cheap(cli, wake):
    assert cli("compare v1 v1 --detect 1% --json").json["deltas"]["accuracy"]["samples_needed"] == approx(
        784, abs=1
    )


@pytest.mark.parametrize("amount", ["0", "-1%", "much", "2"])
def test_a_change_that_cannot_be_is_refused(cli, wake, amount):
    assert "--detect" in cli(f"compare v1 v2 --detect={amount}", status=2).err


def test_history_and_compare_choose_the_same_primary_metric(cli):
    cli("record inputs/margins-a.csv inputs/margins-b.csv --experiment m")
    assert (
        cli("history m --json").json["primary"]
        == cli("compare margins-a margins-b --json").json["primary"]
        == "eer"
    )


def test_the_same_answers_counted_more_kindly_are_no_gain(cli):
    labels = np.resize(["spam", "ham"], 600)
    answers = np.where(np.arange(600) % 5, labels, "cannot say")
    pd.DataFrame({"id": range(600), "label": labels, "prediction": answers}).to_csv("a.csv", index=False)
    cli("record a.csv --name strict --positive spam --unanswered-is-wrong")
    cli("record a.csv --name kind --positive spam")
    assert ship(cli, "strict kind") == ["inconclusive"]


@pytest.mark.parametrize("options", ["", "--unanswered-is-wrong"])
def test_the_same_answers_in_another_case_are_no_gain(cli, options):
    labels = np.resize(["cat", "dog", "fox"], 600)
    answers = np.where(np.arange(600) % 5, labels, np.char.upper(labels))
    pd.DataFrame({"id": range(600), "label": labels, "prediction": answers}).to_csv("a.csv", index=False)
    cli(f"record a.csv --name exact --as-is labels_alike {options}")
    cli(f"record a.csv --name folded --fold-labels {options}")
    assert "spelling_only" in ship(cli, "exact folded")
    assert "--fold-labels" in cli("compare exact folded --lang zh").out
