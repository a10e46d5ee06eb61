import json
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from typing_extensions import TypedDict

from fuselabel.errors import describe
from fuselabel.server.fields import (
    MAX_DETECTIONS,
    MAX_FRAMES_PER_PUSH,
    Box,
    FrameName,
    Id,
    Number,
    StrictModel,
    UploadedMedia,
)
from fuselabel.server.frames.models import FrameStatus
from fuselabel.server.frames.pushed_rig import Cameras, Pose, Sweeps

MAX_METADATA_BYTES = 2**16


class PushedDetection(TypedDict):
    label: str
    box: Box
    score: Annotated[Number, Field(description="On any scale, logits included")]
    camera: NotRequired[Annotated[str, Field(description="For a detector that is `on_cameras`")]]
    distribution: NotRequired[
        Annotated[
            dict[str, Annotated[Number, Field(ge=0, le=1)]],
            Field(description="Probabilities by class name; classes left out have none"),
        ]
    ]


def _storable(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_METADATA_BYTES:,} bytes")
    return metadata


class PushedFrame(StrictModel):
    name: FrameName
    media: UploadedMedia
    scene: FrameName | None = None
    index: Id | None = None
    timestamp: Number | None = Field(None, description="In seconds")
    cameras: Cameras | None = Field(None, description="A scan's calibrated photos")
    ego_pose: Pose | None = Field(None, description="world_from_lidar: 4 × 4, by rows")
    sweeps: Sweeps | None = Field(None, description="Earlier scans, for models that take them")
    metadata: Annotated[dict[str, JsonValue], AfterValidator(_storable)] | None = None
    detections: (
        dict[str, Annotated[list[PushedDetection], Field(max_length=MAX_DETECTIONS)]] | None
    ) = Field(None, description="By detector name. Left out: did not run. Empty: found nothing")


@dataclass(frozen=True)
class FrameError:
    name: str
    message: str


def _or_error(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError as error:
        name = value.get("name", "") if isinstance(value, dict) else ""
        readable_name = str(name)[:600].encode(errors="replace").decode()
        return FrameError(readable_name, describe(error.errors()))


class Push(StrictModel):
    """A frame that does not validate becomes a FrameError, so that the rest are kept."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "frames": [
                        {
                            "name": "drive-1/000.jpg",
                            "media": "0123456789abcdef" * 4,
                            "scene": "drive-1",
                            "index": 0,
                            "detections": {
                                "mine": [{"label": "car", "box": [10, 20, 110, 80], "score": 0.9}]
                            },
                        }
                    ]
                }
            ]
        }
    )

    frames: list[Annotated[PushedFrame, WrapValidator(_or_error)]] = Field(
        max_length=MAX_FRAMES_PER_PUSH
    )


class PushResult(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    created: int = 0
    unchanged: int = 0
    updated: int = Field(
        default=0, description="Frames that gained a detector's boxes, cameras or a pose"
    )
    errors: list[FrameError] = []

    def add(self, other: "PushResult") -> None:
        self.created += other.created
        self.unchanged += other.unchanged
        self.updated += other.updated
        self.errors += other.errors


class FrameCounts(BaseModel):
    detecting: int
    todo: int
    started: int
    skipped: int
    done: int
    approved: int = Field(description="Those of `done` that a reviewer accepted or fixed")
    rejected: int
    total: int


class PreviewBox(TypedDict):
    class_id: int
    box: list[float]
    flagged: bool


class FrameSummary(TypedDict):
    id: int
    name: str
    status: FrameStatus
    revision: int
    media: str
    width: int | None
    height: int | None
    bounds: Annotated[
        list[float] | None, Field(description="What a scan's thumbnail covers: x1, y1, x2, y2")
    ]
    scene: str | None
    index: int | None
    error: str | None
    approved: bool
    assigned_to: Annotated[int | None, Field(description="A member's id")]
    object_count: Annotated[int | None, Field(description="Null until the frame has been fused")]
    flagged_count: int
    boxes: NotRequired[list[PreviewBox]]


class FrameQuery(BaseModel):
    status: FrameStatus | None = None
    flagged: bool = Field(False, description="Only frames with flagged boxes")
    failed: bool = Field(False, description="Only frames on which a detector failed")
    approved: bool | None = Field(None, description="Submitted frames that are, or are not")
    assigned_to: Id | None = Field(None, description="Only frames assigned to this member")
    search: FrameName | None = Field(None, description="Only frames whose name contains this")
    scene: FrameName | None = None
    boxes: bool = Field(False, description="Include each frame's boxes, for drawing thumbnails")
    cursor: str = Field("", pattern=r"^[0-9]{0,18}$", description="A page's `next_cursor`")
    limit: int = Field(100, ge=1, le=1000)
