"""A sample's text on a page: whole and with its lines, with the words that were sought marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reporter.render.text import start_of, width

_OPEN_WIDTH, _OPEN_LINES = 360, 5
_BEFORE_A_MATCH = 40


class Piece(NamedTuple):
    text: str
    is_marked: bool


Lines = list[list[Piece]]


@dataclass(frozen=True)
class SampleText:
    """A text as lines of pieces. A long one is folded behind an `excerpt`, which has its first match."""

    lines: Lines
    excerpt: Lines | None
    length: int

    @classmethod
    def of(cls, text: str, sought: Sequence[str] = ()) -> "SampleText":
        longest_first = sorted(sought, key=len, reverse=True)
        pattern = (
            re.compile(f"({'|'.join(map(re.escape, longest_first))})", re.IGNORECASE) if sought else None
        )
        is_long = width(text[: _OPEN_WIDTH + 1]) > _OPEN_WIDTH or len(text.splitlines()) > _OPEN_LINES
        excerpt = _lines(_excerpt(text, pattern), pattern) if is_long else None
        return cls(_lines(text, pattern), excerpt, len(text))

    @property
    def has_match(self) -> bool:
        return any(piece.is_marked for line in self.lines for piece in line)


def _excerpt(text: str, pattern: re.Pattern[str] | None) -> str:
    match = pattern.search(text) if pattern else None
    start = max(0, match.start() - _BEFORE_A_MATCH) if match and match.end() > _OPEN_WIDTH // 4 else 0
    part = start_of(text[start:], _OPEN_WIDTH * 2 // 3)
    before, after = "…" if start else "", "…" if start + len(part) < len(text) else ""
    return before + " ".join(part.split()) + after


def _lines(text: str, pattern: re.Pattern[str] | None) -> Lines:
    def pieces(line: str) -> list[Piece]:
        parts = pattern.split(line) if pattern else [line]  # every second part is a match
        return [Piece(part, place % 2 == 1) for place, part in enumerate(parts) if part]

    return list(map(pieces, text.splitlines()))
