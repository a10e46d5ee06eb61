from typing import Any

import numpy as np
from sqlalchemy import update

from fuselabel import selection
from fuselabel.errors import ConflictError
from fuselabel.selection.layout import lay_out
from fuselabel.server.database.connection import Database
from fuselabel.server.embeddings.pool import load_pool
from fuselabel.server.explore.clusters import clusters_of
from fuselabel.server.explore.long_jobs import describe_failure
from fuselabel.server.explore.models import Map
from fuselabel.server.explore.points import Points
from fuselabel.server.explore.schemas import MapSummary
from fuselabel.server.projects.models import new_stamp


def draw_map(database: Database, project_id: int) -> None:
    try:
        _draw(database, project_id)
    except Exception as error:
        _record(database, project_id, stage=None, error=describe_failure(error))


def _draw(database: Database, project_id: int) -> None:
    _record(database, project_id, stage="Reading the embeddings")
    with database.snapshot() as session:
        stored = session.get_one(Map, project_id)
        threshold = stored.wanted_threshold
        pool = load_pool(session, project_id=project_id)
        is_current = stored.summary and stored.summary["stamp"] == pool.stamp
        earlier = Points.unpack(stored.points) if is_current and stored.points else None
    if not len(pool):
        raise ConflictError("There is nothing to draw: no image has been embedded yet.")
    if threshold is None:
        threshold = selection.suggest_threshold(pool.vectors)
    _record(database, project_id, stage=f"Clustering {len(pool):,} images")
    clusters = clusters_of(database, project_id=project_id, pool=pool, threshold=threshold)
    if earlier:
        x, y, duplicates = earlier.x, earlier.y, earlier.duplicates
    else:
        _record(database, project_id, stage="Looking for near-duplicates")
        duplicates = np.full(len(pool), -1)
        for number, rows in enumerate(selection.near_duplicates(pool.vectors)):
            duplicates[rows] = number
        _record(database, project_id, stage="Laying out the map")
        x, y = lay_out(pool.vectors).T
    sizes = np.bincount(clusters)
    summary = MapSummary(
        version=new_stamp(),
        stamp=pool.stamp,
        space=pool.space,
        threshold=threshold,
        images=len(pool),
        clusters=int((sizes > 1).sum()),
        lone=int((sizes == 1).sum()),
        duplicates=int(duplicates.max()) + 1,
    )
    points = Points(pool.frame_ids, x, y, clusters, duplicates, pool.cameras).pack()
    _record(database, project_id, stage=None, summary=summary.model_dump(), points=points)


def _record(database: Database, project_id: int, **values: Any) -> None:
    with database.write() as session:
        session.execute(update(Map).filter_by(project_id=project_id).values(**values))
