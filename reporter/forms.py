"""The forms that a file's suffix selects."""

from collections.abc import Sequence
from pathlib import Path

from reporter.errors import InputError

REPORT_FORMS = (".html", ".pdf", ".md", ".json", ".eml")
CHECK_FORMS = (*REPORT_FORMS, ".xml")
TABLE_FORMS = (".csv", ".parquet", ".xlsx")
LIST_FORMS = (*TABLE_FORMS, *REPORT_FORMS)


def form_of(path: Path, forms: Sequence[str]) -> str:
    form = ".html" if path.suffix.lower() == ".htm" else path.suffix.lower()
    if form not in forms:
        hint = " JUnit XML is written by `reporter check`." if form == ".xml" else ""
        raise InputError(
            f"{path}: the suffix picks what is written, and must be one of {', '.join(forms)}.{hint}"
        )
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    return form
