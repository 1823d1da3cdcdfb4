"""An address at which MLflow's client can read a store without changing it.

Left to itself, the client makes a store where it finds none, and migrates a database of an older release.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from reporter.errors import ArchiveError, InputError

_DATABASES = ("postgres", "mysql", "mssql")
_NAMED_BY_USERS = ("metrics", "params", "tags")
_EXAMPLES = (
    "Give a server such as http://localhost:5000, a file such as sqlite:///mlflow.db, or an mlruns folder."
)


@dataclass(frozen=True)
class StoreLocation:
    """Where a store is.

    `uri` is for the client. `folder` is the mlruns folder that was given, or that beside the database.
    """

    uri: str
    folder: Path | None = None
    is_database: bool = False


def harmless_location(uri: str, shown: str, scratch: Path) -> StoreLocation:
    scheme = uri.partition(":")[0].lower() if ":/" in uri else ""
    if scheme.startswith(_DATABASES):
        raise InputError(
            f"{shown} is a database, whose schema MLflow's client might migrate. Give the address of the "
            "MLflow server that uses it."
        )
    if scheme == "sqlite":
        path = Path(uri.partition(":///")[2].partition("?")[0])
    elif scheme == "file":
        path = Path(url2pathname(urlsplit(uri).path))
    elif len(scheme) > 1 or uri == "databricks":  # a single letter is a Windows drive
        return StoreLocation(uri)
    else:
        path = Path(uri.removeprefix("file:"))
    path = path.expanduser().absolute()
    if path.is_file():
        copy = _copy_of_database(path, shown, scratch / "mlflow.db")
        _fit_to_client(copy, shown)
        return StoreLocation(f"sqlite:///{copy}", path.with_name("mlruns"), is_database=True)
    if any(path.glob("*/meta.yaml")):
        return StoreLocation(_with_empty_folders(path, scratch / "mlruns").as_uri(), path)
    raise InputError(f"There is no MLflow store at {shown}. {_EXAMPLES}")


def _copy_of_database(path: Path, shown: str, copy: Path) -> Path:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as original:
            original.execute("SELECT 1 FROM alembic_version, runs, metrics LIMIT 1")
            with closing(sqlite3.connect(copy)) as target:
                original.backup(target)
    except sqlite3.Error as error:
        raise InputError(f"{shown} cannot be read as an MLflow database: {error}. {_EXAMPLES}") from None
    return copy


def _fit_to_client(copy: Path, shown: str) -> None:
    """Migrates the copy to the client's schema.

    Left to the client, this would be told as a change to the user's own database, or as their job.
    """
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory
    from mlflow import __version__
    from sqlalchemy import NullPool, create_engine

    config = Config()
    config.set_main_option("script_location", str(files("mlflow.store") / "db_migrations").replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with create_engine(f"sqlite:///{copy}", poolclass=NullPool).begin() as connection:
        if connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() not in known:
            raise ArchiveError(
                f"{shown} is from a newer MLflow than the client here, which is {__version__}. Update that "
                "with `pip install --upgrade mlflow-skinny`, or give the address of a server that uses it."
            )
        config.attributes["connection"] = connection
        command.upgrade(config, "heads")


def _with_empty_folders(folder: Path, stand_in: Path) -> Path:
    """The store, or a copy of it that has the empty folders which it lacks.

    Copies of a store often lose them. The client would add .trash, and finds no run that lacks one.
    """
    runs = [meta.parent.relative_to(folder) for meta in folder.glob(f"*/{'?' * 32}/meta.yaml")]
    needed = [Path(".trash"), *(run / name for run in runs for name in ("artifacts", "metrics", "params"))]
    if all((folder / each).is_dir() for each in needed):
        return folder

    # Not by copytree, which would carry over the modes of a read-only store, nor by links, which on
    # Windows take a special right. Artifacts are read where they are.
    for parent, folders, names in os.walk(folder, followlinks=True):
        copy = stand_in / Path(parent).relative_to(folder)
        copy.mkdir()
        folders[:] = [name for name in folders if name != "artifacts" or copy.name in _NAMED_BY_USERS]
        for name in names:
            shutil.copyfile(Path(parent, name), copy / name)
    for each in needed:
        (stand_in / each).mkdir(exist_ok=True)
    return stand_in
