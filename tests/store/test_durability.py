"""A run is wholly there or wholly absent, whatever happens."""

import signal
from pathlib import Path

import pytest

from reporter.errors import ArchiveError
from reporter.store import chunks
from reporter.store.sqlite import SqliteDatabase
from reporter.store.store import Soundness, Store
from tests.store.builders import add, execute, make_samples
from tests.store.scenarios import WRITERS


def assert_holds_only_the_first_run(location):
    store = Store(location)
    assert store.verify() == [Soundness("wake/v1", None)]
    assert store.experiments() == ["wake"]
    assert execute(location, "SELECT DISTINCT run_id FROM sample_chunks") == [(1,)]


def test_kill_in_mid_write(store, location, backend, scenario):
    add(store)
    assert scenario("die_in_mid_write", location).returncode == -signal.SIGKILL
    if backend == "sqlite":
        assert Path(location).stat().st_size > 2**20
        assert Path(f"{location}-journal").exists()
    assert_holds_only_the_first_run(location)
    assert add(store, "other/killed").name == "killed"


def test_a_read_only_archive_with_a_journal_names_it(new_location, scenario, tmp_path):
    location = new_location("sqlite")
    add(Store(location, create=True))
    scenario("die_in_mid_write", location)
    for locked in (Path(location), Path(f"{location}-journal"), tmp_path):
        locked.chmod(0o555)
        result = scenario("modules_of_listing", location)
        locked.chmod(0o755)
        assert (result.returncode, f"{location}-journal" in result.stderr) == (3, True), result.stderr
    assert_holds_only_the_first_run(location)


def test_a_file_that_cannot_grow(new_location, scenario):
    location = new_location("sqlite")
    add(Store(location, create=True))
    result = scenario("record_with_little_room", location, "600000")
    assert (result.returncode, "disk is full" in result.stderr) == (3, True), result.stderr
    assert_holds_only_the_first_run(location)


def test_a_database_that_reports_a_full_disk(store, location, backend, monkeypatch):
    add(store)
    if backend == "sqlite":
        connect = SqliteDatabase._connect

        def connect_with_limit(self, mode):
            connection = connect(self, mode)
            connection.execute("PRAGMA max_page_count = 100")
            return connection

        monkeypatch.setattr(SqliteDatabase, "_connect", connect_with_limit)
    else:
        execute(
            location,
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'",
            "CREATE TRIGGER no_room BEFORE INSERT ON estimates EXECUTE FUNCTION fail()",
        )
    with pytest.raises(ArchiveError, match="disk is full"):
        add(Store(location), "other/large", samples=make_samples(100_000))
    assert_holds_only_the_first_run(location)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_temporary_folder(monkeypatch):
    store = Store("a.db", create=True)
    add(store)
    monkeypatch.setattr(chunks, "SpooledTemporaryFile", lambda _: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(ArchiveError, match="TMPDIR"):
        add(store, "other/large")
    assert_holds_only_the_first_run("a.db")


def test_many_processes_record_at_once_into_a_new_archive_while_one_reads(location, scenario):
    result = scenario("record_at_once", location)
    assert result.returncode == 0, result.stderr
    store = Store(location)
    assert [len(store.runs(name)) for name in ("separate", "shared", "contested")] == [WRITERS, 1, WRITERS]
    assert {run.identity for run in store.runs("contested")} == {str(number) for number in range(WRITERS)}
    assert not any(verdict.problem for verdict in store.verify())


def test_a_writer_gives_up_on_a_lock_that_is_never_released(store, backend, monkeypatch):
    add(store)
    module = "sqlite" if backend == "sqlite" else "postgres"
    with store._database.transaction("write"):
        monkeypatch.setattr(f"reporter.store.{module}.LOCK_WAIT_SECONDS", 0.01)
        assert len(store.runs()) == 1
        with pytest.raises(ArchiveError, match="locked"):
            add(store, "wake/v2")


def test_a_read_only_archive_can_be_read_but_not_written(store, location, backend, scenario):
    add(store)
    if backend == "sqlite":
        Path(location).chmod(0o444)
    else:
        [(schema,)] = execute(location, "SELECT current_schema()")
        execute(location, f"CREATE ROLE {schema} IN ROLE pg_read_all_data")
        location += f"%20-crole%3D{schema}"
    result = scenario("use_read_only", location)
    assert (result.stdout, result.returncode) == ("read\n", 3), result.stderr
    assert "read-only" in result.stderr
