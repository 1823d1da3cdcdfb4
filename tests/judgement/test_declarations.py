"""What is not declared harmless blocks, and whatever blocks can be said in every report."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from string import Formatter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import reporter
from reporter.analysis.gate import check_run
from reporter.analysis.judgement.blockers import BLOCKERS, Objection
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.judgement.judge import judge
from reporter.analysis.rules import GateRules
from reporter.model import criteria
from reporter.model.doubts import IS_DOUBT
from reporter.model.notice import Notice
from reporter.options import NUMBER, RECORD, SWITCH, TOGGLE, WHOLE
from reporter.render.words import Words
from reporter.report import Report, rendition_of
from tests.analysis.builders import make_run, make_samples, two_detectors

# Notices about several runs, or about a report. No single run carries one, so none can be its doubt.
OF_REPORTS = """
    amended_earlier amended_together checked_as_reported classes_differ datasets_differ experiment_unread
    groups_differ labels_unmatched metric_pinned only_the_seed pair_untested paired_by_row primary_untested
    required_without_weights rows_reordered runs_damaged same_run samples_left_out sampling_in_one_run
    slice_in_one_run slices_under_each sorted_without_direction test_set_changed threshold_rules_differ
    only_the_threshold thresholds_refitted traded_errors weights_differ windows_differ
"""


def test_every_notice_says_whether_it_is_a_doubt():
    codes = {key.split(".")[1].removesuffix("_one") for key in Words().entries if key.startswith("notice.")}
    of_runs = {code for code in codes if not code.startswith(("rank_", "history_", "unpaired_"))}
    assert of_runs - set(OF_REPORTS.split()) - IS_DOUBT.keys() == set()


def clear_gain(old, new):
    labels, before, after = two_detectors(600, separations=(1, 3))
    samples = (make_samples(labels, scores, ids=range(600)) for scores in (before, after))
    return judge(*zip((old, new), samples, strict=True), Context()).decision.blockers


def test_a_notice_that_says_nothing_blocks():
    run = make_run()
    assert clear_gain(run, run) == []
    assert clear_gain(run, replace(run, source=replace(run.source, notices=(Notice("new"),)))) == ["doubts"]


def test_a_criterion_that_says_nothing_blocks(monkeypatch):
    @dataclass(frozen=True)
    class Extended(criteria.Criteria):
        leniency: float = 0.0

    monkeypatch.setattr(criteria, "Criteria", Extended)
    old, new = (replace(make_run(), criteria=Extended(positive="1", leniency=each)) for each in (0, 1))
    assert clear_gain(old, old) == []
    assert clear_gain(old, new) == ["criteria_differ"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_blocker_is_said_in_every_report(team, language):
    team.pair(*team.detectors(2, 3, rows=300))
    words = Words(language)
    comparison, ranking, history, digest = (
        rendition_of(report)
        for report in (
            team.archive.compare("a", "b"),
            team.archive.rank("e"),
            team.archive.history("e"),
            team.archive.digest(),
        )
    )
    facts = {"count": 2, "tries": 2, "before": 1, "after": 2} | dict.fromkeys(
        ("run", "runs", "column", "names", "code"), "x"
    )
    for code, blocker in BLOCKERS.items():
        decision = ShipDecision.of([Objection(code, facts)])
        judgement = replace(comparison.result, decision=decision)
        check = check_run(GateRules(), judgement.comparison.candidate.run, judgement, decision)
        judged = replace(history.result, against_previous=judgement.conclusion)
        update = replace(digest.result.updates[0], history=judged)
        results = [judgement, check, replace(ranking.result, decision=decision)]
        sentence = max((text for text, *_ in Formatter().parse(words.entries[f"blocker.{code}"])), key=len)
        for result in (*results, judged, replace(digest.result, updates=[update])):
            rendition = rendition_of(
                Report(replace(comparison, result=result)).worded(lang=language, brief=True)
            )
            text = rendition.render(".md").decode().replace("\\", "")
            assert words("step.better", old="a", new="b") not in text
            # A history tells the verdict and the regressions in sentences of their own.
            is_told_otherwise = code in {"worse", "inconclusive", "untested", "reported", "harm_unknown"}
            is_told_otherwise |= code.endswith("regressions")
            assert sentence.strip() in text or (is_told_otherwise and not any(result is r for r in results))
        assert judged.status != "better" and not decision.recommended
        if blocker.check in ("sound", "like_for_like"):
            assert not check.passed


ROWS = 240
# Values for the options that take a text. Any other option joins by its kind.
TEXTS = {
    "show": ["id"],
    "threshold": ["eer", "f1", "far=5%", "far=30%", "frr=5%", "fa_per_hour=40", "cost", "precision=80%"],
    "costs": ["miss=50", "false_accept=9", "cat:dog=20"],
    "prevalence": ["1%", "60%"],
    "slices": ["room"],
    "groups": ["who", "room"],
    "weight": ["mass"],
    "duration": ["length"],
    "dataset": ["one", "other"],
    "group_pattern": [r"\d"],
    "drop": ["room", "who"],
    "as_is": ["low_auc", "threshold_outside"],
}
BY_KIND = [(SWITCH, [True]), (TOGGLE, [False]), (NUMBER, [0.01, 0.4, 3]), (WHOLE, [1, 5])]


def answers(kind, random):
    """One model's, and the options without which they would be another kind of run."""
    labels, noise = random.integers(3, size=ROWS), random.normal(size=(ROWS, 3))
    odds = noise + 2 * (np.eye(3)[labels] - 0.6)
    names, is_one = np.array(["cat", "dog", "fox"]), (labels == 1).astype(int)
    said = np.where(random.random(ROWS) < 0.2, "cannot say", names[odds.argmax(axis=1)])
    columns, options = {
        "scores": ({"label": is_one, "score": expit(odds[:, 1])}, {}),
        "logits": ({"label": is_one, "score": odds[:, 1]}, {}),
        "answers": ({"label": names[labels], "prediction": said}, {"positive": "dog"}),
        "classes": ({"label": names[labels], **dict(zip("p_" + names, softmax(odds, 1).T, strict=True))}, {}),
        "labels": (
            dict(zip("label_" + names, np.eye(3, dtype=int)[labels].T, strict=True))
            | dict(zip("score_" + names, expit(odds).T, strict=True)),
            {"multi_label": True},
        ),
        "stream": (
            {"label": is_one, "frames": [[top, 0.0, top] for top in expit(odds[:, 1])]},
            {"frames": "frames"},
        ),
    }[kind]
    kept = {"room": random.integers(4, size=ROWS), "who": random.integers(30, size=ROWS)}
    kept |= {"mass": np.where(odds.argmax(axis=1) == labels, 9, 1), "length": random.uniform(5, 9, ROWS)}
    return pd.DataFrame({"id": range(ROWS), **columns, **kept}), options


def recorded(archive, name, frame, needed, random):
    """Under a few options, drawn until a set of them is accepted."""
    choices = {
        key: values for key, each in RECORD.items() for kind, values in BY_KIND if each.kind == kind
    } | TEXTS
    while True:
        keys = random.choice(sorted(choices), random.integers(4), replace=False)
        options = {str(key): choices[key][random.integers(len(choices[key]))] for key in keys} | needed
        with suppress(reporter.InputError):
            archive.record(frame, experiment="e", name=name, **options)
            return options


def test_every_criterion_is_among_the_options_drawn():
    kinds = [kind for kind, _ in BY_KIND]
    names = {each.name for each in fields(criteria.Criteria)} & RECORD.keys()
    assert {name for name in names - TEXTS.keys() if RECORD[name].kind not in kinds} == {
        "positive",
        "threshold_from",
    }


@pytest.mark.parametrize("kind", ["scores", "logits", "answers", "classes", "labels", "stream"])
def test_the_same_answers_under_any_options_never_ship(kind):
    random = np.random.default_rng(list(kind.encode()))
    frame, needed = answers(kind, random)
    # A search could only add objections.
    Path("reporter.toml").write_text("[experiments.e]\nsearch = false\n")
    for trial in range(4):
        archive = reporter.Archive(f"{trial}.db")
        options = [recorded(archive, name, frame, needed, random) for name in "ab"]
        try:
            ships = [archive.compare(*pair).to_dict()["ship"] for pair in ("ab", "ba")]
        except reporter.InputError:  # they are different kinds of run
            continue
        history = archive.history("e").to_dict()
        assert not any(ship["recommended"] for ship in ships), options
        assert not archive.rank("e", baseline="a").to_dict()["ship"]["recommended"], options
        assert archive.digest().to_dict()["experiments"][0]["status"] == history["status"] != "better", (
            options
        )
        assert history["against_previous"] is None or history["against_previous"]["ship"] == ships[0], options
        assert archive.check("b", baseline="a").to_dict()["ship"] == ships[0], options
