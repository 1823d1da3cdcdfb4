"""The cache of each run's estimates."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection, delete, select, update

from reporter.model.estimate import ANALYSIS_VERSION, OVERALL, Estimate, MetricsByPart, PartMetrics, Where
from reporter.store.database import DamageError, Database
from reporter.store.records import batches
from reporter.store.schema import transaction
from reporter.store.tables import ESTIMATES, PARTS, RUNS

_OVERALL_PART = 0
# The row of `estimates` whose method is the threshold rule that decided the run.
_RULE = "threshold_rule"


def write_summary(database: Database, connection: Connection, key: int, summary: MetricsByPart) -> None:
    connection.execute(delete(ESTIMATES).where(ESTIMATES.c.run_id == key))
    connection.execute(delete(PARTS).where(PARTS.c.run_id == key))
    # PostgreSQL's text cannot hold NUL. Such a summary is computed whenever it is wanted.
    version = None if any("\0" in (where.label or "") for where in summary) else ANALYSIS_VERSION
    connection.execute(update(RUNS).where(RUNS.c.id == key).values(analysis_version=version))
    if version is None:
        return
    parts: list[tuple[object, ...]] = []
    estimates: list[tuple[object, ...]] = []
    for position, (where, measured) in enumerate(summary.items()):
        part = _OVERALL_PART if where == OVERALL else position + 1
        names = (where.class_name, where.slice_column, where.slice_value)
        parts.append((key, part, position, *names, int(measured.samples)))
        rule = {_RULE: Estimate(method=measured.rule)} if measured.rule else {}
        estimates.extend(
            (
                key,
                part,
                place,
                metric,
                *map(_plain, (each.value, each.low, each.high)),
                each.method,
                each.reason,
            )
            for place, (metric, each) in enumerate((measured.metrics | rule).items())
        )
    for table, rows in ((PARTS, parts), (ESTIMATES, estimates)):
        database.insert_many(connection, table, rows)


def readable_summaries(
    database: Database, keys: Sequence[int], *, overall_only: bool
) -> dict[int, MetricsByPart]:
    """The summaries by key, for the runs whose cache is undamaged and from this version of the analysis."""
    with suppress(DamageError), transaction(database, "read") as connection:
        return _read(connection, keys, overall_only)
    summaries = {}
    for key in keys:
        with suppress(DamageError), transaction(database, "read") as connection:
            summaries.update(_read(connection, [key], overall_only))
    return summaries


def _read(connection: Connection, keys: Sequence[int], overall_only: bool) -> dict[int, MetricsByPart]:
    summaries: dict[int, MetricsByPart] = {}
    for batch in batches(keys):
        is_fresh = RUNS.c.analysis_version == ANALYSIS_VERSION
        fresh = connection.scalars(select(RUNS.c.id).where(RUNS.c.id.in_(batch), is_fresh)).all()
        parts = select(PARTS).where(PARTS.c.run_id.in_(fresh))
        parts = parts.order_by(PARTS.c.run_id, PARTS.c.position)
        estimates = select(ESTIMATES).where(ESTIMATES.c.run_id.in_(fresh))
        estimates = estimates.order_by(ESTIMATES.c.run_id, ESTIMATES.c.part, ESTIMATES.c.position)
        if overall_only:
            parts = parts.where(PARTS.c.part == _OVERALL_PART)
            estimates = estimates.where(ESTIMATES.c.part == _OVERALL_PART)
        metrics: dict[tuple[int, int], dict[str, Estimate]] = {}
        for key, part, _, metric, *estimate in connection.execute(estimates):
            metrics.setdefault((key, part), {})[metric] = Estimate(*estimate)
        for key, part, _, *where, sample_count in connection.execute(parts):
            of_part = metrics.get((key, part), {})
            rule = of_part.pop(_RULE, Estimate()).method
            summaries.setdefault(key, {})[Where(*where)] = PartMetrics(sample_count, of_part, rule)
    return summaries


def _plain(number: float | None) -> float | None:
    # SQLite's driver would store a NumPy float32 as its raw bytes.
    return None if number is None else float(number)
