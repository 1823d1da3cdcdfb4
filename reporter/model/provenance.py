"""What produced a run. None of it makes a run another run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Provenance:
    """The code and the model behind a run.

    `clean` is whether the tracked files were as in `commit`, and None where that is not known.
    """

    commit: str | None = None
    clean: bool | None = None
    model: ModelFile | None = None
    mlflow_run_id: str | None = None
