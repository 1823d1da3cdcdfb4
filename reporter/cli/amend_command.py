"""The command `amend`."""

from collections.abc import Sequence
from typing import Any

import click

from reporter.cli import parameters as shared
from reporter.cli.delivery import Destinations, destination_options
from reporter.cli.headings import WithHeadings
from reporter.cli.record_command import parsed_params
from reporter.options import FOR_AMENDING


@click.command(cls=WithHeadings)
@shared.name_argument("runs", metavar="RUN...", nargs=-1, required=True)
@shared.flag("--all", "RUN is an experiment: amend every run on its latest test set, or on --dataset.")
@shared.text("--reason", "TEXT", "Why. Every report of the run will say it.")
@shared.flag("--undo", "Take back the last amendment.")
@shared.repeated("--unset", "OPTION", "Take back an option, such as lower-is-positive, weight or param.lr.")
@shared.declared(FOR_AMENDING)
@destination_options()
@shared.archive
def amend(runs: Sequence[str], params: Sequence[str] | None, archive: str | None, **options: Any) -> None:
    """Correct runs' labels, settings or name, and keep all else.

    It takes the options of `record`. The earlier version is kept, and reports say what changed. Of several
    runs, all change or none.

    \b
    Examples:
      reporter amend wake/v1 wake/v2 --labels-file corrected.csv --reason "31 clips were silent"
      reporter amend --all wake --labels-file review.xlsx
      reporter amend wake/v2 --threshold far=1% --reason "the product's budget"
      reporter amend wake/v2 --name large
      reporter amend wake/large --undo
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options)
    destinations.refuse_to_overwrite(options["labels_file"], options["model"])
    named = runs[0] if len(runs) == 1 else runs
    parsed = parsed_params(params) if params else None
    destinations.deliver(Archive(archive).amend(named, params=parsed, **options))
