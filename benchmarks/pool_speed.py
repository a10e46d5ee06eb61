"""Seconds to read a project's vectors, at first and after a few more have come.

python -m benchmarks.pool_speed [--postgresql]
"""

import argparse
import hashlib
import tempfile
import time
from contextlib import ExitStack

import numpy as np
from sqlalchemy import insert

from fuselabel.server.context import Server
from fuselabel.server.embeddings.choosing import lock_embedder
from fuselabel.server.embeddings.models import Embedder, EmbedderStatus
from fuselabel.server.embeddings.pool import cached_pool
from fuselabel.server.embeddings.vectors import pack_vector, store_vectors
from fuselabel.server.frames.models import Frame
from fuselabel.server.media.models import Media
from fuselabel.server.projects.schemas import NewProject
from fuselabel.server.projects.service import create_project
from fuselabel.server.settings import Settings
from tests.support.services import PostgreSQL

DIMENSIONS = 512


def add_photos(database, project_id, numbers):
    ids = [hashlib.sha256(str(number).encode()).hexdigest() for number in numbers]
    vectors = [
        pack_vector(v, DIMENSIONS) for v in np.random.default_rng(0).random((99, DIMENSIONS))
    ]
    image = {"kind": "image", "byte_count": 1, "has_display_copy": False}
    frame = {"project_id": project_id, "width": 9, "height": 9, "status": "todo"}
    with database.write() as session:
        session.execute(insert(Media), [{"id": i, **image} for i in ids])
        session.execute(insert(Frame), [{"name": i, "media_id": i, **frame} for i in ids])
        embedder = lock_embedder(session, project_id=project_id)
        packed = {i: vectors[n % len(vectors)] for n, i in enumerate(ids)}
        store_vectors(session, embedder=embedder, packed=packed)


def read(database, project_id, what):
    started, cpu = time.perf_counter(), time.process_time()
    with database.snapshot() as session:
        count = len(cached_pool(session, project_id=project_id))
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"{what}: {count:,} vectors in {seconds:.3f} s ({cpu:.3f} s of this process's CPU)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200_000)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as running:
        folder, url = running.enter_context(tempfile.TemporaryDirectory()), None
        if options.postgresql:
            running.callback((postgresql := PostgreSQL()).stop)
            url = postgresql.new_database()
        database = Server.open(Settings(data_dir=folder, database_url=url)).database
        running.callback(database.close)
        with database.write() as session:
            project_id = create_project(session, new=NewProject(name="Pool"), default_bank=False)
            made_up = {"spec": "hf:made/up", "status": EmbedderStatus.ACTIVE}
            session.add(Embedder(project_id=project_id, dimensions=DIMENSIONS, **made_up))
        add_photos(database, project_id, range(options.count))
        read(database, project_id, "first")
        read(database, project_id, "unchanged")
        add_photos(database, project_id, range(-100, 0))
        read(database, project_id, "100 more")


if __name__ == "__main__":
    main()
