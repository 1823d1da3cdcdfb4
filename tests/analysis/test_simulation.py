"""The simulation keeps running against the product, and its truths are true."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.simulation.binary import BinaryStudy
from benchmarks.simulation.designs import Design
from benchmarks.simulation.detectors import Detector
from benchmarks.simulation.multiclass import ManyClassesStudy, MulticlassStudy
from benchmarks.simulation.multilabel import MultilabelStudy, Tagger
from benchmarks.simulation.power import NearOneStudy, PowerStudy
from benchmarks.simulation.runs import SLICES, evidence_of
from benchmarks.simulation.scoreboard import Cell, Scoreboard
from benchmarks.simulation.streams import StreamStudy
from benchmarks.simulation.tables import misses, tables
from reporter.measure.tasks.binary import BINARY
from reporter.measure.tasks.multilabel import MULTILABEL
from reporter.model.criteria import Criteria, ThresholdRule
from tests.analysis.builders import card_of


@pytest.mark.parametrize("tied", [False, True])
def test_a_detectors_truth_is_what_a_large_sample_shows(tied):
    detector, random, rows = Detector(2, 0.3, tied), np.random.default_rng(0), 200_000
    drawn = random.binomial(1, 0.3, rows), random.integers(SLICES, size=rows), random.standard_normal(rows)
    metrics = card_of(
        detector.samples(*drawn), threshold=0.7, costs=(("false_accept", 1), ("miss", 1))
    ).metrics
    truth = detector.truth(detector.point_at(0.7))
    assert {key: metrics[key].value for key in truth} == approx(truth, rel=0.03)
    # A detector always answers.
    assert {*truth, "unanswered"} == {key for key in metrics if BINARY.metrics[key].has_test}


def test_a_taggers_truth_is_what_a_large_sample_shows():
    tagger, random, rows = Tagger(3, 2.5), np.random.default_rng(0), 100_000
    truth = tagger.labels_of(random.integers(2, size=rows), random)
    samples = tagger.samples(truth, random.standard_normal(rows), random.standard_normal(truth.shape))
    run = evidence_of(samples, Criteria(multi_label=True, threshold=ThresholdRule.parse(0.3)))
    values = {key: metric.value(run) for key, metric in MULTILABEL.metrics.items()}
    assert values == approx(tagger.truth(run.cuts, truth.any(axis=0)), rel=0.02)


def test_each_kind_of_study_fills_its_tables(monkeypatch):
    monkeypatch.setattr("benchmarks.simulation.classifiers._POPULATION", 5000)
    board = Scoreboard()
    studies = (
        BinaryStudy("rows", Design(200)),
        BinaryStudy("trials", Design(400, 12, shape="trials", negative_weight=20)),
        MulticlassStudy("classes", Design(200), 5),
        ManyClassesStudy(500, 100),
        MultilabelStudy("labels", Design(200, 20), 5),
        MultilabelStudy("fitted labels", Design(200), 5, "f1"),
        PowerStudy(2),
        NearOneStudy(20),
        StreamStudy(20, 0.2),
    )
    for study in studies:
        study.run(board, 1, np.random.default_rng(0))
    printed = tables(board, 1)
    assert all(f"| {study.name} |" in printed for study in studies)


@pytest.mark.parametrize(
    "design",
    [Design(200_000, 20_000, shape=shape) for shape in ("mixed", "some bad", "trials")]
    + [Design(200_000, weights="importance")],
)
def test_a_design_leaves_the_noise_of_the_population_unit_normal(design):
    drawn = design.draw(np.array([0.5, 0.5]), np.random.default_rng(0))
    for ease in drawn.ease:
        assert np.average(ease < -1, weights=drawn.sampling.weights) == approx(0.1587, abs=0.006)


@pytest.mark.parametrize(
    ("question", "hits", "missed"),
    [("run", 920, False), ("run", 910, True), ("gate", 60, False), ("gate", 70, True)],
)
def test_a_miss_is_more_than_two_standard_errors_from_its_target(question, hits, missed):
    board = Scoreboard()
    for trial in range(1000):
        board.count(Cell("data", "equal", "paired", "eer"), question, "f1", trial < hits)
    assert bool(misses(board, 1000)) == missed
