"""The real command, in real browsers, as a manager and an engineer would use it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import wave
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import reporter
from reporter.settings import Settings
from reporter.workflows.workspace import Workspace

PASSWORD = "open sesame"
LONG_NAME = "resnet50-pretrained-on-everything-then-finetuned-{}-with-warmup-and-a-cosine-schedule-final"
TRANSCRIPT = (
    "\n".join(f"Line {number} of what was said, before the end." for number in range(60)) + " Refund!"
)


def record_wake(archive, inputs):
    for day, (name, source) in enumerate({"v0": "v1", "v1": "v1", "v2": "v2"}.items(), 1):
        frame = pd.read_csv(inputs / f"wake-{source}.csv").assign(audio="one.wav", spectrum="one.png")
        archive.record(frame, experiment="wake", name=name, slices="noise", date=f"2026-02-0{day}")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "clips").mkdir()
    with wave.open(str(folder / "clips/one.wav"), "wb") as clip:
        clip.setparams((1, 1, 8000, 0, "NONE", ""))
        clip.writeframes(bytes([128]) * 8000 * 60)
    Image.new("RGB", (8, 8)).save(folder / "clips/one.png")
    return folder


@contextmanager
def serving(folder, **variables):
    command = [sys.executable, "-m", "reporter", "serve", "--port", "0", "--media", "clips"]
    environment = os.environ | variables
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
        assert server.wait(30) == 0


@pytest.fixture(scope="module")
def address(folder, inputs):
    archive = reporter.Archive(Workspace(folder / "reporter.db", Settings()))
    record_wake(archive, inputs)
    for day in range(1, 31):
        about = {"name": f"n{day}", "date": f"2026-01-{day:02}", "tags": ["odd" if day % 2 else "even"]}
        archive.record(experiment="nightly", values={"f1": 0.9 - abs(day - 11) / 100}, **about)
    calls = pd.DataFrame({"label": [0, 1] * 4, "score": [0.1, 0.9, 0.6, 0.8] * 2, "file": "one.wav"})
    for rate in ("lr3", "lr5"):
        texts = [TRANSCRIPT, *(f"A short call about the {number}th order" for number in range(7))]
        archive.record(
            calls.assign(transcript=texts), experiment="通话", name=LONG_NAME.format(rate), date="2026-01-01"
        )
    frames = [[0.9 if frame == peak else 0.0 for frame in range(600)] for peak in (100, 453, None)]
    streams = pd.DataFrame(
        {"id": ["wake", "one", "quiet"], "label": [1, 0, 0], "scores": frames, "seconds": 60}
    )
    archive.record(
        streams, experiment="stream", name="s1", frames="scores", duration="seconds", date="2026-01-01"
    )
    with serving(folder, REPORTER_SERVE_PASSWORD=PASSWORD, REPORTER_ARCHIVE="reporter.db") as address:
        yield address


@pytest.fixture
def tab(browser, address):
    """Opens a page. A script error, a broken policy or a request to elsewhere fails the test."""
    troubles, contexts = [], []

    def open_(width, path="", **more):
        account = {"username": "me", "password": PASSWORD}
        contexts.append(
            browser.new_context(viewport={"width": width, "height": 800}, http_credentials=account, **more)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("request", lambda sent: sent.url.startswith((address, "data:")) or troubles.append(sent.url))
        page.goto(address + path)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert troubles == []


def expect_page(page, title):
    expect(page.locator("h1")).to_contain_text(title, timeout=30_000)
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
    expect(page.get_by_label("v1")).to_be_checked()
    page.get_by_label("v0").check()
    page.locator(".ticked").get_by_role("button", name="排名").click()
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
    page.get_by_label("Cost of a miss").fill("50")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url(re.compile("threshold=far%3D1%25&cost.miss=50&cost.false_accept=1"))
    page.get_by_role("link", name="noise = music").first.click()
    expect_page(page, "samples that v1 got right and v2 gets wrong")
    assert "threshold=far" in page.url
    assert set(page.locator('td[data-title="noise"]').all_inner_texts()) == {"music"}
    assert (
        page.locator("audio").first.evaluate(
            "async player => { await player.play(); return player.duration }"
        )
        == 60
    )
    assert (
        page.locator("td img").first.evaluate(
            "async image => { await image.decode(); return image.naturalWidth }"
        )
        == 8
    )

    count = int(page.locator("h1").inner_text().split()[0])
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download as CSV").click()
    assert len(pd.read_csv(saved.value.path())) == count
    page.get_by_text("Filter the samples").click()
    page.get_by_label("noise", exact=True).select_option(label="quiet")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url(re.compile("noise%3Dquiet"))
    assert "music" not in page.url


def test_all_of_it_works_by_keyboard(tab):
    page = tab(1280)

    def press_on(target, key="Enter"):
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                return page.keyboard.press(key)
        pytest.fail(f"Tab does not reach {target}")

    press_on(page.get_by_role("link", name="Skip to the content"))
    press_on(page.get_by_role("link", name="3 runs", exact=True))
    expect_page(page, "wake: 3 runs")
    press_on(page.get_by_role("button", name="Sort by F1"))
    page.wait_for_url(re.compile("sort=f1"))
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
    press_on(page.get_by_role("link", name="Use this threshold"))
    page.wait_for_url(re.compile("threshold="))
    expect(misses).to_have_text(moved)
    misses.press("Enter")
    expect_page(page, f"{moved} samples of v2")
    assert moved != recorded


@pytest.mark.parametrize("has_script", [True, False])
def test_filters_and_ticks_follow_from_page_to_page(tab, has_script):
    page = tab(1280 if has_script else 375, "runs?experiment=nightly", java_script_enabled=has_script)
    page.get_by_label("n30", exact=True).check()
    page.get_by_role("button", name="Next").click()
    page.get_by_label("n2", exact=True).check()
    page.get_by_text("Find and sort").click()
    page.get_by_label("Tag", exact=True).select_option("odd")
    page.get_by_role("button", name="Apply").click()
    expect_page(page, "nightly: 15 runs")
    page.get_by_label("n11", exact=True).check()
    page.get_by_role("link" if has_script else "button", name="Ranking").click()
    page.wait_for_url(re.compile("/rank"))
    assert set(re.findall(r"\bn\d+", page.locator(".page-one").inner_text())) == {"n2", "n11", "n30"}

    page.get_by_role("link", name="Take away 3 ticked runs").click()
    page.get_by_role("link", name="History").click()
    expect_page(page, "n29")
    page.get_by_role("link", name="Take away Tag odd").click()
    expect_page(page, "n30")
    expect(page.locator(".showing")).to_have_count(0)


def test_the_slider_is_remembered_to_its_very_end(tab):
    page = tab(1280, "run?name=wake/v2")
    slider, misses = page.locator("#threshold"), page.locator('[data-cell="fn"] a')
    slider.press("End")
    every_positive = misses.inner_text()
    for name in ("PDF", "See the errors"):
        expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute(
            "href", re.compile("threshold=")
        )
    page.wait_for_function("() => history.state")
    misses.click()
    expect_page(page, f"{every_positive} samples of v2")
    page.go_back()
    expect(misses).to_have_text(every_positive)
    page.locator("#slider").get_by_role("button", name="Reset").click()
    expect(page.locator("#use-threshold")).to_be_hidden()
    assert "threshold" not in misses.get_attribute("href")


@pytest.mark.parametrize("width", [375, 1280])
def test_long_names_and_texts_can_be_read_and_a_clip_sought(tab, width):
    page = tab(width)
    page.get_by_role("searchbox").fill("通话")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("find="))
    page.get_by_role("link", name=re.compile("lr5.* against .*lr3")).click()
    expect_page(page, re.compile("lr5.*lr3"))
    expect(page.locator(".ship")).to_be_in_viewport(ratio=1)

    page.get_by_role("link", name=re.compile("Report on .*lr5")).click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Markdown").click()
    assert saved.value.suggested_filename.startswith("通话-resnet50")
    page.get_by_role("link", name="See the errors").click()
    page.get_by_role("link", name="Take away Only errors").click()
    page.get_by_role("searchbox").fill("refund")
    page.keyboard.press("Enter")
    expect_page(page, "1 sample of")
    expect(page.locator("summary mark")).to_have_text("Refund")
    page.get_by_text(f"All {len(TRANSCRIPT):,} characters").click()
    assert page.locator(".whole-text > bdi").inner_text() == TRANSCRIPT

    player = page.locator("audio")
    page.wait_for_function("() => document.querySelector('audio').readyState")
    box = player.bounding_box()
    player.click(position={"x": box["width"] * 0.6, "y": box["height"] / 2})
    page.wait_for_function("() => document.querySelector('audio').currentTime > 10")


def test_a_false_wake_plays_from_just_before_it(tab):
    page = tab(1280, "run?name=stream/s1")
    is_playing_there = """() => {
        const player = document.querySelector("audio");
        return player && !player.paused && player.currentTime >= 43.3 && player.currentTime < 55;
    }"""
    page.get_by_role("link", name="0:45.30").click()
    page.wait_for_function(is_playing_there)
    page.locator("audio").evaluate("player => { player.pause(); player.currentTime = 0 }")
    page.get_by_role("link", name="Play from just before 0:45.30").click()
    page.wait_for_function(is_playing_there)


def program(*names):
    found = (shutil.which(name) or shutil.which(name, path="/usr/sbin") for name in names)
    return next(filter(None, found), None) or pytest.skip(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def behind_nginx(address):
    """The manual's recipe, without its TLS."""
    recipe = re.search(
        r"location /reporter/ \{.*?\}", (Path(__file__).parents[2] / "docs/serving.md").read_text(), re.DOTALL
    )[0]
    port = free_port()
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    Path("nginx.conf").write_text(
        f"master_process off; daemon off; pid nginx.pid; events {{}} http {{ access_log off; {folders}"
        f"server {{ listen 127.0.0.1:{port}; {recipe.replace('http://127.0.0.1:8000/', address)} }} }}"
    )
    with subprocess.Popen([program("nginx"), "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while not is_listening(port):
                assert nginx.poll() is None, "nginx did not start"
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/reporter/"
        finally:
            nginx.terminate()


@pytest.fixture
def firefox():
    """Playwright drives only its own build of Firefox, so this is Mozilla's driver."""
    from marionette_driver.marionette import Marionette

    driver = Marionette(
        bin=program("firefox-esr", "firefox"), port=free_port(), headless=True, workspace=str(Path.cwd())
    )
    try:
        driver.start_session()
        driver.timeout.implicit = 60
        yield driver
    finally:
        driver.cleanup()


def test_in_firefox_behind_nginx_under_a_path_on_postgresql(firefox, folder, inputs, new_location):
    archive = reporter.Archive(location := new_location("postgresql"))
    record_wake(archive, inputs)
    archive.amend("v0", name="first")

    def find(xpath):
        return firefox.find_element("xpath", xpath)

    with serving(folder, REPORTER_ARCHIVE=location) as address, behind_nginx(address) as home:
        firefox.navigate(f"{home}run?name=wake/v0&utm_source=mail")
        assert "is now called wake/first" in find("//p[@class='remark']").text
        find("//nav[@class='tabs']/a[.='Runs']").click()
        for name in ("v1", "v2"):
            find(f"//input[@aria-label='{name}']").click()
        find("//button[.='Compare']").click()
        assert find("//h1[contains(., 'v2 is better than v1')]") and firefox.get_url().startswith(
            f"{home}compare?"
        )

        find("//a[.='Report on v2']").click()
        find("//button[@data-stop]").click()
        misses = find("//td[@data-cell='fn']//a").text
        find("//a[@id='use-threshold']").click()
        assert find("//a[@data-name='threshold']") and find("//td[@data-cell='fn']//a").text == misses
        find("//td[@data-cell='fn']//a").click()
        assert find(f"//h1[.='{misses} samples of v2']")
        loaded = """const [player, answer] = arguments, done = () => answer(player.duration);
            if (player.readyState) done(); else player.onloadedmetadata = done"""
        assert firefox.execute_async_script(loaded, [find("//audio")]) == 60

        firefox.navigate(f"{home}no/such/page")
        find("//a[.='All experiments']").click()
        assert firefox.get_url() == home
