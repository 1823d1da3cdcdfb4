"""Logits and unanswered samples, from the file to the page. The models are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

import reporter

CHANCE = np.random.default_rng(0)
TRUTH = CHANCE.integers(3, size=300)
LOGITS = CHANCE.normal(size=(300, 3)) + 2 * np.eye(3)[TRUTH] + 3 * CHANCE.normal(size=(300, 1))
TEAMS = np.array(["billing", "fault", "sales"], object)[TRUTH]


def values(report):
    return {key: estimate["value"] for key, estimate in report.to_dict()["metrics"].items()}


@pytest.mark.parametrize("options", [{}, {"positive": 2}, {"lower_is_positive": True}])
def test_logits_give_what_their_softmax_gives(options):
    sign = -1 if "lower_is_positive" in options else 1
    of_logits = reporter.evaluate(TRUTH, scores=sign * LOGITS, logits=True, **options)
    of_shares = reporter.evaluate(TRUTH, scores=softmax(LOGITS, axis=1), positive=options.get("positive"))
    assert values(of_logits) == pytest.approx(values(of_shares))
    assert values(of_logits)["log_loss"] > 0


def test_one_logit_is_decided_at_zero():
    truth, logit = TRUTH == 1, LOGITS[:, 1] - LOGITS[:, 0]
    report = reporter.evaluate(truth, scores=logit, logits=True)
    assert values(report) == pytest.approx(values(reporter.evaluate(truth, scores=expit(logit))))
    assert report.to_dict()["threshold"] == 0


def test_large_logits_keep_their_ranking():
    assert values(reporter.evaluate([0, 0, 1, 1], scores=[800, 801, 802, 803], logits=True))["auc"] == 1
    scores = np.array([[900, 0, 1], [800, 1, 0], [700, 0, 2]], np.float32)
    report = reporter.evaluate([0, 1, 2], scores=scores, logits=True)
    assert report.to_dict()["per_class"]["0"]["metrics"]["auc"]["value"] == 1


@pytest.mark.parametrize("classes", [[0, 1], ["cat", "dog"]])
@pytest.mark.parametrize("offset", [0, 50])
def test_two_logits_are_always_judged_by_their_difference(classes, offset):
    truth, pair = (TRUTH == 1) * 1, LOGITS[:, :2] + offset
    found = values(reporter.evaluate(np.array(classes)[truth], scores=pair, classes=classes))
    right = metrics.roc_auc_score(truth, pair[:, 1] - pair[:, 0])
    assert found.get("auc", found.get("macro_auc")) == pytest.approx(right)


@pytest.mark.parametrize(("form", "threshold"), [(lambda p: 100 * p, 80), (np.log, np.log(0.8))])
def test_percentages_and_log_probabilities_keep_their_own_units(form, threshold):
    scores = form(np.array([[0.1, 0.9], [0.3, 0.7], [0.8, 0.2]]))
    counts = reporter.evaluate([1, 1, 0], scores=scores, threshold=threshold).to_dict()["counts"]
    assert counts == {"tp": 1, "fp": 0, "fn": 1, "tn": 1}


def test_probabilities_that_are_called_logits_are_read_as_probabilities():
    found, right = (reporter.evaluate(TRUTH, scores=softmax(LOGITS, 1), logits=on) for on in (True, False))
    assert found.to_dict()["metrics"] == right.to_dict()["metrics"]
    assert "not as logits" in found.warnings[0]


ANSWERS = "label,prediction\nspam,spam\nspam,Sure!\nham,ham\nham,ham\nham,I cannot tell\n"


def test_an_unanswered_sample_is_an_error_of_its_rows_kind(cli):
    Path("a.csv").write_text(ANSWERS)
    lenient = cli("record a.csv --positive spam --as-is unanswered_as_negative --json")
    assert lenient.json["counts"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 3}
    strict = cli("record a.csv --positive spam --name strict --json").json
    assert strict["counts"] == {"tp": 1, "fp": 1, "fn": 1, "tn": 2}
    assert strict["metrics"]["unanswered"]["value"] == lenient.json["metrics"]["unanswered"]["value"] == 0.4
    assert cli("show strict --json").json["counts"] == strict["counts"]
    samples = reporter.Archive().samples("strict")
    assert (samples["prediction"][1], samples["prediction_"][1]) == ("", "Sure!")


@pytest.mark.parametrize("strict", [False, True])
def test_free_text_makes_one_column_and_stands_on_page_one(strict):
    said = [team if row % 4 else f"I would say it is number {row}" for row, team in enumerate(TEAMS)]
    report = reporter.evaluate(TEAMS, predictions=said, unanswered_is_wrong=strict)
    document = report.to_dict()
    assert document["classes"] == ["billing", "fault", "sales"]
    assert sum(row["(no answer)"] for row in document["confusion"].values()) == 75
    assert (values(report)["unanswered"], values(report)["accuracy"]) == (0.25, 0.75)
    assert "For 25.0% of the samples" in " ".join(str(report).split())
    for form in ("r.html", "r.md"):
        assert "no answer" in report.save(form).read_text("utf-8")
        chinese = report.save(form, lang="zh").read_text("utf-8")
        assert "未作答率" in chinese and "no answer" not in chinese


def test_free_text_is_not_held_to_the_limit_on_classes():
    said = ["a", "b", *(f"answer {row}" for row in range(30_000))]
    report = reporter.evaluate(["a", "b"] * 15_001, predictions=said, unanswered_is_wrong=True)
    assert report.to_dict()["classes"] == ["a", "b"]


def test_unanswered_samples_beside_probabilities():
    shares, said = softmax(LOGITS, axis=1), LOGITS.argmax(axis=1).astype(object)
    said[::10] = None
    report = reporter.evaluate(TRUTH, scores=shares, predictions=said, unanswered_is_wrong=True)
    assert values(report)["unanswered"] == 0.1
    assert values(report)["log_loss"] == pytest.approx(metrics.log_loss(TRUTH, shares))
    assert ">nan<" not in report.save("r.html").read_text("utf-8")


def test_named_classes_are_answers_and_pages_say_nothing_of_none():
    report = reporter.evaluate(["a", "b"], predictions=["a", "c"], class_names=["a", "b", "c"])
    assert values(report)["unanswered"] == 0
    assert "Unanswered" not in report.save("r.html").read_text("utf-8")
    assert values(reporter.evaluate([1, 1], predictions=[1, 0]))["unanswered"] == 0


@pytest.mark.parametrize("strict", [False, True])
def test_refusing_to_answer_is_a_regression(strict):
    archive, is_wrong = reporter.Archive(), np.arange(300) % 6 == 0
    for name, answer in (
        ("guesses", np.where(TEAMS == "fault", "sales", "fault")),
        ("refuses", "I cannot tell"),
    ):
        frame = pd.DataFrame({"label": TEAMS, "prediction": np.where(is_wrong, answer, TEAMS)})
        archive.record(frame, name=name, unanswered_is_wrong=strict)
    report = archive.compare("guesses", "refuses")
    assert [each["metric"] for each in report.to_dict()["regressions"]] == ["unanswered"]
    assert "unanswered samples rose from 0% to 16.7%" in report.save("c.html").read_text("utf-8")
    assert not archive.check("refuses", baseline="guesses").passed
    assert not archive.check("refuses", require="unanswered <= 5%").passed
    assert "未作答" in archive.history("default", metric="unanswered").save("h.md", lang="zh").read_text(
        "utf-8"
    )
