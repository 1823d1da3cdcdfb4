"""Streams from files, through the archive, to each form of report."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reporter
from reporter.readers import limits

WEKWS = "record inputs/wekws-score.txt --format wekws --labels-file inputs/wekws-data.list"
SCORES = [[0.1, 0.9, 0.2], [0.7, 0.8, 0.1, 0.6], [0, 0.25, 0.5]]


def rates(found):
    return found["metrics"]["fa_per_hour"]["value"], found["metrics"]["frr"]["value"]


def test_wekws_files_are_judged_anew_at_any_threshold_budget_or_window(cli):
    found = cli(f"{WEKWS} --positive HI_XIAOWEN --name a --threshold 0.305 --json").json
    assert (found["task"], found["stream"]["firings"], found["counts"]["tp"]) == ("stream", 19, 20)
    assert rates(found) == approx((19 / 87 * 3600, 0))
    assert cli("show a --refractory 10 --json").json["stream"]["firings"] == 50
    assert rates(cli("show a --threshold fa_per_hour=150 --json").json)[1] == 0.4
    cli("check a --require 'fa_per_hour <= 700'", status=1)
    cli("check a --require 'fa_per_hour <= 700' --refractory 5000")
    cli(f"{WEKWS} --positive hi_xiaowen --name b --threshold 0.305 --refractory 10")
    assert "different refractory windows" in cli("history default").err
    cli("verify")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (WEKWS, "2 keywords: 'HI_XIAOWEN', 'NIHAO_WENWEN'"),
        (f"{WEKWS} --positive HI_XIAOWN", "is no keyword"),
        (f"{WEKWS} --positive HI_XIAOWEN --refractory 0", "from 1 up"),
        (f"{WEKWS} --positive HI_XIAOWEN --refractory 0.5", "whole number"),
        ("record inputs/wekws-score.txt --format wekws", "--labels-file"),
        ("record inputs/wekws-score.txt", "--format wekws"),
        (f"{WEKWS} --multi-label", "--multi-label"),
        ("record inputs/wake-v1.csv --frames score --multi-label", "not --multi-label"),
        ("record inputs/wake-v1.csv --refractory 10", "--frames"),
        ("record inputs/wake-v1.csv --frames score", "one number"),
    ],
)
def test_a_slip_is_named(cli, line, said):
    assert said in cli(line, status=2).err


def test_frames_past_the_limit_are_refused(cli, monkeypatch):
    monkeypatch.setattr(limits, "FRAMES", limits.Limit(1000, "1,000 frames"))
    assert "past the limit of 1,000 frames" in cli(f"{WEKWS} --positive HI_XIAOWEN", status=2).err


@pytest.mark.parametrize(
    ("file", "cell"),
    [
        ("r.csv", str),
        ("r.csv", lambda scores: str(np.array(scores))),
        ("r.csv", lambda scores: ",".join(map(str, scores))),
        ("r.csv", lambda scores: "|".join(map(str, scores))),
        ("r.csv", lambda scores: " ".join(map(str, scores)).replace(".", ",")),
        ("r.jsonl", list),
        ("r.jsonl", lambda scores: [*scores, 0][: len(scores) + (scores is SCORES[0])]),
        ("r.parquet", lambda scores: np.array(scores, np.float32)),
    ],
)
def test_frames_are_read_however_they_are_written(cli, file, cell):
    table = pd.DataFrame({"label": [1, 0, 0], "p": [*map(cell, SCORES)], "duration": [3, 1800, 1800]})
    write = {"r.csv": table.to_csv, "r.parquet": table.to_parquet}
    write.get(file, lambda path: table.to_json(path, orient="records", lines=True))(file)
    found = cli(f"record {file} --frames p --refractory 2 --threshold 0.6 --json").json
    assert rates(found) == (2, 0)
    assert [(wake["row"], wake["seconds"], wake["score"]) for wake in found["false_wakes"]] == [
        (2, 0, 0.8),
        (2, 1350, 0.6),
    ]


def test_a_long_recording_fits_a_cell_and_a_bad_frame_is_named(cli):
    Path("r.csv").write_text(f"label,p\n1,0.2 0.9\n0,{'0.912345 ' * 200_000}\n0,0.1 nan 0.3\n")
    assert "line 4, column 'p': score 2 of 3 is not a finite" in cli("record r.csv --frames p", status=2).err
    assert cli("record r.csv --frames p --skip-invalid --json").json["stream"]["firings"] == 4000
    Path("r.csv").write_text(f"label,score,p\n1,0.9,\n0,0.1,{'0.912345 ' * 200_000}\n")
    assert "1 MB in a cell" in cli("record r.csv", status=2).err


def test_frames_that_differ_below_their_peaks_make_another_run():
    archive = reporter.Archive()
    for low in (0.1, 0.6):
        archive.record(pd.DataFrame({"label": [1, 0], "p": [[0.9, 0], [0.8, low]]}), frames="p", refractory=1)
    assert len(archive.runs()) == 2


@pytest.mark.parametrize("file", ["e.csv", "e.parquet"])
def test_an_export_has_each_false_wake_and_can_be_recorded_again(cli, file):
    first = cli(f"{WEKWS} --positive HI_XIAOWEN --name a --threshold 0.305 --json").json
    cli(f"export a -o {file}")
    cli("export a -o e.xlsx")
    again = cli(f"record {file} --frames frames --positive HI_XIAOWEN --threshold 0.305 --json").json
    assert (again["metrics"], again["false_wakes"]) == (first["metrics"], first["false_wakes"])
    exported = reporter.Archive().samples("a").set_index("id").false_wake_seconds
    assert {(key, float(time)) for key, times in exported.items() for time in times.split()} == {
        (wake["id"], wake["seconds"]) for wake in first["false_wakes"]
    }


@pytest.mark.parametrize(
    ("lang", "rule"), [("en", "less than 50 frames (0.5 s) after"), ("zh", "不足 50 帧")]
)
def test_reports_state_the_counting_rule_and_where_to_listen(cli, lang, rule):
    found = cli(f"{WEKWS} --positive HI_XIAOWEN --name a --threshold 0.305 --slice label --json").json
    cli(f"{WEKWS} --positive HI_XIAOWEN --name b --threshold 0.6")
    strongest = found["false_wakes"][0]
    cli(f"report a --lang {lang} -o r.html -o r.md")
    cli(f"compare a b --lang {lang} -o c.html -o c.md")
    for form in ("html", "md"):
        text = Path(f"r.{form}").read_text()
        assert rule in text and strongest["id"] in text and f"0:{strongest['seconds']:05.2f}" in text
        assert rule in Path(f"c.{form}").read_text()
    for line in ("site -o site", "history default -o h.html", "rank default -o k.html", "digest -o d.html"):
        cli(f"{line} --lang {lang}")


def test_long_negatives_in_a_plain_run_get_a_warning(cli):
    assert "can fire only once" in cli("record inputs/long-negatives.csv --duration seconds").err
    assert "--frames" in cli("record inputs/long-negatives.csv --negative-hours 2").err
    assert "--frames" not in cli("record inputs/wake-v1.csv --duration seconds").err


def test_the_numbered_keywords_of_older_wekws_are_read(cli):
    Path("score.txt").write_text("a 0 0.1 0.9\na 1 0.1 0.1\nb 0 0.6 0.1\nb 1 0.9 0.1\nc 0 0.1 0.1\nc 1 0 0\n")
    rows = ({"key": key, "txt": txt, "duration": 1800} for key, txt in zip("abc", (0, 1, -1), strict=True))
    Path("data.list").write_text("\n".join(map(json.dumps, rows)))
    assert rates(cli("record score.txt --format wekws --labels-file data.list --positive 0 --json").json) == (
        1,
        0,
    )


def test_a_stream_is_amended_with_other_labels_or_another_window_but_not_another_keyword(cli):
    before = cli(f"{WEKWS} --positive HI_XIAOWEN --name a --threshold 0.305 --json").json
    heard = before["false_wakes"][0]["id"]
    Path("fixed.list").write_text(json.dumps({"key": heard, "txt": "HI_XIAOWEN"}))
    after = cli("amend a --labels-file fixed.list --json").json
    assert after["counts"]["tp"] == before["counts"]["tp"] + 1
    assert after["false_wakes"] == [wake for wake in before["false_wakes"] if wake["id"] != heard]
    cli("amend a --undo")
    assert cli("amend a --refractory 10 --json").json["stream"]["firings"] == 50
    assert "only the scores of the keyword" in cli("amend a --positive NIHAO_WENWEN", status=2).err


def test_longer_hours_for_the_same_recordings_are_no_gain():
    labels, archive = np.arange(1000) % 2, reporter.Archive()
    frames = np.random.default_rng(0).normal(size=(1000, 3)) + labels[:, None]
    for name, seconds in (("right", 60), ("tenfold", 600)):
        made = reporter.evaluate(
            labels,
            frames=frames.tolist(),
            durations=[seconds] * 1000,
            threshold="fa_per_hour=2",
            as_is="duration_unit",
        )
        archive.record(made, experiment="e", name=name)
    compared = archive.compare("right", "tenfold")
    assert compared.to_dict()["ship"]["blockers"] == ["hours_differ"]
    assert "8.33 hours for right and 83.33" in " ".join(str(compared).split())
    ranked = archive.rank("e")
    assert "hours_differ" in ranked.to_dict()["ship"]["blockers"]
    assert "每小时的次数无法对比" in str(ranked.worded(lang="zh"))
    assert archive.digest().to_dict()["experiments"][0]["status"] == "doubtful"
