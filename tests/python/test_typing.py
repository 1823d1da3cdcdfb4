"""Type checkers see the API."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_declared_option_is_in_the_typed_api():
    script = runpy.run_path(str(ROOT / "scripts/write_typed_keywords.py"))
    assert script["TARGET"].read_text() == script["source"](), "Run scripts/write_typed_keywords.py."
