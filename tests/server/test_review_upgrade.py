"""Frames that were submitted before there was any review."""

import hashlib
import uuid

import msgspec
from alembic import command
from sqlalchemy import select, text

from fuselabel.server.database.connection import Database
from fuselabel.server.jobs import runner
from fuselabel.server.labelling.models import Revision
from fuselabel.server.review.ranks import suspicion_of
from fuselabel.server.review.waiting import waiting_frames
from fuselabel.server.settings import Settings

EDIT = uuid.uuid4()
VALUES = {
    "edit": str(EDIT),
    "edited": hashlib.sha256(EDIT.bytes).digest(),
    "sent": b"a digest",
    "none": b"",
    "empty": msgspec.msgpack.encode([]),
}
OLD_ROWS = (
    "INSERT INTO users (id, name, is_administrator) VALUES (1, 'a', true), (2, 'b', true)",
    "INSERT INTO media (id, kind, byte_count, has_display_copy) VALUES ('m', 'image', 1, false)",
    """INSERT INTO projects (id, name, kind, fusion, takes_detector_classes, fills_bank,
       post_validation, detection_paused, stamp, created_at)
       VALUES (7, 'Old', 'image', '{}', false, false, false, false, 's', 0)""",
    """INSERT INTO learning (project_id, counts_version, bank_version, submissions,
       submissions_at_refit) VALUES (7, 0, 0, 0, 0)""",
    """INSERT INTO frames (id, project_id, name, media_id, width, height, status, revision,
       flagged_count) VALUES (1, 7, 'edited', 'm', 9, 9, 'done', 2, 0),
       (2, 7, 'imported', 'm', 9, 9, 'done', 1, 0), (3, 7, 'waiting', 'm', 9, 9, 'todo', 0, 0)""",
    "INSERT INTO scenes (id, project_id, name, last_track) VALUES (1, 7, 's', 1)",
    """INSERT INTO track_edits (scene_id, id, user_id, created_at, request, answer)
       VALUES (1, :edit, 1, 0, :empty, :empty)""",
    """INSERT INTO revisions (project_id, frame_id, number, user_id, created_at, request_digest,
       objects) VALUES (7, 1, 1, 2, 0, :sent, :empty), (7, 1, 2, 1, 0, :edited, :empty),
       (7, 2, 1, 1, 0, :none, :empty)""",
)


def test_they_join_the_queue_with_their_annotators(request, server, tmp_path):
    url = server.settings.database_url and request.getfixturevalue("postgresql").new_database()
    database = Database(Settings(data_dir=tmp_path, database_url=url).database)
    with database.alembic() as config:
        command.upgrade(config, "0006")
    with database.write() as session:
        for statement in OLD_ROWS:
            session.execute(text(statement), VALUES)
    database.migrate()
    while job := runner.claim_job(database):
        runner.run_job(database, job)
    with database.read() as session:
        frames = waiting_frames(session, project_id=7, after=-1, limit=10)
        kinds = session.scalars(select(Revision.kind).order_by(Revision.id)).all()
    database.close()
    assert kinds == ["submitted", "track_edit", "imported"]
    assert [(f.name, f.annotator_id, suspicion_of(f.review_rank)) for f in frames] == [
        ("edited", 2, 0),
        ("imported", None, 0),
    ]
