"""Trends over runs."""

from pytest import approx

from reporter.analysis.history import build_history
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.test_sets import number_versions
from reporter.analysis.listing import ListedRun, ranked
from reporter.model.estimate import OVERALL, Estimate, PartMetrics
from tests.analysis.builders import make_run


def entry(name, f1, far=0.1, **settings):
    metrics = {"f1": Estimate(f1), "far": Estimate(far), "eer": Estimate(far), "auc": Estimate(0.9)}
    return ListedRun(
        make_run(name, **settings), {OVERALL: PartMetrics(10, metrics, settings.get("threshold"))}
    )


def history_of(*entries, metric=None):
    runs = [entry.run for entry in entries]
    test_sets = dict(zip((run.name for run in runs), number_versions(runs), strict=True))
    return build_history(entries, test_sets, None, Context(metric))


def test_a_new_test_set_breaks_the_trend():
    history = history_of(entry("a", 0.9, test_set="old"), entry("b", 0.7), entry("c", 0.8), entry("d", 0.6))
    assert [step.delta for step in history.steps] == approx([None, None, 0.1, -0.2])
    assert [step.new_test_set for step in history.steps] == [False, True, False, False]
    assert history.best.run.name == "c"
    assert [notice.code for notice in history.notices] == ["test_set_changed"]
    assert [run.name for run in history.runs_to_draw()] == ["b", "c", "d"]


def test_ranking_knows_the_direction_and_puts_undefined_values_last():
    entries = [entry("a", None, 0.1), entry("b", 0.5, 0.3), entry("c", 0.5, 0.2)]
    assert [each.run.name for each in ranked(entries, "f1")] == ["c", "b", "a"]
    assert [each.run.name for each in ranked(entries, "far")] == ["a", "c", "b"]


def test_the_trend_follows_the_rule_that_the_runs_share():
    assert history_of(entry("a", 0.5, threshold="eer"), entry("b", 0.5, threshold="eer")).primary == "eer"
    mixed = history_of(entry("a", 0.5, threshold="eer"), entry("b", 0.5))
    assert (mixed.primary, mixed.notices[0].code) == ("f1", "history_rules_differ")


def test_a_step_names_the_parameters_that_changed():
    history = history_of(
        entry("a", 0.5, params={"lr": 1, "seed": 0}), entry("b", 0.5, params={"lr": 2, "seed": 0})
    )
    assert history.steps[1].changed_params == {"lr": (1, 2)}


def test_no_run_is_best_when_none_has_the_metric():
    assert history_of(entry("a", None)).best is None
