"""The calls of model workers, which hold the worker token and nothing else."""

from collections.abc import Collection
from itertools import groupby
from typing import Annotated, TypeVar

import msgspec
from fastapi import APIRouter, Body, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel import worker_protocol as protocol
from fuselabel.errors import InputError
from fuselabel.server.detectors.detecting import record_detections
from fuselabel.server.detectors.loading import record_loading
from fuselabel.server.embeddings import working as embedding
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.abilities import suits
from fuselabel.server.jobs.model_work import describe_work
from fuselabel.server.jobs.models import Job, JobKind, Queue
from fuselabel.server.jobs.workers import record_heartbeat
from fuselabel.server.media.routes import get_original
from fuselabel.server.second_looks.service import record_second_look
from fuselabel.server.suggestions.classifying import record_crops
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
    wanted = _decode(body, protocol.Claim)
    with server.database.write() as session:
        jobs = queue.claim(
            session,
            queue=Queue.MODELS,
            where=suits(session, claim=wanted),
            limits={JobKind.DETECT: wanted.frames, JobKind.EMBED: wanted.frames_to_embed},
        )
        work = describe_work(session, jobs=jobs) if jobs else None
    return Response(msgspec.msgpack.encode(work), media_type=protocol.CONTENT_TYPE)


@router.get("/media/{media_id}")
async def get_worker_media(media_id: MediaId, server: CurrentServer) -> Response:
    return await get_original(media_id, server)


@router.post("/loaded/{job_id}", status_code=204)
def report_loading(job_id: PathBigId, body: RawBody, server: CurrentServer) -> None:
    with server.database.write() as session:
        if job := _open_job(session, job_id, JobKind.LOAD):
            record_loading(session, job=job, reports=_decode(body, list[protocol.Loaded]))


@router.post("/looked/{job_id}", status_code=204)
def report_second_look(job_id: PathBigId, body: RawBody, server: CurrentServer) -> None:
    with server.database.write() as session:
        if job := _open_job(session, job_id, JobKind.VALIDATE):
            record_second_look(session, job=job, report=_decode(body, protocol.LookReport))


@router.post("/classified/{job_id}", status_code=204)
def report_crops(job_id: PathBigId, body: RawBody, server: CurrentServer) -> None:
    with server.database.write() as session:
        if job := _open_job(session, job_id, JobKind.CLASSIFY):
            record_crops(session, job=job, reports=_decode(body, list[protocol.CropReport]))


@router.post("/detections", status_code=204)
def report_detections(body: RawBody, server: CurrentServer) -> None:
    results = {
        report.job_id: report.results for report in _decode(body, list[protocol.FrameReport])
    }
    with server.database.write() as session:
        for jobs in _open_jobs(session, results, JobKind.DETECT):
            record_detections(session, jobs=jobs, results=results)


@router.post("/embedder/{job_id}", status_code=204)
def report_embedder(job_id: PathBigId, body: RawBody, server: CurrentServer) -> None:
    with server.database.write() as session:
        if job := _open_job(session, job_id, JobKind.LOAD_EMBEDDER):
            report = _decode(body, protocol.EmbedderLoaded)
            embedding.record_embedder(session, job=job, report=report)


@router.post("/texts/{job_id}", status_code=204)
def report_texts(job_id: PathBigId, body: RawBody, server: CurrentServer) -> None:
    with server.database.write() as session:
        if job := _open_job(session, job_id, JobKind.EMBED_TEXT):
            embedding.record_texts(session, job=job, report=_decode(body, protocol.TextReport))


@router.post("/vectors", status_code=204)
def report_vectors(body: RawBody, server: CurrentServer) -> None:
    reports = {report.job_id: report for report in _decode(body, list[protocol.PhotoReport])}
    with server.database.write() as session:
        for jobs in _open_jobs(session, reports, JobKind.EMBED):
            embedding.record_photos(session, jobs=jobs, reports=reports)


def _open_jobs(session: Session, job_ids: Collection[int], kind: JobKind) -> list[list[Job]]:
    """A list for each project."""
    still_open = select(Job).where(Job.id.in_(job_ids), Job.kind == kind).order_by(Job.project_id)
    by_project = groupby(session.scalars(still_open), key=lambda job: job.project_id)
    return [list(jobs) for _, jobs in by_project]


def _open_job(session: Session, job_id: int, kind: JobKind) -> Job | None:
    """A report on a job that was cancelled, or that another worker has done, is dropped."""
    job = session.get(Job, job_id)
    return job if job and job.kind == kind else None


def _decode(body: bytes, message_type: type[Message]) -> Message:
    try:
        return msgspec.msgpack.decode(body, type=message_type)
    except msgspec.DecodeError as error:
        raise InputError(f"The worker's message cannot be read: {error}") from error
