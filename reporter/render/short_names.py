"""Short forms of long names, which stay apart wherever the names are shown together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from reporter.render.text import contained, start_of, width

# Two such names leave a title short enough for a phone's first screen.
NAME_WIDTH = 32
_SEPARATORS = "-_ /,"
_LONGEST_WORD = 12

_Words = tuple[str, ...]


def short_names(names: Iterable[str], most: int = NAME_WIDTH) -> dict[str, str]:
    """Each name's short form. None has a display width over `most`, and no two are alike.

    A name that fits stays whole. A longer one keeps the words in which it differs from the names most like
    it, and then as much as fits around those words and at its two ends.
    """
    forms = {name: name for name in names}
    too_long = sorted(name for name in forms if width(name) > most)
    if too_long:
        words = {name: _words_of(name, most) for name in forms}
        from_start = _Branches(words.values())
        from_end = _Branches(each[::-1] for each in words.values())
        for name in too_long:
            last = len(words[name]) - 1
            differing = from_start.of(words[name]) + [last - at for at in from_end.of(words[name][::-1])]
            forms[name] = _cut_around(words[name], differing, most)
        _number_the_alike(forms, too_long, most)
    return {name: contained(form) for name, form in forms.items()}


def _words_of(name: str, most: int) -> _Words:
    """Words with the separator before each. A long word comes in pieces that fit between two ellipses."""
    longest = max(1, min(_LONGEST_WORD, most - 2))
    return tuple(re.findall(rf"(?s)[{_SEPARATORS}]?(?:[A-Za-z0-9.=]{{1,{longest}}}|.)", name))


class _Branches:
    """Where names that begin alike go different ways."""

    def __init__(self, names: Iterable[_Words]) -> None:
        self._next_words: dict[_Words, set[_Words]] = defaultdict(set)
        for words in names:
            for at in range(len(words) + 1):
                self._next_words[words[:at]].add(words[at : at + 1])

    def of(self, words: _Words) -> list[int]:
        """The positions of a name's branching words. The one that parts it from its nearest comes first."""
        return [at for at in reversed(range(len(words))) if len(self._next_words[words[:at]]) > 1]


def _cut_around(words: _Words, differing: Sequence[int], most: int) -> str:
    anchors = (*differing, 0, len(words) - 1)
    nearest_first = sorted(range(len(words)), key=lambda at: min(abs(at - anchor) for anchor in anchors))
    kept: set[int] = set()
    for at in (*anchors, *nearest_first):
        is_joined = at in anchors or at - 1 in kept or at + 1 in kept
        if is_joined and width(_with_ellipses(words, kept | {at})) <= most:
            kept.add(at)
    return _with_ellipses(words, kept)


def _with_ellipses(words: _Words, kept: Collection[int]) -> str:
    parts = (
        "".join(words[at] for at in stretch) if is_kept else "…"
        for is_kept, stretch in groupby(range(len(words)), lambda at: at in kept)
    )
    return re.sub(f"…[{_SEPARATORS}]", "…", "".join(parts))


def _number_the_alike(forms: dict[str, str], cut: Sequence[str], most: int) -> None:
    """The last resort, where the room is too small for all the words that differ."""
    uses = Counter(forms.values())
    taken, number = set(uses), 0
    for name in [name for name in cut if uses[forms[name]] > 1]:
        while forms[name] in taken:
            number += 1
            forms[name] = f"{start_of(forms[name].partition('#')[0], most - len(f'#{number}'))}#{number}"
        taken.add(forms[name])
