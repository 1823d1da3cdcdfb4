"""The files in tests/inputs, each with its right values."""

from collections import Counter

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("name", "options", "pairs"),
    [
        (
            "na-like-labels.csv",
            {},
            {
                "EU EU": 1,
                "NA NA": 1,
                "NA None": 1,
                "None None": 2,
                "nan nan": 1,
                "null EU": 1,
                "null null": 1,
            },
        ),
        ("int-vs-float-labels.csv", {}, {"0 0": 2, "0 1": 1, "1 1": 3}),
        ("gbk-excel-csv.csv", {}, {"合格 合格": 2, "合格 缺陷": 1, "缺陷 缺陷": 2}),
        ("stray-quote.tsv", {}, {"a a": 1, "a b": 1, "b a": 1, "b b": 2}),
        (
            "accented.csv",
            {},
            {"März März": 1, "März Frühling": 1, "Frühling Frühling": 1, "Herbst Herbst": 1},
        ),
        ("class-only-in-predictions.csv", {}, {"a a": 2, "a c": 1, "b b": 3}),
        ("mixed-case.csv", {}, {"cat cat": 1, "dog dog": 1, "fox fox": 1, "cat dog": 1}),
        ("mixed-case.csv", {"fold_labels": True}, {"cat cat": 1, "dog dog": 1, "fox fox": 1, "cat dog": 1}),
        (
            "old-result.csv",
            {"format": "confusion"},
            {"芝麻开门 芝麻开门": 98, "芝麻开门 其他": 2, "其他 芝麻开门": 1, "其他 其他": 99},
        ),
    ],
)
def test_confusion_counts(seen, inputs, name, options, pairs):
    found = seen(inputs / name, **options)
    assert Counter(map(" ".join, zip(found["labels"], found["predictions"], strict=True))) == pairs


@pytest.mark.parametrize(
    ("name", "positive", "negative"),
    [
        ("european-excel.csv", "1", "0"),
        ("excel-unicode.txt", "是", "否"),
        ("pandas-index.csv", "true", "false"),
        ("joined-shards.csv", "1", "0"),
    ],
)
def test_six_scores_however_saved(seen, inputs, name, positive, negative):
    found = seen(inputs / name)
    assert found["scores"] == [0.9, 0.7, 0.4, 0.6, 0.2, 0.1]
    assert found["labels"] == [positive] * 3 + [negative] * 3
    assert (found["positive"], found["columns"]) == (positive, {})


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (
            "non-finite-scores.csv",
            ["3 invalid rows", "line 3, column 'score': 'nan'", "line 6", "--skip-invalid"],
        ),
        ("ragged-row.csv", ["ragged-row.csv, line 2", "4 fields"]),
        ("positive-sorts-first.csv", ["'fraud', 'ok'", "--positive"]),
        ("old-result.csv", ["--format confusion"]),
        ("kaldi-scores.txt", ["--format kaldi", "--labels-file"]),
        ("submission.csv", ["--labels-file"]),
    ],
)
def test_refusals(refusal, inputs, name, words):
    message = refusal(inputs / name)
    assert [word for word in words if word not in message] == []


def test_invalid_rows_can_be_skipped(load, inputs):
    reading = load(inputs / "non-finite-scores.csv", skip_invalid=True)
    assert (reading.samples.ids.to_pylist(), reading.source.skipped) == (["s01", "s04", "s06"], 3)


def test_float32_keeps_its_width(load, inputs):
    scores = load(inputs / "float32-threshold.parquet").samples.scores
    assert (scores.dtype, scores[1]) == (np.float32, np.float32(0.7))


def test_long_ids_survive(seen, inputs):
    assert seen(inputs / "paired-by-id-a.jsonl")["ids"][:2] == ["9007199254740992", "9007199254740993"]


def test_probabilities_follow_their_names(seen, inputs):
    found = seen(inputs / "prob-columns-unsorted.csv")
    assert (found["classes"], found["probabilities"][0]) == (("apple", "fig", "pear"), [0.2, 0.1, 0.7])


def test_labels_are_joined_by_id(seen, inputs):
    found = seen(inputs / "submission.csv", labels_file=inputs / "truth.csv")
    assert found["scores"] == [0.1, 0.2, 0.6, 0.4, 0.7, 0.9]
    assert found["labels"] == list("000111")


def test_kaldi_trials_are_joined_by_pair(seen, inputs):
    found = seen(inputs / "kaldi-scores.txt", format="kaldi", labels_file=inputs / "kaldi-trials.txt")
    assert found["scores"] == [-4, -3, 1, -1, 2, 4]
    assert found["labels"] == ["nontarget"] * 3 + ["target"] * 3
    assert (found["ids"][0], found["positive"]) == ("spk1|utt5", "target")


def test_source_says_how_the_file_was_read(load, inputs):
    source = load(inputs / "european-excel.csv").source
    assert (source.name, source.format, len(source.sha256)) == ("european-excel.csv", "csv", 64)
    assert source.columns == {"label": ("True Label",), "score": ("Score",), "id": ("ID",)}
    assert source.notices[0].details["encoding"] == "windows-1252"
