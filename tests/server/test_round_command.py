import pytest
from typer.testing import CliRunner

from fuselabel.cli import rounds
from fuselabel.errors import FuselabelError
from tests.support.api import detection, unanimous


@pytest.fixture
def command(server, monkeypatch):
    monkeypatch.setattr(rounds, "open_server", lambda _: server)
    return lambda *words: CliRunner().invoke(rounds.app, words, catch_exceptions=False).stdout


def test_a_round_needs_no_worker_from_the_command_line(api, project, command, tmp_path):
    found = [unanimous(detection("truck" if n == 6 else "car", [1, 1, 90, 90])) for n in range(10)]
    api.add_frames(project, found)
    preview = command("new", "10%", "--name", "Trucks")
    assert "Round 1: Trucks, default, preview" in preview
    assert preview.splitlines()[-2].split() == ["truck", "1", "0.1", "0"]
    assert "applied" in command("apply", "1")
    assert api.next(project)["frame"]["name"] == command("export", "1").strip() == "6.jpg"
    command("export", "1", "--out", str(tmp_path / "round.CSV"))
    assert "6.jpg" in (tmp_path / "round.CSV").read_text("utf-8")
    command("new", "2", "frames", "--strategy", "random", "--apply")
    command("withdraw", "1")
    command("delete", "1")
    assert command("list") == "Round 2: random, applied, 0 of 2 frames submitted\n"
    command("detect", "selected")
    assert api.get(f"/projects/{project}/selection")["detect_selected_only"]

    for words, cause in {
        ("new", "ten"): "500 or 2.5%",
        ("new", "150%"): "percent",
        ("show", "9"): "no round 9",
        ("export", "2", "--out", "a.xlsx"): "must end in",
    }.items():
        with pytest.raises(FuselabelError, match=cause):
            command(*words)
