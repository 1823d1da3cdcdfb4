"""Runs that have figures and no samples."""

from pathlib import Path

import pytest


@pytest.fixture
def paper(fill_archive):
    fill_archive(
        "record --experiment w --name paper --value F1=20% --value latency_ms=40 --date 2024-05-01",
        "record inputs/wake-v1.csv --experiment w --name v1",
    )


def test_its_json_has_the_keys_of_any_run_and_of_any_comparison(cli, paper):
    shown = cli("show paper --json").json
    assert shown.keys() == cli("show v1 --json").json.keys()
    assert shown["metrics"] == {
        "f1": {"value": 0.2, "low": None, "high": None, "method": "reported", "reason": None}
    }
    assert (shown["values"], shown["samples"], shown["run"]["reported"]) == ({"latency_ms": 40}, 0, True)
    assert cli("compare paper v1 --json").json.keys() == cli("compare v1 v1 --json").json.keys()


@pytest.mark.parametrize("runs", ["paper v1", "v1 paper", "paper paper"])
def test_however_large_the_difference_there_is_no_verdict(cli, paper, runs):
    result = cli(f"compare {runs} --json").json
    assert (result["primary"], result["verdict"]) == ("f1", "inconclusive")
    assert result["ship"]["blockers"] == ["reported", "untested", "harm_unknown"]
    f1 = result["deltas"]["f1"]
    assert f1["delta"] == f1["candidate"] - f1["baseline"] and f1["verdict"] is f1["low"] is None


def test_runs_with_no_figure_in_common_are_still_set_side_by_side(cli):
    cli("record --name a --value size=1")
    cli("record --name b --value auc=0.9")
    assert "not known for both" in cli("compare a b").out


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_report_says_that_the_figures_are_reported(cli, paper, lang):
    said = {"en": ("reported", "only figures"), "zh": ("上报", "只有数值")}[lang]
    for line in ("report paper", "compare paper v1", "check paper --require f1>0.1", "history w"):
        cli(f"{line} -o r.html -o r.md --lang {lang}")
        for name in ("r.html", "r.md"):
            assert any(words in Path(name).read_text().lower() for words in said), (line, name)
    assert said[0] in cli(f"list --lang {lang}").out


def test_the_site_has_its_pages(cli, paper):
    Path("reporter.toml").write_text('[experiments.w]\nmetric = "eer"\n')  # which the paper lacks
    cli("site -o site")
    assert "20%" in Path("site/experiments/w/runs/paper.html").read_text()
    assert "no verdict" in Path("site/experiments/w/changes/v1.html").read_text()


def test_the_gate_judges_what_it_can_and_passes_nothing_else(cli, paper):
    cli("check paper --require 'f1 >= 20%' --require 'latency_ms < 50'")
    for rule in ("f1 > 0.2", "recall > 0", "f1[noise=*] > 0", "f1[class=1] > 0"):
        cli("check paper --require", rule, status=1)
    assert "another test set" in cli("check v1 --baseline paper -o gate.xml", status=1).out
    cli("check v1 --baseline paper --allow-different-samples -o gate.html")
    cli("check paper --baseline v1 --allow-different-samples", status=1)
    cli("check paper --baseline v1 --allow-different-samples --tolerate f1=0.9")


@pytest.mark.parametrize(
    "line",
    [
        "export paper -o x.csv",
        "show paper --threshold 0.3",
        "report paper --slice noise",
        "check paper --require f1>0 --group speaker",
        "compare paper paper --threshold eer",
        "compare paper v1 --detect 1%",
        "compare paper v1 --changed x.csv",
        "record inputs/wake-v2.csv --threshold-from paper",
    ],
)
def test_what_needs_samples_says_so(cli, paper, line):
    assert "samples" in cli(line, status=2).err


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("", "nothing to record"),
        ("--value f1=71", "write 71%"),
        ("--value mcc=-2", "between -1 and 1"),
        ("--value f1=0.7 --threshold 0", "--threshold needs a FILE"),
    ],
)
def test_what_cannot_be_a_run_of_figures_is_refused(cli, given, cause):
    assert cause in cli(f"record {given}", status=2).err


def test_the_experiments_defaults_for_files_are_no_obstacle(cli):
    Path("reporter.toml").write_text(
        '[experiments.w]\nthreshold = "eer"\nslices = ["noise"]\ndataset = "clips"\n'
    )
    assert cli("record --experiment w --value eer=2% --json").json["run"]["dataset"] == "clips"
    assert "already in" in cli("record --experiment w --value eer=0.02").err
    assert "w/figures-2" in cli("record --experiment w --value eer=0.03").err


def test_a_history_and_a_digest_give_plain_changes_and_no_verdict(cli, paper):
    cli("edit paper --baseline")
    history = cli("history w --json").json
    f1 = history["runs"][1]["metrics"]["f1"]["value"]
    assert (history["runs"][1]["delta"], history["runs"][1]["new_test_set"]) == (f1 - 0.2, False)
    assert {history[key]["verdict"] for key in ("against_previous", "against_baseline")} == {"inconclusive"}
    cli("record --experiment w --name vendor --value f1=0.99")
    assert cli("history w --json -o h.html").json["against_previous"]["low"] is None
    assert cli("digest --json -o d.html").json["experiments"][0]["verdict"] == "inconclusive"


def test_figures_from_data_sets_of_different_names_get_no_change(cli):
    for name in ("clean", "noisy"):
        cli(f"record --name {name} --dataset {name} --value eer=0.1")
    assert cli("history default --json").json["runs"][1]["delta"] is None
    assert "figures of another test set" in cli("rank default").err
    assert cli("compare clean noisy --json").json["deltas"]["eer"]["delta"] is None


def test_an_experiment_of_figures_has_a_history_and_is_ranked_by_its_means_with_no_winner(cli):
    for model, eer in (("a", 0.3), ("a", 0.1), ("b", 0.15)):
        cli(f"record --param model={model} --value eer={eer}")
    assert cli("history default --json -o h.html").json["best"] == "figures-2"
    cli("site -o site")
    assert "needs samples" in cli("history default --threshold eer", status=2).err
    result = cli("rank default --by model --json -o r.html").json
    assert [(each["name"], each["metrics"]["eer"]["value"]) for each in result["candidates"]] == [
        ("b", 0.15),
        ("a", 0.2),
    ]
    assert result["winner"] is None and not result["ship"]["recommended"]
