"""Which samples two runs share."""

import numpy as np
import pytest

from reporter.analysis.comparison.pairing import check_comparable
from reporter.errors import InputError
from tests.analysis.builders import compare, make_run, make_samples

LABELS = np.arange(100) % 2


def numbered(ids=range(100), flipped=()):
    labels = np.array([number % 2 ^ (number in flipped) for number in ids])
    return make_samples(labels, np.array(ids) / 1000, ids=ids)


def test_ids_pair_in_any_order_and_the_rest_are_counted():
    comparison = compare(numbered(), numbered(range(104, 9, -1), flipped={20, 21}))
    pairing = comparison.pairing
    assert (pairing.by, pairing.shared, pairing.relabelled) == ("id", 88, 2)
    assert (pairing.only_baseline, pairing.only_candidate) == (10, 5)
    assert comparison.baseline.samples.ids.to_pylist() == comparison.candidate.samples.ids.to_pylist()
    assert comparison.deltas["auc"].delta == 0
    assert comparison.notices[0].code == "samples_left_out"


@pytest.mark.parametrize(
    ("after", "by", "obstacle"),
    [
        (numbered(range(50, 150)), "id", None),
        (numbered(range(51, 151)), "none", "other_ids"),
        (numbered(range(200, 300)), "none", "other_ids"),
        (numbered(flipped=range(0, 10, 2)), "id", None),
        (numbered(flipped=range(0, 12, 2)), "none", "other_labels"),
        (make_samples(LABELS, LABELS / 2), "row", None),
        (make_samples(1 - LABELS, LABELS / 2), "none", "no_ids"),
        (make_samples(LABELS[:99], LABELS[:99] / 2), "none", "no_ids"),
    ],
)
def test_when_runs_pair(after, by, obstacle):
    pairing = compare(numbered(), after).pairing
    assert (pairing.by, pairing.obstacle) == (by, obstacle)


def test_unrelated_sets_with_rare_positives_do_not_pair_by_their_numbering():
    runs = (make_samples(np.arange(100) // 3 == place, LABELS / 2, ids=range(100)) for place in (0, 9))
    assert compare(*runs).pairing.obstacle == "other_labels"


def test_rows_made_from_a_confusion_table_never_pair():
    assert compare(numbered(), numbered(), layout="confusion").pairing.obstacle == "counts_only"


def test_negative_hours_shrink_with_the_negatives_left_out():
    comparison = compare(numbered(), numbered(range(80)), negative_hours=10)
    assert (comparison.baseline.card.negative_hours, comparison.candidate.card.negative_hours) == (8, 10)


@pytest.mark.parametrize(("positive", "message"), [(None, "multi-class"), ("0", "same --positive")])
def test_different_tasks_are_refused(positive, message):
    with pytest.raises(InputError, match=message):
        check_comparable(make_run(), make_run("v2", positive=positive))
