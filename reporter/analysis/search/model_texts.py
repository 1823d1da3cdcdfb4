"""Texts that a model wrote, such as its reasoning. Their words would only restate its answer."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from reporter.measure.evidence import Evidence
from reporter.model.labels import folded, name_key
from reporter.model.samples import Rows

if TYPE_CHECKING:
    import pyarrow as pa

_WRITTEN = re.compile(
    "reasoning|rationale|explanation|justification|thought|thinking|completion|generation|output|predict"
    "|(model|llm|raw)(respon|repl|answer)|理由|解释|推理|输出|预测|模型回"
)
# Under such a name it may as well be the input, as where replies are classified.
_MAYBE_WRITTEN = re.compile("respon|repl|answer|reason|result|回答|回复|答案|结果")
_ERRORS_READ, _FEWEST_ERRORS = 200, 5
_USUALLY, _ALWAYS = 0.6, 0.9


def is_text_of_the_model(name: str, cells: pa.ChunkedArray, evidence: Evidence) -> bool:
    """Whether the model wrote it: by its name, or as its words give the wrong answer where the model errs."""
    if _WRITTEN.search(name_key(name)):
        return True
    wrong = np.flatnonzero(~evidence.correct)
    rows = wrong[:: 1 + len(wrong) // _ERRORS_READ]
    if len(rows) < _FEWEST_ERRORS:
        return False
    texts, answers = cells.take(rows).to_pylist(), evidence.describe_answers(rows)
    if sum(map(_names, texts, answers)) >= _USUALLY * len(rows):
        return True
    return bool(_MAYBE_WRITTEN.search(name_key(name))) and _tells_the_answer(cells, evidence, rows)


def _tells_the_answer(cells: pa.ChunkedArray, evidence: Evidence, wrong: Rows) -> bool:
    """Whether some word comes with the commonest wrong answer and with no other, right or wrong."""
    from reporter.measure.texts import WordIndex

    right = np.flatnonzero(evidence.correct)
    rows = np.r_[wrong, right[:: 1 + len(right) // _ERRORS_READ]]
    answers, is_wrong = np.array(evidence.describe_answers(rows)), ~evidence.correct[rows]
    gives_it = answers == Counter(answers[is_wrong]).most_common(1)[0][0]
    kinds = np.column_stack((gives_it & is_wrong, gives_it, ~gives_it)).astype(float)
    shares = WordIndex.of(cells.take(rows), _FEWEST_ERRORS).sums(kinds) / np.maximum(kinds.sum(axis=0), 1)
    return bool(((shares[:, :2] >= _ALWAYS).all(axis=1) & (shares[:, 2] <= 1 - _ALWAYS)).any())


def _names(text: str, answer: str) -> bool:
    return bool(answer and re.search(rf"(?<![a-z0-9]){re.escape(folded(answer))}(?![a-z0-9])", folded(text)))
