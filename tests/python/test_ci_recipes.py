"""The recipes of docs/ci.md."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from sklearn.dummy import DummyClassifier

PAGE = (Path(__file__).parents[2] / "docs/ci.md").read_text()
CODE = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


def test_the_test_for_pytest_fails_a_poor_model(simulated):
    (X, y), defined = simulated(size=60), {}
    exec(CODE["python"], defined)
    with pytest.raises(AssertionError):
        defined["test_the_model_is_good_enough"](DummyClassifier().fit(X, y), X, y)


def test_a_failed_gate_writes_the_marker_that_the_workflow_looks_for(cli, inputs):
    shutil.copy(inputs / "wake-v2.csv", "baseline.csv")
    shutil.copy(inputs / "wake-v1.csv", "candidate.csv")
    for line in re.findall(r"^ +reporter (.*)", CODE["yaml"], re.MULTILINE):
        cli(line, status=1 if line.startswith("check") else 0)
    (marker,) = set(re.findall("<!--.*?-->", CODE["yaml"]))
    assert Path("gate.md").read_text().endswith(f"\n\n{marker}\n")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_is_valid():
    linted = subprocess.run(["actionlint", "-"], input=CODE["yaml"], text=True, capture_output=True)
    assert linted.returncode == 0, linted.stdout
