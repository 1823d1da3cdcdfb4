"""What is known about a run apart from its samples."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from reporter.model.amendment import Amendment
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.notice import Notice
from reporter.model.provenance import Provenance

ParamValue = str | int | float | bool | None
Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class Source:
    """Where the samples came from and how they were read.

    `name` is the file's name without its folder. `format` is csv, jsonl, json, parquet, xlsx, npz, frame,
    kaldi, voxceleb, bob, asvspoof, impostors, wekws or confusion. `columns` maps a role (label, prediction,
    score, probabilities, frames, id, duration) to the columns that filled it. `skipped` counts the invalid
    rows left out, and `ignored` those with an ignored label. `named_classes` are names given that no true
    label has.
    """

    name: str
    format: str
    sha256: str | None = None
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    skipped: int = 0
    notices: tuple[Notice, ...] = ()
    ignored: int = field(default=0, compare=False)
    named_classes: tuple[str, ...] = ()

    @property
    def is_score_list(self) -> bool:
        """Whether it is a list of trials, whose scores are no probabilities even within [0, 1]."""
        return self.format in ("kaldi", "voxceleb", "bob", "asvspoof", "impostors")


@dataclass(frozen=True)
class Run:
    """One model's output on one test set. Times are aware and in UTC.

    `test_set` is the same for runs on the same labelled samples. `identity` is the same for two recordings
    of the same data and settings. `key` is the run's row in the archive that it was read from.
    `values` were measured elsewhere. `directions` says which way each is better; that is a setting, and is
    not stored. Nor is `recorded_rule`, which chose its threshold before a report was asked for another.
    """

    experiment: str
    name: str
    evaluated_at: datetime
    recorded_at: datetime
    criteria: Criteria
    source: Source
    sample_count: int
    test_set: str
    identity: str
    dataset: str | None = None
    params: dict[str, ParamValue] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    note: str | None = None
    is_baseline: bool = False
    key: int | None = None
    amendments: tuple[Amendment, ...] = ()
    values: dict[str, float] = field(default_factory=dict)
    directions: dict[str, Direction] = field(default_factory=dict, compare=False)
    provenance: Provenance = field(default_factory=Provenance)
    recorded_rule: ThresholdRule | None = field(default=None, compare=False)

    @property
    def is_reported(self) -> bool:
        """Whether it has only its `values`, and no samples."""
        return bool(self.values) and not self.sample_count

    @property
    def path(self) -> str:
        return f"{self.experiment}/{self.name}"


@dataclass(frozen=True)
class Delivery:
    """What became of one message for one recipient. `detail` is the server's reason for a failure."""

    sent_at: datetime
    recipient: str
    outcome: Literal["sent", "failed", "unknown"]
    subject: str
    pdf_sha256: str
    detail: str | None = None


def changed_params(before: Run, after: Run) -> dict[str, tuple[ParamValue, ParamValue]]:
    """The old and new value of each parameter that differs; None where a run lacks it."""
    both = {key: (before.params.get(key), after.params.get(key)) for key in before.params | after.params}
    return {key: (old, new) for key, (old, new) in both.items() if str(old) != str(new)}
