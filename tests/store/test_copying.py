"""Backups, merges, and moves to PostgreSQL and back."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from reporter.errors import ArchiveError
from reporter.store.store import CopyOutcome, Store
from tests.store import known_archive
from tests.store.builders import add, amend, execute, make_samples, paths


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


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE sample_chunks SET data = substr(data, 2) WHERE run_id = 1",
        "DELETE FROM earlier_chunks",
        "UPDATE runs SET criteria = '{' WHERE id = 1",
        "UPDATE runs SET name = 'v7' WHERE id = 1",
        "UPDATE runs SET identity = 'x' WHERE id = 1",
        "UPDATE runs SET record_sha256 = 'x' WHERE id = 1",
        "DELETE FROM amendments",
    ],
)
def test_a_damaged_copy_is_repaired(store, location, damage):
    source = Store("source.db", create=True)
    amend(source, add(source, is_baseline=True, tags=("a",)), samples=make_samples(seed=1))
    add(source, "wake/v2")
    source.copy_to(store)
    execute(location, damage)
    assert source.copy_to(store) == CopyOutcome(("wake/v1",), ("wake/v2",), repaired=("wake/v1",))
    assert store.runs() == source.runs() and store.verify() == source.verify()


def test_damage_that_the_source_cannot_repair_is_named(cli):
    source, backup = Store("reporter.db", create=True), Store("backup.db", create=True)
    add(source, "wake/ahead")
    source.copy_to(backup)
    later = amend(backup, backup.find("ahead"), samples=make_samples(seed=1))
    add(backup, "wake/only-there")
    execute("backup.db", "DELETE FROM sample_chunks", "UPDATE runs SET dataset = 'x' WHERE id = 2")
    assert "not repaired: 'wake/ahead', 'wake/only-there'" in cli("copy --to backup.db", status=3).err
    assert backup.find("ahead") == later


def test_no_flipped_byte_leaves_a_damaged_backup_called_fine():
    source = Store("source.db", create=True)
    amend(source, add(source, params={"lr": 0.1}), samples=make_samples(300))
    source.copy_to(Store("whole.db", create=True))
    whole, repairs = Path("whole.db").read_bytes(), 0
    for at in random.Random(0).sample([at for at, byte in enumerate(whole) if byte and at > 12_288], 40):
        Path("backup.db").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with suppress(ArchiveError):
            outcome = source.copy_to(Store("backup.db"))
            repairs += len(outcome.repaired)
            problems = [verdict.problem for verdict in Store("backup.db").verify()]
            assert outcome.unrepaired or problems == [None], at
    assert repairs > 10
