"""How a reader says that the data may not mean what it seems to. `settling.py` decides what follows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reporter.errors import InputError
from reporter.model.notice import Notice
from reporter.options import RecordOptions, as_flags

Changes = Mapping[str, Any]


@dataclass(frozen=True)
class Interpretation:
    """One thing that the data may mean. `condition` words it, as in "it marks unlabelled rows".

    `changes` are the options that read it so, and `notice` tells a report's reader that they were taken.
    With neither changes nor a `remedy`, which is what only the user can do, the data is read as it stands.
    `figures` are its headline figures in words, once they are known.
    """

    condition: str
    changes: Changes = field(default_factory=dict)
    notice: Notice | None = None
    remedy: str | None = None
    figures: str | None = None


@dataclass(frozen=True)
class Ambiguity:
    """A question about the data, with its possible answers.

    `code` is that of the doubt which the run carries if it is read as it stands.
    """

    code: str
    problem: str
    interpretations: tuple[Interpretation, ...]

    def changes_for(self, interpretation: Interpretation, options: RecordOptions) -> Changes:
        return interpretation.changes or {"as_is": tuple(sorted({*options.as_is, self.code}))}


class AmbiguityError(InputError):
    """The data has readings that differ. The message gives the options for each."""

    def __init__(self, ambiguity: Ambiguity, options: RecordOptions) -> None:
        self.ambiguity, self.options = ambiguity, options
        super().__init__(self.worded(options_in_words))

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        """Another process gets only the message."""
        return InputError, (str(self),)

    def worded(self, command: Callable[[Changes], str]) -> str:
        """The message, with `command` saying how to ask for each reading."""
        lines = [self.ambiguity.problem]
        for each in self.ambiguity.interpretations:
            how = each.remedy or command(self.ambiguity.changes_for(each, self.options))
            figures = f" ({each.figures})" if each.figures else ""
            lines += [f"  If {each.condition}{figures}:", f"    {how}"]
        return "\n".join(lines)


def options_in_words(changes: Changes) -> str:
    """The options as typed, such as "--weight w", or "without --logits"."""
    ended = {name: True for name, value in changes.items() if value is False}
    return " ".join([*as_flags(changes), *(f"without {flag}" for flag in as_flags(ended))])


def ask(options: RecordOptions, doubt: Notice, problem: str, *interpretations: Interpretation) -> Notice:
    """Stops the reading, unless --as-is has the doubt's code: then it is returned, for the run to keep.

    Where the figures of all the interpretations agree, the first is taken.
    """
    if doubt.code not in options.as_is:
        raise AmbiguityError(Ambiguity(doubt.code, problem, interpretations), options)
    return doubt


def take(options: RecordOptions, doubt: Notice, changes: Changes, notice: Notice | None = None) -> Notice:
    """As `ask`, for data that has one sensible reading."""
    problem = f"The data cannot be judged as it stands ({doubt.code})."
    return ask(options, doubt, problem, Interpretation("it is to be read as it was meant", changes, notice))
