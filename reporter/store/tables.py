"""The current schema. A change here needs a revision in migrations/ and a line in docs/archive.md."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    BigInteger,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops a time's offset, so every time goes in and comes out as UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    # A revision can only alter a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {str: Text, float: Double, datetime: UtcTime}


Key = Annotated[int, mapped_column(primary_key=True)]
RunKey = Annotated[int, mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)]
_CLUSTERED = {"sqlite_with_rowid": False}


class VersionRow(Base):
    """Alembic's table, in the shape that Alembic gives it."""

    __tablename__ = "reporter_version"
    __table_args__ = (PrimaryKeyConstraint("version_num", name="reporter_version_pkc"),)

    version_num: Mapped[str] = mapped_column(String(32))


class ExperimentRow(Base):
    __tablename__ = "experiments"

    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)


class RunRow(Base):
    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("experiment_id", "name"),
        Index(None, "experiment_id", "evaluated_at", "id"),
        Index(None, "evaluated_at", "id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Key]
    experiment_id: Mapped[int] = mapped_column(ForeignKey("experiments.id"))
    name: Mapped[str] = mapped_column(index=True)
    evaluated_at: Mapped[datetime]
    recorded_at: Mapped[datetime]
    dataset: Mapped[str | None]
    sample_count: Mapped[int] = mapped_column(BigInteger)
    test_set: Mapped[str]
    identity: Mapped[str]
    criteria: Mapped[str]
    source: Mapped[str]
    samples_sha256: Mapped[str]
    record_sha256: Mapped[str]
    note: Mapped[str | None]
    analysis_version: Mapped[int | None]


class BaselineRow(Base):
    __tablename__ = "baselines"

    experiment_id: Mapped[int] = mapped_column(ForeignKey("experiments.id"), primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), unique=True)


class ParamRow(Base):
    __tablename__ = "params"
    __table_args__ = _CLUSTERED

    run_id: Mapped[RunKey]
    position: Mapped[Key]
    name: Mapped[str]
    value: Mapped[str]


class TagRow(Base):
    __tablename__ = "tags"
    __table_args__ = _CLUSTERED

    run_id: Mapped[RunKey]
    position: Mapped[Key]
    name: Mapped[str]


class ChunkRow(Base):
    __tablename__ = "sample_chunks"

    run_id: Mapped[RunKey]
    position: Mapped[Key]
    kind: Mapped[str]
    sha256: Mapped[str]
    data: Mapped[bytes]


class PartRow(Base):
    """The whole test set (part 0), a class or a slice."""

    __tablename__ = "parts"
    __table_args__ = _CLUSTERED

    run_id: Mapped[RunKey]
    part: Mapped[Key]
    position: Mapped[int]
    class_name: Mapped[str | None]
    slice_column: Mapped[str | None]
    slice_value: Mapped[str | None]
    sample_count: Mapped[int] = mapped_column(BigInteger)


class EstimateRow(Base):
    __tablename__ = "estimates"
    __table_args__ = _CLUSTERED

    run_id: Mapped[RunKey]
    part: Mapped[Key]
    position: Mapped[Key]
    metric: Mapped[str]
    value: Mapped[float | None]
    low: Mapped[float | None]
    high: Mapped[float | None]
    method: Mapped[str | None]
    reason: Mapped[str | None]


class DeliveryRow(Base):
    __tablename__ = "deliveries"

    id: Mapped[Key]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    sent_at: Mapped[datetime]
    recipient: Mapped[str]
    outcome: Mapped[str]
    subject: Mapped[str]
    pdf_sha256: Mapped[str]
    detail: Mapped[str | None]
