"""Add passwords, members, invitations and named tokens."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
