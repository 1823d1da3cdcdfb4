"""Labels and predictions that may be no classes: fillers, other spellings, lists, and refusals to answer."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.errors import quoted_list
from reporter.measure.slices import listed_groups
from reporter.model.answers import are_wordy, stray_answers
from reporter.model.notice import Notice
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.columns import label_cells
from reporter.readers.columns.labels import Coded, fold, lookalikes, spell
from reporter.readers.columns.positive import recognised_positive
from reporter.readers.columns.probabilities import name_splits
from reporter.readers.columns.roles import Roles
from reporter.readers.table import RawTable

# What training code puts where there is no label. The first is never a class.
PADDING_LABEL, *_POSSIBLE_FILLERS = ("-100", "-1", "255")
_MISSING_WORDS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
_PLAIN_VALUE = re.compile(r"-?\d+|true|false")
_ENOUGH_ROWS = 20
UNANSWERED_AS_ERRORS = {"unanswered_is_wrong": True}, Notice("unanswered_counted")


@dataclass(frozen=True)
class OddClasses:
    """The questions about a table's classes. `names` are known to be classes, whether they occur or not."""

    table: RawTable
    roles: Roles
    options: RecordOptions
    labels: Coded
    predictions: Coded | None
    names: Sequence[str]

    def before_matching(self) -> Iterator[Notice]:
        """The questions to settle before labels and predictions can be set against each other."""
        yield from self._about_several_labels()
        yield from self._about_fillers()
        yield from self._about_missing_values()
        yield from self._about_empty_answers()
        yield from ask_about_spellings(
            self.table.name, self._true, self._given, self.options, are_told_apart=self._tells_apart
        )

    def after_matching(self, positive: str | None) -> Iterator[Notice]:
        yield from self._about_numbering()
        yield from self._about_stray_answers(positive)

    def _about_stray_answers(self, positive: str | None) -> Iterator[Notice]:
        """Asks about answers that are no class.

        In a multi-class run they are wrong anyway. A binary one would count them as negative.
        """
        options, true = self.options, self._true
        if options.unanswered_is_wrong or options.threshold or options.threshold_from:
            return
        side = recognised_positive(true) if positive is None else spell(positive)
        strays = stray_answers(self._predicted, true, {*self.names, *self._scored}, side)
        are_numbers = all(map(_PLAIN_VALUE.fullmatch, strays))
        is_wordy = bool(strays) and are_wordy(strays, true)
        has_two_sides = len(true) == 2 and side in true and not are_numbers
        if not strays or not (positive is not None or has_two_sides or (is_wordy and self._has_class_scores)):
            return
        assert self.predictions is not None
        doubt = Notice("unanswered_as_negative", {"share": float(self.predictions.rows_among(strays).mean())})
        if is_wordy or has_two_sides:
            yield take(options, doubt, *UNANSWERED_AS_ERRORS)
        elif not self._lists_scores:
            yield ask(
                options,
                doubt,
                f"{self.table.name}: the model says {quoted_list(sorted(strays), 3)}, which no sample is.",
                Interpretation("that is no answer", *UNANSWERED_AS_ERRORS),
                Interpretation("it is a negative class that the test set lacks"),
            )

    @cached_property
    def _true(self) -> list[str]:
        return self.labels.present()

    @cached_property
    def _predicted(self) -> list[str]:
        return self.predictions.present() if self.predictions else []

    @cached_property
    def _first_scores(self) -> list[str]:
        columns = [*self.roles.scores, *filter(None, [None if self.predictions else self.roles.prediction])]
        return [self.table.cell(name, 0) for name in columns if len(self.table) and not self.roles.frames]

    @cached_property
    def _scored(self) -> set[str]:
        """Whatever may be a class with a score: parts of the spare columns' names, and keys of objects."""
        keys = (key for cell in self._first_scores for key in re.findall(r"""["']([^"']+)["']""", cell))
        return {*keys, *(text for name in self.roles.spare for _, text in name_splits(name))}

    @property
    def _lists_scores(self) -> bool:
        return any(cell.startswith(("[", "{")) for cell in self._first_scores)

    @property
    def _has_class_scores(self) -> bool:
        return self._lists_scores or self._scored.issuperset(self._true)

    @cached_property
    def _given(self) -> set[str]:
        """The classes that the model is seen to know."""
        return {*self._predicted, *self.names, *self._scored.intersection(self._true)}

    def _about_several_labels(self) -> Iterator[Notice]:
        example, is_certain = _cell_with_several_labels(self._true, self._predicted)
        if example is None or self.roles.frames:
            return
        doubt = Notice("looks_multi_label", {"example": example[:60]})
        several = Interpretation(
            "a sample can have several labels",
            {"multi_label": True},
            Notice("multi_label_found", {"example": example[:60]}),
        )
        problem = f"{self.table.name}: labels such as {example[:60]!r} look like several in one cell."
        if self.options.positive is not None:
            several = Interpretation(several.condition, remedy="give --multi-label in place of --positive")
        if _repeats_a_label(self._true):
            tokens = Interpretation(
                "each entry is a token's or a frame's label", remedy="give each a row of its own"
            )
            yield ask(self.options, doubt, problem, several, tokens)
            return
        one_class = [] if is_certain and not several.remedy else [Interpretation("each cell is one class")]
        yield ask(self.options, doubt, problem, several, *one_class)

    def _about_fillers(self) -> Iterator[Notice]:
        if PADDING_LABEL in self._true and PADDING_LABEL not in self.names:
            doubt = Notice("filler_label", {"label": PADDING_LABEL})
            yield take(self.options, doubt, self._ignoring(PADDING_LABEL))
        if self.roles.frames:  # wekws numbers its keywords from 0, and gives all other audio -1
            return
        for filler in set(_POSSIBLE_FILLERS).intersection(self._true).difference(self._given):
            others = set(self._true) - {filler, PADDING_LABEL}
            # Next to -2 or 254, it is one more step of a scale.
            stands_out = not any(re.fullmatch(r"-\d+|\d{3,}", name) for name in others)
            if len(others) > 1 and stands_out and spell(self.options.positive or "") != filler:
                yield self._ask_if_class(Notice("filler_label", {"label": filler}), [filler])

    def _about_missing_values(self) -> Iterator[Notice]:
        words = [name for name in self._true if name.lower() in _MISSING_WORDS and name not in self.names]
        others = set(self._true).difference(words)
        if not words or not others:
            return
        doubt = Notice("missing_as_class", {"labels": quoted_list(words)})
        is_unknown_to_model = self._given.isdisjoint(words)
        may_be_a_class = "none" in map(str.lower, words)
        if not all(map(_PLAIN_VALUE.fullmatch, others)):
            if (
                is_unknown_to_model
                and not may_be_a_class
                and len(others) > 1
                and len(self.table) >= _ENOUGH_ROWS
            ):
                yield self._ask_if_class(doubt, words)
        elif is_unknown_to_model and not may_be_a_class:
            yield take(self.options, doubt, self._ignoring(*words))
        else:
            yield self._ask_if_class(doubt, words)

    def _about_empty_answers(self) -> Iterator[Notice]:
        """Counts an empty answer as wrong. Leaving its row out would flatter the model."""
        if self.predictions is None or "" not in self.predictions.names or self.options.unanswered_is_wrong:
            return
        count = int(np.count_nonzero(self.predictions.rows_of("") & ~self.labels.rows_of("")))
        if count and self._predicted:
            yield take(self.options, Notice("unanswered_skipped", {"count": count}), *UNANSWERED_AS_ERRORS)

    def _ask_if_class(self, doubt: Notice, names: list[str]) -> Notice:
        count = np.count_nonzero(self.labels.rows_among(names))
        return ask(
            self.options,
            doubt,
            f"{self.table.name}: {count:,} of {len(self.table):,} rows have the label {quoted_list(names)}.",
            Interpretation("that is a class"),
            Interpretation("it marks rows that have no label", self._ignoring(*names)),
        )

    def _ignoring(self, *names: str) -> dict[str, tuple[str, ...]]:
        return {"ignore_label": (*self.options.ignore_label, *names)}

    def _tells_apart(self, spellings: Sequence[str]) -> bool:
        """Whether the model matches the truth's spelling more often than careless typing would."""
        if self.predictions is None:
            return True
        rows = self.labels.rows_among(spellings) & self.predictions.rows_among(spellings)
        true, said = (column.indices_in(spellings, rows) for column in (self.labels, self.predictions))
        if len(true) < _ENOUGH_ROWS:
            return True
        chance = np.bincount(true, minlength=len(spellings)) @ np.bincount(said, minlength=len(spellings))
        return bool(np.mean(true != said) < 0.7 * (1 - chance / len(true) ** 2))

    def _about_numbering(self) -> Iterator[Notice]:
        true, predicted = set(self._true), set(self._predicted)
        if self.predictions is None or true == predicted or self.names or len(true) < 2:
            return
        if not all(re.fullmatch(r"-?\d{1,9}", name) for name in true | predicted) or len(true) != len(
            predicted
        ):
            return
        ours, theirs = sorted(true, key=int), sorted(predicted, key=int)
        doubt = Notice("classes_numbered_apart", {"true": ours[0], "predicted": theirs[0]})
        in_order = np.mean(
            self.labels.indices_in(ours, slice(None)) == self.predictions.indices_in(theirs, slice(None))
        )
        as_written = np.mean(
            self.labels.indices_in(ours, slice(None)) == self.predictions.indices_in(ours, slice(None))
        )
        is_signed = {tuple(ours), tuple(theirs)} == {("0", "1"), ("-1", "1")}
        is_shifted = len({int(one) - int(other) for one, other in zip(ours, theirs, strict=True)}) == 1
        problem = (
            f"{self.table.name}: the labels are {quoted_list(ours, 4)} "
            f"and the predictions {quoted_list(theirs, 4)}."
        )
        alike = "write the predictions in the labels' numbers, and record the file again"
        if is_signed and self.options.positive is None and in_order >= 0.5:
            said = Notice("classes_respelled", {"pairs": f"{theirs[0]} = {ours[0]}"})
            yield take(self.options, doubt, {"positive": "1"}, said)
        elif is_signed and self.options.positive is None:
            yield ask(
                self.options,
                doubt,
                problem,
                Interpretation("1 means the same in both", {"positive": "1"}),
                Interpretation("-1 marks what was detected, as outlier detectors write it", remedy=alike),
            )
        elif is_shifted and in_order > as_written and len(self.table) >= _ENOUGH_ROWS:
            yield ask(
                self.options,
                doubt,
                problem,
                Interpretation("they count the same classes from different numbers", remedy=alike),
                Interpretation("each number means the same in both"),
            )


def ask_about_spellings(
    file: str,
    true: Collection[str],
    given: Collection[str],
    options: RecordOptions,
    are_told_apart: Callable[[Sequence[str]], bool] = lambda _: True,
) -> Iterator[Notice]:
    """Asks about classes that are spelled alike.

    Spellings are one class, unless the truth and the model both use both, as for the letters a and A.
    """
    groups = [group for group in lookalikes(sorted({*true, *given})) if any(name in true for name in group)]
    if options.fold_labels or not groups:
        return

    def listed(some: list[list[str]]) -> dict[str, str | int | float]:
        return {"labels": listed_groups(some)}

    doubt, joined = Notice("labels_alike", listed(groups)), Notice("labels_joined", listed(groups))
    in_both = [group for group in groups if sum(name in true and name in given for name in group) > 1]
    if any(len(group[0]) == 1 or are_told_apart(group) for group in in_both):
        yield Notice("case_matters", listed(in_both))
    elif in_both:
        yield ask(
            options,
            doubt,
            f"{file}: the truth and the model both write {listed(in_both)['labels']}, "
            "but not for the same rows.",
            Interpretation("they are one class", {"fold_labels": True}, joined),
            Interpretation("they are different classes"),
        )
    elif (
        not given
        and len(true) == 2
        and spell(options.positive or "") in true
        and len({*map(fold, true)}) == 1
    ):
        yield Notice("case_matters", listed(groups))  # one score, which tells just these two apart
    else:
        yield take(options, doubt, {"fold_labels": True}, joined)


def _repeats_a_label(cells: Sequence[str]) -> bool:
    """Whether most cells are lists that hold some label twice, as no set of labels does."""
    lists = [
        [name for name in label_cells.listed_labels(cell) or () if name not in label_cells.PADDING]
        for cell in cells[:_ENOUGH_ROWS]
    ]
    return 2 * sum(len(set(names)) < len(names) for names in lists) > len(lists)


def _cell_with_several_labels(true: Sequence[str], predicted: Sequence[str]) -> tuple[str | None, bool]:
    """A true label such as a|b, whose parts occur alone or in other company; and whether that is certain."""
    separator, are_lists = label_cells.separator_of(true), label_cells.are_lists(true)
    if separator is None and not are_lists:
        return None, False
    parts = {
        name: (label_cells.listed_labels(name) or []) if are_lists else label_cells.labels_in(name, separator)
        for name in dict.fromkeys((*true, *predicted))
    }
    several = {name: parts[name] for name in true if len(parts[name]) > 1}
    alone = {labels[0] for labels in parts.values() if len(labels) == 1}
    if are_lists:
        # Ranges such as (0, 5] and pairs such as (2, 3) are classes.
        are_pairs = all(len(parts[name]) == 2 for name in true)
        return (None if are_pairs else next(iter(several), None)), True
    uses = Counter(part for labels in parts.values() if len(labels) > 1 for part in set(labels))
    # Names hold commas and spaces too, as in "tench, Tinca tinca" and "red wine", so those need more proof.
    known = alone | {part for part, count in uses.items() if count > 1 and separator in ("|", ";")}
    enough = any if separator == "|" else all
    alike = [name for name, labels in several.items() if enough(part in known for part in labels)]
    if 2 * len(alike) <= len(several) or (separator != "|" and len(alike) < 2):
        return None, False
    # A path such as animal|cat is one class, and its last part never stands alone.
    return alike[0], separator != label_cells.SPACE and any(alone.issuperset(several[name]) for name in alike)
