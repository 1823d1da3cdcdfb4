"""Importing from stores that MLflow's own client makes here, on disk."""

import math
import shutil
import socket
import sqlite3
import sys
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import Pool, event

import reporter
from reporter.cli import main
from reporter.cli.import_command import _CLIENT_SETTINGS
from reporter.model.splits import measured_on
from reporter.readers.mlflow import tracker
from reporter.readers.mlflow.artifacts import present_uri
from reporter.readers.mlflow.location import StoreLocation
from reporter.readers.mlflow.metrics import confusion_counts, translated
from reporter.store.store import Store
from tests.store.builders import engine, execute

MAY_2024 = 1_714_521_600_000
COUNTS = {"true_positives": 40, "false_positives": 5, "false_negatives": 10, "true_negatives": 145}
TABLE = pd.DataFrame({"label": [1, 1, 0, 0], "prediction": [1, 0, 0, 0], "score": [0.9, 0.4, 0.3, 0.1]})


@pytest.fixture(autouse=True)
def mlflow(monkeypatch):
    for name, value in _CLIENT_SETTINGS.items():
        monkeypatch.setenv(name, value)
    return pytest.importorskip("mlflow")


class Team:
    """Logs runs as a training script would, a day apart."""

    def __init__(self, client):
        self.client, self.runs = client, 0

    def log(self, name, metrics, *, experiment="fraud", status="FINISHED", tags=None, params=None):
        client = self.client
        known = client.get_experiment_by_name(experiment)
        place = known.experiment_id if known else client.create_experiment(experiment)
        run = client.create_run(place, MAY_2024 + self.runs * 86_400_000, tags, name).info.run_id
        self.runs += 1
        for key, value in metrics.items():
            client.log_metric(run, key, value)
        for key, value in (params or {}).items():
            client.log_param(run, key, value)
        if status != "RUNNING":
            client.set_terminated(run, status)
        return run


@pytest.fixture
def team(mlflow):
    return Team(mlflow.MlflowClient(Path("mlruns").absolute().as_uri()))


def contents(*places):
    paths = (path for place in map(Path, places) for path in (place, *place.rglob("*")))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_each_run_comes_with_as_much_evidence_as_it_has(cli, team):
    tags = {"mlflow.source.git.commit": "ab" * 20, "mlflow.note.content": "First try", "team": "risk"}
    full = team.log("table", {"accuracy_score": 0.75, "latency": 3}, tags=tags, params={"lr": 0.1})
    team.client.log_table(full, TABLE, "tables/anything.json")
    team.client.log_table(full, {"feature": ["age"], "gain": [0.3]}, "importance.json")
    team.log("counts", COUNTS | {"example_count": 200, "accuracy_score": 0.925, "roc_auc": 0.97})
    team.log("figures", {"f1_score": 0.7, "loss": math.nan, "val/loss": 0.3, "system/cpu": 50})

    done = cli("import mlflow mlruns")
    assert "1 with samples, 1 as confusion tables, 1 with figures only" in done.out
    assumed, left_out = done.err.splitlines()
    assert assumed.startswith("Warning: fraud/counts:") and "assumed to be 1" in assumed
    assert left_out == "Warning: fraud/figures: Left out as NaN or infinite: 'loss'."
    table, counts, figures = (cli(f"show {name} --json").json for name in ("table", "counts", "figures"))
    assert (table["samples"], table["metrics"]["auc"]["value"], table["values"]) == (4, 1, {"latency": 3})
    assert table["run"] == table["run"] | {
        "evaluated_at": "2024-05-01T00:00:00Z",
        "params": {"lr": "0.1"},
        "tags": ["team=risk"],
        "note": "First try",
        "provenance": {"commit": "ab" * 20, "clean": None, "model": None, "mlflow_run_id": full},
    }
    assert counts["counts"] == {"tp": 40, "fp": 5, "fn": 10, "tn": 145}
    assert counts["values"] == {"reported_auc": 0.97}
    assert (figures["metrics"]["f1"]["value"], figures["values"]) == (0.7, {"val/loss": 0.3})
    cli("history fraud -o h.html")
    cli("verify")


def test_it_pages_through_a_database_leaves_it_alone_and_fetches_only_what_is_new(cli, mlflow, monkeypatch):
    monkeypatch.setattr(tracker, "PAGE_SIZE", 2)
    team = Team(mlflow.MlflowClient(f"sqlite:///{Path('mlflow.db').absolute()}"))
    for _ in range(3):
        team.log("train", {"f1": 0.5, "ratio": math.inf}, experiment="/Shared/fraud")
    team.log("a/b", {"f1": 0.5}, experiment="Shared-fraud")
    team.client.delete_run(team.log("gone", {"f1": 0.5}))
    team.log("crashed", {"f1": 0.5}, status="FAILED")
    team.log("nothing", {"f1": math.nan})
    running = team.log("running", {"f1": 0.5}, status="RUNNING")
    team.log("old", {"f1": 0.5}, experiment="dropped")
    team.client.delete_experiment(team.client.get_experiment_by_name("dropped").experiment_id)

    before, steps = contents("mlflow.db"), []
    first = reporter.Archive().import_mlflow("sqlite:///mlflow.db", progress=lambda *step: steps.append(step))
    assert contents("mlflow.db") == before and steps[-1] == (9, 9)
    assert {
        key: names for key, names in first.items() if names and key not in ("schema", "kind", "warnings")
    } == {
        "figures": [
            "Shared-fraud/train",
            "Shared-fraud/train-2",
            "Shared-fraud/train-3",
            "Shared-fraud-2/a-b",
        ],
        "deleted": ["fraud/gone", "dropped/old"],
        "failed": ["fraud/crashed"],
        "empty": ["fraud/nothing"],
        "unfinished": ["fraud/running"],
    }

    team.client.set_terminated(running)
    team.log("train", {"f1": 0.6}, experiment="/Shared/fraud")
    one = cli("import mlflow mlflow.db --experiment /Shared/fraud --json").json
    assert (one["figures"], one["present"]) == (["Shared-fraud/train-4"], first["figures"][:3])
    assert cli("import mlflow mlflow.db --json").json["figures"] == ["fraud/running"]
    assert "Did you mean 'fraud'" in cli("import mlflow mlflow.db --experiment frad", status=2).err


def test_no_model_is_fetched_and_a_folder_stays_as_it_is(cli, team, monkeypatch):
    run = team.log("model", {"f1": 0.5})
    for name in (
        "model/MLmodel",
        "model/predictions.csv",
        "predictor.pkl",
        "train_predictions.csv",
        "data.csv",
    ):
        team.client.log_text(run, TABLE.to_csv(), name)
    shutil.rmtree("mlruns/.trash")
    before = contents("mlruns")
    monkeypatch.setattr(tracker.Tracker, "downloaded", lambda *asked: pytest.fail(str(asked)))
    assert cli("import mlflow mlruns --json").json["figures"] == ["fraud/model"]
    assert contents("mlruns") == before


def test_a_databases_artifacts_in_the_folder_bring_no_traceback(cli, team, caplog):
    team.log("run", {"f1": 0.5})
    Path("mlruns/1/abc/artifacts").mkdir(parents=True)
    assert cli("import mlflow mlruns --json").json["figures"] == ["fraud/run"]
    assert "Malformed experiment '1'" in caplog.text and "Traceback" not in caplog.text


def test_tables_are_read_under_the_experiments_defaults_and_never_picked_by_guess(cli, team):
    def with_files(name, *files, table=TABLE, **metrics):
        run = team.log(name, {"accuracy": 0.75} | metrics)
        for file in files:
            team.client.log_text(run, table.to_csv(index=False), file)

    with_files("split", "val_predictions.csv", "test/predictions.csv")
    with_files("folds", "pred_1.csv", "pred_2.csv")
    with_files("part", "predictions.csv", roc_auc=0.9)
    with_files("odd", "predictions.csv", table=TABLE.rename(columns={"label": "is_fraud"}))
    result = cli("import mlflow mlruns --json").json
    assert (result["full"], result["figures"]) == (
        ["fraud/split", "fraud/part"],
        ["fraud/folds", "fraud/odd"],
    )
    assert [warning["code"] for warning in result["warnings"]] == [
        "table_unused",
        "disagrees",
        "table_unused",
    ]
    assert '[experiments."fraud"] in reporter.toml' in result["warnings"][2]["message"]
    part = cli("show part --json").json
    assert part["values"] == {"reported_auc": 0.9}
    assert "mlflow_disagrees" in [warning["code"] for warning in part["warnings"]]

    Path("reporter.toml").write_text('[experiments.fraud]\nlabel = "is_fraud"\n')
    cli("delete odd --yes")
    assert cli("import mlflow mlruns --json").json["full"] == ["fraud/odd"]


def test_a_run_whose_table_cannot_be_fetched_is_left_for_the_next_import(cli, team):
    team.client.log_table(team.log("lost", {"f1": 0.5}), TABLE, "predictions.json")
    team.log("fine", {"f1": 0.5})
    next(Path("mlruns").rglob("predictions.json")).unlink()
    result = cli("import mlflow mlruns --json", status=3).json
    assert (result["unreadable"], result["figures"]) == (["fraud/lost"], ["fraud/fine"])
    assert cli("import mlflow mlruns --no-tables --json").json["figures"] == ["fraud/lost"]


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("mlrun", "no MLflow store"),
        ("sqlite:///typo/mlflow.db", "no MLflow store"),
        ("other.db", "cannot be read as an MLflow database"),
        ("postgresql://me:s3cret@/mlflow?host=/absent", "might migrate"),
    ],
)
def test_a_wrong_address_makes_no_store_and_no_archive(cli, uri, cause):
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE runs (name)")
    before = contents(".")
    refusal = cli("import mlflow", uri, status=2).err
    assert cause in refusal and "s3cret" not in refusal and contents(".") == before


def test_without_the_client_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    assert "pip install mlflow-skinny" in cli("import mlflow mlruns", status=3).err


@pytest.mark.parametrize(
    ("logged", "ours"),
    [
        ({"precision_recall_auc": 0.5, "Log-Loss": 2}, {"average_precision": 0.5, "log_loss": 2}),
        ({"training_f1_score": 0.9}, {"training_f1_score": 0.9}),
        ({"accuracy": 0.99, "val_accuracy": 0.8}, {"training_accuracy": 0.99, "accuracy": 0.8}),
        ({"accuracy": 0.99, "val_accuracy": math.nan}, {"training_accuracy": 0.99}),
        ({"acc": 0.99, "accuracy/test": 0.8}, {"training_acc": 0.99, "accuracy": 0.8}),
        ({"f1": 0.9, "val_accuracy": 0.8}, {"f1": 0.9, "val_accuracy": 0.8}),
        ({"f1": 0.9, "test_accuracy": 0.8}, {"unprefixed_f1": 0.9, "accuracy": 0.8}),
        ({"val_f1": 0.9, "eval/f1": 0.8, "test_loss": 1}, {"val_f1": 0.9, "f1": 0.8, "test_loss": 1}),
        ({"a_example_count": 9, "b_example_count": 8}, {"a_example_count": 9, "b_example_count": 8}),
        ({"accuracy": 93.5, "f1": 0.9}, {"accuracy": 0.935, "f1": 0.9}),
        ({"accuracy": 99.5, "eer": 0.4}, {"accuracy": 0.995, "reported_eer": 0.4}),
        ({"accuracy": 935, "f1": 1.0000001}, {"reported_accuracy": 935, "reported_f1": 1.0000001}),
        ({"eer": 0.87}, {"reported_eer": 0.87}),
        ({"eer": 0.4, "far": 0.01, "frr": 0}, {"reported_eer": 0.4, "reported_far": 0.01, "frr": 0}),
        ({"min_dcf": 0.4}, {"min_dcf": 0.4}),
        (
            {"accuracy_score_X_val": 0.9, "accuracy_score-2_X_test": 0.8},
            {"accuracy_score_X_val": 0.9, "accuracy": 0.8},
        ),
        ({"f1_score-3_test_df-2": 0.8, "val_f1": 0.9}, {"f1": 0.8, "val_f1": 0.9}),
        (
            {"f1_score-2_X_test": 0.8, "f1_score_X_test": 0.7},
            {"f1_score-2_X_test": 0.8, "f1_score_X_test": 0.7},
        ),
        (
            {"acc": 0.8, "train_acc": 0.99, "val_acc": 0.9},
            {"unprefixed_acc": 0.8, "train_acc": 0.99, "accuracy": 0.9},
        ),
        ({"train_acc_epoch": 0.99, "val_acc_epoch": 0.8}, {"train_acc_epoch": 0.99, "accuracy": 0.8}),
        ({"f1_score_X_train": 0.99, "f1_score_X_test": 0.8}, {"f1_score_X_train": 0.99, "f1": 0.8}),
        (
            {"binary_accuracy": 0.99, "val_binary_accuracy": 0.8},
            {"training_binary_accuracy": 0.99, "accuracy": 0.8},
        ),
        ({"f1": 0.1, "f1_score": 0.2}, {"f1": 0.2, "reported_f1": 0.1}),
        ({"Loss": 1, "loss": 2}, {"Loss": 1, "loss_": 2}),
        ({"test_example_count": 9, "test_accuracy_score": 0.5}, {"example_count": 9, "accuracy": 0.5}),
    ],
)
def test_a_name_is_translated_only_where_it_means_the_same(logged, ours):
    assert translated(logged, {}).values == ours


@pytest.mark.parametrize("average", ["weighted", "macro", "micro"])
def test_the_average_behind_a_multiclass_evaluation_is_told_from_its_figures(average):
    from sklearn import metrics

    pair = [0, 0, 0, 0, 1, 1, 2], [0, 0, 0, 1, 1, 2, 2]
    logged = {"example_count": 7, "accuracy_score": metrics.accuracy_score(*pair)} | {
        name: getattr(metrics, name)(*pair, average=average)
        for name in ("precision_score", "recall_score", "f1_score")
    }
    ours = translated(logged, {}).values
    assert "f1" not in ours
    assert ours["f1_score" if average == "micro" else f"{average}_f1"] == logged["f1_score"]


@pytest.mark.parametrize("other", [{"accuracy": 0.8}, {"example_count": 300}, {"true_positives": 40.5}])
def test_counts_that_the_other_figures_contradict_make_no_table(other):
    assert confusion_counts(COUNTS) == (40, 5, 10, 145)
    assert confusion_counts(COUNTS | other) is None


def outputs(tp, fp, fn, tn):
    pairs = [(1, 1)] * tp + [(0, 1)] * fp + [(1, 0)] * fn + [(0, 0)] * tn
    return pd.DataFrame(pairs, columns=["label", "prediction"])


RESULT = outputs(*COUNTS.values())  # accuracy 0.925, F1 0.842
BETTER = outputs(49, 1, 1, 149)
ITS_FIGURES = {"accuracy": 0.925, "f1": 0.84}


def marked(prefix, figures):
    return {prefix + name: value for name, value in figures.items()}


def imported(cli, name):
    """The run's report, and the codes of the warnings that the import left on it."""
    cli("import mlflow mlruns")
    report = cli(f"show {name} --json").json
    codes = [each["code"] for each in report["warnings"]]
    return report, {code.removeprefix("mlflow_") for code in codes if code.startswith("mlflow_")}


@pytest.fixture
def evaluate(mlflow, monkeypatch):
    """MLflow's real evaluation, logged to a run of the team's. Only its plots are left out."""
    from mlflow.models.evaluation.default_evaluator import BuiltInEvaluator

    monkeypatch.setattr(BuiltInEvaluator, "_log_image_artifact", lambda *_: None)

    def evaluated(team, run, table, name=None, **config):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", team.client.tracking_uri)
        with mlflow.start_run(run), warnings.catch_warnings(action="ignore"):
            data = mlflow.data.from_pandas(table, name=name, targets="label", predictions="prediction")
            mlflow.models.evaluate(data=data, model_type="classifier", evaluator_config=config)

    return evaluated


def test_an_evaluation_keeps_the_name_of_the_data_set_that_its_figures_are_of(cli, team, evaluate):
    evaluate(team, team.log("english", {}), BETTER, "english")
    both = team.log("both", {})
    evaluate(team, both, BETTER, "english")
    evaluate(team, both, RESULT, "german")
    evaluate(team, team.log("unnamed", {}), RESULT)
    assert imported(cli, "english")[0]["run"]["dataset"] == "english"
    assert imported(cli, "unnamed")[0]["run"]["dataset"] is None
    report, codes = imported(cli, "both")
    assert (report["run"]["dataset"], report["counts"]["tp"], codes) == ("german", 40, {"positive_assumed"})


def test_where_metrics_do_not_name_their_data_set_only_a_prefix_tells_it(cli, team, evaluate):
    for name, first, second in (("plain", "", ""), ("val", "val_", ""), ("test", "val_", "test_")):
        run = team.log(name, {})
        evaluate(team, run, BETTER, "english", metric_prefix=first)
        evaluate(team, run, RESULT, "german", metric_prefix=second)
    # Leave only the time, value and step, which is all that a database keeps.
    for file in Path("mlruns").glob("*/*/metrics/*"):
        file.write_text("".join(" ".join(line.split()[:3]) + "\n" for line in file.read_text().splitlines()))
    report, codes = imported(cli, "plain")
    assert report["run"]["dataset"] == "english | german" and "dataset_unknown" in codes
    for name in ("val", "test"):
        report, codes = imported(cli, name)
        assert (report["run"]["dataset"], report["counts"]["tp"]) == ("german", 40)
        assert report["values"]["val_true_positives"] == 49 and ("family" in codes) == (name == "test")
        assert not any(key.startswith("training_") for key in report["values"])


def test_the_positive_class_is_the_one_that_gives_the_logged_counts(cli, team, evaluate):
    words = RESULT.replace({0: "ok", 1: "fraud"})
    scored = RESULT.assign(score=0.2 + 0.5 * RESULT.prediction + 0.1 * RESULT.label)
    for name, table, logged, positive in (
        ("words", words, words, "fraud"),
        ("zero", RESULT, scored, 0),
        ("scores", RESULT, scored.drop(columns="prediction"), 0),
    ):
        run = team.log(name, {})
        team.client.log_table(run, logged, "predictions.json")
        evaluate(team, run, table, pos_label=positive)
    for name, positive, tp in (("words", "fraud", 40), ("zero", "0", 145), ("scores", "0", 145)):
        report, codes = imported(cli, name)
        assert (report["positive"], report["counts"]["tp"], codes) == (positive, tp, set())
        assert name == "words" or report["metrics"]["auc"]["value"] > 0.9


MISTAKES = RESULT[RESULT.label != RESULT.prediction]
EPOCHS = pd.concat([RESULT.assign(epoch=1), RESULT.assign(epoch=2)])
SPLITS = pd.concat([RESULT.assign(split="train"), RESULT.assign(split="test")])
SCORES = pd.DataFrame({"label": BETTER.label, "score": BETTER.prediction * 0.8 + 0.1})


@pytest.mark.parametrize(
    ("path", "table", "logged", "why"),
    [
        ("mistakes.json", MISTAKES, marked("test_", ITS_FIGURES), "contradicted"),
        ("mistakes.json", MISTAKES, {"loss": 0.3}, "mistakes"),
        ("val_predictions.json", BETTER, ITS_FIGURES, "contradicted"),
        ("predictions.json", BETTER, marked("validation_", ITS_FIGURES), "contradicted"),
        ("predictions.json", BETTER, {"eval_accuracy": 92.5}, "contradicted"),
        ("predictions.json", SCORES, {"roc_auc": 0.7}, "contradicted"),
        ("preview.json", RESULT[::5], COUNTS | {"example_count": 200}, "contradicted"),
        ("val_predictions.json", RESULT, marked("test_", ITS_FIGURES), "validation"),
        ("val_predictions.json", EPOCHS, marked("val_", ITS_FIGURES), "epochs"),
        ("predictions.json", SPLITS, marked("test_", ITS_FIGURES), "splits"),
    ],
)
def test_a_table_that_is_not_the_result_does_not_become_the_run(cli, team, path, table, logged, why):
    team.client.log_table(team.log("run", logged), table, path)
    result = cli("import mlflow mlruns --json").json
    assert not result["full"] and path in result["warnings"][0]["message"]
    report, codes = imported(cli, "run")
    assert f"table_{why}" in codes
    assert report["metrics"].get("accuracy", {"value": 0.925})["value"] == 0.925
    assert path in cli("show run --lang zh").err


@pytest.mark.parametrize(
    ("path", "table", "logged"),
    [
        ("predictions.json", RESULT, marked("test_", ITS_FIGURES) | {"accuracy": 0.99, "val_f1": 0.5}),
        ("predictions.json", RESULT, {"accuracy": 92.5, "f1": 84}),
        ("predictions.json", RESULT, {"f1": 0.8965}),  # macro
        ("predictions.json", RESULT, {"f1": 0.9237}),  # weighted
        ("predictions.json", RESULT, {"recall": 145 / 150}),  # of class 0
        ("predictions.json", RESULT.assign(epoch=9, split="test"), ITS_FIGURES),
        ("test_predictions.json", RESULT, {"accuracy": 0.99, "val_accuracy": 0.8}),
        ("training_output/test_predictions.json", RESULT, ITS_FIGURES),
    ],
)
def test_a_harmless_disagreement_costs_no_table(cli, team, path, table, logged):
    run = team.log("run", logged)
    team.client.log_table(run, table, path)
    team.client.log_table(run, BETTER, "trainset_predictions.json")
    report, codes = imported(cli, "run")
    assert (report["samples"], report["counts"]["tp"], codes) == (200, 40, set())


def test_a_feature_that_is_named_like_an_epoch_can_be_dropped(cli, team):
    team.client.log_table(team.log("run", ITS_FIGURES), RESULT.assign(step=range(200)), "predictions.json")
    Path("reporter.toml").write_text('[experiments.fraud]\ndrop = ["step"]\n')
    assert cli("import mlflow mlruns --json").json["full"] == ["fraud/run"]


def test_scores_that_were_judged_at_another_threshold_are_known_by_their_auc(cli, team):
    team.client.log_table(team.log("run", {"roc_auc": 0.987, "f1": 0.7}), SCORES, "scores.json")
    report, codes = imported(cli, "run")
    assert (report["samples"], report["values"], codes) == (200, {"reported_f1": 0.7}, {"disagrees"})


@pytest.mark.parametrize("prefix", ["val_", "validation_", "eval_", "test/"])
def test_held_out_figures_lead_and_training_figures_never(cli, team, prefix):
    for name, training, held_out in (("small", 0.88, 0.86), ("overfit", 0.999, 0.71)):
        team.log(name, {"accuracy": training, "epoch": 3, f"{prefix}accuracy": held_out})
    report, codes = imported(cli, "overfit")
    assert (report["metrics"]["accuracy"]["value"], report["values"]["training_accuracy"]) == (0.71, 0.999)
    assert codes == {"family"} and f"{prefix}*" in report["warnings"][0]["message"]
    assert cli("history fraud --json").json["primary"] == "accuracy"


def test_a_history_of_own_values_is_not_led_by_a_training_figure(cli, team):
    for name in ("first", "second"):
        team.log(name, {"epoch": 3, "training-auc": 0.99, "valid_1-auc": 0.8})
    cli("import mlflow mlruns")
    assert cli("history fraud --json").json["primary"] == "valid_1-auc"


@pytest.mark.parametrize("steps", [(0, 9), (0, 0)], ids=["with steps", "without"])
def test_a_curve_that_names_no_data_is_an_own_value(cli, team, steps):
    for name, logged, beside in (
        ("bare", "accuracy", {}),
        ("beside", "accuracy", {"val_f1": 0.7}),
        ("val", "val_accuracy", {}),
    ):
        run = team.log(name, beside)
        for step, value in zip(steps, (0.6, 0.99), strict=True):
            team.client.log_metric(run, logged, value, step=step)
    for name, metrics, codes in (("bare", [], {"stepwise"}), ("beside", ["f1"], {"stepwise", "family"})):
        report, found = imported(cli, name)
        assert (list(report["metrics"]), report["values"], found) == (
            metrics,
            {"unprefixed_accuracy": 0.99},
            codes,
        )
    assert imported(cli, "val")[0]["metrics"]["accuracy"]["value"] == 0.99
    assert main(["check", "bare", "--require", "accuracy >= 0.9"]) != 0
    assert "训练集" in cli("show bare --lang zh").err
    assert cli("import mlflow mlruns --json").json["warnings"] == []


@pytest.mark.parametrize(("unit", "eer"), [("percent", 0.004), ("fraction", 0.4)])
def test_the_settings_give_the_unit_of_an_error_rate(cli, team, unit, eer):
    team.log("run", {"test_eer": 0.4})
    Path("reporter.toml").write_text(f'[experiments.fraud]\nmlflow_units = {{ eer = "{unit}" }}\n')
    report, codes = imported(cli, "run")
    assert (report["metrics"]["eer"]["value"], codes) == (eer, {"family"})


def test_the_splits_of_one_data_set_have_names_of_their_own(cli, team):
    Path("reporter.toml").write_text('[experiments.fraud]\ndataset = "claims"\n')
    for prefix in ("val_", "test_", ""):
        team.log(f"{prefix}run", {f"{prefix}f1": 0.8})
    cli("import mlflow mlruns")
    runs, names = Store("reporter.db").runs(), ["claims (validation)", "claims", "claims"]
    assert [run.dataset for run in runs] == [measured_on(run) for run in runs] == names
    as_released = [replace(run, dataset="claims") for run in runs]
    assert [measured_on(run) for run in as_released] == names


def test_the_artifacts_of_a_moved_folder_are_found_or_missed_aloud(cli, team):
    team.client.log_text(team.log("kept", ITS_FIGURES), RESULT.to_csv(index=False), "eval/predictions.csv")
    team.log("plain", ITS_FIGURES)
    team.client.create_experiment("apart", Path("elsewhere").absolute().as_uri())
    team.client.log_text(team.log("run", {}, experiment="apart"), RESULT.to_csv(index=False), "pred.csv")
    Path("mlruns").rename("moved")
    result = cli("import mlflow moved --json").json
    assert (result["full"], result["warnings"]) == (["fraud/kept", "apart/run"], [])

    shutil.copytree("moved", "bare", ignore=shutil.ignore_patterns("artifacts"))
    assert "fraud/kept: The run's artifacts were not found" in cli("import mlflow bare --archive b.db").err


def test_the_artifacts_of_a_moved_database_are_looked_for_beside_it(tmp_path):
    def found(run, home="gone"):
        within = Path("1", run, "artifacts")
        store = StoreLocation("", tmp_path / "mlruns", is_database=True)
        return present_uri((tmp_path / home / "mlruns" / within).as_uri(), within, store)

    assert found("a") is None and found("a", home="") is not None
    Path("mlruns/1/a/artifacts/eval").mkdir(parents=True)
    assert found("a") == (tmp_path / "mlruns/1/a/artifacts").as_uri() and found("logged-none") is not None


def test_a_servers_own_store_needs_the_servers_address(cli, team):
    team.client.create_experiment("fraud", "mlflow-artifacts:/1")
    team.log("run", ITS_FIGURES)
    assert "Give the server's address" in cli("import mlflow mlruns", status=3).err
    assert cli("import mlflow mlruns --no-tables --json").json["figures"] == ["fraud/run"]


def test_an_older_database_is_read_without_a_word_and_a_newer_one_asks_for_a_newer_client(cli, mlflow):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config
    from mlflow.store.tracking.dbmodels.initial_models import Base

    Base.metadata.create_all(engine("mlflow.db"))
    command.upgrade(_get_alembic_config("sqlite:///mlflow.db"), "0584bdc529eb")  # that of MLflow 2.22
    before = contents("mlflow.db")
    assert cli("import mlflow mlflow.db").err == "" and contents("mlflow.db") == before
    execute("mlflow.db", "UPDATE alembic_version SET version_num = 'of-next-year'")
    told = cli("import mlflow mlflow.db", status=3).err
    assert "mlflow.db is from a newer MLflow" in told and "db upgrade" not in told


def test_each_model_that_a_run_measured_becomes_a_run(cli, team):
    run = team.log("both", {}, params={"seed": 1})
    experiment = team.client.get_run(run).info.experiment_id
    first, second = (
        team.client.create_logged_model(experiment, name, run, params={"kind": name}) for name in ("a", "b")
    )
    # As `log_model` does, the second is given the figures that the run had by then.
    early, late = first.creation_timestamp, second.creation_timestamp + 1
    for model, at, figures in (
        (first, early, ITS_FIGURES),
        (second, early, ITS_FIGURES),
        (second, late, {"accuracy": 0.99}),
    ):
        for key, value in figures.items():
            team.client.log_metric(run, key, value, at, model_id=model.model_id)
    team.client.log_table(run, RESULT, "predictions.json")
    result = cli("import mlflow mlruns --json").json
    assert (result["full"], result["figures"]) == (["fraud/both-a"], ["fraud/both-b"])
    report = cli("show both-b --json").json
    assert {key: each["value"] for key, each in report["metrics"].items()} == {"accuracy": 0.99}
    assert report["run"]["params"].items() >= {"seed": "1", "kind": "b", "logged_model": "b"}.items()
    assert cli("import mlflow mlruns --json").json["present"] == ["fraud/both-a", "fraud/both-b"]


def test_a_disk_that_fills_up_names_the_runs_that_were_stored(cli, team):
    for name in "abc":
        team.log(name, {"f1": 0.5}, params={"log": "x" * 5000} if name == "c" else None)
    Store("reporter.db", create=True)

    def limit(connection, _):
        [(pages,)] = connection.execute("PRAGMA page_count")
        connection.execute(f"PRAGMA max_page_count = {pages}")

    event.listen(Pool, "connect", limit)
    try:
        told = cli("import mlflow mlruns", status=3).err
    finally:
        event.remove(Pool, "connect", limit)
    assert "disk is full" in told and "stay: 'fraud/a', 'fraud/b'." in told and "Nothing was" not in told


def test_imported_secrets_are_not_stored(cli, team):
    planted = {"hf_token": "Zq7xK2", "db_url": "postgresql://etl:Zq7xK2@db/features"}
    team.log("run", {"f1": 0.5}, params=planted, tags=planted)
    assert imported(cli, "run")[0]["run"]["params"]["db_url"] == "postgresql://etl:***@db/features"
    assert b"Zq7xK2" not in Path("reporter.db").read_bytes()


@pytest.mark.parametrize("form", ["Zq7xK2@{}", "me:Zq7xK2@{}", "{}?token=Zq7xK2"])
def test_a_server_that_fails_brings_no_token_to_light(cli, monkeypatch, form):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = "http://" + form.format(f"127.0.0.1:{deaf.getsockname()[1]}")
        told = cli("import mlflow --debug", address, status=3).err
    assert "could not list its experiments" in told and "Zq7xK2" not in told


def test_a_store_that_knows_no_logged_models_gives_its_tables(cli, team, monkeypatch):
    """A 2.x server answers a search for them with 404, which the client turns into this error."""
    from mlflow.exceptions import MlflowException
    from mlflow.protos.databricks_pb2 import ENDPOINT_NOT_FOUND

    def not_found(*_, **__):
        raise MlflowException("failed with error code 404 != 200", ENDPOINT_NOT_FOUND)

    team.client.log_text(team.log("run", ITS_FIGURES), RESULT.to_csv(index=False), "eval/predictions.csv")
    monkeypatch.setattr("mlflow.store.tracking.file_store.FileStore.search_logged_models", not_found)
    assert cli("import mlflow mlruns --json").json["full"] == ["fraud/run"]


@pytest.mark.parametrize("has_table", [False, True])
def test_a_test_set_is_no_regression_from_a_validation_set_of_its_size(cli, team, has_table):
    for prefix, counts in (("val_", (98, 2, 2, 98)), ("test_", (80, 20, 20, 80))):
        run = team.log(prefix, {} if has_table else marked(prefix, dict(zip(COUNTS, counts, strict=True))))
        if has_table:
            team.client.log_table(run, outputs(*counts), f"{prefix}predictions.json")
    cli("import mlflow mlruns")
    history = cli("history fraud")
    assert "worse" not in history.out and "test set changed" in history.err


def test_a_table_in_two_formats_is_one_table(cli, team):
    for name, other in (("copy", RESULT), ("rival", BETTER)):
        run = team.log(name, {})
        team.client.log_table(run, RESULT, "predictions.json")
        team.client.log_text(run, other.to_csv(index=False), "predictions.csv")
    assert cli("import mlflow mlruns --json").json["full"] == ["fraud/copy"]


def test_the_unit_of_a_name_is_told_from_the_whole_experiment(cli, team):
    def eer(name):
        return imported(cli, name)[0]["metrics"]["eer"]["value"]

    team.log("early", {"eer": 0.8})
    cli("import mlflow mlruns")
    team.log("old", {"eer": 2.4, "accuracy": 97.6})
    assert "fraud/early: An import would now give another 'eer'" in cli("import mlflow mlruns").err
    cli("delete early --yes")
    team.log("late", {"eer": 0.45})
    assert [eer(name) for name in ("old", "early", "late")] == [0.024, 0.008, 0.0045]

    team.log("mixed", {"eer": 0.02, "accuracy": 0.98})
    report, codes = imported(cli, "mixed")
    assert (report["values"], codes) == ({"reported_accuracy": 0.98, "reported_eer": 0.02}, {"unit_unknown"})
    cli("verify")


def test_nested_runs_carry_their_parents_name_and_parameters(cli, team):
    for model, table in (("forest", RESULT), ("boost", BETTER)):
        parent = team.log(model, {}, params={"model": model, "fold": "all"})
        for fold in range(2):
            run = team.log(f"fold-{fold}", {}, tags={"mlflow.parentRunId": parent}, params={"fold": fold})
            team.client.log_table(run, table[fold::2].assign(id=range(fold, 200, 2)), "predictions.json")
    params = imported(cli, "boost-fold-1")[0]["run"]["params"]
    assert params == {"parent_run": "boost", "model": "boost", "fold": "1"}
    ranking = cli("rank fraud --by model --folds --json").json
    assert [each["name"] for each in ranking["candidates"]] == ["boost", "forest"]
