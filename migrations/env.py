"""Runs the revisions on the connection that the store has opened, locked and backed up."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table="reporter_version",
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
