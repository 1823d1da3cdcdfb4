from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from pytest import approx


def test_better_overall_with_one_broken_slice(cli, wake):
    found = cli("compare v1 v2 --json -o c.md --changed changed.csv").json
    assert (found["verdict"], found["primary"], found["fixed"], found["broken"]) == ("better", "f1", 310, 67)
    assert found["deltas"]["accuracy"]["p"] == approx(1.8149409359175245e-38)
    (regression,) = found["regressions"]
    assert (regression["metric"], regression["where"], regression["slice_value"]) == (
        "frr",
        "noise=music",
        "music",
    )
    comment = Path("c.md").read_text()
    assert "with noise = music, misses rose from 7.6% to 33.1%" in comment
    assert "Ship it?" in comment and "| lr | 0.1 | 0.01 |" in comment

    changed = pd.read_csv("changed.csv")
    assert changed["change"].value_counts().to_dict() == {"fixed": 310, "broken": 67}
    assert ((changed["candidate_prediction"] == changed["label"]) == (changed["change"] == "fixed")).all()


def test_inconclusive_never_reads_as_equal(cli, wake):
    cli("record inputs/wake-v1.csv --experiment wake --name again")
    assert "does not show them to be equal" in " ".join(cli("compare v1 again").out.split())


def test_different_test_sets_are_said(cli, wake):
    cli("record inputs/wake-v2-trimmed.csv --name trimmed")
    cli("record inputs/tied-scores.csv --name other")
    assert "59 that only the baseline has" in cli("compare v1 trimmed").err
    unpaired = cli("compare v1 other")
    assert "independent test sets" in unpaired.err and "could not be matched" in unpaired.out
    assert "could not be matched" in cli("compare v1 other --changed changed.csv", status=2).err


def test_what_cannot_be_compared_is_refused(cli, wake):
    cli("record inputs/fruit-a.csv")
    assert "multi-class" in cli("compare v1 fruit-a", status=2).err
    assert "no sound test" in cli("compare v1 v2 --metric ece", status=2).err


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--require 'recall >= 85%' --require 'far<0.1'", 0),
        ("--require 'recall[noise=*] >= 0.8'", 1),
        ("--require 'recall[noise=quiet] >= 0.8'", 0),
        ("--require 'recall[noise=wind] >= 0'", 1),
        ("--require 'fa_per_hour <= 100'", 1),
        ("--baseline v1", 1),
        ("--baseline @previous --allow-regressions", 0),
        ("--baseline v1 --tolerate f1=0.01", 1),
        ("--baseline v1 --tolerate far=0 --allow-regressions", 0),
        ("", 2),
        ("--tolerate f1=0.01", 2),
        ("--require 'recal >= 0.9'", 2),
        ("--require 'far <= 5'", 2),
        ("--require 'recall[nosie=*] >= 0.9'", 2),
        ("--require 'macro_f1 >= 0.9'", 2),
    ],
)
def test_the_gate_keeps_failure_apart_from_errors(cli, wake, options, status):
    finished = cli(f"check v2 {options} --json", status=status)
    assert finished.out == "" if status == 2 else finished.json["passed"] is (status == 0)


def test_a_narrow_miss_does_not_print_as_a_pass(cli):
    cli("record inputs/wake-word.csv --positive 芝麻开门")
    assert "98.99%" in cli("check wake-word --require 'precision >= 0.99'", status=1).out


def test_junit_has_a_case_for_each_rule(cli, wake):
    cli(
        "check v2 --baseline v1 --require 'recall[noise=*] >= 0.8' -o gate.xml -o gate.html -o gate.md",
        status=1,
    )
    suite = ElementTree.parse("gate.xml").find("testsuite")
    failed = [case.get("name") for case in suite.iter("testcase") if case.find("failure") is not None]
    assert failed == ["recall[noise=*] >= 0.8 [noise=music]", "no regression [noise=music] [frr]"]
    assert (int(suite.get("tests")), suite.get("failures")) == (len(suite.findall("testcase")), "2")
    assert "failed the check" in Path("gate.html").read_text()


def test_rules_in_the_settings_file_add_to_those_given(cli, wake):
    Path("reporter.toml").write_text(
        '[experiments.wake.check]\nbaseline = "@previous"\nrequire = ["far <= 10%"]\n'
        "allow_regressions = true\ntolerate = { frr = 0.5 }\n"
    )
    rules = cli("check wake/@latest --require 'f1 > 0.5' --json").json["rules"]
    assert [rule["type"] for rule in rules] == ["require", "require", "tolerate", "verdict", "samples"]


def test_a_test_set_too_small_for_the_budget_gives_no_verdict_yet_stops_a_worse_run(cli, wake):
    budget = "--threshold far=0.0001"
    found = cli(f"compare v2 v1 {budget} --json -o c.md").json
    assert (found["primary"], found["verdict"]) == ("frr", "inconclusive")
    comment = Path("c.md").read_text()
    assert "No verdict is possible" in comment and "v1 is worse than v2" in comment
    assert "No. Keep v2." in comment
    rules = cli(f"check v1 --baseline v2 {budget} --allow-regressions --json", status=1).json["rules"]
    assert [rule["rule"] for rule in rules if not rule["passed"]] == ["eer not worse than the baseline"]
    cli(f"check v2 --baseline v1 {budget} --allow-regressions", status=1)
    cli(f"check v2 --baseline v1 {budget} --allow-regressions --tolerate eer=1%")
