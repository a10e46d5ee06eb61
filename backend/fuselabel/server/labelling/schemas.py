from typing import Annotated, NotRequired
from uuid import UUID

from pydantic import BaseModel, Field, StrictBool, StringConstraints
from typing_extensions import TypedDict

from fuselabel.server.examples import example
from fuselabel.server.fields import MAX_BIG_ID, MAX_OBJECTS, Box, Id, Name, Number, StrictModel
from fuselabel.server.frames.models import FrameStatus
from fuselabel.server.frames.rig import Camera
from fuselabel.server.labelling.models import EditedObject, Origin
from fuselabel.server.review.models import Comment, Verdict

# The largest integer that JavaScript holds exactly.
MAX_TRACK = 2**53 - 1
Track = Annotated[int, Field(ge=0, le=MAX_TRACK)]
ActiveSeconds = Annotated[
    Number | None,
    Field(ge=0, le=10**7, description="How long the person worked on it, without pauses"),
]
AttributeValue = (
    StrictBool
    | Annotated[int, Field(strict=True, ge=-MAX_BIG_ID, le=MAX_BIG_ID)]
    | Number
    | Annotated[str, StringConstraints(max_length=2000)]
)


class Labelled(BaseModel):
    label: Name | None = Field(None, description="The class's name; `class_id` may stand for it")
    class_id: Id | None = None


class ObjectIn(Labelled):
    """Other fields are ignored, so that an object can be sent back as it was received."""

    id: UUID
    box: Box
    ignore: bool = Field(False, description="A region where nothing is labelled or learned")
    attributes: dict[Name, AttributeValue] = Field({}, max_length=100)
    confirmed: bool = Field(False, description="Someone looked at this box and found it right")
    track: Track | None = Field(
        None, description="The same on each frame of a scene. Left out, the server finds it"
    )
    keyframe: bool | None = Field(
        None, description="Interpolation keeps this box. Left out: whether it was moved or drawn"
    )


EXAMPLE_OBJECTS = [
    {"id": "0b9d6c1e-5a52-4c0e-9d0b-7f3a2c8e4d11", "label": "car", "box": [40, 300, 180, 400]}
]


class Save(StrictModel):
    base_revision: Id
    objects: list[ObjectIn] = Field(max_length=MAX_OBJECTS)


class SeenDraft(StrictModel):
    base_version: Id | None = Field(
        None, description="As for a draft. If given, a draft from another tab is not thrown away"
    )
    writer: UUID | None = None


class Submission(Save, SeenDraft):
    model_config = example(base_revision=0, objects=EXAMPLE_OBJECTS)

    active_seconds: ActiveSeconds = None
    looked_at: list[UUID] | None = Field(
        None,
        max_length=MAX_OBJECTS,
        description="The objects that were inspected one by one. Left out: those `confirmed`",
    )


class DraftIn(Save):
    model_config = example(
        base_revision=0,
        objects=EXAMPLE_OBJECTS,
        base_version=0,
        writer="6f1c2a90-3b7e-4d55-8a21-c4e9b0d7f362",
        sequence=1,
    )

    base_version: Id = Field(description="The version of the draft that this one builds on, or 0")
    writer: UUID = Field(description="One per tab; a writer may always replace its own draft")
    sequence: int = Field(ge=0, le=MAX_BIG_ID, description="Rises with each of the writer's saves")


class Submitted(BaseModel):
    revision: int


class DraftSaved(BaseModel):
    version: int


class Source(TypedDict):
    detector_id: int
    class_id: int
    score: float
    box: list[float]


class Alternative(TypedDict):
    class_id: int
    probability: float


class Evidence(TypedDict):
    flags: list[str]
    confidence: float | None
    alternatives: list[Alternative]
    sources: list[Source]


class ProposedObject(Evidence):
    id: str
    class_id: int
    box: list[float]
    track: NotRequired[int | None]
    origin: NotRequired[Origin]
    """Only if it is carried or interpolated."""
    attributes: NotRequired[dict[str, bool | int | float | str]]


class DraftObject(EditedObject):
    label: str | None


class TaskObject(DraftObject, Evidence):
    origin: Origin


class DraftOut(TypedDict):
    base_revision: int
    version: int
    objects: list[DraftObject]


class TaskFrame(TypedDict):
    id: int
    project_id: int
    name: str
    scene: str | None
    revision: int
    status: FrameStatus
    media: str
    width: int | None
    height: int | None
    cameras: list[Camera]
    error: str | None
    held_by: Annotated[str | None, Field(description="Someone else who is working on the frame")]
    previous_id: int | None
    next_id: int | None
    approved: Annotated[bool, Field(description="A reviewer has passed its latest revision")]
    assigned_to: Annotated[int | None, Field(description="A user's id")]
    blind: Annotated[bool, Field(description="It is to be labelled with no proposals")]


class Person(TypedDict):
    id: int
    name: str


class ReviewOut(TypedDict):
    revision: Annotated[int, Field(description="The one judged. A fix is the one after it")]
    verdict: Verdict
    reviewer: Person
    created_at: Annotated[float, Field(description="Seconds since 1970")]
    comments: list[Comment]


class Task(TypedDict):
    frame: TaskFrame
    objects: Annotated[list[TaskObject], Field(description="The last revision, else the proposal")]
    candidates: Annotated[list[TaskObject], Field(description="What fusion chose not to show")]
    draft: DraftOut | None
    rejections: Annotated[list[ReviewOut], Field(description="Why it came back, if it is rejected")]
    upcoming_media: Annotated[str | None, Field(description="Worth fetching ahead")]
    upcoming_photos: Annotated[list[str], Field(description="That frame's cameras' media")]
