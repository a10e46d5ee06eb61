from typing import Annotated, Literal

from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from fuselabel.server.fields import Id
from fuselabel.server.labelling.models import RevisionKind
from fuselabel.server.labelling.schemas import Person, ReviewOut, SeenDraft, TaskObject

Aspect = Literal["box", "class", "attributes", "track"]


class RevisionOut(TypedDict):
    number: int
    kind: RevisionKind
    author: Person
    created_at: Annotated[float, Field(description="Seconds since 1970")]
    active_seconds: float | None
    restored_from: Annotated[int | None, Field(description="The revision that it repeats")]
    object_count: int
    reviews: Annotated[list[ReviewOut], Field(description="The verdicts on it, the oldest first")]


class RevisionDetail(RevisionOut):
    objects: list[TaskObject]


class ChangedObject(TypedDict):
    before: TaskObject
    after: TaskObject
    aspects: Annotated[list[Aspect], Field(description="What differs")]


class Comparison(TypedDict):
    added: list[TaskObject]
    removed: list[TaskObject]
    changed: list[ChangedObject]
    unchanged: list[TaskObject]


class Restoration(SeenDraft):
    model_config = ConfigDict(json_schema_extra={"examples": [{"base_revision": 3}]})

    base_revision: Id = Field(description="The frame's latest revision, as you saw it")
