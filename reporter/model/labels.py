"""Class names and slice values: what they are called, and the order in which they are shown."""

import re
import unicodedata

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")


def natural_key(text: str) -> tuple[int, float, list[str], str]:
    """A sort key: numbers first and by size, then text with its digits by size: -1, 2, 10, fold2, fold10."""
    if _NUMBER.fullmatch(text):
        return 0, float(text), [], text
    parts = re.split(r"([0-9]+)", text.casefold())
    return 1, 0.0, [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)], text


def negative_name(positive: str) -> str:
    """What the negative class is called when it is not one class of the file."""
    return f"not {positive}"


def name_key(name: str) -> str:
    """What is left of a column's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def folded(text: str) -> str:
    """What two texts share if they differ only by case, width or the spaces between their words."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def metric_key(name: str) -> str:
    """A metric's name, however its case and its hyphens were typed."""
    return name.strip().lower().replace("-", "_")
