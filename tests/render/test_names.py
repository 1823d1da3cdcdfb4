"""Long names stay apart wherever they are shown together."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reporter
from reporter.render.short_names import short_names
from reporter.render.text import width

SWEPT = "resnet50-augmented-imagenet-lr{}-cosine-warmup-batch256-seed{}-final"
CHINESE = "唤醒词模型第三代远场降噪{}数据增强之后的最终候选版本"


@pytest.mark.parametrize(
    ("names", "most", "forms"),
    [
        (["v1", "v2"], 8, ["v1", "v2"]),
        (["nightly-2026-05-04", "nightly-2026-05-05"], 14, ["nightly…05-04", "nightly…05-05"]),
        (
            [SWEPT.format(0.01, 1), SWEPT.format(0.03, 2), "baseline"],
            32,
            ["resnet50…lr0.01…seed1-final", "resnet50…lr0.03…seed2-final", "baseline"],
        ),
    ],
)
def test_the_words_that_differ_are_kept(names, most, forms):
    assert list(short_names(names, most).values()) == forms


def test_a_chinese_character_takes_the_room_of_two_letters():
    forms = short_names(map(CHINESE.format, ("安静环境", "车内噪声")), 24)
    assert ["安静环境" in form or "车内噪声" in form for form in forms.values()] == [True, True]
    assert max(map(len, forms.values())) <= 13


pieces = st.sampled_from(["a", "b", "-", "lr0.01", "_seed1", "模", "型", "…", "#1", " ", "x" * 30])


@settings(max_examples=200)
@given(st.lists(st.lists(pieces, max_size=12).map("".join), max_size=12), st.integers(6, 40), st.booleans())
def test_short_forms_fit_and_are_never_alike(middles, most, have_one_frame):
    names = {f"{'start-' * 9}{middle}{'-end' * 9}" if have_one_frame else middle for middle in middles}
    forms = short_names(names, most)
    assert len(set(forms.values())) == len(names)
    assert all(width(form) <= most for form in forms.values())
    assert all(forms[name] == name for name in names if width(name) <= most)


def test_every_report_keeps_the_part_that_differs_and_gives_the_whole_name(inputs):
    archive, names = reporter.Archive(), [SWEPT.format(rate, 1) for rate in (0.01, 0.03)]
    for name, file in zip(names, ("wake-v1.csv", "wake-v2.csv"), strict=True):
        for experiment in (*names, "wake"):
            archive.record(pd.read_csv(inputs / file)[:600], name=name, experiment=experiment, search=False)
    pair = archive.compare(*(f"wake/{name}" for name in names))
    for report in (pair, archive.history("wake"), archive.rank("wake"), archive.digest()):
        page, markdown = (report.save(file).read_text() for file in ("r.html", "r.md"))
        for text in (page, markdown, repr(report)):
            assert all("lr0.0" in form for form in re.findall(r"resnet50[\w.-]*…[\w.…-]*", text))
        assert all(name in page for name in names) and "…lr0.03" in markdown


def test_a_warning_names_no_test_set_by_its_fingerprint(inputs):
    archive, frame = reporter.Archive(), pd.read_csv(inputs / "wake-v1.csv")[:600]
    for name, rows in {"whole": frame, "cut": frame[2:]}.items():
        archive.record(rows, name=name, search=False)
    assert "The runs differ in their samples." in archive.rank("default").save("r.md").read_text()
