"""Cells that name any number of labels: a list as JSON, Python, NumPy or SQL prints it, or a|b."""

import ast
import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from reporter.readers.cells import cell_text
from reporter.readers.columns.class_names import plain_name
from reporter.readers.columns.labels import spell
from reporter.readers.reprs import NUMPY_SCALAR

# In order of preference: a label's own name may hold one of the later ones.
SEPARATORS = ("|", ";", "；", ",", "，", "、")
SPACE = " "
# With what stands for a flag that is not known.
_FLAGS = {"0", "1", "true", "false", "-1", "-100", "nan"}
# What fills a list of the numbers of labels up to a fixed length.
PADDING = {"-1", "-100"}
_LIST = re.compile(
    r"(?s)(?:(?:frozen)?set\(|array\(|tensor\(|c(?=\())?[\[({](.*?)[\])}](?:(?:, ?\w+=.*)?\))?"
)
_OPENS_LIST = re.compile(r"[\[({]|(set|frozenset|array|tensor|c)\(")
_ITEM = re.compile(r"""\s*(?:("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*,?|([^,"'][^,]*)(?:,|$))""")


def are_lists(cells: Collection[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(_OPENS_LIST.match(cell)) and cell[-1] in "])}" for cell in filled) > len(filled)


def separator_of(cells: Collection[str]) -> str | None:
    """The mark between the labels in a cell, if any.

    Spaces part labels only where nothing else does, and the words also stand alone.
    """
    if found := next((mark for mark in SEPARATORS if any(mark in cell for cell in cells)), None):
        return found
    alone = set(cells)
    several = [cell.split() for cell in alone if SPACE in cell]
    are_labels = sum(
        any(word in alone or word.startswith("__label__") for word in words) for words in several
    )
    return SPACE if 2 * are_labels > len(several) else None


def labels_in(cell: str, separator: str | None) -> list[str]:
    return _named(cell.split(separator) if separator else [cell])


def listed_labels(cell: str) -> list[str] | None:
    """The names in a list, or None if the cell is no whole list of names."""
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(cell), list):
            is_flat = all(isinstance(item, str | int | float) for item in items)
            return _named([cell_text(item) for item in items]) if is_flat else None
    found = _LIST.fullmatch(cell.replace("set()", "[]"))
    if not found:
        return None
    inner = NUMPY_SCALAR.sub(r"\1", found[1]).strip()
    if re.fullmatch(r"(?:[-+.\de\s]|True|False)*", inner):
        inner = ",".join(inner.split())
    names, position = [], 0
    while position < len(inner):
        item = _ITEM.match(inner, position)
        if not item or (item[2] or "").strip().startswith("..."):
            return None
        try:
            names.append(item[2] or ast.literal_eval(item[1]))
        except (ValueError, SyntaxError):
            return None
        position = item.end()
    return _named(names)


def _named(parts: Sequence[str]) -> list[str]:
    return [label_name(name) for part in parts if (name := spell(part))]


def label_name(name: str) -> str:
    """The name without what fastText or Hugging Face put before it."""
    return plain_name(name) if name.lower().startswith(("__label__", "label_")) else name


def are_numbers_by_position(rows: Sequence[list[str]]) -> bool:
    """Whether lists such as [0, 1, 0] have a number for each label, rather than the numbers of labels."""
    rows = [row for row in rows if row]
    values = {value for row in rows for value in row}
    if not rows or not all(re.fullmatch(r"[-+.\de]+|true|false|nan", value) for value in values):
        return False
    if len({*map(len, rows)}) == 1 and len(rows[0]) > 1 and values <= _FLAGS:
        return True
    if all(re.fullmatch(r"\d+", value) for value in values - PADDING):
        rows = [[value for value in row if value not in PADDING] for row in rows]
    # No list of labels names one twice; and codes such as 428.0 are far from a probability or a logit.
    scored = sum(len(row) > 1 and any(re.search(r"^-?\d\.\d|\de", value) for value in row) for row in rows)
    is_rectangular = 10 * sum(len(row) == len(rows[0]) for row in rows) > 9 * len(rows)
    return 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows) or (
        is_rectangular and 2 * scored > len(rows)
    )
