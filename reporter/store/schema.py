"""Recognising, creating and upgrading an archive. Alembic is imported only for the last."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from sqlalchemy import Connection, insert, select, update

from reporter.errors import ArchiveError, ReporterError
from reporter.store.database import Access, Database, ReadOnlyError
from reporter.store.tables import METADATA, VERSION

# Every revision in migrations/versions, oldest first.
REVISIONS: tuple[str, ...] = ("0001", "0002")
# Later revisions only added tables and columns to these, so they can be read without an upgrade.
_READABLE_AS_THEY_ARE = ("0001",)

_log = logging.getLogger(__name__)
# Alembic keeps the running migration in a global.
_MIGRATING = threading.Lock()


def make_current(database: Database, *, create: bool, salvage: bool = False) -> None:
    """Leave an archive of the current revision, or leave everything as it was.

    That is an error, unless the older archive can be read as it is. The next write then tries again.
    """
    database.prepare(create=create)
    if salvage:
        database.salvage()
    with database.transaction("probe") as connection:
        found = _recognise(database, connection)
    if found == REVISIONS[-1]:
        return
    if found is None:
        if not create:
            raise database.missing()
        _create_or_upgrade(database)
        return
    if (salvage or database.is_backup) and database.can_stand_in and found in _READABLE_AS_THEY_ARE:
        database.is_outdated = True
        return
    try:
        _upgrade(database)
    except ArchiveError as error:
        if create or not (found in _READABLE_AS_THEY_ARE and database.can_stand_in):
            raise
        database.is_outdated = True
        if not isinstance(error, ReadOnlyError):
            _log.warning("%s Until then it can only be read.", error)


@contextmanager
def transaction(database: Database, access: Access) -> Iterator[Connection]:
    """A transaction on the current schema. Another release may have changed it since it was opened."""
    if database.is_outdated and access == "write":
        _upgrade(database)
    with database.transaction(access) as connection:
        revision = _known_revision(database, connection)
        if database.is_outdated and revision in _READABLE_AS_THEY_ARE:
            database.stand_in(connection)
        elif revision != REVISIONS[-1]:
            raise ArchiveError(f"The archive {database.display} was replaced by an older one. Open it again.")
        yield connection


def create_tables(connection: Connection) -> None:
    """Make an empty database an archive of the current revision. A test holds this to the migrations."""
    METADATA.create_all(connection, checkfirst=False)
    connection.execute(insert(VERSION).values(version_num=REVISIONS[-1]))


def migrate(connection: Connection, revision: str) -> None:
    """Apply the revisions up to this one, inside the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", _scripts().replace("%", "%%"))
    with _MIGRATING:
        command.upgrade(config, revision)


def _scripts() -> str:
    return str(files("reporter.migrations"))


def _upgrade(database: Database) -> None:
    if database.is_backup:
        raise ReadOnlyError(
            "it is a backup",
            f"{database.display} is the backup that an upgrade made, and is only read. Nothing was changed. "
            f"To work with its runs, use `reporter copy --archive {database.display} --to NEW.db`.",
        )
    older = f"The archive {database.display} is from an older release and could not be upgraded"
    try:
        _create_or_upgrade(database)
    except ReadOnlyError as error:
        raise ReadOnlyError(
            error.problem,
            f"{older}, as it is read-only here: {error.problem}. Nothing was changed. "
            f"{database.who_can_upgrade} must open it once with this release, as `reporter list` does.",
        ) from None
    except ReporterError as error:
        raise ArchiveError(f"{older}. {error} An upgrade needs room for a backup.") from None
    database.is_outdated = False


def _create_or_upgrade(database: Database) -> None:
    with database.transaction("define") as connection:
        # Look again: another process may have done the work while this one waited for the lock.
        found = _recognise(database, connection)
        if found == REVISIONS[-1]:
            return
        if found is None:
            create_tables(connection)
            return
        # A write that changes nothing, so that no backup is made of what cannot be upgraded.
        connection.execute(update(VERSION).values(version_num=found))
        earlier_tables = database.table_names(connection)
        backup = database.back_up(connection, found)
        migrate(connection, REVISIONS[-1])
        database.share(connection, database.table_names(connection) - earlier_tables)
    _log.warning("Upgraded the archive %s. Its earlier state is kept in %s.", database.display, backup)


def _recognise(database: Database, connection: Connection) -> str | None:
    """The archive's revision, or None for an empty database."""
    tables = database.table_names(connection)
    if not tables:
        return None
    if VERSION.name not in tables:
        raise database.foreign()
    return _known_revision(database, connection)


def _known_revision(database: Database, connection: Connection) -> str:
    revision: str | None = connection.scalar(select(VERSION.c.version_num))
    if revision is None:
        raise ArchiveError(f"The archive {database.display} is damaged: it has lost its version number.")
    if revision not in REVISIONS:
        raise ArchiveError(
            f"The archive {database.display} is from a newer release of reporter (revision {revision}; this "
            f"one knows up to {REVISIONS[-1]}). Upgrade the program to open it."
        )
    return revision
