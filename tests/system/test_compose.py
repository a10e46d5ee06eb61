"""The services of docker-compose.yml, run without Docker: the same commands and variables."""

import re
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.api import Api
from tests.support.live import Process, run
from tests.support.services import free_port, wait_for
from tests.support.squares import SQUARES, square_box, write_squares

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_compose_and_the_dockerfile_fit_together():
    stages = re.findall(r"^FROM \S+ AS (\w+)", DOCKERFILE, re.MULTILINE)
    for service in SERVICES.values():
        assert "image" in service or service["build"]["target"] in stages
        assert set(service.get("depends_on", [])) <= set(SERVICES)
        mounted = {volume.split(":")[0] for volume in service.get("volumes", [])}
        assert mounted <= {*COMPOSE["volumes"], "./models"}
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    sent = (ROOT / ".dockerignore").read_text().split()
    for sources in re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE):
        assert all((ROOT / name).exists() and f"!{name}" in sent for name in sources.split())
    assert SERVICES["gpu-worker"]["profiles"] == ["gpu"]
    assert SERVICES["mmdet3d-worker"]["profiles"] == ["mmdet3d"]


def test_compose_has_no_default_secret_and_models_get_no_database():
    secrets = re.findall(
        r"\$\{(\w+(?:PASSWORD|TOKEN))(..)", (ROOT / "docker-compose.yml").read_text()
    )
    assert {operator for _, operator in secrets} == {":?"}
    for name in ("cpu-worker", "gpu-worker", "mmdet3d-worker"):
        assert "FUSELABEL_DATABASE_URL" not in SERVICES[name]["environment"]


def test_a_whole_journey_through_celery_workers(tmp_path, postgresql, redis):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    values = {
        "database_url": postgresql.new_database(),
        "broker_url": redis.url,
        "worker_token": "t" * 32,
        "public_url": url,
        "server_url": url,
        "allowed_hosts": "api",
    }

    def settings_of(name):
        keys = [key.removeprefix("FUSELABEL_").lower() for key in SERVICES[name]["environment"]]
        return {key: values[key] for key in keys} | {"data_dir": tmp_path / name}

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

        stranger = settings_of("cpu-worker") | {"worker_token": "x" * 32}
        assert "worker token is missing or wrong" in run("worker", **stranger).stderr
