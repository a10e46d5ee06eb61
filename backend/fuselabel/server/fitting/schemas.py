from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fuselabel.server.examples import example
from fuselabel.server.fields import Id, Number, StrictModel
from fuselabel.worker_protocol import MAX_COORDINATE

SizeSource = Literal["checked", "detected", "common"]


class Click(StrictModel):
    model_config = example(point=[12.5, -3.0, -0.8], class_id=0)

    point: list[Annotated[Number, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]] = Field(
        min_length=3, max_length=3, description="[x, y, z] on the object, in the scan's coordinates"
    )
    class_id: Id | None = Field(None, description="Guessed from the object's size if null")


class FittedBox(BaseModel):
    box: list[float] = Field(description="[x, y, z, length, width, height, yaw]")
    class_id: int | None = Field(description="Null if none was given and no class has a size")


class ClassSize(BaseModel):
    class_id: int
    size: tuple[float, float, float] = Field(description="Length, width and height in metres")
    source: SizeSource
    count: int = Field(description="How many boxes the size comes from")
