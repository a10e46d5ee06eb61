"""The two ways in which a save can be out of date."""

from uuid import UUID

from fuselabel.errors import ConflictError
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.models import Draft


def stale_base(frame: Frame, base_revision: int) -> ConflictError:
    return ConflictError(
        f"{frame.name} is at revision {frame.revision}, but this was made from {base_revision}."
    )


def check_draft_seen(draft: Draft | None, *, writer: UUID | None, base_version: int) -> None:
    """A tab may replace its own draft, or one that it has seen."""
    if draft and draft.writer != str(writer) and draft.version != base_version:
        raise ConflictError("Your draft of this frame was changed in another tab.")
