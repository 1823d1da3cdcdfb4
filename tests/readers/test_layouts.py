"""Score layouts, files of labels and tables of counts."""

from collections import Counter

import pandas as pd
import pytest


def test_voxceleb(seen, save):
    trials = save("0 a c\n1 a b\n", "trials.txt")
    found = seen("0.8 a b\r\n\r\n0.1\ta  c\r\n", format="voxceleb", labels_file=trials)
    assert (found["labels"], found["ids"]) == (["1", "0"], ["a|b", "a|c"])


@pytest.mark.parametrize(
    "text", ["1 0.9\n-1 0.1\n", "# by bob\na a p 0.9\na b p 0.1\n", "a m a p 0.9\na b b p 0.1\n"]
)
def test_bob(seen, text):
    found = seen(text, format="bob")
    assert [label == found["positive"] for label in found["labels"]] == [True, False]
    assert (found["scores"], "ids" in found) == ([0.9, 0.1], False)


def test_asvspoof(seen, refusal):
    text = "u1 - bonafide 0.9\nu2 A07 spoof 0.1\n"
    found = seen(text, format="asvspoof")
    assert (found["positive"], found["ids"]) == ("bonafide", ["u1", "u2"])
    assert found["columns"] == {"attack": ["-", "A07"]}
    assert "--format asvspoof" in refusal(text)
    assert "--format asvspoof" in refusal(text, format="kaldi")


def test_impostors(seen, save, refusal):
    found = seen("a b 0.9\na c 0.8\n", impostors=save("score\n0.1\n", "others.txt"))
    assert (found["labels"], found["scores"]) == (["genuine", "genuine", "impostor"], [0.9, 0.8, 0.1])
    assert "others.txt, line 2" in refusal("0.9\n", impostors=save("0.1\nx\n", "others.txt"))
    assert "line 3" in refusal("1 0.9\n2 0.8\n3\n", impostors=save("0.1\n", "others.txt"))
    assert "--impostors" in refusal("0.9\n0.8\n")


def test_malformed_lines_and_lonely_trials(load, save, refusal):
    scores = "a b 0.9\na c\na d 0.1\na f 0.3\n"
    options = {
        "format": "kaldi",
        "labels_file": save("a b target\na c target\na d nontarget\na e target\n", "key"),
    }
    message = refusal(scores, **options)
    assert "t.csv, line 2: 'a c'" in message
    assert "t.csv, line 4: id 'a|f' has no label" in message
    assert "key, line 4: id 'a|e' has no row" in message
    reading = load(scores, skip_invalid=True, **options)
    assert (len(reading.samples), reading.source.skipped) == (2, 3)
    assert "--labels-file" in refusal(scores, format="kaldi")
    assert "line 2" in refusal("1 0.9\n2 0.5\n", format="bob")


def test_a_file_of_labels_brings_its_columns(seen):
    truth = pd.DataFrame({"id": [2, 1], "truth": [0, 1], "noise": ["car", "quiet"]})
    found = seen("id,score\n1,0.9\n2,0.1\n", labels_file=truth)
    assert (found["labels"], found["columns"]) == (["1", "0"], {"noise": ["quiet", "car"]})


def test_a_label_column_beside_a_file_of_labels(seen, save, refusal):
    truth = save("id,label\na,1\nb,0\n", "truth.csv")
    found = seen("id,label\nb,1\na,1\n", labels_file=truth)
    assert (found["labels"], found["predictions"]) == (["0", "1"], ["1", "1"])
    assert found["notices"] == ["label_as_prediction"]
    assert seen("id,label,score\na,1,0.9\nb,0,0.1\n", labels_file=truth)["columns"] == {}
    stale = "id,label,score\na,1,0.9\nb,1,0.1\n"
    assert "--drop label" in refusal(stale, labels_file=truth)
    assert seen(stale, labels_file=truth, drop=("label",))["labels"] == ["1", "0"]


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        ("label,x\n1,a\n0,b\n", "never by line"),
        ("id,label\nx,1\n", "share no id"),
        ("id,label\na,1\na,0\n", "duplicate id 'a'"),
        ("id,label\nb,\na,1\n", "truth.csv, line 2, column 'label'"),
    ],
)
def test_faults_in_the_file_of_labels(refusal, save, truth, words):
    assert words in refusal("id,score\na,0.9\nb,0.1\n", labels_file=save(truth, "truth.csv"))


@pytest.mark.parametrize(
    "table",
    [
        ",0,1\n0,5,2\n1,0,3\n",
        ",0,1\n0,５,2.0\n1,0,3e0\n",
        "true\\pred;1;0\n0;2;5\n1;3;\n",
        "Old results, 2019\n\n,,0,1,\n,0,5,2,\n,1,0,3,\n",
        "Old results,2019,\n,0,1\n0,5,2\n1,0,3\n",
        "   0  1\n0  5  2\n1  0  3\n",
        "Predicted 0 1\nActual\n0 5 2\n1 0 3\n",
        "actual,0,1,All\n0,5,2,7\n1,0,3,3\nAll,5,5,10\n",
        "Results,,\n,1,0\n1,3,0\n0,2,5\n",
        pd.DataFrame([[5, 2], [0, 3]]),
    ],
)
def test_tables_of_counts(seen, table):
    found = seen(table, format="confusion")
    pairs = Counter(map("".join, zip(found["labels"], found["predictions"], strict=True)))
    assert pairs == {"00": 5, "01": 2, "11": 3}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (",a,b\na,1,0.5\nb,0,1\n", "line 2, column 'b': '0.5'"),
        (",a,b\na,0.9,0.1\nb,0.2,0.8\n", "not rates"),
        (",a,b\na,1,2\na,3,4\n", "more than one row"),
        (",a,b\na,1\nb,3,4\n", "line 2"),
        (",x,y\na,1,2\nb,3,4\n", "no class in the header"),
        ("Prediction,a,b\na,1,2\nb,3,4\n", "transpose"),
        (",a,b\na,0,0\nb,0,0\n", "no rows"),
        (",a,b\na,99999999999,0\nb,0,1\n", "50 million rows"),
    ],
)
def test_faulty_tables_of_counts(refusal, table, words):
    assert words in refusal(table, format="confusion")


def test_options_that_cannot_work(refusal, save):
    assert "Did you mean 'kaldi'" in refusal("x", format="kalid")
    assert "--no-id" in refusal("x", ids=("id",), no_id=True)
    assert "--impostors" in refusal("x", format="bob", impostors=save("1", "others.txt"))
