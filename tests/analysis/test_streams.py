"""Streams: firings are held to a plain loop, and no verdict comes from the counting alone."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import reporter
from reporter.model.frames import Frames
from reporter.stats.firings import FiringCounter


def plain_loop(scores, threshold, window):
    fired, frame = [], 0
    while frame < len(scores):
        if scores[frame] >= threshold:
            fired.append(frame)
            frame += window
        else:
            frame += 1
    return fired


def some_recordings(random, count=12):
    decimals = random.choice((1, 2, 6))
    smooth = (
        np.convolve(random.random(random.integers(3, 150)), np.ones(3) / 3, "valid") for _ in range(count)
    )
    return [scores.round(decimals) for scores in smooth]


@pytest.mark.parametrize("seed", range(30))
def test_firings_are_those_of_a_plain_loop(seed):
    random = np.random.default_rng(seed)
    recordings, window = some_recordings(random), int(random.choice((1, 2, 3, 7, 50, 1000)))
    frames = Frames(np.concatenate(recordings), np.array([*map(len, recordings)]))
    counted = random.random(len(recordings)) < 0.7
    counter = FiringCounter(frames, counted, window)
    for threshold in (-1, 2, *random.choice(frames.scores, 8), *np.sort(frames.scores)[-20::4]):
        fired = [
            plain_loop(own, threshold, window) * int(c) for own, c in zip(recordings, counted, strict=True)
        ]
        found = counter.firings(threshold)
        assert counter.counts(threshold).tolist() == [*map(len, fired)]
        assert [*zip(found.recordings, found.frames, found.peaks, strict=True)] == [
            (row, frame, recordings[row][frame : frame + window].max())
            for row, own in enumerate(fired)
            for frame in own
        ]


@pytest.mark.parametrize("seed", range(12))
def test_every_threshold_that_a_report_names_gives_the_plain_loops_count(seed):
    random = np.random.default_rng(seed)
    recordings, window, sign = some_recordings(random), int(random.integers(1, 20)), (1, -1)[seed % 2]
    said, weights = np.arange(12) < (5 if seed % 3 else 0), random.integers(1, 4, 12) ** (seed % 4 == 0)
    seconds, budget = 60.0 * np.array([*map(len, recordings)]), random.uniform(0, 3)
    hours = (weights * seconds)[~said].sum() / 3600

    def rate(threshold):
        counts = [len(plain_loop(own, threshold, window)) for own in recordings]
        return (weights * counts)[~said].sum() / hours

    report = reporter.evaluate(
        said.astype(int),
        frames=[sign * own for own in recordings],
        durations=seconds,
        sample_weight=weights,
        as_is="duration_unit",
        refractory=window,
        lower_is_positive=sign < 0,
        threshold=f"fa_per_hour={budget}",
    ).to_dict()
    for point in (report, *report["operating_points"]):
        threshold = np.inf if point["threshold"] is None else sign * point["threshold"]
        assert point["metrics"]["fa_per_hour"]["value"] == approx(rate(threshold))
    loosest = min(each for each in (np.inf, *np.unique(np.concatenate(recordings))) if rate(each) <= budget)
    assert report["metrics"]["fa_per_hour"]["value"] <= budget
    assert report["counts"]["tp"] == sum(own.max() >= loosest for own in recordings[: said.sum()])
    assert said.any() or report["metrics"]["fa_per_hour"]["value"] == approx(rate(loosest))


def with_firings(counts, caught=50, positives=60, frames=200):
    """Recordings of an hour that fire so often at 0.5, five frames apart, and then the positives."""
    negatives = [np.isin(np.arange(frames), 5 * np.arange(count)) * 0.8 for count in counts]
    said = [np.array([0.1, 0.9 if place < caught else 0.3]) for place in range(positives)]
    return pd.DataFrame(
        {
            "id": range(len(counts) + positives),
            "label": [0] * len(counts) + [1] * positives,
            "frames": negatives + said,
            "duration": [3600] * len(counts) + [3600 * 2 / frames] * positives,
            "room": ["tv", "quiet"] * ((len(counts) + positives) // 2),
        }
    )


def recorded(*tables, windows=(5, 5), **options):
    archive = reporter.Archive()
    for name, table, window in zip("ab", tables, windows, strict=False):
        archive.record(table, name=name, frames="frames", refractory=window, **options)
    return archive


def hourly(counts):
    table = with_firings(counts)
    report = reporter.evaluate(table.label, frames=table.frames, durations=table.duration, refractory=5)
    return report.to_dict()["metrics"]["fa_per_hour"]


def test_firings_that_come_together_widen_the_interval_and_few_recordings_give_none():
    even, bunched, few = hourly([1] * 20), hourly([20] + [0] * 19), hourly([10, 10])
    assert even["value"] == bunched["value"] == 1
    low, high = stats.chi2.ppf((0.025, 0.975), (40, 42)) / 40
    assert even["low"] == approx(low) and high <= even["high"] < 1.1 * high
    assert bunched["low"] < 0.1 and bunched["high"] > 4
    assert (few["value"], few["low"], few["method"]) == (10, None, "too_few_draws")


def test_more_firings_in_the_same_recordings_are_a_regression():
    archive = recorded(with_firings([1] * 40), with_firings([6, 1, 5, 1] * 10, caught=60), slices="room")
    found = archive.compare("a", "b").to_dict()
    assert found["deltas"]["far"]["delta"] == 0 and found["verdict"] == "better"
    assert [(change["where"], change["metric"], change["candidate"]) for change in found["regressions"]] == [
        ("room=tv", "fa_per_hour", 5.5),
        (None, "fa_per_hour", 3.25),
    ]
    assert not found["ship"]["recommended"] and not archive.check("b", baseline="a").passed


def test_a_rise_in_too_few_recordings_to_test_still_fails_the_gate():
    archive = recorded(with_firings([1, 1]), with_firings([30, 30]))
    assert archive.compare("a", "b").to_dict()["unconfirmed_regressions"][0]["metric"] == "fa_per_hour"
    assert not archive.check("b", baseline="a").passed


def test_fewer_misses_for_more_firings_is_no_reason_to_ship():
    archive = recorded(with_firings([1] * 20, caught=40), with_firings([2] + [1] * 19, caught=60))
    found = archive.compare("a", "b").to_dict()
    assert (found["verdict"], found["ship"]["blockers"]) == ("better", ["traded_errors"])


@pytest.mark.parametrize(("frames", "window", "recounted"), [(200, 50, 50), (100, 5, 10)])
def test_a_window_that_lasts_longer_wins_nothing(frames, window, recounted):
    archive = recorded(with_firings([8] * 20), with_firings([8] * 20, frames=frames), windows=(5, window))
    found = archive.compare("a", "b", metric="fa_per_hour").to_dict()
    assert found["verdict"] != "better" and not found["ship"]["recommended"]
    assert f"with {recounted} frames in place of its own 5" in str(found["warnings"])


def test_a_better_model_ships_at_equal_budget_and_the_same_model_with_higher_scores_does_not():
    random = np.random.default_rng(0)
    table = with_firings([0] * 40, positives=400)
    noise = [random.normal(size=200 if label == 0 else 1) for label in table.label]
    archive = reporter.Archive()
    for name, (out, shift) in {"a": (3, 0), "higher": (3, 0.5), "better": (4, 0)}.items():
        scores = [own + out * label + shift for own, label in zip(noise, table.label, strict=True)]
        archive.record(table.assign(frames=scores), name=name, frames="frames", refractory=2, threshold=2.5)
    assert not archive.compare("a", "higher").to_dict()["ship"]["recommended"]
    same, better = (
        archive.compare("a", new, threshold="fa_per_hour=1").to_dict() for new in ("higher", "better")
    )
    assert (same["primary"], same["verdict"], same["deltas"]["frr"]["delta"]) == ("frr", "inconclusive", 0)
    assert better["ship"]["recommended"] and better["deltas"]["fa_per_hour"]["p"] is None
    assert archive.compare("a", "better", threshold="frr=10%").to_dict()["primary"] == "fa_per_hour"


def test_negative_hours_are_shared_by_frames_and_without_any_the_firings_are_still_counted():
    table = with_firings([3, 1] * 5)
    options = {"frames": table.frames, "refractory": 5, "slices": {"room": table.room}}
    given, bare = (reporter.evaluate(table.label, **options, negative_hours=h).to_dict() for h in (20, None))
    assert [part["metrics"]["fa_per_hour"]["value"] for part in given["slices"]] == approx([0.5, 1.5])
    assert (bare["stream"]["firings"], bare["false_wakes"][1]["frame"]) == (20, 5)
    assert "stream_without_durations" in [warning["code"] for warning in bare["warnings"]]


def test_a_ranking_counts_every_candidate_with_one_window():
    archive = recorded(with_firings([8] * 20), with_firings([8] * 20), windows=(50, 5))
    found = archive.rank("default", metric="fa_per_hour").to_dict()
    assert [each["metrics"]["fa_per_hour"]["value"] for each in found["candidates"]] == [8, 8]
    assert found["winner"] is None and "windows_differ" in [warning["code"] for warning in found["warnings"]]


def test_a_verdict_on_firings_an_hour_needs_hours():
    archive = recorded(
        *[with_firings([1] * 10).drop(columns="duration")] * 2, windows=(5, 6), threshold="frr=20%"
    )
    with pytest.raises(reporter.InputError, match="rests on fa_per_hour, and neither run has it"):
        archive.compare("a", "b")
    assert archive.history("default").to_dict()["against_previous"] is None
