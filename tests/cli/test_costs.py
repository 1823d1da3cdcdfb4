"""Costs and prevalence, from the command line to the page."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reporter

PRICES = "--cost miss=50 --cost false_accept=1"


def payments(seed=0, size=4000, skill=2.5):
    random = np.random.default_rng(7)
    label, region = (random.random(size) < 0.08).astype(int), random.choice(["north", "south"], size)
    noise = 0.9 * random.normal(size=size) + 0.44 * np.random.default_rng(seed).normal(size=size)
    score = (1 / (1 + np.exp(-2 * (skill * label + noise - 2.3)))).round(5)
    return pd.DataFrame({"id": range(size), "label": label, "score": score, "region": region})


@pytest.fixture
def frame():
    made = payments()
    made.to_csv("a.csv", index=False)
    return made


def value(document, key):
    return document["metrics"][key]["value"]


def test_a_prevalence_moves_what_depends_on_it_and_nothing_else(cli, frame):
    plain = cli("record a.csv --json").json
    found = cli(f"show a {PRICES} --prevalence 0.5% --slice region --json").json
    label, said = frame["label"], frame["score"] >= 0.5
    weights = np.where(label, 0.005 / label.mean(), 0.995 / (1 - label.mean()))
    costs = 50 * (label & ~said) + (said & (label == 0))
    assert value(found, "cost") == pytest.approx(np.average(costs, weights=weights))
    for key, score in (
        ("precision", metrics.precision_score),
        ("f1", metrics.f1_score),
        ("mcc", metrics.matthews_corrcoef),
    ):
        assert value(found, key) == pytest.approx(score(label, said, sample_weight=weights))
    expected = metrics.average_precision_score(label, frame["score"], sample_weight=weights)
    assert value(found, "average_precision") == pytest.approx(expected)
    assert all(found["metrics"][key] == plain["metrics"][key] for key in ("far", "frr", "eer", "auc"))
    north = frame["region"] == "north"
    assert value(found["slices"][0], "cost") == pytest.approx(
        np.average(costs[north], weights=weights[north])
    )
    assert (found["p_target"], found["no_model"]) == (0.005, {"answer": "0", "cost": pytest.approx(0.25)})
    assert cli("show a --prevalence 0.5% --p-target 0.01 --json").json["p_target"] == 0.01


def test_the_cheapest_threshold_is_cross_fitted_whatever_the_order_of_the_rows(frame):
    def at_cheapest(rows):
        return reporter.evaluate(
            rows["label"], scores=rows["score"], costs={"miss": 50}, threshold="cost"
        ).to_dict()

    found, cuts = at_cheapest(frame), np.sort(frame["score"].unique())[::-1]
    said, label = frame["score"].to_numpy() >= cuts[:, None], frame["label"].to_numpy() == 1
    costs = 50 * (label & ~said).sum(axis=1) + (said & ~label).sum(axis=1)
    assert found["threshold"] == cuts[costs.argmin()]
    cost = found["metrics"]["cost"]
    assert cost["low"] < costs.min() / len(frame) < cost["value"] < cost["high"]
    assert at_cheapest(frame.sample(frac=1, random_state=1))["metrics"]["cost"] == cost


def test_the_precision_rule_gives_the_most_recall_that_meets_it(cli, frame):
    precision, recall, _ = metrics.precision_recall_curve(frame["label"], frame["score"])
    found = cli("record a.csv --threshold precision=80% --json").json
    assert value(found, "recall") == pytest.approx(recall[precision >= 0.8].max())
    assert value(cli("show a --prevalence 2% --json").json, "precision") >= 0.8


def test_a_cheaper_threshold_ships_over_a_run_that_had_no_costs(cli, frame):
    cli("record a.csv --name old --slice region")
    cli(f"record a.csv --name new --slice region --threshold 0.1 {PRICES}")
    found = cli("compare old new --json -o c.html").json
    assert (found["primary"], found["ship"]["recommended"]) == ("cost", True)
    assert found["deltas"]["far"]["verdict"] == "worse"
    even = found["winning_prices"]["least_miss"]
    assert cli(f"compare old new --cost miss={even} --json").json["deltas"]["cost"]["delta"] == pytest.approx(
        0
    )
    assert "new stays the cheaper as long as a miss costs more than" in Path("c.html").read_text()
    history = cli("history default --json -o h.html").json
    assert value(history["runs"][0], "cost") == found["deltas"]["cost"]["baseline"]
    assert cli("rank default --json -o r.html").json["winner"] == "new"


def test_lower_prices_are_no_gain(cli, frame):
    cli(f"record a.csv --name old {PRICES}")
    cli("record a.csv --name new --cost miss=2")
    assert cli("compare old new --json").json["deltas"]["cost"]["delta"] == 0
    assert cli("history default --json").json["runs"][-1]["delta"] == 0


@pytest.mark.parametrize(("option", "key"), [("--slice region", "regressions"), ("", "found_regressions")])
def test_a_place_whose_cost_rose_is_a_regression(cli, frame, option, key):
    broken = payments(seed=1, skill=3.5)
    broken.loc[(broken["region"] == "north") & (broken["label"] == 1), "score"] = 0.01
    broken.to_csv("b.csv", index=False)
    cli(f"record a.csv b.csv {PRICES} {option}")
    found = cli("compare a b --json -o c.html").json
    assert ("cost", "region=north") in [(each["metric"], each["where"]) for each in found[key]]


def test_groups_and_weights_reach_the_cost(cli, frame):
    frame.assign(shop=frame["id"] % 40, share=1 + 4 * (frame["label"] == 0)).to_csv("w.csv", index=False)
    found = cli(f"record w.csv {PRICES} --group shop --weight share --json -o w.html").json
    counts = found["counts"]
    whole = counts["tp"] + counts["fn"] + 5 * (counts["fp"] + counts["tn"])
    assert value(found, "cost") == pytest.approx((50 * counts["fn"] + 5 * counts["fp"]) / whole)
    assert found["metrics"]["cost"]["method"] == "group_jackknife"
    same = cli("compare w w --threshold cost --prevalence 1% --json -o c.html").json
    assert (same["verdict"], same["deltas"]["cost"]["test"]) == ("inconclusive", "cross_fitted")


def test_several_classes_have_a_price_for_each_confusion():
    report = reporter.evaluate(list("aaabbc"), predictions=list("abbbcc"), costs={"a:b": 5})
    assert value(report.to_dict(), "cost") == pytest.approx(11 / 6)
    assert report.to_dict()["no_model"] == {"answer": "a", "cost": 0.5}
    assert "5 for taking “a” for “b”" in report.save("r.html").read_text()


def test_a_stream_prices_its_recordings():
    frames = [[0.1, 0.9], [0.2, 0.3], [0.6, 0.1], [0.1, 0.1]]
    report = reporter.evaluate([1, 1, 0, 0], frames=frames, durations=[2] * 4, costs={"miss": 7})
    assert value(report.to_dict(), "cost") == 2
    assert 'id="figure-cost"' in report.save("r.html").read_text()


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("a.csv --cost miss=-1", "a number of 0 or more"),
        ("a.csv --cost miss=nan", "a number of 0 or more"),
        ("a.csv --cost miss=0 --cost false_accept=0", "if no error costs anything"),
        ("a.csv --cost miss=1 --cost miss=2", "given twice"),
        ("a.csv --cost 50", "must be ERROR=AMOUNT"),
        ("a.csv --cost mis=50", "the errors are miss and false_accept"),
        ("a.csv --cost 1:0=50", "this run is binary"),
        ("a.csv --prevalence 100%", "under 100%"),
        ("a.csv --prevalence 0", "above 0"),
        ("a.csv --threshold cost", "needs a binary run and the cost"),
        ("a.csv --threshold precision=80", "out of range"),
        ("inputs/fruit-a.csv --cost pair:apple=2", "no class 'pair'"),
        ("inputs/fruit-a.csv --cost apple:apple=2", "a right answer"),
        ("inputs/fruit-a.csv --cost miss=2", "is for a binary run"),
        ("inputs/fruit-a.csv --prevalence 1%", "one positive class"),
        ("inputs/tags.jsonl --multi-label --cost miss=2", "multi-label"),
    ],
)
def test_bad_costs_and_shares_are_refused(cli, frame, line, problem):
    assert problem in cli(f"record {line}", status=2).err
    assert not Path("reporter.db").exists()


def test_costs_are_settings_and_can_be_amended(cli, frame):
    Path("reporter.toml").write_text(
        'cost_unit = "€"\n[experiments.default]\ncosts = {miss = 400}\nprevalence = "0.5%"\n'
    )
    assert "A miss costs €400, and a false alarm €1." in " ".join(cli("record a.csv").out.split())
    found = cli("amend a --cost miss=9 --prevalence 2% --json").json
    assert (found["costs"], found["p_target"]) == ({"false_accept": 1, "miss": 9}, 0.02)


def test_an_own_value_named_cost_does_not_pass_for_the_metric(cli, frame):
    found = cli("record a.csv --value cost=12 --json").json
    assert (found["values"], value(found, "cost")) == ({"reported_cost": 12}, None)
    cli("check a --require 'cost <= 15'")
    cli("check a --require 'cost <= 10'", status=1)
