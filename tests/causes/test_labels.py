"""Disputed labels, the sheet on its way back, and the verdicts after it. All data is simulated."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.demo.messages import message_versions
from reporter.errors import InputError

IDS = ["007", "08", "-x", "12345678901234567890", "e", "f"]
LABELS = ["cat", "cat", "dog", "dog", "fox", "fox"]
ANSWERS = {
    "a": ["dog", "cat", "fox", "dog", "fox", "fox"],
    "b": ["dog", "cat", "fox", "dog", "cat", "fox"],
    "c": ["dog", "fox", "dog", "dog", "fox", "fox"],
}


def record_votes(ids=IDS, **options):
    """Where there are ids, each run has an order of its own."""
    archive = reporter.Archive()
    for seed, (name, answers) in enumerate(ANSWERS.items()):
        table = pd.DataFrame(
            {"text": [f"=text {n}" for n in range(6)], "label": LABELS, "prediction": answers}
        )
        table = table.assign(id=ids).sample(frac=1, random_state=seed) if ids else table
        archive.record(table, experiment="e", name=name + options.get("dataset", ""), search=False, **options)
    return archive


def suspects(archive, *keys, **options):
    return [tuple(each[key] for key in keys) for each in archive.labels("e", **options).to_dict()["suspects"]]


def labels_of(archive, run):
    samples = archive.samples(run)
    return list(samples.sort_values("text")["label"])


def read_sheet(name):
    if name.endswith(".csv"):
        return pd.read_csv(name, dtype=str, keep_default_na=False)
    return pd.read_excel(name, dtype=str, keep_default_na=False, engine="calamine")


def test_votes_give_the_margin_and_the_order():
    found = suspects(record_votes(), "id", "label", "suggested", "runs_against", "runs", "margin")
    assert found == [("007", "cat", "dog", 3, 3, -1), ("-x", "dog", "fox", 2, 3, pytest.approx(-1 / 3))]


def test_the_margin_is_that_of_the_mean_probabilities():
    archive, frames = reporter.Archive(), []
    for version in message_versions():
        frames.append(version.frame[:400].set_index("id"))
        archive.record(version.frame[:400].sample(frac=1), experiment="e", name=version.name, search=False)
    mean = sum(frame.filter(like="prob_") for frame in frames) / len(frames)
    given = pd.get_dummies(frames[0]["label"], prefix="prob")
    margins = (mean.where(given).max(axis=1) - mean.mask(given).max(axis=1)).nsmallest(8)
    found = suspects(archive, "id", "margin", limit=8)
    assert found == [(name, pytest.approx(margin)) for name, margin in margins.items()]


def test_a_detector_is_judged_by_its_probabilities_or_else_by_its_decisions_and_their_sureness():
    archive, table = reporter.Archive(), pd.DataFrame({"id": list("abcde"), "label": [1, 1, 0, 0, 0]})
    archive.record(table.assign(score=[0.1, 0.4, 0.7, 0.95, 0.2]), experiment="e", threshold=0.3, dataset="p")
    archive.record(table.assign(score=[-2, 5, 3, 9, -4]), experiment="e", threshold=0, dataset="s")
    assert suspects(archive, "id", "suggested", "margin", dataset="p") == [
        ("d", "1", -0.9),
        ("a", "0", -0.8),
        ("c", "1", -0.4),
    ]
    assert suspects(archive, "id", "margin") == [("d", -1), ("c", -1), ("a", -1)]


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("s.csv", IDS),
        ("s.xlsx", IDS),
        ("s.csv", None),
        ("s.csv", [f"planted{n}@example.org" for n in range(6)]),
    ],
)
def test_only_the_filled_rows_of_a_sheet_change_every_run(cli, name, ids):
    archive = record_votes(ids)
    cli(f"labels e -o {name}")
    assert cli(f"amend --all e --labels-file {name} --json").json["amended"] == 0
    sheet = read_sheet(name)
    assert list(sheet.columns[1:5]) == ["text", "label", "suggested", "corrected_label"]
    assert "planted" not in sheet.to_csv()
    sheet.loc[1, "corrected_label"] = " Cat"
    (sheet.to_csv if name.endswith(".csv") else sheet.to_excel)(name, index=False)
    assert "3 runs were amended" in cli(f"amend --all e --labels-file {name}").out
    assert [labels_of(archive, run) for run in "abc"] == [["cat", "cat", "cat", "dog", "fox", "fox"]] * 3
    # The reviewer goes on with the same sheet, and has second thoughts.
    archive.amend("e", all=True, labels_file=sheet.assign(corrected_label=["dog", "fox"]))
    assert labels_of(archive, "a") == ["dog", "cat", "fox", "dog", "fox", "fox"]
    for _ in range(2):
        cli("amend --all e --undo")
    assert [labels_of(archive, run) for run in "abc"] == [LABELS] * 3


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"corrected_label": ["dog", "wolf"]}, "line 3, column 'corrected_label': 'wolf' is not a class"),
        ({"id": ["7", "-x"]}, "has no sample '7'. A spreadsheet program rewrites"),
        ({"id": ["007", "1.23457E+19"]}, "has no sample '1.23457E+19'"),
        ({"id": ["-x", "007"]}, "sorted by themselves"),
        ({"id": ["007", "007"]}, "in the sheet twice"),
        ({"label": ["dog", "dog"]}, "belongs in column 'corrected_label'"),
    ],
)
def test_a_damaged_sheet_amends_nothing(change, problem):
    archive = record_votes()
    sheet = archive.labels("e").to_frame().assign(corrected_label=["dog", ""]).assign(**change)
    sheet.to_csv("s.csv", index=False)
    for target, every in (("e", True), ("e/a", None)):
        with pytest.raises(InputError, match=f"{re.escape(problem)}.*Nothing was amended"):
            archive.amend(target, all=every, labels_file="s.csv")
    assert [labels_of(archive, run) for run in "abc"] == [LABELS] * 3


def test_a_sheet_goes_back_to_the_test_set_that_it_came_from():
    record_votes(dataset="clean")
    archive = record_votes(dataset="noisy")
    sheet = archive.labels("e", dataset="clean").to_frame().assign(corrected_label=["dog", ""])
    archive.amend("e", all=True, labels_file=sheet)
    assert [labels_of(archive, run)[0] for run in ("aclean", "cclean", "cnoisy")] == ["dog", "dog", "cat"]
    with pytest.raises(InputError, match="no run of e is on 'nosy'"):
        archive.labels("e", dataset="nosy")


def test_each_label_of_a_multi_label_run_is_judged_alone():
    archive = reporter.Archive()
    table = pd.DataFrame({"id": list("wxyz"), "text": list("0123"), "labels": ["a|b", "a", "c", "b"]})
    scores = {
        "score_a": [0.9, 0.05, 0.1, 0.1],
        "score_b": [0.2, 0.1, 0.1, 0.9],
        "score_c": [0.7, 0.1, 0.9, 0.1],
    }
    archive.record(table.assign(**scores), experiment="e", name="m", multi_label=True)
    assert suspects(archive, "id", "label", "suggested", "disputed", "margin") == [
        ("x", "a", "", ["a"], -0.9),
        ("w", "a|b", "a|c", ["b", "c"], -0.6),
    ]
    sheet = archive.labels("e").to_frame()
    archive.amend("m", labels_file=sheet.assign(corrected_label=["", "C, a"]))
    assert labels_of(archive, "m") == ["a|c", "a", "c", "b"]
    archive.amend("m", labels_file=sheet.assign(corrected_label=sheet["suggested"]))
    assert labels_of(archive, "m") == ["a|c", "", "c", "b"]


def test_the_verdicts_after_a_correction_are_those_of_the_judgement():
    """b only looks worse: the labels that it errs on are wrong."""
    archive, row = reporter.Archive(), np.arange(600)
    truth, flipped = row % 2, row < 30
    table = pd.DataFrame({"id": row, "label": truth ^ flipped})
    archive.record(table.assign(prediction=table["label"]), experiment="e", name="a")
    archive.record(table.assign(prediction=truth), experiment="e", name="b")
    report = archive.amend("e", all=True, labels_file=pd.DataFrame({"id": row[:30], "label": truth[:30]}))
    (pair,) = report.to_dict()["verdicts"]
    assert (pair["before"]["verdict"], pair["after"]["verdict"], pair["changed"]) == ("worse", "better", True)
    assert pair["after"]["ship"] == archive.compare("a", "b").to_dict()["ship"]
    assert "labels_decide" in pair["after"]["ship"]["blockers"]
    assert "one verdict changed" in str(report) and "1 个结论随之改变" in str(report.worded(lang="zh"))


def test_it_is_a_report_like_the_others(cli, pdf_pages):
    record_votes()
    cli("labels e -o l.html -o l.md -o l.pdf --lang en")
    pages = [Path(name).read_text(encoding="utf-8") for name in ("l.html", "l.md")] + pdf_pages("l.pdf")
    assert all("2 of 6 labels are disputed" in page and "text 2" in page for page in pages)
    assert "6 个标注中有 2 个存疑" in cli("labels e --lang zh").out
    cli("record --experiment figures --name f --value accuracy=0.9")
    assert "No run of figures has samples" in cli("labels figures", status=2).err
    assert "one experiment" in cli("amend --all e/a --note x", status=2).err
