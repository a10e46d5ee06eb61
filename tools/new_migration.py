"""Write a migration for whatever the models have that the migrations lack.

python tools/new_migration.py "Add review comments"
"""

import sys
import tempfile

from alembic import command
from alembic.autogenerate.api import AutogenContext
from sqlalchemy import URL

from fuselabel.server.database.base import BigId, Packed
from fuselabel.server.database.connection import MIGRATIONS, Database


def render_item(kind: str, item: object, _: AutogenContext) -> str | bool:
    """Spell out the project's own types, so that a migration never changes with them."""
    if kind == "type" and isinstance(item, Packed):
        return "sa.LargeBinary()"
    return 'sa.BigInteger().with_variant(sa.Integer(), "sqlite")' if item is BigId else False


with tempfile.TemporaryDirectory() as folder:
    database = Database(URL.create("sqlite", database=f"{folder}/scratch.db"))
    database.migrate()
    number = len(list(MIGRATIONS.glob("versions/*.py"))) + 1
    with database.alembic() as config:
        config.attributes["options"] = {"render_item": render_item}
        command.revision(config, message=sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
