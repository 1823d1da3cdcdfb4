"""From the served review page, in Chromium, to amended runs. All data is simulated."""

import threading
import wave
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

import reporter
from reporter.web.app import create_app
from reporter.web.guards import AccessGuard
from reporter.web.media import MediaFolder
from reporter.web.served_archive import ServedArchive
from reporter.workflows.workspace import Workspace
from tests.web.conftest import site  # noqa: F401

CLASSES = [f"class {letter}" for letter in "abcdefghijkl"]


@pytest.fixture
def archive():
    """In `e`, both runs take the first 25 samples for the next class."""
    archive = reporter.Archive()
    table = pd.DataFrame(
        {"id": [f"-{row:03}" for row in range(120)], "label": CLASSES * 10, "clip": "one.wav"}
    )
    table["text"] = [
        f'<b>"{row}"</b> asks planted@example.org about the order of last week' for row in range(120)
    ]
    answers = [CLASSES[(row + (row < 25)) % 12] for row in range(120)]
    for name in ("v1", "v2"):
        archive.record(table.assign(prediction=answers), experiment="e", name=name, search=False)
    tags = {"id": list("xyz"), "label": ["a|b", "b", "c"], "prediction": ["a", "b|c", "c"]}
    archive.record(pd.DataFrame(tags), experiment="tags", name="t", multi_label=True)
    return archive


@pytest.fixture
def tab(archive, browser):
    Path("clips").mkdir()
    with wave.open("clips/one.wav", "wb") as clip:
        clip.setparams((1, 2, 8000, 0, "NONE", ""))
        clip.writeframes(bytes(160_000))
    served, troubles = ServedArchive(Workspace(None)), []
    server = make_server(
        "127.0.0.1", 0, create_app(served, AccessGuard("127.0.0.1"), MediaFolder(Path("clips"))), True
    )
    threading.Thread(target=server.serve_forever).start()
    context = browser.new_context(base_url=f"http://127.0.0.1:{server.port}")
    tab = context.new_page()
    tab.on("pageerror", troubles.append)
    tab.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    yield tab
    context.close()
    server.shutdown()
    server.server_close()
    served.queue.close()
    assert troubles == []


def download(tab):
    with tab.expect_download() as started:
        tab.get_by_role("button", name="Download corrections").click()
    started.value.save_as("corrections.csv")


def test_choices_by_key_and_mouse_survive_paging_and_amend_every_run(tab, archive, cli):
    tab.goto("/runs?experiment=e")
    tab.get_by_role("link", name="Labels").click()
    cards, status = tab.locator(".suspect"), tab.get_by_role("status")
    expect(cards.first).to_contain_text('<b>"0"</b> asks *** about')
    expect(tab.get_by_role("button", name="Download corrections")).to_be_disabled()
    tab.keyboard.press("p")
    expect(cards.first.locator("audio")).to_have_js_property("paused", False)
    for key in ("2", "1", "2", "k", "Backspace"):
        tab.keyboard.press(key)
    cards.nth(3).get_by_role("combobox").select_option("class k")
    tab.get_by_role("link", name="→").click()
    cards.first.get_by_role("radio", name="suggested").check()
    tab.reload()
    expect(status).to_have_text("4 checked, 3 corrected")
    tab.go_back()
    expect(cards.first.get_by_role("radio", name="suggested")).to_be_checked()
    expect(cards.nth(3).get_by_role("combobox")).to_have_value("class k")
    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    download(tab)
    assert archive.report("v2").to_dict()["amendments"] == []

    assert "2 runs were amended" in cli("amend --all e --labels-file corrections.csv").out
    expected = dict(enumerate(CLASSES * 10)) | {0: "class b", 3: "class k", 20: "class j"}
    assert [archive.samples(run)["label"].to_dict() for run in ("v1", "v2")] == [expected] * 2
    tab.reload()
    expect(tab.get_by_role("heading", level=1)).to_have_text("23 of 120 labels are disputed")

    tab.goto("/labels?experiment=tags")
    expect(status).to_have_text("0 checked, 0 corrected")
    for key in ("1", "2", "Enter", "Enter"):
        tab.keyboard.press(key)
    expect(status).to_have_text("2 checked, 1 corrected")
    download(tab)
    cli("amend --all tags --labels-file corrections.csv")
    assert list(archive.samples("t")["label"]) == ["", "b", "c"]


def test_the_page_gives_the_sheet_and_the_report_with_nothing_personal(archive, site):  # noqa: F811
    ask = site()
    for form in ("html", "csv", "json", "md"):
        page = ask(f"/labels?experiment=e&lang=zh&limit=3&format={form}").html
        assert "-002" in page and "-003" not in page and "planted" not in page
    assert ask("/labels?experiment=e&format=xlsx").source.startswith(b"PK")
    ask("/labels?experiment=e&show=text", 400)
    assert "nope" in ask("/labels?experiment=nope", 404).text
