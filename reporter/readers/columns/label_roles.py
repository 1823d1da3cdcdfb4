"""Which columns hold a multi-label run's true labels, predictions and scores."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reporter.model.labels import name_key
from reporter.options import RecordOptions
from reporter.readers.cells import GLANCE, is_empty, to_text
from reporter.readers.columns.one_hot import flags_in
from reporter.readers.columns.probabilities import name_splits
from reporter.readers.columns.roles import (
    candidates,
    columns_named,
    named_column,
    only_candidate,
    role_of,
    sounds_like_scores,
)
from reporter.readers.numbers import is_numeric
from reporter.readers.table import RawTable

_OTHER_AFFIXES = {
    "label": re.compile(r"y|y?true|is|has|gt|tags?|class|真实"),
    "prediction": re.compile(r"pred(icted)?tags?|decision"),
    "score": re.compile(r"p|sigmoid"),
}
_TAGS = {
    "label": ("tags", "truetags", "goldlabels"),
    "prediction": ("predictedtags", "predtags", "predictedlabels", "predlabels"),
}


@dataclass(frozen=True)
class LabelFamily:
    """Columns that are named alike apart from a label: the label of each. `affix` has * in its place."""

    affix: str
    labels: dict[str, str]

    @property
    def is_bare(self) -> bool:
        return self.affix == "*"

    @property
    def keys(self) -> set[str]:
        return set(map(label_key, self.labels.values()))


# One column with all of a sample's labels in each cell, or a column for each label.
LabelPlace = str | LabelFamily


def label_key(name: str) -> str:
    return name_key(name) or name


def columns_of(place: LabelPlace) -> tuple[str, ...]:
    return (place,) if isinstance(place, str) else tuple(place.labels)


def single_column(table: RawTable, role: str, options: RecordOptions) -> str | None:
    if (named := getattr(options, role)) is not None:
        return named_column(table, named, f"--{role}")
    found = candidates(table, role, options)
    if not found and (role == "label" or (role == "prediction" and not options.only_named_outputs)):
        found = [name for name in _unclaimed(table, options) if listing_role(name) == role]
    return only_candidate(table, role, found)


def listing_role(column: str) -> str | None:
    """Whether a column of this name would list true labels or predicted ones."""
    role = role_of(column) or next((role for role, names in _TAGS.items() if name_key(column) in names), None)
    return role if role in _TAGS else None


def _unclaimed(table: RawTable, options: RecordOptions) -> list[str]:
    named = [options.label, options.prediction, options.score, options.weight]
    named += [*options.ids, *options.drop, *options.groups]
    claimed = columns_named(named, table.columns)
    return [name for name in table.columns if name not in claimed and not role_of(name)]


def families(table: RawTable, options: RecordOptions) -> dict[str, list[LabelFamily]]:
    """The families of columns of numbers, by the role of their affix, largest first.

    Bare ones are under "".
    """
    members: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for column in _unclaimed(table, options):
        if is_numeric(table.columns[column]) or holds_flags(table.columns[column]):
            splits = [
                (role, affix, name)
                for affix, name in name_splits(column)
                if name and (role := _role_of(affix)) and role_of(name) not in _TAGS
            ]
            for role, affix, name in splits:
                members[role, affix.casefold()][column] = name
            # A weak affix may be part of a label's own name, as in is_spam.
            if not any(role_of(affix) for _, affix, _ in splits):
                members["", "*"][column] = column
    found: dict[str, list[LabelFamily]] = {}
    taken: set[str] = set()
    # In this order, as pred_prob_cat is no prediction of prob_cat, and y_pred_cat no true label.
    for role in ("score", "prediction", "label", ""):
        of_role = [
            LabelFamily(
                affix, {column: name for column, name in labels.items() if column not in taken or not role}
            )
            for (each, affix), labels in members.items()
            if each == role
        ]
        # Of equals the longest affix: y_true_cat is about cat, not true_cat.
        of_role.sort(key=lambda family: (-len(family.labels), -len(family.affix)))
        found[role] = [family for family in of_role if len(family.labels) > 1]
        taken.update(*(family.labels for family in found[role][:1]))
    return found


def _role_of(affix: str) -> str | None:
    role = "score" if sounds_like_scores(affix) else role_of(affix)
    others = (role for role, pattern in _OTHER_AFFIXES.items() if pattern.fullmatch(name_key(affix)))
    return role if role in _OTHER_AFFIXES else next(others, None)


def holds_flags(column: pa.ChunkedArray) -> bool:
    """Whether it holds 0s and 1s, by a glance at its top. A few bad cells do not change the answer."""
    top = column.slice(0, GLANCE)
    if is_empty(to_text(top)).all():  # a rare label, whose absence is left blank
        top = column.filter(~is_empty(to_text(column))).slice(0, GLANCE)
    return bool(
        2 * np.isin(flags_in(top), (0, 1, -1, -100)).sum() > np.count_nonzero(~is_empty(to_text(top)))
    )
