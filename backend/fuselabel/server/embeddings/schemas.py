from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fuselabel.embedder_specs import DEFAULT_EMBEDDER
from fuselabel.server.examples import example
from fuselabel.server.fields import FrameName, Number, StrictModel
from fuselabel.worker_protocol import MAX_DIMENSIONS

MAX_VECTORS_PER_PUSH = 1000
EmbeddingState = Literal["off", "loading", "running", "paused", "ready", "unavailable"]


class EmbedderChoice(StrictModel):
    model_config = example(spec=DEFAULT_EMBEDDER)

    spec: FrameName = Field(
        DEFAULT_EMBEDDER, description="A model, or `external` for vectors that are pushed"
    )


class PushedVector(StrictModel):
    media: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    vector: Annotated[list[Number], Field(min_length=1, max_length=MAX_DIMENSIONS)]


class PushedVectors(StrictModel):
    model_config = example(vectors=[{"media": "0123456789abcdef" * 4, "vector": [0.6, 0, -0.8]}])

    vectors: Annotated[list[PushedVector], Field(min_length=1, max_length=MAX_VECTORS_PER_PUSH)]


class SuggestedEmbedder(BaseModel):
    spec: str
    description: str


class EmbeddingFailure(BaseModel):
    frame: str
    error: str


class EmbedderOut(BaseModel):
    state: EmbeddingState
    spec: str | None
    error: str | None = Field(description="Why the model is unavailable")
    suggestions: list[SuggestedEmbedder] = Field(
        description="Other embedders to pick, the best first"
    )
    dimensions: int | None
    no_text_reason: str | None = Field(description="Null if texts can be embedded")
    photos: int = Field(description="Distinct photos that have a vector")
    frames: int = Field(description="All the project's frames")
    frames_waiting: int
    frames_failed: int
    failures: list[EmbeddingFailure] = Field(description="The first few")
    stalled: bool = Field(description="Whether work waits and no model worker is alive")
    stamp: str = Field(description="Changes whenever the pool of vectors does")
