from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fuselabel.server.examples import example
from fuselabel.server.explore.schemas import Threshold
from fuselabel.server.fields import MAX_BIG_ID, MAX_ID, ClassNames, Id, Name, Number, StrictModel
from fuselabel.server.rounds.models import RoundState

MAX_CHOSEN_FRAMES = 250_000
MAX_CLASSES_PER_IMAGE = 10

Strategy = Literal["default", "open-world", "closed-world", "random"]
Unit = Literal["frames", "scenes"]


class RoundSettings(StrictModel):
    strategy: Strategy = "default"
    unit: Unit = "frames"
    count: Annotated[int, Field(ge=1, le=MAX_ID, strict=True)] | None = None
    percent: Annotated[Number, Field(gt=0, le=100)] | None = Field(
        None, description="Of all the project's frames or scenes, rounded up"
    )
    seed: Id = 0
    threshold: Threshold | None = Field(None, description="Null takes it from the data")
    leave_out: ClassNames = Field([], description="Classes that closed-world mining passes over")
    classes_per_image: int = Field(1, ge=1, le=MAX_CLASSES_PER_IMAGE)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.count is None) == (self.percent is None):
            raise ValueError("give either count or percent")
        if self.strategy != "closed-world" and (self.leave_out or self.classes_per_image > 1):
            raise ValueError("leave_out and classes_per_image belong to the strategy closed-world")
        if self.threshold is not None and self.strategy not in ("open-world", "closed-world"):
            raise ValueError("threshold belongs to the strategies open-world and closed-world")
        return self


class NewRound(RoundSettings):
    model_config = example(name="First tenth", strategy="default", percent=10)

    name: Name | None = None


class ChosenFrames(StrictModel):
    model_config = example(frame_ids=[12, 40, 41], name="Night")

    frame_ids: list[Annotated[int, Field(ge=0, le=MAX_BIG_ID)]] = Field(
        min_length=1, max_length=MAX_CHOSEN_FRAMES
    )
    unit: Unit = Field("frames", description="With `scenes`, each frame brings its whole scene")
    name: Name | None = None
    first: bool = Field(False, description="Ahead of earlier rounds, instead of after them")


class Outcome(BaseModel):
    """What a round was computed from."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    unit: Unit
    used: list[str] = Field([], description="The evidence that the picks rest on")
    notes: list[str] = []
    threshold: float | None = None
    embedder: str | None = None
    balance_of: Literal["detections", "text"] | None = Field(
        None, description="Whether the balance counts fused boxes, or images by their nearest text"
    )
    balance: list[tuple[int, int, float]] = Field([], exclude=True)
    """The class id, its count in the picks, and its expected count in a random pick."""


class RoundOut(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    number: int
    name: str | None
    state: RoundState
    message: str | None = Field(description="The step that is being computed, or why it failed")
    settings: RoundSettings | None = Field(description="Null where a person chose the frames")
    outcome: Outcome | None
    created_at: float
    frames: int = 0
    scenes: int = 0
    loose_frames: int = Field(0, description="Those that belong to no scene")
    submitted: int = 0


class ClassBalance(BaseModel):
    class_id: int
    picked: int
    random: float = Field(description="The mean over random picks of as many frames")
    labelled: int = Field(description="Objects in the round's submitted frames")


class SelectionChange(StrictModel):
    model_config = example(detect_selected_only=True)

    detect_selected_only: bool


class SelectionOut(BaseModel):
    frames: int
    scenes: int
    frames_left: int = Field(description="Neither begun, labelled, skipped nor picked")
    scenes_left: int
    detect_selected_only: bool
