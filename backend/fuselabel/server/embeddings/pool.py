"""A project's embedded photos, as arrays."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from fuselabel.embedder_specs import EXTERNAL
from fuselabel.server.database.connection import process_cache
from fuselabel.server.embeddings.models import Embedder, PhotoVector
from fuselabel.server.embeddings.vectors import unpack_vectors
from fuselabel.server.frames.models import Frame

ROWS_AT_ONCE = 4096
POOLS_KEPT = 2

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Pool:
    """One row for each embedded photo of each frame, by frame id and then by camera."""

    stamp: str
    space: str
    """The same for as long as vectors are only added or replaced, not made by another model."""
    frame_ids: NDArray[np.int64]
    cameras: NDArray[np.int64]
    """The index in the frame's cameras; 0 in an image project."""
    media_ids: list[str]
    vectors: NDArray[np.float32]
    """Of unit length."""

    def __len__(self) -> int:
        return len(self.media_ids)


def pool_stamp(session: Session, *, project_id: int) -> str:
    """Changes whenever the pool does. Empty if the project has no embedder."""
    return session.scalar(select(Embedder.stamp).where(Embedder.project_id == project_id)) or ""


def cached_pool(session: Session, *, project_id: int) -> Pool:
    """`load_pool`, kept in this process and read again only where it has grown. Change nothing."""
    cache: dict[int, Pool] = process_cache(session, "pools")
    stamp = pool_stamp(session, project_id=project_id)
    with _loading:
        pool = cache.pop(project_id, None)
        if pool is None or pool.stamp != stamp:
            pool = load_pool(session, project_id=project_id, earlier=pool)
        cache[project_id] = pool
        for stale in list(cache)[:-POOLS_KEPT]:
            del cache[stale]
    return pool


def load_pool(session: Session, *, project_id: int, earlier: Pool | None = None) -> Pool:
    """Read it in a snapshot, so that the stamp, the frames and the vectors belong together."""
    embedder = session.get(Embedder, project_id)
    stamp, space = (embedder.stamp, embedder.space) if embedder else ("", "")
    dimensions = (embedder and embedder.dimensions) or 0
    of_project = PhotoVector.project_id == project_id
    embedded = set(session.scalars(select(PhotoVector.media_id).where(of_project)))
    everything = photos_of(session, where=Frame.project_id == project_id) if embedded else ()
    photos = [photo for photo in everything if photo[2] in embedded]
    vectors = np.empty((len(photos), dimensions), np.float32)
    known: dict[str, int] = {}
    # Pushed vectors may have been replaced since.
    if earlier and embedder and earlier.space == space and embedder.spec != EXTERNAL:
        known = {media_id: row for row, media_id in enumerate(earlier.media_ids)}
        earlier.vectors.take([known.get(photo[2], 0) for photo in photos], 0, vectors, "clip")
    rows_of = defaultdict(list)
    for row, (_, _, media_id) in enumerate(photos):
        if media_id not in known:
            rows_of[media_id].append(row)
    stored = select(PhotoVector.media_id, PhotoVector.vector).where(of_project)
    if len(rows_of) <= ROWS_AT_ONCE:
        stored = stored.where(PhotoVector.media_id.in_(list(rows_of)))
    for part in session.execute(stored.execution_options(yield_per=ROWS_AT_ONCE)).partitions():
        rows = [row for media_id, _ in part for row in rows_of[media_id]]
        packed = [vector for media_id, vector in part for _ in rows_of[media_id]]
        vectors[rows] = unpack_vectors(packed, dimensions)
    return Pool(
        stamp=stamp,
        space=space,
        frame_ids=np.array([photo[0] for photo in photos], np.int64),
        cameras=np.array([photo[1] for photo in photos], np.int64),
        media_ids=[photo[2] for photo in photos],
        vectors=vectors,
    )


def photos_of(session: Session, *, where: ColumnElement[bool]) -> Iterator[tuple[int, int, str]]:
    """Yield the frame id, camera index and media id of each photo of the matching frames."""
    frames = select(Frame.id, Frame.media_id, Frame.width, Frame.cameras).where(where)
    for frame_id, media_id, width, cameras in session.execute(frames.order_by(Frame.id)):
        if width:
            yield frame_id, 0, media_id
        for index, camera in enumerate(cameras or ()):
            yield frame_id, index, camera["media"]
