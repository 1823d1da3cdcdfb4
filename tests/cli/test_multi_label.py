"""A multi-label run in every command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.demo.simulate import TOPICS, ticket_versions


@pytest.fixture
def tickets(cli, made_once):
    def record():
        for version in ticket_versions():
            version.frame[:1200].to_csv(f"{version.name}.csv", index=False)
            version.frame[1200:1800].to_csv(f"dev-{version.name}.csv", index=False)
        cli("record v1.csv v2.csv --multi-label --slice channel --experiment tickets")

    made_once(record)


def test_reports_speak_of_labels(cli, tickets):
    assert "the weakest is “security”" in " ".join(cli("show v2").out.split())
    assert "for label security, recall fell" in " ".join(cli("compare v1 v2").out.split())
    for command in ("rank tickets", "digest", "history tickets"):
        assert "for label security" in " ".join(cli(command).out.split())
    for command in ("report v2", "compare v1 v2", "rank tickets"):
        for language, word in (("en", "label"), ("zh", "标签")):
            cli(f"{command} --lang {language} -o page.html -o page.md")
            assert word in Path("page.html").read_text() and "各类别" not in Path("page.html").read_text()


def test_the_gate_judges_labels_and_slices(cli, tickets):
    cli('check v2 --require "macro_f1 > 0.85" --require "micro_f1[channel=*] > 0.8"')
    rules = cli('check v2 --require "recall[class=*] >= 0.8" --baseline v1 --json', status=1).json["rules"]
    assert [(rule["type"], rule["class"]) for rule in rules if not rule["passed"]] == [
        ("require", "security"),
        ("regression", "security"),
    ]
    assert (
        "multi-label run has no overall accuracy" in cli('check v2 --require "accuracy > 0.5"', status=2).err
    )


def test_thresholds_come_from_another_run_label_by_label(cli, tickets):
    dev = cli("record dev-v2.csv --multi-label --threshold f1 --experiment tickets --json").json
    thresholds = [label["threshold"] for label in dev["per_class"].values()]
    cli("record v2.csv --name tuned --threshold-from dev-v2 --experiment tickets")
    tuned = cli("report tuned --json").json
    given = pd.read_csv("v2.csv").filter(like="score_") >= thresholds
    assert len(set(thresholds)) == len(TOPICS)
    assert [label["counts"]["tp"] + label["counts"]["fp"] for label in tuned["per_class"].values()] == list(
        given.sum()
    )
    assert "a threshold for each label, tuned on tickets/dev-v2" in " ".join(cli("show tuned").out.split())
    assert (
        cli("report tuned --threshold 0.5 --json").json["metrics"] == cli("report v2 --json").json["metrics"]
    )

    pd.read_csv("v2.csv").assign(score_new=0.1).to_csv("wider.csv", index=False)
    assert "no threshold for 'new'" in cli("record wider.csv --threshold-from tickets/dev-v2", status=2).err


def test_an_export_records_as_the_same_run(cli, tickets):
    cli("export v2 -o out.csv")
    again, first = cli("record out.csv --multi-label --json").json, cli("report v2 --json").json
    assert (again["metrics"], again["test_set"]) == (first["metrics"], first["test_set"])
    found = cli("compare v1 v2 --changed changed.csv --json").json
    changed = pd.read_csv("changed.csv", keep_default_na=False)
    right = changed["label"] == changed["candidate_prediction"]
    assert (right.sum(), (~right).sum()) == (found["fixed"], found["broken"])


def test_it_is_never_set_against_a_run_of_another_kind(cli):
    Path("run.csv").write_text("label,prediction\na,a\nb,a\nc,c\n")
    cli("record run.csv --name one")
    cli("record run.csv --name several --multi-label")
    assert "--multi-label" in cli("compare one several", status=2).err
    assert cli("history default --json").json["runs"][-1]["new_test_set"]
    cli("site -o site")
    assert any("several" in path.name for path in Path("site").rglob("*.html"))


def test_a_report_on_hundreds_of_labels_stays_short():
    random = np.random.default_rng(0)
    truth = random.random((400, 300)) < 0.5 / np.arange(1, 301) ** 0.7
    report = reporter.evaluate(
        truth, predictions=truth ^ (random.random(truth.shape) < 0.01), multi_label=True
    )
    page = report.save("page.html").read_text()
    assert "Common and rare labels" in page and "most often missed or added" in page
    assert page.count("<tr>") < 60 and len(report.to_dict()["per_class"]) == 300


@pytest.mark.parametrize("rule", [None, "f1", "far=0"])
def test_the_least_data_still_gives_a_report(rule):
    report = reporter.evaluate([["a"]], scores=[{"a": 0.9, "<b>": 0.7}], multi_label=True, threshold=rule)
    assert "&lt;b&gt;" in report.save("page.html").read_text()


def test_a_run_that_took_combinations_for_classes_can_be_amended(cli):
    Path("run.csv").write_text("id,label,prediction\n1,a|b,a\n2,b,b|a\n3,a,a\n")
    assert cli("record run.csv --as-is looks_multi_label --json").json["task"] == "multiclass"
    amended = cli("amend run --multi-label --unset as-is --json").json
    assert amended["metrics"] == cli("record run.csv --multi-label --name direct --json").json["metrics"]
    assert [warning["code"] for warning in amended["warnings"]] == ["amended"]


@pytest.mark.parametrize("corrected", ["id,labels\n2,a|b\n", "id,b,a,c\n2,1,1,0\n"])
def test_labels_can_be_corrected(cli, corrected):
    text = "id,a,b,c,score_a,score_b,score_c\n1,1,1,0,.9,.2,.1\n2,{},1,0,.7,.8,.3\n3,0,0,0,.1,.6,.2\n"
    for name, content in (("run", text.format(0)), ("right", text.format(1)), ("corrected", corrected)):
        Path(f"{name}.csv").write_text(content)
    cli("record run.csv right.csv --multi-label")
    amended, right = cli("amend run --labels-file corrected.csv --json").json, cli("show right --json").json
    assert (amended["per_class"], amended["test_set"]) == (right["per_class"], right["test_set"])
    assert [(each["what"], each["samples"]) for each in amended["amendments"][0]["changed"]] == [
        ("labels", 1)
    ]
    cli("record run.csv --multi-label --name dev --threshold f1")
    assert cli("amend run --threshold-from dev --json").json["per_class"]["a"]["threshold"] == 0.9


def test_the_same_scores_under_a_looser_budget_neither_ship_nor_win(cli, tickets):
    for name, budget in (("tight", "1%"), ("loose", "3%")):
        cli(f"record v1.csv --multi-label --experiment budgets --name {name} --threshold far={budget}")
    assert "looser_budget" in cli("compare tight loose --metric macro_recall --json").json["ship"]["blockers"]
    ranking = cli("rank budgets --metric macro_recall --json").json
    assert ranking["winner"] is None and "rules_differ" in ranking["ship"]["blockers"]
