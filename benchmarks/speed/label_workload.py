"""Write a simulated multi-label run: label_workload.py OUT.csv ROWS LABELS."""

import sys

import numpy as np
import pandas as pd

rows, labels, random = int(sys.argv[2]), int(sys.argv[3]), np.random.default_rng(0)
names = np.array([f"topic{number}" for number in range(labels)])
truth = random.random((rows, labels)) < 0.3 * np.arange(1, labels + 1) ** -0.8
scores = 1 / (1 + np.exp(6 - 8 * truth - 2 * random.normal(size=truth.shape)))
others = {"labels": ["|".join(names[row]) for row in truth], "noise": random.choice(["quiet", "car"], rows)}
frame = pd.concat((pd.DataFrame(others), pd.DataFrame(scores, columns=names).add_prefix("score_")), axis=1)
frame.to_csv(sys.argv[1], index=False, float_format="%.5f")
