"""With no option, a file gives the right figure or is refused with the command for each way to read it."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn import metrics

import reporter
from reporter.model.doubts import EVERY_DOUBT, IS_DOUBT, doubts_among
from reporter.render.words import Words
from reporter.workflows.workspace import Workspace

ROWS = 400
RNG = np.random.default_rng(7)
TRUTH = RNG.integers(2, size=ROWS)
SCORE = (1 / (1 + np.exp(-(2.4 * TRUTH - 1.2 + RNG.normal(size=ROWS))))).round(4)
OTHER = (1 / (1 + np.exp(-(1.0 * TRUTH - 0.5 + RNG.normal(size=ROWS))))).round(4)
SAID = (SCORE >= 0.5).astype(int)
ACCURACY = np.mean(SAID == TRUTH)
IDS = [f"s{row}" for row in range(ROWS)]
WORDS = np.array(["ham", "spam"], object)
EVERY_TENTH = np.arange(ROWS) % 10 == 0


def table(**columns):
    return pd.DataFrame({"label": TRUTH, "score": SCORE} | columns).dropna(axis=1, how="all")


def recorded(frame, **options):
    return reporter.Archive().record(frame, search=False, **options).to_dict()


def value(document, key):
    return document["metrics"][key]["value"]


def codes(document):
    return [warning["code"] for warning in document["warnings"]]


def doubts(name):
    workspace = Workspace(None)
    evaluation = workspace.results().evaluation(workspace.store().find(name))
    return [notice.code for notice in doubts_among(evaluation.run, evaluation.notices)]


@pytest.fixture
def offered(cli):
    """The commands that the refusal of a table offers. Nothing may have been stored."""

    def offered(frame, options=""):
        frame.to_csv("t.csv", index=False)
        message = cli(f"record t.csv {options}", status=2).err
        assert not Path("reporter.db").exists()
        assert "--no-id" not in message and "--skip-invalid" not in message.split("\n")[0]
        return re.findall(r"^ +reporter (record .*)$", message, re.MULTILINE)

    return offered


# The mechanism


def test_a_clean_file_has_no_warning_and_no_doubt():
    frame = table(id=IDS, noise=["car", "tv"] * 200, text=[f"this is the text of {each}" for each in IDS])
    found = recorded(frame)
    assert (codes(found), found["sampling"]["groups"], doubts("run")) == ([], None, [])


def test_a_refusal_gives_whole_commands_that_work(cli, offered):
    frame = table(label=np.where(EVERY_TENTH, -1, TRUTH), prediction=SAID, score=None)
    as_class, left_out = offered(frame, "--experiment 'my team' --param lr=0.1 --no-search --json")
    assert "--as-is filler_label" in as_class and "--ignore-label=-1" in left_out
    found = cli(left_out).json
    assert (found["run"]["experiment"], found["run"]["params"]) == ("my team", {"lr": "0.1"})
    assert value(found, "accuracy") == approx(np.mean((SAID == TRUTH)[~EVERY_TENTH]))
    assert {"filler_label", "taken_as_is"} <= set(codes(cli(as_class).json))
    assert doubts("t") == doubts("t-2") == []


@pytest.mark.parametrize("columns", [{"weight": 1 + 19 * TRUTH}, {"id": np.arange(ROWS) // 2}])
def test_a_refusal_survives_the_way_back_from_a_worker_process(columns):
    with pytest.raises(reporter.InputError) as caught:
        recorded(table(**columns))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_readings_that_agree_go_on_without_a_doubt():
    found = recorded(table(weight=RNG.normal(70, 10, ROWS).round(1)))
    assert (value(found, "accuracy"), codes(found), doubts("run")) == (ACCURACY, ["readings_agree"], [])


def test_a_reading_that_is_taken_is_the_run_that_its_option_gives(cli):
    cli("record inputs/down-sampled.csv")
    assert "is already in" in cli("record inputs/down-sampled.csv --weight sample_weight").err


def test_as_is_is_a_setting_and_is_set_and_unset_by_amend(cli):
    Path("reporter.toml").write_text('[experiments.kept]\nas_is = ["weights-unused"]')
    found = cli("record inputs/down-sampled.csv --experiment kept --json").json
    assert (found["sampling"]["weight_column"], doubts("down-sampled")) == (None, [])
    table(score=1 - SCORE).to_csv("turned.csv", index=False)
    cli("record turned.csv")
    assert doubts("turned") == ["low_auc"]
    assert "despite these doubts: low_auc" in cli("amend turned --as-is low_auc").err
    assert doubts("turned") == []
    assert "taken_as_is" not in codes(cli("amend turned --unset as-is --json").json)
    assert doubts("turned") == ["low_auc"]
    assert "'low_auc'" in cli("record turned.csv --as-is low_acu", status=2).err


@pytest.mark.parametrize(
    ("frame", "code", "mend"),
    [
        (table(sample_weight=1 + 9 * (1 - TRUTH)), "weights_unused", {"weight": "sample_weight"}),
        (
            table(label=np.where(EVERY_TENTH, -100, TRUTH), score=None, pred=SAID),
            "filler_label",
            {"ignore_label": -100},
        ),
        (
            table(label=WORDS[TRUTH], score=None, pred=np.where(EVERY_TENTH, "SPAM", WORDS[SAID])),
            "labels_alike",
            {"fold_labels": True},
        ),
        (
            table(score=None, pred=np.where(EVERY_TENTH, "I would rather not", SAID)),
            "unanswered_as_negative",
            {"unanswered_is_wrong": True},
        ),
    ],
)
def test_a_run_that_was_stored_misread_is_a_doubt_until_it_is_amended(frame, code, mend):
    positive = {"positive": "1"} if code == "unanswered_as_negative" else {}
    right = recorded(frame, name="right", **positive)
    stored = recorded(frame, name="old", as_is=code, **positive)
    archive = reporter.Archive()
    assert archive.amend("old", unset="as-is").to_dict()["metrics"] == stored["metrics"] != right["metrics"]
    assert doubts("old") == [code]
    assert archive.amend("old", **mend).to_dict()["metrics"] == right["metrics"]
    assert doubts("old") == doubts("right") == []


def test_every_code_has_a_sentence_and_every_doubt_is_in_the_manual():
    never_stored = ("copies_counted", "counts_unused", "rows_in_quotes")
    assert {f"notice.{code}" for code in IS_DOUBT if code not in never_stored} <= Words().entries.keys()
    manual = (Path(__file__).parents[2] / "docs" / "inputs.md").read_text("utf-8")
    assert [code for code in EVERY_DOUBT if f"`{code}`" not in manual] == []


# Groups and weights


@pytest.mark.parametrize("name", ["speaker", "Patient ID", "user_uuid", "spk_id", "说话人", "session"])
def test_a_column_of_sources_is_used(name):
    found = recorded(table(**{name: np.arange(ROWS) // 20}))
    assert (found["sampling"]["groups"], codes(found)) == (20, ["groups_found"])


@pytest.mark.parametrize(
    ("columns", "groups", "told"),
    [
        ({"session": np.arange(ROWS) // 5, "speaker": np.arange(ROWS) // 40}, 10, ["groups_found"]),
        ({"speaker": np.arange(ROWS) // 134}, None, ["few_sources"]),
        (
            {"speaker": np.arange(ROWS) // 134, "video": np.arange(ROWS) // 8},
            50,
            ["groups_found", "few_sources"],
        ),
        ({"speaker": [f"p{row // 20}" if row < 390 else "" for row in range(ROWS)]}, 30, ["groups_found"]),
        ({"speaker1": np.arange(ROWS) % 20, "speaker2": np.arange(ROWS) // 20}, 20, ["groups_found"]),
        ({"speaker": IDS}, None, []),
        ({"group": ["a", "b"] * 200}, None, []),
        ({"index": np.arange(ROWS) % 100}, None, []),
        ({"text": np.where(TRUTH, "hey there my friend", IDS)}, None, []),
    ],
)
def test_which_groups_are_found(columns, groups, told):
    found = recorded(table(**columns))
    assert (found["sampling"]["groups"], codes(found)) == (groups, told)


@pytest.mark.parametrize(
    "columns",
    [
        {"prompt": IDS},
        {"what_they_wrote": [f"my order {each} never came" for each in IDS]},
        {".row": range(ROWS)},
        {"id": IDS},
    ],
)
def test_the_repeats_of_a_sample_are_a_group(columns):
    once = table(**columns)
    found = recorded(pd.concat([once.assign(repeat=each, score=SCORE + each / 1e5) for each in range(4)]))
    assert (found["samples"], found["sampling"]["groups"]) == (4 * ROWS, ROWS)
    assert "repeats_found" in codes(found)


@pytest.mark.parametrize("name", ["sample_weight", "Sampling Weight", "ipw", "样本权重"])
def test_weights_are_used(name):
    weights = 1 + 19 * (1 - TRUTH)
    found = recorded(table(**{name: weights}))
    assert value(found, "precision") == approx(metrics.precision_score(TRUTH, SAID, sample_weight=weights))


def test_a_bare_weight_that_matters_is_asked_about(cli, offered):
    unweighted, weighted = offered(table(weight=1 + 19 * (1 - TRUTH)), "--json")
    assert value(cli(weighted).json, "precision") < 0.4 < 0.8 < value(cli(unweighted).json, "precision")


def test_a_bad_weight_is_an_invalid_row():
    with pytest.raises(reporter.InputError, match="position 0, column 'sample_weight'"):
        recorded(table(sample_weight=["?", *range(1, ROWS)]))


# Answers and labels


@pytest.mark.parametrize("said", ["", "I cannot help with that", "maybe", "NA", '{"oops"'])
@pytest.mark.parametrize("options", [{}, {"skip_invalid": True, "positive": "yes"}])
def test_no_answer_is_a_wrong_answer(said, options):
    words = np.array(["no", "yes"], object)
    frame = table(label=words[TRUTH], score=None, prediction=np.where(EVERY_TENTH, said, words[SAID]))
    found = recorded(frame, **options)
    assert (found["task"], found["samples"], value(found, "unanswered")) == ("binary", ROWS, 0.1)
    assert value(found, "accuracy") == approx(np.mean((SAID == TRUTH) & ~EVERY_TENTH))


def test_a_row_with_neither_answer_nor_score_still_counts():
    frame = table(prediction=np.where(EVERY_TENTH, "", SAID), score=np.where(EVERY_TENTH, np.nan, SCORE))
    found = recorded(frame, skip_invalid=True)
    assert (found["samples"], value(found, "auc"), value(found, "unanswered")) == (ROWS, None, 0.1)


def test_a_class_that_the_test_set_lacks_is_asked_about(offered):
    labels = np.array(["cat", "dog", "fox"])[np.arange(ROWS) % 3]
    frame = pd.DataFrame({"label": labels, "pred": np.where(np.arange(ROWS) % 4, labels, "owl")})
    wrong, negative = offered(frame, "--positive cat")
    assert "--unanswered-is-wrong" in wrong and "--as-is unanswered_as_negative" in negative


@pytest.mark.parametrize(
    "respelled", [str.upper, str.title, lambda word: f"ｓ{word[1:]}" if word == "spam" else word]
)
def test_spellings_are_joined(respelled):
    found = reporter.evaluate(
        WORDS[TRUTH], predictions=map(respelled, WORDS[SAID]), positive="spam"
    ).to_dict()
    assert (value(found, "accuracy"), codes(found)) == (ACCURACY, ["labels_joined"])


def test_spellings_that_both_sides_use_stay_apart_unless_they_are_careless(offered):
    words = np.array(["Polish", "polish"])
    careless = [
        np.where(RNG.random(ROWS) < 0.3, np.char.title(WORDS[each].astype(str)), WORDS[each])
        for each in (TRUTH, SAID)
    ]
    assert "--fold-labels" in offered(pd.DataFrame({"label": careless[0], "pred": careless[1]}))[0]
    found = recorded(pd.DataFrame({"label": words[TRUTH], "pred": words[SAID]}))
    assert (value(found, "accuracy"), codes(found), doubts("run")) == (ACCURACY, ["case_matters"], [])


def test_a_slice_keeps_classes_apart_that_differ_by_case():
    letters = np.array(["a", "A"])
    recorded(pd.DataFrame({"label": letters[TRUTH], "pred": letters[SAID]}))
    found = reporter.Archive().report("run", slices="label").to_dict()
    assert (len(found["slices"]), codes(found)) == (2, ["case_matters"])


def test_slice_values_are_joined_whenever_the_slice_is_named():
    recorded(table(noise=["Car", "car", "car", "tv"] * 100))
    found = reporter.Archive().report("run", slices="noise").to_dict()
    assert {part["slice_value"]: part["samples"] for part in found["slices"]} == {"car": 300, "tv": 100}


@pytest.mark.parametrize("filler", [-100, "NA"])
def test_rows_with_no_label_are_left_out(filler):
    found = recorded(table(label=np.where(EVERY_TENTH, filler, TRUTH)))
    assert value(found, "auc") == approx(metrics.roc_auc_score(TRUTH[~EVERY_TENTH], SCORE[~EVERY_TENTH]))


def test_padding_is_left_out_of_arrays():
    found = reporter.evaluate(np.where(EVERY_TENTH, -100, TRUTH), scores=np.c_[1 - SCORE, SCORE]).to_dict()
    assert (found["task"], found["samples"]) == ("binary", 360)


def test_minus_one_is_a_class_if_the_model_gives_it():
    labels = np.arange(ROWS) % 3 - 1
    assert codes(recorded(pd.DataFrame({"label": labels, "pred": np.where(EVERY_TENTH, 0, labels)}))) == []


def test_classes_that_are_numbered_apart():
    for labels in (TRUTH, TRUTH == 1):
        assert value(recorded(table(label=labels, score=None, pred=2 * SAID - 1)), "accuracy") == ACCURACY
    with pytest.raises(reporter.InputError, match="outlier detectors"):
        recorded(table(score=None, pred=1 - 2 * SAID))
    with pytest.raises(reporter.InputError, match="from different numbers"):
        recorded(table(score=None, pred=SAID + 1))


@pytest.mark.parametrize(
    "written", [lambda answer: answer, json.dumps, lambda a: f"```json\n{json.dumps(a)}\n```"]
)
@pytest.mark.parametrize("options", [{}, {"prediction": "prediction.answer"}])
def test_an_answer_inside_an_object(written, options):
    answers = [written({"why": "a cue", "answer": word}) for word in WORDS[SAID]]
    found = recorded(pd.DataFrame({"label": WORDS[TRUTH], "prediction": answers}), **options)
    assert value(found, "accuracy") == ACCURACY


def test_a_path_reaches_deeper_and_names_the_keys_that_there_are():
    frame = table(score=None, out=[{"choices": [{"p": each}]} for each in SCORE])
    assert value(recorded(frame, score="out.choices.0.p"), "accuracy") == ACCURACY
    with pytest.raises(reporter.InputError, match="Did you mean 'choices'"):
        recorded(frame, score="out.choice.0.p")


def test_a_config_without_id2label_has_the_two_default_classes(cli):
    Path("config.json").write_text(
        '{"model_type": "bert", "architectures": ["BertForSequenceClassification"]}'
    )
    found = recorded(table(), class_names="config.json")
    assert (found["classes"], value(found, "accuracy")) == (["LABEL_0", "LABEL_1"], ACCURACY)


@pytest.mark.parametrize("name", ["corrected_label", "new label", "true_label"])
def test_amend_takes_the_corrected_labels(name):
    recorded(table(id=IDS))
    wrong = np.flatnonzero(SAID != TRUTH)[:10]
    fixes = pd.DataFrame({"id": np.array(IDS)[wrong], "label": TRUTH[wrong], name: ["", *SAID[wrong[1:]]]})
    amended = reporter.Archive().amend("run", labels_file=fixes).to_dict()
    assert value(amended, "accuracy") == approx(ACCURACY + 9 / ROWS)


def test_corrected_labels_beside_the_former_ones_are_asked_about(offered):
    frame = table(corrected_label=np.where(np.arange(ROWS) % 2, SAID, TRUTH))
    assert [command.split()[-1] for command in offered(frame)] == ["label", "corrected_label"]


# Scores, thresholds and hours


def test_scores_that_do_not_fit_are_set_aside_and_can_be_taken_back():
    found = recorded(table(pred=SAID, score=OTHER))
    assert (value(found, "accuracy"), value(found, "auc"), doubts("run")) == (ACCURACY, None, [])
    archive = reporter.Archive()
    with pytest.raises(reporter.InputError, match="as_is='scores_unrelated'"):
        archive.amend("run", score="score")
    amended = archive.amend("run", score="score", as_is="scores_unrelated").to_dict()
    assert value(amended, "auc") == approx(metrics.roc_auc_score(TRUTH, OTHER))
    assert "scores_set_aside" not in codes(amended)


def test_the_predictions_show_that_scores_are_distances():
    found = recorded(table(pred=SAID, score=10 - 9 * SCORE))
    assert value(found, "auc") == approx(metrics.roc_auc_score(TRUTH, SCORE))


def test_logits_are_known_by_their_name():
    labels = np.arange(ROWS) % 3
    logits = RNG.normal(size=(ROWS, 3)) + 2 * np.eye(3)[labels]
    found = recorded(pd.DataFrame({"label": labels, "logits": logits.tolist()}))
    assert value(found, "log_loss") == approx(metrics.log_loss(labels, softmax(logits, 1)))


@pytest.mark.parametrize(
    ("scores", "options"), [(SCORE, "--threshold 50"), (100 * SCORE, "--threshold 0.5"), (SCORE, "--logits")]
)
def test_an_option_in_other_units_than_the_scores(cli, offered, scores, options):
    assert value(cli(offered(table(score=scores), f"{options} --json")[0]).json, "accuracy") == ACCURACY


def test_a_strict_threshold_is_no_slip():
    assert value(recorded(table(), threshold=0.9999), "recall") == 0


def test_a_test_set_of_one_class(offered):
    frame = table(label="hey")[TRUTH == 1]
    assert "--positive hey" in offered(frame, "--positive wake")[0]
    assert value(recorded(table(label="tv")[TRUTH == 0], positive="wake"), "far") == np.mean(SAID[TRUTH == 0])


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"seconds": np.where(TRUTH, 2, 1800)}, "--duration seconds"),
        ({}, "--negative-hours 100"),
        ({"length_ms": 1500}, "--duration length_ms"),
    ],
)
def test_a_rate_an_hour_that_cannot_be_known_fails_a_gate(cli, columns, options):
    table(**columns).to_csv("t.csv", index=False)
    assert value(cli(f"record t.csv {options} --json").json, "fa_per_hour") is None
    cli("check t --require 'fa_per_hour <= 1000'", status=1)
    assert "--as-is" in cli(f"record t.csv {options} --threshold fa_per_hour=1", status=2).err


def test_training_rows_among_the_test_set_are_asked_about(cli, offered):
    is_test = np.arange(ROWS) >= 300
    frame = table(score=np.where(is_test, OTHER, SCORE), split=np.where(is_test, "test", "train"))
    cli(offered(frame)[1])
    assert cli("show test --json").json["samples"] == 100


# Rows that are not one sample each


def test_copies_count_once():
    frame = table(id=IDS)
    padded = pd.concat([frame, frame[:24]], ignore_index=True)
    for found in (
        recorded(padded),
        recorded(padded.assign(rank=np.arange(len(padded)) % 7)),
        recorded(padded.rename(columns={"id": "example_id"}).reset_index(drop=True)),
        recorded(padded.drop(columns="label"), labels_file=frame[["id", "label"]]),
        reporter.evaluate(padded.label, scores=padded.score, ids=padded.id).to_dict(),
    ):
        assert (found["samples"], value(found, "accuracy"), codes(found)) == (
            ROWS,
            ACCURACY,
            ["copies_dropped"],
        )


@pytest.mark.parametrize(
    ("key", "column"),
    [({"id": IDS}, "model"), ({"id": IDS}, "alpha"), ({"rowIndex": range(ROWS)}, "mtry"), ({}, "Model Name")],
)
def test_stacked_models_are_split(cli, offered, key, column):
    frame = pd.concat([table(**key, **{column: "a/1"}), table(**key, **{column: "b"}, score=OTHER)])
    apart, pooled = offered(frame.sample(frac=1, random_state=0), "--json")
    runs = {run["run"]["name"]: run for run in cli(apart).json["runs"]}
    assert (runs["a-1"]["run"]["params"], value(runs["a-1"], "accuracy")) == ({column: "a/1"}, ACCURACY)
    assert runs["b"]["samples"] == ROWS
    assert cli(pooled).json["samples"] == 2 * ROWS


def test_a_grid_of_settings_with_labels_in_another_file(cli, offered):
    grid = [table(id=IDS, alpha=a, depth=d, score=SCORE**a) for a in (1, 2) for d in (3, 4)]
    table(id=IDS, score=None).to_csv("truth.csv", index=False)
    (command,) = offered(pd.concat(grid).drop(columns="label"), "--labels-file truth.csv --name tree")
    cli(command)
    assert value(cli("show tree-1-4 --json").json, "accuracy") == ACCURACY
    assert cli("compare tree-1-3 tree-1-4 --json").json["fixed"] == 0


@pytest.mark.parametrize("by_sample", [False, True])
def test_stacked_models_with_no_id_show_in_the_order_of_the_labels(offered, by_sample):
    frame = pd.concat([table(C=0.1), table(C=10, score=OTHER)])
    assert "--split-by C" in offered(frame.sort_index(kind="stable") if by_sample else frame)[0]


def test_models_on_unequal_samples_and_those_of_tidymodels(offered):
    assert (
        "--split-by model" in offered(pd.concat([table(id=IDS, model="a"), table(id=IDS, model="b")[:99]]))[0]
    )
    one = table(id=[f"Fold{row % 5}" for row in range(ROWS)], **{".row": range(ROWS), ".config": "a"})
    assert "--split-by .config" in offered(pd.concat([one, one.assign(**{".config": "b"})]))[0]
    assert recorded(one)["sampling"]["groups"] is None


def test_stratified_or_alternating_labels_are_no_sign_of_stacking():
    for labels in (np.arange(ROWS) % 2, np.arange(ROWS) // 50 % 2):
        frame = table(label=labels, score=0.3 * labels + 0.7 * OTHER, site=np.arange(ROWS) // 100)
        assert recorded(frame)["samples"] == ROWS


def test_pairs_with_their_counts():
    found = recorded(pd.DataFrame({"label": [0, 0, 1, 1], "pred": [0, 1, 0, 1], "n": [900, 10, 20, 70]}))
    assert found["counts"] == {"tp": 70, "fp": 10, "fn": 20, "tn": 900}


def test_lists_of_tokens_are_not_taken_for_several_labels():
    tags = [["O", "B-PER", "O", "O"][: 3 + row % 2] for row in range(30)]
    with pytest.raises(reporter.InputError, match="a row of its own"):
        recorded(pd.DataFrame({"labels": tags, "predictions": tags}))


def test_one_model_under_several_conditions_is_one_run():
    found = recorded(pd.concat([table(id=IDS, noise="quiet"), table(id=IDS, noise="car", score=OTHER)]))
    assert (found["samples"], found["sampling"]["groups"]) == (2 * ROWS, ROWS)


def test_ids_that_repeat_for_no_visible_reason():
    frame = pd.concat([table(id=IDS), table(id=IDS, score=OTHER)])
    with pytest.raises(reporter.InputError, match=r"duplicate id.*groups='id'.*split_by="):
        recorded(frame)
    assert recorded(frame, groups="id")["sampling"]["groups"] == ROWS


def test_each_named_column_is_a_run_with_no_other_models_outputs():
    frame = table(score=None, prediction=SAID, large=SCORE, small=OTHER, guess=1 * (OTHER >= 0.5))
    runs = recorded(frame, score=["large", "small"])["runs"]
    assert {run["run"]["name"]: value(run, "accuracy") for run in runs} == {
        "large": ACCURACY,
        "small": np.mean((OTHER >= 0.5) == TRUTH),
    }
    runs = recorded(frame.assign(score=SCORE), prediction=["prediction", "guess"], experiment="e")["runs"]
    assert [run["metrics"].get("auc", {}).get("value") for run in runs] == [None, None]
    with pytest.raises(reporter.InputError, match="equally often"):
        recorded(frame, score=["large", "small"], prediction="guess")
    with pytest.raises(reporter.InputError, match="stays one run"):
        reporter.Archive().amend("large", score=["large", "small"])


FRAMES = [RNG.random(30 + 10 * (row % 3)).round(3) * (0.6 if row % 4 else 0.9) for row in range(24)]


def frame_rows(key):
    parts = (
        pd.DataFrame({key: f"r{row}", "time": np.arange(len(scores)) / 10, "label": row % 2, "score": scores})
        for row, scores in enumerate(FRAMES)
    )
    return pd.concat(parts).sample(frac=1, random_state=0)


@pytest.mark.parametrize("key", ["file", "id", "recording"])
def test_a_row_for_each_frame(cli, offered, key):
    right = reporter.evaluate(np.arange(24) % 2, frames=FRAMES, negative_hours=0.1, refractory=50).to_dict()
    as_frames, as_samples = offered(frame_rows(key), "--negative-hours 0.1 --json")
    found = cli(as_frames).json
    assert (found["stream"], found["counts"]) == (right["stream"], right["counts"])
    assert cli(as_samples).json["sampling"]["groups"] == 24


def test_rows_of_frames_that_cannot_be_gathered():
    rows, options = frame_rows("id"), {"frames": "score"}
    for frame, words in (
        (rows.assign(label=rows.time > 1), "changes within a recording"),
        (pd.concat([rows, rows.assign(score=0.1)]), "that time twice"),
        (rows.assign(duration=0.1), "length of a frame"),
    ):
        with pytest.raises(reporter.InputError, match=words):
            recorded(frame, **options)


@pytest.mark.parametrize("column", ["scores", "frames"])
def test_lists_of_frames_are_a_stream(offered, column):
    labels = np.arange(24) % 2
    even = pd.DataFrame({"label": labels, "scores": [scores[:30].tolist() for scores in FRAMES]})
    assert "--frames scores" in offered(even)[0]
    spaced = [" ".join(map(str, scores)) for scores in FRAMES]
    assert recorded(pd.DataFrame({"label": labels, column: spaced}), skip_invalid=True)["task"] == "stream"


# Several labels

NAMES = np.array(["dent", "rust", "stain"])
HAS = RNG.random((ROWS, 3)) < 0.4
GOT = HAS ^ (RNG.random((ROWS, 3)) < 0.1)
MACRO_F1 = metrics.f1_score(HAS, GOT, average="macro")


def flags(prefix, matrix):
    return {f"{prefix}{name}": column for name, column in zip(NAMES, matrix.T, strict=True)}


@pytest.mark.parametrize(
    "written",
    [
        lambda row: "|".join(NAMES[row]),
        lambda row: ", ".join(NAMES[row]) or "N/A",
        lambda row: ";".join(NAMES[row]) or "None",
        lambda row: [*np.flatnonzero(row).tolist(), -100, -100, -100][:3],
        lambda row: [*np.flatnonzero(row).tolist(), -1, -1, -1, -1, -1][:6],
        lambda row: np.flatnonzero(row).tolist(),
        lambda row: NAMES[row].tolist(),
        lambda row: (1 * row).tolist(),
    ],
)
def test_several_labels_are_read_or_the_option_is_named(written):
    frame = pd.DataFrame({"id": IDS, "labels": map(written, HAS), "predictions": map(written, GOT)})
    try:
        found = recorded(frame)
    except reporter.InputError as error:
        assert "multi_label=True" in str(error)
        found = recorded(frame, multi_label=True)
    assert value(found, "macro_f1") == approx(MACRO_F1)


def test_columns_of_several_labels_name_the_option():
    with pytest.raises(reporter.InputError, match="multi_label=True"):
        recorded(pd.DataFrame(flags("label_", 1 * HAS) | flags("pred_", 1 * GOT)))
    with pytest.raises(reporter.InputError, match="multi_label=True"):
        recorded(pd.DataFrame(flags("", GOT * 0.8)), labels_file=pd.DataFrame(flags("", 1 * HAS)))


@pytest.mark.parametrize("absent", ["", "-1"])
def test_among_nothing_but_ones_the_other_mark_is_zero(absent):
    frame = pd.DataFrame({"id": IDS} | flags("label_", np.where(HAS, "1", absent)) | flags("pred_", 1 * GOT))
    assert value(recorded(frame, multi_label=True), "macro_f1") == approx(MACRO_F1)


@pytest.mark.parametrize("mark", ["", "-1", "-100"])
def test_an_unknown_cell_costs_only_itself(cli, offered, mark):
    known = np.random.default_rng(0).random(HAS.shape) < 0.7
    frame = pd.DataFrame(
        {"id": IDS} | flags("label_", np.where(known, 1 * HAS, mark)) | flags("pred_", 1 * GOT)
    )
    if mark == "-100":
        frame.to_csv("t.csv", index=False)
        found = cli("record t.csv --multi-label --json").json
    else:
        found = cli(offered(frame, "--multi-label --json")[0]).json
    each = [metrics.f1_score(HAS[rows, at], GOT[rows, at]) for at, rows in enumerate(known.T)]
    assert (found["samples"], value(found, "macro_f1")) == (ROWS, approx(np.mean(each)))
    assert cli("amend t --as-is low_auc --json").json["metrics"] == found["metrics"]
