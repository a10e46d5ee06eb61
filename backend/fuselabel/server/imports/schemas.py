from pydantic import BaseModel, Field

from fuselabel.server.fields import FrameName, Name
from fuselabel.server.frames.schemas import FrameError


class ImportOptions(BaseModel):
    detector: Name | None = Field(
        None, description="Import detections, as this external detector's. It is added if new"
    )
    within: FrameName | None = Field(
        None, description="Match only frames of this scene, or whose names begin with this"
    )
    overwrite: bool = Field(
        False, description="Replace other labels on checked frames; their revisions are kept"
    )


class ImportReport(BaseModel):
    format: str = ""
    imported: int = Field(0, description="Frames that got labels or detections")
    objects: int = Field(0, description="The boxes on those frames")
    unchanged: int = Field(0, description="Frames that had these boxes already")
    kept: list[FrameError] = Field([], description="Frames left as people had them, and why")
    unmatched: list[FrameError] = Field([], description="Files with frames that the project lacks")
    errors: list[FrameError] = Field([], description="Files and frames that could not be imported")
    notes: list[str] = Field([], description="What could not be kept, and what was added")

    model_config = {"json_schema_serialization_defaults_required": True}
