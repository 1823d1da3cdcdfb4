"""The current schema. A change here needs a revision in migrations/ and a line in docs/archive.md."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    MetaData,
    Named,
    PrimaryKeyConstraint,
    String,
    Table,
    Text,
    TypedColumns,
    TypeDecorator,
    UniqueConstraint,
)


class UtcTime(TypeDecorator[datetime]):
    """A time that goes in and comes out as UTC, as SQLite drops its offset."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


# A revision can only alter a constraint that has a name.
METADATA = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class _Version(TypedColumns):
    """Alembic's table, in the shape that Alembic gives it."""

    version_num: Named[str] = Column(String(32))


class _Experiment(TypedColumns):
    id: Named[int] = Column(primary_key=True)
    name: Named[str] = Column(Text, unique=True)


class _Run(TypedColumns):
    id: Named[int] = Column(primary_key=True)
    experiment_id: Named[int] = Column(ForeignKey("experiments.id"))
    name: Named[str] = Column(Text, index=True)
    evaluated_at: Named[datetime] = Column(UtcTime)
    recorded_at: Named[datetime] = Column(UtcTime)
    dataset: Named[str | None] = Column(Text)
    sample_count: Named[int] = Column(BigInteger)
    test_set: Named[str] = Column(Text)
    identity: Named[str] = Column(Text)
    criteria: Named[str] = Column(Text)
    source: Named[str] = Column(Text)
    samples_sha256: Named[str] = Column(Text)
    record_sha256: Named[str] = Column(Text)
    note: Named[str | None] = Column(Text)
    analysis_version: Named[int | None]
    provenance: Named[str | None] = Column(Text)


class _Baseline(TypedColumns):
    experiment_id: Named[int] = Column(ForeignKey("experiments.id"), primary_key=True)
    run_id: Named[int] = Column(ForeignKey("runs.id", ondelete="CASCADE"), unique=True)


class _OfARun(TypedColumns):
    run_id: Named[int] = Column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


class _Param(_OfARun):
    position: Named[int] = Column(primary_key=True)
    name: Named[str] = Column(Text)
    value: Named[str] = Column(Text)


class _OwnValue(_OfARun):
    position: Named[int] = Column(primary_key=True)
    name: Named[str] = Column(Text)
    value: Named[float]


class _Tag(_OfARun):
    position: Named[int] = Column(primary_key=True)
    name: Named[str] = Column(Text)


class _Chunk(_OfARun):
    position: Named[int] = Column(primary_key=True)
    kind: Named[str] = Column(Text)
    sha256: Named[str] = Column(Text)
    data: Named[bytes]


class _Amendment(_OfARun):
    """An amendment, with the version of the run that it replaced."""

    position: Named[int] = Column(primary_key=True)
    amended_at: Named[datetime] = Column(UtcTime)
    reason: Named[str | None] = Column(Text)
    changed: Named[str] = Column(Text)
    earlier_path: Named[str] = Column(Text, index=True)
    earlier_identity: Named[str] = Column(Text)
    earlier_record: Named[str] = Column(Text)
    earlier_samples_sha256: Named[str] = Column(Text)


class _EarlierChunk(_OfARun):
    """A chunk of the samples that an amendment replaced. One that left the samples alone has none."""

    amendment: Named[int] = Column(primary_key=True)
    position: Named[int] = Column(primary_key=True)
    kind: Named[str] = Column(Text)
    sha256: Named[str] = Column(Text)
    data: Named[bytes]


class _Part(_OfARun):
    """The whole test set (part 0), a class or a slice."""

    part: Named[int] = Column(primary_key=True)
    position: Named[int]
    class_name: Named[str | None] = Column(Text)
    slice_column: Named[str | None] = Column(Text)
    slice_value: Named[str | None] = Column(Text)
    sample_count: Named[int] = Column(BigInteger)


class _Estimate(_OfARun):
    part: Named[int] = Column(primary_key=True)
    position: Named[int] = Column(primary_key=True)
    metric: Named[str] = Column(Text)
    value: Named[float | None]
    low: Named[float | None]
    high: Named[float | None]
    method: Named[str | None] = Column(Text)
    reason: Named[str | None] = Column(Text)


class _Delivery(TypedColumns):
    id: Named[int] = Column(primary_key=True)
    run_id: Named[int] = Column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    sent_at: Named[datetime] = Column(UtcTime)
    recipient: Named[str] = Column(Text)
    outcome: Named[str] = Column(Text)
    subject: Named[str] = Column(Text)
    pdf_sha256: Named[str] = Column(Text)
    detail: Named[str | None] = Column(Text)


VERSION = Table(
    "reporter_version", METADATA, _Version, PrimaryKeyConstraint("version_num", name="reporter_version_pkc")
)
EXPERIMENTS = Table("experiments", METADATA, _Experiment)
RUNS = Table(
    "runs",
    METADATA,
    _Run,
    UniqueConstraint("experiment_id", "name"),
    Index(None, "experiment_id", "evaluated_at", "id"),
    Index(None, "evaluated_at", "id"),
    sqlite_autoincrement=True,
)
BASELINES = Table("baselines", METADATA, _Baseline)
PARAMS = Table("params", METADATA, _Param, sqlite_with_rowid=False)
OWN_VALUES = Table("own_values", METADATA, _OwnValue, sqlite_with_rowid=False)
TAGS = Table("tags", METADATA, _Tag, sqlite_with_rowid=False)
CHUNKS = Table("sample_chunks", METADATA, _Chunk)
AMENDMENTS = Table("amendments", METADATA, _Amendment)
EARLIER_CHUNKS = Table("earlier_chunks", METADATA, _EarlierChunk)
PARTS = Table("parts", METADATA, _Part, sqlite_with_rowid=False)
ESTIMATES = Table("estimates", METADATA, _Estimate, sqlite_with_rowid=False)
DELIVERIES = Table("deliveries", METADATA, _Delivery)
