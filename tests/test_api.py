import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reporter


def record_frames(inputs):
    archive = reporter.Archive("team.db")
    for name in ("v1", "v2"):
        frame = pd.read_csv(inputs / f"wake-{name}.csv")
        params = {"lr": np.float32(0.5), "layers": [1, 2], "epochs": np.int64(3), "loss": float("nan")}
        archive.record(
            frame, experiment="wake", name=name, slices=["noise"], duration="seconds", params=params
        )


@pytest.fixture
def archive(inputs, made_once):
    made_once(record_frames, inputs)
    return reporter.Archive("team.db")


def test_the_public_surface_is_deliberate():
    def public(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    errors = {"ReporterError", "InputError", "ArchiveError", "OutputError", "DeliveryError"}
    functions = {"evaluate", "evaluate_estimator", "cross_validate", "compare"}
    assert set(reporter.__all__) == {"Archive", "Report", *functions, *errors}
    assert all(issubclass(getattr(reporter, name), reporter.ReporterError) for name in errors)
    assert public(reporter.Archive) == {
        *("record", "report", "compare", "history", "check", "runs", "samples"),
        *("export", "edit", "delete", "digest", "copy", "verify", "site"),
        *("amend", "rank", "import_mlflow", "labels"),
    }
    assert public(reporter.Report) == {
        *("save", "save_changed", "email", "worded", "to_dict", "to_frame", "figure", "warnings", "passed"),
        *("check", "out_of_fold", "metrics", "threshold", "verdict", "deltas", "ship"),
        *("candidates", "leader", "winner"),
    }


def test_runs_and_samples_are_data_frames(archive, inputs):
    runs = archive.runs("wake")
    assert runs["name"].tolist() == ["v1", "v2"] and runs["f1"][0] == pytest.approx(0.8261550509005482)
    assert runs.loc[0, ["param.lr", "param.layers", "param.epochs", "param.loss"]].tolist() == [
        0.5,
        "[1, 2]",
        3,
        "nan",
    ]
    assert archive.runs(tags="none").empty
    original, stored = pd.read_csv(inputs / "wake-v1.csv"), archive.samples("wake/v1")
    assert stored[["id", "score", "noise"]].to_dict("list") == original[["id", "score", "noise"]].to_dict(
        "list"
    )


def test_python_and_the_command_line_give_the_same_document(archive, cli):
    report = archive.compare("wake/v1", "wake/v2", threshold="far=0.05")
    assert report.to_dict() == cli("compare v1 v2 --threshold far=0.05 --json --archive team.db").json
    assert json.loads(report.save("c.json").read_text()) == report.to_dict()


def test_each_report_has_a_main_table(archive):
    assert archive.report("v1").to_frame().loc["recall", "value"] == 1055 / 1231
    assert archive.compare("v1", "v2").to_frame().loc["f1", "verdict"] == "better"
    assert archive.history("wake").to_frame()["name"].tolist() == ["v1", "v2"]
    check = archive.check(
        "v2", require="far < 0.5", baseline="v1", tolerate={"f1": "1%"}, allow_regressions=True
    )
    assert check.passed and check.to_frame()["passed"].all()


def test_figures_are_matplotlib_objects_holding_the_data(archive):
    run = archive.report("v1")
    curve = max(run.figure("roc").axes[0].lines, key=lambda line: len(line.get_xdata()))
    area = np.trapezoid(curve.get_ydata(), curve.get_xdata())
    assert area == pytest.approx(run.to_dict()["metrics"]["auc"]["value"], abs=1e-3)
    names = ("trade_off", "error_rates", "scores", "per_hour", "precision_recall", "calibration", "confusion")
    for figure in (*map(run.figure, names), archive.history("wake").figure("trend")):
        figure.savefig(io.BytesIO(), dpi=20)
    with pytest.raises(reporter.InputError, match="'roc'"):
        run.figure("rock")


def test_evaluate_needs_no_archive_and_shows_itself():
    report = reporter.evaluate([1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1], slices={"mic": list("abab")})
    assert report.to_dict()["counts"] == {"tp": 1, "fp": 1, "fn": 1, "tn": 1}
    assert [part["where"] for part in report.to_dict()["slices"]] == ["mic=a", "mic=b"]
    assert report._repr_html_().startswith("<iframe srcdoc=") and "it caught 1" in str(report)
    assert list(Path().iterdir()) == []


def test_a_misspelt_keyword_is_refused(archive, inputs):
    with pytest.raises(reporter.InputError, match="'slices'"):
        archive.record(inputs / "wake-v1.csv", slice="noise")
    for call in (archive.report, archive.check, archive.history):
        with pytest.raises(reporter.InputError, match="'threshold'"):
            call("wake" if call == archive.history else "v1", treshold=0.4)


def test_a_failed_save_leaves_the_old_file_and_no_scraps(archive, monkeypatch):
    Path("out").mkdir()
    Path("out/r.html").write_text("old")

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(reporter.OutputError, match="No space"):
        archive.report("v1").save("out/r.html")
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]


def test_a_test_set_keeps_its_fingerprint_in_any_order_and_any_release():
    def fingerprint(labels, ids=None):
        return reporter.evaluate(labels, predictions=labels, ids=ids).to_dict()["test_set"]

    assert (
        fingerprint(["x", "y", "y"], ["ab", "ba", "猫"])
        == fingerprint(["y", "y", "x"], ["猫", "ba", "ab"])
        == "cd533e272513"
    )
    assert fingerprint(["y", "x", "y"], ["ab", "ba", "猫"]) != "cd533e272513"
    assert fingerprint(["x", "y", "y"]) == "d38602c677a8" != fingerprint(["y", "x", "y"])
