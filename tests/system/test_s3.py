"""Media in a bucket of a real S3 server."""

import httpx
import pytest

from tests.support.api import image_bytes
from tests.support.live import LiveServer, run
from tests.support.scans import road
from tests.support.services import SeaweedFS, wait_for
from tests.support.squares import SQUARES, square_box, write_squares

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not SeaweedFS.PROGRAM.exists(), reason="`make test-slow` installs SeaweedFS"
    ),
]


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    server = SeaweedFS(tmp_path_factory.mktemp("s3"))
    yield server
    server.kill()


def test_a_data_folder_moves_to_a_bucket_and_outlasts_its_outage(tmp_path, s3):
    photos, bucket = write_squares(tmp_path / "photos", range(2)), s3.new_bucket()
    arguments = ("--detector", SQUARES, "--copy", "--data", tmp_path / "data")
    assert run("index", photos, *arguments).returncode == 0
    from_before = sorted((tmp_path / "data" / "media").rglob("*"))
    write_squares(photos, range(2, 4))

    with LiveServer(tmp_path, photos, **bucket) as server:
        api, http = server.api, server.api.http
        server.process.wait_for_output("4 of 4 frames ready")
        for number in range(4):
            task = api.next(1)
            assert task["objects"][0]["box"] == pytest.approx(square_box(number))
            image = http.get(f"/api/media/{task['frame']['media']}/image")
            assert image.content == (photos / f"{number}.png").read_bytes()
            api.submit(task)
        scan, bitmap = api.upload(road().tobytes(), "0.bin"), image_bytes(file_format="BMP")
        paths = [f"{scan}/points", f"{scan}/thumbnail", f"{api.upload(bitmap)}/image"]
        assert [http.get(f"/api/media/{path}").status_code for path in paths] == [200] * 3
        assert http.get(f"/api/media/{'0' * 64}/original").status_code == 404
        assert sorted((tmp_path / "data" / "media").rglob("*")) == from_before
        key = f"{bucket['media_url']}{scan[:2]}/{scan}.original"
        assert s3.files().cat_file(key) == road().tobytes()
        wait_for(lambda: http.get("/api/health/details").is_success, "every part to be well")
        exported = http.get("/api/projects/1/export", params={"format": "coco", "media": True})
        assert (photos / "3.png").read_bytes() in exported.content

        assert "and 6 files" in server.run("backup", tmp_path / "backup.tar").stderr
        other = s3.new_bucket()
        restored = run("restore", tmp_path / "backup.tar", "--data", tmp_path / "new", **other)
        assert "and 6 files" in restored.stderr
        assert s3.files().exists(f"{other['media_url']}{scan[:2]}/{scan}.original")

        s3.kill()
        upload = {"url": "/api/media?name=new.jpg", "content": image_bytes(color="red")}
        for response in (http.get(f"/api/media/{paths[0]}"), http.post(**upload)):
            assert (response.status_code, "holds the media" in response.text) == (503, True)
        assert http.get("/api/health/details").json()["checks"]["media"] != "ok"
        api.submit(api.open(task["frame"]["id"]), [])
        s3.start()
        wait_for(lambda: http.post(**upload).is_success, "the bucket to return")
        assert http.get(f"/api/media/{paths[0]}").status_code == 200
        assert s3.secret_key not in server.process.output
        assert httpx.get(key.replace("s3:/", s3.url), trust_env=False).status_code == 403


def test_a_mistake_in_the_settings_stops_the_start_with_one_line(tmp_path, s3):
    bucket = s3.new_bucket()
    for change, complaint in [
        ({"s3_secret_key": ""}, "needs FUSELABEL_S3_ACCESS_KEY and FUSELABEL_S3_SECRET_KEY"),
        ({"s3_secret_key": "not the right one"}, "cannot be used: The request signature"),
        ({"media_url": "my-bucket"}, "FUSELABEL_MEDIA_URL: "),
    ]:
        result = run("up", "--port", 0, cwd=tmp_path, **bucket | change)
        [line] = result.stderr.splitlines()
        assert (result.returncode, complaint in line) == (1, True), line
