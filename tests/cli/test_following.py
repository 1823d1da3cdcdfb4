"""History, the digest and the site's index say what `compare` says."""

import re
from email import message_from_bytes, policy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.store.store import Store
from tests.store.builders import execute


def outputs(accuracy, seed=0, rows=600):
    labels = np.arange(rows) % 2
    wrong = np.random.default_rng(seed).random(rows) > accuracy
    return pd.DataFrame({"id": range(rows), "label": labels, "prediction": labels ^ wrong})


def record(name, accuracy, seed=0, experiment="e", **options):
    return reporter.Archive().record(outputs(accuracy, seed), experiment=experiment, name=name, **options)


def said(report):
    return " ".join(str(report).split())


def test_a_history_gives_the_verdicts_of_compare(cli, wake):
    cli("record inputs/wake-v1.csv --experiment wake --name v0 --date 2025-01-01 --threshold 0.9")
    cli("edit v0 --baseline")
    history = cli("history wake --json").json
    for key, other in (("against_previous", "v1"), ("against_baseline", "v0")):
        compared, told = cli(f"compare {other} v2 --json").json, history[key]
        assert told["run"] == compared["baseline"]
        assert all(told[name] == compared[name] for name in ("primary", "verdict", "ship", "regressions"))
        assert all(told[name] == compared["deltas"]["f1"][name] for name in ("delta", "low", "high", "p"))
    text = said(reporter.Archive().history("wake"))
    assert "v2 is better than the previous run, v1" in text and "with noise = music, misses rose" in text


def test_a_lucky_lead_is_called_a_tie():
    for seed in (1, 2):
        record(f"s{seed}", 0.85, seed)
    history = reporter.Archive().history("e")
    assert history.to_dict()["against_previous"]["verdict"] == "inconclusive"
    assert len(history.to_dict()["tied_with_best"]) == 1 and "is a tie" in said(history)
    record("better", 0.97)
    assert "is the best run on this test set, clearly ahead" in said(reporter.Archive().history("e"))


def test_named_test_sets_take_turns():
    for name, accuracy, dataset in (("a", 0.8, "quiet"), ("b", 0.6, "car"), ("c", 0.95, "Quiet")):
        record(name, accuracy, dataset=dataset)
    history = reporter.Archive().history("e").to_dict()
    assert [(run["previous"], run["new_test_set"]) for run in history["runs"]] == [
        (None, False),
        (None, True),
        ("a", True),
    ]
    assert history["runs"][2]["delta"] == history["against_previous"]["delta"] > 0
    record("unnamed", 0.9)
    assert reporter.Archive().history("e").to_dict()["against_previous"] is None


def test_a_history_compares_a_few_pairs_and_shows_every_run(monkeypatch):
    for number in range(16):
        frame = outputs(0.85, number, 100).assign(room=["hall", "car", "lab", "shop"] * 25)
        reporter.Archive().record(frame, name=f"run{number}", slices="room")
    read, samples = [], Store.samples
    monkeypatch.setattr(Store, "samples", lambda store, run: read.append(run.name) or samples(store, run))
    page = reporter.Archive().history("default").save("h.html").read_text()
    assert len(set(read)) <= 4
    # In the trend, the table of runs and both heat maps.
    assert all(len(re.findall(rf">run{number}\b", page)) >= 4 for number in range(16))


def test_an_error_rate_comes_with_its_budget(cli, wake):
    assert "miss rate at a false alarm rate ≤ 5% is" in cli("history wake --threshold far=5%").out


def test_a_metric_without_a_test_still_has_a_history(cli, wake):
    history = cli("history wake --metric ece --json").json
    assert (history["primary"], history["against_previous"]["primary"]) == ("ece", "f1")


def test_the_digest_puts_trouble_first_and_counts_it_in_the_subject(cli, wake, pdf_pages):
    record("old", 0.8, experiment="dormant", date="2020-01-01")
    for experiment, accuracies in (("gain", (0.8, 0.95)), ("level", (0.8, 0.8)), ("young", (0.8,))):
        for number, accuracy in enumerate(accuracies):
            record(f"v{number}", accuracy, number, experiment)
    digest = cli("digest --since 2026-01-01 --json -o d.eml -o d.pdf").json
    assert [(news["experiment"], news["status"], news["verdict"]) for news in digest["experiments"]] == [
        ("wake", "regression", "better"),
        ("gain", "better", "better"),
        ("level", "inconclusive", "inconclusive"),
        ("young", "first", None),
    ]
    assert digest["quiet"] == ["dormant"]
    draft = message_from_bytes(Path("d.eml").read_bytes(), policy=policy.default)
    assert draft["Subject"] == "4 experiments: 1 better, 1 regression"
    (page,) = pdf_pages("d.pdf")
    assert "noise = music" in page and "noise = music" in draft.get_body(["plain"]).get_content()
    report = reporter.Archive().digest(since="2026-01-01")
    assert report.to_frame()["new_runs"].tolist() == [2, 2, 2, 1]
    assert "4 个实验：1 个提升，1 个退步" in report.save("d.md", lang="zh").read_text()


def test_a_loss_in_the_middle_of_the_period_is_not_hidden():
    record("before", 0.95, date="2020-01-01")
    for seed in (1, 2):
        record(f"night{seed}", 0.8, seed)
    (news,) = reporter.Archive().digest().to_dict()["experiments"]
    assert (news["verdict"], news["status"], news["new_runs"]) == ("inconclusive", "regression", 2)
    assert news["against_start"]["run"]["name"] == "before"


def test_a_loss_on_another_test_set_is_not_hidden():
    for name, accuracy, dataset in zip("abcd", (0.9, 0.8, 0.7, 0.95), ("car", "quiet") * 2, strict=True):
        record(name, accuracy, dataset=dataset)
    digest = reporter.Archive().digest()
    (news,) = digest.to_dict()["experiments"]
    assert (news["verdict"], news["status"], news["new_runs"]) == ("better", "regression", 4)
    assert "On the test set car, c is worse than the previous run, a" in digest.save("d.md").read_text()


def test_a_gain_that_would_not_ship_is_never_plain_better(cli):
    for budget in (1, 3):
        cli(f"record inputs/wake-v1.csv --name far{budget} --threshold far={budget}%")
    assert cli("compare far1 far3 --json").json["verdict"] == "better"
    (news,) = cli("digest --json").json["experiments"]
    assert news["status"] != "better" and "looser_budget" in news["ship"]["blockers"]
    cli("site -o site")
    assert "but the gain is in doubt" in Path("site/index.html").read_text()
    for line in ("digest", "history default"):
        cli(f"{line} -o r.md")
        assert "allowed more errors" in Path("r.md").read_text()


@pytest.mark.parametrize(("lang", "words"), [("en", "Nothing new since"), ("zh", "没有新评测")])
def test_a_digest_says_when_nothing_is_new(lang, words):
    record("old", 0.8, date="2020-01-01")
    digest = reporter.Archive().digest()
    assert digest.to_dict()["experiments"] == [] and digest.to_frame().empty
    assert words in digest.save("d.html", lang=lang).read_text()


def test_one_damaged_experiment_does_not_hold_back_the_digest(cli, wake):
    record("v1", 0.8), record("v2", 0.95)
    execute("reporter.db", "DELETE FROM sample_chunks WHERE run_id = 1")
    digest = cli("digest --since 2026-01-01 --json").json
    assert [news["status"] for news in digest["experiments"]] == ["better", "untested"]
    assert "wake/v1" in digest["warnings"][0]["message"]


def test_the_index_links_each_verdict_to_its_comparison(cli, wake):
    cli("record inputs/wake-v2.csv --experiment wake --name v3 --date 2026-04-01")
    cli("edit v1 --baseline")
    cli("site -o site")
    links = {
        text: link
        for link, text in re.findall('<a href="(.*?)">(.*?)</a>', Path("site/index.html").read_text())
    }
    assert "v3 against v2: too close" in Path("site", links["inconclusive against v2"]).read_text()
    assert "v3 is better than v1" in Path("site", links["better than v1, 1 regression"]).read_text()


@pytest.mark.parametrize(
    ("first", "second", "is_luck"),
    [
        ({"lr": 1, "seed": 1}, {"lr": 1, "seed": 2}, True),
        ({"train.randomSeed": 1, "random_state": 1}, {"train.randomSeed": 2, "random_state": 2}, True),
        ({"lr": 1, "seed": 1}, {"lr": 2, "seed": 2}, False),
        ({"seed_words": 10}, {"seed_words": 20}, False),
        ({}, {"seed": 2}, False),
    ],
)
def test_runs_that_differ_only_in_a_seed_are_said_to_differ_by_luck(first, second, is_luck):
    record("a", 0.8, params=first), record("b", 0.9, params=second)
    for report in (reporter.Archive().compare("a", "b"), reporter.Archive().history("e")):
        assert ("luck of training" in said(report)) == is_luck


def test_a_best_score_that_a_fair_test_reverses_is_not_called_ahead():
    archive, noise = reporter.Archive(), np.random.default_rng(0).normal(size=(2, 1000))
    labels = np.arange(1000) % 2
    for name, offsets, gap, prior in (("good", noise[0], 2.2, 0.01), ("poor", noise[1], 1.2, 0.5)):
        frame = pd.DataFrame({"label": labels, "score": gap * labels + offsets})
        archive.record(frame, experiment="e", name=name, p_target=prior)
    history = archive.history("e", metric="min_dcf")
    found = history.to_dict()
    assert (found["best"], found["against_previous"]["verdict"]) == ("poor", "worse")
    assert "clearly ahead" not in said(history) and "--p-target applies one value" in said(history)


def test_a_run_alone_on_its_test_set_is_neither_best_nor_called_no_worse():
    record("good", 0.95, dataset="clean")
    record("poor", 0.6, dataset="noisy")
    assert "(best)" not in said(reporter.Archive().history("e"))
    assert "nothing shows whether it is better or worse" in said(reporter.Archive().digest())


def test_a_digest_sets_figures_beside_the_run_before_as_a_history_does():
    record("measured", 0.95)
    archive = reporter.Archive()
    archive.record(experiment="e", name="vendor", values={"f1": 0.3})
    for report in (archive.history("e"), archive.digest()):
        assert "no verdict on vendor against the previous run, measured" in said(report)
