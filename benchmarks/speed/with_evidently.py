"""Evidently's classification preset: with_evidently.py IN.csv. Run it in an environment of its own."""

import sys

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, MulticlassClassification, Report
from evidently.presets import ClassificationPreset

frame = pd.read_csv(sys.argv[1]).drop(columns=["id", "noise"])
if "score" in frame:
    task = BinaryClassification(target="label", prediction_probas="score")
else:
    frame = frame.rename(columns=lambda name: name.removeprefix("p")).astype({"label": str})
    task = MulticlassClassification(
        target="label", prediction_probas=[name for name in frame if name != "label"]
    )
dataset = Dataset.from_pandas(frame, data_definition=DataDefinition(classification=[task]))
Report([ClassificationPreset()]).run(dataset).save_html("evidently.html")
