"""The manual's page about the archive is true."""

import re
from pathlib import Path

from reporter.store.tables import METADATA
from tests.store import known_archive
from tests.store.builders import execute

PAGE = (Path(__file__).parents[2] / "docs" / "archive.md").read_text(encoding="utf-8")


def test_the_example_query_runs(store, location):
    known_archive.fill(store)
    [query] = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
    assert execute(location, query) == [
        ("唤醒", "v1", "0.0001", 0.75, 0.1, 0.9),
        ("fruit", "a", None, 0.5, 0.1, 0.9),
    ]


def test_every_table_and_column_is_described():
    for name, table in METADATA.tables.items():
        [row] = [line for line in PAGE.splitlines() if line.startswith(f"| `{name}` |")]
        assert [column for column in table.columns if f"`{column.name}`" not in row] == []
