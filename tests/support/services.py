"""Real PostgreSQL, Redis and SeaweedFS on free loopback ports."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psycopg2
import redis

# botocore must never ask a cloud's metadata address for keys.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(check, what, seconds=120):
    """Return the first truthy value of `check`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)
    return value


def find_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join(map(str, [*debian, os.environ["PATH"]]))
    program = shutil.which(name, path=path)
    assert program, f"{name} is not installed; `make test` installs it"
    return program


def group_is_gone(pid):
    """Whether no process of the group still runs; zombies wait for an init that may never come."""
    listing = subprocess.run(["ps", "-eo", "pgid=,stat="], capture_output=True, text=True).stdout
    states = [line.split() for line in listing.splitlines()]
    return not any(int(group) == pid and state[0] != "Z" for group, state in states)


class PostgreSQL:
    def __init__(self, parent=None):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="fuselabel-postgresql-", dir=parent))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [find_program("initdb"), "-U", "fuselabel", "-A", "trust", "-E", "UTF8", "-N"]
        self._run([*initdb, "--no-locale", "-D", "data"]).wait()
        self.start()

    def start(self):
        options = ["-p", str(self.port), "-h", "127.0.0.1", "-k", ""]
        self.process = self._run([find_program("postgres"), "-D", "data", *options])
        wait_for(self._accepts, f"PostgreSQL (see {self.folder}/log)")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        return f"postgresql://fuselabel@127.0.0.1:{self.port}/{name}"

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def kill(self):
        """Each of PostgreSQL's children leads its own group, so they are killed one by one."""
        subprocess.run(["kill", "-STOP", str(self.process.pid)], check=True)
        subprocess.run(["pkill", "-9", "-P", str(self.process.pid)], check=True)
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.send_signal(3)
        self.process.wait()
        shutil.rmtree(self.folder)

    def _run(self, command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                command, cwd=self.folder, user=self.user, stdout=log, stderr=log
            )

    def _execute(self, statement):
        connection = psycopg2.connect(
            host="127.0.0.1", port=self.port, user="fuselabel", dbname="postgres"
        )
        connection.autocommit = True
        connection.cursor().execute(statement)
        connection.close()

    def _accepts(self):
        try:
            self._execute("SELECT 1")
        except psycopg2.OperationalError:
            return False
        return True


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        command = [find_program("redis-server"), *options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(self._accepts, "Redis")

    def client(self):
        return redis.Redis.from_url(self.url)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _accepts(self):
        return is_listening(self.port)


class SeaweedFS:
    """An S3 server, from tools/install_seaweedfs.sh."""

    PROGRAM = Path(os.environ.get("FUSELABEL_TEST_SEAWEEDFS") or f"{sys.prefix}/seaweedfs/bin/weed")

    def __init__(self, folder):
        self.folder = folder
        parts = ("master", "volume", "filer", "s3")
        self.ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        self.url = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.access_key, self.secret_key = secrets.token_hex(8), secrets.token_hex(16)
        keys = {"accessKey": self.access_key, "secretKey": self.secret_key}
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.start()

    def start(self):
        options = {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "dir": self.folder,
            "master.volumeSizeLimitMB": 64,
            "volume.max": 50,
            "s3": "true",
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": self.folder / "s3.sock",
            "filer.localSocket": self.folder / "filer.sock",
            **self.ports,
        }
        command = [self.PROGRAM, "server", *(f"-{name}={value}" for name, value in options.items())]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        wait_for(lambda: is_listening(self.ports["s3.port"]), f"SeaweedFS (see {self.folder}/log)")

    def files(self):
        from s3fs import S3FileSystem

        return S3FileSystem(
            key=self.access_key,
            secret=self.secret_key,
            endpoint_url=self.url,
            client_kwargs={"region_name": "us-east-1"},
            use_listings_cache=False,
        )

    def new_bucket(self):
        """Returns Fuselabel's settings for it."""
        name = f"test-{uuid.uuid4().hex}"
        self.files().call_s3("create_bucket", Bucket=name)
        return {
            "media_url": f"s3://{name}/some/prefix/",
            "s3_endpoint": self.url,
            "s3_access_key": self.access_key,
            "s3_secret_key": self.secret_key,
        }

    def kill(self):
        self.process.kill()
        self.process.wait()
