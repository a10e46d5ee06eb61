"""Vectors of texts, which a model worker computes once each, ahead of its other work."""

import time
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, InputError
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import upsert
from fuselabel.server.embeddings.choosing import lock_embedder
from fuselabel.server.embeddings.models import Embedder, TextVector
from fuselabel.server.embeddings.status import why_no_text
from fuselabel.server.embeddings.vectors import unpack_vectors
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue

MAX_TEXT_LENGTH = 500
POLL_SECONDS = 0.05


def embed_texts(
    database: Database, *, project_id: int, texts: Sequence[str], wait_seconds: float = 20
) -> NDArray[np.float32] | None:
    """Return a unit vector for each text, or None if no worker has answered in time.

    The request then stands, so asking again later finds the answer. Call it outside a transaction.
    """
    wanted = [normal_text(text) for text in texts]
    deadline = time.monotonic() + wait_seconds
    asked = False
    while True:
        with database.snapshot() as session:
            embedder = _with_text(session.get(Embedder, project_id))
            rows = _rows(session, project_id, wanted)
        missing = {text for text in wanted if text not in rows or rows[text].vector is None}
        if not missing:
            packed = [rows[text].vector or b"" for text in wanted]
            return unpack_vectors(packed, embedder.dimensions or 0)
        if failed := [row for row in rows.values() if row.error]:
            # Told once; asking again tries again.
            with database.write() as session:
                texts_failed = TextVector.text.in_([row.text for row in failed])
                session.execute(
                    delete(TextVector).where(TextVector.project_id == project_id, texts_failed)
                )
            raise ConflictError(f"The text could not be embedded: {failed[0].error}")
        if not asked:
            with database.write() as session:
                _ask(session, project_id, sorted(missing))
            asked = True
        if time.monotonic() >= deadline:
            return None
        time.sleep(POLL_SECONDS)


def normal_text(text: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split()))
    if not 0 < len(text) <= MAX_TEXT_LENGTH:
        raise InputError(f"A text has from 1 to {MAX_TEXT_LENGTH} characters.")
    return text


def _with_text(embedder: Embedder | None) -> Embedder:
    reason = why_no_text(embedder)
    if reason or embedder is None:
        raise ConflictError(reason)
    return embedder


def _rows(session: Session, project_id: int, texts: Sequence[str]) -> dict[str, TextVector]:
    query = select(TextVector).where(TextVector.project_id == project_id)
    return {row.text: row for row in session.scalars(query.where(TextVector.text.in_(texts)))}


def _ask(session: Session, project_id: int, texts: Sequence[str]) -> None:
    _with_text(lock_embedder(session, project_id=project_id))
    rows = [{"project_id": project_id, "text": text} for text in texts]
    session.execute(upsert(session, TextVector).on_conflict_do_nothing(), rows)
    enqueue(session, project_id=project_id, kind=JobKind.EMBED_TEXT)
