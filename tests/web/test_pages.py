"""The served pages say what the commands say, and follow the archive as it changes."""

import json
import re
from email import message_from_bytes, policy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.web import lists, served_archive
from tests.store.builders import PASSWORD, execute

COMPARE = "/compare?baseline=wake/v1&candidate=wake/v2"


def test_reports_equal_those_of_the_commands(site, record_wake):
    archive, ask = record_wake(), site()
    for address, report in {
        "/run?name=v1&p-target=0.05&no_search=1": archive.report("v1", p_target=0.05, search=False),
        f"{COMPARE}&threshold=far%3D1%25&metric=frr": archive.compare(
            "v1", "v2", threshold="far=1%", metric="frr"
        ),
        "/history?experiment=wake&last=1&lang=zh": archive.history("wake", last=1).worded(lang="zh"),
        "/rank?experiment=wake&by=lr&baseline=v1": archive.rank("wake", by="lr", baseline="v1"),
    }.items():
        assert json.loads(ask(f"{address}&format=json").source) == report.to_dict()
        assert ask(f"{address}&format=md").source == report.save("r.md").read_bytes()
        assert report.save("r.md").read_text().splitlines()[0].removeprefix("## ") == ask(address).title
    front = ask("/")
    assert "wake regression" in front.text and "with noise = music" in front.text
    assert ("v2 against v1", COMPARE) in front.links()


def test_the_pages_follow_the_archive_and_never_create_it(site, location, record_wake, inputs):
    ask = site(location)
    assert "No run has been recorded" in ask("/").text
    assert "Nothing is recorded yet" in ask("/run?name=v1", 404).text
    with pytest.raises(reporter.InputError, match="no archive"):
        reporter.Archive(location).runs()

    archive = record_wake(location)
    assert "v2 is better than v1" in ask(COMPARE).title and "2 runs" in ask("/").text
    assert "Looks fine" not in ask("/run?name=v2").text
    archive.edit("v2", note="Looks fine")
    assert "Looks fine" in ask("/run?name=v2").text
    archive.amend("v2", threshold=0.99)
    assert "v2 is worse than v1" in ask(COMPARE).title and "v2 is worse than" in ask("/").text

    archive.delete("v2")
    assert "deleted or renamed" in ask(COMPARE, 404).text and "first result" in ask("/").text
    ask("/run?name=wake/@previous", 404)
    archive.delete("v1")
    assert "No run has been recorded" in ask("/").text and "No run has been" in ask("/runs").text
    ask("/history?experiment=wake", 404)


def test_a_damaged_run_is_named_and_the_others_still_open(site, location, record_wake, inputs):
    record_wake(location).record(inputs / "fruit-a.csv", experiment="fruit")
    ask = site(location)
    execute(location, "UPDATE sample_chunks SET data = substr(data, 2) WHERE run_id = 2")
    for address in ("/run?name=v2", COMPARE, "/samples?run=v2", "/rank?experiment=wake"):
        assert re.search("Stored data is damaged .* wake/v2", ask(address, 503).text)
    assert "wake no verdict" in ask("/").text and "damaged" in ask("/history?experiment=wake").text
    ask("/run?name=v1")

    execute(location, "UPDATE runs SET criteria = '{' WHERE name = 'v2'")
    front = ask("/").text
    assert "wake no verdict The run wake/v2" in front and "fruit first result" in front
    assert "wake/v2" in ask("/runs?experiment=wake").text
    ask("/rank?experiment=wake", 503)


def test_a_database_that_goes_away_and_returns(site, backend, request, record_wake):
    if backend == "sqlite":
        location, leave, return_ = (
            "a.db",
            lambda: Path("a.db").rename("away"),
            lambda: Path("away").rename("a.db"),
        )
    else:
        server = request.getfixturevalue("postgres_server")

        def administer(statement):
            import psycopg

            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(statement)

        administer("CREATE DATABASE fickle")
        location = f"{server}/fickle"
        leave, return_ = (
            lambda on=on: administer(f"ALTER DATABASE fickle ALLOW_CONNECTIONS {on}")
            for on in ("false", "true")
        )
    record_wake(location)
    ask = site(location)
    ask(COMPARE)
    leave()
    for address in ("/", "/runs", COMPARE):
        page = ask(address, 503)
        assert "cannot be reached" in page.title and PASSWORD not in page.html
    assert not Path("a.db").exists()
    return_()
    assert "v2 is better" in ask(COMPARE).title


def test_the_table_of_runs_pages_finds_and_sorts(site, location, monkeypatch):
    monkeypatch.setattr(lists, "_RUNS_ON_A_PAGE", 2)
    archive, ask = reporter.Archive(location), site(location)
    for day, (name, f1) in enumerate({"a_1": 0.7, "A21": 0.9, "b": 0.5, "c%": 0.8, "d": 0.6}.items(), 1):
        archive.record(name=name, values={"f1": f1}, date=f"2026-01-0{day}", tags=["odd"] * (day % 2))

    def names(query):
        return [text for text, _ in ask(f"/runs?experiment=default&{query}").links(r"run\?")]

    assert [names(f"page={page}") for page in (1, 2, 3, 99)] == [["d", "c%"], ["b", "A21"], ["a_1"], ["a_1"]]
    assert names("sort=f1") + names("sort=f1&page=2") == ["A21", "c%", "a_1", "d"]
    assert (names("find=a_"), names("find=%25"), names("find=a2+b")) == (["a_1"], ["c%"], ["b", "A21"])
    assert (names("sort=-f1"), names("sort=-@date"), names("sort=@name")) == (
        ["b", "d"],
        ["a_1", "A21"],
        ["A21", "a_1"],
    )
    assert names("tag=odd&since=2026-01-02") == names("tag=+ODD+&since=2026-01-02") == ["d", "b"]
    assert '<option value="odd">' in ask("/runs?experiment=default").html
    assert "No run matches" in ask("/runs?find=zzz").text

    ticked = ask("/compare?run=d&run=b&lang=zh&experiment=default", 303).response.location
    assert ticked == "./compare?baseline=default/b&candidate=default/d&lang=zh&run=d&run=b"
    assert "you ticked 3" in ask("/compare?run=d&run=b&run=A21", 400).text
    assert "you ticked 1" in ask("/rank?run=d&run=default/d", 400).text
    ranked = json.loads(ask("/rank?run=d&run=b&run=a_1&format=json").source)["candidates"]
    assert [each["name"] for each in ranked] == ["a_1", "d", "b"]


def test_the_front_page_finds_a_previous_run_far_back(site, record_wake, inputs):
    archive = record_wake()
    for day in range(1, 15):
        archive.record(
            experiment="wake", name=f"n{day}", values={"f1": 0.5}, dataset="x", date=f"2026-02-{day:02}"
        )
    assert ("v2 against v1", COMPARE) in site()("/").links()


def test_figures_from_an_earlier_release_are_measured_again(site, record_wake):
    record_wake()
    fresh = site()("/runs").text
    execute("reporter.db", "UPDATE runs SET analysis_version = 1", "UPDATE estimates SET value = 0")
    assert site()("/runs").text == fresh


def test_limits_refuse_work_and_say_so(site, record_wake, monkeypatch):
    record_wake()
    ask = site()
    assert "limit here is 200" in ask("/history?experiment=wake&last=201", 400).text
    monkeypatch.setattr("reporter.web.reports.MOST_RUNS", 1)
    assert "the latest 1 of 2 runs" in ask("/history?experiment=wake").text
    assert "This takes 2 runs" in ask("/rank?experiment=wake", 400).text
    monkeypatch.setattr("reporter.web.samples._MOST_CELLS_IN_A_FILE", 5000)
    assert "to export them" in ask("/samples?run=v1&format=csv", 400).text
    ask("/samples?run=v1&errors=1&format=csv")
    monkeypatch.setattr(served_archive, "MOST_ROWS", 5999)
    assert "6,000 samples" in ask(COMPARE, 400).text and "6,000 samples" in ask("/").text


def test_the_pdf_and_the_draft_that_holds_it(site, record_wake, pdf_pages):
    Path("reporter.toml").write_text('[experiments.wake]\nrecipients = ["team@example.com"]\n')
    archive, ask = record_wake(), site()
    pdf, draft = (ask(f"{COMPARE}&format={form}") for form in ("pdf", "eml"))
    Path("served.pdf").write_bytes(pdf.source)
    assert "v2 is better than v1" in pdf_pages("served.pdf")[0]
    assert pdf.response.headers["Content-Disposition"] == "attachment; filename=wake-v2-vs-v1.pdf"
    message = message_from_bytes(draft.source, policy=policy.default)
    assert (message["To"], message["X-Unsent"]) == ("team@example.com", "1")
    assert next(message.iter_attachments()).get_content() == pdf.source
    assert archive.report("v2").to_dict()["deliveries"] == []
    Path("brief.pdf").write_bytes(ask(dict(ask(COMPARE).links())["One-page PDF"]).source)
    (only_page,) = pdf_pages("brief.pdf")
    assert "Ship it?" in only_page


def test_names_labels_and_cells_stay_text(site):
    markup, formula = "<b id=x>\"'&", "=1+1"
    archive, ask = reporter.Archive(), site()
    frame = pd.DataFrame(
        {
            "id": [f"{markup}{row}" for row in range(8)],
            "label": [markup, formula] * 4,
            markup: [formula, markup] * 4,
        }
    )
    for name, wrong in ((markup, 1), ("二 #?%+", 3)):
        frame["prediction"] = [*frame.label[1 : wrong + 1], *frame.label[wrong:]]
        about = {"tags": ["<b>"], "params": {"<b>": name}, "note": markup, "dataset": markup}
        archive.record(frame, experiment=markup, name=name, slices=[markup], **about)
    waiting, seen = ["/"], set()
    while waiting:
        seen.add(address := waiting.pop())
        page = ask(address)
        assert "<b id=x" not in page.html, address
        is_new = lambda link: link not in seen and not re.search("format=|lang=|fixed=.*where", link)  # noqa: E731
        waiting = list(filter(is_new, {*waiting, *(link for _, link in page.links())}))
    assert {address.partition("?")[0] for address in seen} >= {
        "/run",
        "/compare",
        "/rank",
        "/samples",
        "/history",
    }
    assert "<b id=x" not in ask("/run", 404, query_string={"name": f"{markup}!"}).html
    file = ask("/samples", query_string={"run": markup, "format": "csv"})
    assert ",'=1+1" in file.html and ",=1+1" not in file.html
    assert re.fullmatch(r"attachment; filename=[\w.-]+\.csv", file.response.headers["Content-Disposition"])


def test_no_page_keeps_an_answer_that_a_later_try_has_changed(site):
    random, labels, archive = np.random.default_rng(0), np.tile([0, 1], 500), reporter.Archive()

    def record(name, fixed, broken, date):
        wrong = np.r_[random.permutation(150)[fixed:], 150 + random.permutation(850)[:broken]]
        said = np.where(np.isin(np.arange(1000), wrong), 1 - labels, labels)
        frame = pd.DataFrame({"id": range(1000), "label": labels, "prediction": said})
        archive.record(frame, experiment="e", name=name, date=date)

    record("a", 0, 0, "2026-01-01")
    record("b", 61, 39, "2026-01-03")
    ask, address = site(), "/compare?baseline=e/a&candidate=e/b"
    assert "Yes, on this evidence" in ask(address).text
    record("between", 50, 50, "2026-01-02")
    assert "some tries win by luck" in ask(address).text
