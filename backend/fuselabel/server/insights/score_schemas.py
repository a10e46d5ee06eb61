from pydantic import BaseModel, Field


class Corrections(BaseModel):
    """What it took to turn a set of boxes into the checked labels."""

    frames: int = Field(description="Checked frames on which a proposal was shown")
    objects: int = Field(description="In their latest revisions")
    correct: int = Field(description="Boxes that needed nothing")
    missed: int = Field(description="Objects that had to be drawn")
    loose: int = Field(description="Boxes that had to be moved")
    wrong_class: int = Field(description="Boxes that had to be relabelled")
    false: int = Field(description="Boxes that had to be deleted")
    seconds: float = Field(description="The corrections, each at its cost")
    effort: float | None = Field(description="That time over the time to draw every object")


class DetectorAlone(Corrections):
    """On those of the frames that it ran on, at the threshold that was best on earlier ones."""

    id: int = Field(description="The detector's")
    threshold: float | None = Field(description="The latest; null if showing nothing was best")


class EffortPoint(BaseModel):
    through: int = Field(description="Shown frames up to the end of this stretch")
    fusion: Corrections = Field(description="Within this stretch")
    detectors: dict[int, float] = Field(description="Effort within this stretch, by detector id")


class Costs(BaseModel):
    """Seconds for each correction, from the project's fusion settings."""

    missed: float
    loose: float
    wrong_class: float
    false: float


class Effort(BaseModel):
    costs: Costs
    fusion: Corrections = Field(description="The proposals as they were shown")
    detectors: list[DetectorAlone]
    over_time: list[EffortPoint] = Field(description="In the order in which frames were checked")
    hours_by_hand: float = Field(description="To draw every object of the shown frames")
    hours_saved: float = Field(description="Those hours less the corrections'; looking is free")


class ConfidenceBin(BaseModel):
    confidence: float = Field(description="The mean of the boxes in this tenth of the scale")
    boxes: int
    right: int = Field(description="Boxes that needed no correction")


class FlagCount(BaseModel):
    flag: str = Field(description="A reason, or `any`, or `none` for unflagged boxes")
    boxes: int
    right: int = Field(description="Boxes that needed no correction")


class Interval(BaseModel):
    value: float
    low: float = Field(description="Of a 95% interval that treats frames, not boxes, as the sample")
    high: float


class Arm(BaseModel):
    frames: int = Field(description="With at least one proposed box")
    boxes: int = Field(description="Proposed")
    agreement: Interval = Field(description="The share that the first submission bore out")
    seconds_per_object: float | None = Field(description="Active time, where it was measured")


class RubberStamping(BaseModel):
    seen: Arm = Field(description="Shown frames, from the periods that had blind frames too")
    unseen: Arm = Field(description="Blind frames")
    gap: Interval = Field(description="Agreement when seen, less agreement when unseen")


class Sources(BaseModel):
    """Checked frames, by how their labels began. Only the first kind is scored for effort."""

    shown: int
    blind: int
    imported: int
    unopened: int = Field(description="Submitted by a script that never asked for a proposal")


class ProgressPoint(BaseModel):
    at: float = Field(description="Seconds since 1970")
    frames: int = Field(description="Checked by then, and not rejected since")


class ClassCount(BaseModel):
    class_id: int
    objects: int


class ActiveBar(BaseModel):
    under_seconds: int | None = Field(description="And at least the bar before; null for the last")
    frames: int


class ActiveTime(BaseModel):
    """Up to each frame's first submission, where the client measured it."""

    mean_seconds: float | None
    bars: list[ActiveBar]


class Speed(BaseModel):
    id: int = Field(description="A detector that the server runs")
    seconds_per_frame: float = Field(description="The mean over checked frames")


class Scores(BaseModel):
    sources: Sources
    progress: list[ProgressPoint]
    classes: list[ClassCount] = Field(description="In checked frames, commonest first")
    active_time: ActiveTime
    effort: Effort
    calibration: list[ConfidenceBin]
    flags: list[FlagCount]
    rubber_stamping: RubberStamping | None = Field(description="Null without blind frames")
    speeds: list[Speed]


class ClassAccuracy(BaseModel):
    class_id: int
    objects: int
    ap: float = Field(description="The mean over the thresholds of IoU, or of distance")
    known: bool = Field(description="Whether any class of the detector maps to this one")


class CocoTerms(BaseModel):
    ap50: float = Field(description="mAP at IoU 0.5 alone")
    ap75: float = Field(description="mAP at IoU 0.75 alone")


class NuScenesTerms(BaseModel):
    nds: float = Field(description="(5 mAP + the sum of max(0, 1 - error)) / (5 + known errors)")
    least_nds: float = Field(description="The same over 10: the missing errors get no marks")
    translation_error: float | None = Field(description="Metres, on the ground")
    scale_error: float | None = Field(description="1 - IoU, with centres and headings aligned")
    orientation_error: float | None = Field(description="Radians")
    missing_errors: list[str] = Field(description="The terms that the labels cannot supply")


class DetectorAccuracy(BaseModel):
    id: int
    frames: int = Field(description="Of the window's, those that it ran on")
    map: float = Field(description="Over every class that has objects")
    map_of_known: float | None = Field(description="Over those of them that it knows")
    coco: CocoTerms | None = Field(description="For images")
    nuscenes: NuScenesTerms | None = Field(description="For scans")
    classes: list[ClassAccuracy]


class Accuracy(BaseModel):
    frames: int = Field(description="The window: the latest checked frames that have detections")
    boxes: int = Field(description="The detectors' boxes on them")
    complete: bool = Field(description="Whether the window holds every such frame")
    detectors: list[DetectorAccuracy]


class ScoresOut(Scores):
    accuracy: Accuracy
    current: bool = Field(description="False while changed frames wait to be scored")


class HourCount(BaseModel):
    at: int = Field(description="The start of an hour, in seconds since 1970")
    submissions: int


class PersonWork(BaseModel):
    id: int = Field(description="The user's")
    frames: int = Field(description="Different frames that they submitted")
    submissions: int
    objects: int = Field(description="In their first submission of each frame")
    active_seconds: float = Field(description="Over the submissions that were timed")
    seconds_per_submission: float | None
    rejected: int = Field(description="Times that a reviewer sent their work back")
    fixed: int = Field(description="Times that a reviewer mended it")
    hours: list[HourCount] = Field(description="In the 30 days up to the project's last submission")


class TeamWork(BaseModel):
    people: list[PersonWork]


class PersonInsight(PersonWork):
    name: str
