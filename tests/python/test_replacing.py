import pytest

import reporter


def test_a_replaced_run_is_kept_and_counts_as_a_try(answers, location):
    archive, first, second = reporter.Archive(location), answers(1, seed=2), answers(1, seed=3)
    archive.record(answers(0.5), name="v1", replace=True)
    archive.record(first, name="v2", tags="idea", params={"depth": 2})
    with pytest.raises(reporter.InputError, match="replace=True"):
        archive.record(second, name="v2")
    for _ in range(2):  # the same again changes nothing
        report = archive.record(second, name="v2", params={"depth": 3}, replace=True)
    assert report.metrics == archive.report("v2").metrics == second.metrics
    assert len(report.to_dict()["amendments"]) == 1 and report.to_dict()["run"]["tags"] == ["idea"]
    assert "replaced by a new recording; parameter depth changed" in " ".join(report.warnings)
    assert archive.compare("v1", "v2").ship.tries == 2

    assert archive.amend("v2", undo=True).metrics == first.metrics
    assert archive.compare("v1", "v2").ship.tries == 2
    archive.record(answers(1, seed=4), name="v2", replace=True)
    assert archive.compare("v1", "v2").ship.tries == 3
    assert archive.record(first, name="v2", params={"depth": 2}, replace=True).metrics == first.metrics
    archive.copy("copy.db")
    assert reporter.Archive("copy.db").compare("v1", "v2").ship.tries == 3 and archive.verify()["passed"]


def test_from_the_command_line_and_with_figures(cli, location, monkeypatch):
    monkeypatch.setenv("REPORTER_ARCHIVE", location)
    cli("record --name v --value f1=0.5")
    assert "Replaced default/v" in cli("record inputs/wake-v1.csv --name v --replace").err
    assert "has samples" in cli("record --name v --value f1=0.6 --replace", status=2).err
    assert cli("amend v --undo --json").json["metrics"]["f1"]["value"] == 0.5
    cli("verify")
