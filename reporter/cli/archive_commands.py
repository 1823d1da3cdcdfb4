"""The commands that list, tend and publish an archive."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from reporter.cli import options as shared
from reporter.cli.console import print_json, say
from reporter.cli.delivery import Destinations
from reporter.cli.options import flag, text
from reporter.errors import ArchiveError, InputError, quoted_list


def demo(
    folder: Annotated[Path, Option("--dir", metavar="DIR", help="Where the demo goes.")] = Path(
        "reports/demo"
    ),
    archive: Annotated[
        str | None, text("--archive", "PATH_OR_URL", "Where its runs go (DIR/demo.db).")
    ] = None,
) -> None:
    """Write every kind of report from simulated runs.

    \b
    Examples:
      reporter demo
      reporter list --archive reports/demo/demo.db
    """
    from reporter.demo.tour import run_demo

    for path, about in run_demo(folder, archive):
        echo(f"{path}\n    {about}")


def list_runs(
    experiment: Annotated[
        str | None, Argument(metavar="[EXPERIMENT]", help="Only this experiment's runs.")
    ] = None,
    tags: shared.TagFilter = None,
    since: shared.Since = None,
    sort: Annotated[
        str | None, text("--sort", "METRIC", "Best first by this metric, instead of oldest first.")
    ] = None,
    limit: Annotated[
        int | None, text("--limit", "N", "Only the latest N runs; with --sort, the best N.")
    ] = None,
    as_json: shared.AsJson = False,
    lang: shared.Lang = None,
    archive: shared.Location = None,
) -> None:
    """List runs with their headline metrics.

    \b
    Examples:
      reporter list
      reporter list wake --sort eer --limit 5
    """
    from reporter.archive import Archive

    listing = Archive(archive)._listing(experiment, tags, since, sort, limit)
    Destinations(as_json=as_json, lang=lang).deliver(listing)


def site(
    folder: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The site's folder.")],
    lang: shared.Lang = None,
    vocabulary: shared.Vocabulary = None,
    title: shared.Title = None,
    archive: shared.Location = None,
) -> None:
    """Write the whole archive as static pages. A second build rewrites only what changed.

    \b
    Example:
      reporter site -o site
    """
    from reporter.archive import Archive

    echo(Archive(archive).site(folder, lang=lang, vocabulary=vocabulary, title=title))


def export(
    run: shared.RunName,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="A .csv, .parquet or .xlsx file.")],
    archive: shared.Location = None,
) -> None:
    """Write a run's samples to a file.

    \b
    Example:
      reporter export wake/v3 -o v3.xlsx
    """
    from reporter.archive import Archive

    say(f"Wrote {Archive(archive).export(run, output)}")


def edit(
    run: shared.RunName,
    note: Annotated[str | None, text("--note", "TEXT", 'Replace its note; "" clears it.')] = None,
    tags: Annotated[list[str] | None, text("--tag", "TAG", "Add a tag. Repeatable.")] = None,
    untags: Annotated[list[str] | None, text("--untag", "TAG", "Remove a tag. Repeatable.")] = None,
    baseline: Annotated[
        bool | None, flag("--baseline/--no-baseline", "Make it the experiment's @baseline, or not.")
    ] = None,
    archive: shared.Location = None,
) -> None:
    """Change a run's note, tags or baseline mark.

    \b
    Example:
      reporter edit wake/v3 --baseline --tag shipped
    """
    from reporter.archive import Archive

    if note is None and baseline is None and not tags and not untags:
        raise InputError("There is nothing to change. Give --note, --tag, --untag or --baseline.")
    name = Archive(archive).edit(run, note=note, tags=tags, untags=untags, baseline=baseline)
    say(f"{name} is now the baseline." if baseline else f"Changed {name}.")


def delete(
    run: shared.RunName,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    archive: shared.Location = None,
) -> None:
    """Delete a run and its samples for good.

    \b
    Example:
      reporter delete wake/v0 --yes
    """
    from reporter.archive import Archive

    opened = Archive(archive)
    name = opened._full_name(run)
    if not yes:
        echo(f"Delete {name} and its samples for good? [y/N] ", nl=False, err=True)
        answer = sys.stdin.readline() if sys.stdin else ""
        if answer.strip().lower() not in ("y", "yes"):
            echo("\n" * (not answer), nl=False, err=True)
            raise InputError(f"{name} was not deleted. Answer y, or add --yes.")
    opened.delete(name)
    say(f"Deleted {name}.")


def copy(
    to: Annotated[str, Option("--to", metavar="ARCHIVE", help="A file or a postgresql:// URL.")],
    archive: shared.Location = None,
) -> None:
    """Copy every run that another archive lacks: a backup, a merge or a move.

    \b
    Examples:
      reporter copy --to backup.db
      reporter copy --to postgresql://reporter@db.example.com/evaluations
    """
    from reporter.archive import Archive

    outcome = Archive(archive).copy(to)
    say(f"Runs copied: {len(outcome['copied']):,}. Already there: {len(outcome['present']):,}.")
    problems = []
    if outcome["conflicts"]:
        problems.append(
            f"Not copied, because the target has other data under the same name: "
            f"{quoted_list(outcome['conflicts'], 50)}. "
            "Delete the run on one side, or export it and record it under another name."
        )
    if outcome["damaged"]:
        problems.append(
            f"Damaged, so not copied: {quoted_list(outcome['damaged'], 50)}. See `reporter verify`."
        )
    if problems:
        raise (ArchiveError if outcome["damaged"] else InputError)("\n".join(problems))


def verify(as_json: shared.AsJson = False, archive: shared.Location = None) -> None:
    """Read every run back against its checksums.

    \b
    Example:
      reporter verify --archive backup.db
    """
    from reporter.archive import Archive

    result = Archive(archive).verify()
    damaged = [f"  {entry['run']}: {entry['problem']}" for entry in result["runs"] if entry["problem"]]
    if as_json:
        print_json(result)
    else:
        echo(f"Runs whole: {len(result['runs']) - len(damaged):,} of {len(result['runs']):,}.")
    if not result["passed"]:
        structure = [f"  {result['problem']}"] if result["problem"] else []
        advice = "`reporter copy --to NEW.db` saves the whole runs; bring the others back from a backup."
        raise ArchiveError("\n".join(("The archive is damaged:", *damaged, *structure, advice)))
