"""The earlier versions of an amended run are kept, checked and copied."""

from dataclasses import replace

import pytest

from reporter.errors import ArchiveError, InputError
from reporter.store.store import CopyOutcome, Soundness, Store
from tests.store.builders import (
    add,
    amend,
    assert_same_samples,
    execute,
    make_delivery,
    make_samples,
    make_version,
    paths,
)


def test_each_version_comes_back_in_turn(store, location):
    first = add(store, params={"lr": float("inf"), "scale": 2.0}, is_baseline=True)
    store.log_deliveries(first, [make_delivery()])
    second = amend(store, first, samples=make_samples(seed=1), params={})
    third = amend(store, second, name="renamed")
    fourth = amend(store, third, samples=make_samples(seed=2))
    assert (fourth.path, fourth.is_baseline, fourth.key) == ("wake/renamed", True, first.key)
    assert (store.deliveries(fourth), store.summaries([fourth])) == ([make_delivery()], [None])
    assert execute(location, "SELECT DISTINCT amendment FROM earlier_chunks ORDER BY 1") == [(0,), (2,)]
    for later, earlier, seed in ((fourth, third, 1), (third, second, 1), (second, first, 0)):
        assert repr(store.undo([later])) == repr([earlier])
        assert_same_samples(store.samples(earlier), make_samples(seed=seed))
        assert store.verify() == [Soundness(earlier.path, None)]
    with pytest.raises(InputError, match="nothing to undo"):
        store.undo([first])


def test_after_an_undo_only_the_amendments_in_force_count(store):
    undone = amend(store, add(store), samples=make_samples(seed=1))
    [run] = store.undo([undone])
    with pytest.raises(InputError, match="already exists"):
        add(store, identity=undone.identity)
    run = amend(store, run, samples=make_samples(seed=2))
    [run] = store.undo([amend(store, run, name="renamed")])
    run = amend(store, run, samples=make_samples(seed=3))
    assert [each.alters("labels") for each in run.amendments] == [True, True]
    for index, seed in enumerate((0, 2)):
        assert_same_samples(store.earlier_samples(run, index), make_samples(seed=seed))


def test_undoing_keeps_what_was_edited_since(store):
    amended = store.edit(amend(store, add(store), name="b"), note="since", tags=["new"])
    [restored] = store.undo([amended])
    assert (restored.name, restored.note, restored.tags) == ("v1", "since", ("new",))


def test_all_change_or_none(store):
    runs = [add(store, "wake/a"), add(store, "wake/b")]
    with pytest.raises(InputError, match="Another run is named wake/c"):
        store.amend(make_version(run, make_samples(seed=1), name="c") for run in runs)
    assert store.runs() == runs
    assert_same_samples(store.samples(runs[0]), make_samples())


@pytest.mark.parametrize("theirs", [{"dataset": "theirs"}, {"name": "b"}, {"samples": make_samples(seed=1)}])
@pytest.mark.parametrize("backend", ["sqlite"])
def test_an_amendment_made_meanwhile_is_not_overwritten(store, theirs):
    run = add(store)
    won = amend(store, run, **theirs)
    for losing in (lambda: amend(store, run, dataset="ours"), lambda: store.undo([run])):
        with pytest.raises(InputError, match="wake/v1 was changed meanwhile"):
            losing()
    store.delete(won)
    with pytest.raises(InputError, match="no longer in the archive"):
        amend(store, run, dataset="ours")


def test_a_run_moves_to_another_experiment_unless_it_is_the_baseline(store):
    run = add(store, is_baseline=True)
    with pytest.raises(InputError, match="--no-baseline"):
        amend(store, run, experiment="other")
    moved = amend(store, store.edit(run, baseline=False), experiment="other")
    assert store.experiments() == ["other"]
    assert paths(store.undo([moved])) == ["wake/v1"]
    assert store.experiments() == ["wake"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE earlier_chunks SET data = substr(data, 2)",
        "DELETE FROM earlier_chunks",
        "UPDATE amendments SET reason = 'another'",
        "UPDATE amendments SET earlier_record = replace(earlier_record, 'false', 'true')",
        "DELETE FROM amendments",
    ],
)
@pytest.mark.parametrize("backend", ["sqlite"])
def test_damage_to_an_earlier_version_is_noticed(store, location, damage):
    run = amend(store, add(store), samples=make_samples(seed=1))
    execute(location, damage)
    assert store.verify()[0].problem
    assert store.copy_to(Store("copy.db", create=True)).damaged == ("wake/v1",)
    with pytest.raises(ArchiveError, match=r"wake/v1 .* is damaged"):
        store.undo([run])


def test_a_backup_follows_amendments_and_can_undo_them(store):
    backup, first = Store("backup.db", create=True), add(store)
    store.copy_to(backup)
    backup.edit(backup.find("v1"), note="of the backup")
    second = amend(store, first, samples=make_samples(seed=1))
    third = amend(store, second, samples=make_samples(seed=2), name="renamed")
    assert backup.copy_to(store) == CopyOutcome(present=("wake/v1",))
    assert store.copy_to(backup) == CopyOutcome(copied=("wake/renamed",), updated=("wake/renamed",))
    assert store.copy_to(backup) == CopyOutcome(present=("wake/renamed",))
    assert backup.runs() == [replace(third, note="of the backup")]
    store.delete(third)
    backup.copy_to(store)
    for seed in (2, 1):
        assert_same_samples(store.samples(store.find("@latest")), make_samples(seed=seed))
        store.undo(store.runs())
    assert_same_samples(store.samples(store.find("v1")), make_samples())


def test_copies_that_were_amended_apart_conflict(store):
    other, run = Store("other.db", create=True), add(store)
    store.copy_to(other)
    amend(store, run, name="ours")
    amend(other, other.find("v1"), name="theirs")
    assert store.copy_to(other) == CopyOutcome(conflicts=("wake/ours",))


def test_a_run_recorded_under_a_former_name_is_another_run(store):
    run = amend(store, add(store), name="renamed")
    add(store, recorded_at=run.amendments[0].at)
    assert store.copy_to(Store("copy.db", create=True)).copied == ("wake/renamed", "wake/v1")
