from enum import StrEnum
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.types import StringConstraints
from typing_extensions import TypedDict

from fuselabel.server.fields import MAX_BIG_ID, MAX_OBJECTS, FrameName, Id, Number, StrictModel
from fuselabel.server.labelling.schemas import (
    ActiveSeconds,
    ObjectIn,
    Person,
    ReviewOut,
    SeenDraft,
    Task,
)
from fuselabel.server.review.models import Verdict
from fuselabel.worker_protocol import MAX_COORDINATE

MAX_COMMENTS = 200
MAX_NAMED = 10_000
MAX_COUNT = 1_000_000
AN_ID = "0b5c7c0e-5a55-4c0b-9d53-0d6c1b1a7e11"


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain NUL")
    return text


class CommentIn(StrictModel):
    """On an object, on a spot, or with neither on the whole frame."""

    text: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=1, max_length=2000),
        AfterValidator(_without_nul),
        Field(description="What is wrong"),
    ]
    object_id: UUID | None = Field(None, description="An object of the revision that is judged")
    spot: list[Annotated[Number, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]] | None = Field(
        None, max_length=3, description="Where something is missing: [x, y], or [x, y, z] in a scan"
    )


class VerdictIn(SeenDraft):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"verdict": "accepted", "revision": 1},
                {
                    "verdict": "rejected",
                    "revision": 1,
                    "comments": [
                        {"text": "This is a truck", "object_id": AN_ID},
                        {"text": "A cyclist is missing", "spot": [412, 230]},
                    ],
                },
            ]
        }
    )

    verdict: Verdict = Field(description="`fixed` needs `objects`, and `rejected` a comment")
    revision: Id = Field(description="The one that is judged. It must be the frame's latest")
    comments: list[CommentIn] = Field([], max_length=MAX_COMMENTS, description="For the annotator")
    objects: list[ObjectIn] | None = Field(
        None, max_length=MAX_OBJECTS, description="All of the fixed frame's, as in a submission"
    )
    overrule: bool = Field(
        False, description="Needed to reject an approved frame, or to approve a rejected one"
    )
    active_seconds: ActiveSeconds = None

    @model_validator(mode="after")
    def _fits_its_verdict(self) -> Self:
        if (self.objects is None) == (self.verdict == Verdict.FIXED):
            raise ValueError("`objects` goes with the verdict `fixed`, and with no other")
        if self.verdict == Verdict.REJECTED and not self.comments:
            raise ValueError("a rejection needs a comment that says what to correct")
        return self


class Judged(BaseModel):
    verdict: Verdict
    revision: int = Field(description="The frame's, once the verdict was given")


class Reason(StrEnum):
    DISPUTED_CLASS = "disputed_class"
    DELETED = "deleted"
    MISSING = "missing"
    DISPLACED = "displaced"
    UNSUPPORTED = "unsupported"
    DUPLICATE = "duplicate"
    UNSEEN_FLAG = "unseen_flag"


class Doubt(TypedDict):
    reason: Reason
    object_id: Annotated[str | None, Field(description="Null if the revision lacks the object")]
    box: Annotated[list[float], Field(description="The bank's if it has one, else the object's")]
    class_id: Annotated[int, Field(description="The bank's if it has one, else the object's")]
    weight: Annotated[float, Field(description="From 0 to 1; a frame's place follows their sum")]


class ReviewState(TypedDict):
    revision: int
    annotator: Annotated[Person | None, Field(description="Null for imported labels")]
    may_approve: Annotated[bool, Field(description="Whether you may accept or fix it")]
    doubts: Annotated[list[Doubt], Field(description="Likely mistakes, the likeliest first")]
    reviews: Annotated[list[ReviewOut], Field(description="Earlier verdicts, the oldest first")]


class ReviewTask(Task):
    review: ReviewState
    cursor: Annotated[str, Field(description="Send it as `after` to pass this frame over")]


class WaitingFrame(TypedDict):
    id: int
    name: str
    revision: int
    media: str
    annotator: Person | None
    suspicion: Annotated[
        float | None, Field(description="The sum of its doubts' weights; null until it is assessed")
    ]
    reasons: Annotated[
        dict[Reason, int], Field(description="How many doubts of each kind, the weightiest first")
    ]


class Assignment(StrictModel):
    """Give exactly one of `frame_ids`, `scenes`, `count` and `from_user_id`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"user_id": 2, "count": 500}, {"user_id": 3, "scenes": ["drive-07"]}]
        }
    )

    user_id: Id | None = Field(description="A member of the project. Null unassigns")
    frame_ids: list[Annotated[int, Field(ge=0, le=MAX_BIG_ID)]] | None = Field(
        None, max_length=MAX_NAMED, description="These frames, whoever has them now"
    )
    scenes: list[FrameName] | None = Field(
        None, max_length=MAX_NAMED, description="By name, with the frames that they get later"
    )
    count: int | None = Field(
        None, ge=1, le=MAX_COUNT, description="So many unassigned ones from the head of the queue"
    )
    unit: Literal["frames", "scenes"] = Field("frames", description="What `count` counts")
    from_user_id: Id | None = Field(None, description="All that this person has left to do")

    @model_validator(mode="after")
    def _names_one_kind_of_work(self) -> Self:
        if [self.frame_ids, self.scenes, self.count, self.from_user_id].count(None) != 3:
            raise ValueError("give exactly one of frame_ids, scenes, count and from_user_id")
        if self.count and self.user_id is None:
            raise ValueError("`count` needs a `user_id`")
        return self


class Assigned(BaseModel):
    frames: int = Field(description="How many changed hands. Submitted frames never do")
    scenes: int = Field(description="How many did so as whole scenes")


class Workload(TypedDict):
    user: Person
    waiting: Annotated[int, Field(description="Assigned, and not yet submitted")]
    rejected: Annotated[int, Field(description="Sent back, and not yet corrected")]
    done: Annotated[int, Field(description="Assigned, and submitted")]
    scenes: Annotated[int, Field(description="Assigned as a whole")]
