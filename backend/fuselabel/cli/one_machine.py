"""`fuselabel up`: the server, its workers and a folder's import, started and stopped together."""

import threading
from contextlib import ExitStack

from fuselabel import fusion
from fuselabel.cli.credentials import sign_in_link
from fuselabel.cli.folder_project import FolderProject
from fuselabel.cli.options import open_server, take_data_dir
from fuselabel.cli.serving import bind, broker_notifier, run_http
from fuselabel.cli.terminal import Terminal
from fuselabel.points.warm_up import warm_up as warm_up_points
from fuselabel.server.context import Server
from fuselabel.server.jobs.dispatcher import dispatching
from fuselabel.server.jobs.models import Queue
from fuselabel.server.jobs.queue import restart_interrupted
from fuselabel.server.jobs.workers import forget_workers
from fuselabel.server.settings import Settings
from fuselabel_workers.local_pool import LocalPool

LOOPBACK = "127.0.0.1"


def run_everything(
    settings: Settings, *, port: int, project: FolderProject | None, run_models: bool
) -> None:
    with ExitStack() as running:
        listener = running.enter_context(bind(LOOPBACK, port))
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        server = open_server(settings)
        running.callback(server.database.close)
        take_data_dir(running, settings)
        project_id = _prepare(server, project)
        terminal = Terminal(server, project_id, project.folder if project else None)
        terminal.say("Starting. The first start compiles the fusion code, which takes a moment.")
        fusion.warm_up()
        warm_up_points()
        link = sign_in_link(server, url, f"/projects/{project_id}" if project_id else "")
        pool = _local_pool(server, url, run_models)
        running.callback(pool.stop)
        through_broker = broker_notifier(settings)
        stopping = threading.Event()
        running.callback(stopping.set)

        def notify(queue: Queue) -> None:
            pool.keep_alive(queue)
            (through_broker or pool.notify)(queue)

        def import_folder(project: FolderProject, project_id: int) -> None:
            terminal.report(project.folder.add_to(server, project_id=project_id, stopping=stopping))

        def on_ready() -> None:
            for queue in Queue:
                pool.keep_alive(queue)
            running.enter_context(dispatching(server.database, notify))
            terminal.say(f"\nFuselabel is ready. This link signs you in:\n\n  {link}\n")
            if project and project_id:
                running.enter_context(terminal.following())
                threading.Thread(
                    target=import_folder, args=(project, project_id), daemon=True
                ).start()

        run_http(server, listener, on_ready)


def _prepare(server: Server, project: FolderProject | None) -> int | None:
    with server.database.write() as session:
        restart_interrupted(session)
        forget_workers(session)
        return project.create_or_update(session, settings=server.settings) if project else None


def _local_pool(server: Server, url: str, run_models: bool) -> LocalPool:
    worker = ["worker", "--child", "--data", str(server.settings.data_dir), "--server", url]
    queues = [Queue.FUSION, Queue.MODELS] if run_models else [Queue.FUSION]
    return LocalPool(
        {queue: [*worker, "--queue", queue] for queue in queues},
        # OpenMP threads that spin while waiting crawl when they share cores with the browser.
        {"FUSELABEL_WORKER_TOKEN": server.worker_token, "OMP_WAIT_POLICY": "PASSIVE"},
    )
