"""Write reporter/options/typed.py from the declared options: python scripts/write_typed_keywords.py

Type checkers run no code, so they need the keywords spelled out.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from reporter.options import FILE, FOR_ARRAYS, GATE, PER_CALL, RECORD, Option
from reporter.options.keywords import FOR_ESTIMATORS, PLURALS

TARGET = Path(__file__).resolve().parents[1] / "reporter/options/typed.py"
_HEAD = '''"""The API's keywords, for type checkers. Written by scripts/write_typed_keywords.py."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict

from reporter.options.record import Moment

if TYPE_CHECKING:
    from pandas import DataFrame
'''
# Where Python takes more than reporter.toml can hold.
_WIDER = {
    "date": "Moment | Sequence[Moment | None]",
    "labels_file": '"str | PathLike[str] | DataFrame | None"',
    "class_names": "str | PathLike[str] | Iterable[Any]",
    "ignore_label": "str | int | Iterable[str | int]",
    "positive": "object",
}
# Each class, its options, and those of them that its function has as parameters of its own.
CLASSES: list[tuple[str, Mapping[str, Option], set[str]]] = [
    ("RecordKeywords", RECORD, {"threshold_from"}),
    ("JudgingKeywords", PER_CALL, set()),
    ("GateKeywords", GATE | PER_CALL, {"baseline"}),
    ("ArrayKeywords", FOR_ARRAYS, {"slices"}),
    ("EstimatorKeywords", FOR_ESTIMATORS, set()),
]


def annotation(keyword: str, option: Option) -> str:
    if wider := _WIDER.get(keyword):
        return wider if wider[0] == '"' or wider == "object" else f"{wider} | None"
    in_toml = option.kind.in_toml
    if option.kind is FILE:
        return "str | PathLike[str] | None"
    if get_origin(in_toml) is dict:
        mapping = f"Mapping[str, {_name(get_args(in_toml)[1])}]"
        return f"{mapping} | None" if keyword == "params" else f"{mapping} | str | Sequence[str] | None"
    return "str | Iterable[str] | None" if option.kind.repeats else f"{_name(in_toml)} | None"


def _name(kind: Any) -> str:
    return " | ".join(each.__name__ for each in get_args(kind) or [kind])


def _lines(name: str, options: Mapping[str, Option], left_out: set[str]) -> Iterator[str]:
    yield f"\n\nclass {name}(TypedDict, total=False):\n"
    for keyword in (keyword for keyword in options if keyword not in left_out):
        for spelling in (keyword, *(plural for plural, single in PLURALS.items() if single == keyword)):
            yield f"    {spelling}: {annotation(keyword, options[keyword])}\n"


def source() -> str:
    return _HEAD + "".join(line for each in CLASSES for line in _lines(*each))


if __name__ == "__main__":
    TARGET.write_text(source())
