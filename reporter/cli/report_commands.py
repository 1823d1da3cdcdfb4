"""The commands that make a report from archived runs."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reporter.cli import options as shared
from reporter.cli.console import complain, print_rich, say
from reporter.cli.delivery import Destinations
from reporter.cli.options import flag, text
from reporter.errors import ReporterError
from reporter.outputs import CHECK_FORMS, TABLE_FORMS, form_of


def show(
    run: shared.RunName,
    threshold: shared.Threshold = None,
    slices: shared.Slices = None,
    p_target: shared.PTarget = None,
    as_json: shared.AsJson = False,
    lang: shared.Lang = None,
    vocabulary: shared.Vocabulary = None,
    archive: shared.Location = None,
) -> None:
    """Show one run in the terminal, with the mails sent about it.

    \b
    Examples:
      reporter show wake/@latest
      reporter show v3 --threshold far=0.1% --slice noise --json
    """
    from reporter.archive import Archive
    from reporter.render.terminal import details

    destinations = Destinations(None, as_json, lang, vocabulary).checked()
    found = Archive(archive).report(run, threshold=threshold, slices=slices, p_target=p_target)
    destinations.deliver(found)
    if not as_json:
        print_rich(details(found.worded(lang=lang, vocabulary=vocabulary)._view))


def report(
    run: shared.RunName,
    outputs: shared.Outputs = None,
    threshold: shared.Threshold = None,
    slices: shared.Slices = None,
    p_target: shared.PTarget = None,
    as_json: shared.AsJson = False,
    lang: shared.Lang = None,
    vocabulary: shared.Vocabulary = None,
    title: shared.Title = None,
    email: shared.Email = None,
    cc: shared.Cc = None,
    subject: shared.Subject = None,
    archive: shared.Location = None,
) -> None:
    """Write one run's report: HTML and PDF under reports/, unless told otherwise.

    \b
    Examples:
      reporter report wake/v3
      reporter report wake/v3 -o v3.pdf --lang zh --vocabulary wake-word
      reporter report wake/@latest --email team@example.com
    """
    from reporter.archive import Archive
    from reporter.files import file_stem

    destinations = Destinations(outputs, as_json, lang, vocabulary, title, email, cc, subject).checked()
    found = Archive(archive).report(run, threshold=threshold, slices=slices, p_target=p_target)
    if not (outputs or as_json or email):
        stem = file_stem(found._origin.name)
        destinations = replace(
            destinations, outputs=[Path("reports", stem + form) for form in (".html", ".pdf")]
        )
    destinations.deliver(found, summary=False)


def compare(
    baseline: Annotated[str, Argument(metavar="BASELINE", help="The run to beat.")],
    candidate: Annotated[str, Argument(metavar="CANDIDATE", help="The new run.")],
    metric: shared.MetricKey = None,
    changed: Annotated[
        Path | None,
        text("--changed", "FILE", "Write every fixed and broken sample as .csv, .parquet or .xlsx."),
    ] = None,
    threshold: shared.Threshold = None,
    slices: shared.Slices = None,
    p_target: shared.PTarget = None,
    outputs: shared.Outputs = None,
    as_json: shared.AsJson = False,
    lang: shared.Lang = None,
    vocabulary: shared.Vocabulary = None,
    title: shared.Title = None,
    email: shared.Email = None,
    cc: shared.Cc = None,
    subject: shared.Subject = None,
    archive: shared.Location = None,
) -> None:
    """Tell whether the candidate is really better, and where it is worse.

    \b
    Examples:
      reporter compare wake/v1 wake/v2 -o v1-v2.pdf
      reporter compare wake/@baseline wake/@latest --slice noise -o comment.md
      reporter compare v1 v2 --threshold far=1% --changed changed.xlsx
    """
    from reporter.archive import Archive

    destinations = Destinations(outputs, as_json, lang, vocabulary, title, email, cc, subject).checked()
    if changed is not None:
        form_of(changed, TABLE_FORMS)
    found = Archive(archive).compare(
        baseline, candidate, metric=metric, threshold=threshold, slices=slices, p_target=p_target
    )
    if changed is not None:
        say(f"Wrote {found.save_changed(changed)}")
    destinations.deliver(found)


def history(
    experiment: Annotated[str, Argument(metavar="EXPERIMENT", help="The experiment's name.")],
    metric: shared.MetricKey = None,
    last: Annotated[int | None, text("--last", "N", "Only the latest N runs.")] = None,
    since: shared.Since = None,
    tags: shared.TagFilter = None,
    threshold: shared.Threshold = None,
    slices: shared.Slices = None,
    p_target: shared.PTarget = None,
    outputs: shared.Outputs = None,
    as_json: shared.AsJson = False,
    lang: shared.Lang = None,
    vocabulary: shared.Vocabulary = None,
    title: shared.Title = None,
    email: shared.Email = None,
    cc: shared.Cc = None,
    subject: shared.Subject = None,
    archive: shared.Location = None,
) -> None:
    """Show the trend over an experiment's runs.

    \b
    Examples:
      reporter history wake -o history.pdf
      reporter history wake --last 20 --threshold far=1% --metric frr
    """
    from reporter.archive import Archive

    destinations = Destinations(outputs, as_json, lang, vocabulary, title, email, cc, subject).checked()
    found = Archive(archive).history(
        experiment,
        metric=metric,
        last=last,
        since=since,
        tags=tags,
        threshold=threshold,
        slices=slices,
        p_target=p_target,
    )
    destinations.deliver(found)


def check(
    run: shared.RunName,
    baseline: Annotated[
        str | None, text("--baseline", "RUN", "Also fail if it is worse than this run, anywhere.")
    ] = None,
    require: Annotated[
        list[str] | None,
        text("--require", "RULE", 'Such as "far <= 1%" or "recall[noise=*] >= 0.9". Repeatable.'),
    ] = None,
    tolerate: Annotated[
        list[str] | None,
        text("--tolerate", "METRIC=AMOUNT", "It may be this much worse than the baseline. Repeatable."),
    ] = None,
    allow_regressions: Annotated[
        bool, flag("--allow-regressions", "Pass although a class or slice got worse.")
    ] = False,
    allow_different_samples: Annotated[
        bool, flag("--allow-different-samples", "Pass although it lacks samples of the baseline.")
    ] = False,
    metric: shared.MetricKey = None,
    threshold: shared.Threshold = None,
    slices: shared.Slices = None,
    p_target: shared.PTarget = None,
    outputs: Annotated[
        list[Path] | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Write .xml (JUnit), .html, .pdf, .md, .json or .eml. Repeatable.",
        ),
    ] = None,
    as_json: shared.AsJson = False,
    lang: shared.Lang = None,
    vocabulary: shared.Vocabulary = None,
    title: shared.Title = None,
    email: shared.Email = None,
    cc: shared.Cc = None,
    subject: shared.Subject = None,
    archive: shared.Location = None,
) -> None:
    """Gate a run in CI: exit status 1 if it fails a rule.

    \b
    Examples:
      reporter check wake/@latest --require "far <= 1%" --require "recall[noise=*] >= 0.9"
      reporter check wake/@latest --baseline wake/@baseline --tolerate f1=0.01 -o gate.xml
    """
    from reporter.archive import Archive

    destinations = Destinations(outputs, as_json, lang, vocabulary, title, email, cc, subject).checked(
        CHECK_FORMS
    )
    found = Archive(archive).check(
        run,
        baseline=baseline,
        require=require,
        tolerate=tolerate,
        allow_regressions=allow_regressions or None,
        allow_different_samples=allow_different_samples or None,
        metric=metric,
        threshold=threshold,
        slices=slices,
        p_target=p_target,
    )
    try:
        destinations.deliver(found)
    except ReporterError as error:
        if found.passed:
            raise
        complain("Error", str(error))  # the failed gate decides the status
    if not found.passed:
        raise Exit(1)
