from uuid import UUID

from pydantic import BaseModel, Field

from fuselabel.server.examples import example
from fuselabel.server.fields import Box, StrictModel
from fuselabel.server.labelling.schemas import Alternative


class DrawnBox(StrictModel):
    model_config = example(id="0b9d6c1e-5a52-4c0e-9d0b-7f3a2c8e4d11", box=[40, 300, 180, 400])

    id: UUID = Field(description="The object's id; its class on submission teaches the combiner")
    box: Box


class Suggestion(BaseModel):
    classes: list[Alternative] = Field(description="Likeliest first; empty if nothing is known")
    pending: bool = Field(description="The classifiers have yet to answer: ask again shortly")
    error: str | None = Field(description="Why a classifier gave no answer")
