"""Recognising, creating and upgrading an archive. Alembic is imported only for the last two."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from sqlalchemy import Connection, select

from reporter.errors import ArchiveError, ReporterError
from reporter.store.database import Access, Database
from reporter.store.tables import VERSION

# Every revision in migrations/versions, oldest first.
REVISIONS: tuple[str, ...] = ("0001",)

_log = logging.getLogger(__name__)
# Alembic keeps the running migration in a global.
_MIGRATING = threading.Lock()


def make_current(database: Database, *, create: bool) -> None:
    """Leave an archive of the current revision, or raise and leave everything as it was."""
    database.prepare(create=create)
    with database.transaction("probe") as connection:
        found = _recognise(database, connection)
    if found == REVISIONS[-1]:
        return
    if found is None and not create:
        raise database.missing()
    try:
        _create_or_upgrade(database)
    except ReporterError as error:
        if found is None:
            raise
        raise ArchiveError(
            f"The archive {database.display} is from an older release and could not be upgraded. {error} "
            "An upgrade needs the right to write, and room for a backup."
        ) from None


@contextmanager
def transaction(database: Database, access: Access) -> Iterator[Connection]:
    """A transaction on the current schema. Another release may have changed it since it was opened."""
    with database.transaction(access) as connection:
        if _known_revision(database, connection) != REVISIONS[-1]:
            raise ArchiveError(f"The archive {database.display} was replaced by an older one. Open it again.")
        yield connection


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


def _create_or_upgrade(database: Database) -> None:
    with database.transaction("define") as connection:
        # Look again: another process may have done the work while this one waited for the lock.
        found = _recognise(database, connection)
        if found == REVISIONS[-1]:
            return
        backup = None if found is None else database.back_up(connection, found)
        migrate(connection, REVISIONS[-1])
    if backup is not None:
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
