from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fuselabel.server.detectors.models import DetectorStatus
from fuselabel.server.examples import example
from fuselabel.server.fields import ClassNames, FrameName, Id, Name, Number, StrictModel

DetectorKind = Literal["external", "model", "classifier"]
MIN_SCORE_MEANING = "Boxes that score less take no part in the vote or the matrices"
ON_CAMERAS_MEANING = (
    "In a lidar project: it finds rectangles in the photos, which are evidence and never vote"
)


class NewDetector(StrictModel):
    model_config = example(name="nightly", kind="external", classes=["car", "person"])

    name: Name | None = Field(None, description="A model's defaults to its short name")
    kind: DetectorKind = Field(
        description="An external detector's boxes are pushed; a classifier names drawn boxes"
    )
    spec: FrameName | None = Field(None, examples=["hf:facebook/detr-resnet-50"])
    classes: ClassNames | None = Field(
        None, description="The classes an external detector knows; by default the project's"
    )
    min_score: Number | None = Field(None, description=MIN_SCORE_MEANING)
    on_cameras: bool = Field(False, description=f"{ON_CAMERAS_MEANING}. A model's spec decides it")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "external" and (self.name is None or self.spec):
            raise ValueError("an external detector needs a name, and takes no spec")
        if self.kind != "external" and (self.spec is None or self.classes):
            raise ValueError(f"a {self.kind} needs a spec, and brings its own classes")
        return self


class DetectorChange(StrictModel):
    model_config = example(archived=False)

    name: Name | None = Field(None, description="Pushes name an external detector by it")
    archived: bool | None = Field(None, description="False restores it, also if it was pruned")
    add_classes: ClassNames | None = Field(None, description="More for an external detector")
    min_score: Number | None = Field(None, description=f"{MIN_SCORE_MEANING}; null keeps all")
    class_map: list[Id | None] | None = Field(
        None, description="For each of the detector's classes, a project class id or null"
    )


class DetectorOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    kind: DetectorKind
    spec: str | None
    version: str | None
    status: DetectorStatus
    error: str | None
    classes: list[str]
    class_map: list[int | None]
    uses_prompts: bool
    on_cameras: bool = Field(description=ON_CAMERAS_MEANING)
    min_score: float | None
