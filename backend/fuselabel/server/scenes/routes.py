"""A scene is addressed by any of its frames."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Query

from fuselabel.server.labelling.leases import lock_scene
from fuselabel.server.labelling.schemas import MAX_TRACK
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.scenes import editing, planning, schemas, timeline, tracks
from fuselabel.server.web.dependencies import CurrentCaller, CurrentServer, PathBigId

router = APIRouter(prefix="/frames/{frame_id}/scene", tags=["scenes"])


@router.get("")
def get_scene(frame_id: PathBigId, server: CurrentServer) -> schemas.SceneOut:
    """The name of this frame's scene, and its frames in order with their statuses."""
    with server.database.read() as session:
        frame, scene = timeline.find_in_scene(session, frame_id=frame_id)
        return timeline.outline(session, frame=frame, scene=scene)


@router.get("/frames")
def play_scene(
    frame_id: PathBigId,
    server: CurrentServer,
    caller: CurrentCaller,
    count: Annotated[int, Query(ge=1, le=200)] = 50,
) -> list[schemas.PlayedFrame]:
    """This frame and those that follow it, with their boxes. Nothing is leased."""
    with server.database.snapshot() as session:
        frame, _ = timeline.find_in_scene(session, frame_id=frame_id)
        return timeline.play(session, first=frame, count=count, user_id=caller.id)


@router.get("/tracks")
def list_tracks(
    frame_id: PathBigId, server: CurrentServer, caller: CurrentCaller
) -> list[schemas.TrackOut]:
    """The scene's tracks, those in your own drafts included."""
    with server.database.snapshot() as session:
        frame, scene = timeline.find_in_scene(session, frame_id=frame_id)
        drafts = timeline.own_drafts(session, frame=frame, user_id=caller.id)
        return timeline.list_tracks(session, scene=scene, drafts=drafts)


@router.post("/tracks")
def reserve_track(frame_id: PathBigId, server: CurrentServer) -> schemas.NewTrack:
    """A number that nobody else is given, for an object that needs one before it is submitted."""
    with server.database.write() as session:
        scene = lock_scene(session, frame_id=frame_id)
        return schemas.NewTrack(track=tracks.new_track(scene))


@router.get("/tracks/{track}")
def follow_track(
    frame_id: PathBigId,
    track: Annotated[int, Path(ge=0, le=MAX_TRACK)],
    server: CurrentServer,
    caller: CurrentCaller,
) -> list[schemas.LaneEntry]:
    """The frames that the track is on, in order."""
    with server.database.snapshot() as session:
        frame, scene = timeline.find_in_scene(session, frame_id=frame_id)
        drafts = timeline.own_drafts(session, frame=frame, user_id=caller.id)
        return [
            {"frame_id": one.frame.id, "source": one.source, "keyframe": one.keyframe}
            for one in timeline.follow_track(session, scene=scene, drafts=drafts, track=track)
            if one.in_draft is not False
        ]


@router.post("/edits/preview")
def preview_track_edit(
    frame_id: PathBigId, body: schemas.EditRequest, server: CurrentServer, caller: CurrentCaller
) -> schemas.EditPreview:
    """Count the frames that an edit of a whole track would change. This changes nothing."""
    with server.database.snapshot() as session:
        frame, scene = timeline.find_in_scene(session, frame_id=frame_id)
        setup = load_setup(session, project_id=frame.project_id)
        return planning.plan_edit(
            session, setup=setup, scene=scene, frame=frame, user_id=caller.id, request=body
        ).preview


@router.put("/edits/{edit_id}")
def edit_track(
    frame_id: PathBigId,
    edit_id: UUID,
    body: schemas.ConfirmedEdit,
    server: CurrentServer,
    caller: CurrentCaller,
) -> schemas.EditDone:
    """Edit a whole track. You choose the id, and the same request again gets the same answer."""
    with server.database.write() as session:
        return editing.apply_edit(
            session, frame_id=frame_id, user_id=caller.id, edit_id=edit_id, request=body
        )
