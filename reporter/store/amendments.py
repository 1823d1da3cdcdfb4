"""A run's amendments as rows. They stay the text that was stored, which the run's checksum covers.

The rows are a log that only grows: an undo is a row too, so that `copy` can tell which side is the later.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, insert, select

from reporter.model.amendment import Alteration, Amendment
from reporter.store.tables import AMENDMENTS

# The `changed` of a row that takes back the last amendment in force.
UNDO = '[{"what": "undo"}]'


class StoredAmendment(NamedTuple):
    amended_at: datetime
    reason: str | None
    changed: str
    earlier_path: str
    earlier_identity: str
    earlier_record: str
    earlier_samples_sha256: str

    def parsed(self) -> Amendment:
        changed = msgspec.convert(json.loads(self.changed), tuple[Alteration, ...])
        return Amendment(self.amended_at, self.reason, changed)


def in_force(log: Sequence[StoredAmendment]) -> dict[int, StoredAmendment]:
    """The amendments that have not been undone, by their position in the log."""
    standing: dict[int, StoredAmendment] = {}
    for position, entry in enumerate(log):
        if entry.changed != UNDO:
            standing[position] = entry
        elif standing:
            standing.popitem()
    return standing


def read_amendments(connection: Connection, keys: Sequence[int]) -> dict[int, list[StoredAmendment]]:
    """Each run's log of amendments, oldest first."""
    columns = [AMENDMENTS.columns[name] for name in StoredAmendment._fields]
    query = select(AMENDMENTS.c.run_id, *columns).where(AMENDMENTS.c.run_id.in_(keys))
    found = defaultdict(list)
    for key, *row in connection.execute(query.order_by(AMENDMENTS.c.run_id, AMENDMENTS.c.position)):
        found[key].append(StoredAmendment(*row))
    return found


def write_amendments(connection: Connection, key: int, amendments: Sequence[StoredAmendment]) -> None:
    connection.execute(delete(AMENDMENTS).where(AMENDMENTS.c.run_id == key))
    for position, each in enumerate(amendments):
        connection.execute(insert(AMENDMENTS), {"run_id": key, "position": position, **each._asdict()})


def with_amendments(checksum: str, amendments: Sequence[StoredAmendment]) -> str:
    """The checksum of a record, made to cover its amendments if it has any."""
    if not amendments:
        return checksum
    rows = [(at.astimezone(UTC).isoformat(), *texts) for at, *texts in amendments]
    return hashlib.sha256(json.dumps([checksum, rows]).encode()).hexdigest()
