"""Finding a numeric column for each class, by name and never by position."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from reporter.errors import InputError, quoted_list
from reporter.model.labels import name_key
from reporter.model.samples import Floats
from reporter.readers import limits
from reporter.readers.cells import GLANCE
from reporter.readers.columns.class_names import plain_name
from reporter.readers.columns.faults import Faults
from reporter.readers.columns.labels import Coded, fold, spell
from reporter.readers.columns.roles import Roles
from reporter.readers.numbers import is_numeric, to_numbers
from reporter.readers.table import RawTable

_AFFIX = re.compile(
    r"(y|class)?(p|pr|pred|predict|predicted|prediction)?(log)?"
    r"(p|probs?|proba|probability|probabilities|scores?|logits?|conf|confidence|softmax)?(class|label)?"
    r"|(预测)?(概率|分数|得分)"
)
# Columns named so may as well be features or parameters: their values must bear the name out.
_WEAK_AFFIXES = {"", "p", "y", "class", "label"}
_SCORE_WORD = re.compile(r"prob|score|logit|conf|softmax|likelihood|概率|分数|得分|置信度")
_AFFIXES_TRIED = 20
_ENOUGH_ROWS = 50
_ROUNDING = 0.025
_COLUMNS_AT_ONCE = 32


@dataclass(frozen=True)
class ProbabilityFamily:
    """Columns that are named alike apart from a class, by class."""

    affix: str
    columns: dict[str, str]

    @property
    def is_weak(self) -> bool:
        return name_key(self.affix) in _WEAK_AFFIXES


class ClassMatcher:
    """Finds the class that a part of a column's name stands for, whatever its case and punctuation.

    `aliases` are other spellings of the classes, such as their numbers.
    """

    def __init__(self, classes: Sequence[str], aliases: Mapping[str, str]) -> None:
        self.classes, self.aliases = classes, aliases
        self._exact = set(classes)
        self._loose: dict[str, list[str]] = defaultdict(list)
        for name in classes:
            self._loose[self._key(name)].append(name)

    @staticmethod
    def _key(name: str) -> str:
        # In a number the sign and the point matter, and a name of symbols alone has nothing else.
        return name_key(name) if any(character.isalpha() for character in name) else fold(name)

    def match(self, texts: Sequence[str]) -> list[str]:
        """The class for each text. A text that fits none names a new class."""
        names = [spell(text) for text in texts]
        if self.aliases and not self._exact.issubset(names):
            names = [self.aliases.get(plain_name(name), name) for name in names]
        taken = self._exact.intersection(names)
        for position, name in enumerate(names):
            near = self._loose.get(self._key(name), [])
            if name not in self._exact and len(near) == 1 and near[0] not in taken:
                names[position] = near[0]
                taken.add(near[0])
        return names


def name_splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a name as an affix, with * for the class, and a class."""
    yield "*", name
    if bracketed := re.fullmatch(r"(.{1,30}?)[(\[](.+)[)\]]", name):
        yield f"{bracketed[1]}(*)", bracketed[2]
    if numbered := re.fullmatch(r"([^\W\d_]{1,30})(-?\d+)", name):
        yield f"{numbered[1]}*", numbered[2]
    if chinese := re.fullmatch(r"(.+?)的?(概率|得分)", name):
        yield f"*{chinese[2]}", chinese[1]
    for mark in re.finditer(r"[-_ .:/]", name[:200]):
        yield f"{name[: mark.end()]}*", name[mark.end() :]
        yield f"*{name[mark.start() :]}", name[: mark.start()]


def _usual_affixes(spare: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each affix that speaks of scores, its columns and the class that each one names."""
    members: dict[str, dict[str, str]] = defaultdict(dict)
    for column in spare:
        for affix, text in name_splits(column):
            if text.strip() and (affix == "*" or (name_key(affix) and _AFFIX.fullmatch(name_key(affix)))):
                members[affix.casefold()][column] = text
    return members


def _common_affixes(spare: Sequence[str], names: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The same for any prefix and suffix that every one of these names has a column with."""
    keys = {re.sub(r"[\s_]", "_", column.lower()): column for column in spare}
    wanted = [re.sub(r"[\s_]", "_", name.lower()) for name in names]
    # The 1 in x10 is no class.
    longest = re.compile(rf"(?<![0-9]){re.escape(max(wanted, key=len))}(?![0-9])")
    for before, after in (
        (key[: at.start()], key[at.end() :]) for key in keys for at in longest.finditer(key)
    ):
        if (before or after) and all(f"{before}{name}{after}" in keys for name in wanted):
            fitting = [
                column for key, column in keys.items() if key.startswith(before) and key.endswith(after)
            ]
            texts = {column: column[len(before) : len(column) - len(after)] for column in fitting}
            yield f"{before}*{after}", {column: text for column, text in texts.items() if text.strip()}


def _families(
    table: RawTable, members: Mapping[str, dict[str, str]], matcher: ClassMatcher
) -> list[ProbabilityFamily]:
    known, families = set(matcher.classes), []
    for affix, texts in members.items():
        named = list(zip(matcher.match(list(texts.values())), texts, strict=True))
        if any(name in known for name, _ in named):
            numeric = [(name, column) for name, column in named if is_numeric(table.columns[column])]
            columns = dict(numeric)
            if twice := [(column, columns[name]) for name, column in numeric if columns[name] != column]:
                raise InputError(
                    f"{table.name}: the columns {quoted_list(twice[0])} are for the same class. "
                    "Leave one out with --drop."
                )
            if known & columns.keys():
                families.append(ProbabilityFamily(affix, columns))
    return families


def _top(table: RawTable, columns: Sequence[str]) -> Floats:
    tops = [to_numbers(table.columns[name].slice(0, GLANCE), table.decimal_comma) for name in columns]
    return np.stack(tops, axis=1)


def _distance_from_one(top: Floats) -> float:
    """The mean distance of the rows' sums from 1. Infinite unless rounding and a few bad rows explain it."""
    with np.errstate(all="ignore"):
        distances = np.abs(top[np.isfinite(top).all(axis=1)].sum(axis=1) - 1)
    if top.shape[1] < 2 or not len(distances) or np.mean(distances <= _ROUNDING) < 0.9:
        return math.inf
    return float(distances.clip(max=1).mean())


def _are_fractions(top: Floats) -> bool:
    return not ((top < 0) | (top > 1)).any() and not np.isin(top, (0, 1)).all()


def _trimmed(
    table: RawTable, family: ProbabilityFamily, classes: Sequence[str]
) -> tuple[ProbabilityFamily, bool]:
    """The family without strangers such as p_value, and whether it sums to 1.

    A column for a class that no sample has belongs to it, and the sum tells the two apart.
    """
    names, known_classes = np.array(list(family.columns), object), set(classes)
    top = _top(table, list(family.columns.values()))
    known = np.array([name in known_classes for name in names])
    # One-hot labels sum to 1 as well.
    may_be_labels = family.is_weak and np.isin(top[:, known], (0, 1)).all()
    fractions = known | ~((top < 0) | (top > 1)).any(axis=0)
    # Next to the known columns, as a model writes them.
    runs = np.cumsum(~fractions)
    beside = fractions & np.isin(runs, runs[known])
    choices = [known, fractions, beside] if family.affix == "*" else [fractions, known]
    distances = [_distance_from_one(top[:, chosen]) for chosen in choices]
    if min(distances) < math.inf:
        chosen = names[choices[distances.index(min(distances))]]
        return ProbabilityFamily(
            family.affix, {name: family.columns[name] for name in chosen}
        ), not may_be_labels
    if family.affix == "*":
        return ProbabilityFamily("*", {name: family.columns[name] for name in names[known]}), False
    return family, False


def _explains(table: RawTable, family: ProbabilityFamily, predictions: Coded) -> bool:
    names = list(family.columns)
    winners = _top(table, list(family.columns.values())).argmax(axis=1)
    agree = [
        names[winner] == predictions.names[code]
        for winner, code in zip(winners, predictions.codes, strict=False)
        if predictions.names[code] in family.columns
    ]
    return bool(agree and np.mean(agree) >= 0.9)


def _parts(table: RawTable, family: ProbabilityFamily, predictions: Coded) -> bool:
    """Whether two columns give the predictions at some other threshold than the middle."""
    if len(family.columns) != 2:
        return False
    top = _top(table, list(family.columns.values()))
    lead, is_first = top[:, 0] - top[:, 1], predictions.rows_of(next(iter(family.columns)))[: len(top)]
    return bool(0 < is_first.sum() < len(top) and lead[is_first].min() >= lead[~is_first].max())


def _unusual_families(
    table: RawTable, roles: Roles, matcher: ClassMatcher, predictions: Coded | None, logits: bool
) -> list[ProbabilityFamily]:
    """Columns with an affix of the file's own. Their values must show that they are the model's."""
    classes = matcher.classes
    if len(classes) < 2 or (roles.scores and (predictions is None or len(classes) == 2)):
        return []
    members: dict[str, dict[str, str]] = {}
    for names in filter(None, (classes, list(matcher.aliases))):
        members |= dict(islice(_common_affixes(roles.spare, names), _AFFIXES_TRIED))
    found = []
    for whole in _families(table, members, matcher):
        if whole.columns.keys() >= set(classes):
            family, sums_to_one = _trimmed(table, whole, classes)
            are_flags = np.isin(_top(table, list(family.columns.values())), (0, 1)).all()
            looks_right = sums_to_one or logits or bool(_SCORE_WORD.search(family.affix))
            if predictions:
                fits = _explains(table, family, predictions) or _parts(table, family, predictions)
                looks_right = fits and (looks_right or len(table) >= _ENOUGH_ROWS)
            if looks_right and not are_flags:
                found.append(family)
    # Beside predictions, the run can do without either of two sets.
    return [] if predictions and len(found) > 1 else found


def find_class_columns(
    table: RawTable, roles: Roles, matcher: ClassMatcher, predictions: Coded | None, logits: bool
) -> tuple[dict[str, str], bool]:
    """The columns by class, and whether every class has one."""
    classes = matcher.classes
    families = _families(table, _usual_affixes(roles.spare), matcher)
    complete = [family for family in families if family.columns.keys() >= set(classes)]
    if roles.spare_are_probabilities:
        complete = [family for family in complete if len(family.columns) == len(roles.spare)]
        if complete:
            return complete[0].columns, True
    trimmed = [_trimmed(table, family, classes) for family in complete]
    summing = [family for family, sums_to_one in trimmed if sums_to_one]
    others = [
        family
        for family, _ in trimmed
        if len(family.columns) > 1
        and family not in summing
        and (
            not family.is_weak or (_explains(table, family, predictions) if predictions else not roles.scores)
        )
    ]
    usable = (others or summing) if logits else (summing or others)
    usable = usable or _unusual_families(table, roles, matcher, predictions, logits)
    if len(usable) > 1:
        sets = " and ".join(f"({quoted_list(family.columns.values(), 3)})" for family in usable[:2])
        raise InputError(
            f"{table.name} has two sets of class probabilities: {sets}. Leave one out with --drop."
        )
    if usable:
        return usable[0].columns, True
    partial = []
    for family in families:
        columns = {name: family.columns[name] for name in classes if name in family.columns}
        believable = not family.is_weak or (
            not roles.scores and _are_fractions(_top(table, [*columns.values()]))
        )
        if believable and (len(classes) < 2 or family not in complete):
            partial.append(columns)
    return max(partial, key=len, default={}), False


def read_matrix(table: RawTable, columns: Sequence[str], faults: Faults) -> Floats:
    limits.PROBABILITIES.check(len(table) * len(columns), table.name)
    dtype = np.result_type(*{to_numbers(table.columns[name].slice(0, 1)).dtype for name in columns})
    matrix = np.empty((len(table), len(columns)), dtype)
    # Several columns at a time: writing one alone would touch every cache line of the matrix.
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        group = columns[start : start + _COLUMNS_AT_ONCE]
        matrix[:, start : start + len(group)] = np.stack([faults.numbers(name) for name in group]).T
    return matrix
