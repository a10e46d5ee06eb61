from typing import Annotated, Any

from pydantic import BaseModel, Field

from fuselabel.formats.video import DEFAULT_RATE, MAX_RATE
from fuselabel.server.examples import example
from fuselabel.server.fields import MAX_FRAMES_PER_PUSH, FrameName, Name, StrictModel, UploadedMedia
from fuselabel.server.frames.schemas import PushResult

Rate = Annotated[float, Field(gt=0, le=MAX_RATE, description="Frames a second, from a video")]
SOME_ID = "0123456789abcdef" * 4


class Video(StrictModel):
    digest: UploadedMedia = Field(description="The file's SHA-256")
    name: FrameName = Field(description="The name that it is pushed under")
    rate: Rate


class FileQuestion(StrictModel):
    model_config = example(media=[SOME_ID], names=["drive-1/000.jpg"])

    media: list[UploadedMedia] = Field(
        [], max_length=MAX_FRAMES_PER_PUSH, description="Files' SHA-256, which is their media id"
    )
    names: list[FrameName] = Field([], max_length=MAX_FRAMES_PER_PUSH, description="Frames' names")
    videos: list[Video] = Field([], max_length=MAX_FRAMES_PER_PUSH, description="Videos to push")


class KnownFiles(BaseModel):
    media: list[str] = Field(description="Those that you can push without uploading them")
    frames: dict[str, str] = Field(description="For each name that is taken, the frame's media id")
    videos: list[Video] = Field(description="Those that have been read to their end")


class BundledFile(BaseModel):
    id: str | None = Field(description="The SHA-256 of the bytes, if the file is stored")
    error: str | None = Field(description="Why it was refused, if it was")


class StoredBundle(BaseModel):
    files: list[BundledFile] = Field(description="One for each file, in the order sent")


class LateDetections(StrictModel):
    model_config = example(
        frames=[
            {
                "name": "drive-1/000.jpg",
                "detections": {"mine": [{"label": "car", "box": [10, 20, 110, 80], "score": 0.9}]},
            }
        ]
    )

    frames: list[dict[str, Any]] = Field(
        max_length=MAX_FRAMES_PER_PUSH,
        description="Each has the `name` of an existing frame, and `detections` as in a push",
    )


class BatchOptions(StrictModel):
    prefix: FrameName | None = Field(None, description="Goes before each file's name, as `day-2/`")
    scene: FrameName | None = Field(None, description="The photos or scans make this scene")
    detector: Name | None = Field(None, description="Whose results the `detections` parts hold")
    rate: Rate = DEFAULT_RATE


class BatchResult(PushResult):
    detected: int = Field(0, description="Frames that got boxes from a `detections` part")
    notes: list[str] = Field([], description="What could not be kept, and what was added")
