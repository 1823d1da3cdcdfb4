"""Columns that hold another model's outputs: its scores, its answers, or whether it was right.

Models stumble on the same samples. Searched, such a column would find that this model is weak where the other
one is, which names no condition and hides those that there are.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.measure.evidence import Evidence
from reporter.measure.sampling import sums
from reporter.model.labels import folded
from reporter.model.samples import Flags, Floats, Rows, Samples

_MODEL = re.compile(
    r"model|base(line)?|old|prev(ious)?|prod(uction)?|teacher|student|champion|challenger|ensemble|clf|llm|v"
    r"|xgb(oost)?|lgbm?|lightgbm|catboost|randomforest|rf|svm|logreg|knn|mlp|cnn|lstm|vit|vgg|yolov?"
    r"|(res|dense|mobile|efficient)net|(distil|al)?bert|(ro|de)berta|(chat)?gpt|llama|qwen|mistral|gemini|claude"
)
_OUTPUT = re.compile(
    r"pred(iction|icted)?|answer|output|scores?|prob(a|s|ability)?|logits?|logprob|conf(idence)?|margin"
    r"|entropy|loss|nll|ok|right|hit|match|pass(ed)?|acc(uracy)?|err(or)?|fail(ed)?|得分|分数|概率|预测|置信度"
)
_CORRECTNESS = re.compile(r"(in)?correct(ness)?|wrong|misclassified|.*(正确|答对|答错)")
_FILLERS = {"is", "was", "y", "label", "class", "max", "top"}
_TRUTH_VALUES = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}
_ROWS_LOOKED_AT = 4000
# A model tells the classes apart by this much at least, and by this share of what the run itself does.
_LEAST_SKILL, _SHARE_OF_SKILL = 0.25, 0.7
# Among like samples, the AUC with which another model's score foretells this one's decision.
_LEAST_AGREEMENT = 0.58


@dataclass(frozen=True, eq=False)
class OtherOutputs:
    """The names of such columns. Their values give most away, and the rest go with those or by name."""

    samples: Samples
    evidence: Evidence
    strata: Rows

    def __contains__(self, name: str) -> bool:
        return name in self._names

    @cached_property
    def _names(self) -> set[str]:
        glimpse = _Glimpse.of(self.evidence, self.strata)
        columns = {name: _Values.of(self.samples, name, glimpse.rows) for name in self.samples.columns}
        answers = {name: glimpse.right_answers(name, values) for name, values in columns.items()}
        right = {name: flags for name, flags in answers.items() if flags is not None}
        stems = {_stem(name) for name in right} - {()}
        return {
            name
            for name, values in columns.items()
            if name in right
            or _is_named_as_output(name, values, stems)
            or (values.flags is not None and any(_coincide(values.flags, flags) for flags in right.values()))
        }


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", folded(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)))


def _stem(name: str) -> tuple[str, ...]:
    """The words that say whose output it is."""
    return tuple(word for word in _words(name) if not (_OUTPUT.fullmatch(word) or word in _FILLERS))


def _is_named_as_output(name: str, values: _Values, stems: set[tuple[str, ...]]) -> bool:
    """Whether a column is named like a model's output.

    `bert_loss` is, but not `packet_loss`; and `model` alone may be a phone's.
    """
    words, stem = _words(name), _stem(name)
    if values.count == 2 and any(map(_CORRECTNESS.fullmatch, words)):
        return True
    names_model = any(map(_MODEL.fullmatch, stem)) and all(
        _MODEL.fullmatch(word) or word.isdigit() or len(word) == 1 for word in stem
    )
    if any(map(_OUTPUT.fullmatch, words)):
        return names_model or stem in stems
    return names_model and values.flags is not None and stem not in (("old",), ("student",), ("teacher",))


def _coincide(flags: Flags, right: Flags) -> bool:
    """Whether the flags are these right answers, or their opposite."""
    differing = min(np.count_nonzero(flags != right), np.count_nonzero(flags == right))
    return bool(differing < 0.05 * min(right.sum(), (~right).sum()))


@dataclass(frozen=True, eq=False)
class _Values:
    """Some cells of a column: each one's place in `texts`, and its number if all have one."""

    texts: list[str]
    codes: Rows
    numbers: Floats | None
    flags: Flags | None

    @classmethod
    def of(cls, samples: Samples, name: str, rows: Rows) -> _Values:
        from reporter.measure.text_columns import as_numbers, encode_together

        distinct, codes = encode_together([samples.columns[name].take(rows)])
        numbers = as_numbers(distinct)
        is_measure = numbers is not None and len(distinct) > len(samples.classes) + 2
        is_free_text = 2 * len(distinct) > len(rows)
        texts = [] if is_measure or is_free_text else [folded(text or "") for text in distinct.to_pylist()]
        if texts and set(texts) <= _TRUTH_VALUES.keys():
            numbers = np.array([_TRUTH_VALUES[text] for text in texts], float)
            return cls(texts, codes, numbers[codes], numbers[codes] > 0)
        return cls(texts, codes, None if numbers is None else numbers[codes], None)

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1


@dataclass(frozen=True, eq=False)
class _Glimpse:
    """Some `rows` of a run, among which rare classes and errors are common. `weights` make up for that."""

    evidence: Evidence
    rows: Rows
    weights: Floats

    @classmethod
    def of(cls, evidence: Evidence, strata: Rows) -> _Glimpse:
        kinds = 2 * strata + evidence.correct
        sizes = np.bincount(kinds)
        chances = np.minimum(1, _ROWS_LOOKED_AT / np.count_nonzero(sizes) / np.maximum(sizes, 1))
        rows = np.flatnonzero(np.random.default_rng(0).random(len(kinds)) < chances[kinds])
        return cls(evidence, rows, 1 / chances[kinds[rows]])

    @cached_property
    def _decisions(self) -> tuple[Flags, Flags]:
        """The classes that each row has, and those that it was given, shaped (class, row)."""
        part = self.evidence.take(self.rows)
        has, given = zip(*map(part.of_class, part.classes), strict=True)
        return np.array(has), np.array(given)

    def right_answers(self, name: str, values: _Values) -> Flags | None:
        """Where the model behind this column was right. None if there is no model behind it."""
        for said in (self._classes_named(values), self._classes_numbered(values)):
            if said is not None and self._is_skilled(said):
                return np.asarray((said == self._decisions[0]).all(axis=0))
        return None if values.numbers is None else self._right_by_score(name, values.numbers)

    def _classes_named(self, values: _Values) -> Flags | None:
        """The classes that each cell names, alone or in a list, if nearly all cells name some."""
        codes = {folded(name): code for code, name in enumerate(self.evidence.classes)}
        if values.flags is not None:  # judged as a score, which is stricter: many conditions are 0 or 1
            return None
        named = np.zeros((len(self.evidence.classes), len(values.texts)), bool)
        for place, text in enumerate(values.texts):
            parts = [text] if text in codes else [part.strip(" []'\"") for part in re.split("[|;,、]", text)]
            named[[codes[part] for part in parts if part in codes], place] = True
        is_answer = named.any(axis=0) | np.isin(values.texts, ("", "[]"))
        return named[:, values.codes] if named.any() and is_answer[values.codes].mean() >= 0.8 else None

    def _classes_numbered(self, values: _Values) -> Flags | None:
        """The class that each number stands for, if there is a number for each of several classes."""
        size, numbers = len(self.evidence.classes), values.numbers
        if numbers is None or size < 3 or values.count != size or np.ptp(numbers) != size - 1:
            return None
        counts = np.array([sums(values.codes[rows], None, size) for rows in self._decisions[0]])
        meanings = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).argmax(axis=0)
        return np.asarray(np.arange(size)[:, None] == meanings[values.codes])

    def _is_skilled(self, said: Flags) -> bool:
        has, given = self._decisions
        skill, run_skill = (self._informedness(answers, has) for answers in (said, given))
        return skill >= max(_LEAST_SKILL, _SHARE_OF_SKILL**2 * run_skill)

    def _informedness(self, said: Flags, has: Flags) -> float:
        """Recall less the false accept rate, as a mean over the classes: 0 for any blind guess."""
        positives, hits, claimed = (
            np.einsum("...i,i", flags, self.weights) for flags in (has, said & has, said)
        )
        negatives = self.weights.sum() - positives
        occurs = has.any(axis=-1) & ~has.all(axis=-1)
        if not occurs.any():
            return 0.0
        return float(np.mean(hits[occurs] / positives[occurs] - (claimed - hits)[occurs] / negatives[occurs]))

    def _right_by_score(self, name: str, numbers: Floats) -> Flags | None:
        """Where the model behind a column of scores was right. None if it is no score.

        A score tells one class from the rest, and leans with this run's decision on both sides of it.
        A condition such as noise does not: it pushes the two sides towards each other, or moves only one.
        """
        is_known = np.isfinite(numbers)
        if not is_known.any() or (even := _even_score(name, numbers[is_known])) is None:
            return None
        ranks = np.unique(np.where(is_known, numbers, even), return_inverse=True)[1]
        all_has, all_given = self._decisions
        centred = self.weights * (ranks - np.average(ranks, weights=self.weights))
        code = int(np.argmax(np.einsum("ci,i", all_has, centred) / np.sqrt(1 + all_has.sum(axis=1))))
        has, given = all_has[code], all_given[code]
        skill = 2 * self._auc(ranks, has, is_known)[0] - 1
        if skill < max(_LEAST_SKILL, _SHARE_OF_SKILL * self._informedness(given[None], has[None])):
            return None
        sides = [self._auc(ranks, given, is_known & side) for side in (has, ~has)]
        agrees = all(auc + 2 * error >= _LEAST_AGREEMENT for auc, error in sides)
        return np.asarray((numbers >= even) == has) if agrees else None

    def _auc(self, ranks: Rows, flags: Flags, among: Flags) -> tuple[float, float]:
        """The chance that a flagged row outranks another, and about its standard error."""
        above, below = (sums(ranks, self.weights * (among & side)) for side in (flags, ~flags))
        fewer = min(np.count_nonzero(among & flags), np.count_nonzero(among & ~flags))
        if not fewer:
            return 0.5, 0.5
        return float(above @ (below.cumsum() - below / 2) / above.sum() / below.sum()), 0.3 / fewer**0.5


def _even_score(name: str, numbers: Floats) -> float | None:
    """The score of even odds, on the scale of probabilities, log-odds or percentages. None on any other."""
    low, high = numbers.min(), numbers.max()
    if low >= 0 and high <= 1:
        return 0.5
    if low < 0 and (numbers % 1).any():
        return 0.0 if high > 0 else float(np.log(0.5))
    if 0 <= low < 3 and 97 < high <= 100:
        return 50.0
    is_named = any(_MODEL.fullmatch(word) for word in _words(name))
    return float(np.median(numbers)) if is_named else None
