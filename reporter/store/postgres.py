"""An archive in the current schema of a PostgreSQL database."""

import os
import re
from collections.abc import Sequence
from typing import Any, cast

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, NullPool, Table, column, create_engine, func, select, sql

from reporter.errors import ArchiveError
from reporter.store.database import LOCK_WAIT_SECONDS, Access, Database, FailureKind

_WRITE_LOCK = int.from_bytes(b"reporter")
_CONNECT_SECONDS = 10
_BACKUP_PREFIX = "backup_"
# In each transaction, over the server's own: so that values read back exactly, and waits run their course.
_SETTINGS = {
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "DateStyle": "ISO",
    "TimeZone": "UTC",
    "extra_float_digits": "3",
}
# By SQLSTATE, or by its class: the first two characters.
_FAILURES: dict[str, FailureKind] = {
    "22": "bad-value",
    "25006": "read-only",
    "42501": "read-only",
    "53100": "full",
    "54": "bad-value",
    "55P03": "busy",
    "XX": "damaged",
}


class PostgresDatabase(Database):
    driver_error = psycopg.Error
    who_can_upgrade = "The role that owns its table `runs`, with the right to create tables,"

    def __init__(self, address: str, display: str) -> None:
        super().__init__(display)
        try:
            options: dict[str, Any] = conninfo_to_dict(address)
        except (psycopg.Error, UnicodeError) as error:
            # libpq quotes what it could not read, which may be part of a password.
            unknown = re.match(r"invalid URI query parameter: \S+", str(error))
            reason = (
                unknown[0] if unknown else "libpq cannot read it" if "***" in display else str(error).strip()
            )
            raise ArchiveError(
                f"Cannot use the archive {display}: {reason}. Write it as postgresql://USER@HOST/DATABASE."
            ) from None
        self._password = options.get("password")
        if "PGCONNECT_TIMEOUT" not in os.environ:
            options.setdefault("connect_timeout", _CONNECT_SECONDS)
        # No prepared statements: behind a pooler such as PgBouncer, they outlive this program's session.
        options |= {"client_encoding": "utf8", "prepare_threshold": None}
        self._server = create_engine(
            "postgresql+psycopg://", poolclass=NullPool, connect_args=options, use_native_hstore=False
        )

    def prepare(self, *, create: bool) -> None:
        """Creating the database itself is left to its administrator."""

    def table_names(self, connection: Connection) -> set[str]:
        # Extensions such as pg_stat_statements put views of their own into every database.
        query = """
            SELECT relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE nspname = current_schema() AND relkind IN ('r', 'p', 'v', 'm', 'f')
            AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
        """
        return set(connection.exec_driver_sql(query).scalars())

    def insert_many(self, connection: Connection, table: Table, rows: list[tuple[object, ...]]) -> None:
        driver = cast("psycopg.Connection[Any]", connection.connection.driver_connection)
        with (
            driver.cursor() as cursor,
            cursor.copy(f"COPY {table.name} ({', '.join(table.columns.keys())}) FROM STDIN") as copy,
        ):
            for row in rows:
                copy.write_row(row)

    def back_up(self, connection: Connection, revision: str) -> str:
        # Beside the originals, which takes no right that the upgrade itself does not need.
        quote = connection.dialect.identifier_preparer.quote
        prefix = f"{_BACKUP_PREFIX}{revision}_"
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        for table in connection.exec_driver_sql(query).scalars().all():
            if not table.startswith(_BACKUP_PREFIX):
                connection.exec_driver_sql(f"DROP TABLE IF EXISTS {quote(prefix + table)}")
                connection.exec_driver_sql(f"CREATE TABLE {quote(prefix + table)} AS TABLE {quote(table)}")
        return f"the tables named {prefix}*"

    def backups_holding(self, connection: Connection, checksums: Sequence[str]) -> list[str]:
        query = """
            SELECT tablename, has_table_privilege(quote_ident(schemaname) || '.' || tablename, 'SELECT')
            FROM pg_tables
            WHERE schemaname = current_schema() AND tablename ~ '^backup_[0-9]+_runs$' ORDER BY 1
        """
        holds = select(func.count()).where(column("samples_sha256").in_(checksums))
        return [
            f"the tables named {name.removesuffix('runs')}*"
            for name, is_readable in connection.exec_driver_sql(query).all()
            if not is_readable or connection.scalar(holds.select_from(sql.table(name)))
        ]

    def share(self, connection: Connection, new_tables: set[str]) -> None:
        # Only its maker may use a new table, which would lock out the rest of the team.
        rights_to_runs = """
            SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
            FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
            WHERE pg_class.oid = 'runs'::regclass
        """
        tables = ", ".join(map(connection.dialect.identifier_preparer.quote, sorted(new_tables)))
        for right, role in connection.exec_driver_sql(rights_to_runs).all() if tables else ():
            connection.exec_driver_sql(f"GRANT {right} ON {tables} TO {role.replace('%', '%%')}")

    def integrity_problems(self, connection: Connection) -> list[str]:
        """The server has no such check for an ordinary user; it reports a bad page when one is read."""
        return []

    def _open(self, access: Access) -> Connection:
        return self._server.connect()

    def _begin(self, connection: Connection, access: Access) -> None:
        is_reading = access in ("probe", "read")
        # A stricter level would fix the writer's view before it had waited for the lock.
        level = "REPEATABLE READ, READ ONLY" if is_reading else "READ COMMITTED"
        settings = _SETTINGS | {"lock_timeout": f"{LOCK_WAIT_SECONDS}s"}
        if (connection.dialect.server_version_info or ()) >= (17,):
            settings["transaction_timeout"] = "0"
        setting_each = "".join(f"; SET LOCAL {name} = '{value}'" for name, value in settings.items())
        connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL {level}{setting_each}")
        if not is_reading:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")

    def _classify(self, error: BaseException) -> FailureKind:
        if isinstance(error, psycopg.DataError):
            return "bad-value"
        state = getattr(error, "sqlstate", None) or ""
        return _FAILURES.get(state) or _FAILURES.get(state[:2], "other")

    def _reason(self, error: BaseException) -> str:
        reason = super()._reason(error)
        return reason.replace(self._password, "***") if self._password else reason
