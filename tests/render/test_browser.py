from email import message_from_bytes, policy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import reporter
from reporter.render import pdf

TEXT_BEFORE = "node => getComputedStyle(node, '::before').content"


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all these tests, as each new one starts a process. It notes script errors and requests."""
    opened, troubles = browser.new_page(), []
    opened.on("pageerror", lambda error: troubles.append(error))
    opened.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    opened.on(
        "request", lambda r: r.url.startswith("data:") or r.is_navigation_request() or troubles.append(r.url)
    )
    yield opened, troubles
    opened.close()


@pytest.fixture
def page(tab):
    opened, troubles = tab
    troubles.clear()
    opened.set_viewport_size({"width": 1280, "height": 720})
    yield opened
    assert troubles == []


def visit(page, path):
    page.goto(Path(path).resolve().as_uri())


def live(page, name):
    return page.locator(f'[data-live="{name}"]').inner_text()


def counts_shown(page):
    return {cell: int(live(page, cell).replace(",", "")) for cell in ("tp", "fp", "fn", "tn")}


def first_column(table):
    return [text.split()[0] for text in table.locator("tbody tr:visible td:first-child").all_inner_texts()]


@pytest.mark.parametrize("lower_is_positive", [False, True])
def test_the_slider_agrees_with_python_at_the_threshold_that_it_shows(page, inputs, lower_is_positive):
    archive = reporter.Archive()
    recorded = archive.record(inputs / "wake-v1.csv", duration="seconds", lower_is_positive=lower_is_positive)
    visit(page, recorded.save("r.html"))
    slider, marker = page.locator("#threshold"), page.locator('[data-marker="trade_off"]')
    assert 200 <= int(slider.get_attribute("max")) <= 500
    place = marker.get_attribute("style")

    slider.focus()
    thresholds = []
    for key in ("PageDown", "PageDown", "ArrowLeft", *["PageUp"] * 4, "ArrowRight"):
        page.keyboard.press(key)
        thresholds.append(float(live(page, "threshold")))
        expected = archive.report("wake-v1", threshold=thresholds[-1]).to_dict()
        assert counts_shown(page) == expected["counts"]
        assert float(live(page, "recall")[:-1]) == pytest.approx(
            100 * expected["metrics"]["recall"]["value"], abs=0.051
        )
        assert marker.get_attribute("style") != place
    assert thresholds[2:] == sorted(set(thresholds[2:]))

    page.get_by_role("button", name="Reset").click()
    assert counts_shown(page) == recorded.to_dict()["counts"]


def test_the_slider_marks_the_operating_points_and_a_printout_is_as_recorded(cli, page):
    cli(
        "record inputs/wekws-score.txt --format wekws --labels-file inputs/wekws-data.list --name a "
        "--positive HI_XIAOWEN --threshold 0.305 -o r.html"
    )
    visit(page, "r.html")
    recorded = counts_shown(page)
    assert [live(page, name) for name in ("threshold", "misses", "accepts")] == ["0.305", "0", "19"]
    assert "Firings 19" in page.locator(".readout").inner_text()
    for key in ("Home", "PageUp", "PageUp", "PageUp", "PageUp"):
        page.locator("#threshold").press(key)
        found = cli(f"show a --threshold {live(page, 'threshold')} --json").json
        assert live(page, "accepts") == str(found["stream"]["firings"])

    page.get_by_role("button", name="≤ 1 an hour").click()
    moved = cli("show a --threshold fa_per_hour=1 --json").json["counts"]
    assert counts_shown(page) == moved != recorded and live(page, "misses") == str(moved["fn"])
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert counts_shown(page) == recorded
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert counts_shown(page) == moved


def test_a_dot_that_leaves_a_zoomed_plot_is_hidden(cli, page):
    cli("record inputs/near-perfect-b.csv -o r.html")
    visit(page, "r.html")
    dot = page.locator('[data-marker="roc"]')
    page.locator("#threshold").press("End")
    assert not dot.is_visible()
    page.get_by_role("button", name="Reset").click()
    assert dot.is_visible()


def test_without_scripts_the_report_is_whole_and_the_slider_hidden(cli, browser, wake):
    cli("report v1 -o r.html")
    page = browser.new_page(java_script_enabled=False)
    visit(page, "r.html")
    assert counts_shown(page)["tp"] == 1055 and page.locator("#figure-roc svg").is_visible()
    assert not page.locator("#slider").is_visible()
    page.close()


@pytest.mark.parametrize(
    "line", ["report v1", "compare v1 v2", "history wake", "report fruit-a", "check v2 --require 'f1>0'"]
)
def test_a_phone_needs_no_sideways_scrolling(cli, page, wake, line):
    if "fruit" in line:
        cli("record inputs/fruit-a.csv")
    cli(f"{line} -o r.html --title {'long' * 30}")
    page.set_viewport_size({"width": 375, "height": 700})
    visit(page, "r.html")
    overflowing = """[...document.querySelectorAll("h1, p, figure, .scroll, .numbers div")]
        .filter(node => node.getBoundingClientRect().right > 375).length"""
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate(overflowing) == 0
    clipped = """[...document.querySelectorAll(".scroll:has(.data), td")]
        .filter(node => node.scrollWidth > node.clientWidth + 1).map(node => node.innerText)"""
    assert page.evaluate(clipped) == []


def test_on_a_phone_each_cell_of_a_wide_table_names_its_column_and_a_wide_grid_says_to_scroll(
    cli, page, wake
):
    page.set_viewport_size({"width": 375, "height": 700})
    cli("compare v1 v2 -o c.html")
    visit(page, "c.html")
    interval = page.locator("section", has_text="What changed").locator("td", has_text=" to ").first
    assert interval.evaluate(TEXT_BEFORE) == '"95% interval"'

    classes = [f"c{number}" for number in range(20)] * 1000
    visit(page, reporter.evaluate(classes, predictions=classes).save("r.html"))
    assert "Scroll sideways" in page.locator(".confusion .cut").evaluate(TEXT_BEFORE)
    page.locator(".confusion .cut").evaluate("frame => frame.scrollLeft = frame.scrollWidth")
    assert page.locator(".confusion th.name", has_text="c19").bounding_box()["x"] >= 0
    page.set_viewport_size({"width": 1280, "height": 700})
    expect(page.locator(".cut")).to_have_count(0)


@pytest.mark.parametrize(
    "pattern",
    ["resnet50-augmented-" * 3 + "lr{}" + "-cosine-warmup" * 3, "唤醒词模型" * 6 + "{}" + "候选版本" * 6],
)
def test_on_a_phone_long_names_leave_room_for_the_answer_and_the_legend(page, pattern):
    archive = reporter.Archive()
    for number in range(3):
        frame = pd.DataFrame(
            {"id": range(40), "label": [0, 1] * 20, "score": np.arange(40) % (4 + number) / 6}
        )
        archive.record(frame, experiment=pattern.format(""), name=pattern.format(number))
    page.set_viewport_size({"width": 375, "height": 600})
    visit(page, archive.history(pattern.format("")).save("h.html"))
    expect(page.locator(".ship")).to_be_in_viewport(ratio=1)
    lowest = page.evaluate("""Math.max(...[...document.querySelectorAll("#figure-trend .x")].map(label => {
        const range = new Range();
        range.selectNodeContents(label);
        return range.getBoundingClientRect().bottom;
    }))""")
    assert 0 < lowest <= page.locator("#figure-trend .legend").bounding_box()["y"]


@pytest.mark.parametrize("runs", [6, 13])
def test_on_a_phone_a_trend_names_its_latest_run(page, runs):
    archive = reporter.Archive()
    for number in range(runs):
        archive.record(name=f"model{number}", values={"f1": 0.5 + number / 100})
    page.set_viewport_size({"width": 375, "height": 700})
    visit(page, archive.history("default").save("h.html"))
    label = page.locator("#figure-trend .x").last
    assert label.is_visible() and label.inner_text() == f"model{runs - 1}"


def test_a_filter_takes_what_a_keyboard_types_says_when_nothing_matches_and_survives_going_back(page):
    archive = reporter.Archive()
    for name, f1 in {"a": 0.9, "b": 0.896, "c": 0.95}.items():
        archive.record(name=name, values={"f1": f1})
    archive.site("site")
    visit(page, "site/experiments/default/index.html")
    runs, box = page.locator("table", has_text="Evaluated"), page.get_by_role("searchbox")
    box.fill("nothing")
    assert page.get_by_text("No row matches").is_visible()
    box.fill("-0.4")
    assert first_column(runs) == ["b"] and not page.get_by_text("No row matches").is_visible()
    runs.get_by_role("link", name="with a").click()
    page.go_back()
    expect(box).to_have_value("-0.4")
    expect(runs.locator("tbody tr:visible")).to_have_count(1)


def test_a_right_to_left_name_leaves_its_date_on_its_right(page):
    archive = reporter.Archive()
    for name in ("ישן", "חדש"):
        archive.record(name=name, values={"f1": 0.5}, date="2026-05-01")
    visit(page, archive.compare("ישן", "חדש").save("c.html"))
    left_of = """(fact, word) => {
        const range = new Range(), text = fact.lastChild, start = text.data.indexOf(word);
        range.setStart(text, start);
        range.setEnd(text, start + word.length);
        return range.getBoundingClientRect().left;
    }"""
    fact = page.locator(".facts span").first
    places = [fact.evaluate(left_of, word) for word in ("ישן", "2026", "-05", "-01")]
    assert places == sorted(places)


def test_the_mail_body_fits_a_phone(cli, page, wake, monkeypatch):
    monkeypatch.setattr(pdf, "convert", lambda html: (b"%PDF", set()))
    cli("compare v1 v2 -o draft.eml")
    draft = message_from_bytes(Path("draft.eml").read_bytes(), policy=policy.default)
    page.set_viewport_size({"width": 375, "height": 700})
    Path("mail.html").write_text(draft.get_body(["html"]).get_content())
    visit(page, "mail.html")
    assert "worse in one place" in page.locator("h1").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_clicking_through_the_site(cli, page, wake):
    cli("record inputs/wake-v1.csv --experiment wake --name V1 --param model=tiny")
    cli("record inputs/fruit-a.csv --experiment '水果 #1'")
    cli("site -o site")
    visit(page, "site/index.html")
    page.get_by_role("link", name="水果 #1").click()
    assert page.locator("h1").inner_text() == "水果 #1: 1 run"
    page.get_by_role("link", name="Experiments").click()
    page.get_by_role("link", name="wake").click()

    runs = page.locator("table", has_text="Changed parameters")
    assert first_column(runs) == ["V1", "v2", "v1"]
    for _ in range(2):
        runs.get_by_role("button", name="F1").click()
    assert first_column(runs)[0] == "v2"
    page.get_by_role("searchbox").fill("tiny")
    assert first_column(runs) == ["V1"]
    page.get_by_role("searchbox").fill("")

    page.get_by_role("link", name="v2", exact=True).click()
    assert page.locator("h1").inner_text() == "wake v2"
    page.get_by_role("link", name="Compare with the previous run, v1").click()
    assert "v2 is better than v1" in page.locator("h1").inner_text()
    page.get_by_role("link", name="Report of v1").click()
    assert counts_shown(page) == cli("show v1 --json").json["counts"]
