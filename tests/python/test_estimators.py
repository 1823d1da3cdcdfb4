"""Real estimators give scikit-learn's own values."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import reporter

ESTIMATORS = {
    "pipeline": make_pipeline(StandardScaler(), LogisticRegression()),
    "grid search": GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, cv=2),
    "margins only": LinearSVC(),
    "own threshold": FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
}


def values(report, *keys):
    return pytest.approx([report.metrics[key].value for key in keys])


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize(("classes", "positive"), [((0, 1), None), (("churn", "stay"), "churn")])
def test_two_classes(simulated, kind, classes, positive):
    X, y = simulated(classes)
    model = ESTIMATORS[kind].fit(X[:120], y[:120])
    X, y, weights = X[120:], y[120:], 1 + np.arange(120) % 3
    report = reporter.evaluate_estimator(model, X, y, positive=positive, sample_weight=weights)
    scores = model.decision_function(X) if kind == "margins only" else model.predict_proba(X)[:, 1]
    assert values(report, "f1", "auc") == [
        metrics.f1_score(y, model.predict(X), pos_label=positive or 1, sample_weight=weights),
        metrics.roc_auc_score(y, scores, sample_weight=weights),
    ]
    assert (report.metrics["log_loss"].value is None) == (kind == "margins only")


@pytest.mark.parametrize("classes", [("churn", "stay"), ("cat", "dog", "fox"), (10, 2, 33)])
def test_classes_of_which_none_is_positive(simulated, classes):
    X, y = simulated(classes)
    model = LogisticRegression().fit(X, y)
    assert values(reporter.evaluate_estimator(model, X, y), "macro_f1", "log_loss") == [
        metrics.f1_score(y, model.predict(X), average="macro"),
        metrics.log_loss(y, model.predict_proba(X)),
    ]
    model = RidgeClassifier().fit(X, y)
    assert values(reporter.evaluate_estimator(model, X, y), "accuracy") == [model.score(X, y)]


def test_margins_for_pairs_of_classes_are_not_taken_for_those_of_classes(simulated):
    X, y = simulated((0, 1, 2))
    report = reporter.evaluate_estimator(SVC(decision_function_shape="ovo").fit(X, y), X, y)
    assert report.metrics["macro_auc"].value is None


@pytest.mark.parametrize("model", [KNeighborsClassifier(), OneVsRestClassifier(LinearSVC())])
def test_several_labels(model):
    X, y = make_multilabel_classification(120, n_classes=3, random_state=0)
    y = pd.DataFrame(y, columns=["sport", "news", "art"])
    report = reporter.evaluate_estimator(model.fit(X, y), X, y)
    is_list = isinstance(model, KNeighborsClassifier)
    scores = np.array(model.predict_proba(X))[:, :, 1].T if is_list else model.decision_function(X)
    assert values(report, "micro_f1", "macro_auc") == [
        metrics.f1_score(y, model.predict(X), average="micro"),
        metrics.roc_auc_score(y, scores),
    ]
    assert report.to_dict()["per_class"]["art"]["support"] == y.art.sum()


def test_a_frame_gives_ids_and_columns(simulated):
    X, y = simulated()
    X = X.rename(columns={"a": "weight"}).assign(weight=lambda frame: frame.weight.abs(), plan=y[::-1])
    report = reporter.evaluate_estimator(LogisticRegression().fit(X, y), X, y, slices="plan", drop="e")
    assert report.check(require="recall[plan=1] > 0.1")
    archive = reporter.Archive()
    archive.record(report, name="v1")
    stored = archive.samples("v1")
    assert stored["id"].tolist() == X.index.tolist() and "e" not in stored
    assert stored["b"].astype(float).tolist() == X["b"].tolist()


def test_what_cannot_be_evaluated_is_refused(simulated):
    X, y = simulated()
    fitted = LogisticRegression().fit(X, y)
    for arguments, message in [
        ((ESTIMATORS["pipeline"].__sklearn_clone__(), X, y), "Pipeline is not fitted"),
        ((GridSearchCV(SVC(), {}), X, y), "not fitted"),
        ((LinearRegression().fit(X, y), X, y), "is a regressor"),
        ((LogisticRegression, X, y), "Pass an instance"),
        ((y, X, y), "no method `predict`"),
        ((fitted, X[["a"]], y), "cannot predict for X"),
        ((fitted, X, y[1:]), "239 values but X has 240"),
        ((fitted, X, pd.Series(y, X.index)[::-1]), "different orders"),
    ]:
        with pytest.raises(reporter.InputError, match=message):
            reporter.evaluate_estimator(*arguments)
