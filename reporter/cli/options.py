"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def text(name: str, metavar: str, help: str) -> Any:
    return Option(name, metavar=metavar, help=help, show_default=False)


def flag(name: str, help: str) -> Any:
    return Option(name, help=help, show_default=False)


RunName = Annotated[
    str,
    Argument(
        metavar="RUN", help="EXPERIMENT/NAME, a unique NAME, or EXPERIMENT/@latest, @previous or @baseline."
    ),
]
Location = Annotated[
    str | None,
    text("--archive", "PATH_OR_URL", "The archive. Else REPORTER_ARCHIVE, reporter.toml, or reporter.db."),
]
Outputs = Annotated[
    list[Path] | None,
    Option(
        "-o",
        "--output",
        metavar="FILE",
        help="Write .html, .pdf, .md, .json, or .eml (an unsent mail). Repeatable.",
    ),
]
AsJson = Annotated[bool, flag("--json", "Print JSON, and nothing else, on standard output.")]
Lang = Annotated[str | None, text("--lang", "en|zh", "The language of the report.")]
Vocabulary = Annotated[
    str | None, text("--vocabulary", "wake-word|general", "The field whose terms the report uses.")
]
Title = Annotated[str | None, text("--title", "TEXT", "The report's title.")]
Threshold = Annotated[
    str | None, text("--threshold", "RULE", "A number, eer, f1, far=0.01, frr=0.05 or fa_per_hour=0.5.")
]
Slices = Annotated[
    list[str] | None, text("--slice", "COLUMN", "Break results down by this column. Repeatable.")
]
PTarget = Annotated[
    float | None, text("--p-target", "P", "The share of positives that minDCF assumes (0.01).")
]
Email = Annotated[
    list[str] | None,
    text("--email", "ADDRESS", "Send it with the PDF, to an address or a list in reporter.toml. Repeatable."),
]
Cc = Annotated[list[str] | None, text("--cc", "ADDRESS", "Send a copy. Repeatable.")]
Subject = Annotated[str | None, text("--subject", "TEXT", "The mail's subject, in place of the result.")]
MetricKey = Annotated[str | None, text("--metric", "KEY", "The primary metric, such as f1, eer or accuracy.")]
TagFilter = Annotated[list[str] | None, text("--tag", "TAG", "Only runs with this tag. Repeatable.")]
Since = Annotated[str | None, text("--since", "DATE", "Only runs evaluated on or after this date.")]
