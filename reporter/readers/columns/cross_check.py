"""Whether the columns fit the roles that they were given.

A column's name can mislead: `label` may be the prediction, and `score` the probability of whichever class
was predicted. So the values are asked. Do the scores explain the predictions? Are the true labels just a
function of the scores? Is every row accepted? Does an unused column look like the truth or the decisions?
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from reporter.errors import InputError, quoted_list
from reporter.measure.tasks.base import best_columns
from reporter.model.criteria import ThresholdRule
from reporter.model.notice import Notice
from reporter.model.samples import Codes, Flags, Floats, Samples
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.cells import GLANCE, to_text
from reporter.readers.columns.answers import set_scores_aside
from reporter.readers.columns.class_names import plain_name
from reporter.readers.columns.labels import encode_any, fold, spell
from reporter.readers.columns.roles import Roles, sounds_like_decisions
from reporter.readers.columns.winners import separates, winners_scale
from reporter.readers.table import RawTable
from reporter.stats.roc import Roc

# Fewer rows than this fit any pattern by chance.
_ENOUGH_ROWS = 20
_MOST_ROWS_WITHOUT_AN_ERROR = 200
_ROWS_RANKED = 20_000
_SAYS_TRUTH = re.compile(r"(?i)true|truth|actual|gold|target|obs|test|真实|实际")


def class_coder(classes: Sequence[str], aliases: Mapping[str, str]) -> Callable[[pa.ChunkedArray], Codes]:
    """A function that gives each text's place among the classes, or -1."""
    place = {name: code for code, name in enumerate(classes)}
    plain = {plain_name(fold(name)): code for name, code in place.items()}
    plain |= {alias: place[name] for alias, name in aliases.items() if name in place}

    @lru_cache(maxsize=4096)  # thousands of columns may hold the same few values
    def code_of(text: str) -> int:
        name = spell(text)
        return place.get(name, plain.get(plain_name(fold(name)), -1))

    def codes_of(texts: pa.ChunkedArray) -> Codes:
        encoded = texts.combine_chunks().dictionary_encode()
        codes = np.array([code_of(text) for text in encoded.dictionary.to_pylist()], np.int32)
        return np.asarray(codes[encoded.indices.to_numpy()])

    return codes_of


def decisions_for_undecided(
    table: RawTable, roles: Roles, aliases: Mapping[str, str], why: InputError
) -> str:
    """For a file that is refused for lack of predictions: the one unused column that can only be them."""
    codes_of = class_coder([*encode_any(table, roles.label).present(), *aliases.values()], aliases)
    shares = {
        name: np.mean(codes_of(to_text(table.columns[name][:GLANCE])) >= 0)
        for name in (roles.spare if roles.prediction is None else ())
    }
    named = [name for name, share in shares.items() if share >= 0.5 and _may_be_decisions(name, roles)]
    if len(named) == 1:
        return named[0]
    if others := [name for name, share in shares.items() if share == 1]:
        raise InputError(
            f"{why}\nThe same classes as in {roles.label!r} stand in {quoted_list(others, 3)}. If one column "
            "is the truth and another the model's decisions, name them with --label and --prediction."
        ) from None
    raise why


def _may_be_decisions(name: str, roles: Roles) -> bool:
    # Beside a truth that was named as such, `label` is what several tools call their prediction.
    return sounds_like_decisions(name) or (name.lower() == "label" and roles.label_is_named)


@dataclass(frozen=True)
class CrossCheck:
    """The questions about one reading.

    `used` maps a role to the columns that filled it, and `aliases` a class's number to its name.
    """

    file: str
    samples: Samples
    positive: str | None
    used: Mapping[str, tuple[str, ...]]
    roles: Roles
    options: RecordOptions
    aliases: Mapping[str, str]

    @np.errstate(over="ignore")
    def passed_over_decisions(self) -> str | None:
        """The unused column that can only be the model's decisions, where taking it changes the results."""
        if self.samples.predictions is not None or self.options.only_named_outputs:
            return None
        named = [name for name in self._unused if _may_be_decisions(name, self.roles)]
        found = [
            name
            for name, codes in self._class_columns(named)
            if self._overrules_us(codes) or (self._may_be_winners and not self._scores_decide(codes))
        ]
        return found[0] if len(found) == 1 else None

    @np.errstate(over="ignore")
    def doubts(self) -> list[Notice]:
        """Asks about what does not fit. Those that are returned were overruled by --as-is."""
        return list(self._doubts())

    def _doubts(self) -> Iterator[Notice]:
        labels = self.samples.labels
        if self._scores_column is None or len(labels) < _ENOUGH_ROWS or labels.min() == labels.max():
            return
        if self.samples.predictions is None:
            yield from self._about_lone_scores(self._scores_column)
        elif not self._scores_explain(self.samples.predictions):
            prediction = self.used["prediction"][0]
            doubt = Notice("scores_unrelated", {"column": self._scores_column, "prediction": prediction})
            yield set_scores_aside(self.file, doubt, self.options, has_predictions=True)
        elif self._are_distances(self.samples.predictions):
            said = Notice("distances_found", {"column": self._scores_column})
            yield take(self.options, Notice("low_auc", {"auc": 0.0}), {"lower_is_positive": True}, said)
        elif (self.samples.predictions == labels).all():
            yield from self._about_truth(self._scores_column)

    def _about_lone_scores(self, column: str) -> Iterator[Notice]:
        matrix = self.samples.probabilities
        accepts_all = not self._has_threshold and self.samples.scores is not None and self._accepts_all
        other = self._most_like_labels if self._may_be_winners else None
        if other and (
            accepts_all or (self._is_akin(other) and not self._scores_explain(self.samples.labels))
        ):
            yield self._ask_about_winners(column, other)
        elif accepts_all:
            yield ask(
                self.options,
                Notice("all_accepted", {"column": column}),
                f"{self.file}: every score in {column!r} is on the accepting side of even odds.",
                Interpretation(
                    "it is the probability of whichever class was predicted",
                    remedy="add a column with the predicted classes, and name it with --prediction",
                ),
                Interpretation(
                    "it is no probability, and needs a threshold", {"threshold": ThresholdRule("eer")}
                ),
                Interpretation("the model does accept everything"),
            )
        elif matrix is not None and self._is_sorted(matrix):
            yield ask(
                self.options,
                Notice("scores_sorted", {"column": column}),
                f"{self.file}: the scores in {column!r} put the classes in the same order in every row.",
                Interpretation(
                    "each row was sorted by score",
                    remedy="save them in the order of the classes, or as pairs of class and score",
                ),
                Interpretation("the model does always give one class"),
            )
        elif doubts := list(self._about_truth(column)):
            yield from doubts
        elif not self.options.only_named_outputs:
            others = (name for name, codes in self._class_columns(self._unused) if self._overrules_us(codes))
            if other := next(others, None):
                yield ask(
                    self.options,
                    Notice("decisions_unused", {"column": other}),
                    f"{self.file}: {other!r} looks like decisions made from the scores, by another rule.",
                    Interpretation("the scores alone should decide"),
                    Interpretation("they are the model's decisions", {"prediction": other}),
                )

    def _ask_about_winners(self, column: str, other: str) -> Notice:
        label = self.used["label"][0]
        pairs = [(label, other)] if self._is_surely_truth else [(other, label), (label, other)]
        return ask(
            self.options,
            Notice("winners_beside_classes", {"column": column, "other": other, "label": label}),
            f"{self.file}: {column!r} looks like the probability of whichever class was predicted, and "
            f"{other!r} holds the same classes as {label!r}.",
            *(
                Interpretation(
                    f"{true!r} is the truth and {said!r} the prediction", {"label": true, "prediction": said}
                )
                for true, said in pairs
            ),
            Interpretation(f"{column!r} is the score of the positive class after all"),
        )

    def _about_truth(self, column: str) -> Iterator[Notice]:
        """Asks about labels that follow exactly from the scores.

        A model may be perfect. But then no better truth lies unused, and it has few close calls.
        """
        if self._is_surely_truth or not self._scores_decide(self.samples.labels):
            return
        label, other = self.used["label"][0], self._most_like_labels
        names = {"label": label, "column": column}
        problem = f"{self.file}: the labels in {label!r} follow exactly from the scores in {column!r}"
        perfect = Interpretation("they are the truth, and the model ranks perfectly", {"label": label})
        if other and not sounds_like_decisions(other) and self._is_akin(other):
            yield ask(
                self.options,
                Notice("truth_elsewhere", {**names, "other": other}),
                f"{problem}, and {other!r} holds the same classes.",
                Interpretation(f"{other!r} is the truth", {"label": other, "prediction": label}),
                perfect,
            )
        elif self._close_calls() >= 5 and not self._is_small_with_named_decisions:
            yield ask(
                self.options,
                Notice("truth_from_scores", {**names}),
                f"{problem}, even in close calls.",
                Interpretation("they are the model's decisions", remedy="give the truth with --labels-file"),
                perfect,
            )

    @property
    def _is_surely_truth(self) -> bool:
        return self.roles.label_is_named or bool(_SAYS_TRUTH.search(self.used["label"][0]))

    @property
    def _is_small_with_named_decisions(self) -> bool:
        """Whether another column is named as the decisions, in a file that a model may get all right."""
        return "prediction" in self.used and len(self.samples) <= _MOST_ROWS_WITHOUT_AN_ERROR

    # The scores

    @property
    def _scores_column(self) -> str | None:
        return next(iter(self.used.get("score") or self.used.get("probabilities", ())), None)

    @cached_property
    def _side(self) -> int:
        """The class that `_margins` speaks for."""
        return 1 if self.positive is None else self.samples.classes.index(self.positive)

    @cached_property
    def _margins(self) -> Floats | None:
        """One number for each row, unless the scores choose among many classes."""
        matrix = self.samples.probabilities
        if self.samples.scores is not None or matrix is None or matrix.shape[1] != 2:
            margins = self.samples.scores
        else:
            margins = matrix[:, self._side] - matrix[:, 1 - self._side]
        return -margins if margins is not None and self.options.lower_is_positive else margins

    @cached_property
    def _winners(self) -> Codes:
        assert self.samples.probabilities is not None
        return best_columns(self.samples.probabilities, -1 if self.options.lower_is_positive else 1)

    @cached_property
    def _accepted(self) -> Flags | None:
        """Our own decisions with no threshold given, unless they would need one to be fitted."""
        scores = self.samples.scores
        if scores is None:
            return np.equal(self._winners, self._side)
        if not self.options.logits and (scores.min() < 0 or scores.max() > 1):
            return None
        middle = 0 if self.options.logits else 0.5
        return scores <= middle if self.options.lower_is_positive else scores >= middle

    @property
    def _has_threshold(self) -> bool:
        return bool(self.options.threshold or self.options.threshold_from)

    @property
    def _accepts_all(self) -> bool:
        return self._accepted is not None and bool(self._accepted.all())

    @cached_property
    def _may_be_winners(self) -> bool:
        scores = self.samples.scores
        if scores is None or self.samples.probabilities is not None or self.options.lower_is_positive:
            return False
        return winners_scale(scores, len(self.samples.classes)) is not None

    def _is_sorted(self, matrix: Floats) -> bool:
        """Whether the classes come in one order in every row, although the first is far from the only one."""
        order = np.argsort(-matrix[0])
        top, is_first = matrix[: 10 * GLANCE, order], self.samples.labels[: 10 * GLANCE] == order[0]
        return bool((top[:, :-1] >= top[:, 1:]).all() and np.ptp(top[:, 0]) and is_first.mean() < 0.8)

    def _scores_decide(self, codes: Codes) -> bool:
        """Whether some threshold, or the highest score, gives exactly these classes."""
        if self._margins is None:
            return bool((self._winners == codes).all())
        return separates(self._margins, codes == self._side)

    def _scores_explain(self, codes: Codes) -> bool:
        """Whether the scores roughly give these classes: thresholds may differ by slice or by class."""
        rows = slice(None, None, 1 + len(codes) // _ROWS_RANKED)
        codes = codes[rows]
        if self._margins is None:
            answered = codes >= 0
            sizes = np.bincount(codes[answered])
            agreeing = np.bincount(codes[answered], (self._winners[rows] == codes)[answered])
            return bool(np.mean(agreeing[sizes > 0] / sizes[sizes > 0]) >= 0.6) if answered.any() else True
        auc = self._auc(codes, rows)
        # One score that runs backwards is a distance.
        return auc is None or auc >= 0.9 or (auc <= 0.1 and self.samples.scores is not None)

    def _are_distances(self, predictions: Codes) -> bool:
        """Whether the model accepts the samples that have the lowest scores, and is mostly right to."""
        if self.samples.scores is None or self.positive is None or self.options.lower_is_positive:
            return False
        rows = slice(None, None, 1 + len(predictions) // _ROWS_RANKED)
        auc = self._auc(predictions[rows], rows)
        return auc is not None and auc <= 0.1 and (self._auc(self.samples.labels[rows], rows) or 0) < 0.4

    def _auc(self, codes: Codes, rows: slice) -> float | None:
        """The AUC of the scores in these rows, for telling their `codes` apart.

        None where one side is too small.
        """
        assert self._margins is not None
        answered = codes >= 0
        roc = Roc.of(codes[answered] == self._side, self._margins[rows][answered]) if answered.any() else None
        return roc.auc if roc and min(roc.sizes) >= 3 else None

    def _overrules_us(self, codes: Codes) -> bool:
        """Whether these are decisions made from the same scores, but not as we would make them."""
        if self._has_threshold or self._scores_column is None:
            return False
        if self._margins is None:
            return 0.9 <= float(np.mean(self._winners == codes)) < 1
        ours = self._accepted
        return self._scores_decide(codes) and (ours is None or bool((ours != (codes == self._side)).any()))

    def _close_calls(self) -> int:
        """How many rows lie close to the other decision."""
        if self._margins is None:
            assert self.samples.probabilities is not None
            top = np.sort(self.samples.probabilities[: 10 * GLANCE], axis=1)
            lead = top[:, -1] - top[:, -2]
            return int(np.count_nonzero(lead < 0.1 * lead.max()))
        is_high = self.samples.labels == self._side
        high, low = self._margins[is_high], self._margins[~is_high]
        tolerance = 0.1 * (high.max() - low.min())
        return int(
            np.count_nonzero(high < low.max() + tolerance) + np.count_nonzero(low > high.min() - tolerance)
        )

    # The unused columns

    @cached_property
    def _unused(self) -> list[str]:
        return [name for name in self.roles.spare if name in self.samples.columns]

    @cached_property
    def _coder(self) -> Callable[[pa.ChunkedArray], Codes]:
        return class_coder(self.samples.classes, self.aliases)

    def _codes(self, name: str, rows: int | None = None) -> Codes:
        return self._coder(self.samples.columns[name][:rows])

    def _class_columns(self, names: Sequence[str]) -> Iterator[tuple[str, Codes]]:
        """The columns that hold nothing but classes, and are no copy of the labels."""
        for name in names:
            if self._codes(name, GLANCE).min() >= 0:
                codes = self._codes(name)
                if 0 <= codes.min() < codes.max() and (codes != self.samples.labels).any():
                    yield name, codes

    def _is_akin(self, name: str) -> bool:
        """Whether it agrees with the labels as a model's decisions agree with the truth, and not by luck."""
        return self._agreement(name) >= max(0.3, 3 / math.sqrt(len(self.samples)))

    def _agreement(self, name: str) -> float:
        """Cohen's kappa with the labels."""
        codes, labels, width = self._codes(name), self.samples.labels, len(self.samples.classes)
        chance = np.bincount(codes, minlength=width) @ np.bincount(labels, minlength=width) / len(labels) ** 2
        return float((np.mean(codes == labels) - chance) / (1 - chance))

    @cached_property
    def _most_like_labels(self) -> str | None:
        return max((name for name, _ in self._class_columns(self._unused)), key=self._agreement, default=None)
