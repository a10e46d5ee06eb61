import gzip
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from fuselabel.cli.replay import replay
from fuselabel.errors import InputError
from fuselabel.formats.replay_set import Truth, read_replay_set
from fuselabel.fusion import FusionSettings
from fuselabel.replay.annotator import Outcome, Verdict, correct, count, judge, total
from fuselabel.replay.report import summarise
from fuselabel.replay.runner import frame_order, simulate
from tests.fusion.builders import street, traffic

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is absent")

FILES = {
    "frames": "scene,frame,width,height\n01,007,640,480\n01,008,640,480\n",
    "truth": "scene,frame,label,x1,y1,x2,y2,track,ignore\n"
    "01,007,NA,0,0,100,100,,0\n01,007,,300,0,400,100,,1\n01,008,café,0,0,100,100,,0\n",
    "det-a": "scene,frame,label,x1,y1,x2,y2,score\n"
    "01,007,NA,0,0,100,100,0.9\n01,007,NA,500,0,600,100,0.2\n",
}


def write_set(folder, **changed):
    for name, text in (FILES | changed).items():
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    return folder


def run(*arguments):
    app = typer.Typer()
    app.command()(replay)
    output = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
    rows = [line.replace("*", "").split() for line in output.split("\n\n")[1].splitlines()[1:]]
    return {name: list(map(float, figures)) for name, *figures in rows}


def at(x, width=100):
    return [x, 0, x + width, 100]


def test_the_annotator_judges_and_corrects_each_kind_of_box():
    truth = Truth(np.array([at(200 * i) for i in range(4)], float), np.zeros(4, int), [at(1000)])
    boxes = np.array([at(5), at(200, 60), at(405), at(800), at(1040)], float)
    judgement = judge(boxes, np.array([0, 1, 1, 0, 0]), truth)
    assert judgement.verdicts.tolist() == list(Verdict)
    outcome = count(judgement, truth, flagged=np.array([True, True, False, False, True]))
    assert outcome == Outcome(4, 1, 1, 1, 1, flagged=2, wrong_flagged=1)
    assert outcome.effort == (7 + 4 + 2.5 + 2) / 28
    corrected = correct(boxes, judgement, truth)
    assert corrected.boxes.tolist() == [at(5), at(200), at(405), at(600)]
    assert corrected.measured.tolist() == [False, True, False, True]


def test_a_frame_is_proposed_before_its_truth_is_used():
    data = street(frames=12)
    altered = replace(data, truths=[*data.truths[:-1], data.truths[0]])
    a, b = (list(simulate(d, range(12), FusionSettings()))[-1] for d in (data, altered))
    assert np.array_equal(a.boxes, b.boxes)
    assert a.outcome != b.outcome


def test_the_command_compares_every_method(tmp_path):
    table = run(write_set(tmp_path), "--plot", tmp_path / "effort.png")
    assert list(table) == ["det-a", "vote", "tuned-vote", "learned", "best-choice"]
    assert table["det-a"] == table["best-choice"] == [1, 1, 0, 0, 0, 0.5, 0]
    assert table["vote"] == [1, 1, 0, 0, 1, 0.6429, 0]
    assert (tmp_path / "effort.png").read_bytes().startswith(b"\x89PNG")


def test_in_sequence_it_adds_copying_and_counts_identity_switches(tmp_path):
    rows = "".join(f"s,{i},car,0,0,100,100,{track},0\n" for i, track in enumerate("aaba"))
    truth = "scene,frame,label,x1,y1,x2,y2,track,ignore\n" + rows + "s,4,car,500,300,520,400,a,0\n"
    frames = "scene,frame,width,height\n" + "".join(f"s,{i},640,480\n" for i in range(5))
    write_set(tmp_path, frames=frames, truth=truth, **{"det-a": FILES["det-a"].split("\n")[0]})
    table = run(tmp_path, "--order", "sequence")
    assert table["copy-last"][:5] == table["learned"][:5] == [3, 2, 0, 0, 1]
    data = read_replay_set(tmp_path)
    steps = list(simulate(data, range(5), FusionSettings(), in_scenes=True))
    assert "learned: 1 identity switches in 3 links" in summarise({"learned": steps}, (), data)


def test_the_learner_never_sees_the_true_tracks():
    data = traffic(frames=12)
    untracked = replace(data, truths=[truth._replace(tracks=None) for truth in data.truths])
    a, b = (
        list(simulate(d, range(12), FusionSettings(), in_scenes=True)) for d in (data, untracked)
    )
    assert np.array_equal(a[-1].boxes, b[-1].boxes)
    assert np.array_equal(a[-1].tracks, b[-1].tracks)


def test_what_was_shown_is_written_with_its_text_intact(tmp_path):
    run(write_set(tmp_path), "--method", "det-a", "--order", "sequence", "--out", tmp_path / "o")
    assert (tmp_path / "o").read_text().splitlines() == [
        "scene,frame,label,x1,y1,x2,y2,score,flagged",
        "01,007,NA,0.0,0.0,100.0,100.0,0.9,0",
    ]


def test_a_detector_that_found_nothing_is_ordinary(tmp_path):
    folder = write_set(tmp_path, **{"det-a": "scene,frame,label,x1,y1,x2,y2,score\n"})
    table = run(folder, "--out", tmp_path / "out.csv")
    assert {figures[5] for figures in table.values()} == {1}


def test_a_file_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    clean = read_replay_set(write_set(tmp_path))
    saved = "\ufeff" + FILES["truth"].replace("label", " Label").replace("\n", "\r\n,,,,,,,,\r\n")
    messy = read_replay_set(write_set(tmp_path, truth=saved))
    assert messy.class_names == clean.class_names == ["NA", "café"]
    assert np.array_equal(messy.truths[1].boxes, clean.truths[1].boxes)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("det-a", "0.2", "high", r"det-a.csv.gz, line 3: score 'high' is not a number"),
        ("det-a", "0.2", "0,2", r"det-a.csv.gz .* line 3"),
        ("det-a", "500", "700", r"line 3: x1 '700'.* negative side"),
        ("det-a", "007,NA,5", "7,NA,5", r"line 3: scene '01', frame '7' is not listed"),
        ("det-a", ",", ";", r"det-a.csv.gz needs one column named label"),
        ("truth", "café", "", r"truth.csv.gz, line 4: label '' is empty"),
        ("truth", ",1\n", ",maybe\n", r"line 3: ignore 'maybe' is neither 0 nor 1"),
        ("frames", "008", "007", r"frames.csv.gz, line 3: .* is listed twice"),
    ],
)
def test_bad_files_are_named_with_the_cause(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read_replay_set(write_set(tmp_path, **{name: FILES[name].replace(old, new)}))


def test_missing_and_broken_files_and_options(tmp_path):
    with pytest.raises(InputError, match=r"frames\.csv\.gz is missing"):
        run(tmp_path)
    write_set(tmp_path)
    with pytest.raises(InputError, match="--method best is not one of det-a, vote"):
        run(tmp_path, "--method", "best")
    with pytest.raises(InputError, match="cannot be written"):
        run(tmp_path, "--out", tmp_path / "absent" / "out.csv")
    (tmp_path / "truth.csv.gz").write_text(FILES["truth"])
    with pytest.raises(InputError, match=r"truth\.csv\.gz is not gzipped"):
        run(tmp_path)


@needs_shared
@pytest.mark.parametrize("name", ["coco-500", "kitti-lidar"])
def test_counts_equal_the_reference_scorers_and_repeat(tmp_path, name):
    source = SHARED / "data" / "replay" / name
    as_text = {"dtype": str, "keep_default_na": False}
    frames = pd.read_csv(source / "frames.csv.gz", **as_text).sample(80, random_state=0)
    for path in source.iterdir():
        rows = pd.read_csv(path, **as_text).merge(frames[["scene", "frame"]])
        rows.to_csv(tmp_path / path.name, index=False)
    outs = [tmp_path / "first.csv", tmp_path / "second.csv"]
    printed, _ = (run(tmp_path, "--method", "learned", "--out", out)["learned"] for out in outs)
    assert outs[0].read_bytes() == outs[1].read_bytes()
    command = [sys.executable, SHARED / "tools" / "score.py", tmp_path, outs[0]]
    scored = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    kinds = ["correct", "missed", "loose", "wrong_class", "false", "effort"]
    assert printed[:6] == [scored[kind] for kind in kinds]


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "effort"),
    [
        ("coco-500", 0.38),
        ("voc2007", 0.28),
        ("kitti-camera", 0.095),
        ("kitti-lidar", 0.115),
        ("mot17-04", 0.033),
    ],
)
def test_effort_on_real_detections_does_not_slip(name, effort):
    data = read_replay_set(SHARED / "data" / "replay" / name)
    steps = simulate(data, frame_order(data, "shuffled"), FusionSettings())
    outcome = total(step.outcome for step in steps)
    assert outcome.effort <= effort
    assert outcome.flagged_share <= 0.2


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "effort"), [("kitti-camera", 0.06), ("kitti-lidar", 0.045), ("mot17-04", 0.009)]
)
def test_effort_in_sequence_does_not_slip(name, effort):
    data = read_replay_set(SHARED / "data" / "replay" / name)
    steps = simulate(data, frame_order(data, "sequence"), FusionSettings(), in_scenes=True)
    assert total(step.outcome for step in steps).effort <= effort
