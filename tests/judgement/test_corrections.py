"""No way of correcting labels or leaving out samples lifts a model that is only as good as the baseline."""

import numpy as np
import pytest

ROWS = 900
NAMES = np.array(["cat", "dog", "fox"])


def answers(team, kind, *error_rates):
    """A table for each model, which rows each gets wrong, and the options to record them with."""
    labels = team.random.integers(2 if kind == "scores" else 3, size=ROWS)
    wrong = [team.random.permutation(ROWS) < rate * ROWS for rate in error_rates]
    if kind == "scores":
        scores = (((labels ^ each) + team.random.random(ROWS)) / 2 for each in wrong)
        return [team.table(labels, score=each) for each in scores], wrong, {"label": "label"}
    extra = "|owl" if kind == "labels" else ""
    names = np.char.add(NAMES, [extra, "", ""])
    tables = [team.table(names[labels], prediction=names[(labels + each) % 3]) for each in wrong]
    return tables, wrong, {"multi_label": kind == "labels"}


def leave_out(team, runs, table, rows):
    labels = table.filter(["id", "label"]).astype(str)
    labels.loc[rows, "label"] = "unsure"
    team.archive.amend(runs, labels_file=labels, ignore_label="unsure", no_id="id" not in table)


def blockers(team):
    return team.compare()["ship"]["blockers"]


@pytest.mark.parametrize("kind", ["scores", "classes"])
@pytest.mark.parametrize("has_ids", [True, False], ids=["ids", "no ids"])
@pytest.mark.parametrize("amended", ["a", "b", "ab"])
def test_leaving_out_one_models_errors_is_no_gain(team, kind, has_ids, amended):
    tables, (_, wrong), options = answers(team, kind, 0.3, 0.3)
    tables = [each if has_ids else each.drop(columns="id") for each in tables]
    for name, table in zip("ab", tables, strict=True):
        team.record(name, table if name in amended else table[~wrong], **options)
    leave_out(team, [f"e/{name}" for name in amended], tables[0], wrong)
    assert blockers(team) == ["labels_decide" if amended == "ab" else "left_out_decides"]


@pytest.mark.parametrize("kind", ["scores", "classes", "labels"])
@pytest.mark.parametrize("replaced", ["a", "b", "ab"])
def test_nor_is_it_by_replacing_the_runs(team, kind, replaced):
    tables, (_, wrong), options = answers(team, kind, 0.1, 0.1)
    for name, table in zip("ab", tables, strict=True):
        table = table.drop(columns="id") if kind == "scores" else table
        if name in replaced:
            team.record(name, table, **options)
        team.record(name, table[~wrong], replace=True, **options)
    assert blockers(team) == ["labels_decide" if replaced == "ab" else "left_out_decides"]


def test_every_command_heeds_the_samples_left_out_and_a_worse_model_fails_the_gate(team):
    (a, b), (_, wrong), _ = answers(team, "classes", 0.1, 0.2)
    team.record("a", a)
    leave_out(team, "e/a", a, wrong)
    team.record("b", b[~wrong])
    assert team.blockers() == ["left_out_decides"] and not team.gate()


@pytest.mark.parametrize("kind", ["scores", "classes"])
@pytest.mark.parametrize("amended", "ab")
def test_a_real_gain_survives_a_few_samples_left_out(team, kind, amended):
    tables, _, _ = answers(team, kind, 0.2, 0.1)
    few = np.arange(ROWS) < 9
    for name, table in zip("ab", tables, strict=True):
        team.record(name, table if name == amended else table[~few])
    leave_out(team, f"e/{amended}", tables[0], few)
    assert blockers(team) == []


def test_a_real_gain_survives_a_whole_class_left_out(team):
    (a, b), _, _ = answers(team, "classes", 0.2, 0.1)
    team.record("a", a)
    team.archive.amend("e/a", ignore_label="fox")
    team.record("b", b, ignore_label="fox")
    assert blockers(team) == []


def test_a_replacement_on_another_test_set_brings_no_earlier_labels(team):
    for _ in range(2):
        team.pair(*answers(team, "scores", 0.2, 0.1)[0], replace=True)
    assert blockers(team) == []


@pytest.fixture
def disputed(team):
    """Two equal models under noisy labels, and the labels with only those that b disputes corrected."""
    truth = team.random.integers(2, size=3000)
    labels, a, b = (
        np.where(team.random.random(3000) < share, 1 - truth, truth) for share in (0.15, 0.25, 0.25)
    )
    return (
        team.table(labels, prediction=a),
        team.table(labels, prediction=b),
        np.where(b != labels, truth, labels),
    )


@pytest.mark.parametrize("amended", [["e/a", "e/b"], ["e/a"]], ids=["both", "the baseline"])
def test_correcting_only_one_models_disputes_is_no_gain(team, disputed, amended):
    a, b, corrected = disputed
    team.pair(a, b if len(amended) == 2 else b.assign(label=corrected))
    team.archive.amend(amended, labels_file=team.table(corrected))
    assert team.blockers() == ["labels_decide"]


def test_nor_is_it_by_replacing_the_runs_with_corrected_files(team, disputed):
    a, b, corrected = disputed
    team.pair(a, b)
    team.pair(a.assign(label=corrected), b.assign(label=corrected), replace=True)
    assert blockers(team) == ["labels_decide"]


def test_nor_when_the_classes_are_named_afterwards(team, disputed):
    a, b, corrected = disputed
    team.pair(a, b)
    team.archive.amend(["e/a", "e/b"], labels_file=team.table(corrected))
    team.archive.amend(["e/a", "e/b"], class_names=["no", "yes"], positive="yes")
    assert blockers(team) == ["labels_decide"]


def test_nor_when_the_candidate_came_between_two_corrections(team, disputed):
    a, b, corrected = disputed
    team.record("a", a)
    team.archive.amend("e/a", labels_file=team.table(corrected))
    team.record("b", b.assign(label=corrected))
    team.archive.amend(["e/a", "e/b"], labels_file=team.table(1 - corrected[:3]))
    assert blockers(team) == ["labels_decide"]


def test_a_real_gain_survives_corrected_labels(team):
    a, b = team.detectors(2, 3)
    team.pair(a, b)
    team.archive.amend(["e/a", "e/b"], labels_file=team.table(1 - a["label"][:20]))
    assert team.blockers() == []
