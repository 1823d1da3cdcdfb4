"""Groups and weights from the command line and Python, and what is said about them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reporter


def codes(finished):
    return [warning["code"] for warning in finished.json["warnings"]]


def test_groups_are_found_kept_and_can_be_given_for_an_old_run(cli):
    plain = cli("record inputs/speakers.csv --name plain --no-group --json")
    grouped = cli("record inputs/speakers.csv --name grouped --group Speaker --json")
    assert grouped.json["sampling"] == {"groups": 30, "group_columns": ["speaker"], "weight_column": None}
    assert codes(grouped) == []
    narrow, wide = (each.json["metrics"]["accuracy"] for each in (plain, grouped))
    assert wide["high"] - wide["low"] > 2 * (narrow["high"] - narrow["low"])
    assert cli("show plain --group speaker --json").json["metrics"] == grouped.json["metrics"]
    ungrouped = cli("show grouped --no-group --json")
    assert (ungrouped.json["metrics"], codes(ungrouped)) == (plain.json["metrics"], [])
    assert cli("list --json").json["runs"][1]["metrics"] == grouped.json["metrics"]
    assert cli("record inputs/speakers.csv --json").json["metrics"] == grouped.json["metrics"]


def test_the_settings_can_hold_the_groups(cli):
    Path("reporter.toml").write_text("[experiments.default]\ngroups = ['speaker']\ngroup_pattern = 'spk.'")
    assert cli("record inputs/speakers.csv --json").json["sampling"]["groups"] == 3
    assert cli("show speakers --group speaker --json").json["sampling"]["groups"] == 30
    assert cli("record inputs/speakers.csv --no-group --json").json["sampling"]["groups"] is None


def test_every_form_says_how_many_groups_there_are(cli):
    cli("record inputs/speakers.csv --group speaker")
    for lang, words in (("en", "samples from 30 speakers"), ("zh", "来自 30 位说话人")):
        for line in ("report speakers", "compare speakers speakers", "check speakers --require f1>0"):
            cli(f"{line} --lang {lang} -o r.html -o r.md")
            assert words in Path("r.html").read_text() and words in Path("r.md").read_text()
    cli("site -o site")
    assert not any("samples are independent" in page.read_text() for page in Path("site").rglob("*.html"))


def test_too_few_groups_give_no_interval_and_say_why(cli):
    finished = cli("record inputs/speakers.csv --group room --json -o r.html")
    assert finished.json["metrics"]["accuracy"] == approx(
        {"value": 0.82666667, "low": None, "high": None, "method": "too_few_draws", "reason": None}
    )
    assert codes(finished) == ["too_few_groups"]
    assert "too few independent samples" in Path("r.html").read_text()


def test_the_group_can_be_a_part_of_the_id(cli):
    Path("a.csv").write_text(
        "path,label,score\n" + "".join(f"s{n % 6}/{n}.wav,{n % 5 % 2},0.{n}\n" for n in range(30))
    )
    found = cli("record a.csv --group path --group-pattern ^[^/]+ --json").json
    assert (found["sampling"]["groups"], found["source"]["columns"]["id"]) == (6, ["path"])


def test_trials_between_voxceleb_paths_are_grouped_by_speaker_unasked(cli):
    random = np.random.default_rng(0)
    pairs = random.integers(10270, 10282, (300, 2))
    Path("t.txt").write_text(
        "".join(
            f"id{a}/x/{n}.wav id{b}/y/{n}.wav {random.normal(2 * (a == b))} {'non' * int(a != b)}target\n"
            for n, (a, b) in enumerate(pairs)
        )
    )
    assert "300 trials from 12 speakers" in cli("record t.txt --format kaldi").out
    assert cli("show t --no-group --json").json["sampling"]["groups"] is None


def test_weights_reach_the_gate(cli):
    cli("record inputs/down-sampled.csv --as-is weights_unused")
    rule = "--require 'precision >= 90%'"
    cli(f"check down-sampled {rule}")
    cli(f"check down-sampled {rule} --weight sample_weight", status=1)
    found = cli("record inputs/down-sampled.csv --weight sample_weight --json -o r.html").json
    assert found["metrics"]["precision"]["value"] == approx(0.6252676659528907)
    assert found["samples"] == sum(found["counts"].values()) == 800
    assert "every rate in this report is weighted" in Path("r.html").read_text()


def test_a_weighted_run_and_an_unweighted_one_get_no_delta_in_a_history(cli):
    cli("record inputs/down-sampled.csv --name a --as-is weights_unused")
    cli("record inputs/down-sampled.csv --name b --weight sample_weight")
    assert cli("history default --json").json["runs"][1]["delta"] is None


def test_a_body_weight_beside_a_height_is_not_taken_for_sample_weights(cli):
    Path("a.csv").write_text("label,score,weight,height\n1,0.9,70,180\n0,0.1,55,160\n")
    assert codes(cli("record a.csv --json")) == []


@pytest.mark.parametrize(
    ("row", "option", "fault"),
    [
        ("1,0.9,,1", "--group speaker", "the group is empty"),
        ("1,0.9,guest,1", r"--group speaker --group-pattern '\d'", "'guest' has no match"),
        ("1,0.9,s1,-2", "--weight w", "the weight '-2' is negative"),
        ("1,0.9,s1,", "--weight w", "a number is missing"),
        ("1,0.9,s1,inf", "--weight w", "not a finite number"),
    ],
)
def test_a_missing_group_or_a_bad_weight_is_an_invalid_row(cli, row, option, fault):
    Path("a.csv").write_text(f"label,score,speaker,w\n0,0.2,s1,1\n{row}\n1,0.8,s2,3\n")
    message = cli(f"record a.csv {option}", status=2).err
    assert "line 3" in message and fault in message
    assert cli(f"record a.csv {option} --skip-invalid --json").json["skipped"] == 1
    cli("record a.csv --name old")
    assert "first in row 2" in cli(f"show old {option}", status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--group speakr", "Did you mean 'speaker'"),
        ("--group speaker --no-group", "not both"),
        ("--group speaker --group room --group label", "twice for trials"),
        ("--group-pattern spk", "needs --group"),
        ("--group speaker --group-pattern (", "not a regular expression"),
        ("--group speaker --drop speaker", "--drop cannot"),
    ],
)
def test_options_that_cannot_work_are_refused(cli, options, message):
    assert message in cli(f"record inputs/speakers.csv {options}", status=2).err
    assert not Path("reporter.db").exists()


def test_weights_as_a_spreadsheet_writes_them(cli):
    Path("a.csv").write_text("label;prediction;w\n1;1;1,5\n1;0;50%\n0;0;2\n")
    assert cli("record a.csv --weight w --json").json["metrics"]["recall"]["value"] == 0.75


def test_evaluate_takes_groups_and_weights_as_arrays(cli, inputs):
    frame = pd.read_csv(inputs / "speakers.csv").assign(w=lambda table: 1 + 4 * (table["label"] == 0))
    recorded = reporter.Archive().record(frame, groups="speaker", weight="w").to_dict()
    arrays = {"scores": frame["score"], "sample_weight": frame["w"].to_numpy()}
    assert (
        reporter.evaluate(frame["label"], groups=frame["speaker"], **arrays).to_dict()["metrics"]
        == recorded["metrics"]
    )
    trials = reporter.evaluate(
        frame["label"], groups=(list(frame["speaker"]), list(frame["speaker"][::-1])), **arrays
    )
    assert len(trials.to_dict()["sampling"]["group_columns"]) == 2


def test_slice_values_that_differ_by_case_are_treated_as_labels_are(cli):
    rows = ["1,1,music"] * 6 + ["1,0,Music"] * 2 + ["1,0,ｍｕｓｉｃ", "0,0,café", "0,0,cafe\u0301"]
    Path("a.csv").write_text("label,prediction,noise\n" + "\n".join(rows), encoding="utf-8")

    def slices(finished):
        return {part["slice_value"]: part["samples"] for part in finished.json["slices"]}

    split = cli("record a.csv --slice noise --as-is slice_values_alike --json")
    assert "'Music'" in split.err
    assert slices(split) == {"café": 2, "Music": 2, "music": 6, "ｍｕｓｉｃ": 1}
    cli("check a --require recall[noise=music]>0.9", status=1)
    assert slices(cli("show a --fold-labels --json")) == {"café": 2, "music": 9}
    cli("record a.csv --name b --slice noise")
    assert slices(cli("show b --json")) == {"café": 2, "music": 9}
