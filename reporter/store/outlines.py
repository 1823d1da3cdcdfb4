"""Outlines of an experiment's runs, without their samples."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection, select

from reporter.model.amendment import REPLACED
from reporter.model.outline import RunOutline
from reporter.store.amendments import UNDO, read_amendments
from reporter.store.database import DamageError
from reporter.store.tables import AMENDMENTS, EXPERIMENTS, RUNS
from reporter.store.versions import version_before


def read_outlines(connection: Connection, experiment: str, since: datetime | None) -> list[RunOutline]:
    """Outlines of the runs with samples that were evaluated since then, and of their replaced versions."""
    facts = RUNS.c.id, RUNS.c.evaluated_at, RUNS.c.dataset, RUNS.c.test_set, RUNS.c.sample_count
    query = (
        select(*facts, RUNS.c.samples_sha256, RUNS.c.criteria)
        .join(EXPERIMENTS)
        .where(EXPERIMENTS.c.name == experiment, RUNS.c.sample_count > 0)
        .order_by(RUNS.c.evaluated_at, RUNS.c.id)
    )
    if since is not None:
        query = query.where(RUNS.c.evaluated_at >= since)
    current = [
        RunOutline(key, evaluated_at, dataset, test_set, count, f"{checksum} {_threshold(criteria)}")
        for key, evaluated_at, dataset, test_set, count, checksum, criteria in connection.execute(query)
    ]
    replaced = _replaced_versions(connection, experiment)
    return current + [each for each in replaced if since is None or each.evaluated_at >= since]


def _replaced_versions(connection: Connection, experiment: str) -> Iterator[RunOutline]:
    """Outlines of the versions that were replaced.

    Each had its chance on the test set, and so had a replacement that was undone.
    """
    replaces = AMENDMENTS.c.changed.contains(f'"what": "{REPLACED}"')
    keys = (
        select(AMENDMENTS.c.run_id)
        .join_from(AMENDMENTS, RUNS)
        .join(EXPERIMENTS, RUNS.c.experiment_id == EXPERIMENTS.c.id)
        .where(EXPERIMENTS.c.name == experiment, replaces)
    )
    for key, log in read_amendments(connection, list(connection.scalars(keys.distinct()))).items():
        for place, entry in enumerate(log, start=1):
            with suppress(DamageError, ValueError):
                if entry.changed == UNDO or entry.parsed().alters(REPLACED):
                    run = version_before(entry)
                    threshold = json.loads(entry.earlier_record)["criteria"].get("threshold")
                    model = f"{entry.earlier_samples_sha256} {threshold}"
                    yield RunOutline(
                        key, run.evaluated_at, run.dataset, run.test_set, run.sample_count, model, place
                    )


def _threshold(criteria: str) -> object:
    # A damaged run still counts as a try, and must not keep the others from being judged.
    with suppress(ValueError, TypeError, KeyError):
        return json.loads(criteria)["threshold"]
    return None
