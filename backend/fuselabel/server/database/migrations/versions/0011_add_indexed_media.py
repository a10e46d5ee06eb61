"""Add the files that were read from the server's folders, and where indexed media lie."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "folder_files",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("media_id", sa.String(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.Column("in_place", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["media_id"], ["media.id"], name=op.f("fk_folder_files_media_id")),
        sa.PrimaryKeyConstraint("key", "media_id", name=op.f("pk_folder_files")),
    )
    op.create_index(op.f("ix_folder_files_media_id"), "folder_files", ["media_id"])
