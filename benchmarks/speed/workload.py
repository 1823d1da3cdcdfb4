"""Write a simulated evaluation: workload.py OUT.csv|OUT.parquet ROWS CLASSES SEED.

Labels, ids and slices are the same for every seed, so two seeds make a pair of runs to compare.
Any seed but 1 also shuffles the rows.
"""

import sys

import numpy as np
import pandas as pd


def workload(rows: int, classes: int, seed: int) -> pd.DataFrame:
    test_set, model = np.random.default_rng(0), np.random.default_rng(seed)
    frame = pd.DataFrame({"id": [f"utt-{row:09d}" for row in range(rows)]})
    frame["noise"] = test_set.choice(["quiet", "car", "music", "street", "babble"], rows)
    if classes == 2:
        frame["label"] = (test_set.random(rows) < 0.3).astype(int)
        frame["score"] = 1 / (1 + np.exp(-model.normal(3.0 * frame["label"] - 1.5, 1.2)))
    else:
        frame["label"] = test_set.integers(classes, size=rows)
        logits = model.normal(size=(rows, classes))
        logits[np.arange(rows), frame["label"]] += 3.5
        odds = np.exp(logits)
        names = [f"p{k}" for k in range(classes)]
        frame = frame.join(pd.DataFrame(odds / odds.sum(axis=1, keepdims=True), columns=names))
    return frame if seed == 1 else frame.iloc[model.permutation(rows)]


if __name__ == "__main__":
    path, table = sys.argv[1], workload(*map(int, sys.argv[2:]))
    if path.endswith(".parquet"):
        table.to_parquet(path, index=False)
    else:
        table.to_csv(path, index=False, float_format="%.9g")
