import io
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

WORKED_EXAMPLE = "record inputs/wake-word.csv --positive 芝麻开门"


def values(document):
    return {key: estimate["value"] for key, estimate in document["metrics"].items()}


def names(cli):
    return [entry["run"]["name"] for entry in cli("list --json").json["runs"]]


def test_the_worked_example_comes_back_from_the_archive(cli):
    recorded = cli(f"{WORKED_EXAMPLE} --json").json
    assert cli("show wake-word --json").json == recorded
    assert (recorded["schema"], recorded["kind"], recorded["threshold"]) == (1, "run", 0.5)
    assert recorded["counts"] == {"tp": 98, "fp": 1, "fn": 2, "tn": 99}
    expected = {
        "accuracy": 0.985,
        "precision": 98 / 99,
        "recall": 0.98,
        "far": 0.01,
        "frr": 0.02,
        "eer": 0.01,
    }
    assert {key: values(recorded)[key] for key in expected} == approx(expected)
    assert set(recorded["metrics"]["f1"]) == {"value", "low", "high", "method", "reason"}


def test_show_has_the_sums_and_record_says_how_columns_were_read(cli):
    finished = cli(WORKED_EXAMPLE)
    assert "98 / (98 + 1)" in cli("show @latest").out
    assert "it caught 98 and missed 2" in finished.out
    assert "label = label; score = score; id = id" in finished.err


def test_undefined_values_are_null_with_a_reason(cli):
    recall = cli("record inputs/one-class-only.csv --json").json["metrics"]["recall"]
    assert (recall["value"], recall["reason"]) == (None, "no_positives")
    assert "undefined: no positive samples" in cli("show one-class-only").out


def test_the_same_data_twice_is_one_run_and_other_data_gets_a_number(cli):
    cli(WORKED_EXAMPLE)
    assert "already in" in cli(WORKED_EXAMPLE, "--tag", "again").err
    cli(f"{WORKED_EXAMPLE} --param lr=1")
    cli(f"{WORKED_EXAMPLE} --date 2020-01-01")
    cli(f"{WORKED_EXAMPLE} --param lr=1")
    assert names(cli) == ["wake-word-3", "wake-word", "wake-word-2"]
    assert cli("show wake-word --json").json["run"]["tags"] == ["again"]


def test_other_data_under_a_given_name_is_refused(cli):
    cli(f"{WORKED_EXAMPLE} --name taken")
    assert "--name" in cli("record inputs/tied-scores.csv --name taken", status=2).err
    assert cli("show taken --json").json["samples"] == 200


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ("-o report.docx", ".pdf"),
        ("-o gate.xml", "reporter check"),
        ("--lang fr", "'zh'"),
        ("--vocabulary wakeword", "wake-word"),
        ("--threshold best", "far=0.01"),
        ("--threshold far=5", "far=1%"),
        ("--threshold fa_per_hour=1", "--duration"),
        ("--threshold 0.5 --threshold-from dev", "not both"),
        ("--slice nosie", "noise"),
        ("--slice id", "the limit is 1,000"),
        ("--param lr", "KEY=VALUE"),
        ("--p-target 2", "between 0 and 1"),
        ("--negative-hours 0", "above 0"),
        ("--name a/b", "--name"),
        ("--experiment @latest", "--experiment"),
        ("--date 03/04/2026", "03/04/2026"),
        ("--cc team@example.com", "--email"),
        ("--email team@example.com", "REPORTER_SMTP_HOST"),
    ],
)
def test_bad_options_are_named_and_leave_nothing_behind(cli, options, mention):
    assert mention in cli(f"record inputs/wake-v1.csv {options}", status=2).err
    assert list(Path().iterdir()) == []


def test_one_bad_file_among_several_stores_none(cli):
    cli(WORKED_EXAMPLE)
    before = Path("reporter.db").read_bytes()
    cli("record inputs/tied-scores.csv inputs/non-finite-scores.csv", status=2)
    assert Path("reporter.db").read_bytes() == before


def test_several_files_take_a_date_each_and_list_oldest_first(cli):
    listing = cli(
        "record inputs/wake-v2.csv inputs/wake-v1.csv --date 2026-03-01 --date 2026-01-15 --json"
    ).json
    assert listing["kind"] == "list"
    runs = [(entry["run"]["name"], entry["run"]["evaluated_at"]) for entry in listing["runs"]]
    assert runs == [("wake-v1", "2026-01-15T00:00:00Z"), ("wake-v2", "2026-03-01T00:00:00Z")]


def test_standard_input(cli, inputs, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((inputs / "tied-scores.csv").read_bytes())))
    recorded = cli("record - --json").json
    assert (recorded["run"]["name"], recorded["samples"]) == ("stdin", 10)


def test_an_override_holds_for_one_call_only(cli, wake):
    strict = cli("show v1 --threshold far=0.01 --json").json
    assert (strict["threshold"], strict["counts"]["fp"]) == (0.812072, 17)
    assert "threshold_fitted" in [warning["code"] for warning in strict["warnings"]]
    assert cli("show v1 --json").json["threshold"] == 0.5


def test_false_accepts_per_hour_and_a_test_set_too_small_for_the_claim(cli):
    timed = cli("record inputs/wake-v1.csv --duration seconds --threshold fa_per_hour=0.5 --json").json
    assert values(timed)["fa_per_hour"] == approx(0.4751140179374396)
    short = cli(f"{WORKED_EXAMPLE} --negative-hours 2 --as-is long_negatives --threshold fa_per_hour=0.1")
    assert "too few to confirm fa_per_hour=0.1. That takes at least 37 hours" in short.err
    silent = " ".join(cli("show wake-word --threshold 0.9").out.split())
    assert "None in 2 hours of audio shows only that the rate is under 1.84 an hour" in silent


def test_a_threshold_tuned_on_one_run_judges_another(cli):
    tuned = cli("record inputs/unrelated-a.csv --name dev --threshold eer --json").json["threshold"]
    judged = cli("record inputs/unrelated-b.csv --name test --threshold-from dev --json -o test.html").json
    assert (judged["threshold"], judged["threshold_from"], judged["warnings"]) == (tuned, "default/dev", [])
    assert "tuned on default/dev" in Path("test.html").read_text()
    assert "HTER" in cli("show test").out
    flipped = cli("record inputs/unrelated-b.csv --threshold-from dev --lower-is-positive", status=2)
    assert "opposite" in flipped.err


def test_skipped_rows_are_counted_in_every_report(cli):
    cli("record inputs/non-finite-scores.csv --skip-invalid --name a")
    for line in ("show a", "compare a a", "check a --require 'f1 > 0'", "history default"):
        assert re.search("[Ii]nvalid rows .*left out", cli(line).err)


def test_a_real_process_prints_only_json_and_loads_no_module_that_it_can_spare(inputs):
    def run(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "reporter", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    recorded = run("record", str(inputs / "reversed-scores.csv"), "--json", "-o", "r.html")
    assert recorded.stdout.startswith("{") and recorded.stdout.endswith("}\n")
    assert "--lower-is-positive" in recorded.stderr
    for finished, unwanted in (
        (recorded, ["alembic"]),
        (run("--help"), ["numpy", "sqlalchemy", "rich"]),
        (run("list"), ["pandas", "pyarrow", "scipy", "alembic", "jinja2", "sqlalchemy.orm"]),
    ):
        loaded = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
        assert loaded.isdisjoint(unwanted)


def test_a_report_never_overwrites_the_file_being_recorded(cli):
    content = '[{"label": 1, "score": 0.9}, {"label": 0, "score": 0.2}]'
    Path("run.json").write_text(content)
    assert "would overwrite" in cli("record run.json -o ./run.json", status=2).err
    assert Path("run.json").read_text() == content
