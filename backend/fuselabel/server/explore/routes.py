from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy.orm import Session

from fuselabel.server.explore import maps
from fuselabel.server.explore.images import describe_images
from fuselabel.server.explore.points import Points
from fuselabel.server.explore.schemas import (
    ColourBy,
    Found,
    Group,
    GroupKind,
    ImageKeys,
    ImageOut,
    MapOut,
    MapRequest,
    Search,
)
from fuselabel.server.explore.search import search_images
from fuselabel.server.fields import Page
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.rounds.service import find_round
from fuselabel.server.web.dependencies import CurrentServer, Cursor, Limit, PathId

router = APIRouter(prefix="/projects/{project_id}", tags=["explore"])

Version = Annotated[str | None, Query(description="Answers 409 unless the map is still this one")]


class Binary(Response):
    media_type = "application/octet-stream"


@router.get("/map")
def get_map(project_id: PathId, server: CurrentServer) -> MapOut:
    """The latest map's summary, and whether a new one is being drawn."""
    with server.database.snapshot() as session:
        return maps.describe_map(session, project_id=project_id)


@router.post("/map")
def draw_map(project_id: PathId, body: MapRequest, server: CurrentServer) -> MapOut:
    """Cluster and lay out the embedded images, in the background."""
    with server.database.write() as session:
        maps.request_map(session, project_id=project_id, threshold=body.threshold)
    return get_map(project_id, server)


@router.get("/map/points", response_class=Binary)
def get_map_points(project_id: PathId, server: CurrentServer, version: Version = None) -> Binary:
    """The map's points as packed columns, in the form that the Explore page reads."""
    with server.database.snapshot() as session:
        packed = maps.packed_points(session, project_id=project_id, version=version)
    kept = {"Cache-Control": "private, max-age=31536000, immutable"} if version else {}
    return Binary(packed, headers={"Content-Encoding": "gzip", **kept})


@router.get("/map/colours", response_class=Binary)
def get_map_colours(
    project_id: PathId, by: ColourBy, server: CurrentServer, version: Version = None
) -> Binary:
    """A little-endian 16-bit number for each point."""
    colour = maps.colour_by_status if by == "status" else maps.colour_by_class
    with server.database.snapshot() as session:
        points = _points(session, project_id, version)
        return Binary(colour(session, project_id=project_id, points=points).tobytes())


@router.get("/map/rounds/{number}", response_class=Binary)
def get_round_on_map(
    project_id: PathId, number: PathId, server: CurrentServer, version: Version = None
) -> Binary:
    """A little-endian 16-bit number for each point: 1 if the round holds its frame, else 0."""
    with server.database.snapshot() as session:
        entry = find_round(session, project_id=project_id, number=number)
        points = _points(session, project_id, version)
        return Binary(maps.colour_by_round(session, entry=entry, points=points).tobytes())


@router.get("/map/groups")
def list_groups(
    project_id: PathId,
    kind: GroupKind,
    server: CurrentServer,
    version: Version = None,
    cursor: Cursor = "",
    limit: Limit = 50,
) -> Page[Group]:
    """Clusters, lone images or near-duplicates, the largest group first."""
    with server.database.snapshot() as session:
        points, start = _points(session, project_id, version), int(cursor or 0)
        return maps.list_groups(
            session, project_id=project_id, points=points, kind=kind, start=start, limit=limit
        )


@router.post("/images")
def look_up_images(project_id: PathId, body: ImageKeys, server: CurrentServer) -> list[ImageOut]:
    """The names, photos and statuses behind points of the map."""
    with server.database.read() as session:
        load_setup(session, project_id=project_id)
        keys = [(key.frame_id, key.camera) for key in body.images]
        return describe_images(session, project_id=project_id, keys=keys)


@router.post("/search")
def search(project_id: PathId, body: Search, server: CurrentServer) -> Found:
    """The frames most like a `text`, or most `like` an image."""
    return search_images(server.database, project_id=project_id, search=body)


def _points(session: Session, project_id: int, version: str | None) -> Points:
    return Points.unpack(maps.packed_points(session, project_id=project_id, version=version))
