"""A run's encoded samples as rows of a few MB, each with a checksum."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import SEEK_END
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO

from sqlalchemy import Connection, Table, insert, select

from reporter.errors import ArchiveError
from reporter.store.database import DamageError
from reporter.store.tables import AMENDMENTS, CHUNKS, EARLIER_CHUNKS, RUNS

_SPOOL_MEMORY_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Chunk:
    kind: str
    data: bytes
    sha256: str

    @classmethod
    def of(cls, kind: str, data: bytes) -> "Chunk":
        return cls(kind, data, hashlib.sha256(data).hexdigest())


class Spool:
    """Chunks made before the write lock is taken. A large run waits in a temporary file, not in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._start = file.seek(0, SEEK_END)
        self._entries: list[tuple[str, str, int]] = []

    @property
    def sha256(self) -> str:
        return _list_checksum((kind, sha256) for kind, sha256, _ in self._entries)

    def following(self) -> "Spool":
        """Another spool in the same file, for when this one is complete."""
        return Spool(self._file)

    def extend(self, chunks: Iterable[Chunk]) -> None:
        for chunk in chunks:
            try:
                self._file.write(chunk.data)
                self._file.flush()
            except OSError as error:
                raise ArchiveError(
                    f"Cannot prepare the samples in {gettempdir()}: {error.strerror or error}. "
                    "Make room there, or set TMPDIR to another folder."
                ) from None
            self._entries.append((chunk.kind, chunk.sha256, len(chunk.data)))

    def __iter__(self) -> Iterator[Chunk]:
        self._file.seek(self._start)
        for kind, sha256, size in self._entries:
            yield Chunk(kind, self._file.read(size), sha256)


@contextmanager
def spooling() -> Iterator[Spool]:
    file = SpooledTemporaryFile(_SPOOL_MEMORY_BYTES)  # noqa: SIM115
    try:
        yield Spool(file)
    finally:
        # On a full disk, closing tries the failed write again.
        with suppress(OSError):
            file.close()


def write_chunks(connection: Connection, key: int, chunks: Iterable[Chunk]) -> None:
    for position, chunk in enumerate(chunks):
        connection.execute(insert(CHUNKS), {"run_id": key, "position": position, **vars(chunk)})


def write_earlier_chunks(connection: Connection, key: int, amendment: int, chunks: Iterable[Chunk]) -> None:
    for position, chunk in enumerate(chunks):
        row = {"run_id": key, "amendment": amendment, "position": position, **vars(chunk)}
        connection.execute(insert(EARLIER_CHUNKS), row)


def read_chunks(connection: Connection, key: int) -> Iterator[Chunk]:
    """A run's chunks, one at a time, each checked before it is handed on."""
    expected = connection.scalar(select(RUNS.c.samples_sha256).where(RUNS.c.id == key))
    return _read(connection, CHUNKS, {"run_id": key}, expected, "its samples")


def read_earlier_chunks(connection: Connection, key: int, amendment: int) -> Iterator[Chunk]:
    query = select(AMENDMENTS.c.earlier_samples_sha256).filter_by(run_id=key, position=amendment)
    owner, what = (
        {"run_id": key, "amendment": amendment},
        f"its samples from before amendment {amendment + 1}",
    )
    return _read(connection, EARLIER_CHUNKS, owner, connection.scalar(query), what)


def _read(
    connection: Connection, table: Table, owner: dict[str, int], expected: str | None, what: str
) -> Iterator[Chunk]:
    listing = select(table.c.position, table.c.kind, table.c.sha256).filter_by(**owner)
    entries = connection.execute(listing.order_by(table.c.position)).all()
    if _list_checksum((kind, sha256) for _, kind, sha256 in entries) != expected:
        raise DamageError(f"some of {what} are missing or out of place")
    for position, kind, sha256 in entries:
        data = connection.scalar(select(table.c.data).filter_by(**owner, position=position))
        if not isinstance(data, bytes) or (chunk := Chunk.of(kind, data)).sha256 != sha256:
            raise DamageError(f"chunk {position} of {what} does not match its checksum")
        yield chunk


def _list_checksum(entries: Iterable[tuple[str, str]]) -> str:
    return hashlib.sha256("".join(f"{kind} {sha256}\n" for kind, sha256 in entries).encode()).hexdigest()
