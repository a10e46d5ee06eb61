"""The worker that fuses, recounts and refits. It talks to the database directly."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from fuselabel.server.database.connection import Database
from fuselabel.server.jobs.models import LONG_KINDS, Job, Queue
from fuselabel.server.jobs.runner import claim_job, run_job
from fuselabel.server.jobs.workers import record_heartbeat
from fuselabel.worker_protocol import Heartbeat
from fuselabel_workers.presence import Presence

POLL_SECONDS = 0.5


class FusionWorker:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.presence = Presence(Queue.FUSION, self._record)

    def work(self, seconds: float) -> None:
        """Run jobs until there are none, or the time is up. A long one is seen to its end."""
        deadline = time.monotonic() + seconds
        aside: dict[str, Future[None]] = {}
        with ThreadPoolExecutor(len(LONG_KINDS), "long-job") as threads:
            while aside or time.monotonic() < deadline:
                job = claim_job(self.database, busy_with=list(aside))
                if job and job.kind in LONG_KINDS:
                    aside[job.kind] = threads.submit(self._run, job)
                elif job:
                    self._run(job)
                elif aside:
                    wait(aside.values(), POLL_SECONDS, FIRST_COMPLETED)
                else:
                    return
                for kind in [kind for kind, future in aside.items() if future.done()]:
                    aside.pop(kind).result()

    def _run(self, job: Job) -> None:
        self.presence.job_ids.add(job.id)
        try:
            run_job(self.database, job)
        finally:
            self.presence.job_ids.discard(job.id)

    def _record(self, heartbeat: Heartbeat) -> None:
        with self.database.write() as session:
            record_heartbeat(session, heartbeat=heartbeat)
