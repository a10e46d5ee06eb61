"""Vectors as stored: of unit length, in half precision, which moves a cosine by under 0.001."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.embeddings.models import Embedder, PhotoVector
from fuselabel.server.projects.models import new_stamp

STORED_TYPE = "<f2"


def pack_vector(vector: ArrayLike, dimensions: int | None) -> bytes:
    values = np.asarray(vector, np.float64)
    if values.shape != (dimensions,):
        raise InputError(f"the vector has {values.size} numbers, and the others have {dimensions}")
    largest = np.abs(values).max()
    if not 0 < largest < np.inf:
        raise InputError("the vector is all zeros, or holds numbers that are not finite")
    scaled: NDArray[np.float64] = values / largest
    return (scaled / np.linalg.norm(scaled)).astype(STORED_TYPE).tobytes()


def unpack_vectors(packed: list[bytes], dimensions: int) -> NDArray[np.float32]:
    stored = np.frombuffer(b"".join(packed), STORED_TYPE).reshape(len(packed), dimensions)
    vectors = stored.astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def store_vectors(session: Session, *, embedder: Embedder, packed: Mapping[str, bytes]) -> None:
    """`packed` is by media id. The embedder must be locked."""
    if packed:
        project_id = embedder.project_id
        rows = [{"project_id": project_id, "media_id": m, "vector": v} for m, v in packed.items()]
        replace_rows(session, PhotoVector, rows)
        embedder.stamp = new_stamp()
