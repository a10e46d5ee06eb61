"""The images nearest to a text or to another image, by an exact scan of the pool."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, InputError
from fuselabel.geometry import Mask
from fuselabel.server.database.connection import Database
from fuselabel.server.embeddings.pool import Pool, cached_pool
from fuselabel.server.embeddings.texts import embed_texts
from fuselabel.server.explore.images import describe_images
from fuselabel.server.explore.schemas import Found, ImageKey, Search
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.rounds.census import IS_LEFT, columns_of

TEXT_WAIT_SECONDS = 10


def search_images(database: Database, *, project_id: int, search: Search) -> Found:
    """A text waits for a worker outside any transaction, hence `database`."""
    if (search.text is None) == (search.like is None):
        raise InputError("Give either text or like.")
    with database.read() as session:
        load_setup(session, project_id=project_id)
    query = None
    if search.text is not None:
        texts = embed_texts(
            database, project_id=project_id, texts=[search.text], wait_seconds=TEXT_WAIT_SECONDS
        )
        if texts is None:
            return Found(items=[], pending=True)
        query = texts[0]
    with database.snapshot() as session:
        pool = cached_pool(session, project_id=project_id)
        if search.like:
            query = _vector_of(pool, search.like)
        if query is None or not len(pool):
            return Found(items=[])
        similarity = pool.vectors @ query
        rows = _best_of_each_frame(pool, similarity, _allowed(session, project_id, pool, search))
        rows = rows[: search.limit]
        keys = zip(pool.frame_ids[rows], pool.cameras[rows], strict=True)
        items = describe_images(session, project_id=project_id, keys=keys)
    for item, row in zip(items, rows, strict=True):
        item.similarity = round(float(similarity[row]), 4)
    return Found(items=items)


def _vector_of(pool: Pool, key: ImageKey) -> NDArray[np.float32]:
    rows = np.flatnonzero((pool.frame_ids == key.frame_id) & (pool.cameras == key.camera))
    if not len(rows):
        raise ConflictError(f"This project has no embedding of that image of frame {key.frame_id}.")
    return np.asarray(pool.vectors[rows[0]])


def _allowed(session: Session, project_id: int, pool: Pool, search: Search) -> Mask:
    barred = [search.like.frame_id] if search.like else []
    if search.left_only:
        taken = select(Frame.id).where(Frame.project_id == project_id, ~IS_LEFT)
        barred += columns_of(session, taken)[0]
    return ~np.isin(pool.frame_ids, barred)


def _best_of_each_frame(
    pool: Pool, similarity: NDArray[np.float32], allowed: Mask
) -> NDArray[np.int64]:
    rows = np.flatnonzero(allowed)
    rows = rows[np.argsort(-similarity[rows], kind="stable")]
    return rows[np.sort(np.unique(pool.frame_ids[rows], return_index=True)[1])]
