import numpy as np
from sqlalchemy import select

from fuselabel import selection
from fuselabel.geometry import Ints
from fuselabel.server.database.connection import Database
from fuselabel.server.embeddings.pool import Pool
from fuselabel.server.explore.models import Map
from fuselabel.server.explore.points import Points


def clusters_of(database: Database, *, project_id: int, pool: Pool, threshold: float) -> Ints:
    """Numbered by size, the largest first. The map's are reused if they are of the same input."""
    with database.snapshot() as session:
        stored = session.scalar(select(Map).filter_by(project_id=project_id)) or Map()
        summary = stored.summary or {}
        if (summary.get("stamp"), summary.get("threshold")) == (pool.stamp, threshold):
            return Points.unpack(stored.points or b"").clusters.astype(np.int64)
    clusters = selection.cluster(pool.vectors, threshold)
    return np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))[clusters]
