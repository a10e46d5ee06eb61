from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from fuselabel.formats.catalogue import WRITERS
from fuselabel.server.fields import FrameName, Id, Name, StrictModel

Split = Literal["train", "val", "test"]
Share = Annotated[float, Field(ge=0, lt=1)]
MOST_CHOICES = 200


class ExportOptions(StrictModel):
    """A frame must meet every filter, and any one of a filter's values."""

    format: Name | None = Field(None, description=f"One of {', '.join(WRITERS)}")
    media: bool = Field(False, description="Include the scans and photos")
    provenance: bool = Field(
        False, description="Give each object's origin, who made it and when, and its detectors"
    )
    approved: bool = Field(False, description="Only frames that a reviewer has approved")
    scenes: list[FrameName] = Field([], max_length=MOST_CHOICES, description="Only these scenes")
    names: list[FrameName] = Field(
        [], max_length=MOST_CHOICES, description="Only frames named so; `*` stands for any text"
    )
    classes: list[Name] = Field(
        [], max_length=MOST_CHOICES, description="Only these classes' objects; no frame is dropped"
    )
    since: datetime | None = Field(
        None,
        description="Only frames submitted, or with `approved` also approved, at this time or "
        "later. ISO 8601; UTC unless it has an offset",
    )
    rounds: list[Id] = Field([], max_length=MOST_CHOICES, description="Only these rounds' picks")
    annotators: list[Name] = Field(
        [], max_length=MOST_CHOICES, description="Only frames that these people submitted last"
    )
    val: Share = Field(0, description="The share of scenes for validation")
    test: Share = Field(0, description="The share of scenes for testing")
    subset: Split | None = Field(None, description="Only this part of the split")

    @model_validator(mode="after")
    def _split_makes_sense(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test must add up to less than 1")
        if self.subset and self.subset not in self.splits:
            raise ValueError(f"subset: give the shares `val` or `test` that make {self.subset}")
        return self

    @property
    def splits(self) -> list[Split]:
        shares: dict[Split, float] = {
            "train": self.val + self.test,
            "val": self.val,
            "test": self.test,
        }
        return [name for name, share in shares.items() if share]


class DownloadOptions(ExportOptions):
    report: bool = Field(
        False,
        description="For clients: a line break and the export's report, as JSON, follow the file. "
        "They show that it is whole, and must be cut off. A failure gives `detail` instead",
    )


class ReportOptions(ExportOptions):
    notes: bool = Field(True, description="False only counts the frames, which is much quicker")


class ExportReport(BaseModel):
    frames: int = Field(description="How many the export holds")
    splits: dict[str, int] = Field(description="The frames of each part of the split")
    notes: list[str] = Field(description="What was left out or changed")


class ExportFormat(BaseModel):
    name: str = Field(description="For an export's `format`")
    title: str = Field(description="As shown to people")
    caveats: Sequence[str] = Field(description="What the format leaves out or changes")
