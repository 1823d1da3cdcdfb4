"""The few facts about a run that are cheap to read for every run of an experiment."""

from datetime import datetime
from typing import NamedTuple


class RunOutline(NamedTuple):
    """What it takes to count a run as a try.

    `model` is the same for runs that have the same answers and decide them by the same threshold.
    A version that another recording `replaced` has its run's key, and its place among the amendments, from 1.
    """

    key: int
    evaluated_at: datetime
    dataset: str | None
    test_set: str
    sample_count: int
    model: str
    replaced: int = 0
