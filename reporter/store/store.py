"""The archive's one entry point. Each method is whole or has no effect, and leaves nothing open."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from reporter.errors import ArchiveError, GoneError, InputError
from reporter.model.estimate import MetricsByPart
from reporter.model.outline import RunOutline
from reporter.model.run import Delivery, Run
from reporter.store import lookup, records, versions
from reporter.store.amendments import in_force, read_amendments
from reporter.store.chunks import read_chunks, read_earlier_chunks, spooling, write_chunks
from reporter.store.copying import CopyOutcome, copy_runs
from reporter.store.database import RECOVERY, DamageError, Database
from reporter.store.deliveries import read_deliveries, write_deliveries
from reporter.store.location import hide_password, parse_location
from reporter.store.outlines import read_outlines
from reporter.store.schema import make_current, transaction
from reporter.store.sqlite import SqliteDatabase
from reporter.store.summaries import readable_summaries, write_summary
from reporter.store.verification import Soundness, verify_archive

if TYPE_CHECKING:
    from reporter.model.samples import Samples

__all__ = ["CopyOutcome", "Soundness", "Store"]

_log = logging.getLogger(__name__)


class Store:
    """The runs in a SQLite file or a PostgreSQL database."""

    def __init__(self, location: str, *, create: bool = False, salvage: bool = False) -> None:
        """Open the archive.

        With `salvage`, a file is left as it is, even an older one, and read as far as it can be.
        """
        self.display = hide_password(location)
        self._database = _database_at(location)
        make_current(self._database, create=create, salvage=salvage)

    def add(
        self, run: Run, samples: "Samples | None", summary: MetricsByPart, *, rename: bool
    ) -> tuple[Run, bool]:
        """Store a run, and give it with whether it is new. With `rename`, a taken name becomes `name-2`."""
        from reporter.store.parquet import encode

        with spooling() as spool:
            spool.extend(() if samples is None else encode(samples))
            with transaction(self._database, "write") as connection:
                name, existing = lookup.place(connection, run, rename=rename)
                if existing is not None:
                    return self._read_run(connection, existing), False
                key = records.insert_run(connection, replace(run, name=name), spool.sha256)
                write_chunks(connection, key, spool)
                write_summary(self._database, connection, key, summary)
                if run.is_baseline:
                    records.set_baseline(connection, key, True)
                return self._read_run(connection, key), True

    def find(self, reference: str) -> Run:
        """The run `EXPERIMENT/NAME`, a unique `NAME`, or `EXPERIMENT/@latest`, `@previous` or `@baseline`."""
        with transaction(self._database, "read") as connection:
            return self._read_run(connection, lookup.resolve(connection, reference))

    def runs(
        self,
        experiment: str | None = None,
        *,
        tags: Sequence[str] = (),
        since: datetime | None = None,
        last: int | None = None,
        damaged: list[str] | None = None,
    ) -> list[Run]:
        """The runs that match, oldest first. An unreadable one is only named, in `damaged` or the log."""
        return self.chosen(lookup.RunFilter(experiment, tags, since), last=last, damaged=damaged)

    def chosen(
        self, runs: lookup.RunFilter, *, last: int | None, skip: int = 0, damaged: list[str] | None = None
    ) -> list[Run]:
        """The runs that a filter keeps, as `runs` gives them, less the `skip` newest."""
        with suppress(DamageError), transaction(self._database, "read") as connection:
            keys = lookup.select_keys(connection, runs, last, skip)
            return records.read_runs(connection, keys)
        with transaction(self._database, "read") as connection:
            keys = lookup.select_keys(connection, runs, last, skip)
        return [run for key in keys for run in self._readable(key, damaged)]

    def keys_of(self, names: Sequence[str]) -> set[int]:
        """The keys of these runs, and of all runs of these experiments."""
        with transaction(self._database, "read") as connection:
            return {key for name in names for key in lookup.keys_of(connection, name)}

    def outlines(self, experiment: str, since: datetime | None) -> list[RunOutline]:
        with transaction(self._database, "read") as connection:
            return read_outlines(connection, experiment, since)

    def count(self, runs: lookup.RunFilter) -> int:
        with transaction(self._database, "read") as connection:
            return lookup.count_runs(connection, runs)

    def experiment_sizes(self) -> dict[str, int]:
        with transaction(self._database, "read") as connection:
            return lookup.experiment_sizes(connection)

    def tags(self, experiment: str | None) -> list[str]:
        with transaction(self._database, "read") as connection:
            return lookup.tag_names(connection, experiment)

    def renamed_run(self, reference: str) -> str | None:
        with transaction(self._database, "read") as connection:
            return lookup.renamed_run(connection, reference)

    def renamed_experiment(self, name: str) -> str | None:
        with transaction(self._database, "read") as connection:
            return lookup.renamed_experiment(connection, name)

    def baseline(self, experiment: str) -> Run | None:
        with transaction(self._database, "read") as connection:
            key = lookup.baseline_key(connection, experiment)
            return None if key is None else self._read_run(connection, key)

    def experiments(self) -> list[str]:
        with transaction(self._database, "read") as connection:
            return lookup.experiment_names(connection)

    def samples(self, run: Run) -> "Samples":
        from reporter.store.parquet import decode

        if run.is_reported:
            raise InputError(
                f"{run.path} has only figures, and this needs samples. Record the run from a file that has "
                "a row for each sample.",
                code="no_samples",
            )
        with self._naming(run.path), transaction(self._database, "read") as connection:
            key = self._key(connection, run)
            records.check_record(connection, key)
            return decode(read_chunks(connection, key))

    def earlier_samples(self, run: Run, amendment: int) -> "Samples":
        """The samples as they were before `run.amendments[amendment]`, which must have changed them."""
        from reporter.store.parquet import decode

        with self._naming(run.path), transaction(self._database, "read") as connection:
            key = self._key(connection, run)
            positions = list(in_force(read_amendments(connection, [key])[key]))
            if len(positions) != len(run.amendments):
                raise lookup.changed_meanwhile(run)
            return decode(read_earlier_chunks(connection, key, positions[amendment]))

    def summaries(self, runs: Sequence[Run], *, overall_only: bool = False) -> list[MetricsByPart | None]:
        """Each run's cached figures, or None where they are absent, unreadable or out of date."""
        keys = [run.key for run in runs if run.key is not None]
        cached = readable_summaries(self._database, keys, overall_only=overall_only)
        return [None if run.key is None else cached.get(run.key) for run in runs]

    def cache(self, run: Run, summary: MetricsByPart) -> None:
        """Cache a run's figures, unless the archive is read-only or full, or the run has gone."""
        if self._database.is_outdated:
            return
        with suppress(ArchiveError), transaction(self._database, "write") as connection:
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
        """Change a run's note, tags or mark. None leaves a value as it is; an empty note clears it."""
        with transaction(self._database, "write") as connection:
            key = self._key(connection, run)
            if note is not None:
                records.set_note(connection, key, note)
            if tags or untags:
                held = self._read_run(connection, key).tags
                records.set_tags(connection, key, (tag for tag in (*held, *tags) if tag not in untags))
            if baseline is not None:
                records.set_baseline(connection, key, baseline)
            return self._read_run(connection, key)

    def amend(self, amended: Iterable[tuple[Run, Run, "Samples | None"]]) -> list[Run]:
        """Amend all these runs or none.

        Each comes as it was read, with its new version and any new samples.
        """
        from reporter.store.parquet import encode

        with spooling() as spool:
            waiting = []
            for earlier, run, samples in amended:
                chunks = spool.following()
                chunks.extend(() if samples is None else encode(samples))
                waiting.append(versions.NewVersion(earlier, run, None if samples is None else chunks))
            if not waiting:
                return []
            with transaction(self._database, "write") as connection:
                keys = [self._key(connection, version.earlier) for version in waiting]
                for key, version in zip(keys, waiting, strict=True):
                    with self._naming(version.earlier.path):
                        versions.amend(connection, key, version)
                return records.read_runs(connection, keys)

    def undo(self, runs: Sequence[Run]) -> list[Run]:
        """Take back the last amendment in force of all these runs, or of none."""
        with transaction(self._database, "write") as connection:
            keys = [self._key(connection, run) for run in runs]
            for key, run in zip(keys, runs, strict=True):
                with self._naming(run.path):
                    versions.undo(connection, key, run)
            return records.read_runs(connection, keys)

    def delete(self, run: Run | str) -> list[str]:
        """Delete a run, and give the backups, made by upgrades, that still hold its samples.

        A reference works too, even for a run so damaged that `find` cannot return it.
        """
        with transaction(self._database, "write") as connection:
            key = lookup.resolve(connection, run) if isinstance(run, str) else self._key(connection, run)
            backups = self._database.backups_holding(connection, versions.samples_checksums(connection, key))
            records.delete_run(connection, key)
            return backups

    def log_deliveries(self, run: Run, deliveries: Sequence[Delivery]) -> None:
        with transaction(self._database, "write") as connection:
            write_deliveries(connection, self._key(connection, run), deliveries)

    def deliveries(self, run: Run) -> list[Delivery]:
        with self._naming(run.path), transaction(self._database, "read") as connection:
            return read_deliveries(connection, self._key(connection, run))

    def verify(self) -> list[Soundness]:
        return verify_archive(self._database)

    def copy_to(self, target: "Store", only: Sequence[str] = ()) -> CopyOutcome:
        """Bring the target up to date with every run, or `only` with these runs and experiments."""
        for loss in self._database.losses or ():
            _log.warning(
                "The archive %s is damaged: %s. The runs that can still be read are copied. %s",
                self.display,
                loss,
                RECOVERY,
            )
        return copy_runs(self._database, target._database, self.keys_of(only) if only else None)  # noqa: SLF001

    def _key(self, connection: Connection, run: Run) -> int:
        if (key := lookup.current_key(connection, run)) is None:
            if lookup.was_amended_since(connection, run):
                raise lookup.changed_meanwhile(run)
            raise GoneError(f"The run {run.path} is no longer in the archive {self.display}.")
        return key

    def _read_run(self, connection: Connection, key: int) -> Run:
        with self._naming(lookup.paths(connection, key).get(key, f"with id {key}")):
            if not (found := records.read_runs(connection, [key])):
                raise DamageError("its record is missing")
            return found[0]

    def _readable(self, key: int, damaged: list[str] | None) -> list[Run]:
        path = f"with id {key}"
        try:
            with transaction(self._database, "read") as connection:
                path = lookup.paths(connection, key).get(key, path)
                return records.read_runs(connection, [key])
        except DamageError:
            if damaged is None:
                _log.warning("The run %s is damaged and was left out. See `reporter verify`.", path)
            else:
                damaged.append(path)
            return []

    @contextmanager
    def _naming(self, path: str) -> Iterator[None]:
        try:
            yield
        except DamageError as damage:
            named = DamageError(
                damage.problem,
                f"The run {path} in {self.display} is damaged: {damage.problem}. Check the others with "
                "`reporter verify`; then copy this one from a backup, or delete it and record it again.",
            )
            named.run = path
            raise named from None


def _database_at(location: str) -> Database:
    target, display = parse_location(location), hide_password(location)
    if isinstance(target, Path):
        return SqliteDatabase(target, display)
    try:
        from reporter.store.postgres import PostgresDatabase
    except ImportError:
        raise ArchiveError(
            f"The archive {display} needs PostgreSQL's driver: pip install 'psycopg[binary]'"
        ) from None
    return PostgresDatabase(target, display)
