"""Many small files in one request."""

import msgspec

from fuselabel.server.batches.bundles import MAX_FILES
from tests.support.api import image_bytes
from tests.support.scans import road


def send(person, project, files):
    body = files if isinstance(files, bytes) else msgspec.msgpack.encode(files)
    return person.http.post(f"/api/projects/{project}/files", content=body)


def test_a_bundle_is_safe_to_repeat_and_opens_its_files_to_the_sender_alone(
    api, server, project, member
):
    lead, other = member(project, "lead"), member(project, "lead")
    old, new, scan = image_bytes(color="red"), image_bytes(color="blue"), road(200).tobytes()
    held = api.upload(old)
    files = [
        ("old.jpg", old),
        ("a\0.jpg", new),
        ("bad.jpg", b"no"),
        ("b.jpg", new),
        ("c.bin", scan),
    ]
    answers = send(lead, project, files).json()["files"]
    ids = [answer["id"] for answer in answers]
    assert (ids[0], ids[1], ids[2]) == (held, ids[3], None)
    assert answers[2]["error"].startswith("not an image")

    server.media.path(ids[1], "original").unlink()
    assert send(lead, project, files).json()["files"] == answers
    for media, (_, content) in zip(ids, files, strict=True):
        if media:
            assert lead.http.get(f"/api/media/{media}/original").content == content
            assert other.http.get(f"/api/media/{media}/original").status_code == 404


def test_a_body_that_is_no_bundle_is_refused(api, project):
    whole = msgspec.msgpack.encode([("name", image_bytes())])
    too_many = [("a", b"")] * (MAX_FILES + 1)
    for body in (b"", b"{}", whole[:-1], whole.replace(b"name", b"\xff" * 4), [["a"]], too_many):
        response = send(api, project, body)
        assert (response.status_code, "MessagePack" in response.text) == (422, True)
    assert send(api, project, []).json() == {"files": []}
    assert send(api, project + 1, whole).status_code == 404
