import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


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
