"""Intervals over few groups or recordings, where a sample often lacks the hard ones."""

import numpy as np
import pytest

from benchmarks.simulation.designs import Design
from benchmarks.simulation.detectors import Detector
from benchmarks.simulation.runs import evidence_of
from reporter.measure.evidence import Pair
from reporter.measure.hourly import HourlyEvents
from reporter.measure.sampling import Groups, Sampling
from reporter.measure.tasks import BINARY
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.samples import Samples
from reporter.stats.differences import student
from reporter.stats.jackknife import with_unseen_tail

AT_ZERO = Criteria(positive="1", threshold=ThresholdRule("fixed", 0.0))


def judged(margins, *groups):
    """Every other sample is positive, and one is wrong where its margin is below 0."""
    labels = np.arange(len(margins), dtype=np.int32) % 2
    samples = Samples(("0", "1"), labels, scores=(2 * labels - 1) * margins)
    return evidence_of(samples, AT_ZERO, Sampling(groups=Groups(groups)))


def worst_case(key, evidence):
    metric = BINARY.metrics[key]
    estimate = metric.estimate(evidence)
    return 1 - estimate.low if metric.higher_is_better else estimate.high


@pytest.mark.parametrize(("count", "each"), [(6, 100), (20, 50), (100, 4), (40, 500)])
@pytest.mark.parametrize("spread", ["in one group", "in any group", "in trials"])
def test_a_bound_does_not_grow_as_errors_fall(count, each, spread):
    random, size = np.random.default_rng(0), count * each
    groups = [np.arange(count).repeat(each)]
    if spread == "in trials":
        groups.append(random.integers(count, size=size))
    order = np.arange(size) if spread == "in one group" else random.permutation(size)
    runs = [
        judged(np.where(np.isin(np.arange(size), order[:errors]), -2.0, 1.0), *groups)
        for errors in (*range(12), 20, 40, 80)
    ]
    for key in ("far", "frr", "accuracy", "precision", "f1", "auc", "eer"):
        bounds = [worst_case(key, run) for run in runs]
        assert bounds[0] <= min(bounds) + 1e-12, key
        # An error in a new group also says that errors come in smaller bunches, which can outweigh it.
        assert (np.maximum.accumulate(bounds) / bounds).max() < (1.08 if key == "auc" else 1.04), key


@pytest.mark.parametrize("count", [6, 20, 200])
@pytest.mark.parametrize("bunch", [0, 1, 4])
def test_an_hourly_bound_does_not_grow_as_firings_fall(count, bunch):
    """The first recording has a bunch of firings before the others have any."""
    fired = np.r_[np.zeros(bunch, int), np.random.default_rng(0).integers(count, size=15)]
    bounds = []
    for firings in range(len(fired)):
        events = HourlyEvents(np.bincount(fired[:firings], minlength=count), np.ones(count), Sampling())
        bounds.append(events.influence.interval(events.rate, (0, np.inf))[1])
    assert np.diff(bounds).min() > -1e-9


def test_groups_that_are_wholly_right_or_wrong_count_as_one_sample_each():
    """With no error in 80 texts that are each there four times, the bound is that of 80 and not of 320."""
    assert worst_case("accuracy", judged(np.ones(320), np.arange(80).repeat(4))) > 3.84 / 84


def test_intervals_hold_where_one_test_set_in_eight_has_no_hard_group():
    random, groups, held = np.random.default_rng(0), np.arange(20).repeat(50), []
    accuracy = BINARY.metrics["accuracy"]
    for _ in range(200):
        is_hard, luck = (random.random(20) < 0.1)[groups], random.random(1000)
        old, new = (
            judged(luck - np.where(is_hard, hard, easy), groups) for hard, easy in ((0.6, 0.03), (0.3, 0.015))
        )
        estimate = accuracy.estimate(old)
        change = accuracy.test(Pair(old, new, paired=True), accuracy.value(new) - estimate.value)
        held.append((estimate.low <= 0.913 <= estimate.high, change.low <= 0.0435 <= change.high))
    assert np.mean(held, axis=0).min() >= 0.93


def test_min_dcf_does_not_part_equal_models_because_one_test_set_has_no_hard_group():
    random, design = np.random.default_rng(0), Design(1000, 20, shape="some bad")
    detector, min_dcf, p_values = Detector(2.0, 0.5, tied=False), BINARY.metrics["min_dcf"], []
    for _ in range(100):
        drawn = (design.draw(np.array([0.5, 0.5]), random) for _ in range(2))
        old, new = (evidence_of(detector.on(each), Criteria(positive="1"), each.sampling) for each in drawn)
        p_values.append(min_dcf.test(Pair(old, new, paired=False), min_dcf.value(new) - min_dcf.value(old)).p)
    assert np.mean(np.array(p_values) < 0.05) <= 0.05


def test_a_change_at_a_budget_may_be_far_larger_than_twenty_groups_show():
    found = student(-0.03, 0.01**2, 15, "bootstrap", 0.001)
    few, many = (with_unseen_tail(found, -0.03, draws) for draws in (15, 30))
    assert few.low < -0.12 < -0.07 < many.low and few.high == many.high == found.high
