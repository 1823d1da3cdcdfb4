"""Revisions and upgrades."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from reporter.errors import ArchiveError
from reporter.store import schema
from reporter.store.store import Store
from reporter.store.tables import METADATA
from tests.store import known_archive
from tests.store.builders import add, engine, execute

CURRENT = schema.REVISIONS[-1]
# Rebuilding `runs` is how SQLite alters a table, and with foreign keys on it would empty the tables below.
LATER_REVISION = f"""
import sqlalchemy as sa
from alembic import op

revision = "9000"
down_revision = "{CURRENT}"

def upgrade():
    rebuild = "always" if op.get_bind().dialect.name == "sqlite" else "never"
    with op.batch_alter_table("runs", recreate=rebuild) as runs:
        runs.add_column(sa.Column("added_later", sa.Text))
"""


@pytest.fixture
def later_release(tmp_path, monkeypatch):
    """Turns this program into one with one more revision."""

    def install(script=LATER_REVISION):
        scripts = shutil.copytree(schema._scripts(), tmp_path / "100% migrations")
        (scripts / "versions" / "later.py").write_text(script)
        monkeypatch.setattr(schema, "_scripts", lambda: str(scripts))
        monkeypatch.setattr(schema, "REVISIONS", (*schema.REVISIONS, "9000"))

    return install


def structure(location):
    with engine(location).connect() as connection:
        found = inspect(connection)
        aspects = (found.get_pk_constraint, found.get_foreign_keys, found.get_unique_constraints)
        if connection.dialect.name == "sqlite":
            # Reflection misses these two.
            query = "SELECT name, sql LIKE '%AUTOINCREMENT%', sql LIKE '%WITHOUT ROWID%' FROM sqlite_master"
            options = sorted(connection.exec_driver_sql(query), key=str)
        else:
            options = []
        return options, {
            table: [repr(aspect(table)) for aspect in (*aspects, found.get_indexes, found.get_columns)]
            for table in sorted(found.get_table_names())
        }


def columns_of_runs(location):
    return [column["name"] for column in inspect(engine(location)).get_columns("runs")]


def test_the_list_of_revisions_is_complete():
    scripts = ScriptDirectory(schema._scripts()).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == schema.REVISIONS


def test_a_new_archive_is_what_the_migrations_make(store, location, backend, new_location):
    migrated = new_location(backend)
    with engine(migrated).begin() as connection:
        schema.migrate(connection, CURRENT)
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []
    version = "SELECT * FROM reporter_version"
    assert execute(migrated, version) == execute(location, version)
    if backend == "postgresql":
        # A column's default names the schema of its sequence.
        assert str(structure(migrated)).replace(migrated[-8:], location[-8:]) == str(structure(location))
    else:
        assert structure(migrated) == structure(location)


@pytest.mark.parametrize("revision", schema.REVISIONS)
def test_the_committed_archive_of_each_revision_reads_back(revision):
    shutil.copyfile(known_archive.ARCHIVES / f"{revision}.db", "old.db")
    assert execute("old.db", "SELECT version_num FROM reporter_version") == [(revision,)]
    Store("old.db")
    if revision != "0001":
        known_archive.assert_has_additions("old.db")
    known_archive.assert_filled("old.db")


def test_an_upgrade_happens_once_after_a_backup(store, location, backend, later_release, caplog):
    known_archive.fill(store)
    chunks = execute(location, "SELECT * FROM sample_chunks")
    later_release()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Store, [location] * 4))
    assert caplog.text.count("Upgraded the archive") == 1
    assert "added_later" in columns_of_runs(location)
    known_archive.assert_filled(location)
    backup, prefix = (
        (f"{location}.{CURRENT}.bak", "") if backend == "sqlite" else (location, f"backup_{CURRENT}_")
    )
    assert execute(backup, f"SELECT * FROM {prefix}reporter_version") == [(CURRENT,)]
    assert execute(backup, f"SELECT * FROM {prefix}sample_chunks") == chunks


def test_a_failed_upgrade_changes_nothing(store, location, later_release, monkeypatch):
    known_archive.fill(store)
    later_release(LATER_REVISION + '    op.execute("SELECT * FROM absent")\n')
    with pytest.raises(ArchiveError, match="absent"):
        Store(location)
    assert "added_later" not in columns_of_runs(location)
    monkeypatch.setattr(schema, "REVISIONS", schema.REVISIONS[:-1])
    known_archive.assert_filled(location)


def test_there_is_no_upgrade_without_a_backup(later_release):
    Store("a.db", create=True)
    Path(f"a.db.{CURRENT}.bak").mkdir()
    later_release()
    with pytest.raises(ArchiveError, match="could not be upgraded"):
        Store("a.db")
    assert "added_later" not in columns_of_runs("a.db")


def test_an_archive_from_a_newer_release_says_to_upgrade_the_program(store, location):
    execute(location, "UPDATE reporter_version SET version_num = '9000'")
    for use in (lambda: Store(location, create=True), store.runs, lambda: add(store)):
        with pytest.raises(ArchiveError, match=r"newer release.*Upgrade the program"):
            use()
    assert execute(location, "SELECT count(*) FROM runs") == [(0,)]
