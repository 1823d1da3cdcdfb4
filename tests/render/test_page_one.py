"""Page one answers by itself, in words that need no statistics and no terminal."""

import html
import re
from email import message_from_bytes, policy
from pathlib import Path

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import reporter
from reporter.model.notice import Notice
from reporter.render.words import Words

TYPED = re.compile(
    r"(?<![\w-])--[a-z]|reporter (amend|check|export|rank|record|serve|show|verify)|reporter\.toml|@latest"
)


def text_of(page):
    markup = re.sub(r"<(style|script)\b.*?</\1>", "", Path(page).read_text(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def front_of(page):
    """The labels of the large numbers, and the first curve."""
    text = Path(page).read_text()
    return re.findall(r"<div><span>([^<]*)</span><b", text), re.search(r'id="figure-(\w+)"', text)[1]


@pytest.mark.parametrize(
    ("line", "first", "curve"),
    [
        ("inputs/wake-v1.csv", ["Accuracy", "Precision"], "error_rates"),
        ("inputs/wake-v1.csv --duration seconds", ["Miss rate", "False alarms per hour"], "per_hour"),
        (
            "inputs/kaldi-scores.txt --format kaldi --labels-file inputs/kaldi-trials.txt",
            ["Equal error rate", "minDCF"],
            "trade_off",
        ),
    ],
)
def test_the_numbers_and_the_chart_follow_the_kind_of_test_set(cli, line, first, curve):
    cli(f"record {line} -o r.html")
    labels, figure = front_of("r.html")
    assert (labels[:2], figure) == (first, curve)


def test_rare_positives_lead_with_precision_and_recall_and_no_accuracy():
    report = reporter.evaluate([1] * 5 + [0] * 95, scores=[0.9] * 4 + [0.1] + [0.6] * 4 + [0.2] * 91)
    assert front_of(report.save("r.html")) == (["Precision", "Recall", "F1"], "precision_recall")


def test_targets_are_met_unproven_or_missed(cli):
    found = cli("record inputs/wake-v1.csv --name first --json").json["metrics"]["far"]
    rules = ["frr <= 50%", f"far <= {(found['value'] + found['high']) / 2}", "recall[noise=*] >= 99.9%"]
    Path("reporter.toml").write_text(f"[experiments.default.check]\nrequire = {rules}\n")
    targets = cli("record inputs/wake-v1.csv --name again --tag x --param a=1 --json -o r.html --brief").json[
        "targets"
    ]
    assert [(each["passed"], each["proven"]) for each in targets[:3]] == [
        (True, True),
        (True, False),
        (False, False),
    ]
    text = text_of("r.html")
    assert "again misses 1 of its 3 targets" in text and "Do not ship it as it is." in text
    assert re.search(
        "Missed Recall at least 99.9% everywhere.*Met, not yet proven False.*Met Miss rate at most 50%", text
    )
    assert cli("show first --json").json["targets"] == targets


@pytest.mark.parametrize("line", ["report v2", "compare v1 v2", "rank wake", "history wake"])
def test_a_brief_report_has_the_message_and_the_next_step_and_no_jargon(cli, wake, line):
    cli(f"{line} --brief --message 'For <b>Friday' -o r.html -o r.md")
    text = text_of("r.html")
    assert "For <b>Friday" in text and "What to do next" in text and "Friday" in Path("r.md").read_text()
    assert not re.search(
        r"SHA-256|jackknife|McNemar|Wilson|\bp\b|What the terms mean|[Ff]alse accept|trigger", text
    )


def test_a_crowded_brief_fits_one_sheet_and_its_mail_opens_with_the_message(cli, pdf_pages):
    for name, file in (("a" * 90, "wake-v1"), ("b" * 90, "wake-v2-trimmed")):
        cli(f"record inputs/{file}.csv --name {name} --slice noise --note '{'A long note. ' * 30}'")
    cli(f"compare @previous @latest --brief --message '{'Please read this. ' * 30}' -o r.pdf -o r.eml")
    (page,) = pdf_pages("r.pdf")
    assert "A long note." in page and "What to do" in page
    mail = message_from_bytes(Path("r.eml").read_bytes(), policy=policy.default)
    assert mail.get_body(["plain"]).get_content().startswith("Please read this.")


def test_names_reach_the_page_and_not_the_json(cli, wake):
    Path("reporter.toml").write_text(
        '[names]\nnoise = "background"\n"noise=music" = "the radio on"\nf1 = "our score"\n'
        '[names.zh]\n"noise=music" = "播放音乐"\n'
    )
    found = cli("compare v1 v2 --json -o en.html").json
    cli("compare v1 v2 --lang zh -o zh.html")
    assert (found["primary"], found["regressions"][0]["where"]) == ("f1", "noise=music")
    text = text_of("en.html")
    assert "With the radio on, misses rose" in text and "Our score" in text and "noise" not in text
    assert "播放音乐" in text_of("zh.html")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("vocabulary", [None, "wake-word"])
def test_only_hints_say_what_to_type(language, vocabulary):
    entries = Words(language, vocabulary).entries
    hints = {key for key in entries if "hint" in key.split(".")[:3] and not key.startswith("served.")}
    assert [key for key in entries.keys() - hints if TYPED.search(entries[key])] == []
    assert [key for key in hints if key.replace("hint.", "", 1) not in entries] == []


def test_what_to_type_is_for_the_terminal(cli):
    cli("record inputs/wake-v1.csv --name a --threshold 0.4")
    cli("record inputs/wake-v2.csv --name b --threshold eer")
    told = cli("compare a b -o c.html -o c.md")
    assert "reporter export --errors" in told.out and "--threshold sets one rule for both" in told.err
    cli("report b -o r.html")
    assert not TYPED.search(text_of("c.html") + text_of("r.html") + Path("c.md").read_text())


def test_record_prints_a_few_lines_and_its_warning_last(cli):
    told = cli("record inputs/wake-v1.csv --slice noise --threshold eer -o r.md")
    assert len(told.out.splitlines()) < 10 and "Recall" in told.out
    assert told.err.splitlines()[-1].startswith("Warning:")


def test_the_list_of_runs_is_written_as_a_table(cli, wake):
    cli("record --experiment wake --name =paper --value f1=0.7 --tag a --tag b")
    cli("list wake -o runs.csv -o runs.xlsx -o runs.md")
    assert pd.read_csv("runs.csv")["name"].tolist() == ["v1", "v2", "'=paper"]
    sheet = CalamineWorkbook.from_path("runs.xlsx").get_sheet_by_index(0).to_python()
    paper = dict(zip(sheet[0], sheet[-1], strict=True))
    assert (paper["name"], paper["f1"], paper["far"]) == ("=paper", 0.7, "")
    assert "wake/v2" in Path("runs.md").read_text()


def test_slices_have_false_accepts_an_hour_and_chinese_operating_points_have_words(cli):
    cli("record inputs/wake-v1.csv --duration seconds --slice noise --lang zh -o r.md")
    slices, operating = Path("r.md").read_text().split("按 noise 分组的结果")[1].split("可选工作点")
    assert "每小时误报次数" in slices
    assert "误报率 ≤ 1%" in operating and not re.search("FAR|FRR", operating)


def test_a_page_gives_a_problem_without_its_command():
    notice = Notice(
        "experiment_unread", {"experiment": "e", "problem": "It is damaged. See `reporter verify`."}
    )
    assert Words().notice(notice).endswith("It is damaged.")
    assert Words().with_hints().notice(notice).endswith("See `reporter verify`.")


def answers(report):
    return dict(re.findall(r"^- ([A-Z][a-z ]+): \*\*(.*)$", report.save("r.md").read_text(), re.MULTILINE))


def answering(errors, rows=400):
    labels = [0, 1] * (rows // 2)
    predictions = [1 - label for label in labels[:errors]] + labels[errors:]
    return pd.DataFrame(
        {"id": [f"{rows}-{row}" for row in range(rows)], "label": labels, "prediction": predictions}
    )


def test_a_history_that_is_held_back_names_the_check_that_fails():
    archive = reporter.Archive()
    for name, errors, rows in (("a", 4, 300), ("b", 90, 300), ("c", 90, 400), ("d", 4, 400)):
        archive.record(answering(errors, rows), name=name, dataset="car" if rows == 300 else "home")
    assert answers(archive.history("default"))["No harm"] == (
        "No**. On the test set car: b is clearly worse than a."
    )


def test_a_baseline_that_joins_the_chosen_runs_is_announced():
    archive = reporter.Archive()
    for name, errors in {"old": 4, "v1": 40, "v2": 30}.items():
        archive.record(answering(errors), name=name, tags=[name[0]])
    archive.edit("old", baseline=True)
    assert "old is the marked baseline" in str(archive.history("default", last=2))
    assert "The baseline, old, was not among the runs chosen" in str(archive.rank("default", tags="v"))
    assert "baseline" not in " ".join(archive.history("default").warnings + archive.rank("default").warnings)


def test_a_check_that_cannot_be_made_is_unknown_and_no_failure():
    archive = reporter.Archive()
    for name, f1 in {"a": 0.8, "b": 0.9}.items():
        archive.record(name=name, values={"f1": f1})
    found = answers(archive.compare("a", "b"))
    assert found["No harm"].startswith("Unknown") and found["Same test"].startswith("Unknown")
