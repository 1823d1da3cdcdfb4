import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

from reporter.workflows import publishing


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    return tmp_path_factory.mktemp("built") / "site"


@pytest.fixture
def site(cli, wake, first_build):
    """The site of the two wake runs. It is built once, and copied after that."""
    if not first_build.exists():
        cli(f"site -o {first_build}")
    shutil.copytree(first_build, "site")


def files():
    return {path.relative_to("site").as_posix(): path.stat().st_ino for path in Path("site").rglob("*.html")}


def rewritten(cli):
    before = files()
    cli("site -o site")
    return {name for name, inode in files().items() if before.get(name) != inode}


def test_a_second_build_rewrites_only_what_changed(cli, site):
    assert set(files()) == {
        "index.html",
        "experiments/wake/index.html",
        "experiments/wake/runs/v1.html",
        "experiments/wake/runs/v2.html",
        "experiments/wake/changes/v2.html",
    }
    assert rewritten(cli) == set()
    cli("edit v1 --note 'first try'")
    assert rewritten(cli) == {"experiments/wake/runs/v1.html"}
    Path("site/index.html").unlink()
    assert rewritten(cli) == {"index.html"}
    Path("reporter.toml").write_text('language = "zh"')
    assert len(rewritten(cli)) == 5


def test_deleted_runs_go_and_other_files_stay(cli, site):
    Path("site/experiments/wake/changes/mine.html").write_text("mine")
    cli("delete v2 --yes")
    cli("site -o site")
    assert set(files()) == {
        "index.html",
        "experiments/wake/index.html",
        "experiments/wake/runs/v1.html",
        "experiments/wake/changes/mine.html",
    }


def test_a_file_that_it_did_not_write_is_never_replaced(cli, wake):
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    assert "was not written by" in cli("site -o site", status=2).err
    assert [path.read_text() for path in Path("site").iterdir()] == ["mine"]


def test_an_edited_manifest_removes_nothing_outside_the_site(cli, site):
    Path("outside.html").write_text("mine")
    manifest = Path("site/.reporter-site.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"../outside.html": ""}))
    cli("site -o site")
    assert Path("outside.html").read_text() == "mine"


def test_a_build_that_was_cut_short_can_be_run_again(cli, wake, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "HistoryView", None)
        cli("site -o site", status=3)
    cli("site -o site")
    assert len(files()) == 5


def links_on(path):
    found = re.findall('<a href="(.*?)">(.*?)</a>', Path(path).read_text())
    return {text: Path(path).parent / unquote(link) for link, text in found}


def test_the_latest_run_leads_to_both_comparisons_and_each_to_its_changed_samples(cli, site):
    cli("record inputs/wake-v2.csv --experiment wake --name v3 --date 2026-04-01")
    cli("edit v1 --baseline")
    cli("site -o site")
    found = cli("compare v1 v3 --changed changed.csv --json").json
    wording = f"All {found['fixed'] + found['broken']} fixed and broken samples (CSV)"
    for page in ("index.html", "runs/v3.html"):
        links = links_on(f"site/experiments/wake/{page}")
        assert "(CSV)" not in links["Compare with the previous run, v2"].read_text()  # nothing changed
        offered = links_on(links["Compare with the baseline, v1"])[wording]
        assert offered.read_bytes() == Path("changed.csv").read_bytes()


def test_changed_samples_are_written_restored_and_removed_with_their_page(cli, site):
    changed = Path("site/experiments/wake/changes/v2.csv")
    written = changed.stat().st_ino
    cli("site -o site")
    assert changed.stat().st_ino == written
    changed.unlink()
    cli("site -o site")
    assert changed.exists()

    cli("delete v2 --yes")
    cli("record --experiment wake --name v2 --value f1=0.9")
    cli("site -o site")
    assert changed.with_suffix(".html").exists() and not changed.exists()
    changed.write_text("mine")
    assert "was not written by" in cli("site -o site", status=2).err
