"""What commands save and say when the archive is damaged, fills up, or changes under them."""

import json
import re
import sqlite3
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from reporter import Archive
from reporter.render import site_folder
from reporter.store import records
from reporter.store.store import Store
from tests.store import known_archive
from tests.store.builders import add, execute, make_samples, paths

PAGE = 4096


def cut_off(path, size):
    Path(path).write_bytes(Path(path).read_bytes()[:-size])
    return Path(path).read_bytes()


def test_no_statement_is_newer_than_sqlite_3_34(monkeypatch):
    """As on RHEL 9 and Debian 11. These are what later versions added."""
    newer = (
        r"RETURNING|DROP COLUMN|MATERIALIZED|\bSTRICT\b|->|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|unixepoch"
    )
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))  # which SQLAlchemy goes by
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        store = Store("a.db", create=True)
        known_archive.fill(store)
        known_archive.fill_additions(store)
        store.copy_to(Store("b.db", create=True))
        known_archive.assert_has_additions("b.db")
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert len(statements) > 100
    assert [statement for statement in statements if re.search(newer, statement)] == []


def test_the_whole_runs_of_a_file_that_was_cut_short_are_saved(cli):
    store = Store("reporter.db", create=True)
    for name in "abc":
        add(store, f"w/{name}", samples=make_samples(5000))
    left = cut_off("reporter.db", PAGE)
    assert "reporter copy --to" in cli("list", status=3).err
    verified = cli("verify --json", status=3).json
    assert [run["passed"] for run in verified["runs"]] == [True, True, False]
    assert "cut short" in verified["problem"]
    told = cli("copy --to new.db", status=3).err
    assert "not copied: 'w/c'" in told and "`.recover`" in told
    assert paths(Store("new.db").runs()) == ["w/a", "w/b"]
    assert Path("reporter.db").read_bytes() == left


@pytest.mark.parametrize(("upgraded", "pages"), [(False, 1), (True, 1), (True, 6)])
def test_a_released_file_that_was_cut_short(cli, upgraded, pages):
    """An upgrade puts its new tables at the end, where they are the first to go."""
    Path("reporter.db").write_bytes((known_archive.ARCHIVES / "0001.db").read_bytes())
    if upgraded:
        Store("reporter.db")
    left = cut_off("reporter.db", pages * PAGE)
    assert "cut short" in cli("copy --to new.db").err
    assert paths(Store("new.db").runs()) == ["唤醒/v1", "fruit/a"]
    assert Path("reporter.db").read_bytes() == left


def test_runs_are_saved_although_they_cannot_be_listed(cli):
    store = Store("reporter.db", create=True)
    for number in range(12):
        add(store, f"w/{number}", note=f"note {number:02} " * 100)
    content = bytearray(Path("reporter.db").read_bytes())
    indexes = execute("reporter.db", "SELECT rootpage FROM sqlite_master WHERE name LIKE '%x_runs_%'")
    for start in (content.rindex(b"note 11") // PAGE * PAGE, *((page - 1) * PAGE for (page,) in indexes)):
        content[start : start + 8] = bytes(8)
    Path("reporter.db").write_bytes(content)
    assert "Damaged, so not copied" in cli("copy --to new.db", status=3).err
    assert paths(Store("new.db").runs())[:6] == [f"w/{number}" for number in range(6)]


@pytest.mark.parametrize(
    "damage",
    [
        ["UPDATE runs SET criteria = '{' WHERE name = 'v2'"],
        ["DELETE FROM sample_chunks WHERE run_id = 2", "UPDATE runs SET analysis_version = NULL"],
    ],
    ids=["record", "samples"],
)
def test_pages_and_json_tell_that_the_newest_run_is_damaged(cli, wake, damage):
    cli("edit wake/v2 --baseline")
    execute("reporter.db", *damage)
    told = "The run 'wake/v2' is damaged"
    for command in ("list", "list --sort f1", "history wake -o h.html"):
        [warning] = cli(f"{command} --json").json["warnings"]
        assert (warning["code"], told in warning["message"]) == ("runs_damaged", True)
    assert "wake/v2" in json.dumps(cli("digest --since 2026-01-01 --json").json["warnings"])
    assert "Only damaged runs" in cli("history wake --last 1", status=3).err
    assert "without the damaged runs" in cli("site -o site", status=3).err
    for page in ("h.html", "site/index.html", "site/experiments/wake/index.html"):
        assert "is damaged and was left out" in Path(page).read_text(encoding="utf-8")


def test_a_ranking_tells_of_a_damaged_candidate(cli, wake):
    cli("record inputs/wake-v2.csv --experiment wake --name v3")
    execute("reporter.db", "UPDATE runs SET criteria = '{' WHERE name = 'v3'")
    assert "'wake/v3' is damaged" in cli("rank wake --json").json["warnings"][0]["message"]


def test_runs_that_are_deleted_while_a_site_is_built_are_passed_over(cli, wake, monkeypatch):
    cli("record inputs/fruit-a.csv --experiment zoo")
    write, doomed, written = site_folder._write_page, ["wake/v2", "zoo/fruit-a"], []

    def write_then_delete(folder, page, stamps):
        write(folder, page, stamps)
        written.append(page.path)
        while doomed:
            Archive().delete(doomed.pop())

    monkeypatch.setattr(site_folder, "_write_page", write_then_delete)
    cli("site -o site")
    pages = {
        path.relative_to("site").as_posix(): path.read_text("utf-8") for path in Path("site").rglob("*.html")
    }
    assert pages.keys() == {"index.html", "experiments/wake/index.html", "experiments/wake/runs/v1.html"}
    assert not any("v2.html" in text or "zoo/index" in text for text in pages.values())
    assert written.count("experiments/wake/runs/v1.html") == 1


@pytest.mark.parametrize("command", ["record a.csv b.csv c.csv --archive new.db", "copy --to new.db"])
def test_a_disk_that_fills_after_two_runs_names_them(cli, inputs, monkeypatch, command):
    for name in "abc":
        Path(f"{name}.csv").write_bytes((inputs / "tied-scores.csv").read_bytes())
    cli("record a.csv b.csv c.csv")
    insert = records.insert_run

    def insert_with_no_room(connection, run, *rest):
        if run.name == "c":
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
        return insert(connection, run, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(records, "insert_run", insert_with_no_room)
        message = cli(command, status=3).err.partition("Error: ")[2]
    assert "disk is full" in message
    assert "stay: 'default/a', 'default/b'." in message
    assert "Nothing was changed" not in message
    cli(command)
    assert paths(Store("new.db").runs()) == ["default/a", "default/b", "default/c"]
