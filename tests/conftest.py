import gc
import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from reporter.cli import main

pytest_plugins = ["tests.locations"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# As in the program: scanning the many long-lived objects again and again is slow.
gc.set_threshold(200_000)


def pytest_configure():
    """Keeps the tests' folders in memory where there is room, as each commit would wait for the disk."""
    if os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 4 * 2**30:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/dev/shm")


def pytest_collection_finish():
    """The modules and the tests live to the end, so the collector need not scan them."""
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test runs in an empty folder, away from the developer's own archive and mail settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("REPORTER_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def inputs():
    return Path(__file__).parent / "inputs"


@dataclass(frozen=True)
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not strict JSON"))


@pytest.fixture
def cli(capsys, inputs, monkeypatch):
    """Runs a command line in this process and checks its exit status. `inputs/` holds the sample files."""
    monkeypatch.setenv("COLUMNS", "200")

    def run(line, *more, status=0):
        words = [
            str(inputs.parent / word) if word.startswith("inputs/") else word for word in shlex.split(line)
        ]
        capsys.readouterr()
        finished = Finished(main([*words, *more]), *capsys.readouterr())
        assert finished.status == status, finished.err
        return finished

    return run


@pytest.fixture(scope="session")
def made_once():
    """Gives the test the files that `make(*arguments)` writes in the working folder.

    A process calls it once. Each later test gets copies of its own.
    """
    made = {}

    def copy_or_make(make, *arguments):
        assert not any(Path().iterdir()), "A file that is already here could change what is made."
        key = make.__code__, arguments
        if key in made:
            for path, content in made[key].items():
                path.write_bytes(content)
        else:
            make(*arguments)
            made[key] = {path: path.read_bytes() for path in Path().iterdir()}

    return copy_or_make


@pytest.fixture
def fill_archive(cli, made_once):
    """Gives the test the reporter.db that these command lines make from the files in `inputs/`."""

    def run(*lines):
        for line in lines:
            cli(line)

    return partial(made_once, run)


@pytest.fixture
def wake(fill_archive):
    """Two runs: v2 is better overall, and worse with noise = music."""
    common = "--experiment wake --slice noise"
    fill_archive(
        f"record inputs/wake-v1.csv --name v1 {common} --date 2026-01-15 --param lr=0.1",
        f"record inputs/wake-v2.csv --name v2 {common} --date 2026-03-01 --param lr=0.01",
    )


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        pytest.skip(f"{names[0]} is not installed")
    return found


@pytest.fixture(scope="session")
def pdf_engine():
    from reporter.errors import OutputError
    from reporter.render.pdf import load_engine

    try:
        load_engine()
    except OutputError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def pdf_pages(pdf_engine):
    """The text of each page, with runs of white space made one space."""
    program = _program("pdftotext")

    def read(path):
        text = subprocess.run([program, "-raw", path, "-"], capture_output=True, check=True).stdout.decode()
        return [" ".join(page.split()) for page in text.split("\f")[:-1]]

    return read


@pytest.fixture(scope="session")
def chinese_font():
    if not subprocess.run([_program("fc-list"), ":lang=zh-cn"], capture_output=True, check=True).stdout:
        pytest.skip("no Chinese font is installed (fonts-noto-cjk)")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = _program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A tab that fails the test on any script error, or any request that is not for a local page."""
    troubles = []
    tab = browser.new_page()
    tab.on("pageerror", lambda error: troubles.append(error))
    tab.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    tab.on(
        "request", lambda r: r.url.startswith("data:") or r.is_navigation_request() or troubles.append(r.url)
    )
    yield tab
    tab.close()
    assert troubles == []
