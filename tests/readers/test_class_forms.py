"""The many ways in which tools write classes and their probabilities."""

import json

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.errors import InputError

NAMES = ["owl", "cat", "fox"]
SHARES = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.5, 0.1, 0.4]]
BY_NAME = [[0.2, 0.1, 0.7], [0.6, 0.3, 0.1], [0.1, 0.4, 0.5]]


@pytest.mark.parametrize(
    ("rows", "labels", "predictions"),
    [
        ("True,1 False,0 True,0", "true false true", "true false false"),
        ("1,True 0,False 1,False", "1 0 1", "1 0 0"),
        ("False,1 False,0", "0 0", "1 0"),
        ("Yes,1 No,1", "Yes No", "Yes Yes"),
        ("LABEL_2,2 LABEL_0,1", "2 0", "2 1"),
        ("cat,__label__cat dog,__label__cat", "cat dog", "cat cat"),
    ],
)
def test_two_spellings_of_the_same_classes(seen, rows, labels, predictions):
    found = seen("\n".join(["label,pred", *rows.split()]))
    assert (found["labels"], found["predictions"]) == (labels.split(), predictions.split())
    assert found["notices"] == ["classes_respelled"]


@pytest.mark.parametrize(
    "content",
    [
        "owl\r\ncat\r\nfox\r\n",
        json.dumps(NAMES),
        json.dumps({"id2label": {"2": "fox", "0": "owl", "1": "cat"}}),
    ],
)
@pytest.mark.parametrize("said", [[0, 1, 0], ["LABEL_0", "LABEL_1", "LABEL_0"], ["owl", "cat", "owl"]])
def test_class_names(seen, save, content, said):
    in_columns = {f"p{number}": column for number, column in enumerate(np.transpose(SHARES))}
    for scores in ({"probs": SHARES}, in_columns):
        found = seen(
            pd.DataFrame({"label": [0, 1, 2], "pred": said, **scores}), class_names=save(content, "n")
        )
        assert (found["labels"], found["predictions"]) == (NAMES, ["owl", "cat", "owl"])
        assert found["probabilities"] == BY_NAME


def test_class_names_that_are_numbers_themselves(seen):
    assert seen("label,pred\n0,1\n2,2\n", class_names="123")["predictions"] == ["2", "3"]
    assert seen("label,pred\n1,1\n3,2\n", class_names="123")["predictions"] == ["1", "2"]


def test_naming_two_classes_keeps_the_positive_one(seen):
    text = "label,score\n1,0.9\n0,0.1\n"
    assert seen(text, class_names=["ham", "spam"])["positive"] == "spam"
    assert seen(text, class_names=["ham", "spam"], positive="0")["positive"] == "ham"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a\nb\n", "line 3, column 'label': '2' has no name"),
        ("a\nb\na\n", "'a' to more than one class"),
        ("a\n\nb\n", "no name for class 1"),
        ('{"names": "a b"}', "id2label"),
        ('{"id2label": ', "not JSON"),
        ("猫\n狗\n鸟".encode("gbk"), "not UTF-8"),
    ],
)
def test_faulty_class_names(refusal, save, content, words):
    assert words in refusal("label,pred\n0,0\n2,1\n", class_names=save(content, "names"))


def test_ignored_rows_are_counted_and_never_checked(load, refusal):
    text = "id,label,score\na,1,0.9\n,-100,\n,-100.0,\nb,0,0.1\n"
    reading = load(text, ignore_label=("-100",))
    assert (len(reading.samples), reading.source.ignored, reading.source.skipped) == (2, 2, 0)
    assert load(text).source == reading.source
    assert "line 6" in refusal(f"{text}c,0,\n", ignore_label=("-100",))
    assert "leaves no row" in refusal(text, ignore_label=("-100", "0", "1"))


@pytest.mark.parametrize("pattern", ["true_{}", "y_true_{}", "{}_actual", "label_{}", "{}", "is_{}"])
@pytest.mark.parametrize("kind", [int, float, bool])
def test_one_hot_columns(seen, pattern, kind):
    truth = pd.DataFrame(np.eye(3, dtype=kind), columns=[pattern.format(name) for name in NAMES])
    found = seen(truth.join(pd.DataFrame(SHARES, columns=[f"prob_{name}" for name in NAMES])).to_csv())
    assert (found["labels"], found["probabilities"], found["columns"]) == (NAMES, BY_NAME, {})


def test_one_hot_predictions_beside_one_hot_labels(seen):
    found = seen("true_a,true_b,pred_a,pred_b\n1,0,0,1\n0,1,0,1\n")
    assert (found["labels"], found["predictions"]) == (["a", "b"], ["b", "b"])


def test_scores_ranked_beside_a_list_of_their_classes(seen):
    ranked = {"labels": [["b", "a"], ["a", "b"]], "scores": [[0.9, 0.1], [0.7, 0.3]]}
    frame = pd.DataFrame({"gold": ["b", "a"], **ranked})
    for source in (frame.to_csv(), frame.to_parquet()):
        assert seen(source, label="gold")["probabilities"] == [[0.1, 0.9], [0.7, 0.3]]


def test_one_hot_lists_and_files_of_labels(seen, refusal):
    found = seen("label,pred\n[0 1 0],[0 1 0]\n[0. 0. 1.],[1 0 0]\n")
    assert (found["labels"], found["predictions"]) == (["1", "2"], ["1", "0"])
    truth = pd.DataFrame({"id": ["y", "x"], "cat": [0, 1], "dog": [1, 0]})
    assert seen("id,cat,dog\nx,0.9,0.1\ny,0.4,0.6\n", labels_file=truth)["labels"] == ["cat", "dog"]
    assert "no column of true labels" in refusal("true_a,true_b,pred\n1,1,a\n0,1,b\n")
    assert "no column of true labels" in refusal("sex_f,sex_m,score\n1,0,0.3\n0,1,0.8\n")


@pytest.mark.parametrize(
    "cell",
    [
        "[('1', 0.75), ('0', 0.25)]",
        "[(1, 0.75), (0, 0.25)]",
        "[(0.75, '1'), (0.25, '0')]",
        "[['LABEL_1', np.float32(0.75)], ['LABEL_0', np.float32(0.25)]]",
        "(('__label__1', '__label__0'), [0.75, 0.25])",
        "DenseVector([0.25, 0.75])",
        "tensor([0.2500, 0.7500], device='cuda:0')",
        "(2,[0,1],[0.25,0.75])",
        "{'type': 1, 'values': [0.25, 0.75]}",
    ],
)
def test_probabilities_as_tools_print_them(seen, cell):
    assert seen(f'label,probs\n1,"{cell}"\n0,"{cell}"\n')["probabilities"] == [[0.25, 0.75]] * 2


def test_sparse_vectors_among_dense_ones(seen, save):
    dense = {"type": 1, "size": None, "indices": None, "values": [0.25, 0.75]}
    sparse = {"type": 0, "size": 2, "indices": [0], "values": [1.0]}
    content = pd.DataFrame({"label": [1.0, 0.0], "probability": [dense, sparse]}).to_parquet()
    assert seen(content)["probabilities"] == [[0.25, 0.75], [1, 0]]


def test_cells_that_name_only_their_best_classes(seen):
    cells = [[("b", 0.2), ("a", 0.7)], [("c", 0.6), ("a", 0.3)], [("b", 0.5), ("c", 0.4)]]
    found = seen(pd.DataFrame({"label": list("abc"), "scores": map(str, cells)}))
    assert (found["predictions"], found["notices"]) == (list("acb"), ["top_classes_only"])
    cells = [{"label": "LABEL_1", "score": 0.9}, {"label": "LABEL_0", "score": 0.8}]
    assert seen(pd.DataFrame({"label": [1, 0], "pred": cells}))["probabilities"] == [[0.1, 0.9], [0.8, 0.2]]


@pytest.mark.parametrize("pattern", ["resnet50/{}", "{} (calibrated)", "out{}", "m.{}.v2", "属于{}"])
@pytest.mark.parametrize("said", [{}, {"pred": ["owl", "cat", "owl"]}])
def test_class_columns_with_any_affix(seen, pattern, said):
    frame = pd.DataFrame(SHARES, columns=[pattern.format(name) for name in NAMES])
    assert seen(frame.assign(label=NAMES, **said))["probabilities"] == BY_NAME


def test_features_named_after_the_classes_are_no_scores(seen, refusal):
    frame = pd.DataFrame(SHARES, columns=[f"area_{name}" for name in NAMES]).assign(label=NAMES)
    assert "probabilities" not in seen(frame.assign(pred=["fox", "fox", "cat"]))
    assert "no column of predictions" in refusal(frame.assign(area_owl=[5, 9, 2]))


@pytest.mark.parametrize(("label", "said"), [("1", "0"), ("no", "yes"), ("false", "true")])
def test_a_model_that_is_always_wrong_is_not_respelled(seen, label, said):
    found = seen(f"label,pred\n{label},{said}\n")
    assert (found["labels"], found["predictions"], found["notices"]) == ([label], [said], [])


def test_negatives_only(seen, refusal):
    assert seen("label,pred\nmusic,other\nspeech,wake\n", positive="wake")["positive"] == "wake"
    assert seen("label,pred\nmusic,other\n", positive="wake")["notices"] == ["positive_absent"]
    assert "share no class" in refusal("label,pred\n0,ham\n1,spam\n", positive="spam")
    assert "share no class" in refusal("label,pred\ncat,0\ndog,1\n", positive="1")


@pytest.mark.parametrize(
    "given",
    [
        {"y_true": [0, 1, 2], "scores": SHARES, "classes": NAMES},
        {"y_true": [0, 1, 2], "predictions": [0, 1, 0], "classes": np.array(NAMES)},
        {"y_true": NAMES, "predictions": [0, 1, 0], "classes": NAMES},
        {"y_true": np.eye(3), "scores": SHARES, "classes": NAMES},
        {"y_true": pd.get_dummies(NAMES), "predictions": ["owl", "cat", "owl"]},
        {"y_true": [0, 1, 2], "scores": np.log(SHARES) + 3, "class_names": NAMES, "logits": True},
        {"y_true": [0, 1, 2, -100], "scores": [*SHARES, [0, 0, 0]], "classes": NAMES, "ignore_label": -100},
    ],
)
def test_evaluate_takes_numbered_classes_with_their_names(given):
    confusion = reporter.evaluate(**given).to_dict()["confusion"]
    assert confusion == {"owl": {"owl": 1}, "cat": {"cat": 1}, "fox": {"owl": 1}}


def test_classes_that_are_the_labels_own_numbers_are_never_positions():
    report = reporter.evaluate([1, 0], scores=[[0.9, 0.1], [0.2, 0.8]], classes=[1, 0])
    assert report.to_dict()["counts"] == {"tp": 1, "fp": 0, "fn": 0, "tn": 1}
    with pytest.raises(InputError, match="'3' has no name"):
        reporter.evaluate([0, 3], predictions=[0, 1], classes=NAMES)


def test_the_reading_options_can_be_an_experiments_defaults(cli, save):
    save("ham\nspam\n", "names.txt")
    save("label,logit\n1,2\n0,-3\n-100,0\n")
    defaults = 'class_names = "names.txt"\nignore_label = -100\nlogits = true'
    save(f"[experiments.default]\n{defaults}", "reporter.toml")
    run = cli("record t.csv --json").json
    assert (run["positive"], run["samples"], run["ignored"], run["threshold"]) == ("spam", 2, 1, 0)
    assert cli("show t --json").json["metrics"] == run["metrics"]
    assert "One row labelled '-100' was left out" in cli("show t").err
