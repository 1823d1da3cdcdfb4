"""Invalid rows are gathered, so that one message can give the first few and the count."""

from collections.abc import Callable

import numpy as np

from reporter.errors import InputError
from reporter.model.samples import Flags, Floats
from reporter.readers.numbers import is_ambiguous, to_numbers
from reporter.readers.table import EXAMPLES_SHOWN, RawTable


def shown(value: str) -> str:
    return repr(value if len(value) <= 60 else f"{value[:57]}...")


def _not_a_number(value: str) -> str:
    if not value:
        return "a number is missing"
    if is_ambiguous(value):
        return f"{shown(value)} is ambiguous; write it with a decimal point and no thousands separator"
    return f"{shown(value)} is not a finite number"


class Faults:
    def __init__(self, table: RawTable) -> None:
        self._table = table
        self._invalid = np.zeros(len(table), np.bool_)
        self._first: dict[int, tuple[str, Callable[[str], str]]] = {}
        self._advice: list[str] = []

    def add(
        self, rows: Flags, column: str, describe: Callable[[str], str], advice: str | None = None
    ) -> None:
        """Mark rows as invalid.

        `describe` says what is wrong with a cell's text, and `advice` what to do
        where leaving the rows out would give wrong figures.
        """
        if rows.any():
            self._invalid |= rows
            self._advice += [advice] if advice and advice not in self._advice else []
            for row in np.flatnonzero(rows)[:EXAMPLES_SHOWN]:
                self._first.setdefault(int(row), (column, describe))

    def numbers(self, column: str) -> Floats:
        """The column's numbers. Rows where it has none are marked."""
        values = to_numbers(self._table.columns[column], self._table.decimal_comma)
        self.add(~np.isfinite(values), column, _not_a_number)
        return values

    @property
    def valid(self) -> Flags:
        return ~self._invalid

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self._invalid)) + self._table.rejects.count

    def settle(self, skip_invalid: bool) -> None:
        """Refuse the table, unless its invalid rows may be left out and others remain."""
        table, count = self._table, self.count
        none_left = bool(self._invalid.all())
        if not count and none_left:
            raise InputError(f"{table.name} has no rows of data.")
        if not count or (skip_invalid and not none_left):
            return
        examples = table.rejects.examples + [
            f"{table.where(column, row)}: {describe(table.cell(column, row))}"
            for row, (column, describe) in sorted(self._first.items())[:EXAMPLES_SHOWN]
        ]
        lines = examples[:EXAMPLES_SHOWN]
        if count > len(lines):
            lines.append(f"and {count - len(lines):,} more")
        them = "it" if count == 1 else "them"
        advice = f"Correct {them}, or leave {them} out with --skip-invalid."
        if self._advice:
            advice = "\n".join(self._advice)
        elif none_left and not self._first:
            advice = "No valid row remains. Each row needs exactly one field for each name in the header."
        elif none_left:
            advice = (
                "No valid row remains, so --skip-invalid cannot help. If the wrong column was taken, "
                "name the right one with --label, --prediction, --score or --id, or leave it out with --drop."
            )
        opening = f"{table.name} has {count:,} invalid row{'' if count == 1 else 's'}:"
        raise InputError("\n".join([opening, *(f"  {line}" for line in lines), advice]))
