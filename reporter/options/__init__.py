"""Each option of `record` and of the gate, declared once as a field.

The flags, the Python keywords and the keys of reporter.toml are all made from these fields.
"""

from reporter.options.declaring import FILE, NUMBER, SWITCH, TOGGLE, WHOLE, Option
from reporter.options.gate import GATE, GateOptions
from reporter.options.keywords import as_flags, as_typed, as_word, converted, given, overridden, with_keywords
from reporter.options.record import (
    DESCRIBING,
    FOR_AMENDING,
    FOR_ARRAYS,
    PER_CALL,
    RECORD,
    Moment,
    RecordOptions,
)

__all__ = [
    "DESCRIBING",
    "FILE",
    "FOR_AMENDING",
    "FOR_ARRAYS",
    "GATE",
    "NUMBER",
    "PER_CALL",
    "RECORD",
    "SWITCH",
    "TOGGLE",
    "WHOLE",
    "GateOptions",
    "Moment",
    "Option",
    "RecordOptions",
    "as_flags",
    "as_typed",
    "as_word",
    "converted",
    "given",
    "overridden",
    "with_keywords",
]
