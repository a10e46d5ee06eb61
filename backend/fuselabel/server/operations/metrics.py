"""Prometheus metrics. No label takes its value from a request, so their number is bounded."""

import shutil
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError, TimeoutError

from fuselabel.server.context import Server
from fuselabel.server.jobs.models import Job, JobKind, JobState, Queue
from fuselabel.server.jobs.workers import living_workers

BUCKET_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """The requests are this process's; the rest is the same from every API process."""

    def __init__(self, server: Server) -> None:
        self.registry = CollectorRegistry()
        requests = Counter(
            "fuselabel_requests", "Requests answered", ["route", "status"], registry=self.registry
        )
        seconds = Histogram(
            "fuselabel_request_seconds",
            "Time until the answer's last byte",
            ["route"],
            buckets=BUCKET_SECONDS,
            registry=self.registry,
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        ProcessCollector(registry=self.registry)
        self.registry.register(_State(server))

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)


class _State(Collector):
    def __init__(self, server: Server) -> None:
        self.server = server

    def collect(self) -> Iterator[GaugeMetricFamily]:
        free = shutil.disk_usage(self.server.settings.data_dir).free
        yield GaugeMetricFamily("fuselabel_disk_free_bytes", "Room in the data folder", free)
        try:
            work = self._work()
        except (DBAPIError, TimeoutError):
            work = []
        yield GaugeMetricFamily("fuselabel_database_up", "Whether it answers", bool(work))
        yield from work

    def _work(self) -> list[GaugeMetricFamily]:
        with self.server.database.read() as session:
            grouped = select(Job.kind, Job.state, func.count()).group_by(Job.state, Job.kind)
            counts = {(kind, state): count for kind, state, count in session.execute(grouped)}
            queues = [worker.queue for worker in living_workers(session)]
        jobs = GaugeMetricFamily("fuselabel_jobs", "Jobs not yet done", labels=["kind", "state"])
        for kind in JobKind:
            for state in JobState:
                jobs.add_metric([kind.value, state.value], counts.get((kind, state), 0))
        workers = GaugeMetricFamily("fuselabel_workers", "Workers that are alive", labels=["queue"])
        for queue in Queue:
            workers.add_metric([queue.value], queues.count(queue))
        return [jobs, workers]
