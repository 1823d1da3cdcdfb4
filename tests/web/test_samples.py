"""Every count that links to samples leads to exactly that many, in every kind of run."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

import reporter
from reporter.demo.simulate import ticket_versions
from reporter.render.pages import render_html
from reporter.report import rendition_of


def count_on(page):
    return int(re.search(r"\d[\d,]*", page.title)[0].replace(",", ""))


def record_pair(kind, inputs):
    def record(one, two, **options):
        for name, data in (("old", one), ("new", two)):
            reporter.Archive().record(inputs / data if isinstance(data, str) else data, name=name, **options)

    def changed(name, column, change):
        frame = pd.read_csv(inputs / name)
        return frame.assign(**{column: frame[column].mask(frame.index % 9 == 0, change)})

    match kind:
        case "binary":
            record("wake-v1.csv", "wake-v2.csv", slices=["noise"])
        case "fitted, on a part":
            record("wake-v1.csv", "wake-v2-trimmed.csv", slices=["noise"], threshold="far=5%")
        case "grouped":
            record("speakers.csv", changed("speakers.csv", "score", 0.6), groups="speaker", slices=["room"])
        case "multi-class":
            record("fruit-a.csv", "fruit-b.csv")
        case "unanswered":
            record("fruit-a.csv", changed("fruit-b.csv", "prediction", ""), unanswered_is_wrong=True)
        case "multi-label":
            record(*(each.frame[:400] for each in ticket_versions()), multi_label=True, slices=["channel"])
        case "stream":
            layout = {"format": "wekws", "labels_file": inputs / "wekws-data.list", "positive": "HI_XIAOWEN"}
            for name, threshold in (("old", 0.5), ("new", 0.8)):
                reporter.Archive().record(
                    inputs / "wekws-score.txt", name=name, threshold=threshold, **layout
                )
        case "counts":
            record("old-result.csv", "old-result.csv", format="confusion", positive="芝麻开门")
        case "figures":
            for name, f1 in (("old", 0.8), ("new", 0.9)):
                reporter.Archive().record(name=name, values={"f1": f1, "latency_ms": 3})


KINDS = "binary", "fitted, on a part", "grouped", "multi-class", "unanswered", "multi-label", "stream"


@pytest.mark.parametrize("kind", [*KINDS, "counts", "figures"])
def test_every_page_opens_and_every_count_leads_to_its_samples(site, inputs, kind):
    record_pair(kind, inputs)
    ask, counts = site(), {}
    for address in ("/?", "/runs?", "/history?experiment=default", "/rank?experiment=default"):
        ask(f"{address}&lang=zh")
    for address in ("/run?name=new", "/compare?baseline=old&candidate=new"):
        for text, link in ask(address).links("samples"):
            number = re.fullmatch(r"\d[\d,]*", text)
            counts[link] = int(text.replace(",", "")) if number else counts.get(link)
    assert bool(counts) == (kind in KINDS)
    # Many are alike, so a spread of them will do, with those of the comparison's headline.
    chosen = list(counts)[:: 1 + len(counts) // 7] + [
        link for link in counts if re.search("old(&fixed=1)?$", link)
    ]
    for link in chosen:
        assert counts[link] in (None, count_on(ask(link))), link
    if kind in KINDS:
        link = "/samples?run=new&baseline=old"
        assert len(pd.read_csv(io.BytesIO(ask(f"{link}&format=csv").source))) == count_on(ask(link))
    else:
        ask("/samples?run=new", 400)


def test_the_filters_of_a_multi_label_run_do_what_they_say(site):
    frame = pd.DataFrame({"label": ["a"] * 3 + ["a;b"] * 4, "prediction": ["a;b"] + ["a"] * 4 + ["a;b"] * 2})
    reporter.Archive().record(frame, name="v1", multi_label=True)
    ask = site()
    fields = re.findall(r'<select name="(\w+)" aria-label="(.*?)"', ask("/samples?run=v1").html)
    counts = {"True label": 4, "Predicted label": 3, "Missed label (−)": 2, "Added label (+)": 1}
    assert [label for _, label in fields] == list(counts)
    for name, label in fields:
        page = ask(f"/samples?run=v1&{name}=b")
        assert count_on(page) == counts[label] and list(page.options()) == [f"{label} b"]


def test_samples_come_in_pages_with_the_surest_error_first(site, record_wake):
    archive, ask = record_wake(), site()
    expected = archive.samples("v2", errors=True, where={"noise": "music"})
    address, ids = "/samples?run=v2&errors=1&where=noise=music", []
    assert pd.read_csv(io.BytesIO(ask(f"{address}&format=csv").source)).id.tolist() == expected.id.tolist()
    while address:
        page = ask(address)
        ids += re.findall(r"clip-\d+", page.text)
        address = dict(page.links("samples")).get("Next →")
    assert ids == expected.id.tolist() and len(ids) > 50

    changed = pd.read_csv(archive.compare("v1", "v2").save_changed("changed.csv")).set_index("id")
    for change, more in (("broken", ""), ("fixed", "&fixed=1")):
        served = pd.read_csv(io.BytesIO(ask(f"/samples?run=v2&baseline=v1{more}&format=csv").source))
        assert (
            served.set_index("id").baseline_score.to_dict()
            == changed[changed.change == change].baseline_score.to_dict()
        )


def test_links_keep_how_the_report_is_judged_and_are_not_in_files(site, record_wake):
    archive, ask = record_wake(), site()
    counts = archive.report("v2", threshold=0.9).to_dict()["counts"]
    link = dict(ask("/run?name=v2&threshold=0.9&lang=zh").links("samples"))[f"{counts['fn']:,}"]
    assert ask(link).title == f"v2 的 {counts['fn']:,} 个漏报"
    for report in (archive.report("v2"), archive.compare("v1", "v2"), archive.rank("wake")):
        for for_pdf in (False, True):
            assert "<a " not in render_html(rendition_of(report).view, for_pdf=for_pdf)


def test_media_are_only_those_inside_the_folder_that_samples_name(site, tmp_path):
    clips = Path("clips")
    (clips / "spk").mkdir(parents=True)
    for name in (
        "spk/a.wav",
        "b.PNG",
        "c.flac",
        "d.jpg",
        "music.wav",
        "drawing.svg",
        "notes.txt",
        "../outside.wav",
    ):
        (clips / name).write_text(name)
    for link, target in {
        "out.wav": "../outside.wav",
        "up": "..",
        "text.wav": "notes.txt",
        "in.wav": "c.flac",
    }.items():
        (clips / link).symlink_to(target)
    served = {"spk/a": "spk/a.wav", "b": "b.PNG", "D:\\data\\clips\\d.jpg": "d.jpg", "in.wav": "c.flac"}
    passed_over = ["../outside.wav", str(tmp_path / "outside"), "out.wav", "up/outside.wav", "text.wav"]
    passed_over += ["drawing.svg", "notes.txt", "spk", "x" * 300]
    ids = [*served, *passed_over]
    reporter.Archive().record(
        pd.DataFrame({"id": ids, "label": "a", "prediction": "a", "noise": "music"}), name="r"
    )
    ask = site(media=clips)
    addresses = ask("/samples?run=r").media()
    assert [ask(address).html for address in addresses] == list(served.values())
    part = ask(addresses[0], 206, headers={"Range": "bytes=4-"})
    assert (part.html, part.response.content_type) == ("a.wav", "audio/wav")

    for address in (
        "/media?file=music.wav",
        "/media/music.wav",
        "/media",
        addresses[0].replace("spk/a", "music"),
    ):
        ask(address, 404)
    (clips / "spk/a.wav").unlink()
    (clips / "spk/a.wav").symlink_to(tmp_path / "outside.wav")
    ask(addresses[0], 404)
    assert "/media" not in site()("/samples?run=r").html


def record_texts(texts, **columns):
    frame = pd.DataFrame({"id": range(len(texts)), "label": "a", "prediction": "a", "text": texts, **columns})
    reporter.Archive().record(frame, name="r")


def test_words_are_found_as_they_are_shown_and_marked(site):
    record_texts(
        [
            "Please REFUND <this> order",
            "no refunds for 退款 here",
            "write to ann@example.com today",
            "all is fine here",
        ],
        channel=["chat", "mail", "chat", "mail"],
    )
    ask = site()
    for sought, count in {
        "refund": 2,
        "退款": 1,
        "refund，chat": 1,
        '"refund <this>"': 1,
        "“order refund”": 0,
        "<this>": 1,
        ".*": 0,
        "today": 1,
        "ann@": 0,
    }.items():
        assert count_on(ask("/samples", query_string={"run": "r", "text": sought})) == count, sought
    assert re.findall("<mark>(.*?)</mark>", ask("/samples?run=r&text=refund+<this>").html) == [
        "REFUND",
        "&lt;this&gt;",
    ]
    assert "<mark>REFUND</mark>" in ask("/samples?run=r&where=text~refund").html
    assert len(pd.read_csv(io.BytesIO(ask("/samples?run=r&text=refund&format=csv").source))) == 2


def test_a_long_text_is_whole_among_any_number_of_columns(site):
    long = "\n".join(f"Line {number} of a long complaint about an order." for number in range(200))
    record_texts([long, "short"], **{f"column{number}": [f"value{number}", "x"] for number in range(40)})
    page = site()("/samples?run=r&text=137")
    assert long.replace("\n", "<br>").replace("137", "<mark>137</mark>") in page.html
    assert "<mark>137</mark>" in re.search('"whole-text"><summary>.*?</summary>', page.html)[0]
    assert [number for number in range(40) if f"value{number} " not in page.text + " "] == []


@pytest.mark.parametrize("value", ["长" * 600, "a][b=c", "a, kind=b", "[x]", "~x"], ids=lambda text: text[:9])
def test_a_link_to_any_slice_value_leads_to_its_samples(site, value):
    frame = pd.DataFrame(
        {"label": [0, 1] * 5, "prediction": [0, 1, 1, 1, 0] * 2, "kind": [value] * 4 + ["a", "b"] * 3}
    )
    reporter.Archive().record(frame, name="r", slices="kind")
    ask = site()
    links = {
        link
        for _, link in ask("/run?name=r").links("samples")
        if re.fullmatch(r".*run=default/r&where=[^&]*", link)
    }
    assert sorted(count_on(ask(f"{link}&utm_source=mail")) for link in links) == [3, 3, 4]


def test_the_page_says_why_its_count_may_not_be_the_reports(site, record_wake):
    archive, ask = record_wake(), site()
    assert (
        "other counts" not in ask("/samples?run=v2").text
        and "not the recorded one" not in ask("/samples?run=v2").text
    )
    page = ask("/samples?run=v2&errors=1&threshold=0.9")
    assert (
        "not the recorded one" in page.text and page.options()["Threshold 0.9"] == "/samples?run=v2&errors=1"
    )
    archive.amend("v2", date="2026-03-02")
    assert "other counts" not in ask("/samples?run=v2").text
    archive.amend("v2", threshold=0.7, reason="A slip")
    assert re.search("threshold .*A slip.* can give other counts", ask("/samples?run=v2").text)


def test_the_named_file_wins_a_missing_one_is_said_and_links_outlast_the_server(site):
    Path("clips").mkdir()
    for name in ("0.wav", "1.wav", "2.wav", "0.png", "mine.wav"):
        Path("clips", name).write_text(name)
    record_texts(["a", "b", "c"], file=["mine.wav", "lost.wav", ""])
    page = site(media=Path("clips"))("/samples?run=r")
    restarted = site(media=Path("clips"))
    assert [restarted(address).html for address in page.media()] == ["mine.wav", "0.png"]
    assert re.search(
        "mine.wav .* not in the media folder: lost.wav .* No file in the media folder", page.text
    )
