"""A run's encoded samples as rows of a few MB, each with a checksum."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO

from sqlalchemy import Connection, insert, select

from reporter.errors import ArchiveError
from reporter.store.database import DamageError
from reporter.store.tables import CHUNKS, RUNS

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
        self._entries: list[tuple[str, str, int]] = []

    @property
    def sha256(self) -> str:
        return _list_checksum((kind, sha256) for kind, sha256, _ in self._entries)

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
        self._file.seek(0)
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


def read_chunks(connection: Connection, key: int) -> Iterator[Chunk]:
    """One at a time, each checked before it is handed on."""
    listing = select(CHUNKS.c.position, CHUNKS.c.kind, CHUNKS.c.sha256).where(CHUNKS.c.run_id == key)
    entries = connection.execute(listing.order_by(CHUNKS.c.position)).all()
    expected = connection.scalar(select(RUNS.c.samples_sha256).where(RUNS.c.id == key))
    if _list_checksum((kind, sha256) for _, kind, sha256 in entries) != expected:
        raise DamageError("some of its samples are missing or out of place")
    for position, kind, sha256 in entries:
        query = select(CHUNKS.c.data).where(CHUNKS.c.run_id == key, CHUNKS.c.position == position)
        data = connection.scalar(query)
        if not isinstance(data, bytes) or (chunk := Chunk.of(kind, data)).sha256 != sha256:
            raise DamageError(f"chunk {position} of its samples does not match its checksum")
        yield chunk


def _list_checksum(entries: Iterable[tuple[str, str]]) -> str:
    return hashlib.sha256("".join(f"{kind} {sha256}\n" for kind, sha256 in entries).encode()).hexdigest()
