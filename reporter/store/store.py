"""The archive's one entry point. Each method is whole or has no effect, and leaves nothing open."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sqlalchemy import Connection

from reporter.errors import ArchiveError, InputError
from reporter.model.estimate import Summary
from reporter.model.run import Delivery, Run
from reporter.store import lookup, records, schema
from reporter.store.chunks import Spool, read_chunks, spooling, write_chunks
from reporter.store.database import Access, DamageError, Database, ReadOnlyError
from reporter.store.deliveries import read_deliveries, write_deliveries
from reporter.store.location import hide_password, parse_location
from reporter.store.sqlite import SqliteDatabase
from reporter.store.summaries import read_summaries, write_summary

if TYPE_CHECKING:
    from reporter.model.samples import Samples

_log = logging.getLogger(__name__)

_CopyResult = Literal["copied", "present", "conflicts", "damaged"]


@dataclass(frozen=True)
class Verdict:
    """`run` is `experiment/name`, or the archive's location for damage that belongs to no one run."""

    run: str
    problem: str | None


@dataclass(frozen=True)
class CopyOutcome:
    """Runs as `experiment/name`. A conflict is a name that the target has given to other data."""

    copied: tuple[str, ...] = ()
    present: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    damaged: tuple[str, ...] = ()


class Store:
    """The runs in a SQLite file or a PostgreSQL database."""

    def __init__(self, location: str, *, create: bool = False) -> None:
        self.display = hide_password(location)
        self._database = _database_at(location)
        schema.make_current(self._database, create=create)

    def close(self) -> None:
        """There is nothing to release, since no connection outlives a call."""

    def add(self, run: Run, samples: "Samples", summary: Summary, *, rename: bool) -> tuple[Run, bool]:
        """The stored run, and whether it is new. With `rename`, a taken name becomes `name-2`."""
        from reporter.store.parquet import encode

        with spooling() as spool:
            spool.extend(encode(samples))
            with self._transaction("write") as connection:
                name, existing = lookup.place(connection, run, rename=rename)
                if existing is not None:
                    return self._read_run(connection, existing), False
                key = self._insert(connection, replace(run, name=name), spool, summary)
                if run.is_baseline:
                    records.set_baseline(connection, key, True)
                return self._read_run(connection, key), True

    def find(self, reference: str) -> Run:
        """`EXPERIMENT/NAME`, a unique `NAME`, or `EXPERIMENT/@latest`, `@previous` or `@baseline`."""
        with self._transaction("read") as connection:
            return self._read_run(connection, lookup.resolve(connection, reference))

    def runs(
        self,
        experiment: str | None = None,
        *,
        tags: Sequence[str] = (),
        since: datetime | None = None,
        last: int | None = None,
    ) -> list[Run]:
        """Oldest first. A run whose record is past reading is left out, with a logged warning."""
        with suppress(DamageError), self._transaction("read") as connection:
            keys = lookup.select_keys(connection, experiment, tags=tags, since=since, last=last)
            return records.read_runs(connection, keys)
        with self._transaction("read") as connection:
            keys = lookup.select_keys(connection, experiment, tags=tags, since=since, last=last)
        return [run for key in keys for run in self._readable(key)]

    def baseline(self, experiment: str) -> Run | None:
        with self._transaction("read") as connection:
            key = lookup.baseline_key(connection, experiment)
            return None if key is None else self._read_run(connection, key)

    def experiments(self) -> list[str]:
        with self._transaction("read") as connection:
            return lookup.experiment_names(connection)

    def samples(self, run: Run) -> "Samples":
        from reporter.store.parquet import decode

        with self._naming(run.path), self._transaction("read") as connection:
            key = self._key(connection, run)
            records.check_record(connection, key)
            return decode(read_chunks(connection, key))

    def summaries(self, runs: Sequence[Run], *, overall_only: bool = False) -> list[Summary | None]:
        """None where the cache is absent, unreadable, or from another version of the analysis."""
        keys = [run.key for run in runs if run.key is not None]
        try:
            with self._transaction("read") as connection:
                cached = read_summaries(connection, keys, overall_only=overall_only)
        except DamageError:
            if len(runs) == 1:
                return [None]
            return [self.summaries([run], overall_only=overall_only)[0] for run in runs]
        return [None if run.key is None else cached.get(run.key) for run in runs]

    def cache(self, run: Run, summary: Summary) -> None:
        """Does nothing if the archive is read-only or the run has gone."""
        with suppress(ReadOnlyError, DamageError), self._transaction("write") as connection:
            if (key := lookup.current_key(connection, run)) is not None:
                write_summary(self._database, connection, key, summary)

    def edit(
        self,
        run: Run,
        *,
        note: str | None = None,
        tags: Sequence[str] = (),
        untags: Sequence[str] = (),
        baseline: bool | None = None,
    ) -> Run:
        """None leaves a value as it is; an empty note clears it."""
        with self._transaction("write") as connection:
            key = self._key(connection, run)
            if note is not None:
                records.set_note(connection, key, note)
            if tags or untags:
                held = self._read_run(connection, key).tags
                records.set_tags(connection, key, (tag for tag in (*held, *tags) if tag not in untags))
            if baseline is not None:
                records.set_baseline(connection, key, baseline)
            return self._read_run(connection, key)

    def delete(self, run: Run | str) -> None:
        """A reference works too, even for a run so damaged that `find` cannot return it."""
        with self._transaction("write") as connection:
            key = lookup.resolve(connection, run) if isinstance(run, str) else self._key(connection, run)
            records.delete_run(connection, key)

    def log_deliveries(self, run: Run, deliveries: Sequence[Delivery]) -> None:
        with self._transaction("write") as connection:
            write_deliveries(connection, self._key(connection, run), deliveries)

    def deliveries(self, run: Run) -> list[Delivery]:
        with self._naming(run.path), self._transaction("read") as connection:
            return read_deliveries(connection, self._key(connection, run))

    def verify(self) -> list[Verdict]:
        """A verdict on each run in order of recording, then one on the archive if its structure is bad."""
        verdicts = []
        for key, path in self._paths().items():
            try:
                # A transaction for each run, so that writers need not wait for the whole archive.
                with self._transaction("read") as connection:
                    if records.read_runs(connection, [key]):
                        _read_back(connection, key)
                        verdicts.append(Verdict(path, None))
            except DamageError as damage:
                verdicts.append(Verdict(path, damage.problem))
        try:
            with self._transaction("read") as connection:
                problems = self._database.integrity_problems(connection)
        except DamageError as damage:
            problems = [damage.problem]
        return [*verdicts, Verdict(self.display, "; ".join(problems))] if problems else verdicts

    def copy_to(self, target: "Store") -> CopyOutcome:
        """Copy the runs that the target lacks, each in a transaction of its own."""
        results: dict[str, tuple[str, ...]] = {}
        outcomes = [(self._copy_run(key, target), path) for key, path in self._paths().items()]
        for result in {result for result, _ in outcomes if result}:
            results[result] = tuple(path for outcome, path in outcomes if outcome == result)
        return CopyOutcome(**results)

    def _copy_run(self, key: int, target: "Store") -> _CopyResult | None:
        """None if the run was deleted meanwhile. Never locks both archives, so opposite copies can cross."""
        try:
            with self._transaction("read") as connection:
                found = records.read_runs(connection, [key])
        except DamageError:
            return "damaged"
        if not found:
            return None
        run = found[0]
        with target._transaction("read") as connection:
            held = lookup.holder(connection, run.experiment, run.name)
            lacks_mark = run.is_baseline and lookup.baseline_key(connection, run.experiment) is None
        if held and held[1] != run.identity:
            return "conflicts"
        if held and not lacks_mark:
            return "present"
        with spooling() as spool:
            try:
                with self._transaction("read") as connection:
                    if not lookup.paths(connection, key):
                        return None
                    records.check_record(connection, key)
                    spool.extend(read_chunks(connection, key))
                    deliveries = read_deliveries(connection, key)
            except DamageError:
                return "damaged"
            return target._receive(run, spool, self.summaries([run])[0], deliveries)

    def _receive(
        self, run: Run, spool: Spool, summary: Summary | None, deliveries: Sequence[Delivery]
    ) -> _CopyResult:
        with self._transaction("write") as connection:
            held = lookup.holder(connection, run.experiment, run.name)
            if held and held[1] != run.identity:
                return "conflicts"
            if held:
                key = held[0]
            else:
                key = self._insert(connection, run, spool, summary)
                write_deliveries(connection, key, deliveries)
            if run.is_baseline and lookup.baseline_key(connection, run.experiment) is None:
                records.set_baseline(connection, key, True)
            return "present" if held else "copied"

    def _insert(self, connection: Connection, run: Run, spool: Spool, summary: Summary | None) -> int:
        key = records.insert_run(connection, run, spool.sha256)
        write_chunks(connection, key, spool)
        if summary is not None:
            write_summary(self._database, connection, key, summary)
        return key

    def _paths(self) -> dict[int, str]:
        with self._transaction("read") as connection:
            return lookup.paths(connection)

    def _key(self, connection: Connection, run: Run) -> int:
        if (key := lookup.current_key(connection, run)) is None:
            raise InputError(f"The run {run.path} is no longer in the archive {self.display}.")
        return key

    def _read_run(self, connection: Connection, key: int) -> Run:
        with self._naming(lookup.paths(connection, key)[key]):
            return records.read_runs(connection, [key])[0]

    def _readable(self, key: int) -> list[Run]:
        path = f"with id {key}"
        try:
            with self._transaction("read") as connection:
                path = lookup.paths(connection, key).get(key, path)
                return records.read_runs(connection, [key])
        except DamageError:
            _log.warning("The run %s is damaged and was left out. See `reporter verify`.", path)
            return []

    @contextmanager
    def _transaction(self, access: Access) -> Iterator[Connection]:
        with self._database.transaction(access) as connection:
            schema.require_current(self._database, connection)
            yield connection

    @contextmanager
    def _naming(self, path: str) -> Iterator[None]:
        try:
            yield
        except DamageError as damage:
            raise DamageError(
                damage.problem,
                f"The run {path} in {self.display} is damaged: {damage.problem}. Check the others with "
                "`reporter verify`; then delete this one, and record it again or copy it from a backup.",
            ) from None


def _read_back(connection: Connection, key: int) -> None:
    records.check_record(connection, key)
    for _ in read_chunks(connection, key):
        pass
    read_deliveries(connection, key)


def _database_at(location: str) -> Database:
    target, display = parse_location(location), hide_password(location)
    if isinstance(target, Path):
        return SqliteDatabase(target, display)
    try:
        from reporter.store.postgres import PostgresDatabase
    except ImportError:
        raise ArchiveError(
            f"The archive {display} needs PostgreSQL's driver: pip install 'classifier-reporter[postgres]'"
        ) from None
    return PostgresDatabase(target, display)
