"""The versions of an amended run: putting a new one in place, and going back to the one before."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

import msgspec
from sqlalchemy import Connection, delete, insert, literal, select

from reporter.errors import InputError
from reporter.model.later_fields import stored_fields
from reporter.model.remarks import with_remarks_amended, with_remarks_restored, without_secrets
from reporter.model.run import Run
from reporter.store import lookup, records
from reporter.store.amendments import UNDO, StoredAmendment, in_force, read_amendments
from reporter.store.chunks import Chunk, Spool, read_chunks, read_earlier_chunks, spooling, write_chunks
from reporter.store.tables import AMENDMENTS, CHUNKS, EARLIER_CHUNKS, RUNS

_CHUNK_COLUMNS = ("run_id", "position", "kind", "sha256", "data")
_NOT_OF_A_VERSION = ("key", "is_baseline", "amendments", "directions", "recorded_rule")


@dataclass(frozen=True)
class NewVersion:
    """An amended run, ready to be stored.

    `run` has the new amendment as its last. With no `samples`, those of `earlier` stay.
    """

    earlier: Run
    run: Run
    samples: Spool | None


def amend(connection: Connection, key: int, version: NewVersion) -> None:
    current, new = _unchanged_since(connection, key, version.earlier), without_secrets(version.run)
    latest = new.amendments[-1]
    changed = records.to_json([asdict(each) for each in latest.changed])
    entry = _entry(connection, key, current, latest.at, latest.reason, changed)
    # `edit` may have changed the note and tags since the run was read.
    remarked = with_remarks_amended(current, latest, new)
    _advance(connection, key, replace(new, note=remarked.note, tags=remarked.tags), entry, version.samples)


def undo(connection: Connection, key: int, run: Run) -> None:
    current = _unchanged_since(connection, key, run)
    if not current.amendments:
        raise InputError(f"{run.path} has no amendment in force, so there is nothing to undo.")
    position, last = in_force(read_amendments(connection, [key])[key]).popitem()
    earlier = version_before(last)
    remarked = with_remarks_restored(current, current.amendments[-1], earlier)
    restored = replace(earlier, note=remarked.note, tags=remarked.tags)
    entry = _entry(connection, key, current, datetime.now(UTC), None, UNDO)
    if last.earlier_samples_sha256 == entry.earlier_samples_sha256:
        _advance(connection, key, restored, entry, None)
        return
    with spooling() as samples:
        samples.extend(read_earlier_chunks(connection, key, position))
        _advance(connection, key, restored, entry, samples)


def _entry(
    connection: Connection, key: int, replaced: Run, at: datetime, reason: str | None, changed: str
) -> StoredAmendment:
    sha256 = _samples_sha256(connection, key)
    return StoredAmendment(at, reason, changed, replaced.path, replaced.identity, _as_json(replaced), sha256)


def _advance(
    connection: Connection, key: int, run: Run, entry: StoredAmendment, samples: Spool | None
) -> None:
    """Add the entry to the run's log, and keep the samples that it replaces."""
    if (holder := lookup.holder(connection, run.experiment, run.name)) and holder.key != key:
        raise InputError(f"Another run is named {run.path}. Rename or delete that one first.")
    log, sha256 = read_amendments(connection, [key])[key], entry.earlier_samples_sha256
    if samples is not None and samples.sha256 != sha256:
        columns = [CHUNKS.columns[name] for name in _CHUNK_COLUMNS]
        chunks = select(literal(len(log)), *columns).where(CHUNKS.c.run_id == key)
        connection.execute(insert(EARLIER_CHUNKS).from_select(("amendment", *_CHUNK_COLUMNS), chunks))
        connection.execute(delete(CHUNKS).where(CHUNKS.c.run_id == key))
        write_chunks(connection, key, samples)
        sha256 = samples.sha256
    records.replace_run(connection, key, run, sha256, [*log, entry])


def earlier_samples(connection: Connection, key: int) -> Iterator[tuple[int, Iterator[Chunk]]]:
    """Each amendment that replaced the samples, by its position, with the chunks that it replaced."""
    checksums = samples_checksums(connection, key)
    for position in range(len(checksums) - 1):
        if checksums[position] != checksums[position + 1]:
            yield position, read_earlier_chunks(connection, key, position)


def samples_checksums(connection: Connection, key: int) -> list[str]:
    """The checksum of the samples of each version of the run."""
    earlier = select(AMENDMENTS.c.earlier_samples_sha256).where(AMENDMENTS.c.run_id == key)
    return [*connection.scalars(earlier.order_by(AMENDMENTS.c.position)), _samples_sha256(connection, key)]


def read_every_version(connection: Connection, key: int) -> None:
    """Reads the samples of each version, and raises if any is damaged."""
    for chunks in (read_chunks(connection, key), *(each for _, each in earlier_samples(connection, key))):
        for _ in chunks:
            pass


def _unchanged_since(connection: Connection, key: int, run: Run) -> Run:
    # Checked first, or a new checksum would vouch for damage.
    records.check_record(connection, key)
    [current] = records.read_runs(connection, [key])
    if current.amendments != run.amendments:
        raise lookup.changed_meanwhile(run)
    return current


def _samples_sha256(connection: Connection, key: int) -> str:
    return connection.execute(select(RUNS.c.samples_sha256).where(RUNS.c.id == key)).scalar_one()


def _as_json(run: Run) -> str:
    record = {name: value for name, value in asdict(run).items() if name not in _NOT_OF_A_VERSION}
    times = {name: record[name].isoformat() for name in ("evaluated_at", "recorded_at")}
    parts = {"criteria": stored_fields(run.criteria), "source": stored_fields(run.source)}
    return records.to_json(record | times | parts)


def version_before(entry: StoredAmendment) -> Run:
    with records.decoding("earlier version"):
        return without_secrets(msgspec.convert(json.loads(entry.earlier_record), Run))
