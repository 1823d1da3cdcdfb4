"""Reports from several threads of a host program.

Each test runs this file as that program, so that the threads also race for the first imports. It needs no
fixture of the project's, because CI also runs it against the built wheel.
"""

import csv
import ctypes.util
import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import reporter

# A character for private use, which no font has.
UNDRAWABLE = "\U0010fffd"
ROWS = 40


def make_report(archive, number):
    """Run `number` has that many errors, and odd ones have a class that cannot be drawn."""
    name = UNDRAWABLE if number % 2 else "cat"
    rows = [f'{name},{"dog" if row < number else name},"two\nlines"' for row in range(ROWS - 2)]
    path = Path(f"{number}.csv")
    path.write_text("\n".join(["label,prediction,text", *rows, "dog,dog,", "fox,fox,"]), "utf-8")
    report = archive.record(path, name=f"v{number}")
    try:
        pdf = report.worded(brief=True).save(f"{number}.pdf").read_bytes()[:4].decode()
    except reporter.OutputError as error:
        pdf = str(error)
    html = report.save(f"{number}.html").read_text("utf-8")
    report.save(f"{number}.md", lang="zh")
    return {"accuracy": report.to_dict()["metrics"]["accuracy"]["value"], "pdf": pdf, "html": html}


def process_settings():
    engine = logging.getLogger("weasyprint")
    logs = (engine.level, engine.disabled, list(engine.filters), list(logging.root.handlers))
    return sys.stdout, ctypes.util.find_library, csv.field_size_limit(), logs


def host_program(logs):
    if logs == "silenced":
        logging.disable(logging.CRITICAL)
    else:
        logging.basicConfig(level=logging.WARNING)
    before, archive = process_settings(), reporter.Archive("threads.db")
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(make_report, [archive] * 4, range(4)))
    assert process_settings() == before
    Path("reports.json").write_text(json.dumps(reports))


@pytest.mark.parametrize("logs", ["silenced", "shown"])
def test_each_thread_gets_its_own_report_or_refusal_and_the_host_is_left_as_it_was(tmp_path, logs):
    finished = subprocess.run([sys.executable, __file__, logs], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    reports = json.loads((tmp_path / "reports.json").read_text())
    if all("Pango" in report["pdf"] for report in reports):
        pytest.skip(reports[0]["pdf"])
    for number, report in enumerate(reports):
        assert report["accuracy"] == pytest.approx(1 - number / ROWS)
        assert f">v{number}<" in report["html"]
        assert report["pdf"].startswith(f"No installed font has {UNDRAWABLE!r}" if number % 2 else "%PDF")
        assert (tmp_path / f"{number}.pdf").exists() == (number % 2 == 0)


if __name__ == "__main__":
    host_program(sys.argv[1])
