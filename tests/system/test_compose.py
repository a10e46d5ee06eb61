"""The services of docker-compose.yml, run without Docker: the same commands and variables."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from fuselabel.server.settings import Settings
from tests.support.api import Api
from tests.support.live import Process, run
from tests.support.services import free_port, wait_for
from tests.support.squares import SQUARES, square_box, write_squares

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def filled_in(value):
    """As compose reads a value when the operator has set no optional variable."""
    return re.sub(r"\$\{\w+:-([^}]*)}", r"\1", value)


def test_compose_and_the_dockerfile_fit_together():
    stages = re.findall(r"^FROM \S+ AS (\w+)", DOCKERFILE, re.MULTILINE)
    for service in SERVICES.values():
        assert "image" in service or service["build"]["target"] in stages
        assert set(service.get("depends_on", [])) <= set(SERVICES)
        mounted = {filled_in(volume).split(":")[0] for volume in service.get("volumes", [])}
        assert mounted <= {*COMPOSE["volumes"], "./models", "./folders"}
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    sent = (ROOT / ".dockerignore").read_text().split()
    for sources in re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE):
        assert all((ROOT / name).exists() and f"!{name}" in sent for name in sources.split())
    assert SERVICES["gpu-worker"]["profiles"] == ["gpu"]
    assert SERVICES["mmdet3d-worker"]["profiles"] == ["mmdet3d"]


def test_compose_has_no_default_secret_and_models_get_no_database():
    environments = [service.get("environment", {}) for service in SERVICES.values()]
    secret = re.compile("PASSWORD|TOKEN|KEY")
    values = [v for own in environments for name, v in own.items() if secret.search(name)]
    values += [
        m[1] for own in environments for v in own.values() if (m := re.search(r":(\$.*)@", v))
    ]
    values.append(SERVICES["broker"]["command"][-1])
    assert len(values) > 10
    # Each is demanded of the operator, or is empty and so switched off.
    assert all(re.fullmatch(r"\$\{\w+:(\?[^}]+|-)}", value) for value in values)
    assert all(
        SERVICES["api"]["environment"][f"FUSELABEL_{name}"].count(":?")
        for name in ("DATABASE_URL", "BROKER_URL", "WORKER_TOKEN")
    )
    for name in ("cpu-worker", "gpu-worker", "mmdet3d-worker"):
        assert not re.search("DATABASE|S3", str(SERVICES[name]["environment"]))


def test_compose_passes_every_setting_on():
    names = {f"FUSELABEL_{name.upper()}" for name in Settings.model_fields}
    assert names - set(SERVICES["api"]["environment"]) == {"FUSELABEL_DATA_DIR"}


def test_a_whole_journey_through_celery_workers(tmp_path, postgresql, redis):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    values = {
        "database_url": postgresql.new_database(),
        "broker_url": redis.url,
        "worker_token": "t" * 32,
        "public_url": url,
        "server_url": url,
    }

    def settings_of(name):
        own = {
            k.removeprefix("FUSELABEL_").lower(): v
            for k, v in SERVICES[name]["environment"].items()
        }
        chosen = {key: values.get(key) or filled_in(value) for key, value in own.items()}
        return chosen | {"data_dir": tmp_path / name, "default_embedder": False}

    def start(name):
        local = {"0.0.0.0": "127.0.0.1", "8000": port}
        command = [local.get(word, word) for word in SERVICES[name]["command"]]
        process = Process(command, tmp_path / f"{name}.log", **settings_of(name))
        running.callback(lambda: print(process.output))
        running.callback(process.kill)
        return process

    with ExitStack() as running:
        server = start("api")
        server.wait_for_output("Serving on")
        token = run("token", **settings_of("api")).stdout.strip()
        api = Api(httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}))
        project = api.create_project(["square"], [])
        for spec in (SQUARES, f"{SQUARES}@mirror"):
            assert run("detector", "add", spec, **settings_of("api")).returncode == 0
        for photo in sorted(write_squares(tmp_path / "photos", range(4)).iterdir()):
            api.add_frames(project, [None], api.upload(photo.read_bytes()))

        assert api.progress(project)["stalled"] == ["fusion", "models"]
        broker = redis.client()
        wait_for(lambda: broker.llen("fuselabel.models") == 1, "a message")
        broker.flushall()
        start("cpu-worker")
        start("fusion-worker")
        wait_for(lambda: all(f["object_count"] for f in api.frames(project)), "fused frames")
        for number in range(4):
            task = api.next(project)
            [proposed] = task["objects"]
            assert proposed["box"] == pytest.approx(square_box(number))
            api.submit(task)

        assert api.insights(project)["diversity"][0]["both"] == 4
        assert len(api.export(project)["annotations"]) == 4
        progress = api.progress(project)
        assert sorted(worker["queue"] for worker in progress["workers"]) == ["fusion", "models"]
        assert not (tmp_path / "cpu-worker").exists()

        # The workers outlive the API and the broker.
        server.kill()
        redis.kill()
        redis.start()
        start("api").wait_for_output("Serving on")
        api.add_frames(project, [None], api.upload(photo.read_bytes()))
        wait_for(lambda: api.frames(project)[-1]["object_count"], "one more fused frame")

        for name in ("api", "cpu-worker", "fusion-worker"):
            lines = (tmp_path / f"{name}.log").read_text().splitlines()
            # Besides the line that says it has started, on standard output.
            logged = [
                json.loads(line) for line in lines if not line.startswith(("Serving", "Working"))
            ]
            assert logged
            assert all(entry.keys() >= {"time", "level", "message"} for entry in logged)
            assert not any(secret in str(lines) for secret in (token, values["worker_token"]))

        stranger = settings_of("cpu-worker") | {"worker_token": "x" * 32}
        assert "worker token is missing or wrong" in run("worker", **stranger).stderr
