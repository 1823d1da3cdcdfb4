"""What keeps the store quick, held without a clock."""

from reporter.store.sqlite import SqliteDatabase
from reporter.store.store import Store
from tests.store import known_archive
from tests.store.builders import add, execute


def test_listing_imports_nothing_heavy(new_location, modules_loaded_by):
    location = new_location("sqlite")
    add(Store(location, create=True))
    modules = modules_loaded_by("modules_of_listing", location)
    assert modules & {"sqlalchemy", "alembic", "numpy", "pyarrow", "pandas"} == {"sqlalchemy"}


def test_filling_a_new_archive_does_not_import_alembic(new_location, modules_loaded_by):
    source, target = new_location("sqlite"), new_location("sqlite")
    add(Store(source, create=True), samples=known_archive.BINARY_SAMPLES)
    modules = modules_loaded_by("modules_of_copying_samples", source, target)
    assert modules & {"pyarrow", "alembic"} == {"pyarrow"}


def grow(location, runs):
    """Repeat the first run, as rows, until there are this many."""
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {runs})"
    for table in ("runs", "params", "tags", "parts", "estimates"):
        key, *others = [row[1] for row in execute(location, f"PRAGMA table_info({table})")]
        values = ", ".join("'v' || i" if (table, name) == ("runs", "name") else name for name in others)
        copies = f"SELECT i, {values} FROM n, {table} WHERE {key} = 1"
        execute(location, f"INSERT INTO {table} {numbers} {copies}")


def test_listing_takes_no_more_steps_with_ten_thousand_runs_than_with_twenty(monkeypatch):
    steps = []
    connect = SqliteDatabase._connect

    def connect_and_count(self, mode):
        connection = connect(self, mode)
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection

    monkeypatch.setattr(SqliteDatabase, "_connect", connect_and_count)

    def steps_with(runs):
        location = f"{runs}.db"
        add(Store(location, create=True), tags=("a",), params={"lr": 1}, is_baseline=True)
        grow(location, runs)
        steps.clear()
        store = Store(location)
        for listed in (store.runs(last=20), store.runs("wake", tags=["a"], last=20)):
            assert len(listed) == 20
            assert all(store.summaries(listed) + store.summaries(listed, overall_only=True))
        for reference in ("v7", "wake/v7", "@latest", "wake/@previous", "wake/@baseline"):
            store.find(reference)
        return len(steps)

    assert steps_with(10_000) < 1.1 * steps_with(20)
