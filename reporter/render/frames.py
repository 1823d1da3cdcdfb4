"""Results and samples as pandas tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reporter.analysis.comparison.compare import Comparison
from reporter.analysis.selection import Selected
from reporter.errors import InputError
from reporter.measure.tasks import METRICS, task_of
from reporter.model.estimate import REPORTED, Estimate
from reporter.model.run import Run
from reporter.model.samples import Answers, Samples, answer_texts
from reporter.readers.table import free_name
from reporter.render.documents import Document

_RUN_COLUMNS = ("experiment", "name", "evaluated_at", "dataset", "tags", "note", "is_baseline")
_NEWS_COLUMNS = ("experiment", "new_runs", "latest", "status", "verdict", "primary", "value")


def main_frame(document: Document) -> pd.DataFrame:
    """A row for each metric of a run or comparison, each rule of a check, or each run of a history."""
    if document["kind"] == "check":
        return pd.DataFrame(document["rules"])
    if document["kind"] == "digest":
        rows = [each | {"latest": each["latest"]["name"]} for each in document["experiments"]]
        return pd.DataFrame(rows, columns=list(_NEWS_COLUMNS))
    if document["kind"] == "ranking":
        return _candidates_frame(document["candidates"], document["primary"])
    if "runs" in document:
        return _runs_frame(document["runs"])
    by_metric = document["deltas" if document["kind"] == "comparison" else "metrics"]
    given = {name: Estimate(value, method=REPORTED) for name, value in document.get("values", {}).items()}
    by_metric = by_metric | {name: vars(estimate) for name, estimate in given.items()}
    return pd.DataFrame.from_dict(by_metric, orient="index").rename_axis("metric")


def with_plain_cells(runs: pd.DataFrame) -> pd.DataFrame:
    """The table of runs with only numbers and texts in its cells, as a file of any form can hold."""

    def text(cell: object) -> str:
        if isinstance(cell, list):
            return ", ".join(cell)
        return "" if cell is None or cell != cell else str(cell)

    runs = runs.assign(evaluated_at=runs["evaluated_at"].dt.strftime("%Y-%m-%d %H:%M:%S"))
    others = runs.select_dtypes(exclude=["number", "bool"])
    return runs.assign(**{str(name): others[name].map(text).astype(str) for name in others})


def _runs_frame(entries: Sequence[Document]) -> pd.DataFrame:
    keys = [
        key for key in METRICS if any(e["metrics"].get(key, {}).get("value") is not None for e in entries)
    ]
    columns: dict[str, Any] = {name: [entry["run"][name] for entry in entries] for name in _RUN_COLUMNS}
    columns["evaluated_at"] = pd.to_datetime(columns["evaluated_at"], utc=True)
    columns |= {name: [entry[name] for entry in entries] for name in ("samples", "test_set")}
    columns |= {
        key: np.array([e["metrics"].get(key, {}).get("value") for e in entries], dtype=float) for key in keys
    }
    for name in dict.fromkeys(name for entry in entries for name in entry["values"]):
        columns[free_name(name, columns)] = np.array([e["values"].get(name) for e in entries], dtype=float)
    params = dict.fromkeys(name for entry in entries for name in entry["run"]["params"])
    columns |= {f"param.{name}": [entry["run"]["params"].get(name) for entry in entries] for name in params}
    return pd.DataFrame(columns)


def _candidates_frame(candidates: Sequence[Document], primary: str) -> pd.DataFrame:
    rows = [
        {
            "candidate": each["name"],
            "standing": each["standing"],
            "runs": len(each["runs"]),
            **{end: each["metrics"].get(primary, {}).get(end) for end in ("value", "low", "high")},
            **{name: (each["against_leader"] or {}).get(name) for name in ("delta", "p")},
            **{
                key: metric["value"] for key, metric in each["metrics"].items() if metric["value"] is not None
            },
            **{f"param.{name}": value for name, value in each["params"].items()},
        }
        for each in candidates
    ]
    taken = {name for row in rows for name in row}
    for row, each in zip(rows, candidates, strict=True):
        row |= {free_name(name, taken): value for name, value in each["values"].items()}
        row["value"] = each["values"].get(primary, row["value"])
    return pd.DataFrame(rows).set_index("candidate")


def _names(classes: Sequence[str], answers: Answers) -> "pd.Series[str]":
    return pd.Series(answer_texts(classes, answers), dtype=str)


def _texts(column: pa.ChunkedArray) -> Any:
    return column.cast(pa.large_string()).to_pandas()


def _with_kept_columns(columns: dict[str, Any], samples: Samples) -> pd.DataFrame:
    """A frame of these columns and the kept ones. A kept name that is taken gets an underscore."""
    for name, column in samples.columns.items():
        columns[free_name(name, columns)] = _texts(column)
    return pd.DataFrame(columns)


def samples_frame(run: Run, samples: Samples) -> pd.DataFrame:
    columns: dict[str, Any] = {} if samples.ids is None else {"id": _texts(samples.ids)}
    columns["label"] = _names(samples.classes, samples.labels)
    if samples.predictions is not None:
        columns["prediction"] = _names(samples.classes, samples.predictions)
    if samples.scores is not None:
        columns["score"] = samples.scores
    if samples.probabilities is not None:
        columns |= {
            f"prob_{name}": samples.probabilities[:, code] for code, name in enumerate(samples.classes)
        }
    columns |= task_of(run).exported_columns(run, samples)
    if samples.frames is not None:
        columns["frames"] = pd.Series(
            np.split(samples.frames.scores, samples.frames.starts[1:]), dtype=object
        )
    return _with_kept_columns(columns, samples)


def selected_frame(selected: Selected) -> pd.DataFrame:
    """Chosen samples, each with its row if it has no id, and its decision if no column shows that."""
    samples, evidence = selected.samples, selected.evidence
    frame = samples_frame(selected.run, samples).iloc[selected.rows].reset_index(drop=True)
    if samples.predictions is None or evidence.threshold is not None:
        decisions = _names(evidence.classes, evidence.answers(selected.rows)[0])
        frame.insert(1 if samples.ids is None else 2, free_name("taken_for", frame), decisions)
    if selected.earlier is not None:
        predicted, scores = selected.earlier.evidence.answers(selected.rows)
        frame[free_name("baseline_prediction", frame)] = _names(selected.earlier.evidence.classes, predicted)
        if scores is not None:
            frame[free_name("baseline_score", frame)] = scores
    if samples.ids is None:
        frame.insert(0, free_name("row", frame), selected.rows + 1)
    return frame


def changed_frame(comparison: Comparison) -> pd.DataFrame:
    """Every broken sample, then every fixed one, with both runs' answers."""
    if comparison.broken is None or comparison.fixed is None:
        raise InputError(
            "--changed: the samples of these runs could not be matched, so none is fixed or broken. "
            "Record both on the same test set, with an id column."
        )
    rows = np.concatenate((comparison.broken, comparison.fixed))
    samples = comparison.candidate.samples.take(rows)
    columns: dict[str, Any] = {"row": rows + 1} if samples.ids is None else {"id": _texts(samples.ids)}
    columns["change"] = _names(
        ("broken", "fixed"), np.repeat((0, 1), (len(comparison.broken), len(comparison.fixed)))
    )
    columns["label"] = _names(samples.classes, samples.labels)
    for role, side in (("baseline", comparison.baseline), ("candidate", comparison.candidate)):
        predicted, scores = side.evidence.answers(rows)
        columns[f"{role}_prediction"] = _names(side.evidence.classes, predicted)
        if scores is not None:
            columns[f"{role}_score"] = scores
    return _with_kept_columns(columns, samples)
