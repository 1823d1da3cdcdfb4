import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

import reporter


@pytest.fixture
def simulated():
    """Makes a DataFrame of features, and its labels."""

    def make(classes=(0, 1), size=240):
        features, codes = make_classification(
            size, 5, n_informative=4, n_redundant=0, n_classes=len(classes), random_state=0
        )
        index = [f"c{row}" for row in range(size)]
        return pd.DataFrame(features, index, list("abcde")), np.array(classes)[codes]

    return make


@pytest.fixture
def answers():
    """Makes the report of a simulated model of some skill, always on the same samples."""
    labels = np.random.default_rng(0).integers(0, 2, 400)

    def make(skill, seed=1, **keywords):
        margins = skill * (2 * labels - 1) + np.random.default_rng(seed).normal(size=len(labels))
        return reporter.evaluate(labels, scores=1 / (1 + np.exp(-margins)), **keywords)

    return make
