"""The worker that runs detectors. It needs neither the server's disk nor its database."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from queue import SimpleQueue

from fuselabel import worker_protocol as protocol
from fuselabel_workers.crops.jobs import run_classifiers, run_second_look
from fuselabel_workers.detectors import LoadError, Outcome, run_bank
from fuselabel_workers.model_loading import as_arrays, load_same_version, try_loading
from fuselabel_workers.presence import Presence
from fuselabel_workers.server_link import ServerError, ServerLink

logger = logging.getLogger(__name__)

# Claiming only this much ahead keeps the queue's order, pauses and other workers effective.
CLAIM_SECONDS = 1
MAX_CLAIM = 128
MAX_REPORT = 32


class ModelWorker:
    def __init__(self, link: ServerLink) -> None:
        self.link = link
        self.presence = Presence("models", link.heartbeat)
        self._reports: SimpleQueue[protocol.FrameReport] = SimpleQueue()

    def work(self, seconds: float) -> None:
        """Claim and run jobs until there are none, or the time is up."""
        try:
            with ThreadPoolExecutor(1, "reporter") as reporter:
                frames = self._claimed_frames(time.monotonic() + seconds)
                for models, alike in groupby(frames, key=lambda claimed: claimed[0]):
                    for report in self._detect(models, (frame for _, frame in alike)):
                        self._reports.put(report)
                        reporter.submit(self._send_reports)
        finally:
            # Whatever was not reported is no longer renewed, and so goes back to the queue.
            self.presence.job_ids.clear()

    def _claimed_frames(
        self, deadline: float
    ) -> Iterator[tuple[list[protocol.Model], protocol.FrameWork]]:
        while time.monotonic() < deadline:
            wanted = round((self.presence.frames_per_second or 0) * CLAIM_SECONDS)
            work = self.link.claim(min(max(wanted, 1), MAX_CLAIM))
            if work is None:
                return
            if not isinstance(work, protocol.DetectWork):
                self.presence.job_ids.add(work.job_id)
                self._run_single(work)
                self.presence.job_ids.discard(work.job_id)
                continue
            self.presence.job_ids.update(frame.job_id for frame in work.frames)
            for frame in work.frames:
                yield [m for m in work.models if m.detector_id in frame.detector_ids], frame

    def _run_single(
        self, work: protocol.LoadWork | protocol.LookWork | protocol.ClassifyWork
    ) -> None:
        link = self.link
        match work:
            case protocol.LoadWork():
                link.report("loaded", work.job_id, [try_loading(model) for model in work.models])
            case protocol.LookWork():
                link.report("looked", work.job_id, run_second_look(work, link.media))
            case protocol.ClassifyWork():
                link.report("classified", work.job_id, run_classifiers(work, link.media))

    def _detect(
        self, models: Sequence[protocol.Model], frames: Iterable[protocol.FrameWork]
    ) -> Iterator[protocol.FrameReport]:
        detectors, refusals = {}, []
        for model in models:
            try:
                detectors[model.detector_id] = load_same_version(model)
            except LoadError as error:
                refusals.append(protocol.Result(model.detector_id, None, str(error), 0))
        if not detectors:
            yield from (protocol.FrameReport(frame.job_id, refusals) for frame in frames)
            return
        self.presence.device = _device_in_use()
        self.presence.restart_clock()
        images = ((frame.job_id, partial(self.link.media, frame.media_id)) for frame in frames)
        for job_id, outcomes in run_bank(list(detectors.values()), images):
            self.presence.count_frame()
            yield protocol.FrameReport(job_id, [*map(_result, detectors, outcomes), *refusals])

    def _send_reports(self) -> None:
        """Send what has piled up, so that a fast worker makes few requests."""
        reports = [self._reports.get() for _ in range(min(self._reports.qsize(), MAX_REPORT))]
        try:
            if reports:
                self.link.report_frames(reports)
        except ServerError as error:
            logger.warning("%d frames will be run again. %s", len(reports), error)
        self.presence.job_ids.difference_update(report.job_id for report in reports)


def _result(detector_id: int, outcome: Outcome) -> protocol.Result:
    arrays = None if outcome.found is None else as_arrays(outcome.found)
    return protocol.Result(detector_id, arrays, outcome.error, outcome.seconds)


def _device_in_use() -> str:
    """Only asks torch if a detector has imported it."""
    torch = sys.modules.get("torch")
    return str(torch.cuda.get_device_name()) if torch and torch.cuda.is_initialized() else "cpu"
