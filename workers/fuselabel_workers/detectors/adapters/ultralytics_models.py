"""Ultralytics checkpoints: the YOLO family and RT-DETR. Masks and keypoints are left aside."""

from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torchvision.ops import box_convert

from fuselabel_workers.detectors import runtime, settings
from fuselabel_workers.detectors.adapters.yolo import YoloModel, from_anchors, from_final_rows
from fuselabel_workers.detectors.interface import Found, LoadError, Model
from fuselabel_workers.detectors.weights import existing_file, fingerprint, reading

# Importing ultralytics replaces Pillow's opener with one that answers any unreadable file by
# trying to install a HEIC plugin.
_pillow_open = Image.open
from ultralytics.nn.modules import RTDETRDecoder  # noqa: E402
from ultralytics.nn.tasks import load_checkpoint  # noqa: E402
from ultralytics.utils.downloads import GITHUB_ASSETS_NAMES, attempt_download_asset  # noqa: E402

Image.open = _pillow_open


def load(source: str) -> Model:
    if source in GITHUB_ASSETS_NAMES and not Path(source).exists():
        source = attempt_download_asset(settings.cache_folder() / "ultralytics" / source)
    path = existing_file(source)
    if path.suffix != ".pt":
        raise LoadError(f"{path.name} is not a .pt checkpoint; for an export, use onnx:FILE")
    return UltralyticsModel(path)


class _Predictions(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: torch.Tensor) -> runtime.Tensors:
        output = self.model(images)
        return (output if isinstance(output, torch.Tensor) else output[0],)


class UltralyticsModel(YoloModel):
    def __init__(self, path: Path) -> None:
        with reading(path, "an ultralytics checkpoint"):
            model: Any = load_checkpoint(path)[0]
        if model.task not in ("detect", "segment", "pose"):
            raise LoadError(f"{path.name} is a {model.task} model, which gives no upright boxes")
        if model.yaml.get("channels", 3) != 3:
            raise LoadError(f"{path.name} was not trained on three-channel images")
        head = model.model[-1]
        # As the library's own prediction does, prefer the head that needs suppression.
        if getattr(head, "end2end", False) and head.cv2 is not None:
            model.end2end = False
        self.stretches = isinstance(head, RTDETRDecoder)
        self.resizable = not self.stretches
        self._final = getattr(head, "end2end", False)
        head.export = True
        # A trace for all sizes must compute the anchors; a GPU graph, for one size, cannot.
        head.dynamic = self.resizable and runtime.device().type == "cpu"
        size = model.args.get("imgsz") or 640
        self.input_size = (size, size) if isinstance(size, int) else (size[0], size[-1])
        self.stride = max(int(model.stride.max()), 32)
        self.names = [model.names[index] for index in range(len(model.names))]
        self.version = fingerprint(path)
        self.batch_size = runtime.batch_size()
        self.network = runtime.accelerate(
            _Predictions(model.fuse(verbose=False).float()), self.version, resizable=self.resizable
        )

    def decode(self, output: torch.Tensor) -> list[Found]:
        if self.stretches:
            boxes = box_convert(output[..., :4], "cxcywh", "xyxy")
            boxes *= boxes.new_tensor(self.input_size[::-1] * 2)
            return from_final_rows(torch.cat([boxes, output[..., 4:]], dim=2))
        if self._final:
            return from_final_rows(output)
        return from_anchors(output[:, :4].mT, output[:, 4 : 4 + len(self.names)].mT)
