"""The command line: parse, call Archive, print. Heavy modules load late, so that --help is quick."""

import gc
import logging
import sys
from collections.abc import Sequence

import click

from reporter.cli import (
    amend_command,
    archive_commands,
    import_command,
    record_command,
    report_commands,
    serve_command,
)
from reporter.cli.console import LogPrinter, complain, masking_secrets
from reporter.cli.start_up import prepare_process
from reporter.errors import InputError, ReporterError
from reporter.version import __version__

_OUT_OF_MEMORY = (
    "This is past the limit of this machine's memory. Use fewer columns or rows, or a machine with more."
)


class _InOrder(click.Group):
    """Lists commands in the order of a week's work, not by alphabet."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="reporter %(version)s")
@click.option(
    "--debug", is_flag=True, expose_value=False, help="Show a traceback on errors; anywhere on the line."
)
def app() -> None:
    """Archive classifier evaluations, compare them, and send the report.

    \b
    Start with:
      reporter demo
      reporter record scores.csv --experiment wake --name v1 -o v1.pdf
      reporter compare wake/v1 wake/v2 -o v1-v2.pdf

    \b
    Exit status: 0 done, 1 the gate failed, 2 bad usage or input,
    3 the archive, disk, mail server or PDF engine failed.
    """


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a script for shell completion.

    It completes commands, options and the names of runs.

    \b
    Example, for ~/.bashrc:
      eval "$(reporter completion bash)"
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(app, {}, "reporter", "_REPORTER_COMPLETE").source())


for _command in (
    archive_commands.demo,
    record_command.record,
    archive_commands.list_runs,
    report_commands.show,
    report_commands.report,
    report_commands.compare,
    report_commands.rank,
    report_commands.history,
    report_commands.check,
    report_commands.digest,
    serve_command.serve,
    archive_commands.site,
    archive_commands.export,
    archive_commands.edit,
    report_commands.labels,
    amend_command.amend,
    archive_commands.delete,
    import_command.import_runs,
    archive_commands.copy,
    archive_commands.verify,
    completion,
):
    app.add_command(_command)


@masking_secrets()
def main(arguments: Sequence[str], *, owns_process: bool = False) -> int:
    """Run one command line. Status 1 is kept for the gate's verdict, whatever else goes wrong."""
    logger, printer = logging.getLogger("reporter"), LogPrinter()
    level = logger.level
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    try:
        given = [argument for argument in arguments if argument != "--debug"]
        if owns_process:
            prepare_process(given)
        return int(app.main(given, prog_name="reporter", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        return 130
    except Exception as error:
        if "--debug" in arguments:
            import traceback

            traceback.print_exc()
        if isinstance(error, ReporterError):
            complain("Error", str(error))
            return error.exit_status
        if _is_lack_of_memory(error):
            complain("Error", _OUT_OF_MEMORY)
            return InputError.exit_status
        blame = "" if isinstance(error, OSError) else " This is a fault in reporter; --debug shows where."
        complain("Error", f"{type(error).__name__}: {error}.{blame}")
        return 3
    finally:
        logger.removeHandler(printer)
        logger.setLevel(level)


def _is_lack_of_memory(error: Exception) -> bool:
    """Whether memory ran out.

    A library that is loaded late fails with an ImportError when there is no room left for it.
    """
    no_room_to_load = isinstance(error, ImportError) and "failed to map segment" in str(error)
    return isinstance(error, MemoryError) or no_room_to_load


def run() -> None:
    """The `reporter` program."""
    status = main(sys.argv[1:], owns_process=True)
    gc.freeze()  # nothing needs collecting on the way out
    sys.exit(status)
