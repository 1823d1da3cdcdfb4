"""Options that several commands share."""

from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import click

from reporter import options
from reporter.errors import ReporterError

Decorator = Callable[[Any], Any]
FILE = click.Path(path_type=Path, readable=False)


def _given(_: click.Context, __: click.Parameter, value: object) -> object:
    """The value, or None for an option that was left out, so that reporter.toml can fill it."""
    return value or None


def text(names: str, metavar: str, help: str, **more: Any) -> Decorator:
    """An option that takes a value. `names` is the option, then its Python keyword where that differs."""
    return click.option(*names.split(), metavar=metavar, help=help, **more)


def repeated(names: str, metavar: str, help: str, **more: Any) -> Decorator:
    return text(names, metavar, f"{help} Repeatable.", multiple=True, callback=_given, **more)


def flag(names: str, help: str) -> Decorator:
    return click.option(*names.split(), is_flag=True, callback=_given, help=help)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(
        lambda decorated, decorator: decorator(decorated), reversed(decorators), command
    )


def declared(table: Mapping[str, options.Option]) -> Decorator:
    return together(*(_flag_of(keyword, option) for keyword, option in table.items()))


def _flag_of(keyword: str, option: options.Option) -> Decorator:
    names = f"{option.flag} {keyword}"
    if option.kind is options.SWITCH:
        return flag(names, option.help)
    if option.kind is options.TOGGLE:
        return click.option(f"{option.flag}/--no-{option.flag[2:]}", keyword, default=None, help=option.help)
    parsed_as = {options.NUMBER: float, options.FILE: FILE}.get(option.kind, str)
    return (repeated if option.kind.repeats else text)(names, option.metavar, option.help, type=parsed_as)


def _archived_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from reporter.workflows.workspace import Workspace

    try:
        runs = Workspace(context.params.get("archive")).store().runs()
    except ReporterError:
        return []
    names = {run.experiment if parameter.name == "experiment" else run.path for run in runs}
    return sorted(name for name in names if name.startswith(typed))


def name_argument(name: str, **more: Any) -> Decorator:
    """A run; or an experiment, if that is what the argument is called."""
    return click.argument(name, shell_complete=_archived_names, **more)


archive = text(
    "--archive",
    "PATH_OR_URL",
    "The archive. Else REPORTER_ARCHIVE, reporter.toml, or reporter.db.",
    type=click.Path(readable=False),
)
as_json = flag("--json as_json", "Print JSON, and nothing else, on standard output.")
lang = text("--lang", "en|zh", "The language of the report.")
vocabulary = text("--vocabulary", "wake-word|general", "The field whose terms the report uses.")
title = text("--title", "TEXT", "The report's title.")
metric = text("--metric", "KEY", "The primary metric, such as f1, eer or accuracy.")
filters = together(
    repeated("--tag tags", "TAG", "Only runs with this tag."),
    text("--since", "DATE", "Only runs evaluated since this date, or in the last 12h, 7d or 2w."),
)
overrides = declared(options.PER_CALL)
search = declared({"search": options.RECORD["search"]})
