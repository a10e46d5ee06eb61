import signal
import socket

import pytest

from tests.support.live import LiveServer, run
from tests.support.services import wait_for
from tests.support.squares import DETECTOR_FILE, SQUARES, square_box, write_squares


def wait_until_idle(api, project=1):
    def idle():
        progress = api.progress(project)
        return not (progress["detection"]["queued"] or progress["detection"]["loading"])

    wait_for(idle, "detection to end")


def test_a_folder_becomes_a_project_and_a_second_start_updates_it(tmp_path):
    photos = write_squares(tmp_path / "My photos [é]", range(9))
    (photos / "broken.jpg").write_bytes(b"not a photo")
    with LiveServer(tmp_path, photos, "--detector", SQUARES) as server:
        server.process.wait_for_output("9 of 9 frames ready")
        assert "Left out broken.jpg: not an image" in server.process.output
        task = server.api.next(1)
        assert task["objects"][0]["box"] == pytest.approx(square_box(0))
        server.api.submit(task)
        assert "already using" in server.run("up", "--port", 0).stderr

        server.process.signal_group(signal.SIGINT)
        server.process.wait_until_gone()
        assert server.process.popen.returncode == 0
        assert "Traceback" not in server.process.output

        write_squares(photos / "later", [0])
        server.start()
        server.process.wait_for_output("1 added, 9 already there, 1 left out")
        [project] = server.api.get("/projects")["items"]
        assert (project["name"], project["frames"]["done"]) == ("My photos [é]", 1)
        assert server.api.frames(1)[-1]["name"] == "later/0.png"

        # Even when only the server is killed, its workers follow.
        server.process.popen.kill()
        server.process.wait_until_gone()


def test_an_operator_adds_their_own_model_and_then_new_weights(tmp_path):
    photos = write_squares(tmp_path / "photos", range(2))
    own = tmp_path / "own.py"
    own.write_text(DETECTOR_FILE.read_text())
    spec = f"python:{own}:Squares"
    with LiveServer(tmp_path, photos, "--classes", "tile, circle", "--detector", SQUARES) as server:
        server.process.wait_for_output("2 of 2 frames ready")
        broken = server.run("detector", "add", f"python:{own}:Broken")
        assert (broken.returncode, "expected 4 channels" in broken.stderr) == (1, True)
        trial = server.run("detector", "add", spec, "--dry-run").stdout
        assert "found 1 square" in trial
        assert "Circle -> circle\nLabels left out: square\nClasses it abstains on: tile" in trial
        assert len(server.api.project(1)["detectors"]) == 1

        server.run("detector", "add", spec, "--map", "square=tile", "--name", "mine")
        assert "already in the bank" in server.run("detector", "add", spec).stderr
        wait_until_idle(server.api)
        own.write_text(own.read_text().replace("[0.9]", "[0.8]"))
        assert "Archived: mine." in server.run("detector", "add", spec).stdout
        wait_until_idle(server.api)
        [proposed] = server.api.next(1)["objects"]
        [source] = proposed["sources"]
        assert (proposed["label"], source["score"]) == ("tile", pytest.approx(0.8))


@pytest.mark.parametrize(
    ("arguments", "settings", "complaint"),
    [
        (["up", "absent"], {}, "absent is not a folder"),
        (["up", "."], {}, "There are no photos, videos or scans in"),
        (["token"], {"database_url": "nonsense"}, "should look like postgresql://"),
        (["token"], {"worker_token": "short"}, "FUSELABEL_WORKER_TOKEN:"),
        (["serve"], {}, "Set FUSELABEL_BROKER_URL"),
    ],
)
def test_a_mistake_on_the_command_line_gets_one_clear_line(
    tmp_path, arguments, settings, complaint
):
    result = run(*arguments, cwd=tmp_path, **settings)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert complaint in line


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("up", "--port", taken.getsockname()[1], cwd=tmp_path)
    assert "Choose another with --port" in result.stderr
