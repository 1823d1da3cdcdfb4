"""Copying runs between archives, as stored: samples are checked but not decoded."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, delete, func, or_, select

from reporter.model.estimate import MetricsByPart
from reporter.model.remarks import with_remarks_amended, with_remarks_restored
from reporter.model.run import Delivery, Run
from reporter.store import lookup, records
from reporter.store.amendments import StoredAmendment, in_force, read_amendments
from reporter.store.chunks import Spool, read_chunks, spooling, write_chunks, write_earlier_chunks
from reporter.store.database import DamageError, Database, one_by_one
from reporter.store.deliveries import read_deliveries, write_deliveries
from reporter.store.schema import transaction
from reporter.store.summaries import readable_summaries, write_summary
from reporter.store.tables import AMENDMENTS, CHUNKS, DELIVERIES, EARLIER_CHUNKS, RUNS
from reporter.store.verification import every_run, read_back
from reporter.store.versions import earlier_samples, version_before

_Result = Literal[
    "copied", "updated", "repaired", "present", "conflicts", "damaged", "unrepaired", "deleted", "changed"
]
_WRITTEN = ("copied", "updated", "repaired")


@dataclass(frozen=True)
class CopyOutcome:
    """What became of each run, named as `experiment/name`.

    A conflict is a name that the target has given to other data.
    `updated` and `repaired` are those of `copied` that the target had, as an earlier version or damaged.
    `damaged` runs are the source's. `unrepaired` has the target's, and its location if its structure is bad.
    """

    copied: tuple[str, ...] = ()
    present: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    damaged: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    repaired: tuple[str, ...] = ()
    unrepaired: tuple[str, ...] = ()


def copy_runs(source: Database, target: Database, only: Collection[int] | None = None) -> CopyOutcome:
    """Copies runs in order of recording, a transaction each, so an interrupted copy can be resumed."""
    by_result: dict[str, list[str]] = defaultdict(list)
    with one_by_one(by_result["copied"]):
        for key, path in every_run(source).items():
            if only is not None and key not in only:
                continue
            try:
                while (result := _copy_run(source, key, target)) == "changed":
                    pass
            except DamageError:
                result = "unrepaired"
            for kind in {result, "copied"} if result in _WRITTEN else {result} - {"deleted"}:
                by_result[kind].append(path)
    if only is None:
        seen = {path for paths in by_result.values() for path in paths}
        by_result["unrepaired"] += _other_damage(target, seen)
    return CopyOutcome(**{result: tuple(runs) for result, runs in by_result.items()})


def _other_damage(target: Database, seen: set[str]) -> list[str]:
    """The target's damage in its structure, and in its other runs' records.

    Their samples may be far more than was copied.
    """
    with suppress(DamageError), transaction(target, "read") as connection:
        others = {key: path for key, path in lookup.paths(connection).items() if path not in seen}
        damaged = [path for key, path in others.items() if not _has_whole_record(connection, key)]
        is_whole = not target.integrity_problems(connection)
        return damaged if is_whole else [*damaged, target.display]
    return [target.display]


@dataclass(frozen=True)
class _Original:
    """A run's record in the source, with the whole log of its amendments and its checksum."""

    run: Run
    log: list[StoredAmendment]
    checksum: str


@dataclass(frozen=True)
class _StoredRun:
    """All that is stored of a run. `earlier` has the samples that amendments replaced, by position."""

    original: _Original
    samples: Spool
    earlier: dict[int, Spool]
    deliveries: list[Delivery]
    summary: MetricsByPart | None


def _copy_run(source: Database, key: int, target: Database) -> _Result:
    """Copies one run.

    Never holds both archives at once, so copies in opposite directions cannot block each other.
    Damage that is raised is the target's.
    """
    try:
        with transaction(source, "read") as connection:
            original = _original(connection, key)
    except DamageError:
        return "damaged"
    if original is None:
        return "deleted"
    run = original.run
    with transaction(target, "read") as connection:
        result, _ = _place(connection, original)
        lacks_mark = run.is_baseline and lookup.baseline_key(connection, run.experiment) is None
    if result in ("conflicts", "unrepaired") or (result == "present" and not lacks_mark):
        return result
    summary = readable_summaries(source, [key], overall_only=False).get(key)
    with spooling() as spool:
        try:
            with transaction(source, "read") as connection:
                if (now := _original(connection, key)) is None:
                    return "deleted"
                if now.checksum != original.checksum:
                    return "changed"
                spool.extend(read_chunks(connection, key))
                earlier = {}
                for position, chunks in earlier_samples(connection, key):
                    earlier[position] = spool.following()
                    earlier[position].extend(chunks)
                deliveries = read_deliveries(connection, key)
        except DamageError:
            return "damaged"
        return _receive(target, _StoredRun(original, spool, earlier, deliveries, summary))


def _original(connection: Connection, key: int) -> _Original | None:
    if not (found := records.read_runs(connection, [key])):
        return None
    records.check_record(connection, key)
    checksum = connection.execute(select(RUNS.c.record_sha256).where(RUNS.c.id == key)).scalar_one()
    return _Original(found[0], read_amendments(connection, [key])[key], checksum)


def _place(connection: Connection, original: _Original) -> tuple[_Result, int | None]:
    """What a copy would come to, and the key of the target's version of this run, if it has one."""
    result, key = _match(connection, original)
    if key is None or result == "updated" or (result == "present" and _is_whole(connection, key)):
        return result, key
    # To write over a version that has later amendments would lose them.
    logged = select(func.count()).select_from(AMENDMENTS).where(AMENDMENTS.c.run_id == key)
    is_later = connection.execute(logged).scalar_one() > len(original.log)
    return ("unrepaired", None) if is_later else ("repaired", key)


def _match(connection: Connection, original: _Original) -> tuple[_Result, int | None]:
    run, log = original.run, original.log
    holder = lookup.holder(connection, run.experiment, run.name)
    first = _first_version(run, log)
    keys = sorted(lookup.once_named(connection, first[0]))
    if (damaged := _damaged_twin(connection, original, keys)) is not None:
        return "repaired", damaged
    if holder and not _has_whole_record(connection, holder.key):
        return "unrepaired", None
    if holder and not log and lookup.has_been(connection, holder, run.identity):
        return "present", holder.key
    theirs = read_amendments(connection, keys)
    for other in records.read_runs(connection, keys):
        held = theirs[other.key or 0]
        if _first_version(other, held) != first:
            continue
        if held[: len(log)] == log:
            return "present", other.key
        if log[: len(held)] == held and (holder is None or holder.key == other.key):
            return "updated", other.key
        if holder is None:
            return "conflicts", None
    if holder is None:
        return "copied", None
    return ("present", holder.key) if holder.identity == run.identity else ("conflicts", None)


def _damaged_twin(connection: Connection, original: _Original, namesakes: list[int]) -> int | None:
    """The target's copy, if its record is damaged. Where the name is spoilt, the checksum still tells."""
    run = original.run
    identities = [run.identity, *(each.earlier_identity for each in original.log)]
    is_twin = or_(
        (RUNS.c.record_sha256 == original.checksum)
        & (RUNS.c.id.in_(namesakes) | (RUNS.c.evaluated_at == run.evaluated_at)),
        RUNS.c.id.in_(namesakes) & RUNS.c.identity.in_(identities),
    )
    twins = connection.scalars(select(RUNS.c.id).where(is_twin)).all()
    return next((key for key in twins if not _has_whole_record(connection, key)), None)


def _has_whole_record(connection: Connection, key: int) -> bool:
    with suppress(DamageError):
        records.check_record(connection, key)
        return True
    return False


def _is_whole(connection: Connection, key: int) -> bool:
    with suppress(DamageError):
        read_back(connection, key)
        return True
    return False


def _first_version(run: Run, amendments: list[StoredAmendment]) -> tuple[str, str, datetime]:
    """What every copy of a run has in common, however each was amended."""
    if not amendments:
        return run.path, run.identity, run.recorded_at
    return amendments[0].earlier_path, amendments[0].earlier_identity, run.recorded_at


def _receive(target: Database, stored: _StoredRun) -> _Result:
    run = stored.original.run
    with transaction(target, "write") as connection:
        result, key = _place(connection, stored.original)
        if result in _WRITTEN:
            key = _insert(connection, stored) if key is None else _replace(connection, key, stored)
            write_chunks(connection, key, stored.samples)
            for position, chunks in stored.earlier.items():
                write_earlier_chunks(connection, key, position, chunks)
            if stored.summary is not None:
                write_summary(target, connection, key, stored.summary)
            if result != "copied":
                read_back(connection, key)
        if key is not None and run.is_baseline and lookup.baseline_key(connection, run.experiment) is None:
            [held] = records.read_runs(connection, [key])
            if held.experiment == run.experiment:
                records.set_baseline(connection, key, True)
        return result


def _insert(connection: Connection, stored: _StoredRun) -> int:
    key = records.insert_run(connection, stored.original.run, stored.samples.sha256, stored.original.log)
    write_deliveries(connection, key, stored.deliveries)
    return key


def _replace(connection: Connection, key: int, stored: _StoredRun) -> int:
    """Writes over an earlier or damaged version.

    Its own note, tags and deliveries stay, as far as they can be read.
    """
    run, log = stored.original.run, stored.original.log
    with suppress(DamageError):
        run = _with_remarks_of(connection, key, stored.original)
    try:
        read_deliveries(connection, key)
    except DamageError:
        connection.execute(delete(DELIVERIES).where(DELIVERIES.c.run_id == key))
        write_deliveries(connection, key, stored.deliveries)
    if lookup.baseline_key(connection, run.experiment) != key:
        records.set_baseline(connection, key, False)
    records.replace_run(connection, key, run, stored.samples.sha256, log)
    for table in (CHUNKS, EARLIER_CHUNKS):
        connection.execute(delete(table).where(table.c.run_id == key))
    return key


def _with_remarks_of(connection: Connection, key: int, original: _Original) -> Run:
    """The original with the target's note and tags, changed as by the amendments and undos that it lacks."""
    if not (found := records.read_runs(connection, [key])):
        raise DamageError("its record is missing")
    held, run = found[0], original.run
    theirs, ours = in_force(read_amendments(connection, [key])[key]), in_force(original.log)
    for position, amendment in reversed(list(zip(theirs, held.amendments, strict=True))):
        if position not in ours:
            held = with_remarks_restored(held, amendment, version_before(theirs[position]))
    for position, amendment in zip(ours, run.amendments, strict=True):
        if position not in theirs:
            held = with_remarks_amended(held, amendment, run)
    return replace(run, note=held.note, tags=held.tags)
