"""Input that is well formed, and would give a figure that looks right and is not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reporter


def codes(document):
    return {warning["code"] for warning in document["warnings"]}


@pytest.fixture
def fruit():
    random = np.random.default_rng(0)
    labels = random.integers(4, size=400)
    scores = random.random((400, 4)) + np.eye(4)[labels] * 0.6
    names = np.array(["apple", "banana", "pear", "plum"])
    return names, labels, scores / scores.sum(axis=1, keepdims=True)


@pytest.fixture
def answers(fruit):
    names, labels, scores = fruit
    return pd.DataFrame({"label": names[labels], "pred": names[scores.argmax(axis=1)]})


@pytest.mark.parametrize("margins", [False, True])
def test_a_crosstab_is_not_read_as_a_perfect_model(cli, answers, margins):
    pd.crosstab(answers.label, answers.pred, margins=margins).to_csv("counts.csv")
    assert "--format confusion" in cli("record counts.csv --skip-invalid", status=2).err
    found = cli("record counts.csv --format confusion --json").json
    assert found["metrics"]["accuracy"]["value"] == (answers.label == answers.pred).mean()


def test_a_crosstab_of_rates_is_refused(cli, answers):
    pd.crosstab(answers.label, answers.pred, normalize="index").to_csv("rates.csv")
    assert "--format confusion" in cli("record rates.csv", status=2).err


def test_a_rare_label_close_to_the_positive_one_is_named():
    labels = ["wake"] * 50 + ["wkae"] + ["other"] * 50 + ["tv"]
    with pytest.raises(reporter.InputError, match="'wkae' is close to 'wake'"):
        reporter.evaluate(labels, scores=np.linspace(1, 0, 102), positive="wake")


@pytest.mark.parametrize(
    ("column", "length", "doubted"), [("len_ms", 90, True), ("length", 1500, True), ("length", 1.5, False)]
)
def test_durations_that_are_not_seconds_are_doubted(cli, column, length, doubted):
    pd.DataFrame({"label": [1, 0], "score": [0.9, 0.1], column: length}).to_csv("run.csv")
    assert ("hours_set_aside" in codes(cli(f"record run.csv --duration {column} --json").json)) == doubted


def test_classes_in_the_wrong_order_are_noticed(fruit):
    names, labels, scores = fruit

    def warned(**given):
        return codes(reporter.evaluate(names[labels], scores=scores, **given).to_dict())

    assert warned(classes=names) == set()
    assert "below_chance" in warned(classes=names[::-1])
    assert "scores_set_aside" in warned(classes=names[::-1], predictions=names[scores.argmax(axis=1)])


def test_a_kept_column_exposes_rows_in_another_order(cli, answers):
    answers = answers.assign(image=[f"{row}.jpg" for row in answers.index]).sort_values(
        "label", kind="stable"
    )
    answers.to_csv("a.csv", index=False)
    answers.to_csv("same.csv", index=False)
    answers[::-1].sort_values("label", kind="stable").to_csv("b.csv", index=False)
    cli("record a.csv same.csv b.csv")
    assert "--id image" in cli("compare a b").err
    assert "--id image" not in cli("compare a same").err


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("show v2 --threshold 50", "threshold_outside"),
        ("check v2 --baseline wake/@latest", "same_run"),
        ("record inputs/wake-v1.csv --date 2999-01-01", "date_in_future"),
    ],
)
def test_an_option_that_defeats_its_purpose_draws_a_warning(cli, wake, line, code):
    assert code in codes(cli(f"{line} --json --lang zh").json)


def test_a_budget_of_everything_is_refused(cli):
    assert "write far=1%" in cli("record inputs/wake-v1.csv --threshold far=1", status=2).err


def test_an_export_does_not_replace_the_file_that_the_run_came_from(cli, answers):
    answers.to_csv("run.csv")
    before = Path("run.csv").read_bytes()
    cli("record run.csv")
    assert "would overwrite" in cli("export run -o run.csv", status=2).err
    assert Path("run.csv").read_bytes() == before


def test_a_tuned_threshold_brings_its_positive_class_and_prints_short(cli):
    for name, scores in (("dev", [0.9, 0.68878890852, 0.2]), ("test", [0.9, 0.6886, 0.2])):
        pd.DataFrame({"label": ["wake", "wake", "other"], "score": scores}).to_csv(f"{name}.csv")
    cli("record dev.csv --positive wake --threshold eer")
    assert "score ≥ 0.6887," in cli("record test.csv --threshold-from dev").out.replace(" (", ",")
    found = cli("show test --json").json
    assert (found["threshold"], found["counts"]["tp"]) == (0.68878890852, 1)


def test_a_failed_check_is_false(wake):
    archive = reporter.Archive()
    assert archive.check("v2", require="far <= 50%")
    assert not archive.check("v2", require="far <= 0")
    assert archive.report("v2")


def test_python_arguments_of_the_wrong_kind_are_explained(wake):
    archive = reporter.Archive()
    with pytest.raises(reporter.ReporterError, match="by its name"):
        archive.compare(archive.report("v1"), "v2")
    with pytest.raises(reporter.ReporterError, match="whole number"):
        archive.runs(sort="f1", limit="2")
    with pytest.raises(reporter.ReporterError, match="must map a name"):
        reporter.evaluate([0, 1], scores=[0.1, 0.9], slices=pd.Series(["a", "b"]))
