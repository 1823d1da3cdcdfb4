"""Signs that two runs' samples have the same ids and labels, and yet are other samples."""

import re

import numpy as np

from reporter.analysis.comparison.sides import Side
from reporter.analysis.search.restating import is_named_as_outcome
from reporter.measure.slices import folded_key, match_column
from reporter.model.labels import folded, name_key

_ROWS_TO_MATCH = 2000
# A recording's last few frames are often missing.
_SAME_RATE = 0.1
# A text under such a name is the model's, or tells of the run, and so differs between any two.
_OF_THE_RUN = re.compile(
    r"respon|repl|output|answer|reason|explan|rationale|justif|thought|think|generat|complet|prompt|instruct"
    r"|pred|hyp(?!othesis)|decod|asr|recogni[sz]|raw(?!text|input)|error|exception|log(?!in)|trace|model|run"
    r"|note|time|date|回答|回复|输出|理由|解释|提示|识别|预测|备注"
)
_WORDS = re.compile(r"[^\W\d_]{2}\W+\w|[一-鿿]{3}")


def differing_texts(old: Side, new: Side) -> str | None:
    """A column of texts that differs in most rows, beyond case, spacing and punctuation."""
    rows = np.arange(0, len(new.samples), 1 + len(new.samples) // _ROWS_TO_MATCH)
    for name, column in new.samples.columns.items():
        if name not in old.samples.columns or is_named_as_outcome(name) or _OF_THE_RUN.search(name_key(name)):
            continue
        before, after = old.samples.columns[name].take(rows), column.take(rows)
        if before.equals(after):
            continue
        pairs = [
            (_letters(one), _letters(other))
            for one, other in zip(before.to_pylist(), after.to_pylist(), strict=True)
            if _is_text(one) and _is_text(other)
        ]
        # A column of a few phrases is a condition, and one that was cut short still holds the same texts.
        differing = {
            both for both in pairs if not (both[0].startswith(both[1]) or both[1].startswith(both[0]))
        }
        if 2 * sum(both in differing for both in pairs) > len(rows) and 20 * len(differing) > len(rows):
            return name
    return None


def _is_text(cell: str) -> bool:
    is_path = re.search(r"[/\\].*\.\w{2,4}$", cell) and " " not in cell
    return bool(_WORDS.search(cell) and (" " in cell or not cell.isascii()) and not is_path)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", folded(text))


def differing_conditions(old: Side, new: Side) -> str | None:
    """A slice column that has another value in every row, where no two names vouch for the test set.

    With no name at all, it may only have been blanked or renamed, unless each run has just one value.
    """
    from reporter.measure.text_columns import encode_together

    named = sum(bool(side.run.dataset) for side in (old, new))
    for name in dict.fromkeys((*new.run.criteria.slices, *old.run.criteria.slices)) if named < 2 else ():
        columns = [
            side.samples.columns[found]
            for side in (old, new)
            if (found := match_column(name, list(side.samples.columns)))
        ]
        if len(columns) < 2 or columns[0][:1].equals(columns[1][:1]):
            continue
        texts, codes = encode_together(columns)
        keys = np.array([folded_key(text) for text in texts.to_pylist()], object)
        before, after = np.split(np.unique(keys, return_inverse=True)[1][codes], 2)
        if (before != after).all() and (named or len(keys) == 2):
            return name
    return None


def frame_rates_differ(old: Side, new: Side) -> bool:
    """Whether the same recordings have other numbers of frames."""
    before, after = old.card.stream, new.card.stream
    return bool(before and after and abs(after.frames / before.frames - 1) > _SAME_RATE)
