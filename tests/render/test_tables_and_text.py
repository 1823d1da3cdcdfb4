"""What tables and sentences show of users' data."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.render import pdf
from reporter.render.words import Words
from reporter.report import rendition_of


def html_of(report):
    return report.save("r.html").read_text()


def section(html, title):
    return html.split(f">{title}</h2>")[1].split("</section>")[0]


def test_a_long_text_is_read_from_its_start_and_a_path_keeps_both_ends():
    sentence = "please call me back about the invoice that you sent last week, as its amount is wrong " * 4
    frame = pd.DataFrame({"label": [0, 1] * 3, "score": [0.9, 0.1] * 3, "text": sentence})
    frame["clip"] = f"/first/{'folder/' * 20}last.wav"
    errors = section(html_of(reporter.Archive().record(frame)), "Most confident errors")
    assert sentence[:180] in errors and re.search(r">/first/\S+…\S+/last.wav<", errors)


def test_a_trial_names_each_recording_once_and_whole():
    trials = [f"id1027{n}/x6uYqmx31kE/00001.wav id1030{n}/ize_eiCFEg0/00003.wav" for n in range(4)]
    Path("trials.txt").write_text("".join(f"{n % 2} {trial}\n" for n, trial in enumerate(trials)))
    Path("scores.txt").write_text("".join(f"{n / 10} {trial}\n" for n, trial in enumerate(trials)))
    report = reporter.Archive().record(
        "scores.txt", format="voxceleb", labels_file="trials.txt", threshold=0.05
    )
    errors = section(html_of(report), "Most confident errors")
    assert [errors.count(path) for path in trials[2].split()] == [1, 1] and "…" not in errors


def test_the_axis_of_a_slice_table_holds_every_slice():
    right = np.r_[np.arange(500) >= 5, np.arange(500) >= 200]
    labels = np.array(["a", "b", "c", "d"] * 250)
    frame = pd.DataFrame({"label": labels, "prediction": np.where(right, labels, np.roll(labels, 1))})
    frame["light"] = np.repeat(["bright", "dim"], 500)
    table = section(html_of(reporter.Archive().record(frame, slices="light")), "Results by light")
    low, high = map(float, re.search(r"<span>([\d.]+)%</span><span>([\d.]+)%", table).groups())
    assert low < 60 and high > 99


def test_a_colour_means_one_thing(cli, wake):
    cli("compare v1 v2 -o c.html")
    shaded = r"background:#(\w{6})[^>]*><small>(\w+)</small>.*?<small>(.*?)</small>"
    hues = {}
    for colour, cell, word in re.findall(shaded, Path("c.html").read_text()):
        meaning = word if word.isalpha() else "right" if cell[0] == "T" else "wrong"
        hues.setdefault(meaning, set()).add("rgb"[np.argmax(list(bytes.fromhex(colour)))])
    assert hues == {"right": {"b"}, "wrong": {"r"}, "better": {"g"}}


def test_a_file_is_not_called_the_test_set(cli):
    cli("record inputs/wake-v1.csv --name a -o a.md")
    cli("record inputs/wake-v1.csv --name b --dataset kitchen -o b.md")
    assert "Test set" not in Path("a.md").read_text() and "wake-v1.csv" in Path("a.md").read_text()
    assert re.search("Test set.{1,4}kitchen", Path("b.md").read_text())


@pytest.mark.parametrize(("varies", "lines"), [(False, 1), (True, 4)])
def test_many_files_give_one_warning_once_and_the_json_has_each(cli, varies, lines):
    names = [f"f{number:02}.csv" for number in range(15)]
    for number, name in enumerate(names):
        Path(name).write_text(f"label,score\n1,0.9\n0,0.{number + 10}\n" + "1,oops\n" * (1 + number * varies))
    said = cli(f"record {' '.join(names)} --skip-invalid -o r.json").err
    assert said.count("Warning") == lines and "more runs" in said
    assert Path("r.json").read_text().count("skipped_rows") == 15


def test_no_report_spells_out_the_places_that_it_is_about(inputs, monkeypatch):
    archive = reporter.Archive()
    for name in ("v1", "v2"):
        frame = pd.read_csv(inputs / f"wake-{name}.csv").replace({"music": "车内"})
        archive.record(frame, experiment="named", name=name, slices="noise")
        archive.record(frame, experiment="searched", name=name)
    monkeypatch.setattr(pdf, "convert", lambda html: (b"", set(html) & set("车内")))
    reports = [archive.digest(), archive.check("named/v2", require="f1 > 0")]
    for experiment in ("named", "searched"):
        old, new = f"{experiment}/v1", f"{experiment}/v2"
        reports += [archive.report(new), archive.compare(old, new), archive.history(experiment)]
        reports.append(archive.rank(experiment, baseline="v1"))
    for report in reports:
        with pytest.raises(reporter.OutputError, match="fonts-noto-cjk"):
            report.save("r.pdf")


def test_chinese_sets_a_latin_metric_apart_and_no_other():
    words = Words("zh")
    titles = [words("rank.by_test_set", metric=words.short(key)) for key in ("f1", "accuracy")]
    assert titles == ["各测试集上的 F1 分数", "各测试集上的准确率"]
    assert words("history.stands", run="v1", metric=words.short("macro_f1"), value="90%").count("F1 为") == 1


@pytest.mark.parametrize(("broken", "kind"), [(1, "missed"), (0, "added")])
def test_the_row_of_a_weak_spot_or_a_regression_stands_for_the_errors_that_it_counts(broken, kind):
    frame = pd.DataFrame({"id": range(800), "label": [0, 1] * 400, "noise": ["music"] * 200 + ["none"] * 600})
    frame["prediction"] = frame["label"]
    archive = reporter.Archive()
    archive.record(frame, name="v1", slices="noise")
    frame.loc[(frame["id"] < 160) & (frame["label"] == broken), "prediction"] = 1 - broken
    frame.loc[[190, 191], "prediction"] = 1, 0
    run = rendition_of(archive.record(frame, name="v2", slices="noise")).view.evidence
    comparison = rendition_of(archive.compare("v1", "v2")).view.evidence
    for table in (run.spots_table(), run.sources_table(), comparison.regressions_table()):
        (target,) = (row[0].target for row in table.rows if "music" in row[0].text)
        assert target.where == (("noise", "music"),)
        assert {name: getattr(target, name) for name in ("missed", "added") if getattr(target, name)} == {
            kind: "1"
        }
