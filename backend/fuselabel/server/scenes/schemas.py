from typing import Annotated, Literal

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from fuselabel.server.examples import example
from fuselabel.server.fields import Id, Number, StrictModel
from fuselabel.server.frames.models import FrameStatus
from fuselabel.server.frames.rig import Camera
from fuselabel.server.labelling.schemas import Labelled, Track
from fuselabel.worker_protocol import MAX_COORDINATE

LaneSource = Literal["checked", "draft", "interpolated", "rejected"]
SIZE_LAYOUTS = {4: "[width, height]", 7: "[length, width, height]"}


class SceneOut(TypedDict):
    name: str
    frame_ids: Annotated[list[int], Field(description="In order")]
    statuses: Annotated[list[FrameStatus], Field(description="One for each frame")]


class PlayedBox(TypedDict):
    class_id: int
    box: list[float]
    track: int | None


class PlayedFrame(TypedDict):
    id: int
    name: str
    status: FrameStatus
    timestamp: float | None
    media: str
    width: int | None
    height: int | None
    cameras: list[Camera]
    boxes: Annotated[
        list[PlayedBox], Field(description="Your draft, else the last revision, else as fused")
    ]


class TrackOut(TypedDict):
    track: int
    class_id: Annotated[int, Field(description="The one that it has most often")]
    frame_count: int


class LaneEntry(TypedDict):
    frame_id: int
    source: LaneSource
    keyframe: bool


class NewTrack(BaseModel):
    track: int


class Merge(StrictModel):
    """The track takes another's number. The two may not share a frame."""

    kind: Literal["merge"]
    track: Track
    into: Track


class Split(StrictModel):
    """From this frame on, the track has a new number."""

    kind: Literal["split"]
    track: Track


class Relabel(StrictModel, Labelled):
    kind: Literal["class"]
    track: Track


class Resize(StrictModel):
    """Rectangles keep their centre, and cuboids the centre of their base."""

    kind: Literal["size"]
    track: Track
    size: list[Annotated[Number, Field(ge=0.001, le=MAX_COORDINATE)]] = Field(
        max_length=3, description="[width, height], or [length, width, height]"
    )


class Interpolate(StrictModel):
    """Fill in the track between its keyframes. Its first and last boxes count as keyframes."""

    kind: Literal["interpolate"]
    track: Track
    keep_checked: bool = Field(
        True, description="Leave checked frames alone, and go through their boxes too"
    )


TrackEdit = Merge | Split | Relabel | Resize | Interpolate


class EditRequest(StrictModel):
    model_config = example(base_revision=1, edit={"kind": "merge", "track": 7, "into": 3})

    base_revision: Id = Field(description="Of the frame in the address")
    edit: TrackEdit = Field(discriminator="kind")


class ConfirmedEdit(EditRequest):
    model_config = example(base_revision=0, edit={"kind": "interpolate", "track": 3})

    confirmation: str | None = Field(
        None, max_length=64, description="From the preview. Needed to change checked frames"
    )


class EditCounts(BaseModel):
    checked_frames: int = Field(description="Each gets a new revision")
    unchecked_frames: int = Field(description="These stay unchecked")
    other_drafts: int = Field(description="Other people's drafts of those frames, left as they are")


class EditPreview(EditCounts):
    confirmation: str


class EditDone(EditCounts):
    track: int = Field(description="The number that the track has on this frame now")
