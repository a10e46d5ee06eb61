"""Writes the dumps beside this file, which stand for what a release left on people's disks.

PYTHONPATH=RELEASE/backend:RELEASE/workers python -m tests.server.released.write
"""

import base64
import gzip
import json
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import text

from fuselabel.server.accounts.models import CredentialKind
from fuselabel.server.accounts.service import issue_secret
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.settings import Settings
from fuselabel_workers.fusion_worker import FusionWorker
from tests.server.lived_in import fill, look
from tests.server.scene_helpers import label_next
from tests.support.api import Api
from tests.support.services import PostgreSQL, find_program


def write(url, folder):
    server = Server.open(Settings(data_dir=folder, database_url=url, default_embedder=False))
    with server.database.write() as session:
        token = issue_secret(session, user_id=1, kind=CredentialKind.API_TOKEN)
        revision = session.scalar(text("SELECT version_num FROM alembic_version"))
    headers = {"Authorization": f"Bearer {token}"}
    api = Api(TestClient(create_app(server), base_url="http://127.0.0.1", headers=headers))
    fill(api, server.database, lambda: FusionWorker(server.database).work(seconds=120))
    seen = look(api)
    files = [path for path in (folder / "media").rglob("*") if path.is_file()]
    dump = {
        "sql": dump_postgresql(url) if url else dump_sqlite(folder / "fuselabel.db"),
        "files": {
            path.relative_to(folder).as_posix(): base64.b64encode(path.read_bytes()).decode()
            for path in files
        },
        "token": token,
        "seen": seen,
    }
    dump["served_next"] = [label_next(api, 1) for _ in range(3)]
    server.database.close()
    name = f"{revision}-{'postgresql' if url else 'sqlite'}.json.gz"
    Path(__file__).with_name(name).write_bytes(gzip.compress(json.dumps(dump).encode(), mtime=0))


def dump_sqlite(path):
    return "\n".join(sqlite3.connect(path).iterdump())


def dump_postgresql(url):
    command = [find_program("pg_dump"), "--inserts", "--no-owner", "--encoding=UTF8", url]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    # Settings differ between PostgreSQL's versions, and only psql reads a backslash's commands.
    return "\n".join(line for line in lines if not line.startswith(("SET ", "\\", "--")))


if __name__ == "__main__":
    postgresql = PostgreSQL()
    try:
        for url in (None, postgresql.new_database()):
            with tempfile.TemporaryDirectory() as folder:
                write(url, Path(folder))
    finally:
        postgresql.stop()
