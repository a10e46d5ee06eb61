"""Faults that other labelling tools have had, tried through the API as a project's lead.

Roles are in test_roles.py, and requests from other sites in test_access.py.
"""

import io
import json
import pickle
import socket
import zipfile
from pathlib import Path

import pytest

from tests.support.api import image_bytes

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
HTML = b"<!doctype html><script>alert(1)</script>"

pytestmark = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


@pytest.fixture
def lead(member, project):
    return member(project, "lead")


@pytest.fixture
def send(lead, project):
    def send(call, name, content):
        path = "/api/media" if call == "media" else f"/api/projects/{project}/{call}"
        if call == "batch":
            return lead.http.post(path, files={"detections.a": (name, content)})
        return lead.http.post(path, params={"name": name}, content=content)

    return send


@pytest.fixture
def bait():
    """An address on this machine that nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/a.jpg"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def coco(file_name, **image):
    return json.dumps(
        {
            "images": [{"id": 1, "file_name": file_name, "width": 640, "height": 480, **image}],
            "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9]}],
            "categories": [{"id": 1, "name": "car"}],
        }
    )


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_the_server_fetches_no_address_that_a_user_names(
    lead, project, send, bait, run_fusion_jobs
):
    here = f"/api/projects/{project}"
    assert lead.push(project, [{"name": "a", "media": bait}])["created"] == 0
    refused = [lead.http.post(f"{here}/webhooks", json={"url": bait})]
    for spec in (bait, f"hf:{bait}", f"onnx:{bait}", f"ultralytics:{bait}"):
        refused.append(lead.http.post(f"{here}/detectors", json={"kind": "model", "spec": spec}))
        refused.append(lead.http.put(f"{here}/embedder", json={"spec": spec}))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{bait}.ts\n#EXT-X-ENDLIST\n"
    entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{bait}">]><annotation>&e;</annotation>'
    refused += [send("videos", "a.m3u8", playlist), send("import", "a.xml", entity)]
    assert {answer.status_code for answer in refused} <= {403, 422}
    assert send("import", "a.json", coco(bait, coco_url=bait)).status_code < 500
    run_fusion_jobs()
    assert lead.frames(project) == []


def test_no_name_leads_to_a_file_of_the_server(lead, project, send, client, tmp_path):
    (private := tmp_path / "private.jpg").write_bytes(image_bytes(color="red"))
    planted = tmp_path / "planted.json"
    for route in (str, lambda path: "../" * 20 + str(path)):
        assert send("media", route(planted), image_bytes()).is_success
        for call in ("import", "batch"):
            naming = {"labels.json": coco(route(private)), "a.txt": route(private)}
            listing = f"path: {route(tmp_path)}\ntrain: {route(tmp_path)}\nnames: [car]"
            as_yolo = {"data.yaml": listing, "labels/private.txt": "0 0.5 0.5 0.1 0.1"}
            for name, content in (
                (route(planted), coco(route(private))),
                ("a.zip", zipped(naming)),
                ("a.zip", zipped(as_yolo)),
                ("a.zip", zipped({route(planted): "{}"})),
            ):
                assert send(call, name, content).status_code < 500
        page = client().get("/assets/" + route(private).replace("/", "%2F"))
        assert page.content != private.read_bytes()
    assert not planted.exists()
    assert lead.frames(project) == []


def test_an_export_holds_no_path_that_leaves_its_folder(lead, project):
    names = ("../../a.jpg", "/etc/b.jpg", "..\\..\\c.jpg")
    lead.push(project, [{"name": name, "media": lead.upload()} for name in names])
    while task := lead.next(project):
        lead.submit(task)
    query = {"format": "yolo", "media": True}
    archive = lead.http.get(f"/api/projects/{project}/export", params=query)
    assert archive.is_success, archive.text
    entries = zipfile.ZipFile(io.BytesIO(archive.content)).namelist()
    assert sum(entry.endswith(".jpg") for entry in entries) == 3
    for entry in entries:
        assert not entry.startswith("/")
        assert ".." not in entry.replace("\\", "/").split("/")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_uploaded_file_runs_code(lead, project, send, tmp_path):
    touched = tmp_path / "touched"
    payload = pickle.dumps({"metainfo": {}, "data_list": [Touches(touched)]})
    tagged = f"names: !!python/object/apply:os.mkdir ['{touched}']"
    for name, content in (("infos.pkl", payload), ("best.pt", payload), ("data.yaml", tagged)):
        assert send("media", name, content).status_code == 422
        assert send("import", name, content).status_code == 422
        assert send("import", "a.zip", zipped({name: content})).status_code == 422
    for spec in ("python:os:getcwd", f"timm:{tmp_path}", f"hf:{tmp_path}"):
        answer = lead.http.put(f"/api/projects/{project}/embedder", json={"spec": spec})
        assert answer.status_code in (403, 422)
    assert not touched.exists()


def test_an_upload_is_never_served_as_a_page(lead, send):
    for name, content in (("a.svg", SVG), ("a.jpg", SVG), ("a.html", HTML), ("a.png", HTML)):
        assert send("media", name, content).status_code == 422
    both = send("media", "a.html", image_bytes(comment=HTML) + HTML).json()["id"]
    for form in ("image", "thumbnail", "original"):
        headers = lead.http.get(f"/api/media/{both}/{form}").headers
        assert headers["content-type"] in ("image/jpeg", "application/octet-stream")
        assert headers["x-content-type-options"] == "nosniff"
        assert "default-src 'self';" in headers["content-security-policy"]


@pytest.mark.usefixtures("cheap_hashes")
def test_a_new_installation_has_no_password_and_no_way_to_sign_up(api, client):
    stranger = client()
    for password in ("", "admin", "fuselabel"):
        body = {"name": "admin", "password": password}
        assert stranger.post("/api/session", json=body).status_code == 401
    body = {"token": "", "name": "Eve", "password": "a long enough password"}
    assert stranger.post("/api/invitations/accept", json=body).status_code == 404
    assert [(u["name"], u["has_password"]) for u in api.get("/users")["items"]] == [
        ("admin", False)
    ]


def test_a_form_on_another_site_cannot_use_the_cookie(api, client, issue):
    browser = client()
    browser.post("/api/session", json={"token": issue()})
    body = '{"name": "Planted"}'
    cross_site = {"Origin": "http://localhost:3000", "Content-Type": "application/json"}
    assert browser.post("/api/projects", content=body, headers=cross_site).status_code == 403
    as_form = {"Content-Type": "text/plain"}
    assert browser.post("/api/projects", content=body, headers=as_form).status_code == 422
    assert "access-control-allow-origin" not in browser.get("/api/projects").headers
    assert api.get("/projects")["items"] == []
