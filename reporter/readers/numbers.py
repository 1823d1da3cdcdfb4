"""Numbers as spreadsheets write them: decimal commas, percentages and thousands separators."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.model.samples import Floats
from reporter.readers.cells import GLANCE, matches, to_text
from reporter.readers.reprs import bare_values

_PLAIN = r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_BLANK = r"(?i)^(nan?|n/a|null|none)?$"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，％－＋−–", "0123456789.,%-+--", strict=True))


def to_numbers(column: pa.ChunkedArray, decimal_comma: bool = False) -> Floats:
    """The column's values, with NaN for each cell that is not clearly a number. Float32 stays float32."""
    kind = column.type
    if pa.types.is_floating(kind):
        values = np.array(column)
        return values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    if pa.types.is_dictionary(kind):
        return to_numbers(column.cast(kind.value_type), decimal_comma)
    if pa.types.is_integer(kind):
        return np.array(column.cast(pa.float64(), safe=False))
    texts = column if pa.types.is_string(kind) else to_text(column)
    try:
        return np.array(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        if not matches(texts.fill_null(""), "[0-9０-９]").any():
            return np.full(len(texts), np.nan)
        plain = _respell(to_text(texts), decimal_comma)
        readable = pc.if_else(pc.match_substring_regex(plain, _PLAIN), plain, "nan")
        return np.array(readable.cast(pa.float64()))


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether numbers fill the column, by a glance at its top. A few bad cells do not change the answer."""
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return True
    top = to_text(column.slice(0, GLANCE))
    numbers = np.count_nonzero(~np.isnan(to_numbers(top, decimal_comma=True)))
    return bool(numbers > 0 and 2 * numbers >= np.count_nonzero(~matches(top, _BLANK)))


def is_ambiguous(text: str) -> bool:
    """Whether a mark in this cell may be a decimal mark or may separate thousands."""
    return bool(re.match(_either_way("[.,]"), text, re.ASCII))


def with_decimal_points(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of numbers with decimal commas, respelled so that it can be cut into ranges. Others stay."""
    if matches(texts, r"^(-?\d+(,\d+)?)?$").all():
        return pc.replace_substring(texts, ",", ".")
    return texts


def _either_way(mark: str) -> str:
    return rf"^-?[1-9]\d{{0,2}}{mark}\d{{3}}$"


def _respell(texts: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray:
    if matches(texts, r"[)>]$").any():
        texts = bare_values(texts)
    if matches(texts, r"[^ -~]").any():
        for wide, narrow in _FULL_WIDTH.items():
            texts = pc.replace_substring(texts, wide, narrow)
    if matches(texts, r"^[+']|\d[ '’\x{a0}\x{202f}]\d").any():
        texts = pc.replace_substring_regex(texts, r"^'?\+?", "", max_replacements=1)
        grouped = pc.match_substring_regex(texts, r"^-?\d{1,3}([ '’\x{a0}\x{202f}]\d{3})+([.,]\d+)?$")
        texts = pc.if_else(grouped, pc.replace_substring_regex(texts, r"[^-\d.,]", ""), texts)
    if matches(texts, r",|\..*\.").any():
        texts = _settle_marks(texts, decimal_comma)
    if matches(texts, "%").any():
        # As an exponent, so that 97% is the very same number as 0.97.
        texts = pc.replace_substring_regex(texts, r"[ \x{a0}\x{202f}]?%$", "e-2")
    return texts


def _settle_marks(texts: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray:
    """The numbers with a decimal point and no other mark.

    Cells such as 1,234 are read as the rest of the column shows, and are no number if it shows nothing.
    """
    open_comma, open_point = matches(texts, _either_way(",")), matches(texts, _either_way(r"\."))
    comma_groups = matches(texts, r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$") & ~open_comma
    point_groups = matches(texts, r"^-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$") & ~open_point
    shows_comma = (matches(texts, r"^-?\d*,\d[^.,]*$") & ~open_comma).any() or point_groups.any()
    shows_point = (matches(texts, r"^-?\d*\.\d[^.,]*$") & ~open_point).any() or comma_groups.any()
    unsettled = np.zeros(len(texts), np.bool_)
    if comma_groups.any() and not shows_comma:
        comma_groups |= open_comma
    elif shows_point or not (shows_comma or decimal_comma):
        unsettled |= open_comma
    if point_groups.any() and not shows_point:
        point_groups |= open_point
    elif not shows_point and (shows_comma or open_comma.any()):
        unsettled |= open_point
    for groups, mark in ((comma_groups, ","), (point_groups, ".")):
        if groups.any():
            texts = pc.if_else(groups, pc.replace_substring(texts, mark, ""), texts)
    return pc.if_else(unsettled, "", pc.replace_substring(texts, ",", "."))
