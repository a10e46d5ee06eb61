"""The worker that fuses, recounts and refits. It talks to the database directly."""

import time

from fuselabel.server.database.connection import Database
from fuselabel.server.jobs.models import Queue
from fuselabel.server.jobs.runner import claim_job, run_job
from fuselabel.server.jobs.workers import record_heartbeat
from fuselabel.worker_protocol import Heartbeat
from fuselabel_workers.presence import Presence


class FusionWorker:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.presence = Presence(Queue.FUSION, self._record)

    def work(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and (job := claim_job(self.database)):
            self.presence.job_ids.add(job.id)
            try:
                run_job(self.database, job)
            finally:
                self.presence.job_ids.clear()

    def _record(self, heartbeat: Heartbeat) -> None:
        with self.database.write() as session:
            record_heartbeat(session, heartbeat=heartbeat)
