"""An archive with its settings, and the ways to find runs in it. `Archive` and the front ends share it."""

import os
from collections.abc import Mapping
from typing import Any

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.listing import Listing, best_first
from reporter.errors import ArchiveError, InputError
from reporter.model.checks import Names, checked_count, several
from reporter.model.dates import parse_since
from reporter.model.run import Run
from reporter.options import Moment
from reporter.settings import Settings, load_settings
from reporter.store.store import Store
from reporter.workflows.results import Results, about_damage

Location = str | os.PathLike[str]


class Workspace:
    def __init__(self, location: Location | None, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.location = self.settings.archive_location(location)
        self._opened: Store | None = None

    def store(self, *, create: bool = False) -> Store:
        if self._opened is None:
            self._opened = Store(self.location, create=create)
        return self._opened

    def results(self, overrides: Mapping[str, Any] | None = None, search: bool | None = None) -> Results:
        return Results(self.store(), self.settings, overrides or {}, search)

    def store_to_salvage(self) -> Store:
        """The store for `copy` and `verify`, which must get what they can from a damaged file."""
        return Store(self.location, salvage=True)

    def full_name(self, reference: str) -> str:
        try:
            return self.store().find(reference).path
        except ArchiveError:
            return reference  # a damaged run can still be deleted by name

    def find_near(self, reference: str, experiment: str) -> Run:
        """Finds a run. A name with no experiment is looked for in this one first."""
        if "/" not in reference:
            try:
                return self.store().find(f"{experiment}/{reference}")
            except InputError:
                if reference.startswith("@"):
                    raise
        return self.store().find(reference)

    def select(
        self,
        experiment: str | None,
        tags: Names | None,
        since: Moment | None,
        last: int | None,
        damaged: list[str] | None = None,
    ) -> list[Run]:
        start = None if since is None else parse_since(since)
        return self.store().runs(experiment, tags=several(tags), since=start, last=last, damaged=damaged)

    def listing(
        self,
        experiment: str | None,
        tags: Names | None,
        since: Moment | None,
        sort: str | None,
        limit: int | None,
    ) -> Listing:
        limit = checked_count(limit, "--limit")
        damaged: list[str] = []
        runs = self.select(experiment, tags, since, limit if sort is None else None, damaged)
        entries = self.results().entries(runs, overall_only=True, damaged=damaged)
        if sort is None:
            return Listing(entries, None, about_damage(damaged) + about_amended_runs(runs))
        ordered = best_first(Listing(entries, None, about_damage(damaged)), sort)
        entries = ordered.entries[:limit]
        amended = about_amended_runs(entry.run for entry in entries)
        return Listing(entries, ordered.sorted_by, [*ordered.notices, *amended])
