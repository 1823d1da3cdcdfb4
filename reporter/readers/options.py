"""What the user can say about how a file is to be read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

# The values of --format.
FORMATS = (
    "csv",
    "tsv",
    "jsonl",
    "json",
    "parquet",
    "xlsx",
    "kaldi",
    "voxceleb",
    "bob",
    "asvspoof",
    "confusion",
)


@dataclass(frozen=True)
class ReadOptions:
    """The options of `record` that bear on reading. Columns named in `slices` are always kept."""

    label: str | None = None
    prediction: str | None = None
    score: str | None = None
    ids: tuple[str, ...] = ()
    no_id: bool = False
    duration: str | None = None
    positive: str | None = None
    labels_file: Path | DataFrame | None = None
    impostors: Path | None = None
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip_invalid: bool = False
    fold_labels: bool = False
    drop: tuple[str, ...] = ()
    slices: tuple[str, ...] = ()
