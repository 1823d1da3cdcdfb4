"""What the model said about each row: a prediction, a score, class probabilities, or several of them."""

from dataclasses import dataclass, field

import numpy as np

from reporter.errors import InputError, quoted_list
from reporter.model.answers import stray_answers
from reporter.model.labels import natural_key
from reporter.model.notice import Notice
from reporter.model.samples import Floats
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.columns.class_names import numbering, plain_name
from reporter.readers.columns.classes import ClassColumns
from reporter.readers.columns.faults import Faults
from reporter.readers.columns.labels import Coded, spell
from reporter.readers.columns.positive import given_positive, recognised_positive
from reporter.readers.columns.probabilities import ClassMatcher, find_class_columns, read_matrix
from reporter.readers.columns.roles import Roles, only_candidate, sounds_like_scores
from reporter.readers.columns.vectors import holds_vectors, paired_with_names, read_vectors
from reporter.readers.columns.winners import Meaning, for_positive, meaning_of, separates
from reporter.readers.numbers import is_numeric, to_numbers
from reporter.readers.table import RawTable


class UndecidedError(InputError):
    """The file does not say what the model decided, unless a column of predictions was overlooked."""


@dataclass
class Outputs:
    """The labels and the model's outputs in every row, invalid ones too.

    `probabilities` has a column for each class.
    """

    labels: Coded
    classes: list[str] = field(default_factory=list)
    positive: str | None = None
    predictions: Coded | None = None
    scores: Floats | None = None
    probabilities: Floats | None = None
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def set_scores_aside(file: str, doubt: Notice, options: RecordOptions, has_predictions: bool) -> Notice:
    """Sets aside scores that may not speak for their class.

    The predictions are judged alone, if they can be.
    """
    column = doubt.details["column"]
    if has_predictions and not (options.threshold or options.threshold_from):
        said = Notice("scores_set_aside", {"column": column, "code": doubt.code})
        return take(options, doubt, {"without_scores": True}, said)
    return ask(
        options,
        doubt,
        f"{file}: the scores in {column!r} do not fit the model's decisions.",
        Interpretation(
            "they are another model's, or for whichever class was predicted",
            remedy="name the right column with --score, or leave out both that option and the threshold",
        ),
        Interpretation("they are the scores to be judged"),
    )


class OutputReader:
    """Reads the model's outputs.

    Reads in the order in which one thing settles the next: probabilities, positive class, score.
    """

    def __init__(
        self, table: RawTable, roles: Roles, options: RecordOptions, faults: Faults, given: ClassColumns
    ) -> None:
        self._table, self._roles, self._options, self._faults = table, roles, options, faults
        self._given = given
        self._score_candidates = list(roles.scores)
        # Columns named after some of the classes, but not after all.
        self._partial: dict[str, str] = {}
        found = self._found = Outputs(given.labels, predictions=given.predictions, notices=[*given.notices])
        found.columns["label"] = (roles.label,)
        if roles.prediction and given.predictions:
            found.columns["prediction"] = (roles.prediction,)
        elif roles.prediction and not roles.score_is_named:
            self._score_candidates.insert(0, roles.prediction)

    def read(self) -> Outputs:
        found = self._found
        found.classes = self._classes_so_far()
        if self._options.without_scores and found.predictions is not None:
            found.positive = self._positive()
            return found
        self._read_probabilities()
        if found.predictions is None and found.probabilities is None:
            self._read_lone_score()
        found.positive = self._positive()
        if found.positive is None:
            self._check_multi_class()
        else:
            self._read_score(found.positive)
        if found.predictions is None and found.scores is None and found.probabilities is None:
            raise self._nothing_to_judge()
        if self._partial and "score" not in found.columns:
            columns = quoted_list(self._partial.values(), 3)
            found.notices.append(
                Notice("probabilities_incomplete", {"columns": columns, "classes": self._uncovered()})
            )
        return found

    def _classes_so_far(self) -> list[str]:
        """The classes that are known by now.

        With --unanswered-is-wrong, a prediction does not make a class.
        """
        found, valid, names = self._found, self._faults.valid, self._given.names
        true = found.labels.present(valid)
        predicted = set(found.predictions.present(valid) if found.predictions else ())
        if self._options.unanswered_is_wrong:
            asked = self._given.positive
            positive = recognised_positive(true) if asked is None else spell(asked)
            predicted -= stray_answers(predicted, true, names, positive)
        return sorted({*true, *predicted, *names}, key=natural_key)

    def _positive(self) -> str | None:
        found, valid = self._found, self._faults.valid
        if self._given.positive is None:
            return recognised_positive(found.classes)
        one_sided = len(found.classes) == 1 or bool(
            found.predictions and {*found.labels.present(valid)}.isdisjoint(found.predictions.present(valid))
        )
        return given_positive(
            self._given.positive, found.classes, self._table.name, self._options.fold_labels, one_sided
        )

    def _matcher(self) -> ClassMatcher:
        classes, aliases = self._found.classes, numbering(self._given.names)
        # With a score at hand, p0 and p1 beside true and false are left alone.
        if not aliases and all(holds_vectors(self._table.columns[name]) for name in self._score_candidates):
            aliases = {plain_name(name): name for name in classes}
        return ClassMatcher(classes, aliases)

    def _read_vectors(self, column: str) -> None:
        found = self._found
        table = paired_with_names(self._table, column, self._roles.spare, found.labels.present())
        vectors = read_vectors(table, column, self._matcher(), self._faults)
        names, matrix = vectors.classes, vectors.matrix
        if matrix is None:
            found.notices.append(Notice("top_classes_only", {"column": column}))
            if found.predictions is None:
                found.predictions, found.columns["prediction"] = vectors.winners, (column,)
                found.classes = self._classes_so_far()
        elif not names:
            found.scores, found.columns["score"] = matrix[:, 0], (column,)
        else:
            found.classes = sorted(names, key=natural_key)
            position = {name: index for index, name in enumerate(names)}
            order = [position[name] for name in found.classes]
            found.probabilities = matrix if names == found.classes else matrix.take(order, axis=1)
            found.columns["probabilities"] = (column,)

    def _read_probabilities(self) -> None:
        table, found = self._table, self._found
        vectors = [name for name in self._score_candidates if holds_vectors(table.columns[name])]
        if column := only_candidate(table, "score", vectors):
            self._read_vectors(column)
            self._score_candidates.remove(column)
            return
        if self._options.only_named_outputs:
            return
        by_class, complete = find_class_columns(
            table, self._roles, self._matcher(), found.predictions, self._options.logits
        )
        if complete:
            found.classes = sorted(by_class, key=natural_key)
            found.columns["probabilities"] = tuple(by_class[name] for name in found.classes)
            found.probabilities = read_matrix(table, found.columns["probabilities"], self._faults)
        elif self._roles.spare_are_probabilities:
            self._partial = by_class
            raise InputError(
                f"scores has no numeric column for {self._uncovered()}. Its columns are "
                f"{quoted_list(self._roles.spare)}. Name the class of each column, in order, with classes=."
            )
        else:
            self._partial = by_class

    def _read_lone_score(self) -> None:
        """Reads the score before the positive class is chosen, so that a row with no score adds no class."""
        found = self._found
        self._score_candidates = self._score_candidates or self._possible_scores()
        if found.scores is None and (column := only_candidate(self._table, "score", self._score_candidates)):
            found.scores, found.columns["score"] = self._faults.numbers(column), (column,)
        if not (self._options.skip_invalid and self._faults.valid.any()):
            self._faults.settle(skip_invalid=False)
        if self._faults.count:
            found.classes = self._classes_so_far()

    def _possible_scores(self) -> list[str]:
        """Columns such as prediction_score, for a file with no score under a usual name."""
        if self._partial or self._found.probabilities is not None or self._options.only_named_outputs:
            return []
        named = filter(sounds_like_scores, self._roles.spare)
        return [name for name in named if is_numeric(self._table.columns[name])]

    def _uncovered(self) -> str:
        return quoted_list((name for name in self._found.classes if name not in self._partial), 5)

    def _read_score(self, positive: str) -> None:
        found = self._found
        if found.scores is not None:
            return
        if found.probabilities is not None and not self._roles.score_is_named:
            # The probabilities say it all, and a confidence beside them may be the winner's.
            exported = len(found.classes) == 2 and "score" in self._score_candidates
            self._score_candidates = ["score"] if exported else []
        column = only_candidate(self._table, "score", self._score_candidates) or self._partial.get(positive)
        if column is None and len(found.classes) <= 2 and len(possible := self._possible_scores()) == 1:
            column = possible[0] if self._fits_predictions(possible[0], positive) else None
        if column is None:
            return
        meaning = "positive" if column == self._partial.get(positive) else self._meaning(column, positive)
        if meaning != "positive" and self._roles.score_is_named:
            doubt = Notice("score_doubtful", {"column": column})
            has_predictions = found.predictions is not None
            found.notices.append(set_scores_aside(self._table.name, doubt, self._options, has_predictions))
        elif meaning != "positive" and found.probabilities is not None:
            return
        elif meaning == "winner" and found.predictions and len(found.classes) <= 2:
            found.scores = for_positive(self._faults.numbers(column), found.predictions.rows_of(positive))
            found.columns["score"] = (column,)
            found.notices.append(Notice("confidence_converted", {"column": column, "positive": positive}))
            return
        elif meaning != "positive":
            found.notices.append(Notice("confidence_unused", {"column": column, "positive": positive}))
            return
        found.scores, found.columns["score"] = self._faults.numbers(column), (column,)

    def _fits_predictions(self, column: str, positive: str) -> bool:
        """Whether it is the winner's probability, or is higher wherever the positive class was predicted."""
        scores = to_numbers(self._table.columns[column], self._table.decimal_comma)
        if self._found.predictions is None or not np.isfinite(scores[self._faults.valid]).all():
            return False
        accepted, valid = self._found.predictions.rows_of(positive), self._faults.valid
        return separates(scores[valid], accepted[valid]) or self._meaning(column, positive) == "winner"

    def _meaning(self, column: str, positive: str) -> Meaning:
        found = self._found
        if found.predictions is not None:
            accepted = found.predictions.rows_of(positive)
        elif found.probabilities is not None:
            accepted = found.probabilities.argmax(axis=1) == found.classes.index(positive)
        else:
            return "positive"
        scores = to_numbers(self._table.columns[column], self._table.decimal_comma)
        usable = np.isfinite(scores) & self._faults.valid
        return meaning_of(column, scores[usable], accepted[usable], len(found.classes))

    def _check_multi_class(self) -> None:
        """Drops a score that has no positive class to speak for. Refuse where it was plainly meant to."""
        found, table = self._found, self._table
        scores = [*found.columns.get("score", ()), *self._score_candidates]
        if len(found.classes) <= 2:
            scores = [name for name in scores if is_numeric(table.columns[name]) or found.scores is not None]
            scores += self._partial.values()
        if not scores or (found.probabilities is not None and not self._roles.score_is_named):
            return
        needed = found.predictions is None and found.probabilities is None
        meant = len(found.classes) <= 2 and (
            self._roles.score_is_named or self._meaning(scores[0], found.classes[0]) == "positive"
        )
        if needed or meant:
            self._faults.settle(self._options.skip_invalid)
            raise UndecidedError(
                f"{table.name}: which class does column {scores[0]!r} score? The classes in column "
                f"{self._roles.label!r} are {quoted_list(found.classes)}. Name the one that a high score "
                "speaks for with --positive."
            )
        found.scores = None
        found.columns.pop("score", None)
        if self._roles.score_is_named:
            found.notices.append(Notice("score_unused", {"column": scores[0]}))

    def _nothing_to_judge(self) -> InputError:
        table = self._table
        if self._partial:
            labels = self._found.labels
            uncovered = np.array([bool(name) and name not in self._partial for name in labels.names])[
                labels.codes
            ]
            seen = f", first seen at {table.place(int(uncovered.argmax()))}" if uncovered.any() else ""
            advice = (
                "Add a column for each class, or name one column with --score and its class with --positive."
            )
            return InputError(
                f"{table.name} has probabilities in {quoted_list(self._partial.values(), 3)} but none for "
                f"{self._uncovered()}{seen}. {advice}"
            )
        return UndecidedError(
            f"{table.name} has no column of predictions or scores. Its columns are "
            f"{quoted_list(table.columns, 12)}. Name one with --prediction or --score, or give each class a "
            f"column such as {f'prob_{self._found.classes[0]}'!r}."
        )
