"""Users' text made safe to show, measured, and cut to fit."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate

# Control characters, what XML cannot hold, and the marks that turn the direction of the text around them.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=//|\w+:)")
_TYPED = re.compile(r"(?<![\w-])--[a-z]|`reporter |: reporter [a-z]|reporter\.toml")
_LIST_MARK = re.compile(r"^(\d{0,9})((?<=\d)[.)]|(?<!\d)[-+])(?= )")


def printable(text: str) -> str:
    """The text on one line, with any control character spelled out."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0] in "\t\n\r" else ascii(found[0])[1:-1], text)


def contained(text: str) -> str:
    """The text, closed with a mark if it runs right to left and so would pull in what follows it."""
    if text.isascii():
        return text
    directions = (unicodedata.bidirectional(character) for character in reversed(text))
    last = next((each for each in directions if each in ("L", "R", "AL")), "L")
    return text if last == "L" else f"{text}\N{LEFT-TO-RIGHT MARK}"


def shortened(text: str, most: int = 60) -> str:
    """The start and the end of a text, within a display width. Names shown together take `short_names`."""
    if width(text) > most:
        start = start_of(text, most // 2)
        text = f"{start}…{start_of(text[::-1], most - width(start) - 1)[::-1]}"
    return contained(text)


def start_of(text: str, most: int) -> str:
    """As many of its first characters as fit in a display width."""
    return text[: bisect_right(list(accumulate(map(width, text[:most]))), most)]


def is_prose(text: str) -> bool:
    """Whether it is read from its start, as a sentence is and a path is not."""
    has_words = text.count(" ") > 2 or ("/" not in text and width(text) > 1.5 * len(text))
    return has_words and width(text) > 30


def excerpt(text: str, most: int) -> str:
    """The start of running text, up to a whole word."""
    return contained(text if len(text) <= most else re.sub(r"\s+\S{0,15}$", "", text[:most]) + "…")


def without_commands(message: str) -> str:
    """An error's message, less its sentences that name a command or an option."""
    return " ".join(each for each in re.split(r"(?<=\.)\s+", message) if not _TYPED.search(each))


def width(text: str) -> int:
    """A text's display width in Latin letters, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def is_unbreakable(text: str) -> bool:
    """Whether it has a word so long that a table may have to cut through it."""
    return any(width(word) > 14 for word in text.split())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def markdown_escaped(text: str) -> str:
    escaped = _MARKDOWN.sub(lambda found: "\\" + found[0], printable(text))
    # A word joiner keeps a pull request comment from notifying whoever is called that.
    return _LIST_MARK.sub(r"\1\\\2", escaped).replace("@", "@\u2060")
