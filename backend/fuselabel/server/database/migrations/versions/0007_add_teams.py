"""Add passwords, members, invitations and named tokens."""

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("users", sa.Column("login", sa.String(), nullable=True))
    op.add_column("users", sa.Column("password_hash", sa.String(), nullable=True))
    op.add_column(
        "users", sa.Column("disabled", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.execute("UPDATE users SET login = lower(name)")
    op.create_index(op.f("ix_users_login"), "users", ["login"], unique=True)
    op.add_column("credentials", sa.Column("name", sa.String(), nullable=True))
    op.add_column("credentials", sa.Column("opened_with", sa.String(), nullable=True))
    op.create_index(op.f("ix_credentials_user_id"), "credentials", ["user_id"])
    op.add_column(
        "projects", sa.Column("guidelines", sa.String(), server_default="", nullable=False)
    )
    op.add_column(
        "projects", sa.Column("blind_share", sa.Double(), server_default="0", nullable=False)
    )
    op.create_table(
        "password_attempts",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "members",
        _reference("user_id", "users.id", primary_key=True),
        _reference("project_id", "projects.id", primary_key=True),
        sa.Column("role", sa.String(), nullable=False),
    )
    op.create_table(
        "invitations",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("digest", sa.String(), nullable=False, unique=True),
        _reference("project_id", "projects.id", nullable=True),
        sa.Column("role", sa.String(), nullable=True),
        sa.Column("note", sa.String(), nullable=False),
        _reference("invited_by", "users.id", nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "uploads",
        sa.Column("media_id", sa.String(), primary_key=True),
        _reference("user_id", "users.id", primary_key=True),
    )
    op.create_table(
        "project_media",
        sa.Column("project_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("media_id", sa.String(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO project_media SELECT DISTINCT project_id, media_id FROM frames")
    _admit_cameras_and_sweeps()


def _reference(name: str, target: str, **options: bool) -> sa.Column[int]:
    key = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, sa.Integer(), key, **options)  # type: ignore[arg-type]


def _admit_cameras_and_sweeps() -> None:
    connection, after = op.get_bind(), -1
    rigs = sa.text(
        "SELECT id, project_id, cameras, sweeps FROM frames WHERE id > :after "
        "AND (cameras IS NOT NULL OR sweeps IS NOT NULL) ORDER BY id LIMIT 1000"
    )
    admit = sa.text(
        "INSERT INTO project_media VALUES (:project_id, :media_id) ON CONFLICT DO NOTHING"
    )
    while frames := connection.execute(rigs, {"after": after}).all():
        rows = [
            {"project_id": frame.project_id, "media_id": entry["media"]}
            for frame in frames
            for packed in (frame.cameras, frame.sweeps)
            if packed is not None
            for entry in msgspec.msgpack.decode(packed)
        ]
        if rows:
            connection.execute(admit, rows)
        after = frames[-1].id
