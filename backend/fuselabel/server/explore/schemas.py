from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fuselabel.server.embeddings.texts import MAX_TEXT_LENGTH
from fuselabel.server.examples import example
from fuselabel.server.fields import MAX_BIG_ID, Id, Number, StrictModel
from fuselabel.server.frames.models import FrameStatus

MAX_IMAGES = 1000

Threshold = Annotated[Number, Field(ge=0, le=2, description="A cosine distance")]
GroupKind = Literal["clusters", "lone", "duplicates"]
ColourBy = Literal["status", "class"]


class ImageKey(StrictModel):
    frame_id: int = Field(ge=0, le=MAX_BIG_ID)
    camera: Id = Field(0, description="The index in a lidar frame's cameras")


class ImageKeys(StrictModel):
    model_config = example(images=[{"frame_id": 12, "camera": 0}])

    images: list[ImageKey] = Field(max_length=MAX_IMAGES)


class ImageOut(BaseModel):
    frame_id: int
    camera: int
    camera_name: str | None
    name: str = Field(description="The frame's")
    scene: str | None
    media: str | None = Field(description="Null for a scan without cameras")
    status: FrameStatus
    queued: bool = Field(description="Whether an applied round holds the frame")
    similarity: float | None = Field(None, description="The cosine, in the results of a search")


class Search(StrictModel):
    model_config = example(text="a cyclist at night", limit=20)

    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] | None = None
    like: ImageKey | None = None
    limit: int = Field(100, ge=1, le=MAX_IMAGES)
    left_only: bool = Field(False, description="Only frames that a round could still pick")


class Found(BaseModel):
    items: list[ImageOut] = Field(description="Each frame's most similar image, the best first")
    pending: bool = Field(False, description="No worker has embedded the text yet; ask again")


class MapRequest(StrictModel):
    model_config = example(threshold=0.3)

    threshold: Threshold | None = Field(None, description="Null takes it from the data")


class MapSummary(BaseModel):
    version: str
    stamp: str = Field(description="The embedder's stamp when the map was drawn")
    space: str
    threshold: float
    images: int
    clusters: int = Field(description="Of two images or more")
    lone: int
    duplicates: int = Field(description="Groups of near-duplicates")


class MapOut(BaseModel):
    summary: MapSummary | None = Field(description="Null until a map of these vectors is drawn")
    wanted_threshold: float | None
    stage: str | None = Field(description="The step that is being computed, if any")
    error: str | None


class Group(BaseModel):
    id: int = Field(description="As in the map's points")
    size: int
    images: list[ImageOut] = Field(description="A few, spread evenly over the group")
