from typing import Literal

from pydantic import BaseModel, Field

from fuselabel.server.examples import example
from fuselabel.server.fields import StrictModel

CHANGE_MEANING = "As a share of the whole bank's correction time: 0.02 is 2% more work"


class EffortChange(BaseModel):
    """How correction time would change without a detector, and a 95% interval."""

    estimate: float = Field(description=CHANGE_MEANING)
    low: float = Field(description="The interval's lower end")
    high: float = Field(description="The interval's upper end")


class Twin(BaseModel):
    """The detector that finds most nearly the same objects."""

    detector_id: int = Field(description="Its id")
    detector: str = Field(description="Its name")
    exact: bool = Field(description="Whether the two gave the same boxes on every frame")
    disagreement: float = Field(description="The share of objects that just one of the two found")


class ClassFinds(BaseModel):
    label: str = Field(description="The class's name")
    objects: int = Field(description="Checked objects of this class in the sample")
    only_it: int = Field(description="Those that it found, and no detector that would stay")


class Standing(BaseModel):
    """What one detector adds to its bank, on a sample of the latest checked frames."""

    detector_id: int = Field(description="The detector's id")
    detector: str = Field(description="The detector's name")
    frames: int = Field(description="Checked frames in the sample")
    objects: int = Field(description="Checked objects in the sample")
    twin: Twin | None = Field(description="Null if no detector is much like it")
    only_it_found: list[ClassFinds] = Field(description="Classes with none are left out")
    effort_change: EffortChange | None = Field(
        description="Null for an exact twin, and where it could not be estimated"
    )
    seconds_per_frame: float | None = Field(
        description="The compute that pruning saves; null for an external detector"
    )
    compute_share: float | None = Field(description="Its share of the time of the bank's models")


class PrunePrompt(Standing):
    along_with: list[str] = Field(description="Suggested too, and gone as well in `effort_change`")
    reason: str = Field(description="The evidence, in a sentence or two")
    state: Literal["open", "snoozed", "dismissed"] = Field(description="The lead's answer so far")
    snoozed_until: float | None = Field(description="Seconds since 1970")


class Member(Standing):
    sole_source_of: list[str] = Field(description="Classes for whose sake it is never suggested")


class RecentPair(BaseModel):
    """The sample's objects, by which of two detectors found and named them rightly."""

    first: int = Field(description="A detector's id")
    second: int = Field(description="Another detector's id")
    both: int = Field(description="Found by both")
    only_first: int = Field(description="Found by the first and not the second")
    only_second: int = Field(description="Found by the second and not the first")
    neither: int = Field(description="Found by neither")
    disagreement: float = Field(description="The share that just one of the two found")


class Pruning(BaseModel):
    prompts: list[PrunePrompt] = Field(description="Snoozed and dismissed ones too")
    detectors: list[Member] = Field(description="As of the last estimate; empty before the first")
    diversity: list[RecentPair] = Field(description="On the last estimate's sample")
    tolerance: float = Field(description=f"The most that counts as nothing. {CHANGE_MEANING}")
    frames_to_next_estimate: int | None = Field(
        description="Submissions until the next estimate; null for a bank of fewer than two"
    )


class Answer(StrictModel):
    model_config = example(action="snooze", days=7)

    action: Literal["prune", "snooze", "dismiss", "reopen"] = Field(
        description="`prune` archives the detector; `reopen` takes back a snooze or a dismissal"
    )
    days: float = Field(7, gt=0, le=365, description="How long a snooze lasts")
