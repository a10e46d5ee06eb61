"""The calls of model workers, which hold the worker token and nothing else."""

from typing import Annotated, TypeVar

import msgspec
from fastapi import APIRouter, Body, Response
from fastapi.responses import FileResponse

from fuselabel import worker_protocol as protocol
from fuselabel.errors import InputError
from fuselabel.server.detectors import reports
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import Job, JobKind, Queue
from fuselabel.server.jobs.workers import record_heartbeat
from fuselabel.server.media.routes import get_original
from fuselabel.server.web.dependencies import CurrentServer, MediaId, PathBigId

router = APIRouter()

Message = TypeVar("Message")
RawBody = Annotated[bytes, Body(media_type=protocol.CONTENT_TYPE)]


@router.post("/heartbeat", status_code=204)
def worker_heartbeat(body: RawBody, server: CurrentServer) -> None:
    with server.database.write() as session:
        record_heartbeat(session, heartbeat=_decode(body, protocol.Heartbeat))


@router.post("/claim")
def claim_work(body: RawBody, server: CurrentServer) -> Response:
    limit = _decode(body, protocol.Claim).frames
    with server.database.write() as session:
        jobs = queue.claim(session, queue=Queue.MODELS, limit=limit)
        work = reports.describe_work(session, jobs=jobs) if jobs else None
    return Response(msgspec.msgpack.encode(work), media_type=protocol.CONTENT_TYPE)


@router.get("/media/{media_id}")
def get_worker_media(media_id: MediaId, server: CurrentServer) -> FileResponse:
    return get_original(media_id, server)


@router.post("/loaded/{job_id}", status_code=204)
def report_loading(job_id: PathBigId, body: RawBody, server: CurrentServer) -> None:
    loaded = _decode(body, list[protocol.Loaded])
    with server.database.write() as session:
        job = session.get(Job, job_id)
        if job and job.kind == JobKind.LOAD:
            reports.record_loading(session, job=job, reports=loaded)


@router.post("/detections", status_code=204)
def report_detections(body: RawBody, server: CurrentServer) -> None:
    """A report on a job that was cancelled or has already been done is dropped."""
    for report in _decode(body, list[protocol.FrameReport]):
        with server.database.write() as session:
            job = session.get(Job, report.job_id)
            if job and job.kind == JobKind.DETECT:
                reports.record_detections(session, job=job, results=report.results)


def _decode(body: bytes, message_type: type[Message]) -> Message:
    try:
        return msgspec.msgpack.decode(body, type=message_type)
    except msgspec.DecodeError as error:
        raise InputError(f"The worker's message cannot be read: {error}") from error
