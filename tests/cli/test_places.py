"""Places of several columns in rules, and choosing samples."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reporter
from reporter.analysis.selection import Selection, select, select_changed
from reporter.store.store import Store


@pytest.fixture
def frame():
    """Recorded as `run`. It errs more with a low snr on a watch."""
    random, rows = np.random.default_rng(0), 3000
    frame = pd.DataFrame(
        {
            "id": [f"c{row}" for row in range(rows)],
            "label": random.integers(2, size=rows),
            "device": random.choice(["tv", "watch, old", "Car"], rows),
            "snr": random.integers(0, 50, rows),
        }
    )
    gap = np.where((frame["device"] == "watch, old") & frame["snr"].between(10, 19), 0, 3)
    frame["score"] = 1 / (1 + np.exp(-random.normal(gap * (frame["label"] - 0.5))))
    reporter.Archive().record(frame, name="run")
    return frame.assign(right=(frame["score"] >= 0.5) == frame["label"])


def test_a_found_place_can_be_pasted_into_a_rule_and_an_export(cli, frame):
    spot = cli("show run --json").json["weak_spots"][0]
    assert [each["column"] for each in spot["conditions"]] == ["device", "snr"]
    in_brackets = "".join("[{column}={value}]".format(**each) for each in spot["conditions"])
    for place in (f"[{spot['where']}]", in_brackets):
        (rule,) = cli("check run --json --require", f"{spot['metric']}{place} >= 0.9", status=1).json["rules"]
        assert (rule["value"], rule["conditions"]) == (approx(spot["value"]), spot["conditions"])
    cli("export run --errors -o e.csv --where", spot["where"])
    errors = pd.read_csv("e.csv")
    assert len(errors) == spot["errors"]
    assert errors["id"].tolist()[:3] == [example["id"] for example in spot["examples"]]


def test_rules_take_any_range_a_star_and_a_class(cli, frame):
    def values(rule):
        return [each["value"] for each in reporter.Archive().check("run", require=rule).to_dict()["rules"]]

    low = frame[frame["snr"] < 7]
    assert values("accuracy[snr=<7] > 0") == approx([low["right"].mean()])
    assert sorted(values("accuracy[snr=<7][device=*] > 0")) == approx(
        sorted(low.groupby("device")["right"].mean())
    )
    of_class = low[(low["device"] == "Car") & (low["label"] == 0)]
    assert values("recall[class=0][device=car][snr=<7] > 0") == approx([of_class["right"].mean()])
    (rule,) = cli("check run --json --require 'f1[device=tv][snr=>=99] > 0'", status=1).json["rules"]
    assert rule["reason"] == "no_samples"
    assert "has no column 'snt'" in cli("check run --require 'f1[device=tv][snt=1] > 0'", status=2).err


def test_errors_come_most_confident_first_whichever_way_they_went(frame):
    archive, wrong = reporter.Archive(), frame[~frame["right"]]
    errors = archive.samples("run", errors=True)
    assert (
        errors["id"].tolist()
        == wrong.sort_values("score", key=lambda scores: -abs(scores - 0.5))["id"].tolist()
    )
    assert (errors["taken_for"] != errors["label"]).all()
    both = archive.samples("run", where={"device": ["tv", "car"], "snr": "[5, 9)"})
    wanted = frame[frame["device"].isin(["tv", "Car"]) & frame["snr"].between(5, 8)]
    assert set(both["id"]) == set(wanted["id"])
    assert (both["taken_for"] == both["label"]).is_monotonic_increasing
    assert archive.samples("run", where="id=c7")["score"].tolist() == [frame["score"][7]]


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("device", "COLUMN=VALUE"),
        ("devise=tv", "device"),
        ("device=tvs", "no sample of run has device = 'tvs'"),
    ],
)
def test_a_bad_where_names_its_cause(cli, frame, where, cause):
    assert cause in cli(f"export run -o e.csv --where {where}", status=2).err
    assert not Path("e.csv").exists()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_run_without_errors_exports_its_header(cli, suffix):
    reporter.Archive().record(pd.DataFrame({"label": [0, 1], "prediction": [0, 1]}), name="run")
    cli(f"export run --errors -o e.{suffix}")
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet}.get(suffix)
    assert read is None or list(read(f"e.{suffix}").columns) == ["row", "label", "prediction"]


def test_a_selection_agrees_with_the_confusion_table_and_the_comparison(cli, wake):
    store = Store("reporter.db")
    old, new = ((run, store.samples(run)) for run in store.runs("wake"))
    shown = cli("show v2 --json").json
    for actual, row in shown["confusion"].items():
        for predicted, count in row.items():
            assert len(select(*new, Selection(actual=actual, predicted=predicted)).rows) == count
    assert (
        len(select_changed(old, new, Selection(), fixed=False).rows)
        == cli("compare v1 v2 --json").json["broken"]
    )


def test_the_settings_turn_the_search_off_for_reports_and_on_for_the_gate(cli, frame):
    Path("reporter.toml").write_text("[experiments.default]\nsearch = false\ncheck.search = true\n")
    assert cli("show run --json").json["search"] is None
    assert cli("show run --search --json").json["search"]["columns"] == ["device", "snr"]
    assert cli("check run --baseline run --json").json["comparison"]["search"]
    assert cli("check run --baseline run --no-search --json").json["comparison"]["search"] is None
