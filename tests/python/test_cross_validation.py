import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics, model_selection
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import reporter
from reporter.report import rendition_of

MODELS = {"bayes": GaussianNB(), "margin": LinearSVC(), "near": KNeighborsClassifier()}


def assert_as_scikit_learn(ranking, models, X, y, key, scoring, **splitting):
    for name, model in models.items():
        expected = model_selection.cross_val_score(model, X, y, scoring=scoring, **splitting)
        assert ranking.candidates[name].repeats == pytest.approx(expected)
        assert ranking.candidates[name].metrics[key].value == pytest.approx(expected.mean())


def test_the_ranking_has_scikit_learns_values_and_is_the_archives_too(simulated):
    (X, y), told = simulated(), []
    ranking = reporter.cross_validate(
        MODELS, X, y, cv=3, metric="auc", baseline="margin", progress=lambda *counts: told.append(counts)
    )
    assert_as_scikit_learn(ranking, MODELS, X, y, "auc", "roc_auc", cv=3)
    assert told == [(done, 9) for done in range(10)] and ranking.ship.tries == 2
    assert not hasattr(MODELS["bayes"], "classes_") and list(Path().iterdir()) == []

    (closeup,) = rendition_of(ranking).result.closeups
    predicted = model_selection.cross_val_predict(MODELS["bayes"], X, y, cv=3)
    assert closeup.confusions["bayes"].cells()["1", "0"] == metrics.confusion_matrix(y, predicted)[1, 0]
    scores = model_selection.cross_val_predict(MODELS["near"], X, y, cv=3, method="predict_proba")[:, 1]
    curve = next(line for line in ranking.figure("roc").axes[0].lines if len(line.get_xdata()) == 7)
    assert np.trapezoid(curve.get_ydata(), curve.get_xdata()) == pytest.approx(
        metrics.roc_auc_score(y, scores), abs=1e-3
    )
    assert ranking.save("r.html").read_text().count('<figure class="confusion') == 3

    archive = reporter.Archive()
    assert len(archive.record(ranking, experiment="churn").to_frame()) == 9
    before = ranking.to_dict()
    after = archive.rank("churn", by="model", metric="auc", baseline="margin").to_dict()
    assert after["ship"] == before["ship"] and after["winner"] == before["winner"]
    assert [each["metrics"] for each in after["candidates"]] == [
        each["metrics"] for each in before["candidates"]
    ]


def test_recording_again_never_mixes_two_cross_validations(simulated):
    (X, y), archive = simulated(size=60), reporter.Archive()

    def ranking(neighbours, cv=3):
        models = {"bayes": GaussianNB(), "near": KNeighborsClassifier(neighbours)}
        return reporter.cross_validate(models, X, y, cv=cv, search=False)

    archive.record(ranking(3))
    changed = ranking(5)
    with pytest.raises(reporter.InputError, match="replace=True"):
        archive.record(changed)
    with pytest.raises(reporter.InputError, match="other folds"):
        archive.record(ranking(5, cv=2), replace=True)
    archive.record(changed, replace=True)
    again = archive.rank("default", by="model", baseline="bayes")
    assert again.candidates == changed.candidates and again.ship.tries <= 2 and len(archive.runs()) == 6


def test_repeated_folds_of_text_labels_and_a_model_on_its_own(simulated):
    X, y = simulated(("cat", "dog", "fox"), 120)
    cv = model_selection.RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)
    ranking = reporter.cross_validate(GaussianNB(), X.to_numpy(), list(y), cv=cv, metric="accuracy")
    assert list(ranking.candidates) == ["GaussianNB", "guessing"]
    assert_as_scikit_learn(ranking, {"GaussianNB": GaussianNB()}, X, y, "accuracy", "accuracy", cv=cv)
    assert ranking.out_of_fold().to_dict()["samples"] == 120


def test_several_labels():
    X, y = make_multilabel_classification(90, n_classes=3, random_state=0)
    models = {"near": KNeighborsClassifier(), "tree": DecisionTreeClassifier(random_state=0)}
    ranking = reporter.cross_validate(models, X, y, cv=3)
    assert_as_scikit_learn(ranking, models, X, y, "macro_f1", "f1_macro", cv=3)


def test_a_kernel_and_a_class_that_a_fold_never_saw(simulated):
    X, y = simulated((0, 1, 2), 60)
    y[0], kernel, cv = 3, X.to_numpy() @ X.to_numpy().T, model_selection.KFold(2)
    models = {"svm": SVC(kernel="precomputed"), "tree": DecisionTreeClassifier(random_state=0)}
    ranking = reporter.cross_validate(models, kernel, y, cv=cv, metric="accuracy")
    assert_as_scikit_learn(ranking, models, kernel, y, "accuracy", "accuracy", cv=cv)


def test_no_fold_tests_on_a_group_that_it_trained_on(simulated):
    X, y = simulated()
    X["patient_id"], models = np.arange(240) % 40, {"bayes": GaussianNB(), "margin": LinearSVC()}
    ranking = reporter.cross_validate(models, X, y, cv=3, groups="patient_id")
    cv = model_selection.StratifiedGroupKFold(3)
    assert_as_scikit_learn(ranking, models, X, y, "f1", "f1", cv=cv, groups=X.patient_id)
    with pytest.raises(reporter.InputError, match="groups='patient_id'"):
        reporter.cross_validate(models, X, y)
    with pytest.raises(reporter.InputError, match="groups that it also trains on"), pytest.warns(UserWarning):
        reporter.cross_validate(models, X, y, cv=model_selection.KFold(3), groups=X.patient_id)


def test_a_threshold_from_the_folds_decides_the_test_set(simulated):
    X, y = simulated(size=400)
    model, archive = LogisticRegression(), reporter.Archive()
    ranking = reporter.cross_validate({"linear": model, "bayes": GaussianNB()}, X[:200], y[:200], cv=2)
    tuned = ranking.out_of_fold("linear", threshold="far=10%")
    scores = model_selection.cross_val_predict(model, X[:200], y[:200], cv=2, method="predict_proba")[:, 1]
    false_accepts, _, thresholds = metrics.roc_curve(y[:200], scores, drop_intermediate=False)
    assert thresholds[false_accepts <= 0.1][-1] <= tuned.threshold < 1 and tuned.metrics["far"].value <= 0.1

    model.fit(X[:200], y[:200])
    report = reporter.evaluate_estimator(model, X[200:], y[200:], threshold_from=tuned)
    expected = metrics.recall_score(y[200:], model.predict_proba(X[200:])[:, 1] >= tuned.threshold)
    plain = reporter.evaluate_estimator(model, X[200:], y[200:])
    recorded = archive.record(report, name="a"), archive.record(plain, name="b", threshold_from=tuned)
    assert [each.metrics["recall"].value for each in (report, *recorded)] == pytest.approx([expected] * 3)
    (origin,) = archive.runs("default-thresholds")["name"]
    assert re.fullmatch(r"linear-out-of-fold-\w{8}", origin)


class FailsWithoutFirstRow(GaussianNB):
    def fit(self, X, y):
        if "c0" in X.index:
            raise ArithmeticError("no luck")
        return super().fit(X, y)


def test_what_cannot_be_ranked_is_refused(simulated):
    X, y = simulated(size=40)
    for models, keywords, message in [
        ({"odd": FailsWithoutFirstRow()}, {}, "'odd' failed in fold 2. ArithmeticError: no luck"),
        ({"line": LinearRegression()}, {}, "'line' is a regressor"),
        ([GaussianNB(), GaussianNB()], {}, "a name of its own"),
        (MODELS, {"baseline": "bays"}, "Did you mean 'bayes'"),
        (MODELS, {"scoring": "f1"}, "Did you mean 'metric'"),
        (MODELS, {"cv": 100}, "cv cannot split"),
        (MODELS, {"cv": [(range(30), range(20, 40))] * 2}, "samples that it also trains on"),
    ]:
        with pytest.raises(reporter.InputError, match=message):
            reporter.cross_validate(models, X, y, **keywords)


def test_folds_that_differ_in_their_negative_classes_share_one_confusion_table():
    archive = reporter.Archive()
    for model in "ab":
        for fold, labels in enumerate((["cat", "dog"] * 3, ["cat", "dog", "fox"] * 2)):
            report = reporter.evaluate(labels, labels if model == "a" else labels[::-1], positive="cat")
            archive.record(report, params={"model": model, "fold": fold})
    (closeup,) = rendition_of(archive.rank("default", by="model", folds=True)).result.closeups
    assert sorted(closeup.confusions["a"].cells().values()) == [5, 7]
