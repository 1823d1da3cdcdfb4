import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reporter


@pytest.mark.parametrize("load", [datasets.load_digits, datasets.load_breast_cancer])
def test_a_real_model_from_its_predictions_to_the_text_of_the_pdf(cli, pdf_pages, load):
    train, test, train_labels, labels = train_test_split(
        *load(return_X_y=True), test_size=0.5, random_state=0
    )
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(train, train_labels)
    header = ",".join(["y_true", *(f"prob_{name}" for name in model.classes_)])
    np.savetxt(
        "model.csv", np.c_[labels, model.predict_proba(test)], "%.17g", ",", header=header, comments=""
    )
    cli("record model.csv -o model.pdf")

    pages = pdf_pages("model.pdf")
    predicted = model.predict(test)
    f1 = metrics.f1_score(labels, predicted, average="binary" if len(model.classes_) == 2 else "macro")
    assert f"{metrics.accuracy_score(labels, predicted):.1%}" in pages[0] and f"{f1:.1%}" in pages[0]
    assert f"{metrics.log_loss(labels, model.predict_proba(test)):.3f}" in " ".join(pages)
    assert 3 <= len(pages) <= 6 and f"page 2 of {len(pages)}" in pages[1]
    assert "What the terms mean" in pages[-1] and len(pages[-1]) > 1500
    assert Path("model.pdf").stat().st_size < 1_000_000


def test_page_one_of_a_comparison_is_enough_to_decide(cli, wake, pdf_pages):
    cli("compare v1 v2 --brief -o c.pdf")
    first = pdf_pages("c.pdf")[0]
    for words in ("v2 is better than v1", "noise = music", "Ship it? No", "same 3,000 samples", "Fix the"):
        assert words in first


def test_chinese_is_a_full_translation_in_simplified_glyphs(cli, pdf_pages, chinese_font):
    cli("record inputs/wake-word.csv --positive 芝麻开门 --name 一 --lang zh --vocabulary wake-word -o r.pdf")
    text = " ".join(pdf_pages("r.pdf"))
    for term in ("准确率", "精确率", "唤醒率", "误唤醒率", "等错误率", "容易触发", "98.5%"):
        assert term in text
    names_and_data = {"wake", "word", "clip", "default", "label", "score", "reporter"}
    assert set(re.findall(r"\b[a-z]{4,}\b", text)) <= names_and_data
    fonts = subprocess.run(["pdffonts", "r.pdf"], capture_output=True, text=True, check=True).stdout
    assert "CJK-JP" not in fonts


def test_a_thousand_classes_make_a_short_report(pdf_pages):
    generator = np.random.default_rng(0)
    labels = generator.integers(1000, size=5000)
    predictions = np.where(generator.random(5000) < 0.8, labels, generator.integers(1000, size=5000))
    pages = pdf_pages(reporter.evaluate(labels, predictions=predictions).save("r.pdf"))
    assert len(pages) <= 6 and "classes with the lowest F1" in " ".join(pages)


@pytest.mark.skipif(sys.platform != "linux", reason="it hides fonts through fontconfig")
def test_with_no_chinese_font_the_pdf_is_refused_and_the_package_named(cli, monkeypatch, pdf_engine):
    import matplotlib

    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    Path("fonts.conf").write_text(
        f"<fontconfig><dir>{fonts}</dir><cachedir>{Path.cwd()}/cache</cachedir></fontconfig>"
    )
    monkeypatch.setenv("FONTCONFIG_FILE", str(Path("fonts.conf").resolve()))
    assert "fonts-noto-cjk" in cli("record inputs/tied-scores.csv --name 车内 --brief -o r.pdf", status=3).err
    assert not Path("r.pdf").exists()


def test_a_stray_symbol_in_a_note_is_spelled_out(cli, pdf_pages):
    cli("record inputs/tied-scores.csv --brief -o r.pdf", "--note", "odd \U0010fffd sign", "--dataset", "ישן")
    first = pdf_pages("r.pdf")[0]
    assert "odd [U+10FFFD] sign" in first and "U+200E" not in first


def test_without_the_engine_all_but_the_pdf_works(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    assert "Pango" in cli("record inputs/tied-scores.csv -o r.pdf -o r.html", status=3).err
    assert sorted(path.name for path in Path().iterdir()) == ["r.html", "reporter.db"]


def test_a_template_cannot_pull_a_local_file_into_the_pdf(cli, pdf_pages):
    Path("own").mkdir()
    Path("private.css").write_text('h1::after { content: "fetched" }')
    Path("own/footer.html").write_text(
        f'<link rel="stylesheet" href="{Path("private.css").resolve().as_uri()}">'
    )
    Path("reporter.toml").write_text('templates = "own"')
    cli("record inputs/tied-scores.csv --brief -o r.pdf")
    assert "fetched" not in " ".join(pdf_pages("r.pdf"))


def test_long_names_push_no_text_past_the_margin(pdf_pages):
    generator = np.random.default_rng(0)
    classes = [f"a_very_long_class_name_without_any_spaces_{number}" for number in range(11)]
    labels = generator.choice(classes, 400)
    kept = {
        "long column name " * 3 + name: generator.choice(["x" * 70, "many words " * 9], 400) for name in "abc"
    }
    archive = reporter.Archive()
    for number in range(10):
        frame = pd.DataFrame(
            {"id": [f"/deep/{'folder/' * 9}{row}" for row in range(400)], "label": labels, **kept}
        )
        frame["prediction"] = np.where(generator.random(400) < 0.8, labels, generator.choice(classes, 400))
        options = {
            "params": {"checkpoint" * 5: f"{number}" * 150},
            "tags": "t" * 80,
            "slices": list(kept)[:1],
        }
        run = archive.record(frame, experiment="e" * 60, name=f"{number}{'n' * 70}", **options)
    for report in (run, archive.compare("@previous", "@latest"), archive.history("e" * 60)):
        command = ["pdftotext", "-bbox", report.save("r.pdf"), "-"]
        boxes = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        a4_width, margin = 595.3, 48.2
        assert (
            max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) <= a4_width - margin + 6
        )  # a tick label may overhang


@pytest.mark.parametrize(
    ("file", "content", "status"),
    [
        ("logo.svg", '<svg viewBox="0 0 9 9"><path d="M 0 0 L 9 9"/></svg>', 0),
        (
            "logo.svg",
            '<svg viewBox="0 0 9 9"><path d="M 0 0 L 9 9" stroke-miterlimit="nine"/></svg>',
            3,
        ),
        ("logo.png", "not a picture", 3),
    ],
)
def test_a_logo_that_cannot_be_drawn_is_refused(cli, pdf_engine, file, content, status):
    Path(file).write_text(content)
    Path("reporter.toml").write_text(f'[branding]\nlogo = "{file}"')
    finished = cli("record inputs/tied-scores.csv --brief -o r.pdf", status=status)
    assert ("Check the logo" in finished.err) == (not Path("r.pdf").exists()) == bool(status)


def test_the_engines_own_advice_does_not_spoil_json(inputs):
    no_libraries = "import cffi, ctypes; cffi.FFI.dlopen = lambda *_: ctypes.CDLL('./absent')"
    arguments = "record", inputs / "tied-scores.csv", "-o", "r.pdf", "--json"
    command = [sys.executable, "-c", f"{no_libraries}\nfrom reporter.cli import run\nrun()", *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 3 and "Pango" in finished.stderr
    assert json.loads(finished.stdout)["kind"] == "run"
