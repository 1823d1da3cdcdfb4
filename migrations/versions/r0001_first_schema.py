"""Experiments, runs, their samples, the cache of estimates and the log of deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "experiments",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_experiments"),
        sa.UniqueConstraint("name", name="uq_experiments_name"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("experiment_id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("evaluated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("recorded_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("dataset", sa.Text),
        sa.Column("sample_count", sa.BigInteger, nullable=False),
        sa.Column("test_set", sa.Text, nullable=False),
        sa.Column("identity", sa.Text, nullable=False),
        sa.Column("criteria", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("samples_sha256", sa.Text, nullable=False),
        sa.Column("record_sha256", sa.Text, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("analysis_version", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.UniqueConstraint("experiment_id", "name", name="uq_runs_experiment_id_name"),
        _of_experiment("runs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_name", "runs", ["name"])
    op.create_index("ix_runs_evaluated_at_id", "runs", ["evaluated_at", "id"])
    op.create_index("ix_runs_experiment_id_evaluated_at_id", "runs", ["experiment_id", "evaluated_at", "id"])
    op.create_table(
        "baselines",
        sa.Column("experiment_id", sa.Integer, nullable=False),
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", name="pk_baselines"),
        sa.UniqueConstraint("run_id", name="uq_baselines_run_id"),
        _of_experiment("baselines"),
        _of_run("baselines"),
    )
    _create_list(
        "params",
        ["position"],
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
    )
    _create_list("tags", ["position"], sa.Column("name", sa.Text, nullable=False))
    _create_list(
        "sample_chunks",
        ["position"],
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        large_rows=True,
    )
    _create_list(
        "parts",
        ["part"],
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("class_name", sa.Text),
        sa.Column("slice_column", sa.Text),
        sa.Column("slice_value", sa.Text),
        sa.Column("sample_count", sa.BigInteger, nullable=False),
    )
    _create_list(
        "estimates",
        ["part", "position"],
        sa.Column("metric", sa.Text, nullable=False),
        sa.Column("value", sa.Double),
        sa.Column("low", sa.Double),
        sa.Column("high", sa.Double),
        sa.Column("method", sa.Text),
        sa.Column("reason", sa.Text),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("recipient", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("pdf_sha256", sa.Text, nullable=False),
        sa.Column("detail", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
        _of_run("deliveries"),
    )
    op.create_index("ix_deliveries_run_id", "deliveries", ["run_id"])


def _create_list(
    table: str, numbered_by: list[str], *columns: sa.schema.SchemaItem, large_rows: bool = False
) -> None:
    """A table of numbered rows that belong to a run."""
    key = ["run_id", *numbered_by]
    op.create_table(
        table,
        *(sa.Column(name, sa.Integer, nullable=False) for name in key),
        *columns,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        _of_run(table),
        sqlite_with_rowid=large_rows,
    )


def _of_run(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=f"fk_{table}_run_id", ondelete="CASCADE")


def _of_experiment(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["experiment_id"], ["experiments.id"], name=f"fk_{table}_experiment_id")
