"""What changed in every experiment over a period."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.history import History
from reporter.model.notice import Notice
from reporter.model.run import Run

# Those that need attention come first.
STATUSES = ("regression", "doubtful", "better", "inconclusive", "untested", "first")


@dataclass(frozen=True)
class ExperimentUpdate:
    """An experiment with new runs. `history` holds its latest few on each test set, with their verdicts.

    `new_runs` is by the name of each history's latest run: all new runs, or those on another test set.
    """

    history: History
    new_runs: dict[str, int]

    @property
    def histories(self) -> list[History]:
        return [self.history, *self.history.elsewhere]

    def runs_told(self) -> Iterator[Run]:
        """The latest run on each test set, and the runs that those were set against."""
        for history in self.histories:
            yield history.latest.run
            yield from (conclusion.baseline for conclusion in history.all_conclusions)


@dataclass(frozen=True)
class Digest:
    """The experiments that have new runs `since` a moment.

    `quiet` names the experiments with no new run, and `unread` those that could not be judged.
    """

    since: datetime
    updates: list[ExperimentUpdate]
    quiet: list[str]
    unread: list[str]
    notices: list[Notice]


def build_digest(
    since: datetime, updates: Iterable[ExperimentUpdate], quiet: Sequence[str], problems: dict[str, str]
) -> Digest:
    ordered = sorted(updates, key=lambda update: STATUSES.index(update.history.status))
    notices = [
        Notice("experiment_unread", {"experiment": name, "problem": text}) for name, text in problems.items()
    ]
    notices += [notice for update in ordered for notice in update.history.failures]
    notices += about_amended_runs(run for update in ordered for run in update.runs_told())
    return Digest(since, ordered, list(quiet), list(problems), notices)
