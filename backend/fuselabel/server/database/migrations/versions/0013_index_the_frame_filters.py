"""Index the filters of the frame list."""

import logging

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

INDEXES = {
    "ix_frames_flagged": ([], "flagged_count > 0"),
    "ix_frames_failed": ([], "error IS NOT NULL"),
    "ix_frames_listed_by_scene": (["scene"], "scene IS NOT NULL"),
    "ix_frames_listed_by_assignee": (["assigned_to"], "assigned_to IS NOT NULL"),
    "ix_frames_listed_by_approval": (["approved"], "status = 'done'"),
}


def upgrade() -> None:
    for name, (columns, where) in INDEXES.items():
        partial = {"postgresql_where": sa.text(where), "sqlite_where": sa.text(where)}
        op.create_index(name, "frames", ["project_id", *columns, "id"], **partial)  # type: ignore[arg-type]
    if op.get_bind().dialect.name == "postgresql":
        _index_parts_of_names()


def _index_parts_of_names() -> None:
    try:
        with op.get_bind().begin_nested():
            op.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            op.execute(
                "CREATE INDEX ix_frames_name_trigrams ON frames USING gin (name gin_trgm_ops) "
                "WITH (gin_pending_list_limit = 512)"
            )
    except sa.exc.DBAPIError as error:
        logging.warning("Searches by name will read every name in a project: %s", error.orig)
