"""The careful way through delimited text: line by line, keeping line numbers and doubting quotes."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

# Stands for any run of spaces and tabs.
SPACES = " "


class Record(NamedTuple):
    """One row's cells. `line` counts from 1, and the record takes `span` lines."""

    line: int
    cells: list[str]
    span: int = 1
    has_stray_quote: bool = False


def records(
    lines: Sequence[str], delimiter: str, swallows_rows: Callable[[Record], bool] | None = None
) -> Iterator[Record]:
    """Each record that is not a blank line. `swallows_rows` says which lines not to join."""
    index = 0
    while index < len(lines):
        line = lines[index]
        if '"' in line:
            record = _quoted_record(lines, index, delimiter, swallows_rows)
            index += record.span
            yield record
            continue
        index += 1
        if line and not line.isspace():
            yield Record(
                index, re.split("[ \t]+", line.strip(" \t")) if delimiter == SPACES else line.split(delimiter)
            )


def _quoted_record(
    lines: Sequence[str], index: int, delimiter: str, swallows_rows: Callable[[Record], bool] | None
) -> Record:
    cells, has_open_quote = split_line(lines[index], delimiter)
    if not has_open_quote:
        return Record(index + 1, cells)
    if spanned := _lines_of_record(lines, index, delimiter):
        joined = Record(index + 1, split_line("\n".join(spanned), delimiter)[0], len(spanned))
        if not (swallows_rows and joined.span > 1 and swallows_rows(joined)):
            return joined
    return Record(index + 1, cells, has_stray_quote=True)


def _lines_of_record(lines: Sequence[str], index: int, delimiter: str) -> Sequence[str]:
    """The lines up to the line where the quotes close, or none if they do not close properly.

    The csv module stops at 128 kB in a cell, and its limit can only be raised for the whole process.
    """
    mark, opened = re.escape(delimiter), r' *+"(?:[^"]|"")*+'
    cell = rf'(?:{opened}"|(?! *")[^{mark}]*+)'
    record = re.compile(rf"(?:{cell}{mark})*+(?:{cell}|(?P<unclosed>{opened}))")
    for last in range(index, len(lines)):
        # Each further line starts inside quotes.
        found = record.fullmatch(lines[last] if last == index else f'"{lines[last]}')
        if not found:
            break
        if not found["unclosed"]:
            return lines[index : last + 1]
    return []


def split_line(line: str, delimiter: str) -> tuple[list[str], bool]:
    """The fields of one line, and whether one opens a quote that the line does not close."""
    mark = re.escape(delimiter)
    if delimiter == SPACES:
        pattern = r'[ \t]+(?:"((?:[^"]|"")*+)"(?![^ \t])|([^ \t]+))'
    else:
        pattern = rf'{mark}(?: *"((?:[^"]|"")*+)" *(?![^{mark}])|([^{mark}]*))'
    fields = re.findall(pattern, delimiter + line)
    cells = [bare or quoted.replace('""', '"') for quoted, bare in fields]
    return cells, any(bare.lstrip(" ").startswith('"') and bare.count('"') % 2 for _, bare in fields)
