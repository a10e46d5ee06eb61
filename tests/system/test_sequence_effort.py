"""A simulated annotator over REST needs about as many corrections as it does in replay."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from fuselabel.formats.replay_set import read_replay_set
from fuselabel.fusion import FusionSettings
from fuselabel.replay.annotator import total
from fuselabel.replay.runner import frame_order, simulate
from tests.support.live import LiveServer

SHARED = Path(__file__).parents[3] / "shared"
FRAMES = 400


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is absent")
@pytest.mark.parametrize("name", ["kitti-camera", "kitti-lidar"])
def test_the_server_is_within_a_tenth_of_replay(name, tmp_path):
    folder = SHARED / "data" / "replay" / name
    data = read_replay_set(folder)
    steps = simulate(data, frame_order(data, "sequence")[:FRAMES], FusionSettings(), in_scenes=True)
    replayed = total(step.outcome for step in steps).effort
    with LiveServer(tmp_path, "--no-detectors") as server:
        options = ["--url", server.url, f"--token={server.token}", "--frames", str(FRAMES)]
        command = [sys.executable, SHARED / "tools" / "annotate.py", folder, *options]
        run = subprocess.run([*command, "--order", "sequence"], check=True, capture_output=True)
    served = json.loads(run.stdout)["effort"]
    print(f"{name}: {served} through the server, {replayed:.4f} in replay")
    assert served <= 1.1 * replayed
