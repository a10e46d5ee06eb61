"""Celery on Redis, with one queue per kind of worker."""

import os
import threading

from celery import Celery
from celery.signals import worker_shutting_down

from fuselabel_workers.worker import Worker, work_a_shift

TASK = "fuselabel.work"
GRACE_SECONDS = 5


def create_celery(broker_url: str) -> Celery:
    app = Celery("fuselabel", broker=broker_url, set_as_current=False)
    app.conf.update(
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_connect_timeout": 5, "socket_timeout": 30},
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_prefetch_multiplier=1,
        worker_redirect_stdouts=False,
    )
    return app


def notify(app: Celery, queue: str) -> None:
    """Keep one message waiting. Each idle worker that takes it is followed by another."""
    name = _broker_queue(queue)
    with app.producer_or_acquire() as producer:
        producer.connection.ensure_connection(max_retries=0)
        if not producer.channel.queue_declare(name).message_count:
            app.send_task(TASK, queue=name, producer=producer)


def consume(app: Celery, queue: str, worker: Worker) -> None:
    """Run in this very process, which keeps the models loaded and suits CUDA."""

    def work() -> None:
        work_a_shift(worker)

    app.task(name=TASK)(work)
    worker_shutting_down.connect(_leave_soon)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", "--pool=solo", "-Q", _broker_queue(queue), *quiet])


def _leave_soon(**_: object) -> None:
    """Jobs are safe to interrupt, and one may be waiting for a server that has stopped too."""
    timer = threading.Timer(GRACE_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()


def _broker_queue(queue: str) -> str:
    return f"fuselabel.{queue}"
