"""Archive classifier evaluations, compare them, and send the report."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from reporter.errors import ArchiveError, DeliveryError, InputError, OutputError, ReporterError
from reporter.masking import LogMasker
from reporter.version import __version__ as __version__

if TYPE_CHECKING:
    from reporter.archive import Archive
    from reporter.in_memory import evaluate
    from reporter.report import Report

__all__ = [
    "Archive",
    "ArchiveError",
    "DeliveryError",
    "InputError",
    "OutputError",
    "Report",
    "ReporterError",
    "evaluate",
]

logging.getLogger(__name__).addHandler(LogMasker())

# Imported on first use, so that `reporter --help` loads neither NumPy nor SQLAlchemy.
_LAZY = {"Archive": "reporter.archive", "evaluate": "reporter.in_memory", "Report": "reporter.report"}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'reporter' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
