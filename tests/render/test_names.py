"""Long names stay apart wherever they are shown together."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
