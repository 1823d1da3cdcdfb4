"""The team's own words for its columns, values, classes and metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reporter.model.criteria import parse_number
from reporter.model.labels import folded

# Many columns have these values, so a name for one of them must say which column it means.
_FLAGS = ("true", "false", "yes", "no")


@dataclass(frozen=True)
class Names:
    """The team's words by raw name, in any case or width. A lookup gives None where it has none."""

    given: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Mapping[str, str | Mapping[str, str]], language: str) -> "Names":
        """The names of `[names]`, with the entries of `[names.LANGUAGE]` in place of the general ones."""
        local = table.get(language)
        entries = {**table, **(local if isinstance(local, Mapping) else {})}
        return cls({folded(raw): name for raw, name in entries.items() if isinstance(name, str) and name})

    def get(self, raw: str) -> str | None:
        return self.given.get(folded(raw))

    def of_condition(self, column: str, value: str) -> str | None:
        return self.get(f"{column}={value}")

    def of_value(self, column: str, value: str) -> str | None:
        is_common = parse_number(value) is not None or folded(value) in _FLAGS
        return self.of_condition(column, value) or (None if is_common else self.get(value))
