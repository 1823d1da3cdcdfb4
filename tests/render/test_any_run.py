"""Whatever the data, each form renders, and users' text stays text."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import reporter

HOSTILE = ["<script>alert(1)</script>", "$x^2$", "_hidden", "a|b*c*[d](e)", "[red]{{ 7*7 }}\x1b[2J"]


def rendered(report):
    texts = [report.save(f"r{form}").read_text() for form in (".html", ".md", ".json")]
    json.loads(texts[2], parse_constant=lambda name: pytest.fail(name))
    assert not re.search(r"\b(nan|inf|None(?! of| in))\b", texts[0] + texts[1] + str(report))
    return texts


@st.composite
def frames(draw):
    rows = draw(st.sampled_from([1, 2, 3, 7, 40]))
    generator = np.random.default_rng(draw(st.integers(0, 1000)))
    classes = draw(st.sampled_from([["0"], ["1"], ["0", "1"], ["0", "1"], ["a", "b", "c"]]))
    frame = pd.DataFrame(
        {"label": generator.choice(classes, rows), "group": generator.choice(["x", "y", ""], rows)}
    )
    frame["seconds"] = generator.choice([0, 1, 3600], rows)
    if len(classes) == 3:
        frame["prediction"] = np.where(generator.random(rows) < 0.6, frame["label"], "a")
        frame.loc[0, "prediction"] = frame.loc[0, "label"]
        return frame
    scale = draw(st.sampled_from([0, 1, -5, 1e-9, 1e30]))
    frame["score"] = scale * generator.random(rows).round(draw(st.sampled_from([0, 6])))
    return frame


def refusal_due(frame, rule):
    if "score" not in frame:
        return None if rule is None else "multi-class run"
    if rule is None and not frame["score"].between(0, 1).all():
        rule = "eer"
    needed = {"eer": {"0", "1"}, "far=0": {"0"}, "frr=0.1": {"1"}}.get(rule, set())
    return "samples, and this run has none" if needed - set(frame["label"]) else None


@settings(max_examples=18)
@given(
    frames(), frames(), st.sampled_from([None, 0.5, "eer", "far=0", "frr=0.1"]), st.sampled_from(["en", "zh"])
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_kind_of_report_renders_for_tiny_and_degenerate_runs(
    tmp_path_factory, first, second, rule, lang
):
    archive = reporter.Archive(tmp_path_factory.mktemp("archive") / "a.db")
    reports, recorded = [], {}
    for name, frame, options in (("a", first, {"slices": "group", "duration": "seconds"}), ("b", second, {})):
        if refusal := refusal_due(frame, rule):
            with pytest.raises(reporter.InputError, match=refusal):
                archive.record(frame, name=name, threshold=rule, **options)
        else:
            reports.append(archive.record(frame, name=name, threshold=rule, **options))
            recorded[name] = reports[-1].to_dict()["positive"]
    if len(recorded) == 2 and recorded["a"] == recorded["b"]:
        reports.append(archive.compare("a", "b"))
    if "a" in recorded:
        reports.append(
            archive.check("a", baseline="a", require="accuracy[group=*] > 0.5", tolerate="accuracy=0")
        )
    if recorded:
        reports.append(archive.history("default"))
    for report in reports:
        assert f'lang="{lang}' in rendered(report.worded(lang=lang))[0]


@pytest.fixture
def hostile():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"id": [f"{HOSTILE[0]}{row}" for row in range(50)], "label": HOSTILE * 10, HOSTILE[3]: HOSTILE * 10}
    )
    for name, scores in zip(HOSTILE, generator.dirichlet(np.ones(5), 50).T, strict=True):
        frame[f"prob_{name}"] = scores
    archive = reporter.Archive()
    options = {
        "experiment": "<i>e",
        "note": HOSTILE[0],
        "tags": HOSTILE,
        "slices": HOSTILE[3],
        "dataset": HOSTILE[4],
    }
    run = archive.record(frame, name="<b>1", params={HOSTILE[0]: HOSTILE[3]}, **options)
    archive.record(frame, name="..", params={HOSTILE[0]: HOSTILE[0]}, **options)
    return [
        run,
        archive.compare("<b>1", ".."),
        archive.history("<i>e"),
        archive.check("..", require="f1[class=*] > 0.9"),
    ]


def test_users_text_is_never_markup(hostile):
    for report in hostile:
        html, markdown, _ = rendered(report.worded(title=HOSTILE[0]))
        as_html = MarkdownIt("commonmark").enable("table").render(markdown)
        for page in (html, as_html):
            assert "&lt;script&gt;alert(1)" in page
            assert not any(
                sign in page for sign in ("<script>alert", "<b>1", "<i>e", "<em>", "href=", "\x1b")
            )
        assert "\x1b" not in str(report)
    assert "[red]{{ 7*7 }}\\x1b[2J" in str(hostile[0])
    assert "<td>a|b*c*[d](e)</td>" in MarkdownIt("commonmark").enable("table").render(
        hostile[0].save("r.md").read_text()
    )


@pytest.mark.filterwarnings("ignore:Glyph 27")
def test_users_text_is_never_mathematics_in_a_figure(hostile):
    figure = hostile[0].figure("roc")
    labels = figure.axes[0].get_legend().get_texts()
    assert {"$x^2$", "_hidden"} <= {label.get_text() for label in labels}
    assert not any(label.get_parse_math() for label in labels)
    figure.savefig(io.BytesIO())


def test_a_name_never_leads_a_file_out_of_its_folder(cli, hostile, pdf_engine):
    cli("report .. --brief")
    cli("site -o site")
    assert sorted(path.name for path in Path().iterdir()) == ["reporter.db", "reports", "site"]
    assert all(re.fullmatch(r"[\w.-]+", path.name) for path in Path().rglob("*"))


def test_size_does_not_grow_with_rows():
    generator = np.random.default_rng(0)
    labels = generator.random(100_000) < 0.3
    scores = 1 / (1 + np.exp(-generator.normal(3 * labels - 1.5)))
    report = reporter.evaluate(
        labels,
        scores=scores,
        negative_hours=100,
        slices={"group": generator.integers(300, size=100_000).astype(str).astype(object) + "g"},
    )
    html, markdown, _ = rendered(report)
    assert len(html.encode()) < 500_000 and len(markdown) < 20_000
    assert "Showing the 30 of 300 slices" in html
