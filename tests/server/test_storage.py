from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from sqlalchemy import text

from fuselabel.errors import InputError
from fuselabel.server.context import Server
from fuselabel.server.settings import Settings


def test_models_and_migrations_agree(server):
    with server.database.alembic() as config:
        command.check(config)


def test_data_from_a_newer_release_is_refused(server):
    with server.database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer Fuselabel"):
        Server.open(server.settings)


def test_each_installation_has_its_own_private_worker_token(tmp_path):
    def token(name):
        return Server.open(Settings(data_dir=tmp_path / name, database_url=None)).worker_token

    with ThreadPoolExecutor(3) as pool:
        [first] = set(pool.map(token, ["first"] * 3))
    assert token("second") != first
    assert (tmp_path / "first" / "worker-token").stat().st_mode & 0o077 == 0
