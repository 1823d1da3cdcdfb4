"""The real command, in Chromium, as a manager and an engineer would use it."""

import os
import re
import subprocess
import sys
import wave
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import reporter
from reporter.settings import Settings
from reporter.workflows.workspace import Workspace

PASSWORD = "open sesame"


@pytest.fixture(scope="module")
def address(tmp_path_factory, inputs):
    folder = tmp_path_factory.mktemp("served")
    archive = reporter.Archive(Workspace(folder / "reporter.db", Settings()))
    (folder / "clips").mkdir()
    with wave.open(str(folder / "clips/one.wav"), "wb") as clip:
        clip.setparams((1, 2, 8000, 0, "NONE", ""))
        clip.writeframes(bytes(16000))
    Image.new("RGB", (8, 8)).save(folder / "clips/one.png")
    for day, (name, source) in enumerate({"v0": "v1", "v1": "v1", "v2": "v2"}.items(), 1):
        frame = pd.read_csv(inputs / f"wake-{source}.csv").assign(audio="one.wav", spectrum="one.png")
        archive.record(frame, experiment="wake", name=name, slices="noise", date=f"2026-01-0{day}")
    command = [sys.executable, "-m", "reporter", "serve", "--port", "0", "--media", "clips"]
    environment = {**os.environ, "REPORTER_SERVE_PASSWORD": PASSWORD, "REPORTER_ARCHIVE": "reporter.db"}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
        assert server.wait(30) == 0


@pytest.fixture
def tab(browser, address):
    """Opens the front page. A script error, a broken policy or a request to elsewhere fails the test."""
    troubles, contexts = [], []

    def open_(width, **more):
        account = {"username": "me", "password": PASSWORD}
        contexts.append(
            browser.new_context(viewport={"width": width, "height": 800}, http_credentials=account, **more)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("request", lambda own: own.url.startswith((address, "data:")) or troubles.append(own.url))
        page.goto(address)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert troubles == []


def expect_page(page, title):
    expect(page.locator("h1")).to_contain_text(title, timeout=60_000)
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [375, 1280])
def test_a_manager_gets_the_verdict_and_takes_it_away(tab, width):
    page = tab(width, java_script_enabled=width > 375)
    page.get_by_role("link", name="3 runs", exact=True).click()
    expect_page(page, "wake: 3 runs")
    for name in ("v2", "v1"):
        page.get_by_label(name).check()
    page.get_by_role("button", name="Compare").click()
    expect_page(page, "v2 is better than v1")
    expect(page.locator(".ship")).to_contain_text("Ship it?")

    page.get_by_role("link", name="中文").click()
    expect_page(page, "v2 整体优于 v1")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Markdown").click()
    assert "v2 整体优于 v1" in Path(saved.value.path()).read_text()

    page.get_by_role("link", name="评测", exact=True).click()
    for name in ("v0", "v1", "v2"):
        page.get_by_label(name).check()
    page.get_by_role("button", name="排名").click()
    expect_page(page, "v2")
    page.get_by_role("link", name="v0").first.click()
    expect_page(page, "wake v0")
    page.get_by_role("link", name="历史").click()
    expect_page(page, "wake：v2")


@pytest.mark.parametrize("width", [375, 1280])
def test_an_engineer_follows_a_regression_to_its_clips(tab, width):
    page = tab(width)
    page.get_by_role("link", name="v2 against v1").click()
    page.get_by_text("Adjust the report").click()
    page.get_by_label("Threshold", exact=True).select_option(value="far=1%")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url(re.compile("threshold=far%3D1%25"))
    page.get_by_role("link", name="noise = music").first.click()
    expect_page(page, "samples that v1 got right and v2 gets wrong")
    assert "threshold=far" in page.url
    assert set(page.locator('td[data-title="noise"]').all_inner_texts()) == {"music"}
    assert page.locator("audio").first.evaluate("async own => { await own.play(); return own.duration }") == 1
    assert (
        page.locator("td img").first.evaluate("async own => { await own.decode(); return own.naturalWidth }")
        == 8
    )

    count = int(page.locator("h1").inner_text().split()[0])
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download as CSV").click()
    assert len(pd.read_csv(saved.value.path())) == count
    page.get_by_text("Filter the samples").click()
    page.get_by_label("noise").select_option(label="quiet")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url(re.compile("noise%3Dquiet"))
    assert "music" not in page.url


def test_all_of_it_works_by_keyboard(tab):
    page = tab(1280)

    def press_on(target, key="Enter"):
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("own => own === document.activeElement"):
                return page.keyboard.press(key)
        pytest.fail(f"Tab does not reach {target}")

    press_on(page.get_by_role("link", name="Skip to the content"))
    press_on(page.get_by_role("link", name="3 runs", exact=True))
    expect_page(page, "wake: 3 runs")
    press_on(page.get_by_label("v2"), "Space")
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    press_on(page.get_by_label("v1"), "Space")
    press_on(page.get_by_role("button", name="Compare"))
    expect_page(page, "v2 is better than v1")
    press_on(page.get_by_role("link", name="Report on v2"))
    expect_page(page, "wake v2")

    # The misses at the slider's threshold, and not at the recorded one.
    misses = page.locator('[data-cell="fn"] a')
    recorded = misses.inner_text()
    press_on(page.locator("#threshold"), "PageUp")
    moved = misses.inner_text()
    misses.press("Enter")
    expect_page(page, f"{moved} samples of v2")
    assert moved != recorded
