from pydantic import BaseModel, Field

from fuselabel.formats.catalogue import READERS
from fuselabel.server.fields import FrameName, Name, StrictModel
from fuselabel.server.frames.schemas import FrameError


class ImportOptions(StrictModel):
    detector: Name | None = Field(
        None, description="Import detections, as this external detector's. It is added if new"
    )
    format: Name | None = Field(
        None, description=f"If the files hold several: one of {', '.join(READERS)}"
    )
    dry_run: bool = Field(False, description="Only report what would happen")
    within: FrameName | None = Field(
        None, description="Match only frames of this scene, or whose names begin with this"
    )
    prefix: FrameName | None = Field(
        None, description="Goes before each name in the files, and those of new frames: `task-2/`"
    )
    photos: bool = Field(True, description="Make frames of an archive's photos")
    scenes: bool = Field(
        False, description="Each folder of those photos is a scene, even if it has no tracks"
    )
    overwrite: bool = Field(
        False, description="Replace other labels on checked frames; their revisions are kept"
    )
    teach: bool = Field(True, description="Let fusion learn from these labels")


class ImportReport(BaseModel):
    format: str = Field("", description="The format that was recognised")
    dry_run: bool = Field(False, description="If true, none of this was done")
    created: int = Field(0, description="Frames made from an archive's photos")
    imported: int = Field(0, description="Frames that got labels or detections")
    objects: int = Field(0, description="The boxes on those frames")
    unchanged: int = Field(0, description="Frames that had these boxes already")
    kept: list[FrameError] = Field([], description="Frames left as people had them, and why")
    unmatched: list[FrameError] = Field([], description="Files with frames that the project lacks")
    errors: list[FrameError] = Field([], description="Files and frames that could not be imported")
    notes: list[str] = Field([], description="What could not be kept, and what was added")

    model_config = {"json_schema_serialization_defaults_required": True}
