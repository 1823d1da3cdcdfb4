"""`cross_validate` against scikit-learn's, in CPU time: python -m benchmarks.speed.cross_validation"""

import resource
import time
from collections.abc import Callable, Iterator

from benchmarks.speed.bench import Bench, row
from benchmarks.speed.timing import timings

_FORESTS = (100, 50)


def row_for(trees: int, rounds: int) -> str:
    """Two models on five folds of 5,000 simulated samples, whose 20 features are kept and searched."""
    import pandas as pd
    from sklearn import datasets, ensemble, linear_model, model_selection

    from reporter import cross_validate

    features, labels = datasets.make_classification(5000, 20, n_informative=8, random_state=0)
    frame = pd.DataFrame(features).add_prefix("x")
    models = {
        "forest": ensemble.RandomForestClassifier(trees, random_state=0),
        "linear": linear_model.LogisticRegression(),
    }

    def theirs() -> None:
        for model in models.values():
            model_selection.cross_validate(model, frame, labels, cv=5, scoring=["f1", "roc_auc"])

    def ours() -> None:
        cross_validate(models, frame, labels, cv=5, progress=False)

    in_turn = [(_measured(theirs), _measured(ours)) for _ in range(rounds)]
    before, after = timings(list(zip(*in_turn, strict=True)))
    return row(f"`cross_validate`, a forest of {trees} trees", "scikit-learn's", before, after, "CPU time")


def _measured(work: Callable[[], None]) -> tuple[float, float]:
    started = time.process_time()
    work()
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def cross_validation(bench: Bench) -> Iterator[str]:
    return (row_for(trees, bench.rounds) for trees in _FORESTS)


CASES = {"cross-validation": cross_validation}

if __name__ == "__main__":
    for trees in _FORESTS:
        print(row_for(trees, 3), flush=True)
