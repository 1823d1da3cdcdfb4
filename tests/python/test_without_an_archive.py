import pickle

import pytest

import reporter
from reporter.options.python_errors import in_keywords


def test_predictions_come_second():
    estimate = reporter.evaluate([1, 1, 0, 0], [1, 0, 0, 0]).metrics["accuracy"]
    assert estimate.low < estimate.value == 0.75 < estimate.high


def test_the_judgement_is_the_archives(answers):
    poor, good, archive = answers(0.5, name="poor"), answers(1.5, name="good"), reporter.Archive()
    archive.record(poor), archive.record(good)
    for (old, new), names in (((poor, good), ("poor", "good")), ((good, poor), ("good", "poor"))):
        ours, theirs = reporter.compare(old, new), archive.compare(*names)
        assert (ours.verdict, ours.ship, ours.deltas) == (theirs.verdict, theirs.ship, theirs.deltas)
        assert bool(ours.ship) == ours.ship.recommended == (new is good)
        check = new.check(baseline=old, require="recall >= 0.9")
        rules = archive.check(names[1], baseline=names[0], require="recall >= 0.9").to_dict()["rules"]
        assert check.to_dict()["rules"] == rules and bool(check) == (new is good)
    assert ours.ship.reasons and "worse" in ours.ship.blockers
    for report in (ours, theirs, archive.rank("default"), archive.history("default")):
        with pytest.raises(reporter.InputError, match=r"\.ship"):
            bool(report)
    with pytest.raises(reporter.InputError, match=r"archive\.compare"):
        reporter.compare(poor, archive.report("good"))


def test_a_threshold_that_saw_the_test_set_does_not_ship(answers):
    candidate = answers(1.5, threshold_from=answers(1.5, threshold="f1"))
    assert not reporter.compare(answers(0.5), candidate).ship


def test_a_failed_check_names_its_rules(answers):
    report = answers(0.5)
    told = repr(report.check(require=["recall >= 0.99", "far <= 1%", "f1 > 0"]))
    assert "recall >= 0.99" in told and "far <= 1%" in told and "f1 > 0" not in told
    assert f"{report.metrics['recall'].value:.1%}" in told


def test_every_kind_of_report_survives_pickling(answers):
    old, new, archive = answers(0.5), answers(1.5), reporter.Archive()
    reports = [new.worded(lang="zh"), reporter.compare(old, new), new.check(baseline=old)]
    reports += [archive.record(old, name="a"), archive.record(new, name="b"), archive.rank("default")]
    for report in (*reports, archive.history("default"), archive.digest()):
        before = str(report)
        copy = pickle.loads(pickle.dumps(report))
        assert (copy.to_dict(), str(copy)) == (report.to_dict(), before)
    assert reporter.compare(old, pickle.loads(pickle.dumps(new))).ship


def test_errors_name_keywords_in_python_and_flags_on_the_command_line(cli):
    for keywords, message in [
        ({"y_score": [1]}, "Did you mean 'scores'"),
        ({"pos_label": "a"}, "Did you mean 'positive'"),
        ({"scores": [0.1, 0.9]}, r"with positive=\."),
        ({"scores": [0.1, 0.9], "positive": "c"}, "^positive='c' occurs nowhere"),
    ]:
        with pytest.raises(ValueError, match=message):
            reporter.evaluate(["a", "b"], **keywords)
    assert "--threshold" in cli("record inputs/wake-v1.csv --threshold best", status=2).err


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Add --multi-label.", "Add multi_label=True."),
        ("Leave --threshold out, or give --score COLUMN.", "Leave threshold= out, or give scores=COLUMN."),
        (
            "--slice: no column '--slice'. Try --as-is low_auc",
            "slices: no column '--slice'. Try as_is='low_auc'",
        ),
        ("Give --threshold far=1% or --p-target 0.5.", "Give threshold='far=1%' or p_target=0.5."),
        ("`reporter amend --undo` takes it back.", "`reporter amend --undo` takes it back."),
    ],
)
def test_flags_become_keywords(message, expected):
    assert in_keywords(message, ["scores"]) == expected
