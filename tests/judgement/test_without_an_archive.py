"""Wrong answers that only arrays and estimators could bring about."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.dummy import DummyClassifier

import reporter

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(2, size=400)
SCORES = 1 / (1 + np.exp(1 - 2 * LABELS + RANDOM.normal(size=400)))
FEATURES = RANDOM.normal(size=(400, 2))


@pytest.mark.parametrize("keyword", ["scores", "groups"])
def test_series_in_two_orders_are_refused(keyword):
    arrays = {"scores": SCORES, keyword: pd.Series(SCORES, name="shuffled").sort_values()}
    with pytest.raises(reporter.InputError, match="different orders"):
        reporter.evaluate(pd.Series(LABELS), **arrays)


def test_a_fresh_series_goes_with_shuffled_labels_by_position():
    labels = pd.Series(LABELS, np.arange(400)[::-1])
    assert reporter.evaluate(labels, scores=pd.Series(SCORES)).metrics["auc"].value > 0.8


@pytest.mark.parametrize(
    "form", [np.asarray, pd.DataFrame, csr_matrix, lambda rows: [{"x": x} for x in rows[:, 0]]]
)
def test_folds_that_train_on_copies_of_their_samples_are_refused(form):
    rows = np.r_[np.arange(400), np.flatnonzero(LABELS)]
    with pytest.raises(reporter.InputError, match="trains on a copy"):
        reporter.cross_validate(DummyClassifier(), form(FEATURES[rows]), LABELS[rows], cv=2)


def test_coarse_features_that_repeat_by_chance_are_no_copies():
    ranking = reporter.cross_validate(DummyClassifier(), (4 * FEATURES).round(), LABELS, cv=2, search=False)
    assert len(ranking.to_dict()["candidates"]) == 2


def test_answers_that_a_threshold_overruled_are_no_matter_of_spelling():
    before, after = (
        reporter.evaluate(LABELS, (SCORES > 0.5) * 1, scores=SCORES, threshold=cut) for cut in (0.9, 0.5)
    )
    ship = reporter.compare(before, after).to_dict()["ship"]
    assert ship["blockers"] == ["regressions"]
