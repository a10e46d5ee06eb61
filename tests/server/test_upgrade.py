"""Data as the last release wrote it; released/write.py made the dumps."""

import base64
import gzip
import io
import json
import logging
import multiprocessing
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest
from alembic import command
from fastapi.testclient import TestClient
from sqlalchemy import text

from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.database.connection import MIGRATIONS, Database
from fuselabel.server.media.store import open_store
from fuselabel.server.operations.backup.restoring import restore_backup
from fuselabel.server.operations.backup.saving import write_backup
from fuselabel.server.settings import Settings
from fuselabel_workers.fusion_worker import FusionWorker
from tests.server.lived_in import look
from tests.server.scene_helpers import label_next
from tests.support.api import Api

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.param == "postgresql" and request.getfixturevalue("postgresql").new_database()
    return Settings(data_dir=tmp_path / "old", database_url=url or None, broker_url=None)


@pytest.fixture
def released(settings):
    dialect = settings.database.get_backend_name()
    dump = json.loads(gzip.decompress((RELEASED / f"0006-{dialect}.json.gz").read_bytes()))
    for name, content in dump["files"].items():
        (settings.data_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (settings.data_dir / name).write_bytes(base64.b64decode(content))
    if dialect == "sqlite":
        with closing(sqlite3.connect(settings.database.database)) as connection:
            connection.executescript(dump["sql"])
    else:
        with closing(psycopg2.connect(settings.database_url.get_secret_value())) as connection:
            connection.cursor().execute(dump["sql"])
            connection.commit()
    return dump


def assert_whole(settings, released):
    server = Server.open(settings)
    headers = {"Authorization": f"Bearer {released['token']}"}
    api = Api(TestClient(create_app(server), base_url="http://127.0.0.1", headers=headers))
    with closing(server.database):
        with server.database.alembic() as config:
            command.check(config)
        assert look(api) == released["seen"]
        assert api.progress(1)["frames"].items() >= {"total": 9, "done": 3, "started": 1}.items()
        assert len(api.export(1)["annotations"]) == 4

        # Work goes on in the same order, and no deleted id returns.
        assert [label_next(api, 1) for _ in range(3)] == released["served_next"]
        FusionWorker(server.database).work(seconds=120)
        assert (api.insights(1)["frames"], api.progress(1)["errors"]) == (6, [])
        assert (project := api.create_project()) == 4
        assert api.add_frames(project, [{}]) == [12]


def test_a_releases_data_opens_whole(settings, released):
    assert_whole(settings, released)


def test_a_backup_of_a_releases_data_changes_nothing_there_and_restores_whole(
    settings, released, tmp_path, postgresql
):
    file = io.BytesIO()
    with closing(Database(settings.database, media=open_store(settings))) as old:
        assert write_backup(old, file).lost == []
        with old.read() as session:
            assert session.scalar(text("SELECT version_num FROM alembic_version")) == "0006"
    other = None if settings.database_url else postgresql.new_database()
    new = Settings(data_dir=tmp_path, database_url=other, broker_url=None)
    with closing(Database(new.database)) as database:
        restore_backup(database, open_store(new), io.BytesIO(file.getvalue()))
    assert_whole(new, released)


def start_and_count_migrations(settings, together, results):
    logger, ran = logging.getLogger("alembic.runtime.migration"), []
    logger.setLevel(logging.INFO)
    logger.addFilter(lambda record: ran.append(record.getMessage().startswith("Running upgrade")))
    together.wait()
    results.put((Server.open(settings).administrator_id, sum(ran)))


def test_migrations_run_once_however_many_processes_start(settings, tmp_path):
    forks = multiprocessing.get_context("fork")
    together, results = forks.Barrier(4), forks.SimpleQueue()
    # On PostgreSQL they may be on different machines, with no folder in common.
    folders = [tmp_path / str(n if settings.database_url else 0) for n in range(4)]
    each = [settings.model_copy(update={"data_dir": folder}) for folder in folders]
    processes = [
        forks.Process(target=start_and_count_migrations, args=(own, together, results))
        for own in each
    ]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4
    administrators, counts = zip(*(results.get() for _ in processes), strict=True)
    assert sorted(counts) == [0, 0, 0, len(list(MIGRATIONS.glob("versions/*.py")))]
    assert len(set(administrators)) == 1
