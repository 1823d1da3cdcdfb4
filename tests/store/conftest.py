import json
import os
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from reporter.store.store import Store

ROOT = Path(__file__).parents[2]


@pytest.fixture
def store(location):
    return Store(location, create=True)


@pytest.fixture(scope="session")
def scenario(tmp_path_factory):
    """Runs a function of scenarios.py in a process of its own, which file modes bind even if it is root's."""
    command = [sys.executable, "-m", "tests.store.scenarios"]
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *command]
    with subprocess.Popen(command, cwd=ROOT, stdin=PIPE, stdout=PIPE, text=True) as server:

        def run(*request):
            folder = tmp_path_factory.mktemp("scenario")
            print(json.dumps([str(folder), *request]), file=server.stdin, flush=True)
            status = int(server.stdout.readline())
            printed = ((folder / name).read_text() for name in ("stdout", "stderr"))
            return subprocess.CompletedProcess(request, status, *printed)

        yield run


@pytest.fixture
def modules_loaded_by():
    """Runs a function of scenarios.py in a new interpreter."""

    def run(*request):
        command = [sys.executable, "-m", "tests.store.scenarios", *request]
        return set(subprocess.check_output(command, cwd=ROOT, text=True, timeout=300).split())

    return run
