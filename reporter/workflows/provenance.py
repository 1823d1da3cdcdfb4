"""Finding out what produced a run: the code, and the model's file."""

import hashlib
import re
import subprocess
from pathlib import Path

from reporter.errors import InputError
from reporter.model.provenance import ModelFile, Provenance

# Untracked files do not count, as the scores and the archive itself are usually among them.
_STATUS = ("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no")
_PATIENCE_SECONDS = 10


def provenance_here(model: Path | None) -> Provenance:
    """The code and the model that produced a run.

    The commit is that of the working directory. There is none outside a repository, or without git.
    """
    try:
        status = subprocess.run(
            _STATUS, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_PATIENCE_SECONDS
        ).stdout
    except (OSError, subprocess.SubprocessError):
        status = b""
    head = re.search(rb"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)
    return Provenance(
        commit=head[1].decode() if head else None,
        clean=all(line.startswith(b"#") for line in status.splitlines()) if head else None,
        model=None if model is None else model_file(model),
    )


def model_file(path: Path) -> ModelFile:
    if not isinstance(path, Path):
        raise InputError(f"--model is the path of the model's file, not a {type(path).__name__}.")
    if path.is_dir():
        raise InputError(f"--model {path} is a folder. Name the file in it that holds the weights.")
    try:
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            return ModelFile(path.name, file.tell(), sha256)
    except OSError as error:
        raise InputError(f"--model: cannot read {path}: {error.strerror or error}.") from None
