"""The commands that make a report from archived runs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from reporter.cli import parameters as shared
from reporter.cli.console import complain, say
from reporter.cli.delivery import Destinations, destination_options
from reporter.cli.parameters import name_argument, text
from reporter.errors import ReporterError
from reporter.files import file_stem
from reporter.forms import CHECK_FORMS, LIST_FORMS, TABLE_FORMS, form_of
from reporter.options import GATE, RECORD


@click.command()
@name_argument("run")
@shared.together(
    shared.overrides, shared.search, shared.as_json, shared.lang, shared.vocabulary, shared.archive
)
def show(run: str, archive: str | None, **options: Any) -> None:
    """Show one run in the terminal, with the mails sent about it.

    RUN is EXPERIMENT/NAME, a NAME that is unique, or EXPERIMENT/@latest, @previous or @baseline.

    \b
    Examples:
      reporter show wake/@latest
      reporter show v3 --threshold far=0.1% --slice noise --json
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options)
    destinations.deliver(Archive(archive).report(run, **options), summary="all")


@click.command()
@name_argument("run")
@shared.together(shared.overrides, shared.search, destination_options(), shared.archive)
def report(run: str, archive: str | None, **options: Any) -> None:
    """Write one run's report.

    With no -o, --json or --email, it writes HTML and PDF under reports/.

    \b
    Examples:
      reporter report wake/v3
      reporter report wake/v3 -o v3.pdf --lang zh --vocabulary wake-word
      reporter report wake/@latest --brief --message "For Friday" --email team@example.com
    """
    from reporter.archive import Archive
    from reporter.report import rendition_of

    destinations = Destinations.taken_from(options)
    found = Archive(archive).report(run, **options)
    if not (destinations.outputs or destinations.as_json or destinations.email):
        stem = file_stem(rendition_of(found).origin.name)
        destinations = replace(
            destinations, outputs=[Path("reports", stem + form) for form in (".html", ".pdf")]
        )
    destinations.deliver(found, summary=None)


@click.command()
@name_argument("baseline")
@name_argument("candidate")
@text(
    "--changed", "FILE", "Write every fixed and broken sample as .csv, .parquet or .xlsx.", type=shared.FILE
)
@text("--detect", "AMOUNT", "Say how many samples would show a change of this size, such as 1%.")
@shared.together(shared.metric, shared.overrides, shared.search, destination_options(), shared.archive)
def compare(baseline: str, candidate: str, changed: Path | None, archive: str | None, **options: Any) -> None:
    """Tell if a run is really better, and where it is worse.

    \b
    Examples:
      reporter compare wake/v1 wake/v2 -o v1-v2.pdf
      reporter compare wake/@baseline wake/@latest --slice noise -o comment.md
      reporter compare v1 v2 --threshold far=1% --changed changed.xlsx
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options)
    if changed is not None:
        form_of(changed, TABLE_FORMS)
    found = Archive(archive).compare(baseline, candidate, **options)
    if changed is not None:
        say(f"Wrote {found.save_changed(changed)}")
    destinations.deliver(found)


@click.command()
@name_argument("experiment")
@shared.repeated(
    "--by", "PARAM", "Runs that share this parameter are one candidate: its seeds and test sets."
)
@shared.flag("--folds", "A candidate's runs are the folds of one cross-validation.")
@text("--baseline", "CANDIDATE", "The one in use. The leader must beat it, and regress nowhere.")
@shared.together(
    shared.filters, shared.metric, shared.overrides, shared.search, destination_options(), shared.archive
)
def rank(experiment: str, archive: str | None, **options: Any) -> None:
    """Tell which of many candidates is best, and which are tied with it.

    \b
    Examples:
      reporter rank wake -o ranking.pdf
      reporter rank sweep --by model --by lr --baseline "crnn, 0.003"
      reporter rank cv --by model --folds --metric auc
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options)
    destinations.deliver(Archive(archive).rank(experiment, **options))


@click.command()
@name_argument("experiment")
@text("--last", "N", "Only the latest N runs.", type=int)
@shared.together(
    shared.filters, shared.metric, shared.overrides, shared.search, destination_options(), shared.archive
)
def history(experiment: str, archive: str | None, **options: Any) -> None:
    """Show the trend over an experiment's runs.

    \b
    Examples:
      reporter history wake -o history.pdf
      reporter history wake --last 20 --threshold far=1% --metric frr
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options)
    destinations.deliver(Archive(archive).history(experiment, **options))


@click.command()
@shared.together(shared.filters, shared.search, destination_options(), shared.archive)
def digest(archive: str | None, **options: Any) -> None:
    """Tell what changed in every experiment, in the last 7 days.

    \b
    Examples:
      reporter digest
      reporter digest --since 2w -o digest.pdf
      reporter digest --since 7d --email team
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options)
    destinations.deliver(Archive(archive).digest(**options))


@click.command()
@name_argument("run")
@shared.declared(GATE)
@shared.together(shared.metric, shared.overrides, destination_options(CHECK_FORMS), shared.archive)
def check(run: str, archive: str | None, **options: Any) -> int:
    """Gate a run in CI: exit status 1 if it fails a rule.

    \b
    Examples:
      reporter check wake/@latest --require "far <= 1%" --require "recall[noise=*] >= 0.9"
      reporter check wake/@latest --baseline wake/@baseline --tolerate f1=0.01 -o gate.xml
    """
    from reporter.archive import Archive

    destinations = Destinations.taken_from(options, CHECK_FORMS)
    found = Archive(archive).check(run, **options)
    try:
        destinations.deliver(found)
    except ReporterError as error:
        if found.passed:
            raise
        complain("Error", str(error))  # the failed gate decides the status
    return 0 if found.passed else 1


@click.command()
@name_argument("experiment")
@text("--dataset", "NAME", "The test set to look at, if not the latest run's.")
@text("--limit", "N", "List at most so many (500).", type=int)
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
