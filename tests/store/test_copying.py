"""Backups, merges, and moves to PostgreSQL and back."""

from reporter.store.store import CopyOutcome, Store
from tests.store import known_archive
from tests.store.builders import add, execute, paths


def test_a_move_there_and_back_loses_nothing(store, location):
    first = Store("first.db", create=True)
    known_archive.fill(first)
    assert first.copy_to(store) == CopyOutcome(copied=("唤醒/v1", "fruit/a"))
    known_archive.assert_filled(location)
    store.copy_to(Store("back.db", create=True))
    known_archive.assert_filled("back.db")
    assert first.copy_to(store) == store.copy_to(store) == CopyOutcome(present=("唤醒/v1", "fruit/a"))
    known_archive.assert_filled(location)


def test_a_merge_sorts_runs_into_four_kinds(store):
    source = Store("source.db", create=True)
    for name in ("z", "same", "clash", "broken", "unreadable", "a"):
        add(source, f"wake/{name}")
    add(store, "wake/same")
    add(store, "wake/clash", identity="other")
    execute("source.db", "UPDATE sample_chunks SET data = 'x' WHERE run_id = 4 AND position = 1")
    execute("source.db", "UPDATE runs SET source = '{' WHERE name = 'unreadable'")
    assert source.copy_to(store) == CopyOutcome(
        copied=("wake/z", "wake/a"),
        present=("wake/same",),
        conflicts=("wake/clash",),
        damaged=("wake/broken", "wake/unreadable"),
    )
    assert paths(store.runs()) == ["wake/same", "wake/clash", "wake/z", "wake/a"]
    assert store.find("clash").identity == "other"


def test_the_baseline_mark_is_copied_unless_the_target_has_its_own(store):
    source = Store("source.db", create=True)
    for path in ("marked/theirs", "unmarked/shared"):
        add(source, path, is_baseline=True)
    add(store, "marked/ours", is_baseline=True)
    add(store, "unmarked/shared")
    source.copy_to(store)
    assert [run.path for run in store.runs() if run.is_baseline] == ["marked/ours", "unmarked/shared"]


def test_a_stale_cache_does_not_become_fresh(store):
    source = Store("source.db", create=True)
    add(source)
    execute("source.db", "UPDATE runs SET analysis_version = 0")
    source.copy_to(store)
    assert store.summaries(store.runs()) == [None]
