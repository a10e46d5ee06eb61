"""What a project has already, so that a push sends only the rest."""

import hashlib
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.server.accounts.caller import Caller
from fuselabel.server.batches.schemas import FileQuestion, KnownFiles, Video
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import upsert
from fuselabel.server.frames.models import Frame
from fuselabel.server.imports.models import PushedVideo
from fuselabel.server.media.models import Media
from fuselabel.server.media.service import stored_ids
from fuselabel.server.projects.setup import lock_project
from fuselabel.server.team.media import readable_by


def known_files(
    session: Session, *, project_id: int, caller: Caller, question: FileQuestion
) -> KnownFiles:
    """A file that only other people's projects hold is not known."""
    readable = select(Media.id).where(Media.id.in_(question.media), readable_by(caller))
    videos = select(PushedVideo).where(
        PushedVideo.project_id == project_id,
        PushedVideo.digest.in_([video.digest for video in question.videos]),
    )
    return KnownFiles(
        media=sorted(stored_ids(session, session.scalars(readable).all())),
        frames=media_by_name(session, project_id=project_id, names=question.names),
        videos=[Video(digest=v.digest, name=v.name, rate=v.rate) for v in session.scalars(videos)],
    )


def media_by_name(session: Session, *, project_id: int, names: list[str]) -> dict[str, str]:
    query = select(Frame.name, Frame.media_id).where(Frame.project_id == project_id)
    return dict(session.execute(query.where(Frame.name.in_(names))).all())


def remember_video(
    database: Database, *, project_id: int, path: Path, name: str, rate: float
) -> None:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    row = {"project_id": project_id, "digest": digest, "name": name, "rate": rate}
    with database.write() as session:
        lock_project(session, project_id=project_id)
        session.execute(upsert(session, PushedVideo).on_conflict_do_nothing(), row)
