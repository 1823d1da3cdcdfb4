"""An archive of the first release, opened by today's program."""

import json
import signal
from pathlib import Path

import pytest
from sqlalchemy import MetaData, insert, select

from reporter.errors import ArchiveError
from reporter.store import schema
from reporter.store.store import Store
from tests.releases.script import HERE
from tests.store import known_archive
from tests.store.builders import add, amend, engine, execute, make_samples

KNOWN = known_archive.ARCHIVES / "0001.db"
RECORDED = HERE / "0001" / "recorded.db"


def released_tables():
    tables = MetaData()
    tables.reflect(engine(str(KNOWN)))
    return tables.sorted_tables


def install(released, location):
    """On PostgreSQL, the release's schema filled with the rows of its SQLite file."""
    if not location.startswith("postgresql:"):
        Path(location).write_bytes(released.read_bytes())
        return
    with engine(str(released)).connect() as source, engine(location).begin() as target:
        schema.migrate(target, "0001")
        target.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        for table in released_tables():
            rows = source.execute(select(table)).mappings().all()
            if rows and table.name != "reporter_version":
                target.execute(insert(table), rows)
            if rows and "id" in table.columns:
                target.exec_driver_sql(f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name}")


def content(location):
    """Every value in the release's columns."""
    with engine(location).connect() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in released_tables()
        }


def as_role(location, rights):
    [(name,)] = execute(location, "SELECT current_schema()")
    role = f"{name}_{len(rights)}"
    execute(
        location,
        f"CREATE ROLE {role}",
        f"GRANT USAGE ON SCHEMA {name} TO {role}",
        f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {name} TO {role}",
        f"GRANT {rights} ON ALL TABLES IN SCHEMA {name} TO {role}",
    )
    return f"{location}%20-crole%3D{role}"


@pytest.mark.parametrize("released", [KNOWN, RECORDED], ids=["known", "recorded"])
def test_every_row_of_a_released_archive_is_kept(location, released):
    install(released, location)
    before = content(location)
    store = Store(location)
    assert content(location) == before | {"reporter_version": [(schema.REVISIONS[-1],)]}
    assert [verdict.problem for verdict in store.verify()] == [None] * len(before["runs"])
    if released == KNOWN:
        known_archive.assert_filled(location)
    assert add(store, "new/run").key > before["runs"][-1].id


@pytest.mark.parametrize("step", ["backup", "migration"])
def test_a_kill_during_the_upgrade_loses_nothing(location, backend, scenario, step, tmp_path):
    install(KNOWN, location)
    before = content(location)
    if (backend, step) != ("postgresql", "backup"):  # which is part of the same transaction
        assert scenario("die_in_mid_upgrade", location, step).returncode == -signal.SIGKILL
    assert content(location) == before
    Store(location)
    known_archive.assert_filled(location)
    if backend == "sqlite":
        assert sorted(map(str, tmp_path.iterdir())) == [location, f"{location}.0001.bak"]
        assert content(f"{location}.0001.bak") == before


@pytest.mark.parametrize("room", [-4096, 0], ids=["for no backup", "for the backup alone"])
def test_a_full_disk_during_the_upgrade_leaves_a_file_that_can_be_read(
    new_location, scenario, room, tmp_path
):
    location = new_location("sqlite")
    install(KNOWN, location)
    result = scenario("upgrade_with_little_room", location, str(KNOWN.stat().st_size + room))
    assert (result.stdout, result.returncode) == ("2 runs are whole\n", 3), result.stderr
    assert "could not be upgraded" in result.stderr
    assert Path(location).read_bytes() == KNOWN.read_bytes()
    assert not list(tmp_path.glob("*.partial"))
    Store(location)
    known_archive.assert_filled(location)


def test_a_server_that_fills_up_during_the_upgrade_loses_nothing(new_location):
    location = new_location("postgresql")
    install(KNOWN, location)
    before = content(location)
    execute(
        location,
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'",
        "CREATE TRIGGER no_room BEFORE UPDATE ON reporter_version FOR EACH ROW "
        "WHEN (NEW.version_num > '0001') EXECUTE FUNCTION fail()",
    )
    with pytest.raises(ArchiveError, match=r"could not be upgraded.*disk is full"):
        Store(location)
    assert content(location) == before
    execute(location, "DROP TRIGGER no_room ON reporter_version")
    Store(location)
    known_archive.assert_filled(location)


def test_a_released_file_in_a_read_only_folder_is_read(scenario, tmp_path):
    install(KNOWN, "a.db")
    tmp_path.chmod(0o555)
    result = scenario("verify_then_edit", str(tmp_path / "a.db"))
    assert (result.stdout, result.returncode) == ("2 runs are whole\n", 3)
    assert "read-only" in result.stderr


def test_a_read_only_released_file_is_listed_and_reported_on(scenario, tmp_path):
    archive = tmp_path / "shared" / "a.db"
    archive.parent.mkdir()
    install(RECORDED, str(archive))
    archive.chmod(0o444)
    result = scenario("use_released_read_only", str(archive), str(tmp_path))
    count = len(content(str(archive))["runs"])
    assert json.loads(result.stdout) == {"listed": count, "reported": True, "whole": True, "copied": count}
    assert (result.returncode, "read-only" in result.stderr) == (3, True)
    assert list(archive.parent.iterdir()) == [archive]
    assert archive.read_bytes() == RECORDED.read_bytes()


def test_a_role_that_can_only_read_is_told_what_must_happen_and_keeps_its_rights(new_location):
    location = new_location("postgresql")
    install(KNOWN, location)
    reader, writer = as_role(location, "SELECT"), as_role(location, "SELECT, INSERT, UPDATE, DELETE")
    for role in (reader, writer):
        with pytest.raises(ArchiveError, match=r"The role that owns its table `runs`.* must open it once"):
            Store(role)
    Store(location)
    add(Store(writer))
    assert [verdict.problem for verdict in Store(reader).verify()] == [None] * 3
    assert execute(reader, "SELECT count(*) FROM amendments") == [(0,)]
    with pytest.raises(ArchiveError, match="read-only"):
        add(Store(reader), "wake/v2")


def test_the_right_to_write_and_create_tables_does_not_do_without_owning_them(new_location):
    location = new_location("postgresql")
    install(KNOWN, location)
    member = as_role(location, "ALL")
    [(schema_name, role)] = execute(member, "SELECT current_schema(), current_user")
    execute(location, f"GRANT CREATE ON SCHEMA {schema_name} TO {role}")
    with pytest.raises(ArchiveError, match=r"must be owner .* The role that owns"):
        Store(member)


def test_deleting_a_run_says_which_backup_still_has_its_samples(location, backend, cli):
    install(RECORDED, location)
    store = Store(location)
    add(store, "wake/later")
    amend(store, store.find("wake/v1"), samples=make_samples(), name="renamed")
    backup = f"{location}.0001.bak" if backend == "sqlite" else "the tables named backup_0001_*"
    assert f"remain in {backup}" in cli("delete renamed --yes --archive", location).err
    assert "remain in" not in cli("delete later --yes --archive", location).err


def test_a_backup_is_read_as_it_is(cli, tmp_path):
    install(RECORDED, "reporter.db")
    install(RECORDED, "older.db")
    cli("delete wake/v1 --yes")
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.name != "reporter.db"}
    for command in ("list", "show wake/v1", "verify", "copy wake/v1 --to reporter.db"):
        cli(f"{command} --archive reporter.db.0001.bak")
    for command in ("edit wake/v1 --tag a", "delete wake/v1 --yes", "record inputs/tied-scores.csv"):
        assert "is only read" in cli(f"{command} --archive reporter.db.0001.bak", status=3).err
    for command in ("verify", "copy --to reporter.db"):
        cli(f"{command} --archive older.db")
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.name != "reporter.db"} == before
    cli("show wake/v1")
