"""The product as its users start it: the `fuselabel` command, in processes of its own."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.api import Api
from tests.support.services import free_port, group_is_gone, wait_for

FUSELABEL = str(Path(sys.executable).with_name("fuselabel"))


def environment(**settings):
    """The developer's own server settings must not reach a test."""
    kept = (
        "FUSELABEL_CACHE_DIR",
        "FUSELABEL_THREADS",
        "FUSELABEL_DEFAULT_EMBEDDER",
        "FUSELABEL_MMDET3D_PYTHON",
    )
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("FUSELABEL_") or k in kept}
    return inherited | {f"FUSELABEL_{name.upper()}": str(value) for name, value in settings.items()}


def run(*arguments, program=FUSELABEL, cwd=None, **settings):
    command = [program, *map(str, arguments)]
    env = environment(**settings)
    return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=300)


class Process:
    """A command in a process group of its own, with its output in a file."""

    def __init__(self, arguments, log, program=FUSELABEL, **settings):
        self.log = log
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                [program, *map(str, arguments)],
                env=environment(**settings),
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text()

    def wait_for_output(self, pattern, seconds=300):
        def found():
            assert self.popen.poll() is None, self.output
            return re.search(pattern, self.output)

        return wait_for(found, f"{pattern!r} in {self.log}", seconds)

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def wait_until_gone(self):
        self.popen.wait(timeout=60)
        wait_for(lambda: group_is_gone(self.popen.pid), "every process to end", 30)

    def kill(self):
        self.signal_group(signal.SIGKILL)
        self.wait_until_gone()


class LiveServer:
    """`fuselabel up`. `api` is signed in with a token; `link` signs a browser in."""

    def __init__(self, folder, *arguments, program=FUSELABEL, **settings):
        self.folder, self.arguments, self.program = folder, arguments, program
        self.settings = settings
        self.data = folder / "data"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        try:
            self.start()
            self.token = self.run("token").stdout.strip()
        except BaseException:
            self.kill()
            raise
        headers = {"Authorization": f"Bearer {self.token}"}
        self.api = Api(httpx.Client(base_url=self.url, headers=headers, timeout=120))
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.process.output)

    def run(self, *arguments):
        """Run another command on this server's data."""
        return run(*arguments, "--data", self.data, program=self.program, **self.settings)

    def start(self):
        command = ["up", *self.arguments, "--data", self.data, "--port", self.port]
        self.process = Process(command, self.folder / "up.log", self.program, **self.settings)
        self.link = self.process.wait_for_output(r"http://\S+#token=\S+\n")[0].strip()

    def kill(self):
        self.process.kill()
