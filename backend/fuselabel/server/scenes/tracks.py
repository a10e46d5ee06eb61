"""Track numbers. The scene must be locked, which is what keeps two from colliding."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from fuselabel.errors import InputError
from fuselabel.server.fields import MAX_ID
from fuselabel.server.labelling.models import EditedObject, Proposal, StoredObject
from fuselabel.server.scenes.models import Scene, Sighting


def new_track(scene: Scene) -> int:
    scene.last_track += 1
    return scene.last_track


def reserve_given(scene: Scene, objects: Sequence[EditedObject]) -> None:
    """Keep the numbers that a client chose from being handed out again."""
    for index, entry in enumerate(objects):
        if (track := entry.get("track") or 0) > scene.last_track:
            # The numbers above are left for the server, so that it never runs out.
            if track > MAX_ID:
                raise InputError(f"objects.{index}.track: a new number must be at most {MAX_ID}")
            scene.last_track = track


def check_once_each(objects: Sequence[EditedObject]) -> None:
    seen = set()
    for index, entry in enumerate(objects):
        if (track := entry.get("track")) is not None and track in seen:
            raise InputError(f"objects.{index}.track: track {track} is on this frame twice")
        seen.add(track)


def tracks_of(objects: Iterable[Mapping[str, Any]]) -> set[int]:
    return {entry["track"] for entry in objects if entry.get("track") is not None}


def inherit_tracks(
    objects: Sequence[EditedObject], proposal: Proposal | None, last: Sequence[StoredObject]
) -> None:
    """An object without a track gets the one that its id had in the last revision or proposal."""
    earlier = [*proposal.candidates, *proposal.shown, *last] if proposal else last
    known, used = {entry["id"]: entry.get("track") for entry in earlier}, tracks_of(objects)
    for entry in objects:
        track = known.get(entry["id"])
        lacks_one = entry.get("track") is None and not entry["ignore"]
        if lacks_one and track is not None and track not in used:
            entry["track"] = track
            used.add(track)


def record_merge(scene: Scene, *, old: int, new: int) -> None:
    earlier = {gone: new if into == old else into for gone, into in (scene.merges or {}).items()}
    scene.merges = {**earlier, old: new}


def follow_merges(session: Session, *, scene: Scene, objects: Sequence[EditedObject]) -> None:
    """A frame that was open, or had a draft, during a merge must not bring the old number back."""
    merges, used = scene.merges or {}, tracks_of(objects)
    for entry in objects:
        track = entry.get("track")
        if track is not None and track in merges and merges[track] not in used:
            in_use_again = exists().where(Sighting.scene_id == scene.id, Sighting.track == track)
            if not session.scalar(select(in_use_again)):
                entry["track"] = merges[track]
                used.add(merges[track])


def record_sightings(
    session: Session, *, scene: Scene, objects: Mapping[int, Sequence[StoredObject]]
) -> None:
    """Replace what is known of these frames, by id, with their new revisions."""
    session.execute(delete(Sighting).where(Sighting.frame_id.in_(objects)))
    rows = [
        {
            "scene_id": scene.id,
            "frame_id": frame_id,
            "track": entry["track"],
            "class_id": entry["class_id"],
            "keyframe": entry.get("keyframe", False),
        }
        for frame_id, entries in objects.items()
        for entry in entries
        if entry.get("track") is not None
    ]
    if rows:
        session.execute(insert(Sighting), rows)
