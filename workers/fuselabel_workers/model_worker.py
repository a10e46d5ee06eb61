"""The worker that runs models. It needs neither the server's disk nor its database."""

import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import chain, groupby
from queue import SimpleQueue
from typing import TypeVar

from fuselabel import worker_protocol as protocol
from fuselabel_workers.crops.jobs import run_classifiers, run_second_look
from fuselabel_workers.detecting import detect_frames
from fuselabel_workers.detectors import LoadError
from fuselabel_workers.detectors.settings import mmdet3d_python
from fuselabel_workers.embedders import jobs as embedding
from fuselabel_workers.model_loading import load_same_version, try_loading
from fuselabel_workers.presence import Pace, Presence
from fuselabel_workers.server_link import ServerError, ServerLink

logger = logging.getLogger(__name__)

# Claiming only this much ahead keeps the queue's order, pauses and other workers effective.
CLAIM_SECONDS = 1
MAX_CLAIM = 128
MAX_REPORT = 64
GATHER_SECONDS = 0.5
AVOID_SECONDS = 60
POLL_SECONDS = 0.5

ClaimedFrame = tuple[protocol.DetectWork, protocol.FrameWork]
Report = protocol.FrameReport | protocol.PhotoReport
Frame = TypeVar("Frame")


class ModelWorker:
    def __init__(self, link: ServerLink) -> None:
        self.link = link
        self.presence = Presence("models", link.heartbeat)
        self.presence.runs_mmdet3d = mmdet3d_python() is not None
        self._embedding = Pace()
        self._reports: SimpleQueue[Report] = SimpleQueue()
        self._no_more_frames = threading.Event()
        self._avoided: dict[int, float] = {}
        self._downloaders = ThreadPoolExecutor(thread_name_prefix="download")
        self._to_download: list[protocol.LoadEmbedderWork] = []
        self._downloads: dict[Future[object], protocol.LoadEmbedderWork] = {}

    def work(self, seconds: float) -> None:
        """Claim and run jobs until there are none, or time is up. A download is seen through."""
        try:
            self._run_jobs(seconds)
            while self._downloads:
                for download in wait(self._downloads, POLL_SECONDS, FIRST_COMPLETED).done:
                    work = self._downloads.pop(download)
                    loaded = embedding.try_loading_embedder(work, download)
                    self.link.report("embedder", work.job_id, loaded)
                    self.presence.job_ids.discard(work.job_id)
                self._run_jobs(seconds)
        finally:
            # Whatever was not reported is no longer renewed, and so goes back to the queue.
            self.presence.job_ids.clear()
            self._to_download.clear()
            self._downloads.clear()

    def _run_jobs(self, seconds: float) -> None:
        self._no_more_frames.clear()
        with ThreadPoolExecutor(1, "reporter") as reporter:
            for report in self._run_frames(self._claim_until(time.monotonic() + seconds)):
                self._reports.put(report)
                reporter.submit(self._send_reports)
            self._no_more_frames.set()
        while self._to_download:
            # It may take minutes, and someone may be waiting for their next frame.
            work = self._to_download.pop()
            self._downloads[embedding.start_download(work, self._downloaders)] = work

    def _claim_until(self, deadline: float) -> Iterator[protocol.BatchWork]:
        """Yield frames for the pipeline, which reads ahead. Any other job is run on the spot."""
        while (now := time.monotonic()) < deadline and not any(d.done() for d in self._downloads):
            avoided = [project for project, until in self._avoided.items() if until > now]
            work = self.link.claim(
                _claim_size(self.presence.detecting),
                avoided,
                _claim_size(self._embedding),
                self.presence.runs_mmdet3d,
            )
            if work is None:
                return
            jobs = work.frames if isinstance(work, protocol.BatchWork) else [work]
            job_ids = [job.job_id for job in jobs]
            self.presence.job_ids.update(job_ids)
            if isinstance(work, protocol.BatchWork) and not work.is_retry:
                yield work
            elif isinstance(work, protocol.LoadEmbedderWork):
                # Importing its libraries must not hold up the frames that are under way.
                self._to_download.append(work)
                return
            else:
                self._run_alone(work)
                self.presence.job_ids.difference_update(job_ids)

    def _run_alone(self, work: protocol.Work) -> None:
        link = self.link
        match work:
            case protocol.LoadWork():
                link.report("loaded", work.job_id, [try_loading(model) for model in work.models])
            case protocol.LookWork():
                link.report("looked", work.job_id, run_second_look(work, link.media))
            case protocol.ClassifyWork():
                link.report("classified", work.job_id, run_classifiers(work, link.media))
            case protocol.TextWork():
                link.report("texts", work.job_id, embedding.run_texts(work))
            case protocol.DetectWork() | protocol.EmbedWork():
                # This frame may be what killed a worker, so no other's try is spent beside it.
                link.report_frames(list(self._run_frames([work])))

    def _run_frames(self, works: Iterable[protocol.BatchWork]) -> Iterator[Report]:
        """Claims that need the same models flow through them as one stream."""
        for _, alike in groupby(works, key=lambda work: (type(work), work.project_id)):
            first = next(alike)
            run = chain([first], alike)  # noqa: B031 (one pass, begun above)
            if isinstance(first, protocol.EmbedWork):
                yield from self._embed(w for w in run if isinstance(w, protocol.EmbedWork))
            else:
                yield from self._detect(w for w in run if isinstance(w, protocol.DetectWork))

    def _detect(self, works: Iterable[protocol.DetectWork]) -> Iterator[protocol.FrameReport]:
        claimed = ((work, frame) for work in works for frame in work.frames)
        for models, alike in groupby(claimed, key=_models_needed):
            yield from self._detect_alike(models, alike)

    def _detect_alike(
        self, models: Sequence[protocol.Model], claimed: Iterable[ClaimedFrame]
    ) -> Iterator[protocol.FrameReport]:
        detectors, refusals = {}, []
        for model in models:
            try:
                detectors[model.detector_id] = load_same_version(model)
            except LoadError as error:
                refusals.append(protocol.Result(model.detector_id, None, str(error), 0))
        frames = self._leaving_to_colleagues(claimed) if refusals else (f for _, f in claimed)
        if not detectors:
            yield from (protocol.FrameReport(frame.job_id, refusals) for frame in frames)
            return
        found = detect_frames(detectors, frames, self.link.media)
        for job_id, results in self._timed(self.presence.detecting, found):
            yield protocol.FrameReport(job_id, [*results, *refusals])

    def _embed(self, works: Iterable[protocol.EmbedWork]) -> Iterator[protocol.PhotoReport]:
        claimed = ((work, frame) for work in works for frame in work.frames)
        for model, alike in groupby(claimed, key=lambda pair: pair[0].model):
            yield from self._embed_alike(model, alike)

    def _embed_alike(
        self,
        model: protocol.EmbeddingModel,
        claimed: Iterable[tuple[protocol.EmbedWork, protocol.PhotoWork]],
    ) -> Iterator[protocol.PhotoReport]:
        try:
            embedder = embedding.load_same_embedder(model)
        except LoadError as error:
            for frame in self._leaving_to_colleagues(claimed):
                yield protocol.PhotoReport(frame.job_id, {}, str(error))
            return
        reports = embedding.run_photos(embedder, (frame for _, frame in claimed), self.link.media)
        yield from self._timed(self._embedding, reports)

    def _timed(self, pace: Pace, frames: Iterable[Frame]) -> Iterator[Frame]:
        self.presence.device = _device_in_use()
        pace.restart_clock()
        for frame in frames:
            pace.count_frame()
            yield frame

    def _leaving_to_colleagues(
        self, claimed: Iterable[tuple[protocol.BatchWork, Frame]]
    ) -> Iterator[Frame]:
        """A worker that lacks a model fails at once, and would use up every frame's tries."""
        for work, frame in claimed:
            if work.has_colleagues:
                self._avoided[work.project_id] = time.monotonic() + AVOID_SECONDS
            yield frame

    def _send_reports(self) -> None:
        """Send what has piled up, so that a fast worker makes few requests."""
        if self._reports.empty():
            return
        if self._reports.qsize() < MAX_REPORT:
            self._no_more_frames.wait(GATHER_SECONDS)
        reports = [self._reports.get() for _ in range(min(self._reports.qsize(), MAX_REPORT))]
        try:
            self.link.report_frames(reports)
        except ServerError as error:
            logger.warning("%d frames will be run again. %s", len(reports), error)
        self.presence.job_ids.difference_update(report.job_id for report in reports)


def _models_needed(claimed: ClaimedFrame) -> list[protocol.Model]:
    work, frame = claimed
    return [model for model in work.models if model.detector_id in frame.detector_ids]


def _claim_size(pace: Pace) -> int:
    return min(max(round((pace.per_second or 0) * CLAIM_SECONDS), 1), MAX_CLAIM)


def _device_in_use() -> str:
    """Only asks torch if a detector has imported it."""
    torch = sys.modules.get("torch")
    return str(torch.cuda.get_device_name()) if torch and torch.cuda.is_initialized() else "cpu"
