import pytest

from fuselabel.detector_specs import DEFAULT_BANK, FILLER_VIEWS, Spec, View, parse_spec
from fuselabel.errors import InputError


@pytest.mark.parametrize(
    ("text", "spec", "short_name"),
    [
        ("hf:a/detr-50", Spec("hf", "a/detr-50"), "detr-50"),
        (" HF: a/b @Mirror ", Spec("hf", "a/b", View(mirror=True)), "b mirrored"),
        ("hf:https://huggingface.co/a/b", Spec("hf", "a/b"), "b"),
        (
            "hf:a/b@tiles=2@scale=.5@mirror",
            Spec("hf", "a/b", View(True, 0.5, 2)),
            "b mirrored at 50% tiled 2×2",
        ),
        ("onnx:/me@corp/best@2x.onnx", Spec("onnx", "/me@corp/best@2x.onnx"), "best@2x"),
        ("python:my.module:Cones", Spec("python", "my.module:Cones"), "Cones"),
        ("torchvision:ssd300_vgg16=a/b.pth", Spec("torchvision", "ssd300_vgg16=a/b.pth"), "b"),
    ],
)
def test_specs_parse_and_round_trip(text, spec, short_name):
    assert parse_spec(text) == spec
    assert parse_spec(str(spec)) == spec
    assert spec.short_name == short_name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("best.pt", "ultralytics:best.pt"),
        ("yolo:best.pt", "must start with its kind"),
        ("hf:", "names no model"),
        ("hf:a/b@miror", "the views are"),
        ("hf:a/b@scale", "the views are"),
        ("hf:a/b@mirror=no", "the views are"),
        ("hf:a/b@mirror@mirror", "twice"),
        ("hf:a/b@scale=0,75", "scale is a number"),
        ("hf:a/b@scale=nan", "scale is a number"),
        ("hf:a/b@scale=100", "scale is a number"),
        ("hf:a/b@tiles=0", "tiles is a whole number"),
        ("hf:a/b@tiles=1.5", "tiles is a whole number"),
        ("hf:" + "a" * 2000, "at most"),
    ],
)
def test_a_wrong_spec_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse_spec(text)


@pytest.mark.parametrize(
    "text",
    [
        "hf:/srv/model",
        "hf:./model",
        "hf:../model",
        "hf:~/model",
        "hf:model",
        "hf:a/b/c",
        "hf:a/..",
        "torchvision:ssd300_vgg16=weights.pth",
        "ultralytics:yolo26n.pt",
        "onnx:best.onnx",
        "python:cones",
    ],
)
def test_paths_pickles_and_code_are_not_safe_over_http(text):
    assert not parse_spec(text).safe_over_http


def test_the_default_bank_and_its_fillers_are_safe_and_distinct():
    specs = [parse_spec(text + view) for text in DEFAULT_BANK for view in ("", *FILLER_VIEWS)]
    assert all(spec.safe_over_http for spec in specs)
    assert len({spec.short_name for spec in specs}) == len(specs)
    assert parse_spec("torchvision:fcos_resnet50_fpn").safe_over_http


@pytest.mark.parametrize(
    "text",
    ["onnx:{}a.py@mirror", "torchvision:ssd300_vgg16={}a.py", "python:{}a.py:A", "hf:{}model"],
)
def test_resolving_makes_an_existing_path_absolute(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    spec = parse_spec(text.format(""))
    assert spec.resolved() == spec
    spec.path.touch()
    assert str(spec.resolved()) == text.format(f"{tmp_path}/")


@pytest.mark.parametrize("text", ["hf:a/b", "torchvision:ssd300_vgg16", "python:a.b:C", "python:a"])
def test_names_are_not_paths(text):
    assert parse_spec(text).path is None
