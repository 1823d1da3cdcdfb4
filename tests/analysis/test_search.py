"""The search for weak spots, and for regressions in places that nobody named."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import reporter
from benchmarks.simulation import search as simulation
from reporter.analysis.search import columns as column_limits
from reporter.analysis.search import scan
from reporter.stats.strata import stratified_p

ROWS = 4000
HIDDEN = "device=watch, accent=south"


def clips(seed=0, classes=2):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "label": random.integers(classes, size=ROWS),
            "device": random.choice(["phone", "tv", "car", "watch"], ROWS),
            "accent": random.choice(["north", "south", "east", "west"], ROWS),
            "snr": random.uniform(0, 30, ROWS).round(1),
        }
    )


def hidden(frame):
    return (frame["device"] == "watch") & (frame["accent"] == "south")


def decided(frame, chances, seed=1):
    wrong = np.random.default_rng(seed).random(ROWS) < chances
    return frame.assign(prediction=(frame["label"] + wrong) % frame["label"].nunique())


def recorded(frame, **options):
    return reporter.Archive().record(frame, **options)


def compared(before, after, **options):
    recorded(before, name="a"), recorded(after, name="b")
    return reporter.Archive().compare("a", "b", **options)


def places(found):
    return [own["where"] for own in found]


def said(report):
    return " ".join(str(report).split())


def test_one_stratum_is_fishers_test_and_several_are_its_sum():
    assert stratified_p(9, *np.array([[20], [30], [200.0]])) == approx(
        stats.fisher_exact([[9, 11], [21, 159]], "greater").pvalue
    )
    drawn, hits, rows = np.array([[5, 8, 4], [6, 30, 9], [40, 35, 9.0]])
    exact = sum(
        np.prod(stats.hypergeom.pmf(each, rows, hits, drawn))
        for each in product(range(9), repeat=3)
        if sum(each) >= 14
    )
    assert stratified_p(14, drawn, hits, rows) == approx(exact)


@pytest.mark.parametrize("classes", [2, 40])
def test_a_hidden_pair_is_found_once_with_its_figures(classes):
    frame = clips(classes=classes)
    frame = decided(frame, np.where(hidden(frame), 0.45, 0.08))
    report = recorded(frame)
    (spot,) = report.to_dict()["weak_spots"]
    wrong, inside = frame["label"] != frame["prediction"], hidden(frame)
    assert (spot["where"], spot["metric"], spot["samples"]) == (HIDDEN, "accuracy", inside.sum())
    assert (spot["value"], spot["rest"]) == approx((1 - wrong[inside].mean(), 1 - wrong[~inside].mean()))
    assert spot["share"] == approx(wrong[inside].sum() / wrong.sum())
    assert all((wrong & inside)[own["row"] - 1] for own in spot["examples"])
    assert "It is weakest with device = watch and accent = south" in said(report)
    assert "device = watch 且 accent = south" in report.save("r.md", lang="zh").read_text()


def test_a_plain_cause_is_not_dressed_as_a_pair_and_each_has_its_own_rate():
    frame = clips()
    misses, accepts = (
        (frame["device"] == "car") & (frame["label"] == 1),
        (frame["snr"] < 6) & (frame["label"] == 0),
    )
    spots = recorded(decided(frame, 0.05 + 0.4 * misses + 0.25 * accepts)).to_dict()["weak_spots"]
    assert [(own["conditions"][0]["column"], own["metric"]) for own in spots] == [
        ("device", "frr"),
        ("snr", "far"),
    ]
    assert [len(own["conditions"]) for own in spots] == [1, 1]


def test_noise_has_no_weakest_slice_or_class_and_says_what_was_searched():
    report = recorded(decided(clips(classes=5), 0.1, 2), slices=["device", "accent", "snr"])
    assert report.to_dict()["weak_spots"] == [] and "eakest" not in said(report)
    assert "A search by device, accent, snr and their pairs found no weak spot" in said(report)


def test_a_weak_class_is_named():
    frame = clips(classes=5)
    assert "Its weakest class is “3”" in said(recorded(decided(frame, 0.1 + 0.2 * (frame["label"] == 3))))


def test_without_the_search_named_slices_are_still_tested():
    frame = clips()
    report = recorded(decided(frame, 0.1 + 0.2 * (frame["device"] == "tv")), slices="device", search=False)
    assert report.to_dict()["weak_spots"] is None and "It is weakest with device = tv" in said(report)


def test_another_mix_of_classes_is_no_weak_spot():
    frame = clips()
    frame["label"] = np.where(frame["device"] == "tv", frame.index % 10 > 0, frame.index % 10 == 0).astype(
        int
    )
    assert recorded(decided(frame, 0.03 + 0.3 * frame["label"])).to_dict()["weak_spots"] == []


def test_longer_negatives_are_no_weak_spot():
    frame = clips()
    frame["seconds"] = np.random.default_rng(5).uniform(1, 2, ROWS) * np.where(frame.index % 3, 1, 10)
    frame["source"] = np.where((frame.index % 3 == 0) | (frame.index % 7 == 0), "radio", "lab")
    frame = decided(frame, np.where(frame["label"], 0.05, 0.02 * frame["seconds"]))
    assert recorded(frame, duration="seconds").to_dict()["weak_spots"] == []


def test_a_few_bad_speakers_are_not_their_accent():
    frame = clips().assign(speaker=np.arange(ROWS) % 40)
    frame["accent"] = np.take(["north", "south", "east", "west"], frame["speaker"] % 4)
    frame = decided(frame, np.where(frame["speaker"].isin([1, 5]), 0.7, 0.05))
    assert places(recorded(frame.drop(columns="speaker")).to_dict()["weak_spots"]) == ["accent=south"]
    grouped = recorded(frame, groups="speaker").to_dict()
    assert grouped["weak_spots"] == [] and grouped["search"]["left_out"] == {"speaker": "group"}


def test_errors_that_weigh_nothing_are_no_weak_spot():
    frame = clips()
    is_light = hidden(frame) & (frame.index % 2 == 0)
    frame = decided(frame.assign(w=np.where(is_light, 0.001, 1)), np.where(is_light, 0.9, 0.08))
    assert recorded(frame, weight="w").to_dict()["weak_spots"] == []


def test_columns_that_restate_the_outcome_or_name_samples_are_left_out_whatever_they_are_called():
    frame, random = clips(), np.random.default_rng(3)
    score = 1 / (1 + np.exp(-random.normal(3 * frame["label"] - 1.5, 1.2)))
    frame = frame.assign(
        score=score,
        a=np.where((score >= 0.5) == frame["label"], "fine", "look"),
        b=-np.log(np.where(frame["label"], score, 1 - score)),
        c=abs(score - 0.5).round(3),
        d=score >= 0.5,
        remark=[f"take {row} of the day" for row in range(ROWS)],
        serial=np.arange(ROWS) * 7,
        site="lab",
    )
    document = recorded(frame).to_dict()
    assert document["weak_spots"] == []
    assert document["search"]["columns"] == ["device", "accent", "snr", "length(remark)"]
    assert document["search"]["left_out"] == dict.fromkeys("abcd", "outcome") | {
        "serial": "unique",
        "site": "constant",
    }


def test_a_place_that_fails_wholly_is_not_taken_for_the_outcome():
    frame = clips()
    spots = recorded(decided(frame, np.where(frame["device"] == "tv", 1, 0.02))).to_dict()["weak_spots"]
    assert places(spots) == ["device=tv"]


def test_many_columns_bound_the_work_and_say_so(monkeypatch):
    monkeypatch.setattr(column_limits, "_MOST_COLUMNS", 12)
    monkeypatch.setattr(scan, "_MOST_PAIRED_COLUMNS", 4)
    frame, random = clips(), np.random.default_rng(4)
    frame = frame.assign(**{f"x{number}": random.integers(3, size=ROWS) for number in range(11)})
    report = recorded(decided(frame, np.where(hidden(frame), 0.5, 0.08)))
    scope = report.to_dict()["search"]
    assert places(report.to_dict()["weak_spots"]) == [HIDDEN]
    assert len(scope["paired"]) == 4 and scope["left_out"] == {"x9": "too_many", "x10": "too_many"}
    assert "the other pairs were skipped" in said(report)


def test_a_found_regression_stops_the_shipping_everywhere():
    frame = clips()
    before, after = decided(frame, 0.15), decided(frame, np.where(hidden(frame), 0.5, 0.05), 2)
    report = compared(before, after)
    document = report.to_dict()
    (found,) = document["found_regressions"]
    assert (document["verdict"], document["regressions"], found["where"]) == ("better", [], HIDDEN)
    assert (document["ship"]["recommended"], document["ship"]["blockers"]) == (False, ["regressions"])
    was, now = ((own["label"] == own["prediction"])[hidden(frame)] for own in (before, after))
    assert (found["baseline"], found["candidate"]) == approx((was.mean(), now.mean()))
    assert (found["broken"], found["fixed"]) == ((was & ~now).sum(), (now & ~was).sum())
    assert found["low"] < found["delta"] < found["high"] < 0
    assert "but worse in one place" in said(report)

    archive = reporter.Archive()
    assert archive.history("default").to_dict()["against_previous"]["found_regressions"] == [found]
    assert archive.digest().to_dict()["experiments"][0]["status"] == "regression"
    assert "1 regression" in archive.site("site").read_text()
    assert archive.rank("default", baseline="a").to_dict()["ship"] == document["ship"]
    assert archive.compare("a", "b", search=False).to_dict()["ship"]["recommended"]
    assert not archive.check("b", baseline="a").passed
    assert archive.check("b", baseline="a", search=False).passed


def test_a_change_in_one_place_alone_is_found():
    frame = clips()
    before, after = decided(frame, 0.1), decided(frame, np.where(hidden(frame), 0.4, 0.1))
    assert places(compared(before, after).to_dict()["found_regressions"]) == [HIDDEN]


def test_a_flawless_candidate_that_fails_on_one_device_is_found():
    frame = clips()
    found = compared(decided(frame, 0.4), decided(frame, 1.0 * (frame["device"] == "tv"))).to_dict()
    assert places(found["found_regressions"]) == ["device=tv"]


def test_an_even_loss_has_no_place_and_a_runs_own_columns_are_left_out():
    runs = [decided(clips(), chance, seed) for chance, seed in ((0.1, 1), (0.2, 2))]
    runs = [own.assign(took=np.where(own["label"] == own["prediction"], 5, 9)) for own in runs]
    document = compared(*runs).to_dict()
    assert (document["verdict"], document["found_regressions"]) == ("worse", [])
    assert document["search"]["left_out"] == {"took": "differs"}


def test_a_named_regression_is_not_found_again(cli, wake):
    document = cli("compare v1 v2 --json").json
    assert (places(document["regressions"]), document["found_regressions"]) == (["noise=music"], [])


def test_the_simulation_runs():
    for worlds in (simulation.SPOTS[4:10], simulation.REGRESSIONS[-1:]):
        table, _ = simulation.run_worlds(worlds, 1, 0)
        assert all(f"| {world.name} |" in table for world in worlds)


def test_a_stream_is_searched_for_firings_an_hour_whatever_its_lengths():
    frame = clips().iloc[:1600]
    lengths = np.where(frame["device"] == "tv", 120, 40) + 20 * (frame.index % 5)
    frame = frame.assign(id=frame.index, seconds=lengths)

    def heard(chances, seed):
        random = np.random.default_rng(seed)
        chances = np.where(frame["label"], 0.5, chances)
        return frame.assign(
            frames=[0.1 + 0.8 * (random.random(n) < p) for n, p in zip(lengths, chances, strict=True)]
        )

    options = {"frames": "frames", "duration": "seconds", "refractory": 2, "threshold": 0.5}
    assert recorded(heard(0.004, 1), name="a", **options).to_dict()["weak_spots"] == []
    report = recorded(heard(np.where(hidden(frame), 0.05, 0.004), 2), name="b", **options)
    (spot,) = report.to_dict()["weak_spots"]
    assert (spot["where"], spot["metric"]) == (
        HIDDEN,
        "fa_per_hour",
    ) and "false alarms an hour, against" in said(report)
    archive = reporter.Archive()
    (rule,) = archive.check("b", require=f"fa_per_hour[{HIDDEN}] < 1").to_dict()["rules"]
    (found,) = archive.compare("a", "b").to_dict()["found_regressions"]
    assert found["where"] == HIDDEN and [found["candidate"], rule["value"]] == approx([spot["value"]] * 2)
    assert len(archive.samples("b", errors=True, where=HIDDEN)) == spot["errors"]


def test_a_multi_label_run_is_searched_whatever_its_mix_of_labels():
    frame, names = clips().drop(columns="label"), np.array(list("abcdef"))
    shares = np.where((frame["device"] == "tv").to_numpy()[:, None], [0.8, 0.3, 0.3, 0.3, 0.3, 0.3], 0.2)
    truth = np.random.default_rng(7).random(shares.shape) < shares

    def tagged(more, seed):
        chances = truth * np.array([0.4, 0.1, 0.1, 0.1, 0.1, 0.1]) + 0.02 + np.reshape(more, (-1, 1))
        given = truth ^ (np.random.default_rng(seed).random(truth.shape) < chances)
        labels, predictions = (["|".join(names[row]) for row in own] for own in (truth, given))
        return frame.assign(id=frame.index, label=labels, prediction=predictions)

    report = recorded(tagged(0, 1), name="a", multi_label=True)
    assert report.to_dict()["weak_spots"] == [] and "the weakest is “a”" in said(report)
    report = recorded(tagged(0.15 * hidden(frame).to_numpy(), 2), name="b", multi_label=True)
    (spot,) = report.to_dict()["weak_spots"]
    archive = reporter.Archive()
    (rule,) = archive.check("b", require=f"{spot['metric']}[{spot['where']}] < 1").to_dict()["rules"]
    comparison = archive.compare("a", "b")
    (found,) = comparison.to_dict()["found_regressions"]
    assert spot["where"] == found["where"] == HIDDEN and "wrong decisions about a label rose" in said(
        comparison
    )
    assert [found["candidate"], rule["value"]] == approx([spot["value"]] * 2)
    assert len(archive.samples("b", errors=True, where=HIDDEN)) == spot["errors"]
