from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from fuselabel.fusion import FusionSettings
from fuselabel.server.accounts.caller import Role
from fuselabel.server.detectors.schemas import DetectorOut, NewDetector
from fuselabel.server.examples import example
from fuselabel.server.fields import MAX_DETECTORS, ClassNames, Name, StrictModel, check_distinct
from fuselabel.server.frames.schemas import FrameCounts
from fuselabel.server.media.models import Kind

POST_VALIDATION = "Show each box that is one vote short, enlarged, to the models that missed it"
BLIND_SHARE = "The share of frames that are served with no proposals"
Color = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
MAX_GUIDELINES = 20_000


def _plain_text(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain NUL")
    return text.replace("\r\n", "\n").strip()


Guidelines = Annotated[
    str,
    Field(max_length=MAX_GUIDELINES, description="Plain text, which the editor shows"),
    AfterValidator(_plain_text),
]


class Attribute(StrictModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    name: Name
    kind: Literal["boolean", "choice", "text"] = "boolean"
    options: Annotated[list[Name], Field(max_length=200), AfterValidator(check_distinct)] = []

    @model_validator(mode="after")
    def _choices_have_options(self) -> Self:
        if self.kind == "choice" and not self.options:
            raise ValueError(f"the choice {self.name!r} needs options")
        return self


def _distinct_attributes(attributes: list[Attribute]) -> list[Attribute]:
    check_distinct([attribute.name for attribute in attributes])
    return attributes


Attributes = Annotated[list[Attribute], Field(max_length=50), AfterValidator(_distinct_attributes)]


class NewClass(StrictModel):
    model_config = example(name="cyclist", color="#4dabf7")

    name: Name
    color: Color | None = None
    attributes: Attributes | None = Field(None, description="By default, `occluded`")


class ClassChange(StrictModel):
    model_config = example(name="rider", archived=False)

    name: Name | None = None
    color: Color | None = None
    attributes: Attributes | None = None
    archived: bool | None = None


class ClassOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    color: str
    archived: bool
    attributes: list[Attribute]


class NewProject(StrictModel):
    model_config = example(
        name="Streets",
        kind="image",
        classes=["car", "person"],
        detectors=[{"name": "ours", "kind": "external", "classes": ["car", "person"]}],
    )

    name: Name
    kind: Kind = "image"
    classes: ClassNames = Field([], description="With none, the project takes its detectors'")
    detectors: list[NewDetector] | None = Field(
        None, max_length=MAX_DETECTORS, description="Left out: the default bank. Empty: none"
    )
    fusion: FusionSettings = FusionSettings()
    post_validation: bool = Field(False, description=POST_VALIDATION)
    guidelines: Guidelines = ""


class ProjectChange(StrictModel):
    model_config = example(guidelines="Box the whole car, mirrors included.")

    name: Name | None = None
    fusion: FusionSettings | None = Field(None, description="Settings left out keep their value")
    post_validation: bool | None = Field(None, description=POST_VALIDATION)
    guidelines: Guidelines | None = None
    blind_share: float | None = Field(None, ge=0, le=0.5, description=BLIND_SHARE)


class ProjectOut(BaseModel):
    id: int
    name: str
    kind: Kind
    classes: list[ClassOut]
    detectors: list[DetectorOut]
    fusion: FusionSettings
    post_validation: bool
    guidelines: str
    blind_share: float = Field(description=BLIND_SHARE)
    role: Role = Field(description="The caller's")


class ProjectSummary(BaseModel):
    id: int
    name: str
    kind: Kind
    created_at: float
    frames: FrameCounts
    cover_media: str | None
    role: Role = Field(description="The caller's")
