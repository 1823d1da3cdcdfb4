"""--group-pattern is a Python regular expression, whichever engine runs it."""

import random
import re
import warnings

import pyarrow as pa
import pytest

from reporter.measure.group_patterns import matched

PIECES = [
    *"ab1/-_.^$|*+?[]",
    "[^/]",
    "[a-c]",
    r"\d",
    r"\w",
    r"\.",
    "{2}",
    "{1,}",
    "{,2}",
    "{01}",
    "[[:alpha:]]",
]
IDS = ["", "a", "ab/a1.wav", "b-11_a", "aab 1", "/b/", "a]1", "1{,2}", "a:]"]


@pytest.mark.parametrize("cells", [IDS, [*IDS, "é1", "ａ１", "a\n"], IDS * 40])
def test_each_cell_gives_the_first_match_that_python_finds(cells):
    chance, compared = random.Random(0), 0
    for _ in range(400):
        pattern = "".join(chance.choices(PIECES, k=chance.randint(1, 5)))
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            try:
                found = [re.search(pattern, cell) for cell in cells]
            except re.error:
                continue
            groups = matched(pa.chunked_array([cells]), pattern).to_pylist()
        assert groups == [match[0] if match else "" for match in found], pattern
        compared += 1
    assert compared > 200
