"""Compiled templates are kept between runs, where that is safe and possible."""

import os
import tempfile
from pathlib import Path

import jinja2
import pytest

import reporter
from reporter.render import pages

pytestmark = pytest.mark.skipif(os.name == "nt", reason="there, each user has a temporary folder")


@pytest.fixture
def cache_folder(monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("temporary").resolve()))
    yield Path("temporary", f"_jinja2-cache-{os.getuid()}")
    pages._environment.cache_clear()


def markdown_of_a_new_process():
    pages._environment.cache_clear()
    return reporter.evaluate([0, 1], scores=[0.2, 0.9]).save("r.md").read_text()


def test_a_template_is_compiled_once_into_a_private_folder(cache_folder, monkeypatch):
    first = markdown_of_a_new_process()
    monkeypatch.delattr(jinja2.Environment, "compile")
    assert markdown_of_a_new_process() == first and cache_folder.stat().st_mode & 0o077 == 0


def test_a_changed_template_is_compiled_again(cache_folder):
    Path("reporter.toml").write_text('templates = "."')
    for text in ("before", "after"):
        Path("report.md").write_text(text)
        assert markdown_of_a_new_process() == text


def test_a_link_in_place_of_the_folder_is_not_followed(cache_folder):
    Path("elsewhere").mkdir()
    cache_folder.symlink_to(Path("elsewhere").resolve())
    assert "Recall" in markdown_of_a_new_process() and not any(Path("elsewhere").iterdir())


def test_a_report_needs_no_writable_temporary_folder(cache_folder):
    markdown_of_a_new_process()
    pages._environment(None, ".md").cache.clear()
    Path("temporary").rename("gone")
    assert "Recall" in reporter.evaluate([0, 1], scores=[0.2, 0.9]).save("r.md").read_text()
    assert "Recall" in markdown_of_a_new_process()
