"""Installs into a new environment, outside the checkout. The git URL sees only commits."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.api import detection, unanimous
from tests.support.live import LiveServer
from tests.support.services import wait_for
from tests.support.squares import write_squares

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_base_install_serves_pages_and_says_which_extra_models_need(tmp_path, source):
    requirement = f"git+file://{ROOT}"
    if source == "wheel":
        # By way of the source archive, which must therefore be complete too.
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        [requirement] = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    programs = tmp_path / "env" / "bin"
    subprocess.run([programs / "pip", "install", "-q", requirement], cwd=tmp_path, check=True)
    assert subprocess.run([programs / "python", "-c", "import torch"]).returncode == 1

    photos = write_squares(tmp_path / "photos", range(2))
    with LiveServer(tmp_path, photos, program=programs / "fuselabel") as server:
        api = server.api
        script = re.search(r'src="(/assets/[^"]+)"', api.http.get("/projects/1").text)[1]
        assert "javascript" in api.http.get(script).headers["content-type"]
        wait_for(lambda: api.progress(1)["frames"]["todo"] == 2, "frames to draw by hand")
        assert "fuselabel[detectors]" in api.project(1)["detectors"][0]["error"]

        project = api.create_project()
        api.add_frames(project, [unanimous(detection("car", [1, 1, 99, 99]))])
        api.submit(api.next(project))
        assert len(api.export(project)["annotations"]) == 1
