"""Archive classifier evaluations, compare them, and send the report."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from reporter.errors import ArchiveError, DeliveryError, InputError, OutputError, ReporterError
from reporter.masking import LogMasker
from reporter.version import __version__ as __version__

if TYPE_CHECKING:
    from reporter.archive import Archive
    from reporter.estimators import cross_validate, evaluate_estimator
    from reporter.in_memory import compare, evaluate
    from reporter.report import Report

__all__ = [
    "Archive",
    "ArchiveError",
    "DeliveryError",
    "InputError",
    "OutputError",
    "Report",
    "ReporterError",
    "compare",
    "cross_validate",
    "evaluate",
    "evaluate_estimator",
]

logging.getLogger(__name__).addHandler(LogMasker())

# Imported on first use, so that `reporter --help` loads neither NumPy nor SQLAlchemy.
_LAZY = {
    "Archive": "reporter.archive",
    "Report": "reporter.report",
    "compare": "reporter.in_memory",
    "cross_validate": "reporter.estimators",
    "evaluate": "reporter.in_memory",
    "evaluate_estimator": "reporter.estimators",
}

if not TYPE_CHECKING:  # a type checker would take it to allow any name

    def __getattr__(name: str) -> Any:
        if name in _LAZY:
            return getattr(import_module(_LAZY[name]), name)
        raise AttributeError(f"module 'reporter' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
