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


@pytest.mark.parametrize(
    ("key", "kept"),
    [
        ("S1 {} - A07 {}", {"attack": "A07"}),
        ("S1 {} gsm loc_tx A07 {} notrim eval", {"codec": "gsm", "attack": "A07", "subset": "eval"}),
        (
            "S1 {} low_mp3 vcc2020 A09 {} notrim eval unknown - - - -",
            {"source": "vcc2020", "vocoder": "unknown"},
        ),
        (
            "S1 {} R2 M1 d3 r5 m2 s3 c2 {} notrim eval",
            {"room": "R2", "replay_device": "s3", "trim": "notrim"},
        ),
        ("S1 {} R2-M1 r5-m2 {} notrim eval", {"subset": "eval"}),
        ("S1 {} F C05 2 E_7 AC1 A26 {} -", {"speaker": "S1", "codec": "C05", "attack": "A26"}),
    ],
)
@pytest.mark.parametrize("scores", ["u1 0.9\nu2 -1.5\n", "filename\tcm-score\nu1\t0.9\nu2\t-1.5\n"])
def test_the_keys_of_each_asvspoof_challenge(seen, save, refusal, key, kept, scores):
    keys = save(f"{key.format('u2', 'spoof')}\n{key.format('u1', 'bonafide')}\n", "keys.txt")
    found = seen(scores, format="asvspoof", labels_file=keys)
    assert (found["ids"], found["labels"], found["scores"]) == (
        ["u1", "u2"],
        ["bonafide", "spoof"],
        [0.9, -1.5],
    )
    assert {name: found["columns"][name][1] for name in kept} == kept and found["notices"] == []
    assert "--format asvspoof and this one as --labels-file" in refusal(keys)


def test_asvspoof_5_with_headers(seen, save, refusal):
    keys = save("filename\tcm-label\nu2\tspoof\nu1\tbonafide\n", "keys.tsv")
    scores = "filename\tcm-score\nu1\t0.9\nu2\t-1.5\n"
    expected = seen("S1 u1 0.9 bonafide\nS1 u2 -1.5 spoof\n", format="asvspoof") | {"columns": {}}
    assert seen(scores, format="asvspoof", labels_file=keys) == expected
    assert seen(scores, labels_file=keys, score="cm-score", label="cm-label") == expected
    assert (expected["positive"], expected["scores"]) == ("bonafide", [0.9, -1.5])
    assert "--format asvspoof" in refusal(scores, labels_file=keys)
    assert "--labels-file" in refusal(scores, format="asvspoof")


def test_track_2_of_asvspoof_5_is_read_as_its_refusal_says(seen, save, refusal):
    keys = save(
        "spk\tfilename\tcm-label\tasv-label\nA\tu\tbonafide\ttarget\nB\tu\tbonafide\tnontarget\n", "k"
    )
    scores = "spk\tfilename\tcm-score\tasv-score\tsasv-score\nB\tu\t-\t-\t-2\nA\tu\t-\t-\t3\n"
    assert "--score sasv-score" in refusal(scores, format="asvspoof", labels_file=keys)
    found = seen(
        scores,
        labels_file=keys,
        ids=("spk", "filename"),
        score="sasv-score",
        label="asv-label",
        positive="target",
    )
    assert (found["labels"], found["scores"]) == (["nontarget", "target"], [-2, 3])


def test_subsets_of_asvspoof_that_are_judged_together_are_asked_about(seen, refusal, save):
    keys = save("S u1 none - - bonafide notrim eval\nS u2 none - A07 spoof notrim progress\n", "keys.txt")
    options = {"format": "asvspoof", "labels_file": keys}
    assert "--split-by subset" in refusal("u1 2\nu2 1\n", **options)
    assert seen("u1 2\nu2 1\n", slices=("subset",), **options)["notices"] == []


def test_bob_csv(seen, refusal):
    text = "probe_template_id,probe_subject_id,key,bio_ref_subject_id,score\nt,7,k,7,-0.2\nt,7,k,8,-0.9\n"
    found = seen(text, format="bob")
    assert (found["labels"], found["scores"], "ids" in found) == (
        ["genuine", "impostor"],
        [-0.2, -0.9],
        False,
    )
    assert found["columns"]["bio_ref_subject_id"] == ["7", "8"]
    assert seen(text, format="bob", ids=("probe_template_id", "bio_ref_subject_id"))["ids"] == ["t|7", "t|8"]
    assert "--format bob" in refusal(text)
    assert "line 4" in refusal(text + "t,,k,,0.5\n", format="bob")
    assert "needs the columns" in refusal("probe_subject_id,score\n1,0.5\n", format="bob")


def test_an_attack_in_bob_csv_is_not_genuine(seen):
    text = "probe_subject_id,bio_ref_subject_id,probe_attack_type,score\na,a,,3\na,b,,1\na,a,print,2\n"
    assert seen(text, format="bob", positive="genuine")["labels"] == ["genuine", "impostor", "attack"]


def test_the_input_of_kaldis_compute_eer(seen, refusal):
    text = "2.5 target\n-1e-2\tnontarget\n"
    found = seen(text, format="kaldi")
    assert (found["labels"], found["scores"], found["positive"]) == (
        ["target", "nontarget"],
        [2.5, -0.01],
        "target",
    )
    assert "--format kaldi" in refusal(text)


@pytest.mark.parametrize("title", ["Results of May\n\n", "# Exported: today, at noon\n"])
def test_a_file_of_one_column_may_have_a_title(seen, save, title):
    found = seen(
        f"{title}score\n0.9\n0.1\n", labels_file=save(f"{title}label\n1\n0\n", "truth.csv"), no_id=True
    )
    assert (found["labels"], found["scores"]) == (["1", "0"], [0.9, 0.1])


def test_names_parted_by_a_space_are_not_taken_for_one_name(seen):
    assert seen("pred label\n0,9 1\n0,1 0\n")["scores"] == [0.9, 0.1]


def test_no_id_joins_by_line(seen, save, refusal):
    truth = save("label,noise\n1,car\n0,quiet\n", "truth.csv")
    found = seen("score\n0.9\n0.1\n", labels_file=truth, no_id=True)
    assert (found["labels"], found["scores"], found["columns"]) == (
        ["1", "0"],
        [0.9, 0.1],
        {"noise": ["car", "quiet"]},
    )
    assert seen("label\n0\n0\n", labels_file=truth, no_id=True)["predictions"] == ["0", "0"]
    by_class = seen("0,1\n0.25,0.75\n1.0,0.0\n", labels_file=truth, no_id=True)
    assert by_class["probabilities"] == [[0.25, 0.75], [1, 0]]
    assert "t.csv has 3 rows and truth.csv has 2" in refusal(
        "score\n1\n2\n3\n", labels_file=truth, no_id=True
    )
    ragged = "score,x\n0.5\n0.9,a\n0.1,b\n"
    assert "line 2" in refusal(ragged, labels_file=truth, no_id=True, skip_invalid=True)


@pytest.mark.parametrize(
    ("outputs", "truth", "labels"),
    [
        ("id,score\nb,0.1\na,0.9\n", "id,label\na,1\nb,0\n", ["0", "1"]),
        ("id,score\na,0.1\na,0.9\n", "id,label\na,1\na,0\n", ["1", "0"]),
        ("id,score\n0,0.1\n1,0.9\n", "path,label\na,1\nb,0\n", ["1", "0"]),
        ("score\n0.1\n0.9\n", "id,label\na,1\nb,0\n", ["1", "0"]),
    ],
)
def test_no_id_never_joins_by_line_where_ids_show_another_order(seen, save, outputs, truth, labels):
    found = seen(outputs, labels_file=save(truth, "truth.csv"), no_id=True)
    assert (found["labels"], "ids" in found, "id" in found["columns"]) == (labels, False, True)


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
        ("label,x\n1,a\n0,b\n", "--no-id joins by line"),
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
