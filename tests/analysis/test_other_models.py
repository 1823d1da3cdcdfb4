"""Other models' outputs stay out of the search, and real conditions stay in it. All data is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import reporter

ROWS = 3000


def searched(frame, **options):
    document = reporter.Archive().record(frame, **options).to_dict()
    left_out = {name for name, why in document["search"]["left_out"].items() if why == "other_model"}
    return left_out, [spot["where"] for spot in document["weak_spots"]]


def detections(positives=0.4):
    """Labels, this model's scores, which suffer in the dark, and another model's log-odds."""
    random = np.random.default_rng(0)
    label, dark = random.random(ROWS) < positives, random.random(ROWS) < 0.2
    shared, first, second = random.standard_normal((3, ROWS))
    score = expit((2 * label - 1) * (1.8 - 1.2 * dark) + shared + first)
    frame = pd.DataFrame({"label": label.astype(int), "score": score, "dark": dark.astype(int)})
    return frame, (2 * label - 1) * 1.5 + shared + second


@pytest.mark.parametrize("positives", [0.4, 0.05])
def test_a_detectors_outputs_are_left_out_under_any_name(positives):
    frame, odds = detections(positives)
    is_right = (odds > 0) == frame["label"]
    others = {
        "ada": expit(odds).round(4),
        "bo": odds,
        "cy": 1 - expit(odds),
        "di": (100 * expit(odds)).round(),
        "ed": (odds > 0).astype(int),
        "flo": is_right,
        "gus": np.where(is_right, "no", "yes"),
        "ada_loss": np.log1p(np.exp(-odds * (2 * frame["label"] - 1))),
    }
    assert searched(frame.assign(**others)) == (set(others), ["dark=1"])


@pytest.mark.parametrize("name", ["theirs_correct", "baseline_ok", "gpt4", "isWrongBefore"])
def test_correctness_alone_is_known_by_its_name(name):
    frame, odds = detections()
    assert searched(frame.assign(**{name: (odds > 0) == frame["label"]})) == ({name}, ["dark=1"])


def test_conditions_stay_though_they_go_with_the_label_or_the_errors():
    frame, odds = detections()
    random, label = np.random.default_rng(1), frame["label"]
    margin = (2 * label - 1) * (frame["score"] - 0.5)
    conditions = {
        "snr": 20 * margin + random.normal(0, 8, ROWS),
        "packet_loss": expit(random.normal(-3 * margin)),
        "glucose": 120 + 10 * odds,
        "speech_share": expit(np.where(label, odds, random.normal(-1.5, 1.4, ROWS))),
        "mic_ok": 1 - frame["dark"],
        "model": random.choice(["mini", "max"], ROWS),
        "background": np.where(odds > 0, "water", "land"),
    }
    assert searched(frame.assign(**conditions))[0] == set()


def test_a_classifiers_answers_and_probabilities_are_left_out():
    random, names = np.random.default_rng(2), np.array(["cat", "dog", "fox", "owl"])
    label, dark = random.integers(4, size=ROWS), random.random(ROWS) < 0.2
    shared, first, second = random.standard_normal((3, ROWS, 4))
    ours = (np.eye(4)[label] * (3 - 1.5 * dark[:, None]) + shared + first).argmax(axis=1)
    theirs = softmax(np.eye(4)[label] * 2.5 + shared + second, axis=1)
    others = {
        "ada": np.char.title(names[theirs.argmax(axis=1)]),
        "bo": theirs.argmax(axis=1),
        "cy": theirs[:, 2],
        "di": theirs.argmax(axis=1) == label,
        "ada_conf": theirs.max(axis=1),
    }
    frame = pd.DataFrame({"label": names[label], "prediction": names[ours], "dark": dark.astype(int)})
    frame = frame.assign(**others, beside=random.choice(names, ROWS), severity=random.integers(4, size=ROWS))
    assert searched(frame) == (set(others), ["dark=1"])


def test_a_taggers_lists_are_left_out():
    random, names = np.random.default_rng(3), np.array(["bug", "billing", "refund"])
    truth, shared = random.random((ROWS, 3)) < 0.3, random.standard_normal((ROWS, 3))
    ours, theirs = (3 * truth + shared + random.standard_normal((ROWS, 3)) > 1.5 for _ in range(2))
    cells = {"label": truth, "prediction": ours, "ada": theirs}
    frame = pd.DataFrame({key: ["|".join(names[row]) for row in flags] for key, flags in cells.items()})
    assert searched(frame, multi_label=True) == ({"ada"}, [])


def test_a_comparison_leaves_them_out_too():
    frame, odds = detections()
    archive = reporter.Archive()
    archive.record(frame.assign(ada=expit(odds)), name="a")
    noise = np.random.default_rng(4).normal(0, 0.1, ROWS)
    archive.record(frame.assign(score=(frame["score"] + noise).clip(0, 1), ada=expit(odds)), name="b")
    assert archive.compare("a", "b").to_dict()["search"]["left_out"] == {"ada": "other_model"}
