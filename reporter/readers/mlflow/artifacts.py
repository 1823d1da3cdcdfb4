"""Where a run's artifacts are, and which of them may hold its predictions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from reporter.errors import InputError
from reporter.model.splits import split_of_path
from reporter.readers.mlflow.location import StoreLocation

_DEEPEST_FOLDER = 2
_TABLE = re.compile(r"\.(csv|tsv|jsonl?|parquet)(\.gz)?$", re.IGNORECASE)
_LIKE_RESULTS = re.compile(r"pred|eval|result|score|output", re.IGNORECASE)


def present_uri(recorded: str, within_store: Path, store: StoreLocation) -> str | None:
    """Where a run's artifacts are now.

    MLflow records an absolute path, which is stale in a store that was copied or moved. None if not found.
    `within_store` is EXPERIMENT/RUN/artifacts, where MLflow puts them unless it is told otherwise.
    """
    in_store = store.folder and store.folder / within_store
    if in_store and any(in_store.glob("*")):
        return in_store.as_uri()
    address = urlsplit(recorded)
    if address.scheme == "mlflow-artifacts" and in_store:
        raise InputError(
            "This is a tracking server's own store, and only that server can hand out its artifacts. "
            "Give the server's address, such as http://localhost:5000."
        )
    if len(address.scheme) > 1 and address.scheme != "file":  # a single letter is a Windows drive
        return recorded
    path = Path(url2pathname(address.path) if address.scheme == "file" else recorded)
    places = [path]
    if in_store and path.parent.parent.parent.name in ("mlruns", in_store.parents[2].name):
        places.append(in_store)
    # A database makes no folder for a run until it logs an artifact, and none at all until the first does.
    has_none = (store.is_database and path == in_store) or any(
        place.parent.parent.is_dir() and not place.parent.is_dir() for place in places
    )
    return recorded if has_none or any(place.is_dir() for place in places) else None


def table_paths(repository: Any, logged: list[str]) -> list[str]:
    """The logged tables, and files that are named like results."""
    files = [path for path in _files(repository, None, 0) if _LIKE_RESULTS.search(path)]
    paths = dict.fromkeys((*logged, *files))
    return [path for path in paths if _TABLE.search(path) and split_of_path(path) != "train"]


def _files(repository: Any, folder: str | None, depth: int) -> Iterator[str]:
    entries = repository.list_artifacts(folder)
    if any(entry.path.endswith("MLmodel") for entry in entries):
        return
    for entry in entries:
        if not entry.is_dir:
            yield entry.path
        elif depth < _DEEPEST_FOLDER:
            yield from _files(repository, entry.path, depth + 1)
