"""Input past a limit is refused by a real server that has little memory and time to spare."""

import gzip
import json
import socket
import struct
import zlib

import psutil
import pytest

from tests.support.api import detection, drawn, image_bytes
from tests.support.live import LiveServer

SPARE_BYTES = 400 * 2**20
PATIENCE_SECONDS = 60
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("limits"), "--no-detectors") as live:
        live.project = live.api.create_project()
        [live.frame] = live.api.add_frames(live.project, [None])
        live.api.http.timeout = PATIENCE_SECONDS
        server = psutil.Process(live.process.popen.pid)
        server.rlimit(psutil.RLIMIT_DATA, (server.memory_info().data + SPARE_BYTES,) * 2)
        yield live
        live.api.submit(live.api.open(live.frame), [drawn("car", [1, 1, 9, 9])])


def assert_refused(response, cause):
    assert response.status_code in (400, 413, 422), response.text
    assert cause in response.json()["detail"]


def png_that_claims(width, height):
    png = image_bytes(file_format="PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def pcd_that_claims(points):
    fields = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    return f"{fields}WIDTH {points}\nHEIGHT 1\nPOINTS {points}\nDATA binary\n".encode() + bytes(120)


def expanding_entities():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    kind = f'<!DOCTYPE annotation [<!ENTITY e0 "box">{entities}]>'
    return f"{kind}<annotation><filename>&e10;</filename><object/></annotation>".encode()


FILES = {
    "pixels": ("a.png", lambda: png_that_claims(50_000, 50_000), "limit"),
    "points": ("a.pcd", lambda: pcd_that_claims(2 * 10**9), "limit"),
}
LABEL_FILES = {
    "expansion": ("a.json.gz", lambda: gzip.compress(b" " * 2**24, 9) * 256, "limit"),
    "entities": ("a.xml", expanding_entities, "entit"),
    "XML nesting": (
        "a.xml",
        lambda: b"<annotation><filename>0.jpg</filename>" + b"<object>" * 10**6,
        "32 levels",
    ),
    "JSON nesting": (
        "a.json",
        lambda: b'{"images": [], "categories": [], "annotations": ' + b"[" * 10**7,
        "deep",
    ),
}


@pytest.mark.parametrize(("name", "content", "cause"), FILES.values(), ids=FILES)
def test_files(live, name, content, cause):
    assert_refused(live.api.http.post(f"/api/media?name={name}", content=content()), cause)


@pytest.mark.parametrize(("name", "content", "cause"), LABEL_FILES.values(), ids=LABEL_FILES)
def test_label_files(live, name, content, cause):
    path = f"/api/projects/{live.project}/import?name={name}"
    answer = live.api.http.post(path, content=content())
    assert answer.status_code < 500
    assert cause in answer.text
    assert live.api.progress(live.project)["frames"]["done"] == 0


def test_boxes_classes_and_nesting_in_requests(live):
    http, box = live.api.http, [1, 1, 9, 9]
    save = {"base_revision": 0, "objects": [drawn("car", box)] * 200_000}
    assert_refused(http.put(f"/api/frames/{live.frame}/annotation", json=save), "at most 10000")
    project = {"name": "Wide", "kind": "image", "classes": list(map(str, range(10**6)))}
    assert_refused(http.post("/api/projects", json=project), "at most 5000")
    crowded = {"name": "crowded", "media": live.api.upload()}
    crowded["detections"] = {"a": [detection("car", box)] * 200_000}
    assert "at most 10000" in json.dumps(live.api.push(live.project, [crowded])["errors"])
    assert_refused(http.post("/api/projects", content="[" * 10**7, headers=JSON), "body")


def test_a_request_that_is_too_large_is_refused_before_it_is_sent(live):
    head = f"POST /api/projects HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {live.token}"
    with socket.create_connection(("127.0.0.1", live.port), PATIENCE_SECONDS) as connection:
        connection.sendall(f"{head}\r\nContent-Length: {2**40}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
