"""The command line: parse, call Archive, print. Heavy modules load late, so that --help is quick."""

import logging
import sys
from collections.abc import Callable, Sequence

import typer

from reporter.cli import archive_commands, record_command, report_commands
from reporter.cli.console import LogPrinter, complain
from reporter.errors import ReporterError
from reporter.version import __version__

_HELP = """Archive classifier evaluations, compare them, and send the report.

\b
Start with:
  reporter demo
  reporter record scores.csv --experiment wake --name v1 -o v1.pdf
  reporter compare wake/v1 wake/v2 -o v1-v2.pdf

\b
Exit status: 0 done, 1 the gate failed, 2 bad usage or input,
3 the archive, disk, mail server or PDF engine failed.
"""

app = typer.Typer(
    help=_HELP,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"reporter {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
    debug: bool = typer.Option(
        False, "--debug", help="Show a traceback on errors. It works anywhere on the line."
    ),
) -> None:
    pass


_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": archive_commands.demo,
    "record": record_command.record,
    "list": archive_commands.list_runs,
    "show": report_commands.show,
    "report": report_commands.report,
    "compare": report_commands.compare,
    "history": report_commands.history,
    "check": report_commands.check,
    "site": archive_commands.site,
    "export": archive_commands.export,
    "edit": archive_commands.edit,
    "delete": archive_commands.delete,
    "copy": archive_commands.copy,
    "verify": archive_commands.verify,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    given = list(sys.argv[1:] if arguments is None else arguments)
    logger, printer = logging.getLogger("reporter"), LogPrinter()
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    try:
        app([argument for argument in given if argument != "--debug"], prog_name="reporter")
    except Exception as error:
        if "--debug" in given:
            import traceback

            traceback.print_exc()
        # Never status 1, which a CI job would read as the gate's verdict.
        if isinstance(error, ReporterError):
            complain("Error", str(error))
            sys.exit(error.exit_status)
        fault = (
            ""
            if isinstance(error, OSError | MemoryError)
            else " This is a fault in reporter; --debug shows where."
        )
        complain("Error", f"{type(error).__name__}: {error}.{fault}")
        sys.exit(3)
    finally:
        logger.removeHandler(printer)
