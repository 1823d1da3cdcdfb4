"""Every error that the product raises on purpose. A message says what is wrong, where, and what to do."""

import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches

from reporter.masking import masked_message, masked_text


class ReporterError(Exception):
    """The root of all errors raised by reporter. Its message holds no password or token."""

    exit_status = 2

    def __init__(self, message: str = "") -> None:
        super().__init__(masked_message(message))
        _mask_causes(sys.exception())


def _mask_causes(error: BaseException | None) -> None:
    """A traceback also prints the errors that were being handled, which may quote an address."""
    while error is not None:
        if masked_message(str(error)) != str(error):
            error.args = (masked_message(str(error)),)
            if isinstance(error, OSError) and error.filename is not None:
                error.filename = masked_message(str(error.filename))
        error = error.__context__


class InputError(ReporterError, ValueError):
    """A file, option or name given by the user cannot be used.

    `code` is the kind of mistake, `option` the flag at fault and `value` the text at fault, where known.
    With them a form can mark its field, and explain the mistake in its reader's language.
    """

    def __init__(self, message: str = "", *, code: str = "value", option: str = "", value: str = "") -> None:
        super().__init__(message)
        self.code, self.option, self.value = code, option, value


class GoneError(InputError):
    """A run or experiment is not in the archive, as when someone has just deleted it."""


class NoArchiveError(InputError):
    """There is no archive at that location yet."""


class ArchiveError(ReporterError):
    """The archive is damaged, unreachable, full or from a newer release."""

    exit_status = 3


class OutputError(ReporterError):
    """A report cannot be written: no room, no PDF engine or no font."""

    exit_status = 3


class DeliveryError(ReporterError):
    """A message did not reach everyone."""

    exit_status = 3


def quoted_list(names: Iterable[str], most: int = 8) -> str:
    """Names for a message: 'a', 'b' and 3 more."""
    listed = list(names)
    shown = ", ".join(repr(masked_text(name)[:80]) for name in listed[:most])
    return f"{shown} and {len(listed) - most:,} more" if len(listed) > most else shown


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or the first few when none is near."""
    names = list(known)
    by_folded = {known_name.casefold(): known_name for known_name in names}
    near = get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.6)
    if near:
        return f"Did you mean {' or '.join(repr(by_folded[match]) for match in near)}?"
    return f"Choose from {quoted_list(names)}." if names else "There are none."


def as_argument(name: str) -> str:
    """A name as it would be typed after an option."""
    return name if re.fullmatch(r"[\w.-]+", name) else f'"{name}"'
