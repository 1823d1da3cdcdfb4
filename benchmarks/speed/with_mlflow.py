"""MLflow's evaluation of the same outputs: with_mlflow.py IN.csv. Run it in an environment of its own."""

import sys

import mlflow
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin


class Replay(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """MLflow draws curves only for a model with `predict_proba`, so this one hands back its input."""

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        scores = np.asarray(rows)
        return np.hstack((1 - scores, scores)) if scores.shape[1] == 1 else scores

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.predict_proba(rows).argmax(axis=1))


frame = pd.read_csv(sys.argv[1]).drop(columns=["id", "noise"])
mlflow.set_tracking_uri("sqlite:///mlflow.db")
with mlflow.start_run():
    model = mlflow.sklearn.log_model(
        Replay(), name="model", pip_requirements=[], serialization_format="cloudpickle"
    )
    result = mlflow.models.evaluate(
        model.model_uri,
        frame,
        targets="label",
        model_type="classifier",
        evaluator_config={"log_model_explainability": False},
    )
print(result.metrics)
