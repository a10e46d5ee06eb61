"""Adding frames. A batch is safe to repeat, and a bad frame costs only itself."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from fuselabel.server.accounts.caller import Caller
from fuselabel.server.database.statements import insert_many
from fuselabel.server.detectors.scheduling import schedule_new
from fuselabel.server.embeddings.choosing import frames_arrived
from fuselabel.server.frames.checking import CheckedFrame, check_frames, named_media
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.pushed import store_detections
from fuselabel.server.frames.repeats import reconcile
from fuselabel.server.frames.schemas import FrameError, PushedFrame, PushResult
from fuselabel.server.frames.statistics import frames_added
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.projects.setup import Setup, load_setup, lock_project
from fuselabel.server.review.assignment import assignees_of
from fuselabel.server.team.media import admit
from fuselabel.server.webhooks.milestones import frames_pushed


def add_frames(
    session: Session,
    *,
    project_id: int,
    frames: Sequence[PushedFrame | FrameError],
    pusher: Caller | None = None,
) -> PushResult:
    """A `pusher` may name only the files that they can read."""
    # Pushes take turns with each other and with changes of set-up; labelling goes on meanwhile.
    lock_project(session, project_id=project_id)
    setup = load_setup(session, project_id=project_id)
    checked, errors = check_frames(session, setup=setup, frames=frames, pusher=pusher)
    admit(session, project_id=project_id, media_ids=named_media([f.pushed for f in checked]))
    first_of_name = {frame.pushed.name: frame for frame in reversed(checked)}
    firsts = [frame for frame in checked if first_of_name[frame.pushed.name] is frame]
    created = _create(session, setup, firsts)
    result = PushResult(created=len(created), errors=errors)
    repeats = [
        frame
        for frame in checked
        if frame.pushed.name not in created or first_of_name[frame.pushed.name] is not frame
    ]
    if repeats:
        result.add(reconcile(session, setup=setup, repeats=repeats))
    if created and setup.runs_models:
        schedule_new(session, project_id=project_id, frame_ids=created.values())
    elif created:
        enqueue(session, project_id=project_id, kind=JobKind.PREVIEW)
    frames_arrived(session, project_id=project_id, frame_ids=created.values())
    frames_added(session, project_id=project_id, count=len(created))
    frames_pushed(session, project_id=project_id, frame_ids=created.values())
    return result


def _create(session: Session, setup: Setup, frames: Sequence[CheckedFrame]) -> dict[str, int]:
    """Insert the frames whose names are new, and return their ids by name."""
    if not frames:
        return {}
    status = FrameStatus.DETECTING if setup.runs_models else FrameStatus.TODO
    scenes = {frame.pushed.scene for frame in frames if frame.pushed.scene}
    assignees = assignees_of(session, project_id=setup.id, scenes=scenes)
    rows = [
        {
            "project_id": setup.id,
            "name": frame.pushed.name,
            "media_id": frame.media.id,
            "width": frame.media.width,
            "height": frame.media.height,
            "scene": frame.pushed.scene,
            "scene_index": frame.pushed.index,
            "timestamp": frame.pushed.timestamp,
            "extra": frame.pushed.metadata,
            "status": status,
            "assigned_to": assignees.get(frame.pushed.scene or ""),
            **frame.rig,
        }
        for frame in frames
    ]
    created: dict[str, int] = dict(insert_many(session, Frame, rows, new_only=["name", "id"]))
    new = {created[f.pushed.name]: f.detections for f in frames if f.pushed.name in created}
    store_detections(session, by_frame=new)
    return created
