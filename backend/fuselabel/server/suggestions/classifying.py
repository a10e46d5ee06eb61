"""Getting a drawn box to the classifiers, and their answers back."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.server.detectors.detecting import model_of, pack_results
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import PLACES, Job, JobKind
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.suggestions.models import Crop
from fuselabel.server.suggestions.schemas import DrawnBox


def request_crop(session: Session, *, frame: Frame, drawn: DrawnBox) -> Crop:
    """Return the box's record, asking the classifiers if it is new or has moved. Lock the frame."""
    same_object = (Crop.frame_id == frame.id, Crop.object_id == str(drawn.id))
    crop = session.scalar(select(Crop).where(*same_object))
    if crop and crop.box == drawn.box:
        return crop
    session.execute(delete(Crop).where(*same_object))
    place = {"project_id": frame.project_id, "frame_id": frame.id}
    crop = Crop(**place, object_id=str(drawn.id), box=drawn.box)
    session.add(crop)
    job_queue, priority = PLACES[JobKind.CLASSIFY]
    job = {"kind": JobKind.CLASSIFY, "queue": job_queue, "priority": priority}
    session.execute(insert(Job), place | job)
    session.info["jobs_added"] = True
    return crop


def describe_crops(session: Session, *, setup: Setup, job: Job) -> protocol.ClassifyWork:
    waiting = select(Crop.id, Crop.box).where(Crop.frame_id == job.frame_id, Crop.answers.is_(None))
    return protocol.ClassifyWork(
        job_id=job.id,
        media_id=session.get_one(Frame, job.frame_id).media_id,
        models=[model_of(classifier) for classifier in setup.classifiers],
        boxes=dict(session.execute(waiting).all()),
    )


def record_crops(session: Session, *, job: Job, reports: Sequence[protocol.CropReport]) -> None:
    """A failure is not retried: by then the person has chosen a class."""
    setup = load_setup(session, project_id=job.project_id)
    for report in reports:
        answers, error = pack_results(setup, report.results)
        same = (Crop.id == report.crop_id, Crop.frame_id == job.frame_id)
        session.execute(update(Crop).where(*same).values(answers=answers, error=error))
    queue.finish(session, jobs=[job])


def give_up_crops(session: Session, *, job: Job, error: str) -> None:
    waiting = (Crop.frame_id == job.frame_id, Crop.answers.is_(None))
    session.execute(update(Crop).where(*waiting).values(answers={}, error=error))
    queue.finish(session, jobs=[job])
