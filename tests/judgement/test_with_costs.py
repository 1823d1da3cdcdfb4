"""Prices settle the trade between errors, and hide nothing else."""

from pathlib import Path

import numpy as np

import reporter

NAMES = np.array(["cat", "dog", "fox", "owl"])


def erring(team, labels, rates, **columns):
    wrong = team.random.random(len(labels)) < rates
    return team.table(labels, prediction=np.where(wrong, 1 - labels, labels), **columns)


def test_a_class_that_is_given_up_is_a_regression(team):
    labels = team.random.choice(4, 1500, p=[0.31, 0.31, 0.31, 0.07])
    said = (np.where(team.random.random(1500) < rate, (labels + 1) % 3, labels) for rate in (0.25, 0.05))
    a, b = (team.table(NAMES[labels], prediction=NAMES[each]) for each in said)
    team.pair(a, b.assign(prediction=b["prediction"].replace("owl", "fox")), costs={"cat:dog": 2})
    assert team.compare()["ship"]["blockers"] == ["regressions"] and not team.gate()


def test_the_price_of_a_new_class_does_not_stop_a_comparison(team):
    labels = np.r_[np.arange(600) % 3, np.full(100, 3)]
    said = (np.where(team.random.random(700) < rate, (labels + 1) % 3, labels) for rate in (0.3, 0.05))
    a, b = (team.table(NAMES[labels], prediction=NAMES[each]) for each in said)
    team.record("a", a[:600])
    team.record("b", b, costs={"owl:cat": 5})
    assert team.compare()["ship"]["recommended"] and team.archive.rank("e").to_dict()["ship"]["recommended"]


def test_false_wakes_in_bursts_count_though_a_price_sees_only_recordings(team):
    def stream(caught, fired, times):
        frames = [[0.9 if row < caught else 0.1] for row in range(200)]
        frames += [np.where(np.arange(200) < (times if row < fired else 0), 0.9, 0.1) for row in range(100)]
        return team.table(
            np.repeat([1, 0], [200, 100]), frames=frames, duration=np.repeat([1, 200], [200, 100])
        )

    team.pair(stream(150, 20, 1), stream(195, 4, 200), frames="frames", refractory=1, costs={"miss": 5})
    assert not team.compare()["ship"]["recommended"] and not team.gate()


def test_targets_are_judged_at_the_prevalence_that_the_page_shows(team):
    Path("reporter.toml").write_text('[experiments.e.check]\nrequire = ["precision >= 80%"]\n')
    team.archive, (a, b) = reporter.Archive(), team.detectors(2, 3)
    team.record("a", a, prevalence="1%")
    team.record("b", b)
    assert team.compare()["ship"]["blockers"] == ["targets_missed"]


def test_a_tolerance_for_another_metric_hides_no_rise_in_cost(team):
    labels = np.arange(4000) % 2
    a, b = erring(team, labels, np.where(labels, 0, 0.02)), erring(team, labels, np.where(labels, 0.06, 0))
    team.pair(a, b, costs={"miss": 100})
    assert not team.gate(metric="f1", tolerate={"f1": 0.05})


def test_folds_are_searched_at_the_teams_prices(team):
    labels, room = np.arange(2400) // 3 % 2, np.where(np.arange(2400) % 5, "home", "car")
    rates = np.where(labels, 0.3, 0.01), np.where(labels, 0.01, np.where(room == "car", 0.5, 0.01))
    for model, rate in zip("ab", rates, strict=True):
        for fold in range(3):
            frame = erring(team, labels, rate, room=room)[fold::3]
            team.record(f"{model}{fold}", frame, params={"model": model, "fold": fold}, costs={"miss": 50})
    assert team.archive.rank("e", by="model", baseline="a").to_dict()["regressions"] == []


def test_the_search_is_made_at_the_baselines_prices_too(team):
    labels, room = np.arange(3000) % 2, np.where(np.arange(3000) % 10 < 2, "car", "home")
    # In the car, b trades misses for false accepts: a gain at its own prices, and a loss at those of a.
    rates = np.where(labels, 0.4, 0.2), np.where(labels, 0.02, np.where(room == "car", 0.5, 0.02))
    a, b = (erring(team, labels, rate, room=room) for rate in rates)
    team.record("a", a, costs={"false_accept": 20})
    team.record("b", b, costs={"miss": 20})
    assert team.compare(search=False)["ship"]["blockers"] == []
    assert team.compare(search=True)["ship"]["blockers"] == ["settings_decide"]
