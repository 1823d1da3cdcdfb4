"""Recording, naming, listing, editing and deleting runs."""

import math
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from reporter.errors import InputError
from reporter.model.run import Source
from reporter.store import records
from reporter.store.store import Store
from tests.store import known_archive
from tests.store.builders import add, day, execute, make_delivery, make_run, make_samples, make_summary, paths


def test_every_value_comes_back(store, location):
    known_archive.fill(store)
    known_archive.assert_filled(location)


def test_awkward_values_come_back(store):
    params = {"big": 10**30, "clip": math.inf, "'; --": "%s ?", "steps": np.int64(3)}
    source = Source("caf\udce9.csv", "csv")
    add(store, "100%/it's_", params=params, source=source)
    run = store.find("100%/it's_")
    assert (run.params, run.source) == (params, source)


def test_text_that_is_not_unicode_is_refused(store):
    with pytest.raises(InputError, match="cannot hold"):
        add(store, note="caf\udce9")
    assert store.experiments() == []


def test_the_same_run_is_recorded_once(store):
    first, is_new = store.add(make_run(), make_samples(), make_summary(), rename=False)
    assert is_new
    assert store.add(make_run(note="again"), make_samples(), make_summary(), rename=False) == (first, False)
    assert store.runs() == [first]


def test_other_data_under_a_taken_name(store):
    add(store)
    with pytest.raises(InputError, match=r"wake/v1.*--name"):
        add(store, identity="b")
    names = [add(store, identity=identity, rename=True).name for identity in "bcbc"]
    assert names == ["v1-2", "v1-3", "v1-2", "v1-3"]
    assert len(store.runs()) == 3


def test_runs_are_ordered_by_date_then_by_recording(store):
    add(store, "wake/late", evaluated_at=day(9))
    add(store, "wake/z")
    add(store, "fruit/a")
    # An hour before the others, although its clock shows later.
    add(store, "wake/east", evaluated_at=datetime(2025, 3, 1, 7, tzinfo=timezone(timedelta(hours=8))))
    assert paths(store.runs()) == ["wake/east", "wake/z", "fruit/a", "wake/late"]
    assert store.find("east").evaluated_at.isoformat() == "2025-02-28T23:00:00+00:00"
    assert store.experiments() == ["fruit", "wake"]


def test_filters(store, monkeypatch):
    monkeypatch.setattr(records, "_KEYS_PER_QUERY", 2)
    for number, tags in enumerate([("a", "b"), ("a",), ("b", "a"), ()], start=1):
        add(store, f"wake/v{number}", evaluated_at=day(number), tags=tags)
    add(store, "fruit/v1", tags=("a", "b"))
    assert paths(store.runs("wake", tags=["a", "b"])) == ["wake/v1", "wake/v3"]
    assert paths(store.runs(since=day(3))) == ["wake/v3", "wake/v4"]
    assert paths(store.runs("wake", tags=["a"], last=2)) == ["wake/v2", "wake/v3"]
    assert (store.runs(last=0), len(store.runs(last=10**30))) == ([], 5)
    with pytest.raises(InputError, match="Did you mean 'wake'"):
        store.runs("wkae")


def test_references(store):
    add(store, "wake/v2", evaluated_at=day(2))
    add(store, "wake/v3", evaluated_at=day(2))
    add(store, "wake/v1", is_baseline=True)
    references = ["v1", "wake/v2", "wake/@latest", "wake/@previous", "wake/@baseline", "@latest", "@baseline"]
    assert [store.find(each).name for each in references] == ["v1", "v2", "v3", "v2", "v1", "v3", "v1"]


def test_bad_references_say_what_to_type(store):
    with pytest.raises(InputError, match="empty"):
        store.find("@latest")
    for path in ("wake/v1", "wake/conformer", "fruit/v1"):
        add(store, path)
    for reference, advice in {
        "v1": "'fruit/v1', 'wake/v1'",
        "confromer": "Did you mean 'conformer'",
        "wake/confromer": "Did you mean 'wake/conformer'",
        "wkae/@latest": "Did you mean 'wake'",
        "wake": "wake/@latest",
        "@latest": "'fruit/@latest', 'wake/@latest'",
        "wake/@lastest": "Did you mean '@latest'",
        "fruit/@previous": "only 1",
        "fruit/@baseline": "edit fruit/NAME --baseline",
        "": "Choose from",
        "a\0b": "no run|cannot hold",
    }.items():
        with pytest.raises(InputError, match=advice):
            store.find(reference)


def test_editing_changes_only_what_is_given(store):
    run = add(store, note="first", tags=("b", "a"))
    assert store.edit(run, tags=["c", "a"], untags=["b", "absent"]) == replace(run, tags=("a", "c"))
    assert store.edit(run, note="second", tags=["d"]) == replace(run, tags=("a", "c", "d"), note="second")
    assert store.edit(run, note="").note is None
    assert [verdict.problem for verdict in store.verify()] == [None]


def test_an_experiment_has_one_baseline(store):
    first, second, other = add(store, "wake/v1"), add(store, "wake/v2"), add(store, "fruit/a")
    assert store.baseline("wake") is None
    for run in (other, first, second):
        assert store.edit(run, baseline=True).is_baseline
    store.edit(first, baseline=False)
    assert [run.is_baseline for run in store.runs()] == [False, True, True]
    assert store.baseline("wake").name == "v2"
    store.edit(second, baseline=False)
    assert store.baseline("wake") is None


def test_deleting_leaves_nothing_and_keys_are_not_reused(store, location):
    run = add(store, tags=("a",), params={"lr": 1}, is_baseline=True)
    store.log_deliveries(run, [make_delivery()])
    store.delete(run)
    for table in set(records.RUNS.metadata.tables) - {"reporter_version"}:
        assert execute(location, f"SELECT count(*) FROM {table}") == [(0,)], table
    assert add(store).key > run.key
    for use in (store.samples, store.edit, store.delete, store.deliveries):
        with pytest.raises(InputError, match="wake/v1 is no longer"):
            use(run)


def test_a_run_of_another_archive_is_not_taken_for_the_one_with_its_key(store):
    ours, theirs = add(store), add(Store("other.db", create=True), "fruit/a")
    assert ours.key == theirs.key
    with pytest.raises(InputError):
        store.delete(theirs)
    assert store.runs() == [ours]
