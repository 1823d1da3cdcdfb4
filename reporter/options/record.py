"""The options of `record`, in the order of --help."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter.model.criteria import Costs, ThresholdRule
from reporter.model.run import ParamValue
from reporter.options.declaring import (
    CLASS,
    CLASSES,
    CODES,
    COSTS,
    DATES,
    FILE,
    NAME,
    NUMBER,
    OUTPUTS,
    PARAMS,
    REMARK,
    RULE,
    SHARE,
    SWITCH,
    TAGS,
    TEXT,
    TEXTS,
    TOGGLE,
    VALUES,
    WHOLE,
    option,
    table_of,
)

if TYPE_CHECKING:
    from pandas import DataFrame

Moment = str | date | datetime


@dataclass(frozen=True, kw_only=True)
class _Describing:
    experiment: str = option(
        "--experiment NAME",
        replace(NAME, default="default"),
        'The series that the run belongs to ("default").',
        setting=False,
    )
    name: str | None = option(
        "--name NAME", NAME, "The run's name (the file's stem).", setting=False, arrays=True
    )
    dataset: str | None = option("--dataset NAME", REMARK, "What the test set is called.", arrays=True)
    date: tuple[Moment | None, ...] | None = option(
        "--date DATE", DATES, "When it was evaluated (now): once, or once for each file.", setting=False
    )
    params: dict[str, ParamValue] | None = option(
        "--param KEY=VALUE", PARAMS, "A setting of the model.", setting=False
    )
    values: dict[str, float] | None = option(
        "--value NAME=NUMBER",
        VALUES,
        "A figure measured elsewhere, such as latency_ms=12.5. With no FILE, the run has only these.",
        setting=False,
        arrays=True,
    )
    model: Path | None = option(
        "--model FILE", FILE, "Keep the name, size and SHA-256 of the model's file.", setting=False
    )
    tags: tuple[str, ...] = option("--tag TAG", TAGS, "A word to find the run by.", setting=False)
    note: str | None = option("--note TEXT", REMARK, "A remark for page one.", setting=False)


@dataclass(frozen=True, kw_only=True)
class _Reading:
    format: str | None = option(
        "--format FORMAT",
        TEXT,
        "kaldi, voxceleb, bob, asvspoof, wekws or confusion; or a table's, such as jsonl.",
    )
    labels_file: Path | DataFrame | None = option(
        "--labels-file FILE", FILE, "True labels in a second file, joined by id."
    )
    impostors: Path | None = option(
        "--impostors FILE", FILE, "Impostor scores; FILE then holds the genuine ones.", setting=False
    )
    encoding: str | None = option("--encoding NAME", TEXT, "Such as gbk, if the guess is wrong.")
    sheet: str | None = option("--sheet NAME", TEXT, "The sheet of an xlsx file.")
    skip_invalid: bool = option(
        "--skip-invalid", SWITCH, "Leave bad rows out, and count them in every report.", arrays=True
    )
    drop: tuple[str, ...] = option("--drop COLUMN", TEXTS, "Keep this column out of the archive.")
    as_is: tuple[str, ...] = option(
        "--as-is CODE", CODES, "Take the data as it stands, despite the doubt of this code.", arrays=True
    )


@dataclass(frozen=True, kw_only=True)
class _Columns:
    label: str | None = option(
        "--label COLUMN", TEXT, "True classes, if the column's name is not recognised."
    )
    prediction: str | None = option("--prediction COLUMN", OUTPUTS, "Predicted classes; a run for each.")
    score: str | None = option("--score COLUMN", OUTPUTS, "Scores for the positive class; a run for each.")
    split_by: tuple[str, ...] = option(
        "--split-by COLUMN", TEXTS, "Make a run for each value, as of models that are stacked."
    )
    frames: str | None = option("--frames COLUMN", TEXT, "A recording's scores, frame by frame: a stream.")
    ids: tuple[str, ...] = option("--id COLUMN", TEXTS, "What identifies a sample.", replaces="no_id")
    no_id: bool = option(
        "--no-id", SWITCH, "Take no column as the id, and join --labels-file by line.", replaces="ids"
    )
    duration: str | None = option(
        "--duration COLUMN", TEXT, "Seconds of audio, for false accepts per hour.", replaces="negative_hours"
    )
    negative_hours: float | None = option(
        "--negative-hours H",
        NUMBER,
        "Hours of negative audio, where there is no duration column.",
        arrays=True,
    )


@dataclass(frozen=True, kw_only=True)
class _Classes:
    positive: str | None = option(
        "--positive CLASS", CLASS, "Make the run binary; every other class is negative.", arrays=True
    )
    multi_label: bool = option(
        "--multi-label",
        SWITCH,
        "A sample has any number of labels: a list, a|b, or a 0/1 column for each.",
        arrays=True,
    )
    class_names: Path | Sequence[Any] | None = option(
        "--class-names FILE",
        FILE,
        "Names for the classes 0, 1, ...: a line each, or config.json.",
        arrays=True,
    )
    ignore_label: tuple[str, ...] = option(
        "--ignore-label VALUE", CLASSES, "Leave out rows with this true label, such as -100.", arrays=True
    )
    unanswered_is_wrong: bool = option(
        "--unanswered-is-wrong",
        SWITCH,
        "Even a prediction that may be an unseen class is no answer.",
        arrays=True,
    )
    fold_labels: bool = option(
        "--fold-labels",
        SWITCH,
        "Merge labels, and slice values, that differ only by case or width.",
        arrays=True,
        per_call=True,
    )
    lower_is_positive: bool = option("--lower-is-positive", SWITCH, "Scores are distances.", arrays=True)
    logits: bool = option("--logits", SWITCH, "Scores are logits, which give probabilities.", arrays=True)


@dataclass(frozen=True, kw_only=True)
class _Judging:
    threshold: ThresholdRule | None = option(
        "--threshold RULE",
        RULE,
        "A number, eer, f1, cost, far=0.01, frr=0.05, precision=0.8 or fa_per_hour=0.5.",
        arrays=True,
        per_call=True,
    )
    threshold_from: str | None = option(
        "--threshold-from RUN",
        TEXT,
        "Take the threshold that another run arrived at.",
        setting=False,
        replaces="threshold",
    )
    costs: Costs = option(
        "--cost ERROR=AMOUNT",
        COSTS,
        "What an error costs: miss=50 and false_accept=1, or among several classes TRUE:PREDICTED=5.",
        arrays=True,
        per_call=True,
    )
    prevalence: float | None = option(
        "--prevalence SHARE",
        SHARE,
        "The share of positives in use, such as 0.5%, where the test set's is not that.",
        arrays=True,
        per_call=True,
    )
    refractory: int | None = option(
        "--refractory N",
        WHOLE,
        "After a stream fires at frame i, it may fire again at frame i + N (50).",
        arrays=True,
        per_call=True,
    )
    p_target: float | None = option(
        "--p-target P",
        NUMBER,
        "The share of positives that minDCF assumes (the prevalence, or 0.01).",
        arrays=True,
        per_call=True,
    )
    slices: tuple[str, ...] = option(
        "--slice COLUMN", TEXTS, "Break results down by this column.", arrays=True, per_call=True
    )
    show: tuple[str, ...] = option(
        "--show COLUMN", TEXTS, "Let reports show this personal column, unmasked.", arrays=True, per_call=True
    )
    search: bool | None = option(
        "--search", TOGGLE, "Look for weak spots in the kept columns and their pairs (on).", arrays=True
    )


@dataclass(frozen=True, kw_only=True)
class _Sampling:
    groups: tuple[str, ...] = option(
        "--group COLUMN",
        TEXTS,
        "Samples that share this value, such as a speaker, are not independent. Twice for trials.",
        per_call=True,
        replaces="no_group",
    )
    group_pattern: str | None = option(
        "--group-pattern REGEX", TEXT, "The group is the first match in the cell.", arrays=True, per_call=True
    )
    no_group: bool = option(
        "--no-group",
        SWITCH,
        "Treat the samples as independent.",
        arrays=True,
        per_call=True,
        replaces="groups",
    )
    weight: str | None = option("--weight COLUMN", TEXT, "A weight for each sample.", per_call=True)


@dataclass(frozen=True, kw_only=True)
class RecordOptions(_Describing, _Reading, _Columns, _Classes, _Judging, _Sampling):
    """A run keeps each option that has the name of a field of `Criteria`.

    The fields here have no flag. The readers set them, for one of a file's models or one way to read it.
    """

    # Where --score or --prediction is given several times.
    score_columns: tuple[str, ...] = ()
    prediction_columns: tuple[str, ...] = ()
    # No other column of scores or predictions is looked for, as it would be another model's.
    only_named_outputs: bool = False
    # The values of `split_by` whose rows are read.
    part: tuple[str, ...] = ()
    # These columns are only kept.
    without_scores: bool = False
    without_hours: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> RecordOptions:
        """The options from converted keywords. `score` and `prediction` may each name several columns."""
        repeated = {name for name in ("score", "prediction") if isinstance(options.get(name), tuple)}
        return cls(**{f"{name}_columns" if name in repeated else name: options[name] for name in options})


RECORD = (
    table_of(_Describing, "What the run is")
    | table_of(_Reading, "Reading the file")
    | table_of(_Columns, "Which column is which")
    | table_of(_Classes, "Classes and scores")
    | table_of(_Judging, "Judging the model")
    | table_of(_Sampling, "How the samples were drawn")
)
FOR_ARRAYS = {name: declared for name, declared in RECORD.items() if declared.arrays}
# These say what a run is. The others say how a file is read and judged.
DESCRIBING = tuple(table_of(_Describing))
# With `amend`, some options of `record` mean a little more or less.
_WHEN_AMENDING = {
    "experiment": "Move the run to this experiment.",
    "name": "A new name.",
    "label": "Take the labels from this kept column, or from this column of --labels-file.",
    "no_id": "Join --labels-file by line. Without that file, take no column as the id.",
    "prediction": "Take the predicted classes from this kept column.",
    "score": "Take the scores from this kept column.",
    "split_by": "Not possible: record the file again.",
    "date": "When it was evaluated: once, or once for each run.",
    "labels_file": "Corrected labels, matched by id: of every sample, or of some.",
    "impostors": "Not possible: more samples make another run.",
    "format": "The format of --labels-file.",
    "encoding": "The encoding of --labels-file.",
    "sheet": "The sheet of --labels-file.",
    "drop": "Take this kept column out. The earlier version still has it.",
}
FOR_AMENDING = {
    name: replace(declared, help=_WHEN_AMENDING.get(name, declared.help))
    for name, declared in RECORD.items()
    if name != "search"
}
PER_CALL = {name: declared for name, declared in RECORD.items() if declared.per_call}
