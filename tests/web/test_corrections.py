"""A refused page explains itself in the reader's language, and keeps what is needed to put it right."""

import json
import re
from pathlib import Path

import pandas as pd

import reporter
from reporter.render.words import Words

PAIR = "compare?baseline=wake/v1&candidate"
# The request, its cause, and the field at fault.
REFUSED = [
    ("run?name=wake/v1&threshold=high", "threshold", "threshold"),
    ("samples?run=wake/v1&threshold=far=5", "threshold", "threshold"),
    ("run?name=wake/v1&threshold=fa_per_hour=1", "unfit_threshold", "threshold"),
    ("run?name=mixed/fruit&threshold=0.5", "no_threshold", "threshold"),
    ("run?name=own/a&threshold=0.5", "only_figures", "threshold"),
    ("runs?experiment=wake&since=soon", "date", "since"),
    ("rank?experiment=wake&since=3/4/2026", "date_ambiguous", "since"),
    ("history?experiment=wake&tag=x", "no_match", "tag"),
    ("history?experiment=wake&last=x", "count", "last"),
    ("run?name=wake/v9", "no_run", "name"),
    ("run?name=wake/@baseline", "no_run", "name"),
    ("run?name=x/@latest", "no_run", "name"),
    ("compare?baseline=wake/v9&candidate=wake/v1", "no_run", "baseline"),
    ("rank?experiment=wake&baseline=x", "no_run", "baseline"),
    ("run?name=v1", "which_run", "name"),
    ("history?experiment=x", "no_experiment", "experiment"),
    ("compare?baseline=wake/v1", "needed", "candidate"),
    (f"{PAIR}=wake/v2&metric=x", "no_metric", "metric"),
    ("runs?experiment=wake&sort=x", "no_metric", "sort"),
    (f"{PAIR}=wake/v2&metric=macro_f1", "unfit_metric", "metric"),
    ("rank?experiment=own&metric=size&better=lower", "unfit_metric", "metric"),
    ("rank?experiment=own", "direction", "better"),
    (f"{PAIR}=mixed/fruit", "kinds", "candidate"),
    ("rank?run=mixed/v1&run=mixed/fruit", "kinds", "run"),
    (f"{PAIR}=mixed/v1", "positive", "candidate"),
    ("run?name=wake/v1&slice=x", "no_column", "slice"),
    ("run?name=mixed/v1&slice=text", "many_values", "slice"),
    ("samples?run=wake/v1&where=x=1", "no_column", "where"),
    ("samples?run=wake/v1&where=x", "condition", "where"),
    ("samples?run=wake/v1&where=noise=x", "no_value", "where"),
    ("samples?run=wake/v1&predicted=x", "no_class", "predicted"),
    ("samples?run=own/a", "no_samples", None),
    ("rank?experiment=wake&by=x", "no_parameter", "by"),
    ("rank?experiment=wake&folds=1", "folds", "folds"),
    ("rank?run=twins/tv1&run=twins/tv2&by=lr", "one_candidate", "by"),
    ("rank?experiment=wake&since=2026-02-01", "one_run", None),
    ("rank?run=wake/v1&run=own/a", "experiments", "run"),
    ("run?name=wake/v1&p-target=3", "share", "p-target"),
    ("run?name=wake/v1&p-target=x", "value", "p-target"),
    ("run?name=wake/v1&threshold=1%25", "threshold_ambiguous", "threshold"),
    ("run?name=wake/v1&threshold=cost", "needs_costs", "threshold"),
    ("run?name=mixed/fruit&cost=pear", "class_cost", "cost"),
    ("run?name=wake/v1&cost.miss=1,000&cost.false_accept=1", "cost", "cost.miss cost.false_accept"),
    ("run?name=wake/v1&treshold=1", "no_parameter_here", None),
    ("rank?experiment=mixed", "kinds", "find"),
    ("run?name=wake/v1&prevalence=2", "share", "prevalence"),
    ("run?name=mixed/fruit&prevalence=1%25", "binary_only", "prevalence"),
    ("samples?run=mixed/v1&where=email=a@example.com", "personal", "where"),
    ("samples?run=wake/v1&baseline=twins/strangers", "unmatched", None),
    ("history?run=wake/v1&run=own/a", "experiments", "run"),
    ("rank?experiment=scattered", "too_many_test_sets", None),
]


def record_own_values():
    archive = reporter.Archive()
    archive.record(experiment="own", name="a", values={"loss": 0.3, "size": 5})
    archive.record(experiment="own", name="b", values={"loss": 0.2})


def test_each_cause_is_told_in_chinese_and_marks_its_field(site, record_wake, inputs, monkeypatch):
    archive, words = record_wake(), Words("zh")
    record_own_values()
    archive.record(inputs / "fruit-a.csv", experiment="mixed", name="fruit")
    texts = pd.read_csv(inputs / "wake-v1.csv").assign(
        text=lambda frame: frame.id + "!", email="a@example.com"
    )
    archive.record(texts, experiment="mixed", name="v1", positive="0", lower_is_positive=True)
    for name in ("v1", "v2"):
        archive.record(inputs / f"wake-{name}.csv", experiment="twins", name=f"t{name}", params={"lr": 1})
    archive.record(
        pd.read_csv(inputs / "wake-v2.csv").assign(id=range(3000)),
        experiment="twins",
        name="strangers",
        params={"lr": 1},
    )
    for size in (40, 50):
        archive.record(
            pd.read_csv(inputs / "wake-v1.csv")[-size * 9 :],
            experiment="scattered",
            name=f"n{size}",
            dataset=f"{size}",
        )
    monkeypatch.setattr("reporter.analysis.ranking.aligned.MOST_TEST_SETS", 1)
    ask = site()
    named = {"direction": "loss", "no_parameter_here": "treshold"}
    for address, code, field in REFUSED:
        page = ask(f"/{address}&lang=zh", 404 if is_gone(address, code) else 400)
        sentence = re.search(r'id="cause">(.*?)</p>', page.html)[1]
        pattern = re.escape(words(f"cause.{code}", field="FIELD", name=named.get(code, "1%"))).replace(
            "FIELD", "(.+)"
        )
        assert (found := re.fullmatch(pattern.replace("<", "&lt;"), sentence)), (address, page.text)
        marked = set(re.findall(r'name="([\w.-]+)"[^>]*aria-invalid', page.html))
        assert marked == set((field or "").split()), address
        form = re.search("<form.*</form>|$", page.html, re.DOTALL)[0]
        assert all(label in form for label in found.groups()) and "--" not in sentence, address
    codes = {key.removeprefix("cause.") for key in words.entries if key.startswith("cause.")}
    assert {code for _, code, _ in REFUSED} == codes


def is_gone(address, code):
    return code in ("no_run", "no_experiment") and not address.startswith("rank")


def test_a_refused_report_keeps_its_tabs_and_what_was_typed(site, record_wake):
    record_wake()
    page = site()(f"/{PAIR}=wake/v2&metric=frr&title=Mine&format=pdf&threshold=%22><b>", 400)
    assert dict(page.links())["Ranking"].startswith("/rank?experiment=wake&") and "中文" in dict(page.links())
    assert '<input name="threshold" value="&#34;&gt;&lt;b&gt;"' in page.html and '"><b>' not in page.html
    assert re.findall(r'<option value="([^"]+)" selected', page.html) == ["wake/v1", "wake/v2", "frr"]
    assert re.findall(r'type="hidden" name="(\w+)"', page.html) == ["title"]


def test_own_values_are_ranked_once_the_reader_says_which_way(site):
    record_own_values()

    def order(ask, better):
        page = ask(f"/rank?experiment=own&metric=loss&better={better}&format=json")
        return [each["name"] for each in json.loads(page.source)["candidates"]]

    ask = site()
    page = ask("/rank?experiment=own", 400)
    assert '<option value="loss" selected>' in page.html and '<option value="size">' in page.html
    assert (order(ask, "lower"), order(ask, "higher")) == (["b", "a"], ["a", "b"])
    ask("/rank?experiment=own&metric=loss", 400)
    assert "the smallest is first" in ask("/runs?experiment=own&sort=loss").text
    Path("reporter.toml").write_text('[values]\nloss = "lower"\n')
    assert order(site(), "higher") == ["b", "a"]


def test_one_click_leads_on_from_an_option_that_does_not_fit_or_from_mixed_kinds(site, record_wake, inputs):
    record_wake().record(inputs / "fruit-a.csv", experiment="wake", name="fruit")
    ask = site()
    links = dict(ask("/run?name=fruit&threshold=0.5&tag=x", 400).links())
    assert links["Show it without “Threshold”"] == "/run?name=fruit&tag=x"
    links = dict(ask("/rank?experiment=wake", 400).links())
    assert "v2" in ask(links["Only the 2 runs like v2"]).title
