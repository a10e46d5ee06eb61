import errno
import json
import logging
from unittest.mock import Mock

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event

from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.operations.logs import configure_logging
from fuselabel.server.operations.outages import StorageError
from fuselabel.server.settings import Settings
from fuselabel_workers import server_link
from fuselabel_workers.fusion_worker import FusionWorker
from fuselabel_workers.server_link import ServerError, ServerLink
from tests.support.api import as_proposed, drawn, image_bytes

MONITOR = "m" * 32
on_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


def scrape(http):
    families = text_string_to_metric_families(http.get("/api/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


@pytest.fixture
def log(capsys):
    """Sets logging up as the commands do, and returns a reader of its lines."""

    def start(**settings):
        configure_logging(Settings(log_format="json", log_level="info", **settings))
        return lambda: [json.loads(line) for line in capsys.readouterr().err.splitlines()]

    handlers = logging.root.handlers[:]
    yield start
    configure_logging(Settings())
    logging.captureWarnings(False)
    logging.root.handlers[:] = handlers


def test_metrics_count_by_route_whatever_is_asked_for(api, client, member, project):
    api.add_frames(project, [{}] * 2)
    api.submit(api.next(project))
    api.http.get("/api/nothing/here")
    api.http.get("/api/projects/77")
    assert client().get("/api/metrics").status_code == 401
    assert member(project, "lead").http.get("/api/metrics").status_code == 403
    before = scrape(api.http)
    assert before["fuselabel_requests_total", "get_project", "404"] == 1
    assert before["fuselabel_request_seconds_count", "push_frames"] == 1
    assert before["fuselabel_jobs", "preview", "queued"] == 1

    before = scrape(api.http)
    for path in ("/api/more/nonsense", "/api/projects/78"):
        api.http.get(path)
    assert scrape(api.http).keys() == before.keys()


def test_the_health_check_names_the_part_that_is_down(tmp_path, postgresql, redis):
    url = postgresql.new_database()
    server = Server.open(
        Settings(data_dir=tmp_path, database_url=url, broker_url=redis.url, monitor_token=MONITOR)
    )
    headers = {"Authorization": f"Bearer {MONITOR}"}
    monitor = TestClient(create_app(server), base_url="http://127.0.0.1", headers=headers)

    def failing():
        response = monitor.get("/api/health/details")
        parts = [name for name, state in response.json()["checks"].items() if state != "ok"]
        assert response.status_code == (503 if parts else 200)
        return parts

    assert monitor.get("/api/projects").status_code == 401
    assert failing() == ["fusion workers"]
    FusionWorker(server.database).presence.beat()
    assert (failing(), scrape(monitor)["fuselabel_workers", "fusion"]) == ([], 1)
    redis.kill()
    server.media.root.rename(tmp_path / "unmounted")
    server.media.root.touch()
    assert failing() == ["broker", "media"]
    assert monitor.get("/api/health").status_code == 200
    postgresql.drop_database(url)
    assert failing()[0] == "database"
    assert monitor.get("/api/health").status_code == 503
    assert scrape(monitor)["fuselabel_database_up",] == 0


@on_sqlite
def test_log_lines_carry_the_requests_id_and_no_secret(api, project, log, monkeypatch):
    password = "p%40ss-of-the-broker"
    lines = log(broker_url=f"redis://:{password}@127.0.0.1/0", monitor_token=MONITOR)
    answer = api.http.get(f"/api/projects/{project}/frames", params={"search": "private"})
    [line] = lines()
    assert line["request_id"] == answer.headers["x-request-id"]
    assert (line["status"], line["ids"], line["caller"]) == (200, {"project_id": project}, 1)
    assert "private" not in str(line)
    for given, kept in (("from-the-proxy", True), ('a "b" c d e', False)):
        answer = api.http.get("/api/health", headers={"X-Request-ID": given})
        assert (answer.headers["x-request-id"] == given) == kept

    logging.getLogger("kombu").error("No %s", "p@ss-of-the-broker", exc_info=OSError(MONITOR))
    line = lines()[-1]
    assert (line["level"], line["message"], line["exc_info"]) == ("ERROR", "No ***", "OSError: ***")

    monkeypatch.setattr("fuselabel.server.operations.routes.check_database", lambda _: 1 / 0)
    failed = TestClient(api.http.app, "http://127.0.0.1", raise_server_exceptions=False).get(
        "/api/health"
    )
    assert failed.status_code == 500
    assert failed.headers["x-request-id"] in failed.json()["detail"]


@on_sqlite
def test_a_full_disk_is_named_and_the_same_save_succeeds_later(server, api, project, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def no_new_pages(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    api.add_frames(project, [{}])
    task = api.next(project)
    objects = as_proposed(task) + [drawn("car", [n, n, n + 9, n + 9]) for n in range(2000)]
    body = {"base_revision": 0, "objects": objects}
    event.listen(server.database.backend.engine, "checkout", no_new_pages)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", no_room)
        refused = [
            api.http.put(f"/api/frames/{task['frame']['id']}/annotation", json=body),
            api.http.post("/api/media?name=a.jpg", content=image_bytes(color="red")),
        ]
    assert [(r.status_code, "disk is full" in r.text) for r in refused] == [(507, True)] * 2
    assert not list(server.media.root.rglob("*.partial"))
    event.remove(server.database.backend.engine, "checkout", no_new_pages)
    server.database.close()
    assert api.submit(task, objects)["revision"] == 1


@on_sqlite
def test_a_model_worker_waits_out_an_outage_of_the_media(server, api, client, monkeypatch):
    media, link = api.upload(), ServerLink(client(server.worker_token))
    server.media.path(media, "original").unlink()
    outage = StorageError("down")
    monkeypatch.setattr(
        server.media, "read", Mock(side_effect=[outage, outage, b"photo", None, None])
    )
    monkeypatch.setattr(server_link, "OUTAGE_PAUSE_SECONDS", 0)
    assert link.media(media) == b"photo"
    with pytest.raises(ServerError, match="404: There is no file"):
        link.media(media)
