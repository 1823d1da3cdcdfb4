"""The command `record`."""

import os
from collections.abc import Mapping, Sequence
from glob import glob
from typing import Any

import click

from reporter.cli import parameters as shared
from reporter.cli.console import reading_progress
from reporter.cli.delivery import Destinations, destination_options
from reporter.cli.headings import WithHeadings
from reporter.errors import InputError
from reporter.options import RECORD, as_typed, as_word

_MOST_NEEDED = (
    *("experiment", "name", "label", "score", "positive"),
    *("threshold", "slices", "groups", "outputs", "email"),
)


@click.command(cls=WithHeadings, leading=_MOST_NEEDED)
@click.argument("files", metavar="[FILE...]", nargs=-1, type=click.Path(readable=False))
@shared.declared(RECORD)
@shared.flag("--replace", "Take the place of the run of this name. Its earlier version is kept.")
@destination_options()
@shared.archive
def record(files: Sequence[str], params: Sequence[str] | None, archive: str | None, **options: Any) -> None:
    """Archive each file as a run, and print a short summary.

    FILE is CSV, TSV, JSON, JSON Lines, Parquet, xlsx, npz or a folder of part files, with a row for each
    sample: its true label, and a prediction, a score or class probabilities. - is standard input.
    With no FILE, the run has only the figures given with --value.

    \b
    Examples:
      reporter record scores.csv --experiment wake --name v1 -o v1.pdf
      reporter record scores.csv --positive fraud --threshold far=1% --slice region
      reporter record models.csv --score lightgbm --score xgboost
      reporter record scores.txt --format kaldi --labels-file trials.txt
      reporter record jan.csv feb.csv --date 2026-01-15 --date 2026-02-15
      reporter record --name paper --value f1=0.71 --value latency_ms=40 --date 2024-05-01
    """
    from reporter.archive import Archive
    from reporter.readers.ambiguity import AmbiguityError

    files = [match for file in files for match in _matching(file)]
    destinations = Destinations.taken_from(options)
    destinations.refuse_to_overwrite(
        *files, *(options[name] for name in ("labels_file", "impostors", "model"))
    )
    data = files[0] if len(files) == 1 else files or None
    try:
        with reading_progress() as progress:
            report = Archive(archive).record(
                data, progress=progress, params=parsed_params(params or ()), **options
            )
    except AmbiguityError as error:
        raise InputError(error.worded(_command_with)) from None
    destinations.deliver(report, summary="short")


def _command_with(changes: Mapping[str, Any]) -> str:
    """The command that was typed, with these options changed."""
    context = click.get_current_context()
    values = context.params | dict(changes)
    words = ["reporter record", *map(as_word, values["files"])]
    for option in context.command.params:
        if isinstance(option, click.Option) and option.name in values:
            value = values[option.name]
            is_negated = value is False and option.secondary_opts
            words += option.secondary_opts if is_negated else as_typed(max(option.opts, key=len), value)
    return " ".join(words)


def _matching(file: str) -> list[str]:
    """The files that match a pattern.

    Windows leaves *.csv to the program. A file of that very name comes first.
    """
    return [file] if os.path.lexists(file) else sorted(glob(file)) or [file]  # noqa: PTH207


def parsed_params(texts: Sequence[str]) -> dict[str, str]:
    params: dict[str, str] = {}
    for param in texts:
        key, equals, value = param.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--param {param!r} must be KEY=VALUE, such as lr=0.01.")
        if params.setdefault(key.strip(), value) != value:
            raise InputError(f"--param {key} is given twice, with different values.")
    return params
