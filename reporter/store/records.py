"""A run's record as rows: the run, its parameters, values and tags, and the baseline mark."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC
from typing import Any

import msgspec
from sqlalchemy import BindParameter, Connection, Table, bindparam, delete, exists, insert, select, update

from reporter.errors import InputError
from reporter.masking import masked_text
from reporter.model.criteria import Criteria
from reporter.model.later_fields import stored_fields
from reporter.model.provenance import Provenance
from reporter.model.remarks import masked_tag, without_secrets
from reporter.model.run import Run, Source
from reporter.store.amendments import (
    StoredAmendment,
    in_force,
    read_amendments,
    with_amendments,
    write_amendments,
)
from reporter.store.database import DamageError
from reporter.store.tables import BASELINES, ESTIMATES, EXPERIMENTS, OWN_VALUES, PARAMS, PARTS, RUNS, TAGS

_Pairs = Sequence[tuple[str, Any]]
_KEYS_PER_QUERY = 500
_SEALED_TEXT = ("name", "dataset", "test_set", "identity", "criteria", "source", "samples_sha256")
# Built once, as building a query takes longer than running it.
_KEYS: BindParameter[int] = bindparam("keys", expanding=True)
_RECORDS = (
    select(RUNS, EXPERIMENTS.c.name.label("experiment"), BASELINES.c.run_id.label("baseline"))
    .join(EXPERIMENTS, EXPERIMENTS.c.id == RUNS.c.experiment_id)
    .outerjoin(BASELINES, BASELINES.c.run_id == RUNS.c.id)
    .where(RUNS.c.id.in_(_KEYS))
)
_LISTS = {
    table.name: select(table).where(table.c.run_id.in_(_KEYS)).order_by(table.c.run_id, table.c.position)
    for table in (PARAMS, OWN_VALUES, TAGS)
}


def batches(keys: Sequence[int]) -> Iterator[Sequence[int]]:
    """The keys, a few hundred at a time. A statement takes a limited number of parameters."""
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        yield keys[start : start + _KEYS_PER_QUERY]


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Reports stored values that no longer parse as damage, whichever parser notices."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, msgspec.ValidationError, InputError) as error:
        raise DamageError(f"its {what} cannot be read ({error})") from None


def insert_run(
    connection: Connection, run: Run, samples_sha256: str, amendments: Sequence[StoredAmendment] = ()
) -> int:
    return _write_run(connection, None, run, samples_sha256, amendments)


def replace_run(
    connection: Connection, key: int, run: Run, samples_sha256: str, amendments: Sequence[StoredAmendment]
) -> None:
    """Writes a run under its former key, so that its order, its deliveries and its baseline mark stay."""
    former = connection.scalar(select(RUNS.c.experiment_id).where(RUNS.c.id == key))
    for table in (PARAMS, OWN_VALUES, PARTS, ESTIMATES):
        connection.execute(delete(table).where(table.c.run_id == key))
    _write_run(connection, key, run, samples_sha256, amendments)
    if experiment_key(connection, run.experiment) != former:
        if connection.scalar(select(exists().where(BASELINES.c.run_id == key))):
            raise InputError(
                f"{run.name} is the baseline of its experiment, and so cannot move to {run.experiment}. "
                "Take the mark off with `reporter edit RUN --no-baseline`."
            )
        _delete_if_empty(connection, former)


def _write_run(
    connection: Connection,
    key: int | None,
    run: Run,
    samples_sha256: str,
    amendments: Sequence[StoredAmendment],
) -> int:
    run, experiment_id = without_secrets(run), experiment_key(connection, run.experiment)
    if experiment_id is None:
        experiment_id = _inserted(connection, EXPERIMENTS, {"name": run.experiment})
    params = [(name, to_json(value)) for name, value in run.params.items()]
    values = [(name, float(value)) for name, value in run.values.items()]
    known = {name: value for name, value in asdict(run.provenance).items() if value is not None}
    row = {
        "experiment_id": experiment_id,
        "name": run.name,
        "evaluated_at": run.evaluated_at,
        "recorded_at": run.recorded_at,
        "dataset": run.dataset,
        "sample_count": int(run.sample_count),
        "test_set": run.test_set,
        "identity": run.identity,
        "criteria": to_json(stored_fields(run.criteria)),
        "source": to_json(stored_fields(run.source)),
        "samples_sha256": samples_sha256,
        "note": run.note or None,
        "analysis_version": None,
        "provenance": to_json(known) if known else None,
    }
    row["record_sha256"] = with_amendments(_checksum(run.experiment, row, params, values), amendments)
    if key is None:
        key = _inserted(connection, RUNS, row)
    else:
        connection.execute(update(RUNS).where(RUNS.c.id == key), row)
    write_amendments(connection, key, amendments)
    _insert_pairs(connection, PARAMS, key, params)
    _insert_pairs(connection, OWN_VALUES, key, values)
    set_tags(connection, key, run.tags)
    return key


def read_runs(connection: Connection, keys: Sequence[int]) -> list[Run]:
    """The runs in the order of `keys`, less any that has been deleted."""
    runs = {}
    with decoding("record"):
        for batch in batches(keys):
            params, values = (_pairs(connection, table, batch) for table in (PARAMS, OWN_VALUES))
            tags, amendments = _tags(connection, batch), read_amendments(connection, batch)
            for row in connection.execute(_RECORDS, {"keys": batch}):
                # These figures are shown without the samples, whose reading would check the record.
                if values[row.id] or not row.sample_count:
                    _check(row._asdict(), params[row.id], values[row.id], amendments[row.id])
                runs[row.id] = Run(
                    experiment=row.experiment,
                    name=row.name,
                    evaluated_at=row.evaluated_at,
                    recorded_at=row.recorded_at,
                    criteria=msgspec.convert(json.loads(row.criteria), Criteria),
                    source=msgspec.convert(json.loads(row.source), Source),
                    sample_count=row.sample_count,
                    test_set=row.test_set,
                    identity=row.identity,
                    dataset=row.dataset,
                    params={name: json.loads(value) for name, value in params[row.id]},
                    tags=tuple(tags[row.id]),
                    note=row.note,
                    is_baseline=row.baseline is not None,
                    key=row.id,
                    amendments=tuple(each.parsed() for each in in_force(amendments[row.id]).values()),
                    values=dict(values[row.id]),
                    provenance=msgspec.convert(json.loads(row.provenance or "{}"), Provenance),
                )
        return [without_secrets(runs[key]) for key in keys if key in runs]


def check_record(connection: Connection, key: int) -> None:
    with decoding("record"):
        row: Any = connection.execute(_RECORDS, {"keys": [key]}).mappings().first()
        if row is None:
            raise DamageError("its record is missing")
        params, values = (_pairs(connection, table, [key])[key] for table in (PARAMS, OWN_VALUES))
        _check(row, params, values, read_amendments(connection, [key])[key])


def _check(row: Mapping[str, Any], params: _Pairs, values: _Pairs, held: Sequence[StoredAmendment]) -> None:
    if with_amendments(_checksum(row["experiment"], row, params, values), held) != row["record_sha256"]:
        raise DamageError("its record does not match its checksum")


def experiment_key(connection: Connection, name: str) -> int | None:
    return connection.scalar(select(EXPERIMENTS.c.id).where(EXPERIMENTS.c.name == name))


def set_note(connection: Connection, key: int, note: str) -> None:
    connection.execute(update(RUNS).where(RUNS.c.id == key).values(note=masked_text(note) or None))


def set_tags(connection: Connection, key: int, tags: Iterable[str]) -> None:
    connection.execute(delete(TAGS).where(TAGS.c.run_id == key))
    names = dict.fromkeys(map(masked_tag, tags))
    rows = [{"run_id": key, "position": place, "name": tag} for place, tag in enumerate(names)]
    if rows:
        connection.execute(insert(TAGS), rows)


def set_baseline(connection: Connection, key: int, is_baseline: bool) -> None:
    if not is_baseline:
        connection.execute(delete(BASELINES).where(BASELINES.c.run_id == key))
        return
    experiment_id = connection.scalar(select(RUNS.c.experiment_id).where(RUNS.c.id == key))
    connection.execute(delete(BASELINES).where(BASELINES.c.experiment_id == experiment_id))
    connection.execute(insert(BASELINES).values(experiment_id=experiment_id, run_id=key))


def delete_run(connection: Connection, key: int) -> None:
    experiment_id = connection.scalar(select(RUNS.c.experiment_id).where(RUNS.c.id == key))
    connection.execute(delete(RUNS).where(RUNS.c.id == key))
    _delete_if_empty(connection, experiment_id)


def _delete_if_empty(connection: Connection, experiment_id: int | None) -> None:
    in_use = exists().where(RUNS.c.experiment_id == experiment_id)
    connection.execute(delete(EXPERIMENTS).where(EXPERIMENTS.c.id == experiment_id, ~in_use))


def _inserted(connection: Connection, table: Table, row: Mapping[str, Any]) -> int:
    """The new row's key. Not by RETURNING, which SQLite has only since 3.35."""
    key = connection.execute(insert(table), row).inserted_primary_key
    assert key is not None
    return int(key[0])


def _insert_pairs(connection: Connection, table: Table, key: int, pairs: _Pairs) -> None:
    rows = [
        {"run_id": key, "position": position, "name": name, "value": value}
        for position, (name, value) in enumerate(pairs)
    ]
    if rows:
        connection.execute(insert(table), rows)


def _pairs(connection: Connection, table: Table, keys: Sequence[int]) -> dict[int, list[tuple[str, Any]]]:
    """Each run's parameters or values."""
    pairs = defaultdict(list)
    for row in connection.execute(_LISTS[table.name], {"keys": keys}):
        pairs[row.run_id].append((row.name, row.value))
    return pairs


def _tags(connection: Connection, keys: Sequence[int]) -> dict[int, list[str]]:
    tags = defaultdict(list)
    for row in connection.execute(_LISTS[TAGS.name], {"keys": keys}):
        tags[row.run_id].append(row.name)
    return tags


def to_json(value: object) -> str:
    # Not msgspec, which would turn an infinite parameter into null.
    text = json.dumps(value, ensure_ascii=False, default=lambda numpy_scalar: numpy_scalar.item())
    # A file name that is not UTF-8 holds lone surrogates; this writes them as JSON escapes.
    return text.encode(errors="backslashreplace").decode()


def _checksum(experiment: str, row: Mapping[str, Any], params: _Pairs, values: _Pairs) -> str:
    """The checksum of a record.

    Over the stored text, not the dataclasses, so that a field added to them later spoils no checksum.
    """
    times = [row[column].astimezone(UTC).isoformat() for column in ("evaluated_at", "recorded_at")]
    sealed = [experiment, *(row[column] for column in _SEALED_TEXT), row["sample_count"], times, params]
    if values or row["provenance"]:  # a run with neither keeps the checksum that the first release gave it
        sealed += [values, row["provenance"]]
    return hashlib.sha256(json.dumps(sealed).encode()).hexdigest()
