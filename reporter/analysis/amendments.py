"""What every report says of the amended runs in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from reporter.errors import quoted_list
from reporter.model.amendment import Alteration, Amendment
from reporter.model.notice import Notice
from reporter.model.run import Run

_MOST_IN_A_SERIES = 5


@dataclass(frozen=True, kw_only=True)
class AmendmentNotice(Notice):
    amendment: Amendment


def about_amendments(run: Run) -> list[Notice]:
    return [AmendmentNotice("amended", amendment=each) for each in run.amendments]


def about_amended_runs(runs: Iterable[Run]) -> list[Notice]:
    """The latest amendments, for a report on many runs. Runs that were amended together share a notice."""
    together: dict[datetime, list[tuple[Run, Amendment]]] = {}
    for run in {run.path: run for run in runs}.values():
        for amendment in run.amendments:
            together.setdefault(amendment.at, []).append((run, amendment))
    notices = [_shared(together[moment]) for moment in sorted(together)[-_MOST_IN_A_SERIES:]]
    earlier = len(together) - len(notices)
    return [Notice("amended_earlier", {"count": earlier}), *notices] if earlier else notices


def _shared(amended: list[tuple[Run, Amendment]]) -> Notice:
    """One notice for them all. What differs, such as the number of labels, is left to each run's report."""
    (run, first), *others = amended
    if not others:
        return AmendmentNotice("amended", run=run.path, amendment=first)
    changed = {}
    for each in (alteration for _, amendment in amended for alteration in amendment.changed):
        is_common = all(each in amendment.changed for _, amendment in amended)
        changed[each.what] = each if is_common else Alteration(each.what)
    runs = quoted_list((run.path for run, _ in amended), 4)
    details: dict[str, str | int | float] = {"count": len(amended), "runs": runs}
    return AmendmentNotice(
        "amended_together", details, amendment=replace(first, changed=(*changed.values(),))
    )
