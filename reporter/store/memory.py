"""Runs that are in no archive, held for the length of one call."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from reporter.errors import InputError
from reporter.model.estimate import MetricsByPart
from reporter.model.fingerprint import content_hash
from reporter.model.outline import RunOutline
from reporter.model.run import Delivery, Run
from reporter.model.samples import Samples
from reporter.store.store import Store


class MemoryStore(Store):
    """Answers what a comparison, a check and a ranking ask of an archive, so that they need no other code."""

    def __init__(self) -> None:
        self.display = "memory"
        self._held: dict[str, tuple[Run, Samples]] = {}

    def hold(self, run: Run, samples: Samples) -> Run:
        """The run with its key."""
        self._held.setdefault(run.path, (replace(run, key=len(self._held) + 1), samples))
        return self._held[run.path][0]

    def find(self, reference: str) -> Run:
        if reference not in self._held:
            raise InputError(f"There is no run {reference!r} without an archive. Give a report in its place.")
        return self._held[reference][0]

    def runs(
        self,
        experiment: str | None = None,
        *,
        tags: Sequence[str] = (),
        since: datetime | None = None,
        last: int | None = None,
        damaged: list[str] | None = None,
    ) -> list[Run]:
        return [run for run, _ in self._held.values() if experiment in (None, run.experiment)]

    def outlines(self, experiment: str, since: datetime | None) -> list[RunOutline]:
        return [
            RunOutline(
                run.key or 0,
                run.evaluated_at,
                run.dataset,
                run.test_set,
                run.sample_count,
                model=content_hash(self.samples(run), str(run.criteria.threshold)),
            )
            for run in self.runs(experiment)
        ]

    def baseline(self, experiment: str) -> Run | None:
        return None

    def samples(self, run: Run) -> Samples:
        return self._held[run.path][1]

    def summaries(self, runs: Sequence[Run], *, overall_only: bool = False) -> list[MetricsByPart | None]:
        return [None for _ in runs]

    def cache(self, run: Run, summary: MetricsByPart) -> None:
        """Nothing here is asked for twice."""

    def deliveries(self, run: Run) -> list[Delivery]:
        return []
