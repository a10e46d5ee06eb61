from collections.abc import Generator, Iterator

from sqlalchemy import null, select
from sqlalchemy.orm import Session

from fuselabel.formats.coco import write_coco
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.server.database.connection import Database
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.labelling.models import Revision
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.projects.setup import load_setup

FRAMES_PER_READ = 1000


def export_coco(database: Database, *, project_id: int) -> Generator[bytes]:
    """Stream the submitted frames as they were at one moment, while people go on working."""
    with database.snapshot() as session:
        setup = load_setup(session, project_id=project_id)
        yield from write_coco(
            name=setup.project.name,
            classes=setup.class_names,
            images=_checked_frames(session, project_id, with_objects=False),
            labelled=_checked_frames(session, project_id, with_objects=True),
        )


def _checked_frames(
    session: Session, project_id: int, *, with_objects: bool
) -> Iterator[LabelledFrame]:
    objects = select(Revision.objects).where(IS_LATEST).scalar_subquery()
    query = (
        select(Frame.id, Frame.name, Frame.width, Frame.height, objects if with_objects else null())
        .where(Frame.project_id == project_id, Frame.status == FrameStatus.DONE)
        .order_by(Frame.id)
        .execution_options(yield_per=FRAMES_PER_READ)
    )
    for frame_id, name, width, height, stored in session.execute(query):
        labelled = [LabelledObject(o["class_id"], o["box"], o["attributes"]) for o in stored or ()]
        yield LabelledFrame(frame_id, name, width, height, labelled)
