"""Own values: figures that are given with a run that has samples."""

from pathlib import Path

import numpy as np
import pytest

import reporter


@pytest.fixture
def timed(fill_archive):
    """The second run is the better classifier, and the slower."""
    fill_archive(
        "record inputs/wake-v1.csv --experiment w --name v1 --value latency_ms=12.5",
        "record inputs/wake-v2.csv --experiment w --name v2 --value latency_ms=31.5",
    )


def prefer(direction):
    Path("reporter.toml").write_text(f'[values]\nlatency_ms = "{direction}"\n')


def test_a_value_is_in_every_form_of_a_report_but_not_among_the_metrics(cli, timed):
    shown = cli("show v2 --json").json
    assert shown["values"] == {"latency_ms": 31.5} and "latency_ms" not in shown["metrics"]
    for lang in ("en", "zh"):
        cli(f"report v2 -o r.html -o r.md --lang {lang}")
        for text in (Path("r.html").read_text(), Path("r.md").read_text(), cli(f"list --lang {lang}").out):
            assert "latency_ms" in text and "31.5" in text
    archive = reporter.Archive()
    assert archive.runs()["latency_ms"].tolist() == [12.5, 31.5]
    assert archive.report("v1").to_frame().loc["latency_ms", "method"] == "reported"


@pytest.mark.parametrize(("direction", "moved"), [(None, None), ("lower", "worse"), ("higher", "better")])
def test_a_change_is_better_or_worse_only_by_the_settings_and_is_never_tested(cli, timed, direction, moved):
    if direction:
        prefer(direction)
    result = cli("compare v1 v2 --json -o c.md").json
    delta = result["deltas"]["latency_ms"]
    assert (delta["delta"], delta["direction"], delta["verdict"], delta["p"]) == (19, moved, None, None)
    assert result["verdict"] == "better"
    assert ("got worse: latency_ms, from 12.5 to 31.5" in Path("c.md").read_text()) == (moved == "worse")


def test_a_value_as_the_primary_metric_gives_no_verdict(cli, timed):
    prefer("lower")
    result = cli("compare v2 v1 --metric latency_ms --json -o c.html").json
    assert (result["primary"], result["verdict"]) == ("latency_ms", "inconclusive")
    assert "untested" in result["ship"]["blockers"]
    assert "latency_ms fell from 31.5 to 12.5" in Path("c.html").read_text()


def test_the_gate_takes_values(cli, timed):
    cli("check v1 --require 'Latency-ms <= 20'")
    assert cli("check v2 --require 'latency_ms <= 20' --json", status=1).json["rules"][0]["value"] == 31.5
    against = "check v2 --baseline v1 --allow-regressions"
    assert "[values]" in cli(f"{against} --tolerate latency_ms=20", status=2).err
    assert "[values]" in cli(f"{against} --metric latency_ms", status=2).err
    prefer("lower")
    cli(f"{against} --tolerate latency_ms=19")
    cli(f"{against} --tolerate latency_ms=18.9 -o gate.xml -o gate.html", status=1)
    cli(f"{against} --metric latency_ms", status=1)
    assert "units" in cli(f"{against} --tolerate latency_ms=10%", status=2).err
    assert "whole run" in cli("check v2 --require 'latency_ms[noise=*] < 50'", status=2).err


def test_a_run_that_lacks_the_value_never_passes(cli, timed):
    cli("record inputs/wake-v2.csv --experiment w --name untimed")
    assert "no metric" in cli("check untimed --require 'latency_ms <= 50'", status=2).err
    prefer("lower")
    cli("check untimed --require 'latency_ms <= 50'", status=1)
    cli("check untimed --baseline v2 --tolerate latency_ms=50", status=1)
    cli("check untimed --baseline untimed --metric latency_ms -o c.html", status=1)
    cli("check v2 --baseline untimed --tolerate latency_ms=50", status=1)


def test_sorting_follows_the_direction_and_says_when_there_is_none(cli, timed):
    def order():
        result = cli("list --sort latency_ms --json").json
        return [entry["run"]["name"] for entry in result["runs"]], len(result["warnings"])

    cli("record inputs/wake-v2.csv --experiment w --name untimed")
    assert order() == (["v1", "v2", "untimed"], 1)
    prefer("higher")
    assert order() == (["v2", "v1", "untimed"], 0)
    assert "latency_ms" in cli("list --sort latency", status=2).err


def test_other_values_make_another_run(cli, timed):
    again = "record inputs/wake-v1.csv --experiment w --name v1 --value"
    assert "already in" in cli(f"{again} latency_ms=12.50").err
    assert "already exists" in cli(f"{again} latency_ms=13", status=2).err


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("--value latency_ms", "NAME=NUMBER"),
        ("--value latency_ms=12ms", "no unit"),
        ("--value x=nan", "finite"),
        ("--value x=1e999", "finite"),
        ("--value =3", "cannot be a name"),
        ("--value 'a<b=3'", "cannot be a name"),
        ("--value x=1 --value X=2", "twice"),
        ("--value F1=0.9", "measured from the samples"),
        ("inputs/wake-v2.csv --value x=1", "one run"),
    ],
)
def test_a_bad_value_is_refused_and_stores_nothing(cli, given, cause):
    assert cause in cli(f"record inputs/tied-scores.csv {given}", status=2).err
    assert not Path("reporter.db").exists()


def test_a_bad_direction_is_explained(cli):
    prefer("smaller")
    assert '"higher" or "lower"' in cli("list", status=2).err


def test_numbers_of_any_type_and_names_as_trackers_write_them():
    values = {"val/loss": np.float32(0.1), "模型 大小": np.int64(7), "{p95}.ms": np.array(2.5)}
    report = reporter.evaluate([0, 1], scores=[0.2, 0.7], values=values)
    assert report.to_dict()["values"] == {"val/loss": 0.1, "模型 大小": 7, "{p95}.ms": 2.5}
    archive = reporter.Archive()
    archive.record(report)
    assert archive.check("evaluation", require=["val/loss < 0.2", "模型 大小 == 7", "{p95}.ms>2"]).passed


def test_a_ranking_shows_values_and_by_one_of_them_names_no_winner(cli, timed):
    usual = cli("rank w --json -o r.md").json
    assert [each["values"] for each in usual["candidates"]] == [{"latency_ms": 31.5}, {"latency_ms": 12.5}]
    assert "31.5" in Path("r.md").read_text()
    assert "[values]" in cli("rank w --metric latency_ms", status=2).err
    prefer("lower")
    cli("record inputs/wake-v2.csv --experiment w --name untimed")
    plain = cli("rank w --metric latency_ms --json -o r.html --lang zh").json
    assert (plain.keys(), plain["winner"], plain["ship"]["recommended"]) == (usual.keys(), None, False)
    standings = [(each["name"], each["reason"]) for each in plain["candidates"]]
    assert standings == [("v1", None), ("v2", "untested"), ("untimed", "undefined")]
    assert reporter.Archive().rank("w", metric="latency_ms").to_frame()["value"].tolist()[:2] == [12.5, 31.5]


@pytest.mark.parametrize(("direction", "best"), [(None, None), ("lower", "v1"), ("higher", "v2")])
def test_a_history_follows_a_value_and_keeps_its_verdict_on_the_samples(cli, timed, direction, best):
    if direction:
        prefer(direction)
    result = cli("history w --metric latency_ms --json -o h.html").json
    assert (result["best"], result["runs"][-1]["delta"]) == (best, 19)
    assert result["against_previous"]["verdict"] == "better"
    cli("digest -o d.md")
    assert ("latency_ms, from 12.5 to 31.5" in Path("d.md").read_text()) == (direction == "lower")


def test_an_amendment_changes_a_value_and_undo_brings_it_back(cli, timed):
    cli("amend v1 --value latency_ms=13")
    assert cli("show v1 --json").json["values"] == {"latency_ms": 13}
    cli("amend v1 --undo")
    assert cli("show v1 --json").json["values"] == {"latency_ms": 12.5}
