"""The reader's choice follows every link, each page says what it shows, and old links still work."""

import json
import re
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import pytest

import reporter
from reporter.render.words import Words
from reporter.web.parameters import CHOICE, ROUTES

COMPARE = "/compare?baseline=wake/v1&candidate=wake/v2"


def record_figures(place=None, experiment="e", count=5):
    archive = reporter.Archive(place)
    for day in range(1, count + 1):
        tags = ["odd"] if day % 2 else []
        values = {"f1": 0.5 + day / 100}
        archive.record(
            experiment=experiment, name=f"v{day}", values=values, date=f"2026-01-{day:02}", tags=tags
        )
    return archive


def names_in(page):
    document = json.loads(page.source)
    return sorted(
        each["name"] for each in document.get("candidates") or [each["run"] for each in document["runs"]]
    )


def test_every_link_of_every_page_carries_the_choice(site, record_wake):
    record_wake()
    ask, choice = site(), "find=v&since=2026-01-01&threshold=0.6&cost=miss%3D5&metric=frr&lang=zh"
    pages = [f"/{tab}?experiment=wake" for tab in ("runs", "history", "rank", "labels")]
    for address in (*pages, "/run?name=v2", COMPARE, "/samples?run=v2&baseline=v1"):
        ticks = "&ticked=wake/v1" if "samples" in address else "&run=wake/v1"
        page = ask(f"{address}&{choice}{ticks}")
        assert len(page.options() | page.options("kept")) == 7, address
        # All but the links that are there to change it.
        page.source = re.sub(
            r'(?s)<p class="showing">.*?</p>|<a class="language".*?</a>', "", page.html
        ).encode()
        for _, link in page.links(r"\w"):
            route, carried = urlsplit(link).path, parse_qs(urlsplit(link).query)
            assert parse_qs(choice).items() <= carried.items(), (address, link)
            assert carried["ticked" if route == "/samples" else "run"] == ["wake/v1"], (address, link)


def test_every_parameter_that_a_page_can_show_has_words():
    unshown = {"vocabulary", "format", "page", "was", "at", "fixed", "ticked"}
    names = {name for parameters in ROUTES.values() for name in parameters} - unshown
    assert names > CHOICE.keys() - unshown
    assert [name for name in names if f"option.{name}" not in Words("zh").entries] == []


def test_a_history_and_a_ranking_are_of_the_chosen_runs_and_say_so(site):
    record_figures()
    ask = site()
    for tab in ("history", "rank"):
        address = f"/{tab}?experiment=e&tag=odd&since=2026-01-02"
        assert names_in(ask(f"{address}&format=json")) == ["v3", "v5"]
        page = ask(f"{address}&run=e/v1")
        assert page.options()["Tag odd"] == f"/{tab}?experiment=e&since=2026-01-02&run=e/v1"
        assert list(page.options("kept")) == ["1 ticked run"]
        assert '<option value="odd" selected>' in page.html and 'name="since" value="2026-01-02"' in page.html

        ticked = f"{address}&run=e/v1&run=e/v2"
        assert names_in(ask(f"{ticked}&format=json")) == ["v1", "v2"]
        assert list(ask(ticked).options()) == ["2 ticked runs"]
        assert names_in(ask(f"/{tab}?experiment=e&find=v2+v4&format=json")) == ["v2", "v4"]


def test_one_search_finds_experiments_and_runs(site, location):
    for experiment in ("speech", "vision", "语音唤醒"):
        record_figures(location, experiment, 2)
    ask = site(location)

    def found(text):
        page = ask("/", query_string={"find": text})
        return re.findall(r'<h2><a [^>]*><bdi dir="ltr">(.*?)<', page.html), [
            name for name, _ in page.links(r"run\?") if "/" in name
        ]

    assert found("SPEECH") == (["speech"], ["speech/v2", "speech/v1"])
    assert found("vision v1") == found("vision/v1") == ([], ["vision/v1"])
    assert found("唤醒")[0] == ["语音唤醒"] and len(found("v1 v2")[1]) == 6
    assert "No experiment or run" in ask("/?find=zzz").text
    # The words that found an experiment must not then filter its runs.
    assert dict(ask("/?find=speech").links("runs"))["speech"] == "/runs?experiment=speech"


def test_amendments_and_unlike_thresholds_are_marked(site, record_wake):
    archive, ask = record_wake(), site()
    assert not re.search("amended|hresholds", ask("/").text + ask("/runs").text)
    assert re.search(r"Ship it\? .* Same test +Yes .* No harm +No ", ask("/").text)
    archive.amend("v2", threshold=0.6)
    assert re.search(r"v2 was amended on .* thresholds differ \(v2: 0.6; v1: 0.5\)", ask("/").text)
    assert re.search("wake/v2 amended .* 0.6 .* different thresholds", ask("/runs").text)


def test_streams_sort_by_false_accepts_an_hour(site, inputs):
    frame = pd.read_csv(inputs / "wake-v1.csv")
    for name, hours in (("short", 1), ("long", 3), ("middle", 2)):
        reporter.Archive().record(frame, name=name, negative_hours=hours)
    ask = site()
    assert '<button name="sort" value="fa_per_hour"' in ask("/runs").html
    assert [name for name, _ in ask("/runs?experiment=default&sort=fa_per_hour").links(r"run\?")] == [
        "long",
        "middle",
        "short",
    ]


def test_an_old_link_leads_to_the_new_name_with_its_filters(site, location, record_wake):
    archive, ask = record_wake(location), site(location)
    archive.amend("v2", name="second")
    archive.amend("second", name="final")
    moved = ask("/samples?run=wake/v2&baseline=v1&where=noise=music&lang=en", 302).response.location
    assert moved == "./samples?run=wake/final&baseline=v1&where=noise%3Dmusic&lang=en&was=wake/v2"
    page = ask(moved[1:])
    assert "wake/v2 is now called wake/final" in page.text and "was=" not in page.html
    assert "is now called" not in ask("/runs?was=anything").text
    with pytest.raises(reporter.InputError, match="is now wake/final"):
        archive.report("v2")

    for name in ("v1", "final"):
        archive.amend(name, experiment="hotword")
    assert ask("/history?experiment=wake&last=5", 302).response.location.startswith(
        "./history?experiment=hotword&last=5"
    )
    assert "baseline=hotword/v1&candidate=hotword/final" in ask(COMPARE, 302).response.location
    archive.delete("final")
    ask("/run?name=wake/v2", 404)


def test_a_threshold_can_be_typed_as_it_is_worded_and_a_bare_share_is_asked_about(site, record_wake, cli):
    record_wake()
    ask = site()

    def errors_at(threshold):
        return ask("/samples", query_string={"run": "v1", "errors": 1, "threshold": threshold}).title

    worded = (
        "FAR ≤ 2%",
        "far<=2%",
        "False alarm rate ≤ 2%",
        Words("zh", "wake-word")("rule.far", budget="２％"),
    )
    assert {errors_at(text) for text in worded} == {errors_at("far=2%")} != {errors_at("0.02")}
    assert errors_at("Best F1") == errors_at("f1")
    assert ask("/run?name=v1&threshold=1%25", 400).links(r"run\?name=v1&amp;threshold=[^1]") == [
        ("False alarm rate ≤ 1%", "/run?name=v1&threshold=far%3D1%25"),
        ("Miss rate ≤ 1%", "/run?name=v1&threshold=frr%3D1%25"),
        ("A score of 0.01", "/run?name=v1&threshold=0.01"),
    ]
    assert "far=1% or frr=1%" in cli("show v1 --threshold 1%", status=2).err


def test_the_form_has_costs_and_prevalence(site, record_wake):
    archive, ask = record_wake(), site()
    address = f"{COMPARE}&cost.miss=50&cost.false_accept=1&prevalence=1%25&threshold=cost"
    expected = archive.compare("v1", "v2", costs={"miss": 50}, prevalence=0.01, threshold="cost")
    assert json.loads(ask(f"{address}&format=json").source) == expected.to_dict()
    page = ask(address)
    assert 'name="cost.miss" value="50"' in page.html and 'name="prevalence" value="1%"' in page.html
    assert "Cost of a miss 50" in page.options()
    assert "Give each of the two errors a cost" in ask(f"{COMPARE}&cost.miss=50&cost.false_accept=", 400).text
    assert not ask(f"{COMPARE}&cost.miss=&cost.false_accept=").options()


def test_a_cost_keeps_its_field_however_its_error_is_spelled(site, record_wake):
    record_wake()
    page = site()(f"{COMPARE}&cost=False-Alarm%3D3")
    assert 'name="cost.miss" value="1"' in page.html and 'name="cost.false_accept" value="3"' in page.html
    assert list(page.options()) == ["Cost of a miss 1", "Cost of a false alarm 3"]


def test_downloads_that_differ_have_names_that_differ(site, inputs):
    reporter.Archive().record(inputs / "wake-v1.csv", experiment="唤醒词", name="v1")
    ask = site()

    def name(address):
        return unquote(ask(address).response.headers["Content-Disposition"].partition("UTF-8''")[2])

    reports = ("", "&lang=zh", "&threshold=far=1%25", "&threshold=far=0.1%25", "&threshold=0.1", "&brief=1")
    samples = ("", "&errors=1", "&where=noise=music", "&where=noise=quiet", "&errors=1&threshold=0.9")
    names = [name(f"/run?name=v1&format=md{more}") for more in reports]
    names += [name(f"/samples?run=v1&format=csv{more}") for more in samples]
    assert len(set(names)) == len(names) and all(each.startswith("唤醒词-v1") for each in names)
    assert names[:2] == ["唤醒词-v1.md", "唤醒词-v1-zh.md"] and names[7] == "唤醒词-v1-samples-errors.csv"
    assert name("/run?name=v1&format=md&tag=unused") == names[0]


def test_a_comparison_tells_of_a_marked_baseline_that_it_is_not_about(site, record_wake, inputs):
    archive, ask = record_wake(), site()
    archive.record(inputs / "wake-v2.csv", experiment="wake", name="in-use")
    archive.edit("in-use", baseline=True)
    page = ask(COMPARE)
    assert "marked baseline is in-use" in page.text
    assert "marked baseline is" not in ask(dict(page.links())["Against the baseline"]).text
