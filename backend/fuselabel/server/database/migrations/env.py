"""Alembic's entry point. The caller supplies a connection that holds the migration lock."""

from alembic import context

from fuselabel.server.database.tables import metadata

given = context.config.attributes
context.configure(given["connection"], target_metadata=metadata, **given.get("options", {}))
context.run_migrations()
