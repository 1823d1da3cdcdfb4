"""A ranking in each form."""

import email
import email.policy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def test_the_command_writes_every_form(cli, wake, pdf_pages):
    found = cli("rank wake --baseline v1 --json -o r.md -o r.eml -o r.pdf").json
    assert (found["kind"], found["winner"], found["ship"]["blockers"]) == ("ranking", "v2", ["regressions"])
    assert found["ship"] == cli("compare v1 v2 --json").json["ship"]
    title = "v2 is best overall, but regresses against v1"
    assert title in Path("r.md").read_text()
    assert (
        email.message_from_bytes(Path("r.eml").read_bytes(), policy=email.policy.default)["Subject"]
        == f"wake: {title}"
    )
    first = pdf_pages("r.pdf")[0]
    assert all(text in first for text in (title, "No, not as it is", "noise = music", "Standings"))


def test_classes_are_set_side_by_side(cli):
    cli("record inputs/fruit-a.csv inputs/fruit-b.csv --experiment fruit")
    assert cli("rank fruit --json -o r.html").json["primary"] == "macro_f1"
    assert "class pear: F1" in Path("r.html").read_text()


def test_a_long_field_is_cut_only_in_brief_and_says_so(sweep):
    for number in range(22):
        sweep.add(
            f"<m{number}>", sweep.frame(number / 8, 100), params={"model": f"<m{number}>", "lr": number}
        )
    report = sweep.report()
    page = report.save("r.html").read_text()
    assert all(f"&lt;m{number}&gt;" in page for number in range(22)) and "<m1>" not in page
    assert "Showing the first 20 of 22 candidates" in str(report)
    frame = report.to_frame()
    assert frame["value"].is_monotonic_decreasing and frame.loc["<m3>", "param.lr"] == 3
    assert report.figure("roc").axes


@pytest.mark.parametrize(
    ("params", "names"),
    [
        ([{"a": 1, "b": "x"}, {"a": 1}, {}], {"1, x", "1, –", "run-2"}),
        ([{"a": "1, 2", "b": 3}, {"a": 1, "b": "2, 3"}], {"a=1, 2, b=3", "a=1, b=2, 3"}),
    ],
)
def test_candidates_are_named_by_their_values(sweep, params, names):
    for number, values in enumerate(params):
        sweep.add("", 2, name=f"run-{number}", params=values)
    assert set(sweep.rank(by=["a", "b"])["standings"]) == names


def test_runs_with_only_figures_are_left_out_by_name(cli, wake):
    cli("record --experiment wake --name paper --value f1=0.99 --value latency_ms=3")
    cli("record inputs/wake-v2.csv --experiment wake --name timed --value latency_ms=5")
    assert "paper: Left out of the ranking" in cli("rank wake").err
    assert "wake/paper has only figures" in cli("rank wake --baseline paper", status=2).err


def test_streams_are_counted_with_one_window(sweep):
    labels = np.arange(60) % 2
    frames = [json.dumps([0.9] * 20 if row % 3 else [0.1] * 20) for row in range(60)]
    frame = pd.DataFrame({"id": range(60), "label": labels, "frames": frames, "seconds": 60.0})
    for model, window in {"patient": 20, "eager": 2}.items():
        sweep.add(
            model, frame, frames="frames", refractory=window, positive="1", duration="seconds", threshold=0.5
        )
    found = sweep.rank(metric="fa_per_hour")
    assert [each["metrics"]["fa_per_hour"]["value"] for each in found["candidates"]] == [400, 400]
    assert found["winner"] is None and "windows_differ" in found["codes"]


def test_multi_label_recipes_are_ranked_over_seeds(sweep):
    truth = sweep.random.random((200, 3)) < 0.4

    def listed(flags):
        return ["|".join(np.compress(row, ["rain", "wind", "bird"])) for row in flags]

    for model, errors in {"a": (0.01, 0.01, 0.3), "b": (0.35, 0.35, 0.05)}.items():
        for seed in range(3):
            said = truth ^ (sweep.random.random(truth.shape) < errors)
            frame = pd.DataFrame({"id": range(200), "label": listed(truth), "prediction": listed(said)})
            sweep.add(model, frame, seed=seed, multi_label=True)
    found = sweep.rank(metric=None, baseline="b")
    assert (found["winner"], found["blockers"]) == ("a", ["regressions"])
    assert {change["class"] for change in found["regressions"]} == {"bird"}
