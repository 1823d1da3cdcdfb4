"""A cell of a multi-label run whose truth is unknown counts for nothing, and the rest of its row does."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

import reporter

LABELS = ["dent", "rust", "stain"]


@pytest.fixture
def drawn():
    rng = np.random.default_rng(0)
    truth, known = rng.random((300, 3)) < 0.3, rng.random((300, 3)) < 0.8
    known[:, 0] |= ~known.any(axis=1)
    return truth, known, (0.3 * truth + 0.7 * rng.random((300, 3))).round(4)


def table(truth, known, scores):
    return pd.DataFrame(
        {f"label_{name}": (truth & known)[:, at].astype(int) for at, name in enumerate(LABELS)}
        | {f"score_{name}": scores[:, at] for at, name in enumerate(LABELS)}
        | {"unknown_labels": [json.dumps(np.array(LABELS)[~row].tolist()) for row in known]}
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_each_label_is_judged_where_it_is_known(drawn, weighted):
    truth, known, scores = drawn
    weights = 1 + weighted * (np.arange(300) % 4)
    frame = table(*drawn).assign(w=weights)
    found = reporter.Archive("a.db").record(frame, multi_label=True, weight="w").to_dict()
    for key, metric, said in (
        ("macro_f1", f1_score, scores >= 0.5),
        ("macro_auc", roc_auc_score, scores),
        ("macro_average_precision", average_precision_score, scores),
    ):
        each = [
            metric(truth[on, at], said[on, at], sample_weight=weights[on]) for at, on in enumerate(known.T)
        ]
        estimate = found["metrics"][key]
        assert estimate["low"] < estimate["value"] == pytest.approx(np.mean(each))
    wrong = (truth != (scores >= 0.5)) & known
    loss = (weights @ wrong).sum() / (weights @ known).sum()
    assert found["metrics"]["hamming_loss"]["value"] == pytest.approx(loss)
    assert sum(found["per_class"]["rust"]["counts"].values()) == known[:, 1].sum()


@pytest.mark.parametrize("threshold", [0.5, "f1"])
def test_what_a_model_says_of_unknown_cells_changes_nothing(drawn, threshold):
    truth, known, scores = drawn
    archive = reporter.Archive("a.db")
    for name, said in (("a", scores), ("b", np.where(known, scores, 1 - scores))):
        archive.record(table(truth, known, said), name=name, multi_label=True, threshold=threshold)
    found = archive.compare("a", "b").to_dict()
    assert (found["fixed"], found["broken"], found["regressions"]) == (0, 0, [])
    for key in ("macro_f1", "macro_auc"):
        assert found["deltas"][key]["candidate"] == pytest.approx(found["deltas"][key]["baseline"])


def test_a_sample_with_no_known_label_is_no_exact_match(drawn):
    truth, known, scores = drawn
    known[:100] = False
    archive = reporter.Archive("a.db")
    for name, said in (("a", scores), ("b", truth * 1.0)):
        archive.record(table(truth, known, said), name=name, multi_label=True)
    right = ((truth == (scores >= 0.5)) | ~known).all(axis=1)[100:].mean()
    change = archive.compare("a", "b").to_dict()["deltas"]["exact_match"]
    assert change["baseline"] == pytest.approx(right) and change["low"] < 1 - right < change["high"]
