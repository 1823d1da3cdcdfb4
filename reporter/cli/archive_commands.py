"""The commands that list, tend and publish an archive."""

import sys
from pathlib import Path
from typing import Any

import click
from click import echo

from reporter.cli import parameters as shared
from reporter.cli.console import print_json, say
from reporter.cli.delivery import Destinations
from reporter.cli.parameters import flag, name_argument, repeated, text
from reporter.errors import ArchiveError, InputError, as_argument, quoted_list
from reporter.forms import LIST_FORMS


@click.command()
@text("--dir folder", "DIR", "Where the demo goes (reports/demo).", type=shared.FILE, default="reports/demo")
@text("--archive", "PATH_OR_URL", "Where its runs go (DIR/demo.db).")
def demo(folder: Path, archive: str | None) -> None:
    """Write every kind of report from simulated runs.

    \b
    Examples:
      reporter demo
      reporter list --archive reports/demo/demo.db
    """
    from reporter.demo.tour import run_demo
    from reporter.store.location import hide_password

    for path, about in run_demo(folder, archive):
        echo(f"{path}\n    {about}")
    shown = hide_password(archive or str(folder / "demo.db"))
    echo(f"{shown}\n    The archive. To see it in a browser: reporter serve --archive {as_argument(shown)}")


@click.command("list")
@name_argument("experiment", required=False)
@text("--sort", "METRIC", "Best first by this metric, instead of oldest first.")
@text("--limit", "N", "Only the latest N runs; with --sort, the best N.", type=int)
@repeated("-o --output outputs", "FILE", "Write the table as .csv, .xlsx or .md.", type=shared.FILE)
@shared.together(shared.filters, shared.as_json, shared.lang, shared.archive)
def list_runs(archive: str | None, **options: Any) -> None:
    """List runs with their headline metrics.

    \b
    Examples:
      reporter list
      reporter list wake --sort eer --limit 5
      reporter list wake -o runs.xlsx
    """
    from reporter.archive import listing_report
    from reporter.workflows.workspace import Workspace

    destinations = Destinations.taken_from(options, LIST_FORMS)
    destinations.deliver(listing_report(Workspace(archive), **options))


@click.command()
@text("-o --output folder", "DIR", "The site's folder.", type=shared.FILE, required=True)
@shared.together(shared.lang, shared.vocabulary, shared.title, shared.archive)
def site(folder: Path, archive: str | None, **wording: str | None) -> None:
    """Write the whole archive as static pages.

    A second build rewrites only what changed.

    \b
    Example:
      reporter site -o site
    """
    from reporter.archive import Archive

    echo(Archive(archive).site(folder, **wording))


@click.command()
@name_argument("run")
@text("-o --output", "FILE", "A .csv, .parquet or .xlsx file.", type=shared.FILE, required=True)
@flag("--errors", "Only the samples that it got wrong, the most confident first.")
@repeated("--where", "COLUMN=VALUE", 'Only these samples, such as device=watch or "snr=<5".')
@shared.archive
def export(run: str, output: Path, archive: str | None, **choice: Any) -> None:
    """Write a run's samples to a file.

    \b
    Examples:
      reporter export wake/v3 -o v3.xlsx
      reporter export wake/v3 --errors --where device=watch -o errors.csv
    """
    from reporter.archive import Archive

    say(f"Wrote {Archive(archive).export(run, output, **choice)}")


@click.command()
@name_argument("run")
@text("--note", "TEXT", 'Replace its note; "" clears it.')
@repeated("--tag tags", "TAG", "Add a tag.")
@repeated("--untag untags", "TAG", "Remove a tag.")
@click.option("--baseline/--no-baseline", default=None, help="Make it the experiment's @baseline, or not.")
@shared.archive
def edit(run: str, archive: str | None, **changes: Any) -> None:
    """Change a run's note, tags or baseline mark.

    \b
    Example:
      reporter edit wake/v3 --baseline --tag shipped
    """
    from reporter.archive import Archive

    if all(change is None for change in changes.values()):
        raise InputError("There is nothing to change. Give --note, --tag, --untag or --baseline.")
    name = Archive(archive).edit(run, **changes)
    say(f"{name} is now the baseline." if changes["baseline"] else f"Changed {name}.")


@click.command()
@name_argument("run")
@flag("-y --yes", "Do not ask first.")
@shared.archive
def delete(run: str, yes: bool | None, archive: str | None) -> None:
    """Delete a run and its samples for good.

    \b
    Example:
      reporter delete wake/v0 --yes
    """
    from reporter.archive import Archive
    from reporter.workflows.workspace import Workspace

    workspace = Workspace(archive)
    name = workspace.full_name(run)
    if not yes:
        echo(f"Delete {name} and its samples for good? [y/N] ", nl=False, err=True)
        answer = sys.stdin.readline() if sys.stdin else ""
        if answer.strip().lower() not in ("y", "yes"):
            if not answer:  # no Enter ended the prompt's line
                echo(err=True)
            raise InputError(f"{name} was not deleted. Answer y, or add --yes.")
    Archive(workspace).delete(name)
    say(f"Deleted {name}. Any archive that it was copied to still has it.")


@click.command()
@name_argument("runs", metavar="[RUN|EXPERIMENT]...", nargs=-1)
@text("--to", "ARCHIVE", "A file or a postgresql:// URL.", required=True)
@shared.archive
def copy(runs: tuple[str, ...], to: str, archive: str | None) -> None:
    """Copy runs to another archive, and check its copies.

    This makes a backup, restores from one, merges two archives, or moves one to PostgreSQL and back. With
    no names it copies every run.

    \b
    Examples:
      reporter copy --to backup.db
      reporter copy wake/v0 --archive backup.db --to reporter.db
      reporter copy --to postgresql://reporter@db.example.com/evaluations
    """
    from reporter.archive import Archive

    outcome = Archive(archive).copy(to, runs)
    changes = dict.fromkeys(outcome["copied"], "Added {}.")
    changes |= dict.fromkeys(outcome["updated"], "Updated {}, which was amended or had an amendment undone.")
    changes |= dict.fromkeys(outcome["repaired"], "Repaired {}, whose copy was damaged.")
    for run, change in changes.items():
        say(change.format(run))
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
    if outcome["unrepaired"]:
        problems.append(
            f"Damaged in the target, and not repaired: {quoted_list(outcome['unrepaired'], 50)}. "
            "Run `reporter verify` on it. Delete such a run there and copy again, or copy to a new archive."
        )
    if problems:
        raise (ArchiveError if outcome["damaged"] or outcome["unrepaired"] else InputError)(
            "\n".join(problems)
        )


@click.command()
@shared.together(shared.as_json, shared.archive)
def verify(as_json: bool | None, archive: str | None) -> None:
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
        advice = "`reporter copy --to NEW.db` saves what can be read; bring the rest back from a backup."
        raise ArchiveError("\n".join(("The archive is damaged:", *damaged, *structure, advice)))
