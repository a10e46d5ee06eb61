"""The two ways to run Fuselabel, with every process within reach."""

import resource
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from tests.support.live import Process
from tests.support.services import PostgreSQL, Redis, free_port, is_listening, wait_for


class Stack:
    def __init__(self, running, logs, ports):
        self.logs, self.ports = logs, ports
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self.disk = Path(tempfile.mkdtemp(prefix="fuselabel-disk-"))
        running.callback(shutil.rmtree, self.disk)
        mount = ["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", self.disk]
        self.is_mounted = shutil.which("mount") and not subprocess.run(mount).returncode
        if self.is_mounted:
            running.callback(subprocess.run, ["umount", "--lazy", self.disk])
        self.disk.chmod(0o777)
        self.settings = {"data_dir": self.disk / "data", "default_detectors": False}
        self.commands, self.processes, self._starts = {}, {}, count()

    def start(self, *names):
        for name in names:
            log = self.logs / f"{next(self._starts)} {name}.log"
            self.processes[name] = Process(self.commands[name], log, **self.settings)

    def wait_until_serving(self):
        wait_for(lambda: all(map(is_listening, self.ports)), f"the API (see {self.logs})", 300)

    def kill_all(self):
        for process in self.processes.values():
            process.kill()

    def every_process(self):
        leaders = [psutil.Process(process.popen.pid) for process in list(self.processes.values())]
        return [*leaders, *(child for leader in leaders for child in leader.children())]

    def workers(self):
        return [process for process in self.every_process() if "worker" in process.cmdline()]

    def favour_workers(self):
        """They yield to everything else, and would get nothing done on a machine that is busy."""
        with suppress(psutil.Error):
            for worker in self.workers():
                for thread in worker.threads():
                    psutil.Process(thread.id).nice(0)

    @contextmanager
    def full_disk(self):
        if self.is_mounted:
            ballast = self.disk / "ballast"
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
            yield
            ballast.unlink()
        elif hasattr(resource, "prlimit"):
            # This reaches Fuselabel's processes, and so SQLite, but not PostgreSQL.
            self._limit_files(0)
            yield
            self._limit_files(resource.RLIM_INFINITY)
        else:
            pytest.skip("needs the right to mount a tmpfs, or Linux's prlimit")

    def _limit_files(self, size):
        for process in self.every_process():
            process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


class OneMachine(Stack):
    def __init__(self, running, logs):
        super().__init__(running, logs, [free_port()])
        self.commands = {"api": ["up", "--port", self.ports[0]]}
        running.callback(self.kill_all)

    def restart_what_died(self):
        """`up` does that for its workers."""
        if self.processes["api"].popen.poll() is not None:
            self.processes["api"].wait_until_gone()
            self.start("api")
            self.wait_until_serving()


class Team(Stack):
    def __init__(self, running, logs):
        super().__init__(running, logs, [free_port(), free_port()])
        self.postgresql, self.redis = PostgreSQL(self.disk), Redis()
        running.callback(self.postgresql.stop)
        running.callback(self.redis.kill)
        self.settings |= {
            "database_url": self.postgresql.new_database(),
            "broker_url": self.redis.url,
            "worker_token": "t" * 32,
        }
        self.commands = {
            "api": ["serve", "--port", self.ports[0]],
            "second api": ["serve", "--port", self.ports[1]],
            "fusion": ["worker", "--queue", "fusion"],
            "second fusion": ["worker", "--queue", "fusion"],
            "models": ["worker", "--server", self.urls[0]],
        }
        running.callback(self.kill_all)

    def restart_what_died(self):
        """As compose would."""
        if self.postgresql.process.poll() is not None:
            self.postgresql.start()
        self.start(*(name for name, own in self.processes.items() if own.popen.poll() is not None))
        self.wait_until_serving()
