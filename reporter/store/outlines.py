"""Outlines of an experiment's runs, read in one query."""

import json
from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection, select

from reporter.model.outline import RunOutline
from reporter.store.tables import EXPERIMENTS, RUNS


def read_outlines(connection: Connection, experiment: str, since: datetime | None) -> list[RunOutline]:
    """Of the runs that have samples and were evaluated since then, oldest first."""
    facts = RUNS.c.id, RUNS.c.evaluated_at, RUNS.c.dataset, RUNS.c.test_set, RUNS.c.sample_count
    query = (
        select(*facts, RUNS.c.samples_sha256, RUNS.c.criteria)
        .join(EXPERIMENTS)
        .where(EXPERIMENTS.c.name == experiment, RUNS.c.sample_count > 0)
        .order_by(RUNS.c.evaluated_at, RUNS.c.id)
    )
    if since is not None:
        query = query.where(RUNS.c.evaluated_at >= since)
    return [
        RunOutline(key, evaluated_at, dataset, test_set, count, f"{checksum} {_threshold(criteria)}")
        for key, evaluated_at, dataset, test_set, count, checksum, criteria in connection.execute(query)
    ]


def _threshold(criteria: str) -> object:
    # A damaged run still counts as a try, and must not keep the others from being judged.
    with suppress(ValueError, TypeError, KeyError):
        return json.loads(criteria)["threshold"]
    return None
