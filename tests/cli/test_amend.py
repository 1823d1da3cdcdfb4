"""`amend`: the run becomes what `record` would have made of the corrected input, and all else stays."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reporter import Archive, InputError
from reporter.store.store import Store

MEASURED = (
    "task",
    "samples",
    "test_set",
    "classes",
    "positive",
    "threshold",
    "confusion",
    "metrics",
    "slices",
)
SILENT = "--labels-file silent.csv --reason 'silent clips'"


def measured(document):
    return {key: document[key] for key in (*MEASURED, "sampling", "skipped", "ignored", "negative_hours")}


def roles(document):
    return {role: set(names) for role, names in document["source"]["columns"].items()}


def warnings(document):
    return {each["code"]: each["message"] for each in document["warnings"]}


@pytest.fixture
def clips(inputs):
    """Twenty positives of wake-v1 were silent. silent.csv corrects those alone, and whole.csv has all."""
    frame = pd.read_csv(inputs / "wake-v1.csv", dtype=str)
    silent = frame.index[frame.label == "1"][:20]
    frame.loc[silent, "label"] = "0"
    frame.loc[silent, ["id", "label"]].to_csv("silent.csv", index=False)
    frame[["id", "label"]][::-1].to_csv("whole.csv", index=False)
    frame.to_csv("corrected.csv", index=False)
    return frame


@pytest.fixture
def tables():
    """Small files of each kind, each with second thoughts on its labels and outputs."""
    random = np.random.default_rng(0)
    truth = random.integers(3, size=90)
    logits = random.normal(size=(90, 3)) + 2 * np.eye(3)[truth]
    names = np.array(["cat", "dog", "fox"])
    common = {
        "id": [f"s{row % 30}/{row}" for row in range(90)],
        "room": random.choice(["Hall", "hall", "car"], 90),
        "seconds": random.integers(1, 60, 90) / 4,
    }
    binary = {"label": truth % 2, "second": truth // 2, "score": logits[:, 1], "other": logits[:, 2]}
    pd.DataFrame(common | binary).to_csv("binary.csv", index=False)
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    numbered = {"label": truth, **{f"prob_{code}": shares[:, code] for code in range(3)}}
    pd.DataFrame(common | numbered).to_csv("numbered.csv", index=False)
    said = np.where(np.arange(90) % 9 == 0, "no idea", names[logits.argmax(axis=1)])
    words = {"label": np.where(np.arange(90) % 20 == 0, "Cat", names[truth]), "prediction": said}
    pd.DataFrame(common | words | {"later": names[truth[::-1]]}).to_csv("words.csv", index=False)
    Path("names.txt").write_text("fox\ncat\ndog\n")


@pytest.mark.parametrize("file", ["silent.csv", "whole.csv"])
def test_corrected_labels_give_the_figures_of_the_corrected_file_and_all_else_stays(cli, clips, file):
    options = "--date 2026-01-05 --param lr=0.01 --tag shipped --note kept --threshold far=5% --slice noise"
    cli(f"record inputs/wake-v1.csv --experiment w --name v1 {options}")
    cli("edit w/v1 --baseline")
    before = cli("show w/v1 --json").json
    after = cli(f"amend w/v1 --labels-file {file} --reason 'silent clips' --json").json
    assert after["run"] == before["run"]
    assert after["source"] == before["source"]
    assert measured(after) == measured(cli(f"record corrected.csv {options} --json").json) != measured(before)
    [amendment] = after["amendments"]
    assert amendment["reason"] == "silent clips"
    assert amendment["changed"] == [{"what": "labels", "before": None, "after": file, "samples": 20}]
    assert cli("list w --json").json["runs"][0]["metrics"] == after["metrics"]
    assert cli("amend w/v1 --undo --json").json == before
    assert cli("list w --json").json["runs"][0]["metrics"] == before["metrics"]


@pytest.mark.parametrize(
    ("recorded", "changes"),
    [
        (
            "binary.csv",
            [
                "--positive 0",
                "--lower-is-positive",
                "--logits",
                "--threshold eer --p-target 0.05",
                "--label second",
                "--score other",
                "--duration seconds --threshold fa_per_hour=50 --as-is long_negatives",
                "--negative-hours 2 --as-is long_negatives",
                "--group id --group-pattern ^[^/]+ --id id",
                "--weight seconds",
                "--slice room --fold-labels",
                "--no-id",
                "--drop room",
                "--dataset clips --param lr=1 --date 2026-02-01",
            ],
        ),
        ("binary.csv --slice room", ["--slice label"]),
        ("binary.csv --no-id", ["--id id --id room"]),
        ("numbered.csv", ["--positive 2", "--class-names names.txt"]),
        ("numbered.csv --positive 2", ["--class-names names.txt"]),
        ("numbered.csv --class-names names.txt", ["--ignore-label dog"]),
        (
            "words.csv",
            ["--unanswered-is-wrong", "--prediction later", "--positive dog --unanswered-is-wrong"],
        ),
    ],
)
def test_an_option_gives_what_it_would_have_given_at_the_recording(cli, tables, recorded, changes):
    before = cli(f"record {recorded} --name a --json").json
    for change in changes:
        amended = cli(f"amend a {change} --json").json
        direct = cli(f"record {recorded.replace(' --no-id', '')} {change} --json").json
        assert measured(amended) == measured(direct), change
        assert warnings(amended).keys() == {"amended", *warnings(direct)}, change
        assert roles(amended) == roles(direct), change
        store = Store("reporter.db")
        store.undo([store.find("a")])
    assert cli("show a --json").json == before


@pytest.mark.parametrize(
    ("recorded", "option"),
    [
        ("binary.csv", "--lower-is-positive"),
        ("binary.csv", "--weight seconds"),
        ("binary.csv", "--threshold eer"),
        ("binary.csv", "--duration seconds"),
        ("binary.csv", "--slice room"),
        ("numbered.csv", "--positive 2"),
        ("words.csv", "--unanswered-is-wrong"),
    ],
)
def test_an_option_can_be_taken_back(cli, tables, recorded, option):
    cli(f"record {recorded} {option} --name a")
    amended = cli(f"amend a --unset {option.split()[0][2:]} --json").json
    assert measured(amended) == measured(cli(f"record {recorded} --name b --json").json)


def test_every_report_says_what_when_and_why(cli, wake, clips):
    cli(f"amend wake/v1 wake/v2 {SILENT}")
    at = cli("amend wake/v2 --name large --threshold 0.4 --json").json["amendments"][0]["at"][:10]
    commands = (
        "report wake/large",
        "compare wake/v1 wake/large",
        "history wake",
        "rank wake",
        "digest --since 2026-01-01",
    )
    for command in (*commands, "check wake/large --require 'f1 > 0'"):
        cli(f"{command} --json --lang zh -o page.md")
        assert "原因：silent clips。" in Path("page.md").read_text(encoding="utf-8"), command
    assert [each["message"] for each in cli("list --json").json["warnings"]] == [
        f"2 runs ('wake/v1', 'wake/large') were amended on {at}: 20 labels changed (silent.csv). "
        "Reason: silent clips.",
        f"wake/large: Amended on {at}: name changed from “v2” to “large”; threshold set to “0.4”. "
        "No reason was given.",
    ]


def test_a_site_shows_an_amendment_at_its_next_build(cli, wake):
    cli("site -o site")
    cli("amend wake/v2 --note other --reason 'a slip'")
    cli("site -o site")
    for page in ("runs/v2.html", "changes/v2.html", "index.html"):
        assert "a slip" in Path("site/experiments/wake", page).read_text(encoding="utf-8")


def test_several_runs_change_all_or_none(cli, wake, clips):
    cli("record inputs/fruit-a.csv")
    before = cli("list --json").json
    assert "No run was amended" in cli(f"amend wake/v1 fruit-a {SILENT}", status=2).err
    cli("record inputs/wake-v2.csv --name v2 --experiment other")
    assert "Another run is named" in cli("amend wake/v1 wake/v2 --experiment other", status=2).err
    cli("delete other/v2 --yes")
    assert cli("list --json").json == before
    assert "Still on the former test set: 'wake/v2'" in cli(f"amend wake/v1 {SILENT}").err
    assert "nothing to undo" in cli("amend wake/v1 wake/v2 --undo", status=2).err
    assert "wake/v1 is already so" in cli(f"amend wake/v1 wake/v2 {SILENT}").err
    assert [len(each["amendments"]) for each in cli("list wake --json").json["runs"]] == [1, 1]
    assert cli("compare wake/v1 wake/v2 --json").json["pairing"]["relabelled"] == 0


def test_recording_the_former_file_again_does_not_bring_the_former_labels_back(cli, clips):
    cli("record inputs/wake-v1.csv")
    amended = cli(f"amend wake-v1 {SILENT} --json").json
    assert cli("record inputs/wake-v1.csv --json").json == amended
    assert cli("record corrected.csv --name wake-v1 --json").json == amended
    assert len(cli("list --json").json["runs"]) == 1


def test_labels_by_line_and_with_new_columns(cli, clips):
    cli("record inputs/wake-v1.csv --no-id --drop id --name a")
    clips[["label"]].assign(speaker=clips.index % 40).to_csv("lines.csv", index=False)
    assert "--no-id joins by line" in cli("amend a --labels-file lines.csv", status=2).err
    assert "has 20 valid rows" in cli("amend a --labels-file silent.csv --no-id", status=2).err
    amended = cli("amend a --labels-file lines.csv --no-id --group speaker --json").json
    assert amended["confusion"] == cli("record corrected.csv --json").json["confusion"]
    assert amended["sampling"]["groups"] == 40


def test_trials_are_corrected_in_their_own_layout(cli, inputs):
    cli("record inputs/kaldi-scores.txt --format kaldi --labels-file inputs/kaldi-trials.txt --name a")
    trials = (inputs / "kaldi-trials.txt").read_text().replace(" target", " nontarget", 1)
    Path("trials.txt").write_text(trials)
    direct = cli("record inputs/kaldi-scores.txt --format kaldi --labels-file trials.txt --json").json
    assert measured(cli("amend a --labels-file trials.txt --json").json) == measured(direct)


def test_a_label_may_be_withdrawn_and_an_unknown_id_is_told(cli, tables):
    cli("record words.csv --name a")
    Path("fix.csv").write_text("id,label\ns1/1,owl\ns2/2,\ns3/3,unsure\ntypo,cat\n")
    assert "fix.csv, line 3" in cli("amend a --labels-file fix.csv", status=2).err
    done = cli("amend a --labels-file fix.csv --skip-invalid --ignore-label unsure --json")
    assert [done.json[key] for key in ("samples", "skipped", "ignored")] == [88, 1, 1]
    assert "2 samples left out; new among the classes: 'owl'" in warnings(done.json)["amended"]
    assert "(1 of 4), such as 'typo'" in done.err


@pytest.mark.parametrize(
    ("recorded", "refusals"),
    [
        (
            "binary.csv",
            [
                ("", "nothing to amend"),
                ("--encoding gbk", "not its file"),
                ("--impostors binary.csv", "another run"),
                ("--undo", "nothing to undo"),
                ("--undo --name b", "no other option"),
                ("--unset wieght", "Did you mean 'weight'"),
                ("--slice absent", "no column"),
                ("--drop label", "true labels"),
                ("--threshold-from a", "from itself"),
                ("--labels-file yes.csv", "yes.csv, line 2, column 'label': 'yes' is not a class"),
                ("--labels-file twice.csv", "duplicate id"),
                ("--labels-file inputs/wake-v1.csv", "share no id"),
                ("--labels-file yes.csv -o yes.csv", "yes.csv"),
                ("--drop score", "all that the model said"),
            ],
        ),
        ("binary.csv --weight seconds", [("--drop seconds", "needs the column")]),
        ("numbered.csv", [("--labels-file yes.csv", "no probabilities for it")]),
        ("numbered.csv --score prob_1 --positive 1", [("--positive 0", "speak for '1'")]),
        ("counts.csv --format confusion", [("--labels-file yes.csv", "table of counts")]),
        ("words.csv --multi-label", [("--unset multi-label", "a set of labels")]),
    ],
)
def test_what_cannot_be_amended_says_why_and_changes_nothing(cli, tables, recorded, refusals):
    Path("yes.csv").write_text("id,label\ns1/1,yes\n")
    Path("counts.csv").write_text(",0,1\n0,5,1\n1,2,6\n")
    Path("twice.csv").write_text("id,label\ns1/1,1\ns1/1,0\n")
    cli(f"record {recorded} --name a --json")
    before = Path("reporter.db").read_bytes()
    for change, cause in refusals:
        assert cause in cli(f"amend a {change}", status=2).err
    assert Path("reporter.db").read_bytes() == before


def test_a_threshold_from_another_run_is_not_turned_round_unasked(cli, wake):
    tuned = cli("amend wake/v1 --threshold far=5% --json").json["threshold"]
    assert cli("amend wake/v2 --threshold-from v1 --json").json["threshold"] == tuned
    assert "would now mean something else" in cli("amend wake/v2 --lower-is-positive", status=2).err
    assert cli("amend wake/v2 --lower-is-positive --threshold eer --json").json["threshold_from"] is None


def test_own_values_and_a_run_of_figures(cli, wake):
    Path("wake.onnx").write_bytes(b"weights")
    run = cli("amend wake/v1 --value latency_ms=12 --model wake.onnx --json").json
    assert (run["values"], run["run"]["provenance"]["model"]["size"]) == ({"latency_ms": 12}, 7)
    assert "measured from the samples" in cli("amend wake/v1 --value f1=0.9", status=2).err
    before = cli("record --name paper --value f1=0.17 --value size=3 --json").json
    run = cli("amend paper --value F1=0.71 --unset value.size --reason 'a typing error' --json").json
    assert (run["metrics"]["f1"]["value"], run["values"]) == (0.71, {})
    assert "f1 changed from “0.17” to “0.71”; size removed" in warnings(run)["amended"]
    assert "a typing error" in cli("compare paper wake/v2").err
    for change, cause in (
        ("--value f1=71", "71%"),
        ("--threshold 1", "only figures"),
        ("--unset value", "left"),
    ):
        assert cause in cli(f"amend paper {change}", status=2).err
    assert cli("amend paper --undo --json").json == before


def test_in_python(wake, clips):
    archive = Archive()
    listing = archive.amend(["wake/v1", "wake/v2"], labels_file=clips[["id", "label"]], reason="silent")
    assert listing.to_dict()["kind"] == "list"
    archive.amend("wake/v1", lower_is_positive=True, params={"seed": 1}, unset="param.lr", tags="odd")
    run = archive.amend("wake/v1", lower_is_positive=False).to_dict()
    assert (run["lower_is_positive"], run["run"]["params"]) == (False, {"seed": 1})
    assert archive.samples("wake/v1").label.tolist() == clips.label.tolist()
    outputs = clips.drop(columns="label")
    direct = archive.record(outputs, labels_file=clips[["id", "label"]]).to_dict()
    assert direct["confusion"] == run["confusion"]
    with pytest.raises(InputError, match="no option 'treshold'"):
        archive.amend("wake/v1", treshold=0.4)


def remarks(cli, archive="reporter.db"):
    run = cli("show v1 --json --archive", archive).json["run"]
    return run["note"], run["tags"]


def test_an_undo_takes_back_only_what_the_amendment_changed(cli):
    cli("record inputs/tied-scores.csv --name v1 --note first --tag old --tag dropped")
    cli("amend v1 --note amended --tag 'a, b'")
    cli("edit v1 --note later --tag a --untag dropped")
    cli("amend v1 --undo")
    assert remarks(cli) == ("later", ["old", "a"])
    cli("amend v1 --unset note --unset tag")
    cli("edit v1 --tag new")
    cli("amend v1 --undo")
    assert remarks(cli) == ("later", ["old", "a", "new"])


def test_an_undo_reaches_the_backup_and_a_restored_run_brings_nothing_else(cli):
    cli("record inputs/tied-scores.csv --experiment w --name v0")
    cli("record inputs/wake-v1.csv --experiment w --name v1")
    before = cli("show v1 --json").json
    Path("corrected.csv").write_text("id,label\nclip-0000,0\nclip-0002,1\n")
    cli("amend v1 --labels-file corrected.csv --tag corrected --note why")
    assert "Added w/v0.\nAdded w/v1." in cli("copy --to backup.db").err
    cli("copy --to stale.db")
    cli("edit v1 --tag kept --archive backup.db")
    cli("amend v1 --undo")
    assert "Updated w/v1" in cli("copy --to backup.db").err
    assert remarks(cli, "backup.db") == (None, ["kept"])
    for backup in ("backup.db", "stale.db"):
        cli("delete v0 --yes")
        assert cli(f"copy --archive {backup} --to reporter.db").err.startswith("Added w/v0.\nRuns copied: 1.")
        assert cli("show v1 --json").json == before


def test_copy_takes_runs_and_experiments(cli, wake):
    cli("record inputs/tied-scores.csv --experiment other --name a")
    assert "Did you mean" in cli("copy wake/v3 --to part.db", status=2).err
    assert not Path("part.db").exists()
    assert cli("copy v2 other --to part.db").err.startswith("Added wake/v2.\nAdded other/a.\nRuns copied: 2.")
