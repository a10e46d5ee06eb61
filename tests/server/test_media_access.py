"""Knowing a file's hash gives nobody the file."""

import pytest
from alembic import command
from sqlalchemy import text

from fuselabel.server.database.base import Packed
from fuselabel.server.database.connection import Database
from tests.server.databases import slow_on_postgresql
from tests.support.api import image_bytes
from tests.support.scans import camera, road

POSE = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]


def rig(scan, photo, sweep):
    return {
        "name": f"{scan[:6]} {photo[:6]} {sweep[:6]}",
        "media": scan,
        "timestamp": 2,
        "ego_pose": POSE,
        "cameras": [camera(photo)],
        "sweeps": [{"media": sweep, "timestamp": 1, "ego_pose": POSE}],
    }


def upload_rig(api, seed):
    scan, sweep = (api.upload(road(200, seed + i).tobytes(), "a.bin") for i in (0, 100))
    return {"scan": scan, "photo": api.upload(image_bytes((64 + seed, 48))), "sweep": sweep}


def statuses(person, files):
    forms = {"scan": "points", "photo": "image", "sweep": "points"}
    return {
        person.http.get(f"/api/media/{media}/{form}").status_code
        for part, media in files.items()
        for form in (forms[part], "thumbnail", "original")
    }


@pytest.fixture
def private(api):
    project, files = api.create_project(kind="lidar"), upload_rig(api, 0)
    assert api.push(project, [rig(**files)])["created"] == 1
    return project, files


def test_a_projects_files_are_open_to_its_members_while_they_are(api, private, member):
    project, files = private
    ada, outsider = member(project, "annotator"), member(api.create_project(), "lead")
    assert (statuses(ada, files), statuses(outsider, files)) == ({200}, {404})
    assert statuses(ada, upload_rig(api, 1)) == {404}
    assert ada.http.get("/api/media/%00/image").status_code == 404
    api.call("DELETE", f"/projects/{project}/members/{ada.user_id}")
    assert statuses(ada, files) == {404}


def test_a_hash_cannot_be_pushed_into_ones_own_project_but_the_bytes_can(api, private, member):
    _, files = private
    own = api.create_project(kind="lidar")
    lead, ada = member(own, "lead"), member(own, "annotator")
    theirs = upload_rig(lead, 1)
    assert lead.push(own, [rig(**theirs)])["created"] == 1
    for part, media in files.items():
        as_new = rig(**theirs | {part: media})
        as_mended = as_new | {"name": rig(**theirs)["name"]}
        unknown = rig(**theirs | {part: "0" * 64})
        errors = lead.push(own, [as_new, as_mended, unknown])["errors"]
        assert [error["message"] for error in errors] == [errors[-1]["message"]] * 3
    assert statuses(lead, files) == statuses(ada, files) == {404}

    assert upload_rig(lead, 0) == files
    assert statuses(ada, files) == {404}
    assert lead.push(own, [rig(**files)])["created"] == 1
    assert statuses(ada, files) == {200}


@slow_on_postgresql
def test_search_and_the_map_know_nothing_of_another_projects_photos(api, project, member):
    secret = api.upload(image_bytes(color="red"))
    [foreign] = api.add_frames(project, [{}], media=secret)
    own = api.create_project()
    lead = member(own, "lead")
    [frame] = lead.add_frames(own, [{}])

    def embed(pusher, where, media):
        pusher.call("PUT", f"/projects/{where}/embedder", {"spec": "external"})
        vectors = [{"media": media, "vector": [1, 0]}]
        return pusher.http.post(f"/api/projects/{where}/embeddings", json={"vectors": vectors})

    assert embed(api, project, secret).is_success
    assert embed(lead, own, lead.upload()).is_success
    assert embed(lead, own, secret).text == embed(lead, own, "0" * 64).text

    def key(frame_id):
        return {"frame_id": frame_id, "camera": 0}

    assert lead.post(f"/projects/{own}/images", {"images": [key(foreign)]}) == []
    assert lead.post(f"/projects/{own}/search", {"like": key(frame)})["items"] == []
    like_theirs = lead.http.post(f"/api/projects/{own}/search", json={"like": key(foreign)})
    assert like_theirs.status_code == 409
    assert lead.http.get(f"/api/media/{secret}/image").status_code == 404


def test_data_from_before_teams_keeps_its_tokens_and_opens_its_files_to_members(
    request, server, tmp_path
):
    url = server.settings.database
    if url.get_backend_name() == "sqlite":
        url = url.set(database=str(tmp_path / "old.db"))
    else:
        url = url.set(database=request.getfixturevalue("postgresql").new_database().split("/")[-1])
    database = Database(url)
    with database.alembic() as config:
        command.upgrade(config, "0006")
    packed = {
        name: Packed().process_bind_param([{"media": media}], None)
        for name, media in (("cameras", "photo"), ("sweeps", "sweep"))
    }
    with database.write() as session:
        for statement in OLD_ROWS:
            session.execute(text(statement), packed)
    with database.alembic() as config:
        command.upgrade(config, "0007")
    with database.read() as session:
        admitted = session.scalars(text("SELECT media_id FROM project_media WHERE project_id = 7"))
        assert sorted(admitted) == ["photo", "scan", "sweep"]
        holder = "SELECT login, NOT disabled FROM users JOIN credentials ON user_id = id"
        assert session.execute(text(holder)).all() == [("admin", True)]
    database.close()


OLD_ROWS = (
    "INSERT INTO users (id, name, is_administrator) VALUES (1, 'admin', true)",
    "INSERT INTO credentials (digest, user_id, kind, created_at) VALUES ('d', 1, 'api_token', 0)",
    "INSERT INTO media (id, kind, byte_count, has_display_copy) VALUES ('scan', 'lidar', 1, false)",
    """INSERT INTO projects (id, name, kind, fusion, takes_detector_classes, fills_bank,
       post_validation, detection_paused, stamp, created_at)
       VALUES (7, 'Old', 'lidar', '{}', false, false, false, false, 's', 0)""",
    """INSERT INTO frames (project_id, name, media_id, status, revision, flagged_count,
       cameras, sweeps)
       VALUES (7, 'a', 'scan', 'todo', 0, 0, :cameras, :sweeps),
              (7, 'b', 'scan', 'todo', 0, 0, :cameras, NULL)""",
)
