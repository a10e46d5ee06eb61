"""A project's fusion settings."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Method = Literal["learned", "vote"]
Combiner = Literal["majority", "naive_bayes", "bks", "decision_templates", "weighted_average"]
FlagRule = Literal["threshold", "margin", "entropy"]


class FusionSettings(BaseModel):
    """How detections become a proposal."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Method = Field(
        default="learned",
        description="Learned fusion weighs every raw box by past corrections. "
        "The vote keeps what a majority of detectors found.",
    )
    flagged_share: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="Learned fusion: the largest share of boxes to flag, over many frames.",
    )
    missed_seconds: float = Field(
        default=7.0, gt=0, le=600, description="Seconds to draw a missed box."
    )
    loose_seconds: float = Field(
        default=4.0, ge=0, le=600, description="Seconds to fix a badly placed box."
    )
    wrong_class_seconds: float = Field(
        default=2.5, ge=0, le=600, description="Seconds to change a box's class."
    )
    false_seconds: float = Field(
        default=2.0, gt=0, le=600, description="Seconds to delete a false alarm."
    )
    combiner: Combiner = Field(
        default="bks", description="Vote: how the detectors' labels become one class."
    )
    flag_rule: FlagRule = Field(
        default="margin", description="Vote: which test of the class distribution raises a flag."
    )
    flag_threshold: float = Field(
        default=0.7,
        ge=0,
        le=1,
        description="Threshold rule: flag when the top class is less probable than this.",
    )
    flag_margin: float = Field(
        default=0.15,
        ge=0,
        le=1,
        description="Margin rule: flag when the top two classes are within this of each other.",
    )
    flag_entropy: float = Field(
        default=0.8,
        ge=0,
        le=20,
        description="Entropy rule: flag when the entropy is above this many bits.",
    )
