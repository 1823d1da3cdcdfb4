"""The command `labels`."""

from typing import Any

import click

from reporter.cli import parameters as shared
from reporter.cli.delivery import Destinations, destination_options
from reporter.forms import LIST_FORMS
from reporter.options import RECORD


@click.command()
@shared.name_argument("experiment")
@shared.text("--dataset", "NAME", "The test set to look at, if not the latest run's.")
@shared.text("--limit", "N", "List at most so many (500).", type=int)
@shared.together(shared.declared({"show": RECORD["show"]}), destination_options(LIST_FORMS), shared.archive)
def labels(experiment: str, archive: str | None, **options: Any) -> None:
    """List the labels that an experiment's runs dispute.

    As .xlsx or .csv it is a sheet to fill in, which `amend` takes as it comes back.

    \b
    Examples:
      reporter labels tickets -o review.xlsx
      reporter amend --all tickets --labels-file review.xlsx
      reporter labels wake --dataset far-field --limit 100 -o labels.pdf
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options, LIST_FORMS)
    destinations.deliver(Archive(archive).labels(experiment, **options))
