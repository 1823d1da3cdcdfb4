"""An archive in one SQLite file. It keeps the rollback journal: with WAL, a copy would lose commits."""

import glob
import re
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, NullPool, Table, create_engine, select
from sqlalchemy.exc import OperationalError

from reporter.errors import ArchiveError, InputError, ReporterError
from reporter.store.database import LOCK_WAIT_SECONDS, Access, DamageError, Database, FailureKind
from reporter.store.tables import (
    AMENDMENTS,
    BASELINES,
    DELIVERIES,
    METADATA,
    OWN_VALUES,
    PARAMS,
    RUNS,
    TAGS,
    VERSION,
)

_TURN_MILLISECONDS = 250
_BACKUP_SUFFIX = re.compile(r"\.\d{4}\.bak$")
_CANNOT_ROLL_BACK = (sqlite3.SQLITE_READONLY_ROLLBACK, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR_DELETE)
_FAILURES: dict[int, FailureKind] = {
    sqlite3.SQLITE_BUSY: "busy",
    sqlite3.SQLITE_CORRUPT: "damaged",
    sqlite3.SQLITE_FULL: "full",
    sqlite3.SQLITE_IOERR_WRITE: "full",
    sqlite3.SQLITE_IOERR_READ: "damaged",
    sqlite3.SQLITE_NOTADB: "foreign",
    sqlite3.SQLITE_READONLY: "read-only",
    sqlite3.SQLITE_TOOBIG: "bad-value",
}
# An engine keeps the statements that it has compiled, so all files share one. This tells it which to open.
_CONNECT: ContextVar[Callable[[], sqlite3.Connection]] = ContextVar("connect")
_ENGINE = create_engine("sqlite://", creator=lambda: _CONNECT.get()(), poolclass=NullPool)


class SqliteDatabase(Database):
    driver_error = sqlite3.Error
    can_stand_in = True

    def __init__(self, path: Path, display: str) -> None:
        super().__init__(display)
        self._path = path
        self.is_backup = bool(_BACKUP_SUFFIX.search(path.name))
        self._lost_tables: list[str] = []

    def prepare(self, *, create: bool) -> None:
        try:
            if self._path.is_dir():
                example = Path(self.display, "reporter.db")
                raise InputError(f"{self.display} is a folder. Give --archive a file, such as {example}.")
            if not self._path.exists():
                if not create:
                    raise self.missing()
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._connect("rwc").close()
            # SQLite takes a file of one byte for an empty one, and would write over it.
            if not self._path.is_file() or self._path.stat().st_size == 1:
                raise self.foreign()
        except (OSError, sqlite3.Error) as error:
            raise ArchiveError(f"Cannot open the archive {self.display}: {self._reason(error)}.") from None

    def table_names(self, connection: Connection) -> set[str]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        return set(connection.exec_driver_sql(query).scalars())

    def insert_many(self, connection: Connection, table: Table, rows: list[tuple[object, ...]]) -> None:
        if rows:
            connection.exec_driver_sql(str(table.insert().compile(connection)), rows)

    def back_up(self, connection: Connection, revision: str) -> str:
        backup = self._path.with_name(f"{self._path.name}.{revision}.bak")
        # Always the same name, so that what a killed upgrade left is replaced. The lock keeps others out.
        unfinished = backup.with_name(f"{backup.name}.partial")
        try:
            unfinished.write_bytes(b"")
            shutil.copymode(self._path, unfinished)
            # Through SQLite: closing a file opened any other way would release this process's lock on it.
            with closing(self._connect("ro")) as source, closing(sqlite3.connect(unfinished)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                source.backup(copy)
            unfinished.replace(backup)
        finally:
            with suppress(OSError):
                unfinished.unlink()
        return str(backup)

    def backups_holding(self, connection: Connection, checksums: Sequence[str]) -> list[str]:
        query = select(RUNS.c.id).where(RUNS.c.samples_sha256.in_(checksums))
        holding = []
        for backup in sorted(self._path.parent.glob(f"{glob.escape(self._path.name)}.[0-9]*.bak")):
            with suppress(ReporterError), SqliteDatabase(backup, str(backup)).transaction("probe") as reading:
                if reading.scalar(query) is None:
                    continue
            holding.append(str(backup))
        return holding

    def share(self, connection: Connection, new_tables: set[str]) -> None:
        """The file's permissions cover every table."""

    def last_key(self, connection: Connection) -> int:
        # This is on one of the file's first pages.
        return connection.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = 'runs'").scalar() or 0

    def salvage(self) -> None:
        losses, lost_tables = [], []
        try:
            with self.transaction("probe"):
                self.losses = []
        except DamageError:
            self.losses = losses = ["the file is cut short, or its first page is spoilt"]
        with self.transaction("probe") as connection:
            tables = self.table_names(connection)
        # A run is whole without these, or else fails its checksum.
        for table in (BASELINES, TAGS, DELIVERIES, PARAMS, OWN_VALUES, AMENDMENTS):
            try:
                with self.transaction("probe") as connection:
                    if {VERSION.name, table.name} <= tables:
                        for query in (select(table).limit(1), select(table).filter_by(run_id=0)):
                            connection.execute(query).all()
            except DamageError:
                lost_tables.append(table.name)
        self._lost_tables = lost_tables
        self.losses = losses + [f"its table {name} cannot be read" for name in lost_tables]

    def stand_in(self, connection: Connection) -> None:
        self._add_views(connection, METADATA.tables.keys() - self._lost_tables)

    def _add_views(self, connection: Connection, tables: Iterable[str]) -> None:
        # A temporary view hides a table of its name, and is not written to the file.
        quote = connection.dialect.identifier_preparer.quote_identifier
        for name in tables:
            table = METADATA.tables[name]
            held = {row.name for row in connection.exec_driver_sql(f"PRAGMA main.table_info({quote(name)})")}
            held = set() if name in self._lost_tables else held
            if absent := [f"NULL AS {quote(each.name)}" for each in table.columns if each.name not in held]:
                rest = f", * FROM main.{quote(name)}" if held else " WHERE 0"
                connection.exec_driver_sql(
                    f"CREATE TEMP VIEW {quote(name)} AS SELECT {', '.join(absent)}{rest}"
                )

    def integrity_problems(self, connection: Connection) -> list[str]:
        found = connection.exec_driver_sql("PRAGMA integrity_check(5)").scalars()
        problems = [" ".join(line.split()) for line in found if line != "ok"]
        orphans = {row[0] for row in connection.exec_driver_sql("PRAGMA foreign_key_check")}
        return problems + [f"rows of {table} refer to rows that are gone" for table in sorted(orphans)]

    def _connect(self, mode: str) -> sqlite3.Connection:
        # With an empty authority, so that a Windows share is read as a path.
        address = self._path.as_uri().removeprefix("file://")
        uri = f"file://{address if address.startswith('/') else '//' + address}?mode={mode}"
        # Without an isolation level the driver leaves BEGIN to us, which makes DDL transactional.
        connection = sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
        # One damaged byte then fails one run's checksum, not every query that passes it.
        connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        return connection

    def _open(self, access: Access) -> Connection:
        # Readers open for writing too, to roll back what a killed writer left. But such a connection
        # would also merge another program's write-ahead log into that program's file.
        has_log = access == "probe" and Path(f"{self._path}-wal").exists()
        _CONNECT.set(partial(self._connect, "ro" if has_log else "rw"))
        return _ENGINE.connect()

    def _begin(self, connection: Connection, access: Access) -> None:
        # Off for `define`: Alembic rebuilds a table by dropping it, which would cascade to its children.
        connection.exec_driver_sql(f"PRAGMA foreign_keys = {'ON' if access == 'write' else 'OFF'}")
        if access in ("write", "define"):
            self._wait_for_lock(connection, "BEGIN IMMEDIATE")
        else:
            # SQLite then reads a file that is shorter than its header says.
            connection.exec_driver_sql(f"PRAGMA writable_schema = {'ON' if self.losses else 'OFF'}")
            connection.exec_driver_sql("BEGIN")
            self._wait_for_lock(connection, "PRAGMA schema_version")
            self._add_views(connection, self._lost_tables)

    def _wait_for_lock(self, connection: Connection, locking_statement: str) -> None:
        """Waits in short turns, because Ctrl-C has no effect while SQLite itself waits."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {_TURN_MILLISECONDS}").close()
        while True:
            try:
                connection.exec_driver_sql(locking_statement).close()
                break
            except OperationalError as error:
                if self._classify(error.orig or error) != "busy" or time.monotonic() > deadline:
                    raise
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}").close()

    def _explain(self, error: BaseException) -> ReporterError:
        journal = Path(f"{self._path}-journal")
        if getattr(error, "sqlite_errorcode", 0) in _CANNOT_ROLL_BACK and journal.exists():
            return ArchiveError(
                f"A write to the archive {self.display} was interrupted, and {journal} is needed to undo "
                "it. Someone who can write to both files and their folder must open the archive once, as "
                "`reporter list` does; or copy both to a folder of your own. Do not delete the journal."
            )
        return super()._explain(error)

    def _classify(self, error: BaseException) -> FailureKind:
        # The driver cannot even decode SQLite's complaint when that quotes a damaged schema.
        if isinstance(error, UnicodeDecodeError):
            return "damaged"
        code = getattr(error, "sqlite_errorcode", 0)
        return _FAILURES.get(code) or _FAILURES.get(code & 0xFF, "other")
