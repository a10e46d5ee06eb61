"""Alembic's entry point. The caller supplies a connection that holds the migration lock."""

from alembic import context

from fuselabel.server.database.tables import metadata

given = context.config.attributes
context.configure(
    given["connection"],
    target_metadata=metadata,
    # It exists only where PostgreSQL has pg_trgm, so no model declares it.
    include_name=lambda name, *_: name != "ix_frames_name_trigrams",
    **given.get("options", {}),
)
context.run_migrations()
