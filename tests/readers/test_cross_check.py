"""Columns whose names mislead. The files and models are simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reporter
from reporter.demo.simulate import fruit_versions, wake_word_versions
from reporter.errors import InputError

ROWS = 300
CROSS_CHECKS = {
    "all_accepted",
    "classes_numbered_apart",
    "decisions_found",
    "decisions_unused",
    "filler_label",
    "scores_sorted",
    "scores_unrelated",
    "truth_elsewhere",
    "truth_from_scores",
    "winners_beside_classes",
}


def model(seed=0, skill=2.0, rows=ROWS):
    """The truth, and a calibrated probability of class 1."""
    chance = np.random.default_rng(seed)
    truth = chance.integers(2, size=rows)
    return truth, 1 / (1 + np.exp(-skill * (chance.normal(size=rows) + skill * (truth - 0.5))))


TRUTH, P = model()
SAID, TUNED, WINNER = (P >= 0.5) * 1, (P >= 0.3) * 1, np.maximum(P, 1 - P)


def recorded(columns, **options):
    return reporter.Archive().record(pd.DataFrame(columns), **options).to_dict()


def codes(document):
    return [warning["code"] for warning in document["warnings"]]


@pytest.mark.parametrize(
    ("name", "options", "right"),
    [
        ("winner-just-over-one.csv", "", {"accuracy": 0.9, "auc": 0.967172}),
        ("prediction-named-label.csv", "--label target", {"accuracy": 0.9}),
        ("own-decisions-passed-over.csv", "", {"accuracy": 0.775, "auc": 0.926768}),
        ("winner-under-another-name.csv", "", {"accuracy": 0.825, "auc": 0.901515}),
        ("spark-vector.parquet", "", {"accuracy": 0.875, "auc": 0.967172}),
        ("true-against-one.csv", "", {"accuracy": 0.825}),
        ("default-label-names.csv", "", {"accuracy": 0.825}),
        ("class-columns-missed.csv", "", {"accuracy": 0.866667, "macro_auc": 0.975}),
        ("ranked-classes.csv", "", {"accuracy": 0.866667, "macro_auc": 0.97}),
        ("label-in-many-columns.csv", "", {"accuracy": 0.866667}),
        ("negatives-only.csv", "--positive fungus", {"far": 0.25, "unanswered": 0}),
        ("ignored-label.csv", "--ignore-label=-100", {"accuracy": 0.84375}),
        ("signed-predictions.csv", "--positive 1", {"unanswered": 0}),
    ],
)
def test_files_with_one_reading(cli, name, options, right):
    found = cli(f"record inputs/tools/{name} {options} --json").json["metrics"]
    assert {key: found[key]["value"] for key in right} == pytest.approx(right, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("winner-without-prediction.csv", "'top1' was read as the model's predictions"),
        ("score-unrelated-to-predictions.csv", "probability of whichever class was predicted"),
        ("scores-sorted-in-each-row.jsonl", "only the decisions are judged"),
        ("ignored-label.csv", "labelled '-100' were left out"),
        ("signed-predictions.csv", "-1 = 0"),
    ],
)
def test_files_that_draw_a_warning(cli, name, words):
    assert words in cli(f"record inputs/tools/{name}").err


@pytest.mark.parametrize(
    ("columns", "options", "decisions"),
    [
        ({"target": TRUTH, "Label": SAID, "Score": WINNER}, {"label": "target"}, SAID),
        ({"y": TRUTH, "prediction_0": 1 - P, "prediction_1": P, "label": TUNED}, {"label": "y"}, TUNED),
        ({"actual": TRUTH, "predict": TUNED, "p0": 1 - P, "p1": P}, {}, TUNED),
        ({"label": TRUTH, "score": P, "model_decision": TUNED == 1}, {}, TUNED),
        ({"label": TRUTH, "Scored Labels": TUNED, "Scored Probabilities": P}, {}, TUNED),
        ({"actual": TRUTH == 1, "predict": TUNED == 1, "pFALSE": 1 - P, "pTRUE": P}, {}, TUNED),
        ({"label": TRUTH, "top_1": SAID, "max_prob": WINNER}, {}, SAID),
        ({"label": TRUTH, "pred": SAID, "logprob": np.log(WINNER)}, {}, SAID),
    ],
)
def test_the_models_own_decisions_and_scores_are_found(columns, options, decisions):
    document = recorded(columns, **options)
    assert document["metrics"]["accuracy"]["value"] == pytest.approx(np.mean(decisions == TRUTH))
    assert document["metrics"]["auc"]["value"] == pytest.approx(metrics.roc_auc_score(TRUTH, P))
    assert {"decisions_found", "confidence_converted"} & set(codes(document))


@pytest.mark.parametrize(
    ("columns", "code", "settled_by"),
    [
        ({"label": TUNED, "p0": 1 - P, "p1": P, "churn": TRUTH}, "truth_elsewhere", {"label": "label"}),
        ({"label": SAID, "score": P}, "truth_from_scores", {"label": "label"}),
        ({"label": SAID, "pred": SAID, "score": P}, "truth_from_scores", {"label": "label"}),
        ({"label": TRUTH, "score": WINNER}, "all_accepted", {"threshold": 0.9}),
        (
            {"label": TRUTH, "score": 100 * WINNER, "out": SAID},
            "winners_beside_classes",
            {"prediction": "out"},
        ),
        ({"label": TRUTH, "score": P, "flagged": TUNED}, "decisions_unused", {"prediction": "flagged"}),
        ({"label": TRUTH, "pred": SAID, "score": model(1)[1]}, "scores_unrelated", {"drop": "score"}),
        ({"label": TRUTH, "pred": SAID, "p0": P, "p1": 1 - P}, "scores_unrelated", {"drop": ["p0", "p1"]}),
        ({"label": TRUTH, "scores": np.c_[WINNER, 1 - WINNER].tolist()}, "scores_sorted", None),
        ({"label": TRUTH, "scores": np.c_[1 - WINNER, WINNER].tolist()}, "scores_sorted", None),
        ({"label": np.where(P > 0.95, -1, TRUTH), "pred": SAID}, "filler_label", {"ignore_label": -1}),
    ],
)
def test_columns_that_do_not_fit_are_never_judged_as_they_stand_unless_asked(
    seen, refusal, columns, code, settled_by
):
    frame = pd.DataFrame(columns)
    if code == "scores_unrelated":
        assert seen(frame).keys().isdisjoint({"scores", "probabilities"})
    else:
        assert refusal(frame).count("\n  If ") > 1
    assert seen(frame, as_is=(code,))["notices"] == [code, "taken_as_is"]
    if settled_by:
        assert CROSS_CHECKS.isdisjoint(codes(recorded(columns, **settled_by)))


@pytest.mark.parametrize("names", [["target"], ["y_true"], ["label", "prediction"]])
def test_a_small_perfect_run_is_read_where_the_names_tell_the_truth_from_the_decisions(seen, names):
    scores = np.linspace(0.02, 0.98, 40)
    frame = pd.DataFrame(dict.fromkeys(names, (scores > 0.5) * 1) | {"score": scores})
    assert seen(frame)["notices"] == []


def test_among_many_classes_the_refusal_points_to_the_other_column(refusal, seen):
    text = "species,Label,Score\noak,oak,0.9\nash,elm,0.5\nelm,ash,0.7\n"
    assert "stand in 'species'" in refusal(text)
    assert seen(text, label="species")["predictions"] == ["oak", "elm", "ash"]


def test_columns_that_change_nothing_or_are_another_models_stay_as_they_are(seen):
    other = (model(1)[1] > 0.5) * 1
    for extra in ({"predict": SAID}, {"baseline_pred": other}, {"quality_score": WINNER}):
        found = seen(pd.DataFrame({"label": TRUTH, "score": P, **extra}))
        assert (list(found["columns"]), found["notices"]) == (list(extra), [])
    assert "scores" not in seen(pd.DataFrame({"label": TRUTH, "pred": SAID, "quality_score": WINNER}))


@pytest.mark.parametrize("seed", range(40))
def test_ordinary_models_draw_no_doubt(seen, seed):
    chance = np.random.default_rng(seed)
    truth, p = model(seed, skill=chance.choice([0.5, 2, 4, 8]), rows=chance.choice([25, 60, 500]))
    extras = {"smoker": chance.integers(2, size=len(p)), "fold": chance.integers(5, size=len(p))}
    for outputs in (
        {"score": p},
        {"score": p.round(1), "pred": p >= 0.35},
        {"score": 40 * p - 7},
        {"p0": 1 - p, "p1": p, "pred": p >= chance.uniform(0.2, 0.8)},
    ):
        found = seen(pd.DataFrame({"label": truth == 1, **outputs, **extras}))
        assert found["notices"] == []


def test_the_sample_files_draw_no_doubt(load, inputs):
    readings = []
    for path in sorted(inputs.glob("*.*")):
        try:
            readings.append(load(path))
        except InputError:
            continue  # Such files need options, and have tests of their own.
    assert len(readings) > 25
    assert CROSS_CHECKS.isdisjoint(notice.code for each in readings for notice in each.source.notices)


def test_the_demos_runs_draw_no_doubt(seen):
    for versions, positive in ((wake_word_versions(), "wake"), (fruit_versions(), None)):
        for version in versions:
            assert seen(version.frame, positive=positive)["notices"] == []
