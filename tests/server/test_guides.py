"""The guides' commands, run as they are written."""

import json
import os
import re
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import pytest

from tests.support.datasets import on_sqlite, write_files, zipped
from tests.support.exports_of_others import coco, cvat_images, label_studio, photo
from tests.support.live import environment
from tests.support.serving import served

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
pytestmark = on_sqlite


@pytest.fixture
def follow(app, issue, tmp_path):
    """Runs a guide's blocks of one language as one script, against this test's server."""

    def follow(guide, language="sh", token=None):
        blocks = re.findall(rf"```{language}\n(.*?)```", (GUIDES / guide).read_text(), re.DOTALL)
        script = re.sub("export FUSELABEL_URL=.*", "", "".join(blocks))
        env = environment(url=url, token=token or issue())
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        program = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run([*program, script], cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    with served(app) as url:
        yield follow


def test_moving_from_cvat(follow, api, tmp_path):
    write_files(tmp_path, {f"{task}.zip": zipped(cvat_images(task)) for task in ("roads", "night")})
    write_files(tmp_path / "studio", label_studio())
    assert "Polygons" in follow("moving-from-cvat.md")
    names = [
        image["file_name"] for image in json.loads((tmp_path / "roads.json").read_text())["images"]
    ]
    assert names == ["1.jpg", "é/2.jpg", "night/1.jpg", "night/é/2.jpg"]
    assert api.export(2)["annotations"][0]["bbox"] == [10, 20, 40, 40]


def test_bringing_your_own_model(follow, api, tmp_path):
    model = (
        "import numpy as n\ndetect = lambda _: [('car', n.array([10, 20, 50, 60]), n.float32(1))]"
    )
    files = {"my_model.py": model, "runs/predict/labels/1.txt": "0 0.3 0.5 0.4 0.5 0.8"}
    write_files(tmp_path, files | {f"photos/{n}.jpg": photo(n) for n in (1, 2)})
    follow("own-model.md", "python")
    first, second = api.frames(1)
    api.submit(api.open(second["id"]))
    follow("own-model.md")
    [car] = api.open(first["id"])["objects"]
    assert (car["label"], len(car["sources"])) == ("car", 3)
    assert any(n.endswith("/2.jpg") for n in zipfile.ZipFile(tmp_path / "yard.zip").namelist())


def test_nightly_pushes(follow, api, member, tmp_path):
    project = api.create_project(name="Fleet", detectors=[])
    [done] = api.add_frames(project, [None])
    api.submit(api.open(done))
    api.call(
        "PUT", f"/frames/{done}/reviews/{uuid.uuid4()}", {"verdict": "accepted", "revision": 1}
    )
    files = {f"gate/{n}.jpg": photo(n) for n in (1, 2)}
    files["gate/results.json"] = coco(["1.jpg", "2.jpg"], score=0.9)
    for day in ("monday", "tuesday"):
        files[f"drives/{day}/front/000000.jpg"] = photo(day)
        files[f"results/{day}.json"] = coco(["front/000000.jpg"], score=0.9)
    write_files(tmp_path, files)
    token = member(project, "lead").http.headers["Authorization"].split()[1]
    assert "fleet.zip: 1 frames" in follow("nightly-pushes.md", token=token)
    new = api.frames(project)[1:]
    assert [frame["scene"] for frame in new] == ["monday/front", "tuesday/front", None, None]
    assert [len(api.open(frame["id"])["objects"]) for frame in new] == [1] * 4
