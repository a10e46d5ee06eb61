from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.fusion.post_validation import find_doubts
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.detectors.detecting import lock_frames, model_of, settle_frames
from fuselabel.server.detectors.evidence import load_raw_evidence
from fuselabel.server.detectors.models import RawDetections
from fuselabel.server.frames.models import Frame
from fuselabel.server.jobs.models import Job
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.second_looks.models import SecondLook


def describe_second_look(session: Session, *, setup: Setup, job: Job) -> protocol.LookWork:
    frame = session.get_one(Frame, job.frame_id)
    evidence = load_raw_evidence(session, setup=setup, frames=[frame])[frame.id]
    models = {d.id: d for d in setup.active_detectors if d.spec}
    fastest_first = session.scalars(
        select(RawDetections.detector_id)
        .where(RawDetections.frame_id == frame.id, RawDetections.detector_id.in_(models))
        .order_by(RawDetections.seconds)
    ).all()
    doubts = [
        protocol.Doubt(
            box=doubt.box.tolist(),
            class_id=doubt.label,
            backers=doubt.backers,
            asks=[
                protocol.Ask(
                    detector_id=model.id,
                    labels=[i for i, target in enumerate(model.class_map) if target == doubt.label],
                    min_score=model.min_score or 0,
                )
                for model in models.values()
                if model.id in doubt.silent
            ],
        )
        for doubt in find_doubts(evidence, setup.bank)
    ]
    return protocol.LookWork(
        job_id=job.id,
        media_id=frame.media_id,
        models=[model_of(models[detector_id]) for detector_id in fastest_first],
        doubts=[doubt for doubt in doubts if doubt.asks],
    )


def record_second_look(session: Session, *, job: Job, report: protocol.LookReport) -> None:
    setup = load_setup(session, project_id=job.project_id)
    frames = lock_frames(session, jobs=[job])
    if report.error is None:
        replace_rows(session, SecondLook, [{"frame_id": job.frame_id, "votes": report.votes}])
    error = report.error and f"post-validation: {report.error}"
    settle_frames(session, setup=setup, frames=frames, errors={job: error})
