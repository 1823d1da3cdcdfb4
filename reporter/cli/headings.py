"""--help for the commands that have too many options for one list."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import click

from reporter.cli.delivery import Destinations
from reporter.options import RECORD

_HEADINGS = {name: option.heading for name, option in RECORD.items()} | {
    field.name: "The report" for field in fields(Destinations)
}


class WithHeadings(click.Command):
    """A command that lists its options under headings. Those named in `leading` come before all others."""

    def __init__(self, *arguments: Any, leading: Sequence[str] = (), **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._leading = leading

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        entries = {
            parameter.name or "": entry
            for parameter in self.get_params(ctx)
            if isinstance(parameter, click.Option) and (entry := parameter.get_help_record(ctx))
        }
        sections = (
            {"What most runs need": [entries.pop(name) for name in self._leading]} if self._leading else {}
        )
        for name, entry in entries.items():
            sections.setdefault(_HEADINGS.get(name, "General"), []).append(entry)
        for heading, listed in sections.items():
            with formatter.section(heading):
                formatter.write_dl(listed)
