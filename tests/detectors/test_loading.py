import json
import subprocess
import sys

import pytest

from fuselabel_workers.detectors import LoadError, hub, load_detector, run_bank
from tests.detectors.support import png
from tests.detectors.toys import painted

OWN = """
from fuselabel_workers.detectors import Found

class Cones:
    classes = ["cone"]

    def detect(self, images):
        return [{result} for image in images]
"""


def own_file(folder, result="Found([[1, 2, 3, 4]], [0], [-2.5])"):
    (folder / "cones.py").write_text(OWN.format(result=result))
    return f"python:{folder}/cones.py:Cones"


def test_a_class_in_a_file_runs_and_keeps_its_own_scores(tmp_path):
    detector = load_detector(own_file(tmp_path))
    [found] = detector.detect([painted(8, 8)])
    assert (detector.classes, detector.uses_prompts) == (["cone"], False)
    assert (found.boxes.tolist(), found.scores.tolist()) == ([[1, 2, 3, 4]], [-2.5])


def test_a_changed_file_is_a_new_version(tmp_path):
    before = load_detector(own_file(tmp_path))
    after = load_detector(own_file(tmp_path, "Found([[1, 2, 3, 4]], [0], [-1.5])"))
    assert before.version != after.version
    assert after.detect([painted(8, 8)])[0].scores.tolist() == [-1.5]


def test_a_class_is_found_by_its_entry_point(tmp_path, monkeypatch):
    package = tmp_path / "toys-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: toys\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[fuselabel.detectors]\npatches = tests.detectors.toys:Patches\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert load_detector("python:patches").classes == ["red", "green", "blue"]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("{}", "one Found for each image"),
        ("Found([[1, 2, 3]], [0], [1])", "boxes has shape"),
        ("Found([[1, 2, 3, 4]], [1], [1])", "labels must lie between 0 and 0"),
        ("Found([[1, 2, 3, 4]], [0], [float('nan')])", "scores holds NaN"),
        ("Found([[1, 2, 3, 4]], [0], [1], [[1, 0]])", "distributions must have 1 column"),
    ],
)
def test_a_wrong_result_is_explained(tmp_path, result, message):
    detector = load_detector(own_file(tmp_path, result))
    [(_, [outcome])] = run_bank([detector], [(0, lambda: png(painted(8, 8)))])
    assert message in outcome.error


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("best.pt", "must start with its kind"),
        ("hf:./nowhere", "neither a hub id"),
        ("ultralytics:nowhere.pt", "there is no file"),
        ("onnx:nowhere.onnx", "there is no file"),
        ("torchvision:resnet50", "it has fasterrcnn"),
        ("python:nowhere:Cones", "No module named 'nowhere'"),
        ("python:nowhere", "entry point"),
        ("python:builtins:dict", "has no `classes`"),
    ],
)
def test_what_cannot_be_loaded_says_why(spec, message):
    with pytest.raises(LoadError, match=message):
        load_detector(spec)


@pytest.mark.parametrize(
    ("kind", "name"),
    [("ultralytics:", "a.pt"), ("onnx:", "a.onnx"), ("torchvision:ssd300_vgg16=", "a.pth")],
)
def test_a_file_that_is_no_model_is_a_load_error(tmp_path, kind, name):
    (tmp_path / name).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(LoadError, match="Git LFS"):
        load_detector(f"{kind}{tmp_path / name}")
    (tmp_path / name).write_bytes(b"\x00\x01 half a download")
    with pytest.raises(LoadError, match=name):
        load_detector(f"{kind}{tmp_path / name}")


def test_a_hub_id_never_reads_the_folder_of_that_name(tmp_path, monkeypatch):
    def offline(hub_id, **options):
        raise hub.LocalEntryNotFoundError("no connection")

    (tmp_path / "runs/best").mkdir(parents=True)
    for name in ("config.json", "model.safetensors"):
        (tmp_path / "runs/best" / name).write_text("{}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hub, "snapshot_download", offline)
    with pytest.raises(LoadError, match=r"could not be downloaded.*no connection"):
        load_detector("hf:runs/best")


@pytest.mark.parametrize(
    ("files", "config", "message"),
    [
        (["pytorch_model.bin"], {}, "has no model.safetensors"),
        (["model.safetensors"], {"a": {"_attn_implementation": "x/y"}}, "refers to code"),
        (["model.safetensors"], {"backbone": "local-dir:/srv"}, "refers to code"),
        (["model.safetensors"], {"vocab_file": "/srv/words.txt"}, "refers to code"),
    ],
)
def test_a_hub_model_is_data_only(tmp_path, monkeypatch, files, config, message):
    (tmp_path / "config.json").write_text(json.dumps(config))
    for name in files:
        (tmp_path / name).touch()
    monkeypatch.setattr(hub, "snapshot_download", lambda hub_id, **options: tmp_path)
    with pytest.raises(LoadError, match=message):
        load_detector("hf:someone/detector")


def test_without_torch_the_package_imports_and_names_the_extra(tmp_path):
    script = f"""
import sys
sys.modules["torch"] = None
from fuselabel_workers.detectors import LoadError, load_detector
print(load_detector({own_file(tmp_path)!r}).classes)
for spec in ("hf:a/b", "ultralytics:a.pt"):
    try:
        load_detector(spec)
    except LoadError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert lines[0] == "['cone']"
    assert "fuselabel[detectors]" in lines[1]
    assert "fuselabel[yolo]" in lines[2]
