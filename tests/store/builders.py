"""Runs, samples and summaries for the store's tests, and a way into an archive that bypasses the store."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from sqlalchemy import NullPool, create_engine

from reporter.model.amendment import Alteration, Amendment
from reporter.model.criteria import Criteria
from reporter.model.estimate import OVERALL, Estimate, PartMetrics, Where
from reporter.model.run import Delivery, Run, Source
from reporter.model.samples import Samples

PASSWORD = "s3cret-w0rd"


def engine(location):
    is_url = location.startswith("postgresql:")
    url = location.replace("postgresql:", "postgresql+psycopg:") if is_url else f"sqlite:///{location}"
    return create_engine(url, poolclass=NullPool)


def execute(location, *statements):
    """The rows of the last statement."""
    with engine(location).begin() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


def day(number):
    return datetime(2025, 3, number, tzinfo=UTC)


def text(values, arrow_type=None):
    return pa.chunked_array([pa.array(values, arrow_type or pa.string())])


def make_run(path="wake/v1", **changes):
    experiment, name = path.split("/")
    source = Source("scores.csv", "csv")
    run = Run(experiment, name, day(1), day(2), Criteria(positive="1"), source, 4, "set", f"data of {path}")
    return replace(run, **changes)


def make_samples(rows=4, seed=0):
    random = np.random.default_rng(seed)
    return Samples(("0", "1"), random.integers(2, size=rows, dtype=np.int32), scores=random.random(rows))


def make_summary(f1=0.75):
    return {
        OVERALL: PartMetrics(
            4, {"f1": Estimate(f1, 0.1, 0.9, "wilson"), "auc": Estimate(reason="one_class")}
        ),
        Where(class_name="1"): PartMetrics(2, {"recall": Estimate(1 / 3)}),
        Where(slice_column="noise", slice_value=""): PartMetrics(0, {}),
    }


def make_delivery(recipient="team@example.com", **changes):
    return replace(Delivery(day(3), recipient, "sent", "唤醒 v1", "ab" * 32), **changes)


def add(store, path="wake/v1", *, samples=None, rename=False, **changes):
    samples = make_samples() if samples is None else samples
    return store.add(make_run(path, **changes), samples, make_summary(), rename=rename)[0]


def make_version(run, samples=None, **changes):
    altered = [Alteration(what, after=str(value)) for what, value in changes.items()]
    if samples is not None:
        altered.append(Alteration("labels", after="更正.csv", samples=2))
        changes["identity"] = f"{run.identity}, amended"
    amendment = Amendment(day(10 + len(run.amendments)), "静音", tuple(altered))
    return run, replace(run, **changes, amendments=(*run.amendments, amendment)), samples


def amend(store, run, samples=None, **changes):
    return store.amend([make_version(run, samples, **changes)])[0]


def paths(runs):
    return [run.path for run in runs]


def assert_same_samples(found, expected):
    assert found.classes == expected.classes
    for field in ("labels", "predictions", "scores", "probabilities", "durations"):
        ours, theirs = getattr(found, field), getattr(expected, field)
        assert (ours is None) == (theirs is None), field
        if ours is not None:
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), field
            assert ours.tobytes() == theirs.tobytes(), field
    assert (found.ids is None) == (expected.ids is None)
    assert list(found.columns) == list(expected.columns)
    columns = zip(found.columns.values(), expected.columns.values(), strict=True)
    for ours, theirs in [(found.ids, expected.ids), *columns]:
        if ours is not None:
            assert ours.type == theirs.type
            assert ours.to_pylist() == theirs.to_pylist()
