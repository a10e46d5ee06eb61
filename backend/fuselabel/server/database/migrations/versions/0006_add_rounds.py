"""Add the tables of rounds."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
