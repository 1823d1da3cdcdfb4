"""Names for numbered classes, and the other ways in which tools write a class."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from reporter.errors import InputError, quoted_list
from reporter.readers import limits
from reporter.readers.cells import cell_text
from reporter.readers.columns.labels import spell

# What Hugging Face and fastText put before a class.
_TOOL_PREFIX = re.compile(r"(?i)^(label_(?=\d+$)|__label__)")
_KEYS_OF_A_MODEL = {"model_type", "architectures", "transformers_version"}
_AS_NUMBER = {"false": "0", "true": "1", "no": "0", "yes": "1"}


def load_class_names(given: Path | Iterable[Any] | None) -> list[str]:
    """The names of the classes 0, 1, ..., from a file or a list."""
    if given is None:
        return []
    where = f"--class-names {given}" if isinstance(given, Path) else "The list of classes"
    names = [spell(cell_text(name)) for name in (_read(given, where) if isinstance(given, Path) else given)]
    limits.CLASSES.check(len(names), where)
    if len(names) < 2:
        raise InputError(f"{where} needs at least two names: one on each line, or a config.json's id2label.")
    if "" in names:
        raise InputError(f"{where} has no name for class {names.index('')}.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{where} gives {quoted_list(twice)} to more than one class. Tell them apart.")
    return names


def _read(path: Path, where: str) -> list[Any]:
    try:
        text = path.read_text("utf-8-sig").rstrip()
        if path.suffix.lower() != ".json" and not text.startswith(("{", '["')):
            return text.splitlines()
        document = json.loads(text)
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{where} is not UTF-8. Save it again in that encoding.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not JSON: {error}.") from None
    if isinstance(document, list):
        return document
    if isinstance(document, dict) and "id2label" not in document and document.keys() & _KEYS_OF_A_MODEL:
        return ["LABEL_0", "LABEL_1"]  # the default, which transformers does not write
    by_number = document.get("id2label", document) if isinstance(document, dict) else None
    if not isinstance(by_number, dict) or by_number.keys() != set(map(str, range(len(by_number)))):
        raise InputError(f'{where} has no "id2label" that names each of the classes 0, 1, ... in turn.')
    return [by_number[str(number)] for number in range(len(by_number))]


def plain_name(name: str) -> str:
    """What True, yes, LABEL_1 and 1 have in common."""
    bare = _TOOL_PREFIX.sub("", name)
    return _AS_NUMBER.get(bare.lower(), bare)


def numbering(names: Sequence[str]) -> dict[str, str]:
    """The name for each number."""
    return {str(number): name for number, name in enumerate(names)}


def named(values: Collection[str], other_column: Collection[str], names: Sequence[str]) -> dict[str, str]:
    """The name for each value that is a class's number.

    Names may be numbers too, as in one to five stars. A column where that leaves doubt follows the other.
    """
    by_number, known = numbering(names), set(names)
    numbers = {value: plain_name(value) for value in values if plain_name(value) in by_number}
    shows_names = any(value in known and value not in by_number for value in (*values, *other_column))
    if shows_names and known.issuperset(numbers):
        return {}
    return {value: by_number[number] for value, number in numbers.items()}


def spelled_alike(true: Collection[str], predicted: Collection[str]) -> dict[str, str]:
    """One spelling for each class, where labels and predictions write them in two ways. Else nothing."""
    of_labels = {plain_name(name): name for name in true}
    plain = {plain_name(name) for name in predicted}
    if set(true) & set(predicted) or len(of_labels) < len(true) or len(plain) < len(predicted):
        return {}
    are_both_flags = plain | of_labels.keys() <= {"0", "1"}
    if not (plain & of_labels.keys() or are_both_flags) or {*map(str.lower, true)} & {
        *map(str.lower, predicted)
    }:
        return {}
    # The labels' words are kept if they cover the predictions, and prefixes never are.
    keeps_words = plain <= of_labels.keys() and not any(map(_TOOL_PREFIX.match, true))
    spellings = {name: plain_name(name) for name in (*true, *predicted)}
    return {name: of_labels[bare] if keeps_words else bare for name, bare in spellings.items()}
