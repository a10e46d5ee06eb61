from typing import Literal

from pydantic import BaseModel, Field

from fuselabel.server.fields import Page
from fuselabel.server.pruning.schemas import PrunePrompt


class ConfusionCell(BaseModel):
    true: int | None = Field(description="A class id; null where there was no object")
    predicted: int | None = Field(description="A class id; null where the detector missed it")
    count: int


class ClassRates(BaseModel):
    """From the confusion matrix, so over every box above the detector's lowest score."""

    class_id: int
    precision: float | None = Field(description="Null if the detector never named this class")
    recall: float | None = Field(description="Null if it met no such object")


class DetectorInsight(BaseModel):
    id: int
    name: str
    confusion: list[ConfusionCell] = Field(description="Cells left out are zero")
    classes: list[ClassRates]


class PairInsight(BaseModel):
    """True objects, by which of two detectors found and named them rightly."""

    first: int
    second: int
    both: int
    only_first: int
    only_second: int
    neither: int
    disagreement: float


class AgreementBar(BaseModel):
    detectors_right: int
    objects: int


class TruthCount(BaseModel):
    class_id: int | None = Field(description="Null where there was no object")
    count: int


class BksRow(BaseModel):
    votes: list[int | Literal["missed", "abstained", "not_run"]] = Field(
        description="What each of `detectors` said, in their order"
    )
    truths: list[TruthCount] = Field(description="What it turned out to be, commonest first")


class BksPage(Page[BksRow]):
    total: int = Field(description="Rows that pass the filters")


class Insights(BaseModel):
    frames: int = Field(description="Checked frames")
    objects: int
    model_frames: int = Field(description="Frames behind the fitted model; 0 while there is none")
    detectors: list[DetectorInsight]
    diversity: list[PairInsight]
    mean_disagreement: float
    agreement: list[AgreementBar]
    bks: list[BksRow] = Field(description="The commonest rows of the table")
    bks_size: int
    prune: list[PrunePrompt] = Field(description="Detectors that add next to nothing")
