"""Reading a whole archive back against its checksums."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from reporter.store import lookup, records
from reporter.store.database import DamageError, Database
from reporter.store.deliveries import read_deliveries
from reporter.store.schema import transaction
from reporter.store.versions import read_every_version


@dataclass(frozen=True)
class Soundness:
    """Whether one run reads back.

    `run` is `experiment/name`, or the archive's location for damage to the database's own structure.
    """

    run: str
    problem: str | None


def verify_archive(database: Database) -> list[Soundness]:
    """A verdict on each run in order of recording, then one on the archive if its structure is bad."""
    verdicts = []
    try:
        for key, path in every_run(database).items():
            verdicts += _verify_run(database, key, path)
        with transaction(database, "read") as connection:
            problem = "; ".join(database.integrity_problems(connection))
    except DamageError as damage:
        problem = damage.problem
    problem = "; ".join(database.losses or ()) or problem
    return [*verdicts, Soundness(database.display, problem)] if problem else verdicts


def every_run(database: Database) -> dict[int, str]:
    """`experiment/name` by key, in order of recording. Where they cannot be listed, each key is tried."""
    with suppress(DamageError), transaction(database, "read") as connection:
        return lookup.paths(connection)
    with transaction(database, "read") as connection:
        last = database.last_key(connection)
    paths: dict[int, str] = {}
    for key in range(1, last + 1):
        try:
            with transaction(database, "read") as connection:
                paths |= lookup.paths(connection, key)
        except DamageError:
            paths[key] = f"the run with id {key}"
    return paths


def _verify_run(database: Database, key: int, path: str) -> list[Soundness]:
    """Reads a run back in a transaction of its own, so that writers need not wait for the whole archive."""
    try:
        with transaction(database, "read") as connection:
            was_deleted = not lookup.paths(connection, key)
            if not was_deleted:
                read_back(connection, key)
    except DamageError as damage:
        return [Soundness(path, damage.problem)]
    return [] if was_deleted else [Soundness(path, None)]


def read_back(connection: Connection, key: int) -> None:
    """Raises if any of the run is damaged."""
    records.check_record(connection, key)
    records.read_runs(connection, [key])
    read_every_version(connection, key)
    read_deliveries(connection, key)
